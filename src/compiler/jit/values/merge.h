/* Carries cells from one block to another: where paths meet, around loops, and across barriers. `live` says
 * for each cell whether it is live. */
#pragma once

#include "compiler/jit/values/cells.h"

/* A path to a block. Its last block has no terminator yet. */
struct edge {
    struct cells *cells;
    LLVMBasicBlockRef from;
    struct edge *next;
};

/* Goes on in a block where all the paths have met, and takes over their cells. */
struct cells *merge_edges(struct edge *edges, const uint8_t *live);

/* A loop is first translated as if nothing changed in it. Each way back to its start corrects the shape, and
 * then the translation must start again. */
struct loop {
    struct loop_carried *carried; /* the regions that change */
    uint8_t *homes;               /* for each cell: enum cell_home */
    bool has_side_effects;
    /* Of the translation in progress. */
    struct cells *cells;
    LLVMBasicBlockRef header;
};

/* Keeps all cells in memory, which is a shape that always holds. */
void loop_keep_in_memory(struct loop *loop, unsigned cell_count);
void loop_enter(struct loop *loop, struct cells *cells, const uint8_t *live);
/* Ends the current block with a jump to the loop's start. False if the shape had to be corrected. */
bool loop_add_back_edge(struct loop *loop, struct cells *cells, const uint8_t *live);

/* Stores the cells that a thread needs after a barrier, and also those set in `stored`, to which it adds. */
void cells_spill_at_barrier(struct cells *cells, const uint8_t *live, bool *stored);
/* In the block where the thread goes on, takes them up again. */
void cells_reload_after_barrier(struct cells *cells, const uint8_t *live, LLVMBasicBlockRef suspend_block);
