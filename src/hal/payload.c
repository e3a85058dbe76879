/* Writes a kernel's payload: what its threads find in their registers when they start. A CM kernel's goes
 * into the task's CURBE, and an OpenCL kernel's into the indirect data of its GPGPU_WALKER, as with Intel's
 * drivers. Both have the same layout in memory:
 *
 *     cross-thread data | per-thread data of the group's thread 0 | of thread 1 | ...
 *
 * The cross-thread data is the kernel's arguments, and the per-thread data holds the local ids, which
 * software has to supply on these generations. Per-thread arguments are added later, by media_object.c. */
#include "hal/builder.h"

#include <string.h>

/* Copies the kernel's arguments, and pads them with zeros to `bytes`. */
static void copy_arguments(uint8_t *to, const struct hal_kernel *kernel, uint32_t bytes)
{
    if (kernel->payload_bytes)
        memcpy(to, kernel->payload, kernel->payload_bytes);
    memset(to + kernel->payload_bytes, 0, bytes - kernel->payload_bytes);
}

/* Stores an input at its register file offset. It is cut short where the payload ends, since a kernel may
 * declare only a part of it. The offset 0, for none, wraps around and so stores nothing. */
static void put_input(uint8_t *payload, const struct hal_kernel *kernel, uint32_t offset, const void *value,
                      uint32_t size)
{
    uint32_t start = offset - HAL_REG_BYTES;
    if (start < kernel->payload_bytes)
        memcpy(payload + start, value, MIN(size, kernel->payload_bytes - start));
}

/* Counts through a group like an odometer: x fastest, and back to (0, 0, 0) after the last. */
static void advance_local_id(uint32_t id[static HAL_AXES], const uint32_t size[static HAL_AXES])
{
    for (unsigned axis = 0; axis < HAL_AXES; axis++) {
        id[axis]++;
        if (id[axis] != size[axis])
            return;
        id[axis] = 0;
    }
}

/* Each thread gets a word for each lane: all x, then all y, then all z. */
static void write_opencl_local_ids(const struct hal_plan *plan, uint16_t *per_thread_data)
{
    const struct hal_kernel *kernel = plan->kernel;
    size_t axis_words = plan->per_thread_bytes / HAL_AXES / sizeof *per_thread_data;
    uint32_t id[HAL_AXES] = {0};
    for (size_t thread = 0; thread < plan->group_threads; thread++) {
        uint16_t *words = per_thread_data + thread * HAL_AXES * axis_words;
        for (uint32_t lane = 0; lane < kernel->simd_size;) {
            /* Along a row only x changes. */
            uint32_t count = MIN(kernel->simd_size - lane, kernel->groups->size[0] - id[0]);
            for (uint32_t x = id[0], y = id[1], z = id[2]; x < id[0] + count; x++, lane++) {
                words[lane] = (uint16_t)x;
                words[axis_words + lane] = (uint16_t)y;
                words[2 * axis_words + lane] = (uint16_t)z;
            }
            id[0] += count - 1;
            advance_local_id(id, kernel->groups->size);
        }
    }
}

/* Each thread gets three dwords. Arguments may share their register or follow it; thread 0's data has them
 * already, and is copied for the others. */
static void write_cm_local_ids(const struct hal_plan *plan, uint8_t *per_thread_data)
{
    const struct hal_kernel *kernel = plan->kernel;
    uint32_t id_offset = kernel->local_id_offset % HAL_REG_BYTES;
    uint32_t id[HAL_AXES] = {0};
    for (size_t thread = 0; thread < plan->group_threads; thread++) {
        uint8_t *data = per_thread_data + thread * plan->per_thread_bytes;
        if (thread > 0)
            memcpy(data, per_thread_data, plan->per_thread_bytes);
        memcpy(data + id_offset, id, MIN(sizeof id, plan->per_thread_bytes - id_offset));
        advance_local_id(id, kernel->groups->size);
    }
}

/* The vectors are eight bytes of x and then eight of y (media-driver, cm_thread_space_rt.cpp,
 * ARG_KIND_GENERAL_DEPVEC). */
static void write_scoreboard_inputs(const struct hal_plan *plan, uint8_t *payload)
{
    const struct hal_kernel *kernel = plan->kernel;
    const struct hal_vectors *vectors = hal_plan_vectors(plan);
    struct {
        int8_t x[HAL_MAX_VECTORS], y[HAL_MAX_VECTORS];
    } deltas = {0};
    for (uint32_t i = 0; i < vectors->count; i++) {
        deltas.x[i] = vectors->at[i].x;
        deltas.y[i] = vectors->at[i].y;
    }
    uint32_t index = plan->scoreboard_binding;
    put_input(payload, kernel, kernel->scoreboard_index_offset, &index, sizeof index);
    put_input(payload, kernel, kernel->vectors_offset, &deltas, sizeof deltas);
    put_input(payload, kernel, kernel->vector_count_offset, &vectors->count, sizeof vectors->count);
}

static void write_implicit_args(struct hal_builder *builder, const struct hal_kernel *kernel,
                                uint8_t *payload)
{
    uint32_t offset = hal_alloc_state(builder, kernel->implicit_args_bytes);
    uint64_t address = builder->batch->bo->address + offset;
    memcpy(builder->batch->memory + offset, kernel->implicit_args, kernel->implicit_args_bytes);
    memcpy(payload + kernel->implicit_args_address_at, &address, sizeof address);
}

void hal_write_payload(struct hal_builder *builder, struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    uint8_t *memory = builder->batch->memory;
    size_t cross_thread_bytes = (size_t)plan->cross_thread_regs * HAL_REG_BYTES;
    if (hal_is_opencl(kernel)) {
        plan->indirect_offset = hal_alloc_state(builder, plan->indirect_bytes);
        uint8_t *indirect_data = memory + plan->indirect_offset;
        copy_arguments(indirect_data, kernel, plan->indirect_bytes);
        if (kernel->implicit_args)
            write_implicit_args(builder, kernel, indirect_data);
        if (kernel->has_local_ids)
            write_opencl_local_ids(plan, (uint16_t *)(indirect_data + cross_thread_bytes));
        return;
    }

    uint8_t *curbe_data = memory + builder->curbe_start + plan->curbe_offset;
    copy_arguments(curbe_data, kernel,
                   ALIGN_UP(MAX(kernel->payload_bytes, cross_thread_bytes), HAL_STATE_ALIGNMENT));
    if (kernel->scoreboard_index_offset || kernel->vectors_offset || kernel->vector_count_offset)
        write_scoreboard_inputs(plan, curbe_data);
    if (kernel->groups && kernel->local_id_offset)
        write_cm_local_ids(plan, curbe_data + cross_thread_bytes);
}
