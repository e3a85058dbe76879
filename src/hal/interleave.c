/* Writes the commands of a task with hints, which interleaves the threads of several kernels. A wavefront has
 * few threads at its start and end, and leaves most EUs idle there; another kernel's threads can fill them.
 * Intel's counterpart is HalCm_FinishStatesForKernelMix in media-driver's cm_hal.cpp.
 *
 * The hints divide the task's kernels into kernel groups, which have nothing to do with thread groups. Within
 * a group, the kernels start one after another. The groups take turns, and in each turn a group emits as many
 * steps as makes them all end at about the same time. A step is one wave of a kernel's dependency pattern. A
 * kernel without a pattern is cut into equal steps.
 *
 * Every thread is a MEDIA_OBJECT, and one MEDIA_VFE_STATE serves them all. So the kernels share one hardware
 * scoreboard: it gets the union of their dependency vectors, and their spaces are stacked in y, so that no
 * thread waits for one of another kernel. */
#include "hal/builder.h"

#include <errno.h>
#include <stdlib.h>

/* MEDIA_OBJECT's Slice and Subslice Destination Select have two bits each. */
enum { MAX_DESTINATION_SELECT = 4 };

/* A kernel, and how far its threads have been emitted. */
struct interleaved_kernel {
    const struct hal_plan *plan;
    struct hal_ordered_position *order; /* its positions, in the order of starting; owned */
    uint32_t positions, positions_emitted;
    uint32_t steps, steps_emitted;
    bool has_waves;
    uint32_t first_row;                      /* of its space on the shared scoreboard */
    uint8_t vector_indices[HAL_MAX_VECTORS]; /* for each of its vectors, the index in interleaver.vectors */
};

struct kernel_group {
    struct interleaved_kernel *current, *end; /* its kernels that still have threads to emit */
    uint32_t steps;                           /* of all its kernels */
    uint32_t first_subslice, subslices;       /* where its threads run; with a count of 0, anywhere */
    uint32_t threads_assigned;                /* to those subslices so far, in round-robin order */
};

struct interleaver {
    struct hal_builder *builder;
    struct interleaved_kernel kernels[HAL_MAX_KERNELS];
    struct kernel_group groups[HAL_MAX_KERNELS];
    uint32_t group_count;
    uint32_t turns;             /* that each group gets at most */
    struct hal_vectors vectors; /* the union of the kernels' */
    uint32_t parts;
    uint32_t threads_per_part, threads_left_in_part;
};

/* Returns the count when the vector is not there. */
static uint32_t find_vector(const struct hal_vectors *vectors, struct hal_vector wanted)
{
    for (uint32_t i = 0; i < vectors->count; i++)
        if (vectors->at[i].x == wanted.x && vectors->at[i].y == wanted.y)
            return i;
    return vectors->count;
}

static int merge_vectors(struct interleaver *interleaver, struct interleaved_kernel *kernel)
{
    const struct hal_vectors *own = hal_space_vectors(kernel->plan->space);
    struct hal_vectors *merged = &interleaver->vectors;
    for (uint32_t i = 0; i < own->count; i++) {
        uint32_t index = find_vector(merged, own->at[i]);
        if (index == HAL_MAX_VECTORS)
            return hal_refuse(interleaver->builder, HAL_EXCESS_VECTORS,
                              "the kernels of a hints task have more than %u different dependency vectors",
                              HAL_MAX_VECTORS);
        if (index == merged->count)
            merged->at[merged->count++] = own->at[i];
        kernel->vector_indices[i] = (uint8_t)index;
    }
    return 0;
}

/* Translates a mask of the kernel's own vectors into one of the merged vectors. */
static uint32_t merged_mask(const struct interleaved_kernel *kernel, uint32_t own_mask)
{
    uint32_t mask = 0;
    for (unsigned i = 0; i < HAL_MAX_VECTORS; i++)
        if (own_mask & (1u << i))
            mask |= 1u << kernel->vector_indices[i];
    return mask;
}

static bool starts_wave(const struct interleaved_kernel *kernel, uint32_t index)
{
    return index == 0 || hal_wave_of(&kernel->order[index]) != hal_wave_of(&kernel->order[index - 1]);
}

static int prepare_kernel(struct interleaver *interleaver, struct interleaved_kernel *kernel,
                          const struct hal_plan *plan, uint32_t first_row)
{
    struct hal_builder *builder = interleaver->builder;
    const struct hal_space *space = plan->space;
    enum hal_dependency pattern = space->dependency;
    if (pattern == HAL_DEPENDENCY_26X || pattern == HAL_DEPENDENCY_26ZI || pattern == HAL_DEPENDENCY_26ZIG)
        return error_code(builder->error, -ENOTSUP,
                          "a hints task cannot take the patterns 26X, 26ZI and 26ZIG");
    if (first_row + space->height > builder->hal->limits.space_side)
        return hal_refuse(builder, HAL_EXCESS_SPACE_SIZE,
                          "the spaces of a hints task are together more than %u high",
                          builder->hal->limits.space_side);
    *kernel = (struct interleaved_kernel){.plan = plan,
                                          .order = hal_space_order(space),
                                          .has_waves = pattern != HAL_DEPENDENCY_NONE,
                                          .first_row = first_row};
    if (!kernel->order)
        return error_code(builder->error, -ENOMEM, "out of memory");

    /* Drops the positions that belong to other kernels, and counts the waves among the rest. */
    for (uint32_t i = 0; i < plan->positions; i++) {
        struct hal_ordered_position position = kernel->order[i];
        if (!hal_owns_position(plan, hal_position_index(space, position.at)))
            continue;
        kernel->order[kernel->positions] = position;
        if (kernel->has_waves && starts_wave(kernel, kernel->positions))
            kernel->steps++;
        kernel->positions++;
    }
    return merge_vectors(interleaver, kernel);
}

static void form_groups(struct interleaver *interleaver)
{
    const struct hal_task *task = interleaver->builder->task;
    for (uint32_t i = 0; i < task->kernel_count; i++) {
        struct interleaved_kernel *kernel = &interleaver->kernels[i];
        bool starts_group = i == 0 || (task->hints.group_starts & (1u << i));
        if (starts_group)
            interleaver->group_count++;
        struct kernel_group *group = &interleaver->groups[interleaver->group_count - 1];
        if (starts_group)
            group->current = kernel;
        group->end = kernel + 1;
        group->steps += kernel->steps;
    }
}

/* The group with the fewest waves sets the number of turns, and each kernel without waves is cut into that
 * many steps. */
static void count_turns(struct interleaver *interleaver)
{
    uint32_t fewest_waves = UINT32_MAX;
    for (uint32_t i = 0; i < interleaver->group_count; i++) {
        uint32_t waves = interleaver->groups[i].steps;
        if (waves)
            fewest_waves = MIN(fewest_waves, waves);
    }
    bool any_has_waves = fewest_waves != UINT32_MAX;
    interleaver->turns = any_has_waves ? fewest_waves : 1;

    for (uint32_t i = 0; i < interleaver->group_count; i++) {
        struct kernel_group *group = &interleaver->groups[i];
        for (struct interleaved_kernel *kernel = group->current; kernel < group->end; kernel++)
            if (!kernel->has_waves) {
                kernel->steps = interleaver->turns;
                group->steps += kernel->steps;
            }
    }
}

/* Gives each group subslices of its own, so that threads that wait in one cannot occupy the EUs of another. A
 * MEDIA_OBJECT must not name a destination that the GPU lacks (media-driver, mhw_render_hwcmd_g9_X.h,
 * SLICE_DESTINATION_SELECT), so this is done only where each subslice's number is known to be valid. */
static void assign_subslices(struct interleaver *interleaver)
{
    const struct hal *hal = interleaver->builder->hal;
    const struct hal_power *requested = &interleaver->builder->task->power;
    uint32_t subslices = hal->info->subslices;
    uint32_t groups = interleaver->group_count;
    bool can_divide = groups >= 2 && groups <= subslices;
    bool all_are_on = hal->info->has_dense_topology && !requested->slices && !requested->subslices;
    bool all_can_be_named =
        MAX(hal->limits.power.slices, hal->limits.power.subslices) <= MAX_DESTINATION_SELECT;
    if (!can_divide || !all_are_on || !all_can_be_named)
        return;
    for (uint32_t i = 0; i < groups; i++) {
        uint32_t first = i * subslices / groups;
        uint32_t end = (i + 1) * subslices / groups;
        interleaver->groups[i].first_subslice = first;
        interleaver->groups[i].subslices = end - first;
    }
}

/* Sends the thread to the next of its group's subslices. */
static void force_destination(const struct hal *hal, struct kernel_group *group,
                              struct gen_media_object *object)
{
    uint32_t subslice = group->first_subslice + group->threads_assigned % group->subslices;
    uint32_t subslices_per_slice = hal->limits.power.subslices;
    group->threads_assigned++;
    object->force_destination = true;
    object->slice = subslice / subslices_per_slice;
    object->subslice = subslice % subslices_per_slice;
}

static void begin_part(struct interleaver *interleaver)
{
    hal_begin_part(interleaver->builder);
    bool is_first = interleaver->builder->batch->part_count == 1;
    if (is_first)
        hal_emit_staging(interleaver->builder, interleaver->builder->plans, HAL_STAGING_IN);
    hal_ensure_vfe_state(interleaver->builder, &interleaver->vectors);
    /* The last part also takes the remainder of the division. */
    bool is_last = interleaver->builder->batch->part_count == interleaver->parts;
    interleaver->threads_left_in_part = is_last ? UINT32_MAX : interleaver->threads_per_part;
}

static void end_part(struct interleaver *interleaver, bool is_last)
{
    hal_emit(interleaver->builder, media_state_flush, 0);
    if (is_last)
        hal_emit_staging(interleaver->builder, interleaver->builder->plans, HAL_STAGING_OUT);
    hal_end_part(interleaver->builder, is_last);
}

/* Emits the next position of the group's current kernel, in each of its colours. */
static void emit_position(struct interleaver *interleaver, struct kernel_group *group)
{
    struct hal_builder *builder = interleaver->builder;
    struct interleaved_kernel *kernel = group->current;
    struct hal_position at = kernel->order[kernel->positions_emitted].at;
    kernel->positions_emitted++;
    uint32_t thread;
    struct gen_media_object object = hal_media_object_at(builder, kernel->plan, at, &thread);
    object.scoreboard_mask = merged_mask(kernel, object.scoreboard_mask);
    object.y += kernel->first_row;

    for (uint32_t i = 0; i < hal_space_colors(kernel->plan->space); i++) {
        if (group->subslices)
            force_destination(builder->hal, group, &object);
        if (!interleaver->threads_left_in_part) {
            end_part(interleaver, /*is_last=*/false);
            begin_part(interleaver);
        }
        interleaver->threads_left_in_part--;
        hal_emit_media_object(builder, kernel->plan, &object, thread);
        object.color++;
    }
}

/* The index in the kernel's order at which its next step ends. */
static uint32_t end_of_step(const struct interleaved_kernel *kernel)
{
    if (!kernel->has_waves) {
        uint64_t steps_after_this = kernel->steps_emitted + 1;
        return (uint32_t)DIV_ROUND_UP(kernel->positions * steps_after_this, kernel->steps);
    }
    uint32_t end = MIN(kernel->positions_emitted + 1, kernel->positions);
    while (end < kernel->positions && !starts_wave(kernel, end))
        end++;
    return end;
}

static void emit_step(struct interleaver *interleaver, struct kernel_group *group)
{
    struct interleaved_kernel *kernel = group->current;
    uint32_t end = end_of_step(kernel);
    while (kernel->positions_emitted < end)
        emit_position(interleaver, group);
    kernel->steps_emitted++;
    if (kernel->steps_emitted >= kernel->steps)
        group->current++;
}

static bool has_threads_left(const struct kernel_group *group)
{
    return group->current < group->end;
}

static void emit_turns(struct interleaver *interleaver, uint32_t threads)
{
    interleaver->parts = CLAMP(interleaver->builder->task->hints.parts, 1, MAX(threads, 1));
    interleaver->threads_per_part = threads / interleaver->parts;
    begin_part(interleaver);
    bool any_threads_left;
    do {
        any_threads_left = false;
        for (uint32_t i = 0; i < interleaver->group_count; i++) {
            struct kernel_group *group = &interleaver->groups[i];
            uint32_t steps_per_turn = MAX(DIV_ROUND_UP(group->steps, interleaver->turns), 1);
            for (uint32_t step = 0; step < steps_per_turn && has_threads_left(group); step++)
                emit_step(interleaver, group);
            any_threads_left |= has_threads_left(group);
        }
    } while (any_threads_left);
    end_part(interleaver, /*is_last=*/true);
}

int hal_emit_interleaved(struct hal_builder *builder)
{
    struct interleaver interleaver = {.builder = builder};
    uint32_t kernel_count = builder->task->kernel_count;
    uint32_t threads = 0, first_row = 0;
    int result = 0;
    for (uint32_t i = 0; i < kernel_count && !result; i++) {
        const struct hal_plan *plan = &builder->plans[i];
        result = prepare_kernel(&interleaver, &interleaver.kernels[i], plan, first_row);
        threads += plan->media_objects;
        /* With software scoreboards each kernel has its own, so the spaces need no stacking. */
        if (builder->gen->has_scoreboard)
            first_row += plan->space->height;
    }
    if (!result) {
        form_groups(&interleaver);
        count_turns(&interleaver);
        assign_subslices(&interleaver);
        emit_turns(&interleaver, threads);
    }
    for (uint32_t i = 0; i < kernel_count; i++)
        free(interleaver.kernels[i].order);
    return result;
}
