// staging(row_bytes, rows, threads, from_pitch, to_pitch, mode): copies rows of dwords from the buffer at binding
// 0 to that at binding 1. Thread x takes the rows x, x + threads and so on. `mode` is staging.c's enum copy_mode,
// which says what becomes of the snapshot at binding 2. The low bits of r0.1 are a media thread's x, and also the
// id of a group of one thread, so either walker can start this.
// input: value 32 4
// input: value 36 4
// input: value 40 4
// input: value 44 4
// input: value 48 4
// input: value 52 4
#include "gen.inc"

// Untyped SIMD16 messages of one channel, for the lanes of f0.0. Two registers of byte offsets come first.
#if GEN >= 12
#define SEND_DWORDS(reply, payload, descriptor) (W&f0.0) send.dc1 (16|M0) reply payload null 0x0 descriptor
#else
#define SEND_DWORDS(reply, payload, descriptor) (W&f0.0) send (16|M0) reply payload 0xC descriptor
#endif
#define READ_SOURCE 0x04205E00
#define READ_SNAPSHOT 0x04205E02
#define WRITE_TARGET 0x08025E01
#define WRITE_SNAPSHOT 0x08025E02

// r2.0 is the row, r2.1 and r2.2 its offsets in the source and the target, and r2.3 the bytes done of it.
THREAD_X(r2.0)
(W) mov (8|M0) r3.0<1>:uw 0x76543210:uv
(W) shl (8|M0) r4.0<1>:ud r3.0<8;8,1>:uw 2:uw
(W) add (8|M0) r5.0<1>:ud r4.0<8;8,1>:ud 32:uw
(W) cmp (1|M0) (ne)f1.0 null<1>:ud SCALAR(r1.5) 1:uw
(W) cmp (1|M0) (ne)f1.1 null<1>:ud SCALAR(r1.5) 2:uw
next_row:
(W) mul (1|M0) r2.1<1>:ud SCALAR(r1.3) r2.0<0;1,0>:uw
(W) mul (1|M0) r2.2<1>:ud SCALAR(r1.4) r2.0<0;1,0>:uw
(W) mov (1|M0) r2.3<1>:ud 0:uw
next_dwords:
(W) add (16|M0) r6.0<1>:ud r4.0<8;8,1>:ud SCALAR(r2.3)
(W) cmp (16|M0) (lt)f0.0 null<1>:ud r6.0<8;8,1>:ud SCALAR(r1.0)
(W) add (16|M0) r8.0<1>:ud r6.0<8;8,1>:ud SCALAR(r2.1)
(W) add (16|M0) r10.0<1>:ud r6.0<8;8,1>:ud SCALAR(r2.2)
SEND_DWORDS(r12, r8, READ_SOURCE)
(W&f1.0) jmpi snapshot_taken
SEND_DWORDS(null, r10, WRITE_SNAPSHOT)
snapshot_taken:
(W&f1.1) jmpi lanes_chosen
SEND_DWORDS(r14, r8, READ_SNAPSHOT)
(W&f0.0) cmp (16|M0) (ne)f0.0 null<1>:ud r12.0<8;8,1>:ud r14.0<8;8,1>:ud
lanes_chosen:
SEND_DWORDS(null, r10, WRITE_TARGET)
(W) add (1|M0) r2.3<1>:ud SCALAR(r2.3) 64:uw
(W) cmp (1|M0) (lt)f0.1 null<1>:ud SCALAR(r2.3) SCALAR(r1.0)
(W&f0.1) jmpi next_dwords
(W) add (1|M0) r2.0<1>:ud SCALAR(r2.0) SCALAR(r1.2)
(W) cmp (1|M0) (lt)f0.1 null<1>:ud SCALAR(r2.0) SCALAR(r1.1)
(W&f0.1) jmpi next_row
END_THREAD
