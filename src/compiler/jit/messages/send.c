/* Lowers `send`, by which a thread passes a message to a shared function such as the data port or the
 * sampler. The message descriptor says what is to be done, and how much of it is known at compile time
 * decides how:
 *
 *     - A known descriptor of a common message gets inline code, from the target or from this folder.
 *     - Any other known descriptor is decoded now, and the code calls the units with the result.
 *     - An unknown or invalid one is decoded by the units each time that it is sent.
 *
 * Barriers, fences and the end of the thread are handled here. thread_send() in the interpreter's send.c is
 * the reference. */
#include "compiler/jit/messages/message.h"
#include "compiler/jit/target/target.h"
#include "compiler/jit/values/integer.h"
#include "compiler/jit/values/speculation.h"

#include <string.h>

static int32_t operand_start(const struct eu_operand *operand)
{
    return operand->file == EU_FILE_NULL ? -1 : operand->offset;
}

/* Spills up to `regs` registers from the operand on, and returns them as a region of one element. */
static struct region spill_operand(struct translation *t, const struct eu_operand *operand, unsigned regs)
{
    struct region region = region_packed(
        operand->offset, 1, MIN(regs * EU_REG_BYTES, (unsigned)(EU_GRF_BYTES - operand->offset)));
    /* The units may read any of it, whichever lanes are enabled. */
    registers_record_read(t, &region, /*by_lane=*/false);
    cells_store(t->cells, region.at[0], region.size);
    return region;
}

/* A message that is decoded at run time. The units work on the registers' home in memory, so all that the
 * message could read or write is spilled. That includes the destination, parts of which may keep their
 * values. */
static void lower_dynamic(struct translation *t, value_ref mask, value_ref descriptor, value_ref extended)
{
    const struct eu_inst *inst = t->inst;
    struct jit_dynamic_site site = {.sfid = inst->send.sfid,
                                    .lanes = inst->lanes,
                                    .offset = inst->offset,
                                    .first = operand_start(&inst->src[0]),
                                    .second = operand_start(&inst->src[1]),
                                    .reply = operand_start(&inst->dst)};
    /* A descriptor of all ones has the longest lengths that its fields can hold. */
    struct eu_message_lengths most =
        eu_message_lengths(inst, value_is_constant(descriptor) ? (uint32_t)descriptor->range.low : ~0u,
                           value_is_constant(extended) ? (uint32_t)extended->range.low : ~0u);
    spill_operand(t, &inst->src[0], most.first);
    spill_operand(t, &inst->src[1], most.second);
    struct region reply = spill_operand(t, &inst->dst, most.reply);
    cells_note_side_effect(t->cells);
    target->call_units_dynamic(&site, t->cells->memory, value_ir(mask, 32, 1), value_ir(descriptor, 32, 1),
                               value_ir(extended, 32, 1));
    cells_forget(t->cells, reply.at[0], reply.size);
    /* Assume the worst: it may have signalled a barrier, and may reach any memory. */
    if (inst->send.sfid == GEN_SFID_GATEWAY)
        mask_write(t, CELL_SIGNALLED, value_constant(1));
    struct jit_reply *info = t->kernel_info;
    info->uses_any_surface = info->uses_samplers = info->uses_local_memory = true;
    info->uses_stateless = info->observes_stateless = info->uses_scaler_state = true;
    memset(info->written_bindings, UINT8_MAX, sizeof info->written_bindings);
}

/* The first half of a barrier only notes the signal. The thread blocks in lower_wait(). */
static void signal_barrier(const struct message *m)
{
    value_ref is_sent = int_compare(LLVMIntNE, m->mask, value_constant(0));
    if (!m->t->request->setup.has_barrier)
        fault_if(m->t, is_sent, EU_FAULT_NO_BARRIER, value_constant(0));
    mask_write(m->t, CELL_SIGNALLED, int_or(mask_read(m->t, CELL_SIGNALLED), is_sent, 32));
}

/* Tells the engine which memory the kernel can read and write. The CUDA engine copies only that memory to and
 * from its GPU. */
static void record_memory_use(struct jit_reply *kernel_info, const struct unit_request *request)
{
    bool by_address = unit_space_is_stateless(request->space);
    unsigned binding = by_address ? UNIT_BINDING_STATELESS : request->binding;
    kernel_info->uses_local_memory |= request->space == UNIT_SPACE_LOCAL;
    bool reads_state_by_address = request->operation == UNIT_OP_SCALE;
    kernel_info->uses_scaler_state |= reads_state_by_address;
    if (by_address || reads_state_by_address) {
        kernel_info->uses_stateless = true;
        /* Any access but a reduction could see the additions that a worker has not yet merged. */
        kernel_info->observes_stateless |= !message_is_reduction(request);
    }
    if (request->writes && request->space != UNIT_SPACE_LOCAL)
        kernel_info->written_bindings[binding / 64] |= 1ull << binding % 64;
    /* The scaler's direct write names its target in the header, which is known only at run time. */
    if (request->writes && request->operation == UNIT_OP_SCALE) {
        kernel_info->uses_any_surface = true;
        memset(kernel_info->written_bindings, UINT8_MAX, sizeof kernel_info->written_bindings);
    }
}

/* The payload picks the references, so the engine must bind all that it could pick. */
static void bind_motion_references(const struct message *m)
{
    unsigned first = m->request->binding + 1, end = first + 2 * GEN_VME_REFERENCE_PAIRS;
    for (unsigned binding = first; binding < MIN(end, UNIT_BINDING_BINDLESS); binding++)
        translation_guard(m->t, JIT_GUARD_USES_SURFACE, binding);
}

/* A thread that is deoptimised repeats its writes. To local memory that is harmless, if none can have changed
 * what the thread has read, and no other thread of the group runs in between. */
static void note_effect(const struct message *m)
{
    const struct unit_request *r = m->request;
    struct cells *cells = m->t->cells;
    bool is_local = r->space == UNIT_SPACE_LOCAL;
    if (is_local && is_speculating() && (!r->writes || r->operation == UNIT_OP_ATOMIC))
        cells->has_read_local_memory = true;
    if (r->writes && (!is_local || cells->has_read_local_memory || m->t->kernel_info->yields))
        cells_note_side_effect(cells);
}

/* Lowers a message whose descriptor is known. */
static void lower_message(const struct message *m)
{
    bool is_done = false;
    if (target->begin_message)
        target->begin_message(m);
    switch ((enum unit_operation)m->request->operation) {
    case UNIT_OP_GATHER:
    case UNIT_OP_SCATTER:
    case UNIT_OP_ATOMIC: is_done = target->lower_scattered(m); break;
    case UNIT_OP_BLOCK_READ:
    case UNIT_OP_BLOCK_WRITE: is_done = target->lower_oword_block(m); break;
    case UNIT_OP_MEDIA_READ:
    case UNIT_OP_MEDIA_WRITE: is_done = lower_media_block(m); break;
    case UNIT_OP_TYPED_READ:
    case UNIT_OP_TYPED_WRITE: is_done = lower_typed(m); break;
    case UNIT_OP_SAMPLER:
    case UNIT_OP_SCALE:
        m->t->kernel_info->uses_samplers = true;
        is_done = m->request->operation == UNIT_OP_SAMPLER && lower_sampler(m);
        break;
    case UNIT_OP_ESTIMATE_MOTION: bind_motion_references(m); break;
    case UNIT_OP_BARRIER: signal_barrier(m); return;
    case UNIT_OP_FENCE: target->fence(m); return;
    case UNIT_OP_NOTHING:
    case UNIT_OP_END_OF_THREAD: return;
    default: break;
    }
    if (!is_done)
        message_lower_as_call(m);
    if (target->end_message)
        target->end_message(m);
    record_memory_use(m->t->kernel_info, m->request);
    /* A NoMask message ignores the execution mask, so under a lane split each CUDA thread would send it, and
     * an atomic would take effect several times. Only the store of one scalar is harmless to repeat. */
    bool is_scalar_store = m->request->operation == UNIT_OP_SCATTER && m->t->inst->lanes <= 1;
    if (m->t->inst->no_mask && m->request->writes && !is_scalar_store)
        translation_note_cross_lane(m->t);
    note_effect(m);
}

/* A descriptor is an immediate or a dword of a0. Kernels often compute it from a surface argument, which
 * holds a binding table index. So the argument's value is compiled in as a constant, under a guard. */
static value_ref descriptor_of(struct translation *t, const struct eu_operand *operand)
{
    /* `across`, because it is read even if lane 0 is disabled. */
    struct source source = {.operand = operand, .enable = {value_constant(1)}, .lanes = 1, .across = true};
    value_ref number = value_as_integer(operand_bits(t, source));
    return value_wrap(payload_specialise(t, number), 32, /*is_signed=*/false);
}

/* Decodes the descriptors into `m`. Returns false, and so leaves the message to lower_dynamic(), if a
 * descriptor is not constant, if the message is invalid (which is a fault only when it is sent), or if its
 * descriptor counts registers for a null operand. */
static bool decode(struct message *m, value_ref descriptor, value_ref extended)
{
    const struct eu_inst *inst = m->t->inst;
    if (!value_is_constant(descriptor) || !value_is_constant(extended))
        return false;
    struct jit_site *site = &m->site;
    site->sfid = inst->send.sfid;
    site->descriptor = (uint32_t)descriptor->range.low;
    site->extended = (uint32_t)extended->range.low;
    site->lanes = inst->lanes;
    site->offset = inst->offset;
    struct eu_message_lengths lengths = eu_message_lengths(inst, site->descriptor, site->extended);
    m->request = &site->request;
    m->first_bytes = lengths.first * EU_REG_BYTES;
    if (!eu_message_fits(inst, lengths))
        return false;
    unsigned ver = m->t->cfg.program->gen->ver;
    struct unit_fault ignored = {0};
    if (!unit_decode(ver, site->sfid, site->descriptor, site->extended, &site->request, &ignored))
        return false;
    /* A null operand has a length of 0, whatever the descriptor says. */
    bool has_whole_payload = lengths.first + lengths.second == m->request->payload_regs;
    bool has_whole_reply = lengths.reply == m->request->reply_regs;
    return has_whole_payload && has_whole_reply;
}

void lower_send(struct translation *t)
{
    const struct eu_inst *inst = t->inst;
    struct message m = {.t = t, .predicate = lanes_predicate(t)};
    m.mask = int_and(lanes_enabled_mask(t), mask_from_bool(m.predicate, inst->lanes), 32);
    value_ref descriptor = descriptor_of(t, &inst->send.descriptor),
              extended = descriptor_of(t, &inst->send.extended);
    /* With no lane enabled nothing is sent, but the thread still ends if it is told to. */
    if (!value_is(m.mask, 0)) {
        if (decode(&m, descriptor, extended))
            lower_message(&m);
        else
            lower_dynamic(t, m.mask, descriptor, extended);
    }
    if (inst->send.end_of_thread)
        thread_return(t, JIT_ENDED);
}
