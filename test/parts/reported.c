/* A build may leave out the JIT or the whole virtual GPU, and an installation may lack the latter. The
 * command must offer what is there, and answer a request for the rest with its name and the cure. */
#include "build_config.h"
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"

#define PROGRAM "'" TEST_KERNEL_DIR "/fill.isa'"
#define VIRTUAL_DEVICES "| jq '[.devices[] | select(.virtual)] | length'"

/* Without the virtual GPU there may be no default device. The list is printed all the same. */
#define DEVICES "{ cmrt devices --json || true; }"

static void devices_lists_what_is_built(void **state)
{
    assert_string_equal(shell(DEVICES VIRTUAL_DEVICES), HAVE_VGPU ? "5\n" : "0\n");
    assert_string_equal(
        shell(DEVICES "| jq -j '.engines[] | select(.available and .name != \"cuda\") | .name + \" \"'"),
        HAVE_JIT    ? "jit baseline interp "
        : HAVE_VGPU ? "baseline interp "
                    : "");
}

static void the_default_engine_is_the_fastest_that_is_built(void **state)
{
    const char *line = "cmrt selftest --device virtual:bdw --json";
    if (HAVE_VGPU)
        assert_string_equal(shell("env -u CM_ENGINE CM_MFX_LIBRARY=missing %s | jq -r .engine", line),
                            HAVE_JIT ? "jit\n" : "baseline\n");
    else
        shell_fails(1, "without the virtual GPU: build it with -Dvgpu=true", "%s", line);
}

static void the_jit_works_or_is_named(void **state)
{
    static const char *const lines[] = {
        "cmrt devices --device virtual --engine jit",
        "cmrt devices --device virtual --engine jit --check",
        "CM_ENGINE=jit cmrt node -- true",
    };
    for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
        if (HAVE_JIT)
            shell("%s", lines[i]);
        else
            shell_fails(1, HAVE_VGPU ? "without the engine \"jit\"" : "-Dvgpu=true", "%s", lines[i]);
    if (HAVE_VGPU && !HAVE_JIT)
        shell_fails(1, "-Djit=true", "cmrt devices --device virtual --engine cuda");
}

static void inspect_disassembles_in_any_build(void **state)
{
    assert_contains(shell("cmrt inspect --disassemble " PROGRAM), "EOT");
    if (!HAVE_JIT)
        shell_fails(1, "-Djit=true", "cmrt inspect --ptx " PROGRAM);
}

static void help_offers_what_is_built(void **state)
{
    const char *help = shell("cmrt devices --help");
    assert_int_equal(strstr(help, "jit (default)") != NULL, HAVE_JIT);
    assert_int_equal(strstr(help, "virtual:PLATFORM") != NULL, HAVE_VGPU);
}

/* As with Debian's libcmrt2 and without its libcmrt2-vgpu. */
static void a_library_without_its_companions_says_so(void **state)
{
    shell("mkdir alone; cp '" COMMAND "' alone; cp '" LIBRARY "' alone/libcmrt.so.2");
    shell("cp '" VIDEO_LIBRARY "' alone/libcmrt-video.so.2");
    const char *alone = "LD_LIBRARY_PATH=alone alone/cmrt devices";
    assert_string_equal(shell("{ %s --json || true; }" VIRTUAL_DEVICES, alone), "0\n");
    shell_fails(1, HAVE_VGPU ? "libcmrt2-vgpu" : "-Dvgpu=true", "%s --device virtual:skl", alone);
}

static void building_needs_no_device(void **state)
{
    shell_require_compiler();
    shell_require_cm_compiler();
    shell(
        "echo 'kernel void k(void) {}' > k.cl; printf '#include <cm/cm.h>\\n_GENX_MAIN_ void k() {}' > k.cm;"
        "unset CM_DEVICE; cmrt build k.cl -o default; cmrt build k.cl -o k.bin --platform tgl;"
        "cmrt build k.cm -o k.isa --platform tgl");
    assert_string_equal(
        shell(
            "for f in k.bin k.isa; do cmrt inspect $f --json | jq -r '.kernels[].binaries[].platform'; done"),
        "tgl\ntgl\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_lists_what_is_built),
        cmocka_unit_test(the_default_engine_is_the_fastest_that_is_built),
        cmocka_unit_test(the_jit_works_or_is_named),
        cmocka_unit_test(inspect_disassembles_in_any_build),
        cmocka_unit_test(help_offers_what_is_built),
        cmocka_unit_test(a_library_without_its_companions_says_so),
        cmocka_unit_test(building_needs_no_device),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
