/* The building blocks of NVPTX code: memory accesses, PTX instructions that LLVM cannot express, and reads of
 * the kernel's parameter.
 *
 * The translation works on vectors, but a CUDA thread is scalar. scalarize_function() takes the vectors apart
 * afterwards, and resolves two kinds of placeholder calls that are made here. A per-lane call has vector
 * arguments, and stands for one call of a scalar function in each lane. A marker stands for an operation on
 * lane masks, whose code depends on which lanes a CUDA thread owns. */
#pragma once

#include "compiler/jit/values/floating.h"

/* LLVM's numbers for PTX's .global and .shared state spaces. */
enum { NVPTX_GLOBAL_SPACE = 1, NVPTX_SHARED_SPACE = 3 };

#define NVPTX_PER_LANE_PREFIX "each."

/* The markers. PACK turns booleans into a mask. A CUDA thread knows only its own lanes, so it copies each of
 * their bits to the lanes of the other threads. With 4 threads and 8 lanes, thread 1 has lanes 1 and 5: it
 * sets bits 0 to 3 from lane 1, and bits 4 to 7 from lane 5. UNPACK_MASK is the reverse, for a mask of that
 * kind. */
#define NVPTX_PACK "gpu.pack"
#define NVPTX_UNPACK_MASK "gpu.unpack_mask"
/* UNPACK turns any integer into booleans, so each CUDA thread must pick its own bits. FLAGS tags a packed
 * flag register that the kernel reads as an integer, whose uses the scalarizer must check. */
#define NVPTX_UNPACK "gpu.unpack"
#define NVPTX_FLAGS "gpu.flags"

/* Emits a marker, as a pure call. */
ir_ref nvptx_marker(const char *name, LLVMTypeRef result, ir_ref argument);
bool nvptx_is_call_of(ir_ref value, const char *prefix);
/* Emits a per-lane call. A scalar argument goes to every lane. */
ir_ref nvptx_call_per_lane(ir_ref function, ir_ref *arguments, unsigned count, bool has_effects);

/* A field of the kernel's struct cuda_launch. */
ir_ref nvptx_launch_field(LLVMTypeRef type, size_t offset);
bool nvptx_is_launch_field(ir_ref call);
#define launch_pointer(field) nvptx_launch_field(ir_pointer_type(), offsetof(struct cuda_launch, field))
#define launch_dword(field) nvptx_launch_field(ir_i32_type(), offsetof(struct cuda_launch, field))
ir_ref nvptx_special_register(const char *name); /* "tid.x" */
/* Functions of the device runtime, which is linked in later. The first declares one that takes a lane of each
 * argument, for nvptx_call_per_lane(). The second calls one with the arguments as they are. */
ir_ref nvptx_declare(const char *name, LLVMTypeRef result, ir_ref *arguments, unsigned count);
ir_ref nvptx_call_runtime(const char *name, LLVMTypeRef result, ir_ref *arguments, unsigned count);

/* Disabled lanes touch nothing, and read 0. nvptx_load() and nvptx_store() take a NULL `enabled` to mean all
 * lanes; nvptx_atomic() does not. */
ir_ref nvptx_load(unsigned bits, ir_ref pointers, ir_ref enabled, unsigned alignment);
/* Loads aligned elements of up to 4 bytes, zero-extended to dwords. A lane whose 32-bit offset is not below
 * `limit` reads 0. `in_shared_memory` says that `start` is in PTX's .shared space rather than .global. */
ir_ref nvptx_load_bounded(unsigned bytes, bool in_shared_memory, ir_ref start, ir_ref offsets, ir_ref limit);
void nvptx_store(ir_ref values, ir_ref pointers, ir_ref enabled, unsigned alignment);
ir_ref nvptx_atomic(LLVMAtomicRMWBinOp operation, ir_ref operands, ir_ref pointers, ir_ref enabled);
/* The memory at each 48-bit address, or null where no buffer object allows the access. */
ir_ref nvptx_locate(ir_ref bindings, ir_ref addresses, unsigned bytes, bool writes);

/* Passes dwords through inline assembly, so that LLVM cannot analyse them. */
ir_ref nvptx_opaque(ir_ref dwords);
/* One PTX instruction with an explicit enum eu_rounding. `flushes` covers only single precision; the caller
 * flushes other operands. */
ir_ref nvptx_rounded_operation(enum float_opcode operation, unsigned bits, unsigned rounding, bool flushes,
                               ir_ref *operands, unsigned count);

/* scalarize.c. Rewrites the function as scalar code for `width` CUDA threads, of which thread i has the lanes
 * i, i + width, and so on. Returns false if one thread would need another's lane. The function is then left
 * invalid. */
bool scalarize_function(ir_ref function, unsigned width);
