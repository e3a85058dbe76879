/* Keeps the virtual GPU from ignoring a bit in silence. A bit is accepted only if its layout gives it a field
 * that is modelled or IGNORED (packing.h). For each command and structure `name` there is
 *
 *     struct gen_refusal gen_check_name(ver, dw)
 *
 * which finds the first dword with any other bit set. The masks are constants, so a check costs a few
 * instructions for each dword. A modelled field may still have values that are not, and its reader refuses
 * those with GEN_REFUSE_VALUE().
 *
 * A refusal is plain numbers, because the units also run on an NVIDIA GPU. This header needs no libc. */
#pragma once

#include "gen/layouts.h"

#include <stddef.h>

enum gen_refusal_kind {
    GEN_REFUSAL_NONE,
    GEN_REFUSAL_BITS,  /* `index` is a dword, and `value` has its refused and reserved bits */
    GEN_REFUSAL_VALUE, /* `index` is a field's place in its layout, and `value` its value */
};

struct gen_refusal {
    uint8_t kind;   /* enum gen_refusal_kind */
    uint8_t layout; /* enum gen_layout */
    uint8_t ver, index;
    uint32_t value;
};

/* A struct of one byte for each field, in which offsetof() gives a field's place in its layout. */
#define GEN_PLACE(name, ...) char name;
#define GEN_DEFINE_PLACES(name, NAME, ...)     \
    struct gen_places_##NAME {                 \
        GEN_FIELDS_##NAME(GEN_PLACE) char end; \
    };
GEN_LAYOUTS(GEN_DEFINE_PLACES)

/* For example, GEN_REFUSE_VALUE(SURFACE_STATE, tiling, state.tiling). */
#define GEN_REFUSE_VALUE(NAME, field, refused)                                \
    ((struct gen_refusal){.kind = GEN_REFUSAL_VALUE,                          \
                          .layout = GEN_LAYOUT_##NAME,                        \
                          .index = offsetof(struct gen_places_##NAME, field), \
                          .value = (uint32_t)(refused)})

GEN_INLINE void gen_field_accept(struct gen_field field, unsigned ver, uint32_t *accepted)
{
    if (field.treatment != GEN_REFUSED)
        gen_field_fill(field, ver, accepted);
}

GEN_INLINE struct gen_refusal gen_check_bits(enum gen_layout layout, unsigned ver, const uint32_t *dw,
                                             const uint32_t *accepted, unsigned dwords)
{
    /* Unrolled, each mask is an immediate operand, and a dword whose bits are all accepted costs nothing. */
#pragma GCC unroll 18
    for (unsigned i = 0; i < GEN_MAX_LAYOUT_DWORDS; i++)
        if (i < dwords && dw[i] & ~accepted[i])
            return (struct gen_refusal){GEN_REFUSAL_BITS, layout, ver, i, dw[i] & ~accepted[i]};
    return (struct gen_refusal){GEN_REFUSAL_NONE};
}

#define GEN_ACCEPT(name, ...) gen_field_accept(GEN_FIELD(__VA_ARGS__), ver, accepted);

#define GEN_DEFINE_STRUCTURE_CHECK(name, NAME, length)                                                     \
    GEN_INLINE struct gen_refusal gen_check_##name(unsigned ver, const uint32_t *dw)                       \
    {                                                                                                      \
        uint32_t accepted[GEN_MAX_LAYOUT_DWORDS] = {0};                                                    \
        GEN_FIELDS_##NAME(GEN_ACCEPT) return gen_check_bits(GEN_LAYOUT_##NAME, ver, dw, accepted, length); \
    }
GEN_STRUCTURES(GEN_DEFINE_STRUCTURE_CHECK)

/* A command's check covers its fixed part, or as much of that as its header claims. */
#define GEN_DEFINE_COMMAND_CHECK(name, NAME, header, length_bits, length)                                  \
    GEN_INLINE struct gen_refusal gen_check_##name(unsigned ver, const uint32_t *dw)                       \
    {                                                                                                      \
        unsigned dwords = MIN(gen_header_dwords(dw[0], length_bits), gen_amount(ver, length));             \
        uint32_t accepted[GEN_MAX_LAYOUT_DWORDS] = {gen_opcode_mask(header) | low_bits(length_bits)};      \
        GEN_FIELDS_##NAME(GEN_ACCEPT) return gen_check_bits(GEN_LAYOUT_##NAME, ver, dw, accepted, dwords); \
    }
GEN_COMMANDS(GEN_DEFINE_COMMAND_CHECK)

/* These run only on the host. The first is gen_check_name() for a layout that is not known until then. */
struct gen_refusal gen_check(enum gen_layout layout, unsigned ver, const uint32_t *dw);
/* A clause such as "SURFACE_STATE sets compressed, which is not implemented". */
void gen_refusal_describe(struct gen_refusal refusal, char *text, size_t size);
