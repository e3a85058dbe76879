/* Vectorisation across threads, for a kernel whose rows are short. If each thread moves blocks that are 16
 * bytes wide, four neighbours together move whole cache lines, with a quarter of the instructions.
 *
 * The thread function is copied, with its control flow unchanged. A scalar becomes its value in the first
 * thread, and a constant stride by which it grows from one thread to the next. A vector that differs between
 * the threads becomes a longer one, which holds the first thread's lanes, then the second's, and so on.
 *
 * Sums and constant multiples keep a stride exactly. For a mask, a shift, an extension or a comparison the
 * stride is a guess, which is tested for each thread before any of them starts. */
#include "compiler/jit/ir/copying.h"
#include "compiler/jit/lower/translation.h"
#include "compiler/jit/target/cpu/fusion.h"

#include <stdlib.h>

struct copy {
    ir_ref ref;     /* NULL for a constant, which is its own copy */
    int64_t stride; /* of a scalar; that of a pointer is in bytes */
    bool is_wide;   /* a vector with the lanes of all threads */
    bool is_late;   /* it is computed in its own block, and not before the tests */
};

struct fusion {
    unsigned threads;
    struct ir_notes copies;
    LLVMBasicBlockRef tests; /* computes all that it can, and then branches on `holds` */
    ir_ref holds;
};

static struct copy copy_of(struct fusion *f, const void *value)
{
    const struct copy *copy = ir_note(&f->copies, value);
    return copy->ref ? *copy : (struct copy){(ir_ref)value};
}

static LLVMTypeRef wide_type(const struct fusion *f, ir_ref vector)
{
    return LLVMVectorType(ir_element_type(vector), f->threads * ir_lanes(vector));
}

/* Each thread gets the lanes that the `shuffle` picks from its own part of `a` and `b`. Without a shuffle,
 * `a` has only one part, which each thread gets whole. */
static ir_ref shuffle_each(const struct fusion *f, ir_ref shuffle, ir_ref a, ir_ref b)
{
    unsigned lanes = ir_lanes(shuffle ? shuffle : a), part = ir_lanes(a) / f->threads;
    ir_ref *mask = compiler_alloc((size_t)f->threads * lanes, sizeof(ir_ref));
    for (unsigned thread = 0; thread < f->threads; thread++)
        for (unsigned lane = 0; lane < lanes; lane++) {
            int from = shuffle ? LLVMGetMaskValue(shuffle, lane) : (int)lane;
            unsigned index = shuffle ? from / part * ir_lanes(a) + thread * part + from % part : lane;
            mask[thread * lanes + lane] = from < 0 ? LLVMGetUndef(ir_i32_type()) : ir_i32(index);
        }
    ir_ref shuffled = LLVMBuildShuffleVector(ir.builder, a, b, LLVMConstVector(mask, f->threads * lanes), "");
    free(mask);
    return shuffled;
}

static ir_ref widened(struct fusion *f, ir_ref vector)
{
    struct copy copy = copy_of(f, vector);
    return copy.is_wide ? copy.ref : shuffle_each(f, NULL, copy.ref, LLVMGetPoison(LLVMTypeOf(vector)));
}

/* A carry into this bit must be rare, or the test of a guess that ignores it would fail all the time. */
static bool rarely_carries_into(const struct fusion *f, int64_t stride, uint64_t bit)
{
    enum { RARELY = 16 };
    return stride > 0 && (uint64_t)stride * f->threads * RARELY <= bit;
}

/* Gives the stride of an integer operation whose first operand has the stride `a`, and whose second is
 * `constant`. */
static bool guess_stride(const struct fusion *f, LLVMOpcode opcode, int64_t a, uint64_t constant,
                         int64_t *stride)
{
    switch (opcode) {
    case LLVMOr: *stride = a; return true;
    case LLVMAnd:
        *stride = a & (int64_t)constant;
        return *stride == a ? rarely_carries_into(f, a, (constant | (constant - 1)) + 1) || constant >> 31
                            : rarely_carries_into(f, a, constant & -constant);
    case LLVMLShr:
    case LLVMAShr:
        *stride = a >> constant;
        return !(a & low_bits(constant)) || rarely_carries_into(f, a, 1ull << constant);
    default: return false;
    }
}

/* Returns false if the instruction has no stride, and otherwise says whether that `is_guessed`. */
static bool find_stride(const struct fusion *f, ir_ref instruction, const struct copy *operands,
                        int64_t *stride, bool *is_guessed)
{
    enum { MAX_STRIDE = 1 << 24, MAX_SHIFT = 32 };
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    int64_t a = operands[0].stride, b = operands[1].stride;
    uint64_t constant = 0;
    bool has_constant = LLVMIsABinaryOperator(instruction) && ir_constant_lane(operands[1].ref, 0, &constant);
    bool is_shift = opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr;
    if (llabs(a) > MAX_STRIDE || llabs(b) > MAX_STRIDE || (is_shift && constant >= MAX_SHIFT))
        return false;
    *is_guessed = false;
    switch (opcode) {
    case LLVMAdd: *stride = a + b; return true;
    case LLVMSub: *stride = a - b; return true;
    case LLVMTrunc: *stride = a; return true;
    case LLVMShl: *stride = a * ((int64_t)1 << constant); return has_constant;
    case LLVMMul: *stride = a * (int32_t)constant; return has_constant && constant <= MAX_STRIDE;
    case LLVMGetElementPtr:
        *stride = a + b;
        return LLVMGetNumOperands(instruction) == 2 &&
               LLVMGetGEPSourceElementType(instruction) == ir_i8_type() && ir_bits(operands[1].ref) == 64;
    default: break;
    }
    *is_guessed = true;
    *stride = opcode == LLVMICmp ? 0 : a;
    if (opcode == LLVMICmp || opcode == LLVMZExt || opcode == LLVMSExt)
        return LLVMGetTypeKind(LLVMTypeOf(operands[0].ref)) == LLVMIntegerTypeKind;
    return has_constant && guess_stride(f, opcode, a, constant, stride);
}

static ir_ref in_thread(struct copy copy, unsigned thread)
{
    return copy.stride ? ir_binary_imm(LLVMAdd, copy.ref, (wide_int)thread * copy.stride) : copy.ref;
}

/* The copy may be moved above the branch that ruled out an overflow, so it must not inherit flags such as
 * `nuw`. */
static ir_ref copy_scalar_operation(ir_ref instruction, const struct copy *operands, unsigned thread)
{
    ir_ref refs[IR_MAX_OPERANDS] = {NULL};
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++)
        refs[i] = thread ? in_thread(operands[i], thread) : operands[i].ref;
    return ir_is_lanewise(instruction) ? ir_copy_lanewise(instruction, refs, ir_lanes(instruction))
                                       : ir_copy(instruction, refs);
}

static bool copy_strided(struct fusion *f, ir_ref instruction, const struct copy *operands, struct copy *copy)
{
    bool is_guessed;
    if (!find_stride(f, instruction, operands, &copy->stride, &is_guessed) || (is_guessed && copy->is_late))
        return false;
    copy->ref = copy_scalar_operation(instruction, operands, 0);
    for (unsigned thread = 1; thread < f->threads && is_guessed; thread++) {
        ir_ref actual = copy_scalar_operation(instruction, operands, thread);
        f->holds = ir_and(ir_freeze(ir_compare(EQ, actual, in_thread(*copy, thread))), f->holds);
    }
    return true;
}

static bool continues_row(ir_ref vector, struct copy pointer)
{
    return ir_is_vector(vector) && ir_bits(vector) >= 8 &&
           pointer.stride == ir_lanes(vector) * ir_bits(vector) / 8;
}

/* A block has more rows than a hardware prefetcher follows, so each access prefetches further along its own.
 */
static ir_ref with_prefetch(ir_ref pointer)
{
    enum { BYTES_AHEAD = 2 * CACHE_LINE_BYTES };
    ir_prefetch(ir_at(pointer, BYTES_AHEAD), PREFETCH_TO_L1);
    return pointer;
}

/* For an instruction that gives a vector. Returns NULL if it has no wide form. */
static ir_ref copy_wide(struct fusion *f, ir_ref instruction, const struct copy *operands)
{
    if (LLVMIsALoadInst(instruction))
        return continues_row(instruction, operands[0])
                   ? ir_load(wide_type(f, instruction), with_prefetch(operands[0].ref), 1)
                   : NULL;
    ir_ref refs[IR_MAX_OPERANDS] = {NULL};
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        ir_ref operand = LLVMGetOperand(instruction, i);
        if (operands[i].stride)
            return NULL;
        refs[i] = ir_is_vector(operand) ? widened(f, operand) : operands[i].ref;
    }
    if (LLVMIsAShuffleVectorInst(instruction))
        return shuffle_each(f, instruction, refs[0], refs[1]);
    return ir_is_lanewise(instruction)
               ? ir_copy_lanewise(instruction, refs, f->threads * ir_lanes(instruction))
               : NULL;
}

/* Only a thread that fails may write where the others do: to the report. */
static bool copy_store(struct fusion *f, ir_ref store, const struct copy *operands)
{
    ir_ref data = LLVMGetOperand(store, 0), base = LLVMGetOperand(store, 1);
    if (continues_row(data, operands[1])) {
        ir_ref wide = widened(f, data);
        return ir_store(wide, with_prefetch(operands[1].ref), 1);
    }
    while (LLVMIsAGetElementPtrInst(base))
        base = LLVMGetOperand(base, 0);
    return copy_of(f, base).ref == thread_parameter(THREAD_REPORT) && !operands[0].is_wide &&
           ir_store(operands[0].ref, operands[1].ref, 1);
}

/* For all but phis and terminators. */
static bool copy_instruction(struct fusion *f, ir_ref instruction, LLVMBasicBlockRef block)
{
    if ((ir_has_side_effects(instruction) && !LLVMIsAStoreInst(instruction)) ||
        LLVMIsAAllocaInst(instruction))
        return false;
    struct copy operands[IR_MAX_OPERANDS] = {{0}}, *copy = ir_note(&f->copies, instruction);
    bool differs = false;
    copy->is_late = !ir_is_pure(instruction);
    for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
        operands[i] = copy_of(f, LLVMGetOperand(instruction, i));
        differs |= operands[i].stride || operands[i].is_wide;
        copy->is_late |= operands[i].is_late;
    }
    ir_enter(copy->is_late ? block : f->tests);
    if (LLVMIsAStoreInst(instruction))
        return copy_store(f, instruction, operands);
    /* The wide accesses prefetch for themselves. */
    if (ir_calls_intrinsic(instruction, "llvm.prefetch"))
        return true;
    if (differs && !ir_is_vector(instruction))
        return !operands[0].is_wide && !operands[1].is_wide && copy_strided(f, instruction, operands, copy);
    copy->is_wide = differs;
    copy->ref =
        differs ? copy_wide(f, instruction, operands) : copy_scalar_operation(instruction, operands, 0);
    return copy->ref != NULL;
}

static LLVMBasicBlockRef block_copy(struct fusion *f, LLVMBasicBlockRef block)
{
    return LLVMValueAsBasicBlock(copy_of(f, block).ref);
}

static bool copy_terminator(struct fusion *f, ir_ref terminator)
{
    if (LLVMIsAReturnInst(terminator)) {
        struct copy status = copy_of(f, LLVMGetOperand(terminator, 0));
        return !status.stride && LLVMBuildRet(ir.builder, status.ref);
    }
    unsigned count = LLVMGetNumSuccessors(terminator);
    if (LLVMIsASwitchInst(terminator) || !count)
        return false;
    LLVMBasicBlockRef first = block_copy(f, LLVMGetSuccessor(terminator, 0));
    if (count == 1) {
        ir_jump(first);
        return true;
    }
    struct copy condition = copy_of(f, LLVMGetCondition(terminator));
    ir_branch(condition.ref, first, block_copy(f, LLVMGetSuccessor(terminator, 1)));
    return !condition.stride;
}

/* A phi of vectors is wide, and one of scalars must be the same in all threads. */
static bool copy_block(struct fusion *f, LLVMBasicBlockRef block)
{
    ir_ref terminator = LLVMGetBasicBlockTerminator(block);
    for (ir_ref at = LLVMGetFirstInstruction(block); at != terminator; at = LLVMGetNextInstruction(at)) {
        ir_enter(block_copy(f, block));
        if (LLVMIsAPHINode(at))
            *(struct copy *)ir_note(&f->copies, at) =
                (struct copy){ir_phi(ir_is_vector(at) ? wide_type(f, at) : LLVMTypeOf(at)),
                              .is_wide = ir_is_vector(at), .is_late = true};
        else if (!copy_instruction(f, at, block_copy(f, block)))
            return false;
    }
    ir_enter(block_copy(f, block));
    return copy_terminator(f, terminator);
}

static bool complete_phis(struct fusion *f, LLVMBasicBlockRef block)
{
    for (ir_ref phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi); phi = LLVMGetNextInstruction(phi))
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
            ir_ref value = LLVMGetIncomingValue(phi, i);
            LLVMBasicBlockRef from = block_copy(f, LLVMGetIncomingBlock(phi, i));
            if (copy_of(f, value).stride)
                return false;
            LLVMPositionBuilderBefore(ir.builder, LLVMGetBasicBlockTerminator(from));
            ir_phi_add(copy_of(f, phi).ref, ir_is_vector(phi) ? widened(f, value) : copy_of(f, value).ref,
                       from);
        }
    return true;
}

ir_ref fuse_rows(ir_ref thread, unsigned count)
{
    struct ir_blocks order = ir_order_blocks(LLVMGetEntryBasicBlock(thread));
    ir_begin_function_like("fused", thread, 0);
    struct fusion f = {count, {sizeof(struct copy)}, ir_current_block(), ir_int(1, 1)};
    for (unsigned i = 0; i < THREAD_PARAMETER_COUNT; i++)
        *(struct copy *)ir_note(&f.copies, LLVMGetParam(thread, i)) =
            (struct copy){thread_parameter(i), i == THREAD_R0 + 1};
    for (unsigned i = 0; i < order.count; i++)
        *(struct copy *)ir_note(&f.copies, order.items[i]) =
            (struct copy){LLVMBasicBlockAsValue(ir_new_block())};

    bool is_fused = true;
    for (unsigned i = 0; i < order.count && is_fused; i++)
        is_fused = copy_block(&f, order.items[i]);
    for (unsigned i = 0; i < order.count && is_fused; i++)
        is_fused = complete_phis(&f, order.items[i]);
    if (!is_fused) {
        LLVMDeleteFunction(ir.function);
        return NULL;
    }
    LLVMBasicBlockRef failed = ir_new_block();
    ir_enter(f.tests);
    ir_expect(f.holds, failed);
    ir_jump(block_copy(&f, order.items[0]));
    ir_enter(failed);
    LLVMBuildRet(ir.builder, ir_i32(JIT_DEOPTIMISED));
    return ir.function;
}
