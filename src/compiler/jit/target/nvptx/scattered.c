/* Scattered messages on a GPU: every lane tests its own bounds, and nothing is left to the units. */
#include "compiler/jit/messages/scattered.h"

#include "compiler/jit/target/nvptx/access_groups.h"
#include "compiler/jit/target/nvptx/nvptx.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/values/integer.h"
#include "vgpu/units/access.h"

void message_fault_on_gpu(const struct message *m, value_ref failing, ir_ref details,
                          enum unit_fault_kind kind)
{
    ir_ref arguments[] = {thread_parameter(THREAD_REPORT),
                          ir_resize(value_ir(failing, 1, 1), 32, false),
                          ir_constant_data(&m->site, sizeof m->site),
                          ir_i32(kind),
                          thread_parameter(THREAD_BINDINGS),
                          details};
    value_ref any = int_compare(LLVMIntNE, mask_from_truth(failing, failing->lanes), value_constant(0));
    LLVMBasicBlockRef failure = ir_new_block();
    ir_expect(value_ir(truth_not(any), 1, 1), failure);
    LLVMBasicBlockRef here = ir_here();
    ir_enter(failure);
    gpu_each(gpu_declare("cuda_lane_fault", LLVMVoidType(), arguments, ARRAY_SIZE(arguments)), arguments,
             ARRAY_SIZE(arguments), true);
    LLVMBuildRet(ir.builder, ir_i32(JIT_FAULTED));
    ir_enter(here);
}

/* Where the lanes' elements of one channel lie. Lanes that are out of bounds leave `enabled`. */
static ir_ref locate(const struct scattered *s, unsigned channel, value_ref *enabled)
{
    unsigned size = s->r->element_bytes, skipped = channel * size;
    ir_ref offsets = value_ir(s->offsets, s->offset_bits, 1);
    if (s->r->space < UNIT_SPACE_GENERAL) {
        *enabled = truth_and(*enabled, truth_from(window_holds(&s->window, offsets, skipped + size)));
        return ir_offset(ir_at(s->window.memory, skipped), offsets);
    }
    ir_ref addresses = ir_with(LLVMAdd, window_distance(&s->window, offsets), skipped);
    ir_ref places = gpu_locate(thread_parameter(THREAD_BINDINGS), addresses, size, s->r->writes);
    message_fault_on_gpu(
        s->m, truth_and(*enabled, truth_from(ir_compare(EQ, places, LLVMConstNull(LLVMTypeOf(places))))),
        addresses, UNIT_FAULT_UNMAPPED);
    return places;
}

static ir_ref update(const struct scattered *s, value_ref enabled, unsigned alignment)
{
    unsigned size = s->r->element_bytes;
    ir_ref places = locate(s, 0, &enabled);
    if (alignment < size) {
        ir_ref misalignment =
            ir_with(LLVMAnd, ir_cast(LLVMPtrToInt, places, ir_int_type(64, ir_lanes(places))), size - 1);
        message_fault_on_gpu(s->m, truth_and(enabled, truth_from(ir_test(LLVMIntNE, misalignment, 0))),
                             misalignment, UNIT_FAULT_UNALIGNED);
    }
    ir_ref operands = value_ir(s->channel_count ? s->data[0] : value_constant(1), 8 * size, s->lanes);
    return gpu_atomic(atomic_operation(s->r), operands, places, value_ir(enabled, 1, 1));
}

/* Disabled lanes read too, which harms nothing and saves a predicate for each load. */
static ir_ref read_aligned(const struct scattered *s, unsigned channel, ir_ref offsets)
{
    unsigned size = s->r->element_bytes, skipped = channel * size;
    return gpu_load_below(size, s->r->space == UNIT_SPACE_LOCAL, ir_at(s->window.memory, skipped), offsets,
                          window_limit(&s->window, 32, skipped + size));
}

static void access_lanes(const struct scattered *s, ir_ref *replies)
{
    const struct message *m = s->m;
    value_ref all =
        truth_and(message_enable(m).predicate, truth_from_mask(lanes_enabled_mask(m->t), s->lanes));
    ir_ref offsets = value_ir(s->offsets, s->offset_bits, 1);
    unsigned bits = 8 * s->r->element_bytes,
             alignment = MIN(MAX(s->r->alignment, ir_known_alignment(offsets)), message_alignment(m));
    if (s->r->operation == UNIT_OP_ATOMIC) {
        replies[0] = update(s, all, alignment);
        return;
    }
    ir_ref inside = gpu_runs_add(s);
    bool is_plain_read = !inside && !s->r->writes && s->r->space < UNIT_SPACE_GENERAL &&
                         s->offset_bits == 32 && bits <= MIN(32, 8 * alignment);
    for (unsigned i = 0; i < s->channel_count; i++) {
        if (is_plain_read) {
            replies[i] = ir_resize(read_aligned(s, s->channels[i], offsets), bits, false);
            continue;
        }
        value_ref enabled = inside && !s->r->writes ? value_constant(1) : all;
        ir_ref places = inside ? ir_at(inside, (uint64_t)s->channels[i] * s->r->element_bytes)
                               : locate(s, s->channels[i], &enabled);
        if (s->r->writes)
            gpu_store(value_ir(s->data[i], bits, 1), places, value_ir(enabled, 1, 1),
                      MIN(alignment, bits / 8));
        else
            replies[i] = gpu_load(bits, places, value_ir(enabled, 1, 1), MIN(alignment, bits / 8));
    }
}

bool nvptx_lower_scattered(const struct message *m)
{
    /* A search of the buffer objects for each of one CUDA thread's many lanes takes minutes to compile. */
    bool is_stateless = m->request->space >= UNIT_SPACE_GENERAL;
    if (is_stateless && message_lanes(m) > 2 * ir.lane_split)
        return false;
    return scattered_lower(m, access_lanes);
}

/* Each lane of a scattered message finds its own buffer object. Other messages leave that to the units. */
bool nvptx_find_stateless_bounds(const struct message *m, struct window *window)
{
    return m->request->operation <= UNIT_OP_ATOMIC;
}
