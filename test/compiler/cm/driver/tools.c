/* A CM build whose tools are missing or broken, and what it writes for other tools. */
#include "source.h"
#include "util/intel_files.h"

#define BUILD "cmrt build k.cm -o k.isa --platform skl"

static void a_missing_tool_is_named_with_its_cure(void **state)
{
    require_tools();
    save("k.cm", CM_HEADER "_GENX_MAIN_ void k() {}\n");
    shell_fails(1, "needs clang 14 and LLVM 14: correct or unset CM_CLANG (there is no ./none)",
                "CM_CLANG=./none " BUILD);
    shell_fails(1, "needs Intel's back end: correct or unset CM_OCLOC (there is no none.so)",
                "CM_OCLOC=none.so " BUILD);
    /* It hides the system's. */
    shell("mkdir hiding; touch hiding/libocloc.so hiding/libLLVM-14.so.1");
    shell_fails(1, intel_cure(INTEL_PART_COMPILER), "CM_INTEL_DIR=none LD_LIBRARY_PATH=hiding " BUILD);
}

static void a_clang_that_fails_without_a_word_is_named(void **state)
{
    require_tools();
    static const char *const cases[][2] = {
        {"exit 3", "error: ./clang exited with status 3 on k.cm"},
        {"kill -SEGV $$", "error: ./clang crashed (Segmentation fault) on k.cm"},
        {"", "error: ./clang gave no output on k.cm"},
        {"echo text", "error: LLVM 14 cannot read clang's output"}};
    save("k.cm", CM_HEADER "_GENX_MAIN_ void k() {}\n");
    /* Where LLVM 14 is the private folder's, that is found only for the private clang. */
    char llvm[PATH_MAX];
    assert_true(intel_private_path(INTEL_PART_COMPILER, "", llvm));
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const struct shell_result *result =
            shell_try("printf '#!/bin/sh\\n%%s\\n' '%s' > clang; chmod +x clang;"
                      "LD_LIBRARY_PATH=\"$LD_LIBRARY_PATH:%s\" CM_CLANG=./clang " BUILD,
                      cases[i][0], llvm);
        assert_int_equal(result->status, 1);
        assert_contains(result->err, cases[i][1]);
    }
}

static void a_back_end_that_fails_is_named_with_the_kernel(void **state)
{
    require_tools();
    char ocloc[PATH_MAX];
    assert_true(intel_private_path(INTEL_PART_COMPILER, "libocloc.so", ocloc));
    setenv("REAL_OCLOC", access(ocloc, F_OK) ? "libocloc.so" : ocloc, true);
    save("k.cm", CM_HEADER "_GENX_MAIN_ void good() {}\n_GENX_MAIN_ void NAME() {}\n");
    const char *line = "CM_OCLOC='" FAKE_BACK_END "' " BUILD " --options -DNAME=";
    assert_contains(shell_try("%ssilent", line)->err,
                    "k.cm:3: error: kernel silent, for skl: Intel's back end failed\n");
    assert_contains(
        shell_try("%scrashing", line)->err,
        "k.cm:3: error: kernel crashing, for skl: Intel's back end crashed (Segmentation fault)\n");
    shell("test ! -e k.isa");
}

static void options_are_accepted_or_refused_by_name(void **state)
{
    require_tools();
    /* The headers need no #include, and have names such as these macros'. */
    save("k.cm", "#if defined(GONE) || values != 1 || count(2) != 3\n#error\n#endif\n" FILL_KERNEL);
    assert_string_equal(shell("cmrt run k.cm --options \"-D GONE -UGONE -DVALUE=\\\"'A'\\\" -O2 -Qxcm "
                              "/mCM_no_debug -Dvalues '-Dcount(n)=n+1'\"" RUN_FILL),
                        "A");
    static const char *const cases[][2] = {
        {"-march=SKL", "-march=SKL is not supported: the platform is"},
        {"-Qxcm_jit_target=gen9", "--platform"},
        {"-Wp,-include,x", "-Wp,-include,x is not supported"},
        {"@file", "@file is not supported"},
        {"\"'-DA=1\n2'\"", "-D must be one line"},
        {"-I", "-I needs a value"},
        {"-DA=\\\"", "not closed"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_contains(shell_try(BUILD " --options %s", cases[i][0])->err, cases[i][1]);
    shell_fails(2, "both tgl and dg1", "cmrt build k.cm -o k.isa --platform tgl,dg1");
    shell_fails(2, "is for one platform", "cmrt build k.cl -o k.isa --platform tgl,skl");
    shell_fails(2, "would overwrite the source", "cmrt build k.cm -o ./k.cm");
}

static void the_depfile_lists_the_headers(void **state)
{
    require_tools();
    save("a $#.h", "#define VALUE 1\n");
    save("k.cm", "#include \"a $#.h\"\n" FILL_KERNEL);
    const char *rules = shell(BUILD " --depfile k.d; cat k.d");
    assert_contains(rules, "k.isa: \\\n  k.cm \\\n");
    assert_contains(rules, "/cm/cm.h \\\n");
    assert_contains(rules, " \\\n  a\\ $$\\#.h \\\n");
    assert_contains(rules, "\na\\ $$\\#.h:\n");
    assert_null(strstr(rules, "headers-that-macros-name"));
    save("k.cm", CM_HEADER "#define NAME \"a $#.h\"\n#include NAME\n" FILL_KERNEL);
    assert_contains(shell(BUILD " --depfile k.d; cat k.d"), "  headers-that-macros-name\n");
}

static void clangd_understands_a_kernel_with_the_flags(void **state)
{
    shell_require("clangd");
    save("k.cm", "#if CM_GENX != 1200\n#error\n#endif\n" FILL_KERNEL);
    const char *check = "clangd --check=k.cm --check-lines=1 2>&1";
    const char *flags = "cmrt build k.cm --platform tgl --options -DVALUE=1 --print-flags";
    assert_int_not_equal(shell_try("%s", check)->status, 0);
    shell("%s > compile_flags.txt; %s; rm compile_flags.txt", flags, check);
    shell("%s --json > compile_commands.json; %s", flags, check);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_tool_is_named_with_its_cure),
        cmocka_unit_test(a_clang_that_fails_without_a_word_is_named),
        cmocka_unit_test(a_back_end_that_fails_is_named_with_the_kernel),
        cmocka_unit_test(options_are_accepted_or_refused_by_name),
        cmocka_unit_test(the_depfile_lists_the_headers),
        cmocka_unit_test(clangd_understands_a_kernel_with_the_flags),
    };
    return cmocka_run_group_tests(tests, set_up_folder, folder_leave);
}
