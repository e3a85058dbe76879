/* What threads find in their registers: the CURBE of CM kernels, and the indirect data of OpenCL ones. Both
 * hold the shared registers and then a block for each thread of a group. */
#include "hal/builder.h"

#include <string.h>

static void copy_padded(uint8_t *to, const struct hal_kernel *kernel, uint32_t bytes)
{
    if (kernel->payload_bytes)
        memcpy(to, kernel->payload, kernel->payload_bytes);
    memset(to + kernel->payload_bytes, 0, bytes - kernel->payload_bytes);
}

/* Cut short where the payload ends, since a kernel may declare less than the whole. */
static void put_input(uint8_t *payload, const struct hal_kernel *kernel, uint32_t offset, const void *value,
                      uint32_t size)
{
    uint32_t start = offset - HAL_REG_BYTES;
    if (start < kernel->payload_bytes)
        memcpy(payload + start, value, MIN(size, kernel->payload_bytes - start));
}

static void next_id(uint32_t id[static 3], const uint32_t size[static 3])
{
    for (unsigned axis = 0; axis < 3 && ++id[axis] == size[axis]; axis++)
        id[axis] = 0;
}

/* Each thread has a word for each lane: all x, then all y, then all z. */
static void write_lane_ids(const struct hal_plan *plan, uint16_t *blocks)
{
    const struct hal_kernel *kernel = plan->kernel;
    size_t axis_words = plan->own_bytes / 3 / sizeof *blocks;
    uint32_t id[3] = {0};
    for (uint32_t thread = 0; thread < plan->group_threads; thread++, blocks += 3 * axis_words)
        for (uint32_t lane = 0; lane < kernel->simd_size; lane++, next_id(id, kernel->groups->size))
            for (size_t axis = 0; axis < 3; axis++)
                blocks[axis * axis_words + lane] = (uint16_t)id[axis];
}

static void write_thread_ids(const struct hal_plan *plan, uint8_t *blocks)
{
    const struct hal_kernel *kernel = plan->kernel;
    uint32_t at = kernel->local_id_offset % HAL_REG_BYTES, id[3] = {0};
    for (size_t thread = 0; thread < plan->group_threads; thread++, next_id(id, kernel->groups->size)) {
        uint8_t *block = blocks + thread * plan->own_bytes;
        if (thread)
            memcpy(block, blocks, plan->own_bytes);
        memcpy(block + at, id, MIN(sizeof id, plan->own_bytes - at));
    }
}

static void write_scoreboard_inputs(const struct hal_plan *plan, uint8_t *payload)
{
    const struct hal_kernel *kernel = plan->kernel;
    const struct hal_vectors *vectors = hal_plan_vectors(plan);
    int8_t deltas[2][HAL_MAX_VECTORS] = {{0}};
    for (uint32_t i = 0; i < vectors->count; i++) {
        deltas[0][i] = vectors->at[i].x;
        deltas[1][i] = vectors->at[i].y;
    }
    uint32_t index = plan->table_entries - 1;
    put_input(payload, kernel, kernel->scoreboard_index_offset, &index, sizeof index);
    put_input(payload, kernel, kernel->vectors_offset, deltas, sizeof deltas);
    put_input(payload, kernel, kernel->vector_count_offset, &vectors->count, sizeof vectors->count);
}

void hal_write_payload(struct hal_builder *builder, struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    uint8_t *memory = builder->batch->memory;
    size_t shared_bytes = (size_t)plan->shared_regs * HAL_REG_BYTES;
    if (hal_is_opencl(kernel)) {
        plan->indirect_offset = hal_take_state(builder, plan->indirect_bytes);
        copy_padded(memory + plan->indirect_offset, kernel, plan->indirect_bytes);
        if (kernel->has_local_ids)
            write_lane_ids(plan, (uint16_t *)(memory + plan->indirect_offset + shared_bytes));
        return;
    }

    uint8_t *payload = memory + builder->curbe + plan->curbe_offset;
    copy_padded(payload, kernel, ALIGN_UP(kernel->payload_bytes, HAL_STATE_ALIGNMENT));
    if (kernel->scoreboard_index_offset || kernel->vectors_offset || kernel->vector_count_offset)
        write_scoreboard_inputs(plan, payload);
    if (kernel->groups && kernel->local_id_offset)
        write_thread_ids(plan, payload + shared_bytes);
}
