/* Builds a job's struct cuda_launch and the tables that it points to (see arguments.h). The compiler's reply
 * says what the kernel can reach, and only that is uploaded. A repeated task usually changes no table at
 * all. */
#include "vgpu/engines/cuda/arguments.h"

#include "gen/state.h"
#include "util/array.h"
#include "vgpu/engines/jit_client/kernel_cache.h"
#include "vgpu/units/access.h"

/* The granularity at which a table is compared with its shadow copy. */
enum { COMPARED_BYTES = 256 };

/* No function of the video sampler has a larger state for one index than a large convolver. */
enum { SCALER_TABLE_BYTES = UNIT_SAMPLER_COUNT * GEN_LARGE_CONVOLVER_BYTES };

static bool fail_out_of_memory(struct error *error)
{
    return error_set(error, "out of memory for a kernel's arguments");
}

static void empty_table(struct cuda_table *table, cuda_stream stream)
{
    if (table->gpu_memory)
        cuda.cuMemFreeAsync(table->gpu_memory, stream);
    free(table->copy);
    *table = (struct cuda_table){0};
}

static bool grow_table(struct cuda_table *table, size_t size, cuda_stream stream, struct error *error)
{
    size_t capacity = MAX(size, 2 * table->capacity);
    empty_table(table, stream);
    if (!(table->copy = malloc(capacity)))
        return fail_out_of_memory(error);
    if (!CUDA_CALL(error, cuMemAllocAsync, &table->gpu_memory, capacity, stream))
        return error_wrap(error, "cannot allocate a kernel's arguments on the %s", cuda.gpu_name);
    table->capacity = capacity;
    return true;
}

/* Makes a table hold `data`, with one transfer from the first change to the last. Returns its device pointer,
 * or NULL on failure. `size` must not be 0. */
static const void *upload_table(struct cuda_arguments *arguments, unsigned which, const void *data,
                                size_t size, struct error *error)
{
    struct cuda_table *table = &arguments->tables[which];
    if (arguments->must_not_wait && (size > table->capacity || size > CUDA_NONBLOCKING_COPY_BYTES))
        return NULL;
    if (size > table->capacity && !grow_table(table, size, arguments->stream, error))
        return NULL;
    size_t first = size, end = 0;
    for (size_t at = 0, next; at < size; at = next) {
        next = MIN(at + COMPARED_BYTES, size);
        if (next > table->size || memcmp(table->copy + at, (const uint8_t *)data + at, next - at) != 0) {
            first = MIN(first, at);
            end = next;
        }
    }
    if (first < end) {
        memcpy(table->copy + first, (const uint8_t *)data + first, end - first);
        if (!CUDA_CALL(error, cuMemcpyHtoDAsync, table->gpu_memory + first, table->copy + first, end - first,
                       arguments->stream)) {
            table->size = 0;
            return NULL;
        }
    }
    table->size = MAX(table->size, size);
    return table->gpu_memory;
}

static bool is_guarded(const struct vgpu_kernel *kernel, unsigned index)
{
    for (const struct jit_guard *guard = kernel->guards; guard < kernel->guards + kernel->reply->guard_count;
         guard++)
        if (guard->index == index && jit_guard_names_surface(guard))
            return true;
    return false;
}

static bool may_write(const struct cs_offload_job *job, unsigned binding)
{
    return job->kernel->reply->written_bindings[binding / 64] >> binding % 64 & 1;
}

/* The first binding from `index` on that the job may write, or UNIT_BINDING_COUNT. */
static unsigned next_written(const struct cs_offload_job *job, unsigned index)
{
    for (; index < UNIT_BINDING_COUNT; index = (index | 63) + 1) {
        uint64_t rest = job->kernel->reply->written_bindings[index / 64] >> index % 64;
        if (rest)
            return index + __builtin_ctzll(rest);
    }
    return UNIT_BINDING_COUNT;
}

static uint64_t offset_of(const struct cs_offload_job *job, const struct unit_surface *surface)
{
    return device_copy_offset(job->device_copies[surface->range], surface->base);
}

static uint8_t *make_resident(const struct cuda_arguments *arguments, struct cs_device_copy *device_copy,
                              uint64_t offset, uint64_t size, struct error *error)
{
    return !arguments->must_not_wait || device_copy_is_ready(device_copy, offset, size)
               ? device_copy_make_resident(device_copy, offset, size, error)
               : NULL;
}

/* Copies a binding, with a device pointer as its base. A surface in an object that has no device copy becomes
 * one that faults if a message reaches it. Inline code makes no such test, so for a surface that has a guard
 * this is an error at once. */
static bool put_surface(struct cuda_arguments *arguments, const struct cs_offload_job *job, unsigned index,
                        struct error *error)
{
    struct unit_surface *surface = memcpy(&arguments->bindings.surfaces[index],
                                          &job->dispatch->bindings->surfaces[index], sizeof *surface);
    if (!surface->base)
        return true;
    struct cs_device_copy *device_copy = job->device_copies[surface->range];
    if (device_copy) {
        surface->base =
            make_resident(arguments, device_copy, offset_of(job, surface), surface->size_bytes, error);
        return surface->base != NULL;
    }
    *surface = (struct unit_surface){.problem = UNIT_FAULT_SURFACE_MEMORY};
    return !is_guarded(job->kernel, index) ||
           error_set(error, "binding %u lies in memory that was mapped without VGPU_IOCTL_HOST_ACCESS",
                     index);
}

static bool put_surfaces(struct cuda_arguments *arguments, const struct cs_offload_job *job,
                         struct error *error)
{
    const struct vgpu_kernel *kernel = job->kernel;
    for (unsigned index = 0; kernel->reply->uses_any_surface && index < UNIT_BINDING_INCOHERENT; index++)
        if (!put_surface(arguments, job, index, error))
            return false;
    for (const struct jit_guard *guard = kernel->guards; guard < kernel->guards + kernel->reply->guard_count;
         guard++)
        if (jit_guard_names_surface(guard) && !put_surface(arguments, job, guard->index, error))
            return false;
    return true;
}

static bool holds_scaler_state(const struct cs_offload_job *job, const struct unit_range *range)
{
    return job->kernel->reply->uses_scaler_state &&
           job->dispatch->bindings->samplers[0].scaler_address - range->address < range->size_bytes;
}

/* An object that holds only commands and state has no device copy. The part of it that the video sampler can
 * read becomes a table, and a range of its own. */
static bool put_scaler_state(struct cuda_arguments *arguments, const struct cs_offload_job *job,
                             const struct unit_range *heap, struct unit_range *range, struct error *error)
{
    uint64_t address = job->dispatch->bindings->samplers[0].scaler_address, offset = address - heap->address;
    memset(range, 0, sizeof *range);
    range->address = address;
    range->size_bytes = MIN(heap->size_bytes - offset, SCALER_TABLE_BYTES);
    range->memory = (uint8_t *)upload_table(arguments, CUDA_TABLE_SCALER_STATE, heap->memory + offset,
                                            range->size_bytes, error);
    return range->memory != NULL;
}

/* A stateless message may reach any buffer object of the submission, so all must be resident. */
static bool put_ranges(struct cuda_arguments *arguments, const struct cs_offload_job *job,
                       struct error *error)
{
    const struct unit_bindings *host = job->dispatch->bindings;
    uint32_t count = 0;
    if (!ARRAY_RESERVE(arguments->ranges, arguments->range_capacity, host->range_count))
        return fail_out_of_memory(error);
    for (uint32_t i = 0; job->kernel->reply->uses_stateless && i < host->range_count; i++) {
        if (!job->device_copies[i]) {
            if (holds_scaler_state(job, &host->ranges[i]) &&
                !put_scaler_state(arguments, job, &host->ranges[i], &arguments->ranges[count++], error))
                return false;
            continue;
        }
        struct unit_range *range = memcpy(&arguments->ranges[count++], &host->ranges[i], sizeof *range);
        /* Stitched ranges become one, so that an element may lie on their seam. */
        for (; i + 1 < host->range_count && job->device_copies[i + 1] == job->device_copies[i] &&
               host->ranges[i + 1].writable == range->writable;
             i++)
            range->size_bytes += host->ranges[i + 1].size_bytes;
        range->adjacent_pages = 0;
        uint64_t offset = device_copy_offset(job->device_copies[i], range->memory);
        range->memory = make_resident(arguments, job->device_copies[i], offset, range->size_bytes, error);
        if (!range->memory)
            return false;
    }
    arguments->bindings.range_count = count;
    if (!count)
        return true;
    arguments->bindings.ranges =
        upload_table(arguments, CUDA_TABLE_RANGES, arguments->ranges, count * sizeof *host->ranges, error);
    return arguments->bindings.ranges != NULL;
}

/* Looks in the ranges that put_ranges() has made. */
static struct cuda_window find_window(const struct cuda_arguments *arguments,
                                      const struct cs_offload_job *job, const struct jit_guard *guard)
{
    struct cuda_window window = {0};
    if (guard->index == JIT_WINDOW_SCRATCH)
        window.address = arguments->bindings.general_base + (job->schedule->r0[VGPU_R0_THREAD_ID] & -1024u);
    else
        memcpy(&window.address, job->dispatch->shared.data + guard->index, sizeof window.address);
    uint64_t address = window.address & UNIT_ADDRESS_MASK;
    const struct unit_range *range =
        unit_search_ranges(arguments->ranges, arguments->bindings.range_count, address);
    if (range && (range->writable || guard->kind != JIT_GUARD_WRITTEN_WINDOW)) {
        window.memory = range->memory + (address - range->address);
        window.size_bytes = (uint32_t)MIN(range->size_bytes - (address - range->address), UINT32_MAX);
    }
    return window;
}

/* The slots follow the order of the guards, which is how the compiler numbers them. */
static void put_slots(const struct cuda_arguments *arguments, const struct cs_offload_job *job,
                      struct cuda_launch *launch)
{
    const struct jit_guard *guard = job->kernel->guards, *end = guard + job->kernel->reply->guard_count;
    for (unsigned count = 0; guard < end && count < CUDA_LAUNCH_SURFACES; guard++) {
        if (!jit_guard_has_slot(guard))
            continue;
        uint8_t *slot = (uint8_t *)launch + cuda_surface_offset(job->dispatch->shared.regs, count++);
        if (jit_guard_names_window(guard)) {
            struct cuda_window window = find_window(arguments, job, guard);
            memcpy(slot, &window, sizeof window);
        } else {
            const struct unit_surface *surface = &arguments->bindings.surfaces[guard->index];
            struct cuda_surface summary = {surface->base,   surface->size_bytes, surface->width,
                                           surface->height, surface->row_bytes,  surface->pitch_bytes};
            memcpy(slot, &summary, sizeof summary);
        }
    }
}

static bool put_bindings(struct cuda_arguments *arguments, const struct cs_offload_job *job,
                         struct cuda_launch *launch, struct error *error)
{
    const struct unit_bindings *host = job->dispatch->bindings;
    struct unit_bindings *bindings = &arguments->bindings;
    bindings->ver = host->ver;
    bindings->general_base = launch->general_base = host->general_base;
    bindings->local_bytes = launch->local_bytes = host->local_bytes;
    if (job->kernel->reply->uses_samplers)
        memcpy(bindings->samplers, host->samplers, sizeof host->samplers);
    if (!put_surfaces(arguments, job, error) || !put_ranges(arguments, job, error))
        return false;
    put_slots(arguments, job, launch);
    if (!job->kernel->reply->uses_bindings)
        return true;
    if (!(launch->bindings = upload_table(arguments, CUDA_TABLE_BINDINGS, bindings, sizeof *bindings, error)))
        return false;

    /* The padding is cleared too, since the table is compared as bytes. */
    struct jit_call call;
    memset(&call, 0, sizeof call);
    call.bindings = launch->bindings;
    call.has_barrier = job->dispatch->has_barrier;
    return (launch->call = upload_table(arguments, CUDA_TABLE_CALL, &call, sizeof call, error));
}

static bool put_payloads(struct cuda_arguments *arguments, const struct cs_offload_job *job,
                         struct cuda_launch *launch, struct error *error)
{
    const struct vgpu_dispatch *dispatch = job->dispatch;
    const struct cs_schedule *schedule = job->schedule;
    size_t shared_bytes = (size_t)dispatch->shared.regs * EU_REG_BYTES, last_own = 0;
    size_t own_bytes = (size_t)dispatch->own.regs * EU_REG_BYTES * dispatch->group_threads;
    for (size_t i = 0; own_bytes && i < schedule->line_count; i++)
        last_own = MAX(last_own, schedule->lines[i].own_offset);
    if (shared_bytes)
        memcpy(launch->rest, dispatch->shared.data, MIN(shared_bytes, CUDA_LAUNCH_PAYLOAD_BYTES));
    if (shared_bytes > CUDA_LAUNCH_PAYLOAD_BYTES) {
        launch->shared_payload =
            upload_table(arguments, CUDA_TABLE_SHARED_PAYLOAD, dispatch->shared.data, shared_bytes, error);
        if (!launch->shared_payload)
            return false;
    }
    if (!own_bytes)
        return true;
    launch->own_payloads =
        upload_table(arguments, CUDA_TABLE_OWN_PAYLOADS, schedule->own_data, last_own + own_bytes, error);
    return launch->own_payloads != NULL;
}

/* A schedule of one line is always a regular grid, and needs no table. */
static bool put_lines(struct cuda_arguments *arguments, const struct cs_schedule *schedule,
                      struct cuda_launch *launch, struct error *error)
{
    size_t count = schedule->line_count;
    if (count == 1)
        return true;
    if (!ARRAY_RESERVE(arguments->lines, arguments->line_capacity, count))
        return fail_out_of_memory(error);
    for (size_t i = 0; i < count; i++) {
        const struct cs_line *line = &schedule->lines[i];
        arguments->lines[i] =
            (struct cuda_line){line->first, line->position, line->step, line->own_offset, line->color};
    }
    launch->line_count = (uint32_t)count;
    return (launch->lines = upload_table(arguments, CUDA_TABLE_LINES, arguments->lines,
                                         count * sizeof *launch->lines, error));
}

bool cuda_arguments_put(struct cuda_arguments *arguments, const struct cs_offload_job *job,
                        struct cuda_launch *launch, struct error *error)
{
    const struct vgpu_dispatch *dispatch = job->dispatch;
    arguments->must_not_wait = dispatch->is_run_ahead;
    launch->thread_id_step = dispatch->thread_id_step;
    if (!put_bindings(arguments, job, launch, error) || !put_payloads(arguments, job, launch, error) ||
        !put_lines(arguments, job->schedule, launch, error))
        return false;
    launch->lane_masks = upload_table(arguments, CUDA_TABLE_LANE_MASKS, dispatch->lane_masks,
                                      dispatch->group_threads * sizeof *dispatch->lane_masks, error);
    return launch->lane_masks != NULL;
}

bool cuda_list_writes(const struct cs_offload_job *job, struct cuda_writes *writes, struct error *error)
{
    const struct unit_bindings *host = job->dispatch->bindings;
    bool writes_anywhere = may_write(job, UNIT_BINDING_STATELESS);
    writes->count = 0;
    if (!ARRAY_RESERVE(writes->items, writes->capacity, MAX(host->range_count, UNIT_BINDING_INCOHERENT)))
        return fail_out_of_memory(error);
    for (uint32_t i = 0; writes_anywhere && i < host->range_count; i++)
        if (job->device_copies[i] && host->ranges[i].writable)
            writes->items[writes->count++] = (struct cuda_write){
                job->device_copies[i], device_copy_offset(job->device_copies[i], host->ranges[i].memory),
                host->ranges[i].size_bytes};
    for (unsigned index = next_written(job, 0); !writes_anywhere && index < UNIT_BINDING_INCOHERENT;
         index = next_written(job, index + 1)) {
        const struct unit_surface *surface = &host->surfaces[index];
        if (surface->writable && job->device_copies[surface->range])
            writes->items[writes->count++] = (struct cuda_write){
                job->device_copies[surface->range], offset_of(job, surface), surface->size_bytes};
    }
    return true;
}

void cuda_arguments_finish(struct cuda_arguments *arguments)
{
    for (unsigned i = 0; i < CUDA_TABLE_COUNT; i++)
        empty_table(&arguments->tables[i], arguments->stream);
    free(arguments->ranges);
    free(arguments->lines);
}
