/* GStreamer's VA surfaces and dma-bufs as surfaces of a device, which kernels read and write in place. The
 * output then comes from a pool of the same kind of memory. */
#pragma once

#include "client/client.h"
#include "plugins/gstreamer/caps.h"

#include <gst/allocators/allocators.h>
#include <gst/va/gstva.h>

/* The buffer's own VA surface or dma-buf. */
bool memory_import(cm_device *device, GstBuffer *buffer, const struct video_layout *layout,
                   cm_surface **surface, struct error *error);

/* An active pool for frames of these caps: of the display's VA surfaces, or of the device's surfaces as
 * dma-bufs. NULL when it fails. */
GstBufferPool *memory_create_pool(GstVaDisplay *display, cm_device *device, GstCaps *caps,
                                  const struct video_layout *layout);
