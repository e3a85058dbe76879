/* Between GStreamer's description of frames and the filter library's. */
#pragma once

#include "cm_video.h"
#include "util/macros.h" /* before GLib, which replaces its MIN, MAX and CLAMP */

#include <gst/video/video.h>

struct cm_video_format format_of_info(const GstVideoInfo *info);

/* Counts only in a mixed stream. */
enum cm_video_interlacing format_interlacing_of_buffer(const GstVideoInfo *info, GstBuffer *buffer);

struct cm_video_frame format_frame(const GstVideoFrame *mapped);

/* What the other pad may carry, given this pad's caps: the same pixel format and memory, with the size, pixel
 * shape, matrix and interlacing that such a chain makes. The caller owns the result. */
GstCaps *format_transform_caps(const struct cm_video_params *params, GstPadDirection direction,
                               GstCaps *caps);
