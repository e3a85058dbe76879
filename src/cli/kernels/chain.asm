// chain(values, links, width, delay, place): a result that depends on the order of the threads.
// Thread i = y * width + x reads the eight dwords of `values` whose byte offsets are at 32 * i in `links`, and
// stores 3 * their sum + i + 1 in its own. Thread 0 first reads `delay` times, to let others overtake it.
// `place` is x + (y << 16), or -1 for the place that the walker gave.
// input: surface 32 4
// input: surface 36 4
// input: value 40 4
// input: value 44 4
// input: value 96 4
// input: scoreboard 48 4
// input: vectors 64 16
#include "gen.inc"
THREAD_X(r4.0)
THREAD_Y(r4.1)
(W) cmp (2|M0) (ge)f0.0 null<1>:d r3.0<0;1,0>:d 0:w
(W&f0.0) mov (2|M0) r4.0<1>:ud r3.0<2;2,1>:uw
MULTIPLY_ADD(r4.2, r4.1, r1.4, r4.0)
(W) mov (8|M0) r5.0<1>:ud 0:uw
(W) shl (1|M0) r5.2<1>:ud SCALAR(r4.2) 1:uw
(W) cmp (1|M0) (eq)f0.0 null<1>:ud SCALAR(r4.2) 0:uw
(W&f0.0) sel (1|M0) r4.3<1>:ud SCALAR(r1.3) 0:uw
linger:
READ_32_BYTES(r6, r5, r1.1)
(W) add (1|M0) (ge)f0.0 r4.3<1>:d r4.3<0;1,0>:d -1:w
(W&f0.0) jmpi linger

WAIT_FOR_NEIGHBOURS(r4.0, r4.1, r1.4)
GATHER(8, r7, r6, r1.0)
(W) add (4|M0) r7.0<1>:ud r7.0<4;4,1>:ud r7.4<4;4,1>:ud
(W) add (2|M0) r7.0<1>:ud r7.0<2;2,1>:ud r7.2<2;2,1>:ud
(W) add (1|M0) r7.0<1>:ud SCALAR(r7.0) SCALAR(r7.1)
(W) mul (1|M0) r7.0<1>:ud SCALAR(r7.0) 3:uw
(W) add (1|M0) r7.0<1>:ud SCALAR(r7.0) SCALAR(r4.2)
(W) shl (8|M0) r8.0<1>:ud SCALAR(r4.2) 2:uw
(W) add (8|M0) r9.0<1>:ud SCALAR(r7.0) 1:uw
SCATTER(1, r8, r1.0)
RELEASE_NEIGHBOURS(r4.0, r4.1, r1.4, r2)
END_THREAD
