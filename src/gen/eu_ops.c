#include "gen/eu_ops.h"

#define ROW(name, ...) {__VA_ARGS__},
const struct eu_op_info eu_ops[EU_OP_COUNT] = {EU_OPS(ROW)};

enum eu_op eu_op_find(unsigned ver, unsigned code, bool math)
{
    for (unsigned op = 0; op < EU_OP_COUNT; op++) {
        const struct eu_op_info *info = &eu_ops[op];
        if ((ver >= 12 ? info->gen12_code : info->code) == code && math == !!(info->traits & EU_MATH) &&
            ver >= info->first_ver && ver <= info->last_ver)
            return op;
    }
    return EU_OP_ILLEGAL;
}
