/* Turns the scoreboard's dependencies into an order that needs no work for each thread. A thread waits for
 * the neighbours of its own colour that were dispatched before it. */
#pragma once

#include "gen/commands.h"
#include "vgpu/cs/schedule.h"

/* Holds the last result, since a stream of frames asks for the same one again and again. */
struct cs_scoreboard {
    uint64_t key;
    enum cs_order order;
    uint32_t reach;
    struct cs_lines lines;
    uint64_t *wave_ends;
    size_t wave_count, wave_capacity;
};

/* Replaces the schedule's lines and order, if any line waits. CS_ORDER_ROWS is chosen only with
 * `may_use_rows`, which promises that the lines share one mask and payload and that no place occurs twice. */
bool cs_scoreboard_apply(struct cs_scoreboard *scoreboard, unsigned ver, const struct gen_vfe_state *vfe,
                         bool may_use_rows, struct cs_schedule *schedule, struct error *error);
/* What leads from a thread's r0.1 to that of each neighbour; 0 for one that is turned off. */
void cs_scoreboard_steps(unsigned ver, const struct gen_vfe_state *vfe, uint32_t steps[CS_MAX_DEPENDENCIES]);
void cs_scoreboard_free(struct cs_scoreboard *scoreboard);
