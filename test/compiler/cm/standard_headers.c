/* The standard headers that kernels have, against the host's. */
#include "compiler/cm/harness.h"
#include "compiler/cm/standard_values.h"

#include <string.h>

static void values(const union block *in, union block *out)
{
    static const int64_t integers[] = {INTEGER_VALUES};
    static const float floats[] = {FLOAT_VALUES};
    memcpy(out->u8, integers, sizeof integers);
    memcpy(out->u8 + FLOATS_AT, floats, sizeof floats);
}

int main(void)
{
    static const struct kernel_case cases[] = {{"values", values}};
    return run_kernel_cases("standard_headers.cm", cases, ARRAY_SIZE(cases));
}
