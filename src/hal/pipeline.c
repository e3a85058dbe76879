/* The commands around the threads: pipeline state, flushes, workarounds and timestamps. Every part of a batch
 * sets all the state that it needs, so it can run in any context. */
#include "hal/builder.h"

#include <stddef.h>
#include <string.h>

#define WHOLE_HEAP 0xfffff000u
enum {
    /* CS_CHICKEN1: the level in bits 2:1, and their write mask. */
    PREEMPT_THREAD_GROUP = 0x60002,
    PREEMPT_COMMAND = 0x60004,
    /* The sampler's clock stays on in the media pipeline, which needs it for block messages. */
    SELECT_MASK = 0x13,
    ONLY_FIRST_SLICE = 1,
    DUMMY_URB_ENTRY_REGS = 0x7c0,
};

#define STALL_AND_FLUSH \
    .stall = true, .data_flush = true, .render_target_flush = true, .wait_post_syncs = true
#define INVALIDATE                                                                     \
    .state_invalidate = true, .constant_invalidate = true, .texture_invalidate = true, \
    .instruction_invalidate = true

static bool needs(const struct hal_builder *builder, enum gen_workaround workaround)
{
    return builder->gen->workarounds & workaround;
}

static void flush(struct hal_builder *builder)
{
    hal_emit(builder, pipe_control, STALL_AND_FLUSH, .hdc_flush = true);
}

/* Flushes, then writes a timestamp or HAL_UNWRITTEN to a member of struct hal_stamps. */
static void stamp(struct hal_builder *builder, size_t member, enum gen_post_sync what)
{
    if (needs(builder, GEN_WA_STALL_BEFORE_POST_SYNC))
        hal_emit(builder, pipe_control, .stall = true);
    hal_emit(builder, pipe_control, STALL_AND_FLUSH, .hdc_flush = true, .post_sync = what,
             .address = builder->batch->stamps_bo->address + member,
             .data = what == GEN_POST_SYNC_DATA ? HAL_UNWRITTEN : 0);
}

static void select_pipeline(struct hal_builder *builder, enum gen_pipeline pipeline)
{
    flush(builder);
    hal_emit(builder, pipe_control, INVALIDATE, .wait_post_syncs = true);
    hal_emit(builder, pipeline_select, .pipeline = pipeline, .mask = SELECT_MASK);
}

static uint32_t l3_config(const struct hal_builder *builder)
{
    const struct gen_info *gen = builder->gen;
    uint32_t wish = builder->task->l3_config,
             needed = builder->uses_local_memory ? gen->l3_local_memory_bit : 0;
    return wish && (wish & needed) == needed ? wish : gen->l3_presets[gen->l3_default];
}

static void set_base_addresses(struct hal_builder *builder)
{
    uint64_t heaps = builder->batch->bo->address, heap_bytes = builder->batch->bo->size;
    uint32_t mocs = builder->gen->mocs_cached, bindless_dwords = 3 * builder->gen->bindless_heaps;
    /* A scratch offset of 0 would mean none, so the general heap starts a page early. */
    uint64_t general = builder->scratch_bytes ? builder->scratch_address - GEM_PAGE_BYTES : 0;

#define HEAP(heap, base) .heap##_modify = true, .heap##_mocs = mocs, .heap##_base = (base)
#define HEAP_SIZE(heap, bytes) .heap##_size_modify = true, .heap##_size = (bytes)
    flush(builder);
    hal_emit(builder, state_base_address, .extra_dwords = bindless_dwords, .stateless_mocs = mocs,
             HEAP(general, general), HEAP(surface, heaps), HEAP(dynamic, heaps), HEAP(indirect, heaps),
             HEAP(instruction, 0), HEAP_SIZE(general, WHOLE_HEAP), HEAP_SIZE(dynamic, heap_bytes),
             HEAP_SIZE(indirect, heap_bytes), HEAP_SIZE(instruction, WHOLE_HEAP));
    while (bindless_dwords--)
        *builder->cursor++ = 0;
}

void hal_begin_part(struct hal_builder *builder)
{
    struct hal_batch *batch = builder->batch;
    bool has_groups = builder->plans[0].launch == HAL_LAUNCH_GROUPS;
    batch->part_starts[batch->part_count++] = (uint32_t)((uint8_t *)builder->cursor - batch->memory);
    builder->vectors = NULL;

    if (batch->part_count == 1)
        stamp(builder, offsetof(struct hal_stamps, start), GEN_POST_SYNC_TIMESTAMP);
    else
        flush(builder);
    hal_emit(builder, load_register_imm, .reg = builder->gen->l3_register, .value = l3_config(builder));

    /* Stopping in mid-thread needs a system routine that saves the thread, so a group is as fine as it gets.
     */
    enum hal_preemption preemption = builder->task->preemption;
    if (has_groups && builder->gen->has_preemption_control)
        hal_emit(builder, load_register_imm, .reg = GEN_REG_CS_CHICKEN1,
                 .value = preemption == HAL_PREEMPTION_NONE || preemption == HAL_PREEMPTION_COMMAND
                              ? PREEMPT_COMMAND
                              : PREEMPT_THREAD_GROUP);

    enum gen_pipeline pipeline = has_groups ? GEN_PIPELINE_GPGPU : GEN_PIPELINE_MEDIA;
    bool detour = needs(builder, GEN_WA_3D_AROUND_BASE_ADDRESS);
    select_pipeline(builder, detour ? GEN_PIPELINE_3D : pipeline);
    set_base_addresses(builder);
    if (detour)
        select_pipeline(builder, pipeline);
}

static uint32_t thread_limit(const struct hal_builder *builder)
{
    const struct hal_limits *limits = &builder->hal->limits;
    const struct hal_power *wish = &builder->batch->power, *all = &limits->power;
    uint32_t eus = (wish->slices ? wish->slices : all->slices) *
                   (wish->subslices ? wish->subslices : all->subslices) * (wish->eus ? wish->eus : all->eus);
    uint32_t most = builder->task->max_threads ? builder->task->max_threads : limits->threads;
    /* A group's threads must all run at once. */
    for (uint32_t i = 0; i < builder->task->kernel_count; i++)
        most = MAX(most, builder->plans[i].group_threads);
    return MIN(eus * builder->hal->info->threads_per_eu, most);
}

static uint64_t pack_vectors(const struct hal_vectors *vectors)
{
    uint64_t deltas = 0;
    for (uint32_t i = 0; i < vectors->count; i++)
        deltas |= (uint64_t)((vectors->at[i].x & 0xf) | (vectors->at[i].y & 0xf) << 4) << 8 * i;
    return deltas;
}

void hal_use_vectors(struct hal_builder *builder, const struct hal_vectors *vectors)
{
    const struct hal_vectors *current = builder->vectors;
    if (current && current->count == vectors->count && pack_vectors(current) == pack_vectors(vectors))
        return;
    builder->vectors = vectors;

    /* The heaps' memory is used again by task after task, so what is cached of it is stale. */
    if (current)
        hal_emit(builder, media_state_flush, 0);
    hal_emit(builder, pipe_control, STALL_AND_FLUSH, INVALIDATE);

    bool is_media = builder->plans[0].launch != HAL_LAUNCH_GROUPS;
    bool is_cm = !hal_is_opencl(builder->plans[0].kernel);
    uint32_t scratch = builder->scratch_bytes;
    hal_emit(builder, vfe_state, .scratch_log2_kib = scratch ? (uint32_t)__builtin_ctz(scratch / 1024) : 0,
             .scratch_offset = scratch ? GEM_PAGE_BYTES : 0, .unfused_eus = is_cm,
             .urb_entries = builder->urb_entries, .threads_minus_1 = thread_limit(builder) - 1,
             .slice_disable =
                 builder->batch->power.slices == 1 && builder->hal->info->slices > 1 ? ONLY_FIRST_SLICE : 0,
             .curbe_regs = builder->curbe_bytes / HAL_REG_BYTES, .urb_entry_regs = builder->urb_entry_regs,
             .scoreboard_mask = (uint32_t)low_bits(vectors->count), .scoreboard_non_stalling = is_media,
             .scoreboard_enable = is_cm, .scoreboard_deltas = pack_vectors(vectors));

    /* That has shared out the return buffer anew, which held these two. */
    if (builder->curbe_bytes)
        hal_emit(builder, curbe_load, .bytes = builder->curbe_bytes, .offset = builder->curbe);
    hal_emit(builder, descriptor_load, .bytes = builder->task->kernel_count * GEN_INTERFACE_DESCRIPTOR_BYTES,
             .offset = builder->descriptors);
}

void hal_emit_sync(struct hal_builder *builder)
{
    hal_emit(builder, pipe_control, STALL_AND_FLUSH, .hdc_flush = true, .texture_invalidate = true,
             .constant_invalidate = true);
}

static void leave_media_pipeline(struct hal_builder *builder)
{
    if (needs(builder, GEN_WA_CLEAR_MEDIA_STATE))
        hal_emit(builder, pipe_control, STALL_AND_FLUSH, .media_state_clear = true,
                 .indirect_state_disable = true);
    if (needs(builder, GEN_WA_DUMMY_VFE_STATE))
        hal_emit(builder, vfe_state, .urb_entries = 1, .threads_minus_1 = builder->hal->limits.threads - 1,
                 .urb_entry_regs = DUMMY_URB_ENTRY_REGS);
    if (needs(builder, GEN_WA_MEDIA_STATE_FLUSH))
        hal_emit(builder, media_state_flush, 0);
    builder->vectors = NULL;
}

/* The batch may end here, so all that its end does comes first, and is taken back if it goes on. */
void hal_emit_condition(struct hal_builder *builder, const struct hal_condition *condition)
{
    gem_list_add(&builder->batch->list, condition->bo, false);
    hal_emit(builder, media_state_flush, 0);
    stamp(builder, offsetof(struct hal_stamps, end), GEN_POST_SYNC_TIMESTAMP);
    leave_media_pipeline(builder);
    hal_emit(builder, conditional_end, .compare_enable = true, .compare = condition->compare,
             .masked = condition->masked, .value = condition->value,
             .address = condition->bo->address + condition->offset);
    stamp(builder, offsetof(struct hal_stamps, end), GEN_POST_SYNC_DATA);
}

void hal_end_part(struct hal_builder *builder, bool is_last)
{
    if (is_last)
        stamp(builder, offsetof(struct hal_stamps, end), GEN_POST_SYNC_TIMESTAMP);
    else
        flush(builder);
    leave_media_pipeline(builder);
    hal_emit(builder, batch_end, 0);
    if ((uintptr_t)builder->cursor % 8)
        hal_emit(builder, noop, 0);
}
