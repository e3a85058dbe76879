/* Code that many messages share. It keeps its caller's registers, so that a call costs the usual path
 * nothing. */
#include "vgpu/jit/messages/message.h"

#include <stdio.h>
#include <string.h>

typedef void helper_body(const void *context);

/* The first call builds the function. LLVM 16 lets such a function return nothing. */
static void call_helper(const char *name, helper_body *body, const void *context, ir_ref *arguments,
                        unsigned count)
{
    ir_ref helper = LLVMGetNamedFunction(ir.module, name);
    if (!helper) {
        struct ir caller = ir;
        LLVMBasicBlockRef here = ir_here();
        LLVMTypeRef parameters[THREAD_PARAMETER_COUNT];
        for (unsigned i = 0; i < count; i++)
            parameters[i] = LLVMTypeOf(arguments[i]);
        ir_begin_function(name, LLVMVoidType(), parameters, count);
        helper = ir.function;
        LLVMSetFunctionCallConv(helper, LLVMPreserveAllCallConv);
        ir_set_attribute(helper, LLVMAttributeFunctionIndex, "noinline", 0);
        body(context);
        LLVMBuildRetVoid(ir.builder);
        ir = caller;
        ir_enter(here);
    }
    ir_call(helper, arguments, count);
}

static void forward_to_support(const void *context)
{
    ir_ref arguments[THREAD_PARAMETER_COUNT] = {NULL};
    LLVMTypeRef parameters[THREAD_PARAMETER_COUNT];
    unsigned count = LLVMCountParams(ir.function);
    LLVMGetParams(ir.function, arguments);
    LLVMGetParamTypes(LLVMGlobalGetValueType(ir.function), parameters);
    ir_ref function = ir_load_fixed(ir_pointer_type(), arguments[0],
                                    offsetof(struct jit_call, support) + *(const size_t *)context);
    if (ir.has_avx)
        ir_call_intrinsic("llvm.x86.avx.vzeroupper", NULL, 0);
    LLVMBuildCall2(ir.builder, LLVMFunctionType(LLVMVoidType(), parameters, count, false), function,
                   arguments, count, "");
}

void call_support(size_t offset, ir_ref *arguments, unsigned count)
{
    ir_ref report = thread_parameter(THREAD_REPORT);
    ir_ref all[THREAD_PARAMETER_COUNT] = {thread_parameter(THREAD_CALL), report,
                                          thread_parameter(THREAD_LOCAL_MEMORY)};
    memcpy(all + 3, arguments, count * sizeof(ir_ref));
    char name[32];
    snprintf(name, sizeof name, "support_%zu", offset);
    call_helper(name, forward_to_support, &offset, all, 3 + count);

    LLVMBasicBlockRef faulted = ir_new_block();
    ir_expect(
        ir_test(LLVMIntEQ, ir_load(LLVMInt32Type(), ir_at(report, offsetof(struct jit_report, kind)), 4), 0),
        faulted);
    LLVMBasicBlockRef here = ir_here();
    ir_enter(faulted);
    LLVMBuildRet(ir.builder, ir_i32(JIT_FAULTED));
    ir_enter(here);
}

enum { LANES_MESSAGE, LANES_MASK, LANES_MEMORY, LANES_SIZE, LANES_BIAS };

struct lanes_shape {
    const struct unit_request *request;
    unsigned lanes, offset_bits;
};

static ir_ref parameter(unsigned index)
{
    return LLVMGetParam(ir.function, index);
}

static void gather_lanes(const struct lanes_shape *shape, ir_ref distances)
{
    const struct unit_request *r = shape->request;
    for (unsigned channel = 0, index = 0; r->channels >> channel; channel++) {
        if (!(r->channels >> channel & 1))
            continue;
        ir_ref start = ir_at(parameter(LANES_MEMORY), (uint64_t)channel * r->element_bytes);
        ir_ref elements =
            ir_resize(ir_gather_from(8 * r->element_bytes, start, distances), 8 * r->slot_bytes, false);
        ir_store(elements,
                 ir_at(parameter(LANES_MESSAGE), JIT_PAYLOAD_BYTES + index++ * r->slots * r->slot_bytes),
                 r->slot_bytes);
    }
}

/* Element `index` of this lane, in the arrays that start at `byte` of the message. */
static ir_ref slot_place(const struct unit_request *r, unsigned byte, unsigned index, ir_ref lane)
{
    return ir_offset(ir_at(parameter(LANES_MESSAGE), byte + index * r->slots * r->slot_bytes),
                     ir_with(LLVMMul, lane, r->slot_bytes));
}

static void scatter_lane(const struct unit_request *r, ir_ref lane, ir_ref place)
{
    for (unsigned channel = 0, index = 0; r->channels >> channel; channel++)
        if (r->channels >> channel & 1)
            ir_store(ir_load(LLVMIntType(8 * r->element_bytes), slot_place(r, LANES_DATA, index++, lane), 1),
                     ir_at(place, (uint64_t)channel * r->element_bytes), 1);
}

static void update_lane(const struct unit_request *r, ir_ref lane, ir_ref place)
{
    LLVMTypeRef type = LLVMIntType(8 * r->element_bytes);
    ir_ref operand = r->channels ? ir_load(type, slot_place(r, LANES_DATA, 0, lane), 1) : LLVMConstNull(type);
    /* One worker runs all threads of a group, so local memory needs no locks. */
    ir_ref old = atomic_update(r, place, operand, r->space != UNIT_SPACE_LOCAL);
    if (r->returns_value)
        ir_store(ir_resize(old, 8 * r->slot_bytes, false), slot_place(r, JIT_PAYLOAD_BYTES, 0, lane), 1);
}

static void loop_over_lanes(const struct lanes_shape *shape, ir_ref distances)
{
    const struct unit_request *r = shape->request;
    unsigned bytes = ir_bits(distances) / 8;
    ir_ref list = ir_at(parameter(LANES_MESSAGE), LANES_OFFSETS);
    ir_store(distances, list, bytes);
    LLVMBasicBlockRef before = ir_here(), loop = ir_new_block(), after = ir_new_block();
    ir_jump(loop);
    ir_enter(loop);
    ir_ref left = ir_phi(LLVMInt32Type()), lane = ir_intrinsic("cttz", left, ir_int(1, 1));
    ir_phi_add(left, parameter(LANES_MASK), before);
    ir_ref distance = ir_load(LLVMIntType(8 * bytes), ir_offset(list, ir_with(LLVMMul, lane, bytes)), bytes);
    (r->operation == UNIT_OP_ATOMIC ? update_lane
                                    : scatter_lane)(r, lane, ir_offset(parameter(LANES_MEMORY), distance));
    ir_ref rest = ir_and(left, ir_with(LLVMSub, left, 1));
    ir_phi_add(left, rest, ir_here());
    ir_branch(ir_test(LLVMIntNE, rest, 0), loop, after);
    ir_enter(after);
}

static void move_lanes(const void *context)
{
    const struct lanes_shape *shape = context;
    const struct unit_request *r = shape->request;
    struct window window = {parameter(LANES_MEMORY), parameter(LANES_SIZE),
                            LLVMCountParams(ir.function) > LANES_BIAS ? parameter(LANES_BIAS) : NULL};
    ir_ref offsets = ir_load(ir_int_type(shape->offset_bits, shape->lanes),
                             ir_at(parameter(LANES_MESSAGE), LANES_OFFSETS), shape->offset_bits / 8);
    ir_ref distances = window.bias ? window_distance(&window, offsets) : offsets;
    ir_ref good = window_holds(&window, distances, request_reach(r));
    if (r->operation == UNIT_OP_ATOMIC) {
        ir_ref start =
            ir_splat(ir_cast(LLVMPtrToInt, window.memory, LLVMIntType(ir_bits(distances))), shape->lanes);
        good = ir_and(
            good, ir_test(LLVMIntEQ, ir_with(LLVMAnd, ir_add(distances, start), r->element_bytes - 1), 0));
    }
    ir_ref mask = parameter(LANES_MASK),
           done = ir_test(LLVMIntEQ, ir_and(mask, ir_not(ir_pack_bits(good))), 0);
    ir_store(ir_resize(done, 32, false), ir_at(parameter(LANES_MESSAGE), LANES_DONE), 4);
    LLVMBasicBlockRef end = ir_new_block();
    ir_expect(ir_and(done, ir_test(LLVMIntNE, mask, 0)), end);
    /* Some lane is inside, so the window's start is too, and can stand in for the disabled lanes. */
    if (r->operation == UNIT_OP_GATHER)
        gather_lanes(shape, ir_select(good, distances, ir_int_like(distances, 0)));
    else
        loop_over_lanes(shape, distances);
    ir_jump(end);
    ir_enter(end);
}

ir_ref call_for_lanes(const struct message *m, const struct window *window, unsigned offset_bits)
{
    const struct unit_request *r = m->request;
    struct lanes_shape shape = {r, message_lanes(m), offset_bits};
    char name[96];
    snprintf(name, sizeof name, "lanes_%u_%u_%u_%u_%u_%u_%u_%u_%u_%u", r->operation, r->space, r->function,
             r->returns_value, r->slots, r->channels, r->element_bytes, r->slot_bytes, shape.lanes,
             offset_bits);
    ir_ref arguments[] = {m->t->message, ir_with(LLVMAnd, value_ir(m->mask, 32, 1), low_bits(shape.lanes)),
                          window->memory, window->size, window->bias};
    call_helper(name, move_lanes, &shape, arguments, ARRAY_SIZE(arguments) - !window->bias);
    return ir_test(LLVMIntNE, ir_load(LLVMInt32Type(), ir_at(m->t->message, LANES_DONE), 4), 0);
}
