/* The encoding of the messages that `send` passes to the shared functions. A shared function id (SFID) names
 * the receiver, and a 32-bit message descriptor gives the lengths of the payload and the reply, the message
 * type, and controls that depend on that type. vgpu/units/decode.c gives the fields their meaning. A header,
 * which is the payload's first register, may add more. packing.h explains the notation.
 *
 * The SFIDs are those of SKL PRM vol. 2b, "SFID". The message types and fields are as Mesa encodes them
 * (compiler/brw_eu.h and brw_eu_defines.h) and as IGC's assembler decodes them (MessageDecoderHDC.cpp and
 * MessageDecoderOther.cpp). This header needs no libc. */
#pragma once

#include "gen/packing.h"

enum gen_sfid {
    GEN_SFID_NULL = 0x0,
    GEN_SFID_SAMPLER = 0x2,
    GEN_SFID_GATEWAY = 0x3,
    GEN_SFID_SAMPLER_CACHE = 0x4, /* on Gen8; from Gen9 it is data port 2 */
    GEN_SFID_RENDER_CACHE = 0x5,
    GEN_SFID_URB = 0x6,
    GEN_SFID_SPAWNER = 0x7,
    GEN_SFID_VME = 0x8,
    GEN_SFID_CONSTANT_CACHE = 0x9,
    GEN_SFID_DATA0 = 0xA, /* the data cache's data port 0, DC0 */
    GEN_SFID_PIXEL_INTERPOLATOR = 0xB,
    GEN_SFID_DATA1 = 0xC,      /* DC1, which extends it with more message types */
    GEN_SFID_VME_REFINE = 0xD, /* the check and refinement engine, CRE */
    GEN_SFID_COUNT = 16,
};

/* Binding table indexes that name no entry: a bindless surface, shared local memory, and two kinds of
 * stateless access (GEN9_BTI_BINDLESS, GEN7_BTI_SLM and GEN8_BTI_STATELESS_* in Mesa's
 * compiler/brw_eu_defines.h). */
enum {
    GEN_BINDING_BINDLESS = 252,
    GEN_BINDING_INCOHERENT = 253,
    GEN_BINDING_LOCAL = 254,
    GEN_BINDING_STATELESS = 255,
};

/* clang-format off */

/* Each field becomes a function gen_descriptor_NAME(). The first three are the Message Length, Response Length
 * and Header Present of every message, and `binding` is the binding table index. The rest belong to one family
 * of messages each, so they overlap, and gen_check_NAME() does not apply: the decoder refuses any bit that is
 * not in a field that it has read for this message. */
#define GEN_FIELDS_MESSAGE_DESCRIPTOR(F) \
    F(payload_regs,          0, 25,  4, UINT) \
    F(reply_regs,            0, 20,  5, UINT) \
    F(header,                0, 19,  1, UINT) \
    F(end_of_thread,         0, 31,  1, IGNORED("it is a bit of the instruction")) \
    F(binding,               0,  0,  8, UINT) \
    F(port_type,             0, 14,  5, UINT) \
    F(invalidate,            0, 13,  1, IGNORED("cache policy")) \
    F(oword_count,           0,  8,  3, UINT) \
    F(scatter_simd16,        0,  8,  1, UINT) \
    F(scatter_legacy_simd,   0,  9,  1, IGNORED("always set; it was the high bit of the SIMD mode")) \
    F(scatter_size,          0, 10,  2, UINT) \
    F(a64_element,           0,  8,  2, UINT) \
    F(a64_simd16,            0, 12,  1, UINT) \
    F(a64_block_kind,        0, 11,  2, UINT) \
    F(disabled_channels,     0,  8,  4, UINT) \
    F(untyped_simd,          0, 12,  2, UINT) \
    F(slot_group,            0, 12,  2, UINT) \
    F(atomic_operation,      0,  8,  4, UINT) \
    F(atomic_simd8,          0, 12,  1, UINT) \
    F(atomic_qword,          0, 12,  1, UINT) \
    F(atomic_high_slots,     0, 12,  1, UINT) \
    F(atomic_replies,        0, 13,  1, UINT) \
    F(fence_controls,        0,  0, 14, IGNORED("every fence here orders all memory, and is waited for")) \
    F(media_bottom_field,    0,  8,  1, UINT) \
    F(media_field,           0,  9,  1, UINT) \
    F(media_override,        0, 10,  1, UINT) \
    F(scratch,               0, 18,  1, UINT) \
    F(scratch_write,         0, 17,  1, UINT) \
    F(scratch_masks_dwords,  0, 16,  1, UINT) \
    F(scratch_invalidate,    0, 15,  1, IGNORED("cache policy")) \
    F(scratch_size,          0, 12,  2, UINT) \
    F(scratch_offset,        0,  0, 12, UINT) \
    F(sampler,               0,  8,  4, UINT) \
    F(sampler_type,          0, 12,  5, UINT) \
    F(sampler_simd,          0, 17,  2, UINT) \
    F(sampler_half_input,    0, 29,  1, UINT) \
    F(sampler_half_reply,    0, 30,  1, UINT) \
    F(vme_type,              0, 13,  2, UINT) \
    F(vme_streams_out,       0, 15,  1, UINT) \
    F(vme_streams_in,        0, 16,  1, UINT) \
    F(gateway_type,          0,  0,  3, UINT) \
    F(gateway_acknowledges,  0, 14,  1, UINT) \
    F(gateway_notifies,      0, 15,  2, IGNORED("only for forwarded messages, which are refused")) \
    F(spawns_thread,         0,  0,  1, UINT) \
    F(spawner_is_child,      0,  1,  1, IGNORED("only frees the thread's URB entry, which has no limit here")) \
    F(spawner_keeps_urb,     0,  4,  1, IGNORED("only frees the thread's URB entry, which has no limit here")) \
    F(null_function,         0,  0, 31, IGNORED("the null unit discards the message"))

/* Registers of a payload that are made of fields. For each there is what state.h gives a state. Most kernels
 * build a header from a copy of r0, so what the units do not read may hold anything. SNB PRM vol. 4 part 1
 * has the data port's headers, BXT PRM vol. 6 ("Message Header") the sampler's, and IGC's
 * TranslateSendMedia.cpp the parameters of sample_8x8. */
#define GEN_MESSAGE_PARTS(S) \
    S(port_header,       DATA_PORT_HEADER,   8) \
    S(media_header,      MEDIA_BLOCK_HEADER, 8) \
    S(sampler_header,    SAMPLER_HEADER,     8) \
    S(scaler_parameters, SCALER_PARAMETERS,  8)

/* `address` is that of an A64 block. The other messages of data port 0 add `offset` to their addresses, and
 * those of data port 1 leave out the slots that `slot_mask` lacks. A 32-bit stateless message adds `base`. */
#define GEN_FIELDS_DATA_PORT_HEADER(F) \
    F(address,               0,  0, 48, ADDR) \
    F(address_sign,          1, 16, 16, IGNORED("a canonical address repeats bit 47 here")) \
    F(offset,                2,  0, 32, UINT) \
    F(scratch_size,          3,  0,  4, IGNORED("only bounds a thread that overruns its scratch space")) \
    F(unread_3,              3,  4, 60, IGNORED_ADDR("the hardware does not read it")) \
    F(unread_5,              5,  0, 10, IGNORED("the hardware does not read it")) \
    F(base,                  5, 10, 22, ADDR) \
    F(unread_6,              6,  0, 32, IGNORED("the hardware does not read it")) \
    F(slot_mask,             7,  0, 16, UINT) \
    F(unread_7,              7, 16, 16, IGNORED("the hardware does not read it"))

/* x counts bytes. A read can leave room in its reply for other reads: its first row goes to the place of row
 * `first_row`, and its rows lie `row_spacing` places apart. */
#define GEN_FIELDS_MEDIA_BLOCK_HEADER(F) \
    F(x,                     0,  0, 32, SINT) \
    F(y,                     1,  0, 32, SINT) \
    F(width_minus_1,         2,  0,  6, UINT) \
    F(unread_2_low,          2,  6,  2, IGNORED("the hardware does not read it")) \
    F(row_spacing_minus_1,   2,  8,  2, UINT) \
    F(unread_2_high,         2, 10,  6, IGNORED("the hardware does not read it")) \
    F(rows_minus_1,          2, 16,  6, UINT) \
    F(first_row,             2, 24,  5, UINT) \
    F(unread_3,              3,  0, 64, IGNORED_ADDR("the hardware does not read it")) \
    F(unread_5,              5,  0, 64, IGNORED_ADDR("the hardware does not read it")) \
    F(unread_7,              7,  0, 32, IGNORED("the hardware does not read it"))

/* The offsets count texels. `subsampled_reply` and `byte_reply` are for sample_8x8 and sample_unorm.
 * `sampler_offset` leads from the dynamic state base to the samplers, and a thread finds it in r0.3. The
 * `direct_write_` fields are for a sample_8x8 without a reply; x counts bytes. */
#define GEN_FIELDS_SAMPLER_HEADER(F) \
    F(unread_0,              0,  0, 64, IGNORED_ADDR("the hardware does not read it")) \
    F(r_offset,              2,  0,  4, SINT) \
    F(v_offset,              2,  4,  4, SINT) \
    F(u_offset,              2,  8,  4, SINT) \
    F(disabled_channels,     2, 12,  4, UINT) \
    F(gather_channel,        2, 16,  2, UINT) \
    F(subsampled_reply,      2, 18,  1, UINT) \
    F(byte_reply,            2, 19,  1, UINT) \
    F(simd4x2,               2, 22,  1, IGNORED("only for SIMD mode 0, which is refused")) \
    F(pixel_null_mask,       2, 23,  1, REFUSED) \
    F(direct_write_binding,  2, 24,  8, UINT) \
    F(unread_3,              3,  0,  4, IGNORED("the hardware does not read it")) \
    F(sampler_offset,        3,  4, 28, ADDR) \
    F(direct_write_x,        4,  0, 16, UINT) \
    F(direct_write_y,        4, 16, 16, UINT) \
    F(direct_write_format,   5,  0,  5, UINT) \
    F(unread_5,              5,  5, 27, IGNORED("the hardware does not read it")) \
    F(unread_6,              6,  0, 64, IGNORED_ADDR("the hardware does not read it"))

/* The register after the header of sample_8x8. Starts, steps and curves are floats in normalized coordinates,
 * and a curve is added to the step from one pixel to the next. The block lies 4 * `block_number` rows below
 * the start. sample_unorm reads only the starts and the steps. With an `analytics_function`, the register
 * is that of analytics_message.h. */
#define GEN_FIELDS_SCALER_PARAMETERS(F) \
    F(v_curve,               0,  0, 32, UINT) \
    F(block_number,          1,  0, 16, UINT) \
    F(u_start,               2,  0, 32, UINT) \
    F(v_start,               3,  0, 32, UINT) \
    F(u_step,                4,  0, 32, UINT) \
    F(v_step,                5,  0, 32, UINT) \
    F(u_curve,               6,  0, 32, UINT) \
    F(group,                 7,  0, 23, IGNORED("only lets the hardware reorder messages")) \
    F(shape,                 7, 25,  2, UINT) \
    F(no_sharpening,         7, 27,  1, UINT) \
    F(analytics_function,    7, 28,  4, UINT)

/* clang-format on */

GEN_MESSAGE_PARTS(GEN_DEFINE_STRUCTURE)

enum gen_direct_format {
    GEN_DIRECT_YUYV,
    GEN_DIRECT_VYUY,
    GEN_DIRECT_YVYU,
    GEN_DIRECT_UYVY,
    GEN_DIRECT_NV12,
    GEN_DIRECT_Y8
};
enum gen_scaler_shape { GEN_SCALER_16X4, GEN_SCALER_8X4, GEN_SCALER_16X8, GEN_SCALER_4X4 };

#define F(name, ...)                                                               \
    GEN_INLINE struct gen_field gen_descriptor_field_##name(void)                  \
    {                                                                              \
        return GEN_FIELD(__VA_ARGS__);                                             \
    }                                                                              \
    GEN_INLINE uint32_t gen_descriptor_##name(uint32_t descriptor)                 \
    {                                                                              \
        return (uint32_t)gen_field_get(GEN_FIELD(__VA_ARGS__), 0, &descriptor, 1); \
    }
GEN_FIELDS_MESSAGE_DESCRIPTOR(F)
#undef F

/* The length of a split send's second payload, from the extended descriptor. Its bits 5:0 repeat parts of the
 * instruction. Those above bit 10 serve only pixel shaders, data port 2 and bindless surfaces, which are all
 * refused. */
static inline uint32_t gen_extended_payload_regs(uint32_t extended)
{
    return extended >> 6 & 0x1F;
}

/* The message types of data port 0. The constant cache and the sampler cache take some of the reads too. */
enum gen_data0_type {
    GEN_DATA0_OWORD_READ = 0x0,
    GEN_DATA0_UNALIGNED_OWORD_READ = 0x1,
    GEN_DATA0_DWORD_GATHER = 0x3,
    GEN_DATA0_BYTE_GATHER = 0x4,
    GEN_DATA0_FENCE = 0x7,
    GEN_DATA0_OWORD_WRITE = 0x8,
    GEN_DATA0_DWORD_SCATTER = 0xB,
    GEN_DATA0_BYTE_SCATTER = 0xC,
};

/* The message types of data port 1. Untyped messages move dwords at byte addresses, and typed ones pixels at
 * coordinates. A64 messages are stateless, with 64-bit addresses. */
enum gen_data1_type {
    GEN_DATA1_UNTYPED_READ = 0x01,
    GEN_DATA1_ATOMIC = 0x02,
    GEN_DATA1_WORD_ATOMIC = 0x03,
    GEN_DATA1_MEDIA_READ = 0x04,
    GEN_DATA1_TYPED_READ = 0x05,
    GEN_DATA1_TYPED_ATOMIC = 0x06,
    GEN_DATA1_UNTYPED_WRITE = 0x09,
    GEN_DATA1_MEDIA_WRITE = 0x0A,
    GEN_DATA1_TYPED_WRITE = 0x0D,
    GEN_DATA1_A64_GATHER = 0x10,
    GEN_DATA1_A64_UNTYPED_READ = 0x11,
    GEN_DATA1_A64_ATOMIC = 0x12,
    GEN_DATA1_A64_WORD_ATOMIC = 0x13,
    GEN_DATA1_A64_BLOCK_READ = 0x14,
    GEN_DATA1_A64_BLOCK_WRITE = 0x15,
    GEN_DATA1_A64_UNTYPED_WRITE = 0x19,
    GEN_DATA1_A64_SCATTER = 0x1A,
    GEN_DATA1_FLOAT_ATOMIC = 0x1B,
    GEN_DATA1_HALF_ATOMIC = 0x1C,
    GEN_DATA1_A64_FLOAT_ATOMIC = 0x1D,
    GEN_DATA1_A64_HALF_ATOMIC = 0x1E,
};

/* Media block messages need a pitch that is a multiple of 64 bytes and a base that is one of 32, which only a
 * linear surface can lack (cl_intel_subgroups, "Restrictions"; for the base also SNB PRM vol. 4 part 1,
 * "Media Block Read/Write", and for the pitch media-driver's codechal_kernel_hme.cpp). */
enum { GEN_MEDIA_BLOCK_PITCH_ALIGNMENT = 64, GEN_MEDIA_BLOCK_BASE_ALIGNMENT = 32 };

static inline bool gen_allows_media_blocks(uint32_t pitch_bytes, uint64_t base)
{
    return pitch_bytes % GEN_MEDIA_BLOCK_PITCH_ALIGNMENT == 0 && base % GEN_MEDIA_BLOCK_BASE_ALIGNMENT == 0;
}

/* A planar surface's chroma starts a multiple of 4 rows after its luma (BXT PRM vol. 2c, "Y Offset for U or
 * UV Plane"). */
enum { GEN_PLANAR_ROW_ALIGNMENT = 4 };

/* The sampler needs such a surface's height to be a multiple of 4, and its width one of 2, or on Gen8 of 4
 * (media-driver, renderhal.cpp, the comments on Format_NV12 in RenderHal_GetSurfaceStateEntries()). */
static inline bool gen_allows_planar_size(unsigned ver, uint32_t width, uint32_t height)
{
    return height % 4 == 0 && width % (ver == 8 ? 4 : 2) == 0;
}

/* The Atomic Operation Type (BRW_AOP_* in Mesa). */
enum gen_atomic {
    GEN_ATOMIC_COMPARE_EXCHANGE_8B = 0,
    GEN_ATOMIC_AND,
    GEN_ATOMIC_OR,
    GEN_ATOMIC_XOR,
    GEN_ATOMIC_EXCHANGE,
    GEN_ATOMIC_INCREMENT,
    GEN_ATOMIC_DECREMENT,
    GEN_ATOMIC_ADD,
    GEN_ATOMIC_SUBTRACT,
    GEN_ATOMIC_REVERSE_SUBTRACT,
    GEN_ATOMIC_SIGNED_MAX,
    GEN_ATOMIC_SIGNED_MIN,
    GEN_ATOMIC_UNSIGNED_MAX,
    GEN_ATOMIC_UNSIGNED_MIN,
    GEN_ATOMIC_COMPARE_EXCHANGE, /* the first operand is compared, the second stored */
    GEN_ATOMIC_PREDECREMENT,     /* the only one that returns the new value */
    /* Float atomics have a numbering of their own, from 1. It is added to this value, so that one enum holds
     * both. */
    GEN_ATOMIC_FLOAT,
    GEN_ATOMIC_FLOAT_MAX,
    GEN_ATOMIC_FLOAT_MIN,
    GEN_ATOMIC_FLOAT_COMPARE_EXCHANGE,
};

/* The sampler's message types. In assembly LOAD is `ld`, SIZE is `resinfo` and SCALE_8X8 is `sample_8x8`. */
enum gen_sampler_type {
    GEN_SAMPLER_SAMPLE = 0x00,
    GEN_SAMPLER_SAMPLE_BIAS = 0x01,
    GEN_SAMPLER_SAMPLE_LOD = 0x02,
    GEN_SAMPLER_SAMPLE_GRADIENT = 0x04,
    GEN_SAMPLER_LOAD = 0x07,
    GEN_SAMPLER_GATHER4 = 0x08,
    GEN_SAMPLER_SIZE = 0x0A,
    GEN_SAMPLER_SAMPLE_INFO = 0x0B,
    GEN_SAMPLER_SAMPLE_LOD_ZERO = 0x18,
    GEN_SAMPLER_LOAD_LOD_ZERO = 0x1A,
    /* In the SIMD32/64 mode the numbers mean other messages. */
    GEN_SAMPLER_UNORM_KILL = 0x0A,
    GEN_SAMPLER_SCALE_8X8 = 0x0B,
    GEN_SAMPLER_UNORM = 0x0C,
    GEN_SAMPLER_FLUSH = 0x1F,
};

enum gen_sampler_simd { GEN_SAMPLER_SIMD4X2, GEN_SAMPLER_SIMD8, GEN_SAMPLER_SIMD16, GEN_SAMPLER_SIMD32_64 };

enum gen_gateway_type {
    GEN_GATEWAY_SIGNAL_EVENT = 1, /* the event messages start with Gen11 */
    GEN_GATEWAY_MONITOR_EVENT = 2,
    GEN_GATEWAY_MONITOR_NO_EVENT = 3,
    GEN_GATEWAY_BARRIER = 4,
    GEN_GATEWAY_WAIT_FOR_EVENT = 6,
};
