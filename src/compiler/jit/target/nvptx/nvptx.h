/* What the translation emits differently for an NVIDIA GPU. It has no vectors: split_lanes() takes them apart
 * afterwards, and with them the calls that stand for one call in each lane. */
#pragma once

#include "compiler/jit/values/floating.h"

enum { GPU_GLOBAL_SPACE = 1, GPU_SHARED_SPACE = 3 };

#define GPU_EACH_PREFIX "each."
/* Between truths and a dword. The first keeps a CUDA thread's own lanes only, and a mask gives them back. */
#define GPU_PACK "gpu.pack"
#define GPU_UNPACK_MASK "gpu.unpack_mask"
/* The same for an integer of any origin; and a flag register that is read as one. */
#define GPU_UNPACK "gpu.unpack"
#define GPU_FLAGS "gpu.flags"

/* A call without effects that split_lanes() gives its meaning. */
ir_ref gpu_marker(const char *name, LLVMTypeRef result, ir_ref argument);
bool gpu_is_call_of(ir_ref value, const char *prefix);
/* Calls a scalar function for each lane; scalar arguments serve all. */
ir_ref gpu_each(ir_ref function, ir_ref *arguments, unsigned count, bool has_effects);

/* A field of the kernel's struct cuda_launch. */
ir_ref gpu_launch_field(LLVMTypeRef type, size_t offset);
bool gpu_is_launch_field(ir_ref call);
#define launch_pointer(field) gpu_launch_field(ir_pointer_type(), offsetof(struct cuda_launch, field))
#define launch_dword(field) gpu_launch_field(LLVMInt32Type(), offsetof(struct cuda_launch, field))
ir_ref gpu_register(const char *name); /* "tid.x" */
/* A function of the support code, which is linked in later. */
ir_ref gpu_declare(const char *name, LLVMTypeRef result, ir_ref *arguments,
                   unsigned count); /* for one lane */
ir_ref gpu_support(const char *name, LLVMTypeRef result, ir_ref *arguments, unsigned count);

/* Disabled lanes touch nothing, and read 0. */
ir_ref gpu_load(unsigned bits, ir_ref places, ir_ref enabled, unsigned alignment);
/* Aligned elements of up to 4 bytes, as dwords. A 32-bit offset from `limit` on reads 0. */
ir_ref gpu_load_below(unsigned bytes, bool is_shared, ir_ref start, ir_ref offsets, ir_ref limit);
void gpu_store(ir_ref values, ir_ref places, ir_ref enabled, unsigned alignment);
ir_ref gpu_atomic(LLVMAtomicRMWBinOp operation, ir_ref operands, ir_ref places, ir_ref enabled);
/* The memory at each 48-bit address, or null where no buffer object allows the access. */
ir_ref gpu_locate(ir_ref bindings, ir_ref addresses, unsigned bytes, bool writes);

/* The same dwords, of which LLVM knows nothing. */
ir_ref gpu_hide(ir_ref dwords);
/* An operation that rounds, as enum eu_rounding says. Operands that are not singles have been flushed. */
ir_ref gpu_round(enum real_operation operation, unsigned bits, unsigned rounding, bool flushes,
                 ir_ref *operands, unsigned count);

/* split.c. Gives the function's vectors to `width` CUDA threads, each of which has every width-th lane and
 * runs as if the others were like its own. False, with the function spoilt, if lanes meet. */
bool split_lanes(ir_ref function, unsigned width);
