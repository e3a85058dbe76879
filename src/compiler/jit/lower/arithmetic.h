/* The interface between arithmetic.c, which handles what all ALU instructions have in common, and
 * integer_ops.c and float_ops.c, which compute the result of each opcode. */
#pragma once

#include "compiler/jit/lower/operand.h"

/* The ALU instruction that is being lowered. */
struct operation {
    struct translation *t;
    const struct eu_inst *inst;
    struct enable enable;   /* the lanes that it writes */
    unsigned demanded_bits; /* the low bits of an integer result that anything keeps */
};

/* Reads a source with its modifiers applied. `across` is as in struct source. */
static inline value_ref operation_read(const struct operation *o, const struct eu_operand *operand,
                                       bool across)
{
    return operand_value(
        o->t,
        (struct source){.operand = operand, .enable = o->enable, .lanes = o->inst->lanes, .across = across});
}

/* In each group of `group` lanes, all get the group's lane `index`. With a group of 2 and an index of 1, (a,
 * b, c, d) becomes (b, b, d, d). */
value_ref lanes_broadcast(value_ref value, unsigned group, unsigned index);

/* Returns the result before saturation, exact in its demanded bits. `*other` gets the second result: what
 * goes to the accumulator, or the remainder of math.idiv. */
value_ref lower_integer_operation(const struct operation *o, value_ref *other);
/* Returns the result in the execution type, before saturation and conversion. */
ir_ref lower_float_operation(const struct operation *o);
/* Returns a float as it is, and converts an integer. */
ir_ref float_operand(struct float_mode mode, value_ref value);

/* wide_product.c: whether the accumulator is sure to hold the lower partial product of t->inst, a `mach`. */
bool completes_product(const struct translation *t);
