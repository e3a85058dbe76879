/* Random pictures and valid messages for the VME unit. */
#include "support/random.h"
#include "support/test.h"
#include "util/macros.h"
#include "vgpu/units/vme_model.h"

#include <stdlib.h>

static uint64_t state;

static uint32_t below(uint32_t limit)
{
    return random_below(&state, limit);
}

/* Those of `mask`, each set with a chance of one in 2 to the power of `rarity`. */
static uint32_t bits(uint32_t mask, unsigned rarity)
{
    while (rarity--)
        mask &= (uint32_t)random_next(&state);
    return mask;
}

static uint32_t pair_near(int x, int y, int reach)
{
    uint16_t low = x + (int)below(2 * reach + 1) - reach;
    return low | (uint32_t)(y + (int)below(2 * reach + 1) - reach) << 16;
}

static void choose_common(const struct model_scene *scene, uint32_t m[][8])
{
    static const uint32_t controls[] = {0, 0, 1, 3, 7, 7}, precisions[] = {0, 1, 3, 3};
    static const uint32_t weights[] = {16, 21, 32, 43, 48};
    const uint32_t control = controls[below(6)];
    uint32_t width, height;
    do {
        width = 20 + 4 * below(12);
        height = 20 + 4 * below(12);
    } while (width * height > (control == 7 ? 1024 : 2048));
    for (int side = 0; side < 2; side++)
        m[0][side] = pair_near(8 - (int)width / 2, 8 - (int)height / 2, below(8) ? 4 : 200);
    m[0][2] = below(scene->width);
    m[0][2] |= below(scene->height - 8) << 16;
    m[0][3] = bits(0xAEC800, 1) | control << 8;
    m[0][3] |= bits(0x7F0000C0, 1 + below(3));
    m[0][3] |= precisions[below(4)] << 12;
    m[0][5] = height << 24 | width << 16;

    m[1][0] = bits(0xAF0000A2, 1) | 1;
    m[1][0] ^= bits(0x5, 2);
    m[1][1] = bits(0x1000FF00, 2) | (below(2) ? 32 : below(20));
    m[1][1] |= weights[below(5)] << 16;
    m[1][2] = bits(0x33330F0F, 1) | 0x0101;
    m[1][2] += below(4) << 12;
    m[1][3] = bits(UINT32_MAX, 1);
    m[1][6] = bits(0x11111111, 1);
    m[1][7] = bits(0xFF4B00E0, 1);
    m[1][7] |= bits(0x00340007, 2) | (0x1C00 ^ bits(0x1C00, 2)) | (below(4) ? 0x6000 : 0);
    for (int quadrant = 0; quadrant < 4; quadrant++)
        m[1][7] |= m[1][7] >> (24 + 2 * quadrant) & 3 ? 0 : 1u << (24 + 2 * quadrant);

    const uint32_t cost_bits = (uint32_t[]){0, 0x1F1F1F1F, 0x3F3F3F3F, 0x7F7F7F7F}[below(4)];
    for (int dword = 0; dword < 5; dword++)
        m[2][dword] = bits(cost_bits | (dword == 2 ? 0x8000 : 0), 1);
    m[2][5] = bits(0xFFFFFF, 1);
    m[2][6] = bits(0x3F3F01FF, 1);
    m[2][7] = bits(0x3F3F3F3F, 1);
    const bool has_one_centre = below(2);
    for (int i = 0; i < 8; i++)
        m[3][i] = has_one_centre && i > 1 ? m[3][i % 2] : pair_near(0, 0, 60);
}

static void choose_path_and_records(uint32_t m[][8])
{
    static const uint8_t steps[] = {0x01, 0x01, 0x0F, 0x10, 0x10, 0xF0, 0x11, 0xFF, 0x1F, 0xE1};
    uint8_t *path = (uint8_t *)(m + 4);
    /* Most random walks soon leave the window, so some paths go row by row, and for as long as they can. */
    const bool is_raster = !below(4);
    for (int i = 0; i < 64; i++)
        path[i] = is_raster ? (i % 8 == 7 ? 0x19 : 0x01) : below(60) ? steps[below(sizeof steps)] : 0;
    if (is_raster)
        m[1][2] = 0x3F3F;
    for (int reg = 6; reg < 10; reg += 2) {
        for (int i = 0; i < 8; i++) {
            m[reg][i] =
                bits((uint32_t[]){0x0FFF0FFF, 0x0FFF0FFF, 0x07FF07FF, 0x07FF07FF, 0xF1FFF, 0, ~0u, 0}[i], 1);
            m[reg + 1][i] = pair_near(0, 0, 100);
        }
        m[reg][5] = pair_near(0, 0, 100);
    }
}

/* They are the source's own, with some noise, so that any mode can win. */
static void choose_neighbours(const struct model_scene *scene, uint32_t m[][8])
{
    const int x = (int)(m[0][2] & 0xFFFF), y = (int)(m[0][2] >> 16);
    uint8_t *bytes = (uint8_t *)(m + 5);
    for (int i = -1; i < 24 + 16; i++) {
        int column = CLAMP(i < 24 ? x + i : x - 1, 0, scene->width - 1);
        int row = CLAMP(i < 24 ? y - 1 : y + i - 24, 0, scene->height - 1);
        bytes[8 + i] = scene->source[row * scene->pitch + column] ^ below(4);
    }
    for (int i = 0; i < 32; i++)
        bytes[64 + i] = scene->chroma[MIN(y / 2, scene->height / 2 - 1) * scene->pitch + x] ^ below(16);
    m[5][0] = bits(0x01FF01FF, 1 + below(4));
    m[5][1] = (m[5][1] & 0xFF000000) | bits(0x3FF, 2);
    m[6][4] = bits(0x77777777, 1);
    m[6][5] = bytes[64] | bytes[81] << 8;
    m[6][6] = 0;
    m[6][7] = bits(0x0F1F3F, 1);
}

struct model_message model_random_message(const struct model_scene *scene, enum model_type type,
                                          unsigned streams, uint64_t seed)
{
    struct model_message message = {0xD, 8 << 25 | 7 << 20 | 1 << 19 | type << 13};
    state = seed;
    choose_common(scene, message.m);
    if (type == MODEL_IME) {
        message.sfid = 0x8;
        message.descriptor = 10 << 25 | 11 << 20 | 1 << 19 | streams % 4 << 15 | type << 13;
        choose_path_and_records(message.m);
        return message;
    }
    const int reach = below(8) ? 9 : 2000;
    for (int i = 0; i < 32; i++)
        message.m[4 + i / 8][i % 8] = pair_near(0, 0, reach) & (seed % 2 ? ~0u : ~0x30003u);
    if (type == MODEL_SIC)
        choose_neighbours(scene, message.m);
    return message;
}

void model_paint(uint8_t *pixels, int pitch, int rows, unsigned kind, int x_offset, int y_offset)
{
    state = kind + 1000 * x_offset + y_offset;
    for (int i = 0; i < rows * pitch; i++) {
        int x = i % pitch + x_offset + 64, y = i / pitch + y_offset + 64;
        int waves = 3 * abs((5 * x + 2 * y) % 64 - 32) + 4 * abs((x * y / 16 + 3 * y) % 50 - 25);
        switch (kind % 4) {
        case 0: pixels[i] = 20 + waves + below(16); break;
        case 1: pixels[i] = waves / 40 * 40; break;    /* flat areas, for ties */
        case 2: pixels[i] = below(2) * 255; break;     /* the greatest distortions */
        default: pixels[i] = (x + y) % 256 ^ below(4); /* a slope, for the plane mode */
        }
    }
}

void model_assert_reply(const struct model_scene *scene, const struct model_message *message,
                        const void *reply, uint64_t seed)
{
    uint32_t expected[MODEL_REPLY_REGS][8], got[MODEL_REPLY_REGS][8];
    unsigned bytes = model_reply(scene, message, expected);
    memcpy(got, reply, bytes);
    for (unsigned i = 0; i < bytes / 4; i++)
        if (got[i / 8][i % 8] != expected[i / 8][i % 8])
            fail_msg("descriptor 0x%08x, seed %d: W%u.%u is 0x%08x, not 0x%08x", message->descriptor,
                     (int)seed, i / 8, i % 8, got[i / 8][i % 8], expected[i / 8][i % 8]);
}
