/* Messages with an address for each lane: gathers, scatters and atomics. The shared code works out the
 * addresses, reads the data and writes the reply. The target emits the accesses. */
#pragma once

#include "compiler/jit/messages/message.h"

enum { MAX_CHANNELS = 8, MAX_LANE_ROWS = 4 };

/* Some of the lanes, and offsets that are right for them. */
struct lane_row {
    uint32_t lanes;
    value_ref offsets;
};

struct scattered {
    const struct message *m;
    const struct unit_request *r;
    struct bounds bounds;
    unsigned lanes, channel_count, channels[MAX_CHANNELS];
    value_ref offsets;
    unsigned offset_bits;
    /* Rows in which the lanes lie at known distances. Failing that, one row with all of them. */
    struct lane_row rows[MAX_LANE_ROWS];
    unsigned row_count;
    bool has_stride; /* the lanes lie in several rows, perhaps too many */
    value_ref data[MAX_CHANNELS];
};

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

static inline unsigned scattered_reply_count(const struct scattered *s)
{
    return s->r->operation == UNIT_OP_GATHER ? s->channel_count : s->r->returns_value;
}

/* Emits the accesses of all enabled lanes, and fills in a reply for each channel. */
typedef void scattered_access(const struct scattered *s, ir_ref *replies);
/* Returns false if the message must go to the units. */
bool scattered_lower(const struct message *m, scattered_access *access);

/* atomic.c. The update returns the old value. */
bool atomic_is_known(const struct unit_request *request);
LLVMAtomicRMWBinOp atomic_operation(const struct unit_request *request);
ir_ref atomic_update(const struct unit_request *request, ir_ref pointer, ir_ref operand, bool is_shared);
