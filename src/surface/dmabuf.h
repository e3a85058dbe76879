/* Surfaces whose memory other drivers know too. VA-API is built on dma-buf. */
#pragma once

#include "surface/surface.h"

/* A format's names elsewhere. */
struct shared_format {
    enum cm_format format;
    uint32_t drm, va, va_class; /* the last two are VA_FOURCC_* and VA_RT_FORMAT_*, or 0 */
};

/* NULL when there is none. */
const struct shared_format *shared_format_of(enum cm_format format);
/* NULL after refusing. */
const struct shared_format *shared_format_from_va(uint32_t fourcc);

/* NULL after refusing. It may unlock the device to wait for room. */
struct surface *surface_import(struct device *device, const struct cm_dmabuf *dmabuf, cm_surface **handle);
bool surface_export(struct surface *surface, struct cm_dmabuf *dmabuf);

void surface_drop_va_id(struct surface *surface);
