/* The pool of batches. Creating and mapping a batch's two buffer objects takes several ioctls, so a released
 * batch keeps them and waits here for the next task. Once the pool is warm, getting a batch takes neither an
 * ioctl nor an allocation. Its memory then still holds the previous task's bytes. */
#include "hal/private.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MIN_BATCH_BYTES = 16 << 10, /* enough for most tasks, so that a pooled batch seldom has to grow */
    /* These two bound the memory that an idle pool holds. */
    MAX_POOLED_BATCH_BYTES = 1 << 20,
    MAX_POOLED_BATCHES = 128,
    OWN_BOS = 2, /* in the exec list: the batch buffer and the timestamps */
};

/* Allocates what a new batch lacks, and replaces what a pooled one has too small. */
static int reserve_memory(struct hal_batch *batch, uint64_t bytes, uint32_t bo_count, struct error *error)
{
    struct gem_device *device = batch->hal->device;
    if (!batch->timestamps) {
        uint8_t *memory;
        int result =
            gem_bo_create(device, sizeof *batch->timestamps, GEM_ZONE_DATA, &batch->timestamps_bo, error);
        if (!result)
            result = gem_bo_map(batch->timestamps_bo, &memory, error);
        if (result)
            return result;
        batch->timestamps = (struct hal_timestamps *)memory;
    }
    if (!batch->bo || batch->bo->size < bytes) {
        gem_bo_unref(batch->bo);
        batch->bo = NULL;
        int result = gem_bo_create_batch(device, MAX(bytes, MIN_BATCH_BYTES), &batch->bo, error);
        if (!result)
            result = gem_bo_map(batch->bo, &batch->memory, error);
        if (result)
            return result;
    }
    return gem_exec_list_reserve(&batch->exec_list, bo_count + OWN_BOS, error);
}

/* NULL if the pool is empty. */
static struct hal_batch *take_from_pool(struct hal *hal)
{
    struct hal_batch *batch = atomic_exchange(&hal->spare, NULL);
    if (batch)
        return batch;
    pthread_mutex_lock(&hal->lock);
    batch = hal->pool;
    if (batch) {
        hal->pool = batch->next;
        hal->pool_count--;
    }
    pthread_mutex_unlock(&hal->lock);
    return batch;
}

/* False if the pool is full. */
static bool add_to_pool(struct hal_batch *batch)
{
    struct hal *hal = batch->hal;
    if (atomic_compare_exchange_strong(&hal->spare, &(struct hal_batch *){NULL}, batch))
        return true;
    pthread_mutex_lock(&hal->lock);
    bool has_room = hal->pool_count < MAX_POOLED_BATCHES;
    if (has_room) {
        batch->next = hal->pool;
        hal->pool = batch;
        hal->pool_count++;
    }
    pthread_mutex_unlock(&hal->lock);
    return has_room;
}

int hal_batch_acquire(struct hal *hal, uint64_t bytes, uint32_t bo_count, struct hal_batch **out,
                      struct error *error)
{
    struct hal_batch *batch = take_from_pool(hal);
    if (!batch)
        batch = calloc(1, sizeof *batch);
    if (!batch)
        return error_code(error, -ENOMEM, "out of memory");
    batch->hal = hal;
    int result = reserve_memory(batch, bytes, bo_count, error);
    if (result) {
        hal_batch_free(batch);
        return result;
    }

    /* The batch buffer must be the list's first object. */
    gem_exec_list_add(&batch->exec_list, batch->bo, /*write=*/false);
    gem_exec_list_add(&batch->exec_list, batch->timestamps_bo, /*write=*/true);
    atomic_init(&batch->timestamps->start, HAL_TIMESTAMP_UNWRITTEN);
    atomic_init(&batch->timestamps->end, HAL_TIMESTAMP_UNWRITTEN);
    atomic_init(&batch->state, HAL_BATCH_BUILT);
    batch->part_count = 0;
    batch->sync_file = -1;
    batch->staging_copies = (struct hal_copies){0};
    *out = batch;
    return 0;
}

void hal_batch_free(struct hal_batch *batch)
{
    gem_exec_list_free(&batch->exec_list);
    gem_bo_unref(batch->bo);
    gem_bo_unref(batch->timestamps_bo);
    free(batch);
}

void hal_batch_release(struct hal_batch *batch)
{
    if (!batch)
        return;
    struct error ignored;
    if (batch->state == HAL_BATCH_IN_FLIGHT)
        hal_batch_wait(batch, HAL_WAIT_FOREVER, &ignored);

    if (batch->sync_file >= 0)
        close(batch->sync_file);
    gem_exec_list_clear(&batch->exec_list);
    while (batch->kernel_count) {
        batch->kernel_count--;
        hal_code_destroy(batch->kernels[batch->kernel_count].code);
    }

    bool is_reusable = batch->state != HAL_BATCH_LOST && batch->bo->size <= MAX_POOLED_BATCH_BYTES;
    if (!is_reusable || !add_to_pool(batch))
        hal_batch_free(batch);
}
