/* A thin layer over LLVM's C API, with which the rest of the JIT builds IR. It knows nothing of Gen code.
 *
 * A value of one lane is always an LLVM scalar, never a vector of one, and most functions here take
 * either. LLVM's builder folds operations on constants, so any result may be a constant rather than an
 * instruction; the JIT's constant propagation relies on that.
 *
 * The compiler is a process that builds one module and exits. So the builder is global, little is freed,
 * and a failure ends the process with its message. */
#pragma once

#include "util/macros.h"

#include <llvm-c/Core.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef LLVMValueRef ir_ref;
typedef __int128 wide_int; /* holds any 64-bit operand, signed or unsigned, with room to spare */

/* The longest vector is an operand of 32 qwords, seen as bytes. */
enum { IR_MAX_LANES = 256, CACHE_LINE_BYTES = 64 };

extern struct ir {
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    ir_ref function;     /* the one being built */
    ir_ref scratch;      /* its ir_scratch(), once that has been asked for */
    unsigned lane_split; /* the target's threads that will share the lanes; 0 if it never splits them */
    bool is_sliced;      /* the dispatch mask has just one lane for each of those threads */

    /* The state of values/speculation.h. The blocks are NULL in a function that does not speculate. */
    LLVMBasicBlockRef deopt_exit;      /* abandons the thread, for the general version to run it */
    LLVMBasicBlockRef late_deopt_exit; /* the same block where the current code may go there, else NULL */
    LLVMBasicBlockRef entry_checks;    /* the open end of the tests that precede the thread's code */
    unsigned assumptions;              /* how many this pass has made */
} ir;

_Noreturn void compiler_fail(const char *format, ...) PRINTF_LIKE(1);
void *compiler_alloc(size_t count, size_t size); /* zeroed */
void *compiler_copy(const void *memory, size_t size);

/* Types. One lane gives a scalar type. */
LLVMTypeRef ir_vector_type(LLVMTypeRef element, unsigned lanes);
LLVMTypeRef ir_int_type(unsigned bits, unsigned lanes);
LLVMTypeRef ir_float_type(unsigned bits, unsigned lanes);
LLVMTypeRef ir_pointer_type(void);
#define ir_i8_type() ir_int_type(8, 1)
#define ir_i16_type() ir_int_type(16, 1)
#define ir_i32_type() ir_int_type(32, 1)
#define ir_i64_type() ir_int_type(64, 1)
#define ir_void_type() LLVMVoidTypeInContext(ir.context)
LLVMTypeRef ir_element_type(ir_ref value);
bool ir_is_vector(ir_ref value);
unsigned ir_lanes(ir_ref value);
unsigned ir_bits(ir_ref value); /* of one lane */

/* Constants. The `_like` ones have the type of `model`, with the number in every lane. */
ir_ref ir_int(unsigned bits, wide_int number);
ir_ref ir_int_like(ir_ref model, wide_int number);
ir_ref ir_float_like(ir_ref model, double number);
ir_ref ir_int_vector(unsigned bits, const uint64_t *numbers, unsigned lanes);
/* The bits of a lane, zero-extended. False unless it is a constant of at most 64 bits. */
bool ir_constant_lane(ir_ref value, unsigned lane, uint64_t *bits);

#define ir_i32(number) ir_int(32, number)
#define ir_i64(number) ir_int(64, number)
#define ir_binary(opcode, a, b) LLVMBuildBinOp(ir.builder, opcode, a, b, "")
#define ir_add(a, b) ir_binary(LLVMAdd, a, b)
#define ir_sub(a, b) ir_binary(LLVMSub, a, b)
#define ir_mul(a, b) ir_binary(LLVMMul, a, b)
#define ir_and(a, b) ir_binary(LLVMAnd, a, b)
#define ir_or(a, b) ir_binary(LLVMOr, a, b)
#define ir_xor(a, b) ir_binary(LLVMXor, a, b)
#define ir_not(a) LLVMBuildNot(ir.builder, a, "")
#define ir_compare(predicate, a, b) LLVMBuildICmp(ir.builder, LLVMInt##predicate, a, b, "")
#define ir_float_compare(predicate, a, b) LLVMBuildFCmp(ir.builder, LLVMReal##predicate, a, b, "")
#define ir_select(condition, a, b) LLVMBuildSelect(ir.builder, condition, a, b, "")
#define ir_cast(opcode, value, type) LLVMBuildCast(ir.builder, opcode, value, type, "")
#define ir_bitcast(value, type) ir_cast(LLVMBitCast, value, type)
#define ir_freeze(value) LLVMBuildFreeze(ir.builder, value, "")

/* The second operand is `number` in every lane. A 0 is taken to be the identity, except for `and` and
 * `mul`. */
ir_ref ir_binary_imm(LLVMOpcode opcode, ir_ref value, wide_int number);
ir_ref ir_compare_imm(LLVMIntPredicate predicate, ir_ref value, wide_int number);

/* A power of two that divides every lane. */
unsigned ir_known_alignment(ir_ref number);
/* Whether an instruction has no side effect, cannot trap and depends on its operands alone, so that it may
 * be hoisted. Only the kinds that occur in address arithmetic are recognised. */
bool ir_is_pure(ir_ref instruction);
/* Whether both apply the same pure operations to the same values, and so are equal. */
bool ir_is_congruent(ir_ref a, ir_ref b);
/* Proves that the scalars a and b differ by a constant modulo 2^32, and gives a - b. False if it cannot. */
bool ir_dword_difference(ir_ref a, ir_ref b, int32_t *difference);
/* A vector of integers as the sum of a scalar and a vector, with as much in the scalar as can be found. */
struct uniform_split {
    ir_ref uniform, varying;
};
struct uniform_split ir_split_uniform(ir_ref vector);
/* Truncates or extends each lane to `bits` bits. */
ir_ref ir_resize(ir_ref value, unsigned bits, bool is_signed);
ir_ref ir_splat(ir_ref value, unsigned lanes); /* a vector stays as it is */
ir_ref ir_pad(ir_ref value, unsigned lanes);   /* adds undefined lanes */
/* Whether it is a shufflevector that repeats lane 0. A constant is no instruction, so it never counts. */
bool ir_is_splat(ir_ref value);
ir_ref ir_vector(const ir_ref *scalars, unsigned lanes);
ir_ref ir_lane(ir_ref value, unsigned lane);
ir_ref ir_slice(ir_ref value, unsigned first, unsigned lanes);
/* Lane i of the result is lane `source_lanes[i]` of `sources[i]`. */
ir_ref ir_shuffle(const ir_ref *sources, const uint8_t *source_lanes, unsigned count);

/* Lane masks: between a vector of booleans and a dword that has lane i in bit i. */
bool ir_constant_bits(ir_ref booleans, uint64_t *packed); /* false unless all lanes are constants */
ir_ref ir_pack_bits(ir_ref booleans);
ir_ref ir_unpack_bits(ir_ref dword, unsigned lanes);
ir_ref ir_any(ir_ref booleans);

/* Calls an intrinsic. If it is overloaded, the type of the first argument selects the overload. */
ir_ref ir_call_intrinsic(const char *name, ir_ref *arguments, unsigned count);
/* Expands to two arguments: an array of the values, and their count. */
#define IR_LIST(...) (ir_ref[]){__VA_ARGS__}, ARRAY_SIZE(((ir_ref[]){__VA_ARGS__}))
#define ir_intrinsic(name, ...) ir_call_intrinsic("llvm." name, IR_LIST(__VA_ARGS__))
ir_ref ir_call_overloaded(const char *name, LLVMTypeRef *types, unsigned type_count, ir_ref *arguments,
                          unsigned count);
ir_ref ir_call(ir_ref function, ir_ref *arguments, unsigned count);
/* Calls inline assembly, with at most four arguments. Without `has_effects` the call is marked pure. */
ir_ref ir_assembly(const char *text, const char *constraints, LLVMTypeRef result, ir_ref *arguments,
                   unsigned count, bool has_effects);
/* Tells LLVM that a call touches no memory and always returns, so that it may be merged, moved or dropped. */
void ir_mark_pure(ir_ref call);
/* Makes an internal function the one that is being built, and enters its first block. */
void ir_begin_function(const char *name, LLVMTypeRef result, LLVMTypeRef *parameters, unsigned count);
LLVMAttributeRef ir_attribute(const char *name, uint64_t value);
void ir_set_attribute(ir_ref function, int index, const char *name, uint64_t value);

/* Memory. No access assumes alignment, unless it is told. */
ir_ref ir_offset(ir_ref pointer, ir_ref bytes); /* unsigned bytes; a vector gives a vector */
ir_ref ir_at(ir_ref pointer, uint64_t bytes);
ir_ref ir_load(LLVMTypeRef type, ir_ref pointer, unsigned alignment);
ir_ref ir_store(ir_ref value, ir_ref pointer, unsigned alignment);
void ir_store_masked(ir_ref vector, ir_ref pointer, ir_ref enabled);
/* Loads a field of a structure that does not change while the code runs. It must be naturally aligned, or
 * to four bytes if it is a vector. */
ir_ref ir_load_invariant(LLVMTypeRef type, ir_ref pointer, uint64_t offset);
bool ir_is_invariant_load(ir_ref load);

/* Values of llvm.prefetch's locality argument, named for the cache level that they fill. */
enum prefetch_locality { PREFETCH_TO_L2 = 2, PREFETCH_TO_L1 = 3 };
void ir_prefetch(ir_ref pointer, enum prefetch_locality locality);

/* A stack slot that lasts for the whole function. Leaves the builder at the end of the current block. */
ir_ref ir_stack(unsigned bytes);
ir_ref ir_scratch(void); /* room for one value, shared by the whole function */
ir_ref ir_constant_data(const void *bytes, size_t size);

/* Metadata. */
ir_ref ir_metadata_string(const char *text);
ir_ref ir_metadata_node(ir_ref *operands, unsigned count);
unsigned ir_metadata_kind(const char *name);
void ir_annotate(ir_ref instruction, const char *kind, ir_ref *operands, unsigned count);
bool ir_is_annotated(ir_ref instruction, const char *kind);

/* Control flow. */
LLVMBasicBlockRef ir_new_block(void);
LLVMBasicBlockRef ir_current_block(void);
void ir_enter(LLVMBasicBlockRef block);
void ir_jump(LLVMBasicBlockRef block);
void ir_branch(ir_ref condition, LLVMBasicBlockRef if_true, LLVMBasicBlockRef if_false);
/* Branches to `otherwise`, marked as cold, if the scalar `condition` is false. Building continues in a new
 * block for the true case. */
void ir_expect(ir_ref condition, LLVMBasicBlockRef otherwise);
ir_ref ir_phi(LLVMTypeRef type);
void ir_phi_add(ir_ref phi, ir_ref value, LLVMBasicBlockRef from);
