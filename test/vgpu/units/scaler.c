#include "vgpu/units/rig.h"

#include <math.h>

enum { WIDTH = 40, HEIGHT = 24, PITCH = 128, CHROMA_ROW = 32, SCALE_8X8 = 0x050EB100, UNORM = 0x048EC100 };
enum { PLANAR_420_8 = 4, V = 0, Y = 1, U = 2, ALPHA = 3 };

/* Taps that interpolate linearly, so that the expected picture needs no tables. */
static void set_scaler(bool shuffle)
{
    uint8_t *state = rig_scaler_state(1);
    memset(state, 0, 280 * 4);
    state[4 * 4 + 1] = shuffle << 3;
    for (int phase = 0; phase < 32; phase++) {
        uint8_t *taps = state + 4 * (phase < 17 ? 16 + 8 * phase : 160 + 8 * (phase - 17));
        taps[6] = taps[7] = taps[19] = taps[27] = (uint8_t)(64 - 2 * phase);
        taps[8] = taps[9] = taps[20] = taps[28] = (uint8_t)(2 * phase);
    }
    rig_bind_sampler(
        1, (struct gen_sampler_state){.address_x = GEN_ADDRESS_CLAMP, .address_y = GEN_ADDRESS_CLAMP},
        (float[4]){0});
}

static void bind_nv12(void)
{
    rig_bind_video(0, (struct gen_media_surface_state){.width_minus_1 = WIDTH - 1,
                                                       .height_minus_1 = HEIGHT - 1,
                                                       .pitch_minus_1 = PITCH - 1,
                                                       .format = PLANAR_420_8,
                                                       .interleaved_chroma = 1,
                                                       .chroma_siting_v = 2,
                                                       .u_row = CHROMA_ROW,
                                                       .address = RIG_ADDRESS});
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
    rig.payload.dwords[1][1] = number;
    memcpy(&rig.payload.floats[1][2], (float[]){x / WIDTH, y / HEIGHT, step / WIDTH, step / HEIGHT}, 16);
}

static void the_scaler_filters_with_the_drivers_taps(void **state)
{

    bind_nv12();
    for (int round = 0; round < 200; round++) {
        bool shuffle = round % 2;
        double x = random_below(&rig.seed, 200) / 4.0 - 8, y = random_below(&rig.seed, 100) / 4.0 - 8;
        double step = (1 + random_below(&rig.seed, 20)) / 4.0;
        int number = round % 3;
        set_scaler(shuffle);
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
    surface.separate_chroma = surface.half_pitch_chroma = 1;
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(the_scaler_filters_with_the_drivers_taps),
        rig_test(a_header_selects_channels_and_bytes),
        rig_test(the_two_kinds_of_surface_state_are_not_confused),
        rig_test(sample_unorm_reads_three_planes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
