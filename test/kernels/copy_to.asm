// copy_to(in, binding): thread x copies the 32 bytes from 32 * x on to the buffer at a binding table index.
// input: surface 32 4
// input: value 36 4
#include "gen.inc"
(W) mov (8|M0) r2.0<1>:ud 0:uw
THREAD_X(r2.2)
(W) shl (1|M0) r2.2<1>:ud SCALAR(r2.2) 1:uw
READ_32_BYTES(r3, r2, r1.0)
WRITE_32_BYTES(r2, r1.1)
END_THREAD
