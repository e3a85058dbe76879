/* The media pipeline's scoreboard, which holds a thread back until its neighbours have ended. MEDIA_VFE_STATE
 * defines up to eight neighbours as (x, y) deltas, and each thread has a mask of those that it waits for
 * (Broxton PRM, volume 6, "Media State and Primitive Commands"). Here a thread waits only for neighbours of
 * its own colour that were dispatched before it.
 *
 * Tracking every thread as the hardware does would cost more than many threads take to run. Instead the
 * schedule is rearranged beforehand into rows or wavefronts, in an order that satisfies all dependencies. */
#pragma once

#include "gen/commands.h"
#include "vgpu/cs/schedule.h"

/* A cache of the last result, since every frame of a video asks for the same one. */
struct cs_scoreboard {
    uint64_t key; /* a hash of the input; 0 for none */
    enum cs_order order;
    uint32_t reach;
    struct cs_lines lines;
    uint64_t *wave_ends;
    size_t wave_count, wave_capacity;
};

/* Replaces the schedule's lines and order, if any line has dependencies. The new lines belong to
 * `scoreboard`. CS_ORDER_ROWS is chosen only with `may_use_rows`, by which the caller promises that all lines
 * have the same mask and payload, and that no position occurs twice. */
bool cs_scoreboard_apply(struct cs_scoreboard *scoreboard, unsigned ver, const struct gen_vfe_state *vfe,
                         bool may_use_rows, struct cs_schedule *schedule, struct error *error);
/* For each dependency, what to add to a thread's r0.1 to get its neighbour's; 0 if the dependency is
 * disabled. */
void cs_scoreboard_steps(unsigned ver, const struct gen_vfe_state *vfe, uint32_t steps[CS_MAX_DEPENDENCIES]);
void cs_scoreboard_free(struct cs_scoreboard *scoreboard);
