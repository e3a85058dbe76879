/* cmfilter in an application that seeks, and changes it while it plays. Each frame is a row of one character.
 */
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"

#include <gst/gst.h>
#include <stdbool.h>

#define FRAME_TIME (GST_SECOND / 10)
#define PATIENCE (60 * GST_SECOND)

#define CAPS "video/x-raw,format=GRAY8,width=4,height=1,framerate=10/1"
#define SOURCE(file) " filesrc location=" file " ! rawvideoparse format=gray8 width=4 height=1 framerate=10/1"
#define FILTER(kernel)                                                                               \
    " ! cmfilter name=filter program=\"" SOURCE_DIR "/test/filter/kernels.cl\" kernel=" kernel " ! " \
    "appsink name=sink sync=false"
#define TWO_STREAMS SOURCE("main") FILTER("other") SOURCE("second") " ! filter.sink_second"

static GstElement *pipeline, *filter, *sink;

static int set_up(void **state)
{
    int result = folder_enter(state);
    shell(
        "printf %%s AAAA BBBB CCCC DDDD EEEE FFFF > main; printf %%s uuuu vvvv wwww xxxx yyyy zzzz > second");
    return result;
}

static void build(const char *description)
{
    shell_require("gst-launch-1.0"); /* whose package brings the core elements */
    shell_require_compiler();
    GError *error = NULL;
    pipeline = gst_parse_launch(description, &error);
    if (error)
        fail_msg("%s", error->message);
    filter = gst_bin_get_by_name(GST_BIN(pipeline), "filter");
    sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
}

static int destroy(void **state)
{
    if (pipeline)
        gst_element_set_state(pipeline, GST_STATE_NULL);
    gst_clear_object(&filter);
    gst_clear_object(&sink);
    gst_clear_object(&pipeline);
    return 0;
}

static void play(void)
{
    assert_int_not_equal(gst_element_set_state(pipeline, GST_STATE_PLAYING), GST_STATE_CHANGE_FAILURE);
}

static GstMessage *wait_for(GstMessageType types)
{
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    GstMessage *message = gst_bus_timed_pop_filtered(bus, PATIENCE, types);
    assert_non_null(message);
    return message;
}

static char *text_of(GstMessage *message)
{
    g_autoptr(GError) error = NULL;
    gst_message_parse_error(message, &error, NULL);
    return g_strdup(error->message);
}

/* The next frame's character, or 0 at the end. A frame that is not 4 wide gives its width as a digit. */
static char pull(void)
{
    g_autoptr(GstSample) sample = NULL;
    g_signal_emit_by_name(sink, "try-pull-sample", PATIENCE, &sample);
    if (!sample)
        return '\0';
    int width = 0;
    char character = '?';
    gst_structure_get_int(gst_caps_get_structure(gst_sample_get_caps(sample), 0), "width", &width);
    gst_buffer_extract(gst_sample_get_buffer(sample), 0, &character, 1);
    return (char)(width == 4 ? character : '0' + width);
}

static void expect_to_the_end(const char *expected)
{
    char frames[16] = "";
    for (size_t i = 0; i + 1 < sizeof frames && (frames[i] = pull()); i++)
        ;
    g_autoptr(GstMessage) message = wait_for(GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        fail_msg("%s", text_of(message));
    assert_string_equal(frames, expected);
}

static void seek(int frame)
{
    assert_true(gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, frame * FRAME_TIME));
}

static void add_probe(const char *name, GstPadProbeType type, GstPadProbeCallback callback)
{
    g_autoptr(GstPad) pad = gst_element_get_static_pad(filter, name);
    gst_pad_add_probe(pad, type, callback, NULL, NULL);
}

static void delay_second_stream(int frames)
{
    g_autoptr(GstPad) pad = gst_element_get_static_pad(filter, "sink_second");
    g_autoptr(GstPad) peer = gst_pad_get_peer(pad);
    gst_pad_set_offset(peer, frames * FRAME_TIME);
}

/* Lets the stream that has been moved first run ahead. */
static GstPadProbeReturn hold_seek(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    if (GST_EVENT_TYPE(info->data) == GST_EVENT_SEEK)
        g_usleep(50 * G_TIME_SPAN_MILLISECOND);
    return GST_PAD_PROBE_OK;
}

static void a_seek_keeps_the_streams_in_step(void **state)
{
    build(TWO_STREAMS);
    add_probe("sink", GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, hold_seek);
    add_probe("sink_second", GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, hold_seek);
    play();
    expect_to_the_end("uvwxyz");
    seek(2);
    expect_to_the_end("wxyz");
}

static void a_late_stream_begins_with_its_first_frame_after_a_seek_too(void **state)
{
    build(TWO_STREAMS);
    delay_second_stream(2);
    play();
    expect_to_the_end("uuuvwx");
    seek(0);
    expect_to_the_end("uuuvwx");
}

static void frames_before_the_start_are_skipped(void **state)
{
    build(TWO_STREAMS);
    delay_second_stream(-2);
    play();
    expect_to_the_end("wxyzzz");
}

/* The main stream is waiting for the pad, whose stream has stalled. The kernel cannot do without it. */
static void releasing_a_pad_does_not_stall_the_main_stream(void **state)
{
    build(SOURCE("main") FILTER("other") " appsrc name=stalled format=time caps=" CAPS
                                         " ! filter.sink_second");
    play();
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "stalled");
    g_autoptr(GstBuffer) buffer = gst_buffer_new_memdup("xxxx", 4);
    buffer->pts = 0;
    buffer->duration = FRAME_TIME;
    g_signal_emit_by_name(source, "push-buffer", buffer, &(GstFlowReturn){0});
    assert_int_equal(pull(), 'x');

    g_usleep(50 * G_TIME_SPAN_MILLISECOND);
    g_autoptr(GstPad) pad = gst_element_get_static_pad(filter, "sink_second");
    gst_element_release_request_pad(filter, pad);
    g_autoptr(GstMessage) message = wait_for(GST_MESSAGE_ERROR);
    g_autofree char *text = text_of(message);
    assert_contains(text, "make it an input");
}

static bool is_frame(const GstPadProbeInfo *info, int number)
{
    return GST_BUFFER_PTS(info->data) == (GstClockTime)number * FRAME_TIME;
}

/* This is g_object_set() of two properties, with a frame between them. */
static GstPadProbeReturn change_slowly(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    if (is_frame(info, 2)) {
        g_object_freeze_notify(G_OBJECT(filter));
        g_object_set(filter, "kernel", "add", NULL);
    } else if (is_frame(info, 3)) {
        g_object_set(filter, "arguments", "amount=32", NULL);
        g_object_thaw_notify(G_OBJECT(filter));
    }
    return GST_PAD_PROBE_OK;
}

static void properties_that_are_set_together_apply_together(void **state)
{
    build(SOURCE("main") FILTER("earlier"));
    add_probe("sink", GST_PAD_PROBE_TYPE_BUFFER, change_slowly);
    play();
    expect_to_the_end("AABdef");
}

/* The first change pushes out the frame that was waiting for the next. */
static GstPadProbeReturn change_twice(GstPad *pad, GstPadProbeInfo *info, gpointer unused)
{
    if (is_frame(info, 1))
        g_object_set(filter, "kernel", "earlier", NULL);
    else if (is_frame(info, 2))
        g_object_set(filter, "arguments", "size=2x1", NULL);
    return GST_PAD_PROBE_OK;
}

static void the_size_may_be_set_while_the_filter_starts_anew(void **state)
{
    build(SOURCE("main") FILTER("later"));
    add_probe("src", GST_PAD_PROBE_TYPE_BUFFER, change_twice);
    play();
    expect_to_the_end("BCC222");
}

static void a_seek_forgets_the_frames_before_and_after(void **state)
{
    build(SOURCE("main") FILTER("later") " max-buffers=1");
    play();
    assert_int_equal(pull(), 'B');
    seek(0);
    expect_to_the_end("BCDEFF");
    g_object_set(filter, "kernel", "earlier", NULL);
    for (int i = 0; i < 2; i++) {
        seek(0);
        expect_to_the_end("AABCDE");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_seek_keeps_the_streams_in_step, destroy),
        cmocka_unit_test_teardown(a_late_stream_begins_with_its_first_frame_after_a_seek_too, destroy),
        cmocka_unit_test_teardown(frames_before_the_start_are_skipped, destroy),
        cmocka_unit_test_teardown(releasing_a_pad_does_not_stall_the_main_stream, destroy),
        cmocka_unit_test_teardown(properties_that_are_set_together_apply_together, destroy),
        cmocka_unit_test_teardown(the_size_may_be_set_while_the_filter_starts_anew, destroy),
        cmocka_unit_test_teardown(a_seek_forgets_the_frames_before_and_after, destroy),
    };
    g_setenv("CM_ENGINE", "interp", FALSE); /* which has nothing to compile */
    gst_init(NULL, NULL);
    int failures = cmocka_run_group_tests(tests, set_up, folder_leave);
    gst_deinit();
    return failures;
}
