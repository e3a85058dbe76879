/* Every bit of an instruction is modelled, unable to change a result, or refused. This flips each bit of an
 * example of each form. The flip must change the decoded instruction or be refused, but for the bits that the
 * example lists, and those must change nothing. The positions are from Mesa's compiler/brw_inst.h. */
#include "iga.h"
#include "support/folder.h"
#include "support/test.h"

#define BIT(at) ((eu_bits)1 << (at))
#define BITS(high, low) ((BIT((high) - (low)) * 2 - 1) << (low))

/* The dependency and thread controls, the breakpoint, and the inversion of a predicate that is not there. */
#define GEN8_HINTS (BITS(10, 9) | BITS(15, 14) | BIT(30))
#define GEN8 (GEN8_HINTS | BIT(20))
#define GEN12_HINTS (BITS(15, 8) | BIT(30) | BIT(32))
#define GEN12 (GEN12_HINTS | BIT(28))

/* Operands that an instruction does not have, and parts of those that it has. */
#define GEN8_DST (BIT(35) | BITS(40, 37) | BITS(63, 47))
#define GEN8_SRC0_KIND BITS(46, 41)
#define GEN8_SRC0_PLACE (BITS(76, 64) | BITS(88, 79) | BIT(95))
#define GEN8_SRC0 (GEN8_SRC0_KIND | GEN8_SRC0_PLACE | BITS(78, 77))
#define GEN8_SRC0_REGION BITS(88, 80)
#define GEN8_SRC1_KIND BITS(94, 89)
#define GEN8_SRC1 (GEN8_SRC1_KIND | BITS(121, 96))
#define GEN8_SRC1_REGION BITS(120, 112)
#define GEN8_BRANCH_CONTROL BIT(28)
#define GEN12_DST (BITS(39, 35) | BITS(63, 48))
#define GEN12_SRC0_TYPE BITS(43, 40)
#define GEN12_SRC0_KIND BITS(46, 40)
#define GEN12_SRC0_PLACE BITS(87, 64)
#define GEN12_SRC0_REGION (BITS(65, 64) | BITS(87, 81))
#define GEN12_SRC1_KIND (BIT(47) | BITS(91, 88))
#define GEN12_SRC1 (GEN12_SRC1_KIND | BITS(121, 96))
#define GEN12_BRANCH_CONTROL BIT(33)
#define UPPER_WORD BITS(127, 112) /* of a word's immediate, which repeats it */

struct example {
    unsigned first_ver, last_ver;
    const char *text;
    eu_bits inert;
};

#define NATIVE " {NoCompact}"
#define COMPACTED " {Compacted}"
#define LABEL "\n nop\n L: nop"

// clang-format off
static const struct example examples[] = {
    {8, 11, "(f0.0) add (8) r2:f r4:f r6:f" NATIVE, GEN8_HINTS},
    {8, 11, "add (8) r[a0.1,8]<1>:d r[a0.2,4]<4,1>:d r[a0.5,4]<8;8,1>:d" NATIVE, GEN8},
    {8, 11, "add (8) r2:d r4:d 5:d" NATIVE, GEN8},
    {8, 11, "add (8) r2:d r4:d 5:w" NATIVE, GEN8 | UPPER_WORD},
    {8, 11, "mov (8) r2:d r4:d" NATIVE, GEN8 | GEN8_SRC1},
    {8, 11, "mov (8) r2:d 5:d" NATIVE, GEN8 | GEN8_SRC0_PLACE | GEN8_SRC1_KIND},
    {8, 9, "mov (4) r2:q 5:q" NATIVE, GEN8},
    {8, 11, "math.pow (8) r2:f r4:f r6:f" NATIVE, GEN8},
    {8, 9, "math.invm (8) (eo)f0.0 r2.mme1:f r4.nomme:f r6.mme2:f", GEN8 | BITS(62, 61) | BIT(85) | BIT(117)},
    {8, 9, "mad (8) r2:f r4:f r6:f r8:f" NATIVE, GEN8},
    {8, 9, "mad (8) r2:f r4:f r6.1<0;0>:f r8:f" NATIVE, GEN8 | BITS(93, 86)},
    {8, 9, "madm (4) r2.mme0:df r4.nomme:df r6.mme3:df r8.mme7:df", GEN8},
    {11, 11, "mad (8) r2:f r4<8;1>:f r6<8;1>:f r8<1>:f", GEN8},
    {11, 11, "mad (8) r2:d 3:w r6<8;1>:w 5:w", GEN8 | BIT(83) | BIT(125)},
    {8, 8, "send (8) r2 r4 0xA 0x02180000" NATIVE, GEN8 | BIT(61) | GEN8_SRC0_REGION | BITS(94, 91)},
    {9, 11, "send (8) r2 r4 0xA 0x02180000" NATIVE, GEN8 | BIT(28) | BIT(61) | BIT(84)},
    {9, 11, "send (8) r2 r4 0xA a0.0" NATIVE, GEN8 | BIT(28) | BIT(61) | BIT(84) | GEN8_SRC1_REGION},
    {9, 11, "sends (8) r2:ud r4 r6 0x4A 0x02180000", GEN8 | BIT(28)},
    {9, 11, "sends (8) r2:ud r4 r6 a0.2 a0.0", GEN8 | BIT(28) | BITS(67, 64) | BITS(126, 83)},
    {8, 11, "(f0.0) if (8) L L" LABEL, GEN8_HINTS | GEN8_DST | GEN8_SRC0_KIND},
    {8, 11, "endif (8) L" LABEL, GEN8_HINTS | GEN8_BRANCH_CONTROL | GEN8_DST | GEN8_SRC0 | GEN8_SRC1_KIND},
    {8, 11, "(W) jmpi L" NATIVE LABEL, GEN8 | GEN8_BRANCH_CONTROL | GEN8_DST | GEN8_SRC0 | BIT(89) | BITS(94, 91)},
    {8, 11, "(W) jmpi r4.1" NATIVE, GEN8 | GEN8_BRANCH_CONTROL | GEN8_DST | GEN8_SRC0 | GEN8_SRC1_REGION},
    {8, 11, "call (8) r2.0 L" LABEL, GEN8 | GEN8_BRANCH_CONTROL | BITS(62, 61) | GEN8_SRC0 | BIT(89) | BITS(94, 91)},
    {8, 11, "ret (8) r4.0" NATIVE, GEN8 | GEN8_BRANCH_CONTROL | GEN8_DST | GEN8_SRC0_REGION | GEN8_SRC1},
    {8, 11, "wait n0.0<0;1,0>:ud" NATIVE, GEN8_HINTS | GEN8_DST | BITS(46, 43) | GEN8_SRC0_REGION | GEN8_SRC1},
    {8, 11, "add (8) r2:f r4<8;8,1>:f r6<8;8,1>:f" COMPACTED, BIT(7) | BIT(10)}, /* 10: a table's entry with a hint */
    {8, 9, "mad (8) r2:f r4:f r6:f r8:f" COMPACTED, BIT(30)},

    {12, 12, "(f0.0) add (8) r2:f r4:f r6:f" NATIVE, GEN12_HINTS},
    {12, 12, "add (8) r[a0.1,8]<1>:d r[a0.2,4]<4,1>:d r[a0.5,4]<8;8,1>:d" NATIVE, GEN12},
    {12, 12, "add (8) r2:d r4:d 5:w" NATIVE, GEN12 | UPPER_WORD},
    {12, 12, "mov (8) r2:d r4:d" NATIVE, GEN12 | GEN12_SRC1},
    {12, 12, "mov (8) r2:d 5:d" NATIVE, GEN12 | GEN12_SRC0_PLACE | GEN12_SRC1_KIND},
    {12, 12, "mad (8) r2:f r4<8;1>:f r6<8;1>:f r8<1>:f" NATIVE, GEN12},
    {12, 12, "mad (8) r2:d 3:w r6<8;1>:w 5:w" NATIVE, GEN12 | BIT(35) | BIT(43)},
    {12, 12, "send.dc0 (8) r2 r4 r6 0x40 0x02180000", GEN12 | BIT(33)},
    {12, 12, "(f0.0) if (8) L L" LABEL, GEN12_HINTS | GEN12_DST | GEN12_SRC0_KIND | BIT(47)},
    {12, 12, "endif (8) L" LABEL,
     GEN12_HINTS | GEN12_BRANCH_CONTROL | GEN12_DST | GEN12_SRC0_KIND | GEN12_SRC0_PLACE | GEN12_SRC1_KIND},
    {12, 12, "call (8) r2.0 r4.1",
     GEN12 | GEN12_BRANCH_CONTROL | BITS(39, 36) | BITS(49, 48) | GEN12_SRC0_TYPE | GEN12_SRC0_REGION | GEN12_SRC1},
    {12, 12, "sync.bar null" NATIVE, GEN12 | GEN12_DST | GEN12_SRC0_TYPE | GEN12_SRC0_REGION | BIT(46) | GEN12_SRC1},
    {12, 12, "add (8) r2:f r4<8;8,1>:f r6<8;8,1>:f" COMPACTED, BITS(15, 7)},
    {12, 12, "mad (8) r2:f r4<8;1>:f r6<8;1>:f r8<1>:f" COMPACTED, BITS(15, 7)},
};
// clang-format on

struct meaning {
    bool is_legal;
    struct eu_inst inst;
    struct error text; /* the disassembly, or why it is refused */
};

static struct meaning meaning_of(const struct gen_info *gen, eu_bits bits)
{
    struct meaning meaning = {0};
    meaning.is_legal = eu_decode(gen, (const uint8_t *)&bits, sizeof(bits), 0, &meaning.inst, &meaning.text);
    if (meaning.is_legal)
        eu_format(gen, &meaning.inst, meaning.text.text, sizeof(meaning.text.text));
    return meaning;
}

/* The disassembly leaves out a flag that is not used, the lanes of some instructions, and at times the unit.
 */
static bool are_same(const struct meaning *a, const struct meaning *b)
{
    return !strcmp(a->text.text, b->text.text) && a->inst.flag == b->inst.flag &&
           a->inst.lanes == b->inst.lanes && a->inst.first_lane == b->inst.first_lane &&
           a->inst.send.sfid == b->inst.send.sfid;
}

static eu_bits assemble(const struct gen_info *gen, const char *text)
{
    static struct code code;
    eu_bits bits = 0;
    iga_assemble(gen, text, &code);
    memcpy(&bits, code.bytes, MIN(code.size, sizeof(bits)));
    return bits;
}

/* Returns the number of bits that behave otherwise than the example says. */
static unsigned flip_each_bit(const struct gen_info *gen, const struct example *example)
{
    eu_bits bits = assemble(gen, example->text);
    struct meaning original = meaning_of(gen, bits);
    if (!original.is_legal)
        fail_msg("%s: %s: %s", gen->name, example->text, original.text.text);

    unsigned surprises = 0;
    for (unsigned bit = 0; bit < 8u * original.inst.size; bit++) {
        struct meaning flipped = meaning_of(gen, bits ^ BIT(bit));
        if (are_same(&original, &flipped) != (bool)(example->inert >> bit & 1)) {
            print_error("%s: bit %u of `%s` gives: %s\n", gen->name, bit, original.text.text,
                        flipped.text.text);
            surprises++;
        }
    }
    return surprises;
}

static void no_bit_is_ignored_unless_it_is_listed(void **state)
{
    const struct gen_info *gen;
    unsigned surprises = 0;
    for (unsigned i = 0; (gen = gen_at(i)); i++)
        for (const struct example *example = examples; example < examples + ARRAY_SIZE(examples); example++)
            if (gen->ver >= example->first_ver && gen->ver <= example->last_ver)
                surprises += flip_each_bit(gen, example);
    assert_int_equal(surprises, 0);
}

static void a_refused_bit_is_named(void **state)
{
    static const struct {
        const char *platform, *text;
        unsigned bit;
        const char *cause;
    } rows[] = {
        {"skl", "add (8) r2:f r4:f r6:f" NATIVE, 7, "bit 7 is set, and is reserved"},
        {"tgl", "add (8) r2:f r4:f r6:f" NATIVE, 127, "bit 127 is set, and is reserved"},
        {"skl", "add (8) r2:f r4<8;8,1>:f r6<8;8,1>:f" COMPACTED, 28, "bit 28 of the compacted form"},
        {"skl", "send (8) r2 r4 0xA 0x02180000" NATIVE, 31, "saturation (bit 31)"},
        {"skl", "send (8) r2 r4 0xA 0x02180000" NATIVE, 8, "Align16 (bit 8)"},
        {"bdw", "send (8) r2 r4 0xA 0x02180000" NATIVE, 28, "AccWrEn (bit 28)"},
        {"skl", "send (8) r2 r4 0xA a0.0" NATIVE, 98, "must be an immediate or a0.0"},
        {"icl", "endif (8) L" LABEL, 16, "predicate (bit 16)"},
        {"icl", "(W) jmpi L" NATIVE LABEL, 24, "conditional modifier (bit 24)"},
        {"skl", "(W) jmpi r4.1" NATIVE, 92, "must be a dword"},
        {"skl", "mov (8) r2:d 5:d" NATIVE, 41, "register file is reserved"},
        {"skl", "add (8) r2:f r4:f r6:f" NATIVE, 11, "cannot start at lane 4"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        const struct gen_info *gen = gen_find(rows[i].platform);
        struct meaning flipped = meaning_of(gen, assemble(gen, rows[i].text) ^ BIT(rows[i].bit));
        assert_contains(flipped.text.text, rows[i].cause);
        assert_false(flipped.is_legal);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_bit_is_ignored_unless_it_is_listed),
        cmocka_unit_test(a_refused_bit_is_named),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
