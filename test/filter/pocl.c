/* The benchmark's filters beside PoCL, which compiles the same source for the CPU. */
#include "build_config.h"
#include "runner.h"
#include "support/device_name.h"
#include "support/shell.h"
#include "support/test.h"

#include <stdlib.h>

static const char *const engines[] = {
    "interp",
#if HAVE_JIT
    NULL, /* the JIT, unless CM_ENGINE names another */
#endif
};
static struct runner *pocl, *ours[ARRAY_SIZE(engines)];

/* PoCL keeps what its compiler allocates. */
const char *__lsan_default_suppressions(void);
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:libpocl\nleak:libLLVM\nleak:libclang\n";
}

static int open_runners(void **state)
{
    struct error error;
    if (!(pocl = runner_open_opencl("PoCL", "libpocl.so.2", &error)))
        print_message("# PoCL is missing: %s\n", error.text);
    for (size_t i = 0; i < ARRAY_SIZE(engines); i++)
        if (!(ours[i] = runner_open_cmrt(
                  (struct cm_device_params){.name = device_name("virtual:skl"), .engine = engines[i]},
                  &error)))
            fail_msg("%s", error.text);
    return 0;
}

static int close_runners(void **state)
{
    for (size_t i = 0; i < ARRAY_SIZE(engines); i++)
        ours[i]->close(ours[i]);
    if (pocl)
        pocl->close(pocl);
    return 0;
}

/* `program` stands in for the recipe's, and `first_engine` leaves out those before it. */
static void compare(const struct workload_recipe *recipe, uint32_t width, uint32_t height,
                    const struct embedded_program *program, size_t first_engine)
{
    if (!pocl)
        skip();
    struct error error;
    struct workload work;
    workload_make(recipe, width, height, &work);
    uint8_t *expected = runner_compute(pocl, &work, &error);
    if (!expected)
        fail_msg("%s", error.text);
    if (program)
        work.program = program;
    for (size_t i = first_engine; i < ARRAY_SIZE(engines); i++) {
        uint8_t *outputs = runner_compute(ours[i], &work, &error);
        if (!outputs || !workload_outputs_agree(&work, outputs, expected, &error))
            fail_msg("%s, %ux%u: %s", ours[i]->description, width, height, error.text);
        free(outputs);
    }
    free(expected);
    workload_release(&work);
}

/* At 1080p the interpreter takes minutes, so it has that size only when CM_TEST_FULL is set. */
static void check_filters(const struct embedded_program *program)
{
    for (const struct workload_recipe *recipe = filter_recipes; recipe->kernel; recipe++) {
        compare(recipe, 67, 35, program, 0);
        compare(recipe, 3, 3, program, 0);
        compare(recipe, 1920, 1080, program, !getenv("CM_TEST_FULL"));
    }
}

static void the_eight_filters_as_embedded(void **state)
{
    check_filters(NULL);
}

static void the_eight_filters_at_each_simd_size(void **state)
{
    extern const struct embedded_program filters_program;
    static struct embedded_program programs[3];
    shell_require_compiler();
    for (unsigned i = 0; i < ARRAY_SIZE(programs); i++) {
        char *source;
        assert_true(asprintf(&source,
                             "#define __kernel __attribute__((intel_reqd_sub_group_size(%u))) kernel\n%s",
                             8u << i, filters_program.source) > 0);
        programs[i].source = source;
        check_filters(&programs[i]);
        free(source);
    }
}

static void the_added_filters(void **state)
{
    for (const struct workload_recipe *recipe = more_filter_recipes; recipe->kernel; recipe++)
        compare(recipe, 131, 43, NULL, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_eight_filters_as_embedded),
        cmocka_unit_test(the_eight_filters_at_each_simd_size),
        cmocka_unit_test(the_added_filters),
    };
    return cmocka_run_group_tests(tests, open_runners, close_runners);
}
