/* The `send` instruction: its descriptor, and the messages that concern the thread itself. */
#include "compiler/jit/messages/message.h"
#include "compiler/jit/target/target.h"
#include "compiler/jit/values/integer.h"

#include <string.h>

static int32_t operand_start(const struct eu_operand *operand)
{
    return operand->file == EU_FILE_NULL ? -1 : operand->offset;
}

/* The registers that any descriptor could make of an operand. They are in memory afterwards. */
static struct region store_operand(struct translation *t, const struct eu_operand *operand, unsigned regs)
{
    struct region region = region_packed(
        operand->offset, 1, MIN(regs * EU_REG_BYTES, (unsigned)(EU_GRF_BYTES - operand->offset)));
    registers_record_read(t, &region, false);
    cells_store(t->cells, region.at[0], region.size);
    return region;
}

/* Everything happens when the message is sent, on the registers in memory. */
static void lower_dynamic(struct translation *t, value_ref mask, value_ref descriptor, value_ref extended)
{
    const struct eu_inst *inst = t->inst;
    struct jit_dynamic_site site = {inst->send.sfid,
                                    inst->lanes,
                                    inst->offset,
                                    operand_start(&inst->src[0]),
                                    operand_start(&inst->src[1]),
                                    operand_start(&inst->dst)};
    struct eu_message_lengths most =
        eu_message_lengths(inst, value_is_constant(descriptor) ? (uint32_t)descriptor->range.low : ~0u,
                           value_is_constant(extended) ? (uint32_t)extended->range.low : ~0u);
    store_operand(t, &inst->src[0], most.first);
    store_operand(t, &inst->src[1], most.second);
    struct region reply = store_operand(t, &inst->dst, most.reply);
    cells_note_side_effect(t->cells);
    target->call_units_dynamic(&site, t->cells->memory, value_ir(mask, 32, 1), value_ir(descriptor, 32, 1),
                               value_ir(extended, 32, 1));
    cells_forget(t->cells, reply.at[0], reply.size);
    if (inst->send.sfid == GEN_SFID_GATEWAY)
        mask_write(t, CELL_SIGNALLED, value_constant(1));
    t->reply->uses_any_surface = t->reply->uses_samplers = t->reply->uses_local_memory = true;
    t->reply->uses_stateless = t->reply->observes_stateless = true;
    memset(t->reply->written_bindings, UINT8_MAX, sizeof t->reply->written_bindings);
}

static void signal_barrier(const struct message *m)
{
    value_ref is_sent = int_compare(LLVMIntNE, m->mask, value_constant(0));
    if (!m->t->request->setup.has_barrier)
        fault_if(m->t, is_sent, EU_FAULT_NO_BARRIER, value_constant(0));
    mask_write(m->t, CELL_SIGNALLED, int_or(mask_read(m->t, CELL_SIGNALLED), is_sent, 32));
}

/* An engine with memory of its own moves only what the messages can reach. */
static void record_memory_use(struct jit_reply *reply, const struct unit_request *request)
{
    bool by_address = request->space >= UNIT_SPACE_GENERAL;
    unsigned binding = by_address ? UNIT_BINDING_STATELESS : request->binding;
    reply->uses_local_memory |= request->space == UNIT_SPACE_LOCAL;
    if (by_address || request->operation == UNIT_OP_SCALE) {
        reply->uses_stateless = true;
        reply->observes_stateless |= !message_is_reduction(request);
    }
    if (request->writes && request->space != UNIT_SPACE_LOCAL)
        reply->written_bindings[binding / 64] |= 1ull << binding % 64;
}

static void lower_message(const struct message *m)
{
    bool is_done = false;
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
        m->t->reply->uses_samplers = true;
        is_done = m->request->operation == UNIT_OP_SAMPLER && lower_sampler(m);
        break;
    case UNIT_OP_BARRIER: signal_barrier(m); return;
    case UNIT_OP_FENCE: target->fence(); return;
    case UNIT_OP_NOTHING:
    case UNIT_OP_END_OF_THREAD: return;
    default: break;
    }
    if (!is_done)
        message_lower_as_call(m);
    record_memory_use(m->t->reply, m->request);
    /* Threads that each ran it for the same lanes would add more than once, or not at all. */
    if (m->t->inst->no_mask && m->request->writes &&
        (m->request->operation != UNIT_OP_SCATTER || m->t->inst->lanes > 1))
        translation_note_cross_lane(m->t);
    if (m->request->writes)
        cells_note_side_effect(m->t->cells);
}

static value_ref descriptor_of(struct translation *t, const struct eu_operand *operand)
{
    return value_wrap(payload_specialise(t, value_as_integer(operand_bits(
                                                t, (struct source){operand, {value_constant(1)}, 1, true}))),
                      32, false);
}

/* False also where the message is a fault, which is then raised when it is sent. */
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
    return eu_message_fits(inst, lengths) &&
           unit_decode(m->t->cfg.program->gen->ver, site->sfid, site->descriptor, site->extended,
                       &site->request, &(struct unit_fault){0}) &&
           lengths.first + lengths.second == m->request->payload_regs &&
           lengths.reply == m->request->reply_regs;
}

void lower_send(struct translation *t)
{
    const struct eu_inst *inst = t->inst;
    struct message m = {t, .predicate = lanes_predicate(t)};
    m.mask = int_and(lanes_enabled_mask(t), mask_from_bool(m.predicate, inst->lanes), 32);
    value_ref descriptor = descriptor_of(t, &inst->send.descriptor),
              extended = descriptor_of(t, &inst->send.extended);
    if (!value_is(m.mask, 0)) {
        if (decode(&m, descriptor, extended))
            lower_message(&m);
        else
            lower_dynamic(t, m.mask, descriptor, extended);
    }
    if (inst->send.end_of_thread)
        thread_return(t, JIT_ENDED);
}
