/* The built-in filters beside FFmpeg's, and users' kernels, through `cmrt filter`. */
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"
#include "support/video.h"

#define KERNEL(name, more_arguments, pixel)                                                         \
    "__kernel void " name "(read_only image2d_t src, write_only image2d_t dst" more_arguments ") {" \
    "int2 at = (int2)(get_global_id(0), get_global_id(1)); float4 p = read_imagef(src, at);"        \
    "write_imagef(dst, at, " pixel "); }\n"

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

static void every_platform_has_the_filters(void **state)
{
    shell_require("ffmpeg");
    shell(VIDEO "clip 33x17 yuv420p > in; through median < in > expected;"
                "for p in bdw chv glk icl tgl; do cmrt filter median --device virtual:$p < in | cmp - "
                "expected; done");
}

static void a_users_kernel_gets_its_plane_frame_and_settings(void **state)
{
    shell_require_compiler();
    assert_string_equal(
        shell("echo '" KERNEL("other", "", "p") KERNEL(
            "add", ", int plane, float2 by, uint frame",
            "p + (by.x * plane + by.y * frame + N) / 255") "' > 'my kernel.CL'; printf 'YUV4MPEG2 W1 "
                                                           "H1\\nFRAME\\nAAAFRAME\\nAAA' |"
                                                           "cmrt filter 'my kernel.CL' --kernel add --set "
                                                           "by=1,4 --options -DN=2"),
        "YUV4MPEG2 W1 H1\nFRAME\nCDEFRAME\nGHI");
}

static void an_unsuitable_kernel_is_explained(void **state)
{
    shell_require_compiler();
    shell("echo '" KERNEL("gain", ", float gain",
                          "p * gain") "kernel void flat(global int *p) { *p = 1; }' > k.cl");
    shell_fails(1, "2 kernels: name one", "cmrt filter k.cl");
    shell_fails(1, "set gain=VALUE", "cmrt filter k.cl --kernel gain");
    shell_fails(1, "no setting \"gian\"", "cmrt filter k.cl --kernel gain --set gian=1");
    shell_fails(1, "gain: \"much\" is not a number", "cmrt filter k.cl --kernel gain --set gain=much");
    shell_fails(1, "takes a read_only and a write_only image2d_t", "cmrt filter k.cl --kernel flat");
    assert_contains(shell_try("printf '\\nkernel void broken(' > bad.cl; cmrt filter bad.cl")->err,
                    "bad.cl:2:");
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
        cmocka_unit_test(every_platform_has_the_filters),
        cmocka_unit_test(a_users_kernel_gets_its_plane_frame_and_settings),
        cmocka_unit_test(an_unsuitable_kernel_is_explained),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
