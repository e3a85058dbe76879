#include "vgpu/units/rig.h"

#include <math.h>

enum { WIDTH = 5, HEIGHT = 4, DEPTH = 3, PITCH = 64, SAMPLER = 2 };

static const float border[4] = {0.25f, 0.5f, 0.75f, 0.125f};

static uint32_t simd8(enum gen_sampler_type type, uint32_t payload_regs)
{
    return rig_lengths(payload_regs, 4) | GEN_SAMPLER_SIMD8 << 17 | type << 12 | SAMPLER << 8;
}

static void bind_volume(uint32_t type)
{
    struct gen_surface_state state = rig_image(GEN_FORMAT_R8G8B8A8_UNORM, WIDTH, HEIGHT, PITCH);
    state.type = type;
    state.depth_minus_1 = DEPTH - 1;
    state.slice_rows_div_4 = 1;
    rig_bind(0, state);
}

static void bind_sampler(enum gen_address_mode mode, bool linear, bool normalized)
{
    const struct gen_sampler_state state = {.min_filter = linear,
                                            .mag_filter = linear,
                                            .address_x = mode,
                                            .address_y = mode,
                                            .address_z = mode,
                                            .unnormalized = !normalized};
    rig_bind_sampler(SAMPLER, state, border);
}

/* The reference extends the image without end, and then filters that. */
static int extend(enum gen_address_mode mode, int index, int size)
{
    int phase = (index % (2 * size) + 2 * size) % (2 * size);
    switch (mode) {
    case GEN_ADDRESS_WRAP: return phase % size;
    case GEN_ADDRESS_MIRROR: return phase < size ? phase : 2 * size - 1 - phase;
    case GEN_ADDRESS_CLAMP: return CLAMP(index, 0, size - 1);
    default: return index >= 0 && index < size ? index : -1;
    }
}

static double pixel(enum gen_address_mode mode, int x, int y, int z, int channel)
{
    x = extend(mode, x, WIDTH);
    y = extend(mode, y, HEIGHT);
    z = extend(mode, z, DEPTH);
    return x < 0 || y < 0 || z < 0 ? border[channel]
                                   : rig.memory[(z * HEIGHT + y) * PITCH + x * 4 + channel] / 255.0;
}

static double reference(enum gen_address_mode mode, bool linear, const double at[3], int channel)
{
    if (!linear)
        return pixel(mode, (int)floor(at[0]), (int)floor(at[1]), (int)floor(at[2]), channel);
    double sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        int index[3];
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            index[axis] = (int)floor(at[axis] - 0.5) + (corner >> axis & 1);
            weight *= 1 - fabs(at[axis] - 0.5 - index[axis]);
        }
        sum += weight * pixel(mode, index[0], index[1], index[2], channel);
    }
    return sum;
}

static void check_samples(enum gen_address_mode mode, bool linear, bool normalized, bool is_array)
{
    const int sizes[] = {WIDTH, HEIGHT, DEPTH};
    double at[8][3];
    bind_volume(is_array ? GEN_SURFTYPE_2D : GEN_SURFTYPE_3D);
    bind_sampler(mode, linear, normalized);
    for (int slot = 0; slot < 8; slot++) {
        for (int axis = 0; axis < 3; axis++) {
            at[slot][axis] = ((int)random_below(&rig.seed, 400) - 160 + 0.5) / 16;
            rig.payload.floats[axis][slot] = (float)(at[slot][axis] / (normalized ? sizes[axis] : 1));
        }
        if (is_array) {
            rig.payload.floats[2][slot] = (float)(at[slot][2] / 4);
            at[slot][2] = CLAMP(rint(at[slot][2] / 4), 0, DEPTH - 1) + 0.5;
        }
    }
    rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SAMPLE_LOD_ZERO, 3));
    for (int slot = 0; slot < 8; slot++)
        for (int channel = 0; channel < 4; channel++)
            assert_float_equal(rig.reply.floats[channel][slot], reference(mode, linear, at[slot], channel),
                               1e-5);
}

static void all_modes_and_filters_match_a_plain_reference(void **state)
{
    const enum gen_address_mode modes[] = {GEN_ADDRESS_CLAMP, GEN_ADDRESS_BORDER, GEN_ADDRESS_WRAP,
                                           GEN_ADDRESS_MIRROR};
    for (int round = 0; round < 3200; round++)
        check_samples(modes[round % 4], round & 4, round % 4 >= 2 || round & 8, round & 16);
}

static void wild_coordinates_give_some_pixel_or_the_border(void **state)
{
    bind_volume(GEN_SURFTYPE_3D);
    for (int axis = 0; axis < 3; axis++)
        memcpy(rig.payload.floats[axis],
               (float[]){NAN, INFINITY, -INFINITY, 3e38f, -3e38f, -1e-40f, -1e-9f, 4e9f}, 32);
    for (int mode = 0; mode < 12; mode++) {
        if (mode / 2 == GEN_ADDRESS_CUBE)
            continue;
        bind_sampler(mode / 2, mode % 2, true);
        rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SAMPLE, 3));
        for (int slot = 0; slot < 8; slot++)
            assert_true(rig.reply.floats[0][slot] >= 0 && rig.reply.floats[0][slot] <= 1);
    }
}

static void gen8_orders_the_parameters_of_a_load_differently(void **state)
{
    bind_volume(GEN_SURFTYPE_3D);
    memcpy(rig.payload.dwords, (uint32_t[4][8]){{4, 4, WIDTH}, {3, 0}, {0, 3}, {2, 2}}, 128);
    for (uint32_t ver = 8; ver <= 9; ver++) {
        rig.bindings.ver = ver;
        rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_LOAD, 4));
        assert_float_equal(rig.reply.floats[1][9 - ver], pixel(GEN_ADDRESS_CLAMP, 4, 3, 2, 1), 1e-7);
        assert_true(rig.reply.floats[1][ver - 8] == 0 && rig.reply.floats[1][2] == 0);
    }
}

static void a_header_masks_channels_and_offsets_pixels(void **state)
{
    const uint32_t simd16_with_header = rig_lengths(5, 4) | 1 << 19 | GEN_SAMPLER_SIMD16 << 17;
    bind_volume(GEN_SURFTYPE_2D);
    rig.payload.dwords[0][2] = 0x5000 | 0xF00 | 0x020;
    rig.payload.dwords[2][7] = 3;
    rig_send(GEN_SFID_SAMPLER, simd16_with_header | GEN_SAMPLER_LOAD_LOD_ZERO << 12);
    assert_float_equal(rig.reply.floats[1][7], pixel(GEN_ADDRESS_CLAMP, 2, 2, 0, 1), 1e-7);
    assert_float_equal(rig.reply.floats[3][7], pixel(GEN_ADDRESS_CLAMP, 2, 2, 0, 3), 1e-7);
}

static void channel_selects_and_half_replies_apply(void **state)
{
    struct gen_surface_state surface = rig_image(GEN_FORMAT_R8G8_UNORM, 1, 1, PITCH);
    surface.select_red = GEN_SELECT_GREEN;
    surface.select_green = GEN_SELECT_ONE;
    surface.select_alpha = GEN_SELECT_ZERO;
    rig_bind(0, surface);
    rig.memory[1] = 0x33;
    rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_LOAD_LOD_ZERO, 1) | 1u << 30);
    assert_true(rig.reply.words[0][7] == 0x3266 && rig.reply.words[1][7] == 0x3C00 &&
                rig.reply.words[3][7] == 0);
}

static void sizes_and_gathers_are_returned(void **state)
{
    bind_volume(GEN_SURFTYPE_3D);
    rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SIZE, 1));
    const uint32_t sizes[] = {WIDTH, HEIGHT, DEPTH, 1};
    for (int c = 0; c < 4; c++)
        assert_int_equal(rig.reply.dwords[c][3], sizes[c]);

    bind_volume(GEN_SURFTYPE_2D);
    bind_sampler(GEN_ADDRESS_CLAMP, false, false);
    rig.payload.floats[0][0] = rig.payload.floats[1][0] = 2;
    rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_GATHER4, 2));
    const int corners[4][2] = {{1, 2}, {2, 2}, {2, 1}, {1, 1}};
    for (int c = 0; c < 4; c++)
        assert_float_equal(rig.reply.floats[c][0],
                           pixel(GEN_ADDRESS_CLAMP, corners[c][0], corners[c][1], 0, 0), 1e-7);
}

static void expect_yuv(struct gen_surface_state surface, size_t y, size_t u, size_t v)
{
    rig_bind(0, surface);
    rig.payload.dwords[0][0] = rig.payload.dwords[1][0] = 3;
    rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_LOAD_LOD_ZERO, 2));
    const size_t places[] = {v, y, u};
    for (int c = 0; c < 3; c++)
        assert_float_equal(rig.reply.floats[c][0], rig.memory[places[c]] / 255.0, 1e-7);
}

static void video_formats_give_v_y_and_u(void **state)
{
    struct gen_surface_state planar = rig_image(GEN_FORMAT_PLANAR_420_8, 4, 4, PITCH);
    planar.chroma_row = 8;
    expect_yuv(planar, 3 * PITCH + 3, 9 * PITCH + 2, 9 * PITCH + 3);
    expect_yuv(rig_image(GEN_FORMAT_YCRCB_NORMAL, 4, 4, PITCH), 3 * PITCH + 6, 3 * PITCH + 5, 3 * PITCH + 7);
    expect_yuv(rig_image(GEN_FORMAT_YCRCB_SWAPY, 4, 4, PITCH), 3 * PITCH + 7, 3 * PITCH + 4, 3 * PITCH + 6);
}

static bool samples(struct gen_surface_state surface, bool is_strict)
{
    rig.bindings.is_strict = is_strict;
    rig_bind(0, surface);
    bind_sampler(GEN_ADDRESS_CLAMP, false, false);
    return rig_try(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SAMPLE, 2));
}

static void a_strict_batch_needs_planar_surfaces_in_fours(void **state)
{
    static const struct {
        uint32_t ver, width, height, chroma_row;
        bool is_allowed;
    } rows[] = {{9, 6, 8, 12, true}, {8, 8, 8, 8, true}, {8, 6, 8, 8}, {9, 8, 6, 8}, {12, 8, 8, 10}};
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        rig.bindings.ver = rows[i].ver;
        struct gen_surface_state planar =
            rig_image(GEN_FORMAT_PLANAR_420_8, rows[i].width, rows[i].height, PITCH);
        planar.chroma_row = rows[i].chroma_row;
        assert_true(samples(planar, false));
        assert_int_equal(samples(planar, true), rows[i].is_allowed);
    }
    assert_contains(rig.fault, "not a multiple of 4");
}

static void a_strict_batch_has_no_tiles_in_snooped_memory(void **state)
{
    static struct unit_range ranges[2];
    memcpy(ranges, rig.bindings.ranges, sizeof ranges);
    ranges[0].is_snooped = true;
    rig.bindings.ranges = ranges;
    struct gen_surface_state surface = rig_image(GEN_FORMAT_R8_UNORM, 4, 4, 128);
    assert_true(samples(surface, true));
    surface.tiling = GEN_TILING_Y;
    assert_true(samples(surface, false));
    assert_false(samples(surface, true));
    assert_contains(rig.fault, "snooped");
}

static void a_field_is_an_image_of_every_other_row(void **state)
{
    struct gen_surface_state field = rig_image(GEN_FORMAT_R8_UNORM, 1, 2, PITCH);
    field.line_stride = field.line_stride_offset = 1;
    rig_bind(0, field);
    bind_sampler(GEN_ADDRESS_CLAMP, false, false);
    memcpy(rig.payload.floats[1], (float[]){0, 1, 2}, 12);
    rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SAMPLE, 2));
    for (int y = 0; y < 3; y++)
        assert_float_equal(rig.reply.floats[0][y], rig.memory[y ? 3 * PITCH : PITCH] / 255.0, 1e-7);
    rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SIZE, 1));
    assert_int_equal(rig.reply.dwords[1][0], 2);
}

static void a_missing_sampler_is_a_fault(void **state)
{
    bind_volume(GEN_SURFTYPE_2D);
    rig_expect_fault(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SAMPLE, 2),
                     "sampler 2 or its border colour is in no buffer");
}

static void a_header_must_lead_to_the_bound_samplers(void **state)
{
    const uint32_t with_header = simd8(GEN_SAMPLER_SAMPLE, 3) | 1 << 19;
    bind_volume(GEN_SURFTYPE_2D);
    bind_sampler(GEN_ADDRESS_CLAMP, false, true);
    rig.payload.dwords[0][3] = RIG_SAMPLER_OFFSET;
    rig_send(GEN_SFID_SAMPLER, with_header);
    rig.payload.dwords[0][3] += 256;
    rig_expect_fault(GEN_SFID_SAMPLER, with_header, "its SAMPLER_HEADER sets sampler_offset to 1280");
}

/* Of 6 rows, the 3 of chroma belong to the top, the bottom and the top field. */
static void a_field_takes_every_other_row_of_chroma(void **state)
{
    const int chroma_rows[2][3] = {{0, 0, 2}, {1, 1, 1}};
    struct gen_surface_state field = rig_image(GEN_FORMAT_PLANAR_420_8, 4, 3, PITCH);
    field.line_stride = 1;
    field.chroma_row = 8;
    memcpy(rig.payload.dwords[1], (uint32_t[]){0, 1, 2}, 12);
    for (int bottom = 0; bottom < 2; bottom++) {
        field.line_stride_offset = bottom;
        rig_bind(0, field);
        rig_send(GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_LOAD_LOD_ZERO, 2));
        for (int y = 0; y < 3; y++) {
            assert_float_equal(rig.reply.floats[1][y], rig.memory[(2 * y + bottom) * PITCH] / 255.0, 1e-7);
            assert_float_equal(rig.reply.floats[2][y],
                               rig.memory[(8 + chroma_rows[bottom][y]) * PITCH] / 255.0, 1e-7);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(all_modes_and_filters_match_a_plain_reference),
        rig_test(wild_coordinates_give_some_pixel_or_the_border),
        rig_test(gen8_orders_the_parameters_of_a_load_differently),
        rig_test(a_header_masks_channels_and_offsets_pixels),
        rig_test(channel_selects_and_half_replies_apply),
        rig_test(sizes_and_gathers_are_returned),
        rig_test(video_formats_give_v_y_and_u),
        rig_test(a_strict_batch_needs_planar_surfaces_in_fours),
        rig_test(a_strict_batch_has_no_tiles_in_snooped_memory),
        rig_test(a_field_is_an_image_of_every_other_row),
        rig_test(a_missing_sampler_is_a_fault),
        rig_test(a_header_must_lead_to_the_bound_samplers),
        rig_test(a_field_takes_every_other_row_of_chroma),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
