/* The two walkers, which start a whole space of threads with one command. */
#include "hal/builder.h"

#include <stdlib.h>
#include <string.h>

enum { CUSTOM_FIRST_DWORD = 5, CM_LANES = 32 };

enum group_select { GROUP_COLORS = 1, GROUP_INNER_LOOP, GROUP_MIDDLE_LOOP, GROUP_BLOCK };

/* One block, walked in rows. A second pass of the global loop falls outside; Intel's drivers ask for it too.
 */
static struct gen_media_walker rows_of(uint32_t width, uint32_t height)
{
    return (struct gen_media_walker){.local_loops_minus_1 = height - 1,
                                     .global_loops_minus_1 = 1,
                                     .block_x = width,
                                     .block_y = height,
                                     .local_outer_y = 1,
                                     .local_inner_x = 1,
                                     .global_x = width,
                                     .global_y = height,
                                     .global_outer_x = (int32_t)width,
                                     .global_inner_y = (int32_t)height};
}

static struct gen_media_walker custom_walker(unsigned ver, const uint32_t *dwords)
{
    uint32_t command[GEN_MAX_LAYOUT_DWORDS];
    gen_pack_media_walker(ver, command, &(struct gen_media_walker){0});
    memcpy(command + CUSTOM_FIRST_DWORD, dwords, HAL_WALKER_DWORDS * sizeof *dwords);
    return gen_unpack_media_walker(ver, command);
}

/* The walker for a whole space, though its count of waves may be more than the command holds. */
static struct gen_media_walker walker_of(unsigned ver, const struct hal_space *space)
{
    if (space->walker_dwords)
        return custom_walker(ver, space->walker_dwords);

    struct gen_media_walker walker = rows_of(space->width, space->height);
    enum hal_walk walk = hal_space_walk(space);
    struct hal_slope slope = hal_walk_slope(walk);
    if (slope.down) {
        walker.local_loops_minus_1 = hal_slope_waves(slope, space) - 1;
        walker.local_outer_x = 1;
        walker.local_outer_y = 0;
        walker.local_inner_x = -slope.back;
        walker.local_inner_y = slope.down;
        walker.middle_y = slope.down - 1;
        walker.middle_extra_steps = slope.down - 1u;
    } else if (walk == HAL_WALK_26ZIG) {
        walker.block_x = walker.block_y = 2;
        walker.local_loops_minus_1 = 1;
        walker.global_loops_minus_1 = (space->width - 1) / 2 + (space->height - 1) / 2 * 2;
        walker.global_outer_x = walker.global_inner_y = 2;
        walker.global_inner_x = -4;
    }
    walker.colors_minus_1 = hal_space_colors(space) - 1;
    walker.group_select = space->group_select;
    return walker;
}

static uint32_t steps_within(uint32_t size, int32_t step)
{
    return step ? DIV_ROUND_UP(size, (uint32_t)abs(step)) : UINT16_MAX;
}

/* The most threads that one pass of the chosen loop starts. */
uint32_t hal_walker_group_threads(unsigned ver, const struct hal_plan *plan)
{
    struct gen_media_walker walker = walker_of(ver, plan->space);
    uint32_t colors = walker.colors_minus_1 + 1;
    uint32_t inner = MIN(steps_within(walker.block_x, walker.local_inner_x),
                         steps_within(walker.block_y, walker.local_inner_y));
    switch (plan->space->group_select) {
    case GROUP_COLORS: return colors;
    case GROUP_INNER_LOOP: return colors * inner;
    case GROUP_MIDDLE_LOOP: return colors * inner * (walker.middle_extra_steps + 1);
    case GROUP_BLOCK: return colors * walker.block_x * walker.block_y;
    default: return colors * walker.global_x * walker.global_y;
    }
}

static void emit(struct hal_builder *builder, const struct hal_plan *plan, struct gen_media_walker *walker)
{
    walker->descriptor = (uint32_t)(plan - builder->plans);
    walker->use_scoreboard = true;
    walker->scoreboard_mask = (uint32_t)low_bits(builder->vectors->count);
    builder->cursor = gen_pack_media_walker(builder->gen->ver, builder->cursor, walker);
}

/* In as many walkers as it takes. A wave that begins too far right for the command is entered lower down. */
static void emit_waves(struct hal_builder *builder, const struct hal_plan *plan,
                       struct gen_media_walker *walker, uint32_t first, uint32_t end)
{
    uint32_t most = 1u << gen_amount(builder->gen->ver, GEN_WALKER_STEP),
             side = builder->hal->limits.space_side;
    uint32_t back = (uint32_t)-walker->local_inner_x;
    for (; first < end; first += most) {
        uint32_t skipped = first > side && back ? DIV_ROUND_UP(first - side, back) : 0;
        walker->local_start_x = first - skipped * back;
        walker->local_start_y = skipped * (uint32_t)walker->local_inner_y;
        walker->local_loops_minus_1 = MIN(end - first, most) - 1;
        emit(builder, plan, walker);
    }
}

/* Exactly the kernel's count of threads: the full rows, then what is left. */
static void emit_rows(struct hal_builder *builder, const struct hal_plan *plan)
{
    uint32_t width = plan->space->width, full_rows = plan->positions / width, rest = plan->positions % width;
    struct gen_media_walker walker = rows_of(width, full_rows);
    emit(builder, plan, &walker);
    if (rest) {
        walker = rows_of(rest, 1);
        walker.global_start_y = (int32_t)full_rows;
        walker.global_y = full_rows + 1;
        emit(builder, plan, &walker);
    }
}

void hal_emit_media_walkers(struct hal_builder *builder, const struct hal_plan *plan)
{
    const struct hal_space *space = plan->kernel->space;
    if (!space) {
        emit_rows(builder, plan);
        return;
    }
    struct gen_media_walker walker = walker_of(builder->gen->ver, space);
    struct hal_slope slope = hal_walk_slope(hal_space_walk(space));
    if (space->walker_dwords || !slope.down) {
        emit(builder, plan, &walker);
        return;
    }
    uint32_t first = slope.from_width ? space->width : 0;
    emit_waves(builder, plan, &walker, first, hal_slope_waves(slope, space));
    emit_waves(builder, plan, &walker, 0, first);
}

void hal_emit_gpgpu_walker(struct hal_builder *builder, const struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    const uint32_t *size = kernel->groups->size, *count = kernel->groups->count;
    uint32_t lanes = CM_LANES, last_lanes = CM_LANES, threads[3] = {size[0], size[1], size[2]};
    if (hal_is_opencl(kernel)) {
        lanes = kernel->simd_size;
        last_lanes = (size[0] * size[1] * size[2] - 1) % lanes + 1;
        threads[0] = plan->group_threads;
        threads[1] = threads[2] = 1;
    }
    uint32_t descriptor = (uint32_t)(plan - builder->plans);
    if (builder->hal->info->check)
        hal_emit(builder, noop, .tag = kernel->local_bytes);
    hal_emit(builder, gpgpu_walker, .descriptor = descriptor, .indirect_bytes = plan->indirect_bytes,
             .indirect_offset = plan->indirect_offset, .threads_x_minus_1 = threads[0] - 1,
             .threads_y_minus_1 = threads[1] - 1, .threads_z_minus_1 = threads[2] - 1, .simd = lanes / 16,
             .end_x = count[0], .end_y = count[1], .end_z = count[2],
             .right_mask = (uint32_t)low_bits(last_lanes), .bottom_mask = UINT32_MAX);
    hal_emit(builder, media_state_flush, .descriptor = descriptor);
}
