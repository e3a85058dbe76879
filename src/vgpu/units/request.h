/* A message descriptor, decoded. The hardware has dozens of message types, but most are one of a few
 * operations with different sizes and address spaces. The units execute this form, and the JIT reads it to
 * emit common messages inline.
 *
 * A slot is one lane's share of a message: its address, and its elements of the data or the reply. */
#pragma once

#include "gen/message.h"
#include "vgpu/units/units.h"

enum unit_operation {
    /* Each slot has an address, in the registers after the header. Element c of slot s, if bit c of
     * `channels` is set, lies at (address[s] << address_shift & ~(alignment - 1)) + c * element_bytes in
     * memory, and at (k * slots + s) * slot_bytes in the data or the reply, where k counts the channels
     * before it. A read extends an element with zeros. Of slots that write the same bytes, the last wins. An
     * element that is not wholly inside a surface or local memory reads as zero and is not written; at an
     * address that no buffer object holds it is a fault. A header adds an offset or a mask (gen/message.h).
     */
    UNIT_OP_GATHER,
    UNIT_OP_SCATTER,
    UNIT_OP_ATOMIC, /* one element; `channels` are its operands; it replies if `returns_value`; slots go in
                       order */

    /* `block_bytes` at (header dword 2 << address_shift & ~(alignment - 1)); with UNIT_SPACE_A64 the header
     * starts with the address. They lie `block_offset` into the data or the reply. If some lanes are
     * disabled, and `masked` is set, dword i moves only when lane i % lanes is enabled. With `masks_owords`,
     * one such dword moves the other three of its oword too. */
    UNIT_OP_BLOCK_READ,
    UNIT_OP_BLOCK_WRITE,

    /* The header holds x, y and the block's size. Bytes of the reply that lie outside the block keep their
       value. */
    UNIT_OP_MEDIA_READ,
    UNIT_OP_MEDIA_WRITE,

    /* Each slot has `parameters` dwords, one register each for eight slots. */
    UNIT_OP_TYPED_READ,
    UNIT_OP_TYPED_WRITE,
    UNIT_OP_TYPED_ATOMIC,
    UNIT_OP_SAMPLER,         /* `function` is an enum gen_sampler_type */
    UNIT_OP_SCALE,           /* sample_8x8 and sample_unorm; if it `writes`, the header names the target */
    UNIT_OP_ESTIMATE_MOTION, /* `function` is an enum gen_vme_type; the references follow `binding` */

    UNIT_OP_FENCE,
    UNIT_OP_NOTHING, /* cache control, and sends to the null unit */

    /* For the engine: unit_send does nothing with these. A thread that waits for an event polls memory
     * afterwards, so the wait may end early. */
    UNIT_OP_BARRIER,
    UNIT_OP_WAIT_FOR_EVENT,
    UNIT_OP_END_OF_THREAD,
};

enum unit_space {
    UNIT_SPACE_NONE,
    UNIT_SPACE_SURFACE, /* the only one that reads `binding` */
    UNIT_SPACE_LOCAL,
    UNIT_SPACE_GENERAL, /* 32-bit offsets from the general base, plus bits 31:10 of dword 5 of a header */
    UNIT_SPACE_SCRATCH, /* the same, with `scratch_offset` in place of the header's offset */
    UNIT_SPACE_A64,
};

/* Whether a message finds its memory by address, among all buffer objects. */
static inline bool unit_space_is_stateless(enum unit_space space)
{
    return space == UNIT_SPACE_GENERAL || space == UNIT_SPACE_SCRATCH || space == UNIT_SPACE_A64;
}

struct unit_request {
    uint8_t operation; /* enum unit_operation */
    uint8_t space;     /* enum unit_space */
    uint8_t binding, sampler;
    uint8_t function; /* enum gen_atomic, gen_sampler_type or gen_vme_type */
    bool has_header, writes;
    bool high_slots;        /* typed: slots 8 to 15 of a 16-lane instruction */
    bool header_has_offset; /* dword 2 is added to every address; otherwise dword 7 masks the slots */
    bool masked, masks_owords, returns_value;
    bool overrides_field, is_field, bottom_field; /* media blocks: in place of the surface's own */
    bool streams_in, streams_out;                 /* motion estimation */

    uint8_t slots, channels, parameters;
    uint8_t element_bytes, slot_bytes;
    uint8_t address_shift, alignment;

    uint8_t data_reg; /* where the payload's data starts, after the header and the addresses */
    uint8_t payload_regs, reply_regs; /* as the descriptors give them, and long enough for the operation */
    uint8_t block_offset;
    uint16_t block_bytes;
    uint32_t scratch_offset;
};

/* Returns false. */
static inline bool unit_fail(struct unit_fault *fault, enum unit_fault_kind kind, uint64_t detail)
{
    fault->kind = kind;
    fault->detail = detail;
    return false;
}

/* Returns false. */
static inline bool unit_refuse(struct unit_fault *fault, enum unit_fault_kind kind, uint64_t detail,
                               struct gen_refusal refusal)
{
    fault->refusal = refusal;
    return unit_fail(fault, kind, detail);
}

/* A pure function of its arguments. False, with a fault, for a message that is unknown, that this generation
 * lacks, that has a refused bit, or whose lengths do not fit it. `extended` holds the length of the second
 * payload in bits 10:6. */
bool unit_decode(uint32_t ver, uint32_t sfid, uint32_t descriptor, uint32_t extended,
                 struct unit_request *request, struct unit_fault *fault);

/* unit_send for a message that is already decoded. With no lane enabled, a message does nothing. */
bool unit_execute(const struct unit_bindings *bindings, const struct unit_request *request,
                  const struct unit_message *message, struct unit_fault *fault);

/* Host only. */
const char *unit_operation_name(enum unit_operation operation);
