/* The CM template library, but for its functions of floats. */
#include "compiler/cm/harness.h"

#include <string.h>

enum { SLOT = 16 };

/* Element i of the result that has this number. */
#define RESULT(number) out->s32[(size_t)(number)*SLOT + i]

static void sequences(const union block *in, union block *out)
{
    int first = in->s16[0];
    for (int i = 0; i < SLOT; i++) {
        RESULT(0) = i < 11 ? 20 - 3 * i : 0;
        RESULT(1) = i < 15 ? first + 1000 * i : 0;
        RESULT(2) = i < 10 && i % 2 ? first * (1 + i / 2) : 0;
        RESULT(3) = 2 + i;
    }
}

static void transforms(const union block *in, union block *out)
{
    const uint8_t(*m)[16] = (const uint8_t(*)[16])in->u8;
    uint8_t(*bytes)[16][16] = (uint8_t(*)[16][16])out->u8;
    for (size_t y = 0; y < 16; y++)
        for (size_t x = 0; x < 16; x++) {
            bytes[0][15 - y][x] = m[y][x];
            bytes[1][y][15 - x] = m[y][x];
            bytes[2][x][15 - y] = m[y][x];
            bytes[3][15 - y][15 - x] = m[y][x];
            bytes[4][15 - x][y] = m[y][x];
            bytes[5][15 - x][15 - y] = m[y][x];
            bytes[6][x][y] = m[y][x];
        }
    uint32_t(*dwords)[64] = (uint32_t(*)[64])out->u32;
    for (size_t i = 0; i < 64; i++) {
        dwords[7][i % 8 * 8 + i / 8] = in->u32[i];
        dwords[8][i] = in->u32[in->u16[128 + i] % 64];
        dwords[9][i % 4 * 16 + i / 4] = in->u32[i];
        dwords[10][i % 16 * 4 + i / 16] = in->u32[i];
    }
}

static void packing(const union block *in, union block *out)
{
    for (size_t i = 0; i < 12; i++) {
        RESULT(0) = (int32_t)(in->u16[i] | (uint32_t)in->u16[16 + i] << 16);
        RESULT(1) = in->s16[2 * i];
        RESULT(2) = RESULT(3) = in->s16[2 * i + 1];
    }
}

static void linear(const union block *in, union block *out)
{
    size_t from = in->u8[0], to = in->u8[1];
    memcpy(&out->u8[to], &in->u8[from], 37);
    memcpy(&out->u8[512], &in->u8[from], 37);
    memcpy(&out->u32[256 + to], &in->u32[from], 5 * sizeof *in->u32);
}

static void blocks(const union block *in, union block *out)
{
    for (int y = 0; y < 11; y++)
        for (int x = 0; x < 44; x++)
            out->u8[(1 + y) * 64 + 8 + x] = in->u8[(5 + y) * 64 + MAX(x - 3, 0)];
    for (int y = 0; y < 3; y++)
        for (int x = 0; x < 6; x++)
            out->u16[(20 + y) * 32 + 2 + x] = in->u16[2 * (2 + y) * 32 + MIN(17 + x, 20)];
}

static void dump(const union block *in, union block *out)
{
    memcpy(out, in, 100);
}

static void stacks(const union block *in, union block *out)
{
    enum { CHANNELS = 8, STEPS = 24 };
    for (size_t channel = 0; channel < CHANNELS; channel++) {
        int32_t stack[STEPS];
        size_t depth = 0;
        for (size_t step = 0; step < STEPS; step++) {
            const int32_t *values = &in->s32[step * CHANNELS];
            if (step < 4 || values[0] & 1)
                stack[depth++] = values[channel];
            out->s32[step * CHANNELS + channel] = depth ? stack[depth - 1] : -1;
            if (depth && step >= 4 && values[channel] & 2)
                depth--;
        }
    }
}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"sequences", sequences},
        {"transforms", transforms},
        {"packing", packing},
        {"linear", linear},
        {"blocks", blocks, .image = {.width = 64, .height = 64, .format = CM_FORMAT_A8}},
        {"dump", dump, .space = {.groups = {1}, .group_size = {1}}},
        {"stacks", stacks},
    };
    return run_kernel_cases("template_library.cm", cases, ARRAY_SIZE(cases));
}
