/* Intel's video processing on the node, against FFmpeg's own filters and plain arithmetic. Each case needs
 * something of the surface or sampler state that no other kernel uses. */
#include "support/video.h"
#include "support/engines.h"
#include "support/folder.h"
#include "support/node.h"
#include "support/shell.h"

#define FREE_DRIVERS SYSTEM_LIBRARIES "/dri"
/* Only these have kernels for bdw and skl. scripts/test unpacks them. */
#define NON_FREE_DRIVERS SOURCE_DIR "/unpacked/bookworm/non-free/usr/lib/x86_64-linux-gnu/dri"

/*   frame FORMAT FILTER   one frame of y4m, of 64x48 pixels
 *   va PLATFORM FILTERS   y4m through FFmpeg's VA-API filters, which get and give frames on the GPU */
#define VA                                                                                      \
    "frame() { y4m -f lavfi -i \"testsrc2=s=64x48,format=$1,$2\" -frames 1; };"                 \
    "va() { cmrt node --device virtual:$1 -- ffmpeg -v error -vaapi_device " NODE_PATH " -i - " \
    "  -vf \"format=${UPLOAD:-nv12},hwupload,$2,hwdownload,format=nv12\" -pix_fmt yuv420p "     \
    "  -f yuv4mpegpipe -; };"

enum { IDENTICAL = 999 };

static void use_drivers(const char *folder)
{
    char driver[PATH_MAX];
    snprintf(driver, sizeof driver, "%s/iHD_drv_video.so", folder);
    skip_if_sanitized();
    require_file(driver);
    shell_require("ffmpeg");
    setenv("LIBVA_DRIVERS_PATH", folder, 1);
    setenv("LIBVA_DRIVER_NAME", "iHD", 1);
    setenv("CM_ENGINE", "interp", 1);
}

/* Filters in.y4m into ours.y4m. The engines must agree to the bit. */
static void filter_on_each_engine(const char *platform, const char *filters)
{
    shell(VIDEO VA "va %s '%s' < in.y4m > ours.y4m", platform, filters);
    for (unsigned i = 1; i < CPU_ENGINE_COUNT; i++)
        shell(VIDEO VA "CM_ENGINE=%s va %s '%s' < in.y4m | cmp - ours.y4m", cpu_engines[i], platform,
              filters);
}

static void assert_near_ffmpeg(int least_psnr, const char *filters)
{
    assert_psnr_at_least(least_psnr, "through '%s' < in.y4m > theirs.y4m; psnr ours.y4m theirs.y4m", filters);
}

/* The chroma is flat, because the driver resamples it. */
static void turns_and_flips_are_exact(void **state)
{
    static const char *const cases[][2] = {
        {"transpose_vaapi=clock", "transpose=clock"}, {"transpose_vaapi=cclock", "transpose=cclock"},
        {"transpose_vaapi=reversal", "hflip,vflip"},  {"transpose_vaapi=clock_flip", "transpose=clock_flip"},
        {"transpose_vaapi=vflip", "vflip"},
    };
    use_drivers(FREE_DRIVERS);
    shell(VIDEO VA "frame yuv420p 'geq=16+219*random(0):100:150' > in.y4m");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        if (i == 0)
            filter_on_each_engine("tgl", cases[i][0]);
        else
            shell(VIDEO VA "va %s %s < in.y4m > ours.y4m", i % 2 ? "icl" : "tgl", cases[i][0]);
        assert_near_ffmpeg(IDENTICAL, cases[i][1]);
    }
}

/* Each field is of one colour, so a row of the other field would show in any plane. */
static void bob_makes_a_frame_of_each_field(void **state)
{
    use_drivers(FREE_DRIVERS);
    shell(VIDEO VA "frame yuv420p 'geq=48+144*mod(Y\\,2):90+60*mod(Y\\,2):170-60*mod(Y\\,2)' |"
                   "through loop=2:1 > in.y4m");
    filter_on_each_engine("tgl", "setfield=tff,deinterlace_vaapi=bob:field,trim=end_frame=2");
    shell(VIDEO VA "frame yuv420p 'geq=48:90:170' | ff -i - -f rawvideo top;"
                   "frame yuv420p 'geq=192:150:110' | ff -i - -f rawvideo bottom;"
                   "ff -i ours.y4m -f rawvideo - | cmp - <(cat top bottom)");
}

static void filters_that_need_vebox_are_refused(void **state)
{
    static const char *const cases[][3] = {
        {"icl", "denoise_vaapi=8", "denoising needs the video enhancement engine"},
        {"tgl", "denoise_vaapi=64", "denoising needs the video enhancement engine"},
        {"tgl", "sharpness_vaapi=64", "sharpening needs the video enhancement engine"},
    };
    use_drivers(FREE_DRIVERS);
    shell(VIDEO VA "frame yuv420p null > in.y4m");
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const struct shell_result *result = shell_try(VIDEO VA "va %s %s < in.y4m", cases[i][0], cases[i][1]);
        assert_int_not_equal(result->status, 0);
        assert_contains(result->err, cases[i][2]);
    }
}

/* Stripes of 120 and 130, two pixels wide. Sharpening pulls them apart. */
static void a_higher_sharpness_gives_more_contrast(void **state)
{
    use_drivers(NON_FREE_DRIVERS);
    shell(VIDEO VA "frame yuv420p 'geq=120+10*lt(mod(X\\,4)\\,2):128:128' > in.y4m");
    long previous = 10;
    static const char *const levels[] = {"sharpness_vaapi=16", "sharpness_vaapi=64"};
    for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
        filter_on_each_engine("skl", levels[i]);
        long contrast = strtol(shell(VIDEO "ff -i ours.y4m -vf crop=2:2:33:24:exact=1 -f rawvideo - |"
                                           "od -An -tu1 -N2 | awk '{ print $2 < $1 ? $1 - $2 : 0 }'"),
                               NULL, 10);
        assert_true(contrast > previous);
        previous = contrast;
    }
}

static void three_planes_convert_on_skl(void **state)
{
    use_drivers(NON_FREE_DRIVERS);
    shell(VIDEO VA "frame yuv420p 'geq=16+3*X:64+3*Y:200-3*X' > in.y4m");
    setenv("UPLOAD", "yuv420p", 1);
    filter_on_each_engine("skl", "scale_vaapi=format=nv12");
    unsetenv("UPLOAD");
    assert_near_ffmpeg(45, "null");
}

static void both_drivers_scale_on_bdw(void **state)
{
    use_drivers(NON_FREE_DRIVERS);
    shell(VIDEO VA "frame yuv420p gblur=sigma=2 > in.y4m");
    filter_on_each_engine("bdw", "scale_vaapi=96:64");
    assert_near_ffmpeg(35, "scale=96:64");
    setenv("LIBVA_DRIVER_NAME", "i965", 1);
    shell(VIDEO VA "va bdw scale_vaapi=96:64 < in.y4m > ours.y4m");
    assert_near_ffmpeg(35, "scale=96:64");
}

/* The free driver's kernel for tgl is at fault here: see docs/node.md. */
static void an_opaque_overlay_replaces_the_picture(void **state)
{
    use_drivers(NON_FREE_DRIVERS);
    shell(VIDEO VA "frame yuv420p 'geq=16+3*X:100:150' > in.y4m");
    filter_on_each_engine("tgl", "split[a][b];[b]scale_vaapi=32:16[c];[a][c]overlay_vaapi=16:16:32:16:1");
    assert_near_ffmpeg(40, "split[a][b];[b]scale=32:16[c];[a][c]overlay=16:16");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(turns_and_flips_are_exact),
        cmocka_unit_test(bob_makes_a_frame_of_each_field),
        cmocka_unit_test(filters_that_need_vebox_are_refused),
        cmocka_unit_test(a_higher_sharpness_gives_more_contrast),
        cmocka_unit_test(three_planes_convert_on_skl),
        cmocka_unit_test(both_drivers_scale_on_bdw),
        cmocka_unit_test(an_opaque_overlay_replaces_the_picture),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
