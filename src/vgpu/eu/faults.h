/* The faults that a thread can cause by itself, as opposed to those of a message (vgpu/units). Compiled code
 * reports a fault as a kind and a number, so that every engine gives the same text. */
#pragma once

#include "vgpu/engine.h"

enum eu_fault_kind {
    EU_FAULT_NONE,
    EU_FAULT_ILLEGAL,        /* an instruction that the decoder refused */
    EU_FAULT_MISSED,         /* detail: the target of a branch, or the offset past the last instruction */
    EU_FAULT_INDIRECT,       /* detail: the byte address of the lowest enabled lane that is outside */
    EU_FAULT_MESSAGE_LENGTH, /* detail: the descriptor */
    EU_FAULT_REFINEMENT,     /* see eu_refines_macro() */
    EU_FAULT_FIXED_BITS,     /* detail: those of eu_fixed_bits() that the instruction changes */
    EU_FAULT_NO_BARRIER,     /* a barrier message in a dispatch that has none */
    EU_FAULT_NEVER_NOTIFIED, /* a wait that follows no barrier message */
    EU_FAULT_BARRIER_MISSED, /* some threads wait at a barrier, and the others have ended */
};

/* `offset` is that of the instruction. */
void eu_fault_describe(const struct vgpu_dispatch *dispatch, enum eu_fault_kind kind, uint32_t offset,
                       int64_t detail, struct error *cause);
