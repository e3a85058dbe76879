/* The commands around those that start threads: pipeline state, flushes, timestamps and the workarounds that
 * go with them. A part of a batch is the commands that one execbuffer submits; most batches have only one.
 * Each part sets all the state that it needs, so it can be submitted again to a new context after a reset. In
 * outline, a part is:
 *
 *     PIPE_CONTROL (start timestamp), L3 partitioning, preemption level, PIPELINE_SELECT, STATE_BASE_ADDRESS
 *     MEDIA_VFE_STATE, MEDIA_CURBE_LOAD, MEDIA_INTERFACE_DESCRIPTOR_LOAD
 *     walkers or MEDIA_OBJECTs, with a PIPE_CONTROL wherever a kernel must wait
 *     PIPE_CONTROL (end timestamp), workarounds, MI_BATCH_BUFFER_END
 *
 * That is the order of Intel's CM runtime (media-driver, cm_hal_g9.cpp, SubmitCommands). The virtual GPU
 * demands these flushes in vgpu/cs/flush_rules.c, and gen/platform.c says which generation needs which
 * workaround. */
#include "hal/builder.h"

#include <stddef.h>
#include <string.h>

/* The largest size that STATE_BASE_ADDRESS can give a heap: 4 GiB less a page. */
#define MAX_HEAP_BYTES 0xfffff000u

enum {
    /* Values of CS_CHICKEN1: the preemption level in bits 2:1, and their write mask in bits 18:17
     * (media-driver, mhw_mmio.h, MHW_RENDER_ENGINE_*_PREEMPT_VALUE). */
    PREEMPT_THREAD_GROUP = 0x60002,
    PREEMPT_COMMAND = 0x60004,
    /* The bits of PIPELINE_SELECT that take effect: the pipeline (1:0), and the media sampler's clock gating
     * (4), which we turn off. So does Intel's CM runtime (media-driver, mhw_render_g9_X.cpp,
     * AddPipelineSelectCmd). */
    PIPELINE_SELECT_MASK = 0x13,
    /* Of MEDIA_VFE_STATE's Slice Disable (media-driver, mhw_render_hwcmd_g9_X.h). */
    ONLY_SLICE_0_ENABLED = 1,
    /* The URB's 2048 registers less 64 for interface descriptors: the default size of a single entry
     * (media-driver, mhw_render_generic.h, AddMediaVfeCmd). */
    DUMMY_URB_ENTRY_REGS = 2048 - 64,
    /* Scratch space lies this far above the general state base, so that its offset in MEDIA_VFE_STATE is not
     * 0. Intel's OpenCL driver avoids 0 in the same way (compute-runtime,
     * scratch_space_controller_base.cpp). */
    SCRATCH_OFFSET = GEM_PAGE_BYTES,
    BINDLESS_HEAP_DWORDS = 3, /* in STATE_BASE_ADDRESS: a 64-bit base and a size */
};

/* Sets of PIPE_CONTROL fields. The first waits for all threads and for earlier post-sync writes. The second
 * also flushes the caches that hold the threads' writes. */
#define STALL .stall = true, .wait_post_syncs = true
#define STALL_AND_FLUSH STALL, .data_flush = true, .render_target_flush = true

/* The read-only caches: those that hold what kernels read, or also those of state and instructions. */
enum read_caches { DATA_CACHES, ALL_CACHES };

static bool needs_workaround(const struct hal_builder *builder, enum gen_workaround workaround)
{
    return builder->gen->workarounds & workaround;
}

/* Gen12 has a further bit that flushes the data port (HDC). i915 sets it too (gen8_engine_cs.c,
 * gen12_emit_flush_rcs). */
static void emit_flush(struct hal_builder *builder)
{
    hal_emit(builder, pipe_control, STALL_AND_FLUSH, .hdc_flush = true);
}

/* Must follow a flush, in a PIPE_CONTROL of its own: an invalidation acts as soon as it is parsed, so in the
 * same command it would come before the flush (Mesa, iris_pipe_control.c, iris_emit_pipe_control_flush). The
 * texture cache's needs a stall in the GPGPU pipeline, and on Gen8 a stall needs a companion such as the one
 * at the pixel scoreboard (iris_state.c, iris_emit_raw_pipe_control). */
static void emit_invalidate(struct hal_builder *builder, enum read_caches caches)
{
    hal_emit(builder, pipe_control, STALL, .pixel_stall = builder->gen->ver == 8, .constant_invalidate = true,
             .texture_invalidate = true, .state_invalidate = caches == ALL_CACHES,
             .instruction_invalidate = caches == ALL_CACHES);
}

/* Flushes, and then writes to the member of struct hal_timestamps at `offset`: the time for
 * GEN_POST_SYNC_TIMESTAMP, and HAL_TIMESTAMP_UNWRITTEN for GEN_POST_SYNC_DATA.
 *
 * That takes two commands. A timestamp must not come with a flush of the render target (Mesa,
 * iris_emit_raw_pipe_control), and in GPGPU mode a stall must come before any post-sync write (Skylake PRM
 * vol. 16, workaround 0673). */
static void emit_flush_and_write(struct hal_builder *builder, size_t offset, enum gen_post_sync operation)
{
    emit_flush(builder);
    hal_emit(builder, pipe_control, STALL, .post_sync = operation,
             .address = builder->batch->timestamps_bo->address + offset,
             .data = operation == GEN_POST_SYNC_DATA ? HAL_TIMESTAMP_UNWRITTEN : 0);
}

/* On Gen8 and Gen9 only a second command ensures that the threads have been dispatched
 * (Skylake PRM vol. 16, workaround 0240; Broadwell PRM vol. 15, "Media State and Primitive Commands"). */
void hal_emit_media_flush(struct hal_builder *builder)
{
    hal_emit(builder, media_state_flush, 0);
    if (needs_workaround(builder, GEN_WA_MEDIA_STATE_FLUSH))
        hal_emit(builder, media_state_flush, 0);
}

/* Must follow a flush and an invalidation of all caches (Mesa, iris_state.c, emit_pipeline_select).
 *
 * On Gen8 and Gen9 the pointer of 3DSTATE_CC_STATE_POINTERS must not be valid either, so Mesa clears it. Our
 * context never sets it. Intel's CM runtime and OpenCL driver, whose contexts do not draw either, send no
 * such command. */
static void emit_pipeline_select(struct hal_builder *builder, enum gen_pipeline pipeline)
{
    hal_emit(builder, pipeline_select, .pipeline = pipeline, .mask = PIPELINE_SELECT_MASK);
}

static void emit_l3_config(struct hal_builder *builder)
{
    const struct gen_l3 *l3 = builder->gen->l3;
    struct gen_l3_config config = gen_l3_choose(l3, builder->task->l3_config, builder->uses_local_memory);
    hal_emit(builder, load_register_imm, .reg = l3->allocation_register, .value = config.allocation);
    if (l3->tile_cache_register)
        hal_emit(builder, load_register_imm, .reg = l3->tile_cache_register, .value = config.tile_cache);
}

/* CS_CHICKEN1 has three levels of preemption: between commands, between thread groups, and in mid-thread. The
 * last would need a system routine (STATE_SIP) that saves a thread's registers, and we have none, so each
 * request gets the nearer of the other two. */
static uint32_t choose_preemption_level(enum hal_preemption requested)
{
    bool is_coarse = requested == HAL_PREEMPTION_NONE || requested == HAL_PREEMPTION_COMMAND;
    return is_coarse ? PREEMPT_COMMAND : PREEMPT_THREAD_GROUP;
}

/* The surface, dynamic and indirect heaps are all the batch's own buffer object. The instruction heap starts
 * at address 0, so a kernel's offset is its address (see GEM_ZONE_CODE). The general heap holds the scratch
 * space. */
static void emit_state_base_address(struct hal_builder *builder)
{
    uint64_t heaps = builder->batch->bo->address;
    uint64_t heap_bytes = builder->batch->bo->size;
    uint64_t general = builder->scratch_bytes ? builder->scratch_address - SCRATCH_OFFSET : 0;
    uint32_t mocs = builder->gen->mocs_cached;
    uint32_t bindless_dwords = BINDLESS_HEAP_DWORDS * builder->gen->bindless_heaps;

    /* Mesa saw hangs without this flush (iris_state.c, flush_before_state_base_change). */
    emit_flush(builder);

#define HEAP(heap, base) .heap##_modify = true, .heap##_mocs = mocs, .heap##_base = (base)
#define HEAP_SIZE(heap, bytes) .heap##_size_modify = true, .heap##_size = (bytes)
    /* The general heap needs a size even without scratch space: with 0, SLM accesses count as out of bounds
     * (Broadwell PRM vol. 15, "Shared Local Memory (SLM)"). */
    hal_emit(builder, state_base_address, .extra_dwords = bindless_dwords, .stateless_mocs = mocs,
             HEAP(general, general), HEAP(surface, heaps), HEAP(dynamic, heaps), HEAP(indirect, heaps),
             HEAP(instruction, 0), HEAP_SIZE(general, MAX_HEAP_BYTES), HEAP_SIZE(dynamic, heap_bytes),
             HEAP_SIZE(indirect, heap_bytes), HEAP_SIZE(instruction, MAX_HEAP_BYTES));
    /* We use no bindless heap, and leave their "modify" bits clear. */
    memset(builder->cursor, 0, bindless_dwords * sizeof *builder->cursor);
    builder->cursor += bindless_dwords;
}

void hal_begin_part(struct hal_builder *builder)
{
    struct hal_batch *batch = builder->batch;
    bool has_groups = hal_task_has_groups(builder->task);
    bool is_first = batch->part_count == 0;
    batch->part_starts[batch->part_count++] = (uint32_t)((uint8_t *)builder->cursor - batch->memory);
    builder->vfe_vectors = NULL;

    /* Before the L3 is partitioned anew, the caches must be flushed and invalidated, and a second stall must
     * wait for the latter (Mesa, genX_cmd_buffer.c, cmd_buffer_config_l3). That serves PIPELINE_SELECT too.
     */
    if (is_first)
        emit_flush_and_write(builder, offsetof(struct hal_timestamps, start), GEN_POST_SYNC_TIMESTAMP);
    else
        emit_flush(builder);
    emit_invalidate(builder, ALL_CACHES);
    emit_flush(builder);
    emit_l3_config(builder);

    if (has_groups && builder->gen->has_preemption_control)
        hal_emit(builder, load_register_imm, .reg = GEN_REG_CS_CHICKEN1,
                 .value = choose_preemption_level(builder->task->preemption));

    /* On Gen12, STATE_BASE_ADDRESS takes no effect in the media and GPGPU pipelines, so the 3D one is
     * selected for it (Wa_1607854226; compute-runtime, command_encoder_gen12lp.cpp,
     * is3DPipelineSelectWARequired). */
    enum gen_pipeline pipeline = has_groups ? GEN_PIPELINE_GPGPU : GEN_PIPELINE_MEDIA;
    bool needs_3d = needs_workaround(builder, GEN_WA_3D_AROUND_BASE_ADDRESS);
    emit_pipeline_select(builder, needs_3d ? GEN_PIPELINE_3D : pipeline);
    emit_state_base_address(builder);
    if (needs_3d) {
        emit_flush(builder);
        emit_invalidate(builder, ALL_CACHES);
        emit_pipeline_select(builder, pipeline);
    }
}

/* MEDIA_VFE_STATE's Maximum Number of Threads: what the task asks for, within the EUs that it may use. */
static uint32_t max_running_threads(const struct hal_builder *builder)
{
    const struct hal_limits *limits = &builder->hal->limits;
    const struct hal_power *requested = &builder->batch->power;
    uint32_t slices = requested->slices ? requested->slices : limits->power.slices;
    uint32_t subslices = requested->subslices ? requested->subslices : limits->power.subslices;
    uint32_t eus = requested->eus ? requested->eus : limits->power.eus;
    uint32_t available = slices * subslices * eus * builder->hal->info->threads_per_eu;

    uint32_t wanted = builder->task->max_threads ? builder->task->max_threads : limits->threads;
    /* A group's threads must all run at once, or they could never meet at a barrier. */
    for (uint32_t i = 0; i < builder->task->kernel_count; i++)
        wanted = MAX(wanted, builder->plans[i].group_threads);
    return MIN(available, wanted);
}

/* A byte for each vector, with x in its low four bits and y in the high four, both signed. */
static uint64_t pack_scoreboard_deltas(const struct hal_vectors *vectors)
{
    uint64_t deltas = 0;
    for (uint32_t i = 0; i < vectors->count; i++) {
        uint64_t x = (uint64_t)(vectors->at[i].x & 0xf);
        uint64_t y = (uint64_t)(vectors->at[i].y & 0xf);
        deltas |= (x | y << 4) << (8 * i);
    }
    return deltas;
}

static bool same_vectors(const struct hal_vectors *a, const struct hal_vectors *b)
{
    return a->count == b->count && pack_scoreboard_deltas(a) == pack_scoreboard_deltas(b);
}

/* Each kind of kernel gets the values of the driver that it was written for. Intel's CM runtime enables the
 * scoreboard and turns EU fusion off; its OpenCL driver does neither. test/hal/compare.py checks this against
 * both. Fusion is Gen12's dispatch of threads in sets, to EUs that are joined (media-driver,
 * mhw_render_hwcmd_g12_X.h, FUSED_EU_DISPATCH). */
static void emit_vfe_state(struct hal_builder *builder, const struct hal_vectors *vectors)
{
    bool is_cm = !hal_is_opencl(&builder->task->kernels[0]);
    struct gen_vfe_state state = {
        .threads_minus_1 = max_running_threads(builder) - 1,
        .unfused_eus = is_cm,
        .urb_entries = builder->urb_entries,
        .urb_entry_regs = builder->urb_entry_regs,
        .curbe_regs = builder->curbe_bytes / HAL_REG_BYTES,
        .scoreboard_enable = is_cm,
        /* A thread then starts before its neighbours have ended, and waits for them in `sendc`. */
        .scoreboard_non_stalling = !hal_task_has_groups(builder->task),
        .scoreboard_mask = (uint32_t)low_bits(vectors->count),
        .scoreboard_deltas = pack_scoreboard_deltas(vectors),
    };
    uint32_t scratch_kib = builder->scratch_bytes / 1024; /* 0 or a power of two */
    if (scratch_kib) {
        state.scratch_log2_kib = (uint32_t)__builtin_ctz(scratch_kib);
        state.scratch_offset = SCRATCH_OFFSET;
    }
    bool uses_one_of_several_slices = builder->batch->power.slices == 1 && builder->hal->info->slices > 1;
    if (uses_one_of_several_slices)
        state.slice_disable = ONLY_SLICE_0_ENABLED;
    builder->cursor = hal_pack(builder, vfe_state, builder->cursor, &state);
}

void hal_ensure_vfe_state(struct hal_builder *builder, const struct hal_vectors *vectors)
{
    const struct hal_vectors *current = builder->vfe_vectors;
    if (current && same_vectors(current, vectors))
        return;
    builder->vfe_vectors = vectors;

    /* Earlier threads must have read the CURBE before it is loaded again (Broxton PRM vol. 6, "GPGPU Context
     * Switch"). */
    if (current)
        hal_emit_media_flush(builder);
    /* MEDIA_VFE_STATE needs a stalling flush before it (Skylake PRM vol. 16, workaround 0794). The caches may
     * hold state from before STATE_BASE_ADDRESS (Mesa, iris_state.c, flush_after_state_base_change), or data
     * from before a conditional end. */
    emit_flush(builder);
    emit_invalidate(builder, ALL_CACHES);
    emit_vfe_state(builder, vectors);

    /* MEDIA_VFE_STATE partitions the URB anew, and the CURBE and the interface descriptors live there, so
     * both are loaded again. Mesa's iris_upload_compute_state does the same. */
    if (builder->curbe_bytes)
        hal_emit(builder, curbe_load, .bytes = builder->curbe_bytes, .offset = builder->curbe_start);
    hal_emit(builder, descriptor_load, .bytes = builder->task->kernel_count * GEN_INTERFACE_DESCRIPTOR_BYTES,
             .offset = builder->descriptors_start);
}

/* The sampler and the constant cache do not see writes through the data port, hence the invalidations (Mesa,
 * iris_pipe_control.c, iris_memory_barrier). */
void hal_emit_sync(struct hal_builder *builder)
{
    emit_flush(builder);
    emit_invalidate(builder, DATA_CACHES);
}

static void emit_batch_end_workarounds(struct hal_builder *builder)
{
    /* The media state and the indirect state pointers refer to memory that may be gone when the context next
     * runs, which would cause a page fault. So they are cleared, as in Intel's runtime (media-driver,
     * cm_hal_g9.cpp, SubmitCommands). The caller has just flushed the HDC. */
    if (needs_workaround(builder, GEN_WA_CLEAR_MEDIA_STATE))
        hal_emit(builder, pipe_control, STALL_AND_FLUSH, .media_state_clear = true,
                 .indirect_state_disable = true);
    /* After that, a MEDIA_VFE_STATE with any values must come before a command that can be preempted (Skylake
     * PRM vol. 16, workaround 0245; media-driver's WaSendDummyVFEafterPipelineSelect). */
    if (needs_workaround(builder, GEN_WA_DUMMY_VFE_STATE))
        hal_emit(builder, vfe_state, .urb_entries = 1, .threads_minus_1 = builder->hal->limits.threads - 1,
                 .urb_entry_regs = DUMMY_URB_ENTRY_REGS);
    /* MEDIA_STATE_FLUSH must come right before MI_BATCH_BUFFER_END (Skylake PRM vol. 16, workarounds 0249 and
     * 0750; media-driver's WaAddMediaStateFlushCmd). */
    if (needs_workaround(builder, GEN_WA_MEDIA_STATE_FLUSH))
        hal_emit_media_flush(builder);
    builder->vfe_vectors = NULL;
}

/* If the condition fails, no later command runs. So the end timestamp and the workarounds for a batch's end
 * come first. If it holds, the timestamp is erased again: otherwise a later hang would pass for a finished
 * batch. */
void hal_emit_conditional_end(struct hal_builder *builder, const struct hal_condition *condition)
{
    gem_exec_list_add(&builder->batch->exec_list, condition->bo, /*write=*/false);
    /* The next kernel loads the CURBE and the descriptors again. hal_ensure_vfe_state() will by then have no
     * record of the earlier threads, so the flush that it would emit for them comes here. */
    hal_emit_media_flush(builder);
    emit_flush_and_write(builder, offsetof(struct hal_timestamps, end), GEN_POST_SYNC_TIMESTAMP);
    emit_batch_end_workarounds(builder);
    hal_emit(builder, conditional_end, .compare_enable = true, .compare = condition->compare,
             .masked = condition->masked, .value = condition->value,
             .address = condition->bo->address + condition->offset);
    emit_flush_and_write(builder, offsetof(struct hal_timestamps, end), GEN_POST_SYNC_DATA);
}

void hal_end_part(struct hal_builder *builder, bool is_last)
{
    size_t offset = offsetof(struct hal_timestamps, end);
    if (!is_last) {
        uint32_t part = builder->batch->part_count - 1;
        atomic_init(&builder->batch->timestamps->part_ends[part], HAL_TIMESTAMP_UNWRITTEN);
        offset = offsetof(struct hal_timestamps, part_ends) + part * sizeof(uint64_t);
    }
    emit_flush_and_write(builder, offset, GEN_POST_SYNC_TIMESTAMP);
    emit_batch_end_workarounds(builder);
    hal_emit(builder, batch_end, 0);
    /* A batch buffer starts and ends on a qword (Skylake PRM vol. 3, "Instruction Batch Buffers"). */
    if ((uintptr_t)builder->cursor % sizeof(uint64_t))
        hal_emit(builder, noop, 0);
}
