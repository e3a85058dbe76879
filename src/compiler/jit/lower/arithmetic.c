/* Lowers an ALU instruction: computes its result, saturates and converts it to the destination's type,
 * evaluates the conditional modifier, and writes the destination, the accumulator and the flags. Comparisons
 * and selections are done here, and the other opcodes in integer_ops.c and float_ops.c.
 *
 * The interpreter's arithmetic.c defines these rules for one lane, in functions of mostly the same names.
 * Here all lanes are computed, enabled or not, and the writes apply the mask and the predicate
 * (if-conversion). */
#include "compiler/jit/lower/arithmetic.h"

#include "compiler/jit/values/integer.h"

#include <math.h>

value_ref lanes_broadcast(value_ref value, unsigned group, unsigned index)
{
    value_ref sources[EU_MAX_LANES] = {value};
    uint8_t lanes[EU_MAX_LANES] = {0};
    for (unsigned lane = 0; lane < value->lanes; lane++) {
        sources[lane] = value;
        lanes[lane] = (uint8_t)(lane - lane % group + index);
    }
    return value->lanes == 1
               ? value
               : value_shuffle(sources, lanes, value->lanes, value->is_float ? value->bits : ALL_BITS);
}

/* With a NaN, only "not equal" and "unordered" hold. Integers are mathematical values here, so the signed
 * predicates are right for unsigned types too. */
static value_ref compare(const struct operation *o, enum eu_condition condition, value_ref a, value_ref b)
{
    static const struct {
        LLVMIntPredicate integer;
        LLVMRealPredicate floating;
    } predicates[] = {
        [EU_COND_EQ] = {LLVMIntEQ, LLVMRealOEQ},  [EU_COND_NE] = {LLVMIntNE, LLVMRealUNE},
        [EU_COND_GT] = {LLVMIntSGT, LLVMRealOGT}, [EU_COND_GE] = {LLVMIntSGE, LLVMRealOGE},
        [EU_COND_LT] = {LLVMIntSLT, LLVMRealOLT}, [EU_COND_LE] = {LLVMIntSLE, LLVMRealOLE},
        [EU_COND_UNORDERED] = {0, LLVMRealUNO},
    };
    if (!a->is_float && !b->is_float)
        return condition == EU_COND_UNORDERED ? value_constant(0)
                                              : int_compare(predicates[condition].integer, a, b);
    struct float_mode mode = float_mode_of(o->t, a->is_float ? a->bits : b->bits);
    ir_ref left = float_operand(mode, a);
    return bool_from(float_compare(mode, predicates[condition].floating, left, float_operand(mode, b)));
}

/* The instruction's own condition on two sources. */
static value_ref comparison(const struct operation *o, value_ref a, value_ref b)
{
    value_ref holds = compare(o, o->inst->condition, a, b);
    if (!eu_ignores_nan(o->inst) || !b->is_float || b->nan == NAN_NEVER)
        return holds;
    value_ref is_nan = bool_from(ir_float_compare(UNO, b->ref, b->ref));
    return o->inst->condition == EU_COND_NE ? bool_and(holds, bool_not(is_nan)) : bool_or(holds, is_nan);
}

/* Clamps to [0, 1]. NaN and -0 fail the first comparison, and become +0. */
static ir_ref saturate_float(struct float_mode mode, ir_ref number)
{
    ir_ref zero = float_constant(mode, 0), one = float_constant(mode, 1);
    ir_ref raised = float_select(float_compare(mode, LLVMRealOGT, number, zero), number, zero);
    return float_select(float_compare(mode, LLVMRealOLT, raised, one), raised, one);
}

/* Rounds a float that is about to become an integer, if cr0 asks for more than truncation. */
static ir_ref round_for_integer(struct float_mode mode, ir_ref number)
{
    static const enum float_opcode roundings[] = {
        [EU_ROUND_NEAREST_EVEN] = FLOAT_NEAREST, [EU_ROUND_UP] = FLOAT_CEIL, [EU_ROUND_DOWN] = FLOAT_FLOOR};
    if (value_is(int_and(mode.cr0, value_constant(EU_CR0_ROUND_TO_INTEGERS), ALL_BITS), 0))
        return number;
    value_ref selector =
        int_and(mode.cr0, value_constant(EU_CR0_ROUND_TO_INTEGERS | 3 << EU_CR0_ROUNDING_SHIFT), ALL_BITS);
    ir_ref rounded = number;
    for (unsigned i = 0; i < ARRAY_SIZE(roundings); i++) {
        value_ref applies = int_compare(
            LLVMIntEQ, selector, value_constant(EU_CR0_ROUND_TO_INTEGERS | i << EU_CR0_ROUNDING_SHIFT));
        if (!value_is(applies, 0))
            rounded =
                float_select(value_ir(applies, 1, 1), float_compute(mode, roundings[i], number), rounded);
    }
    return rounded;
}

/* The bits that an operand of this type gets, as in the interpreter's value_to_bits(). Arithmetic flushes
 * denormals by itself. A float that was only moved or selected `is_unflushed`, and is flushed here. */
static value_ref convert(const struct operation *o, value_ref value, enum eu_type type, bool saturate,
                         bool is_unflushed)
{
    unsigned bits = 8 * eu_type_bytes(type);
    if (!eu_type_is_float(type)) {
        if (value->is_float)
            return float_to_integer(round_for_integer(float_mode_of(o->t, value->bits), value->ref),
                                    value->nan, bits, eu_type_is_signed(type));
        return saturate ? int_clamp(value, range_of_type(bits, eu_type_is_signed(type))) : value;
    }
    /* Halves are computed as singles. */
    struct float_mode to = float_mode_of(o->t, MAX(bits, 32));
    struct float_mode from = {to.cr0, value->is_float ? value->bits : to.bits};
    ir_ref number = float_operand(from, value);
    if (saturate)
        number = saturate_float(from, number);
    else if (is_unflushed && value->is_float && from.bits >= bits)
        number = float_flush(from, number);
    if (type == EU_HF)
        return float_to_half(to.cr0, number);
    if (from.bits != to.bits)
        number = from.bits == 32 ? float_compute(from, FLOAT_TO_DOUBLE, number)
                                 : float_compute(to, FLOAT_TO_SINGLE, number);
    struct value *result = value_from_float(number, saturate || !value->is_float ? NAN_NEVER : value->nan);
    result->converted = type == EU_F && !saturate && !value->is_float ? value : NULL;
    return result;
}

/* The conditional modifier, which tests the result as it is stored, after saturation and conversion. */
static value_ref condition_holds(const struct operation *o, value_ref result, value_ref stored_bits)
{
    /* math.invm and math.rsqtm give the final result at once, so it never needs refining. */
    if (o->inst->condition == EU_COND_EARLY_OUT)
        return value_constant(1);
    value_ref stored = value_of_type(o->t, stored_bits, o->inst->dst.type);
    if (o->inst->condition != EU_COND_OVERFLOW)
        return compare(o, o->inst->condition, stored, value_constant(0));
    /* Overflow: a float became infinite, or an integer did not fit. */
    if (stored->is_float)
        return bool_from(
            ir_float_compare(OEQ, ir_intrinsic("fabs", stored->ref), ir_float_like(stored->ref, INFINITY)));
    return result->is_float ? value_constant(0) : int_compare(LLVMIntNE, stored, result);
}

/* What an instruction stores. */
struct outcome {
    value_ref dst;   /* the destination's bits */
    value_ref other; /* the implicit accumulator's, or the remainder of math.idiv */
    value_ref flag;  /* a boolean, if it writes flags */
};

/* Derives all that is stored from the raw result. The accumulator gets a float before saturation. */
static struct outcome finish_result(const struct operation *o, value_ref result, value_ref other,
                                    bool is_unflushed)
{
    const struct eu_inst *inst = o->inst;
    struct outcome outcome = {convert(o, result, inst->dst.type, inst->saturate, is_unflushed), other};
    if (result->is_float && inst->writes_accumulator)
        outcome.other = convert(o, result, eu_implicit_accumulator(inst).type, false, is_unflushed);
    if (eu_writes_flags(inst))
        outcome.flag = condition_holds(o, result, outcome.dst);
    return outcome;
}

static value_ref source_bits(const struct operation *o, unsigned index)
{
    return operand_bits(
        o->t, (struct source){.operand = &o->inst->src[index], .enable = o->enable, .lanes = o->inst->lanes});
}

/* `sel` chooses between two sources by its predicate or, with a conditional modifier, by comparing them.
 * `csel` chooses by comparing its third source with zero. */
static struct outcome select_source(const struct operation *o, value_ref predicate)
{
    const struct eu_inst *inst = o->inst;
    unsigned bits = operand_width(&inst->dst);
    if (inst->op == EU_OP_CSEL)
        predicate = compare(o, inst->condition, operation_read(o, &inst->src[2], false), value_constant(0));
    if (eu_copies_bits(inst)) {
        value_ref first = source_bits(o, 0);
        value_ref chosen = value_select(predicate, first, source_bits(o, 1), bits);
        return (struct outcome){chosen, chosen};
    }

    value_ref a = operation_read(o, &inst->src[0], false), b = operation_read(o, &inst->src[1], false);
    bool compares = inst->op == EU_OP_SEL && inst->condition;
    /* As a minimum or maximum, the result has a tighter range than a select would give it. */
    bool is_equality = inst->condition == EU_COND_EQ || inst->condition == EU_COND_NE;
    bool is_integer_extreme = compares && !a->is_float && !b->is_float && !is_equality;
    if (is_integer_extreme) {
        bool is_maximum = inst->condition == EU_COND_GT || inst->condition == EU_COND_GE;
        value_ref extreme = is_maximum ? int_max(a, b) : int_min(a, b);
        return finish_result(o, extreme, extreme, true);
    }
    if (compares)
        predicate = comparison(o, a, b);
    /* A minimum or maximum takes the other source if one is a NaN. So a clamp to a constant leaves none. */
    bool drops_nan = compares && !is_equality && eu_ignores_nan(inst) && a->is_float && b->is_float &&
                     a->bits == b->bits && MIN(a->nan, b->nan) == NAN_NEVER &&
                     inst->condition != EU_COND_UNORDERED;
    if (drops_nan) {
        value_ref chosen =
            value_from_float(float_select(value_ir(predicate, 1, 1), a->ref, b->ref), NAN_NEVER);
        return finish_result(o, chosen, chosen, true);
    }
    if (a->is_float == b->is_float) {
        value_ref chosen = value_select(predicate, a, b, a->is_float ? a->bits : o->demanded_bits);
        return finish_result(o, chosen, chosen, true);
    }
    /* An integer and a float have no common type, so each is converted before the choice. */
    struct outcome first = finish_result(o, a, a, true), second = finish_result(o, b, b, true);
    return (struct outcome){value_select(predicate, first.dst, second.dst, bits),
                            value_select(predicate, first.other, second.other, 32)};
}

static bool is_scalar_word(const struct eu_operand *operand)
{
    return operand->file == EU_FILE_DIRECT && operand->type == EU_UW && !operand->negate &&
           !operand->vstride && !operand->hstride && operand->swizzle == EU_SWIZZLE_NONE;
}

/* Compilers copy the execution mask to a flag by comparing any word with itself. Folding that also keeps the
 * word, which may hold anything, from being live. */
static bool always_holds(const struct eu_inst *inst)
{
    return inst->condition == EU_COND_EQ && is_scalar_word(&inst->src[0]) && is_scalar_word(&inst->src[1]) &&
           inst->src[0].offset == inst->src[1].offset;
}

static struct outcome compute(const struct operation *o, value_ref predicate)
{
    const struct eu_inst *inst = o->inst;
    if (inst->op == EU_OP_CMP || inst->op == EU_OP_CMPN) {
        value_ref holds = bool_from(ir_int(1, 1));
        if (!always_holds(inst)) {
            value_ref a = operation_read(o, &inst->src[0], false);
            holds = comparison(o, a, operation_read(o, &inst->src[1], false));
        }
        /* The destination gets all ones where the comparison holds. */
        return (struct outcome){
            .dst = int_negate(holds, ALL_BITS), .other = value_constant(0), .flag = holds};
    }
    if (inst->op == EU_OP_SEL || inst->op == EU_OP_CSEL)
        return select_source(o, predicate);
    if (eu_copies_bits(inst)) {
        value_ref bits = source_bits(o, 0);
        return (struct outcome){.dst = bits,
                                .other = bits,
                                .flag = eu_writes_flags(inst) ? condition_holds(o, bits, bits) : NULL};
    }
    if (eu_type_is_float(eu_execution_type(inst))) {
        bool moves = inst->op == EU_OP_MOV || inst->op == EU_OP_MOVI || inst->op == EU_OP_SMOV;
        bool has_no_nan = inst->op == EU_OP_MOV && operation_read(o, &inst->src[0], false)->nan == NAN_NEVER;
        value_ref result = value_from_float(lower_float_operation(o), has_no_nan ? NAN_NEVER : NAN_PENDING);
        return finish_result(o, result, NULL, moves);
    }
    value_ref other, result = lower_integer_operation(o, &other);
    return finish_result(o, result, other, false);
}

/* How many low bits of an integer result can be observed. Saturation, the overflow condition and a conversion
 * to float depend on all of them. */
static unsigned demanded_bits_of(const struct eu_inst *inst)
{
    if (inst->saturate || inst->condition == EU_COND_OVERFLOW || eu_type_is_float(inst->dst.type))
        return ALL_BITS;
    struct eu_operand accumulator = eu_implicit_accumulator(inst);
    return MAX(operand_width(&inst->dst), inst->writes_accumulator ? operand_width(&accumulator) : 0);
}

/* The lanes that the instruction writes. The predicate of `sel` chooses a source, and disables no lane. */
static struct enable enable_of(const struct eu_inst *inst, value_ref predicate)
{
    /* The Align16 writemask has four bits, which repeat for each four lanes. */
    uint32_t lanes = inst->writemask * 0x11111111u;
    if (inst->op == EU_OP_SMOV)
        lanes &= (uint32_t)inst->src[1].immediate;
    value_ref fixed = bool_from_mask(value_constant(lanes), inst->lanes);
    value_ref enabled = inst->predicate && inst->op != EU_OP_SEL ? bool_and(fixed, predicate) : fixed;
    return (struct enable){.predicate = enabled, .masked = !inst->no_mask, .partial = !value_is(enabled, 1)};
}

/* Compilers wait for a message's reply by moving its register to null. Messages are synchronous here, and
 * counting the move as a read would only keep the register live. */
static bool only_waits(const struct eu_inst *inst)
{
    return inst->op == EU_OP_MOV && inst->dst.file == EU_FILE_NULL && inst->src[0].file == EU_FILE_DIRECT &&
           !eu_writes_flags(inst) && !inst->writes_accumulator;
}

static void fault_if_any_lane_runs(const struct operation *o, enum eu_fault_kind kind)
{
    value_ref running = mask_from_bool(enabled_lanes(o->t, o->enable, o->inst->lanes), o->inst->lanes);
    fault_if(o->t, int_compare(LLVMIntNE, running, value_constant(0)), kind, value_constant(0));
}

/* Compilers change cr0 by constants, so this nearly always folds away. */
static void check_fixed_bits(const struct operation *o, value_ref written)
{
    const struct eu_operand *dst = &o->inst->dst;
    value_ref old =
        operand_bits(o->t, (struct source){.operand = dst, .enable = o->enable, .lanes = 1, .across = true});
    value_ref difference = int_xor(value_wrap(old, 32, false), value_wrap(written, 32, false), 32);
    value_ref changed = int_and(difference, value_constant(eu_fixed_bits(dst)), 32);
    value_ref changes_any = int_compare(LLVMIntNE, changed, value_constant(0));
    fault_if(o->t, bool_and(changes_any, enabled_lanes(o->t, o->enable, 1)), EU_FAULT_FIXED_BITS, changed);
}

static void advance_clock(struct translation *t)
{
    /* The count depends on the path of the whole thread, not of one lane. */
    translation_note_cross_lane(t);
    struct region count = region_packed(EU_CLOCK, 1, 8);
    value_ref later = int_add(registers_read(t, &count, false), value_constant(EU_CLOCK_STEP), 64);
    /* Liveness would take the write for dead where only this instruction reads it. */
    registers_record_write(t, &count, (struct enable){.predicate = value_constant(1), .partial = true});
    cells_write(t->cells, &count, later);
}

void lower_arithmetic(struct translation *t)
{
    const struct eu_inst *inst = t->inst;
    value_ref predicate = lanes_predicate(t);
    struct operation o = {
        .t = t, .inst = inst, .enable = enable_of(inst, predicate), .demanded_bits = demanded_bits_of(inst)};
    if (eu_reads_clock(inst))
        advance_clock(t);
    if (value_is(o.enable.predicate, 0) || only_waits(inst))
        return;
    if (eu_refines_macro(inst)) {
        fault_if_any_lane_runs(&o, EU_FAULT_REFINEMENT);
        return;
    }
    if (operand_move(t, o.enable) || operand_set_flags(t, o.enable))
        return;

    struct outcome outcome = compute(&o, predicate);
    if (eu_fixed_bits(&inst->dst))
        check_fixed_bits(&o, outcome.dst);
    if (inst->writes_accumulator || inst->op == EU_OP_IDIV) {
        struct eu_operand other =
            inst->op == EU_OP_IDIV ? eu_remainder_destination(inst) : eu_implicit_accumulator(inst);
        operand_write(t, &other, outcome.other, o.enable);
    }
    operand_write(t, &inst->dst, outcome.dst, o.enable);
    if (eu_writes_flags(inst)) {
        struct region flags = region_packed(CELL_FLAGS + first_flag_bit(inst), inst->lanes, 1);
        registers_write(t, &flags, bool_from(value_ir(outcome.flag, 1, 1)), o.enable);
    }
}
