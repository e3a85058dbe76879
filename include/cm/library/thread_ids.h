/* Where a thread is in its thread space. */
#pragma once

#include "../core/raw.h"

inline ushort get_thread_origin_x()
{
    return __cm::builtin<ushort>("thread.x");
}

inline ushort get_thread_origin_y()
{
    return __cm::builtin<ushort>("thread.y");
}
