/* The default engine beside the interpreter, for each shape of group and for strides that leave the buffer.
 */
#include "corpus/targets.h"

enum { WIDTH = 75, HEIGHT = 21 };

extern const struct embedded_program addressing_program;

static const int32_t strides[] = {WIDTH, 0, 3, -2, 1000, 1 << 28};

static void compare(const struct embedded_program *program, const char *kernel,
                    const struct cm_space_params *space, int32_t stride)
{
    struct workload work = {kernel, program, *space};
    workload_add_buffer(&work, 4 * WIDTH, HEIGHT, CONTENTS_NOISE);
    workload_add_buffer(&work, 4 * WIDTH, HEIGHT, CONTENTS_NOISE | CONTENTS_OUTPUT);
    WORKLOAD_ADD(&work, WIDTH, HEIGHT, (uint32_t)stride);
    struct error error;
    uint8_t *expected = runner_compute(runners[INTERP], &work, &error);
    if (!expected && gen->ver == 8) {
        /* Its compiler reaches buffers by their addresses, so leaving one is a fault. */
        assert_contains(error.text, "is in no buffer");
        assert_null(runner_compute(runners[DEFAULT_ENGINE], &work, &error));
        assert_contains(error.text, "is in no buffer");
    } else if (!expected) {
        fail_msg("%s", error.text);
    } else {
        if (stride == WIDTH)
            assert_memory_not_equal(expected, work.args[1].data, work.args[1].size);
        assert_engine_gives(DEFAULT_ENGINE, &work, expected);
    }
    free(expected);
    workload_release(&work);
}

static void any_group_and_stride(void **state)
{
    static const uint32_t shapes[][2] = {{32, 2}, {8, 8}, {4, 4}, {5, 3}};
    for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
        for (size_t j = 0; j < ARRAY_SIZE(strides); j++)
            compare(&addressing_program, *state,
                    cm_space_params(.groups = {DIV_ROUND_UP(WIDTH, shapes[i][0]),
                                               DIV_ROUND_UP(HEIGHT, shapes[i][1])},
                                    .group_size = {shapes[i][0], shapes[i][1]}),
                    strides[j]);
}

static void rows_that_overlap(void **state)
{
    if (runners[DEFAULT_ENGINE]->is_gpu) {
        print_message("# a GPU writes a thread's lanes in any order\n");
        skip();
    }
    for (size_t i = 0; i < ARRAY_SIZE(strides); i++)
        compare(&addressing_program, "overlapping", cm_space_params(.groups = {1}, .group_size = {4, 2}),
                strides[i]);
}

/* Gen11 has the messages of Gen9 and the arithmetic of Gen12. */
static bool applies(const struct CMUnitTest *test)
{
    return gen->ver != 11 || getenv("CM_TEST_FULL");
}

#define KERNEL(name)                                        \
    {                                                       \
        name, any_group_and_stride, .initial_state = (name) \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        KERNEL("neighbours"),      KERNEL("mirrored"),
        KERNEL("transposed"),      KERNEL("wide_indexes"),
        KERNEL("triples"),         KERNEL("some_lanes"),
        KERNEL("private_array"),   KERNEL("tables"),
        KERNEL("reversed_bytes"),  KERNEL("unaligned"),
        KERNEL("unaligned_local"), KERNEL("divided"),
        KERNEL("votes"),           cmocka_unit_test(rows_that_overlap),
    };
    return run_on_platforms(tests, ARRAY_SIZE(tests), applies);
}
