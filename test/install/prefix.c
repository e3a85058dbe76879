/* What `meson install` gives, after the prefix has been moved. */
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"

#define LIBRARY "'moved here/" LIBDIR "/libcmrt.so.2'"
#define CMRT "'moved here/bin/cmrt'"

static int install(void **state)
{
    if (folder_enter(state) || unsetenv("LD_LIBRARY_PATH")) /* Meson points that at the build */
        return -1;
    shell("meson install -C '" BUILD_DIR "' --no-rebuild --quiet --destdir \"$PWD/root\"; mv 'root" PREFIX
          "' 'moved here';"
          "printf 'YUV4MPEG2 W4 H2\\nFRAME\\nAAAAAAAABBCC' > flat.y4m");
    return 0;
}

static void the_library_exports_only_versioned_cm_symbols(void **state)
{
    assert_string_equal(shell("nm -D --defined-only " LIBRARY " | awk '$2 != \"A\" { print $3 }' |"
                              "sed 's/^cm_[a-z0-9_]*@@CMRT_[0-9.]*$/good/' | sort -u"),
                        "good\n");
}

static void the_filter_library_exports_only_its_api(void **state)
{
    assert_string_equal(shell("nm -D --defined-only 'moved here/" LIBDIR
                              "/libcmrt-video.so.2' | cut -d' ' -f3 | cut -c-9 | uniq"),
                        "cm_video_\n");
    assert_contains(
        shell("PKG_CONFIG_PATH='moved here/" LIBDIR "/pkgconfig' pkg-config --libs libcmrt-video"),
        "-lcmrt-video -lcmrt");
}

static void the_library_is_thin(void **state)
{
    if (SANITIZED) {
        print_message("# a sanitizer makes it larger\n");
        skip();
    }
    assert_in_range(strtol(shell("strip -o stripped " LIBRARY "; stat -c %%s stripped"), NULL, 10), 1,
                    400 * 1024);
    assert_string_equal(shell("ldd " LIBRARY " | sed -n '/LLVM\\|stdc++/p'"), "");
}

static void the_command_finds_its_parts_in_the_prefix(void **state)
{
    shell("LD_DEBUG=libs LD_DEBUG_OUTPUT=loaded " CMRT " filter denoise < flat.y4m | cmp - flat.y4m;"
          "cat loaded.* > all; grep -q 'moved here.*libcmrt-vgpu' all; test $(grep -cF '" BUILD_DIR
          "' all) = 0;" CMRT " filter median < flat.y4m | cmp - flat.y4m; grep -q '^.TH CMRT 1' 'moved "
          "here/share/man/man1/cmrt.1'");
}

/* The prefix has a space, at which LD_PRELOAD would split. */
static void the_node_is_preloaded_from_the_prefix(void **state)
{
    assert_contains(shell(CMRT " node -- " CMRT " devices"), "/dev/dri/renderD128");
}

static void the_plugins_find_the_library(void **state)
{
    shell("shopt -s nullglob; for plugin in 'moved here'/{lib/frei0r-1," LIBDIR "/gstreamer-1.0}/*.so; do"
          "  ldd \"$plugin\" | grep 'libcmrt.so.2 => .*moved here'; done");
}

static void the_stand_in_is_taken_only_from_its_own_folder(void **state)
{
    if (!HAVE_STAND_IN) {
        print_message("# the stand-in is not built\n");
        skip();
    }
    assert_string_equal(shell("find 'moved here' -name 'libigfxcmrt*' -printf '%%h\\n' | sort -u"),
                        "moved here/" LIBDIR "/cmrt/igfxcmrt\n");
    assert_string_equal(shell(C_COMPILER " " SANITIZE " -o opens '" SOURCE_DIR
                                         "/test/install/opens_igfxcmrt.c';"
                                         "LD_LIBRARY_PATH=\"$PWD/moved here/" LIBDIR
                                         "/cmrt/igfxcmrt\" CM_DEVICE=virtual ./opens"),
                        "version 702\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_library_exports_only_versioned_cm_symbols),
        cmocka_unit_test(the_library_is_thin),
        cmocka_unit_test(the_filter_library_exports_only_its_api),
        cmocka_unit_test(the_command_finds_its_parts_in_the_prefix),
        cmocka_unit_test(the_node_is_preloaded_from_the_prefix),
        cmocka_unit_test(the_plugins_find_the_library),
        cmocka_unit_test(the_stand_in_is_taken_only_from_its_own_folder),
    };
    return cmocka_run_group_tests(tests, install, folder_leave);
}
