/* When the default engine compiles, and when it waits. A compiler can be held up for ever: with
 * CM_JIT_DUMP=held, it opens held.built.ll, which is a FIFO that nobody reads. */
#include "support/folder.h"
#include "support/rig.h"
#include "support/shell.h"

#include <limits.h>
#include <stdlib.h>

#define SOURCE                                                                           \
    "kernel void churn(global uint *out, global uint *runs, uint turns) {"               \
    "  uint i = get_global_id(1) * get_global_size(0) + get_global_id(0), x = i;"        \
    "  atomic_inc(runs);"                                                                \
    "  for (uint turn = 0; turn != turns; turn += 2) x = x * 1664525 + (x >> 7) + turn;" \
    "  out[i] = x; }"
#define CHURN                                                                                            \
    "cmrt run churn.zebin churn --engine jit --groups %u --group-size 64 buffer:65536,out=out buffer:4 " \
    "u32:%u"
#define HELD "CM_JIT_DUMP=held "

/* With these, a kernel is hot long before it ends. */
enum { GROUPS = 256, HOT_TURNS = 2000, ENDLESS = 1 };

static uint32_t churned(uint32_t x, uint32_t turns)
{
    for (uint32_t turn = 0; turn != turns; turn += 2)
        x = x * 1664525 + (x >> 7) + turn;
    return x;
}

static int empty_the_cache(void **state)
{
    char cache[PATH_MAX];
    snprintf(cache, sizeof cache, "%s/cache", folder_path);
    shell("rm -rf cache dump.* held.*; mkfifo held.built.ll");
    return setenv("CM_CACHE_DIR", cache, true) || setenv("CM_OPTIMIZE", "hot", true);
}

static void build_kernel(void)
{
    if (!access("churn.zebin", F_OK))
        return;
    shell_require_compiler();
    shell("echo '%s' > churn.cl; cmrt build churn.cl --platform skl -o churn.zebin", SOURCE);
}

/* Returns what the command has printed on standard error. */
static const char *churn(const char *settings, unsigned groups, unsigned turns, const char *options)
{
    static char printed[sizeof(struct shell_result){0}.err];
    const struct shell_result *result =
        shell_try("rm -f dump.*; %s " CHURN " %s", settings, groups, turns, options);
    memcpy(printed, result->err, sizeof printed);
    if (result->status)
        fail_msg("%s", printed);
    assert_int_equal(strtoul(shell("od -An -tu4 -j252 -N4 out"), NULL, 10), churned(63, turns));
    return printed;
}

static bool has_compiled(void)
{
    return !access("dump.o", F_OK);
}

static void a_short_kernel_is_compiled_only_on_request(void **state)
{
    build_kernel();
    churn("CM_JIT_DUMP=dump", 1, 2, "");
    assert_false(has_compiled());
    churn("CM_JIT_DUMP=dump", 1, 2, "--repeat 1");
    assert_true(has_compiled());
    shell_fails(1, "must be hot or first", "CM_OPTIMIZE=soon " CHURN, 1, 2);
}

static void a_perf_map_that_is_off_is_no_request(void **state)
{
    build_kernel();
    shell("rm -rf cache; mkdir -m 700 cache");
    churn("CM_OPTIMIZE= CM_PERF_MAP=0", 1, 2, "");
    /* A record of heat is smaller than any code. */
    assert_string_equal(shell("find cache -type f -size +100c"), "");
}

static void short_runs_leave_no_compiler_and_end_up_warm(void **state)
{
    build_kernel();
    for (int run = 0; run < 2; run++) {
        churn("CM_JIT_DUMP=\"$PWD/held\"", GROUPS, HOT_TURNS, "");
        assert_string_equal(shell("grep -lsaF \"CM_JIT_DUMP=$PWD/held\" /proc/[0-9]*/environ || true"), "");
    }
    churn("CM_JIT_DUMP=dump", 1, 2, "");
    assert_true(has_compiled());
    churn("CM_JIT_DUMP=dump CM_OPTIMIZE=first", 1, 2, "");
    assert_false(has_compiled());
}

static void a_kernel_runs_even_if_the_compiler_fails(void **state)
{
    build_kernel();
    for (int run = 0; run < 2; run++)
        churn(HELD, GROUPS, HOT_TURNS, "");
    assert_contains(churn("CM_LOG=1 CM_JIT_DUMP=missing/dump", 1, 2, ""),
                    "the kernel churn runs without its optimised code: the kernel compiler failed");
    shell_fails(1, "the kernel compiler failed", "CM_JIT_DUMP=missing/dump CM_OPTIMIZE=first " CHURN, 1, 2);
}

static void a_long_wait_is_explained(void **state)
{
    build_kernel();
    shell("touch log; " HELD "CM_LOG=1 CM_OPTIMIZE=first " CHURN " 2> log &"
          "until grep -q 'compiling the kernel churn of [0-9]* instructions' log; do kill -0 $!; sleep 0.1; "
          "done;"
          "mv held.built.ll held.fifo; cat held.fifo > /dev/null; wait $!",
          1, 2);
}

static void the_baselines_time_is_no_timeout(void **state)
{
    build_kernel();
    churn(HELD, GROUPS, 10 * HOT_TURNS, "--timeout 250 --jobs 1");
}

static void an_endless_thread_on_the_baseline_is_stopped(void **state)
{
    build_kernel();
    shell_fails(1, "timeout", CHURN " --timeout 20", 1, ENDLESS);
}

/* The profiler's map has a line for each variant that is loaded. */
static unsigned count_variants(void)
{
    return strtoul(shell("grep -cs gen:churn /tmp/perf-%d.map || true", getpid()), NULL, 10);
}

static void run_shape(cm_kernel *kernel, cm_surface *out, cm_surface *runs, uint32_t width, uint32_t height)
{
    enum { TURNS = 200 };
    uint32_t before = rig_dword(runs, 0), items = 4 * width * height;
    assert_ok(cm_kernel_set_arg(kernel, 2, 4, &(uint32_t){TURNS}));
    rig_run(kernel, cm_space_params(.groups = {2, 2}, .group_size = {width, height}));
    assert_int_equal(rig_dword(runs, 0) - before, items);
    assert_int_equal(rig_dword(out, items - 1), churned(items - 1, TURNS));
}

static void one_compilation_serves_all_shapes(void **state)
{
    setenv("CM_PERF_MAP", "1", true);
    rig_open(cm_device_params(.engine = "jit"));
    cm_kernel *kernel = rig_opencl_kernel(SOURCE);
    cm_surface *out = rig_buffer(4096), *runs = rig_buffer(4);
    assert_ok(cm_kernel_set_surface(kernel, 0, out) || cm_kernel_set_surface(kernel, 1, runs));
    for (unsigned rounds_since = 0; rounds_since < 3; rounds_since += count_variants() != 0)
        for (uint32_t width = 1; width <= 18; width++)
            run_shape(kernel, out, runs, width, 1 + width % 5);
    assert_int_equal(count_variants(), 1);
    shell("rm /tmp/perf-%d.map", getpid());
    unsetenv("CM_PERF_MAP");
}

static void the_baselines_time_is_no_timeout_of_a_wait(void **state)
{
    setenv("CM_JIT_DUMP", "held", true);
    rig_open(cm_device_params(.engine = "jit", .jobs = 1));
    cm_kernel *kernel = rig_opencl_kernel(SOURCE);
    cm_space *space;
    assert_ok(cm_kernel_set_surface(kernel, 0, rig_buffer(65536)) ||
              cm_kernel_set_surface(kernel, 1, rig_buffer(4)) ||
              cm_kernel_set_arg(kernel, 2, 4, &(uint32_t){10 * HOT_TURNS}) ||
              cm_space_create(device, cm_space_params(.groups = {GROUPS}, .group_size = {64}), &space) ||
              cm_kernel_set_space(kernel, space));
    assert_ok(cm_event_wait(rig_enqueue(queue, kernel, NULL), 250));
    unsetenv("CM_JIT_DUMP");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_short_kernel_is_compiled_only_on_request, empty_the_cache),
        cmocka_unit_test_setup(a_perf_map_that_is_off_is_no_request, empty_the_cache),
        cmocka_unit_test_setup(short_runs_leave_no_compiler_and_end_up_warm, empty_the_cache),
        cmocka_unit_test_setup(a_kernel_runs_even_if_the_compiler_fails, empty_the_cache),
        cmocka_unit_test_setup(a_long_wait_is_explained, empty_the_cache),
        cmocka_unit_test_setup(the_baselines_time_is_no_timeout, empty_the_cache),
        cmocka_unit_test_setup(an_endless_thread_on_the_baseline_is_stopped, empty_the_cache),
        cmocka_unit_test_setup_teardown(the_baselines_time_is_no_timeout_of_a_wait, empty_the_cache,
                                        rig_teardown),
        cmocka_unit_test_setup_teardown(one_compilation_serves_all_shapes, empty_the_cache, rig_teardown),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
