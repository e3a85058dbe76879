/* Turns the description of a command or state structure into a C struct, a packer and a parser. The runtime
 * packs and the virtual GPU parses with the same description, so a layout is written only once. Mesa
 * generates such code from genxml; here the preprocessor does it.
 *
 * A description is a list of F(name, dword, first bit, bits, kind). `bits` and a structure's length may
 * depend on the generation. A field of 0 bits does not exist in that generation: packing leaves it out, and
 * parsing gives 0.
 *
 * The kind says how the field is encoded, and what the virtual GPU does with it:
 *
 *     UINT, SINT, ADDR                      it is modelled
 *     IGNORED("why"), IGNORED_ADDR("why")   any value is accepted, and none changes a result
 *     REFUSED                               any value but 0 is a fault that names the field
 *
 * A bit that belongs to no field is reserved, and is refused too. refusal.h has the check.
 *
 * No packer cuts a value in silence. gen_try_pack_NAME() reports one that does not fit its field, and is for
 * values that depend on a program's input. gen_pack_NAME() is for those that fit by construction, and traps
 * like an assertion on any other.
 *
 * This header needs no libc, because the units include it when they are built for an NVIDIA GPU. */
#pragma once

#include "util/macros.h"

#include <stdbool.h>
#include <stdint.h>

/* A width or length that is `before` until generation `ver` and `after` from then on, packed into one integer
 * constant for gen_amount(). A plain number below 256 reads as "from generation 0 on". */
#define GEN_CHANGES(ver, before, after) ((ver) << 16 | (before) << 8 | (after))
#define GEN_SINCE(ver, amount) GEN_CHANGES(ver, 0, amount)
#define GEN_BEFORE(ver, amount) GEN_CHANGES(ver, amount, 0)

/* Inlining with constant descriptions leaves only shifts and ors. */
#define GEN_INLINE static inline __attribute__((always_inline, unused))

enum gen_kind {
    GEN_UINT,
    GEN_SINT,
    /* An address, offset or 64-bit value. It is masked but not shifted, so a field that starts at bit 6 holds
     * multiples of 64. It may continue in the next dword. */
    GEN_ADDR,
};

enum gen_treatment { GEN_MODELLED, GEN_IGNORED, GEN_REFUSED };

#define GEN_KIND_UINT GEN_UINT, GEN_MODELLED
#define GEN_KIND_SINT GEN_SINT, GEN_MODELLED
#define GEN_KIND_ADDR GEN_ADDR, GEN_MODELLED
#define GEN_KIND_IGNORED(why) GEN_UINT, GEN_IGNORED
#define GEN_KIND_IGNORED_ADDR(why) GEN_ADDR, GEN_IGNORED
#define GEN_KIND_REFUSED GEN_UINT, GEN_REFUSED

#define GEN_TYPE_UINT uint32_t
#define GEN_TYPE_SINT int32_t
#define GEN_TYPE_ADDR uint64_t
#define GEN_TYPE_IGNORED(why) uint32_t
#define GEN_TYPE_IGNORED_ADDR(why) uint64_t
#define GEN_TYPE_REFUSED uint32_t

struct gen_field {
    uint8_t dword, first_bit;
    uint8_t kind, treatment; /* enum gen_kind, enum gen_treatment */
    uint32_t bits;           /* for gen_amount() */
};

/* The value on generation `ver` of a plain number, or of a GEN_CHANGES, GEN_SINCE or GEN_BEFORE. */
GEN_INLINE unsigned gen_amount(unsigned ver, uint32_t amount)
{
    unsigned changes_at = amount >> 16;
    unsigned before = amount >> 8 & 0xff;
    unsigned after = amount & 0xff;
    return ver >= changes_at ? after : before;
}

/* The first value that did not fit its field. Packers leave it alone otherwise, so one check serves any
 * number of calls. `field` is NULL until then. */
struct gen_misfit {
    const char *layout, *field;
    uint64_t value;
};

/* An address must also be as aligned as the field's first bit demands. */
GEN_INLINE bool gen_field_fits(struct gen_field field, unsigned bits, uint64_t value)
{
    if (field.kind == GEN_ADDR)
        return !(value & ~(low_bits(bits) << field.first_bit));
    uint64_t below_zero = field.kind == GEN_SINT ? 1ull << (bits - 1) : 0;
    return value + below_zero <= low_bits(bits);
}

/* ORs the field into `dw`, which starts as zeros. False if the value does not fit, and then `dw` is of no
 * use: the check takes the place of a mask, so that it costs next to nothing. */
GEN_INLINE bool gen_field_put(struct gen_field field, unsigned ver, uint32_t *dw, uint64_t value)
{
    unsigned bits = gen_amount(ver, field.bits);
    if (!bits)
        return true;
    uint64_t unsigned_value = field.kind == GEN_SINT ? value & low_bits(bits) : value;
    uint64_t placed = field.kind == GEN_ADDR ? value : unsigned_value << field.first_bit;
    dw[field.dword] |= (uint32_t)placed;
    if (field.first_bit + bits > 32)
        dw[field.dword + 1] |= (uint32_t)(placed >> 32);
    return gen_field_fits(field, bits, value);
}

/* Sets all bits of the field in `dw`. */
GEN_INLINE void gen_field_fill(struct gen_field field, unsigned ver, uint32_t *dw)
{
    uint64_t ones = low_bits(gen_amount(ver, field.bits));
    gen_field_put(field, ver, dw, field.kind == GEN_ADDR ? ones << field.first_bit : ones);
}

GEN_INLINE void gen_assert_fit(const struct gen_misfit *misfit)
{
    if (misfit->field)
        __builtin_trap();
}

/* A field beyond the first `dwords` reads as 0, because drivers send short forms of some commands. */
GEN_INLINE uint64_t gen_field_get(struct gen_field field, unsigned ver, const uint32_t *dw, unsigned dwords)
{
    unsigned bits = gen_amount(ver, field.bits);
    if (!bits || field.dword >= dwords)
        return 0;
    uint64_t value = dw[field.dword];
    if (field.first_bit + bits > 32 && field.dword + 1u < dwords)
        value |= (uint64_t)dw[field.dword + 1] << 32;
    value = value >> field.first_bit & low_bits(bits);
    if (field.kind == GEN_SINT && value >> (bits - 1))
        return value | ~low_bits(bits);
    return field.kind == GEN_ADDR ? value << field.first_bit : value;
}

enum { GEN_MAX_LAYOUT_DWORDS = 18 };

/* What a description is expanded with, as its F: a member of the struct, a statement of the packer, and an
 * initializer of the parser. They use the variables of the functions below and in commands.h. */
#define GEN_FIELD(dword, first_bit, bits, kind) ((struct gen_field){dword, first_bit, GEN_KIND_##kind, bits})
#define GEN_MEMBER(name, dword, first_bit, bits, kind) GEN_TYPE_##kind name;
#define GEN_MUST_FIT(fits, name)                        \
    if (__builtin_expect(!(fits), 0) && !misfit->field) \
        *misfit = (struct gen_misfit){layout, #name, (uint64_t)values->name};
#define GEN_PUT(name, ...) \
    GEN_MUST_FIT(gen_field_put(GEN_FIELD(__VA_ARGS__), ver, dw, (uint64_t)values->name), name)
#define GEN_GET(name, dword, first_bit, bits, kind) \
    .name = (GEN_TYPE_##kind)gen_field_get(GEN_FIELD(dword, first_bit, bits, kind), ver, dw, dwords),

/* clang-tidy would go through all fields of all layouts again in each file that includes them, which doubles
 * the time of scripts/lint. It is shown a call to a function without a body instead. */
#ifdef __clang_analyzer__
void gen_unseen_put(unsigned ver, uint32_t *dw, const void *values, const char *layout, void *misfit);
void *gen_unseen_get(unsigned ver, const uint32_t *dw, unsigned dwords);
#define GEN_PUT_ALL(NAME) gen_unseen_put(ver, dw, values, layout, misfit);
#define GEN_GET_ALL(name, NAME, ...) *(struct gen_##name *)gen_unseen_get(ver, dw, dwords)
#else
#define GEN_PUT_ALL(NAME) GEN_FIELDS_##NAME(GEN_PUT)
#define GEN_GET_ALL(name, NAME, ...) ((struct gen_##name){__VA_ARGS__ GEN_FIELDS_##NAME(GEN_GET)})
#endif

/* The struct, packers and parser of a structure of fixed length. */
#define GEN_DEFINE_STRUCTURE(name, NAME, length)                                                  \
    enum { GEN_##NAME##_BYTES = (length)*4 };                                                     \
    struct gen_##name {                                                                           \
        GEN_FIELDS_##NAME(GEN_MEMBER)                                                             \
    };                                                                                            \
    GEN_INLINE void gen_try_pack_##name(unsigned ver, void *out, const struct gen_##name *values, \
                                        struct gen_misfit *misfit)                                \
    {                                                                                             \
        const char *layout = #NAME;                                                               \
        uint32_t dw[GEN_MAX_LAYOUT_DWORDS] = {0};                                                 \
        GEN_PUT_ALL(NAME) __builtin_memcpy(out, dw, GEN_##NAME##_BYTES);                          \
    }                                                                                             \
    GEN_INLINE void gen_pack_##name(unsigned ver, void *out, const struct gen_##name *values)     \
    {                                                                                             \
        struct gen_misfit misfit = {0};                                                           \
        gen_try_pack_##name(ver, out, values, &misfit);                                           \
        gen_assert_fit(&misfit);                                                                  \
    }                                                                                             \
    GEN_INLINE struct gen_##name gen_unpack_##name(unsigned ver, const uint32_t *dw)              \
    {                                                                                             \
        const unsigned dwords = length;                                                           \
        return GEN_GET_ALL(name, NAME);                                                           \
    }
