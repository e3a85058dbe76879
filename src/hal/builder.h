/* What the files that write a batch share. A batch is built in three steps, which build.c drives:
 *
 *  1. plan.c checks the task, chooses the command that starts each kernel's threads, and measures the batch.
 *  2. state_heaps.c and payload.c write the state.
 *  3. pipeline.c, walker.c, media_object.c and interleave.c write the commands.
 *
 * In the few tasks that need copies of their surfaces, staging.c adds to each step.
 *
 * The writing steps check no bounds: they rely on the plan's sizes. A single buffer object holds everything,
 * and is the base of the surface state, dynamic state and indirect object heaps. An offset into any of these
 * heaps is therefore an offset into that object:
 *
 *     binding tables | CURBE | interface descriptors | each kernel's surface states, indirect data and
 *     sampler states | commands
 *
 * The binding tables come first because an interface descriptor can point to one only within the first 64 KiB
 * (Mesa, genxml/gen9.xml, INTERFACE_DESCRIPTOR_DATA). */
#pragma once

#include "gen/message.h"
#include "hal/pattern.h"
#include "hal/private.h"

#include <errno.h>

enum {
    HAL_DWORD_BYTES = 4,
    HAL_AXES = 3, /* x, y and z */
    /* What surface states and sampler states need (media-driver, mhw_state_heap.h). All state gets it. */
    HAL_STATE_ALIGNMENT = 64,
    HAL_SAMPLER_BYTES = GEN_SAMPLER_STATE_BYTES + HAL_STATE_ALIGNMENT, /* with its border colour */
    HAL_SAMPLER8X8_ALIGNMENT = 2048, /* of a table with such a state: MHW_SAMPLER_STATE_AVS_ALIGN_G9 */
    HAL_STAGING_BINDINGS = 3,        /* of the kernel that makes a staging copy */
};

/* The command that starts a kernel's threads. */
enum hal_launch { HAL_LAUNCH_GPGPU_WALKER, HAL_LAUNCH_MEDIA_WALKER, HAL_LAUNCH_MEDIA_OBJECTS };

/* How one kernel of the task is launched. */
struct hal_plan {
    const struct hal_kernel *kernel;
    enum hal_launch launch;
    uint32_t descriptor;             /* the index of its interface descriptor */
    const struct hal_space *space;   /* the kernel's, or `implicit_space`; NULL for a kernel with groups */
    struct hal_space implicit_space; /* the rows that a bare thread count fills; the last may be short */
    uint32_t positions;              /* width x height, or the bare thread count */
    uint32_t media_objects;          /* how many MEDIA_OBJECT commands the kernel takes */
    /* How many kernels, from this one on, are merged in one space (see hal_space.cells). It is 1 for a kernel
     * on its own, and 0 for the later kernels of a merged set. */
    uint32_t merged_count;

    /* A payload has a cross-thread part, which is the same for all threads, and a per-thread part. The latter
     * is a MEDIA_OBJECT's inline data, or holds the local ids of one thread of a group. */
    uint32_t cross_thread_regs, per_thread_bytes;
    uint32_t group_threads;                   /* hardware threads in a thread group; 1 without groups */
    uint32_t curbe_offset;                    /* CM: where its payload lies in the task's CURBE, in bytes */
    uint32_t indirect_offset, indirect_bytes; /* OpenCL: its payload, as GPGPU_WALKER's indirect data */

    uint32_t binding_table_entries;
    uint32_t scoreboard_binding; /* the index of its software scoreboard, if it has one */
};

/* The planes that a task's kernels get copies of; see staging.c. With a count of 0 the rest is unset. */
struct hal_staging {
    struct hal_staged_plane *planes; /* owned, and NULL for none */
    uint32_t count;
    struct hal_copies totals;
    uint64_t memory_bytes;
    struct gem_bo *memory; /* the batch's exec list holds it */
    uint32_t tables_start; /* of the copies' binding tables, which follow the kernels' */
};

struct hal_builder {
    struct hal *hal;
    const struct hal_task *task;
    const struct gen_info *gen;
    struct error *error;
    enum hal_excess *excess;

    /* Set by hal_plan_task(). */
    struct hal_plan plans[HAL_MAX_KERNELS];
    uint32_t binding_table_bytes, curbe_bytes;
    uint32_t kernel_state_bytes; /* at most: surface states, indirect data and sampler states */
    uint64_t command_bytes;      /* at most */
    uint32_t bo_count;           /* at most: the buffer objects that the task adds to the exec list */
    uint32_t urb_entries, urb_entry_regs; /* for MEDIA_VFE_STATE */
    uint32_t scratch_bytes;               /* per thread: 0, or a power of two from 1 KiB */
    bool uses_local_memory;
    bool has_unaligned_bindings; /* without one, no plane needs staging */
    struct hal_staging staging;

    /* Set while the batch is written. Offsets count bytes from the start of its memory. */
    struct hal_batch *batch;
    uint64_t scratch_address;
    uint32_t curbe_start, descriptors_start;
    uint32_t state_end; /* the offset for the next piece of state; in the end, that of the commands */
    uint32_t *cursor;   /* where the next command goes */
    /* The dependency vectors of the MEDIA_VFE_STATE in force; NULL when there is none. */
    const struct hal_vectors *vfe_vectors;
    struct gen_misfit misfit; /* fails the task once the batch is written */
};

/* Refuses a task that is past a limit. Takes a printf-style message, and gives -E2BIG. */
#define hal_refuse(builder, what, ...) \
    (*(builder)->excess = (what), error_code((builder)->error, -E2BIG, __VA_ARGS__))

/* Refuses a task with a value that does not fit its field, and gives -EINVAL. */
int hal_refuse_misfit(struct hal_builder *builder, struct gen_misfit misfit);

/* Packs a command or a piece of state from a pointer to its struct. For a command it gives the end. */
#define hal_pack(builder, layout, out, ...) \
    gen_try_pack_##layout((builder)->gen->ver, out, __VA_ARGS__, &(builder)->misfit)

/* Appends a command of gen/commands.h. The further arguments are designated initializers for its fields. */
#define hal_emit(builder, command, ...) \
    ((builder)->cursor = hal_pack(builder, command, (builder)->cursor, &(struct gen_##command){__VA_ARGS__}))

/* Reserves room for a piece of state, and returns its offset. The memory is not cleared. */
static inline uint32_t hal_alloc_state(struct hal_builder *builder, uint32_t bytes)
{
    uint32_t offset = builder->state_end;
    builder->state_end += ALIGN_UP(bytes, HAL_STATE_ALIGNMENT);
    return offset;
}

static inline uint32_t hal_sampler_table_bytes(const struct hal_kernel *kernel)
{
    uint32_t bytes = kernel->sampler_count * GEN_SAMPLER_STATE_BYTES;
    for (uint32_t i = 0; i < kernel->sampler8x8_count; i++)
        bytes = MAX(bytes, kernel->samplers8x8[i].offset + kernel->samplers8x8[i].bytes);
    return bytes;
}

static inline bool hal_is_opencl(const struct hal_kernel *kernel)
{
    return kernel->simd_size > 1;
}

/* A task with groups runs in the GPGPU pipeline, and any other in the media pipeline. */
static inline bool hal_task_has_groups(const struct hal_task *task)
{
    return task->kernels[0].groups != NULL;
}

static inline uint32_t hal_binding_table_bytes(const struct hal_plan *plan)
{
    return ALIGN_UP(plan->binding_table_entries * HAL_DWORD_BYTES, HAL_STATE_ALIGNMENT);
}

static inline uint32_t hal_space_colors(const struct hal_space *space)
{
    return MAX(space->colors, 1);
}

/* A position's index when the space is counted row by row. */
static inline uint32_t hal_position_index(const struct hal_space *space, struct hal_position at)
{
    return at.y * space->width + at.x;
}

/* The kernel's dependency vectors. Never NULL. */
static inline const struct hal_vectors *hal_plan_vectors(const struct hal_plan *plan)
{
    static const struct hal_vectors none;
    return plan->space ? hal_space_vectors(plan->space) : &none;
}

/* Which of `count` kernels with the same space has a thread at a position's index; NULL when none has. */
static inline const struct hal_plan *hal_owner_of(const struct hal_plan *plans, uint32_t count,
                                                  uint32_t index)
{
    if (index >= plans->positions)
        return NULL;
    const struct hal_cell *cells = plans->space->cells;
    for (uint32_t i = 0; i < count; i++)
        if (!cells || cells[index].owner == plans[i].kernel->owner)
            return &plans[i];
    return NULL;
}

static inline bool hal_owns_position(const struct hal_plan *plan, uint32_t index)
{
    return hal_owner_of(plan, 1, index) != NULL;
}

/* build.c: grows `*shared`, an object of the HAL that all batches use in turn, to at least `bytes`, and adds
 * it to the exec list, which keeps `*bo` alive. */
int hal_provide_shared_memory(struct hal_builder *builder, struct gem_bo **shared, uint64_t bytes,
                              struct gem_bo **bo);

/* plan.c */
int hal_plan_task(struct hal_builder *builder);

/* state_heaps.c: writes all state, and adds the buffer objects that it names to the exec list. */
int hal_write_state_heaps(struct hal_builder *builder);
/* Two pieces of that. The first returns the state's offset, which is what a binding table entry holds. */
uint32_t hal_write_surface_state(struct hal_builder *builder, const struct hal_binding *binding);
void hal_write_interface_descriptor(struct hal_builder *builder, const struct hal_plan *plan, uint32_t offset,
                                    uint32_t binding_table_offset, uint32_t sampler_offset);

/* staging.c: finds the planes that need a copy, and adds what the copies take to the plan's totals. */
int hal_plan_staging(struct hal_builder *builder);
/* These two serve a task that has such planes. The second gives what a kernel sees in place of a binding. */
int hal_write_staging_state(struct hal_builder *builder);
struct hal_binding hal_staged_binding(const struct hal_builder *builder, const struct hal_plan *plan,
                                      const struct hal_binding *binding);
/* Emits the copies, if any, of the merged or interleaved kernels that begin at `set`, between two syncs. */
enum hal_staging_direction { HAL_STAGING_IN, HAL_STAGING_OUT };
void hal_emit_staging(struct hal_builder *builder, const struct hal_plan *set,
                      enum hal_staging_direction direction);

/* payload.c: writes a kernel's part of the CURBE, or its indirect data, whose offset it stores in `plan`. */
void hal_write_payload(struct hal_builder *builder, struct hal_plan *plan);

/* software_scoreboard.c: creates the surface for the merged kernels that begin at `plans`, and describes it
 * in `binding`. The batch's exec list holds the only reference to it. */
int hal_create_software_scoreboard(struct hal_builder *builder, const struct hal_plan *plans,
                                   struct hal_binding *binding);

/* pipeline.c: the commands that open and close a part of the batch. */
void hal_begin_part(struct hal_builder *builder);
void hal_end_part(struct hal_builder *builder, bool is_last);
/* Waits until all earlier threads have been dispatched. */
void hal_emit_media_flush(struct hal_builder *builder);
/* Waits for all earlier threads, and makes their writes visible to later ones. */
void hal_emit_sync(struct hal_builder *builder);
/* Waits likewise, and then ends the batch unless the condition holds. */
void hal_emit_conditional_end(struct hal_builder *builder, const struct hal_condition *condition);
/* Emits MEDIA_VFE_STATE and loads the CURBE and the interface descriptors, unless that is in force already
 * with the same vectors. Must precede the commands that start threads. The builder keeps `vectors`. */
void hal_ensure_vfe_state(struct hal_builder *builder, const struct hal_vectors *vectors);

/* walker.c */
void hal_emit_media_walkers(struct hal_builder *builder, const struct hal_plan *plan);
void hal_emit_gpgpu_walker(struct hal_builder *builder, const struct hal_plan *plan);
/* Refuses walking parameters with a number that this generation's walker has too few bits for. */
int hal_check_walker_dwords(struct hal_builder *builder, const uint32_t *dwords);
/* The threads in the largest group that the media walker forms with the space's `group_select`. */
uint32_t hal_walker_group_threads(unsigned ver, const struct hal_plan *plan);

/* media_object.c: starts every thread of the merged kernels that begin at `plans`. */
int hal_emit_media_objects(struct hal_builder *builder, const struct hal_plan *plans);
/* The two steps of that for one thread, between which the caller may change fields. The first gives the
 * command for the position's first colour, and in `thread` the index of its per-thread arguments. */
struct gen_media_object hal_media_object_at(const struct hal_builder *builder, const struct hal_plan *plan,
                                            struct hal_position at, uint32_t *thread);
void hal_emit_media_object(struct hal_builder *builder, const struct hal_plan *plan,
                           const struct gen_media_object *object, uint32_t thread);

/* interleave.c: writes all commands of a task whose hints ask for interleaving. */
int hal_emit_interleaved(struct hal_builder *builder);

/* dump.c */
void hal_dump_batch(const struct hal_builder *builder);
