/* Builds a batch from a task, in the steps that builder.h describes: plan it, take a batch of that size from
 * the pool, write the state, and write the commands. This file also orders the commands of an ordinary task,
 * whose kernels start one after another and overlap unless a PIPE_CONTROL comes between them. */
#include "hal/builder.h"

#include <assert.h>
#include <stdlib.h>

int hal_refuse_misfit(struct hal_builder *builder, struct gen_misfit misfit)
{
    return error_code(builder->error, -EINVAL, "%lld does not fit the field %s of %s on %s",
                      (long long)misfit.value, misfit.field, misfit.layout, builder->gen->name);
}

/* Batches run one after another, so they can share it. When it has to grow, earlier batches keep the old
 * object alive through their exec lists. */
int hal_provide_shared_memory(struct hal_builder *builder, struct gem_bo **shared, uint64_t bytes,
                              struct gem_bo **bo)
{
    struct hal *hal = builder->hal;
    int result = 0;
    pthread_mutex_lock(&hal->lock);
    if (!*shared || (*shared)->size < bytes) {
        gem_bo_unref(*shared);
        *shared = NULL;
        result = gem_bo_create(hal->device, bytes, GEM_ZONE_DATA, shared, builder->error);
    }
    if (!result) {
        gem_exec_list_add(&builder->batch->exec_list, *shared, /*write=*/true);
        *bo = *shared;
    }
    pthread_mutex_unlock(&hal->lock);
    return result;
}

/* Scratch space has a slot for each hardware thread id. */
static int provide_scratch(struct hal_builder *builder)
{
    struct gem_bo *scratch;
    uint64_t bytes = (uint64_t)builder->scratch_bytes * builder->hal->info->thread_ids;
    int result = hal_provide_shared_memory(builder, &builder->hal->scratch, bytes, &scratch);
    if (!result)
        builder->scratch_address = scratch->address;
    return result;
}

static int emit_kernel(struct hal_builder *builder, const struct hal_plan *plan)
{
    const struct hal_kernel *kernel = plan->kernel;
    const struct hal_vectors *vectors = hal_plan_vectors(plan);

    /* The scoreboard knows a thread only by its position and colour, so it would take an earlier kernel's
     * threads for this one's neighbours. Intel's runtime also waits before a kernel with dependencies
     * (media-driver, cm_hal_g9.cpp, SubmitCommands). */
    bool is_first = plan == builder->plans;
    bool needs_sync = !is_first && (kernel->sync_before || vectors->count);
    if (kernel->condition)
        hal_emit_conditional_end(builder, kernel->condition);
    else if (needs_sync)
        hal_emit_sync(builder);
    if (builder->staging.count)
        hal_emit_staging(builder, plan, HAL_STAGING_IN);
    hal_ensure_vfe_state(builder, vectors);

    if (plan->launch == HAL_LAUNCH_MEDIA_OBJECTS)
        return hal_emit_media_objects(builder, plan);
    if (plan->launch == HAL_LAUNCH_MEDIA_WALKER)
        hal_emit_media_walkers(builder, plan);
    else
        hal_emit_gpgpu_walker(builder, plan);
    return 0;
}

static int emit_kernels_in_order(struct hal_builder *builder)
{
    hal_begin_part(builder);
    for (uint32_t i = 0; i < builder->task->kernel_count; i += builder->plans[i].merged_count) {
        int result = emit_kernel(builder, &builder->plans[i]);
        if (result)
            return result;
        if (builder->staging.count)
            hal_emit_staging(builder, &builder->plans[i], HAL_STAGING_OUT);
    }
    hal_end_part(builder, /*is_last=*/true);
    return 0;
}

/* Only half of Gen11's subslices have a VME unit, so the others must be off while a kernel may use one.
 * Intel's runtime leaves that to a hint of the application (media-driver, cm_queue_rt.cpp, SseuUsageHint). */
static struct hal_power choose_power(const struct hal_builder *builder)
{
    const struct hal_task *task = builder->task;
    struct hal_power power = hal_task_has_groups(task) ? (struct hal_power){0} : task->power;
    uint32_t half = MAX(builder->hal->limits.power.subslices / 2, 1);
    for (uint32_t i = 0; builder->gen->ver == 11 && i < task->kernel_count; i++)
        if (task->kernels[i].code->estimates_motion)
            power.subslices = power.subslices ? MIN(power.subslices, half) : half;
    return power;
}

static int write_batch(struct hal_builder *builder)
{
    const struct hal_task *task = builder->task;
    struct hal_batch *batch = builder->batch;
    batch->power = choose_power(builder);

    builder->misfit.field = NULL;
    int result = builder->scratch_bytes ? provide_scratch(builder) : 0;
    if (!result)
        result = hal_write_state_heaps(builder);
    if (result)
        return result;
    builder->cursor = (uint32_t *)(batch->memory + builder->state_end);
    result = task->hints.interleave ? hal_emit_interleaved(builder) : emit_kernels_in_order(builder);
    if (!result && builder->misfit.field)
        return hal_refuse_misfit(builder, builder->misfit);
    return result;
}

static int build(struct hal_builder *builder)
{
    int result = hal_plan_task(builder);
    if (result)
        return result;

    uint64_t bytes = builder->binding_table_bytes + builder->curbe_bytes +
                     HAL_MAX_KERNELS * GEN_INTERFACE_DESCRIPTOR_BYTES + builder->kernel_state_bytes +
                     builder->command_bytes;
    result = hal_batch_acquire(builder->hal, bytes, builder->bo_count, &builder->batch, builder->error);
    if (result)
        return result;
    result = write_batch(builder);
    if (result) {
        hal_batch_release(builder->batch);
        return result;
    }
    assert((uint8_t *)builder->cursor <= builder->batch->memory + bytes);
    if (builder->hal->dump)
        hal_dump_batch(builder);
    return 0;
}

int hal_batch_build(struct hal *hal, const struct hal_task *task, struct hal_batch **batch,
                    enum hal_excess *excess, struct error *error)
{
    /* Not cleared: it is large, and each step sets what the later ones read. */
    struct hal_builder builder;
    builder.hal = hal;
    builder.task = task;
    builder.gen = hal->info->gen;
    builder.error = error;
    builder.excess = excess;
    builder.staging.planes = NULL;
    builder.staging.count = 0;
    *excess = HAL_EXCESS_NONE;
    int result = build(&builder);
    free(builder.staging.planes);
    if (!result)
        *batch = builder.batch;
    return result;
}

struct hal_copies hal_batch_staging_copies(const struct hal_batch *batch)
{
    return batch->staging_copies;
}
