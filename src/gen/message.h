/* The encoding of the messages that `send` passes to the shared functions. A shared function id (SFID) names
 * the receiver, and a 32-bit message descriptor gives the lengths of the payload and the reply, the message
 * type, and controls that depend on that type. vgpu/units/decode.c gives the fields their meaning.
 *
 * The SFIDs are those of SKL PRM vol. 2b, "SFID". The message types and fields are as Mesa encodes them
 * (compiler/brw_eu.h and brw_eu_defines.h) and as IGC's assembler decodes them (MessageDecoderHDC.cpp and
 * MessageDecoderOther.cpp). This header needs no libc. */
#pragma once

#include <stdint.h>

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

/* Name, first bit and width; each becomes a function gen_descriptor_NAME(). The first three are the Message
 * Length, Response Length and Header Present of every message, and `binding` is the binding table index. The
 * rest belong to one family of messages each, so they overlap. */
/* clang-format off */
#define GEN_DESCRIPTOR_FIELDS(F) \
    F(payload_regs, 25, 4)     F(reply_regs, 20, 5)        F(header, 19, 1)          F(binding, 0, 8) \
    F(port_type, 14, 5)        F(oword_count, 8, 3) \
    F(scatter_simd16, 8, 1)    F(scatter_size, 10, 2) \
    F(a64_element, 8, 2)       F(a64_simd16, 12, 1)        F(a64_block_kind, 11, 2) \
    F(disabled_channels, 8, 4) F(untyped_simd, 12, 2)      F(slot_group, 12, 2) \
    F(atomic_operation, 8, 4)  F(atomic_simd8, 12, 1)      F(atomic_qword, 12, 1)    F(atomic_high_slots, 12, 1) \
    F(atomic_replies, 13, 1) \
    F(media_bottom_field, 8, 1) F(media_field, 9, 1)       F(media_override, 10, 1) \
    F(scratch, 18, 1)          F(scratch_write, 17, 1)     F(scratch_size, 12, 2)    F(scratch_offset, 0, 12) \
    F(sampler, 8, 4)           F(sampler_type, 12, 5)      F(sampler_simd, 17, 2) \
    F(sampler_half_input, 29, 1) F(sampler_half_reply, 30, 1) \
    F(gateway_type, 0, 3)      F(spawns_thread, 0, 1)
/* clang-format on */

#define F(name, first_bit, bits)                                      \
    static inline uint32_t gen_descriptor_##name(uint32_t descriptor) \
    {                                                                 \
        return descriptor >> (first_bit) & ((1u << (bits)) - 1);      \
    }
GEN_DESCRIPTOR_FIELDS(F)
#undef F

/* The length of a split send's second payload, from the extended descriptor. */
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
