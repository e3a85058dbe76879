/* What a y4m header says of its frames is obeyed, and updated. */
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"
#include "support/video.h"

#include <stdlib.h>
#include <string.h>

/*   bytes COUNT   the last bytes of standard input, as numbers */
#define BYTES "bytes() { tail -c $1 | od -An -v -tu1 | xargs; };"
#define STRIPES "$(printf 'ddAA%%.0s' 1 2 3 4)"

static void fields_stay_apart(void **state)
{
    shell("printf 'YUV4MPEG2 W2 H8 It Cmono\\nFRAME\\n%%s' " STRIPES " > in");
    assert_string_equal(
        shell("for f in median blur 'scale --size 2x4' 'scale --size 2x10 --method lanczos'; do"
              "  cmrt filter $f --quiet < in | tail -c 4; done"),
        "ddAAddAAddAAddAA");
    assert_string_equal(shell("cmrt filter median --fields together --quiet < in | tail -c 6"), "ddAAAA");
}

static void a_mixed_stream_has_each_frames_own_interlacing(void **state)
{
    assert_string_equal(shell("{ echo YUV4MPEG2 W2 H8 Im Cmono; printf 'FRAME %%s\\n%%s' Itii " STRIPES
                              " I1pp " STRIPES "; } |"
                              "cmrt filter median --quiet"),
                        "YUV4MPEG2 W2 H8 Im Cmono\nFRAME Itii\nddAAddAAddAAddAAFRAME I1pp\nddddAAddAAddAAAA");
}

static void scale_keeps_the_pictures_shape(void **state)
{
    static const char *const cases[][3] = {
        {"W720 H576 A64:45", "1024x576", "W1024 H576 A1:1"},
        {"W1920 H1080 A1:1", "720x480", "W720 H480 A32:27"},
        {"W64 H32 A20:22", "32x16", "W32 H16 A10:11"},
        {"W64 H32 A0:0", "32x32", "W32 H32 A0:0"},
        {"W64 H32", "32x32", "W32 H32"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        shell("echo YUV4MPEG2 %s XYZ | cmrt filter scale --size %s | cmp - <(echo YUV4MPEG2 %s XYZ)",
              cases[i][0], cases[i][1], cases[i][2]);
}

/* Chroma is a ramp of the position in luma samples, so after scaling it must be that of the new position. */
static void scale_leaves_chroma_at_its_site(void **state)
{
    static const struct {
        const char *tag, *across, *down;
    } cases[] = {
        {"420jpeg", "60 100", "60 100"}, {"420mpeg2", "55 95", "60 100"}, {"420paldv", "55 95", "55 95"}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        for (int down = 0; down < 2; down++) {
            /* Eight samples of 10, 30, 50 and so on become four. Their middle two are clear of the edges. */
            const char *got =
                shell(BYTES "{ echo YUV4MPEG2 %s C%s; printf 'FRAME\\n%%032d' 0;"
                            "  printf '\\x0a\\x1e\\x32\\x46\\x5a\\x6e\\x82\\x96%%.0s' u v; } |"
                            "cmrt filter scale --size %s --quiet | bytes 3 | cut -d' ' -f1,2 | tr -d '\\n'",
                      down ? "W2 H16" : "W16 H2", cases[i].tag, down ? "2x8" : "8x2");
            assert_string_equal(got, down ? cases[i].down : cases[i].across);
        }
}

static void extreme_factors_keep_a_flat_picture(void **state)
{
    assert_string_equal(
        shell(BYTES "flat() { echo YUV4MPEG2 W$1 H$2 Cmono; echo FRAME; head -c $(($1 * $2)) /dev/zero |"
                    "  tr '\\0' '\\310'; };"
                    "for m in bilinear lanczos; do"
                    "  flat 1920 1080 | cmrt filter scale --size 1x1 --method $m --quiet | bytes 1;"
                    "  flat 1 1 | cmrt filter scale --size 16384x2 --method $m --quiet |"
                    "  cmp - <(flat 16384 2); done"),
        "200\n200\n");
}

static void color_starts_from_the_matrix_that_the_stream_has(void **state)
{
    shell_require("ffmpeg");
    shell(VIDEO "clip 32x16 yuv444p > in; cmrt filter color --to 2020 --then color --to 709 < in > chained;"
                "cmrt filter color --to 2020 < in | cmrt filter color --from 2020 --to 709 | cmp - chained;"
                "cmrt filter color --to 601 < in | cmp - in");
}

/* In the full range luma has as many steps as chroma: a Cb of 64 above gray lowers it by 7.6, and else
 * by 7.4. */
static void color_obeys_the_range(void **state)
{
    assert_string_equal(
        shell(BYTES "for range in FULL LIMITED; do"
                    "  printf 'YUV4MPEG2 W1 H1 C444 XCOLORRANGE=%%s\\nFRAME\\n\\x80\\xc0\\x80' $range |"
                    "  cmrt filter color --quiet | bytes 3 | cut -d' ' -f1; done"),
        "120\n121\n");
}

static void the_pixel_format_is_read_as_ffmpeg_reads_it(void **state)
{
    static const char *const tags[] = {
        "",          "XYSCSS=422", "XYSCSS=444P10", "XYSCSS=422 C444", "C411 XYSCSS=444", "XYSCSS=unknown",
        "C420p10le", "Cmono9 I?"};
    shell_require("ffmpeg");
    for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
        shell(VIDEO "header() { echo 'YUV4MPEG2 W4 H4 F25:1 %s'; };"
                    "size=$({ header; echo FRAME; head -c 96 /dev/zero; } | ff -v fatal -i - -frames 1 -f "
                    "rawvideo - | wc -c);"
                    "{ header; for i in 1 2; do echo FRAME; head -c $size /dev/zero; done; } > in;"
                    "cmrt filter median < in | cmp - in",
              tags[i]);
    shell_fails(1, "interlacing must be", "echo YUV4MPEG2 W4 H4 Ix | cmrt filter median");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_stay_apart),
        cmocka_unit_test(a_mixed_stream_has_each_frames_own_interlacing),
        cmocka_unit_test(scale_keeps_the_pictures_shape),
        cmocka_unit_test(scale_leaves_chroma_at_its_site),
        cmocka_unit_test(extreme_factors_keep_a_flat_picture),
        cmocka_unit_test(color_starts_from_the_matrix_that_the_stream_has),
        cmocka_unit_test(color_obeys_the_range),
        cmocka_unit_test(the_pixel_format_is_read_as_ffmpeg_reads_it),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
