/* SSA construction across basic blocks: carries the cells over joins (merge.c), around loops
 * (merge_loop.c) and across barriers (barrier_spill.c). Blocks are translated in reverse postorder, so all
 * forward edges into a block are known when it is reached. Only back edges come later.
 *
 * Throughout, `live` has an entry for each cell, which is not 0 if the cell is live into the block in
 * question. Dead cells get no phi and no spill. */
#pragma once

#include "compiler/jit/values/cells.h"

/* A forward edge into a block, with the cells at its source. `from` has no terminator yet, so that the
 * merge can add conversions and stores to it. */
struct edge {
    struct cells *cells;
    LLVMBasicBlockRef from;
    struct edge *next;
};

/* Joins the edges, with phis for the cells that differ, and leaves the builder after the join. Consumes
 * the edges' cells, and returns the merged ones. */
struct cells *merge_edges(struct edge *edges, const uint8_t *live);

/* What is assumed at a loop's header: which cells get a phi and of what form, and which go through memory.
 * The assumptions start optimistic, with nothing changing in the loop. A back edge that contradicts them
 * weakens them, and the translation makes another pass. A zeroed struct is the initial state. */
struct loop {
    /* These last from one pass to the next. */
    struct loop_carried *carried; /* the regions that get a phi */
    uint8_t *homes;               /* for each cell: enum cell_home */
    bool has_side_effects;        /* an earlier iteration may have had one */
    bool has_read_local_memory;   /* likewise */

    /* These belong to the current pass. */
    struct cells *cells; /* at the header, after its phis */
    LLVMBasicBlockRef header;
};

/* Gives up: all cells go around the loop in their homes, which no back edge can contradict. */
void loop_keep_in_memory(struct loop *loop, unsigned cell_count);
/* Emits the header with its phis, continues there, and updates `cells` to match. */
void loop_enter(struct loop *loop, struct cells *cells, const uint8_t *live);
/* Ends the current block with a jump to the header. False if the assumptions had to be weakened; the
 * function's IR is then invalid, and must be built again. */
bool loop_add_back_edge(struct loop *loop, struct cells *cells, const uint8_t *live);

/* Spills the live cells that cannot be rematerialised, and adds them to `stored`. Cells that are already
 * set there are spilled too. */
void cells_spill_at_barrier(struct cells *cells, const uint8_t *live, bool *stored);
/* Makes the cells valid in the current block, where the thread resumes. `suspend_block` is where they were
 * spilled, and must not have its terminator yet. */
void cells_reload_after_barrier(struct cells *cells, const uint8_t *live, LLVMBasicBlockRef suspend_block);
