/* The memory interface (MI) commands that steer the streamer: jumps, calls and ends, predicates that switch
 * commands off, and semaphores that hold the batch. */
#include "vgpu/cs/private.h"

#include <inttypes.h>

/* MI_BATCH_BUFFER_END returns from a second-level batch, and ends a first-level one. */
bool cs_batch_end(struct cs *cs, const struct cs_command *command)
{
    cs->has_ended = !cs->in_second_level;
    cs->in_second_level = false;
    cs->next = cs->return_address;
    return true;
}

/* MI_BATCH_BUFFER_START is a jump, or with `second_level` a call. */
bool cs_batch_start(struct cs *cs, const struct cs_command *command)
{
    struct gen_batch_start start = gen_unpack_batch_start(cs->gen->ver, command->dw);
    if (!start.ppgtt)
        return error_set(cs->error, "only the kernel driver may use the global address space");
    if (start.predicated && !cs->state->registers.PREDICATE_RESULT_1[0])
        return true;
    /* The hardware has one return address and no stack, so within a second-level batch another call is a jump
     * (the media driver's command descriptions, SECOND_LEVEL_BATCH_BUFFER). */
    if (start.second_level && !cs->in_second_level) {
        cs->in_second_level = true;
        cs->return_address = cs->next;
    }
    cs->next = start.address;
    return true;
}

static bool relation_holds(enum gen_compare relation, uint32_t left, uint32_t right)
{
    const bool holds[] = {
        [GEN_COMPARE_GREATER] = (left > right), [GEN_COMPARE_GREATER_EQUAL] = (left >= right),
        [GEN_COMPARE_LESS] = (left < right),    [GEN_COMPARE_LESS_EQUAL] = (left <= right),
        [GEN_COMPARE_EQUAL] = (left == right),  [GEN_COMPARE_NOT_EQUAL] = (left != right),
    };
    return holds[relation];
}

/* MI_CONDITIONAL_BATCH_BUFFER_END compares a dword in memory with one in the command. The batch goes on if
 * the comparison holds. Otherwise all levels end, or only the current one if the command says so (the media
 * driver's command descriptions for Gen12, COMPARE_OPERATION and END_CURRENT_BATCH_BUFFER_LEVEL). */
bool cs_conditional_end(struct cs *cs, const struct cs_command *command)
{
    struct gen_conditional_end end = gen_unpack_conditional_end(cs->gen->ver, command->dw);
    if (!end.compare_enable)
        return true;
    if (end.compare > GEN_COMPARE_NOT_EQUAL)
        return cs_refuse_value(cs, MI_CONDITIONAL_BATCH_BUFFER_END, compare, end.compare);
    const uint32_t *memory = cs_read(cs, end.address, end.masked ? 8 : 4, "the value to compare");
    if (!memory)
        return false;
    if (cs_only_compiles(cs))
        return true;

    uint32_t value = end.masked ? memory[0] & memory[1] : memory[0];
    if (relation_holds(end.compare, value, end.value))
        return true;
    if (!end.end_current_level)
        cs->in_second_level = false;
    return cs_batch_end(cs, command);
}

static bool read_semaphore(struct cs *cs, const struct gen_semaphore_wait *wait, uint32_t *value)
{
    if (wait->polls_register)
        return cs_register_read(cs, wait->address, value);
    const uint32_t *memory = cs_read(cs, wait->address, sizeof *memory, "the semaphore");
    /* An acquire load, because the host may have written the batch's input just before. */
    if (memory)
        *value = __atomic_load_n(memory, __ATOMIC_ACQUIRE);
    return memory;
}

/* MI_SEMAPHORE_WAIT waits for a write by the host or by another context. The hardware switches to other
 * contexts meanwhile (the media driver's command descriptions), so the batch is suspended. The wait has the
 * batch's time limit to itself. */
bool cs_semaphore_wait(struct cs *cs, const struct cs_command *command)
{
    struct gen_semaphore_wait wait = gen_unpack_semaphore_wait(cs->gen->ver, command->dw);
    struct cs_suspension *suspension = &cs->state->suspension;
    uint32_t value, fixed = command->dwords - wait.extra_dwords;
    if (wait.extra_dwords > (cs->gen->ver >= 12))
        return error_set(cs->error, "it has %u dwords, not %u", command->dwords, fixed);
    if (wait.extra_dwords && !cs_accept(cs, gen_check_semaphore_token(cs->gen->ver, command->dw + fixed)))
        return false;
    if (wait.compare > GEN_COMPARE_NOT_EQUAL)
        return cs_refuse_value(cs, MI_SEMAPHORE_WAIT, compare, wait.compare);
    /* No other engine is there to send a signal. */
    if (!wait.polls)
        return cs_refuse_value(cs, MI_SEMAPHORE_WAIT, polls, wait.polls);
    if (!read_semaphore(cs, &wait, &value))
        return false;
    if (cs_only_compiles(cs) || relation_holds(wait.compare, value, wait.value)) {
        suspension->since_ns = 0;
        return true;
    }
    if (cs_is_ahead(cs))
        return false;

    uint64_t now_ns = clock_now_ns();
    if (!suspension->since_ns)
        suspension->since_ns = now_ns;
    if (now_ns - suspension->since_ns > (uint64_t)cs->batch->timeout_ms * NS_PER_MS) {
        cs->fault->kind = VGPU_RESET_TIMEOUT;
        return error_set(cs->error, "the semaphore at 0x%" PRIx64 " is still 0x%x", wait.address, value);
    }
    cs_suspend_at(cs, command);
    return true;
}

/* MI_PREDICATE. The inverse is taken after the condition has been combined with the old result (BDW PRM,
 * volume 15, "GPGPU Indirect Thread Dispatch", which builds a NOR in that way). */
bool cs_predicate(struct cs *cs, const struct cs_command *command)
{
    struct gen_mi_predicate predicate = gen_unpack_mi_predicate(cs->gen->ver, command->dw);
    struct cs_registers *registers = &cs->state->registers;
    if (predicate.compare > GEN_PREDICATE_SOURCES_EQUAL)
        return cs_refuse_value(cs, MI_PREDICATE, compare, predicate.compare);
    if (predicate.load == GEN_PREDICATE_KEEP)
        return true;
    if (predicate.load < GEN_PREDICATE_LOAD)
        return cs_refuse_value(cs, MI_PREDICATE, load, predicate.load);

    const uint32_t *sources = registers->PREDICATE_SOURCES;
    bool condition = predicate.compare == GEN_PREDICATE_SOURCES_EQUAL
                         ? cs_register_qword(sources, 0) == cs_register_qword(sources, 1)
                         : predicate.compare == GEN_PREDICATE_TRUE;
    bool old = registers->PREDICATE_RESULT[0];
    const bool combined[] = {
        [GEN_PREDICATE_SET] = condition,
        [GEN_PREDICATE_AND] = (old && condition),
        [GEN_PREDICATE_OR] = (old || condition),
        [GEN_PREDICATE_XOR] = (old != condition),
    };
    bool inverts = predicate.load == GEN_PREDICATE_LOAD_INVERSE;
    registers->PREDICATE_RESULT[0] = combined[predicate.combine] != inverts;
    return true;
}

bool cs_set_predicate(struct cs *cs, const struct cs_command *command)
{
    const struct cs_registers *registers = &cs->state->registers;
    uint32_t skip = gen_unpack_set_predicate(cs->gen->ver, command->dw).skip;
    switch (skip) {
    case GEN_SKIP_NEVER: cs->is_skipping = false; return true;
    case GEN_SKIP_IF_RESULT_2_CLEAR: cs->is_skipping = !registers->PREDICATE_RESULT_2[0]; return true;
    case GEN_SKIP_IF_RESULT_2_SET: cs->is_skipping = registers->PREDICATE_RESULT_2[0]; return true;
    case GEN_SKIP_IF_RESULT_CLEAR: cs->is_skipping = !registers->PREDICATE_RESULT[0]; return true;
    case GEN_SKIP_IF_RESULT_SET: cs->is_skipping = registers->PREDICATE_RESULT[0]; return true;
    case GEN_SKIP_ALWAYS: cs->is_skipping = true; return true;
    default: return cs_refuse_value(cs, MI_SET_PREDICATE, skip, skip);
    }
}
