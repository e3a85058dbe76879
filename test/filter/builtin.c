/* The built-in filters beside FFmpeg's, through `cmrt filter`. */
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"
#include "support/video.h"

static void compare_with_ffmpeg(const char *format, const char *ours, const char *theirs, const char *margin,
                                int decibels)
{
    shell_require("ffmpeg");
    assert_psnr_at_least(decibels,
                         "clip 70x38 %s noise=alls=20 > in; inside=crop=iw-2*%s:ih-2*%s;"
                         "cmrt filter %s < in | through $inside > ours; through \"%s,$inside\" < in > theirs;"
                         "psnr ours theirs",
                         format, margin, margin, ours, theirs);
}

static void median_is_exact_in_every_layout(void **state)
{
    static const char *const formats[] = {"yuv420p", "yuv411p", "yuv422p10", "yuv444p16", "gray", "yuva444p"};
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        compare_with_ffmpeg(formats[i], "median", "median", "0", 999);
}

/* FFmpeg's convolution mirrors the edge, which we repeat: a margin is left out. */

static void blur(void **state)
{
    compare_with_ffmpeg(
        "yuv444p", "blur --radius 1",
        "convolution=$(for p in 0 1 2; do printf '%s:' ${p}m='1 2 1 2 4 2 1 2 1' ${p}rdiv=0.0625; done)", "2",
        58);
}

static void sharpen(void **state)
{
    compare_with_ffmpeg("yuv420p", "sharpen --amount 2",
                        "convolution=0m=-1 -2 -1 -2 20 -2 -1 -2 -1:0rdiv=0.125", "2", 58);
}

static void edges(void **state)
{
    compare_with_ffmpeg("yuv420p", "edges",
                        "geq=i=nearest:cb=128:cr=128:lum='min(255,"
                        "abs(p(X+1,Y-1)+2*p(X+1,Y)+p(X+1,Y+1)-p(X-1,Y-1)-2*p(X-1,Y)-p(X-1,Y+1))+"
                        "abs(p(X-1,Y+1)+2*p(X,Y+1)+p(X+1,Y+1)-p(X-1,Y-1)-2*p(X,Y-1)-p(X+1,Y-1)))'",
                        "2", 999);
}

static void scale(void **state)
{
    compare_with_ffmpeg("yuv444p", "scale --size 161x91", "scale=161:91:flags=bilinear+accurate_rnd", "0",
                        50);
    compare_with_ffmpeg("yuv444p", "scale --size 24x14", "scale=24:14:flags=bilinear+accurate_rnd", "0", 50);
    shell_fails(2, "needs --size", "cmrt filter scale");
}

static void color(void **state)
{
    compare_with_ffmpeg("yuv420p", "color", "colormatrix=bt601:bt709", "0", 50);
    compare_with_ffmpeg("yuv444p", "color --from 2020 --to 601", "colormatrix=bt2020:bt601", "0", 50);
    shell_fails(1, "Cmono (gray)", "echo YUV4MPEG2 W2 H2 Cmono | cmrt filter color");
    shell_fails(2, "601 709 2020", "cmrt filter color --to 700");
}

static void bicubic_and_lanczos_are_close_to_zimg(void **state)
{
    shell_require("ffmpeg");
    if (shell_try("ffmpeg -h filter=zscale 2>&1 | grep 'Filter zscale'")->status) {
        print_message("# this FFmpeg has no zscale\n");
        skip();
    }
    compare_with_ffmpeg("yuv444p", "scale --size 160x90 --method bicubic",
                        "zscale=160:90:filter=bicubic:param_a=0:param_b=0.5", "0", 45);
    compare_with_ffmpeg("yuv444p10", "scale --size 48x26 --method lanczos", "zscale=48:26:filter=lanczos",
                        "0", 45);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(median_is_exact_in_every_layout),
        cmocka_unit_test(blur),
        cmocka_unit_test(sharpen),
        cmocka_unit_test(edges),
        cmocka_unit_test(scale),
        cmocka_unit_test(color),
        cmocka_unit_test(bicubic_and_lanczos_are_close_to_zimg),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
