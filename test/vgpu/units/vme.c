/* The VME unit alone: random messages beside the model, results that were worked out by hand, and faults.
 * This is built twice, to cover the inner loops both with SSE2 and in plain C. */
#include "vgpu/units/bind.h"
#include "vgpu/units/rig.h"
#include "vgpu/units/vme_model.h"

#include <stdlib.h>

enum { WIDTH = 90, HEIGHT = 60, PITCH = 128, CHROMA_ROW = 64, PICTURE_BYTES = 96 * PITCH };
enum { IME = 0x0C784000, FBR = 0x10786000, SIC = 0x10782000, STREAM_OUT = 1 << 15, STREAM_IN = 1 << 16 };

static uint8_t pictures[1 + MODEL_REFERENCES][PICTURE_BYTES];
static const struct model_scene scene = {WIDTH,
                                         HEIGHT,
                                         PITCH,
                                         pictures[0],
                                         pictures[0] + CHROMA_ROW *PITCH,
                                         {pictures[1], pictures[2], pictures[3], pictures[4]}};

static struct gen_media_surface_state state_of(unsigned index, enum gen_tiling tiling)
{
    return (struct gen_media_surface_state){.width_minus_1 = WIDTH - 1,
                                            .height_minus_1 = HEIGHT - 1,
                                            .pitch_minus_1 = PITCH - 1,
                                            .tiling = tiling,
                                            .format =
                                                index % 2 ? GEN_MEDIA_Y8_UNORM_VA : GEN_MEDIA_PLANAR_420_8,
                                            .interleaved_chroma = 1,
                                            .u_row = index % 2 ? 0 : CHROMA_ROW,
                                            .address = RIG_ADDRESS + index * PICTURE_BYTES};
}

static void bind_pictures(enum gen_tiling tiling)
{
    for (unsigned i = 0; i < ARRAY_SIZE(pictures); i++) {
        gen_tiled_write(
            &(struct gen_tiled_rect){rig.memory + i * PICTURE_BYTES, tiling, PITCH, 0, 0, PITCH, 96},
            pictures[i], PITCH);
        rig_bind_video(i, state_of(i, tiling));
    }
}

static void compare_with_the_model(enum model_type type, unsigned count)
{
    enum { SAME_PICTURES = 10 };
    for (unsigned seed = 0; seed < (getenv("CM_TEST_FULL") ? 20 * count : count); seed++) {
        if (seed % SAME_PICTURES == 0) {
            for (int i = 0; i < (int)ARRAY_SIZE(pictures); i++)
                model_paint(pictures[i], PITCH, 96, seed / SAME_PICTURES, i % 2 ? i : -i, i % 3);
            bind_pictures(seed / SAME_PICTURES % 3 ? GEN_TILING_Y : GEN_TILING_LINEAR);
        }
        const struct model_message message = model_random_message(&scene, type, seed, seed);
        memcpy(&rig.payload, message.m, sizeof message.m);
        rig_send(message.sfid, message.descriptor);
        model_assert_reply(&scene, &message, &rig.reply, seed);
    }
}

static void integer_search_equals_the_model(void **state)
{
    compare_with_the_model(MODEL_IME, 240);
}

static void refinement_equals_the_model(void **state)
{
    compare_with_the_model(MODEL_FBR, 200);
}

static void skip_and_intra_checks_equal_the_model(void **state)
{
    compare_with_the_model(MODEL_SIC, 1000);
}

/* Black pictures, and the exhaustive search of OpenCL for the macroblock at (32, 16), in 16x16 only. */
static int set_up_search(void **state)
{
    static const uint32_t spiral[] = {0x0101F00F, 0x0F0F1010, 0xF0F0F00F, 0x01010101, 0x10101010,
                                      0x0F0F0F0F, 0xF0F0F00F, 0x0101F0F0, 0x01010101, 0x10101010,
                                      0x0F0F1010, 0x0F0F0F0F, 0xF0F0F00F, 0xF0F0F0F0};
    rig_reset(state);
    memset(pictures, 0, sizeof pictures);
    bind_pictures(GEN_TILING_LINEAR);
    memcpy(rig.payload.dwords[0], (uint32_t[]){0xFFF4FFF0, 0, 0x00100020, 0x7E040000, 0, 0x28300000}, 24);
    memcpy(rig.payload.dwords[1], (uint32_t[]){0, 0x00200020, 0x00343030}, 12);
    memcpy(rig.payload.dwords[4], spiral, sizeof spiral);
    return 0;
}

static uint8_t *pixel_of(unsigned picture, int x, int y)
{
    return rig.memory + picture * PICTURE_BYTES + (16 + y) * PITCH + 32 + x;
}

static uint32_t skip_distortion(uint32_t x, uint32_t y)
{
    memset(rig.payload.dwords[4], 0, 4 * UNIT_REG_BYTES);
    rig.payload.dwords[1][0] = 1;
    rig.payload.dwords[1][7] |= 1 << 24;
    rig.payload.dwords[4][0] = y << 16 | x;
    rig_send(GEN_SFID_VME_REFINE, SIC);
    return rig.reply.words[0][5];
}

/* The next three rules are needed to match the output of hardware (docs/vme.md). */

static void steps_outside_the_window_use_up_the_path(void **state)
{
    rig_send(GEN_SFID_VME, IME);
    assert_int_equal(rig.reply.bytes[5], 42); /* of 48 units: the path never gets to the first column */
    assert_int_equal(rig.reply.dwords[1][0], 0);
}

static void interpolation_rounds_down(void **state)
{
    *pixel_of(1, 5, 5) = 11;
    assert_int_equal(skip_distortion(2, 0), 2 * 6);     /* 55 / 8 on each side */
    assert_int_equal(skip_distortion(1, 0), 3 + 8);     /* 6 / 2 and (11 + 6) / 2 */
    assert_int_equal(skip_distortion(2, 2), 4 * 3);     /* 5 * 6 / 8 */
    assert_int_equal(skip_distortion(1, 1), 3 + 3 + 6); /* from the samples beside and below */
}

static void only_the_sum_of_a_vector_cost_is_capped(void **state)
{
    rig.payload.dwords[2][4] = 0x6B000000; /* 704 at a distance of 64 */
    memset(rig.payload.dwords[4], 0, 4 * UNIT_REG_BYTES);
    rig.payload.dwords[4][0] = 100;
    rig_send(GEN_SFID_VME_REFINE, FBR);
    assert_int_equal(rig.reply.words[0][4], 704 + 36);
    rig.payload.dwords[4][0] = 100 << 16 | 100;
    rig_send(GEN_SFID_VME_REFINE, FBR);
    assert_int_equal(rig.reply.words[0][4], 1023);
}

static void haar_counts_a_lone_pixel_five_times(void **state)
{
    *pixel_of(0, 9, 6) = 10;
    assert_int_equal(skip_distortion(0, 0), 10);
    rig.payload.dwords[0][3] |= 2 << 20;
    assert_int_equal(skip_distortion(0, 0), 50);
    rig.payload.dwords[1][7] |= 1 << 21;
    assert_int_equal(skip_distortion(0, 0), 40);
}

static void adaptive_search_follows_a_slope(void **state)
{
    for (int y = -16; y < HEIGHT - 16; y++) {
        for (int x = -32; x < WIDTH - 32; x++) {
            *pixel_of(0, x, y) = MIN(((x - 8) * (x - 8) + (y - 8) * (y - 8)) / 4, 255);
            *pixel_of(1, x, y) = MIN(((x + 5) * (x + 5) + (y - 17) * (y - 17)) / 4, 255);
        }
    }
    rig.payload.dwords[1][0] = 1 << 1;
    rig.payload.bytes[UNIT_REG_BYTES + 8] = 2;
    rig_send(GEN_SFID_VME, IME);
    assert_int_equal((int16_t)rig.reply.words[1][0], -13 * 4);
    assert_int_equal((int16_t)rig.reply.words[1][1], 9 * 4);
    assert_in_range(rig.reply.bytes[5], 5, 24);
}

static void a_surface_state_can_select_a_field(void **state)
{
    struct gen_media_surface_state field = state_of(0, GEN_TILING_LINEAR);
    field.height_minus_1 = HEIGHT / 2 - 1;
    field.line_stride = field.line_stride_offset = 1;
    rig_bind_video(0, field);
    *pixel_of(0, 0, 16) = 1;
    *pixel_of(0, 0, 17) = 7;
    assert_int_equal(skip_distortion(0, 0), 7);
}

static void refinement_does_without_a_backward_reference(void **state)
{
    memset(rig.payload.dwords[4], 0, 4 * UNIT_REG_BYTES);
    rig.payload.dwords[0][3] = 0;
    *pixel_of(1, 0, 0) = 100;
    rig_send(GEN_SFID_VME_REFINE, FBR);
    assert_int_equal(rig.reply.bytes[26], GEN_VME_BACKWARD);
    unit_unbind_surface(&rig.bindings, 2);
    rig_send(GEN_SFID_VME_REFINE, FBR);
    assert_int_equal(rig.reply.bytes[26], GEN_VME_FORWARD);
    assert_int_equal(rig.reply.words[0][4], 100);
}

static void a_mix_needs_a_second_vector(void **state)
{
    memset(rig.payload.dwords[4], 0, 4 * UNIT_REG_BYTES);
    rig.payload.dwords[0][3] = 0;
    *pixel_of(0, 0, 0) = 50;
    *pixel_of(1, 0, 0) = 100;
    for (uint8_t max_vectors = 1; max_vectors <= 2; max_vectors++) {
        rig.payload.bytes[UNIT_REG_BYTES + 4] = max_vectors;
        rig_send(GEN_SFID_VME_REFINE, FBR);
        assert_int_equal(rig.reply.bytes[26], max_vectors == 2 ? GEN_VME_BIDIRECTIONAL : GEN_VME_FORWARD);
        assert_int_equal(rig.reply.words[0][4], max_vectors == 2 ? 0 : 50);
    }
}

static void bad_fields_are_named(void **state)
{
    static const struct {
        uint32_t descriptor, dword, flipped;
        const char *words;
    } cases[] = {
        {IME, 3, 2 << 8, "sets search_control to 2"},
        {IME, 3, 1 << 20, "sets inter_measure to 1"},
        {IME, 3, 7 << 8, "have 3840 pixels, and there is room for 2048"},
        {IME, 5, 2 << 16, "sets window_width to 50"},
        {IME, 5, 0x20 << 24, "sets window_height to 8"},
        {IME, 10, 0x30, "sets path_units to 0"},
        {IME, 10, 0x4000, "sets max_units to 112"},
        {IME, 14, 2, "binding table entry 5 has no surface"},
        {IME | 251, 0, 0, "binding table entry 251 has no surface"},
        {IME | STREAM_OUT, 0, 0, "a reply of 9 registers"},
        {IME | STREAM_IN, 0, 0, "a payload of 8 registers"},
        {IME & ~(1 << 19), 0, 0, "needs a header"},
        {FBR, 3, 2 << 12, "sets subpixel_mode to 2"},
        {FBR | STREAM_OUT, 0, 0, "sets bit 15 of dword 0"},
        {SIC, 8, 1, "sets skip_directions to 0"},
        {SIC, 3, 3 << 22, "sets intra_measure to 3"},
        {SIC, 15, 1 << 13, "sets has_left_halves to 1"},
        {SIC | 1, 0, 0, "entry 1 has a surface whose format"}, /* it has no chroma */
    };
    memset(rig.payload.dwords[4], 0, 4 * UNIT_REG_BYTES);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        uint32_t *dword = &rig.payload.dwords[cases[i].dword / 8][cases[i].dword % 8];
        *dword ^= cases[i].flipped;
        rig_expect_fault(gen_descriptor_vme_type(cases[i].descriptor) == GEN_VME_IME ? GEN_SFID_VME
                                                                                     : GEN_SFID_VME_REFINE,
                         cases[i].descriptor, cases[i].words);
        *dword ^= cases[i].flipped;
    }
    rig.payload.dwords[0][3] = 7 << 8;
    rig.payload.dwords[0][5] = 0x20200000;
    rig_expect_fault(GEN_SFID_VME, 0x0C98C000, "a reply of 11 registers");
    rig_expect_fault(GEN_SFID_VME, 0x10794000, "a payload of 10 registers");
    rig.payload.dwords[1][1] = 20 << 16;
    rig_expect_fault(GEN_SFID_VME_REFINE, FBR, "sets backward_weight to 20");
}

static void unsuitable_surfaces_are_named(void **state)
{
    struct gen_media_surface_state reference = state_of(1, GEN_TILING_LINEAR);
    reference.mirror = 1;
    rig_bind_video(1, reference);
    rig_expect_fault(GEN_SFID_VME, IME, "entry 1: MEDIA_SURFACE_STATE sets mirror");
    reference.format = GEN_MEDIA_R16_UNORM;
    rig_bind_video(1, reference);
    rig_expect_fault(GEN_SFID_VME, IME, "entry 1 has a surface whose format");
    rig_bind(1, rig_image(GEN_FORMAT_R8_UNORM, WIDTH, HEIGHT, PITCH));
    rig_expect_fault(GEN_SFID_VME, IME, "entry 1 has the wrong kind of surface");
}

#define search_test(name) cmocka_unit_test_setup(name, set_up_search)

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(integer_search_equals_the_model),
        rig_test(refinement_equals_the_model),
        rig_test(skip_and_intra_checks_equal_the_model),
        search_test(steps_outside_the_window_use_up_the_path),
        search_test(interpolation_rounds_down),
        search_test(only_the_sum_of_a_vector_cost_is_capped),
        search_test(haar_counts_a_lone_pixel_five_times),
        search_test(adaptive_search_follows_a_slope),
        search_test(a_surface_state_can_select_a_field),
        search_test(refinement_does_without_a_backward_reference),
        search_test(a_mix_needs_a_second_vector),
        search_test(bad_fields_are_named),
        search_test(unsuitable_surfaces_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
