// spin(turns): counts down from `turns`; with 0 it never ends.
// input: value 32 4
#include "gen.inc"
(W) add (1|M0) r2.0<1>:ud SCALAR(r1.0) 2:uw
(W) sel (1|M0) (lt)f0.0 r2.1<1>:ud SCALAR(r1.0) 1:uw
again:
(W) add (1|M0) r2.0<1>:d r2.0<0;1,0>:d -r2.1<0;1,0>:d
(W) cmp (1|M0) (ne)f0.0 null<1>:ud SCALAR(r2.0) 1:uw
(W&f0.0) jmpi again
END_THREAD
