/* Batches are used again and again, so that a task in the steady state allocates nothing. */
#include "hal/private.h"

#include <errno.h>
#include <stdlib.h>

enum { MIN_BYTES = 16 << 10, MAX_KEPT_BYTES = 1 << 20, MAX_UNUSED = 128 };

static int create_mapped(struct hal *hal, uint64_t bytes, struct gem_bo **bo, uint8_t **memory,
                         struct error *error)
{
    int result = gem_bo_create(hal->device, bytes, GEM_ZONE_DATA, bo, error);
    return result ? result : gem_bo_map(*bo, memory, error);
}

static int equip(struct hal_batch *batch, uint64_t bytes, uint32_t objects, struct error *error)
{
    int result;
    if (!batch->stamps) {
        uint8_t *memory;
        if ((result = create_mapped(batch->hal, sizeof *batch->stamps, &batch->stamps_bo, &memory, error)))
            return result;
        batch->stamps = (struct hal_stamps *)memory;
    }
    if (!batch->bo || batch->bo->size < bytes) {
        gem_bo_unref(batch->bo);
        batch->bo = NULL;
        if ((result = create_mapped(batch->hal, MAX(bytes, MIN_BYTES), &batch->bo, &batch->memory, error)))
            return result;
    }
    return gem_list_reserve(&batch->list, objects + 2, error);
}

int hal_batch_take(struct hal *hal, uint64_t bytes, uint32_t objects, struct hal_batch **out,
                   struct error *error)
{
    pthread_mutex_lock(&hal->lock);
    struct hal_batch *batch = hal->unused;
    if (batch) {
        hal->unused = batch->next;
        hal->unused_count--;
    }
    pthread_mutex_unlock(&hal->lock);

    if (!batch && !(batch = calloc(1, sizeof *batch)))
        return error_code(error, -ENOMEM, "out of memory");
    batch->hal = hal;
    int result = equip(batch, bytes, objects, error);
    if (result) {
        hal_batch_free(batch);
        return result;
    }

    gem_list_add(&batch->list, batch->bo, false);
    gem_list_add(&batch->list, batch->stamps_bo, true);
    atomic_init(&batch->stamps->start, HAL_UNWRITTEN);
    atomic_init(&batch->stamps->end, HAL_UNWRITTEN);
    atomic_init(&batch->state, HAL_BATCH_BUILT);
    batch->part_count = 0;
    *out = batch;
    return 0;
}

void hal_batch_free(struct hal_batch *batch)
{
    gem_list_free(&batch->list);
    gem_bo_unref(batch->bo);
    gem_bo_unref(batch->stamps_bo);
    free(batch);
}

void hal_batch_release(struct hal_batch *batch)
{
    if (!batch)
        return;
    struct error ignored;
    while (batch->state == HAL_BATCH_IN_FLIGHT)
        hal_batch_wait(batch, -1, &ignored);

    gem_list_clear(&batch->list);
    while (batch->kernel_count)
        hal_code_destroy(batch->kernels[--batch->kernel_count].code);

    struct hal *hal = batch->hal;
    pthread_mutex_lock(&hal->lock);
    bool keep = batch->bo->size <= MAX_KEPT_BYTES && hal->unused_count < MAX_UNUSED;
    if (keep) {
        batch->next = hal->unused;
        hal->unused = batch;
        hal->unused_count++;
    }
    pthread_mutex_unlock(&hal->lock);
    if (!keep)
        hal_batch_free(batch);
}
