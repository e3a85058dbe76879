/* cmrt install-compiler and install-libmfx, and the private folder that they fill. No test downloads. */
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"
#include "util/intel_files.h"

#include <stdlib.h>

static void the_script_and_the_library_agree_on_the_folder(void **state)
{
    static const char *const variables[] = {"HOME", "XDG_DATA_HOME", "CM_INTEL_DIR"};
    static const char *const folders[] = {"my HOME/.local/share/cmrt/intel", "my XDG_DATA_HOME/cmrt/intel",
                                          "my CM_INTEL_DIR"};
    unsetenv("XDG_DATA_HOME");
    unsetenv("CM_INTEL_DIR");
    for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
        char value[32], path[PATH_MAX];
        snprintf(value, sizeof value, "my %s", variables[i]);
        setenv(variables[i], value, 1);
        assert_string_equal(shell("'" SOURCE_DIR "/scripts/install-intel' --folder | tr -d '\\n'"),
                            folders[i]);
        assert_true(intel_private_path(INTEL_PART_LIBMFX, INTEL_LIBMFX, path));
        assert_string_equal(
            path, shell("printf '%s/libmfx/usr/lib/x86_64-linux-gnu/" INTEL_LIBMFX "'", folders[i]));
    }
}

static void libmfx_is_found_where_the_loader_would_find_it(void **state)
{
    assert_string_equal(shell("mkdir 'my lib'; touch 'my lib/" INTEL_LIBMFX "'; unset CM_MFX_LIBRARY;"
                              "LD_LIBRARY_PATH='my lib' cmrt devices --json | jq -r .libmfx.library"),
                        "my lib/" INTEL_LIBMFX "\n");
}

/* The mirror is a folder of the test's own, with a libmfx1 that apt would take if it asked for no signature.
 */
static void a_mirror_without_debians_signature_is_refused(void **state)
{
    shell_require("apt-get");
    shell("arch=$(dpkg --print-architecture); list=main/binary-$arch/Packages; mkdir -p package/DEBIAN;"
          "mkdir -p mirror/dists/bookworm/${list%%/*};"
          "printf '%%s\\n' 'Package: libmfx1' 'Version: 1' \"Architecture: $arch\" 'Maintainer: none' "
          "'Description: none' > package/DEBIAN/control; dpkg-deb --build package mirror/libmfx1.deb;"
          "describe() { echo \"$(sha256sum < $1 | head -c 64)$2$(stat -c %%s $1)\"; };"
          "{ cat package/DEBIAN/control; echo 'Filename: libmfx1.deb';"
          "echo \"SHA256: $(describe mirror/libmfx1.deb $'\\nSize: ')\"; } > mirror/dists/bookworm/$list;"
          "cd mirror/dists/bookworm; printf '%%s\\n' 'Codename: bookworm' \"Date: $(date -Ru)\" "
          "\"Architectures: $arch\" 'Components: main' SHA256: \" $(describe $list ' ') $list\" > Release");
    const struct shell_result *result =
        shell_try("CM_INTEL_DIR='new intel' DEBIAN_MIRROR=\"file:$PWD/mirror\" cmrt install-libmfx");
    assert_int_equal(result->status, 1);
    assert_contains(result->err, "is not signed");
    assert_string_equal(shell("ls -A 'new intel'"), "");
}

static void a_folder_of_the_users_is_left_alone(void **state)
{
    shell("mkdir -p mine/compiler; echo text > mine/compiler/notes");
    shell_fails(1, "holds other files", "CM_INTEL_DIR=mine cmrt install-compiler");
    assert_string_equal(shell("cat mine/compiler/notes"), "text\n");
}

static void devices_names_each_platforms_compiler_or_the_cure(void **state)
{
    assert_string_equal(
        shell("CM_OCLOC=missing.so cmrt devices --json | jq -r '.compilers[] |"
              "select(.input == \"OpenCL C\" and (.detail | contains(\"unset CM_OCLOC\")) and "
              "(.available | not)) | .platform' | xargs"),
        "bdw skl icl tgl glk\n");
    shell_require_compiler();
    assert_string_equal(
        shell("cmrt devices | grep -cE '^OpenCL C for ... +/.*libocloc.*\\.so [0-9]+\\.[0-9]+'"), "5\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_names_each_platforms_compiler_or_the_cure),
        cmocka_unit_test(libmfx_is_found_where_the_loader_would_find_it),
        cmocka_unit_test(a_mirror_without_debians_signature_is_refused),
        cmocka_unit_test(a_folder_of_the_users_is_left_alone),
        /* Last, since it changes HOME. */
        cmocka_unit_test(the_script_and_the_library_agree_on_the_folder),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
