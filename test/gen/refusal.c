/* The check for bits that no field accounts for, on every bit of every layout and generation. */
#include "gen/refusal.h"
#include "gen/platform.h"
#include "support/test.h"

#include <stdio.h>

static const char *words_for(struct gen_refusal refusal)
{
    static char text[128];
    assert_int_not_equal(refusal.kind, GEN_REFUSAL_NONE);
    gen_refusal_describe(refusal, text, sizeof text);
    return text;
}

static const struct gen_named_field *field_at(enum gen_layout layout, unsigned ver, unsigned position)
{
    for (const struct gen_named_field *named = gen_layout_fields(layout); named->name; named++) {
        unsigned first = 32 * named->field.dword + named->field.first_bit;
        if (position >= first && position < first + gen_amount(ver, named->field.bits))
            return named;
    }
    return NULL;
}

/* `header` is the first dword of an empty command, and `framing` has the bits of its opcode and length. */
static void flip_each_bit(enum gen_layout layout, unsigned ver, unsigned dwords, uint32_t header,
                          uint32_t framing)
{
    for (unsigned position = 0; position < 32 * dwords; position++) {
        if (position < 32 && framing >> position & 1)
            continue;
        uint32_t dw[GEN_MAX_LAYOUT_DWORDS] = {header};
        dw[position / 32] |= 1u << position % 32;
        struct gen_refusal refusal = gen_check(layout, ver, dw);
        const struct gen_named_field *named = field_at(layout, ver, position);
        char expected[128];
        if (!named)
            snprintf(expected, sizeof expected, "%s sets bit %u of dword %u, which is reserved",
                     gen_layout_name(layout), position % 32, position / 32);
        else
            snprintf(expected, sizeof expected, "%s sets %s, which is not implemented",
                     gen_layout_name(layout), named->name);
        if (named && named->field.treatment != GEN_REFUSED)
            assert_int_equal(refusal.kind, GEN_REFUSAL_NONE);
        else
            assert_string_equal(words_for(refusal), expected);
    }
}

static void every_bit_is_accepted_or_named(void **state)
{
    for (unsigned i = 0; gen_at(i); i++) {
        unsigned ver = gen_at(i)->ver;
#define COMMAND(name, NAME, header, length_bits, length)                        \
    flip_each_bit(GEN_LAYOUT_##NAME, ver, gen_amount(ver, length),              \
                  (header) | ((length_bits) ? gen_amount(ver, length) - 2 : 0), \
                  gen_opcode_mask(header) | low_bits(length_bits));
#define STRUCTURE(name, NAME, length) flip_each_bit(GEN_LAYOUT_##NAME, ver, length, 0, 0);
        GEN_COMMANDS(COMMAND)
        GEN_STRUCTURES(STRUCTURE)
    }
}

static void a_short_command_is_checked_only_to_its_end(void **state)
{
    const uint32_t flush[] = {0x70040000, 1u << 31}, short_control[] = {0x7a000000, 0, 1};
    assert_contains(words_for(gen_check_media_state_flush(9, flush)), "bit 31 of dword 1");
    assert_int_equal(gen_check_pipe_control(9, short_control).kind, GEN_REFUSAL_NONE);
}

static void a_refused_value_names_its_field(void **state)
{
    assert_string_equal(words_for(GEN_REFUSE_VALUE(SURFACE_STATE, tiling, 1)),
                        "SURFACE_STATE sets tiling to 1, which is not implemented");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_bit_is_accepted_or_named),
        cmocka_unit_test(a_short_command_is_checked_only_to_its_end),
        cmocka_unit_test(a_refused_value_names_its_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
