/* Starts threads one by one, each with a MEDIA_OBJECT command. That costs far more of the batch than a
 * walker, but the threads can come in any order, and each has its own kernel, scoreboard mask and inline
 * data. The inline data follows the command's fixed dwords, and reaches the thread in the registers after its
 * CURBE data. */
#include "hal/builder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct gen_media_object hal_media_object_at(const struct hal_builder *builder, const struct hal_plan *plan,
                                            struct hal_position at, uint32_t *thread)
{
    const struct hal_space *space = plan->space;
    uint32_t index = hal_position_index(space, at);
    const struct hal_cell *cell = space->cells ? &space->cells[index] : NULL;
    uint32_t all_vectors = (uint32_t)low_bits(hal_space_vectors(space)->count);
    *thread = cell ? cell->thread : index;
    return (struct gen_media_object){.extra_dwords = plan->per_thread_bytes / HAL_DWORD_BYTES,
                                     .descriptor = plan->descriptor,
                                     .use_scoreboard = all_vectors != 0,
                                     .x = at.x,
                                     .y = at.y,
                                     .scoreboard_mask = cell ? all_vectors & cell->mask : all_vectors,
                                     .color = at.color};
}

void hal_emit_media_object(struct hal_builder *builder, const struct hal_plan *plan,
                           const struct gen_media_object *object, uint32_t thread)
{
    uint8_t *inline_data = (uint8_t *)hal_pack(builder, media_object, builder->cursor, object);
    uint32_t cross_thread_bytes = plan->cross_thread_regs * HAL_REG_BYTES;

    /* First the constant arguments among the inline data, from the payload that payload.c wrote. */
    const uint8_t *payload = builder->batch->memory + builder->curbe_start + plan->curbe_offset;
    memcpy(inline_data, payload + cross_thread_bytes, plan->per_thread_bytes);

    uint32_t inline_data_offset = HAL_REG_BYTES + cross_thread_bytes; /* in the register file */
    for (uint32_t i = 0; i < plan->kernel->thread_arg_count; i++) {
        const struct hal_thread_arg *arg = &plan->kernel->thread_args[i];
        const uint8_t *value = (const uint8_t *)arg->values + (size_t)thread * arg->size;
        memcpy(inline_data + (arg->offset - inline_data_offset), value, arg->size);
    }
    builder->cursor = (uint32_t *)(inline_data + plan->per_thread_bytes);
}

int hal_emit_media_objects(struct hal_builder *builder, const struct hal_plan *plans)
{
    const struct hal_space *space = plans->space;
    struct hal_ordered_position *order = hal_space_order(space);
    if (!order)
        return error_code(builder->error, -ENOMEM, "out of memory");

    for (uint32_t i = 0; i < plans->positions; i++) {
        struct hal_position at = order[i].at;
        const struct hal_plan *plan = hal_owner_of(plans, plans->merged_count, hal_position_index(space, at));
        if (!plan)
            continue;
        uint32_t thread;
        struct gen_media_object object = hal_media_object_at(builder, plan, at, &thread);
        for (uint32_t color = 0; color < hal_space_colors(space); color++) {
            object.color = at.color + color;
            hal_emit_media_object(builder, plan, &object, thread);
        }
    }
    free(order);
    /* Intel's runtime ends the batch buffer of its MEDIA_OBJECTs with this on Gen8 and Gen9 (media-driver,
     * mhw_mi_generic.h, AddMiBatchBufferEnd). We do so on every generation. */
    hal_emit(builder, media_state_flush, 0);
    return 0;
}
