/* The caps of cmfilter: which frames it offers to take and to give, and what negotiated caps say about a
 * frame's layout.
 *
 * Caps describe a dma-buf in one of two ways. Up to GStreamer 1.22 they name its pixel format like any other
 * frame's, and cannot name a DRM format modifier (the tiling), so they stand for linear memory. From 1.24 on
 * they may say format=DMA_DRM, and give a DRM fourcc and a modifier in the field drm-format. The element
 * speaks both where GStreamer does. */
#pragma once

#include <gst/video/video.h>
#include <stdbool.h>
#include <stdint.h>

enum memory_kind { MEMORY_SYSTEM, MEMORY_VA, MEMORY_DMABUF };

struct video_layout {
    GstVideoInfo info; /* with the real pixel format, never DMA_DRM */
    enum memory_kind memory;
    uint64_t modifier; /* of a dma-buf */
};

/* Takes fixed caps. */
bool caps_parse(const GstCaps *caps, struct video_layout *layout);

/* The caller owns the results of these four. */

/* All that the two main pads support, and the further sink pads. */
GstCaps *caps_for_pads(void);
GstCaps *caps_for_input_pads(void);

/* The formats that CM kernels of whole frames take, in any kind of memory. */
GstCaps *caps_for_cm_kernels(void);

/* A copy in which each DRM format may also have the other modifiers that we support, since a kernel reads one
 * layout and writes another at no cost. The given modifiers come first, and so are preferred. */
GstCaps *caps_with_any_modifier(const GstCaps *caps);
