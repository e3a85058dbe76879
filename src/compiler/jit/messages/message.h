/* What the lowerings of all messages share, once the descriptor is known: access to the payload and the
 * reply, to the surface and its bounds, and the call to the units.
 *
 * The payload is the run of registers that a message sends: an optional header, then addresses or
 * coordinates, then data. The reply is the run that it gets back. A slot is one lane's share of both
 * (vgpu/units/request.h).
 *
 * Inline code usually covers only the common case, in which all lanes are enabled and in bounds. The units
 * are the slow path, so the rare cases have one implementation:
 *
 *     slow_path = message_expect(m, in_bounds);
 *     ...emit the loads or stores, and put what was loaded into `pieces`...
 *     message_finish(m, slow_path, pieces, count);
 *
 * Inline code reads the payload's cells directly, so it must call message_record_payload() for liveness. */
#pragma once

#include "compiler/jit/lower/operand.h"
#include "compiler/jit/target/target.h"

/* Dwords of the header of a data port message, as vgpu/units/access.h reads them. */
enum {
    HEADER_OFFSET = 2,         /* a block's address, or what is added to each slot's */
    HEADER_STATELESS_BASE = 5, /* what a 32-bit stateless address counts from */
    HEADER_SLOT_MASK = 7,      /* a bit for each slot that may take part */
};

struct message {
    struct translation *t;
    struct jit_site site;               /* becomes a constant in the code, for the call to the units */
    const struct unit_request *request; /* the decoded descriptor, in `site` */
    unsigned first_bytes; /* of the payload, that src0 holds; a split send has the rest in src1 */
    value_ref predicate;  /* the instruction's, as a boolean */
    value_ref mask;       /* the enabled lanes, under the predicate */
};

/* The cells of consecutive elements, from this byte of the payload or the reply on. */
struct region message_region(const struct message *m, unsigned byte, unsigned lanes, unsigned size);
struct region reply_region(const struct message *m, unsigned byte, unsigned lanes, unsigned size);
/* A dword of the header, or 0 if there is no header. */
value_ref message_header(const struct message *m, unsigned dword);
/* Scales and aligns an address from the payload to bytes, as unit_finish_address() does. The base of a
 * stateless message is left to struct bounds. */
value_ref message_address(const struct message *m, value_ref number);
/* The same, but an address in local memory keeps the bits above UNIT_LOCAL_ADDRESS_MASK. */
value_ref message_scale_address(const struct message *m, value_ref number);
static inline unsigned message_header_bytes(const struct unit_request *request)
{
    return request->has_header ? EU_REG_BYTES : 0;
}

/* The lanes of the instruction that have a slot. */
unsigned message_lanes(const struct message *m);
/* The enable with which to write those lanes of the reply. */
struct enable message_enable(const struct message *m);
bool message_has_all_lanes(const struct message *m); /* all its lanes are enabled in every thread */
/* Records the message's reads of its payload, for liveness. */
void message_record_payload(const struct message *m);

/* The surface that is bound in this dispatch. A guard lets the code rely on its layout, but not on its
 * address or its size, which surface_base() and surface_field_of() read at run time. */
const struct unit_surface *message_surface(const struct message *m);
unsigned message_alignment(const struct message *m); /* of the memory that it reaches, up to 16 */
/* Loads a field of the surface from the bindings, for a target that has no faster copy. */
ir_ref message_load_surface_field(const struct message *m, LLVMTypeRef type, size_t offset);
#define surface_field_of(m, field) \
    target->surface_field(m, FIELD_TYPE(struct unit_surface, field), offsetof(struct unit_surface, field))
#define surface_base(m) target->surface_field(m, ir_pointer_type(), offsetof(struct unit_surface, base))

/* The memory that a message with byte addresses may reach in line: a buffer, SLM, or for a stateless message
 * a range that the target chooses. An "offset" is an address as the message gives it, and a "distance" counts
 * from `memory`. */
struct bounds {
    ir_ref memory;
    ir_ref size; /* in bytes, as a qword */
    ir_ref bias; /* stateless: added to an offset to get its distance; otherwise NULL */
};

/* Returns false if the message must go to the units, as one to a null surface or a write to a read-only one
 * must. */
bool message_bounds(const struct message *m, struct bounds *bounds);
/* A scalar or vector of offsets, as 64-bit distances from the start of the bounds. */
ir_ref bounds_offset(const struct bounds *bounds, ir_ref offsets);
/* The first distance at which `bytes` bytes no longer fit, as an integer of 32 or 64 `bits`. */
ir_ref bounds_limit(const struct bounds *bounds, unsigned bits, unsigned bytes);
/* For each distance, whether `bytes` bytes fit there. */
ir_ref bounds_contain(const struct bounds *bounds, ir_ref distances, unsigned bytes);
/* The same for one offset, from which the bytes must also not wrap around. */
ir_ref bounds_contain_range(const struct bounds *bounds, ir_ref offset, unsigned bytes);

/* Copies the payload to memory and calls the units. Their reply is at message_reply() afterwards. */
void message_call_units(const struct message *m);
ir_ref message_reply(const struct message *m, unsigned byte);
/* The whole lowering of a message that has no inline code. */
void message_lower_as_call(const struct message *m);

/* Part of a reply, which becomes one value: `lanes` elements of `size` bytes, from `byte` on. */
struct piece {
    unsigned byte, lanes, size;
    ir_ref value; /* what the fast path has loaded */
};

/* Continues on the fast path, where `condition` holds and all lanes are enabled. Returns the block of the
 * slow path, or NULL if the thread deoptimises instead. */
LLVMBasicBlockRef message_expect(const struct message *m, ir_ref condition);
/* Records the write of a piece, and returns whether anything reads it. The message must write all of the
 * piece whenever all its lanes are enabled. */
bool message_piece_is_live(const struct message *m, const struct piece *piece);
/* Ends the fast path, emits the slow one as a call to the units, and writes the pieces to the registers
 * through phis of the two. */
void message_finish(const struct message *m, LLVMBasicBlockRef slow_path, const struct piece *pieces,
                    unsigned count);

/* Each returns false if it has no inline code for this message. It has then emitted only dead code, if
 * any. */
bool lower_media_block(const struct message *m);
bool lower_typed(const struct message *m);
bool lower_sampler(const struct message *m);

/* Whether it is an A64 atomic addition or subtraction of dwords that returns nothing. These commute, so a
 * worker can apply them to a copy of its own and merge that later. */
bool message_is_reduction(const struct unit_request *request);
