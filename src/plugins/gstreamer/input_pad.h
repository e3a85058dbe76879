/* A further sink pad of cmfilter, whose stream goes to the image argument that the pad is named after.
 *
 * It has a streaming thread of its own, which waits with each frame until the main stream has reached that
 * frame's time. Its events end here. */
#pragma once

#include <gst/video/video.h>
#include <stdbool.h>

#define INPUT_PAD_PREFIX "sink_"

G_DECLARE_FINAL_TYPE(CmInputPad, cm_input_pad, CM, INPUT_PAD, GstPad)

GstPad *input_pad_new(GstPadTemplate *template, const char *name);

/* The argument's name. */
const char *input_pad_argument(CmInputPad *pad);

/* What the element tells the pad about the main stream. */
enum main_stream_flag {
    MAIN_STREAM_INTERRUPTED, /* it is flushing or stopping, and must not wait for a frame */
    MAIN_STREAM_SEEKING,     /* it must wait, as the pad's frames may still be those from before the seek */
    MAIN_STREAM_ENDED,       /* so this stream may end too */
    MAIN_STREAM_FLAG_COUNT
};
void input_pad_follow(CmInputPad *pad, enum main_stream_flag flag, bool value);

/* GST_CLOCK_TIME_NONE if it is not known, and 0 for a time that would be negative. */
GstClockTime running_time_in(const GstSegment *segment, GstClockTime time);

/* Waits for the frame that belongs to this running time: the last one that does not begin later, or else the
 * first. Without a time that is simply the next. The caller owns `*buffer`, which is NULL if the stream ended
 * without any. */
GstFlowReturn input_pad_get_frame(CmInputPad *pad, GstClockTime time, GstBuffer **buffer, GstVideoInfo *info);
