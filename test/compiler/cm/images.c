/* Plain C for images.cm. */
#include "compiler/cm/harness.h"

/* Where a plane, or one field of it, lies in a block. */
struct plane {
    int first_byte, pitch, width, height;
};

struct rectangle {
    int from_x, from_y, to_x, to_y, width, height;
};

static const struct plane frame = {0, 64, 64, 64};

static struct plane field_of(struct plane plane, int parity)
{
    return (struct plane){plane.first_byte + parity * plane.pitch, 2 * plane.pitch, plane.width,
                          plane.height / 2};
}

static uint8_t nearest_byte(const union block *image, struct plane plane, int x, int y)
{
    return image
        ->u8[plane.first_byte + CLAMP(y, 0, plane.height - 1) * plane.pitch + CLAMP(x, 0, plane.width - 1)];
}

static void copy(const union block *in, struct plane from, union block *out, struct plane to,
                 struct rectangle r)
{
    for (int y = 0; y < r.height && r.to_y + y < to.height; y++)
        for (int x = 0; x < r.width && r.to_x + x < to.width; x++)
            out->u8[to.first_byte + (r.to_y + y) * to.pitch + r.to_x + x] =
                nearest_byte(in, from, r.from_x + x, r.from_y + y);
}

static void block_sizes(const union block *in, union block *out)
{
    static const struct rectangle blocks[] = {
        {7, 0, 0, 0, 4, 64},  {-3, -2, 4, 0, 8, 32}, {57, 55, 12, 0, 12, 16}, {8, 9, 24, 0, 24, 6},
        {8, 1, 48, 0, 16, 3}, {1, 2, 4, 40, 60, 4},  {5, 6, 48, 60, 32, 8},
    };
    for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
        copy(in, frame, out, frame, blocks[i]);
}

static void block_operands(const union block *in, union block *out)
{
    for (size_t y = 0; y < 8; y++)
        memset(out->u8 + 64 * y, 9, 16);
    copy(in, frame, out, frame, (struct rectangle){1, 2, 0, 0, 16, 3});
    for (int x = 0; x < 5; x++)
        copy(in, frame, out, frame, (struct rectangle){3 + x, 4, 1 + 2 * x, 4, 1, 3});
    copy(in, frame, out, frame, (struct rectangle){5, 6, 0, 7, 1, 1});

    copy(in, frame, out, frame, (struct rectangle){2, out->u8[0] & 31, 16, 0, 32, 1});
    for (int y = 0; y < 4; y++)
        for (int x = 0; x < 8; x++)
            out->u8[64 * (1 + y) + 16 + x] = (uint8_t)(nearest_byte(in, frame, 10 + x, 11 + y) + 1);
}

static void fields(const union block *in, union block *out)
{
    for (int parity = 0; parity < 2; parity++) {
        copy(in, field_of(frame, parity), out, frame, (struct rectangle){0, 3, 0, 4 * parity, 8, 4});
        copy(in, field_of(frame, parity), out, field_of(frame, !parity),
             (struct rectangle){0, 3, 8, 1, 8, 4});
    }
}

static void two_planes(const union block *in, union block *out)
{
    const struct plane luma = {0, 64, 64, 32}, chroma = {2048, 64, 64, 16};
    copy(in, luma, out, field_of(chroma, 0), (struct rectangle){3, 5, 4, 1, 16, 4});
    copy(in, field_of(chroma, 1), out, luma, (struct rectangle){6, 2, 8, 7, 16, 4});
}

static void three_planes(const union block *in, union block *out)
{
    const struct plane u = {2048, 32, 32, 16}, v = {2560, 32, 32, 16};
    copy(in, u, out, v, (struct rectangle){3, 5, 4, 1, 8, 4});
    copy(in, v, out, u, (struct rectangle){1, 2, 8, 7, 8, 4});
}

static void transposed(const union block *in, union block *out)
{
    for (int x = 0; x < 8; x++)
        for (int y = 0; y < 2; y++)
            out->u32[32 * x + y] = in->u32[32 * (2 + y) + 16 + x];
    for (int x = 0; x < 4; x++)
        for (int y = 0; y < 8; y++)
            out->u32[32 * x + 8 + y] = in->u32[32 * (24 + y) + 4 + x];
}

static void typed_pixels(const union block *in, union block *out)
{
    for (size_t i = 0; i < 16; i++) {
        size_t x = 2 * i + 3, y = 5 + i;
        if (x < 32) {
            const uint8_t *pixel = in->u8 + 4 * (32 * y + x);
            memcpy(out->u8 + 4 * i, (uint8_t[]){pixel[0], pixel[2], pixel[3]}, 3);
        }
        out->u8[4 * i + 3] = 3;
    }
    for (size_t i = 0; i < 32; i++)
        if (i % 5)
            out->u8[4 * (32 + 31 - i)] = i % 3 ? in->u8[4 * (7 * 32 + i) + 1] : 4;
}

static void typed_volume(const union block *in, union block *out)
{
    for (int i = 0; i < 8; i++)
        out->f32[i / 2 * 256 + i] = 2 * in->f32[(i & 3) * 256 + (7 - i) * 16 + i];
}

#define IMAGE(name, ...) .image = {.format = CM_FORMAT_##name, __VA_ARGS__}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"block_sizes", block_sizes, IMAGE(R8, .width = 64, .height = 64)},
        {"block_operands", block_operands, IMAGE(R8, .width = 64, .height = 64)},
        {"fields", fields, IMAGE(R8, .width = 64, .height = 64)},
        {"two_planes", two_planes, IMAGE(NV12, .width = 64, .height = 32)},
        {"three_planes", three_planes, IMAGE(I420, .width = 64, .height = 32)},
        {"transposed", transposed, IMAGE(R32_UINT, .width = 32, .height = 32)},
        {"typed_pixels", typed_pixels, IMAGE(RGBA8_UINT, .width = 32, .height = 32)},
        {"typed_volume", typed_volume, exact_floats,
         IMAGE(R32F, .type = CM_SURFACE_3D, .width = 16, .height = 16, .depth = 4)},
    };
    return run_kernel_cases("images.cm", cases, ARRAY_SIZE(cases));
}
