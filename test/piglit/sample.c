/* A fixed sample of piglit, on both engines. scripts/piglit runs all of it. */
#include "piglit/run.h"
#include "support/device_name.h"
#include "support/engines.h"
#include "support/test.h"
#include "util/macros.h"

#include <glob.h>
#include <unistd.h>

#define EXECUTE "tests/cl/program/execute/"
#define GENERATED "generated_tests/cl/"

static const struct sample {
    const char *device, *path;
} samples[] = {
    {"virtual:skl", "tests/cl/program/build/fail/warnings-as-errors.cl"},
    {"virtual:skl", EXECUTE "builtin/atomic/atomic_cmpxchg-local.cl"},
    {"virtual:skl", EXECUTE "builtin/atomic/atomic_int64_min-global-return.cl"},
    {"virtual:skl", EXECUTE "tail-calls.cl"},
    {"virtual:skl", EXECUTE "comma.cl"},
    {"virtual:skl", EXECUTE "gegl-gamma-2-2-to-linear.cl"},
    {"virtual:skl", EXECUTE "get-group-id.cl"},
    {"virtual:skl", EXECUTE "i32-stack-array.cl"},
    {"virtual:skl", EXECUTE "image-attributes.cl"},
    {"virtual:skl", EXECUTE "image-write-2d.cl"},
    {"virtual:skl", EXECUTE "local-memory.cl"},
    {"virtual:skl", EXECUTE "program-scope-arrays.cl"},
    {"virtual:skl", EXECUTE "sampler.cl"},
    {"virtual:skl", EXECUTE "scalar-arithmetic-double.cl"},
    {"virtual:skl", EXECUTE "switch-case.cl"},
    {"virtual:skl", GENERATED "builtin/int/builtin-short-mad_sat-1.0.generated.cl"},
    {"virtual:skl", GENERATED "builtin/math/builtin-float-exp-1.0.generated.cl"},
    {"virtual:skl", GENERATED "store/store-short8-local.program_test"},
    {"virtual:bdw", EXECUTE "builtin/atomic/atomic_add-local.cl"},
    {"virtual:bdw", EXECUTE "image-read-2d.cl"},
    {"virtual:bdw", EXECUTE "v3i32-stack-array.cl"},
    {"virtual:glk", EXECUTE "scalar-arithmetic-double.cl"},
    {"virtual:glk", EXECUTE "scalar-arithmetic-long.cl"},
    {"virtual:icl", EXECUTE "image-write-2d.cl"},
    {"virtual:icl", EXECUTE "scalar-arithmetic-long.cl"},
    {"virtual:tgl", EXECUTE "builtin/atomic/atomic_max-global.cl"},
    {"virtual:tgl", EXECUTE "constant-load.cl"},
    {"virtual:tgl", EXECUTE "multiple-stack-objects.cl"},
};

static bool has_piglit;
static unsigned passed, failed;

static int enter_piglit(void **state)
{
    glob_t found;
    has_piglit = !glob(PIGLIT_PACKAGE "/usr/lib/*/piglit", 0, NULL, &found) && !chdir(found.gl_pathv[0]);
    globfree(&found);
    return 0;
}

static void count(const char *path, const char *name, enum verdict verdict, const char *reason)
{
    if (verdict != VERDICT_PASS)
        print_error("%s: %s\n", name, reason);
    ++*(verdict == VERDICT_PASS ? &passed : &failed);
}

static void passes_on_both_engines(void **state)
{
    const struct sample *sample = *state;
    if (!has_piglit) {
        print_message("# piglit's tests are missing: scripts/piglit --fetch downloads them\n");
        skip();
    }
    for (size_t i = 0; i < CPU_ENGINE_COUNT; i++) {
        cm_device *device;
        assert_int_equal(
            cm_device_create(cm_device_params(.name = device_name(sample->device), .engine = cpu_engines[i]),
                             &device),
            CM_SUCCESS);
        passed = failed = 0;
        piglit_run(device, &(struct binaries){0}, sample->path, count);
        cm_device_destroy(&device);
        if (failed || !passed)
            fail_msg("%u of %u cases fail on %s with %s", failed, passed + failed, sample->device,
                     cpu_engines[i]);
    }
}

int main(void)
{
    struct CMUnitTest tests[ARRAY_SIZE(samples)];
    for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
        tests[i] = (struct CMUnitTest){samples[i].path, passes_on_both_engines,
                                       .initial_state = (void *)&samples[i]};
    return cmocka_run_group_tests(tests, enter_piglit, NULL);
}
