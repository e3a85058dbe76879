/* The committed Gen binaries are what their source gives, and need no compiler. */
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"

#define BINARIES "'" SOURCE_DIR "/src/filter/binaries'"

static void they_were_built_from_the_present_source(void **state)
{
    if (shell_try("cd " BINARIES "/..; grep -E '^[0-9a-f]{64} ' binaries/origin | sha256sum --check")->status)
        fail_msg("the source has changed since its binaries were built: run scripts/build-binaries");
}

static void the_same_compiler_gives_the_same_bytes(void **state)
{
    shell_require_compiler();
    shell("CMRT=cmrt '" SOURCE_DIR "/scripts/build-binaries' rebuilt");
    const char *others =
        shell("grep ocloc rebuilt/origin | { grep -vxFf " BINARIES "/origin || true; } | xargs");
    if (*others != '\n') {
        print_message("# the binaries come from another compiler than this machine's: %s", others);
        skip();
    }
    shell("diff -r rebuilt " BINARIES " >&2");
}

static void they_run_without_a_compiler(void **state)
{
    assert_string_equal(
        shell("for p in bdw skl icl tgl; do printf 'YUV4MPEG2 W1 H1 Cmono\\nFRAME\\nA' |"
              "CM_OCLOC=missing.so cmrt filter scale --size 2x1 --device virtual:$p | tail -1;"
              "done"),
        "AAAAAAAA");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(they_were_built_from_the_present_source),
        cmocka_unit_test(the_same_compiler_gives_the_same_bytes),
        cmocka_unit_test(they_run_without_a_compiler),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
