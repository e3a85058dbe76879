/* Submits batches, waits for them, and recovers from a GPU reset.
 *
 * A submitted batch stays in the HAL's in-flight list until a wait retires it. i915's wait does not say
 * whether a batch succeeded: it also returns for one that a reset has killed. The batch's own timestamps
 * tell. If an end timestamp is missing, i915 has cancelled that part; or the context has died, and i915 has
 * discarded all that was queued in it (see gem_context_create()). Whichever thread notices that first
 * recovers for all: it fails the batch that was running, creates a new context, and submits again the batches
 * that had not started. */
#include "hal/private.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* How often a wait is tried while the kernel driver is short of memory, and the pause between the tries. */
enum { WAIT_ATTEMPTS = 100, WAIT_PAUSE_US = 1000 };

bool hal_batch_has_started(const struct hal_batch *batch)
{
    return batch->timestamps->start != HAL_TIMESTAMP_UNWRITTEN;
}

/* Meaningful only once the batch is idle: a conditional end writes its timestamp and may erase it again. */
static uint32_t count_ended_parts(const struct hal_batch *batch)
{
    uint32_t count = batch->timestamps->end != HAL_TIMESTAMP_UNWRITTEN;
    for (uint32_t part = 0; part + 1 < batch->part_count; part++)
        count += batch->timestamps->part_ends[part] != HAL_TIMESTAMP_UNWRITTEN;
    return count;
}

/* The last part does not answer for the others: when i915 cancels a request for its time limit, the context
 * goes on with the next (i915_request_cancel() in i915_request.c). */
static bool ran_to_its_end(const struct hal_batch *batch)
{
    return count_ended_parts(batch) == batch->part_count;
}

/* Gives 0 once the batch is idle, -ETIME when `timeout_ns` has passed, and -ENODEV for any other answer, as
 * from a GPU that has been unbound from its driver. */
static int await_idle(const struct hal_batch *batch, int64_t timeout_ns, struct error *error)
{
    int result = gem_bo_wait(batch->bo, timeout_ns, error);
    for (int attempt = 1; result == -ENOMEM && attempt < WAIT_ATTEMPTS; attempt++) {
        usleep(WAIT_PAUSE_US);
        result = gem_bo_wait(batch->bo, timeout_ns, error);
    }
    if (result == -ETIME && timeout_ns == HAL_WAIT_FOREVER)
        return error_code(error, -ENODEV, "cannot wait for the GPU: a wait without a limit timed out");
    return !result || result == -ETIME ? result : -ENODEV;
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
    if (state == HAL_BATCH_FINISHED && batch->kernel_count)
        hal_batch_find_times(batch, clock_now_ns());
    batch->state = state;
}

static void retire_as_failed(struct hal_batch *batch, const struct error *cause)
{
    batch->failure = *cause;
    /* A virtual GPU's message names the kernel already. */
    if (batch->kernel_count && !batch->hal->info->is_virtual)
        error_wrap(&batch->failure, "task of kernel %s", batch->kernels[0].code->name);
    retire(batch, HAL_BATCH_FAILED);
}

/* For a batch that ran to its end, or that a reset or cancellation hit, for `cause`. Whether i915 runs a
 * batch whose sync file failed or timed out is not part of its interface, so the sync file has the first
 * word. */
static void retire_as_ended(struct hal_batch *batch, const struct error *cause)
{
    if (batch->sync_file >= 0 && !hal_batch_check_sync_file(batch, &batch->failure))
        retire(batch, HAL_BATCH_FAILED);
    else if (ran_to_its_end(batch))
        retire(batch, HAL_BATCH_FINISHED);
    else
        retire_as_failed(batch, cause);
}

static void retire_as_lost(struct hal_batch *batch, const struct error *cause)
{
    batch->failure = *cause;
    retire(batch, HAL_BATCH_LOST);
}

/* Gives -EIO when the context is dead. */
static int submit_parts(struct hal_batch *batch, struct error *error)
{
    struct hal *hal = batch->hal;
    bool changes_power = memcmp(&hal->power, &batch->power, sizeof hal->power) != 0;
    if (changes_power) {
        hal->power = batch->power;
        gem_context_set_sseu(hal->device, hal->context, hal->power.slices, hal->power.subslices);
    }
    for (batch->parts_submitted = 0; batch->parts_submitted < batch->part_count; batch->parts_submitted++) {
        uint32_t start = batch->part_starts[batch->parts_submitted];
        int result = gem_submit(&batch->exec_list, hal->context, start, batch->sync_file, NULL, error);
        if (result)
            return result;
    }
    return 0;
}

/* For a batch in flight whose submission failed. The parts that did get in must end before its memory is used
 * again. */
static void retire_as_refused(struct hal_batch *batch, const struct error *cause)
{
    struct error ignored;
    if (batch->parts_submitted && await_idle(batch, HAL_WAIT_FOREVER, &ignored))
        retire_as_lost(batch, cause);
    else
        retire_as_failed(batch, cause);
}

/* Retires the batches that the dead context finished or began. Those that it never began stay in flight. */
static void retire_after_reset(struct hal *hal)
{
    struct error cause;
    for (struct hal_batch *batch = hal->oldest; batch; batch = batch->next) {
        if (!await_idle(batch, HAL_WAIT_FOREVER, &cause))
            continue;
        /* There is no telling which of them have run. */
        while (hal->oldest)
            retire_as_lost(hal->oldest, &cause);
        return;
    }

    /* A batch can hang or fault before it writes its start timestamp. So if our context caused the reset, the
     * first unfinished batch fails even without one. Otherwise it would be submitted again for ever. */
    bool context_is_innocent = gem_context_explain_reset(hal->device, hal->context, &cause);
    bool culprit_is_missing = !context_is_innocent;
    for (struct hal_batch *batch = hal->oldest, *next; batch; batch = next) {
        next = batch->next;
        if (ran_to_its_end(batch)) {
            retire_as_ended(batch, &cause);
        } else if (culprit_is_missing || hal_batch_has_started(batch) || count_ended_parts(batch)) {
            retire_as_ended(batch, &cause);
            culprit_is_missing = false;
        }
    }
}

/* Submits the batches in flight to a new context, and fails those that it refuses. Returns false when it has
 * died in turn, before all were submitted. */
static bool resubmit(struct hal *hal)
{
    hal->power = (struct hal_power){0};
    for (struct hal_batch *batch = hal->oldest, *next; batch; batch = next) {
        next = batch->next;
        struct error error;
        int result = submit_parts(batch, &error);
        if (result == -EIO)
            return false;
        if (result)
            retire_as_refused(batch, &error);
    }
    return true;
}

/* Fails, as do all batches in flight, if there is no new context to be had. The next submission then finds
 * the old one dead, and tries again. */
static int recover_from_reset(struct hal *hal, struct error *error)
{
    int result;
    do {
        retire_after_reset(hal);
        result = gem_context_replace(hal->device, &hal->context, error);
    } while (!result && !resubmit(hal));
    while (result && hal->oldest)
        retire_as_failed(hal->oldest, error);
    hal->resets++;
    return result;
}

static int submit_locked(struct hal_batch *batch, struct error *error)
{
    batch->times.submit_ns = clock_now_ns();
    int result = submit_parts(batch, error);
    bool context_was_dead = result == -EIO && !batch->parts_submitted;
    if (context_was_dead) {
        result = recover_from_reset(batch->hal, error);
        if (result)
            return result;
        result = submit_parts(batch, error);
    }
    add_to_in_flight(batch);
    /* If the context died between this batch's parts, or died again, the batch counts as submitted. The
     * recovery then decides its fate with that of the others, and the wait reports it. */
    if (result == -EIO) {
        recover_from_reset(batch->hal, error);
        return 0;
    }
    if (result)
        retire_as_refused(batch, error);
    return result;
}

int hal_batch_submit(struct hal_batch *batch, struct error *error)
{
    pthread_mutex_lock(&batch->hal->lock);
    int result = submit_locked(batch, error);
    pthread_mutex_unlock(&batch->hal->lock);
    return result;
}

int hal_batch_export(struct hal_batch *batch, int *sync_file, struct error *error)
{
    struct hal *hal = batch->hal;
    int result;
    pthread_mutex_lock(&hal->lock);
    do {
        result = batch->state == HAL_BATCH_IN_FLIGHT ? hal_submit_marker(hal, sync_file, error) : -EALREADY;
        if (result == -EIO)
            recover_from_reset(hal, error);
    } while (result == -EIO);
    pthread_mutex_unlock(&hal->lock);
    return result;
}

/* Gives -ETIME, or 0 once the batch is no longer in flight. Not inlined, so that asking for an outcome that
 * is known costs next to nothing. */
__attribute__((noinline)) static int await_outcome(struct hal_batch *batch, int64_t timeout_ns,
                                                   struct error *error)
{
    struct hal *hal = batch->hal;
    uint64_t begin_ns = timeout_ns > 0 ? clock_now_ns() : 0;
    int64_t left_ns = timeout_ns;
    while (batch->state == HAL_BATCH_IN_FLIGHT) {
        unsigned resets_before = hal->resets;
        int result = await_idle(batch, left_ns, error);
        if (result == -ETIME)
            return result;

        /* If another thread has recovered from a reset meanwhile, it may have submitted this batch again.
         * Then the wait above says nothing about it, and is repeated. */
        pthread_mutex_lock(&hal->lock);
        bool wait_counts = resets_before == hal->resets;
        if (batch->state == HAL_BATCH_IN_FLIGHT && wait_counts) {
            if (result)
                retire_as_lost(batch, error);
            else if (ran_to_its_end(batch))
                retire_as_ended(batch, error);
            else
                recover_from_reset(hal, error);
        }
        pthread_mutex_unlock(&hal->lock);
        if (batch->state == HAL_BATCH_IN_FLIGHT && timeout_ns > 0)
            left_ns = MAX(timeout_ns - (int64_t)(clock_now_ns() - begin_ns), 0);
    }
    return 0;
}

int hal_batch_wait(struct hal_batch *batch, int64_t timeout_ns, struct error *error)
{
    if (batch->state == HAL_BATCH_IN_FLIGHT && await_outcome(batch, timeout_ns, error))
        return -ETIME;
    if (batch->state != HAL_BATCH_FAILED && batch->state != HAL_BATCH_LOST)
        return 0;
    *error = batch->failure;
    return batch->state == HAL_BATCH_LOST ? -ENODEV : -EIO;
}
