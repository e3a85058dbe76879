#include "support/shell.h"
#include "support/test.h"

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

/* Each bit of the result is 0 in three ways, and 1 in one. */
static void group_histogram(void **state)
{
    expect_output("./histogram", "0 occurs 6561 times, 15 occurs 81 times\n");
}

/* (1 + ... + 40) * (1 + ... + 30), with the hardware's scoreboard and with the software one. */
static void wavefront_integral_image(void **state)
{
    expect_output("./integral", "the whole picture sums to 381300\n");
    expect_output("CM_DEVICE=virtual:tgl ./integral", "the whole picture sums to 381300\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(first_program),
        cmocka_unit_test(two_kernel_pipeline),
        cmocka_unit_test(group_histogram),
        cmocka_unit_test(wavefront_integral_image),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
