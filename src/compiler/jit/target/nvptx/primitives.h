/* What the translation emits differently for an NVIDIA GPU. It has no vectors: scalarize_function() takes
 * them apart afterwards, and with them the calls that stand for one call in each lane. */
#pragma once

#include "compiler/jit/values/floating.h"

enum { NVPTX_GLOBAL_SPACE = 1, NVPTX_SHARED_SPACE = 3 };

#define NVPTX_PER_LANE_PREFIX "each."
/* Between booleans and a dword. The first keeps a CUDA thread's own lanes only, and a mask gives them back.
 */
#define NVPTX_PACK "gpu.pack"
#define NVPTX_UNPACK_MASK "gpu.unpack_mask"
/* The same for an integer of any origin; and a flag register that is read as one. */
#define NVPTX_UNPACK "gpu.unpack"
#define NVPTX_FLAGS "gpu.flags"

/* A call without effects that scalarize_function() gives its meaning. */
ir_ref nvptx_marker(const char *name, LLVMTypeRef result, ir_ref argument);
bool nvptx_is_call_of(ir_ref value, const char *prefix);
/* Calls a scalar function for each lane; scalar arguments serve all. */
ir_ref nvptx_call_per_lane(ir_ref function, ir_ref *arguments, unsigned count, bool has_effects);

/* A field of the kernel's struct cuda_launch. */
ir_ref nvptx_launch_field(LLVMTypeRef type, size_t offset);
bool nvptx_is_launch_field(ir_ref call);
#define launch_pointer(field) nvptx_launch_field(ir_pointer_type(), offsetof(struct cuda_launch, field))
#define launch_dword(field) nvptx_launch_field(ir_i32_type(), offsetof(struct cuda_launch, field))
ir_ref nvptx_special_register(const char *name); /* "tid.x" */
/* A function of the device runtime, which is linked in later. */
ir_ref nvptx_declare(const char *name, LLVMTypeRef result, ir_ref *arguments,
                     unsigned count); /* for one lane */
ir_ref nvptx_call_runtime(const char *name, LLVMTypeRef result, ir_ref *arguments, unsigned count);

/* Disabled lanes touch nothing, and read 0. */
ir_ref nvptx_load(unsigned bits, ir_ref pointers, ir_ref enabled, unsigned alignment);
/* Aligned elements of up to 4 bytes, as dwords. A 32-bit offset from `limit` on reads 0. */
ir_ref nvptx_load_bounded(unsigned bytes, bool is_shared, ir_ref start, ir_ref offsets, ir_ref limit);
void nvptx_store(ir_ref values, ir_ref pointers, ir_ref enabled, unsigned alignment);
ir_ref nvptx_atomic(LLVMAtomicRMWBinOp operation, ir_ref operands, ir_ref pointers, ir_ref enabled);
/* The memory at each 48-bit address, or null where no buffer object allows the access. */
ir_ref nvptx_locate(ir_ref bindings, ir_ref addresses, unsigned bytes, bool writes);

/* The same dwords, of which LLVM knows nothing. */
ir_ref nvptx_opaque(ir_ref dwords);
/* An operation that rounds, as enum eu_rounding says. Operands that are not singles have been flushed. */
ir_ref nvptx_rounded_operation(enum float_opcode operation, unsigned bits, unsigned rounding, bool flushes,
                               ir_ref *operands, unsigned count);

/* scalarize.c. Gives the function's vectors to `width` CUDA threads, each of which has every width-th lane
 * and runs as if the others were like its own. False, with the function spoilt, if lanes meet. */
bool scalarize_function(ir_ref function, unsigned width);
