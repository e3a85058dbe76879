// fill(out, value, width): thread (x, y) stores `value` in the four dwords at 16 * (y * width + x).
// input: surface 32 4
// input: value 36 4
// input: value 40 4
#include "gen.inc"
(W) mov (8|M0) r2.0<1>:ud 0:uw
THREAD_X(r4.0)
THREAD_Y(r4.1)
MULTIPLY_ADD(r2.2, r4.1, r1.4, r4.0)
(W) mov (8|M0) r3.0<1>:ud SCALAR(r1.1)
WRITE_16_BYTES(r2, r1.0)
END_THREAD
