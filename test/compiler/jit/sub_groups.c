/* The default engine beside the interpreter, on kernels whose lanes exchange data or diverge. These matter
 * most on an NVIDIA GPU, which shares the lanes among its threads. Elsewhere only a sample runs without
 * CM_TEST_FULL. */
#include "corpus/targets.h"

enum { GROUPS_ACROSS = 5, GROUPS_DOWN = 3, ROUNDS = 7 };

extern const struct embedded_program sub_groups_program;

static void compare(const char *kernel, uint32_t width, uint32_t height)
{
    struct workload work = {
        kernel, &sub_groups_program,
        *cm_space_params(.groups = {GROUPS_ACROSS, GROUPS_DOWN}, .group_size = {width, height})};
    workload_add_buffer(&work, 4 * GROUPS_ACROSS * width, GROUPS_DOWN * height, CONTENTS_NOISE);
    workload_add_buffer(&work, 4 * GROUPS_ACROSS * width, GROUPS_DOWN * height,
                        CONTENTS_NOISE | CONTENTS_OUTPUT);
    WORKLOAD_ADD(&work, ROUNDS);
    uint8_t *expected = compute(runners[INTERP], &work);
    assert_memory_not_equal(expected, work.args[1].data, work.args[1].size);
    assert_engine_gives(DEFAULT_ENGINE, &work, expected);
    free(expected);
    workload_release(&work);
}

static void whole_sub_groups(void **state)
{
    compare(*state, 32, 3);
    if (runners[DEFAULT_ENGINE]->is_gpu)
        compare(*state, 8, 4);
}

static void any_sub_groups(void **state)
{
    whole_sub_groups(state);
    if (runners[DEFAULT_ENGINE]->is_gpu) {
        compare(*state, 7, 3);
        compare(*state, 13, 5);
    }
}

static bool applies(const struct CMUnitTest *test)
{
    const char *engine = getenv("CM_ENGINE");
    bool is_sample = (gen->ver == 12 || getenv("CM_TEST_PLATFORM")) && strstr(test->name, "16");
    return is_sample || getenv("CM_TEST_FULL") || (engine && !strcasecmp(engine, "cuda"));
}

#define KERNEL(name, test)                  \
    {                                       \
        name, test, .initial_state = (name) \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        KERNEL("reductions8", any_sub_groups),
        KERNEL("reductions16", any_sub_groups),
        KERNEL("reductions32", any_sub_groups),
        KERNEL("shuffles8", whole_sub_groups),
        KERNEL("shuffles16", whole_sub_groups),
        KERNEL("shuffles32", whole_sub_groups),
        KERNEL("uniform_on_each_path", any_sub_groups),
        KERNEL("loop_of_votes", any_sub_groups),
        KERNEL("blocks", whole_sub_groups),
        KERNEL("local_exchange", whole_sub_groups),
        KERNEL("merged_atomics", any_sub_groups),
        KERNEL("divergent", any_sub_groups),
        KERNEL("runs_of_reads", any_sub_groups),
        KERNEL("spills", any_sub_groups),
    };
    return run_on_platforms(tests, ARRAY_SIZE(tests), applies);
}
