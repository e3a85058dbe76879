/* Shared by the parts of the decoder. All of them set the error when they fail. */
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

/* decode_operand.c: only where the operand lies; and all of it, with operand 0 being the destination. */
bool decode_register(struct decoder *d, const struct eu_operand_fields *fields, struct eu_operand *operand);
bool decode_operand(struct decoder *d, enum eu_form form, unsigned index);

/* validate.c: the rules that make a decoded instruction one that the engines can run. */
bool eu_validate(const struct eu_inst *inst, struct error *error);
