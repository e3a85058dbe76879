/* Passes a message to the units, as the interpreter's send.c does, but decodes constant descriptors only
 * once. Messages that change the thread's own state, and invalid ones, are left to the interpreter. */
#include "vgpu/engines/baseline/steps.h"
#include "vgpu/engines/interp/ieee.h"

static bool outlasts_group(const struct unit_request *request)
{
    return request->writes && request->space != UNIT_SPACE_LOCAL && request->space != UNIT_SPACE_SCRATCH;
}

bool baseline_send(struct eu_thread *thread, const struct step *step, uint32_t enabled)
{
    const struct eu_inst *inst = thread->inst = step->inst;
    const struct vgpu_dispatch *dispatch = thread->group->dispatch;
    _Alignas(64) uint8_t payload[THREAD_PAYLOAD_BYTES], reply[THREAD_REPLY_BYTES];
    struct unit_message message = {
        .sfid = inst->send.sfid,
        .descriptor = operand_read_bits(thread, &inst->send.descriptor, 0),
        .extended = operand_read_bits(thread, &inst->send.extended, 0),
        .lane_mask = enabled,
        .lanes = inst->lanes,
        .payload = payload,
        .reply = reply,
        .local_memory = thread->group->local_memory,
    };
    struct unit_request request = step->send.request;
    struct unit_fault fault;
    if (!step->send.is_decoded && !unit_decode(dispatch->gen->ver, message.sfid, message.descriptor,
                                               message.extended, &request, &fault))
        return false;
    ((struct baseline_run *)thread->group)->has_side_effects |= enabled && outlasts_group(&request);

    struct eu_message_lengths lengths = eu_message_lengths(inst, message.descriptor, message.extended);
    bool is_whole =
        lengths.first + lengths.second == request.payload_regs && lengths.reply == request.reply_regs;
    bool changes_thread = inst->send.end_of_thread || request.operation == UNIT_OP_BARRIER ||
                          request.operation == UNIT_OP_WAIT_FOR_EVENT;
    if (changes_thread || !is_whole || !eu_message_fits(inst, lengths))
        return false;

    uint8_t *registers = thread->registers.bytes;
    size_t first_bytes = (size_t)lengths.first * EU_REG_BYTES,
           reply_bytes = (size_t)lengths.reply * EU_REG_BYTES;
    memcpy(payload, registers + inst->src[0].offset, first_bytes);
    memcpy(payload + first_bytes, registers + inst->src[1].offset, (size_t)lengths.second * EU_REG_BYTES);
    memcpy(reply, registers + inst->dst.offset, reply_bytes);

    uint32_t cr0 = thread_cr0(thread);
    bool rounds_to_nearest = (cr0 >> EU_CR0_ROUNDING_SHIFT & 3) == EU_ROUND_NEAREST_EVEN;
    if (!rounds_to_nearest)
        float_set_rounding(0);
    bool is_done = unit_execute(dispatch->bindings, &request, &message, &fault);
    if (!rounds_to_nearest)
        float_set_rounding(cr0);
    atomic_thread_fence(memory_order_acq_rel);
    if (is_done)
        memcpy(registers + inst->dst.offset, reply, reply_bytes);
    else
        thread_fault_in_unit(thread, &fault);
    return is_done;
}
