/* Threads that start one by one, each with a MEDIA_OBJECT command. */
#include "hal/builder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct gen_media_object hal_object_at(const struct hal_builder *builder, const struct hal_plan *plan,
                                      struct hal_position at, uint32_t *thread)
{
    const struct hal_space *space = plan->space;
    uint32_t position = at.y * space->width + at.x,
             mask = (uint32_t)low_bits(hal_space_vectors(space)->count);
    *thread = space->cells ? space->cells[position].thread : position;
    return (struct gen_media_object){.extra_dwords = plan->own_bytes / 4,
                                     .descriptor = (uint32_t)(plan - builder->plans),
                                     .use_scoreboard = mask != 0,
                                     .x = at.x,
                                     .y = at.y,
                                     .scoreboard_mask =
                                         space->cells ? mask & space->cells[position].mask : mask,
                                     .color = at.color};
}

void hal_emit_object(struct hal_builder *builder, const struct hal_plan *plan,
                     const struct gen_media_object *object, uint32_t thread)
{
    uint8_t *data = (uint8_t *)gen_pack_media_object(builder->gen->ver, builder->cursor, object);
    uint32_t shared_bytes = plan->shared_regs * HAL_REG_BYTES;
    memcpy(data, builder->batch->memory + builder->curbe + plan->curbe_offset + shared_bytes,
           plan->own_bytes);
    for (uint32_t i = 0; i < plan->kernel->thread_arg_count; i++) {
        const struct hal_thread_arg *arg = &plan->kernel->thread_args[i];
        memcpy(data + (arg->offset - HAL_REG_BYTES - shared_bytes),
               (const uint8_t *)arg->values + (size_t)thread * arg->size, arg->size);
    }
    builder->cursor = (uint32_t *)(data + plan->own_bytes);
}

int hal_emit_objects(struct hal_builder *builder, const struct hal_plan *plans)
{
    const struct hal_space *space = plans->space;
    struct hal_ranked *order = hal_space_order(space);
    if (!order)
        return error_code(builder->error, -ENOMEM, "out of memory");

    for (uint32_t i = 0; i < plans->positions; i++) {
        struct hal_position at = order[i].at;
        const struct hal_plan *plan = hal_plan_at(plans, plans->run, at.y * space->width + at.x);
        if (!plan)
            continue;
        uint32_t thread;
        struct gen_media_object object = hal_object_at(builder, plan, at, &thread);
        for (uint32_t color = 0; color < hal_space_colors(space); color++, object.color++)
            hal_emit_object(builder, plan, &object, thread);
    }
    free(order);
    hal_emit(builder, media_state_flush, 0);
    return 0;
}
