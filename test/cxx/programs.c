/* Whole programs, built as their authors would build them: from an installed library, with pkg-config alone.
 */
#include "support/corpus.h"
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"

#define WARNINGS "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror"
#define SETTINGS "export PKG_CONFIG_PATH=$PWD/pc LD_LIBRARY_PATH=$PWD/lib CM_DEVICE=virtual:skl;"
#define BUILD(compiler, source)                                                                           \
    SETTINGS "eval \"flags=($(pkg-config --cflags --libs libcmrt))\";" compiler " " SANITIZE " " WARNINGS \
             " " source " \"${flags[@]}\" -o program;"

/* The prefix has a space in it, and is not the one that the build was set up for. */
static int install(void **state)
{
    if (folder_enter(state))
        return -1;
    shell("meson install -C '" BUILD_DIR "' --no-rebuild --quiet --destdir \"$PWD/root\";"
          "mv 'root" PREFIX "' 'a prefix'; ln -s 'a prefix/" LIBDIR "' lib; mkdir pc;"
          "sed \"s|^prefix=.*|prefix=${PWD// /\\\\\\\\ }/a\\\\\\\\ prefix|\" lib/pkgconfig/libcmrt.pc > "
          "pc/libcmrt.pc");
    return 0;
}

static void c_needs_only_the_header_and_pkg_config(void **state)
{
    shell("echo '#include <cm_rt.h>\nint main(void) { return puts(cm_version()) < 0; }' > version.c");
    shell(
        BUILD(C_COMPILER " -std=c99", "version.c") "test $(./program) = $(pkg-config --modversion libcmrt)");
}

static void the_version_macros_name_the_release(void **state)
{
    shell("echo '#include <cm_rt.h>\n"
          "#if CM_RT_VERSION >= CM_RT_MAKE_VERSION(2, 0, 0) && CM_RT_VERSION < CM_RT_MAKE_VERSION(3, 0, 0)\n"
          "int main(void) { return printf(\"%%d.%%d.%%d\", CM_RT_VERSION_MAJOR, CM_RT_VERSION_MINOR, "
          "CM_RT_VERSION_PATCH) < 0; }\n#endif' > macros.c");
    shell(BUILD(C_COMPILER " -std=c99", "macros.c") "test $(./program) = $(pkg-config --modversion libcmrt)");
}

static void cxx_can_take_the_c_api_alone(void **state)
{
    /* The first line is as in X11's Xmd.h. */
    shell("echo 'typedef unsigned char BOOL;\n#define CM_C_API_ONLY\n#include <cm_rt.h>\n"
          "int main() { return puts(cm_version()) < 0; }' > alone.cpp");
    shell(BUILD(CXX_COMPILER " -std=c++11", "alone.cpp") "./program");
}

static void the_old_client_runs(void **state)
{
    assert_string_equal(
        shell(BUILD(CXX_COMPILER " -std=c++98 -O2",
                    "'" SOURCE_DIR "/test/cxx/old_client.cpp'") "./program '" TEST_KERNEL_DIR "'"),
        "done\n");
}

static void the_new_client_runs(void **state)
{
    assert_string_equal(
        shell(BUILD(CXX_COMPILER " -std=c++20",
                    "'" SOURCE_DIR "/test/cxx/new_client.cpp'") "./program '" TEST_KERNEL_DIR "'"),
        "done\n");
}

static void the_example_lessens_noise(void **state)
{
    corpus_require();
    shell("cmrt extract libmfxhw64.so.1 kernels");
    assert_string_equal(
        shell(BUILD(CXX_COMPILER " -std=c++11",
                    "'" SOURCE_DIR
                    "/examples/classes.cpp'") "./program kernels/sd_gen9.isa | awk '{ noise[NR] = $3 } END { "
                                              "print (noise[1] > 4 && noise[2] < 2.5) }'"),
        "1\n");
}

static void a_first_program_needs_no_gpu_display_or_compiler(void **state)
{
    shell(BUILD(CXX_COMPILER " -std=c++14", "'" SOURCE_DIR "/test/cxx/first_program.cpp'"));
    assert_string_equal(shell("env -i LD_LIBRARY_PATH=\"$PWD/lib\" ./program"), "the picture came back\n");
}

/* The installed command compiles the kernel, with the installed headers. Changing a header builds it again.
 */
static void build_the_embedded_example(const char *tool, const char *set_up, const char *build)
{
    shell_require(tool);
    shell_require_cm_compiler();
    assert_string_equal(
        shell(SETTINGS "PATH=\"$PWD/a prefix/bin:$PATH\"; export CFLAGS='" SANITIZE "' CM_ENGINE=interp;"
                       "cp -r '" SOURCE_DIR
                       "/examples/embedded' '%1$s example'; cd '%1$s example'; %2$s > log;"
                       "%3$s > log; build/square; sed -i s/16/8/ square.h; %3$s > log; build/square;"
                       "CM_CLANG=none build/square; %3$s > log; test $(grep -c square_isa log) = 0",
              tool, set_up, build),
        "63 squared is 3969\n31 squared is 961\n31 squared is 961\n");
}

static void meson_embeds_a_kernel(void **state)
{
    build_the_embedded_example("meson", "meson setup build", "meson compile -C build");
}

static void cmake_embeds_a_kernel(void **state)
{
    build_the_embedded_example("cmake", "cmake -G Ninja -B build", "cmake --build build");
}

static void clang_has_no_warning(void **state)
{
    shell_require(CLANG);
    shell(SETTINGS "eval \"flags=($(pkg-config --cflags libcmrt))\"; cd '" SOURCE_DIR "/test/cxx';"
                   "check() { " CLANG " -fsyntax-only " WARNINGS " \"${flags[@]}\" \"$@\"; };"
                   "check -std=c++98 old_client.cpp; check -std=c++20 new_client.cpp");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_needs_only_the_header_and_pkg_config),
        cmocka_unit_test(the_version_macros_name_the_release),
        cmocka_unit_test(cxx_can_take_the_c_api_alone),
        cmocka_unit_test(the_old_client_runs),
        cmocka_unit_test(the_new_client_runs),
        cmocka_unit_test(the_example_lessens_noise),
        cmocka_unit_test(a_first_program_needs_no_gpu_display_or_compiler),
        cmocka_unit_test(meson_embeds_a_kernel),
        cmocka_unit_test(cmake_embeds_a_kernel),
        cmocka_unit_test(clang_has_no_warning),
    };
    return cmocka_run_group_tests(tests, install, folder_leave);
}
