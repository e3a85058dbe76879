/* Sharing a surface's memory with other drivers and processes as a dma-buf, Linux's file descriptor for a
 * GPU buffer. A dma-buf has no layout of its own, so its format, modifier (tiling), offsets and pitches
 * are passed beside it. The exchange with VA-API (va.c) is built on this. */
#pragma once

#include "surface/surface.h"

/* A format's four-character codes in DRM and VA-API. */
struct fourcc_format {
    enum cm_format format;
    uint32_t drm, va, va_class; /* the last two are VA_FOURCC_* and VA_RT_FORMAT_*, or 0 */
};

/* NULL when there is none. */
const struct fourcc_format *fourcc_format_of(enum cm_format format);
/* Fails with NULL. */
const struct fourcc_format *fourcc_format_from_va(uint32_t fourcc);

/* Fails with NULL. It may unlock the device to wait for room. */
struct surface *dmabuf_import(struct device *device, const struct cm_dmabuf *dmabuf, cm_surface **handle);
/* The caller closes `dmabuf->fd`. It may unlock the device to wait for transfers. */
bool dmabuf_export(struct surface *surface, struct cm_dmabuf *dmabuf);

/* In va.c: forgets the surface's VASurfaceID, and destroys it if an export created it. */
void surface_drop_va_id(struct surface *surface);
