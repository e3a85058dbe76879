/* The table of EU operations, expanded from EU_OPS, and the look-up from an opcode to its row. */
#include "gen/eu_ops.h"

#define ROW(name, ...) {__VA_ARGS__},
const struct eu_op_info eu_ops[EU_OP_COUNT] = {EU_OPS(ROW)};

enum eu_op eu_op_find(unsigned ver, unsigned code, bool math)
{
    for (unsigned op = 0; op < EU_OP_COUNT; op++) {
        const struct eu_op_info *info = &eu_ops[op];
        unsigned row_code = ver >= 12 ? info->gen12_code : info->code;
        bool is_math = info->traits & EU_MATH;
        bool exists = ver >= info->first_ver && ver <= info->last_ver;
        if (exists && is_math == math && row_code == code)
            return op;
    }
    return EU_OP_ILLEGAL;
}
