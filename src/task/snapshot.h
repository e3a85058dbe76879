/* A snapshot is a task at the moment of its enqueue: validated as a whole, and turned into the HAL's
 * parameters, a list of the surfaces that it uses, and a record for its event. The parameters point into
 * the task's objects, so they are valid only while the device lock is held. */
#pragma once

#include "hal/params.h"
#include "object/arena.h"
#include "object/object.h"

struct space;
struct task;

/* What an event can tell of its task. */
struct task_record {
    struct kernel_record {
        const char *name;
        uint32_t local_size[3], global_size[3];
        struct binding_record {
            struct binding_record *next;
            uint32_t index;
            struct cm_binding_info info;
        } *bindings;
    } *kernels;
    uint32_t kernel_count;
};

struct snapshot_use {
    struct snapshot_use *next;
    struct surface *surface; /* an owner; it may be listed several times */
    bool write;
};

/* The caller sets the first three members, and leaves the others zero. */
struct snapshot {
    struct device *device;
    struct arena *records; /* takes the record, which outlives the snapshot */
    struct arena *scratch; /* takes the rest */

    struct hal_task task;
    struct task_record record;
    struct snapshot_use *uses; /* not retained */
};

/* `space` is NULL, or overrides the kernels' own. */
bool snapshot_take(struct snapshot *snapshot, const struct task *task, const struct space *space,
                   const struct cm_enqueue_params *params);

/* Records that the task reads or writes a surface. */
bool snapshot_use(struct snapshot *snapshot, struct surface *surface, bool write);
