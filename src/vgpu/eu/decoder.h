/* What the files of the instruction decoder share: decode.c reads the control fields, decode_operand.c the
 * operands, and validate.c checks the result. Every function that returns false has set the error.
 *
 * No bit is ignored by accident. The decoder reads fields only through get() and ignore(), which record them,
 * and refuses an instruction in which any other bit is set. */
#pragma once

#include "gen/eu_encoding.h"
#include "vgpu/eu/inst.h"

struct decoder {
    const struct gen_info *gen;
    const struct eu_encoding *encoding;
    eu_bits bits;
    eu_bits accounted; /* the bits that get() or ignore() has seen */
    struct eu_inst *inst;
    struct error *error;
};

/* For a field that cannot change what this instruction does. */
static inline void ignore(struct decoder *d, eu_field field)
{
    eu_field_set(&d->accounted, field, UINT64_MAX);
}

static inline uint64_t get(struct decoder *d, eu_field field)
{
    eu_field_set(&d->accounted, field, UINT64_MAX);
    return eu_field_get(d->bits, field);
}

/* The fields of an operand in the basic form, which is also that of branches. Index 0 is the destination. */
static inline const struct eu_operand_fields *basic_operand(const struct decoder *d, unsigned index)
{
    return &d->encoding->forms[EU_FORM_ALIGN1].operands[index];
}

/* decode_operand.c. decode_register() reads only an operand's file and position. decode_operand() adds its
 * type, modifiers and region; index 0 is the destination, and the sources follow. */
bool decode_register(struct decoder *d, const struct eu_operand_fields *fields, struct eu_operand *operand);
bool decode_operand(struct decoder *d, enum eu_form form, unsigned index);
/* The region of an operand that is a scalar; and all of one that the instruction does not have, where Intel's
 * assemblers leave a type, a region or `ip`. */
void ignore_region(struct decoder *d, const struct eu_operand_fields *fields);
void ignore_operand(struct decoder *d, const struct eu_operand_fields *fields);

/* validate.c: the rules that make a decoded instruction one that the engines can run. */
bool eu_validate(const struct eu_inst *inst, struct error *error);
/* Whether this is a `send` whose destination is no general register, but is never written. */
bool eu_has_unused_destination(const struct eu_inst *inst);
