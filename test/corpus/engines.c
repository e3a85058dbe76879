/* Every kernel of libmfx1 gives, on each platform and both engines, what it gives on Gen9's interpreter. */
#include "build_config.h"
#include "corpus/targets.h"

#define WIDTH 148
#define HEIGHT 72

static uint8_t *compute_on_gen9(const struct workload *work)
{
    struct error error;
    struct runner *runner =
        runner_open_cmrt((struct cm_device_params){.name = "virtual:skl", .engine = "interp"}, &error);
    assert_non_null(runner);
    uint8_t *outputs = compute(runner, work);
    runner->close(runner);
    return outputs;
}

/* A kernel that was given useless arguments would agree with itself everywhere. */
static void assert_real_work(const struct workload *work, const uint8_t *outputs)
{
    const struct workload_arg *arg = work->args;
    while (!arg->is_output)
        arg++;
    size_t changed = 0, distinct = 0;
    bool seen[256] = {false};
    for (size_t i = 0; i < arg->size; i++) {
        changed += outputs[i] != arg->data[i];
        distinct += !seen[outputs[i]];
        seen[outputs[i]] = true;
    }
    assert_in_range(changed, arg->size / 10, arg->size);
    assert_in_range(distinct, 32, 256);
}

/* Six kernels hold most of the code, and take most of the time to compile: without CM_TEST_FULL, they are
 * compiled only for Gen9. */
static bool is_worth_compiling(const char *name)
{
    const struct isa_kernel *kernel = isa_program_find_kernel(corpus_find(name, gen), name);
    return gen->ver == 9 || isa_kernel_code(kernel, gen)->size < 20000 || getenv("CM_TEST_FULL");
}

static void the_engines_agree(void **state)
{
    const struct workload_recipe *recipe = *state;
    assert_non_null(corpus_find(recipe->kernel, gen));
    struct workload work;
    workload_make(recipe, WIDTH, HEIGHT, &work);
    uint8_t *on_gen9 = compute_on_gen9(&work), *expected = compute(runners[INTERP], &work);
    assert_real_work(&work, on_gen9);
    if (HAVE_JIT && is_worth_compiling(recipe->kernel))
        assert_engine_gives(DEFAULT_ENGINE, &work, expected);

    struct error error;
    work.tolerance =
        strstr(work.kernel, "Denoiser") != NULL; /* generations order its float steps differently */
    if (!workload_outputs_agree(&work, expected, on_gen9, &error))
        fail_msg("beside Gen9, %s", error.text);
    free(on_gen9);
    free(expected);
    workload_release(&work);
}

static void every_kernel_has_a_recipe(void **state)
{
    const struct isa_program *program;
    for (unsigned i = 0; (program = corpus_at(i)); i++)
        for (const struct isa_kernel *kernel = program->kernels;
             kernel < program->kernels + program->kernel_count; kernel++)
            if (isa_kernel_code(kernel, gen) && !workload_find(kernel->name))
                fail_msg("%s has none", kernel->name);
}

static bool is_shipped(const struct CMUnitTest *test)
{
    return gen->ver > 8 || !strstr(test->name, "Histogram");
}

int main(void)
{
    struct CMUnitTest tests[1 + 39] = {cmocka_unit_test(every_kernel_has_a_recipe)};
    size_t count = 1;
    for (const struct workload_recipe *recipe = intel_recipes; recipe->kernel; recipe++)
        tests[count++] =
            (struct CMUnitTest){recipe->kernel, the_engines_agree, .initial_state = (void *)recipe};
    return run_on_platforms(tests, count, is_shipped);
}
