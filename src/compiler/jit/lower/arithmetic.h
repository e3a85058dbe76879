/* What the lowering of an instruction that computes shares with that of its operation. */
#pragma once

#include "compiler/jit/lower/operand.h"

struct operation {
    struct translation *t;
    const struct eu_inst *inst;
    struct enable enable;
    unsigned demanded_bits; /* the low bits of an integer result that anything keeps */
};

static inline value_ref operation_read(const struct operation *o, const struct eu_operand *operand,
                                       bool across)
{
    return operand_value(o->t, (struct source){operand, o->enable, o->inst->lanes, across});
}

/* In each group of `group` lanes, all get the group's lane `index`. */
value_ref lanes_broadcast(value_ref value, unsigned group, unsigned index);

/* `other` is what the accumulator gets, or math.idiv's remainder. */
value_ref lower_integer_operation(const struct operation *o, value_ref *other);
ir_ref lower_float_operation(const struct operation *o);
/* A float as it is, an integer converted. */
ir_ref float_operand(struct float_mode mode, value_ref value);
