/* Which of Intel's compilers a build takes, on systems that are put together from fake_ocloc.c. The folder
 * `system` is in LD_LIBRARY_PATH, and so hides this machine's own compilers. */
#include "isa_loader/compile.h"
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"
#include "util/intel_files.h"

#include <elf.h>

#define PRIVATE "'my intel/compiler/usr/lib/x86_64-linux-gnu'"

static struct error error;

static void install(const char *kind, const char *path)
{
    shell("cp --remove-destination '" FAKES_DIR "/libocloc_%s.so' %s", kind, path);
}

/* It begins as a system whose two halves have no libigc. */
static int make_system(void **state)
{
    shell("rm -rf system cache 'my intel'; mkdir -p system " PRIVATE);
    install("without_igc", "system/libocloc.so");
    install("without_igc", "system/libocloc_legacy1.so");
    return unsetenv("CM_OCLOC") || setenv("LD_LIBRARY_PATH", "system", 1) ||
           setenv("CM_CACHE_DIR", "cache", 1) || setenv("CM_INTEL_DIR", "my intel", 1);
}

/* The kind of compiler that made the binary, or "none". */
static const char *maker(const char *platform)
{
    static char kind[32];
    struct isa_build build;
    const struct isa_source source = {.text = "source", .size = strlen("source")};
    enum isa_build_status status = isa_build(&source, gen_find(platform), &build, &error);
    assert_true(status == ISA_BUILD_DONE || status == ISA_BUILD_NO_COMPILER);
    snprintf(kind, sizeof kind, "%s",
             status == ISA_BUILD_DONE ? (char *)build.binary.data + sizeof(Elf64_Ehdr) : "none");
    free(build.binary.data);
    free(build.log);
    return kind;
}

static void each_platform_gets_the_compiler_that_serves_it(void **state)
{
    install("current", "system/libocloc.so");
    install("legacy", "system/libocloc_legacy1.so");
    install("whole", PRIVATE "/libocloc.so");
    for (int round = 0; round < 2; round++) {
        assert_string_equal(maker("bdw"), "whole");
        assert_string_equal(maker("skl"), "legacy");
        assert_string_equal(maker("icl"), "legacy");
        assert_string_equal(maker("tgl"), "current");
    }
    struct isa_compiler_info info;
    assert_true(isa_identify_compiler(ISA_TOOL_OCLOC, gen_find("skl"), NULL, &info, &error));
    assert_contains(info.library, "/system/libocloc_legacy1.so");
    assert_string_equal(info.version, "legacy");
}

static void without_one_the_message_gives_the_cure_and_each_reason(void **state)
{
    install("legacy", "system/libocloc_legacy1.so");
    assert_string_equal(maker("bdw"), "none");
    assert_contains(error.text, intel_cure(INTEL_PART_COMPILER));
    assert_contains(error.text, "(libocloc_legacy1.so writes no zebin for the platform; "
                                "libocloc.so cannot load its libigc and libigdfcl)");
    install("whole", PRIVATE "/libocloc.so");
    assert_string_equal(maker("bdw"), "whole");
}

static void the_cache_follows_an_upgrade_and_a_removal(void **state)
{
    install("whole", "system/libocloc.so");
    assert_string_equal(maker("tgl"), "whole");
    install("current", "system/libocloc.so");
    assert_string_equal(maker("tgl"), "current");

    install("whole", PRIVATE "/libocloc.so");
    assert_string_equal(maker("skl"), "whole");
    shell("rm -r 'my intel'");
    assert_string_equal(maker("skl"), "none");
}

static void the_variable_leaves_no_other_choice(void **state)
{
    install("whole", "system/libocloc.so");
    install("legacy", "chosen.so");
    setenv("CM_OCLOC", "./chosen.so", 1);
    assert_string_equal(maker("skl"), "legacy");
    assert_string_equal(maker("tgl"), "none");
    assert_contains(error.text, "correct or unset CM_OCLOC (./chosen.so does not know the platform)");
    setenv("CM_OCLOC", "libmissing.so", 1);
    assert_string_equal(maker("skl"), "none");
    assert_contains(error.text, "correct or unset CM_OCLOC (there is no libmissing.so)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(each_platform_gets_the_compiler_that_serves_it, make_system),
        cmocka_unit_test_setup(without_one_the_message_gives_the_cure_and_each_reason, make_system),
        cmocka_unit_test_setup(the_cache_follows_an_upgrade_and_a_removal, make_system),
        cmocka_unit_test_setup(the_variable_leaves_no_other_choice, make_system),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
