/* What users' kernels get from `cmrt filter`: passes, chains, tables, further streams and other frames. */
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"
#include "support/video.h"

/*   gray TAGS FRAME...   a stream of such frames
 *   frames               a stream's frames, with spaces between them
 *   numbers SIZE COUNT   its last samples of that size
 *   cl, cm OPTION...     the kernels of this folder, on the interpreter, which has nothing to compile */
#define KERNELS                                                                               \
    "gray() { echo YUV4MPEG2 Cmono $1; printf 'FRAME\\n%%b' \"${@:2}\"; };"                   \
    "frames() { tail -n +3 | sed 's/FRAME$//' | paste -sd' '; };"                             \
    "numbers() { tail -c $(($1 * $2)) | od -An -v -tu$1 | xargs; };"                          \
    "CL='" SOURCE_DIR "/test/filter/kernels.cl'; CM='" SOURCE_DIR "/test/filter/kernels.cm';" \
    "cl() { cmrt filter \"$CL\" --quiet --engine interp \"$@\"; };"                           \
    "cm() { cmrt filter \"$CM\" --quiet --engine interp --block 8x2 \"$@\"; };"

#define expect(expected, command) assert_string_equal(shell(KERNELS command), expected "\n")

static void passes_run_in_order(void **state)
{
    shell_require_compiler();
    expect(
        "30",
        "gray 'W1 H1' '\\5' | cl --kernel add --kernel times --set amount=10 --set factor=2 | numbers 1 1");
    expect("C", "gray 'W1 H1' A | cl --kernel add,amount=5 --kernel add,amount=-3 | frames");
    expect("7", "gray 'W1 H1' A | cl --kernel add,amount=7 --kernel less_original | numbers 1 1");
}

static void letter_case_counts_where_it_tells_arguments_apart(void **state)
{
    shell_require_compiler();
    expect("21", "gray 'W1 H1' A | cl --kernel cased --set K=2 --set k=1 | numbers 1 1");
    expect("21", "gray 'W1 H1' A | cl --kernel cased,K=2,k=1 | numbers 1 1");
    expect("F", "gray 'W1 H1' A | cl --kernel add --kernel add_more --set amount=1 --set AMOUNT=4 | frames");
    expect("B", "gray 'W1 H1' A | cl --kernel add --set Amount=1 | frames");
}

/* Bytes would lose the quarter, and neither they nor words hold what lies above white. */
static void a_pass_has_its_own_format_and_size(void **state)
{
    shell_require_compiler();
    expect("64 65 65 65",
           "for f in u8 u16 f16 f32; do gray 'W1 H1' A |"
           "cl --kernel times,factor=0.25,format=$f --kernel times,factor=4 | tail -c1; done | numbers 1 4");
    expect("A",
           "gray 'W1 H1' A | cl --kernel times,factor=16,format=f32 --kernel times,factor=0.0625 | frames");
    expect("ABBB",
           "gray 'W3 H1' ABC | cl --kernel times,size=2x1 --kernel times --set factor=1 --size 4x1 | frames");
}

static void a_kernel_gets_its_plane_and_frame(void **state)
{
    shell_require_compiler();
    expect("ABC EFG",
           "printf 'YUV4MPEG2 W1 H1\\nFRAME\\nAAAFRAME\\nAAA' | cl --kernel numbered --set by=1,4 | frames");
}

static void a_kernel_gets_each_field_unless_it_wants_both(void **state)
{
    shell_require_compiler();
    expect("122 221 122", "gray 'W1 H3 Ib' AAA | cl --kernel fields | numbers 1 3");
    expect("13 13 13", "gray 'W1 H3 It' AAA | cl --kernel fields --fields together | numbers 1 3");
    expect("YUV4MPEG2 Cmono W1 H1 Ip\nFRAME XA",
           "{ gray 'W1 H1 Im' | sed -n 1p; printf 'FRAME Itii XA\\nA'; } "
           "| cl --kernel invert --fields deinterlace | sed -n 1,2p");
}

static void an_unwritten_pixel_shows_no_earlier_frame(void **state)
{
    shell_require_compiler();
    expect("0 0 0 0 0 255", "gray 'W6 H1' AAAAAA{,,,,,} | cl --kernel one_pixel | numbers 1 6");
}

static void samples_span_0_to_1_at_every_depth(void **state)
{
    shell_require_compiler();
    expect("1023 1022 511 0",
           "gray 'W4 H1 Cmono10' '\\0\\0\\1\\0\\0\\2\\xff\\3' | cl --kernel invert | numbers 2 4");
    expect("4095 4094 0", "gray 'W3 H1 Cmono12' '\\0\\0\\1\\0\\xff\\x0f' | cl --kernel invert | numbers 2 3");
    expect("65534 0", "gray 'W2 H1 Cmono16' '\\1\\0\\xff\\xff' | cl --kernel invert | numbers 2 2");
}

static void other_frames_are_the_present_one_past_the_ends(void **state)
{
    shell_require_compiler();
    expect("A A B C", "gray 'W1 H1' A B C D | cl --kernel earlier | frames");
    expect("B C D D", "gray 'W1 H1' A B C D | cl --kernel later | frames");
    expect("C C D E F G G", "gray 'W1 H1' {A..G} | cl --kernel later --then \"$CL\" --kernel later --then "
                            "\"$CL\" --kernel earlier | frames");
    expect("@ A C", "gray 'W1 H1' ' ' '\\1' '\\2' | cl --kernel running_sum | frames");
    expect("A", "gray 'W1 H1' A | cl --kernel later | frames");
}

static void tables_are_read_and_last(void **state)
{
    shell_require_compiler();
    expect("yx", "printf xyz > 'a, table'; gray 'W2 H1' '\\1\\0' |"
                 "cl --kernel mapped --set 'table=buffer:3,in=a, table' | frames");
    expect("6 l\n108",
           "gray 'W1 H1' A A | cl --kernel tally,range=27x2 --kernel tallied --set state=buffer:4,out=total |"
           "frames; od -An -tu4 total | xargs");
}

static void a_second_streams_last_frame_repeats(void **state)
{
    shell_require_compiler();
    expect("x y y", "gray 'W1 H1' A B C | cl --kernel other --input second=<(gray 'W1 H1' x y) | frames");
    /* The frames of the first stage wait for their successors, but keep their own partners. */
    expect("x y z", "gray 'W1 H1' A B C | cl --kernel later --then \"$CL\" --kernel other"
                    "  --input second=<(gray 'W1 H1' x y z w) | frames");
    shell_fails(1, "has no frames",
                KERNELS "gray 'W1 H1' A | cl --kernel other --input second=<(echo YUV4MPEG2 W1 H1)");
    shell_fails(1, "cannot read missing", KERNELS "cl --kernel other --input second=missing");
    shell_fails(1, "no kernel has an image \"third\"", KERNELS "cl --kernel invert --input third=missing");
    shell_fails(2, "NAME=FILE", KERNELS "cl --kernel other --input second");
}

static void a_chain_equals_a_pipeline_and_moves_each_frame_once(void **state)
{
    shell_require_compiler();
    shell_require("ffmpeg");
    assert_string_equal(
        shell(
            VIDEO KERNELS
            "clip 34x18 yuv420p10 > in; export CM_ENGINE=interp;"
            "cl --kernel times --set factor=0.9 --then \"$CL\" --kernel running_sum --then scale --size 20x9"
            "  --json < in 2>&1 > chained | jq -c '[.frames, .uploads, .downloads]';"
            "cl --kernel times --set factor=0.9 < in | cl --kernel running_sum |"
            "cmrt filter scale --size 20x9 | cmp - chained"),
        "[3,3,3]\n");
}

static void a_cm_kernel_takes_every_format_by_planes(void **state)
{
    shell_require_cm_compiler();
    expect("BCCFGGJKKNOO", "gray 'W3 H1 C444alpha' ABCDEFGHIJKL | cm --kernel shift | frames");
    expect("2 3 3 6 6 9 9", "gray 'W3 H1 C422p10' '\\1\\0\\2\\0\\3\\0\\4\\0\\5\\0\\6\\0\\7\\0' | cm --kernel "
                            "shift | numbers 2 7");
    expect("AAAAABBCC", "gray 'W5 H1 C411' xxxxxxxxx | cm --kernel bytes_only | frames");
    shell_fails(1, "bytes_only is not for samples of 10 bits",
                KERNELS "gray 'W1 H1 Cmono10' | cm --kernel bytes_only");
}

static void a_cm_kernel_of_whole_frames_takes_any_size(void **state)
{
    shell_require_cm_compiler();
    expect("ABCUUVV ABCuuvv", "gray 'W3 H1 C420' ABCUUVV abcuuvv | cm --kernel whole | frames");
    shell_fails(1, "takes only 8-bit 4:2:0 or RGB. The stream is C444 (yuv444p)",
                KERNELS "gray 'W1 H1 C444' | cm --kernel whole");
}

static void a_cm_kernels_table_may_stand_before_its_output(void **state)
{
    shell_require_cm_compiler();
    expect("ab", "printf %%s {a..p} > table;"
                 "gray 'W2 H1' AA | cm --kernel table_first --set table=buffer:16,in=table | frames");
    shell_fails(1, "set table=buffer:BYTES", KERNELS "cm --kernel table_first");
}

static void a_mistake_is_explained(void **state)
{
    static const char *const cases[][2] = {
        {"", "kernels: name one"},
        {"--kernel nothing", "nothing"},
        {"--kernel times", "set factor=VALUE"},
        {"--kernel times --set fatcor=1", "no setting \"fatcor\""},
        {"--kernel times,fatcor=1", "no option or argument \"fatcor=1\""},
        {"--kernel times --set factor=much", "factor: \"much\" is not a number"},
        {"--kernel mapped", "set table=buffer:BYTES"},
        {"--kernel mapped --set table=buffer:4,in=missing", "missing"},
        {"--kernel other", "make it an input"},
        {"--kernel tally --set state=buffer:4", "has no image to write to"},
        {"--kernel invert,format=f32", "makes the result"},
    };
    shell_require_compiler();
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        shell_fails(1, cases[i][1], KERNELS "cl %s", cases[i][0]);
    shell_fails(2, "format must be one of", KERNELS "cl --kernel invert,format=f64");
    shell_fails(2, "needs a file", KERNELS "cl --kernel mapped --set table=buffer:4,in=-");
    shell_fails(2, "there is no filter \"blurr\"", KERNELS "cl --kernel invert --then blurr");
    assert_contains(shell_try("printf '\\nkernel void broken(' > bad.cl; cmrt filter bad.cl")->err,
                    "bad.cl:2:");
}

static void source_gets_its_options(void **state)
{
    shell_require_compiler();
    expect("B",
           "echo 'kernel void k(write_only image2d_t dst) { write_imagef(dst, (int2)0, N / 255.0f); }' > 'my "
           "k.CL';"
           "gray 'W1 H1' A | cmrt filter 'my k.CL' --kernel k,range=1x1 --options -DN=66 --quiet | frames");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_run_in_order),
        cmocka_unit_test(letter_case_counts_where_it_tells_arguments_apart),
        cmocka_unit_test(a_pass_has_its_own_format_and_size),
        cmocka_unit_test(a_kernel_gets_its_plane_and_frame),
        cmocka_unit_test(a_kernel_gets_each_field_unless_it_wants_both),
        cmocka_unit_test(an_unwritten_pixel_shows_no_earlier_frame),
        cmocka_unit_test(samples_span_0_to_1_at_every_depth),
        cmocka_unit_test(other_frames_are_the_present_one_past_the_ends),
        cmocka_unit_test(tables_are_read_and_last),
        cmocka_unit_test(a_second_streams_last_frame_repeats),
        cmocka_unit_test(a_chain_equals_a_pipeline_and_moves_each_frame_once),
        cmocka_unit_test(a_cm_kernel_takes_every_format_by_planes),
        cmocka_unit_test(a_cm_kernel_of_whole_frames_takes_any_size),
        cmocka_unit_test(a_cm_kernels_table_may_stand_before_its_output),
        cmocka_unit_test(a_mistake_is_explained),
        cmocka_unit_test(source_gets_its_options),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
