// count(out, width, height, amount, extra): a thread adds `amount` + `extra` to the dword
// (colour * height + y) * width + x. The last two lie in different registers, to be set per thread.
// input: surface 32 4
// input: value 36 4
// input: value 40 4
// input: value 68 4
// input: value 104 4
#include "gen.inc"
THREAD_X(r4.0)
THREAD_Y(r4.1)
THREAD_COLOR(r4.2)
MULTIPLY_ADD(r4.1, r4.2, r1.4, r4.1)
MULTIPLY_ADD(r4.0, r4.1, r1.2, r4.0)
(W) shl (8|M0) r5.0<1>:ud SCALAR(r4.0) 2:uw
(W) add (8|M0) r6.0<1>:ud SCALAR(r2.1) SCALAR(r3.2)
ATOMIC_ADD(1, r7, r5, r1.0)
END_THREAD
