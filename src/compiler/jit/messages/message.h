/* A message whose descriptor is known. Its usual case is done in line; all else goes to the units. */
#pragma once

#include "compiler/jit/lower/operand.h"
#include "compiler/jit/target/target.h"

struct message {
    struct translation *t;
    struct jit_site site;
    const struct unit_request *request;
    unsigned first_bytes; /* of the payload, that the first source holds */
    value_ref predicate;
    value_ref mask; /* the enabled lanes, under the predicate */
};

/* Packed elements from this byte of the payload or the reply on. */
struct region message_region(const struct message *m, unsigned byte, unsigned lanes, unsigned size);
struct region reply_region(const struct message *m, unsigned byte, unsigned lanes, unsigned size);
/* 0 if there is no header. */
value_ref message_header(const struct message *m, unsigned dword);
/* The byte offset that a number in the payload stands for. */
value_ref message_address(const struct message *m, value_ref number);
/* The lanes of the instruction that have a slot. */
unsigned message_lanes(const struct message *m);
/* For writing those lanes of the reply. */
struct enable message_enable(const struct message *m);
bool message_has_all_lanes(const struct message *m); /* all its lanes are enabled in every thread */
void message_record_payload(const struct message *m);

/* The bound surface, whose layout the code may then rely on, and a field of it as it is when the code runs.
 */
const struct unit_surface *message_surface(const struct message *m);
unsigned message_alignment(const struct message *m); /* of the memory that it reaches, up to 16 */
/* Reads it from the bindings, for a target that has no faster copy. */
ir_ref message_load_surface_field(const struct message *m, LLVMTypeRef type, size_t offset);
#define surface_field_of(m, field) \
    target->surface_field(m, FIELD_TYPE(struct unit_surface, field), offsetof(struct unit_surface, field))
#define surface_base(m) target->surface_field(m, ir_pointer_type(), offsetof(struct unit_surface, base))

/* The memory that byte addresses reach. An offset plus `bias` counts from its start. */
struct bounds {
    ir_ref memory, size, bias;
};

/* False if the message can only fault, or reaches a null surface. */
bool message_bounds(const struct message *m, struct bounds *bounds);
/* A scalar or vector of offsets, as 64-bit distances from the start of the bounds. */
ir_ref bounds_offset(const struct bounds *bounds, ir_ref offsets);
/* The first distance at which so many bytes no longer fit. */
ir_ref bounds_limit(const struct bounds *bounds, unsigned bits, unsigned bytes);
ir_ref bounds_contain(const struct bounds *bounds, ir_ref distances, unsigned bytes);
/* For the bytes from one offset on. */
ir_ref bounds_contain_range(const struct bounds *bounds, ir_ref offset, unsigned bytes);

/* Hands the message to the units.  Their reply is at message_reply() afterwards. */
void message_call_units(const struct message *m);
ir_ref message_reply(const struct message *m, unsigned byte);
/* Does so for a message that has no code of its own. */
void message_lower_as_call(const struct message *m);

/* Part of a reply. */
struct piece {
    unsigned byte, lanes, size;
    ir_ref value; /* from the usual case */
};

/* Goes on where `condition` holds. Returns the block for the rest, or NULL if the rest deoptimises. */
LLVMBasicBlockRef message_expect(const struct message *m, ir_ref condition);
/* Whether anything reads the piece. It must be one that the message writes whole if all lanes are enabled. */
bool message_piece_is_live(const struct message *m, const struct piece *piece);
/* Ends the usual case, has the units do the unusual, and writes the pieces from either. */
void message_finish(const struct message *m, LLVMBasicBlockRef slow_path, const struct piece *pieces,
                    unsigned count);

/* Each returns false, having emitted nothing that matters, if it has no code for this message. */
bool lower_media_block(const struct message *m);
bool lower_typed(const struct message *m);
bool lower_sampler(const struct message *m);

/* Whether it is a stateless atomic addition whose result is not returned. */
bool message_is_reduction(const struct unit_request *request);
