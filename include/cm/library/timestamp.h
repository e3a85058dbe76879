/* The EU's clock. */
#pragma once

#include "../core/vector.h"

/* The low and the high half of the count, whether something disturbed it, and an unused element. */
inline vector<uint, 4> cm_rdtsc()
{
    return vector<uint, 4>(__cm::builtin<__cm::raw<uint, 4>>("timestamp.$r"));
}
