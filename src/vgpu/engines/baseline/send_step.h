/* Runs a STEP_SEND: passes a message to the units as the interpreter's send.c does, but decodes constant
 * descriptors only once. Messages that change the thread's own state, and invalid ones, are the
 * interpreter's. */
#pragma once

#include "vgpu/engines/baseline/buffer_accesses.h"
#include "vgpu/engines/baseline/image_reads.h"
#include "vgpu/engines/interp/ieee.h"

INLINED void copy_registers(uint8_t *to, const uint8_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * EU_REG_BYTES, from + i * EU_REG_BYTES, EU_REG_BYTES);
        /* Keeps the compiler from making the loop a call of memcpy(), which is slower for so few bytes. */
        __asm__("" ::: "memory");
    }
}

INLINED bool execute_message(const struct unit_access *a)
{
    enum unit_operation operation = a->request->operation;
    bool is_scattered = operation == UNIT_OP_GATHER || operation == UNIT_OP_SCATTER;
    return (is_scattered && move_buffer_elements(a)) ||
           (operation == UNIT_OP_SAMPLER && sample_plain_image(a)) ||
           unit_execute(a->bindings, a->request, a->message, a->fault);
}

/* Returns false if the message is the interpreter's to send, or has faulted. */
static bool run_send_step(struct eu_thread *thread, const struct step *step, uint32_t enabled)
{
    const struct eu_inst *inst = step->inst;
    const struct vgpu_dispatch *dispatch = thread->group->dispatch;
    const struct send_step *send = &step->send;
    struct send_step computed;
    if (!send->is_constant) {
        thread->inst = inst;
        baseline_plan_message(dispatch->gen, inst, operand_read_bits(thread, &inst->send.descriptor, 0),
                              operand_read_bits(thread, &inst->send.extended, 0), &computed);
        send = &computed;
    }
    ((struct baseline_run *)thread->group)->has_side_effects |= enabled && send->outlasts_group;
    if (send->is_interpreted || !enabled)
        return !send->is_interpreted;

    _Alignas(64) uint8_t payload[THREAD_PAYLOAD_BYTES], reply[THREAD_REPLY_BYTES];
    uint8_t *registers = thread->registers.bytes, *destination = registers + inst->dst.offset;
    copy_registers(payload, registers + inst->src[0].offset, send->lengths.first);
    copy_registers(payload + (size_t)send->lengths.first * EU_REG_BYTES, registers + inst->src[1].offset,
                   send->lengths.second);
    copy_registers(reply, destination, send->lengths.reply);
    const struct unit_message message = {
        inst->send.sfid, send->descriptor, send->extended, enabled,
        step->lanes,     payload,          reply,          thread->group->local_memory};

    uint32_t cr0 = read_cr0(thread);
    bool rounds_to_nearest = (cr0 >> EU_CR0_ROUNDING_SHIFT & 3) == EU_ROUND_NEAREST_EVEN;
    if (!rounds_to_nearest)
        float_set_rounding(0);
    struct unit_fault fault;
    bool is_done =
        execute_message(&(struct unit_access){dispatch->bindings, &send->request, &message, &fault});
    if (!rounds_to_nearest)
        float_set_rounding(cr0);
    atomic_thread_fence(memory_order_acq_rel);
    if (is_done)
        copy_registers(destination, reply, send->lengths.reply);
    else
        thread_fault_in_unit(thread, &fault);
    return is_done;
}
