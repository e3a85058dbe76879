/* A device with a queue, and short forms of the public API that assert their success. */
#pragma once

#include "support/device_name.h"
#include "support/kernels.h"
#include "support/test.h"
#include "util/macros.h"

#include <cm_rt.h>
#include <stdlib.h>

#define assert_ok(call)                                 \
    do {                                                \
        if ((call) != CM_SUCCESS)                       \
            fail_msg("%s: %s", #call, cm_last_error()); \
    } while (0)

static const char *const rig_devices[] = {"virtual:bdw", "virtual:skl", "virtual:icl", "virtual:tgl"};
static const char *const rig_engines[] = {"interp", NULL}; /* the JIT, unless CM_ENGINE names another */

struct rig {
    cm_device *device;
    cm_queue *queue;
};

static inline struct rig rig_open(const char *name, const char *engine, uint32_t jobs)
{
    struct rig rig;
    assert_ok(cm_device_create(cm_device_params(.name = device_name(name), .engine = engine, .jobs = jobs),
                               &rig.device));
    assert_ok(cm_queue_create(rig.device, &rig.queue));
    return rig;
}

static inline void rig_close(struct rig *rig)
{
    assert_ok(cm_device_destroy(&rig->device));
}

static inline cm_kernel *rig_kernel(const struct rig *rig, const char *name)
{
    char path[PATH_MAX];
    cm_program *program;
    cm_kernel *kernel;
    assert_ok(
        cm_program_create(rig->device, cm_program_params(.path = test_kernel_path(name, path)), &program));
    assert_ok(cm_kernel_create(program, name, &kernel));
    assert_ok(cm_program_destroy(&program));
    return kernel;
}

/* Zeros when `dwords` is NULL. */
static inline cm_surface *rig_buffer(const struct rig *rig, const uint32_t *dwords, size_t count)
{
    cm_surface *buffer;
    assert_ok(cm_buffer_create(rig->device, 4 * count, &buffer));
    if (dwords)
        assert_ok(cm_surface_write(buffer, dwords, 4 * count, NULL));
    return buffer;
}

/* Destroys the buffer; the caller frees its dwords. */
static inline uint32_t *rig_take(cm_surface *buffer, size_t count)
{
    uint32_t *dwords = malloc(4 * count);
    assert_ok(cm_surface_read(buffer, dwords, 4 * count, NULL));
    assert_ok(cm_surface_destroy(&buffer));
    return dwords;
}

static inline void rig_put(cm_kernel *kernel, uint32_t value)
{
    assert_ok(cm_kernel_put_arg(kernel, sizeof value, &value));
}

static inline cm_space *rig_space(const struct rig *rig, uint32_t width, uint32_t height, int dependency)
{
    cm_space *space;
    assert_ok(cm_space_create(
        rig->device,
        cm_space_params(.width = width, .height = height, .dependency = (enum cm_dependency)dependency),
        &space));
    return space;
}

/* Of the kernels up to a NULL. */
static inline cm_task *rig_task(const struct rig *rig, cm_kernel *const *kernels)
{
    cm_task *task;
    assert_ok(cm_task_create(rig->device, &task));
    for (; *kernels; kernels++)
        assert_ok(cm_task_add_kernel(task, *kernels));
    return task;
}
#define RIG_TASK(rig, ...) rig_task(rig, (cm_kernel *[]){__VA_ARGS__, NULL})

static inline void rig_run(const struct rig *rig, cm_task *task, const struct cm_enqueue_params *params)
{
    assert_ok(cm_queue_enqueue(rig->queue, task, params, NULL));
    assert_ok(cm_queue_finish(rig->queue, CM_FOREVER));
}

/* count.asm, set to add `amount` to each of its threads' dwords in `out`; 0 leaves that unset. */
static inline cm_kernel *rig_counter(const struct rig *rig, cm_surface *out, uint32_t width, uint32_t height,
                                     uint32_t amount)
{
    cm_kernel *kernel = rig_kernel(rig, "count");
    assert_ok(cm_kernel_put_surface(kernel, out));
    rig_put(kernel, width);
    rig_put(kernel, height);
    if (amount) {
        rig_put(kernel, amount);
        rig_put(kernel, 0);
    }
    return kernel;
}
