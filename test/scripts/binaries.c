/* The committed Gen binaries are what their sources give, and need nothing of Intel's to run. */
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"

#include <stdlib.h>

#define BINARIES "'" SOURCE_DIR "/src/binaries'"

static void they_were_built_from_the_present_sources(void **state)
{
    if (shell_try("cd " BINARIES "/..; grep -v ' by ' binaries/origin | sha256sum --check")->status)
        fail_msg("a source has changed since its binaries were built: run scripts/build-binaries");
}

static void the_same_tool_gives_the_same_bytes(void **state)
{
    const char *name = *state;
    shell_require_compiler();
    shell("test -d rebuilt || '" SOURCE_DIR "/scripts/build-binaries' --without-filters '" BUILD_DIR
          "' rebuilt");
    if (!shell_try("cmp rebuilt/%s " BINARIES "/%s", name, name)->status)
        return;
    if (!shell_try("grep '^%s by ' rebuilt/origin | grep -xFf - " BINARIES "/origin", name)->status)
        fail_msg("%s is not what its source gives: run scripts/build-binaries", name);
    print_message("# this machine has another tool than the one that made it: %s",
                  shell("grep '^%s by ' rebuilt/origin", name));
    skip();
}

/* All platforms take a while to compile, so by default only the code of one is compared. */
static void the_built_in_filters_are_what_their_source_gives(void **state)
{
    shell_require_cm_compiler();
    shell("built=$PWD/builtin.isa; cd " BINARIES "/../filter/kernels; cmrt build builtin.cm -o \"$built\" %s",
          getenv("CM_TEST_FULL") ? "" : "--platform skl");
    shell("code() { cmrt inspect --device virtual:skl --disassemble \"$1\" | grep '^/'; };"
          "cmp <(code builtin.isa) <(code " BINARIES
          "/builtin.isa); test $(code builtin.isa | wc -l) -gt 1000");
    if (getenv("CM_TEST_FULL"))
        shell("cmp builtin.isa " BINARIES "/builtin.isa");
}

static void they_run_without_intels_software(void **state)
{
    assert_string_equal(shell("export CM_OCLOC=missing CM_LIBIGC=missing CM_MFX_LIBRARY=missing;"
                              "for p in bdw skl glk icl tgl; do printf 'YUV4MPEG2 W1 H1 Cmono\\nFRAME\\nA' |"
                              "cmrt filter scale --size 2x1 --device virtual:$p | tail -1;"
                              "cmrt selftest --device virtual:$p | tail -1 | cut -d, -f1,2; "
                              "done | uniq -c | xargs"),
                        "5 AA26 passed, 0 failed\n");
}

#define SAME_BYTES(name)                                                                         \
    {                                                                                            \
        "the_same_tool_gives_" name, the_same_tool_gives_the_same_bytes, .initial_state = (name) \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_were_built_from_the_present_sources),
        cmocka_unit_test(the_built_in_filters_are_what_their_source_gives),
        SAME_BYTES("features.bdw.zebin"),
        SAME_BYTES("features.skl.zebin"),
        SAME_BYTES("features.glk.zebin"),
        SAME_BYTES("features.icl.zebin"),
        SAME_BYTES("features.tgl.zebin"),
        SAME_BYTES("chain.isa"),
        SAME_BYTES("rotate.isa"),
        SAME_BYTES("staging.inc"),
        cmocka_unit_test(they_run_without_intels_software),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
