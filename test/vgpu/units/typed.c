#include "vgpu/units/pixel.h"
#include "vgpu/units/rig.h"

#include <math.h>

enum { READ = 0x06415000, WRITE = 0x0E035000, ATOMIC_ADD = 0x0611A700 };

static void read_pixel(enum gen_format format)
{
    rig_bind(0, rig_image(format, 2, 2, 64));
    rig.lane_mask = 1;
    rig_send(GEN_SFID_DATA1, READ);
}

static void write_pixel(enum gen_format format, const void *channels)
{
    rig_bind(0, rig_image(format, 2, 2, 64));
    for (int c = 0; c < 4; c++)
        memcpy(rig.payload.dwords[3 + c], (const uint8_t *)channels + 4 * c, 4);
    rig.lane_mask = 1;
    rig_send(GEN_SFID_DATA1, WRITE);
}

static void float_formats_convert_both_ways(void **state)
{
    static const struct {
        enum gen_format format;
        unsigned bytes;
        uint64_t pixel;
        float channels[4];
    } cases[] = {
        {GEN_FORMAT_R8G8B8A8_UNORM, 4, 0xFF660033, {0.2f, 0, 0.4f, 1}},
        {GEN_FORMAT_B8G8R8A8_UNORM, 4, 0xFF660033, {0.4f, 0, 0.2f, 1}},
        {GEN_FORMAT_R8G8_SNORM, 2, 0x7F81, {-1, 1, 0, 1}},
        {GEN_FORMAT_R16_UNORM, 2, 0x3333, {0.2f, 0, 0, 1}},
        {GEN_FORMAT_A8_UNORM, 1, 0x33, {0, 0, 0, 0.2f}},
        {GEN_FORMAT_L8_UNORM, 1, 0x33, {0.2f, 0.2f, 0.2f, 1}},
        {GEN_FORMAT_R8G8B8_UNORM, 3, 0xFF0033, {0.2f, 0, 1, 1}},
        {GEN_FORMAT_B5G6R5_UNORM, 2, 0xF800 | 21 << 5, {1, 1.0f / 3, 0, 1}},
        {GEN_FORMAT_R10G10B10A2_UNORM, 4, 341 | 1023 << 20 | 1 << 30, {1.0f / 3, 0, 1, 1.0f / 3}},
        {GEN_FORMAT_R11G11B10_FLOAT, 4, 0x3C0 | 0x420 << 11 | 0x1C0 << 22, {1, 3, 0.5f, 1}},
        {GEN_FORMAT_R16G16B16A16_FLOAT, 8, 0x7C000001C1003C00, {1, -2.5f, 0x1p-24f, INFINITY}},
        {GEN_FORMAT_R32G32_FLOAT, 8, 0x00000001BFC00000, {-1.5f, 0x1p-149f, 0, 1}},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        write_pixel(cases[i].format, cases[i].channels);
        memcpy(rig.expected, &cases[i].pixel, cases[i].bytes);
        rig_assert_memory();
        read_pixel(cases[i].format);
        for (int c = 0; c < 4; c++)
            assert_memory_equal(rig.reply.floats[c], &cases[i].channels[c], 4);
    }
}

static void writes_round_to_even_and_saturate(void **state)
{
    write_pixel(GEN_FORMAT_R8G8B8A8_UNORM, (float[]){0.5f, -3, 7, NAN});
    assert_memory_equal(rig.memory, "\x80\0\xFF\0", 4);
    write_pixel(GEN_FORMAT_R8G8B8A8_SNORM, (float[]){-0.5f, -3, 7, NAN});
    assert_memory_equal(rig.memory, "\xC0\x81\x7F\0", 4);
    write_pixel(GEN_FORMAT_R8G8B8A8_UINT, (uint32_t[]){5, 256, UINT32_MAX, 255});
    assert_memory_equal(rig.memory, "\5\xFF\xFF\xFF", 4);
    write_pixel(GEN_FORMAT_R8G8B8A8_SINT, (int32_t[]){-5, 128, -129, 5});
    assert_memory_equal(rig.memory, "\xFB\x7F\x80\5", 4);

    read_pixel(GEN_FORMAT_R8G8_SINT);
    assert_int_equal((int32_t)rig.reply.dwords[0][0], -5);
    assert_int_equal(rig.reply.dwords[3][0], 1);
    read_pixel(GEN_FORMAT_R8G8B8A8_SNORM);
    assert_true(rig.reply.floats[2][0] == -1);
}

static void every_format_keeps_its_pixels_through_a_read_and_a_write(void **state)
{
    unsigned tried = 0;
    for (unsigned format = 0; format <= GEN_FORMAT_RAW; format++) {
        const struct gen_format_layout *layout = gen_format_layout(format);
        if (!layout || layout->type == GEN_CHANNEL_RAW || layout->type >= GEN_CHANNEL_YUYV)
            continue;
        uint32_t first[4];
        /* Values that are neither NaN nor the second -1 of a signed format. */
        for (int i = 0; i < 16; i++)
            rig.memory[i] = (uint8_t)(random_next(&rig.seed) & 0x3B) | 1;
        read_pixel(format);
        for (int c = 0; c < 4; c++)
            first[c] = rig.reply.dwords[c][0];
        memset(rig.memory, 0, 16);
        write_pixel(format, first);
        read_pixel(format);
        for (int c = 0; c < 4; c++)
            assert_int_equal(rig.reply.dwords[c][0], first[c]);
        tried++;
    }
    assert_true(tried > 70);
}

static void srgb_follows_its_formula(void **state)
{
    for (int code = 0; code < 256; code++) {
        double encoded = code / 255.0,
               linear = encoded <= 0.04045 ? encoded / 12.92 : pow((encoded + 0.055) / 1.055, 2.4);
        write_pixel(GEN_FORMAT_R8G8B8A8_UNORM_SRGB, (float[]){(float)linear, 0, 0, (float)encoded});
        assert_true(rig.memory[0] == code && rig.memory[3] == code);
        read_pixel(GEN_FORMAT_R8G8B8A8_UNORM_SRGB);
        assert_true(fabs(rig.reply.floats[0][0] - linear) <= linear * 1e-6);
    }
}

static float half_value(uint32_t half)
{
    return half < 0x400 ? ldexpf((float)half, -24)
                        : ldexpf((float)(0x400 + half % 0x400), (int)half / 0x400 - 25);
}

static void halves_round_to_nearest_even(void **state)
{
    for (uint32_t half = 0; half < 0x7C00; half++) {
        uint32_t middle = texel_bits((half_value(half) + half_value(half + 1)) / 2);
        assert_int_equal(texel_from_half(half | 0x8000), texel_bits(-half_value(half)));
        assert_int_equal(texel_to_half(middle - 1), half);
        assert_int_equal(texel_to_half(middle), half + half % 2);
        assert_int_equal(texel_to_half(middle + 1), half + 1);
    }
    assert_int_equal(texel_to_half(texel_bits(-1e30f)), 0xFC00);
    assert_true(isnan(texel_float(texel_from_half(texel_to_half(0x7F800001)))));
}

static void volumes_are_addressed_and_bounded_in_three_dimensions(void **state)
{
    struct gen_surface_state volume = rig_image(GEN_FORMAT_R32_UINT, 3, 5, 128);
    volume.type = GEN_SURFTYPE_3D;
    volume.depth_minus_1 = 3;
    volume.slice_rows_div_4 = 2;
    rig_bind(0, volume);
    memcpy(rig.payload.dwords, (uint32_t[3][8]){{2, 3, 0, 0, -1u}, {4, 0, 5, 0, 0}, {3, 0, 0, 4, 0}}, 96);
    rig.payload.dwords[3][0] = 77;
    rig.lane_mask = 0x1F;
    rig_send(GEN_SFID_DATA1, WRITE);
    memcpy(rig.expected + (3 * 8 + 4) * 128 + 8, &(uint32_t){77}, 4);
    rig_assert_memory();
    rig_send(GEN_SFID_DATA1, READ);
    assert_memory_equal(rig.reply.dwords[0], ((uint32_t[]){77, 0, 0, 0, 0}), 20);
}

static void gen8_ignores_the_qpitch_of_a_volume(void **state)
{
    struct gen_surface_state volume = rig_image(GEN_FORMAT_R32_UINT, 3, 5, 128);
    volume.type = GEN_SURFTYPE_3D;
    volume.depth_minus_1 = 3;
    volume.slice_rows_div_4 = 32 / 4;
    rig.payload.dwords[2][0] = 3;
    for (rig.bindings.ver = 8; rig.bindings.ver <= 9; rig.bindings.ver++) {
        size_t slice_rows = rig.bindings.ver == 8 ? 8 : 32;
        rig_bind(0, volume);
        rig_send(GEN_SFID_DATA1, READ);
        assert_memory_equal(rig.reply.dwords[0], rig.memory + 3 * slice_rows * 128, 4);
    }
}

static void outside_gen8_reads_no_alpha(void **state)
{
    rig.payload.dwords[0][1] = 4;
    for (rig.bindings.ver = 8; rig.bindings.ver <= 9; rig.bindings.ver++) {
        rig_bind(0, rig_image(GEN_FORMAT_R32_UINT, 4, 4, 64));
        rig_send(GEN_SFID_DATA1, READ);
        assert_int_equal(rig.reply.dwords[3][0], 1);
        assert_int_equal(rig.reply.dwords[3][1], rig.bindings.ver == 8 ? 0 : 1);
    }
}

static void the_high_slot_group_takes_the_upper_lanes(void **state)
{
    rig_bind(0, rig_image(GEN_FORMAT_R8_UINT, 8, 1, 64));
    memcpy(rig.payload.dwords[0], (uint32_t[]){0, 1, 2, 3, 4, 5, 6, 7}, 32);
    rig.lane_mask = 0x04F0;
    rig_send(GEN_SFID_DATA1, 0x04036E00);
    rig.expected[2] = 0;
    rig_assert_memory();
}

static void a_typed_atomic_needs_a_dword_format(void **state)
{
    rig_bind(0, rig_image(GEN_FORMAT_R32_UINT, 4, 4, 64));
    memset(rig.memory, 0, 256);
    memcpy(rig.payload.dwords, (uint32_t[3][8]){{1, 1, 9}, {2, 2, 0}, {5, 6, 7}}, 96);
    rig.lane_mask = 7;
    rig_send(GEN_SFID_DATA1, ATOMIC_ADD);
    assert_memory_equal(rig.reply.dwords[0], ((uint32_t[]){0, 5, 0}), 12);
    assert_int_equal(rig.memory[2 * 64 + 4], 11);
    rig_bind(0, rig_image(GEN_FORMAT_R8_UINT, 4, 4, 64));
    rig_expect_fault(GEN_SFID_DATA1, ATOMIC_ADD, "whose format this message cannot use");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(float_formats_convert_both_ways),
        rig_test(writes_round_to_even_and_saturate),
        rig_test(every_format_keeps_its_pixels_through_a_read_and_a_write),
        rig_test(srgb_follows_its_formula),
        rig_test(halves_round_to_nearest_even),
        rig_test(volumes_are_addressed_and_bounded_in_three_dimensions),
        rig_test(gen8_ignores_the_qpitch_of_a_volume),
        rig_test(outside_gen8_reads_no_alpha),
        rig_test(the_high_slot_group_takes_the_upper_lanes),
        rig_test(a_typed_atomic_needs_a_dword_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
