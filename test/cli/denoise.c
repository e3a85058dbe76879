/* `cmrt filter` as a y4m stream, by way of the denoiser. */
#include "support/corpus.h"
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"
#include "support/video.h"

#define HEADER "YUV4MPEG2 W4 H2 F25:1 Ip A1:1 C420mpeg2 XYZ=1\\n"
#define FRAME "FRAME\\nAAAAAAAABBCC"

static void noise_goes_down(void **state)
{
    shell_require("ffmpeg");
    shell(VIDEO "clip 160x90 yuv420p gblur=2 > clean; through noise=alls=10:allf=t < clean > noisy;"
                "cmrt filter denoise < noisy > out; test $(psnr clean out) -ge $(($(psnr clean noisy) + 2))");
}

static void it_equals_intels_kernel(void **state)
{
    corpus_require();
    shell_require("ffmpeg");
    shell(VIDEO
          "cmrt extract libmfxhw64.so.1 k; clip 64x36 yuv420p noise=alls=10 > in;"
          "nv12() { ff -i - -frames 1 -pix_fmt nv12 -f rawvideo -; }; nv12 < in > in.nv12;"
          "{ head -c 70 /dev/zero; printf '\\x28'; head -c 25 /dev/zero; } > control;"
          "cmrt run k/sd_gen9.isa SpatialDenoiser_8x8_NV12 --threads 8x5 buffer:96,in=control "
          "2d:64x36:nv12,in=in.nv12 2d:64x36:nv12,out=direct u32:0;"
          "cmrt filter denoise --strength 40 --device virtual:skl < in > out; nv12 < out | cmp - direct;"
          "cmrt filter k/sd_gen9.isa --kernel SpatialDenoiser_8x8_NV12 --block 8x8 --set "
          "arg0=buffer:96,in=control"
          "  --set arg3=u32:0 < in | cmp - out");
    /* Another order of the roundings changes about one pixel in 400,000. */
    shell(VIDEO "ff -f lavfi -i testsrc2=s=1920x1080:d=0.12,noise=alls=20:allf=t -pix_fmt yuv420p -f "
                "yuv4mpegpipe - > in;"
                "cmrt filter denoise --strength 40 --device virtual:skl < in > out;"
                "cmrt filter k/sd_gen9.isa --kernel SpatialDenoiser_8x8_NV12 --block 8x8 --set "
                "arg0=buffer:96,in=control"
                "  --set arg3=u32:0 < in | cmp - out");
}

/* An odd picture is treated as the even one that repeats its last row and column. */
static void any_size_is_taken(void **state)
{
    shell_require("ffmpeg");
    shell(VIDEO
          "for size in 1x1 3x2 33x17 38x22; do clip $size yuv420p noise=alls=10 > in;"
          "cmrt filter denoise --strength 0 < in | cmp - in; done;"
          "clip 36x18 yuv420p noise=alls=10,fillborders=right=3:bottom=1:mode=smear,lutyuv=u=9:v=9 > even;"
          "crop=crop=33:17:0:0:exact=1; through $crop < even | cmrt filter denoise > odd;"
          "cmrt filter denoise < even | through $crop | cmp - odd");
}

static void headers_are_kept(void **state)
{
    assert_string_equal(shell("printf '" HEADER FRAME "FRAME Ixyz\\nAAAAAAAABBCC" FRAME "' > in;"
                              "cmrt filter denoise --json < in 2>&1 > out | jq .frames; cmp in out"),
                        "3\n");
    shell("printf '" HEADER "' > in; cmrt filter denoise < in | cmp - in");
}

static void the_frames_before_a_cut_are_written(void **state)
{
    shell_fails(1, "frame 3: the input is truncated",
                "printf '" HEADER FRAME FRAME "FRAME\\nAA' | cmrt filter denoise > out");
    shell("printf '" HEADER FRAME FRAME "' | cmp - out");
}

static void bad_streams_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"", "empty"},
        {"\\0\\0\\0 ftypisom", "-f yuv4mpegpipe"},
        {"YUV4MPEG2 W4\\n", "no height"},
        {"YUV4MPEG2 W99999 H2\\n", "16384"},
        {"YUV4MPEG2 W4 H2 Cxyz\\n", "Cxyz"},
        {HEADER "FRAMED\\n", "frame 1: it does not begin with FRAME"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        shell_fails(1, cases[i][1], "printf '%s' > in; cmrt filter denoise < in", cases[i][0]);
}

static void other_failures_are_named(void **state)
{
    shell_fails(1, "No space left", "printf '" HEADER "' | cmrt filter denoise > /dev/full");
    shell_fails(2, "strength must be a whole number from 0", "cmrt filter denoise --strength -1");
    shell_fails(2, "(not \"1.5\")", "cmrt filter denoise --set strength=1.5");
    shell_fails(2, "takes no --kernel", "cmrt filter denoise --kernel k");
    shell_fails(2, "--block: \"16\" is not of the form WxH", "cmrt filter k.isa --block 16");
    shell_fails(2, "no setting \"radius\"", "cmrt filter denoise --radius 1");
    shell_fails(2, "take denoise, scale", "cmrt filter denoize");
}

#define ENDLESS_INPUT "< <(exec 2> /dev/null; printf '" HEADER "'; while printf '" FRAME "'; do :; done)"

static void a_closed_pipe_and_ctrl_c_end_it(void **state)
{
    shell_fails(1, "Broken pipe", "cmrt filter denoise --quiet " ENDLESS_INPUT " | head -c 1000 > /dev/null");
    /* A shell would have its background job ignore the signal. */
    assert_string_equal(
        shell("mkfifo frames; env --default-signal=INT cmrt filter denoise --quiet " ENDLESS_INPUT
              " > frames 2> errors & { head -c 1000; kill -INT $!; cat; } < frames > /dev/null;"
              "wait $! || echo $?; cat errors"),
        "130\n");
}

static long peak_kib(unsigned frames)
{
    return strtol(shell("{ echo YUV4MPEG2 W32 H16; printf 'FRAME\\n%%0768d' $(seq %u); } > in;"
                        "/usr/bin/time -f %%M cmrt filter denoise --quiet < in 2>&1 > out",
                        frames),
                  NULL, 10);
}

static void memory_is_the_same_for_3000_frames_as_for_300(void **state)
{
#ifdef __SANITIZE_ADDRESS__
    print_message("# ASan's allocator grows by itself\n");
    skip();
#endif
    shell_require("/usr/bin/time");
    peak_kib(1); /* the compiler's peak must not hide anything */
    long few = peak_kib(300);
    assert_in_range(peak_kib(3000), few / 2, few + 1024);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_goes_down),
        cmocka_unit_test(it_equals_intels_kernel),
        cmocka_unit_test(any_size_is_taken),
        cmocka_unit_test(headers_are_kept),
        cmocka_unit_test(the_frames_before_a_cut_are_written),
        cmocka_unit_test(bad_streams_are_named),
        cmocka_unit_test(other_failures_are_named),
        cmocka_unit_test(a_closed_pipe_and_ctrl_c_end_it),
        cmocka_unit_test(memory_is_the_same_for_3000_frames_as_for_300),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
