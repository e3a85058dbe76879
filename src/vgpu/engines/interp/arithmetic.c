/* Executes an ALU instruction in the interpreter. All lanes are computed before any is stored, because the
 * destination may overlap a source. Then the results go to the destination, the accumulator and the flags.
 * The operations themselves are in integer_ops.c and float_ops.c. */
#include "vgpu/engines/interp/ieee.h"
#include "vgpu/engines/interp/thread.h"

#include <math.h>

/* What one lane stores. */
struct outcome {
    exact_int dst;
    exact_int other; /* in the implicit accumulator, or as math.idiv's remainder */
    bool flag;
};

static const struct eu_value zero;

static bool is_nan(struct eu_value value)
{
    return value.is_float && isnan(value.floating);
}

static struct eu_value source(const struct eu_thread *thread, unsigned index, unsigned lane)
{
    return operand_read(thread, &thread->inst->src[index], lane);
}

static bool comparison(const struct eu_thread *thread, unsigned lane)
{
    const struct eu_inst *inst = thread->inst;
    struct eu_value a = source(thread, 0, lane), b = source(thread, 1, lane);
    if (eu_ignores_nan(inst) && is_nan(b))
        return inst->condition != EU_COND_NE;
    return values_compare(thread, inst->condition, a, b);
}

/* The source that a move or a selection passes on. */
static unsigned chosen_source(const struct eu_thread *thread, unsigned lane, uint32_t predicate)
{
    const struct eu_inst *inst = thread->inst;
    if (inst->op == EU_OP_CSEL)
        return !values_compare(thread, inst->condition, source(thread, 2, lane), zero);
    if (inst->op == EU_OP_SEL)
        return inst->condition ? !comparison(thread, lane) : !(predicate >> lane & 1);
    return 0;
}

/* A condition tests the result as it is stored, after saturation and conversion. */
static bool condition_holds(const struct eu_thread *thread, struct eu_value result, exact_int stored_bits)
{
    const struct eu_inst *inst = thread->inst;
    struct eu_value stored = value_from_bits(thread_cr0(thread), stored_bits, inst->dst.type);
    switch (inst->condition) {
    case EU_COND_NONE: return false;
    case EU_COND_EARLY_OUT: return true;
    case EU_COND_OVERFLOW:
        return stored.is_float ? isinf(stored.floating)
                               : !result.is_float && stored.integer != result.integer;
    default: return values_compare(thread, inst->condition, stored, zero);
    }
}

static struct outcome compute(const struct eu_thread *thread, unsigned lane, uint32_t predicate)
{
    const struct eu_inst *inst = thread->inst;
    uint32_t cr0 = thread_cr0(thread);
    if (inst->op == EU_OP_CMP || inst->op == EU_OP_CMPN) {
        bool holds = comparison(thread, lane);
        return (struct outcome){.dst = -(exact_int)holds, .flag = holds};
    }
    unsigned chosen = chosen_source(thread, lane, predicate);
    if (eu_copies_bits(inst)) {
        uint64_t bits = operand_read_bits(thread, &inst->src[chosen], lane);
        return (struct outcome){bits, bits, condition_holds(thread, zero, bits)};
    }

    struct eu_value result = {.is_float = eu_type_is_float(eu_execution_type(inst))};
    struct outcome outcome = {0};
    if (inst->op == EU_OP_SEL || inst->op == EU_OP_CSEL) {
        result = source(thread, chosen, lane);
        outcome.other = result.integer;
    } else if (result.is_float) {
        result.floating = floating_operation(thread, lane);
    } else {
        struct integer_result results = integer_operation(thread, lane);
        result.integer = results.value;
        outcome.other = results.other;
    }
    /* The accumulator gets the result before it is saturated. */
    if (result.is_float && inst->writes_accumulator)
        outcome.other = value_to_bits(cr0, result, eu_implicit_accumulator(inst).type, false);
    outcome.dst = value_to_bits(cr0, result, inst->dst.type, inst->saturate);
    outcome.flag = condition_holds(thread, result, outcome.dst);
    return outcome;
}

static void store(struct eu_thread *thread, const struct outcome *outcomes, uint32_t lanes)
{
    const struct eu_inst *inst = thread->inst;
    if (inst->writes_accumulator || inst->op == EU_OP_IDIV) {
        struct eu_operand other =
            inst->op == EU_OP_IDIV ? eu_remainder_destination(inst) : eu_implicit_accumulator(inst);
        for_each_lane (lane, lanes)
            operand_write_bits(thread, &other, lane, outcomes[lane].other);
    }
    for_each_lane (lane, lanes)
        operand_write_bits(thread, &inst->dst, lane, outcomes[lane].dst);

    if (eu_writes_flags(inst)) {
        uint32_t flags = thread_load(thread, eu_flag_offset(inst), 4);
        for_each_lane (lane, lanes) {
            uint32_t bit = 1u << (eu_flag_shift(inst) + lane);
            flags = outcomes[lane].flag ? flags | bit : flags & ~bit;
        }
        thread_store(thread, eu_flag_offset(inst), 4, flags);
    }
}

static bool check_fixed_bits(struct eu_thread *thread, const struct outcome *outcome)
{
    const struct eu_operand *dst = &thread->inst->dst;
    uint32_t changed = ((uint32_t)outcome->dst ^ thread_load(thread, dst->offset, 4)) & eu_fixed_bits(dst);
    if (changed)
        thread_fault(thread, EU_FAULT_FIXED_BITS, changed);
    return !changed;
}

void thread_arithmetic(struct eu_thread *thread)
{
    const struct eu_inst *inst = thread->inst;
    uint32_t predicate = thread_predicate(thread), cr0 = thread_cr0(thread);
    uint32_t lanes = thread_written_lanes(thread, predicate);

    if (eu_reads_clock(inst))
        thread_store(thread, EU_CLOCK, 8, thread_load(thread, EU_CLOCK, 8) + EU_CLOCK_STEP);
    if (lanes && eu_refines_macro(inst)) {
        thread_fault(thread, EU_FAULT_REFINEMENT, 0);
        return;
    }
    if (!operand_check(thread, &inst->src[0], lanes) || !operand_check(thread, &inst->src[1], lanes) ||
        !operand_check(thread, &inst->dst, lanes))
        return;
    struct outcome outcomes[EU_MAX_LANES];
    for_each_lane (lane, lanes)
        outcomes[lane] = compute(thread, lane, predicate);
    if (lanes & 1 && eu_fixed_bits(&inst->dst) && !check_fixed_bits(thread, &outcomes[0]))
        return;
    store(thread, outcomes, lanes);

    if (thread_cr0(thread) != cr0)
        float_set_rounding(thread_cr0(thread));
}
