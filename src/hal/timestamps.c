/* Converts a batch's GPU timestamps to the host's clock, for the profiling times of events.
 *
 * The two clocks have no common origin, and reading the GPU's would cost an ioctl. But a batch starts after
 * it is submitted and ends before it is retired, and the host knows both of those times. So each start is
 * first converted by its distance from the previous one, the anchor, and then clamped to those bounds. The
 * duration is the GPU's own measurement; only the position on the host's clock is an estimate. */
#include "hal/private.h"

/* The width of the GPU's TIMESTAMP counter (Mesa, iris_defines.h). */
enum { TIMESTAMP_BITS = 36 };

/* The counter wraps around, so the difference is sign-extended: the nearer way from one value to the
 * other. */
static int64_t ns_between(const struct hal *hal, uint64_t from_ticks, uint64_t to_ticks)
{
    const unsigned unused_bits = 64 - TIMESTAMP_BITS;
    int64_t ticks = (int64_t)((to_ticks - from_ticks) << unused_bits) >> unused_bits;
    int64_t hz = (int64_t)hal->info->timestamp_hz;
    /* Whole seconds apart, since ticks * NS_PER_S could overflow. */
    return ticks / hz * NS_PER_S + ticks % hz * NS_PER_S / hz;
}

struct hal_times hal_batch_times(const struct hal_batch *batch)
{
    return batch->times;
}

void hal_batch_find_times(struct hal_batch *batch, uint64_t now_ns)
{
    struct hal *hal = batch->hal;
    int64_t submit_ns = (int64_t)batch->times.submit_ns;
    int64_t retire_ns = (int64_t)now_ns;
    uint64_t start_ticks = batch->timestamps->start;
    int64_t run_ns = ns_between(hal, start_ticks, batch->timestamps->end);
    /* At least 1, so that the start comes before the end. */
    run_ns = MAX(MIN(run_ns, retire_ns - submit_ns), 1);

    int64_t start_ns = submit_ns;
    if (hal->anchor_ns)
        start_ns = (int64_t)hal->anchor_ns + ns_between(hal, hal->anchor_ticks, start_ticks);
    int64_t latest_start_ns = retire_ns - run_ns;
    start_ns = MAX(MIN(start_ns, latest_start_ns), submit_ns);
    hal->anchor_ticks = start_ticks;
    hal->anchor_ns = (uint64_t)start_ns;
    batch->times.start_ns = (uint64_t)start_ns;
    batch->times.end_ns = (uint64_t)(start_ns + run_ns);
}
