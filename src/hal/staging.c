/* Staging: gives a kernel an aligned copy of each plane that its media block messages could not reach where
 * it lies (see gen_allows_media_blocks()), as with a pitch of 720 or a view that starts at x = 8. Sampled
 * NV12 whose chroma starts on an unsuitable row gets a copy of both planes, one right after the other.
 *
 * A kernel of our own, staging.asm, copies the plane in before the kernel's threads start, and back after
 * they have ended. That happens inside the batch, so the task keeps its place in every order, other drivers'
 * included. Kernels whose threads run together, being merged or interleaved, form a set that shares its
 * copies; any other kernel is a set of its own.
 *
 * Only the dwords that the kernel has changed are copied back, as a snapshot of the copy tells. A CM kernel's
 * surfaces all count as written, so an input would otherwise overwrite the results in a view that overlaps
 * it. */
#include "hal/builder.h"

#include "binaries/staging.inc"

#include <stdlib.h>
#include <string.h>

/* A plane of the application's memory, and its copy in the HAL's staging memory. */
struct hal_staged_plane {
    const struct hal_plan *set; /* the first kernel of those that share it */
    struct gem_bo *bo;
    uint64_t offset;
    uint32_t pitch_bytes, row_bytes, rows;
    bool write;
    uint32_t chroma_row;     /* the binding's; UINT32_MAX for NV12's chroma, so that none matches it */
    uint64_t copy_offset;    /* the snapshot of a written plane follows the copy */
    uint32_t descriptors[2]; /* by enum hal_staging_direction: the offset of that dispatch's descriptor */
};

/* The bindings, modes and arguments of staging.asm. */
enum { SOURCE, TARGET, SNAPSHOT };
_Static_assert(SNAPSHOT + 1 == HAL_STAGING_BINDINGS, "the size of its binding table");
enum copy_mode { COPY_ALL, COPY_ALL_AND_TAKE_SNAPSHOT, COPY_WHAT_DIFFERS_FROM_SNAPSHOT };
struct copy_arguments {
    uint32_t row_bytes, rows, threads, from_pitch, to_pitch, mode;
};

enum {
    BINDING_TABLE_BYTES = HAL_STATE_ALIGNMENT,
    MAX_BINDING_TABLE_BYTES = 64 << 10, /* of all tables together; see builder.h */
    /* A dispatch's CURBE follows its interface descriptor. */
    CURBE_OFFSET = HAL_STATE_ALIGNMENT,
    CURBE_BYTES = HAL_STATE_ALIGNMENT,
    DISPATCH_STATE_BYTES = CURBE_OFFSET + CURBE_BYTES + HAL_STAGING_BINDINGS * GEN_SURFACE_STATE_BYTES,
    DISPATCH_COMMAND_BYTES = 512, /* generous, with the flushes and the VFE state around it */
    STAGING_BOS = 2,              /* the code and the staging memory */
};

static bool needs_staging(const struct hal_kernel *kernel, const struct hal_binding *binding)
{
    if (binding->format == GEN_FORMAT_PLANAR_420_8)
        return binding->chroma_row % GEN_PLANAR_ROW_ALIGNMENT;
    if (binding->type == HAL_SURFACE_BUFFER || gen_allows_media_blocks(binding->pitch_bytes, binding->offset))
        return false;
    /* The images of cl_intel_subgroups' block functions are bound like any other. */
    bool is_plain_opencl_image =
        hal_is_opencl(kernel) && binding->type == HAL_SURFACE_IMAGE_2D && !binding->depth;
    return (binding->type == HAL_SURFACE_BLOCKS || is_plain_opencl_image) &&
           kernel->code->block_bindings[binding->index / 64] >> binding->index % 64 & 1;
}

/* In whole dwords, as media block messages see it. */
static uint32_t row_bytes_of(const struct hal_binding *binding)
{
    uint32_t unit = binding->type == HAL_SURFACE_BLOCKS ? 1 : gen_format_layout(binding->format)->pixel_bytes;
    return ALIGN_UP(binding->width * unit, HAL_DWORD_BYTES);
}

static uint64_t extent_bytes(uint32_t pitch_bytes, uint32_t row_bytes, uint32_t rows)
{
    return (uint64_t)(rows - 1) * pitch_bytes + row_bytes;
}

static uint32_t copy_pitch(const struct hal_staged_plane *plane)
{
    return ALIGN_UP(plane->row_bytes, GEN_MEDIA_BLOCK_PITCH_ALIGNMENT);
}

static uint64_t copy_bytes(const struct hal_staged_plane *plane)
{
    return (uint64_t)copy_pitch(plane) * plane->rows;
}

static const struct hal_plan *set_of(const struct hal_builder *builder, const struct hal_plan *plan)
{
    if (builder->task->hints.interleave)
        return builder->plans;
    while (!plan->merged_count)
        plan--;
    return plan;
}

/* Bindings with the same origin and pitch, such as the two fields of a frame, share a copy, and so see each
 * other's writes. It must hold them all, without reaching past the memory. NULL if there is no such plane. */
static struct hal_staged_plane *find_plane(const struct hal_builder *builder, const struct hal_plan *plan,
                                           const struct hal_binding *binding)
{
    const struct hal_plan *set = set_of(builder, plan);
    for (uint32_t i = 0; i < builder->staging.count; i++) {
        struct hal_staged_plane *plane = &builder->staging.planes[i];
        if (plane->set != set || plane->bo != binding->bo || plane->offset != binding->offset ||
            plane->pitch_bytes != binding->pitch_bytes || plane->chroma_row != binding->chroma_row)
            continue;
        if (plane->chroma_row &&
            (plane->row_bytes != row_bytes_of(binding) || plane->rows != binding->height))
            continue;
        uint64_t joint_bytes = extent_bytes(plane->pitch_bytes, MAX(plane->row_bytes, row_bytes_of(binding)),
                                            MAX(plane->rows, binding->height));
        if (plane->offset + joint_bytes <= plane->bo->size)
            return plane;
    }
    return NULL;
}

static struct hal_staged_plane *append_plane(struct hal_builder *builder, const struct hal_plan *plan,
                                             const struct hal_binding *binding)
{
    struct hal_staging *staging = &builder->staging;
    struct hal_staged_plane *planes = reallocarray(staging->planes, staging->count + 1, sizeof *planes);
    if (!planes)
        return NULL;
    staging->planes = planes;
    planes[staging->count] = (struct hal_staged_plane){.set = set_of(builder, plan),
                                                       .bo = binding->bo,
                                                       .offset = binding->offset,
                                                       .pitch_bytes = binding->pitch_bytes,
                                                       .row_bytes = row_bytes_of(binding),
                                                       .rows = binding->height,
                                                       .chroma_row = binding->chroma_row};
    return &planes[staging->count++];
}

/* Such a surface is only read, so no snapshot comes between the two copies. */
static bool add_nv12(struct hal_builder *builder, const struct hal_plan *plan, const struct hal_binding *luma)
{
    struct hal_binding chroma = *luma;
    chroma.offset += (uint64_t)luma->chroma_row * luma->pitch_bytes;
    chroma.height /= 2;
    chroma.chroma_row = UINT32_MAX;
    return append_plane(builder, plan, luma) && append_plane(builder, plan, &chroma);
}

/* Fails only for lack of memory. */
static bool add_binding(struct hal_builder *builder, const struct hal_plan *plan,
                        const struct hal_binding *binding)
{
    struct hal_staged_plane *plane = find_plane(builder, plan, binding);
    if (binding->chroma_row)
        return plane || add_nv12(builder, plan, binding);
    if (!plane && !(plane = append_plane(builder, plan, binding)))
        return false;
    plane->row_bytes = MAX(plane->row_bytes, row_bytes_of(binding));
    plane->rows = MAX(plane->rows, binding->height);
    plane->write |= binding->write;
    return true;
}

/* Sets run one after another, so each starts at the beginning of the staging memory. */
static void place_copies(struct hal_staging *staging)
{
    uint64_t end = 0;
    staging->memory_bytes = 0;
    staging->totals = (struct hal_copies){0};
    for (uint32_t i = 0; i < staging->count; i++) {
        struct hal_staged_plane *plane = &staging->planes[i];
        bool starts_set = i == 0 || plane->set != plane[-1].set;
        uint32_t directions = plane->write ? 2 : 1, buffers = plane->write ? 2 : 1;
        plane->copy_offset = starts_set ? 0 : end;
        end = plane->copy_offset + buffers * copy_bytes(plane);
        staging->memory_bytes = MAX(staging->memory_bytes, end);
        staging->totals.count += directions;
        staging->totals.bytes += (uint64_t)directions * plane->row_bytes * plane->rows;
    }
}

int hal_plan_staging(struct hal_builder *builder)
{
    for (uint32_t k = 0; k < builder->task->kernel_count; k++) {
        const struct hal_kernel *kernel = builder->plans[k].kernel;
        for (uint32_t i = 0; i < kernel->binding_count; i++) {
            const struct hal_binding *binding = &kernel->bindings[i];
            if (needs_staging(kernel, binding) && !add_binding(builder, &builder->plans[k], binding))
                return error_code(builder->error, -ENOMEM, "out of memory");
        }
    }
    if (!builder->staging.count)
        return 0;

    place_copies(&builder->staging);
    uint32_t dispatches = builder->staging.totals.count;
    uint32_t most = (MAX_BINDING_TABLE_BYTES - builder->binding_table_bytes) / BINDING_TABLE_BYTES;
    if (dispatches > most)
        return hal_refuse(builder, HAL_EXCESS_BINDINGS,
                          "planes whose pitch is not a multiple of %d need %u copies, beyond the limit of %u",
                          GEN_MEDIA_BLOCK_PITCH_ALIGNMENT, dispatches, most);
    builder->staging.tables_start = builder->binding_table_bytes;
    builder->binding_table_bytes += dispatches * BINDING_TABLE_BYTES;
    builder->kernel_state_bytes += dispatches * DISPATCH_STATE_BYTES;
    builder->command_bytes += (uint64_t)dispatches * DISPATCH_COMMAND_BYTES;
    builder->curbe_bytes = MAX(builder->curbe_bytes, CURBE_BYTES); /* for MEDIA_VFE_STATE to reserve */
    builder->bo_count += STAGING_BOS;
    return 0;
}

struct hal_binding hal_staged_binding(const struct hal_builder *builder, const struct hal_plan *plan,
                                      const struct hal_binding *binding)
{
    struct hal_binding staged = *binding;
    if (needs_staging(plan->kernel, binding)) {
        const struct hal_staged_plane *plane = find_plane(builder, plan, binding);
        staged.bo = builder->staging.memory;
        staged.offset = plane->copy_offset;
        staged.pitch_bytes = copy_pitch(plane);
        staged.chroma_row = plane->chroma_row ? plane->rows : 0;
    }
    return staged;
}

/* One launch of staging.asm, in the terms of the functions that write a kernel's descriptor and walker. */
struct dispatch {
    struct hal_groups groups;
    struct hal_space space;
    struct hal_kernel kernel;
    struct hal_plan plan;
};

/* It uses the task's own pipeline. The threads lie in one row, which every generation's walker can hold. */
static void describe_dispatch(const struct hal_builder *builder, const struct hal_staged_plane *plane,
                              struct dispatch *dispatch)
{
    uint32_t threads = MIN(plane->rows, HAL_ROW_THREADS);
    bool has_groups = hal_task_has_groups(builder->task);
    dispatch->groups = (struct hal_groups){.count = {threads, 1, 1}, .size = {1, 1, 1}};
    dispatch->space = (struct hal_space){.width = threads, .height = 1};
    dispatch->kernel = (struct hal_kernel){.code = builder->hal->staging_code, .groups = &dispatch->groups};
    dispatch->plan =
        (struct hal_plan){.kernel = &dispatch->kernel,
                          .launch = has_groups ? HAL_LAUNCH_GPGPU_WALKER : HAL_LAUNCH_MEDIA_WALKER,
                          .space = &dispatch->space,
                          .positions = threads,
                          .cross_thread_regs = 1,
                          .group_threads = 1};
}

static struct hal_binding raw_buffer(struct gem_bo *bo, uint64_t offset, uint64_t bytes, bool write)
{
    return (struct hal_binding){
        .type = HAL_SURFACE_BUFFER, .bo = bo, .offset = offset, .width = (uint32_t)bytes, .write = write};
}

static void write_dispatch_state(struct hal_builder *builder, struct hal_staged_plane *plane,
                                 enum hal_staging_direction direction, uint32_t table_offset)
{
    bool is_in = direction == HAL_STAGING_IN;
    struct gem_bo *memory = builder->staging.memory;
    uint64_t plane_bytes = extent_bytes(plane->pitch_bytes, plane->row_bytes, plane->rows);
    uint64_t used_bytes = extent_bytes(copy_pitch(plane), plane->row_bytes, plane->rows);
    uint64_t snapshot_offset = plane->copy_offset + (plane->write ? copy_bytes(plane) : 0);
    const struct hal_binding original = raw_buffer(plane->bo, plane->offset, plane_bytes, !is_in);
    const struct hal_binding copy = raw_buffer(memory, plane->copy_offset, used_bytes, /*write=*/true);
    const struct hal_binding snapshot = raw_buffer(memory, snapshot_offset, used_bytes, /*write=*/true);
    uint32_t *table = (uint32_t *)(builder->batch->memory + table_offset);
    table[SOURCE] = hal_write_surface_state(builder, is_in ? &original : &copy);
    table[TARGET] = hal_write_surface_state(builder, is_in ? &copy : &original);
    table[SNAPSHOT] = hal_write_surface_state(builder, &snapshot);

    struct dispatch dispatch;
    describe_dispatch(builder, plane, &dispatch);
    enum copy_mode mode_in = plane->write ? COPY_ALL_AND_TAKE_SNAPSHOT : COPY_ALL;
    const struct copy_arguments arguments = {.row_bytes = plane->row_bytes,
                                             .rows = plane->rows,
                                             .threads = dispatch.plan.positions,
                                             .from_pitch = is_in ? plane->pitch_bytes : copy_pitch(plane),
                                             .to_pitch = is_in ? copy_pitch(plane) : plane->pitch_bytes,
                                             .mode = is_in ? mode_in : COPY_WHAT_DIFFERS_FROM_SNAPSHOT};
    uint32_t offset = hal_alloc_state(builder, CURBE_OFFSET + CURBE_BYTES);
    hal_write_interface_descriptor(builder, &dispatch.plan, offset, table_offset, /*sampler_offset=*/0);
    uint8_t *curbe = builder->batch->memory + offset + CURBE_OFFSET;
    memset(curbe, 0, CURBE_BYTES);
    memcpy(curbe, &arguments, sizeof arguments);
    plane->descriptors[direction] = offset;
}

static int provide_code(struct hal_builder *builder)
{
    struct hal *hal = builder->hal;
    const struct staging_binary *binary = staging_binaries;
    while (binary->ver != builder->gen->ver)
        binary++;
    int result = 0;
    pthread_mutex_lock(&hal->lock);
    if (!hal->staging_code)
        result =
            hal_code_create(hal, "staging", binary->code, binary->size, &hal->staging_code, builder->error);
    pthread_mutex_unlock(&hal->lock);
    if (!result)
        gem_exec_list_add(&builder->batch->exec_list, hal->staging_code->bo, /*write=*/false);
    return result;
}

int hal_write_staging_state(struct hal_builder *builder)
{
    struct hal_staging *staging = &builder->staging;
    int result = provide_code(builder);
    if (!result)
        result = hal_provide_shared_memory(builder, &builder->hal->staging_memory, staging->memory_bytes,
                                           &staging->memory);
    if (result)
        return result;
    uint32_t table_offset = staging->tables_start;
    for (uint32_t i = 0; i < staging->count; i++) {
        struct hal_staged_plane *plane = &staging->planes[i];
        write_dispatch_state(builder, plane, HAL_STAGING_IN, table_offset);
        table_offset += BINDING_TABLE_BYTES;
        if (plane->write) {
            write_dispatch_state(builder, plane, HAL_STAGING_OUT, table_offset);
            table_offset += BINDING_TABLE_BYTES;
        }
    }
    builder->batch->staging_copies = staging->totals;
    return 0;
}

/* Each dispatch loads a CURBE and a descriptor of its own, after the flush that hal_ensure_vfe_state()
 * explains. A table of descriptors holds only 64, and a task may need more copies. */
static void emit_dispatch(struct hal_builder *builder, const struct hal_staged_plane *plane,
                          enum hal_staging_direction direction)
{
    struct dispatch dispatch;
    describe_dispatch(builder, plane, &dispatch);
    uint32_t offset = plane->descriptors[direction];
    hal_emit_media_flush(builder);
    hal_emit(builder, curbe_load, .bytes = CURBE_BYTES, .offset = offset + CURBE_OFFSET);
    hal_emit(builder, descriptor_load, .bytes = GEN_INTERFACE_DESCRIPTOR_BYTES, .offset = offset);
    if (dispatch.plan.launch == HAL_LAUNCH_GPGPU_WALKER)
        hal_emit_gpgpu_walker(builder, &dispatch.plan);
    else
        hal_emit_media_walkers(builder, &dispatch.plan);
}

void hal_emit_staging(struct hal_builder *builder, const struct hal_plan *set,
                      enum hal_staging_direction direction)
{
    static const struct hal_vectors no_dependencies;
    bool has_begun = false;
    for (uint32_t i = 0; i < builder->staging.count; i++) {
        const struct hal_staged_plane *plane = &builder->staging.planes[i];
        if (plane->set != set || (direction == HAL_STAGING_OUT && !plane->write))
            continue;
        if (!has_begun) {
            hal_emit_sync(builder);
            hal_ensure_vfe_state(builder, &no_dependencies);
            has_begun = true;
        }
        emit_dispatch(builder, plane, direction);
    }
    if (!has_begun)
        return;
    /* The next kernel needs the task's CURBE and descriptors again, which come with a new VFE state. */
    hal_emit_media_flush(builder);
    hal_emit_sync(builder);
    builder->vfe_vectors = NULL;
}
