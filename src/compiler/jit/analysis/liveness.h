/* Which cells can still be read, and by which lane. A write under a mask must keep the old bytes of its
 * disabled lanes only if one of those lanes, once it is back, or any other lane can read them. For the
 * temporaries of compiled code that is not so, and the write needs no mask.
 *
 * What an instruction touches is not derived here: the translation notes it, and starts again when it finds
 * something that the last solution did not count on. */
#pragma once

#include "compiler/jit/analysis/cfg.h"
#include "compiler/jit/values/cells.h"

struct access {
    struct region region;
    bool writes;
    bool by_lane;     /* element i is touched only if lane first_lane + i is enabled */
    bool partial;     /* a write that may leave cells as they are, whatever the mask */
    bool elementwise; /* a read whose element i goes only into element i of the writes, whatever the mask */
    uint8_t first_lane;
};

/* What a write must do. */
enum write_masking { WRITE_DEAD, WRITE_UNMASKED, WRITE_MASKED };

struct liveness {
    const struct cfg *cfg;
    unsigned cell_count;
    uint32_t dispatched_lanes;    /* those that every thread starts with */
    struct footprint *footprints; /* for each instruction */
    uint8_t **live_in;            /* for each block and cell: who reads it */
    uint8_t **live;               /* the same, counting the lanes that wait */
    bool written[CELL_ACTIVE];    /* by any instruction that names the cell */
    bool solved, outdated;
    bool frozen; /* a translation that knows more, and so touches less, uses the solution as it is */
};

void liveness_init(struct liveness *liveness, const struct cfg *cfg, uint32_t dispatched_lanes);
/* The accesses of an instruction are noted between these two calls. */
void liveness_begin(struct liveness *liveness, uint32_t inst);
void liveness_end(struct liveness *liveness, uint32_t inst);
enum write_masking liveness_record(struct liveness *liveness, uint32_t inst, const struct access *access);
bool liveness_is_written(const struct liveness *liveness, unsigned first, unsigned count);
void liveness_solve(struct liveness *liveness);
