/* GStreamer's buffers as the filters' pictures and frames.
 *
 * A buffer in system memory is mapped, and described as a picture that the filter copies. A VA surface or a
 * dma-buf is imported as a frame, which the kernel reads or writes in place; the output then comes from a
 * pool of the same kind of memory. */
#pragma once

#include "plugins/gstreamer/caps.h"

#include <gst/allocators/allocators.h>
#include <gst/va/gstva.h>

#undef MIN /* util/macros.h has the same three */
#undef MAX
#undef CLAMP
#include "filter/frame.h"

/* `mapped` may be NULL, for a picture without memory. */
struct picture memory_picture(const GstVideoInfo *info, const GstVideoFrame *mapped);

/* Makes a frame of the buffer's own VA surface or dma-buf. Release it after a failure too. */
bool memory_import(cm_device *device, GstBuffer *buffer, const struct video_layout *layout,
                   struct frame *frame, struct error *error);

/* An active pool for frames of these caps: of the display's VA surfaces, or of the device's surfaces as
 * dma-bufs. NULL when it fails. */
GstBufferPool *memory_create_pool(GstVaDisplay *display, cm_device *device, GstCaps *caps,
                                  const struct video_layout *layout);
