#include "support/shell.h"
#include "support/test.h"

#include <stdbool.h>
#include <stdlib.h>

#define expect_output(command, expected) \
    assert_string_equal(shell("cd '%s' && %s", EXAMPLE_DIR, command), expected)

static void first_program(void **state)
{
    expect_output("./first", "8 squared is 64\n");
}

static void two_kernel_pipeline(void **state)
{
    expect_output("./pipeline", "edges at 20 50\n");
}

/* The windows are 1 2 1, and then 1 3 5 7 7 5 3 1. */
static void video_filters(void **state)
{
    expect_output("./video", "255 255 255 219 36 0 0 0\n0 0 0 36 219 255 255 255\n");
}

/* Each bit of the result is 0 in three ways, and 1 in one. */
static void group_histogram(void **state)
{
    expect_output("./histogram", "0 occurs 6561 times, 15 occurs 81 times\n");
}

/* Each compares its result with plain C, and gives the checker nothing to say. skl has the hardware's
 * scoreboard, and tgl the software one. */
static void cm_example(void **state)
{
    const char *name = *state;
    bool is_wavefront = !strcmp(name, "integral");
    const char *platforms = getenv("CM_TEST_FULL") ? "bdw skl icl tgl" : is_wavefront ? "skl tgl" : "skl";
    shell_require_cm_compiler();
    assert_contains(shell("for platform in %s; do CM_DEVICE=virtual:$platform '%s/cm_%s' '%s/%s.cm'; done",
                          platforms, EXAMPLE_DIR, name, KERNEL_DIR, name),
                    "equal plain C");
    assert_string_equal(shell("CM_CHECK=1 CM_DEVICE=virtual:skl '%s/cm_%s' '%s/%s.cm' 2>&1 > /dev/null",
                              EXAMPLE_DIR, name, KERNEL_DIR, name),
                        "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_program),
        cmocka_unit_test(two_kernel_pipeline),
        cmocka_unit_test(group_histogram),
        cmocka_unit_test(video_filters),
        {"cm_blur", cm_example, .initial_state = "blur"},
        {"cm_histogram", cm_example, .initial_state = "histogram"},
        {"cm_integral", cm_example, .initial_state = "integral"},
        {"cm_matrix_product", cm_example, .initial_state = "matrix_product"},
        {"cm_motion", cm_example, .initial_state = "motion"},
        {"cm_prefix_sum", cm_example, .initial_state = "prefix_sum"},
        {"cm_transpose", cm_example, .initial_state = "transpose"},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
