/* Gathers, scatters and atomics on an NVIDIA GPU. The hardware coalesces the accesses of a warp by itself, so
 * each lane simply makes its own, and tests its own bounds unless it is in an access group (access_groups.h).
 * There is no fallback on the units: a lane outside a surface is dropped or reads 0, and one at an unmapped
 * address reports its own fault. */
#include "compiler/jit/messages/scattered.h"

#include "compiler/jit/target/nvptx/access_groups.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/values/integer.h"
#include "vgpu/units/access.h"

void nvptx_fault_lanes(const struct message *m, value_ref failing, ir_ref details, enum unit_fault_kind kind)
{
    ir_ref arguments[] = {thread_parameter(THREAD_REPORT),
                          ir_resize(value_ir(failing, 1, 1), 32, false),
                          ir_constant_data(&m->site, sizeof m->site),
                          ir_i32(kind),
                          thread_parameter(THREAD_BINDINGS),
                          details};
    value_ref any = int_compare(LLVMIntNE, mask_from_bool(failing, failing->lanes), value_constant(0));
    LLVMBasicBlockRef failure = ir_new_block();
    ir_expect(value_ir(bool_not(any), 1, 1), failure);
    LLVMBasicBlockRef here = ir_current_block();
    ir_enter(failure);
    nvptx_call_per_lane(nvptx_declare("cuda_lane_fault", ir_void_type(), arguments, ARRAY_SIZE(arguments)),
                        arguments, ARRAY_SIZE(arguments), true);
    LLVMBuildRet(ir.builder, ir_i32(JIT_FAULTED));
    ir_enter(here);
}

/* Each lane's pointer to one channel. Lanes outside a surface or SLM are removed from `*enabled`. A stateless
 * lane looks up its buffer object, and faults if it has none. */
static ir_ref locate(const struct scattered *s, unsigned channel, value_ref *enabled)
{
    unsigned size = s->r->element_bytes, skipped = channel * size;
    ir_ref offsets = value_ir(s->offsets, s->offset_bits, 1);
    if (!unit_space_is_stateless(s->r->space)) {
        *enabled = bool_and(*enabled, bool_from(bounds_contain(&s->bounds, offsets, skipped + size)));
        return ir_offset(ir_at(s->bounds.memory, skipped), offsets);
    }
    ir_ref addresses = ir_binary_imm(LLVMAdd, bounds_offset(&s->bounds, offsets), skipped);
    ir_ref pointers = nvptx_locate(thread_parameter(THREAD_BINDINGS), addresses, size, s->r->writes);
    nvptx_fault_lanes(
        s->m, bool_and(*enabled, bool_from(ir_compare(EQ, pointers, LLVMConstNull(LLVMTypeOf(pointers))))),
        addresses, UNIT_FAULT_UNMAPPED);
    return pointers;
}

/* An atomic. Returns the old values. */
static ir_ref update(const struct scattered *s, value_ref enabled, unsigned alignment)
{
    unsigned size = s->r->element_bytes;
    ir_ref pointers = locate(s, 0, &enabled);
    if (alignment < size) {
        ir_ref misalignment = ir_binary_imm(
            LLVMAnd, ir_cast(LLVMPtrToInt, pointers, ir_int_type(64, ir_lanes(pointers))), size - 1);
        nvptx_fault_lanes(s->m, bool_and(enabled, bool_from(ir_compare_imm(LLVMIntNE, misalignment, 0))),
                          misalignment, UNIT_FAULT_UNALIGNED);
    }
    ir_ref operands = value_ir(s->channel_count ? s->data[0] : value_constant(1), 8 * size, s->lanes);
    return nvptx_atomic(atomic_operation(s->r), operands, pointers, value_ir(enabled, 1, 1));
}

/* Disabled lanes read too, which harms nothing and saves a predicate for each load. */
static ir_ref read_aligned(const struct scattered *s, unsigned channel, ir_ref offsets)
{
    unsigned size = s->r->element_bytes, skipped = channel * size;
    return nvptx_load_bounded(size, s->r->space == UNIT_SPACE_LOCAL, ir_at(s->bounds.memory, skipped),
                              offsets, bounds_limit(&s->bounds, 32, skipped + size));
}

static void access_lanes(const struct scattered *s, ir_ref *replies)
{
    const struct message *m = s->m;
    value_ref all = bool_and(message_enable(m).predicate, bool_from_mask(lanes_enabled_mask(m->t), s->lanes));
    ir_ref offsets = value_ir(s->offsets, s->offset_bits, 1);
    unsigned bits = 8 * s->r->element_bytes,
             alignment = MIN(MAX(s->r->alignment, ir_known_alignment(offsets)), message_alignment(m));
    if (s->r->operation == UNIT_OP_ATOMIC) {
        replies[0] = update(s, all, alignment);
        return;
    }
    ir_ref inside = access_groups_add(s);
    bool is_plain_read = !inside && !s->r->writes && !unit_space_is_stateless(s->r->space) &&
                         s->offset_bits == 32 && bits <= MIN(32, 8 * alignment);
    for (unsigned i = 0; i < s->channel_count; i++) {
        if (is_plain_read) {
            replies[i] = ir_resize(read_aligned(s, s->channels[i], offsets), bits, false);
            continue;
        }
        value_ref enabled = inside && !s->r->writes ? value_constant(1) : all;
        ir_ref pointers = inside ? ir_at(inside, (uint64_t)s->channels[i] * s->r->element_bytes)
                                 : locate(s, s->channels[i], &enabled);
        if (s->r->writes)
            nvptx_store(value_ir(s->data[i], bits, 1), pointers, value_ir(enabled, 1, 1),
                        MIN(alignment, bits / 8));
        else
            replies[i] = nvptx_load(bits, pointers, value_ir(enabled, 1, 1), MIN(alignment, bits / 8));
    }
}

bool nvptx_lower_scattered(const struct message *m)
{
    /* Each lane of a stateless message searches the buffer objects. If one CUDA thread has more than two
     * lanes, so many inlined searches would take minutes to compile. */
    bool is_stateless = unit_space_is_stateless(m->request->space);
    if (is_stateless && message_lanes(m) > 2 * ir.lane_split)
        return false;
    return scattered_lower(m, access_lanes);
}

/* Each lane of a scattered message finds its own buffer object. Other messages leave that to the units. */
bool nvptx_find_stateless_bounds(const struct message *m, struct bounds *bounds)
{
    enum unit_operation operation = m->request->operation;
    return operation == UNIT_OP_GATHER || operation == UNIT_OP_SCATTER || operation == UNIT_OP_ATOMIC;
}
