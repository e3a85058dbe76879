#include "vgpu/units/rig.h"

#include <math.h>

enum { WIDTH = 40, HEIGHT = 24, PITCH = 128, CHROMA_ROW = 32, SCALE_8X8 = 0x050EB100, UNORM = 0x048EC100 };
enum { PLANAR_420_8 = 4, Y8 = 12, V = 0, Y = 1, U = 2, ALPHA = 3 };

/* Taps that interpolate linearly, so that the expected picture needs no tables. */
static void set_scaler(bool shuffle)
{
    rig_set_scaler((struct gen_scaler_state){.shuffle = shuffle},
                   (struct gen_adaptive_state){.sharpness = 255, .fixed_x = 1, .fixed_y = 1}, false);
    rig_bind_sampler(
        1, (struct gen_sampler_state){.address_x = GEN_ADDRESS_CLAMP, .address_y = GEN_ADDRESS_CLAMP},
        (float[4]){0});
}

static struct gen_media_surface_state nv12(void)
{
    return (struct gen_media_surface_state){.width_minus_1 = WIDTH - 1,
                                            .height_minus_1 = HEIGHT - 1,
                                            .pitch_minus_1 = PITCH - 1,
                                            .format = PLANAR_420_8,
                                            .interleaved_chroma = 1,
                                            .chroma_siting_v = 2,
                                            .u_row = CHROMA_ROW,
                                            .address = RIG_ADDRESS};
}

static void bind_nv12(void)
{
    rig_bind_video(0, nv12());
}

static double sample(int channel, int x, int y)
{
    if (channel == Y)
        return rig.memory[CLAMP(y, 0, HEIGHT - 1) * PITCH + CLAMP(x, 0, WIDTH - 1)];
    return rig.memory[(CHROMA_ROW + CLAMP(y, 0, HEIGHT / 2 - 1)) * PITCH + 2 * CLAMP(x, 0, WIDTH / 2 - 1) +
                      (channel == V)];
}

static double interpolate(int channel, double x, double y)
{
    if (channel != Y) {
        x /= 2;
        y = (y - 0.5) / 2;
    }
    int left = (int)floor(x), top = (int)floor(y);
    double a = x - left, b = y - top;
    return (1 - b) * ((1 - a) * sample(channel, left, top) + a * sample(channel, left + 1, top)) +
           b * ((1 - a) * sample(channel, left, top + 1) + a * sample(channel, left + 1, top + 1));
}

static void set_block(double x, double y, double step, uint32_t number)
{
    rig.payload.dwords[0][3] = RIG_SAMPLER_OFFSET;
    rig.payload.dwords[1][1] = number;
    memcpy(&rig.payload.floats[1][2], (float[]){x / WIDTH, y / HEIGHT, step / WIDTH, step / HEIGHT}, 16);
}

static void expect_interpolation(void (*set_filter)(bool shuffle))
{
    bind_nv12();
    for (int round = 0; round < 200; round++) {
        bool shuffle = round % 2 && rig.bindings.ver >= 9;
        double x = random_below(&rig.seed, 200) / 4.0 - 8, y = random_below(&rig.seed, 100) / 4.0 - 8;
        double step = (1 + random_below(&rig.seed, 20)) / 4.0;
        int number = round % 3;
        set_filter(shuffle);
        set_block(x, y, step, (uint32_t)number);
        rig_send(GEN_SFID_SAMPLER, SCALE_8X8);
        for (int i = 0; i < 256; i++) {
            int channel = shuffle ? i / 32 % 4 : i / 64, row = shuffle ? i / 8 % 4 : i / 16 % 4;
            int column = shuffle ? i / 128 * 8 + i % 8 : i % 16;
            double expected = interpolate(channel, x + (column + 0.5) * step - 0.5,
                                          y + (4 * number + row + 0.5) * step - 0.5);
            assert_int_equal(rig.reply.words[i / 16][i % 16],
                             channel == ALPHA ? 0xFFFF : lrint(expected * 256));
        }
    }
}

/* Gen8 has its state in another place, and only half of the phases. */
static void the_scaler_filters_with_the_drivers_taps(void **state)
{
    for (rig.bindings.ver = 8; rig.bindings.ver <= 9; rig.bindings.ver++)
        expect_interpolation(set_scaler);
}

static void set_cubic_without_sharpness(bool shuffle)
{
    rig_set_scaler((struct gen_scaler_state){.shuffle = shuffle},
                   (struct gen_adaptive_state){.all_channels = 1, .fixed_x = 1, .fixed_y = 1}, true);
}

static void without_sharpness_the_scaler_is_bilinear(void **state)
{
    expect_interpolation(set_cubic_without_sharpness);
}

static void a_header_selects_channels_and_bytes(void **state)
{
    bind_nv12();
    set_scaler(false);
    set_block(3, 5, 1, 0);
    rig.payload.dwords[0][2] = 0xD << 12 | 2 << 18;
    rig_send(GEN_SFID_SAMPLER, 0x042EB100);
    for (size_t row = 0; row < 4; row++)
        assert_memory_equal(rig.reply.bytes + 16 * row, rig.memory + (5 + row) * PITCH + 3, 16);
    rig_expect_fault(GEN_SFID_SAMPLER, 0x041EB100, "a reply of 2 registers");
}

static uint8_t mean_of_two_rows(int channel, int x, int y)
{
    return (uint8_t)((lround(interpolate(channel, x, y)) + lround(interpolate(channel, x, y + 1)) + 1) / 2);
}

/* The block at (4, 6), unscaled, goes to byte 8 of row 6 of a target, whose rows end within the block. */
static void without_a_reply_the_block_is_written(void **state)
{
    enum { DIRECT = 0x040EB100, TARGET = 8192, TARGET_CHROMA = 12288, NV12 = 4, ROW_BYTES = 32 };
    static const char *const orders[] = {"YUYV", "VYUY", "YVYU", "UYVY", "YYYY", "YYYY"};
    bind_nv12();
    set_scaler(true);
    struct gen_surface_state target = rig_image(GEN_FORMAT_R8_UNORM, ROW_BYTES / 4, HEIGHT, PITCH);
    target.format = GEN_FORMAT_R32_UINT;
    target.address = RIG_ADDRESS + TARGET;
    rig_bind(7, target);
    target.address = RIG_ADDRESS + TARGET_CHROMA;
    rig_bind(8, target);
    set_block(4, 2, 1, 1);
    rig.payload.dwords[0][2] = 7 << 24;
    rig.payload.dwords[0][4] = 2 << 16 | 8;
    for (unsigned format = 0; format < ARRAY_SIZE(orders); format++) {
        int pixel_bytes = format < NV12 ? 2 : 1;
        for (int row = 0; row < 4; row++) {
            for (int byte = 0; byte < MIN(16 * pixel_bytes, ROW_BYTES - 8); byte++) {
                char name = orders[format][byte % 4];
                int x = 4 + byte / pixel_bytes, y = 6 + row;
                double value = name == 'Y' ? sample(Y, x, y) : interpolate(name == 'U' ? U : V, x & ~1, y);
                rig.expected[TARGET + (6 + row) * PITCH + 8 + byte] = (uint8_t)lround(value);
                if (format == NV12 && row % 2 == 0)
                    rig.expected[TARGET_CHROMA + (3 + row / 2) * PITCH + 8 + byte] =
                        mean_of_two_rows(byte % 2 ? V : U, x & ~1, y);
            }
        }
        rig.payload.dwords[0][5] = format;
        rig_send(GEN_SFID_SAMPLER, DIRECT);
        rig_assert_memory();
    }
    rig.payload.dwords[0][5] = 6;
    rig_expect_fault(GEN_SFID_SAMPLER, DIRECT, "direct_write_format");
    rig.payload.dwords[0][5] = NV12;
    rig.payload.dwords[0][2] = 255u << 24;
    rig_expect_fault(GEN_SFID_SAMPLER, DIRECT, "direct_write_binding");
}

static void the_two_kinds_of_surface_state_are_not_confused(void **state)
{
    bind_nv12();
    rig_expect_fault(GEN_SFID_DATA1, 0x02190000, "wrong kind of surface");
    rig_bind(0, rig_image(GEN_FORMAT_R8_UNORM, WIDTH, HEIGHT, PITCH));
    rig_expect_fault(GEN_SFID_SAMPLER, SCALE_8X8, "wrong kind of surface");
}

static void sample_unorm_reads_three_planes(void **state)
{
    struct gen_surface_state surface = rig_image(GEN_FORMAT_PLANAR_420_8, WIDTH, HEIGHT, PITCH);
    surface.separate_chroma = 1; /* on Gen9 that means half the pitch */
    surface.chroma_row = 60;
    surface.v_row = 48;
    rig_bind(0, surface);
    set_scaler(false);
    set_block(4.5, 2.5, 1, 0);
    rig_send(GEN_SFID_SAMPLER, UNORM);
    for (int i = 0; i < 32; i++) {
        int x = 4 + i % 8, y = 2 + i / 8;
        const int places[] = {(48 + y / 2) * PITCH / 2 + x / 2, y * PITCH + x,
                              (60 + y / 2) * PITCH / 2 + x / 2};
        for (int channel = V; channel <= U; channel++)
            assert_int_equal(rig.reply.words[2 * channel + i / 16][i % 16], rig.memory[places[channel]] << 8);
    }
}

static void sample_unorm_has_no_curves(void **state)
{
    rig_bind(0, rig_image(GEN_FORMAT_R8_UNORM, WIDTH, HEIGHT, PITCH));
    set_scaler(false);
    memset(rig.payload.dwords[1], 0x3F, sizeof rig.payload.dwords[1]);
    set_block(0.5, 0.5, 1, 77);
    rig_send(GEN_SFID_SAMPLER, UNORM);
    assert_int_equal(rig.reply.words[1][15], rig.memory[3 * PITCH + 7] << 8);
}

/* Turns a picture of words clockwise by 90 degrees. */
static void turn(uint16_t pixels[64], int *columns, int *rows)
{
    uint16_t turned[64];
    for (int y = 0; y < *rows; y++)
        for (int x = 0; x < *columns; x++)
            turned[x * *rows + (*rows - 1 - y)] = pixels[y * *columns + x];
    memcpy(pixels, turned, *columns * *rows * sizeof *pixels);
    int old_rows = *rows;
    *rows = *columns;
    *columns = old_rows;
}

/* The reply has 4 rows of `width` pixels, from the area at (3, 5). */
static void expect_turned(int turns, int width)
{
    uint16_t pixels[64];
    int columns = turns % 2 ? 4 : width, rows = turns % 2 ? width : 4;
    for (int i = 0; i < 4 * width; i++)
        pixels[i] = rig.memory[(5 + i / columns) * PITCH + 3 + i % columns] << 8;
    while (turns--)
        turn(pixels, &columns, &rows);
    assert_memory_equal(rig.reply.words, pixels, 4 * width * sizeof *pixels);
}

static void a_surfaces_rotation_turns_the_block(void **state)
{
    set_scaler(false);
    rig.payload.dwords[0][2] = 0xD << 12;
    for (int turns = 0; turns < 4; turns++) {
        struct gen_surface_state image = rig_image(GEN_FORMAT_Y8_UNORM, WIDTH, HEIGHT, PITCH);
        struct gen_media_surface_state video = nv12();
        image.rotation = video.rotation = turns;
        rig_bind(0, image);
        set_block(3.5, 5.5, 1, 0);
        rig_send(GEN_SFID_SAMPLER, UNORM);
        expect_turned(turns, 8);
        rig_bind_video(0, video);
        set_block(3, 5, 1, 0);
        rig_send(GEN_SFID_SAMPLER, SCALE_8X8);
        expect_turned(turns, 16);
    }
}

static void the_scaler_reads_one_field(void **state)
{
    struct gen_media_surface_state field = nv12();
    field.line_stride = field.line_stride_offset = 1;
    field.chroma_siting_v = 0;
    field.u_row = 2 * HEIGHT;
    rig_bind_video(0, field);
    set_scaler(false);
    set_block(0, 4, 1, 0);
    rig_send(GEN_SFID_SAMPLER, SCALE_8X8);
    for (int row = 0; row < 4; row++)
        assert_int_equal(rig.reply.words[4 * Y + row][0], rig.memory[(2 * (4 + row) + 1) * PITCH] << 8);
    assert_int_equal(rig.reply.words[4 * U][0], rig.memory[(2 * HEIGHT + 5) * PITCH] << 8);
    assert_int_equal(rig.reply.words[4 * U + 2][0], rig.memory[(2 * HEIGHT + 7) * PITCH] << 8);
}

static void a_single_plane_has_an_origin_and_can_be_mirrored(void **state)
{
    struct gen_media_surface_state plane = nv12();
    plane.format = Y8;
    plane.u_column = 6;
    plane.mirror = 1;
    rig_bind_video(0, plane);
    set_scaler(false);
    set_block(-3, 0, 1, 0);
    rig_send(GEN_SFID_SAMPLER, SCALE_8X8);
    const int columns[] = {2, 1, 0, 0, 1, 2};
    for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
        assert_int_equal(rig.reply.words[4 * Y][i], rig.memory[CHROMA_ROW * PITCH + 6 + columns[i]] << 8);
}

/* Luma steps from `low` to `high` at column 8. Returns the reply's first row of luma. */
static const uint16_t *scale_edge(int low, int high, double x, double step)
{
    for (size_t i = 0; i < (size_t)HEIGHT * PITCH; i++)
        rig.memory[i] = i % PITCH < 8 ? low : high;
    bind_nv12();
    set_block(x, 4, step, 0);
    rig_send(GEN_SFID_SAMPLER, SCALE_8X8);
    return rig.reply.words[4 * Y];
}

/* With the thresholds that Intel's driver sets. Pixel 5 lies between columns 6 and 7. */
static void adapting_keeps_an_edge_from_ringing(void **state)
{
    struct gen_adaptive_state adaptive = {5, 4, 20, 7, 255, .fixed_x = 1};
    rig_set_scaler((struct gen_scaler_state){0}, adaptive, true);
    assert_int_equal(scale_edge(50, 178, 4.25, 0.5)[5], (50 - 128 / 16) << 8);
    adaptive.fixed_x = 0;
    rig_set_scaler((struct gen_scaler_state){0}, adaptive, true);
    assert_int_equal(scale_edge(50, 114, 4.25, 0.5)[5], 50 << 8);
    assert_int_equal(scale_edge(50, 66, 4.25, 0.5)[5], (50 - 16 / 16) << 8);
}

/* By the manual's formula for 3x3 pixels, in 10 bits: next to a step of 24 the detail is 3 * 24 and the edge
 * is strong, so the pixel changes by 72 * 32 * 7 / (128 * (8 + 24)). */
static void the_ief_steepens_an_edge(void **state)
{
    const int change = 72 * 32 * 7 * 64 / (128 * 32);
    rig_set_scaler((struct gen_scaler_state){.gain = 32,
                                             .strong_edge_threshold = 8,
                                             .strong_edge_weight = 7,
                                             .ring_3_corner = 9,
                                             .ring_3_cross = 9},
                   (struct gen_adaptive_state){0}, false);
    const uint16_t sharpened[] = {100 << 8, (100 << 8) - change, (106 << 8) + change, 106 << 8};
    assert_memory_equal(scale_edge(100, 106, 6, 1), sharpened, sizeof sharpened);
    rig.payload.dwords[1][7] = 1 << 27;
    assert_int_equal(scale_edge(100, 106, 6, 1)[1], 100 << 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(the_scaler_filters_with_the_drivers_taps),
        rig_test(without_sharpness_the_scaler_is_bilinear),
        rig_test(a_header_selects_channels_and_bytes),
        rig_test(without_a_reply_the_block_is_written),
        rig_test(the_two_kinds_of_surface_state_are_not_confused),
        rig_test(sample_unorm_reads_three_planes),
        rig_test(sample_unorm_has_no_curves),
        rig_test(a_surfaces_rotation_turns_the_block),
        rig_test(the_scaler_reads_one_field),
        rig_test(a_single_plane_has_an_origin_and_can_be_mirrored),
        rig_test(adapting_keeps_an_edge_from_ringing),
        rig_test(the_ief_steepens_an_edge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
