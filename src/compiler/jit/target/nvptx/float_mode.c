/* Rounding and denormal modes in PTX, where each instruction names its own. If cr0 is not known while
 * compiling, the operation is computed in every mode that is possible, and the right result is selected. */
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/values/integer.h"
#include "vgpu/eu/registers.h"

ir_ref nvptx_float_operation(const struct float_request *request)
{
    struct float_mode mode = request->mode;
    enum float_opcode operation = request->operation;
    ir_ref *operands = request->operands;
    unsigned count = request->count, lanes = float_request_lanes(request);
    for (unsigned i = 0; i < count; i++)
        operands[i] = ir_splat(operands[i], lanes);

    value_ref flush = float_flushes(mode), round = float_rounding(mode, operation);
    /* The .ftz modifier covers single precision. Other operands are flushed by explicit code. */
    bool is_exact = float_is_exact(operation);
    bool has_flushing_form = mode.bits == 32 && !is_exact && operation != FLOAT_TO_HALF;
    if (!has_flushing_form && !float_is_from_integer(operation))
        for (unsigned i = 0; i < count; i++)
            operands[i] = float_flush(mode, operands[i]);
    bool is_llvm_default_mode = value_is(flush, 0) && value_is(round, EU_ROUND_NEAREST_EVEN);
    if (is_exact || is_llvm_default_mode)
        return float_emit(operation, mode.bits, request->predicate, operands, count);

    ir_ref result = NULL;
    for (wide_int each_round = round->range.low; each_round <= round->range.high; each_round++)
        for (wide_int each_flush = flush->range.low; each_flush <= flush->range.high; each_flush++) {
            value_ref applies = bool_and(int_compare(LLVMIntEQ, round, value_constant(each_round)),
                                         int_compare(LLVMIntEQ, flush, value_constant(each_flush)));
            ir_ref rounded = nvptx_rounded_operation(operation, mode.bits, (unsigned)each_round, each_flush,
                                                     operands, count);
            result = result ? ir_select(value_ir(applies, 1, 1), rounded, result) : rounded;
        }
    return mode.bits == 64 ? float_flush(mode, result) : result;
}
