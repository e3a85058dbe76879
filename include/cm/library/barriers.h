/* Fences, which order a thread's accesses to memory, and the barrier at which a group's threads meet. */
#pragma once

#include "../core/simd_state.h"

/* The bits of vISA's fence (IGC, documentation/visa/instructions/FENCE.md). */
enum {
    CM_GLOBAL_COHERENT_FENCE = 1 << 0,
    CM_L3_FLUSH_INSTRUCTIONS = 1 << 1,
    CM_L3_FLUSH_TEXTURE_DATA = 1 << 2,
    CM_L3_FLUSH_CONSTANT_DATA = 1 << 3,
    CM_L3_FLUSH_RW_DATA = 1 << 4,
    CM_LOCAL_BARRIER = 1 << 5,
    CM_L1_FLUSH_RO_DATA = 1 << 6,
    CM_L1_FLUASH_RO_DATA = CM_L1_FLUSH_RO_DATA, /* so the specification spells it */
    CM_SW_BARRIER = 1 << 7,
};

inline void cm_fence(uchar mask = CM_GLOBAL_COHERENT_FENCE)
{
    __cm::builtin<void>("fence", __cm::constant(mask, "the mask of a fence"));
}

inline void cm_slm_fence(uchar mask = CM_GLOBAL_COHERENT_FENCE)
{
    cm_fence(mask | CM_LOCAL_BARRIER);
}

namespace __cm
{

/* A barrier promises to make writes to shared local memory visible. From Gen11 that takes a fence, which
 * Intel's specification leaves to the kernel, and which older kernels lack. */
inline void prepare_barrier()
{
    check_outside_simd_block("a barrier is not allowed in SIMD control flow");
    if constexpr (CM_GENX >= 1100)
        cm_slm_fence();
}

} // namespace __cm

inline void cm_barrier()
{
    __cm::prepare_barrier();
    __cm::builtin<void>("barrier");
}

/* The two halves of a barrier: 1 signals that this thread has arrived, and 0 waits for the others. */
inline void cm_sbarrier(uint signals)
{
    __cm::check_outside_simd_block("a barrier is not allowed in SIMD control flow");
    __cm::check(signals <= 1, "cm_sbarrier takes 1 to signal or 0 to wait, not %d", signals);
    if (signals)
        __cm::prepare_barrier();
    __cm::builtin<void>("sbarrier", __cm::constant(uchar(signals), "the argument of cm_sbarrier"));
}
