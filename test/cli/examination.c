/* What run, filter and inspect tell a kernel's author: reports, suppressions, the watch and the profile. */
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"

#include <stdio.h>

#define SPACE " --groups 2x2 --group-size 8x4 "
/* Work items (3, 1) to (18, 8) each read and write one int of a grid that is 20 wide. */
#define TWO_BUGS \
    "cmrt run 'my kernels/grid.cl' two_bugs --check --offset 3x1" SPACE "buffer:704 buffer:712,out=out "
#define SERIES "cmrt run 'my kernels/grid.cl' series" SPACE "buffer:512,in=ramp buffer:512 "
#define ROWS "cmrt run rows.cm rows --threads 4x2 buffer:256,in=ramp256 buffer:256 "

/* It has several kernels and a table, a header, a BOM and CR LF, and its folder has a space. */
static const char grid_source[] =
    "\xEF\xBB\xBF#include \"place.h\"\r\n"
    "constant int weights[] = {3, 5, 7, 11};\r\n"
    "kernel void two_bugs(global const int *in, global int *out)\r\n"
    "{\r\n"
    "    int at = get_global_id(1) * 20 + get_global_id(0);\r\n"
    "    int value = in[at]; // caf\xE9\r\n"
    "    put(out, at, value + weights[at & 3]);\r\n"
    "}\r\n"
    "kernel void series(global const float *in, global float *out)\r\n"
    "{\r\n"
    "    int x = get_global_id(0), at = get_global_id(1) * 16 + x;\r\n"
    "    float sum = in[at];\r\n"
    "    for (int i = 0; i < x % 4; i++)\r\n"
    "        sum = sum * sum + 0.5f;\r\n"
    "    if (x >= 14)\r\n"
    "        out[at] = sum;\r\n"
    "}\r\n"
    "kernel void wild(global ulong *pointers)\r\n"
    "{\r\n"
    "    *(global int *)(pointers[0] + 64) = 1;\r\n"
    "}\r\n"
    "kernel void count(read_only image2d_t from, write_only image2d_t to, global int *n)\r\n"
    "{\r\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\r\n"
    "    write_imagef(to, at, read_imagef(from, at));\r\n"
    "    if (at.x < 6 && at.y == 2)\r\n"
    "        n[at.x / 5] = 1;\r\n"
    "}\r\n";

static const char place_source[] = "void put(global int *to, int at, int value)\n"
                                   "{\n"
                                   "    to[at] = value;\n"
                                   "}\n";

static const char rows_source[] =
    "#include <cm/cm.h>\n"
    "_GENX_MAIN_ void other(SurfaceIndex b) { write(b, 0, vector<int, 8>(1)); }\n"
    "_GENX_MAIN_ void rows(SurfaceIndex from, SurfaceIndex to)\n"
    "{\n"
    "    int at = 32 * (get_thread_origin_x() + 4 * get_thread_origin_y());\n"
    "    vector<float, 8> v;\n"
    "    read(from, at, v);\n"
    "    v *= 2;\n"
    "    write(to, at + 32, v);\n"
    "}\n";

static void store(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static int write_sources(void **state)
{
    float ramp[128];
    for (size_t i = 0; i < ARRAY_SIZE(ramp); i++)
        ramp[i] = (float)i / 4;
    int result = folder_enter(state);
    shell("mkdir 'my kernels'");
    store("my kernels/grid.cl", grid_source, strlen(grid_source));
    store("my kernels/place.h", place_source, strlen(place_source));
    store("rows.cm", rows_source, strlen(rows_source));
    store("ramp", ramp, sizeof ramp);
    store("ramp256", ramp, 256);
    return result;
}

static unsigned count_in(const char *text, const char *part)
{
    unsigned count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* The last row's ints are 163 to 178. `in` ends before 176, and `out` before 178. */
static void a_run_goes_on_and_tells_each_place_once(void **state)
{
    shell_require_compiler();
    const struct shell_result *result = shell_try(TWO_BUGS "--repeat 4");
    assert_int_equal(result->status, 1);
    assert_contains(result->err, "kernel two_bugs, work item (16, 8, 0), instruction at 0x");
    assert_contains(result->err,
                    "(grid.cl:6): out-of-bounds read at offset 704 of argument in, which has 704 bytes "
                    "(15 times)\n    grid.cl:6: int value = in[at]; // caf?\n");
    assert_contains(result->err, "kernel two_bugs, work item (18, 8, 0), instruction at 0x");
    assert_contains(result->err, "offset 712 of argument out, which has 712 bytes (5 times)\n"
                                 "    place.h:3: to[at] = value;\n");
    assert_int_equal(count_in(result->err, "out-of-bounds"), 2);
    assert_contains(result->err, "the checker found 2 mistakes\n");
    assert_string_equal(shell("od -An -td4 -j 704 out | xargs"), "3 5\n");
}

static void a_report_has_findings_and_faults_as_json(void **state)
{
    shell_require_compiler();
    shell_require("jq");
    assert_string_equal(
        shell(TWO_BUGS "--report 'a b.json' 2> /dev/null || jq -c '[.status, .faults], (.findings[] | "
                       "[.kind, .kernel, .work_item, .file, .line, .argument, .offset, .count])' 'a b.json'"),
        "[1,[]]\n"
        "[\"out-of-bounds\",\"two_bugs\",[16,8,0],\"grid.cl\",6,\"in\",704,3]\n"
        "[\"out-of-bounds\",\"two_bugs\",[18,8,0],\"place.h\",3,\"out\",712,1]\n");
    shell_fails(
        1,
        "address 0x40 is in no buffer of this task; the line is \"*(global int *)(pointers[0] + 64) = 1;\"",
        "cmrt run 'my kernels/grid.cl' wild --options -g --engine interp --report r.json" SPACE "buffer:8");
    assert_string_equal(shell("jq -c '.faults[] | [.kind, .kernel, .line, .group]' r.json"),
                        "[\"fault\",\"wild\",20,[0,0,0]]\n");
    assert_string_equal(shell(SERIES "--check --report - | jq -c ."),
                        "{\"status\":0,\"faults\":[],\"findings\":[],\"warnings\":[],\"suppressed\":[]}\n");
    shell_fails(1, "no folder", TWO_BUGS "--report 'no folder/r.json'");
}

static void a_filter_gives_all_its_frames_and_then_fails(void **state)
{
    shell_require_compiler();
    const struct shell_result *result = shell_try(
        "{ echo 'YUV4MPEG2 W32 H8 Cmono'; for i in 1 2 3; do echo FRAME; head -c 256 ramp; done; } > in.y4m;"
        "cmrt filter 'my kernels/grid.cl' --kernel count --set n=buffer:4 --check < in.y4m > out.y4m");
    assert_int_equal(result->status, 1);
    assert_contains(result->err, "work item (5, 2, 0)");
    assert_contains(result->err, "argument n, which has 4 bytes (3 times)");
    shell("cmp <(tail -n +2 in.y4m) <(tail -n +2 out.y4m)");
    shell_fails(2, "which has the video", "cmrt filter blur --report - < in.y4m");
}

static void a_buffer_holds_zeros_unless_it_is_to_be_unwritten(void **state)
{
    shell_require_compiler();
    shell("echo 'kernel void k(global int *sums) { sums[get_global_id(0)] += 1; }' > sums.cl");
    assert_string_equal(
        shell("cmrt run sums.cl k --check --groups 1 --group-size 8 buffer:32 2>&1 > /dev/null"), "");
    const struct shell_result *result =
        shell_try("cmrt run sums.cl k --check --groups 1 --group-size 8 buffer:32,unwritten,out=sums");
    assert_int_equal(result->status, 1);
    assert_contains(result->err,
                    "nothing has written offset 0 of argument sums, which is read at sums.cl:1 (8 times)");
    shell_fails(2, "has no in=", "cmrt run sums.cl k --groups 1 --group-size 8 buffer:32,unwritten,in=sums");
}

static void a_cm_thread_is_named_by_its_position(void **state)
{
    shell_require_cm_compiler();
    const struct shell_result *result = shell_try(ROWS "--check");
    assert_int_equal(result->status, 1);
    assert_contains(result->err, "kernel rows, thread (3, 1), instruction at 0x");
    assert_contains(result->err,
                    "of argument to, which has 256 bytes (1 time)\n    rows.cm:9: write(to, at + 32, v);\n");
}

static void a_suppression_silences_what_it_describes_and_no_more(void **state)
{
    static const struct {
        const char *rules;
        unsigned left;
    } cases[] = {
        {"", 2},
        {"race\nout-of-bounds kernel=two line=6\n* line=7-99\n* file=rid.cl\n* argument=in line=3\n", 2},
        {"out-of-bounds argument=in", 1},
        {"* file=place.h line=1-3 # to[at]\n", 1},
        {"* source='= value;'\r* kernel=series\r", 1},
        {"\xEF\xBB\xBF# known\r\n\r\n  Out-Of-Bounds\tKERNEL = \"two_*\"  \r\n", 0},
    };
    shell_require_compiler();
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        store("my rules", cases[i].rules, strlen(cases[i].rules));
        const struct shell_result *result = shell_try(TWO_BUGS "--suppressions 'my rules'");
        if (count_in(result->err, "out-of-bounds") != cases[i].left || result->status != (cases[i].left != 0))
            fail_msg("with \"%s\": status %d, %s", cases[i].rules, result->status, result->err);
    }
    shell_require("jq");
    assert_string_equal(
        shell("CM_SUPPRESSIONS=<(echo '*') " TWO_BUGS "--report - | jq -c '[.suppressed[].count]'"),
        "[3,1]\n");
}

static void a_bad_suppression_file_is_an_error_that_names_the_line(void **state)
{
    static const char *const cases[][2] = {
        {"race\\r\\n\\r\\nraces",
         "rules:3: a rule starts with a kind, but \"races\" is none of out-of-bounds, "},
        {"race kernel", "rules:1: \"kernel\" is not KEY=VALUE"},
        {"race file=my kernels/a.cl", "a value with spaces needs quotes"},
        {"race colour=red", "the key \"colour\" is none of"},
        {"race kernel=a kernel=b", "kernel is given twice"},
        {"race kernel=", "kernel: it has no value"},
        {"race file=\"a", "file: a quote is not closed"},
        {"race line=9-3", "line: \"9-3\" is not a number, or a range"},
        {"r\\0a\\0", "it must be text in ASCII or UTF-8"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        shell_fails(1, cases[i][1], "printf '%s' > rules; " TWO_BUGS "--suppressions rules", cases[i][0]);
    shell_fails(1, "missing", TWO_BUGS "--suppressions missing");
}

/* Work item (14, 2) reads 46 / 4, and goes twice through the loop. */
static void the_watch_shows_the_values_of_each_line(void **state)
{
    shell_require_compiler();
    const char *watch = shell(SERIES "--watch 14,2 --listing -");
    assert_contains(watch, "watch of kernel series, launch 1, work item (14, 2, 0)\n");
    assert_contains(watch, "grid.cl:12: float sum = in[at];\n");
    assert_contains(watch, "    reads 0x41380000 (11.5) from offset 184 of argument in\n");
    assert_contains(watch, "grid.cl:14: sum = sum * sum + 0.5f;\n    = 132.75");
    assert_contains(watch, "(17623.062) to offset 184 of argument out\n");

    /* Its neighbour in the same hardware thread does neither. */
    watch = shell(SERIES "--watch 'series:(12, 2, 0)@2' --repeat 2 --listing -");
    assert_int_equal(count_in(watch, "watch of kernel"), 1);
    assert_contains(watch, "launch 2, work item (12, 2, 0)");
    assert_int_equal(count_in(watch, "grid.cl:14:") + count_in(watch, "writes"), 0);

    assert_contains(shell("CM_WATCH=14x2 CM_INSTRUCTIONS=1 " SERIES "2>&1 | grep ' mad '"), "= 132.75\n");
}

static void the_watch_shows_a_cm_threads_vectors(void **state)
{
    shell_require_cm_compiler();
    const char *watch = shell(ROWS "--watch 1,1 --listing -");
    assert_contains(watch, "thread (1, 1)\n");
    assert_contains(watch, "rows.cm:8: v *= 2;\n    = {20.0, 20.5, 21.0, 21.5, 22.0, 22.5, 23.0, 23.5}\n");
    assert_contains(watch, "} to offset 192 of argument to\n");
}

static void a_watch_that_finds_nothing_says_so(void **state)
{
    shell_require_compiler();
    assert_contains(shell(SERIES "--watch 16 2>&1"), "no launch has a work item, thread or group (16, 0, 0)");
    assert_contains(shell(SERIES "--watch serie:1 2>&1"), "no kernel named serie has run");
    shell_fails(2, "is not [KERNEL:]X", SERIES "--watch 1,2,3,4");
    shell_fails(2, "is not [KERNEL:]X", SERIES "--watch -1");
    shell_fails(1, "CM_WATCH", "CM_WATCH=here " SERIES);
    shell_fails(2, "go with --watch or --profile", SERIES "--instructions");
}

/* Of the 128 work items, all read 4 bytes, and 16 write them. Those are a quarter of the lanes of their
 * threads. */
static void the_profile_counts_lanes_and_bytes(void **state)
{
    shell_require_compiler();
    shell(SERIES "--profile --repeat 2 --listing profile");
    assert_contains(shell("cat profile"), "profile of kernel series: 3 launches");
    assert_string_equal(
        shell("awk '$7 ~ /^(grid.cl:1[26]:|total)/ { print $7, $7 == \"total\" ? \"\" : $4, $5, $6 }' "
              "profile"),
        "grid.cl:12: 100.0% 1536 0\ngrid.cl:16: 25.0% 0 192\ntotal  1536 192\n");

    shell_require_cm_compiler();
    assert_string_equal(shell("CM_PROFILE=1 CM_LISTING=counts " ROWS "--instructions;"
                              "awk '/block write of 32 bytes to argument to/ { print $1, $5, $6 }' counts"),
                        "8 0 256\n");
}

static void a_listing_has_the_source_and_spells_out_messages(void **state)
{
    shell_require_compiler();
    const char *listing = shell("cmrt inspect 'my kernels/grid.cl' --disassemble --device virtual:skl");
    assert_contains(listing, "\n// place.h:3: to[at] = value;\n/* 0x");
    assert_contains(listing, " // scattered write of 4 bytes for each lane to argument out\n");
    assert_contains(listing, "\n// grid.cl:25: write_imagef(to, at, read_imagef(from, at));\n");
    assert_contains(listing, " // typed write of rgba to argument to\n");
    assert_contains(listing, " // end of thread\n");

    shell_require_cm_compiler();
    shell_require("jq");
    assert_string_equal(shell("cmrt inspect rows.cm rows --disassemble --json | jq -r '.kernels[0].code[] | "
                              "select(.message) | \"\\(.line) \\(.source) \\(.message)\"'"),
                        "7 read(from, at, v); block read of 32 bytes from argument from\n"
                        "9 write(to, at + 32, v); block write of 32 bytes to argument to\n"
                        "10 } end of thread\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_goes_on_and_tells_each_place_once),
        cmocka_unit_test(a_report_has_findings_and_faults_as_json),
        cmocka_unit_test(a_filter_gives_all_its_frames_and_then_fails),
        cmocka_unit_test(a_buffer_holds_zeros_unless_it_is_to_be_unwritten),
        cmocka_unit_test(a_cm_thread_is_named_by_its_position),
        cmocka_unit_test(a_suppression_silences_what_it_describes_and_no_more),
        cmocka_unit_test(a_bad_suppression_file_is_an_error_that_names_the_line),
        cmocka_unit_test(the_watch_shows_the_values_of_each_line),
        cmocka_unit_test(the_watch_shows_a_cm_threads_vectors),
        cmocka_unit_test(a_watch_that_finds_nothing_says_so),
        cmocka_unit_test(the_profile_counts_lanes_and_bytes),
        cmocka_unit_test(a_listing_has_the_source_and_spells_out_messages),
    };
    return cmocka_run_group_tests(tests, write_sources, folder_leave);
}
