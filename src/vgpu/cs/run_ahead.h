/* Run-ahead keeps an offloading engine busy. While a dispatch is in flight on the device, the streamer goes
 * on to the commands and batches behind it, and starts their dispatches too.
 *
 * The results must still appear in order: a timestamp, for instance, must not be written before the threads
 * that precede it have ended. So each visible effect of a command waits in a queue, and is retired from there
 * in order, as in a CPU's reorder buffer. If a dispatch fails, the effects behind it are dropped. A command
 * that needs an earlier result stalls until the queue is empty. */
#pragma once

#include "vgpu/cs/fault_location.h"

enum { CS_MAX_EFFECTS = 32 };

/* A write to memory by the streamer itself, such as a post-sync write. */
struct cs_write {
    const struct unit_range *range;
    uint64_t address;
    unsigned size;
    uint64_t value;
    bool is_timestamp; /* write the TIMESTAMP register, shifted right by `value`, instead of `value` */
};

/* A dispatch in flight, with what is needed to count its threads or to report its fault. */
struct cs_started_dispatch {
    struct cs_location location;
    struct cs_schedule schedule;
    struct cs_lines lines; /* a copy of the schedule's, since the streamer reuses its own */
    uint64_t threads;
};

struct cs_effect {
    enum { CS_EFFECT_DISPATCH, CS_EFFECT_WRITE, CS_EFFECT_NEXT_BATCH } kind;
    struct cs_write write; /* CS_EFFECT_WRITE */
    uint64_t begin_ns;     /* CS_EFFECT_NEXT_BATCH: when the streamer entered that batch */
};

/* Two ring buffers. `dispatches` has an entry for each effect of kind CS_EFFECT_DISPATCH, in the same
 * order. */
struct cs_run_ahead {
    struct cs_effect effects[CS_MAX_EFFECTS];
    struct cs_started_dispatch dispatches[CS_MAX_IN_FLIGHT];
    unsigned first_effect, effect_count, first_dispatch, in_flight;
};

struct cs;

static inline const struct cs_effect *cs_run_ahead_oldest(const struct cs_run_ahead *run_ahead)
{
    return &run_ahead->effects[run_ahead->first_effect % CS_MAX_EFFECTS];
}

/* Whether there is room for all that one more command can add. */
bool cs_run_ahead_has_room(const struct cs_run_ahead *run_ahead);
void cs_run_ahead_add(struct cs_run_ahead *run_ahead, struct cs_effect effect);
/* Whether a queued write goes to this buffer object. */
bool cs_run_ahead_writes_to(const struct cs_run_ahead *run_ahead, const struct unit_range *range);
/* Starts the streamer's current dispatch on the engine, and queues it. */
bool cs_run_ahead_start(struct cs *cs, const struct cs_offload_job *job);
/* Removes the oldest effect from the queue. For a dispatch this waits until it has ended; if it failed, all
 * later effects are dropped and the result is false. The caller performs the other kinds of effect. */
bool cs_run_ahead_retire(struct cs *cs, struct cs_effect *effect);
void cs_run_ahead_free(struct cs_run_ahead *run_ahead);
