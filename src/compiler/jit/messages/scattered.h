/* Messages with an address for each lane: gathers, scatters and atomics. The shared code works out the
 * addresses, reads the data and writes the reply. The target emits the accesses. */
#pragma once

#include "compiler/jit/messages/message.h"

/* A channel is one of the consecutive elements that each lane moves, such as R, G, B and A. */
enum { MAX_CHANNELS = 8, MAX_LANE_ROWS = 4 };

/* A subset of the lanes whose addresses are affine: a scalar base plus a constant for each lane. In a group
 * that is 8 work items wide, a SIMD16 thread covers two rows of a picture. The pitch between them is known
 * only at run time, but within each row the distances are constants. */
struct lane_row {
    uint32_t lanes;    /* a mask */
    value_ref offsets; /* right for those lanes only, and in local memory only after masking */
};

/* A scattered message, as the target gets it. */
struct scattered {
    const struct message *m;
    const struct unit_request *r;
    struct bounds bounds;
    unsigned lanes;
    unsigned channel_count, channels[MAX_CHANNELS]; /* the numbers of the enabled channels, in order */
    value_ref offsets;                              /* each lane's address in bytes */
    unsigned offset_bits;                           /* 32 or 64: enough to hold them */
    /* The lanes as affine rows. Failing that, one row with all lanes and `offsets`. */
    struct lane_row rows[MAX_LANE_ROWS];
    unsigned row_count;
    bool has_stride;              /* the lanes lie in several rows, perhaps too many */
    value_ref data[MAX_CHANNELS]; /* for each enabled channel: what is written, or an atomic's operand */
    /* If this is less than an element, the message is an affine gather of one channel, and the target gives a
     * reply for each part of this size. */
    unsigned part_bytes;
};

static inline unsigned scattered_part_count(const struct scattered *s)
{
    return s->r->element_bytes / s->part_bytes;
}

/* Whether the lanes of each row lie at constant distances from each other. */
static inline bool scattered_is_affine(const struct scattered *s)
{
    return s->rows->offsets->base || s->rows->offsets->lanes == 1;
}

/* From one channel's elements to the next, in the data or the reply. */
static inline unsigned scattered_array_bytes(const struct unit_request *request)
{
    return request->slots * request->slot_bytes;
}

/* The bytes from a lane's address to the end of its last element. */
static inline unsigned scattered_extent(const struct unit_request *request)
{
    return request->element_bytes *
           (request->operation == UNIT_OP_ATOMIC ? 1 : 32 - __builtin_clz(request->channels));
}

/* The arrays in the reply: one for each channel of a gather, or an atomic's old values. */
static inline unsigned scattered_reply_count(const struct scattered *s)
{
    if (s->r->operation == UNIT_OP_GATHER)
        return s->channel_count;
    return s->r->returns_value ? 1 : 0;
}

/* Emits the accesses of all enabled lanes, and fills in a reply for each channel. */
typedef void scattered_access(const struct scattered *s, ir_ref *replies);
/* Returns false if the message must go to the units. */
bool scattered_lower(const struct message *m, scattered_access *access);

/* ---- atomic.c ---- */

/* The other two functions take only atomics for which this is true. */
bool atomic_has_inline_code(const struct unit_request *request);
LLVMAtomicRMWBinOp atomic_operation(const struct unit_request *request);
/* Updates one element, and returns its old value. It `needs_atomicity` if another worker may reach the
 * element at the same time. Otherwise a plain load and store do. */
ir_ref atomic_update(const struct unit_request *request, ir_ref pointer, ir_ref operand,
                     bool needs_atomicity);
