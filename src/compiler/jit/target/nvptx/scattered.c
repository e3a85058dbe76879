/* Gathers, scatters and atomics on an NVIDIA GPU. The hardware coalesces the accesses of a warp by itself, so
 * each lane simply makes its own, and tests its own bounds unless it is in an access group (access_groups.h).
 * There is no fallback on the units: a lane outside a surface is dropped or reads 0, and one at an unmapped
 * address reports its own fault. */
#include "compiler/jit/messages/scattered.h"

#include "compiler/jit/target/nvptx/access_groups.h"
#include "compiler/jit/target/nvptx/accesses.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/target/nvptx/split.h"
#include "compiler/jit/target/nvptx/stateless.h"
#include "compiler/jit/values/integer.h"
#include "vgpu/units/access.h"

void nvptx_fault_lanes(const struct message *m, value_ref failing, ir_ref details, enum unit_fault_kind kind)
{
    ir_ref arguments[] = {thread_parameter(THREAD_REPORT), ir_resize(value_ir(failing, 1, 1), 32, false),
                          ir_constant_data(&m->site, sizeof m->site), ir_i32(kind), details};
    LLVMBasicBlockRef failure = ir_new_block();
    value_ref none = int_compare(LLVMIntEQ, mask_from_bool(failing, failing->lanes), value_constant(0));
    ir_expect(value_ir(none, 1, 1), failure);
    LLVMBasicBlockRef here = ir_current_block();
    ir_enter(failure);
    nvptx_call_per_lane(nvptx_declare("cuda_lane_fault", ir_void_type(), arguments, ARRAY_SIZE(arguments)),
                        arguments, ARRAY_SIZE(arguments), LANE_WRITES);
    LLVMBuildRet(ir.builder, ir_i32(JIT_FAULTED));
    ir_enter(here);
}

/* Each lane's pointer to its first channel. */
static ir_ref locate(const struct scattered *s, value_ref enabled)
{
    ir_ref offsets = value_ir(s->offsets, s->offset_bits, 1);
    if (!unit_space_is_stateless(s->r->space))
        return ir_offset(s->bounds.memory, offsets);
    return stateless_locate(s->m, stateless_addresses(&s->bounds, offsets), value_ir(enabled, 1, 1),
                            scattered_extent(s->r));
}

/* Leaves out the lanes whose element at `skipped` lies outside a surface or SLM. */
static value_ref lanes_inside(const struct scattered *s, value_ref enabled, unsigned skipped)
{
    if (unit_space_is_stateless(s->r->space))
        return enabled;
    return bool_and(enabled, bool_from(bounds_contain(&s->bounds, value_ir(s->offsets, s->offset_bits, 1),
                                                      skipped + s->r->element_bytes)));
}

/* An atomic. Returns the old values. */
static ir_ref update(const struct scattered *s, value_ref enabled, unsigned alignment)
{
    unsigned size = s->r->element_bytes;
    ir_ref pointers = locate(s, enabled);
    enabled = lanes_inside(s, enabled, 0);
    if (alignment < size) {
        ir_ref misalignment = ir_binary_imm(
            LLVMAnd, ir_cast(LLVMPtrToInt, pointers, ir_int_type(64, ir_lanes(pointers))), size - 1);
        nvptx_fault_lanes(s->m, bool_and(enabled, bool_from(ir_compare_imm(LLVMIntNE, misalignment, 0))),
                          misalignment, UNIT_FAULT_UNALIGNED);
    }
    ir_ref operands = value_ir(s->channel_count ? s->data[0] : value_constant(1), 8 * size, s->lanes);
    return nvptx_atomic(atomic_operation(s->r), operands, pointers, value_ir(enabled, 1, 1));
}

static void access_channel(const struct scattered *s, unsigned i, ir_ref pointers, value_ref enabled,
                           unsigned alignment, ir_ref *replies)
{
    unsigned bits = 8 * s->r->element_bytes;
    /* Intel's copy kernels send a partial block's spare lanes to the address of its first. */
    if (s->r->writes && split_is_lockstep() && !split_has_work_items(&split.t->request->setup))
        nvptx_store_in_order(value_ir(s->data[i], bits, 1), pointers, value_ir(enabled, 1, 1), alignment);
    else if (s->r->writes)
        nvptx_store(value_ir(s->data[i], bits, 1), pointers, value_ir(enabled, 1, 1), alignment);
    else
        replies[i] = nvptx_load(bits, pointers, value_ir(enabled, 1, 1), alignment);
}

/* In a group, disabled lanes read too. That harms nothing, and saves a predicate for each load. */
static bool access_in_group(const struct scattered *s, value_ref enabled, unsigned alignment, ir_ref *replies)
{
    bool reads_unaligned = !s->r->writes && s->r->element_bytes == 4 && alignment < 4;
    int32_t first;
    ir_ref pointers = access_groups_add(s, reads_unaligned ? 4 : 0, &first);
    for (unsigned i = 0; i < s->channel_count && pointers; i++) {
        int32_t distance = first + (int32_t)(s->channels[i] * s->r->element_bytes);
        if (reads_unaligned)
            replies[i] = nvptx_load_from_dwords(pointers, distance);
        else
            access_channel(s, i, ir_at(pointers, (uint64_t)distance),
                           s->r->writes ? enabled : value_constant(1), alignment, replies);
    }
    return pointers != NULL;
}

/* So they do where each tests its own bounds. */
static bool read_bounded(const struct scattered *s, unsigned alignment, ir_ref *replies)
{
    bool is_local = s->r->space == UNIT_SPACE_LOCAL;
    if (s->r->writes || unit_space_is_stateless(s->r->space) || s->offset_bits > 32 ||
        s->r->element_bytes > 4 || (!is_local && message_surface(s->m)->size_bytes > UINT32_MAX))
        return false;
    struct checked_load load = {s->bounds.memory,
                                value_ir(s->offsets, 32, 1),
                                ir_resize(s->bounds.size, 32, false),
                                .bytes = s->r->element_bytes,
                                .alignment = alignment,
                                .is_local = is_local};
    for (unsigned i = 0; i < s->channel_count; i++) {
        load.skipped = s->channels[i] * load.bytes;
        replies[i] = ir_resize(nvptx_load_bounded(&load), 8 * load.bytes, false);
    }
    return true;
}

static void access_lanes(const struct scattered *s, ir_ref *replies)
{
    const struct message *m = s->m;
    value_ref all = bool_and(message_enable(m).predicate, bool_from_mask(lanes_enabled_mask(m->t), s->lanes));
    ir_ref offsets = value_ir(s->offsets, s->offset_bits, 1);
    unsigned alignment = MIN(MIN(MAX(s->r->alignment, ir_known_alignment(offsets)), message_alignment(m)),
                             s->r->element_bytes);
    if (s->r->operation == UNIT_OP_ATOMIC) {
        replies[0] = update(s, all, alignment);
        return;
    }
    if (access_in_group(s, all, alignment, replies) || read_bounded(s, alignment, replies))
        return;
    ir_ref pointers = locate(s, all);
    for (unsigned i = 0; i < s->channel_count; i++) {
        unsigned skipped = s->channels[i] * s->r->element_bytes;
        access_channel(s, i, ir_at(pointers, skipped), lanes_inside(s, all, skipped), alignment, replies);
    }
}

bool nvptx_lower_scattered(const struct message *m)
{
    /* Each lane of a stateless message may search the buffer objects. If one CUDA thread has more than two
     * lanes, the driver would take minutes for so many searches. */
    bool is_stateless = unit_space_is_stateless(m->request->space);
    if (is_stateless && message_lanes(m) > 2 * ir.lane_split)
        return false;
    return scattered_lower(m, access_lanes);
}

/* Each lane finds its own buffer object. Without a lane split, block messages leave that to the units. */
bool nvptx_find_stateless_bounds(const struct message *m, struct bounds *bounds)
{
    enum unit_operation operation = m->request->operation;
    return ir.lane_split > 1 || operation == UNIT_OP_GATHER || operation == UNIT_OP_SCATTER ||
           operation == UNIT_OP_ATOMIC;
}
