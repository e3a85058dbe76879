/* Debian's sample_vpp under the node, on Media SDK and on oneVPL. Each case must give the same bytes on the
 * stand-in as on Intel's library, and where FFmpeg has the operation, its bytes too. */
#include "build_config.h"
#include "libraries.h"
#include "support/folder.h"
#include "support/shell.h"
#include "support/video.h"

#define SAMPLE_VPP "/usr/share/mfx/samples/sample_vpp"
#define SIZE "192x96"

/* What the dispatcher calls it, and its library. */
struct runtime {
    const char *name, *library;
};
static const struct runtime media_sdk = {"MSDK", "libmfxhw64.so.1"}, onevpl = {"ONEVPL", "libmfx-gen.so.1.2"};

/*   vpp PLATFORM OPTION...   sample_vpp on in.nv12; the options override its sizes and formats
 *   raw FILE                 the options with which FFmpeg reads such frames
 *   expect FILTERS           fails unless out.nv12 is what these make of in.nv12 */
#define HELPERS                                                                       \
    LIBRARIES VIDEO                                                                   \
        "vpp() { cmrt node --device virtual:$1 -- " SAMPLE_VPP " -lib hw -i in.nv12 " \
        "  -sw 192 -sh 96 -dw 192 -dh 96 -scc nv12 -dcc nv12 \"${@:2}\" >&2; };"      \
        "raw() { echo -f rawvideo -pix_fmt nv12 -s " SIZE " -i $1; };"                \
        "expect() { ff $(raw in.nv12) -vf \"$1\" -fps_mode passthrough -f rawvideo - | cmp - out.nv12; };"

static void require(const struct runtime *runtime)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, SYSTEM_LIBRARIES "/%s", runtime->library);
    skip_if_sanitized();
    require_file(SAMPLE_VPP);
    require_file(path);
    require_file(INTELS_LIBRARY);
    require_file(MEDIA_DRIVER);
    shell_require("ffmpeg");
    setenv("CM_ENGINE", "interp", 1);
    setenv("INTEL_MEDIA_RUNTIME", runtime->name, 1);
    shell(HELPERS "ff -y -f lavfi -i testsrc2=s=" SIZE ",format=nv12 -frames 4 -f rawvideo in.nv12");
}

/* Turns in.nv12 into out.nv12 on both libraries. Returns a line with the kernels that ours has run, and not
 * the VA-API driver's, which have no names. */
static const char *process(const struct runtime *runtime, const char *platform, const char *options)
{
    return shell(
        HELPERS
        "rm -f *out.nv12; echo > trace.json;"
        "run() { on \"$1\" vpp %s %s -o $2; test \"$(loaded 'libmfx[h-]' | xargs basename)\" = %s; };"
        "run \"$intels\" intels_out.nv12; CM_TRACE=trace.json run \"$ours\" out.nv12;"
        "test -s out.nv12; cmp intels_out.nv12 out.nv12;"
        "awk -F '\"' '$2 == \"name\" && $4 !~ /^kernel at/ { print $4 }' trace.json | sort -u | xargs",
        platform, options, runtime->library);
}

static void gpu_copies_are_exact(void **state)
{
    require(*state);
    assert_string_equal(process(*state, "tgl", "-gpu_copy 1 -iopattern sys_to_d3d"),
                        "surfaceCopy_write_NV12\n");
    shell("cmp in.nv12 out.nv12");
    assert_string_equal(process(*state, "tgl", "-gpu_copy 1 -iopattern d3d_to_sys"),
                        "surfaceCopy_read_NV12\n");
    shell("cmp in.nv12 out.nv12");
}

/* Here the media driver works on the frames between the two copies. */
static void gpu_copies_around_a_conversion_equal_the_cpus(void **state)
{
    static const char *const cases[][2] = {{"rgb4", "surfaceCopy_read_32x32"},
                                           {"p010", "surfaceCopy_read_P010_shift"}};
    require(*state);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        char options[64];
        snprintf(options, sizeof options, "-dw 128 -dh 64 -dcc %s -gpu_copy 1", cases[i][0]);
        assert_contains(process(*state, "tgl", options), cases[i][1]);
        shell(HELPERS
              "INTEL_MEDIA_RUNTIME=MSDK vpp tgl -dw 128 -dh 64 -dcc %s -o by_cpu; cmp by_cpu out.nv12",
              cases[i][0]);
    }
}

/* Media SDK mirrors with a kernel of its own before Gen12. oneVPL leaves it to the media driver, and only
 * opens a device. */
static void a_mirror_is_exact(void **state)
{
    require(*state);
    assert_string_equal(process(*state, "icl", "-mirror 1"),
                        *state == &media_sdk ? "surfaceCopy_write_NV12 surfaceMirror_read_NV12\n" : "\n");
    shell(HELPERS "expect hflip");
}

static void fields_are_split_and_woven_exactly(void **state)
{
    require(*state);
    assert_string_equal(process(*state, "tgl", "-dh 48 -spic 0 -dpic 3 -iopattern d3d_to_d3d"),
                        "MbCopyFieLd\n");
    shell(HELPERS "expect setfield=tff,separatefields");
    assert_string_equal(process(*state, "tgl", "-dh 192 -spic 3 -dpic 0 -iopattern d3d_to_d3d"),
                        "MbCopyFieLd\n");
    shell(HELPERS "expect weave=top");
}

static void deinterlacing_detects_scenes_with_kernels(void **state)
{
    require(*state);
    assert_contains(process(*state, "tgl", "-spic 0 -dpic 1 -di_mode 12"),
                    "SubSamplePoint_b SubSamplePoint_t");
}

static double luma_psnr(const char *file)
{
    const char *psnr =
        shell(HELPERS "ffmpeg -nostdin $(raw %s) $(raw clean.nv12) -lavfi psnr -f null - 2>&1 |"
                      "sed -n 's/.*PSNR y://p'",
              file);
    return strtod(psnr, NULL);
}

/* The picture pans, so only frames that are matched by their motion can be averaged. */
static void mctf_raises_the_psnr_of_a_noisy_clip(void **state)
{
    const char *options = "-mctf 10 -iopattern d3d_to_d3d";
    require(*state);
    /* Under load the interpreter takes longer than the 2 s after which Intel's library gives up. */
    if (!HAVE_JIT) {
        print_message("# the JIT is not built\n");
        skip();
    }
    setenv("CM_ENGINE", "jit", 1);
    shell(HELPERS "ff -y -f lavfi -i mandelbrot=s=256x128,trim=end_frame=1,loop=-1:1,gblur=sigma=1,"
                  "crop=192:96:2*n:n,format=nv12 -frames 6 -f rawvideo clean.nv12;"
                  "ff -y $(raw clean.nv12) -vf noise=c0s=8:allf=t -pix_fmt nv12 -f rawvideo in.nv12");
    /* The second frame waits only a second for the first, so there is no time to compile before it. */
    setenv("CM_OPTIMIZE", "hot", 1);
    assert_contains(process(*state, "tgl", options), "MeP16bi_1MV2_MRE_8x8");
    shell("test $(stat -c %%s out.nv12) = $(stat -c %%s in.nv12)");
    double noisy = luma_psnr("in.nv12"), filtered = luma_psnr("out.nv12");
    print_message("# luma goes from %.2f to %.2f dB\n", noisy, filtered);
    assert_true(noisy > 30 && filtered > noisy + 1);
}

#define ON(runtime, test)                                              \
    {                                                                  \
        #test "_on_" #runtime, test, .initial_state = (void *)&runtime \
    }
#define ON_BOTH(test) ON(media_sdk, test), ON(onevpl, test)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH(gpu_copies_are_exact),
        ON_BOTH(gpu_copies_around_a_conversion_equal_the_cpus),
        ON_BOTH(a_mirror_is_exact),
        ON_BOTH(fields_are_split_and_woven_exactly),
        ON_BOTH(deinterlacing_detects_scenes_with_kernels),
        ON_BOTH(mctf_raises_the_psnr_of_a_noisy_clip),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
