/* The steps that the three thread-starting commands have in common. cs_dispatch_begin() reads the interface
 * descriptor, finds the kernel's code and builds the r0 header. cs_dispatch_run() has the engine prepare the
 * kernel, and runs the schedule on the worker pool or hands it to an offloading engine.
 *
 * The descriptor's fields, and the heap that each of its pointers is relative to, are in the Broxton PRM,
 * volume 2c, INTERFACE_DESCRIPTOR_DATA. */
#include "vgpu/cs/private.h"
#include "vgpu/observer/observer.h"
#include "vgpu/units/access.h"
#include "vgpu/units/bind.h"

#include <string.h>

enum {
    R0_DESCRIPTOR_SHIFT = 4,
    SCRATCH_UNIT_BYTES = 1024,
    /* A binding table entry holds bits 31:6 of an offset (BINDING_TABLE_STATE in Mesa's gen9.xml). */
    SURFACE_STATE_ALIGNMENT = 64,
    MAX_PLANES = 3, /* of a YUV image */
    /* The video scaler's sampler states take 2 KiB each. */
    MAX_SAMPLER_TABLE_BYTES = UNIT_SAMPLER_COUNT * 2048,
    /* More zeros than any kernel runs through (see eu/program.c). */
    CODE_END_BYTES = 256,
};

/* The dispatch that an engine's callbacks get is always the member of a struct cs. */
static struct cs *streamer_of(const struct vgpu_dispatch *dispatch)
{
    return (struct cs *)((const char *)dispatch - offsetof(struct cs, dispatch));
}

/* Follows one entry of the binding table to its surface state. An entry outside the submission's memory
 * leaves the index unbound, which is a fault only if a thread uses it. */
static void bind_surface(const struct vgpu_dispatch *dispatch, unsigned index)
{
    struct cs *cs = streamer_of(dispatch);
    uint64_t base = cs->state->surface.base;
    uint64_t address = base + cs->descriptor.binding_table_offset + index * 4ull;
    const struct unit_range *range = unit_find_range(&cs->bindings, address);
    if (!range) {
        unit_unbind_surface(&cs->bindings, index);
        return;
    }
    uint32_t entry;
    memcpy(&entry, range->memory + (address - range->address), sizeof entry);
    uint64_t state_address = base + entry - entry % SURFACE_STATE_ALIGNMENT;
    struct unit_surface *surface = &cs->bindings.surfaces[index];
    /* A table does not record its length, so an engine that binds every index reads on past its end. Most of
     * what it finds there is zeros, or leads nowhere. */
    if (cs->last_decoded && state_address == cs->last_decoded_address) {
        *surface = *cs->last_decoded;
        return;
    }
    if (!unit_find_range(&cs->bindings, state_address)) {
        unit_unbind_surface(&cs->bindings, index);
        return;
    }
    unit_bind_surface(&cs->bindings, index, state_address);
    cs->last_decoded = surface;
    cs->last_decoded_address = state_address;
    if (!surface->base)
        return;
    range = &cs->bindings.ranges[surface->range];
    uint64_t end = (uint64_t)(surface->base - range->memory) + surface->size_bytes;
    if (end > range->size_bytes)
        surface->writable &= cs_stitch(cs, range, end);
}

static void bind_samplers(const struct vgpu_dispatch *dispatch)
{
    struct cs *cs = streamer_of(dispatch);
    const struct cs_heap *heap = &cs->state->dynamic;
    uint64_t offset = cs->descriptor.sampler_offset;
    const struct unit_range *range = unit_find_range(&cs->bindings, heap->base + offset);
    uint64_t table_end = heap->base + MIN(offset + MAX_SAMPLER_TABLE_BYTES, heap->size_bytes);
    if (range && table_end > range->address)
        cs_stitch(cs, range, table_end - range->address);
    unit_bind_samplers(&cs->bindings, heap->base, (uint32_t)offset);
}

static void copy_name(char *to, size_t size, const char *name)
{
    *(char *)mempcpy(to, name, strnlen(name, size - 1)) = '\0';
}

static void name_binding(const struct vgpu_dispatch *dispatch, unsigned index,
                         char name[VGPU_BINDING_NAME_BYTES])
{
    const struct vgpu_payload *payload = &dispatch->shared;
    const struct kernel_names *names = streamer_of(dispatch)->names;
    const char *found = kernel_names_binding(names, index);
    /* A CM kernel gets its binding table indexes as arguments, so look for a dword of the payload that holds
     * this one, and ask for that dword's name. The planes of an image take the indexes after its own. */
    for (unsigned plane = 0; plane < MAX_PLANES; plane++) {
        for (unsigned at = 0; !*found && at < payload->regs * EU_REG_BYTES; at += 4) {
            unsigned dword = (payload->first_reg * EU_REG_BYTES + at) / 4;
            if (unit_load(payload->data + at, 4) + plane == index)
                found = kernel_names_binding(names, KERNEL_DEBUG_TABLE_BINDINGS + dword);
        }
    }
    copy_name(name, VGPU_BINDING_NAME_BYTES, found);
}

static void excuse(const struct vgpu_dispatch *dispatch, uint64_t ns, bool awaiting_compiler)
{
    struct cs *cs = streamer_of(dispatch);
    cs_watchdog_postpone(&cs->watchdog, ns);
    if (awaiting_compiler)
        cs->status->compile_clock_ns += (int64_t)ns;
}

static uint8_t *written_bytes(const struct vgpu_dispatch *dispatch, uint32_t range)
{
    const struct cs_batch *batch = streamer_of(dispatch)->batch;
    return batch->written_bytes ? batch->written_bytes(batch, range) : NULL;
}

static bool ends_in_zeros(const struct unit_range *range)
{
    static const uint8_t zeros[CODE_END_BYTES];
    return !memcmp(range->memory + range->size_bytes - sizeof zeros, zeros, sizeof zeros);
}

/* How many bytes of code there may be at `offset` of a range, up to `limit`. Drivers put unrelated kernels in
 * adjacent objects, so the next object counts only if the code can reach the end of this one. */
static uint64_t stitch_code(struct cs *cs, const struct unit_range *range, uint64_t offset, uint64_t limit)
{
    uint64_t bytes = range->size_bytes - offset;
    for (const struct unit_range *last = range; bytes < limit && last->adjacent_pages && !ends_in_zeros(last);
         last++)
        bytes += last[1].size_bytes;
    cs_stitch(cs, range, offset + bytes);
    return bytes;
}

/* A descriptor says only where its kernel starts, so the code may extend to the end of the heap or of its
 * memory, whichever comes first. */
static bool find_code(struct cs *cs)
{
    const struct cs_heap *heap = &cs->state->instruction;
    uint64_t offset = cs->descriptor.kernel_offset;
    cs->dispatch.code = cs_read_heap(cs, heap, offset, 1, "the kernel");
    if (!cs->dispatch.code)
        return false;
    const struct unit_range *range = unit_find_range(&cs->bindings, heap->base + offset);
    uint64_t offset_in_range = (uint64_t)(cs->dispatch.code - range->memory);
    uint64_t heap_bytes = heap->size_bytes - offset;
    uint64_t mapped_bytes = stitch_code(cs, range, offset_in_range, heap_bytes);
    cs->dispatch.code_limit = MIN(heap_bytes, mapped_bytes);
    cs->location = (struct cs_location){
        .batch = cs->batch,
        .ver = cs->gen->ver,
        .pipeline = cs->state->pipeline,
        .range = (uint32_t)(range - cs->bindings.ranges),
        .offset = offset_in_range,
        .address = heap->base + offset,
    };
    kernel_names_release(cs->names);
    cs->names = cs_find_names(&cs->location);
    copy_name(cs->location.name, sizeof cs->location.name, cs->names ? cs->names->kernel : "");
    return true;
}

/* An earlier kernel may have written code or state on another device. The engine reads both straight from the
 * host's memory, so they are copied back first. */
static bool sync_state_to_host(struct cs *cs)
{
    const struct cs_state *state = cs->state;
    return cs_sync_to_host(cs, cs->location.address, cs->dispatch.code_limit) &&
           cs_sync_to_host(cs, state->surface.base, state->surface.size_bytes) &&
           cs_sync_to_host(cs, state->dynamic.base, state->dynamic.size_bytes);
}

/* The descriptor's Denorm Mode applies to single-precision floats only. Half and double precision always
 * start with denormals kept (INTERFACE_DESCRIPTOR_DATA, "Denorm Mode"). */
static uint32_t initial_cr0(const struct gen_descriptor *descriptor)
{
    return EU_CR0_KEEP_DF_DENORMALS | EU_CR0_KEEP_HF_DENORMALS |
           (descriptor->keep_denormals ? EU_CR0_KEEP_F_DENORMALS : 0) |
           descriptor->rounding << EU_CR0_ROUNDING_SHIFT;
}

bool cs_dispatch_begin(struct cs *cs, enum gen_pipeline pipeline, uint32_t index,
                       struct cs_schedule *schedule)
{
    const struct cs_state *state = cs->state;
    if (state->pipeline != pipeline)
        return error_set(cs->error, "PIPELINE_SELECT has not chosen the %s pipeline",
                         pipeline == GEN_PIPELINE_MEDIA ? "media" : "GPGPU");
    if (index >= state->descriptor_count)
        return error_set(cs->error, "it uses descriptor %u, but %u are loaded", index,
                         state->descriptor_count);

    if (!cs_accept(cs, gen_check_descriptor(cs->gen->ver, state->descriptors[index])))
        return false;
    cs->descriptor = gen_unpack_descriptor(cs->gen->ver, state->descriptors[index]);
    cs->dispatch = (struct vgpu_dispatch){
        .gen = cs->gen,
        .name = cs->location.name,
        .is_run_ahead = cs_is_ahead(cs),
        .optimizes_first = cs->batch->flags & VGPU_SETUP_OPTIMIZE_FIRST,
        .listener = cs->batch->listener,
        .excuse = excuse,
        .overlaps_earlier = cs->has_unsynced_dispatch,
        .cr0 = initial_cr0(&cs->descriptor),
        .group_threads = 1,
        /* From one thread to the next, both fields of r0.5 advance: the scratch offset and the id. */
        .thread_id_step = (SCRATCH_UNIT_BYTES << state->vfe.scratch_log2_kib) + 1,
        .lane_masks = {UINT32_MAX},
        .bindings = &cs->bindings,
        .bind_surface = bind_surface,
        .bind_samplers = bind_samplers,
        .name_binding = name_binding,
        .written_bytes = written_bytes,
        .stop = &cs->status->stop,
    };
    cs->bindings.general_base = state->general.base;
    cs->bindings.local_bytes = 0;
    cs_lines_clear(&cs->lines);
    cs->own_bytes = 0;
    /* The r0 header, as far as all threads share it:
     *
     *   r0.2  the index of the interface descriptor
     *   r0.3  the offset of the sampler states, and the size of a thread's scratch space
     *   r0.4  the offset of the binding table
     *   r0.5  the offset of the thread's scratch space in bits 31:10, and the thread's id (FFTID) below
     *
     * The schedule adds the position in r0.1, r0.6 and r0.7. Intel's compiler relies on the samplers' offset
     * and on both parts of r0.5 (IGC's visa/BuildIRImpl.cpp and TranslateSendLdStLegacy.cpp). The other
     * fields have not been checked against a source. */
    *schedule = (struct cs_schedule){
        .r0 = {[2] = index << R0_DESCRIPTOR_SHIFT,
               [3] = (uint32_t)cs->descriptor.sampler_offset | state->vfe.scratch_log2_kib,
               [4] = (uint32_t)cs->descriptor.binding_table_offset,
               [5] = (uint32_t)state->vfe.scratch_offset},
        .rows = 1,
        .layers = 1,
    };
    return find_code(cs) && sync_state_to_host(cs);
}

const uint8_t *cs_curbe(struct cs *cs, uint32_t regs)
{
    uint32_t first = regs ? cs->descriptor.curbe_offset_regs : 0;
    if ((first + regs) * EU_REG_BYTES <= cs->state->curbe_bytes)
        return cs->batch->context->curbe + (size_t)first * EU_REG_BYTES;
    error_set(cs->error, "the threads read %u bytes of the CURBE, but %u are loaded",
              (first + regs) * EU_REG_BYTES, cs->state->curbe_bytes);
    return NULL;
}

/* How many threads may be alive at once. Drivers size scratch space and private memory by the hardware's
 * number of threads, and kernels index both by thread id, so a higher id would reach past their ends. */
static uint32_t thread_ids(const struct cs *cs)
{
    return MIN(cs->state->vfe.threads_minus_1 + 1, cs->gen->thread_ids_per_slice);
}

/* Gives each worker a range of thread ids of its own, and lowers the number of workers if the ids run out. */
static void assign_thread_ids(struct cs *cs, struct cs_job *job)
{
    struct vgpu_dispatch *dispatch = &cs->dispatch;
    uint32_t ids = thread_ids(cs);
    uint32_t ids_per_worker = dispatch->group_threads;
    const struct vgpu_engine_ops *ops = job->engine->ops;
    job->needs_own_ids = ops->needs_own_ids && ops->needs_own_ids(job->kernel);
    job->resident_groups = MAX(ids / dispatch->group_threads, 1);
    job->worker_id_step = dispatch->thread_id_step;
    /* The threads of a group can share one id if each ends before the next starts, or does not use it. */
    bool may_share_id = !dispatch->has_barrier && !job->needs_own_ids;
    if (may_share_id && job->workers * ids_per_worker > ids) {
        ids_per_worker = 1;
        dispatch->thread_id_step = 0;
    }
    job->worker_id_step *= ids_per_worker;
    job->workers = CLAMP(ids / ids_per_worker, 1, job->workers);
}

/* Has the engine find or compile the kernel. Compiling does not count toward the batch's timeout, so the
 * deadline moves back by the time it takes. During run-ahead the watchdog keeps running, for the dispatches
 * in flight. */
static const struct vgpu_kernel *prepare(struct cs *cs)
{
    struct vgpu_engine *engine = cs->batch->engine;
    cs->last_decoded = NULL; /* even within a dispatch, since stitching moves surfaces */
    if (cs_only_compiles(cs) || cs_is_ahead(cs))
        return engine->ops->prepare(engine, &cs->dispatch, cs->error);
    uint64_t start = clock_now_ns();
    uint64_t deadline = cs_watchdog_set(&cs->watchdog, CLOCK_NEVER);
    _Atomic int64_t *clock = &cs->status->compile_clock_ns;
    int64_t earlier = atomic_load_explicit(clock, memory_order_relaxed);
    atomic_store_explicit(clock, earlier - (int64_t)start, memory_order_relaxed);
    const struct vgpu_kernel *kernel = engine->ops->prepare(engine, &cs->dispatch, cs->error);
    uint64_t spent = clock_now_ns() - start;
    atomic_store_explicit(clock, earlier + (int64_t)spent, memory_order_relaxed);
    if (deadline != CLOCK_NEVER)
        cs_watchdog_set(&cs->watchdog, deadline + spent);
    return kernel;
}

/* The engine binds its surfaces while it prepares, and only that shows which objects must be stitched.
 * Stitching moves them, so the engine then prepares once more. */
static const struct vgpu_kernel *prepare_stitched(struct cs *cs)
{
    if (cs->batch->device_copies)
        cs_stitch_host_pointers(cs);
    for (;;) {
        while (cs->stitching.has_new_seams)
            if (!cs_stitching_apply(cs) || !find_code(cs))
                return NULL;
        const struct vgpu_kernel *kernel = prepare(cs);
        if (!kernel || !cs->stitching.has_new_seams)
            return kernel;
    }
}

static bool offload(struct cs *cs, const struct cs_job *job)
{
    const struct cs_offload_job whole = {job->kernel, job->dispatch, job->schedule,
                                         cs_stitching_device_copies(cs), thread_ids(cs)};
    cs->fetch_range = NULL; /* the kernel may write commands */
    if (!cs_run_ahead_start(cs, &whole))
        return cs_fault_in_kernel(&cs->location, "", cs->fault);
    return true;
}

static bool run_on_workers(struct cs *cs, const struct cs_job *job, const struct cs_failure **failure)
{
    struct observer *observer = cs->dispatch.observer = cs->batch->observer;
    if (!observer)
        return cs_worker_pool_run(cs->pool, job, failure, cs->error);
    struct launch launch;
    cs_describe_launch(&cs->location, &cs->dispatch, &launch);
    observer_begin_dispatch(observer, &cs->dispatch, &launch);
    bool has_run = cs_worker_pool_run(cs->pool, job, failure, cs->error);
    observer_end_dispatch(observer);
    launch_finish(&launch);
    return has_run;
}

/* A finding may name any dispatch of its batch, so the report keeps them all. */
static bool add_to_report(struct cs *cs)
{
    /* Another driver cannot ask why its batch has failed. It would only stop, and hide the later findings. */
    bool may_fail = !(cs->batch->flags & VGPU_SETUP_PRINT);
    struct launch *launch = report_add_launch(cs->batch->report, may_fail, &cs->dispatch.number);
    if (!launch)
        return error_set(cs->error, "out of memory for the checker's report");
    cs_describe_launch(&cs->location, &cs->dispatch, launch);
    cs->dispatch.report = cs->batch->report;
    return true;
}

bool cs_dispatch_run(struct cs *cs, struct cs_schedule *schedule)
{
    const struct vgpu_dispatch *dispatch = &cs->dispatch;
    if (1 + dispatch->shared.regs + dispatch->own.regs > EU_GRF_COUNT)
        return error_set(cs->error, "a thread's payload of %u registers does not fit behind r0",
                         dispatch->shared.regs + dispatch->own.regs);

    /* The stop flag may have cut the walker's loops short, and it may be meant for an earlier batch. Fail, so
     * that the command is tried again when it is no longer ahead. */
    if (cs_is_ahead(cs) && cs->status->stop)
        return false;

    struct cs_job job = {.engine = cs->batch->engine,
                         .dispatch = dispatch,
                         .schedule = schedule,
                         .stop = &cs->status->stop,
                         .workers = cs->batch->jobs};
    bool is_checked = cs->batch->flags & VGPU_SETUP_CHECK && cs->batch->report && !cs_only_compiles(cs);
    if (is_checked && !add_to_report(cs))
        return false;
    job.kernel = prepare_stitched(cs);
    if (!job.kernel)
        return cs_fault_in_kernel(&cs->location, "", cs->fault);
    if (cs_only_compiles(cs) || !schedule->groups)
        return true;
    if (job.engine->offload)
        return offload(cs, &job);

    cs->has_unsynced_dispatch = true;
    unsigned spared = job.engine->ops->cores_to_spare ? job.engine->ops->cores_to_spare(job.kernel) : 0;
    if (spared && spared < cs_core_count())
        job.workers = MIN(job.workers, cs_core_count() - spared);
    assign_thread_ids(cs, &job);
    const struct cs_failure *failure;
    uint64_t start_ns = cs->batch->timeline ? clock_now_ns() : 0;
    if (!run_on_workers(cs, &job, &failure))
        return false;
    if (cs->batch->timeline)
        cs_trace_dispatch(&cs->location, schedule->groups, schedule->groups * dispatch->group_threads,
                          clock_now_ns() - start_ns, failure->outcome != VGPU_DONE || cs->status->stop);
    if (failure->outcome != VGPU_DONE)
        return cs_fault_in_thread(&cs->location, dispatch, schedule, failure, cs->fault);
    if (cs->status->stop)
        return cs_fault_timeout(&cs->location, cs->fault);
    cs->status->dispatches++;
    cs->status->threads += schedule->groups * dispatch->group_threads;
    return true;
}
