/* Mipmapped images: where their levels lie, and which of them the sampler chooses. The places are worked out
 * by hand from BDW PRM vol. 5, "Surface Layout", and for Gen9 from Mesa's isl. */
#include "vgpu/units/rig.h"

enum { PITCH = 256, TYPED_READ = 0x08115E00, TYPED_WRITE = 0x0A035E00 };

struct level {
    uint32_t lod, z, x, y, width, rows;
};

static uint32_t simd8(enum gen_sampler_type type, uint32_t payload_regs)
{
    return rig_lengths(payload_regs, 4) | GEN_SAMPLER_SIMD8 << 17 | type << 12;
}

static struct gen_surface_state mipmapped(enum gen_surface_type type, uint32_t width, uint32_t height,
                                          uint32_t levels)
{
    struct gen_surface_state state = rig_image(GEN_FORMAT_R8_UINT, width, height, PITCH);
    state.type = type;
    state.mip_count = levels - 1;
    state.horizontal_alignment = state.vertical_alignment = 1;
    return state;
}

/* Slot 0 takes the level's last pixel, and slots 1 and 2 those just beyond it. */
static void expect_levels(struct gen_surface_state state, const struct level *levels, size_t count)
{
    rig_bind(0, state);
    for (const struct level *l = levels; l < levels + count; l++) {
        size_t last = (l->y + l->rows - 1) * PITCH + l->x + l->width - 1;
        const uint32_t payload[5][8] = {{l->width - 1, l->width},
                                        {l->rows - 1, 0, l->rows},
                                        {l->z, l->z, l->z},
                                        {l->lod, l->lod, l->lod},
                                        {0x55, 0x66, 0x77}};
        memcpy(&rig.payload, payload, sizeof payload);
        rig.lane_mask = state.type == GEN_SURFTYPE_1D ? 3 : 7;
        rig_send(GEN_SFID_DATA1, TYPED_READ);
        assert_int_equal(rig.reply.dwords[0][0], rig.memory[last]);
        rig_send(GEN_SFID_DATA1, TYPED_WRITE);
        rig.expected[last] = 0x55;
        rig_assert_memory();

        rig.payload.dwords[0][0] = l->lod;
        rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SIZE, 1));
        assert_int_equal(rig.reply.dwords[0][0], l->width);
    }
}

static void a_layer_holds_all_its_levels(void **state)
{
    const struct level levels[] = {{0, 0, 0, 0, 20, 12}, {1, 0, 0, 12, 10, 6}, {2, 0, 12, 12, 5, 3},
                                   {3, 0, 12, 16, 2, 1}, {4, 0, 12, 20, 1, 1}, {2, 1, 12, 36, 5, 3}};
    struct gen_surface_state array = mipmapped(GEN_SURFTYPE_2D, 20, 12, 5);
    array.depth_minus_1 = 1;
    array.slice_rows_div_4 = 6;
    expect_levels(array, levels, ARRAY_SIZE(levels));
    assert_int_equal(rig.reply.dwords[3][0], 5);

    const struct level padded[] = {{1, 0, 0, 16, 10, 6}, {3, 0, 16, 24, 2, 1}};
    array.horizontal_alignment = 3;
    array.vertical_alignment = 2;
    expect_levels(array, padded, ARRAY_SIZE(padded));
}

static void the_generations_arrange_volumes_and_lines_differently(void **state)
{
    struct gen_surface_state volume = mipmapped(GEN_SURFTYPE_3D, 8, 6, 3),
                             line = mipmapped(GEN_SURFTYPE_1D, 100, 1, 3);
    volume.depth_minus_1 = 3;
    volume.slice_rows_div_4 = 4;
    expect_levels(volume, (struct level[]){{0, 3, 0, 48, 8, 6}, {1, 1, 0, 24, 4, 3}, {2, 0, 4, 8, 2, 1}}, 3);
    expect_levels(line, (struct level[]){{1, 0, 128, 0, 50, 1}, {2, 0, 192, 0, 25, 1}}, 2);
    rig.bindings.ver = 8;
    expect_levels(volume, (struct level[]){{0, 3, 0, 24, 8, 6}, {1, 1, 4, 32, 4, 3}, {2, 0, 0, 36, 2, 1}}, 3);
    expect_levels(line, (struct level[]){{1, 0, 0, 4, 50, 1}, {2, 0, 52, 4, 25, 1}}, 2);
}

static void messages_count_from_the_first_level(void **state)
{
    struct gen_surface_state image = mipmapped(GEN_SURFTYPE_2D, 20, 12, 2);
    image.min_lod = 2;
    expect_levels(image, (struct level[]){{0, 0, 12, 12, 5, 3}, {1, 0, 12, 16, 2, 1}}, 2);
    memcpy(&rig.payload, (uint32_t[4][8]){[3] = {2, UINT32_MAX}}, 128);
    rig_send(GEN_SFID_DATA1, TYPED_READ);
    assert_true(rig.reply.dwords[0][0] == 0 && rig.reply.dwords[0][1] == 0);
}

static void the_levels_must_lie_in_memory(void **state)
{
    struct gen_surface_state image = mipmapped(GEN_SURFTYPE_2D, 20, RIG_BYTES / PITCH - 4, 2);
    rig_bind(0, image);
    rig_expect_fault(GEN_SFID_DATA1, TYPED_READ, "does not lie within a buffer object");
}

/* Each pixel of the 16 by 16 image holds its level, so a sample shows which levels it has blended. */
static void bind_numbered_levels(struct gen_sampler_state sampler)
{
    const int origins[][2] = {{0, 0}, {0, 16}, {8, 16}, {8, 20}};
    for (int level = 0; level < 4; level++)
        for (int y = 0; y < 16 >> level; y++)
            memset(rig.memory + (origins[level][1] + y) * PITCH + origins[level][0], level, 16 >> level);
    struct gen_surface_state image = mipmapped(GEN_SURFTYPE_2D, 16, 16, 4);
    image.format = GEN_FORMAT_R8_UNORM;
    rig_bind(0, image);
    rig_bind_sampler(0, sampler, (float[4]){0});
}

static void expect_lods(struct gen_sampler_state sampler, const float expected[6])
{
    bind_numbered_levels(sampler);
    memcpy(rig.payload.floats[0], (float[]){-1, 0.25f, 0.75f, 1.5f, 2.25f, 9}, 24);
    rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SAMPLE_LOD, 3));
    for (int slot = 0; slot < 6; slot++)
        assert_float_equal(rig.reply.floats[0][slot] * 255, expected[slot], 1e-4);
}

static void the_mip_filter_chooses_or_blends_levels(void **state)
{
    struct gen_sampler_state sampler = {.max_lod = 14 << 8};
    expect_lods(sampler, (float[]){0, 0, 0, 0, 0, 0});
    sampler.mip_filter = GEN_MIP_NEAREST;
    expect_lods(sampler, (float[]){0, 0, 1, 2, 2, 3});
    sampler.mip_filter = GEN_MIP_LINEAR;
    expect_lods(sampler, (float[]){0, 0.25f, 0.75f, 1.5f, 2.25f, 3});
    sampler.trilinear_quality = 3;
    expect_lods(sampler, (float[]){0, 0, 1, 1.5f, 2, 3});
    sampler.trilinear_quality = 0;
    sampler.lod_bias = -128;
    expect_lods(sampler, (float[]){0, 0, 0.25f, 1, 1.75f, 3});
    sampler.lod_preclamp = GEN_PRECLAMP_OPENGL;
    sampler.min_lod = 128;
    sampler.max_lod = 384;
    expect_lods(sampler, (float[]){0.5f, 0.5f, 0.5f, 1, 1.5f, 1.5f});
}

/* The longer gradient spans 5 texels, and log2(5) is 2.322. */
static void gradients_give_the_level_of_detail(void **state)
{
    bind_numbered_levels((struct gen_sampler_state){.mip_filter = GEN_MIP_LINEAR, .max_lod = 14 << 8});
    memcpy(&rig.payload, (float[6][8]){[1] = {1 / 16.0f}, [2] = {3 / 16.0f}, [5] = {4 / 16.0f}}, 192);
    rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SAMPLE_GRADIENT, 6));
    assert_float_equal(rig.reply.floats[0][0] * 255, 2.322, 1.0 / 256);

    /* The first square of slots has those gradients, and the second none. Both have a bias. */
    const float squares[3][8] = {{0, 0, 0, -1, 0, 0, 0, 1}, {0, 1 / 16.0f, 3 / 16.0f}, {0, 0, 4 / 16.0f}};
    memcpy(&rig.payload, squares, sizeof squares);
    rig.lane_mask = 0x88;
    rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SAMPLE_BIAS, 3));
    assert_float_equal(rig.reply.floats[0][3] * 255, 1.322, 1.0 / 256);
    assert_true(rig.reply.floats[0][7] == 0);
}

static void minifying_takes_its_own_filter(void **state)
{
    struct gen_sampler_state sampler = {.min_filter = GEN_FILTER_LINEAR};
    rig_bind(0, rig_image(GEN_FORMAT_R8_UNORM, 2, 1, PITCH));
    rig_bind_sampler(0, sampler, (float[4]){0});
    memcpy(&rig.payload, (float[2][8]){{0, 1}, {0.5f, 0.5f}}, 64);
    rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SAMPLE_LOD, 2));
    assert_float_equal(rig.reply.floats[0][0] * 255, rig.memory[1], 1e-4);
    assert_float_equal(rig.reply.floats[0][1] * 255, (rig.memory[0] + rig.memory[1]) / 2.0, 1e-4);

    sampler.min_filter = GEN_FILTER_ANISOTROPIC;
    rig_bind_sampler(0, sampler, (float[4]){0});
    rig_expect_fault(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SAMPLE, 2), "SAMPLER_STATE sets min_filter to 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_layer_holds_all_its_levels),
        rig_test(the_generations_arrange_volumes_and_lines_differently),
        rig_test(messages_count_from_the_first_level),
        rig_test(the_levels_must_lie_in_memory),
        rig_test(the_mip_filter_chooses_or_blends_levels),
        rig_test(gradients_give_the_level_of_detail),
        rig_test(minifying_takes_its_own_filter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
