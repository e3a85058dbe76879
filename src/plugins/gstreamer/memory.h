/* GStreamer's buffers as the filters' pictures and frames. */
#pragma once

#include <gst/allocators/allocators.h>
#include <gst/va/gstva.h>
#include <gst/video/video.h>

#undef MIN /* util/macros.h has the same three */
#undef MAX
#undef CLAMP
#include "filter/frame.h"

enum memory_kind { MEMORY_SYSTEM, MEMORY_VA, MEMORY_DMABUF };

enum memory_kind memory_kind_of(const GstCaps *caps);

/* `mapped` may be NULL, for a picture without memory. */
struct picture memory_picture(const GstVideoInfo *info, const GstVideoFrame *mapped);

/* Makes a frame of the buffer's own VA surface or dma-buf. Release it after a failure too. */
bool memory_import(cm_device *device, GstBuffer *buffer, const GstVideoInfo *info, struct frame *frame,
                   struct error *error);

/* An active pool: of the display's VA surfaces, or without one of the device's surfaces as linear dma-bufs.
 * NULL when it fails. */
GstBufferPool *memory_create_pool(GstVaDisplay *display, cm_device *device, GstCaps *caps,
                                  const GstVideoInfo *info);
