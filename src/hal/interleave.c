/* Interleaves the threads of several kernels, so that one's fill the execution units while another's wait.
 *
 * A step is one wave of a kernel's pattern. The groups of kernels take turns, each sending as many steps as
 * lets them all end at about the same time. */
#include "hal/builder.h"

#include <errno.h>
#include <stdlib.h>

/* What MEDIA_OBJECT's two destination fields can name. */
enum { MAX_DESTINATIONS_A_SIDE = 4 };

struct stream {
    const struct hal_plan *plan;
    struct hal_ranked *order; /* only the positions that are the kernel's */
    uint32_t count, sent;
    uint32_t steps, steps_sent;
    bool has_waves;
    uint32_t first_row;                   /* on the scoreboard that all kernels share */
    uint8_t vector_bits[HAL_MAX_VECTORS]; /* where its vectors are among the merged ones */
};

struct group {
    struct stream *current, *end;
    uint32_t steps;
    uint32_t first_subslice, subslices, objects;
};

struct mix {
    struct hal_builder *builder;
    struct stream streams[HAL_MAX_KERNELS];
    struct group groups[HAL_MAX_KERNELS];
    uint32_t group_count, fewest_steps;
    struct hal_vectors vectors;
    uint32_t parts, part_objects, left_in_part;
};

static int merge_vectors(struct mix *mix, struct stream *stream)
{
    const struct hal_vectors *own = hal_space_vectors(stream->plan->space);
    struct hal_vectors *all = &mix->vectors;
    for (uint32_t i = 0; i < own->count; i++) {
        uint32_t at = 0;
        while (at < all->count && (all->at[at].x != own->at[i].x || all->at[at].y != own->at[i].y))
            at++;
        if (at == HAL_MAX_VECTORS)
            return error_code(mix->builder->error, -E2BIG,
                              "the kernels of a hints task have more than %u different dependency vectors",
                              HAL_MAX_VECTORS);
        all->count = MAX(all->count, at + 1);
        all->at[at] = own->at[i];
        stream->vector_bits[i] = (uint8_t)at;
    }
    return 0;
}

static bool starts_wave(const struct stream *stream, uint32_t index)
{
    return !index || hal_wave_of(&stream->order[index]) != hal_wave_of(&stream->order[index - 1]);
}

static int open_stream(struct mix *mix, struct stream *stream, const struct hal_plan *plan,
                       uint32_t first_row)
{
    struct hal_builder *builder = mix->builder;
    const struct hal_space *space = plan->space;
    if (space->dependency > HAL_DEPENDENCY_26Z)
        return error_code(builder->error, -ENOTSUP,
                          "a hints task cannot take the patterns 26X, 26ZI and 26ZIG");
    if (first_row + space->height > builder->hal->limits.space_side)
        return error_code(builder->error, -E2BIG, "the spaces of a hints task are together more than %u high",
                          builder->hal->limits.space_side);
    *stream = (struct stream){.plan = plan,
                              .order = hal_space_order(space),
                              .has_waves = space->dependency != HAL_DEPENDENCY_NONE,
                              .first_row = first_row};
    if (!stream->order)
        return error_code(builder->error, -ENOMEM, "out of memory");

    for (uint32_t i = 0; i < plan->positions; i++) {
        struct hal_ranked ranked = stream->order[i];
        if (!hal_plan_at(plan, 1, ranked.at.y * space->width + ranked.at.x))
            continue;
        stream->order[stream->count] = ranked;
        stream->steps += stream->has_waves && starts_wave(stream, stream->count);
        stream->count++;
    }
    return merge_vectors(mix, stream);
}

static void form_groups(struct mix *mix)
{
    const struct hal_task *task = mix->builder->task;
    for (uint32_t i = 0; i < task->kernel_count; i++) {
        if (!i || task->hints.group_starts >> i & 1)
            mix->groups[mix->group_count++].current = &mix->streams[i];
        mix->groups[mix->group_count - 1].end = &mix->streams[i + 1];
        mix->groups[mix->group_count - 1].steps += mix->streams[i].steps;
    }
    for (uint32_t i = 0; i < mix->group_count; i++)
        if (mix->groups[i].steps && (!mix->fewest_steps || mix->groups[i].steps < mix->fewest_steps))
            mix->fewest_steps = mix->groups[i].steps;
    mix->fewest_steps = MAX(mix->fewest_steps, 1);

    for (struct group *group = mix->groups; group < mix->groups + mix->group_count; group++)
        for (struct stream *stream = group->current; stream < group->end; stream++)
            if (!stream->has_waves) {
                stream->steps = mix->fewest_steps;
                group->steps += stream->steps;
            }
}

/* Only where every subslice can be named and is known to be there: a thread sent to a missing one hangs. */
static void share_out_subslices(struct mix *mix)
{
    const struct hal *hal = mix->builder->hal;
    const struct hal_power *wish = &mix->builder->task->power;
    uint32_t subslices = hal->info->subslices;
    if (mix->group_count < 2 || mix->group_count > subslices || !hal->info->has_dense_topology ||
        wish->slices || wish->subslices ||
        MAX(hal->limits.power.slices, hal->limits.power.subslices) > MAX_DESTINATIONS_A_SIDE)
        return;
    for (uint32_t i = 0; i < mix->group_count; i++) {
        mix->groups[i].first_subslice = i * subslices / mix->group_count;
        mix->groups[i].subslices = (i + 1) * subslices / mix->group_count - mix->groups[i].first_subslice;
    }
}

static void begin_part(struct mix *mix)
{
    hal_begin_part(mix->builder);
    hal_use_vectors(mix->builder, &mix->vectors);
    mix->left_in_part = mix->builder->batch->part_count == mix->parts ? UINT32_MAX : mix->part_objects;
}

static void end_part(struct mix *mix, bool is_last)
{
    hal_emit(mix->builder, media_state_flush, 0);
    hal_end_part(mix->builder, is_last);
}

static void send_position(struct mix *mix, struct group *group, struct stream *stream)
{
    uint32_t thread, mask = 0;
    struct gen_media_object object =
        hal_object_at(mix->builder, stream->plan, stream->order[stream->sent++].at, &thread);
    for (unsigned i = 0; i < HAL_MAX_VECTORS; i++)
        mask |= (object.scoreboard_mask >> i & 1) << stream->vector_bits[i];
    object.scoreboard_mask = mask;
    object.y += stream->first_row;

    for (uint32_t color = 0; color < hal_space_colors(stream->plan->space); color++, object.color++) {
        if (group->subslices) {
            uint32_t subslice = group->first_subslice + group->objects++ % group->subslices;
            uint32_t in_a_slice = mix->builder->hal->limits.power.subslices;
            object.force_destination = true;
            object.slice = subslice / in_a_slice;
            object.subslice = subslice % in_a_slice;
        }
        if (!mix->left_in_part) {
            end_part(mix, false);
            begin_part(mix);
        }
        mix->left_in_part--;
        hal_emit_object(mix->builder, stream->plan, &object, thread);
    }
}

static void send_step(struct mix *mix, struct group *group)
{
    struct stream *stream = group->current;
    stream->steps_sent++;
    if (stream->has_waves) {
        for (uint32_t first = stream->sent;
             stream->sent < stream->count && (stream->sent == first || !starts_wave(stream, stream->sent));)
            send_position(mix, group, stream);
    } else {
        while (stream->sent < DIV_ROUND_UP((uint64_t)stream->count * stream->steps_sent, stream->steps))
            send_position(mix, group, stream);
    }
    if (stream->steps_sent >= stream->steps)
        group->current++;
}

static void send_all(struct mix *mix, uint32_t objects)
{
    mix->parts = CLAMP(mix->builder->task->hints.parts, 1, MAX(objects, 1));
    mix->part_objects = objects / mix->parts;
    begin_part(mix);
    for (bool busy = true; busy;) {
        busy = false;
        for (struct group *group = mix->groups; group < mix->groups + mix->group_count; group++) {
            uint32_t turn = MAX(DIV_ROUND_UP(group->steps, mix->fewest_steps), 1);
            while (turn-- && group->current < group->end)
                send_step(mix, group);
            busy |= group->current < group->end;
        }
    }
    end_part(mix, true);
}

int hal_emit_interleaved(struct hal_builder *builder)
{
    struct mix mix = {.builder = builder};
    uint32_t count = builder->task->kernel_count, objects = 0, row = 0;
    int result = 0;
    for (uint32_t i = 0; i < count && !result; i++) {
        const struct hal_plan *plan = &builder->plans[i];
        result = open_stream(&mix, &mix.streams[i], plan, row);
        objects += plan->objects;
        /* With software scoreboards, each kernel has its own. */
        row += builder->gen->has_scoreboard ? plan->space->height : 0;
    }
    if (!result) {
        form_groups(&mix);
        share_out_subslices(&mix);
        send_all(&mix, objects);
    }
    for (uint32_t i = 0; i < count; i++)
        free(mix.streams[i].order);
    return result;
}
