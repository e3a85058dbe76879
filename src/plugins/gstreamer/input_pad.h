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

/* While the main stream is flushing or stopped, nothing waits for this pad. When that ends, this one does
 * too. */
enum main_stream { MAIN_STREAM_RUNNING, MAIN_STREAM_INTERRUPTED, MAIN_STREAM_ENDED };
void input_pad_follow(CmInputPad *pad, enum main_stream state);

/* Waits for the frame that belongs to this running time: the last one that does not begin later, or else the
 * first. Without a time that is simply the next. The caller owns `*buffer`, which is NULL if the stream ended
 * without any. */
GstFlowReturn input_pad_get_frame(CmInputPad *pad, GstClockTime time, GstBuffer **buffer, GstVideoInfo *info);
