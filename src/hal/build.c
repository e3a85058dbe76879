#include "hal/builder.h"

#include <assert.h>

/* All batches share the scratch memory, since they run one after another. */
static int provide_scratch(struct hal_builder *builder)
{
    struct hal *hal = builder->hal;
    uint64_t bytes = (uint64_t)builder->scratch_bytes * hal->info->thread_ids;
    int result = 0;
    pthread_mutex_lock(&hal->lock);
    if (!hal->scratch || hal->scratch->size < bytes) {
        gem_bo_unref(hal->scratch);
        hal->scratch = NULL;
        result = gem_bo_create(hal->device, bytes, GEM_ZONE_DATA, &hal->scratch, builder->error);
    }
    if (!result) {
        gem_list_add(&builder->batch->list, hal->scratch, true);
        builder->scratch_address = hal->scratch->address;
    }
    pthread_mutex_unlock(&hal->lock);
    return result;
}

/* A kernel with dependencies waits for the earlier ones, whose threads the scoreboard would take for its own.
 */
static int emit_kernel(struct hal_builder *builder, const struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    const struct hal_vectors *vectors = hal_plan_vectors(plan);
    if (kernel->condition)
        hal_emit_condition(builder, kernel->condition);
    else if (plan != builder->plans && (kernel->sync_before || vectors->count))
        hal_emit_sync(builder);
    hal_use_vectors(builder, vectors);

    if (plan->launch == HAL_LAUNCH_OBJECTS)
        return hal_emit_objects(builder, plan);
    if (plan->launch == HAL_LAUNCH_WALKER)
        hal_emit_media_walkers(builder, plan);
    else
        hal_emit_gpgpu_walker(builder, plan);
    return 0;
}

static int emit_in_turn(struct hal_builder *builder)
{
    hal_begin_part(builder);
    for (uint32_t i = 0; i < builder->task->kernel_count; i += builder->plans[i].run) {
        int result = emit_kernel(builder, &builder->plans[i]);
        if (result)
            return result;
    }
    hal_end_part(builder, true);
    return 0;
}

static int write_batch(struct hal_builder *builder)
{
    const struct hal_task *task = builder->task;
    struct hal_batch *batch = builder->batch;
    batch->power = task->kernels[0].groups ? (struct hal_power){0} : task->power;
    int result = builder->scratch_bytes ? provide_scratch(builder) : 0;
    if (result || (result = hal_write_state(builder)))
        return result;
    builder->cursor = (uint32_t *)(batch->memory + builder->state_end);
    return task->hints.interleave ? hal_emit_interleaved(builder) : emit_in_turn(builder);
}

int hal_batch_build(struct hal *hal, const struct hal_task *task, struct hal_batch **batch,
                    struct error *error)
{
    /* Not cleared: it is large, and each step sets what the later ones read. */
    struct hal_builder builder;
    builder.hal = hal;
    builder.task = task;
    builder.gen = hal->info->gen;
    builder.error = error;
    int result = hal_plan_task(&builder);
    if (result)
        return result;

    uint64_t bytes = builder.table_bytes + builder.curbe_bytes +
                     HAL_MAX_KERNELS * GEN_INTERFACE_DESCRIPTOR_BYTES + builder.kernel_state_bytes +
                     builder.command_bytes;
    if ((result = hal_batch_take(hal, bytes, builder.list_objects, &builder.batch, error)))
        return result;
    if ((result = write_batch(&builder))) {
        hal_batch_release(builder.batch);
        return result;
    }
    assert((uint8_t *)builder.cursor <= builder.batch->memory + bytes);
    if (hal->dump)
        hal_dump_batch(&builder);
    *batch = builder.batch;
    return 0;
}
