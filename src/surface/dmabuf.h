/* Surfaces whose memory other drivers know too. VA-API is built on dma-buf. */
#pragma once

#include "surface/surface.h"

/* A format's names elsewhere. */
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
bool dmabuf_export(struct surface *surface, struct cm_dmabuf *dmabuf);

void surface_drop_va_id(struct surface *surface);
