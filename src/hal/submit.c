/* Submits batches, waits for them, and recovers from a GPU reset.
 *
 * A submitted batch stays in the HAL's in-flight list until a wait retires it. i915's wait does not say
 * whether a batch succeeded: it also returns for one that a reset has killed. The batch's own timestamps
 * tell. If the end timestamp is missing, the context has died, and i915 has discarded all that was queued in
 * it (see gem_context_create()). Whichever thread notices that first recovers for all: it fails the batch
 * that was running, creates a new context, and submits again the batches that had not started. */
#include "hal/private.h"

#include <errno.h>
#include <string.h>

bool hal_batch_has_started(const struct hal_batch *batch)
{
    return batch->timestamps->start != HAL_TIMESTAMP_UNWRITTEN;
}

/* Meaningful only once the batch is idle: a conditional end writes this timestamp and may erase it again. */
static bool ran_to_its_end(const struct hal_batch *batch)
{
    return batch->timestamps->end != HAL_TIMESTAMP_UNWRITTEN;
}

/* The static functions from here on need hal->lock. */

static void add_to_in_flight(struct hal_batch *batch)
{
    struct hal *hal = batch->hal;
    batch->state = HAL_BATCH_IN_FLIGHT;
    batch->previous = hal->newest;
    batch->next = NULL;
    if (hal->newest)
        hal->newest->next = batch;
    else
        hal->oldest = batch;
    hal->newest = batch;
}

/* Takes a batch off the in-flight list. Its owner may release it as soon as it sees the new state. */
static void retire(struct hal_batch *batch, enum hal_batch_state state)
{
    struct hal *hal = batch->hal;
    if (batch->previous)
        batch->previous->next = batch->next;
    else
        hal->oldest = batch->next;
    if (batch->next)
        batch->next->previous = batch->previous;
    else
        hal->newest = batch->previous;
    batch->retire_ns = clock_now_ns();
    batch->state = state;
}

static void retire_as_failed(struct hal_batch *batch, const struct error *cause)
{
    batch->failure = *cause;
    /* A virtual GPU's message names the kernel already. */
    if (!batch->hal->info->is_virtual)
        error_wrap(&batch->failure, "task of kernel %s", batch->kernels[0].code->name);
    retire(batch, HAL_BATCH_FAILED);
}

/* Gives -EIO when the context is dead. After any failure, the parts that did get in have ended, so the
 * batch's memory is free to be used again. */
static int submit_parts(struct hal_batch *batch, struct error *error)
{
    struct hal *hal = batch->hal;
    bool changes_power = memcmp(&hal->power, &batch->power, sizeof hal->power) != 0;
    if (changes_power) {
        hal->power = batch->power;
        gem_context_set_sseu(hal->device, hal->context, hal->power.slices, hal->power.subslices,
                             hal->power.eus);
    }
    for (batch->parts_submitted = 0; batch->parts_submitted < batch->part_count; batch->parts_submitted++) {
        uint32_t start = batch->part_starts[batch->parts_submitted];
        int result = gem_submit(&batch->exec_list, hal->context, start, error);
        if (result) {
            struct error ignored;
            if (batch->parts_submitted)
                gem_bo_wait(batch->bo, HAL_WAIT_FOREVER, &ignored);
            return result;
        }
    }
    return 0;
}

/* Retires the batches that the dead context finished or began. Those that it never began stay in flight. */
static void retire_after_reset(struct hal *hal)
{
    struct error ignored, cause;
    for (struct hal_batch *batch = hal->oldest; batch; batch = batch->next)
        gem_bo_wait(batch->bo, HAL_WAIT_FOREVER, &ignored);

    /* A batch can hang or fault before it writes its start timestamp. So if our context caused the reset, the
     * first unfinished batch fails even without one. Otherwise it would be submitted again for ever. */
    bool context_is_innocent = gem_context_explain_reset(hal->device, hal->context, &cause);
    bool culprit_is_missing = !context_is_innocent;
    for (struct hal_batch *batch = hal->oldest, *next; batch; batch = next) {
        next = batch->next;
        if (ran_to_its_end(batch)) {
            retire(batch, HAL_BATCH_FINISHED);
        } else if (culprit_is_missing || hal_batch_has_started(batch)) {
            retire_as_failed(batch, &cause);
            culprit_is_missing = false;
        }
    }
}

/* Submits the batches in flight to a new context, and fails those for which that is impossible. Returns false
 * when the new context has died in turn, before all were submitted. */
static bool resubmit_to_new_context(struct hal *hal)
{
    struct error error;
    uint32_t context;
    if (gem_context_create(hal->device, &context, &error)) {
        while (hal->oldest)
            retire_as_failed(hal->oldest, &error);
        return true;
    }
    gem_context_destroy(hal->device, hal->context);
    hal->context = context;
    hal->power = (struct hal_power){0};

    for (struct hal_batch *batch = hal->oldest, *next; batch; batch = next) {
        next = batch->next;
        int result = submit_parts(batch, &error);
        if (result == -EIO)
            return false;
        if (result)
            retire_as_failed(batch, &error);
    }
    return true;
}

static void recover_from_reset(struct hal *hal)
{
    do
        retire_after_reset(hal);
    while (!resubmit_to_new_context(hal));
    hal->resets++;
}

int hal_batch_submit(struct hal_batch *batch, struct error *error)
{
    struct hal *hal = batch->hal;
    pthread_mutex_lock(&hal->lock);
    batch->submit_ns = clock_now_ns();
    int result = submit_parts(batch, error);
    bool context_was_dead = result == -EIO && !batch->parts_submitted;
    if (context_was_dead) {
        recover_from_reset(hal);
        result = submit_parts(batch, error);
    }

    /* If the context died between this batch's parts, or died again, the batch counts as submitted. The
     * recovery then decides its fate with that of the others, and the wait reports it. */
    bool context_died = result == -EIO;
    if (!result || context_died)
        add_to_in_flight(batch);
    if (context_died) {
        recover_from_reset(hal);
        result = 0;
    }
    pthread_mutex_unlock(&hal->lock);
    return result;
}

int hal_batch_wait(struct hal_batch *batch, int64_t timeout_ns, struct error *error)
{
    struct hal *hal = batch->hal;
    uint64_t begin_ns = timeout_ns > 0 ? clock_now_ns() : 0;
    int64_t left_ns = timeout_ns;
    while (batch->state == HAL_BATCH_IN_FLIGHT) {
        unsigned resets_before = hal->resets;
        int result = gem_bo_wait(batch->bo, left_ns, error);
        if (result && result != -EIO)
            return result;

        /* If another thread has recovered from a reset meanwhile, it may have submitted this batch again.
         * Then the wait above says nothing about it, and is repeated. */
        pthread_mutex_lock(&hal->lock);
        bool wait_counts = resets_before == hal->resets;
        if (batch->state == HAL_BATCH_IN_FLIGHT && wait_counts) {
            if (ran_to_its_end(batch))
                retire(batch, HAL_BATCH_FINISHED);
            else
                recover_from_reset(hal);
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
