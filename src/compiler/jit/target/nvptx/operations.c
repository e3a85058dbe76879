/* The members of the target table that are a few lines each for NVPTX. Operations on lane masks become marker
 * calls, which scalarize.c resolves once it knows which lanes a CUDA thread owns. Inputs come from the
 * kernel's parameter, struct cuda_launch, wherever that has a copy of them. */
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/target/nvptx/split.h"
#include "vgpu/engines/jit_abi/cuda_launch.h"

/* A longer kernel is not worth compiling twice. */
enum { MAX_SPECULATIVE_INSTRUCTIONS = 1500 };

ir_ref nvptx_pack_bits(ir_ref booleans)
{
    return nvptx_marker(NVPTX_PACK, ir_i32_type(), &booleans, 1, split_first_thread(ir_lanes(booleans)));
}

ir_ref nvptx_unpack_bits(ir_ref dword, unsigned lanes, bool is_execution_mask)
{
    return nvptx_marker(is_execution_mask ? NVPTX_UNPACK_MASK : NVPTX_UNPACK, ir_int_type(1, lanes), &dword,
                        1, split_is_lockstep() ? NVPTX_IN_ANY_THREAD : split_first_thread(lanes));
}

ir_ref nvptx_tag_flag_register(ir_ref dword)
{
    return nvptx_marker(NVPTX_FLAGS, ir_i32_type(), &dword, 1, NVPTX_IN_ANY_THREAD);
}

ir_ref nvptx_execution_mask_behind(ir_ref booleans)
{
    return nvptx_is_call_of(booleans, NVPTX_UNPACK_MASK) ? LLVMGetOperand(booleans, 0) : NULL;
}

ir_ref nvptx_permute(ir_ref table, ir_ref indexes)
{
    return nvptx_marker(NVPTX_PERMUTE, ir_vector_type(ir_element_type(table), ir_lanes(indexes)),
                        IR_LIST(table, indexes), NVPTX_IN_ANY_THREAD);
}

ir_ref nvptx_payload_dword(unsigned byte)
{
    if (byte >= CUDA_LAUNCH_PAYLOAD_BYTES)
        return payload_load_dword(byte);
    return nvptx_launch_field(ir_i32_type(), offsetof(struct cuda_launch, rest) + byte);
}

ptrdiff_t nvptx_launch_slot(const struct translation *t, enum jit_guard_kind kind, unsigned index)
{
    size_t position = 0;
    for (const struct jit_guard *guard = t->guards; guard->kind != kind || guard->index != index; guard++)
        position += jit_guard_has_slot(guard);
    return position < CUDA_LAUNCH_SURFACES
               ? (ptrdiff_t)cuda_surface_offset(t->request->setup.shared_regs, position)
               : -1;
}

/* The offset in struct cuda_launch of the copy of a struct unit_surface's field, or -1 if there is none. */
static ptrdiff_t launch_surface_field(const struct message *m, size_t offset)
{
#define FIELD(name)                                                              \
    {                                                                            \
        offsetof(struct unit_surface, name), offsetof(struct cuda_surface, name) \
    }
    static const size_t fields[][2] = {FIELD(base),   FIELD(size_bytes), FIELD(width),
                                       FIELD(height), FIELD(row_bytes),  FIELD(pitch_bytes)};
    ptrdiff_t slot = nvptx_launch_slot(m->t, JIT_GUARD_SURFACE, m->request->binding);
    for (size_t i = 0; i < ARRAY_SIZE(fields) && slot >= 0; i++)
        if (fields[i][0] == offset)
            return slot + (ptrdiff_t)fields[i][1];
    return -1;
}

ir_ref nvptx_surface_field(const struct message *m, LLVMTypeRef type, size_t offset)
{
    ptrdiff_t in_launch = launch_surface_field(m, offset);
    /* The guard covers whether the size fits a dword, which makes every bounds test shorter. */
    if (in_launch >= 0 && offset == offsetof(struct unit_surface, size_bytes) &&
        message_surface(m)->size_bytes <= UINT32_MAX)
        return ir_resize(nvptx_launch_field(ir_i32_type(), in_launch), 64, false);
    return in_launch >= 0 ? nvptx_launch_field(type, in_launch) : message_load_surface_field(m, type, offset);
}

ir_ref nvptx_local_memory_bytes(void)
{
    return launch_dword(local_bytes);
}

bool nvptx_should_speculate(const struct jit_setup *setup, const struct eu_program *program)
{
    return program->count <= MAX_SPECULATIVE_INSTRUCTIONS && setup->patterned_regs && split.speculates;
}

/* Only the entry checks lead here, so the thread has done nothing yet and simply runs the general version. */
ir_ref nvptx_deoptimise(ir_ref general)
{
    ir_ref arguments[THREAD_PARAMETER_COUNT];
    LLVMGetParams(ir.function, arguments);
    return ir_call(general, arguments, THREAD_PARAMETER_COUNT);
}
