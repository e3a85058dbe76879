/* cmfilter under gst-launch-1.0, beside `cmrt filter` on the same frames. */
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"
#include "support/video.h"

/*   launch FILE FORMAT ELEMENT...   takes a y4m file through the elements, to raw frames in `out`
 *   raw FORMAT                      y4m to raw frames */
#define GSTREAMER                                                                                       \
    VIDEO                                                                                               \
    "raw() { ff -i - -pix_fmt $1 -f rawvideo -; };"                                                     \
    "launch() { size=$(head -1 $1 | sed 's/.* W\\([0-9]*\\) H\\([0-9]*\\).*/width=\\1 height=\\2/');"   \
    "  raw ${2/i420/yuv420p} < $1 > in.raw; $node timeout 60 gst-launch-1.0 -v filesrc "                \
    "location=in.raw !"                                                                                 \
    "  rawvideoparse format=${2/p010le/p010-10le} $size ! \"${@:3}\" ! filesink location=out > log; };" \
    "on_node() { node='cmrt node --device virtual:tgl --'; export GST_REGISTRY=node-registry; };"       \
    "clip 96x64 yuv420p noise=alls=10 > in;"

#define VA "'video/x-raw(memory:VAMemory),format=NV12'"
#define DMABUF "'video/x-raw(memory:DMABuf)'"

/*   linear FOURCC, tiled FOURCC   caps of dma-bufs in the form of GStreamer 1.24; the modifier is Y_TILED */
#define DMA_DRM                                                                       \
    "linear() { echo \"video/x-raw(memory:DMABuf),format=DMA_DRM,drm-format=$1\"; };" \
    "tiled() { linear $1:0x0100000000000002; };"

static void need_programs(void)
{
    shell_require("gst-launch-1.0");
    shell_require("ffmpeg");
}

static void system_memory_equals_the_command(void **state)
{
    need_programs();
    shell(GSTREAMER
          "cmrt filter denoise --strength 50 < in > expected;"
          "launch in i420 cmfilter arguments=strength=50; raw yuv420p < expected | cmp - out;"
          "launch in nv12 cmfilter arguments=strength=50 device=virtual:skl; raw nv12 < expected | cmp - out;"
          "grep 'copies = 6' log; cmrt filter color < in | raw nv12 > expected;"
          "launch in nv12 cmfilter program=color; cmp expected out");
}

static void it_negotiates_another_size(void **state)
{
    need_programs();
    shell(GSTREAMER "launch in i420 cmfilter program=scale arguments=size=40x24;"
                    "cmrt filter scale --size 40x24 < in | raw yuv420p | cmp - out");
}

static void it_tags_what_it_has_changed(void **state)
{
    need_programs();
    assert_string_equal(
        shell(
            "tags() { timeout 60 gst-launch-1.0 -v videotestsrc num-buffers=1 ! video/x-raw,format=I420,$1 !"
            "  cmfilter program=$2 arguments=$3 ! ${5:-identity} ! fakesink | grep 'fakesink0.*caps' | tr ' "
            "' '\\n' |"
            "  sed -n \"s/^$4=(.*)//p\" | tr -d ,; };"
            "tags colorimetry=bt709 color to=601 colorimetry;"
            "tags width=720,height=576,pixel-aspect-ratio=64/45 scale size=64x36 pixel-aspect-ratio;"
            "tags width=64,height=64 scale size=64x32 pixel-aspect-ratio video/x-raw,pixel-aspect-ratio=1/1;"
            "tags width=64,height=64,colorimetry=bt601 scale size=64x720 colorimetry"),
        "2:4:5:1\n1/1\n1/1\nbt601\n");
}

static void color_starts_from_the_streams_matrix(void **state)
{
    need_programs();
    shell("rgb() { timeout 60 gst-launch-1.0 -q videotestsrc num-buffers=1 pattern=solid-color "
          "foreground-color=0xff20c040 !"
          "  video/x-raw,format=Y444,width=4,height=4,colorimetry=$1 ! $2 ! videoconvert ! "
          "video/x-raw,format=RGBA ! fdsink |"
          "  od -An -tu1 -j1 -N1; };"
          "for matrix in bt601 bt709 bt2020; do"
          "  (( ($(rgb $matrix identity) - $(rgb $matrix 'cmfilter program=color')) ** 2 <= 9 )); done");
}

static void deep_and_interlaced_frames_equal_the_commands(void **state)
{
    need_programs();
    shell(GSTREAMER
          "clip 96x64 yuv420p10le | sed '1s, Ip , It ,' > deep; cmrt filter blur --then sharpen < deep > "
          "expected;"
          "raw yuv420p10le < deep > in.raw; timeout 60 gst-launch-1.0 -q filesrc location=in.raw !"
          "  rawvideoparse format=i420-10le width=96 height=64 interlaced=true top-field-first=true !"
          "  cmfilter program=blur arguments=then=sharpen ! filesink location=out;"
          "raw yuv420p10le < expected | cmp - out; head -1 deep | grep ' It'");
}

#define KERNELS "program='" SOURCE_DIR "/test/filter/kernels.cl'"
/*   numbered FILE RATE   a source of frames that are each four times a character of the file */
#define NUMBERED                                                                                      \
    "numbered() { sed 's/./&&&&/g' $1 | tr -d '\\n' > $1.raw;"                                        \
    "  echo filesrc location=$1.raw ! rawvideoparse format=gray8 width=4 height=1 framerate=$2/1; };" \
    "echo ABCDEF > main; echo xy > second;"

static void frames_that_wait_for_the_next_all_come_out(void **state)
{
    need_programs();
    shell_require_compiler();
    assert_string_equal(shell(NUMBERED "timeout 60 gst-launch-1.0 -q $(numbered main 10) ! cmfilter " KERNELS
                                       " kernel=later ! fdsink | sed 's/\\(.\\).../\\1/g'"),
                        "BCDEFF");
}

/* Frames go together by their times, and the second stream's last one repeats. */
static void a_second_sink_pad_feeds_the_argument_of_its_name(void **state)
{
    need_programs();
    shell_require_compiler();
    assert_string_equal(shell(NUMBERED "run() { timeout 60 gst-launch-1.0 -q $(numbered $1 $2) ! f.sink "
                                       "$(numbered $3 $4) ! f.sink_second"
                                       "  cmfilter name=f " KERNELS
                                       " kernel=other ! fdsink | sed 's/\\(.\\).../\\1/g'; echo; };"
                                       "run main 10 second 10; run main 10 second 5; run second 5 main 10"),
                        "xyyyyy\nxxyyyy\nAC\n");
}

/* Upstream offers another format first. */
static void a_cm_kernel_of_whole_frames_negotiates_420(void **state)
{
    need_programs();
    shell_require_cm_compiler();
    shell("timeout 60 gst-launch-1.0 -q videotestsrc num-buffers=1 ! "
          "video/x-raw,format=Y444,width=16,height=16 !"
          "  videoconvert ! 'video/x-raw,format={Y444,I420}' ! cmfilter program='" SOURCE_DIR
          "/test/filter/kernels.cm' kernel=whole arguments=block=8x2 !"
          "  fdsink | test $(wc -c) = 384");
}

static void the_size_may_change_in_mid_stream(void **state)
{
    need_programs();
    shell(VIDEO "source() { echo videotestsrc num-buffers=2 ! video/x-raw,format=I420,width=$1,height=$2; };"
                "timeout 60 gst-launch-1.0 -q concat name=c ! cmfilter program=median ! filesink location=out"
                "  $(source 64 32) ! c. $(source 128 48) ! c.;"
                "for size in '64 32' '128 48'; do timeout 60 gst-launch-1.0 -q $(source $size) ! fdsink |"
                "  ff -f rawvideo -s ${size/ /x} -i - -vf median -f rawvideo -; done | cmp - out");
}

static void a_failure_is_posted_on_the_bus(void **state)
{
    need_programs();
    const struct shell_result *result = shell_try(
        "timeout 60 gst-launch-1.0 -q videotestsrc num-buffers=1 ! cmfilter program=missing.isa ! fakesink");
    assert_int_not_equal(result->status, 0);
    assert_contains(result->err, "cmfilter0: missing.isa is neither");

    /* gst-launch-1.0 misses an error that comes before its main loop runs. */
    result =
        shell_try("timeout 60 gst-launch-1.0 -q videotestsrc num-buffers=1 ! identity sleep-time=500000 !"
                  "cmfilter program=blur arguments=radius=0 ! fakesink");
    assert_int_not_equal(result->status, 0);
    assert_contains(result->err, "cmfilter0: radius must be");
}

static void va_memory_is_not_copied(void **state)
{
    need_programs();
    shell(GSTREAMER
          "on_node; launch in nv12 vapostproc ! " VA " ! cmfilter ! " VA
          " ! vapostproc ! video/x-raw,format=NV12;"
          "grep 'copies = 0' log; cmrt filter denoise --device virtual:tgl < in | raw nv12 | cmp - out;"
          "launch in nv12 vapostproc ! " VA
          " ! cmfilter program=median ! vapostproc ! video/x-raw,format=NV12;"
          "through median < in | raw nv12 | cmp - out");
}

/* The first element gets dma-bufs of VA surfaces, and the second plain ones. */
static void dmabuf_memory_is_not_copied(void **state)
{
    need_programs();
    shell(GSTREAMER
          "on_node; launch in nv12 vapostproc ! " DMABUF
          " ! cmfilter program=median ! cmfilter program=median !"
          "  vapostproc ! video/x-raw,format=NV12;"
          "test $(grep -c 'copies = 0' log) = 2; through median,median < in | raw nv12 | cmp - out");
}

static void need_dma_drm_caps(void)
{
    need_programs();
    if (shell_try("pkg-config --atleast-version=1.24 gstreamer-1.0")->status) {
        print_message("# GStreamer has DMA_DRM caps from 1.24 on\n");
        skip();
    }
}

/* The driver reads our frames with the tiling that the caps name, so another would scramble the picture. */
static void the_modifier_may_change_from_pad_to_pad(void **state)
{
    need_dma_drm_caps();
    shell(GSTREAMER DMA_DRM
          "on_node; launch in nv12 vapostproc ! $(tiled NV12) ! cmfilter program=median ! $(linear NV12) !"
          "  cmfilter ! $(tiled NV12) ! vapostproc ! video/x-raw,format=NV12;"
          "test $(grep -c 'copies = 0' log) = 2;"
          "through median < in | cmrt filter denoise --device virtual:tgl | raw nv12 | cmp - out");
}

/* At this size the planes have no padding, so the file holds the dma-buf's bytes as they lie. */
static void a_linear_dmabuf_is_linear(void **state)
{
    need_dma_drm_caps();
    shell(GSTREAMER DMA_DRM
          "on_node; clip 128x64 yuv420p noise=alls=10 > wide;"
          "launch wide nv12 vapostproc ! $(tiled NV12) ! cmfilter program=median ! $(linear NV12);"
          "through median < wide | raw nv12 | cmp - out");
}

/* The kernel changes the first channel alone, so it shows a wrong order of them. */
static void each_drm_format_equals_system_memory(void **state)
{
    need_dma_drm_caps();
    shell_require_compiler();
    static const struct {
        const char *ffmpeg, *gstreamer, *drm;
    } formats[] = {{"p010le", "P010_10LE", "P010"}, {"rgba", "RGBA", "AB24"}, {"bgra", "BGRA", "AR24"}};
    shell("echo 'kernel void no_red(read_only image2d_t src, write_only image2d_t dst) {"
          "int2 at = (int2)(get_global_id(0), get_global_id(1));"
          "if (all(at < get_image_dim(dst))) write_imagef(dst, at, (float4)(0, read_imagef(src, at).yzw)); }'"
          "> no_red.cl");
    /* From 8 bits, FFmpeg 7 also fills the low 6 bits of P010, which vapostproc clears. */
    shell(VIDEO "clip 96x64 yuv420p10le > deep");
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
        shell(GSTREAMER DMA_DRM
              "on_node; format=%s; launch deep $format cmfilter program=no_red.cl; mv out expected;"
              "launch deep $format vapostproc ! $(tiled %s) ! cmfilter program=no_red.cl ! vapostproc !"
              "  video/x-raw,format=%s;"
              "grep 'copies = 0' log; cmp expected out; ! cmp -s in.raw out",
              formats[i].ffmpeg, formats[i].drm, formats[i].gstreamer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(system_memory_equals_the_command),
        cmocka_unit_test(it_negotiates_another_size),
        cmocka_unit_test(it_tags_what_it_has_changed),
        cmocka_unit_test(color_starts_from_the_streams_matrix),
        cmocka_unit_test(deep_and_interlaced_frames_equal_the_commands),
        cmocka_unit_test(frames_that_wait_for_the_next_all_come_out),
        cmocka_unit_test(a_second_sink_pad_feeds_the_argument_of_its_name),
        cmocka_unit_test(a_cm_kernel_of_whole_frames_negotiates_420),
        cmocka_unit_test(the_size_may_change_in_mid_stream),
        cmocka_unit_test(a_failure_is_posted_on_the_bus),
        cmocka_unit_test(va_memory_is_not_copied),
        cmocka_unit_test(dmabuf_memory_is_not_copied),
        cmocka_unit_test(the_modifier_may_change_from_pad_to_pad),
        cmocka_unit_test(a_linear_dmabuf_is_linear),
        cmocka_unit_test(each_drm_format_equals_system_memory),
    };
    shell_allow_foreign_hosts();
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
