/* Submitting batches, waiting for them, and going on after a reset. */
#include "hal/private.h"

#include <errno.h>
#include <string.h>

bool hal_batch_has_started(const struct hal_batch *batch)
{
    return batch->stamps->start != HAL_UNWRITTEN;
}

/* Of a batch that the GPU is done with. */
static bool ran_to_its_end(const struct hal_batch *batch)
{
    return batch->stamps->end != HAL_UNWRITTEN;
}

/* The functions from here to hal_batch_submit() need the lock. */

static void retire(struct hal_batch *batch, enum hal_batch_state state)
{
    struct hal *hal = batch->hal;
    *(batch->previous ? &batch->previous->next : &hal->oldest) = batch->next;
    *(batch->next ? &batch->next->previous : &hal->newest) = batch->previous;
    batch->seen_ns = clock_now_ns();
    batch->state = state;
}

static void fail(struct hal_batch *batch, const struct error *cause)
{
    batch->failure = *cause;
    if (!batch->hal->info->is_virtual)
        error_wrap(&batch->failure, "task of kernel %s", batch->kernels[0].code->name);
    retire(batch, HAL_BATCH_FAILED);
}

static int send_parts(struct hal_batch *batch, struct error *error)
{
    struct hal *hal = batch->hal;
    if (memcmp(&hal->power, &batch->power, sizeof hal->power) != 0) {
        hal->power = batch->power;
        gem_context_limit_units(hal->device, hal->context, hal->power.slices, hal->power.subslices,
                                hal->power.eus);
    }
    for (batch->parts_sent = 0; batch->parts_sent < batch->part_count; batch->parts_sent++) {
        int result = gem_submit(&batch->list, hal->context, batch->part_starts[batch->parts_sent], error);
        if (result) {
            struct error ignored;
            if (batch->parts_sent)
                gem_bo_wait(batch->bo, -1, &ignored);
            return result;
        }
    }
    return 0;
}

/* Settles the batches that a dead context has run, and leaves in flight those that it never began. */
static void settle_after_reset(struct hal *hal)
{
    struct error cause;
    for (struct hal_batch *batch = hal->oldest; batch; batch = batch->next)
        gem_bo_wait(batch->bo, -1, &cause);

    /* A batch can be refused before its first write, so our own reset is the first unfinished one's doing. */
    bool blame_next = !gem_context_explain_reset(hal->device, hal->context, &cause);
    for (struct hal_batch *batch = hal->oldest, *next; batch; batch = next) {
        next = batch->next;
        if (ran_to_its_end(batch)) {
            retire(batch, HAL_BATCH_FINISHED);
        } else if (blame_next || hal_batch_has_started(batch)) {
            fail(batch, &cause);
            blame_next = false;
        }
    }
}

/* False when the new context has died too, of one of these batches. */
static bool resubmit_to_new_context(struct hal *hal)
{
    struct error error;
    uint32_t context;
    int no_context = gem_context_create(hal->device, &context, &error);
    if (!no_context) {
        gem_context_destroy(hal->device, hal->context);
        hal->context = context;
        hal->power = (struct hal_power){0};
    }
    for (struct hal_batch *batch = hal->oldest, *next; batch; batch = next) {
        next = batch->next;
        int result = no_context ? no_context : send_parts(batch, &error);
        if (result == -EIO && !no_context)
            return false;
        if (result)
            fail(batch, &error);
    }
    return true;
}

static void recover(struct hal *hal)
{
    do
        settle_after_reset(hal);
    while (!resubmit_to_new_context(hal));
    hal->resets++;
}

int hal_batch_submit(struct hal_batch *batch, struct error *error)
{
    struct hal *hal = batch->hal;
    pthread_mutex_lock(&hal->lock);
    batch->submit_ns = clock_now_ns();
    int result = send_parts(batch, error);
    if (result == -EIO && !batch->parts_sent) {
        recover(hal);
        result = send_parts(batch, error);
    }
    /* If the context died under this batch, or died again, the recovery settles it with the others. */
    if (!result || result == -EIO) {
        batch->state = HAL_BATCH_IN_FLIGHT;
        batch->previous = hal->newest;
        batch->next = NULL;
        *(hal->newest ? &hal->newest->next : &hal->oldest) = batch;
        hal->newest = batch;
        if (result)
            recover(hal);
        result = 0;
    }
    pthread_mutex_unlock(&hal->lock);
    return result;
}

int hal_batch_wait(struct hal_batch *batch, int64_t timeout_ns, struct error *error)
{
    struct hal *hal = batch->hal;
    uint64_t begin_ns = timeout_ns > 0 ? clock_now_ns() : 0;
    for (int64_t left_ns = timeout_ns; batch->state == HAL_BATCH_IN_FLIGHT;) {
        unsigned resets = hal->resets;
        int result = gem_bo_wait(batch->bo, left_ns, error);
        if (result && result != -EIO)
            return result;

        /* If another thread has handled a reset meanwhile, the batch may be running anew. */
        pthread_mutex_lock(&hal->lock);
        if (batch->state == HAL_BATCH_IN_FLIGHT && resets == hal->resets) {
            if (ran_to_its_end(batch))
                retire(batch, HAL_BATCH_FINISHED);
            else
                recover(hal);
        }
        pthread_mutex_unlock(&hal->lock);
        if (batch->state == HAL_BATCH_IN_FLIGHT && timeout_ns > 0)
            left_ns = MAX(timeout_ns - (int64_t)(clock_now_ns() - begin_ns), 0);
    }
    if (batch->state != HAL_BATCH_FAILED)
        return 0;
    *error = batch->failure;
    return -EIO;
}
