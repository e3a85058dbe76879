// integral(cells, row_cells): thread (x, y) adds to the dword at (x + 1, y + 1) the two before it, and takes
// away the one between those. The macros are those of src/cli/kernels/gen.inc.
// input: surface 32 4
// input: value 36 4
// input: scoreboard 40 4
// input: vectors 64 16
#include "gen.inc"
THREAD_X(r4.0)
THREAD_Y(r4.1)

// The offsets of the four cells: top left, top right, bottom left, and its own.
(W) mov (8|M0) r5.0<1>:ud 0:uw
MULTIPLY_ADD(r5.0, r4.1, r1.2, r4.0)
(W) add (1|M0) r5.1<1>:ud SCALAR(r5.0) 1:uw
(W) add (2|M0) r5.2<1>:ud r5.0<2;2,1>:ud SCALAR(r1.1)
(W) shl (4|M0) r5.0<1>:ud r5.0<4;4,1>:ud 2:uw

WAIT_FOR_NEIGHBOURS(r4.0, r4.1, r1.2)
GATHER(4, r6, r5, r1.0)
(W) add (1|M0) r8.0<1>:ud SCALAR(r6.1) SCALAR(r6.2)
(W) add (1|M0) r8.0<1>:ud SCALAR(r8.0) SCALAR(r6.3)
(W) add (1|M0) r8.0<1>:d r8.0<0;1,0>:d -r6.0<0;1,0>:d
(W) mov (8|M0) r7.0<1>:ud SCALAR(r5.3)
SCATTER(1, r7, r1.0)
RELEASE_NEIGHBOURS(r4.0, r4.1, r1.2, r2)
END_THREAD
