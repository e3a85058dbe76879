// rotate(out), in groups: each thread puts its number in local memory and, after a barrier, takes that of the
// next thread in its group. It stores that number + 1000 * its group's in `out`. Numbers run along x, y, z.
// input: surface 32 4
// input: group_size 36 12
// input: group_count 48 12
// input: local_id 64 12
// local: 1
// barrier: 1
#include "gen.inc"
MULTIPLY_ADD(r4.0, r2.2, r1.4, r2.1)
MULTIPLY_ADD(r4.0, r4.0, r1.2, r2.0)
MULTIPLY_ADD(r4.1, r0.7, r1.10, r0.6)
MULTIPLY_ADD(r4.1, r4.1, r1.8, r0.1)
(W) mul (1|M0) r4.2<1>:ud SCALAR(r1.1) r1.4<0;1,0>:uw
(W) mul (1|M0) r4.2<1>:ud SCALAR(r4.2) r1.6<0;1,0>:uw
(W) mov (1|M0) r4.3<1>:ud 254:uw
(W) shl (8|M0) r5.0<1>:ud SCALAR(r4.0) 2:uw
(W) mov (8|M0) r6.0<1>:ud SCALAR(r4.0)
SCATTER(1, r5, r4.3)
FENCE
BARRIER
(W) add (1|M0) r4.4<1>:ud SCALAR(r4.0) 1:uw
(W) cmp (1|M0) (eq)f0.0 null<1>:ud SCALAR(r4.4) SCALAR(r4.2)
(W&f0.0) mov (1|M0) r4.4<1>:ud 0:uw
(W) shl (8|M0) r5.0<1>:ud SCALAR(r4.4) 2:uw
GATHER(1, r7, r5, r4.3)
(W) mul (1|M0) r4.5<1>:ud SCALAR(r4.1) 1000:uw
(W) add (8|M0) r6.0<1>:ud SCALAR(r7.0) SCALAR(r4.5)
MULTIPLY_ADD(r4.0, r4.1, r4.4, r4.0)
(W) shl (8|M0) r5.0<1>:ud SCALAR(r4.0) 2:uw
SCATTER(1, r5, r1.0)
END_THREAD
