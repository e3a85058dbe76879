/* The plugin inside a stock ffmpeg. */
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"
#include "support/video.h"

#include <dlfcn.h>
#include <frei0r.h>
#include <pthread.h>
#include <string.h>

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

static void a_failure_ends_ffmpeg_and_says_why(void **state)
{
    static const char *const cases[][2] = {
        {"blur|radius=99", "radius must be a whole number from 1 to 16"},
        {"denoize", "there is no filter \"denoize\""},
        {"broken.cl", "broken.cl:1:"},
        {"k.cl||later", "frei0r wants each frame back"},
    };
    shell_require("ffmpeg");
    shell_require_compiler();
    shell("echo 'kernel void broken(' > broken.cl; cp '" SOURCE_DIR "/test/filter/kernels.cl' k.cl");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const struct shell_result *result = shell_try(RGBA "rgba 'frei0r=cmrt:%s' > out", cases[i][0]);
        assert_int_not_equal(result->status, 0);
        assert_contains(result->err, cases[i][1]);
    }
}

/* Old versions of FFmpeg pad the rows of this width, and new ones do not. */
static void any_width_is_right_or_refused_with_its_cure(void **state)
{
    shell_require("ffmpeg");
    shell(
        RGBA
        "if ! rgba 'crop=40:36,frei0r=cmrt:sharpen|amount=0' 2> errors > out; then"
        "  rgba crop=40:36,$(sed -n 's/.*use -vf //; s/\\.\\.\\./cmrt:sharpen|amount=0/p' errors) > out; fi;"
        "rgba crop=40:36 | cmp - out");
}

static void passes_and_chains_fit_in_its_parameters(void **state)
{
    shell_require("ffmpeg");
    shell_require_compiler();
    shell(RGBA "cp '" SOURCE_DIR "/test/filter/kernels.cl' 'my k.cl';"
               "rgba 'frei0r=filter_name=cmrt:filter_params=my k.cl|then=median then=my k.cl "
               "kernel=invert|invert invert invert' |"
               "cmp - <(rgba format=gbrap,median)");
}

static void a_table_is_saved_at_the_end_and_rgb_has_the_full_range(void **state)
{
    shell_require("ffmpeg");
    shell_require_compiler();
    assert_string_equal(
        shell(RGBA
              "cp '" SOURCE_DIR "/test/filter/kernels.cl' k.cl; export CM_ENGINE=interp;"
              "rgba \"frei0r=cmrt:'k.cl|state\\=buffer\\:4,out\\=total|tally,range\\=7x1 ranged'\" > out;"
              "echo $(od -An -tu1 -N1 out) $(od -An -tu4 total)"),
        "1 7\n");
}

enum { SLICE_SIDE = 32, SLICE_UPDATES = 50 };

struct slice {
    void (*update)(f0r_instance_t instance, double time, const uint32_t *in, uint32_t *out);
    f0r_instance_t instance;
    uint32_t color;
    int wrong;
};

static void *update_slice(void *context)
{
    struct slice *slice = context;
    uint32_t in[SLICE_SIDE * SLICE_SIDE], out[SLICE_SIDE * SLICE_SIDE];
    for (size_t i = 0; i < ARRAY_SIZE(in); i++)
        in[i] = slice->color;
    for (int i = 0; i < SLICE_UPDATES; i++) {
        slice->update(slice->instance, 0, in, out);
        slice->wrong += memcmp(in, out, sizeof in) != 0;
    }
    return NULL;
}

/* As MLT does with its property `threads`. */
static void several_threads_may_update_one_instance(void **state)
{
    void *plugin = dlopen(PLUGIN, RTLD_NOW);
    assert_non_null(plugin);
    f0r_instance_t instance =
        ((__typeof__(f0r_construct) *)dlsym(plugin, "f0r_construct"))(SLICE_SIDE, SLICE_SIDE);
    ((__typeof__(f0r_set_param_value) *)dlsym(plugin, "f0r_set_param_value"))(instance, &(char *){"median"},
                                                                              0);

    struct slice slices[3];
    pthread_t threads[ARRAY_SIZE(slices)];
    for (uint32_t i = 0; i < ARRAY_SIZE(slices); i++) {
        slices[i] = (struct slice){dlsym(plugin, "f0r_update"), instance, 0x10203040 * (i + 1)};
        assert_int_equal(pthread_create(&threads[i], NULL, update_slice, &slices[i]), 0);
    }
    for (size_t i = 0; i < ARRAY_SIZE(slices); i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_int_equal(slices[i].wrong, 0);
    }
    ((__typeof__(f0r_destruct) *)dlsym(plugin, "f0r_destruct"))(instance);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_users_kernel_equals_the_same_run_directly),
        cmocka_unit_test(a_built_in_filter_equals_ffmpegs),
        cmocka_unit_test(the_denoiser_takes_rgb),
        cmocka_unit_test(a_smaller_result_lies_in_the_corner),
        cmocka_unit_test(a_failure_ends_ffmpeg_and_says_why),
        cmocka_unit_test(any_width_is_right_or_refused_with_its_cure),
        cmocka_unit_test(passes_and_chains_fit_in_its_parameters),
        cmocka_unit_test(a_table_is_saved_at_the_end_and_rgb_has_the_full_range),
        cmocka_unit_test(several_threads_may_update_one_instance),
    };
    shell_allow_foreign_hosts();
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
