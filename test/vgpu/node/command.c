/* `cmrt node` as a user sees it. */
#include "support/folder.h"
#include "support/node.h"
#include "support/shell.h"

static void the_node_is_there_for_the_whole_process_tree(void **state)
{
    assert_string_equal(
        shell("cmrt node -- sh -c \"sh -c 'stat -c %%F,%%t:%%T /dev/dri/card0 " NODE_PATH "'\""),
        "character special file,e2:0\ncharacter special file,e2:80\n");
    assert_string_equal(shell("cmrt node -- ls /dev/dri"), "by-path\ncard0\nrenderD128\n");
}

static void the_platform_comes_from_the_option_or_the_variable(void **state)
{
#define SHOW_ID " -- cat /sys/class/drm/renderD128/device/device"
    assert_string_equal(shell("env -u CM_DEVICE cmrt node" SHOW_ID), "0x1912\n");
    assert_string_equal(shell("cmrt node --device VIRTUAL:Tgl" SHOW_ID), "0x9a49\n");
    assert_string_equal(shell("CM_DEVICE=virtual:bdw cmrt node" SHOW_ID), "0x1616\n");
}

static void our_runtime_takes_the_node_with_the_settings(void **state)
{
    const char *devices = shell("CM_DEVICE=virtual:icl cmrt node -- cmrt devices | grep default");
    assert_contains(devices, NODE_PATH);
    assert_contains(devices, "Gen11");
    assert_string_equal(
        shell("cmrt node --engine interp --jobs 3 --timeout 70 -- printenv CM_ENGINE CM_JOBS CM_TIMEOUT_MS"),
        "interp\n3\n70\n");
}

static void the_status_is_the_commands(void **state)
{
    assert_int_equal(shell_try("cmrt node -- sh -c 'exit 42'")->status, 42);
    assert_string_equal(shell("cmrt node -- sh -c 'kill -TERM $$' || echo $?"), "143\n");
    assert_string_equal(shell("cmrt node -- printf '%%s|' 'a b' '$x' --help"), "a b|$x|--help|");
}

static void nothing_is_left_behind_even_after_a_signal(void **state)
{
    assert_string_equal(
        shell("export TMPDIR=\"$PWD/a b\"; mkdir \"$TMPDIR\"; mkfifo started;"
              "cmrt node -- sh -c 'echo x > /etc/igfx_user_feature_test; echo; exec sleep 60' > started &"
              "read < started; ls \"$TMPDIR\" | wc -l; kill $!; wait $! || echo $?;"
              "ls \"$TMPDIR\" | wc -l; test ! -e /etc/igfx_user_feature_test"),
        "1\n143\n0\n");
}

static void bad_usage_is_refused(void **state)
{
    shell_fails(2, "virtual:tgl", "cmrt node --device virtual:hsw -- true");
    shell_fails(2, "cannot show", "cmrt node --device " NODE_PATH " -- true");
    shell_fails(1, "cannot run no-such-program", "cmrt node -- no-such-program");
    shell_fails(1, "CM_JOBS", "CM_JOBS=many cmrt node -- true");
    shell_fails(1, "TMPDIR", "TMPDIR=missing cmrt node -- true");
    assert_int_equal(shell_try("cmrt node")->status, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_node_is_there_for_the_whole_process_tree),
        cmocka_unit_test(the_platform_comes_from_the_option_or_the_variable),
        cmocka_unit_test(our_runtime_takes_the_node_with_the_settings),
        cmocka_unit_test(the_status_is_the_commands),
        cmocka_unit_test(nothing_is_left_behind_even_after_a_signal),
        cmocka_unit_test(bad_usage_is_refused),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
