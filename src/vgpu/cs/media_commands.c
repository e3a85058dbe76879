/* The two commands that start media threads, each of which handles one block of a frame. MEDIA_OBJECT starts
 * one thread, at a position that the command gives. MEDIA_OBJECT_WALKER starts a thread at every position
 * that its loops visit. Either can make its threads wait for their neighbours through the scoreboard (Broxton
 * PRM, volume 6, "Media State and Primitive Commands").
 *
 * Behind r0 a thread's registers get the CURBE, then the inline data, which follows the command in the batch,
 * and then a MEDIA_OBJECT's indirect data, which lies in a heap. Each part starts at a new register.
 * Consecutive MEDIA_OBJECTs are merged into one dispatch, so that their threads can run in parallel. */
#include "util/array.h"
#include "vgpu/cs/media_walker_loops.h"
#include "vgpu/cs/private.h"

/* The part of the payload that comes with a command, as opposed to the CURBE. */
struct own_data {
    uint32_t inline_dwords, indirect_bytes;
    uint64_t indirect_offset;
};

static uint32_t own_regs(const struct own_data *own)
{
    return DIV_ROUND_UP(own->inline_dwords * 4, EU_REG_BYTES) +
           DIV_ROUND_UP(own->indirect_bytes, EU_REG_BYTES);
}

static bool begin(struct cs *cs, uint32_t descriptor, const struct own_data *own,
                  struct cs_schedule *schedule)
{
    if (!cs_dispatch_begin(cs, GEN_PIPELINE_MEDIA, descriptor, schedule))
        return false;
    uint32_t regs = cs->descriptor.cross_thread_regs + cs->descriptor.per_thread_regs;
    cs->dispatch.shared = (struct vgpu_payload){1, regs, cs_curbe(cs, regs)};
    cs->dispatch.own = (struct vgpu_payload){1 + regs, own_regs(own)};
    /* Broxton PRM, volume 6, "Media State and Primitive Commands". */
    if (cs_is_strict(cs) && !regs && !own_regs(own))
        return error_set(cs->error,
                         "a media thread needs a payload: inline data, indirect data or the CURBE");
    /* On hardware a command's data waits for its thread in a URB entry, whose size MEDIA_VFE_STATE sets.
     * Intel's CM runtime sizes the entries for its largest inline or indirect data (`urbEntrySize` in the
     * media driver's cm_hal.cpp). */
    if (cs_is_strict(cs) && own_regs(own) > cs->state->vfe.urb_entry_regs)
        return error_set(cs->error, "%u registers of data do not fit the URB entries of MEDIA_VFE_STATE",
                         own_regs(own));
    return cs->dispatch.shared.data;
}

/* Appends the command's inline and indirect data to `cs->own_data`, each padded with zeros to whole
 * registers. */
static bool gather_own_data(struct cs *cs, const struct cs_command *command, const struct own_data *own)
{
    size_t bytes = (size_t)own_regs(own) * EU_REG_BYTES;
    size_t inline_bytes = own->inline_dwords * sizeof(uint32_t);
    if (!bytes)
        return true;
    if (cs->own_bytes + bytes > UINT32_MAX ||
        !ARRAY_RESERVE(cs->own_data, cs->own_capacity, cs->own_bytes + bytes))
        return error_set(cs->error, "out of memory for the threads' data");
    uint8_t *to = memset(cs->own_data + cs->own_bytes, 0, bytes);
    cs->own_bytes += bytes;
    memcpy(to, command->memory + command->dwords - own->inline_dwords, inline_bytes);
    if (!own->indirect_bytes)
        return true;
    const void *indirect = cs_read_heap(cs, &cs->state->indirect, own->indirect_offset, own->indirect_bytes,
                                        "the indirect data");
    if (indirect)
        memcpy(to + ALIGN_UP(inline_bytes, EU_REG_BYTES), indirect, own->indirect_bytes);
    return indirect;
}

static bool run(struct cs *cs, struct cs_schedule *schedule, bool may_use_rows)
{
    schedule->own_data = cs->own_bytes ? cs->own_data : NULL;
    schedule->lines = cs->lines.items;
    schedule->line_count = cs->lines.count;
    schedule->groups = cs->lines.groups;
    cs_scoreboard_steps(cs->gen->ver, &cs->state->vfe, cs->dispatch.dependency_steps);
    if (!cs_scoreboard_apply(&cs->scoreboard, cs->gen->ver, &cs->state->vfe, may_use_rows, schedule,
                             cs->error))
        return false;
    return cs_dispatch_run(cs, schedule);
}

/* A group shows only in the local memory and the barrier that its threads share. An engine starts each media
 * thread as a group of its own, so groups are accepted as long as they have neither. */
static bool check_groups(struct cs *cs, uint32_t group_select)
{
    enum { LAST_GROUP_LOOP = 5 };
    if (group_select > LAST_GROUP_LOOP)
        return cs_refuse_value(cs, MEDIA_OBJECT_WALKER, group_select, group_select);
    if (group_select && (cs->descriptor.local_memory || cs->descriptor.barrier))
        return error_set(cs->error,
                         "group_select is not implemented for a kernel with local memory or a barrier");
    return true;
}

bool cs_media_walker(struct cs *cs, const struct cs_command *command)
{
    struct gen_media_walker walker = gen_unpack_media_walker(cs->gen->ver, command->dw);
    struct own_data own = {walker.extra_dwords};
    struct cs_schedule schedule;
    if (!begin(cs, walker.descriptor, &own, &schedule) || !check_groups(cs, walker.group_select) ||
        !gather_own_data(cs, command, &own))
        return false;
    if (!cs_only_compiles(cs) &&
        !cs_walk_loops(cs->gen->ver, &walker, &cs->status->stop, &cs->lines, cs->error))
        return false;
    /* Without a hardware scoreboard, threads that depend on each other poll memory instead. An inner loop
     * that moves in y, as a diagonal wavefront does, is the sign of that. If this heuristic is wrong, it only
     * costs time. */
    bool probably_polls = !cs->gen->has_scoreboard && walker.local_inner_y;
    if (probably_polls)
        schedule.order = CS_ORDER_LINES;
    bool may_use_rows = cs_walk_never_repeats(&walker) && !cs->batch->engine->offload;
    return run(cs, &schedule, may_use_rows);
}

static struct own_data object_data(const struct gen_media_object *object)
{
    return (struct own_data){object->extra_dwords, object->indirect_bytes, object->indirect_offset};
}

static bool add_object(struct cs *cs, const struct cs_command *command, const struct gen_media_object *object)
{
    struct own_data own = object_data(object);
    struct cs_line line =
        cs_media_line(cs->gen->ver, (struct cs_coords){object->x, object->y, object->color}, 0, 0, 1);
    line.own_offset = (uint32_t)cs->own_bytes;
    line.scoreboard_mask = object->use_scoreboard ? object->scoreboard_mask : 0;
    return gather_own_data(cs, command, &own) && cs_lines_add(&cs->lines, line, cs->error);
}

/* Consumes the next command if it is a MEDIA_OBJECT that can join the dispatch: one with the same descriptor
 * and as much data. A malformed command is left for the main loop to report. */
static bool take_next_object(struct cs *cs, struct cs_command *command, struct gen_media_object *object)
{
    uint32_t descriptor = object->descriptor;
    if (!cs_peek(cs, command) || command->id != GEN_MEDIA_OBJECT ||
        command->dwords < gen_command_fixed_dwords(cs->gen->ver, GEN_MEDIA_OBJECT) ||
        gen_check_media_object(cs->gen->ver, command->dw).kind)
        return false;
    *object = gen_unpack_media_object(cs->gen->ver, command->dw);
    struct own_data own = object_data(object);
    if (object->descriptor != descriptor || own_regs(&own) != cs->dispatch.own.regs)
        return false;
    cs->next += command->dwords * 4ull;
    return true;
}

bool cs_media_object(struct cs *cs, const struct cs_command *first)
{
    struct cs_command command = *first;
    struct gen_media_object object = gen_unpack_media_object(cs->gen->ver, command.dw);
    struct own_data own = object_data(&object);
    struct cs_schedule schedule;
    if (!begin(cs, object.descriptor, &own, &schedule))
        return false;
    do {
        if (!add_object(cs, &command, &object))
            return false;
    } while (take_next_object(cs, &command, &object));
    /* Without a hardware scoreboard, any thread may be polling for an earlier one. */
    if (!cs->gen->has_scoreboard)
        schedule.order = CS_ORDER_LINES;
    return run(cs, &schedule, false);
}
