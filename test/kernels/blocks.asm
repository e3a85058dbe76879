// blocks(in, out, plane): thread (x, y) copies the 16 bytes by 4 rows at (16 * x, 4 * y) of that plane.
// input: surface 32 4
// input: surface 36 4
// input: value 40 4
#include "gen.inc"
(W) mov (8|M0) r2.0<1>:ud 0:uw
THREAD_X(r2.0)
THREAD_Y(r2.1)
(W) shl (1|M0) r2.0<1>:ud SCALAR(r2.0) 4:uw
(W) shl (1|M0) r2.1<1>:ud SCALAR(r2.1) 2:uw
(W) mov (1|M0) r2.2<1>:ud 0x3000F:ud
(W) add (2|M0) r5.0<1>:ud r1.0<2;2,1>:ud SCALAR(r1.2)
PORT1(8, r3, r2, r5.0, 0x02290000)
PORT1(8, null, r2, r5.1, 0x060A8000)
END_THREAD
