/* Takes a snapshot: validates the task (validate.h), and then gives each kernel its space, condition,
 * record and payload (payload.h). All memory comes from the caller's two arenas. */
#include "task/snapshot.h"

#include "device/device.h"
#include "task/payload.h"
#include "task/validate.h"

#include <string.h>

enum { HINT_GROUPS_MASK = 0xE, HINT_PARTS_SHIFT = 4, HINT_PARTS_MASK = 7 };

bool snapshot_use(struct snapshot *snapshot, struct surface *surface, bool write)
{
    struct snapshot_use use = {snapshot->uses, surface->owner, write};
    return (snapshot->uses = arena_copy(snapshot->scratch, &use, 1, sizeof use));
}

static bool take_condition(struct snapshot *snapshot, const struct cm_condition_params *params,
                           struct hal_kernel *kernel)
{
    if (!params->buffer)
        return true;
    struct surface *buffer = object_find(snapshot->device, params->buffer, &surface_class);
    if (!buffer)
        return fail_in_context("the task's condition");
    const struct surface *owner = buffer->owner;
    struct hal_condition condition = {owner->bo, owner->layout.planes[0].offset + params->offset,
                                      params->value, (enum gen_compare)params->compare, params->masked};
    return snapshot_use(snapshot, buffer, false) &&
           (kernel->condition = arena_copy(snapshot->scratch, &condition, 1, sizeof condition));
}

/* The launch as a grid of groups. A thread space, or a plain thread count, counts as one group. */
static struct cm_space_params extent_of(const struct launch *launch)
{
    if (launch->space && space_has_groups(launch->space))
        return launch->space->params;
    const struct hal_space *shape = launch->space ? &launch->space->shape : NULL;
    return (struct cm_space_params){
        .dimensions = 2,
        .groups = {1, 1, 1},
        .group_size = {shape ? shape->width : launch->thread_count, shape ? shape->height : 1, 1}};
}

static bool take_space(struct snapshot *snapshot, const struct launch *launch, struct hal_kernel *kernel)
{
    const struct space *space = launch->space;
    if (space && space_has_groups(space)) {
        struct hal_groups *groups = arena_take(snapshot->scratch, 1, sizeof *groups);
        if (groups) {
            memcpy(groups->count, space->params.groups, sizeof groups->count);
            memcpy(groups->size, space->params.group_size, sizeof groups->size);
        }
        return (kernel->groups = groups);
    }
    kernel->thread_count = launch->thread_count;
    kernel->space = space ? &space->shape : NULL;
    return true;
}

static bool take_record(struct snapshot *snapshot, const char *name, const struct cm_space_params *extent,
                        struct kernel_record *record)
{
    for (size_t i = 0; i < 3; i++) {
        record->local_size[i] = extent->group_size[i];
        record->global_size[i] = extent->group_size[i] * extent->groups[i];
    }
    return (record->name = arena_copy(snapshot->records, name, strlen(name) + 1, 1));
}

static bool take_kernels(struct snapshot *snapshot, const struct task *task, const struct launch *launches)
{
    struct hal_kernel *kernels = arena_take(snapshot->scratch, task->kernel_count, sizeof *kernels);
    struct kernel_record *records = arena_take(snapshot->records, task->kernel_count, sizeof *records);
    if (!kernels || !records)
        return false;
    for (uint32_t i = 0; i < task->kernel_count; i++) {
        const struct task_step *step = &task->steps[i];
        const struct kernel *kernel = step->kernel;
        struct cm_space_params extent = extent_of(&launches[i]);
        kernels[i].code = kernel->entry->code;
        kernels[i].owner = (uintptr_t)kernel->object.handle;
        kernels[i].sync_before = step->sync_before;
        if (!take_space(snapshot, &launches[i], &kernels[i]) ||
            !take_condition(snapshot, &step->condition, &kernels[i]) ||
            !take_record(snapshot, kernel->isa->name, &extent, &records[i]) ||
            !payload_build(snapshot, kernel, &extent, &kernels[i], &records[i]))
            return false;
    }
    snapshot->task.kernels = kernels;
    snapshot->task.kernel_count = task->kernel_count;
    snapshot->record = (struct task_record){records, task->kernel_count};
    return true;
}

static bool check_hint_bits(const struct cm_enqueue_params *params)
{
    if (params->hints && params->kind != CM_TASK_HINTS)
        return fail_with(CM_INVALID_ARG_VALUE, "hints need the kind CM_TASK_HINTS");
    return !(params->hints & ~CM_HINT_ALL) ||
           fail_with(CM_INVALID_ARG_VALUE, "the hints %#x have unknown bits, or more than %d parts",
                     params->hints, HINT_PARTS_MASK);
}

bool snapshot_take(struct snapshot *snapshot, const struct task *task, const struct space *space,
                   const struct cm_enqueue_params *params)
{
    struct launch launches[HAL_MAX_KERNELS];
    if (!check_hint_bits(params) || !task_validate(task, space, params->kind, snapshot->scratch, launches) ||
        !take_kernels(snapshot, task, launches))
        return false;
    struct hal_task *out = &snapshot->task;
    out->power = task->power;
    out->l3_config = snapshot->device->l3_config;
    out->max_threads = snapshot->device->max_threads;
    if (out->kernels[0].groups)
        out->preemption = (enum hal_preemption)task->preemption;
    if (params->hints & CM_HINT_MIX)
        out->hints = (struct hal_hints){true, params->hints & HINT_GROUPS_MASK,
                                        params->hints >> HINT_PARTS_SHIFT & HINT_PARTS_MASK};
    return true;
}
