/* With an offloading engine, the streamer runs ahead: while threads are under way, it goes on with the
 * commands and batches behind them. What those do waits here, and takes effect in order. */
#pragma once

#include "vgpu/cs/fault_location.h"

enum { CS_MAX_EFFECTS = 32 };

/* Of the streamer, to memory. */
struct cs_write {
    const struct unit_range *range;
    uint64_t address;
    unsigned size;
    uint64_t value;
    bool is_timestamp; /* then it is the TIMESTAMP register, shifted right by `value` */
};

/* A dispatch that the engine has started. */
struct cs_started_dispatch {
    struct cs_location location;
    struct cs_schedule schedule;
    struct cs_lines lines; /* the schedule's */
    uint64_t threads;
};

struct cs_effect {
    enum { CS_EFFECT_DISPATCH, CS_EFFECT_WRITE, CS_EFFECT_NEXT_BATCH } kind;
    struct cs_write write;
    uint64_t begin_ns; /* of the next batch */
};

/* Two queues, with a flight for each effect that is a dispatch. */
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

/* For all that one command can add. */
bool cs_run_ahead_has_room(const struct cs_run_ahead *run_ahead);
void cs_run_ahead_add(struct cs_run_ahead *run_ahead, struct cs_effect effect);
bool cs_run_ahead_writes_to(const struct cs_run_ahead *run_ahead, const struct unit_range *range);
/* Hands the streamer's dispatch to the engine. */
bool cs_run_ahead_start(struct cs *cs, const struct cs_offload_job *job);
/* Takes the first effect, and for a dispatch waits until it has ended. If that failed, all later effects are
 * dropped. */
bool cs_run_ahead_retire(struct cs *cs, struct cs_effect *effect);
void cs_run_ahead_free(struct cs_run_ahead *run_ahead);
