/* The software scoreboard, which replaces the hardware's from Gen11 on. It is a 2D surface with a dword for
 * each thread, in which bit i says that the thread must wait for its neighbour at dependency vector i. The
 * kernel does the rest: a thread polls its own dword until that is 0, and when it is done clears its bit in
 * the dwords of the threads that depend on it. A run thus uses the surface up, and each batch gets a new one.
 *
 * The format is that of Intel's runtime (media-driver, cm_thread_space_rt.cpp, InitSwScoreBoard). */
#include "hal/builder.h"

#include <errno.h>
#include <stdlib.h>

/* Only while the surface is being filled: marks the threads that come earlier in the order. */
#define STARTED (1u << 31)
enum { PITCH_ALIGNMENT = 64 };

/* Some patterns have vectors to neighbours that start later. Waiting for one could deadlock, so a thread
 * waits only for those that start before it, as with the hardware's scoreboard. The order of an application's
 * own walking parameters is not known here, so it is trusted to start all neighbours in time. */
static uint32_t wait_mask(const struct hal_space *space, const uint32_t *board, size_t pitch_dwords,
                          struct hal_position at)
{
    const struct hal_vectors *vectors = hal_space_vectors(space);
    uint32_t mask = 0;
    for (uint32_t i = 0; i < vectors->count; i++) {
        /* A negative coordinate wraps around, and so lies outside too. */
        uint32_t x = (uint32_t)(at.x + vectors->at[i].x);
        uint32_t y = (uint32_t)(at.y + vectors->at[i].y);
        if (x >= space->width || y >= space->height)
            continue;
        bool starts_earlier = space->walker_dwords || (board[y * pitch_dwords + x] & STARTED);
        if (starts_earlier)
            mask |= 1u << i;
    }
    return space->cells ? mask & space->cells[hal_position_index(space, at)].mask : mask;
}

/* Relies on a new buffer object being all zero. */
static int write_wait_masks(const struct hal_plan *plans, const struct hal_binding *binding,
                            struct error *error)
{
    const struct hal_space *space = plans->space;
    struct hal_ordered_position *order = hal_space_order(space);
    if (!order)
        return error_code(error, -ENOMEM, "out of memory");

    uint8_t *memory;
    int result = gem_bo_begin_access(binding->bo, 0, binding->bo->size, GEM_ACCESS_WRITE, &memory, error);
    if (!result) {
        uint32_t *board = (uint32_t *)memory;
        size_t pitch_dwords = binding->pitch_bytes / sizeof *board;
        for (uint32_t i = 0; i < plans->positions; i++) {
            struct hal_position at = order[i].at;
            if (hal_owner_of(plans, plans->merged_count, hal_position_index(space, at)))
                board[at.y * pitch_dwords + at.x] = wait_mask(space, board, pitch_dwords, at) | STARTED;
        }
        for (size_t i = 0; i < pitch_dwords * space->height; i++)
            board[i] &= ~STARTED;
        gem_bo_end_access(binding->bo, 0, binding->bo->size, GEM_ACCESS_WRITE);
    }
    free(order);
    return result;
}

int hal_create_software_scoreboard(struct hal_builder *builder, const struct hal_plan *plans,
                                   struct hal_binding *binding)
{
    /* A kernel that polls needs the surface even when it has nothing to wait for, or no thread space. */
    const struct hal_space *space = plans->space;
    uint32_t width = space ? space->width : 1;
    uint32_t height = space ? space->height : 1;
    *binding = (struct hal_binding){.type = HAL_SURFACE_IMAGE_2D,
                                    .format = GEN_FORMAT_R32_SINT,
                                    .width = width,
                                    .height = height,
                                    .pitch_bytes = ALIGN_UP(width * HAL_DWORD_BYTES, PITCH_ALIGNMENT),
                                    .write = true};
    int result = gem_bo_create(builder->hal->device, (uint64_t)binding->pitch_bytes * height, GEM_ZONE_DATA,
                               &binding->bo, builder->error);
    if (result)
        return result;
    gem_exec_list_add(&builder->batch->exec_list, binding->bo, /*write=*/true);
    gem_bo_unref(binding->bo);
    bool has_dependencies = space && hal_plan_vectors(plans)->count;
    return has_dependencies ? write_wait_masks(plans, binding, builder->error) : 0;
}
