/* A message's footprint: the bytes that it reads or writes, as a list of contiguous extents. This gives the
 * checker one form for block, scattered, media block and typed messages. */
#pragma once

#include "vgpu/units/vme/picture.h"

/* Bytes that follow each other in memory. */
struct extent {
    uint8_t *memory; /* NULL when they are out of bounds */
    uint64_t offset; /* in the buffer or the row; for an A64 message, the address */
    uint32_t row, bytes;
    int32_t slot; /* of the message, or -1 for a block */
};

enum { MAX_EXTENTS = UNIT_MAX_BLOCK_BYTES, MAX_FOOTPRINT_BYTES = 2048 };

struct footprint {
    bool in_rows; /* of an image */
    unsigned binding, count;
    struct extent items[MAX_EXTENTS];
};

/* Lists nothing for the sampler, for private memory, and for a message that faults. Outside an image a block
 * touches nothing. */
void footprint_list(const struct unit_access *access, struct footprint *footprint);

/* Motion estimation reads several surfaces, so it has a footprint for each rectangle that it reports. */
void footprint_of_read(const struct vme_read *read, struct footprint *footprint);
