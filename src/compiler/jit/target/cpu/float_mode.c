/* Rounding and denormal modes on a CPU, where a control register holds them for all instructions. The engine
 * sets it once for a kernel: round to nearest, and the denormal mode of the kernel's first float operation.
 * An operation in any other mode changes the register and restores it. */
#include "compiler/jit/target/cpu/cpu.h"
#include "compiler/jit/values/floating.h"
#include <stdio.h>

enum { MAX_OPERANDS = 3 };

static enum { DENORMALS_UNDECIDED, DENORMALS_KEPT, DENORMALS_FLUSHED } denormals;

bool cpu_flushes_denormals(void)
{
    return denormals == DENORMALS_FLUSHED;
}

/* Whether every lane is a constant other than zero, a denormal or 1, of either sign. With such a constant and
 * a variable, LLVM has no identity by which to remove the operation, and with it the flush. */
static bool is_safe_to_fold(ir_ref number)
{
    unsigned bits = ir_bits(number), fraction = bits == 32 ? 23 : 52;
    for (unsigned lane = 0; lane < ir_lanes(number); lane++) {
        uint64_t pattern;
        if (!ir_constant_lane(number, lane, &pattern))
            return false;
        pattern &= low_bits(bits - 1);
        bool is_zero_or_denormal = !(pattern >> fraction);
        bool is_one = pattern == low_bits(bits - 2 - fraction) << fraction;
        if (is_zero_or_denormal || is_one)
            return false;
    }
    return true;
}

/* LLVM's folding ignores flushing: it turns x * 1 into x even if x is a denormal, and may fold constants to a
 * denormal. llvm.arithmetic.fence hides an operand from it, at no cost at run time. Variables are hidden too,
 * since later passes may find them to be constants. */
static void hide_constants(enum float_opcode operation, ir_ref *operands, unsigned count)
{
    if (float_is_from_integer(operation))
        return;
    bool all_constant = true;
    for (unsigned i = 0; i < count; i++)
        all_constant &= LLVMIsConstant(operands[i]) != 0;
    for (unsigned i = 0; i < count; i++)
        if (all_constant || !is_safe_to_fold(operands[i]))
            operands[i] = ir_intrinsic("arithmetic.fence", operands[i]);
}

/* LLVM does not know that arithmetic depends on the control register. It does keep volatile accesses in order
 * with the changes of that register, so passing operands and result through them pins the operation between
 * the two changes. */
static ir_ref order_through_memory(ir_ref value)
{
    ir_ref pointer = ir_scratch();
    LLVMSetVolatile(ir_store(value, pointer, 8), true);
    ir_ref loaded = ir_load(LLVMTypeOf(value), pointer, 8);
    LLVMSetVolatile(loaded, true);
    return loaded;
}

/* Returns a function that does one operation in another mode, and builds it on first use. It takes the
 * operands and then the control word. It is never inlined, or LLVM could schedule unrelated arithmetic
 * between the two changes of mode. */
static ir_ref function_in_mode(enum float_opcode operation, unsigned bits, LLVMRealPredicate predicate,
                               ir_ref *arguments, unsigned count)
{
    char name[64];
    snprintf(name, sizeof name, "in_mode_%d_%d_%u_%ux%u", operation, predicate, bits, ir_lanes(arguments[0]),
             ir_bits(arguments[0]));
    ir_ref function = LLVMGetNamedFunction(ir.module, name);
    if (function)
        return function;

    struct ir caller = ir;
    LLVMBasicBlockRef here = ir_current_block();
    LLVMTypeRef types[MAX_OPERANDS + 1];
    for (unsigned i = 0; i <= count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    unsigned lanes = ir_lanes(arguments[0]);
    ir_begin_function(name,
                      operation == FLOAT_COMPARE ? ir_int_type(8, lanes)
                      : operation == FLOAT_TO_HALF
                          ? ir_int_type(16, lanes)
                          : ir_float_type(operation == FLOAT_TO_DOUBLE ? 64 : bits, lanes),
                      types, count + 1);
    function = ir.function;
    ir_set_attribute(function, LLVMAttributeFunctionIndex, "noinline", 0);

    ir_ref operands[MAX_OPERANDS] = {NULL};
    cpu_isa.set_float_control(LLVMGetParam(function, count));
    for (unsigned i = 0; i < count; i++)
        operands[i] = order_through_memory(LLVMGetParam(function, i));
    ir_ref result = float_emit(operation, bits, predicate, operands, count);
    /* LLVM may convert an unsigned integer by subtracting a bias, which turns 0 into -0 when rounding
     * down. */
    result = order_through_memory(operation == FLOAT_FROM_UNSIGNED ? ir_intrinsic("fabs", result) : result);
    cpu_isa.set_float_control(cpu_isa.float_control_word(value_constant(EU_ROUND_NEAREST_EVEN),
                                                         value_constant(cpu_flushes_denormals())));
    LLVMBuildRet(ir.builder, result);
    ir = caller;
    ir_enter(here);
    return function;
}

bool cpu_runs_in_mode(struct float_mode mode, enum float_opcode operation)
{
    value_ref flush = float_flushes(mode);
    if (!denormals)
        denormals = value_is(flush, 1) ? DENORMALS_FLUSHED : DENORMALS_KEPT;
    return value_is(flush, cpu_flushes_denormals()) &&
           value_is(float_rounding(mode, operation), EU_ROUND_NEAREST_EVEN);
}

ir_ref cpu_float_operation(const struct float_request *request)
{
    struct float_mode mode = request->mode;
    enum float_opcode operation = request->operation;
    ir_ref *operands = request->operands;
    unsigned count = request->count, lanes = float_request_lanes(request);
    bool is_default_mode = cpu_runs_in_mode(mode, operation);
    if (is_default_mode && cpu_flushes_denormals())
        hide_constants(operation, operands, count);
    ir_ref arguments[MAX_OPERANDS + 1] = {NULL};
    for (unsigned i = 0; i < count; i++)
        arguments[i] = ir_splat(operands[i], lanes);
    if (is_default_mode)
        return float_emit(operation, mode.bits, request->predicate, arguments, count);

    value_ref flush = float_flushes(mode);
    arguments[count] = cpu_isa.float_control_word(float_rounding(mode, operation), flush);
    ir_ref result = ir_call(function_in_mode(operation, mode.bits, request->predicate, arguments, count),
                            arguments, count + 1);
    ir_mark_pure(result);
    return result;
}
