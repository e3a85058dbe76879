/* What `cmrt node` tells CI about other people's programs, and in whose terms. */
#include "support/folder.h"
#include "support/node.h"
#include "support/shell.h"

#define WITH_INTEL_OPENCL "'" SOURCE_DIR "/test/support/with-intel-opencl' skl " SYSTEM_LIBRARIES
#define NODE WITH_INTEL_OPENCL " cmrt node --device virtual:skl "
#define CHECKER_TESTS "'" SOURCE_DIR "'/test/vgpu/engines/checker/"
#define MISTAKES " '" OPENCL_MISTAKES "' "

enum { NO_DRIVER = 77 };

static void require_driver(const char *client)
{
    skip_if_sanitized();
    require_file(client);
    shell_require("jq");
    const struct shell_result *result = shell_try(WITH_INTEL_OPENCL " true");
    if (result->status) {
        print_message("# %s\n", result->err);
        skip();
    }
}

static void a_finding_fails_a_command_that_succeeds(void **state)
{
    require_driver(OPENCL_MISTAKES);
    const struct shell_result *result = shell_try(
        "CM_TRACE=$PWD/trace.json " NODE "--check --allow-resets --report report.json -- sh -c \"" MISTAKES
        "overrun twin overrun; cd /;" MISTAKES "overrun\" 2> log || { cat log >&2; exit 7; }");
    assert_int_equal(result->status, 7);
    assert_string_equal(result->out, "overrun ran\ntwin ran\noverrun ran\noverrun ran\n");
    assert_contains(result->err, "kernel overrun, work item (258, 0, 0), instruction at 0x");
    assert_contains(result->err,
                    "out-of-bounds read at offset 1032 of argument in, which has 1032 bytes (3 times)\n"
                    "    <source>:7: out[get_global_id(0) - 3] = in[get_global_id(0)];\n");
    assert_string_equal(shell("grep -c out-of-bounds log; jq -c '[.status, .faults], (.findings[] | "
                              "[.kernel, .argument, .line, .count, .program])' report.json"),
                        "2\n[1,[]]\n[\"overrun\",\"in\",7,3,\"opencl_mistakes\"]\n[\"twin\",\"a\",3,1,"
                        "\"opencl_mistakes\"]\n");
    assert_string_equal(
        shell("jq -c '[.[] | select(.cat == \"dispatch\")] | map(.name), (map(.pid) | unique | length), "
              "(map(.args.groups) | unique)' trace.json"),
        "[\"overrun\",\"twin\",\"overrun\",\"overrun\"]\n2\n[4]\n");
}

static void a_suppressed_finding_fails_nothing_and_a_work_item_can_be_watched(void **state)
{
    require_driver(OPENCL_MISTAKES);
    shell("echo 'out-of-bounds kernel=twin argument=a' > rules;" NODE
          "--check --suppressions rules --watch 100 --profile --listing listing -- env -C /" MISTAKES "twin");
    const char *listing = shell("cat listing");
    assert_contains(listing, "watch of kernel twin, launch 1, work item (100, 0, 0)\n");
    assert_contains(listing, "reads 0 from offset 400 of argument a\n");
    assert_contains(listing, "writes 0 to offset 388 of argument b\n");
    assert_contains(listing, " 1024         1024  <source>:3: b[");
}

/* Only probes, and the pattern in new buffers, show these. */
static void opencl_programs_are_built_for_checking(void **state)
{
    require_driver("/usr/lib/python3/dist-packages/pyopencl");
    assert_string_equal(shell(NODE "--check --report report.json -- /usr/bin/python3 -B " CHECKER_TESTS
                                   "host.py " CHECKER_TESTS
                                   "planted.cl private_read local_argument_into_next "
                                   "variable_set_on_one_path buffer_never_written 2> log || "
                                   "jq -r '.findings[] | .kernel + \" \" + .kind' report.json"),
                        "private_read out-of-bounds\nlocal_argument_into_next out-of-bounds\n"
                        "variable_set_on_one_path unwritten\nbuffer_never_written unwritten\n");
}

static void a_reset_fails_a_command_unless_it_is_allowed(void **state)
{
    require_driver(OPENCL_MISTAKES);
    const struct shell_result *result = shell_try(
        NODE "--engine interp --timeout 20 --report report.json -- sh -c \"" MISTAKES "spin; true\"");
    assert_int_equal(result->status, 1);
    assert_contains(result->err, "reset 1 time, and --allow-resets is not given");
    assert_string_equal(shell("jq -c '.faults[] | [.kind, .kernel, .count]' report.json"),
                        "[\"timeout\",\"spin\",1]\n");

    /* The same for a program that uses libcmrt, which is told of the reset and carries on. */
#define HANG \
    "--engine interp --timeout 20 -- sh -c 'cmrt run spin.cl k --groups 1 --group-size 1 buffer:4; exit %d'"
    shell_require_compiler();
    shell("echo 'kernel void k(volatile global int *p) { while (!*p); }' > spin.cl");
    assert_int_equal(shell_try("cmrt node " HANG, 0)->status, 1);
    assert_int_equal(shell_try("cmrt node " HANG, 5)->status, 5);
    assert_int_equal(shell_try("cmrt node --allow-resets " HANG, 0)->status, 0);
    assert_int_equal(shell_try("cmrt node -- cmrt node --allow-resets " HANG, 0)->status, 0);
}

static void a_command_within_passes_its_findings_on(void **state)
{
    shell_require_compiler();
    shell_require("jq");
    assert_string_equal(
        shell("echo 'kernel void k(global int *p) { p[1] = 1; }' > past.cl; cmrt node --report report.json "
              "-- sh -c "
              "'cmrt run past.cl k --check --groups 1 --group-size 1 buffer:4; true' 2> log || echo $?;"
              "grep -c out-of-bounds log; jq -c '[.findings[].count]' report.json"),
        "1\n1\n[1]\n");
}

static void level_zero_kernels_have_their_names(void **state)
{
    require_driver(LEVEL_ZERO_CLIENT);
    shell_require_compiler();
    const struct shell_result *result = shell_try("cmrt build --platform skl --options -g '" SOURCE_DIR
                                                  "/test/vgpu/node/compute_client.cl' -o k.bin;" NODE
                                                  "--watch triple:9 -- '" LEVEL_ZERO_CLIENT "' k.bin");
    if (result->status == NO_DRIVER) {
        print_message("# Intel's Level Zero driver is not installed\n");
        skip();
    }
    assert_int_equal(result->status, 0);
    assert_contains(result->err, "watch of kernel triple, launch 1, work item (9, 0, 0)\ncompute_client.cl:");
    assert_contains(result->err, "writes 27 to offset 36 of argument values\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_finding_fails_a_command_that_succeeds),
        cmocka_unit_test(a_suppressed_finding_fails_nothing_and_a_work_item_can_be_watched),
        cmocka_unit_test(opencl_programs_are_built_for_checking),
        cmocka_unit_test(a_reset_fails_a_command_unless_it_is_allowed),
        cmocka_unit_test(a_command_within_passes_its_findings_on),
        cmocka_unit_test(level_zero_kernels_have_their_names),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
