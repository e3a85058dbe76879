/* Loads, stores and atomics on an NVIDIA GPU, as per-lane calls (primitives.h). */
#pragma once

#include "compiler/jit/messages/message.h"

/* Disabled lanes touch nothing, and read 0. nvptx_load() and nvptx_store() take a NULL `enabled` to mean all
 * lanes; nvptx_atomic() does not. */
ir_ref nvptx_load(unsigned bits, ir_ref pointers, ir_ref enabled, unsigned alignment);
void nvptx_store(ir_ref values, ir_ref pointers, ir_ref enabled, unsigned alignment);
ir_ref nvptx_atomic(LLVMAtomicRMWBinOp operation, ir_ref operands, ir_ref pointers, ir_ref enabled);
/* For threads in lockstep. Of lanes with the same pointer the highest wins, as it does without a split. */
void nvptx_store_in_order(ir_ref values, ir_ref pointers, ir_ref enabled, unsigned alignment);
/* Loads the unaligned dword at `distance` from each pointer, and may read the four bytes after it too. Loads
 * from the same pointers share the aligned dwords that they are made of. */
ir_ref nvptx_load_from_dwords(ir_ref pointers, int32_t distance);

/* A load of the element at `memory` + `offset` + `skipped`, if that lies within `size` bytes, a dword. */
struct checked_load {
    ir_ref memory, offset, size;
    unsigned skipped, bytes, alignment;
    bool is_local; /* `memory` is in PTX's .shared space rather than .global */
    /* Of one that has been emitted: its call, and for a stateless one the call that gave its pointer. */
    ir_ref call, lookup;
};

/* Loads elements of up to 4 bytes at offsets of 32 bits, and zero-extends them to dwords. Lanes outside read
 * 0. */
ir_ref nvptx_load_bounded(const struct checked_load *load);

/* A struct cuda_window (stateless.h), and where some addresses lie in it. */
struct window {
    unsigned slot; /* tells it from the kernel's others */
    ir_ref memory, size;
    ir_ref distances; /* as qwords */
};

/* Each enabled lane's pointer to `bytes` bytes at a stateless address. It is sought in the window, which may
 * be NULL, and then in all buffer objects. The thread faults unless one holds them all. */
ir_ref nvptx_look_up(const struct message *m, const struct window *window, ir_ref addresses, ir_ref enabled,
                     unsigned bytes);

/* The rest is for instructions of a scalarized function. */

enum { MAX_LOOKUP_LOADS = 8 };

/* Describes a bounded load, or the loads of a lookup in a window that has no other users. Returns their
 * number. */
unsigned nvptx_checked_loads(ir_ref instruction, struct checked_load loads[MAX_LOOKUP_LOADS]);
bool nvptx_reaches_memory(ir_ref instruction);
bool nvptx_may_write(ir_ref instruction);
