// scale(in, out, factor, addend): thread x sets the eight dwords from 8 * x on to in * factor + addend.
// `factor` is below 65536.
// input: surface 32 4
// input: surface 36 4
// input: value 40 4
// input: value 44 4
#include "gen.inc"
(W) mov (8|M0) r2.0<1>:ud 0:uw
THREAD_X(r2.2)
(W) shl (1|M0) r2.2<1>:ud SCALAR(r2.2) 1:uw
READ_32_BYTES(r4, r2, r1.0)
(W) mul (8|M0) r3.0<1>:ud r4.0<8;8,1>:ud r1.4<0;1,0>:uw
(W) add (8|M0) r3.0<1>:ud r3.0<8;8,1>:ud SCALAR(r1.3)
WRITE_32_BYTES(r2, r1.1)
END_THREAD
