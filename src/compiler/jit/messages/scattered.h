/* Messages with an address for each lane. A quick path handles the usual case, and returns the block that all
 * others go to; NULL if a retry covers them. It fills in a reply for each channel. */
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
    struct window window;
    unsigned lanes, channel_count, channels[MAX_CHANNELS];
    value_ref offsets;
    unsigned offset_bits;
    /* Rows in which the lanes lie at known distances. Failing that, one row with all of them. */
    struct lane_row rows[MAX_LANE_ROWS];
    unsigned row_count;
    bool has_stride; /* the lanes lie in several rows, perhaps too many */
    value_ref data[MAX_CHANNELS];
};

static inline bool scattered_is_regular(const struct scattered *s)
{
    return s->rows->offsets->base || s->rows->offsets->lanes == 1;
}

/* From one channel's elements to the next, in the data or the reply. */
static inline unsigned scattered_array_bytes(const struct unit_request *request)
{
    return request->slots * request->slot_bytes;
}

/* The bytes from a lane's address to the end of its last element. */
static inline unsigned scattered_reach(const struct unit_request *request)
{
    return request->element_bytes *
           (request->operation == UNIT_OP_ATOMIC ? 1 : 32 - __builtin_clz(request->channels));
}

/* near.c: lanes at known distances, or else side by side. */
LLVMBasicBlockRef scattered_near(const struct scattered *s, ir_ref *replies);

/* irregular.c: reads of lanes that lie in a few vectors' worth of memory, in a table of bytes, or where the
 * CPU's own gather finds them; and lanes that lie anywhere, which must all be enabled if they write. */
bool scattered_can_permute(const struct scattered *s);
LLVMBasicBlockRef scattered_permute(const struct scattered *s, ir_ref *replies);
bool scattered_can_look_up(const struct scattered *s);
LLVMBasicBlockRef scattered_look_up(const struct scattered *s, ir_ref *replies);
bool scattered_can_gather(const struct scattered *s);
LLVMBasicBlockRef scattered_gather(const struct scattered *s, ir_ref *replies);
LLVMBasicBlockRef scattered_unrolled(const struct scattered *s, ir_ref *replies);

/* sum.c: an addition to dwords that lie side by side. */
LLVMBasicBlockRef scattered_sum_row(const struct scattered *s, ir_ref *replies);

/* gpu/scattered.c */
LLVMBasicBlockRef scattered_on_gpu(const struct scattered *s, ir_ref *replies);

/* apart.c: the general case, one lane at a time. */
void scattered_apart(const struct scattered *s, ir_ref *replies);

/* atomic.c. The update returns the old value. */
bool atomic_is_known(const struct unit_request *request);
LLVMAtomicRMWBinOp atomic_operation(const struct unit_request *request);
ir_ref atomic_update(const struct unit_request *request, ir_ref place, ir_ref operand, bool is_shared);
