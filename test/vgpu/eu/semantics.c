/* What instructions mean, with results worked out by hand. Inputs start at r1, and results at r10. */
#include "iga.h"
#include "rig.h"
#include "support/folder.h"
#include "support/test.h"

#define NEG(x) ((uint32_t) - (x))
#define WORDS(low, high) ((uint16_t)(low) | (uint32_t)(uint16_t)(high) << 16)

enum {
    ONE = 0x3F800000,
    TWO = 0x40000000,
    THREE = 0x40400000,
    FOUR = 0x40800000,
    HALF = 0x3F000000,
    INF = 0x7F800000,
    QNAN = 0x7FC00000,
    SNAN = 0x7F800123,
    SMALLEST = 0x00800000,
};
#define MINUS 0x80000000u
#define COUNTING               \
    {                          \
        0, 1, 2, 3, 4, 5, 6, 7 \
    }

enum { RESULT_REGS = 0xC }; /* r9 to r16. To store all would take most of the JIT's time. */

struct example {
    const char *name, *platforms, *text;
    uint32_t input[3][8], want[4][8];
    uint32_t disabled_lanes;
};

#define ALL "bdw skl icl tgl"
#define OLD "bdw skl"
#define NEW "icl tgl"

// clang-format off
static const struct example examples[] = {
    {"regions", ALL,
     "mov (8) r10:d r1.1<2;2,0>:d\n mov (4) r11.1<2>:d r1.4<1;2,1>:d\n mov (8) r12:d r2.1<4;2,2>:ub",
     {COUNTING, {0x13121110, 0x17161514, 0x1B1A1918, 0x1F1E1D1C, 0x23222120}},
     {{1, 1, 3, 3, 5, 5, 7, 7}, {0, 4, 0, 5, 0, 5, 0, 6}, {0x11, 0x13, 0x15, 0x17, 0x19, 0x1B, 0x1D, 0x1F}}},
    {"sources_are_read_before_any_write", ALL, "mov (8) r10:d r1:d\n mov (4) r10.1:d r10.0<4;4,1>:d",
     {COUNTING}, {{0, 0, 1, 2, 3, 5, 6, 7}}},
    {"packed_immediates", ALL, "mov (8) r10:w 0x8F107654:v\n mov (8) r10.8:w 0x8F107654:uv\n mov (4) r11:f 0x80C83000:vf\n"
     "add (4) r12:ud r1<0;1,0>:uw 0xC080400:uv",
     {{0}}, {{WORDS(4, 5), WORDS(6, 7), WORDS(0, 1), WORDS(-1, -8), WORDS(4, 5), WORDS(6, 7), WORDS(0, 1), WORDS(15, 8)},
             {0, ONE, MINUS | THREE, MINUS}, {0, 4, 8, 12}}},
    {"integer_saturation", ALL,
     "add (4) (sat)r10:d r1:d r2:d\n add (4) r10.4:d r1:d r2:d\n mov (4) (sat)r11<4>:ub r2:d\n mov (4) (sat)r11.4:d -r1:d\n"
     "add (4) (sat)r12:ud r1:ud r2:d\n avg (4) r12.4:d r1:d r2:d",
     {{0x7FFFFFFF, MINUS, 5, NEG(9)}, {1, NEG(1), 300, 2}},
     {{0x7FFFFFFF, MINUS, 305, NEG(7), MINUS, 0x7FFFFFFF, 305, NEG(7)}, {1, 0, 255, 2, 0x80000001, MINUS, NEG(5), 9},
      {MINUS, 0x7FFFFFFF, 305, NEG(7), 0x40000000, 0xC0000000, 153, NEG(3)}}},
    /* The first is Mesa's example, and the others are how Intel's compiler writes -x > 5 and a - b of shorts. */
    {"negation_wraps_a_dword_and_not_a_word", ALL,
     "add (2) (sat)r10:d r2:d -r1:d\n cmp (2) (gt)f0.0 r11:d -r1:d 5:w\n add (2) r12:d r2:w -r1.1<2;1,0>:w",
     {{MINUS, MINUS + 1}}, {{MINUS, 0x7FFFFFFF}, {0, NEG(1)}, {32768, 32768}}},
    {"shifts_and_logic", ALL,
     "shl (4) r10:d r1:d r2:d\n asr (4) r10.4:d r1:d r2:d\n shr (4) r11:d r1:d r2:d\n and (4) r11.4:d ~r1:d 0xFF:uw\n"
     "xor (2) r12:d r1:d r2:d\n or (2) r12.2:d r1.2<1;1,0>:d r2.2<1;1,0>:d\n not (1) r12.4:d r1:d",
     {{NEG(16), 1, 0x100, 3}, {2, 33, 4, 31}},
     {{NEG(64), 2, 0x1000, MINUS, NEG(4), 0, 0x10, 0}, {0x3FFFFFFC, 0, 0x10, 0, 0x0F, 0xFE, 0xFF, 0xFC},
      {NEG(14), 32, 0x104, 31, 15}}},
    {"bit_counts", ALL,
     "lzd (4) r10:ud r1:ud\n fbh (4) r10.4:ud r1:d\n fbl (4) r11:ud r1:ud\n cbit (4) r11.4:ud r1:ud\n bfrev (4) r12:ud r1:ud",
     {{0, 0x30, NEG(1), 0xFFFF0000}},
     {{32, 26, 0, 0, NEG(1), 26, NEG(1), 16}, {NEG(1), 4, 0, 16, 0, 2, 32, 16}, {0, 0x0C000000, NEG(1), 0xFFFF}}},
    {"bit_fields", ALL,
     "bfe (8) r10:ud r1:ud r2:ud r3:ud\n bfe (8) r11:d r1:d r2:d r3:d\n bfi1 (8) r12:ud r1:ud r2:ud\n"
     "bfi2 (8) r13:ud r12:ud r1:ud r3:ud",
     {{4, 8, 0}, {4, 28, 3}, {0xABCD, 0x90000000, 7}},
     {{0xC, 9}, {NEG(4), NEG(7)}, {0xF0, 0xF0000000}, {0xAB4D, MINUS, 7}}},
    {"rotations", NEW, "rol (2) r10:ud r1:ud 4:uw\n ror (2) r10.2:ud r1:ud 36:uw\n rol (2) r11:uw r1:uw 4:uw",
     {{0x12345678, 0xF0000001}}, {{0x23456781, 0x1F, 0x81234567, 0x1F000000}, {0x23416785}}},
    {"high_products", ALL,
     "mul (2) acc0:d r1:d r2<2;1,0>:uw\n mach (2) r10:d r1:d r2:d {AccWrEn}\n mov (2) r10.2:d acc0:d\n"
     "mul (2) acc0:ud r1:ud r2<2;1,0>:uw\n mach (2) r11:ud r1:ud r2:ud {AccWrEn}",
     {{NEG(2), 0x10001}, {0x40000001, 0x30000}}, {{NEG(1), 3, 0x7FFFFFFE, 0x30000}, {0x40000000, 3}}},
    {"low_products", NEW, "mul (2) acc0:d r1:d r2<2;1,0>:uw\n mach (2) r10:d r1:d r2:d\n mad (8) r11:d r1:d r2:d -3:w",
     {{NEG(2), 0x10001}, {0x40000001, 0x30000}}, {{0x7FFFFFFE, 0x30000}, {0x3FFFFFFB, NEG(0x7FFFF)}}},
    {"carry_and_borrow", ALL,
     "addc (2) r10:ud r1:ud r2:ud {AccWrEn}\n mov (2) r10.2:ud acc0:ud\n subb (2) r11:ud r1:ud r2:ud {AccWrEn}\n mov (2) r11.2:ud acc0:ud\n"
     "subb (2) r12:w r1:w 3:w {AccWrEn}",
     {{NEG(1), 1}, {2, 3}}, {{1, 4, 1, 0}, {NEG(3), NEG(2), 0, 1}, {WORDS(-4, -4)}}},
    {"the_accumulator_is_wider_than_its_type", ALL,
     "mul (2) acc0:w r1:w 1000:w\n mac (2) acc0:w r1:w 24:w\n asr (2) r10:w acc0:w 10:w\n mac (2) (sat)r11:w r1:w 1:w",
     {{WORDS(300, -7)}}, {{WORDS(300, -7)}, {WORDS(32767, -7175)}}},
    /* The next four are sequences of Intel's media kernels: colour conversion, and three ways to blend. */
    {"a_negative_sum_of_products_saturates_to_zero", ALL,
     "mul (16) acc0:w r1:uw -300:w\n mac (16) acc0:w r2:uw 200:w\n shr (16) (sat)r10:uw acc0:w 7:w",
     {{WORDS(1000, 1000), WORDS(0, 65535)}, {WORDS(1499, 2140), WORDS(65535, 0)}}, {{WORDS(0, 1000), WORDS(65535, 0)}}},
    {"a_sum_of_products_has_33_bits", ALL,
     "mul (16) acc0:w r1:uw 0xFFFF:uw\n shr (16) (sat)r10:uw acc0:w 16:uw\n mac (16) acc0:w r2:uw 0xFF00:uw\n"
     "shr (16) r11:uw acc0:w 17:uw\n shr (16) (sat)r12:uw acc0:w 16:uw",
     {{WORDS(0xFF00, 0x9000)}, {WORDS(0xFF00, 0x1000)}},
     {{WORDS(0xFF00ull * 0xFFFF >> 16, 0x9000ull * 0xFFFF >> 16)},
      {WORDS(0xFF00ull * (0xFFFF + 0xFF00) >> 17, (0x9000ull * 0xFFFF + 0x1000ull * 0xFF00) >> 17)},
      {WORDS(0, (0x9000ull * 0xFFFF + 0x1000ull * 0xFF00) >> 16)}}},
    {"an_unsigned_sum_of_products_keeps_its_guard_bits", ALL,
     "mul (16) acc0:uw r1:uw 0xF000:uw\n mac (16) acc0:uw r2:uw 0x0F00:uw\n asr (16) (sat)r10:uw acc0:uw 16:w",
     {{0xFFFF}, {0x8000}}, {{(0xFFFFull * 0xF000 + 0x8000ull * 0x0F00) >> 16}}},
    {"an_implicit_write_keeps_the_guard_bits", ALL,
     "shr (16) null:uw r1:uw 4:uw {AccWrEn}\n add (16) null:uw -acc0:w r1:uw {AccWrEn}\n add (16) (sat)r10:uw acc0:w 0x1000:uw",
     {{0xF000}}, {{WORDS(0xF100, 0x1000), 0x10001000, 0x10001000, 0x10001000, 0x10001000, 0x10001000, 0x10001000, 0x10001000}}},
#define TEMPORARIES                                                                                      \
     "add (16) acc0:w r1:w r2:w\n asr (16) r10:w acc0:w 1:w\n sel (16) (ge)f0.0 r11:w acc0:w 0:w\n"         \
     "mul (16) acc0:w r1:w 3:w\n add (16) acc0:w acc0:w r2:w\n asr (16) r12:w acc0:w 2:w\n"                 \
     "add (8) acc0:ud r3:ud r3:ud\n shr (8) r13:ud acc0:ud 4:uw",                                           \
     {{30000}, {30000}, {0x90000000}}
    {"a_compilers_temporary_wraps_as_in_c", NEW, TEMPORARIES,
     {{WORDS((int16_t)60000 >> 1, 0)}, {0}, {WORDS((int16_t)120000 >> 2, 0)}, {0x02000000}}},
    {"older_generations_have_no_temporaries", OLD, TEMPORARIES, {{30000}, {60000}, {30000}, {0x12000000}}},
    {"the_implicit_accumulator_follows_the_destination", ALL,
     "mov (4) acc0<2>:w r1:uw\n mac (4) r10:d r2:w 3:w\n mov (2) acc0.4<2>:w r1:w\n mac (2) r11.4<2>:w r2:w 3:w",
     {{WORDS(40000, 2), WORDS(3, 4)}, {WORDS(10, -20), WORDS(30, 40)}},
     {{40030, NEG(58), 93, 124}, {0, 0, 40030, WORDS(-58, 0)}}},
    {"later_lanes_of_floats_use_the_second_accumulator", ALL,
     "mov (8) acc0:f r1:f\n mov (8) acc1:f r2:f\n mac (8|M8) r10:f r1:f r1:f\n mac (8|M16) r11:f r1:f r1:f\n"
     "mov (16) acc0:hf 0x0:hf\n mov (16) acc1:hf r3:hf\n mac (16|M16) r12:hf r3:hf r3:hf",
     {{ONE}, {THREE}, {0x3C00}}, {{FOUR}, {TWO}, {0x4000}}},
    {"mach_adds_to_the_accumulator", ALL,
     "mov (1) acc0:d -1:d\n mach (1) r10:d r1:d r2:d {AccWrEn}\n mov (1) r10.1:d acc0:d\n"
     "mul (1) acc0:d r1:d r2:uw\n mov (1) r1:d 2:d\n mach (1) r11:d r1:d r2:d {AccWrEn}\n mov (1) r11.1:d acc0:d",
     {{0x30000}, {0x50007}}, {{14, NEG(1)}, {0, 0x30000 * 7 + 2 * 0x50000}}},
    {"a_borrow_needs_the_write_control", ALL, "mov (1) acc0:ud 7:ud\n subb (1) r10:ud r1:ud 1:ud\n mov (1) r10.1:ud acc0:ud",
     {{0}}, {{NEG(1), 7}}},
    {"sums_of_differences", OLD, "sad2 (4) acc0:w r1:ub r2:ub\n sada2 (4) r3:w r1:ub r2:ub\n mov (2) r10:d r3<2;1,0>:w",
     {{0x0A0005FF}, {0x01020900}}, {{2 * (255 + 4), 2 * (2 + 9)}}},
    {"byte_dot_products", "tgl", "dp4a (8) r10:d r1:d r2:d r3:ud", {{100}, {0x01FF0203}, {0xFF040506}},
     {{100 + 255 - 4 + 10 + 18}}},
    {"integer_division", ALL, "math.iqot (4) r10:d r1:d r2:d\n math.irem (4) r10.4:d r1:d r2:d\n math.idiv (4) r11:ud r1:ud r2:ud",
     {{NEG(7), 7, 5, MINUS}, {2, NEG(2), 0, NEG(1)}},
     {{NEG(3), NEG(3), 0x7FFFFFFF, MINUS, NEG(1), 1, 0x7FFFFFFF, 0}, {0x7FFFFFFC, 0, NEG(1), 0}, {1, 7, NEG(1), MINUS}}},
    /* IGC emits this for a signed remainder of a word and a byte. See docs/eu.md. */
    {"the_sources_decide_whether_a_division_is_signed", ALL,
     "math.irem (1) r10:d r1:ud r2:ud\n math.irem (1) r11:ud r1:d r2:d", {{NEG(9)}, {7}}, {{NEG(9) % 7u}, {NEG(2)}}},
    {"qwords", OLD,
     "add (2) r10:q r1:q r2<2;1,0>:d\n mul (2) r10.2:q r1<2;1,0>:d r2<2;1,0>:d\n shl (1) r11:q r2:d 40:w\n"
     "mov (1) r11.1:df r1:uq\n mov (1) r11.2:q -3.9:df",
     {{NEG(1), 0, 0x40000000, 1}, {1, 0, NEG(8)}},
     {{0, 1, 0x3FFFFFF8, 1, NEG(1), NEG(1), 0, NEG(2)}, {0, 0x100, 0xFFE00000, 0x41EFFFFF, NEG(3), NEG(1)}}},

    {"moves_copy_bits_and_arithmetic_does_not", ALL, "mov (4) r10:f r1:f\n mul (4) r10.4:f r1:f 1.0:f\n"
     "or (1) cr0.0:ud cr0.0:ud 0x80:uw\n mov (4) r11:f -r1:f",
     {{SNAN, 1, MINUS | 5, ONE}}, {{SNAN, 1, MINUS | 5, ONE, QNAN, 0, MINUS, ONE}, {QNAN, MINUS | 1, 5, MINUS | ONE}}},
    {"results_are_flushed_if_tiny_after_rounding", ALL, "mul (2) r10:f r1:f r2:f",
     {{SMALLEST, SMALLEST + 1}, {ONE - 1, ONE - 2}}, {{0, SMALLEST}}},
    {"mad_is_fused", ALL, "mad (8) r10:f r1:f r2:f r2:f\n mov (8) acc0:f r1:f\n mac (8) r11:f r2:f r2:f",
     {{MINUS | (ONE + 2)}, {ONE + 1}}, {{0x28800000}, {0x28800000}}},
    {"rounding_modes", ALL,
     "add (2) r10:f r1:f r2:f\n mov (2) r11:f r3:d\n xor (1) cr0.0:ud cr0.0:ud 0x10:uw\n"
     "add (2) r10.2:f r1:f r2:f\n mov (2) r11.2:f r3:d\n xor (1) cr0.0:ud cr0.0:ud 0x30:uw\n"
     "add (2) r10.4:f r1:f r2:f\n mov (2) r11.4:f r3:d\n xor (1) cr0.0:ud cr0.0:ud 0x10:uw\n"
     "add (2) r10.6:f r1:f r2:f\n mov (2) r11.6:f r3:d",
     {{ONE, MINUS | ONE}, {0x30000000, 0xB0000000}, {0x1000003, NEG(0x1000003)}},
     {{ONE, MINUS | ONE, ONE + 1, MINUS | ONE, ONE, MINUS | (ONE + 1), ONE, MINUS | ONE},
      {0x4B800002, 0xCB800002, 0x4B800002, 0xCB800001, 0x4B800001, 0xCB800002, 0x4B800001, 0xCB800001}}},
    {"float_to_integer", ALL, "mov (8) r10:d r1:f\n mov (8) r11:ud r1:f\n mov (8) r12<4>:ub r1:f\n mov (8) (sat)r13:f r1:f",
     {{0x402CCCCD, 0xC02CCCCD, QNAN, INF, MINUS | INF, 0x4F000000, HALF, MINUS}},
     {{2, NEG(2), 0, 0x7FFFFFFF, MINUS, 0x7FFFFFFF}, {2, 0, 0, NEG(1), 0, MINUS}, {2, 0, 0, 255, 0, 255},
      {ONE, 0, 0, ONE, 0, ONE, HALF, 0}}},
    {"float_to_integer_by_the_rounding_mode", ALL,
     "or (1) cr0.0:ud cr0.0:ud 0x1000:uw\n mov (4) r10:d r1:f\n xor (1) cr0.0:ud cr0.0:ud 0x10:uw\n mov (4) r11:d r1:f\n"
     "xor (1) cr0.0:ud cr0.0:ud 0x30:uw\n mov (4) r12:d r1:f\n xor (1) cr0.0:ud cr0.0:ud 0x10:uw\n mov (4) r13:d r1:f",
     {{0x402CCCCD, 0xC02CCCCD, 0x40200000, 1}}, {{3, NEG(3), 2, 0}, {3, NEG(2), 3, 0}, {2, NEG(3), 2, 0}, {2, NEG(2), 2, 0}}},
    {"rounding_to_whole_numbers", ALL,
     "rndd (2) r10:f r1:f\n rndu (2) r10.2:f r1:f\n rnde (2) r10.4:f r1:f\n rndz (2) r10.6:f r1:f\n frc (4) r11:f r1:f",
     {{0x40200000, MINUS | HALF, 0xB0000000, INF}},
     {{TWO, MINUS | ONE, THREE, MINUS, TWO, MINUS, TWO, MINUS}, {HALF, HALF, ONE - 1, QNAN}}},
    {"whole_numbers_ignore_the_rounding_mode", ALL,
     "or (1) cr0.0:ud cr0.0:ud 0x20:uw\n rndd (2) r10:f r1:f\n rndu (2) r10.2:f r1:f\n rnde (2) r10.4:f r1:f\n frc (2) r10.6:f r1:f",
     {{0x3F400000, 0}}, {{0, 0, ONE, 0, ONE, 0, 0x3F400000, MINUS}}},
    {"halves", ALL, "or (1) cr0.0:ud cr0.0:ud 0x400:uw\n mov (8) r10<2>:hf r1:f\n mov (4) r11:f r10<2;1,0>:hf\n"
     "add (2) r12:hf r10<2;1,0>:hf 1.0:hf\n or (1) cr0.0:ud cr0.0:ud 0x30:uw\n mov (1) r12.2:hf r1.4:f",
     {{0x3F801000, 0x3F803000, 0x33800000, SNAN, 0x477FF000, 0x477FE000, 0xB3000000, 0x387FF000}},
     {{0x3C00, 0x3C02, 1, 0x7E00, 0x7C00, 0x7BFF, 0x8000, 0x400}, {ONE, 0x3F804000, 0x33800000, QNAN},
      {WORDS(0x4000, 0x4001), 0x7BFF}}},
    {"doubles", OLD, "mov (2) r3:df r1:f\n mad (4) r10:df r3:df r3:df r3:df\n mov (1) r4:df 0.1:df\n mov (1) r11:f r4:df\n"
     "math.invm (4) (eo)f0.0 r5.mme0:df r3.nomme:df r10.nomme:df\n mov (2) r12:df r5:df\n mov (1) r11.1:ud f0.0:uw",
     {{TWO, THREE}}, {{0, 0x40180000, 0, 0x40280000}, {0x3DCCCCCD, 0xF}, {0x55555555, 0x3FD55555, 0, 0x3FD00000}}},
    {"exact_math", ALL, "math.inv (4) r10:f r1:f\n math.sqt (4) r10.4:f r1:f\n math.rsqt (4) r11:f r1:f\n"
     "math.log (4) r11.4:f r1:f\n math.exp (4) r12:f r1:f",
     {{FOUR, 0, MINUS | ONE, INF}},
     {{0x3E800000, INF, MINUS | ONE, 0, TWO, 0, QNAN, INF}, {HALF, INF, QNAN, 0, TWO, MINUS | INF, QNAN, INF},
      {0x41800000, ONE, HALF, INF}}},
    {"graphics_arithmetic", OLD, "dp4 (4) r10:f r1:f r2:f\n dph (4) r10.4:f r1:f r2:f\n line (2) r11:f r1<0;1,0>:f r2:f\n"
     "pln (8) r4:f r1<0;1,0>:f r2:f\n mov (2) r11.2:f r4:f\n lrp (8) r12:f r3:f r1:f r2:f",
     {{ONE, TWO, THREE, FOUR}, {TWO, ONE, 0, ONE}, {HALF, ONE}},
     {{0x41000000, 0x41000000, 0x41000000, 0x41000000, 0x40A00000, 0x40A00000, 0x40A00000, 0x40A00000},
      {0x40C00000, 0x40A00000, 0x40E00000, 0x40E00000}, {0x3FC00000, TWO, 0, ONE}}},

    {"comparisons", ALL,
     "cmp (4) (lt)f0.0 r10:f r1:f r2:f\n cmp (4|M4) (ne)f0.0 null:f r1:f r2:f\n cmpn (4) (ge)f0.1 null:f r1:f r2:f\n"
     "cmp (4) (lt)f1.0 null:d r1:d r2:ud\n add (4) (ze)f1.1 null<2>:w r3:d 1:w\n mov (1) r11:ud f0.0:ud\n mov (1) r11.1:ud f1.0:ud",
     {{ONE, QNAN, ONE, MINUS}, {TWO, ONE, QNAN, 0}, {0xFFFF, 1, NEG(1)}}, {{NEG(1)}, {0x000C0071, 0x0005000D}}},
    {"selections", ALL,
     "sel (4) (lt)f0.0 r10:f r1:f r2:f\n sel (4) (ge)f0.0 r10.4:f r1:f r2:f\n mov (1) r12:ud f0.0:ud\n mov (1) f0.0:uw 5:uw\n"
     "(~f0.0) sel (4) r11:f r1:f r2:f\n csel (8) (gt)f0.0 r13:f r1:f r2:f r3:f",
     {{ONE, SNAN, ONE, FOUR}, {TWO, THREE, SNAN, HALF}, {ONE, ONE, QNAN, 0}},
     {{ONE, THREE, ONE, HALF, TWO, THREE, ONE, FOUR}, {TWO, SNAN, SNAN, FOUR}, {0}, {ONE, SNAN, SNAN, HALF}}},
    {"only_a_minimum_or_maximum_ignores_a_nan", ALL, "sel (2) (gt)f0.0 r10:f r1:f r2:f\n sel (2) (le)f0.0 r11:f r1:f r2:f",
     {{ONE, QNAN}, {QNAN, TWO}}, {{QNAN, TWO}, {QNAN, TWO}}},
    {"predicates", ALL,
     "mov (1) f0.0:ud 0x00F3001C:ud\n mov (1) f1.0:ud 0x85:ud\n (f0.0.any2h) mov (8) r10:d 1:d\n (~f0.1.all4h) mov (8) r11:d 1:d\n"
     "(f0.0.allv) mov (8) r12:d 1:d\n (f0.0) mov (8|M16) r13:d 1:d",
     {{0}}, {{0, 0, 1, 1, 1, 1}, {1, 1, 1, 1}, {0, 0, 1}, {1, 1, 0, 0, 1, 1, 1, 1}}},
    {"the_dispatch_mask", ALL, "mov (8) r10:d 1:d\n mov (8|M8) r11:d 1:d\n (W) mov (2) r12:d 1:d\n (W) mov (1) r13:ud ce0.0:ud\n"
     "(W) mov (1) r13.1:ud sr0.2:ud",
     {{0}}, {{0, 1, 1, 1, 0, 0, 0, 0}, {1, 0, 1, 1, 1, 1, 1, 1}, {1, 1}, {~0x2F1u, ~0x2F1u}}, 0x2F1},
    {"indirect_operands", ALL,
     "mov (4) a0.0:uw r2:uw\n mov (4) r10:d r[a0.0]<1,0>:d\n mov (4) r10.4:d r[a0.2,4]<2,1>:d\n mov (2) r[a0.1,288]<2>:d r[a0.0,-8]<2;2,1>:d",
     {COUNTING, {WORDS(60, 64), WORDS(32, 48)}}, {{7, WORDS(60, 64), 0, 4, 1, 2, 5, 6}, {5, 0, 6}}},
    /* Only the first address names a register, and adding the offset carries into no other. */
#define MOVI_EXAMPLE(second_source)                                                                             \
     "mov (8) a0.0:uw r3:uw\n movi (8) r10:d r[a0.0]<4;4,1>:d" second_source "\n"                                  \
     "movi (8) r11:d r[a0.0,36]<8;8,1>:d" second_source "\n movi (4) r12.8:uw r[a0.0,32]<1,0>:uw" second_source,   \
     MOVI_INPUT, {{3, 2, 1, 0, 7, 6, 5, 4}, {14, 13, 12, 11, 10, 17, 16, 15}, {0, 0, 0, 0, WORDS(13, 12), WORDS(11, 10)}}
#define MOVI_INPUT \
     {COUNTING, {10, 11, 12, 13, 14, 15, 16, 17}, {WORDS(44, 40), WORDS(4, 4096), WORDS(60, 56), WORDS(84, 49)}}
    {"movi_shuffles_one_register", OLD, MOVI_EXAMPLE("")},
    {"movi_shuffles_one_register_with_a_null_source", NEW, MOVI_EXAMPLE(" null<0;1,0>:ud")},
    {"movi_takes_its_offset_from_an_immediate", NEW, "mov (8) a0.0:uw r3:uw\n movi (8) r10:ud r[a0.0]<4;4,1>:ud 0x20:ud",
     MOVI_INPUT, {{13, 12, 11, 10, 17, 16, 15, 14}}},
    {"movi_writes_words_through_an_address", NEW,
     "mov (8) a0.0:uw r3:uw\n mov (1) a0.8:uw 320:uw\n movi (8) r[a0.8,16]<1>:uw r[a0.0,32]<1,0>:uw null<0;1,0>:ud",
     MOVI_INPUT, {{0, 0, 0, 0, WORDS(13, 12), WORDS(11, 10), WORDS(17, 16), WORDS(15, 14)}}},
    {"scattered_moves", "bdw skl icl", "mov (1) a0.0:uw 320:uw\n smov (8) r[a0.0]<1>:d r1:d 0xA6:uw", {COUNTING},
     {{0, 1, 2, 0, 0, 5, 0, 7}}},

    {"if_and_else", ALL,
     "cmp (8) (lt)f0.0 null:d r1:d 5:w\n (f0.0) if (8) ELSE END\n cmp (8) (gt)f0.0 null:d r1:d 2:w\n (f0.0) if (8) INNER INNER\n"
     "add (8) r10:d r10:d 10:w\n INNER: endif (8) SKIP\n add (8) r10:d r10:d 1:w\n SKIP: else (8) END END\n"
     "ELSE: mov (8) r10:d 7:d\n END: endif (8) NEXT\n NEXT: add (8) r11:d r10:d 1:w",
     {COUNTING}, {{0, 1, 1, 11, 11, 7, 7, 7}, {0, 2, 2, 12, 12, 8, 8, 8}}, 1},
    {"a_block_that_no_lane_takes_is_skipped", ALL,
     "(f0.0) if (8) END END\n (W) mov (1) r10:d 1:d\n END: endif (8) NEXT\n NEXT: mov (1) r10.1:d 2:d", {{0}}, {{0, 2}}},
    {"loops", ALL,
     "TOP: add (8) r10:d r10:d 1:w\n cmp (8) (gt)f0.0 null:d r10:d r1:d\n (f0.0) break (8) BOTTOM BOTTOM\n"
     "and (8) (nz)f0.0 null:d r10:d 1:w\n (f0.0) cont (8) BOTTOM BOTTOM\n add (8) r11:d r11:d r10:d\n"
     "BOTTOM: while (8) TOP\n mov (8) r12:d r1:d",
     {COUNTING}, {{1, 2, 3, 4, 5, 6, 7, 8}, {0, 0, 2, 2, 6, 6, 12, 12}, COUNTING}},
#define GOTO_EXAMPLE(sense)                                                                                      \
     "cmp (8) (eq)f0.0 null:d r1:d 0:w\n (" sense "f0.0) goto (8) OUT OUT\n TOP: add (8) r10:d r10:d 2:w\n"         \
     "add (8) (gt)f0.0 r1:d r1:d -1:w\n (f0.0) goto.b (8) DONE TOP\n DONE: join (8) OUT\n add (8) r10:d r10:d 1:w\n" \
     "OUT: join (8) NEXT\n NEXT: add (8) r11:d r10:d 1:w",                                                       \
     {COUNTING}, {{0, 3, 5, 7, 9, 11, 13, 15}, {1, 4, 6, 8, 10, 12, 14, 16}}
    {"goto_jumps_forward_if_false", OLD, GOTO_EXAMPLE("~")},
    {"goto_jumps_forward_if_true", NEW, GOTO_EXAMPLE("")},
    {"calls_with_an_early_return", ALL,
     "cmp (8) (gt)f0.0 null:d r1:d 1:w\n (f0.0) call (8) r5.0 SUB\n add (8) r11:d r10:d 1:w\n (W) jmpi END\n"
     "SUB: mov (8) r10:d 5:d\n cmp (8) (gt)f0.0 null:d r1:d 4:w\n (f0.0) ret (8) r5.0\n mov (8) r10:d 9:d\n ret (8) r5.0\n END: nop",
     {COUNTING}, {{0, 0, 9, 9, 9, 5, 5, 5}, {1, 1, 10, 10, 10, 6, 6, 6}}},
    {"jump_tables", "bdw skl icl",
     "(W) jmpi r1.0\n (W) jmpi A {NoCompact}\n (W) jmpi B {NoCompact}\n (W) jmpi C {NoCompact}\n A: mov (1) r10:d 1:d\n"
     "B: mov (1) r10.1:d 2:d\n C: (W) jmpi r1.1\n (W) jmpi D {NoCompact}\n (W) jmpi E {NoCompact}\n"
     "D: mov (1) r10.2:d 3:d\n E: mov (1) r10.3:d 4:d",
     {{16, 16}}, {{0, 2, 0, 4}}},
    {"computed_jumps", "bdw skl icl",
     "(W) jmpi r1.0\n mov (1) r10:d 1:d {NoCompact}\n mov (1) r10.1:d 2:d\n add (1) ip:ud ip:ud 32:w {NoCompact}\n"
     "mov (1) r10.2:d 3:d {NoCompact}\n mov (1) r10.3:d 4:d",
     {{16}}, {{0, 2, 0, 4}}},
};
// clang-format on

static void expect(const struct code *code, const struct example *example)
{
    struct rig_job job = {.lane_mask = ~example->disabled_lanes};
    memcpy(job.input, example->input, sizeof(example->input));
    for (const struct rig_engine *engine = rig_engines(); engine->name; engine++) {
        struct rig_result result;
        rig_run(engine->engine, code, &job, &result);
        if (result.outcome != VGPU_DONE)
            fail_msg("%s on %s, at %u: %s", engine->name, code->gen->name, result.fault.offset,
                     result.fault.cause.text);
        for (unsigned reg = 0; reg < ARRAY_SIZE(example->want); reg++)
            for (unsigned i = 0; i < 8; i++)
                if (result.memory.regs[10 + reg][i] != example->want[reg][i])
                    fail_msg("%s on %s: r%u.%u is %08x, not %08x", engine->name, code->gen->name, 10 + reg, i,
                             result.memory.regs[10 + reg][i], example->want[reg][i]);
    }
}

static void run_example(void **state)
{
    const struct example *example = *state;
    static struct code code;
    const struct gen_info *gen;
    for (unsigned i = 0; (gen = gen_at(i)); i++) {
        if (strstr(example->platforms, gen->name)) {
            iga_assemble(gen, example->text, &code);
            rig_append_partial_epilogue(&code, RESULT_REGS);
            expect(&code, example);
        }
    }
}

/* iga64 has no syntax for these. */
static void align16_swizzles_and_masks(void **state)
{
    enum { WZYX = 0x1B, PREDICATE_Y = 3, ROWS = 3 };
    static struct code code;
    code.gen = gen_find("skl");
    struct emit_inst move = {EU_OP_MOV, 8, .align16 = true, .dst = {EMIT_GENERAL, EU_D, 10, .swizzle = 0xD},
                             .src = {{EMIT_GENERAL, EU_D, 1, .vstride = ROWS, .swizzle = WZYX}}};
    emit(&code, &move);
    emit_always(&code, EU_OP_MOV, 1, emit_scalar(EMIT_SPECIAL, ARF_F0, 0, EU_UW), emit_immediate(0x2D, EU_UW),
                move.dst);
    move.dst.reg = 11;
    move.src[0].vstride = 0;
    move.predicate = PREDICATE_Y;
    emit(&code, &move);
    rig_append_partial_epilogue(&code, RESULT_REGS);
    expect(&code, &(struct example){.input = {{1, 2, 3, 4, 5, 6, 7, 8}},
                                    .want = {{4, 0, 2, 1, 8, 0, 6, 5}, {0, 0, 0, 0, 4, 0, 2, 1}}});
}

int main(void)
{
    struct CMUnitTest tests[ARRAY_SIZE(examples) + 1] = {cmocka_unit_test(align16_swizzles_and_masks)};
    for (size_t i = 0; i < ARRAY_SIZE(examples); i++)
        tests[i + 1] =
            (struct CMUnitTest){examples[i].name, run_example, .initial_state = (void *)&examples[i]};
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
