/* The making of a batch. First a plan measures the task, then its state and commands are written.
 *
 * One object holds it all and is the base of the surface, dynamic and indirect heaps:
 *
 *     binding tables | CURBE | descriptors | each kernel's surfaces, samplers and indirect data | commands
 */
#pragma once

#include "hal/pattern.h"
#include "hal/private.h"

enum {
    HAL_STATE_ALIGNMENT = 64,
    HAL_SAMPLER_BYTES = GEN_SAMPLER_STATE_BYTES + HAL_STATE_ALIGNMENT, /* with its border colour */
};

enum hal_launch { HAL_LAUNCH_GROUPS, HAL_LAUNCH_WALKER, HAL_LAUNCH_OBJECTS };

struct hal_plan {
    const struct hal_kernel *kernel;
    enum hal_launch launch;
    const struct hal_space *space; /* the kernel's, or `rows` */
    struct hal_space rows;         /* that a count of threads fills; the last may be short */
    uint32_t positions;            /* in the space, less those that the last row lacks */
    uint32_t objects;
    uint32_t run; /* kernels from this one on that run as one; 0 for those after the first */

    /* A thread gets the shared registers and then its own, which are inline data or one of a group's blocks.
     */
    uint32_t shared_regs, own_bytes;
    uint32_t group_threads;
    uint32_t curbe_offset;
    uint32_t indirect_offset, indirect_bytes;

    uint32_t table_entries; /* of a kernel with a software scoreboard, the last is that */
};

struct hal_builder {
    struct hal *hal;
    const struct hal_task *task;
    const struct gen_info *gen;
    struct error *error;

    struct hal_plan plans[HAL_MAX_KERNELS];
    uint32_t table_bytes, curbe_bytes, kernel_state_bytes;
    uint64_t command_bytes;
    uint32_t list_objects;
    uint32_t urb_entries, urb_entry_regs;
    uint32_t scratch_bytes; /* per thread: 0 or a power of two */
    bool uses_local_memory;

    struct hal_batch *batch;
    uint64_t scratch_address;
    uint32_t state_end, curbe, descriptors; /* offsets */
    uint32_t *cursor;
    const struct hal_vectors *vectors; /* that the media pipeline has been given; NULL before its set-up */
};

#define hal_emit(builder, command, ...) \
    ((builder)->cursor =                \
         gen_pack_##command((builder)->gen->ver, (builder)->cursor, &(struct gen_##command){__VA_ARGS__}))

/* Returns an offset. */
static inline uint32_t hal_take_state(struct hal_builder *builder, uint32_t bytes)
{
    uint32_t offset = builder->state_end;
    builder->state_end += ALIGN_UP(bytes, HAL_STATE_ALIGNMENT);
    return offset;
}

static inline bool hal_is_opencl(const struct hal_kernel *kernel)
{
    return kernel->simd_size > 1;
}

static inline uint32_t hal_space_colors(const struct hal_space *space)
{
    return MAX(space->colors, 1);
}

static inline const struct hal_vectors *hal_plan_vectors(const struct hal_plan *plan)
{
    static const struct hal_vectors none;
    return plan->space ? hal_space_vectors(plan->space) : &none;
}

/* Of the `count` kernels from `plans` on, the one that runs a position; NULL for none. */
static inline const struct hal_plan *hal_plan_at(const struct hal_plan *plans, uint32_t count,
                                                 uint32_t position)
{
    const struct hal_cell *cells = plans->space->cells;
    for (uint32_t i = 0; i < count && position < plans->positions; i++)
        if (!cells || cells[position].owner == plans[i].kernel->owner)
            return &plans[i];
    return NULL;
}

/* plan.c */
int hal_plan_task(struct hal_builder *builder);

/* state.c */
int hal_write_state(struct hal_builder *builder);

/* payload.c */
void hal_write_payload(struct hal_builder *builder, struct hal_plan *plan);

/* scoreboard.c: the software scoreboard of the kernels that run as one from `plans` on, in the batch's list.
 */
int hal_make_scoreboard(struct hal_builder *builder, const struct hal_plan *plans,
                        struct hal_binding *binding);

/* pipeline.c. A part is one submission. */
void hal_begin_part(struct hal_builder *builder);
void hal_end_part(struct hal_builder *builder, bool is_last);
void hal_emit_sync(struct hal_builder *builder);
void hal_emit_condition(struct hal_builder *builder, const struct hal_condition *condition);
/* Sets up the media pipeline, unless it is so already. */
void hal_use_vectors(struct hal_builder *builder, const struct hal_vectors *vectors);

/* walker.c */
uint32_t hal_walker_group_threads(unsigned ver, const struct hal_plan *plan);
void hal_emit_media_walkers(struct hal_builder *builder, const struct hal_plan *plan);
void hal_emit_gpgpu_walker(struct hal_builder *builder, const struct hal_plan *plan);

/* objects.c */
/* The command for a position of the kernel, but for its colour. `thread` chooses the arguments. */
struct gen_media_object hal_object_at(const struct hal_builder *builder, const struct hal_plan *plan,
                                      struct hal_position at, uint32_t *thread);
void hal_emit_object(struct hal_builder *builder, const struct hal_plan *plan,
                     const struct gen_media_object *object, uint32_t thread);
int hal_emit_objects(struct hal_builder *builder, const struct hal_plan *plans);

/* hints.c: all parts of an interleaved task. */
int hal_emit_interleaved(struct hal_builder *builder);

/* dump.c */
void hal_dump_batch(const struct hal_builder *builder);
