/* The general path for gathers, scatters and atomics on a CPU: a loop over the enabled lanes, each with its
 * own bounds test. It is outlined, and all messages of one shape share it. It stops at the first lane that is
 * out of bounds or misaligned, and leaves that and the later ones to the units, which know whether that is
 * dropped or a fault. */
#include "compiler/jit/messages/outlined.h"
#include "compiler/jit/target/cpu/scattered.h"

#include <stdio.h>

/* The loop takes its vectors through the message buffer, at these offsets. It leaves the reply where the
 * units would, so that both can contribute lanes to it. */
enum { OFFSETS = 0, DATA = 256, LANES_LEFT = JIT_PAYLOAD_BYTES - 4 };

/* The parameters of the outlined function. */
enum { MESSAGE, LANE_MASK, BOUNDS_MEMORY, BOUNDS_SIZE, BOUNDS_BIAS };

static ir_ref parameter(unsigned index)
{
    return LLVMGetParam(ir.function, index);
}

/* Element `index` of this lane, in the arrays that start at `byte` of the message. */
static ir_ref slot_address(const struct unit_request *r, unsigned byte, unsigned index, ir_ref lane)
{
    return ir_offset(ir_at(parameter(MESSAGE), byte + index * scattered_array_bytes(r)),
                     ir_binary_imm(LLVMMul, lane, r->slot_bytes));
}

static void reply(const struct unit_request *r, unsigned index, ir_ref lane, ir_ref element)
{
    ir_store(ir_resize(element, 8 * r->slot_bytes, false), slot_address(r, JIT_PAYLOAD_BYTES, index, lane),
             4);
}

static void move_lane(const struct scattered *s, ir_ref lane, ir_ref pointer)
{
    const struct unit_request *r = s->r;
    LLVMTypeRef type = ir_int_type(8 * r->element_bytes, 1);
    if (r->operation == UNIT_OP_ATOMIC) {
        ir_ref operand = r->channels ? ir_load(type, slot_address(r, DATA, 0, lane), 4) : LLVMConstNull(type);
        /* One worker runs all threads of a group, so local memory needs no locks. */
        ir_ref old = atomic_update(r, pointer, operand, r->space != UNIT_SPACE_LOCAL);
        if (r->returns_value)
            reply(r, 0, lane, old);
        return;
    }
    for (unsigned i = 0; i < s->channel_count; i++) {
        ir_ref element = ir_at(pointer, (uint64_t)s->channels[i] * r->element_bytes);
        if (r->writes)
            ir_store(ir_load(type, slot_address(r, DATA, i, lane), 4), element, 1);
        else
            reply(r, i, lane, ir_load(type, element, 1));
    }
}

static void loop_over_lanes(const void *context)
{
    const struct scattered *s = context;
    struct bounds bounds = {.memory = parameter(BOUNDS_MEMORY),
                            .size = parameter(BOUNDS_SIZE),
                            .bias = s->bounds.bias ? parameter(BOUNDS_BIAS) : NULL};
    LLVMBasicBlockRef before = ir_current_block(), loop = ir_new_block(), body = ir_new_block(),
                      after = ir_new_block();
    ir_jump(loop);
    ir_enter(loop);
    ir_ref left = ir_phi(ir_i32_type());
    ir_phi_add(left, parameter(LANE_MASK), before);
    ir_branch(ir_compare_imm(LLVMIntNE, left, 0), body, after);

    ir_enter(body);
    unsigned bytes = s->offset_bits / 8;
    /* `left` is the mask of the lanes still to do. Each iteration takes its lowest bit, and clears it. */
    ir_ref lane = ir_intrinsic("cttz", left, ir_int(1, 1));
    ir_ref offset =
        ir_load(ir_int_type(s->offset_bits, 1),
                ir_offset(ir_at(parameter(MESSAGE), OFFSETS), ir_binary_imm(LLVMMul, lane, bytes)), bytes);
    ir_ref distance = bounds_offset(&bounds, offset), pointer = ir_offset(bounds.memory, distance);
    ir_expect(bounds_contain(&bounds, distance, scattered_extent(s->r)), after);
    bool is_surely_aligned = s->r->space == UNIT_SPACE_LOCAL && s->r->alignment >= s->r->element_bytes;
    if (s->r->operation == UNIT_OP_ATOMIC && !is_surely_aligned)
        ir_expect(ir_compare_imm(LLVMIntEQ,
                                 ir_binary_imm(LLVMAnd, ir_cast(LLVMPtrToInt, pointer, ir_i64_type()),
                                               s->r->element_bytes - 1),
                                 0),
                  after);
    move_lane(s, lane, pointer);
    ir_phi_add(left, ir_and(left, ir_binary_imm(LLVMSub, left, 1)), ir_current_block());
    ir_jump(loop);

    ir_enter(after);
    ir_store(left, ir_at(parameter(MESSAGE), LANES_LEFT), 4);
}

/* Returns the lanes that the loop has left undone. */
static ir_ref call_loop(const struct scattered *s)
{
    const struct unit_request *r = s->r;
    ir_ref message = s->m->t->message;
    ir_store(value_ir(s->offsets, s->offset_bits, s->lanes), ir_at(message, OFFSETS), 4);
    if (r->writes)
        for (unsigned i = 0; i < s->channel_count; i++)
            ir_store(value_ir(s->data[i], 8 * r->slot_bytes, s->lanes),
                     ir_at(message, DATA + i * scattered_array_bytes(r)), 4);

    /* The name holds all that the loop's code depends on, so equal shapes find the same function. */
    char name[96];
    snprintf(name, sizeof name, "lanes_%u_%u_%u_%u_%u_%u_%u_%u_%u_%u", r->operation, r->space, r->function,
             r->returns_value, r->slots, r->channels, r->element_bytes, r->slot_bytes, r->alignment,
             s->offset_bits);
    ir_ref arguments[] = {message, ir_binary_imm(LLVMAnd, value_ir(s->m->mask, 32, 1), low_bits(s->lanes)),
                          s->bounds.memory, s->bounds.size, s->bounds.bias};
    unsigned count = s->bounds.bias ? ARRAY_SIZE(arguments) : ARRAY_SIZE(arguments) - 1;
    call_outlined(name, LLVMPreserveAllCallConv, loop_over_lanes, s, arguments, count);
    return ir_load(ir_i32_type(), ir_at(message, LANES_LEFT), 4);
}

void scattered_per_lane(const struct scattered *s, ir_ref *replies)
{
    const struct unit_request *r = s->r;
    struct message rest = *s->m;
    rest.mask = value_from_bits(call_loop(s), false);
    LLVMBasicBlockRef outside = ir_new_block();
    ir_expect(ir_compare_imm(LLVMIntEQ, rest.mask->ref, 0), outside);
    LLVMBasicBlockRef done = ir_current_block();
    ir_enter(outside);
    message_call_units(&rest);
    ir_jump(done);
    ir_enter(done);
    for (unsigned i = 0; i < (r->operation == UNIT_OP_GATHER ? s->channel_count : r->returns_value); i++) {
        ir_ref slots = ir_load(ir_int_type(8 * r->slot_bytes, s->lanes),
                               message_reply(s->m, i * scattered_array_bytes(r)), 4);
        replies[i] = ir_resize(slots, 8 * r->element_bytes, false);
    }
}
