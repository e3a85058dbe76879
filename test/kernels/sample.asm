// sample(image, sampler, out, place, skip): stores the four channels at the three floats of `place`.
// The sampler is the one whose index is `skip` above that of `sampler`.
// input: surface 32 4
// input: sampler 36 4
// input: surface 40 4
// input: value 44 12
// input: value 56 4
#include "gen.inc"
(W) mov (8|M0) r2.0<1>:ud 0:uw
(W) mov (8|M0) r3.0<1>:ud SCALAR(r1.3)
(W) mov (8|M0) r4.0<1>:ud SCALAR(r1.4)
(W) mov (8|M0) r5.0<1>:ud SCALAR(r1.5)
(W) add (1|M0) r6.0<1>:ud SCALAR(r1.1) SCALAR(r1.6)
(W) shl (1|M0) r6.0<1>:ud SCALAR(r6.0) 8:uw
(W) add (1|M0) r6.0<1>:ud SCALAR(r6.0) SCALAR(r1.0)
(W) add (1|M0) a0.0<1>:ud SCALAR(r6.0) 0x08422000:ud
SEND_TO(smpl, 0x2, 8, r8, r2, a0.0)
(W) mov (1|M0) r3.0<1>:ud SCALAR(r8.0)
(W) mov (1|M0) r3.1<1>:ud SCALAR(r9.0)
(W) mov (1|M0) r3.2<1>:ud SCALAR(r10.0)
(W) mov (1|M0) r3.3<1>:ud SCALAR(r11.0)
WRITE_16_BYTES(r2, r1.2)
END_THREAD
