#include "compiler/jit/values/floating.h"

#include "compiler/jit/target/nvptx/nvptx.h"
#include "compiler/jit/values/integer.h"
#include "vgpu/engines/jit_abi/float_control.h"
#include "vgpu/eu/registers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_OPERANDS = 3 };

static value_ref flushes(struct real_mode mode)
{
    unsigned keep = mode.bits == 16   ? EU_CR0_KEEP_HF_DENORMALS
                    : mode.bits == 32 ? EU_CR0_KEEP_F_DENORMALS
                                      : EU_CR0_KEEP_DF_DENORMALS;
    return int_compare(LLVMIntEQ, int_and(mode.cr0, value_constant(keep), 32), value_constant(0));
}

static value_ref rounding(struct real_mode mode, enum real_operation operation)
{
    if (operation >= REAL_TO_DOUBLE)
        return value_constant(EU_ROUND_NEAREST_EVEN);
    return int_and(int_shift_right(mode.cr0, value_constant(EU_CR0_ROUNDING_SHIFT)), value_constant(3), 32);
}

/* A constant that LLVM's own folding treats as the hardware does, with a number that is not constant. */
static bool is_harmless(ir_ref number)
{
    unsigned bits = ir_bits(number), fraction = bits == 32 ? 23 : 52;
    for (unsigned lane = 0; lane < ir_lanes(number); lane++) {
        uint64_t pattern;
        if (!ir_constant_lane(number, lane, &pattern))
            return false;
        pattern &= low_bits(bits - 1);
        if (!(pattern >> fraction) || pattern == low_bits(bits - 2 - fraction) << fraction)
            return false;
    }
    return true;
}

/* LLVM would fold x * 1 to x, and constants to a denormal, where the hardware flushes. Any operand may turn
 * out to be a constant. */
static void hide_constants(enum real_operation operation, ir_ref *operands, unsigned count)
{
    bool all = true;
    for (unsigned i = 0; i < count; i++)
        all &= LLVMIsConstant(operands[i]) != 0;
    for (unsigned i = 0; i < count && operation != REAL_FROM_SIGNED && operation != REAL_FROM_UNSIGNED; i++)
        if (all || !is_harmless(operands[i]))
            operands[i] = ir_intrinsic("arithmetic.fence", operands[i]);
}

static ir_ref emit(enum real_operation operation, unsigned bits, LLVMRealPredicate predicate,
                   ir_ref *operands, unsigned count)
{
    static const char *const intrinsics[] = {
        [REAL_FMA] = "llvm.fma",   [REAL_SQRT] = "llvm.sqrt",    [REAL_FLOOR] = "llvm.floor",
        [REAL_CEIL] = "llvm.ceil", [REAL_NEAREST] = "llvm.rint", [REAL_TRUNCATE] = "llvm.trunc",
    };
    ir_ref a = operands[0];
    unsigned lanes = ir_lanes(a);
    switch (operation) {
    case REAL_ADD: return ir_binary(LLVMFAdd, a, operands[1]);
    case REAL_MUL: return ir_binary(LLVMFMul, a, operands[1]);
    case REAL_DIV: return ir_binary(LLVMFDiv, a, operands[1]);
    case REAL_TO_SINGLE: return ir_cast(LLVMFPTrunc, a, ir_float_type(32, lanes));
    case REAL_TO_HALF:
        return ir_bitcast(ir_cast(LLVMFPTrunc, a, ir_float_type(16, lanes)), ir_int_type(16, lanes));
    case REAL_TO_DOUBLE: return ir_cast(LLVMFPExt, a, ir_float_type(64, lanes));
    case REAL_FROM_SIGNED: return ir_cast(LLVMSIToFP, a, ir_float_type(bits, lanes));
    case REAL_FROM_UNSIGNED: return ir_cast(LLVMUIToFP, a, ir_float_type(bits, lanes));
    case REAL_COMPARE: return ir_resize(LLVMBuildFCmp(ir.builder, predicate, a, operands[1], ""), 8, false);
    default: return ir_call_intrinsic(intrinsics[operation], operands, count);
    }
}

/* A trip through memory, which LLVM keeps in order with the changes of the control register. */
static ir_ref pin(ir_ref value)
{
    ir_ref place = ir_scratch();
    LLVMSetVolatile(ir_store(value, place, 8), true);
    ir_ref loaded = ir_load(LLVMTypeOf(value), place, 8);
    LLVMSetVolatile(loaded, true);
    return loaded;
}

static ir_ref control_word(value_ref round, value_ref flush)
{
    value_ref field =
        int_and(int_shift_right(value_constant(FLOAT_CONTROL_ROUNDINGS), int_add(round, round, EXACT)),
                value_constant(3), 32);
    value_ref control = value_select(flush, value_constant(FLOAT_CONTROL_DEFAULT | FLOAT_CONTROL_FLUSH),
                                     value_constant(FLOAT_CONTROL_DEFAULT), 32);
    return value_ir(
        int_or(control, int_shift_left(field, value_constant(FLOAT_CONTROL_ROUNDING_SHIFT), 32), 32), 32, 1);
}

static void set_control(ir_ref control)
{
    ir_ref place = ir_scratch();
    ir_store(control, place, 4);
    ir_assembly("ldmxcsr ($0)", "r,~{memory}", LLVMVoidType(), &place, 1, true);
}

/* An operation in another mode is a function of its own, or LLVM would move other arithmetic in between the
 * two changes. It takes the operands and then the control word. */
static ir_ref function_in_mode(enum real_operation operation, unsigned bits, LLVMRealPredicate predicate,
                               ir_ref *arguments, unsigned count)
{
    char name[64];
    snprintf(name, sizeof name, "in_mode_%d_%d_%u_%ux%u", operation, predicate, bits, ir_lanes(arguments[0]),
             ir_bits(arguments[0]));
    ir_ref function = LLVMGetNamedFunction(ir.module, name);
    if (function)
        return function;

    struct ir caller = ir;
    LLVMBasicBlockRef here = ir_here();
    LLVMTypeRef types[MAX_OPERANDS + 1];
    for (unsigned i = 0; i <= count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    unsigned lanes = ir_lanes(arguments[0]);
    ir_begin_function(name,
                      operation == REAL_COMPARE ? ir_int_type(8, lanes)
                      : operation == REAL_TO_HALF
                          ? ir_int_type(16, lanes)
                          : ir_float_type(operation == REAL_TO_DOUBLE ? 64 : bits, lanes),
                      types, count + 1);
    function = ir.function;
    ir_set_attribute(function, LLVMAttributeFunctionIndex, "noinline", 0);

    ir_ref operands[MAX_OPERANDS] = {NULL};
    set_control(LLVMGetParam(function, count));
    for (unsigned i = 0; i < count; i++)
        operands[i] = pin(LLVMGetParam(function, i));
    ir_ref result = emit(operation, bits, predicate, operands, count);
    /* x86 converts unsigned numbers by a subtraction, which gives -0 when it rounds down. */
    result = pin(operation == REAL_FROM_UNSIGNED ? ir_intrinsic("fabs", result) : result);
    set_control(
        ir_i32(FLOAT_CONTROL_DEFAULT | (ir.denormals == DENORMALS_FLUSHED ? FLOAT_CONTROL_FLUSH : 0)));
    LLVMBuildRet(ir.builder, result);
    ir = caller;
    ir_enter(here);
    return function;
}

/* Each instruction names its mode. One that is not known yet takes a result for each, and chooses. */
static ir_ref apply_on_gpu(struct real_mode mode, enum real_operation operation, LLVMRealPredicate predicate,
                           ir_ref *operands, unsigned count)
{
    value_ref flush = flushes(mode), round = rounding(mode, operation);
    bool has_flushing_form = mode.bits == 32 && operation < REAL_TO_HALF,
         is_integer = operation == REAL_FROM_SIGNED || operation == REAL_FROM_UNSIGNED;
    for (unsigned i = 0; i < count && !has_flushing_form && !is_integer; i++)
        operands[i] = real_flush(mode, operands[i]);
    if (operation >= REAL_TO_DOUBLE || (value_is(flush, 0) && value_is(round, EU_ROUND_NEAREST_EVEN)))
        return emit(operation, mode.bits, predicate, operands, count);

    ir_ref result = NULL;
    for (wide_int each_round = round->range.low; each_round <= round->range.high; each_round++)
        for (wide_int each_flush = flush->range.low; each_flush <= flush->range.high; each_flush++) {
            value_ref applies = truth_and(int_compare(LLVMIntEQ, round, value_constant(each_round)),
                                          int_compare(LLVMIntEQ, flush, value_constant(each_flush)));
            ir_ref rounded =
                gpu_round(operation, mode.bits, (unsigned)each_round, each_flush, operands, count);
            result = result ? ir_select(value_ir(applies, 1, 1), rounded, result) : rounded;
        }
    return mode.bits == 64 ? real_flush(mode, result) : result;
}

static ir_ref apply(struct real_mode mode, enum real_operation operation, LLVMRealPredicate predicate,
                    ir_ref *operands, unsigned count)
{
    unsigned lanes = 1;
    for (unsigned i = 0; i < count; i++)
        lanes = MAX(lanes, ir_lanes(operands[i]));
    for (unsigned i = 0; i < count && ir.for_gpu; i++)
        operands[i] = ir_splat(operands[i], lanes);
    if (ir.for_gpu)
        return apply_on_gpu(mode, operation, predicate, operands, count);
    value_ref flush = flushes(mode), round = rounding(mode, operation);
    if (!ir.denormals)
        ir.denormals = value_is(flush, 1) ? DENORMALS_FLUSHED : DENORMALS_KEPT;
    bool host_flushes = ir.denormals == DENORMALS_FLUSHED;
    bool is_usual = value_is(flush, host_flushes) && value_is(round, EU_ROUND_NEAREST_EVEN);
    if (is_usual && host_flushes)
        hide_constants(operation, operands, count);
    ir_ref arguments[MAX_OPERANDS + 1] = {NULL};
    for (unsigned i = 0; i < count; i++)
        arguments[i] = ir_splat(operands[i], lanes);
    if (is_usual)
        return emit(operation, mode.bits, predicate, arguments, count);

    arguments[count] = control_word(round, flush);
    ir_ref result =
        ir_call(function_in_mode(operation, mode.bits, predicate, arguments, count), arguments, count + 1);
    ir_mark_pure(result);
    return result;
}

ir_ref real_apply(struct real_mode mode, enum real_operation operation, ir_ref *operands, unsigned count)
{
    return apply(mode, operation, LLVMRealPredicateFalse, operands, count);
}

ir_ref real_compare(struct real_mode mode, LLVMRealPredicate predicate, ir_ref a, ir_ref b)
{
    return ir_resize(apply(mode, REAL_COMPARE, predicate, IR_LIST(a, b)), 1, false);
}

ir_ref real_select(ir_ref truth, ir_ref a, ir_ref b)
{
    unsigned lanes = MAX(ir_lanes(truth), MAX(ir_lanes(a), ir_lanes(b)));
    ir_ref if_true = ir_splat(a, lanes);
    return ir_select(truth, if_true, ir_splat(b, lanes));
}

ir_ref real_constant(struct real_mode mode, double number)
{
    return LLVMConstReal(ir_float_type(mode.bits, 1), number);
}

ir_ref real_flush(struct real_mode mode, ir_ref number)
{
    value_ref flush = flushes(mode);
    if (value_is(flush, 0))
        return number;
    unsigned fraction = mode.bits == 16 ? 10 : mode.bits == 32 ? 23 : 52;
    wide_int sign = (wide_int)1 << (mode.bits - 1);
    ir_ref bits = ir_bitcast(number, ir_int_type(mode.bits, ir_lanes(number)));
    value_ref tiny =
        truth_from(ir_test(LLVMIntEQ, ir_with(LLVMAnd, bits, sign - ((wide_int)1 << fraction)), 0));
    ir_ref zero = ir_with(LLVMAnd, bits, sign);
    return ir_bitcast(ir_select(value_ir(truth_and(flush, tiny), 1, 1), zero, bits), LLVMTypeOf(number));
}

/* A GPU converts at most 64 bits. Those that are cut off leave a trace in the last, so the rounding is the
 * same. */
static ir_ref from_128_bits(struct real_mode mode, ir_ref integer, bool is_signed)
{
    ir_ref magnitude = is_signed ? ir_xor(integer, ir_with(LLVMAShr, integer, 127)) : integer;
    ir_ref excess = ir_resize(ir_with(LLVMLShr, magnitude, 64 - is_signed), 64, false);
    ir_ref cut = ir_sub(ir_int_like(excess, 64), ir_intrinsic("ctlz", excess, ir_int(1, 0)));
    ir_ref count = ir_resize(cut, 128, false),
           kept = ir_binary(is_signed ? LLVMAShr : LLVMLShr, integer, count);
    ir_ref trace = ir_resize(ir_compare(NE, ir_binary(LLVMShl, kept, count), integer), 64, false);
    ir_ref rounded = real_compute(mode, is_signed ? REAL_FROM_SIGNED : REAL_FROM_UNSIGNED,
                                  ir_binary(LLVMOr, ir_resize(kept, 64, false), trace));
    ir_ref exponent = ir_with(LLVMShl, ir_resize(cut, mode.bits, false), mode.bits == 32 ? 23 : 52);
    return ir_bitcast(ir_add(ir_bitcast(rounded, LLVMTypeOf(exponent)), exponent), LLVMTypeOf(rounded));
}

ir_ref real_from_integer(struct real_mode mode, value_ref integer)
{
    unsigned bits = MAX(range_bits(integer->range), 32);
    bool is_signed = range_within(integer->range, range_of_type(bits, true));
    ir_ref ref = value_ir(integer, bits, 1);
    if (range_within(integer->range, range_of_type(mode.bits == 32 ? 25 : 32, true)))
        return ir_cast(LLVMSIToFP, ref, ir_float_type(mode.bits, integer->lanes));
    if (ir.for_gpu && bits > 64)
        return from_128_bits(mode, ref, is_signed);
    return real_compute(mode, is_signed ? REAL_FROM_SIGNED : REAL_FROM_UNSIGNED, ref);
}

/* Denormals truncate to 0 however they compare, so none of this depends on the mode. */
value_ref real_to_integer(ir_ref number, unsigned bits, bool is_signed)
{
    struct range range = range_of_type(bits, is_signed);
    LLVMTypeRef type = ir_int_type(MAX(bits, 32), ir_lanes(number));
    ir_ref low = ir_float_like(number, (double)range.low), result;
    ir_ref raised = ir_select(ir_float_compare(OGT, number, low), number, low);
    if (bits < 32) {
        ir_ref high = ir_float_like(number, (double)range.high);
        result = ir_cast(LLVMFPToSI, ir_select(ir_float_compare(OLT, raised, high), raised, high), type);
    } else {
        ir_ref too_large = ir_float_compare(OGE, number, ir_float_like(number, (double)(range.high + 1)));
        result = ir_cast(is_signed ? LLVMFPToSI : LLVMFPToUI, raised, type);
        result = ir_select(too_large, ir_int_like(result, range.high), result);
    }
    if (is_signed)
        result = ir_select(ir_float_compare(ORD, number, number), result, ir_int_like(result, 0));
    return value_new(result, range);
}

ir_ref real_from_half(value_ref cr0, value_ref bits)
{
    ir_ref flushed = real_flush((struct real_mode){cr0, 16}, value_ir(bits, 16, 1));
    return ir_cast(LLVMFPExt, ir_bitcast(flushed, ir_float_type(16, bits->lanes)),
                   ir_float_type(32, bits->lanes));
}

value_ref real_to_half(value_ref cr0, ir_ref single)
{
    ir_ref bits = real_compute(((struct real_mode){cr0, 32}), REAL_TO_HALF, single);
    bits = ir_select(ir_float_compare(UNO, single, single), ir_int_like(bits, 0x7E00), bits);
    return value_from_bits(real_flush((struct real_mode){cr0, 16}, bits), false);
}
