/* The software scoreboard of Gen11 and later: a surface with a dword for each thread, in which bit i says
 * that it must wait for the thread at vector i. A kernel polls its own dword until that is 0, and when it is
 * done clears its bit in those of the threads that depend on it. */
#include "hal/builder.h"

#include <errno.h>
#include <stdlib.h>

#define STARTED (1u << 31)
enum { PITCH_ALIGNMENT = 64 };

/* A thread waits only for those that start before it, as with the hardware's scoreboard. A walk of the
 * caller's own is trusted to start them all in time. */
static uint32_t mask_at(const struct hal_space *space, const uint32_t *board, size_t pitch,
                        struct hal_position at)
{
    const struct hal_vectors *vectors = hal_space_vectors(space);
    uint32_t mask = 0;
    for (uint32_t i = 0; i < vectors->count; i++) {
        uint32_t x = (uint32_t)(at.x + vectors->at[i].x), y = (uint32_t)(at.y + vectors->at[i].y);
        if (x < space->width && y < space->height && (space->walker_dwords || board[y * pitch + x] & STARTED))
            mask |= 1u << i;
    }
    return space->cells ? mask & space->cells[at.y * space->width + at.x].mask : mask;
}

static int fill(const struct hal_plan *plans, const struct hal_binding *binding, struct error *error)
{
    const struct hal_space *space = plans->space;
    struct hal_ranked *order = hal_space_order(space);
    if (!order)
        return error_code(error, -ENOMEM, "out of memory");

    uint8_t *memory;
    int result = gem_bo_begin_access(binding->bo, 0, binding->bo->size, GEM_ACCESS_WRITE, &memory, error);
    if (!result) {
        uint32_t *board = (uint32_t *)memory;
        size_t pitch = binding->pitch_bytes / sizeof *board;
        for (uint32_t i = 0; i < plans->positions; i++) {
            struct hal_position at = order[i].at;
            if (hal_plan_at(plans, plans->run, at.y * space->width + at.x))
                board[at.y * pitch + at.x] = mask_at(space, board, pitch, at) | STARTED;
        }
        for (size_t i = 0; i < pitch * space->height; i++)
            board[i] &= ~STARTED;
        gem_bo_end_access(binding->bo, 0, binding->bo->size, GEM_ACCESS_WRITE);
    }
    free(order);
    return result;
}

int hal_make_scoreboard(struct hal_builder *builder, const struct hal_plan *plans,
                        struct hal_binding *binding)
{
    const struct hal_space *space = plans->space;
    uint32_t width = space ? space->width : 1, height = space ? space->height : 1;
    *binding = (struct hal_binding){.type = HAL_SURFACE_IMAGE_2D,
                                    .format = GEN_FORMAT_R32_SINT,
                                    .width = width,
                                    .height = height,
                                    .pitch_bytes = ALIGN_UP(width * 4, PITCH_ALIGNMENT),
                                    .write = true};
    int result = gem_bo_create(builder->hal->device, (uint64_t)binding->pitch_bytes * height, GEM_ZONE_DATA,
                               &binding->bo, builder->error);
    if (result)
        return result;
    gem_list_add(&builder->batch->list, binding->bo, true);
    gem_bo_unref(binding->bo);
    return space && hal_plan_vectors(plans)->count ? fill(plans, binding, builder->error) : 0;
}
