/* The plugin inside a stock ffmpeg. */
#include "support/corpus.h"
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"
#include "support/video.h"

#define RGBA                                                                                         \
    VIDEO "rgba() { ff -f lavfi -i testsrc2=s=160x90,scale=64:36,format=yuv444p,gblur=2,format=rgba" \
          "  -frames 1 -vf \"$1\" -pix_fmt rgba -f rawvideo -; };"                                   \
          "gray() { y4m -f rawvideo -pix_fmt rgba -s $1 -i - -pix_fmt yuv444p; };"

static void a_users_kernel_equals_the_same_run_directly(void **state)
{
    shell_require("ffmpeg");
    shell_require_compiler();
    shell(RGBA
          "echo 'kernel void other(global int *p) { *p = 0; }"
          "kernel void shift(read_only image2d_t src, write_only image2d_t dst, int by) {"
          "int2 at = (int2)(get_global_id(0), get_global_id(1));"
          "write_imagef(dst, at, read_imagef(src, (int2)((at.x + by) %% 64, at.y %% 36)).yzxw); }' > k.cl;"
          "rgba null > in; rgba 'frei0r=cmrt:k.cl|by=5|shift|virtual\\\\:tgl' > out;"
          "cmrt run k.cl shift --groups 2x9 --group-size 32x4 2d:64x36:rgba,in=in 2d:64x36:rgba,out=direct "
          "i32:5;"
          "cmp out direct; ! cmp -s in out");
}

static void a_built_in_filter_equals_ffmpegs(void **state)
{
    shell_require("ffmpeg");
    shell(RGBA "rgba frei0r=cmrt:median | cmp - <(rgba format=gbrap,median)");
}

static void the_denoiser_takes_rgb(void **state)
{
    shell_require("ffmpeg");
    corpus_require();
    shell(RGBA "noise=format=yuv444p,noise=c0s=12,format=rgba; rgba null | gray 64x36 > clean;"
               "rgba $noise | gray 64x36 > noisy; rgba $noise,frei0r=cmrt:denoise | gray 64x36 > out;"
               "y() { through extractplanes=y < $1 > $1.y; }; y clean; y noisy; y out;"
               "test $(psnr clean.y out.y) -ge $(($(psnr clean.y noisy.y) + 2))");
}

static void a_smaller_result_lies_in_the_corner(void **state)
{
    shell_require("ffmpeg");
    assert_psnr_at_least(45, RGBA "rgba 'frei0r=cmrt:scale|size=32x18,crop=32:18:0:0' | gray 32x18 > ours;"
                                  "rgba scale=32:18:flags=bilinear+full_chroma_inp+full_chroma_int | gray "
                                  "32x18 > theirs; psnr ours theirs");
}

static void a_failure_is_told_and_shown(void **state)
{
    shell_require("ffmpeg");
    const struct shell_result *result =
        shell_try(RGBA "rgba 'frei0r=cmrt:blur|radius=99' | od -An -tx1 -w4 -v | sort -u");
    assert_string_equal(result->out, " ff 00 ff ff\n");
    assert_contains(result->err, "radius must be a whole number from 1 to 16");
}

/* Old versions of FFmpeg pad the rows of this width, and new ones do not. */
static void any_width_is_right_or_told_with_its_cure(void **state)
{
    shell_require("ffmpeg");
    shell(RGBA "rgba 'crop=40:36,frei0r=cmrt:sharpen|amount=0' 2> warning > out;"
               "cure=$(sed -n 's/.*use -vf //; s/\\.\\.\\./cmrt:sharpen|amount=0/p' warning);"
               "if [[ $cure ]]; then rgba crop=40:36,$cure 2> warning > out; fi;"
               "rgba crop=40:36 | cmp - out; test ! -s warning");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_users_kernel_equals_the_same_run_directly),
        cmocka_unit_test(a_built_in_filter_equals_ffmpegs),
        cmocka_unit_test(the_denoiser_takes_rgb),
        cmocka_unit_test(a_smaller_result_lies_in_the_corner),
        cmocka_unit_test(a_failure_is_told_and_shown),
        cmocka_unit_test(any_width_is_right_or_told_with_its_cure),
    };
    shell_allow_foreign_hosts();
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
