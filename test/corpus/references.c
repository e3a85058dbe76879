/* Intel's kernels beside plain C, on every platform and both engines. Each expectation starts from the output
 * surface's own first contents, so a byte that a kernel must leave alone is checked too. */
#include "corpus/targets.h"

#include <math.h>

struct size {
    uint32_t width, height;
};

/* Whole blocks; one block; partial blocks at both edges; less than a block. */
static const struct size sizes[] = {{128, 32}, {8, 8}, {148, 42}, {4, 2}};
#define EACH_SIZE(size) for (const struct size *size = sizes; size < sizes + ARRAY_SIZE(sizes); size++)

struct plane {
    uint8_t *data;
    int width, height, step;
};

static uint8_t *at(struct plane plane, int x, int y)
{
    return &plane.data[(CLAMP(y, 0, plane.height - 1) * plane.width + CLAMP(x, 0, plane.width - 1)) *
                       plane.step];
}

/* Y, U or V of an NV12 surface. */
static struct plane component(const struct workload_arg *arg, uint8_t *data, int index)
{
    int width = (int)arg->layout.width, height = (int)arg->layout.height;
    return index ? (struct plane){data + width * height + index - 1, width / 2, height / 2, 2}
                 : (struct plane){data, width, height, 1};
}

static struct workload make(const char *kernel, const struct size *size)
{
    struct workload work;
    corpus_require();
    workload_make(workload_find(kernel), size->width, size->height, &work);
    return work;
}

static uint8_t *copy_of(const struct workload_arg *arg)
{
    return memcpy(allocate_or_exit(arg->size), arg->data, arg->size);
}

static void check_and_release(struct workload *work, uint8_t *expected)
{
    for (int engine = 0; engine < ENGINE_COUNT; engine++)
        assert_engine_gives(engine, work, expected);
    free(expected);
    workload_release(work);
}

static int dispersion(struct plane luma, int x, int y)
{
    int mean = 0, squares = 0;
    for (int i = 0; i < 16; i++)
        mean += *at(luma, x + i % 4, y + i / 4);
    for (int i = 0; i < 16; i++) {
        int difference = *at(luma, x - 2 + i % 4, y - 2 + i / 4) - (mean >> 4);
        squares += difference * difference;
    }
    return squares >> 4;
}

static double denoised(struct plane p, int x, int y, double side)
{
    int sides = *at(p, x - 1, y) + *at(p, x + 1, y) + *at(p, x, y - 1) + *at(p, x, y + 1);
    int corners = *at(p, x - 1, y - 1) + *at(p, x + 1, y - 1) + *at(p, x - 1, y + 1) + *at(p, x + 1, y + 1);
    return (*at(p, x, y) + side * sides + side * side * corners) / (1 + 4 * (side + side * side)) + 0.5;
}

/* Generations order the float steps differently, so a value this near to an integer may go either way. */
#define ROUNDING_ALLOWANCE 0.002

static void check_denoised(const struct workload_arg *source, uint8_t *output, int strength)
{
    struct plane luma = component(source, source->data, 0);
    for (int c = 0; c < 3; c++) {
        struct plane in = component(source, source->data, c), out = component(source, output, c);
        for (int y = 0; y < in.height; y++)
            for (int x = 0; x < in.width; x++) {
                int spread = c ? dispersion(luma, 2 * x, 2 * y) : dispersion(luma, x & ~1, y & ~1);
                double value = denoised(in, x, y, strength > 0 ? exp2(-(double)spread / strength) : 0);
                int got = *at(out, x, y);
                if (got < (int)(value - ROUNDING_ALLOWANCE) || got > (int)(value + ROUNDING_ALLOWANCE))
                    fail_msg("strength %d, component %d at %d,%d: %d, not %.4f", strength, c, x, y, got,
                             value);
            }
    }
}

static void the_denoiser(void **state)
{
    static const int16_t strengths[] = {24, 100, 0, -5};
    EACH_SIZE(size)
    for (size_t i = 0; i < ARRAY_SIZE(strengths); i++) {
        struct workload work = make("SpatialDenoiser_8x8_NV12", size);
        memcpy(work.args[0].data + 70, &strengths[i], sizeof strengths[i]);
        uint8_t *output = compute(runners[INTERP], &work);
        check_denoised(&work.args[1], output, strengths[i]);
        check_and_release(&work, output);
    }
}

static void copy_field(struct plane in, struct plane out, uint32_t mode)
{
    for (int r = 0; r < MAX(in.height, out.height); r++) {
        int from = mode < 4 ? 2 * r + (int)(mode >> 1) : mode < 6 ? r : 2 * r + (int)(mode & 1);
        int to = mode < 6 ? 2 * r + (int)(mode & 1) : r;
        for (int x = 0; to < out.height && x < out.width; x++)
            *at(out, x, to) = *at(in, x, from);
    }
}

static void the_field_copy(void **state)
{
    corpus_require();
    EACH_SIZE(size)
    for (uint32_t mode = 0; mode < 8; mode++) {
        uint32_t height = ALIGN_UP(size->height, 4);
        struct workload work = {"MbCopyFieLd"};
        workload_add_image(&work, size->width, height << (mode >= 6), CM_FORMAT_NV12, CONTENTS_NOISE);
        workload_add_image(&work, size->width, height << (mode / 2 == 2), CM_FORMAT_NV12, CONTENTS_OUTPUT);
        WORKLOAD_ADD(&work, mode);
        work.space =
            *cm_space_params(.width = DIV_ROUND_UP(size->width, 16), .height = DIV_ROUND_UP(height, 16));
        uint8_t *expected = copy_of(&work.args[1]);
        for (int c = 0; c < 3; c++)
            copy_field(component(&work.args[0], work.args[0].data, c), component(&work.args[1], expected, c),
                       mode);
        check_and_release(&work, expected);
    }
}

static void the_channel_swap(void **state)
{
    EACH_SIZE(size)
    for (uint32_t channel_bytes = 1; channel_bytes <= 2; channel_bytes++) {
        struct workload work = make("SurfaceCopySwap_2DTo2D_32x32", size);
        work.args[3].value = 4 * channel_bytes;
        uint8_t *expected = copy_of(&work.args[1]);
        for (size_t i = 0; i < work.args[0].size; i++)
            expected[i] = work.args[0].data[i / channel_bytes % 2 ? i : i ^ 2 * channel_bytes];
        check_and_release(&work, expected);
    }
}

static void the_nv12_upload(void **state)
{
    EACH_SIZE(size)
    {
        struct workload work = make("surfaceCopy_write_NV12", size);
        uint32_t skip = work.args[4].value, pitch = work.args[5].value;
        uint8_t *expected = copy_of(&work.args[1]);
        for (uint32_t row = 0; row < size->height * 3 / 2; row++)
            memcpy(expected + row * size->width, work.args[0].data + skip + row * pitch, size->width);
        check_and_release(&work, expected);
    }
}

static void check_histogram(const char *kernel, uint32_t odd_column_offset)
{
    static const uint32_t spaces[][2] = {{4, 16}, {1, 1}, {3, 5}, {2, 8}};
    EACH_SIZE(size)
    {
        struct workload work = make(kernel, size);
        work.space.groups[0] = spaces[size - sizes][0];
        work.space.group_size[0] = spaces[size - sizes][1];
        work.args[4].value = work.args[5].value = size->width > 128; /* the first block */
        memset(work.args[1].data, 1, work.args[1].size);
        uint32_t *counts = (uint32_t *)copy_of(&work.args[1]);
        struct plane luma = component(&work.args[0], work.args[0].data, 0);
        int left = 32 * (int)work.args[4].value, top = 8 * (int)work.args[5].value;
        for (int y = 0; y < 8 * (int)work.args[3].value; y++)
            for (int x = 0; x < 32 * (int)work.args[2].value; x++)
                counts[*at(luma, left + x, top + y) + x % 2 * odd_column_offset]++;
        check_and_release(&work, (uint8_t *)counts);
    }
}

static void the_frame_histogram(void **state)
{
    check_histogram("HistogramSLMFrame", 0);
}

static void the_field_histogram(void **state)
{
    check_histogram("HistogramSLMFields", 256);
}

static void the_point_subsampler(void **state)
{
    static const struct size inputs[] = {{256, 128}, {400, 194}, {16, 4}, {52, 10}};
    for (const struct size *size = inputs; size < inputs + ARRAY_SIZE(inputs); size++) {
        struct workload work = make("SubSamplePoint_p", size);
        uint8_t *expected = copy_of(&work.args[1]);
        struct plane in = component(&work.args[0], work.args[0].data, 0),
                     out = component(&work.args[1], expected, 0);
        int across = in.width / out.width, down = in.height / out.height;
        for (int y = 0; y < out.height; y++)
            for (int x = 0; x < out.width; x++)
                *at(out, x, y) = *at(in, x * across, y * down + (y % 2 && down % 2 == 0));
        check_and_release(&work, expected);
    }
}

static bool is_shipped(const struct CMUnitTest *test)
{
    return gen->ver > 8 || !strstr(test->name, "histogram");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_denoiser),         cmocka_unit_test(the_field_copy),
        cmocka_unit_test(the_channel_swap),     cmocka_unit_test(the_nv12_upload),
        cmocka_unit_test(the_frame_histogram),  cmocka_unit_test(the_field_histogram),
        cmocka_unit_test(the_point_subsampler),
    };
    return run_on_platforms(tests, ARRAY_SIZE(tests), is_shipped);
}
