/* The interpreter's `send`. It gathers the payload from the registers, passes the message to the units, and
 * copies the reply back. Barriers, event waits and the end of a thread change the thread's own state, so they
 * are handled here. */
#include "vgpu/engines/checker/checker.h"
#include "vgpu/engines/interp/ieee.h"
#include "vgpu/engines/interp/thread.h"
#include "vgpu/observer/observer.h"
#include "vgpu/units/request.h"

#include <sched.h>

void thread_fault_in_unit(struct eu_thread *thread, const struct unit_fault *fault)
{
    unit_fault_describe(fault, thread->group->cause->text, sizeof(thread->group->cause->text));
    thread->state = EU_THREAD_FAULTED;
}

static void exchange(struct eu_thread *thread, const struct unit_request *request,
                     struct unit_message message, struct eu_message_lengths lengths)
{
    const struct eu_inst *inst = thread->inst;
    uint8_t *registers = thread->registers.bytes;
    /* Long enough for any descriptor: a null payload reads as zeros, and a null destination drops the reply.
     */
    _Alignas(64) uint8_t payload[THREAD_PAYLOAD_BYTES] = {0}, reply[THREAD_REPLY_BYTES] = {0};
    size_t first_bytes = (size_t)lengths.first * EU_REG_BYTES,
           reply_bytes = (size_t)lengths.reply * EU_REG_BYTES;
    memcpy(payload, registers + inst->src[0].offset, first_bytes);
    memcpy(payload + first_bytes, registers + inst->src[1].offset, (size_t)lengths.second * EU_REG_BYTES);
    memcpy(reply, registers + inst->dst.offset, reply_bytes);
    message.payload = payload;
    message.reply = reply;

    struct unit_fault fault;
    float_set_rounding(0);
    if (thread->group->checker ? checker_execute(thread, request, &message, &fault)
                               : unit_execute(thread->group->dispatch->bindings, request, &message, &fault))
        memcpy(registers + inst->dst.offset, reply, reply_bytes);
    else
        thread_fault_in_unit(thread, &fault);
    if (thread->group->dispatch->observer && thread->state != EU_THREAD_FAULTED &&
        !checker_is_probe(request, &message))
        observer_message(thread, request, &message);
    float_set_rounding(thread_cr0(thread));
    /* A kernel may poll a flag with plain reads and then read what the flag announces. A weakly ordered host
     * could swap the two messages' loads, or two messages' stores. On x86-64 this is no instruction. */
    atomic_thread_fence(memory_order_acq_rel);
}

void thread_send(struct eu_thread *thread)
{
    const struct eu_inst *inst = thread->inst;
    const struct vgpu_dispatch *dispatch = thread->group->dispatch;
    struct unit_message message = {
        .sfid = inst->send.sfid,
        .descriptor = operand_read_bits(thread, &inst->send.descriptor, 0),
        .extended = operand_read_bits(thread, &inst->send.extended, 0),
        .lane_mask = thread_enabled_lanes(thread) & thread_predicate(thread),
        .lanes = inst->lanes,
        .local_memory = thread->group->local_memory,
    };
    struct eu_message_lengths lengths = eu_message_lengths(inst, message.descriptor, message.extended);
    struct unit_request request;
    struct unit_fault fault;

    if (!message.lane_mask) {
        /* Nothing is sent, so the descriptor need not make sense. */
    } else if (!eu_message_fits(inst, lengths)) {
        thread_fault(thread, EU_FAULT_MESSAGE_LENGTH, message.descriptor);
    } else if (!unit_decode(dispatch->gen->ver, message.sfid, message.descriptor, message.extended, &request,
                            &fault)) {
        thread_fault_in_unit(thread, &fault);
    } else if (request.operation == UNIT_OP_BARRIER) {
        thread->signalled_barrier = true;
        if (!dispatch->has_barrier)
            thread_fault(thread, EU_FAULT_NO_BARRIER, 0);
    } else if (request.operation == UNIT_OP_WAIT_FOR_EVENT) {
        sched_yield();
        thread->state = EU_THREAD_YIELDED;
    } else {
        exchange(thread, &request, message, lengths);
    }
    if (inst->send.end_of_thread && thread->state != EU_THREAD_FAULTED)
        thread->state = EU_THREAD_ENDED;
}
