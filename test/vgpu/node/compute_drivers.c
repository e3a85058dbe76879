/* Intel's OpenCL and Level Zero drivers and IGT's fills on the node. Each client checks its own results. */
#include "gen/platform.h"
#include "support/engines.h"
#include "support/folder.h"
#include "support/node.h"
#include "support/shell.h"

#define WITH_INTEL_OPENCL "'" SOURCE_DIR "/test/support/with-intel-opencl' %s " SYSTEM_LIBRARIES

enum { NO_DRIVER = 77 };

static void skip_with(const char *reason)
{
    print_message("# %s\n", reason);
    skip();
}

/* The drivers differ by platform and the engines do not, so the default platform alone runs on all of them.
 */
static size_t engine_count(const struct gen_info *gen)
{
    return getenv("CM_TEST_FULL") || gen == gen_find("skl") ? CPU_ENGINE_COUNT : 1;
}

static void run_compute_client(const char *client)
{
    skip_if_sanitized();
    require_file(client);
    shell_require_compiler();
    const struct gen_info *gen;
    for (unsigned i = 0; (gen = gen_platform_at(i)); i++) {
        if (gen->lacks_compiler)
            continue;
        const char *platform = gen->name;
        const struct shell_result *result = shell_try(WITH_INTEL_OPENCL " true", platform);
        if (result->status)
            skip_with(result->err);
        shell("cmrt build --platform %s '" SOURCE_DIR "/test/vgpu/node/compute_client.cl' -o kernels.bin",
              platform);
        for (size_t engine = 0; engine < engine_count(gen); engine++) {
            result = shell_try(WITH_INTEL_OPENCL
                               " cmrt node --device virtual:%s --engine %s -- timeout 100 '%s' kernels.bin",
                               platform, platform, cpu_engines[engine], client);
            /* Level Zero is not offered on Gen8 or on Atoms (compute-runtime, gen8/hw_info_bdw.cpp and
             * gen9/hw_info_glk.cpp). */
            if (result->status == NO_DRIVER && (gen->ver == 8 || gen->is_atom))
                break;
            if (result->status == NO_DRIVER)
                skip_with("Intel's Level Zero driver is not installed");
            if (result->status || strcmp(result->out, "right\n") != 0)
                fail_msg("%s, %s: %s", platform, cpu_engines[engine], result->err);
        }
    }
}

static void opencl_reaches_memory_in_the_middle_of_pages(void **state)
{
    run_compute_client(OPENCL_CLIENT);
}

static void level_zero_has_events_timestamps_and_indirect_dispatch(void **state)
{
    run_compute_client(LEVEL_ZERO_CLIENT);
}

/* The driver offers it on these two, by a table of its own. */
static void opencl_estimates_motion(void **state)
{
    static const char *const platforms[] = {"skl", "icl"};
    skip_if_sanitized();
    require_file(OPENCL_MOTION);
    for (size_t i = 0; i < (getenv("CM_TEST_FULL") ? ARRAY_SIZE(platforms) : 1); i++) {
        const struct shell_result *result = shell_try(WITH_INTEL_OPENCL " true", platforms[i]);
        if (result->status)
            skip_with(result->err);
        assert_string_equal(shell(WITH_INTEL_OPENCL
                                  " cmrt node --device virtual:%s -- timeout 100 '" OPENCL_MOTION "'",
                                  platforms[i], platforms[i]),
                            "20 -12 0 20 -12 0 20 -12 ");
    }
}

static void igt_fills_a_rectangle(void **state)
{
    skip_if_sanitized();
    require_file(IGT_CLIENT);
    for (unsigned i = 0; gen_at(i); i++)
        for (size_t engine = 0; engine < CPU_ENGINE_COUNT; engine++)
            assert_string_equal(shell("cmrt node --device virtual:%s --engine %s -- '" IGT_CLIENT
                                      "' | grep -E '^(media|gpgpu)'",
                                      gen_at(i)->name, cpu_engines[engine]),
                                "media right\ngpgpu right\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opencl_reaches_memory_in_the_middle_of_pages),
        cmocka_unit_test(level_zero_has_events_timestamps_and_indirect_dispatch),
        cmocka_unit_test(opencl_estimates_motion),
        cmocka_unit_test(igt_fills_a_rectangle),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
