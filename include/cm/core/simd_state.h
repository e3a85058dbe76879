/* Which lanes are active. simd_control_flow.h changes this, and assignments and messages obey it. */
#pragma once

#include "raw.h"

namespace __cm
{

struct simd_state {
    int width; /* of the SIMD block that is running, or 0 outside of any. It always folds to a constant */
    bool in_loop;
    uint active;
    /* The lanes that met SIMD_BREAK or SIMD_CONTINUE in the innermost loop. */
    uint broken, continued;
};

/* Like any global variable it is private to the thread, and costs nothing in a kernel that leaves it alone.
 */
inline simd_state simd;

/* For an operation on _N lanes that obeys SIMD control flow. */
template <int _N> lane_mask<_N> active_lanes()
{
    if (!simd.width || _N == 1)
        return (lane_mask<_N>)short(-1);
    check(simd.width == _N, "an operation on %d elements is inside SIMD control flow of width %d", _N,
          simd.width);
    return -unpack_mask<_N>(simd.active);
}

/* For an operation that has no lanes to mask. The message names it. */
inline void check_outside_simd_block(const char *message)
{
    check(!simd.width, message);
}

} // namespace __cm
