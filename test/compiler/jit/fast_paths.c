/* The default engine beside the interpreter, on the kernels of fast_paths.cl. Each platform stands for
 * another level of x86-64, since the fast paths differ between them. */
#include "corpus/targets.h"

enum { WIDTH = 171, HEIGHT = 19, MARGIN = 4096 };

extern const struct embedded_program fast_paths_program;

struct kernel {
    const char *name;
    uint32_t group[2];
    enum cm_format format; /* if it takes images */
};

static void compare(const struct kernel *kernel, const uint32_t group[2], int32_t shift)
{
    struct workload work = {
        kernel->name, &fast_paths_program,
        *cm_space_params(.groups = {DIV_ROUND_UP(WIDTH, group[0]), DIV_ROUND_UP(HEIGHT, group[1])},
                         .group_size = {group[0], group[1]})};
    if (strstr(kernel->name, "image")) {
        workload_add_image(&work, WIDTH, HEIGHT, kernel->format, CONTENTS_NOISE);
        workload_add_image(&work, WIDTH, HEIGHT, kernel->format, CONTENTS_NOISE | CONTENTS_OUTPUT);
    } else {
        workload_add_buffer(&work, 4 * WIDTH * HEIGHT + MARGIN, 1, CONTENTS_NOISE);
        workload_add_buffer(&work, 4 * WIDTH, HEIGHT, CONTENTS_NOISE | CONTENTS_OUTPUT);
    }
    WORKLOAD_ADD(&work, WIDTH, HEIGHT, (uint32_t)shift);
    uint8_t *expected = compute(runners[INTERP], &work);
    assert_memory_not_equal(expected, work.args[1].data, work.args[1].size);
    assert_engine_gives(DEFAULT_ENGINE, &work, expected);
    free(expected);
    workload_release(&work);
}

static void with_any_shift(void **state)
{
    /* Gen8's compiler reaches buffers by their addresses, so there only the first two, which stay inside. */
    static const int32_t shifts[] = {8, 33, 0, -5, 64, 14000, INT32_MAX - 100, INT32_MIN + 2, 0x7FC00001};
    static const uint32_t other_groups[][2] = {{16, 2}, {8, 8}, {64, 4}, {5, 3}};
    const struct kernel *kernel = *state;
    for (size_t i = 0; i < (gen->ver == 8 ? 2 : ARRAY_SIZE(shifts)); i++) {
        compare(kernel, kernel->group, shifts[i]);
        for (size_t j = 0; j < ARRAY_SIZE(other_groups) && getenv("CM_TEST_FULL"); j++)
            compare(kernel, other_groups[j], shifts[i]);
    }
}

/* Called before the platform's devices are opened. */
static bool choose_cpu(const struct CMUnitTest *test)
{
    const char *level = gen->ver == 8                                      ? "x86-64"
                        : gen->ver == 12 && __builtin_cpu_supports("avx2") ? "x86-64-v3"
                                                                           : "native";
    setenv("CM_CPU", level, true);
    return !strcmp(gen->name, "skl") || gen->ver == 8 || !strcmp(gen->name, "tgl") || getenv("CM_TEST_FULL");
}

#define KERNEL(name, ...)                                       \
    {                                                           \
        name, with_any_shift, .initial_state = &(struct kernel) \
        {                                                       \
            name, __VA_ARGS__                                   \
        }                                                       \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        KERNEL("taps", {32, 2}),
        KERNEL("comparisons", {32, 1}),
        KERNEL("repeated_writes", {32, 4}),
        KERNEL("many_barriers", {8, 8}),
        KERNEL("nested_branches", {32, 2}),
        KERNEL("resampled", {32, 1}),
        KERNEL("powers", {32, 1}),
        KERNEL("clamped_floats", {16, 1}),
        KERNEL("orbits", {32, 2}),
        KERNEL("halves", {32, 2}),
        KERNEL("tables", {8, 8}),
        KERNEL("warped", {32, 1}),
        KERNEL("image_rows", {32, 2}, CM_FORMAT_RGBA8),
        KERNEL("image_rows", {16, 4}, CM_FORMAT_RG8),
    };
    return run_on_platforms(tests, ARRAY_SIZE(tests), choose_cpu);
}
