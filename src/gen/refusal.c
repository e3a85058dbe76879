/* Puts a refusal into words, with the names of the layout and the field. */
#include "gen/refusal.h"

#include <stdio.h>

struct gen_refusal gen_check(enum gen_layout layout, unsigned ver, const uint32_t *dw)
{
    switch (layout) {
#define CASE(name, NAME, ...) \
    case GEN_LAYOUT_##NAME: return gen_check_##name(ver, dw);
        GEN_COMMANDS(CASE)
        GEN_STRUCTURES(CASE)
    default: return (struct gen_refusal){GEN_REFUSAL_NONE};
    }
}

/* The name of the REFUSED field that holds a bit, or NULL if the bit is reserved. */
static const char *refused_field(struct gen_refusal refusal, unsigned bit)
{
    uint32_t dw[GEN_MAX_LAYOUT_DWORDS] = {0};
    dw[refusal.index] = 1u << bit;
    for (const struct gen_named_field *named = gen_layout_fields(refusal.layout); named->name; named++)
        if (named->field.treatment == GEN_REFUSED &&
            gen_field_get(named->field, refusal.ver, dw, ARRAY_SIZE(dw)))
            return named->name;
    return NULL;
}

void gen_refusal_describe(struct gen_refusal refusal, char *text, size_t size)
{
    const char *layout = gen_layout_name(refusal.layout);
    if (refusal.kind == GEN_REFUSAL_VALUE) {
        snprintf(text, size, "%s sets %s to %u, which is not implemented", layout,
                 gen_layout_fields(refusal.layout)[refusal.index].name, refusal.value);
        return;
    }
    unsigned bit = (unsigned)__builtin_ctz(refusal.value);
    const char *field = refused_field(refusal, bit);
    if (field)
        snprintf(text, size, "%s sets %s, which is not implemented", layout, field);
    else
        snprintf(text, size, "%s sets bit %u of dword %u, which is reserved", layout, bit, refusal.index);
}
