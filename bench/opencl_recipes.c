/* How the kernels of filters.cl, more_filters.cl and hard_filters.cl are launched. */
#include "workload.h"

#include <string.h>

#define INPUT CONTENTS_PICTURE
#define OUTPUT CONTENTS_OUTPUT

extern const struct embedded_program filters_program, more_filters_program, hard_filters_program;

static uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void launch(struct workload *work, const struct embedded_program *program, uint32_t width,
                   uint32_t height)
{
    work->program = program;
    work->space =
        *cm_space_params(.groups = {DIV_ROUND_UP(width, 32), DIV_ROUND_UP(height, 8)}, .group_size = {32, 8});
}

static void add_pictures(struct workload *work, uint32_t width, uint32_t height, size_t pixel_bytes)
{
    workload_add_buffer(work, width * pixel_bytes, height, INPUT);
    workload_add_buffer(work, width * pixel_bytes, height, OUTPUT);
    WORKLOAD_ADD(work, width, height);
}

static void gray_filter(struct workload *work, uint32_t width, uint32_t height)
{
    add_pictures(work, width, height, 1);
    launch(work, &filters_program, width, height);
}

static void invert(struct workload *work, uint32_t width, uint32_t height)
{
    add_pictures(work, width, height, 4);
    launch(work, &filters_program, width, height);
}

static void nv12_to_rgba(struct workload *work, uint32_t width, uint32_t height)
{
    width &= ~1u, height &= ~1u;
    workload_add_buffer(work, width, height * 3 / 2, INPUT);
    workload_add_buffer(work, width * 4, height, OUTPUT);
    WORKLOAD_ADD(work, width, height);
    launch(work, &filters_program, width, height);
}

static void scale_bilinear(struct workload *work, uint32_t width, uint32_t height)
{
    uint32_t from_width = width * 2 / 3, from_height = height * 2 / 3;
    workload_add_buffer(work, from_width * 4, from_height, INPUT);
    workload_add_buffer(work, width * 4, height, OUTPUT);
    WORKLOAD_ADD(work, from_width, from_height, width, height);
    launch(work, &filters_program, width, height);
    work->tolerance = 1;
}

static void histogram(struct workload *work, uint32_t width, uint32_t height)
{
    workload_add_buffer(work, width, height, INPUT);
    workload_add_buffer(work, sizeof(uint32_t), 256, OUTPUT | CONTENTS_ZERO);
    WORKLOAD_ADD(work, width, height);
    launch(work, &filters_program, width, height);
}

static void mandelbrot(struct workload *work, uint32_t width, uint32_t height)
{
    workload_add_buffer(work, width, height, OUTPUT);
    WORKLOAD_ADD(work, width, height, float_bits(-2.5f), float_bits(-1.125f), float_bits(4.0f / (float)width),
                 255);
    launch(work, &filters_program, width, height);
    work->outlier_share = 0.005; /* near the set's edge, a fused multiply-add changes the orbit */
}

const struct workload_recipe filter_recipes[] = {
    {"invert", invert},         {"nv12_to_rgba", nv12_to_rgba},     {"sobel", gray_filter},
    {"gauss5x5", gray_filter},  {"scale_bilinear", scale_bilinear}, {"histogram", histogram},
    {"median3x3", gray_filter}, {"mandelbrot", mandelbrot},         {0},
};

static void box_tiled(struct workload *work, uint32_t width, uint32_t height)
{
    add_pictures(work, width, height, 1);
    launch(work, &more_filters_program, width, height);
}

static void bilateral(struct workload *work, uint32_t width, uint32_t height)
{
    box_tiled(work, width, height);
    work->tolerance = 1;
}

static void transpose(struct workload *work, uint32_t width, uint32_t height)
{
    add_pictures(work, width, height, 4);
    launch(work, &more_filters_program, width, DIV_ROUND_UP(height, 4));
}

static void sharpen_image(struct workload *work, uint32_t width, uint32_t height)
{
    workload_add_image(work, width, height, CM_FORMAT_RGBA8, INPUT);
    workload_add_image(work, width, height, CM_FORMAT_RGBA8, OUTPUT);
    launch(work, &more_filters_program, width, height);
}

static void rotate_image(struct workload *work, uint32_t width, uint32_t height)
{
    sharpen_image(work, width, height);
    WORKLOAD_ADD(work, float_bits(0.96f), float_bits(0.28f));
    work->tolerance = 2; /* a GPU's sampler has 8 bits of fraction */
}

static void look_up(struct workload *work, uint32_t width, uint32_t height, size_t table_bytes)
{
    workload_add_buffer(work, width * 4, height, INPUT);
    workload_add_buffer(work, table_bytes, 1, CONTENTS_NOISE);
    workload_add_buffer(work, width * 4, height, OUTPUT);
    WORKLOAD_ADD(work, width, height);
    launch(work, &more_filters_program, width, height);
}

static void tone_curve(struct workload *work, uint32_t width, uint32_t height)
{
    look_up(work, width, height, 3 * 256);
}

static void color_cube(struct workload *work, uint32_t width, uint32_t height)
{
    look_up(work, width, height, 17 * 17 * 17 * 4);
}

static void compare_pictures(struct workload *work, uint32_t width, uint32_t height, size_t results)
{
    workload_add_buffer(work, width, height, INPUT);
    workload_add_buffer(work, width, height, INPUT);
    workload_add_buffer(work, sizeof(uint32_t), results, OUTPUT);
    WORKLOAD_ADD(work, width, height);
}

static void block_match(struct workload *work, uint32_t width, uint32_t height)
{
    compare_pictures(work, width, height, (size_t)(width / 8) * (height / 8));
    launch(work, &more_filters_program, width / 8, height / 8);
}

static void squared_error(struct workload *work, uint32_t width, uint32_t height)
{
    launch(work, &more_filters_program, width, height);
    compare_pictures(work, width, height, (size_t)work->space.groups[0] * work->space.groups[1]);
}

static void rgba_to_nv12(struct workload *work, uint32_t width, uint32_t height)
{
    width &= ~1u, height &= ~1u;
    workload_add_buffer(work, width * 4, height, INPUT);
    workload_add_buffer(work, width, height * 3 / 2, OUTPUT);
    WORKLOAD_ADD(work, width, height);
    launch(work, &more_filters_program, width / 2, height / 2);
}

const struct workload_recipe more_filter_recipes[] = {
    {"box_tiled", box_tiled},
    {"transpose", transpose},
    {"rotate_image", rotate_image},
    {"sharpen_image", sharpen_image},
    {"tone_curve", tone_curve},
    {"color_cube", color_cube},
    {"block_match", block_match},
    {"squared_error", squared_error},
    {"bilateral", bilateral},
    {"rgba_to_nv12", rgba_to_nv12},
    {0},
};

static void surface_blur(struct workload *work, uint32_t width, uint32_t height)
{
    add_pictures(work, width, height, 1);
    WORKLOAD_ADD(work, 2, float_bits(20.0f));
    launch(work, &hard_filters_program, width, height);
    work->tolerance = 1;
}

static void deinterlace(struct workload *work, uint32_t width, uint32_t height)
{
    workload_add_buffer(work, width, height, INPUT);
    add_pictures(work, width, height, 1);
    WORKLOAD_ADD(work, 6);
    launch(work, &hard_filters_program, width, height);
}

static void launch_small_groups(struct workload *work, uint32_t columns, uint32_t rows)
{
    work->program = &hard_filters_program;
    work->space = *cm_space_params(.groups = {columns, rows}, .group_size = {8, 8});
}

static void hadamard8x8(struct workload *work, uint32_t width, uint32_t height)
{
    add_pictures(work, width, height, 1);
    launch_small_groups(work, DIV_ROUND_UP(width, 8), DIV_ROUND_UP(height, 8));
}

static void ray_march(struct workload *work, uint32_t width, uint32_t height)
{
    workload_add_buffer(work, width, height, OUTPUT);
    WORKLOAD_ADD(work, width, height);
    launch(work, &hard_filters_program, width, height);
    work->tolerance = 3; /* rounding may add a step */
}

static void undistort(struct workload *work, uint32_t width, uint32_t height)
{
    add_pictures(work, width, height, 1);
    WORKLOAD_ADD(work, float_bits(-0.4f));
    launch(work, &hard_filters_program, width, height);
    work->tolerance = 1;
}

static void motion_search(struct workload *work, uint32_t width, uint32_t height)
{
    compare_pictures(work, width, height, (size_t)(width / 16) * (height / 16));
    launch_small_groups(work, width / 16, height / 16);
}

const struct workload_recipe hard_filter_recipes[] = {
    {"surface_blur", surface_blur},
    {"deinterlace", deinterlace},
    {"hadamard8x8", hadamard8x8},
    {"ray_march", ray_march},
    {"undistort", undistort},
    {"motion_search", motion_search},
    {0},
};

static void empty(struct workload *work, uint32_t width, uint32_t height)
{
    workload_add_buffer(work, sizeof(uint32_t), 1, OUTPUT);
    work->program = &more_filters_program;
    work->space = *cm_space_params(.groups = {1, 1}, .group_size = {1, 1});
}

const struct workload_recipe empty_recipe = {"empty", empty};
