// What lets one source serve Gen8 to Gen12. Sources go through the C preprocessor with GEN defined, and `$`
// then becomes a line break. These macros use a0.0, f1.0 and r112 to r127.

#if GEN >= 12
#define SEND_TO(unit, number, lanes, reply, payload, descriptor) \
    (W) send.unit (lanes|M0) reply payload null 0x0 descriptor
#define END_THREAD \
    (W) mov (8|M0) r127.0<1>:ud r0.0<8;8,1>:ud $ (W) send.ts (8|M0) null r127 null 0x0 0x02000010 {EOT}
#else
#define SEND_TO(unit, number, lanes, reply, payload, descriptor) \
    (W) send (lanes|M0) reply payload number descriptor
#define END_THREAD \
    (W) mov (8|M0) r127.0<1>:ud r0.0<8;8,1>:ud $ (W) send (8|M0) null r127 0x27 0x02000010 {EOT}
#endif

#define SCALAR(reg) reg<0;1,0>:ud

// A message to data port 0 or 1. `surface` is the dword that holds a binding table index, such as r1.0.
#define PORT0(lanes, reply, payload, surface, descriptor) \
    (W) add (1|M0) a0.0<1>:ud SCALAR(surface) descriptor:ud $ SEND_TO(dc0, 0xA, lanes, reply, payload, a0.0)
#define PORT1(lanes, reply, payload, surface, descriptor) \
    (W) add (1|M0) a0.0<1>:ud SCALAR(surface) descriptor:ud $ SEND_TO(dc1, 0xC, lanes, reply, payload, a0.0)

// Blocks of a buffer: dword 2 of the payload is an offset in 16 bytes, and data follows in the next register.
#define READ_32_BYTES(reply, payload, surface) PORT0(8, reply, payload, surface, 0x02180200)
#define WRITE_16_BYTES(payload, surface) PORT0(8, null, payload, surface, 0x040A0000)
#define WRITE_32_BYTES(payload, surface) PORT0(8, null, payload, surface, 0x040A0200)

// A dword for each of up to 8 lanes: the payload holds byte offsets, and data follows in the next register.
#define GATHER(lanes, reply, payload, surface) PORT1(lanes, reply, payload, surface, 0x02106E00)
#define SCATTER(lanes, payload, surface) PORT1(lanes, null, payload, surface, 0x04026E00)
#define ATOMIC_ADD(lanes, reply, payload, surface) PORT1(lanes, reply, payload, surface, 0x0410B700)

// Waits until this thread's writes can be seen by others.
#define FENCE \
    SEND_TO(dc0, 0xA, 8, r126, r0, 0x0219E000) $ (W) mov (8|M0) null<1>:ud r126.0<8;8,1>:ud

// A media thread's place, into a dword such as r2.0.
#if GEN >= 11
#define THREAD_X(to) (W) and (1|M0) to<1>:ud SCALAR(r0.1) 0xFFF:uw
#define THREAD_Y(to) (W) shr (1|M0) to<1>:ud SCALAR(r0.1) 12:uw $ (W) and (1|M0) to<1>:ud SCALAR(to) 0xFFF:uw
#define THREAD_COLOR(to) (W) shr (1|M0) to<1>:ud SCALAR(r0.1) 24:uw
#else
#define THREAD_X(to) (W) and (1|M0) to<1>:ud SCALAR(r0.1) 0x7FF:uw
#define THREAD_Y(to) (W) and (1|M0) to<1>:ud r0.3<0;1,0>:uw 0x7FF:uw
#define THREAD_COLOR(to) (W) and (1|M0) to<1>:ud SCALAR(r0.2) 0xF:uw
#endif

// to = a * b + c, where `b` names the word that is the low half of its dword: r1.2 for the dword r1.1.
#define MULTIPLY_ADD(to, a, b, c) \
    (W) mul (1|M0) r125.0<1>:ud SCALAR(a) b<0;1,0>:uw $ (W) add (1|M0) to<1>:ud SCALAR(r125.0) SCALAR(c)

#if GEN >= 12
#define BARRIER_WAIT (W) sync.bar null
#else
#define BARRIER_WAIT (W) wait n0.0<0;1,0>:ud
#endif
#if GEN >= 11
#define BARRIER_ID 0x7F000000
#elif GEN == 9
#define BARRIER_ID 0x8F000000
#else
#define BARRIER_ID 0x0F000000
#endif
#define BARRIER \
    (W) and (8|M0) r124.0<1>:ud SCALAR(r0.2) BARRIER_ID:ud $ SEND_TO(gtwy, 0x3, 1, null, r124, 0x02000004) $ BARRIER_WAIT

// The two ends of the work that depends on other threads. From Gen11 they use the software scoreboard: `board`
// is the dword of the kernel's "scoreboard" input, and `vectors` the register that its "vectors" input starts.
#if GEN >= 11
#define WAIT_FOR_NEIGHBOURS(x, y, board) \
    (W) mov (8|M0) r112.0<1>:ud 0:uw $ \
    (W) shl (1|M0) r112.0<1>:ud SCALAR(x) 2:uw $ \
    (W) mov (1|M0) r112.1<1>:ud SCALAR(y) $ \
    (W) mov (1|M0) r112.2<1>:ud 3:uw $ \
    poll_scoreboard: $ \
    PORT1(8, r113, r112, board, 0x02190000) $ \
    (W) cmp (1|M0) (ne)f1.0 null<1>:ud SCALAR(r113.0) 0:uw $ \
    (W&f1.0) jmpi poll_scoreboard
#define RELEASE_NEIGHBOURS(x, y, board, vectors) \
    FENCE $ \
    (W) add (8|M0) r114.0<1>:d x<0;1,0>:d -vectors.0<8;8,1>:b $ \
    (W) add (8|M0) r115.0<1>:d y<0;1,0>:d -vectors.8<8;8,1>:b $ \
    (W) mov (16|M0) r116.0<1>:ud 0:uw $ \
    (W) mov (8|M0) r119.0<1>:uw 0x76543210:uv $ \
    (W) mov (8|M0) r118.0<1>:ud 1:uw $ \
    (W) shl (8|M0) r118.0<1>:ud r118.0<8;8,1>:ud r119.0<8;8,1>:uw $ \
    (W) not (8|M0) r118.0<1>:ud r118.0<8;8,1>:ud $ \
    PORT1(8, null, r114, board, 0x0A018100)
#else
#define WAIT_FOR_NEIGHBOURS(x, y, board) \
    (W) sendc (8|M0) r126 r0 0xA 0x0219E000 $ (W) mov (8|M0) null<1>:ud r126.0<8;8,1>:ud
#define RELEASE_NEIGHBOURS(x, y, board, vectors) FENCE
#endif
