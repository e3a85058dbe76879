// bound(ins, binding): thread x copies 32 bytes at 32 * x to the buffer at the binding table index `binding`.
// They come from the last of `ins`, an array of two buffers.
// input: surface 32 8
// input: value 40 4
#include "gen.inc"
(W) mov (8|M0) r2.0<1>:ud 0:uw
THREAD_X(r2.2)
(W) shl (1|M0) r2.2<1>:ud SCALAR(r2.2) 1:uw
READ_32_BYTES(r3, r2, r1.1)
WRITE_32_BYTES(r2, r1.2)
END_THREAD
