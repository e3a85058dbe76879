/* Most primitives (see primitives.h) are "lane functions": small scalar functions that are built on first
 * use, called once for each lane, and inlined after scalarization. They can thus branch on a lane's own
 * condition, which vector IR cannot express. A function's name encodes all that its body depends on. */
#include "compiler/jit/target/nvptx/primitives.h"

#include "compiler/jit/target/nvptx/split.h"
#include "vgpu/engines/jit_abi/cuda_launch.h"
#include "vgpu/eu/registers.h"

#include <stdio.h>
#include <string.h>

#define LAUNCH_FIELD "launch_field"

enum { MAX_ARGUMENTS = 10 };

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

/* A placeholder's name ends with the types that tell it from others of its kind. */
static ir_ref call_placeholder(const char *prefix, const char *name, LLVMTypeRef result,
                               const ir_ref *arguments, unsigned count, int placement)
{
    char full[2 * NAME_BYTES];
    ir_ref all[MAX_ARGUMENTS];
    memcpy(all, arguments, count * sizeof(ir_ref));
    all[count] = ir_i32(placement);
    snprintf(full, sizeof full, "%s%s:%ux%u_%u", prefix, name, ir_lanes(all[0]), ir_bits(all[0]),
             LLVMGetTypeKind(result) == LLVMVectorTypeKind ? LLVMGetVectorSize(result) : 1);
    return nvptx_call_runtime(full, result, all, count + 1);
}

ir_ref nvptx_marker(const char *name, LLVMTypeRef result, ir_ref *arguments, unsigned count, int placement)
{
    ir_ref call = call_placeholder("", name, result, arguments, count, placement);
    ir_mark_pure(call);
    return call;
}

int nvptx_placement(ir_ref value)
{
    if (!LLVMIsACallInst(value) || !strchr(LLVMGetValueName2(LLVMGetCalledValue(value), &(size_t){0}), ':'))
        return NVPTX_IN_ANY_THREAD;
    return (int)LLVMConstIntGetSExtValue(LLVMGetOperand(value, LLVMGetNumArgOperands(value) - 1));
}

bool nvptx_is_call_of(ir_ref value, const char *prefix)
{
    return LLVMIsACallInst(value) &&
           !strncmp(LLVMGetValueName2(LLVMGetCalledValue(value), &(size_t){0}), prefix, strlen(prefix));
}

/* A write of a narrow instruction is made by the threads that have its lanes, even if all write the same. */
static unsigned lanes_of_call(ir_ref *arguments, unsigned count, enum lane_effect effect)
{
    const struct eu_inst *inst = split.t->inst;
    unsigned lanes = effect == LANE_WRITES && !inst->no_mask && inst->lanes < split.width ? inst->lanes : 1;
    for (unsigned i = 0; i < count; i++)
        lanes = ir_lanes(arguments[i]) > 1 ? ir_lanes(arguments[i]) : lanes;
    return lanes;
}

ir_ref nvptx_call_per_lane(ir_ref function, ir_ref *arguments, unsigned count, enum lane_effect effect)
{
    unsigned lanes = lanes_of_call(arguments, count, effect);
    const char *prefix = effect == LANE_PURE    ? NVPTX_PER_LANE_PURE
                         : effect < LANE_WRITES ? NVPTX_PER_LANE_READ
                                                : NVPTX_PER_LANE_WRITE;
    int placement = effect == LANE_READS || effect == LANE_WRITES ? split_first_thread(lanes)
                    : effect == LANE_WRITES_STACK                 ? NVPTX_IN_EVERY_THREAD
                                                                  : NVPTX_IN_ANY_THREAD;
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
    for (unsigned i = 0; i < count; i++)
        arguments[i] = ir_splat(arguments[i], lanes);
    ir_ref call = lanes == 1
                      ? ir_call(function, arguments, count)
                      : call_placeholder(prefix, LLVMGetValueName2(function, &(size_t){0}),
                                         result == ir_void_type() ? result : LLVMVectorType(result, lanes),
                                         arguments, count, placement);
    if (effect == LANE_PURE)
        ir_mark_pure(call);
    return call;
}

ir_ref nvptx_global_pointer(ir_ref qword)
{
    return ir_cast(LLVMAddrSpaceCast,
                   ir_cast(LLVMIntToPtr, qword, LLVMPointerTypeInContext(ir.context, NVPTX_GLOBAL_SPACE)),
                   ir_pointer_type());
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
    return is_pointer ? nvptx_global_pointer(field) : field;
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

static ir_ref define_lane_function(const struct lane_function *spec, LLVMTypeRef *types, unsigned count)
{
    ir_ref function = LLVMGetNamedFunction(ir.module, spec->name);
    if (function)
        return function;
    struct ir caller = ir;
    LLVMBasicBlockRef here = ir_current_block();
    ir_ref parameters[MAX_ARGUMENTS] = {NULL};
    ir_begin_function(spec->name, spec->result, types, count);
    function = ir.function;
    ir_set_attribute(function, LLVMAttributeFunctionIndex, "alwaysinline", 0);
    LLVMGetParams(function, parameters);
    ir_ref result = spec->body(spec, parameters);
    if (spec->result != ir_void_type())
        LLVMBuildRet(ir.builder, result);
    else
        LLVMBuildRetVoid(ir.builder);
    ir = caller;
    ir_enter(here);
    return function;
}

ir_ref call_lane_function(const struct lane_function *spec, ir_ref *arguments, unsigned count,
                          enum lane_effect effect)
{
    LLVMTypeRef types[MAX_ARGUMENTS];
    for (unsigned i = 0; i < count; i++)
        types[i] = ir_element_type(arguments[i]);
    return nvptx_call_per_lane(define_lane_function(spec, types, count), arguments, count, effect);
}

/* The 0 comes from inline assembly: if LLVM knew it, it
 * would sink the uses of a load into the load's branch, and the loads could no longer overlap. */
void return_unless(const struct lane_function *spec, ir_ref condition)
{
    LLVMBasicBlockRef yes = ir_new_block(), no = ir_new_block();
    ir_branch(condition, yes, no);
    ir_enter(no);
    if (spec->result == ir_void_type())
        LLVMBuildRetVoid(ir.builder);
    else if (spec->result == ir_pointer_type())
        LLVMBuildRet(ir.builder, LLVMGetUndef(spec->result));
    else
        LLVMBuildRet(ir.builder, ir_resize(ir_assembly("mov.b32 $0, 0;", "=r", ir_i32_type(), NULL, 0, false),
                                           LLVMGetIntTypeWidth(spec->result), false));
    ir_enter(yes);
}

static ir_ref guard_body(const struct lane_function *spec, ir_ref *parameters)
{
    unsigned count = LLVMCountParams(spec->guarded);
    return_unless(spec, parameters[count]);
    return ir_call(spec->guarded, parameters, count);
}

ir_ref nvptx_lane_function(ir_ref call, ir_ref *takes_part)
{
    const char *name = strchr(LLVMGetValueName2(LLVMGetCalledValue(call), &(size_t){0}), '.') + 1;
    struct lane_function spec = {.body = guard_body};
    int length = snprintf(spec.name, sizeof spec.name, "%.*s", (int)strcspn(name, ":"), name);
    spec.guarded = LLVMGetNamedFunction(ir.module, spec.name);
    if (nvptx_is_call_of(call, NVPTX_PER_LANE_PURE))
        *takes_part = NULL;
    if (!*takes_part)
        return spec.guarded;

    LLVMTypeRef type = LLVMGlobalGetValueType(spec.guarded), types[MAX_ARGUMENTS];
    unsigned count = LLVMCountParamTypes(type);
    LLVMGetParamTypes(type, types);
    types[count] = LLVMTypeOf(*takes_part);
    spec.result = LLVMGetReturnType(type);
    snprintf(spec.name + length, sizeof spec.name - length, "_if");
    return define_lane_function(&spec, types, count + 1);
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
        &dwords, 1, LANE_PURE);
}

ir_ref nvptx_pick_bytes(ir_ref dwords, ir_ref selectors)
{
    struct lane_function spec = {.name = "prmt.b32", .result = ir_i32_type(), .body = instruction_body};
    return call_lane_function(&spec, IR_LIST(dwords, ir_i32(0), selectors), LANE_PURE);
}

/* LLVM 16 makes five instructions of its own intrinsic. */
ir_ref nvptx_funnel_shift(ir_ref low, ir_ref high, ir_ref count)
{
    struct lane_function spec = {.name = "shf.r.wrap.b32", .result = ir_i32_type(), .body = instruction_body};
    return call_lane_function(&spec, IR_LIST(low, high, count), LANE_PURE);
}

/* `cvt` saturates, and gives 0 for a NaN if neither type has 64 bits (PTX ISA, "cvt"). A narrow result is
 * extended to its register. */
ir_ref nvptx_saturate_to_integer(ir_ref singles, unsigned bits, bool is_signed)
{
    struct lane_function spec = {.result = ir_i32_type(), .body = instruction_body};
    snprintf(spec.name, sizeof spec.name, "cvt.rzi.%c%u.f32", is_signed ? 's' : 'u', bits);
    return call_lane_function(&spec, &singles, 1, LANE_PURE);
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
    return call_lane_function(&spec, operands, count, LANE_PURE);
}
