/* What the files of the instruction decoder share: decode.c reads the control fields, decode_operand.c the
 * operands, and validate.c checks the result. Every function that returns false has set the error. */
#pragma once

#include "gen/eu_encoding.h"
#include "vgpu/eu/inst.h"

struct decoder {
    const struct gen_info *gen;
    const struct eu_encoding *encoding;
    eu_bits bits;
    struct eu_inst *inst;
    struct error *error;
};

static inline uint64_t get(const struct decoder *d, eu_field field)
{
    return eu_field_get(d->bits, field);
}

/* decode_operand.c. decode_register() reads only an operand's file and position. decode_operand() adds its
 * type, modifiers and region; index 0 is the destination, and the sources follow. */
bool decode_register(struct decoder *d, const struct eu_operand_fields *fields, struct eu_operand *operand);
bool decode_operand(struct decoder *d, enum eu_form form, unsigned index);

/* validate.c: the rules that make a decoded instruction one that the engines can run. */
bool eu_validate(const struct eu_inst *inst, struct error *error);
