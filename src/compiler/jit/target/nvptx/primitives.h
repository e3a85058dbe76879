/* The building blocks of NVPTX code: per-lane calls, PTX instructions that LLVM cannot express, and reads of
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

/* What the name of a per-lane call starts with. */
#define NVPTX_PER_LANE_PURE "pure."
#define NVPTX_PER_LANE_READ "read."
#define NVPTX_PER_LANE_WRITE "write."

/* The last argument of both kinds of placeholder is its placement: the CUDA thread that has its first lane,
 * or one of these. A write to the stack is made by every thread, since each has its own. */
enum { NVPTX_IN_ANY_THREAD = -1, NVPTX_IN_EVERY_THREAD = -2 };
/* NVPTX_IN_ANY_THREAD for any other value. */
int nvptx_placement(ir_ref value);

/* The markers. PACK turns booleans into a mask. An independent CUDA thread knows only its own lanes, so it
 * copies each of their bits to the lanes of the other threads. With 4 threads and 8 lanes, thread 1 has lanes
 * 1 and 5: it sets bits 0 to 3 from lane 1, and bits 4 to 7 from lane 5. UNPACK_MASK is the reverse, for a
 * mask of that kind. */
#define NVPTX_PACK "gpu.pack"
#define NVPTX_UNPACK_MASK "gpu.unpack_mask"
/* UNPACK turns any integer into booleans, so each CUDA thread must pick its own bits. FLAGS tags a packed
 * flag register that the kernel reads as an integer, whose uses the scalarizer must check. */
#define NVPTX_UNPACK "gpu.unpack"
#define NVPTX_FLAGS "gpu.flags"
/* PERMUTE takes a table and indexes, as the target's operation of that name does. */
#define NVPTX_PERMUTE "gpu.permute"

/* Emits a marker, as a pure call. */
ir_ref nvptx_marker(const char *name, LLVMTypeRef result, ir_ref *arguments, unsigned count, int placement);
bool nvptx_is_call_of(ir_ref value, const char *prefix);

/* What a per-lane call does to memory. A thread may repeat a shared read for another's lane. */
enum lane_effect { LANE_PURE, LANE_READS, LANE_READS_SHARED, LANE_WRITES, LANE_WRITES_STACK };
/* Emits a per-lane call. A scalar argument goes to every lane. */
ir_ref nvptx_call_per_lane(ir_ref function, ir_ref *arguments, unsigned count, enum lane_effect effect);
/* The function that a per-lane call stands for. If `*takes_part` is set and the call reaches memory, this is
 * a function that has it as a last argument, and does nothing where it is false. Otherwise it becomes NULL.
 * Moves the builder. */
ir_ref nvptx_lane_function(ir_ref call, ir_ref *takes_part);

enum { NAME_BYTES = 96 };

/* Describes a lane function. The members after `body` are options for it. */
struct lane_function {
    char name[NAME_BYTES];
    LLVMTypeRef result;
    ir_ref (*body)(const struct lane_function *, ir_ref *parameters); /* returns NULL for void */
    unsigned alignment;     /* that a load's or store's address is known to have */
    unsigned element_bytes; /* of a bounded load; or all that a lookup covers */
    unsigned skipped;       /* what a bounded load adds to its offset */
    LLVMAtomicRMWBinOp operation;
    bool in_shared_memory;
    ir_ref guarded; /* the function that a guard calls */
};

/* Builds the function unless the module has it, and emits a per-lane call. */
ir_ref call_lane_function(const struct lane_function *spec, ir_ref *arguments, unsigned count,
                          enum lane_effect effect);
/* In a body: returns 0 unless `condition` holds. */
void return_unless(const struct lane_function *spec, ir_ref condition);

/* An address in PTX's .global space, as a pointer. An access is faster where LLVM knows the space. */
ir_ref nvptx_global_pointer(ir_ref qword);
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

/* Passes dwords through inline assembly, so that LLVM cannot analyse them. */
ir_ref nvptx_opaque(ir_ref dwords);
/* One PTX instruction with an explicit enum eu_rounding. `flushes` covers only single precision; the caller
 * flushes other operands. */
ir_ref nvptx_rounded_operation(enum float_opcode operation, unsigned bits, unsigned rounding, bool flushes,
                               ir_ref *operands, unsigned count);

/* PTX's `prmt`: each nibble of a selector picks a byte of the dword. */
ir_ref nvptx_pick_bytes(ir_ref dwords, ir_ref selectors);
/* The low dword of two that are shifted right together, by `count` modulo 32. */
ir_ref nvptx_funnel_shift(ir_ref low, ir_ref high, ir_ref count);
ir_ref nvptx_saturate_to_integer(ir_ref singles, unsigned bits, bool is_signed);

/* scalarize.c. Rewrites the function as scalar code for one CUDA thread of the lane split. Returns false if a
 * thread would need a lane that it cannot get. The function is then left invalid. */
bool scalarize_function(ir_ref function);
size_t count_instructions(ir_ref function);
