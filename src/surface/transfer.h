/* Moving bytes into, out of and between surfaces on the CPU. transfer_plan() checks a request under the
 * device lock, and splits it into a rectangle for each plane. transfer_run() copies later, without the
 * lock. When it may run is decided in queue/copy.c. */
#pragma once

#include "surface/surface.h"

enum transfer_kind { TRANSFER_READ, TRANSFER_WRITE, TRANSFER_FILL, TRANSFER_COPY, TRANSFER_MEMORY };

/* A rectangle of one plane, and where it lies in host memory. A piece of a buffer starts at `x_bytes`, and
 * has its rows and slices as far apart as host memory would. */
struct transfer_piece {
    uint32_t plane;
    uint32_t x_bytes, y, width_bytes, rows;
    size_t host_offset, host_stride, host_slice_bytes;
};

struct transfer {
    enum transfer_kind kind;
    struct surface *to, *from; /* owners; NULL on the host's side */
    void *host_to;
    const void *host_from;
    size_t host_size;
    uint32_t pattern;
    bool has_position; /* of a copy: it goes there, rather than to where it lies in `from` */
    struct cm_position position;

    /* Set by transfer_plan(). */
    struct transfer_piece pieces[CM_MAX_PLANES];
    uint32_t piece_count, z, depth;
    struct transfer_piece to_pieces[CM_MAX_PLANES]; /* where a copy's pieces go */
    uint32_t to_z;
    size_t bytes;
};

bool transfer_plan(struct transfer *transfer, const struct cm_transfer_params *params);
/* Takes its place for a copy that has a position. */
bool transfer_plan_copy_at(struct transfer *transfer, const struct cm_transfer_params *params);
bool transfer_run(const struct transfer *transfer);

/* A range of a surface that the CPU reads or writes. All such access lies between access_begin() and
 * access_end(), which wait for other drivers and keep an engine's own copy of the memory coherent. */
struct access {
    const struct surface *surface;
    size_t offset, size;
    enum cm_access mode;
    uint8_t *memory; /* the surface's first byte */
};

bool access_begin(struct access *access);
void access_end(const struct access *access);

static inline struct access access_whole(const struct surface *surface, enum cm_access mode)
{
    return (struct access){surface, 0, layout_end(&surface->layout), mode};
}
