/* A message's footprint: the bytes that it reads or writes, as a list of contiguous extents. This gives the
 * checker one form for block, scattered, media block and typed messages. */
#pragma once

#include "vgpu/units/vme/picture.h"

/* Bytes that follow each other in memory. */
struct extent {
    uint8_t *memory; /* NULL when they are out of bounds */
    uint64_t offset; /* in the buffer or the row; for an A64 message, the address */
    uint32_t row, bytes;
    int16_t binding; /* UNIT_BINDING_LOCAL for local memory */
    uint16_t at;     /* where they lie in the message's data or reply; for a pixel, its first channel */
    uint8_t slot;    /* 0 in a block */
    bool is_piece;   /* one byte of an element that lies in two buffer objects */
};

/* Memory that is reached by address, unless that turns out to lie in an argument. */
enum { NO_BINDING = -1 };

enum { MAX_EXTENTS = UNIT_MAX_BLOCK_BYTES, MAX_FOOTPRINT_BYTES = 2048 };

struct footprint {
    bool in_rows; /* of an image */
    unsigned count;
    struct extent items[MAX_EXTENTS];
};

static inline bool request_compares_and_swaps(const struct unit_request *request)
{
    bool is_atomic = request->operation == UNIT_OP_ATOMIC || request->operation == UNIT_OP_TYPED_ATOMIC;
    return is_atomic && (request->function == GEN_ATOMIC_COMPARE_EXCHANGE ||
                         request->function == GEN_ATOMIC_FLOAT_COMPARE_EXCHANGE);
}

/* Lists nothing for a message that faults. Outside an image a message touches nothing. Of the pixels that the
 * sampler blends, only the one under the coordinates is listed. */
void footprint_list(const struct unit_access *access, struct footprint *footprint);

/* Motion estimation reads several surfaces, so it has a footprint for each rectangle that it reports. */
void footprint_of_read(const struct vme_read *read, struct footprint *footprint);
