/* cmfilter under gst-launch-1.0, beside `cmrt filter` on the same frames. */
#include "support/corpus.h"
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"
#include "support/video.h"

/*   launch FILE FORMAT ELEMENT...   takes a y4m file through the elements, to raw frames in `out`
 *   raw FORMAT                      y4m to raw frames */
#define GSTREAMER                                                                                           \
    VIDEO "raw() { ff -i - -pix_fmt $1 -f rawvideo -; };"                                                   \
          "launch() { size=$(head -1 $1 | sed 's/.* W\\([0-9]*\\) H\\([0-9]*\\).*/width=\\1 height=\\2/');" \
          "  raw ${2/i420/yuv420p} < $1 > in.raw; $node timeout 60 gst-launch-1.0 -v filesrc "              \
          "location=in.raw !"                                                                               \
          "  rawvideoparse format=$2 $size ! \"${@:3}\" ! filesink location=out > log; };"                  \
          "on_node() { node='cmrt node --device virtual:tgl --'; export GST_REGISTRY=node-registry; };"     \
          "clip 96x64 yuv420p noise=alls=10 > in;"

#define VA "'video/x-raw(memory:VAMemory),format=NV12'"
#define DMABUF "'video/x-raw(memory:DMABuf),format=NV12'"

static void need_programs(void)
{
    shell_require("gst-launch-1.0");
    shell_require("ffmpeg");
    corpus_require();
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(system_memory_equals_the_command),  cmocka_unit_test(it_negotiates_another_size),
        cmocka_unit_test(the_size_may_change_in_mid_stream), cmocka_unit_test(a_failure_is_posted_on_the_bus),
        cmocka_unit_test(va_memory_is_not_copied),           cmocka_unit_test(dmabuf_memory_is_not_copied),
    };
    shell_allow_foreign_hosts();
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
