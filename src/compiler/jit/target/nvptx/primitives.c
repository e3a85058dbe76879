/* Most primitives (see primitives.h) are "lane functions": small scalar functions that are built on first
 * use, called once for each lane, and inlined after scalarization. They can thus branch on a lane's own
 * condition, which vector IR cannot express. A function's name encodes all that its body depends on. */
#include "compiler/jit/target/nvptx/primitives.h"

#include "vgpu/engines/jit_abi/cuda_launch.h"
#include "vgpu/eu/registers.h"

#include <stdio.h>
#include <string.h>

#define LAUNCH_FIELD "launch_field"

enum { MAX_ARGUMENTS = 8, NAME_BYTES = 96 };

static ir_ref declare(const char *name, LLVMTypeRef result, ir_ref *arguments, unsigned count,
                      LLVMTypeRef (*type_of)(ir_ref))
{
    LLVMTypeRef parameters[MAX_ARGUMENTS];
    for (unsigned i = 0; i < count; i++)
        parameters[i] = type_of(arguments[i]);
    ir_ref function = LLVMGetNamedFunction(ir.module, name);
    return function ? function
                    : LLVMAddFunction(ir.module, name, LLVMFunctionType(result, parameters, count, false));
}

ir_ref nvptx_declare(const char *name, LLVMTypeRef result, ir_ref *arguments, unsigned count)
{
    return declare(name, result, arguments, count, ir_element_type);
}

ir_ref nvptx_call_runtime(const char *name, LLVMTypeRef result, ir_ref *arguments, unsigned count)
{
    return ir_call(declare(name, result, arguments, count, LLVMTypeOf), arguments, count);
}

ir_ref nvptx_marker(const char *name, LLVMTypeRef result, ir_ref argument)
{
    char full[NAME_BYTES];
    snprintf(full, sizeof full, "%s:%u", name,
             LLVMGetTypeKind(result) == LLVMVectorTypeKind ? LLVMGetVectorSize(result) : ir_lanes(argument));
    ir_ref call = nvptx_call_runtime(full, result, &argument, 1);
    ir_mark_pure(call);
    return call;
}

bool nvptx_is_call_of(ir_ref value, const char *prefix)
{
    return LLVMIsACallInst(value) &&
           !strncmp(LLVMGetValueName2(LLVMGetCalledValue(value), &(size_t){0}), prefix, strlen(prefix));
}

ir_ref nvptx_call_per_lane(ir_ref function, ir_ref *arguments, unsigned count, bool has_effects)
{
    unsigned lanes = 1;
    for (unsigned i = 0; i < count; i++)
        lanes = MAX(lanes, ir_lanes(arguments[i]));
    if (lanes > 1) {
        char name[NAME_BYTES];
        LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
        snprintf(name, sizeof name, NVPTX_PER_LANE_PREFIX "%s:%u", LLVMGetValueName2(function, &(size_t){0}),
                 lanes);
        for (unsigned i = 0; i < count; i++)
            arguments[i] = ir_splat(arguments[i], lanes);
        function = declare(name, result == ir_void_type() ? result : LLVMVectorType(result, lanes), arguments,
                           count, LLVMTypeOf);
    }
    ir_ref call = ir_call(function, arguments, count);
    if (!has_effects)
        ir_mark_pure(call);
    return call;
}

/* The load is inline assembly that names the parameter. With an ordinary load, LLVM 16 copies the whole
 * parameter to the stack as soon as its address flows through a phi or select. */
ir_ref nvptx_launch_field(LLVMTypeRef type, size_t offset)
{
    bool is_pointer = type == ir_pointer_type();
    unsigned bits = is_pointer ? 64 : LLVMGetIntTypeWidth(type);
    char text[NAME_BYTES];
    snprintf(text, sizeof text, "ld.param.u%u $0, [" CUDA_ENTRY "_param_0+%zu];", bits, offset);
    ir_ref field = ir_assembly(text, bits == 64 ? "=l" : "=r", ir_int_type(bits, 1), NULL, 0, false);
    ir_annotate(field, LAUNCH_FIELD, NULL, 0);
    if (!is_pointer)
        return field;
    return ir_cast(LLVMAddrSpaceCast,
                   ir_cast(LLVMIntToPtr, field, LLVMPointerTypeInContext(ir.context, NVPTX_GLOBAL_SPACE)),
                   type);
}

bool nvptx_is_launch_field(ir_ref call)
{
    return ir_is_annotated(call, LAUNCH_FIELD);
}

ir_ref nvptx_special_register(const char *name)
{
    char intrinsic[NAME_BYTES];
    snprintf(intrinsic, sizeof intrinsic, "llvm.nvvm.read.ptx.sreg.%s", name);
    return ir_call_intrinsic(intrinsic, NULL, 0);
}

/* Describes a lane function. The members after `body` are options for it. */
struct lane_function {
    char name[NAME_BYTES];
    LLVMTypeRef result;
    ir_ref (*body)(const struct lane_function *, ir_ref *parameters); /* returns NULL for void */
    unsigned alignment;     /* that a load's or store's address is known to have */
    unsigned element_bytes; /* of a bounded load */
    LLVMAtomicRMWBinOp operation;
    bool in_shared_memory;
};

/* The parameters of the lane functions that load, store and update. A load has no data. */
enum { ACCESS_ADDRESS, ACCESS_ENABLED, ACCESS_DATA };

static ir_ref call_lane_function(const struct lane_function *spec, ir_ref *arguments, unsigned count,
                                 bool has_effects)
{
    ir_ref function = LLVMGetNamedFunction(ir.module, spec->name);
    if (!function) {
        struct ir caller = ir;
        LLVMBasicBlockRef here = ir_current_block();
        LLVMTypeRef types[MAX_ARGUMENTS];
        ir_ref parameters[MAX_ARGUMENTS] = {NULL};
        for (unsigned i = 0; i < count; i++)
            types[i] = ir_element_type(arguments[i]);
        ir_begin_function(spec->name, spec->result, types, count);
        function = ir.function;
        ir_set_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
        LLVMGetParams(function, parameters);
        ir_ref result = spec->body(spec, parameters);
        if (result)
            LLVMBuildRet(ir.builder, result);
        else
            LLVMBuildRetVoid(ir.builder);
        ir = caller;
        ir_enter(here);
    }
    return nvptx_call_per_lane(function, arguments, count, has_effects);
}

/* Returns 0 from the function unless `condition` holds. The 0 comes from inline assembly: if LLVM knew it, it
 * would sink the uses of a load into the load's branch, and the loads could no longer overlap. */
static void return_unless(const struct lane_function *spec, ir_ref condition)
{
    LLVMBasicBlockRef yes = ir_new_block(), no = ir_new_block();
    ir_branch(condition, yes, no);
    ir_enter(no);
    if (spec->result == ir_void_type())
        LLVMBuildRetVoid(ir.builder);
    else
        LLVMBuildRet(ir.builder, ir_resize(ir_assembly("mov.b32 $0, 0;", "=r", ir_i32_type(), NULL, 0, false),
                                           LLVMGetIntTypeWidth(spec->result), false));
    ir_enter(yes);
}

/* A misaligned access is undefined in PTX (PTX ISA, "Addresses as Operands"), and in practice ends the CUDA
 * context. If one is possible, this tests for it, and returns the block for that case. Otherwise NULL. */
static LLVMBasicBlockRef test_alignment(const struct lane_function *spec, ir_ref address, unsigned bytes)
{
    if (spec->alignment >= bytes)
        return NULL;
    LLVMBasicBlockRef misaligned = ir_new_block();
    ir_expect(ir_compare_imm(LLVMIntEQ,
                             ir_binary_imm(LLVMAnd, ir_cast(LLVMPtrToInt, address, ir_i64_type()), bytes - 1),
                             0),
              misaligned);
    return misaligned;
}

/* Loads an unaligned dword, without a branch, from the one or two aligned dwords that hold it. Their other
 * bytes lie in the same page, so they are safe to read. The address's low two bits go through nvptx_opaque(),
 * which hides their origin, because LLVM 16 aborts on a constant address in shared memory whose index is
 * computed from that same address. */
static ir_ref load_dword_anywhere(ir_ref address)
{
    ir_ref misalignment =
        nvptx_opaque(ir_binary_imm(LLVMAnd, ir_cast(LLVMPtrToInt, address, ir_i32_type()), 3));
    ir_ref start = ir_offset(address, LLVMBuildNeg(ir.builder, ir_resize(misalignment, 64, false), ""));
    ir_ref low = ir_load(ir_i32_type(), start, 4), shift = ir_binary_imm(LLVMShl, misalignment, 3);
    ir_ref next = ir_select(ir_compare_imm(LLVMIntEQ, shift, 0), ir_i32(0), ir_i32(4));
    return ir_intrinsic("fshr", ir_load(ir_i32_type(), ir_offset(start, next), 4), low, shift);
}

/* LLVM splits a load with alignment 1 into loads of single bytes. For a word that makes only two, so a word
 * gets no test of its alignment. Wider loads are split only where that test fails. That load is volatile, or
 * LLVM would merge it with the aligned one, and keep the lower alignment for both. */
static ir_ref load_body(const struct lane_function *spec, ir_ref *parameters)
{
    unsigned bytes = LLVMGetIntTypeWidth(spec->result) / 8;
    return_unless(spec, parameters[ACCESS_ENABLED]);
    if (bytes == 4 && spec->alignment < bytes)
        return load_dword_anywhere(parameters[ACCESS_ADDRESS]);
    if (bytes == 2)
        return ir_load(spec->result, parameters[ACCESS_ADDRESS], MIN(spec->alignment, bytes));
    LLVMBasicBlockRef misaligned = test_alignment(spec, parameters[ACCESS_ADDRESS], bytes);
    ir_ref loaded = ir_load(spec->result, parameters[ACCESS_ADDRESS], bytes);
    if (!misaligned)
        return loaded;
    LLVMBuildRet(ir.builder, loaded);
    ir_enter(misaligned);
    loaded = ir_load(spec->result, parameters[ACCESS_ADDRESS], 1);
    LLVMSetVolatile(loaded, true);
    return loaded;
}

static ir_ref store_body(const struct lane_function *spec, ir_ref *parameters)
{
    unsigned bytes = ir_bits(parameters[ACCESS_DATA]) / 8;
    return_unless(spec, parameters[ACCESS_ENABLED]);
    LLVMBasicBlockRef misaligned = test_alignment(spec, parameters[ACCESS_ADDRESS], bytes);
    ir_store(parameters[ACCESS_DATA], parameters[ACCESS_ADDRESS], bytes);
    if (misaligned) {
        LLVMBuildRetVoid(ir.builder);
        ir_enter(misaligned);
        LLVMSetVolatile(ir_store(parameters[ACCESS_DATA], parameters[ACCESS_ADDRESS], 1), true);
    }
    return NULL;
}

static ir_ref atomic_body(const struct lane_function *spec, ir_ref *parameters)
{
    return_unless(spec, parameters[ACCESS_ENABLED]);
    return LLVMBuildAtomicRMW(ir.builder, spec->operation, parameters[ACCESS_ADDRESS],
                              parameters[ACCESS_DATA], LLVMAtomicOrderingMonotonic, false);
}

/* A predicated load, where LLVM would emit a branch. */
static ir_ref load_bounded_body(const struct lane_function *spec, ir_ref *parameters)
{
    ir_ref start = parameters[0], offset = parameters[1], limit = parameters[2];
    unsigned bytes = spec->element_bytes;
    char text[3 * NAME_BYTES];
    snprintf(text, sizeof text,
             "{ .reg .pred inside; .reg .u64 place; setp.lt.u32 inside, $2, $3; cvt.u64.u32 place, $2; "
             "add.u64 place, place, $1; mov.b32 $0, 0; @inside ld.%s.u%u $0, [place]; }",
             spec->in_shared_memory ? "shared" : "global", 8 * bytes);
    LLVMTypeRef pointer = LLVMPointerTypeInContext(ir.context, spec->in_shared_memory ? NVPTX_SHARED_SPACE
                                                                                      : NVPTX_GLOBAL_SPACE);
    ir_ref address = ir_cast(LLVMPtrToInt, ir_cast(LLVMAddrSpaceCast, start, pointer), ir_i64_type());
    ir_ref loaded = ir_assembly(text, "=r,l,r,r", ir_i32_type(), IR_LIST(address, offset, limit), true);
    if (bytes < 4)
        ir_annotate(loaded, "range", IR_LIST(ir_i32(0), ir_i32(1 << 8 * bytes)));
    return loaded;
}

ir_ref nvptx_load_bounded(unsigned bytes, bool in_shared_memory, ir_ref start, ir_ref offsets, ir_ref limit)
{
    struct lane_function spec = {.result = ir_i32_type(),
                                 .body = load_bounded_body,
                                 .element_bytes = bytes,
                                 .in_shared_memory = in_shared_memory};
    snprintf(spec.name, sizeof spec.name, "load_below_%u_%d", bytes, in_shared_memory);
    return call_lane_function(&spec, IR_LIST(start, offsets, limit), true);
}

ir_ref nvptx_load(unsigned bits, ir_ref pointers, ir_ref enabled, unsigned alignment)
{
    struct lane_function spec = {.result = ir_int_type(bits, 1), .body = load_body, .alignment = alignment};
    snprintf(spec.name, sizeof spec.name, "load_%u_%u", bits, alignment);
    return call_lane_function(&spec, IR_LIST(pointers, enabled ? enabled : ir_int(1, 1)), true);
}

void nvptx_store(ir_ref values, ir_ref pointers, ir_ref enabled, unsigned alignment)
{
    struct lane_function spec = {.result = ir_void_type(), .body = store_body, .alignment = alignment};
    snprintf(spec.name, sizeof spec.name, "store_%u_%u", ir_bits(values), alignment);
    call_lane_function(&spec, IR_LIST(pointers, enabled ? enabled : ir_int(1, 1), values), true);
}

ir_ref nvptx_atomic(LLVMAtomicRMWBinOp operation, ir_ref operands, ir_ref pointers, ir_ref enabled)
{
    struct lane_function spec = {
        .result = ir_element_type(operands), .body = atomic_body, .operation = operation};
    snprintf(spec.name, sizeof spec.name, "atomic_%u_%u", ir_bits(operands), operation);
    return call_lane_function(&spec, IR_LIST(pointers, enabled, operands), true);
}

ir_ref nvptx_locate(ir_ref bindings, ir_ref addresses, unsigned bytes, bool writes)
{
    ir_ref arguments[] = {bindings, addresses, ir_i32(bytes), ir_i32(writes)};
    ir_ref function = nvptx_declare("cuda_locate", ir_pointer_type(), arguments, ARRAY_SIZE(arguments));

    return nvptx_call_per_lane(function, arguments, ARRAY_SIZE(arguments), false);
}

/* The letter by which inline assembly asks for a register of this type. */
static char constraint_letter(LLVMTypeRef type)
{
    if (LLVMGetTypeKind(type) == LLVMFloatTypeKind)
        return 'f';
    if (LLVMGetTypeKind(type) == LLVMDoubleTypeKind)
        return 'd';
    if (type == ir_i64_type())
        return 'l';
    return type == ir_i32_type() ? 'r' : 'h'; /* 16 bits */
}

/* The body of a function that is one PTX instruction, and is named after it. For "add.rn.f32" the text is
 * "add.rn.f32 $0, $1, $2;" and the constraints are "=f,f,f". */
static ir_ref instruction_body(const struct lane_function *spec, ir_ref *parameters)
{
    static const char *const operand_lists[] = {[1] = "$0, $1", [2] = "$0, $1, $2", [3] = "$0, $1, $2, $3"};
    unsigned count = MIN(LLVMCountParams(ir.function), ARRAY_SIZE(operand_lists) - 1);
    char text[2 * NAME_BYTES], constraints[sizeof "=f,f,f,f"];
    snprintf(text, sizeof text, "%s %s;", spec->name, operand_lists[count]);
    int length = snprintf(constraints, sizeof constraints, "=%c", constraint_letter(spec->result));
    for (unsigned i = 0; i < count; i++)
        length += snprintf(constraints + length, sizeof constraints - length, ",%c",
                           constraint_letter(LLVMTypeOf(parameters[i])));
    return ir_assembly(text, constraints, spec->result, parameters, count, false);
}

ir_ref nvptx_opaque(ir_ref dwords)
{
    return call_lane_function(
        &(struct lane_function){.name = "mov.b32", .result = ir_i32_type(), .body = instruction_body},
        &dwords, 1, false);
}

ir_ref nvptx_rounded_operation(enum float_opcode operation, unsigned bits, unsigned rounding, bool flushes,
                               ir_ref *operands, unsigned count)
{
    static const char *const roundings[] = {[EU_ROUND_NEAREST_EVEN] = "rn",
                                            [EU_ROUND_UP] = "rp",
                                            [EU_ROUND_DOWN] = "rm",
                                            [EU_ROUND_TO_ZERO] = "rz"};
    static const struct {
        const char *mnemonic;
        char source_type; /* PTX's letter for it; only a conversion names one */
    } instructions[] = {
        [FLOAT_ADD] = {"add"},
        [FLOAT_MUL] = {"mul"},
        [FLOAT_FMA] = {"fma"},
        [FLOAT_DIV] = {"div"},
        [FLOAT_SQRT] = {"sqrt"},
        [FLOAT_TO_SINGLE] = {"cvt", 'f'},
        [FLOAT_TO_HALF] = {"cvt", 'f'},
        [FLOAT_FROM_SIGNED] = {"cvt", 's'},
        [FLOAT_FROM_UNSIGNED] = {"cvt", 'u'},
    };
    unsigned result_bits = operation == FLOAT_TO_HALF ? 16 : bits;
    /* No integer converts to a denormal, so there .ftz would have nothing to flush. */
    bool has_ftz = flushes && result_bits == 32 && !float_is_from_integer(operation);
    struct lane_function spec = {.result = result_bits == 16 ? ir_i16_type() : ir_float_type(result_bits, 1),
                                 .body = instruction_body};
    int length = snprintf(spec.name, sizeof spec.name, "%s.%s%s.f%u", instructions[operation].mnemonic,
                          roundings[rounding], has_ftz ? ".ftz" : "", result_bits);
    if (instructions[operation].source_type)
        snprintf(spec.name + length, sizeof spec.name - length, ".%c%u", instructions[operation].source_type,
                 ir_bits(operands[0]));
    return call_lane_function(&spec, operands, count, false);
}
