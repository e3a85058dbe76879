/* Where a CM build's messages point, and how they read. */
#include "source.h"

/* Without the command's own last line, which repeats the first error. */
static const char *messages(int status, const char *text, const char *arguments)
{
    require_tools();
    save("k.cm", text);
    const struct shell_result *result =
        shell_try("cmrt build k.cm -o k.isa %s 2>&1 | sed '/^cmrt: /d'", arguments);
    assert_int_equal(result->status, status);
    return result->out;
}

static void an_assertion_in_the_header_is_an_error_at_the_users_line(void **state)
{
    save("twice.h", "template <int N> void odd(vector<float, N> v) { v = v & 1; }\n");
    const char *text =
        messages(1,
                 CM_HEADER "#include \"twice.h\"\n"
                           "_GENX_MAIN_ void k(vector<float, 4> four, vector<int, 8> eight) {\n"
                           "    odd(four);\n"
                           "    eight + four; // k.cm:1:1: error: only a comment\n"
                           "}\n",
                 "--platform skl,tgl");
    /* Their order depends on when clang instantiates what. */
    const char *direct = "k.cm:5:11: error: the operands have different numbers of elements\n"
                         "    eight + four; // k.cm:1:1: error: only a comment\n"
                         "          ^\n";
    const char *nested =
        "./twice.h:1:55: error: the operands of & must be integers\n"
        "template <int N> void odd(vector<float, N> v) { v = v & 1; }\n"
        "                                                      ^\n"
        "k.cm:4:5: note: in instantiation of function template specialization 'odd<4>' requested here\n"
        "    odd(four);\n"
        "    ^\n";
    assert_contains(text, direct);
    assert_contains(text, nested);
    assert_int_equal(strlen(text), strlen(direct) + strlen(nested));
}

static void types_are_spelt_as_in_the_source(void **state)
{
    const char *text = messages(1,
                                CM_HEADER "_GENX_MAIN_ void k(matrix<uchar, 2, 4> m, SurfaceIndex s) {\n"
                                          "    int *p = m;\n"
                                          "    m.row(0).nothing();\n"
                                          "}\n",
                                "--platform skl");
    assert_contains(text, "k.cm:3:10: error: no viable conversion from 'matrix<uchar, 2, 4>' to 'int *'\n");
    assert_contains(text, "k.cm:4:14: error: no member named 'nothing' in 'vector_ref<unsigned char, 4>'\n");
    assert_false(strstr(text, "__cm") || strstr(text, "/cm/") || strstr(text, "note:"));
}

static void a_call_that_matches_nothing_lists_the_librarys_forms(void **state)
{
    const char *text = messages(1,
                                "_GENX_MAIN_ void k(vector<float, 8> v, SurfaceIndex s) {\n"
                                "    cm_sqrt();\n"
                                "    read(s, v);\n"
                                "    v.select<2, 1, 2, 1>();\n"
                                "}\n",
                                "--platform skl");
    assert_contains(text, "^~~~~~~\nnote: the library has\n    cm_sqrt(a, int flags = 0)\n"
                          "k.cm:3:5: error: no matching function for call to 'read'\n");
    assert_contains(text, "\n    read(SurfaceIndex surface, int x, int y, block)\n");
    assert_contains(text, "\n    select<Count, Stride = 1>(int first = 0)\n");
    assert_false(strstr(text, "raw<") || strstr(text, "__cm") || strstr(text, "/cm/"));
}

static void an_error_of_the_lowering_has_its_line_and_caret(void **state)
{
    const char *text = messages(
        1,
        "\xEF\xBB\xBF#include <cm/cm.h>\r\n_GENX_MAIN_ void k(SurfaceIndex s, vector<int, 8> v) {\r\n"
        "\t/* \xC3\xA9 */ write(s, 0, v.select<4, 1>(6));\r\n}\r\n",
        "--platform skl");
    assert_contains(text, "k.cm:3:25: error: select is out of range");
    assert_contains(text, "\n\t/* \xC3\xA9 */ write(s, 0, v.select<4, 1>(6));\n\t                      ^\n");
}

static void a_message_is_shown_once_and_names_a_platform_that_fails_alone(void **state)
{
    assert_string_equal(
        messages(1, CM_HEADER "#warning all\n#ifdef CM_GEN8\n#error one\n#endif\n_GENX_MAIN_ void k() {}\n",
                 "--platform skl,bdw"),
        "k.cm:2:2: warning: all [-W#warnings]\n#warning all\n ^\n"
        "k.cm:4:2: error: one\n#error one\n ^\n"
        "note: that is the build for bdw; the one for skl succeeds, and --platform chooses\n");
}

/* The two halves hold 5 KiB together, and the registers 4. */
static const char spilling[] = CM_HEADER "_GENX_MAIN_ void swap(SurfaceIndex s) {\n"
                                         "    vector<uint, 640> low, high;\n"
                                         "    read(s, 0, low);\n"
                                         "    read(s, sizeof low, high);\n"
                                         "    write(s, 0, high);\n"
                                         "    write(s, sizeof low, low);\n"
                                         "}\n";

static void a_spill_is_a_warning_and_gets_its_memory(void **state)
{
    assert_contains(messages(0, spilling, "--platform skl"),
                    "k.cm:2: warning: kernel swap does not fit the registers of skl, and spills ");
    shell("head -c 5120 /dev/urandom > in; cmrt run k.isa swap --threads 1x1 buffer:5120,in=in,out=out;"
          "{ tail -c 2560 in; head -c 2560 in; } | cmp - out");
    assert_contains(messages(1, spilling, "--platform skl --options -Werror"),
                    "k.cm:2: error: kernel swap does not");
    assert_string_equal(messages(0, spilling, "--platform skl --options '-Werror -Wno-spill'"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_assertion_in_the_header_is_an_error_at_the_users_line),
        cmocka_unit_test(types_are_spelt_as_in_the_source),
        cmocka_unit_test(a_call_that_matches_nothing_lists_the_librarys_forms),
        cmocka_unit_test(an_error_of_the_lowering_has_its_line_and_caret),
        cmocka_unit_test(a_message_is_shown_once_and_names_a_platform_that_fails_alone),
        cmocka_unit_test(a_spill_is_a_warning_and_gets_its_memory),
    };
    return cmocka_run_group_tests(tests, set_up_folder, folder_leave);
}
