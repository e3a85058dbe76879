// await(flag): ends when the buffer's first dword is not 0.
// input: surface 32 4
#include "gen.inc"
(W) mov (16|M0) r2.0<1>:ud 0:uw
again:
ATOMIC_ADD(1, r4, r2, r1.0)
(W) cmp (1|M0) (eq)f0.0 null<1>:ud SCALAR(r4.0) 0:uw
(W&f0.0) jmpi again
END_THREAD
