/* A work item's global id is its group's id times the group's size, plus its local id and the global offset.
 * The hardware knows only the first. The others are in the payload, where the kernel itself reads them. */
#include "vgpu/report/launch.h"

#include "vgpu/cs/schedule.h"
#include "vgpu/report/record.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRIPLE "(%" PRIu64 ", %" PRIu64 ", %" PRIu64 ")"

void launch_init(struct launch *launch, struct kernel_names *names, uint64_t address, unsigned ver,
                 bool has_groups)
{
    *launch = (struct launch){kernel_names_retain(names), .ver = ver, .has_groups = has_groups};
    if (names)
        launch->files.main = names->debug.source;
    if (names && *names->kernel)
        snprintf(launch->kernel, sizeof launch->kernel, "%s", names->kernel);
    else
        snprintf(launch->kernel, sizeof launch->kernel, "at 0x%" PRIx64, address);
}

void launch_finish(struct launch *launch)
{
    source_files_free(&launch->files);
    kernel_names_release(launch->names);
    free(launch->local_ids);
}

/* `at` counts from 1. Returns 0 for what lies outside the cross-thread data. */
static uint32_t shared_dword(const struct vgpu_dispatch *dispatch, uint32_t at)
{
    uint32_t value = 0;
    if (at && at * sizeof value <= (size_t)dispatch->shared.regs * EU_REG_BYTES)
        memcpy(&value, dispatch->shared.data + (at - 1) * sizeof value, sizeof value);
    return value;
}

/* A thread's data has a word for each lane: all x, then all y, then all z, each in whole registers. */
static void read_local_ids(struct launch *launch, const struct vgpu_dispatch *dispatch)
{
    size_t axis_bytes = ALIGN_UP(launch->simd_size * sizeof(uint16_t), EU_REG_BYTES);
    size_t thread_bytes = (size_t)dispatch->own.regs * EU_REG_BYTES;
    for (uint32_t item = 0; item < launch->item_count; item++) {
        const uint8_t *lane = dispatch->own.data + item / launch->simd_size * thread_bytes +
                              item % launch->simd_size * sizeof(uint16_t);
        for (unsigned axis = 0; axis < 3 && (axis + 1) * axis_bytes <= thread_bytes; axis++) {
            uint16_t *id = &launch->local_ids[item][axis];
            memcpy(id, lane + axis * axis_bytes, sizeof *id);
            launch->group_size[axis] = MAX(launch->group_size[axis], *id + 1u);
        }
    }
}

/* A kernel that does not ask for local ids cannot tell its lanes apart, so any order is right. */
static void number_local_ids(struct launch *launch)
{
    for (uint32_t item = 0; item < launch->item_count; item++)
        for (uint32_t axis = 0, rest = item; axis < 3; rest /= launch->group_size[axis], axis++)
            launch->local_ids[item][axis] = (uint16_t)(rest % launch->group_size[axis]);
}

void launch_find_work_items(struct launch *launch, const struct vgpu_dispatch *dispatch)
{
    const struct work_item_layout *layout = launch->names ? &launch->names->debug.work_items : NULL;
    if (!launch->has_groups || !layout || layout->simd_size <= 1 || layout->simd_size > EU_MAX_LANES)
        return;
    uint32_t last_thread = dispatch->group_threads - 1;
    launch->simd_size = layout->simd_size;
    launch->item_count = last_thread * layout->simd_size +
                         MIN(__builtin_popcount(dispatch->lane_masks[last_thread]), layout->simd_size);
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t size = MAX(shared_dword(dispatch, layout->group_size_at[0][axis]),
                            shared_dword(dispatch, layout->group_size_at[1][axis]));
        launch->group_size[axis] = MAX(size, 1);
        launch->offset[axis] = shared_dword(dispatch, layout->offset_at[axis]);
    }
    bool has_ids = layout->has_local_ids && dispatch->own.data;
    bool has_shape = has_ids || layout->group_size_at[0][0] || launch->item_count == 1;
    if (!has_shape || !(launch->local_ids = calloc(MAX(launch->item_count, 1), sizeof *launch->local_ids)))
        return;
    if (has_ids)
        read_local_ids(launch, dispatch);
    else
        number_local_ids(launch);
}

void launch_position(const struct launch *launch, const uint32_t r0[8], uint64_t position[3])
{
    struct cs_coords media = cs_media_coords(launch->ver, r0[VGPU_R0_POSITION], r0[VGPU_R0_COLOR]);
    position[0] = launch->has_groups ? r0[VGPU_R0_POSITION] : media.x;
    position[1] = launch->has_groups ? r0[VGPU_R0_GROUP_Y] : media.y;
    position[2] = launch->has_groups ? r0[VGPU_R0_GROUP_Z] : media.color;
}

bool launch_global_id(const struct launch *launch, const uint32_t r0[8], uint32_t thread, uint32_t lane,
                      uint64_t id[3])
{
    uint32_t item = thread * launch->simd_size + lane;
    if (!launch->local_ids || lane >= launch->simd_size || item >= launch->item_count)
        return false;
    launch_position(launch, r0, id);
    for (unsigned axis = 0; axis < 3; axis++)
        id[axis] = id[axis] * launch->group_size[axis] + launch->local_ids[item][axis] + launch->offset[axis];
    return true;
}

static uint32_t last_lane(const struct launch *launch, uint32_t thread)
{
    return MIN(launch->item_count - thread * launch->simd_size, launch->simd_size) - 1;
}

const char *launch_name_party(const struct launch *launch, const struct finding_party *party,
                              char text[static LAUNCH_WHO_BYTES])
{
    const size_t size = LAUNCH_WHO_BYTES;
    uint64_t at[3], id[3], last[3];
    uint32_t thread = party->thread, lane = (uint32_t)party->lane;
    if (launch->simd_size && !last_lane(launch, thread))
        lane = 0;
    launch_position(launch, party->r0, at);
    if (!launch->has_groups)
        snprintf(text, size,
                 at[2] ? "thread (%" PRIu64 ", %" PRIu64 ") of colour %" PRIu64
                       : "thread (%" PRIu64 ", %" PRIu64 ")",
                 at[0], at[1], at[2]);
    else if (launch_global_id(launch, party->r0, thread, lane, id))
        snprintf(text, size, "work item " TRIPLE, id[0], id[1], id[2]);
    else if (launch_global_id(launch, party->r0, thread, 0, id) &&
             launch_global_id(launch, party->r0, thread, last_lane(launch, thread), last))
        snprintf(text, size, "work items " TRIPLE " to " TRIPLE " in thread %u of group " TRIPLE, id[0],
                 id[1], id[2], last[0], last[1], last[2], thread, at[0], at[1], at[2]);
    else if (lane < launch->simd_size)
        snprintf(text, size, "work item %u of group " TRIPLE, thread * launch->simd_size + lane, at[0], at[1],
                 at[2]);
    else
        snprintf(text, size, "thread %u of group " TRIPLE, thread, at[0], at[1], at[2]);
    return text;
}

const char *launch_name_site(const struct launch *launch, const struct finding_party *party,
                             char text[static LAUNCH_SITE_BYTES])
{
    char who[LAUNCH_WHO_BYTES];
    const struct source_line *line = kernel_names_line(launch->names, party->instruction);
    int used = snprintf(text, LAUNCH_SITE_BYTES, "%s, instruction at 0x%x",
                        launch_name_party(launch, party, who), party->instruction);
    if (line)
        snprintf(text + used, LAUNCH_SITE_BYTES - used, " (%.190s:%u)", line->file, line->line);
    return text;
}

const char *launch_name_memory(const struct vgpu_dispatch *dispatch, unsigned binding,
                               char text[static LAUNCH_MEMORY_BYTES])
{
    char name[VGPU_BINDING_NAME_BYTES] = "";
    if (binding != UNIT_BINDING_LOCAL)
        dispatch->name_binding(dispatch, binding, name);
    if (binding == UNIT_BINDING_LOCAL)
        snprintf(text, LAUNCH_MEMORY_BYTES, "local memory");
    else if (name[0])
        snprintf(text, LAUNCH_MEMORY_BYTES, "argument %s", name);
    else
        snprintf(text, LAUNCH_MEMORY_BYTES, "binding %u", binding);
    return text;
}

static void add_vector(cJSON *record, const char *key, const uint64_t values[3], int count)
{
    const double numbers[3] = {(double)values[0], (double)values[1], (double)values[2]};
    cJSON_AddItemToObject(record, key, cJSON_CreateDoubleArray(numbers, count));
}

void launch_record_site(struct launch *launch, const struct finding_party *party, cJSON *record)
{
    uint64_t at[3], id[3];
    record_set_text(record, "kernel", launch->kernel);
    launch_position(launch, party->r0, at);
    if (launch_global_id(launch, party->r0, party->thread, (uint32_t)party->lane, id))
        add_vector(record, "work_item", id, 3);
    if (launch->has_groups) {
        add_vector(record, "group", at, 3);
        record_set_number(record, "thread", party->thread);
    } else {
        add_vector(record, "position", at, 2);
        record_set_number(record, "color", (double)at[2]);
    }
    if (party->lane != FINDING_ALL_LANES)
        record_set_number(record, "lane", party->lane);
    record_set_number(record, "instruction", party->instruction);

    char quote[SOURCE_QUOTE_BYTES];
    const struct source_line *line = kernel_names_line(launch->names, party->instruction);
    if (!line)
        return;
    record_set_text(record, "file", line->file);
    record_set_number(record, "line", line->line);
    if (*source_files_quote(&launch->files, line, quote))
        record_set_text(record, "source", quote);
}
