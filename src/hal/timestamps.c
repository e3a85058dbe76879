/* GPU timestamps on the host's clock.
 *
 * Reading the GPU's clock would cost an ioctl. But a batch starts after its submission and ends before it is
 * seen to be over, so the last conversion is carried on for as long as it keeps within those bounds. */
#include "hal/private.h"

enum { TIMESTAMP_BITS = 36 };

/* The counter wraps around, so the nearer way from one value to the other is taken. */
static int64_t ns_between(const struct hal *hal, uint64_t from, uint64_t to)
{
    int64_t ticks = (int64_t)((to - from) << (64 - TIMESTAMP_BITS)) >> (64 - TIMESTAMP_BITS);
    int64_t hz = (int64_t)hal->info->timestamp_hz;
    return ticks / hz * NS_PER_S + ticks % hz * NS_PER_S / hz;
}

struct hal_times hal_batch_times(struct hal_batch *batch)
{
    struct hal *hal = batch->hal;
    uint64_t start = batch->stamps->start;
    int64_t run_ns = ns_between(hal, start, batch->stamps->end);
    int64_t earliest = (int64_t)batch->submit_ns, seen = (int64_t)batch->seen_ns;
    run_ns = MAX(MIN(run_ns, seen - earliest), 1);

    pthread_mutex_lock(&hal->lock);
    int64_t start_ns =
        hal->anchor_ns ? (int64_t)hal->anchor_ns + ns_between(hal, hal->anchor_ticks, start) : 0;
    start_ns = MAX(MIN(start_ns, seen - run_ns), earliest);
    hal->anchor_ticks = start;
    hal->anchor_ns = (uint64_t)start_ns;
    pthread_mutex_unlock(&hal->lock);
    return (struct hal_times){batch->submit_ns, (uint64_t)start_ns, (uint64_t)(start_ns + run_ns)};
}
