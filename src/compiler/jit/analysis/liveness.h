/* Liveness of the registers, by byte (a "cell", see values/cells.h) and by lane. It finds dead writes,
 * keeps dead cells out of phis and spills, and above all removes masking.
 *
 * A write under the execution mask leaves the elements of disabled lanes as they were, which costs a
 * select and keeps the old value alive. That is needed only if the old bytes can still be read: by the
 * disabled lane once it is enabled again, or by another lane. In
 *
 *     (f0) if
 *          mul r10 r2 r3
 *          add r4  r4 r10
 *          endif
 *
 * r10 is a temporary that each lane reads only while it is enabled, so `mul` may write all lanes. r4 is
 * read after the `endif`, so `add` must be masked.
 *
 * Uses and definitions are not derived from the instructions here. They depend on constant propagation, as
 * with an indirect operand or a message descriptor in a register, so the translation records them as it
 * goes. When it records one that the current solution did not include, the solution is `outdated`: it is
 * solved again, and the translation starts another pass. */
#pragma once

#include "compiler/jit/analysis/cfg.h"
#include "compiler/jit/values/cells.h"

/* One use or definition by an instruction. */
struct access {
    struct region region;
    bool writes;
    bool by_lane;     /* element i is touched only if lane first_lane + i is enabled */
    bool partial;     /* a write that may leave cells as they are, whatever the mask */
    bool elementwise; /* a read whose element i goes only into element i of the writes, whatever the mask */
    uint8_t first_lane;
};

enum write_masking {
    WRITE_DEAD,     /* nothing reads the result */
    WRITE_UNMASKED, /* the elements of disabled lanes may be overwritten too */
    WRITE_MASKED,   /* they must be preserved */
};

struct recorded_access {
    struct access access;
    enum write_masking masking;           /* of a write: the verdict of the last solution */
    uint8_t result_readers[EU_MAX_LANES]; /* of an elementwise read: who reads each element's result */
    uint32_t last_visit;                  /* footprint.visits when it was last recorded */
    bool is_conditional;                  /* some pass did not record it, so as a write it kills nothing */
    struct recorded_access *next;
};

/* All accesses that any pass has recorded for one instruction. The list only grows, so the passes
 * converge. */
struct footprint {
    struct recorded_access *accesses;
    uint32_t visits; /* how often the instruction has been translated */
};

/* Whether it is a definition that ends the live range of what the cells held before. */
static inline bool access_kills(const struct recorded_access *recorded)
{
    return recorded->access.writes && !recorded->access.partial && !recorded->is_conditional;
}

struct liveness {
    const struct cfg *cfg;
    unsigned cell_count;
    uint32_t dispatched_lanes;    /* those that every thread starts with */
    struct footprint *footprints; /* for each instruction */
    /* By block and cell: who may read the cell from the block's start on, or 0 if it is dead. Only the
     * cells below CELL_ACTIVE are analysed. */
    uint8_t **live_in;
    /* The same for all `cell_count` cells, including what the lanes that wait elsewhere will read. The
     * cells of the control-flow masks are always live, and so is every cell before the first solution. */
    uint8_t **live;
    bool written[CELL_ACTIVE]; /* some recorded write covers the cell */
    bool solved;               /* there is a solution */
    bool outdated;             /* but it lacks something that was recorded since */
    /* Nothing more is recorded. The speculative version knows more than the general one and so touches
     * less, and must use the same solution. A read that is new still sets `outdated`. */
    bool frozen;
};

void liveness_init(struct liveness *liveness, const struct cfg *cfg, uint32_t dispatched_lanes);
/* Each time that instruction number `inst` is translated, its accesses are recorded between these two
 * calls. */
void liveness_begin(struct liveness *liveness, uint32_t inst);
void liveness_end(struct liveness *liveness, uint32_t inst);
/* For a write, returns what the current solution allows. One that it does not cover must be masked. */
enum write_masking liveness_record(struct liveness *liveness, uint32_t inst, const struct access *access);
bool liveness_is_written(const struct liveness *liveness, unsigned first, unsigned count);
/* Solves the dataflow equations afresh, for all accesses recorded so far. */
void liveness_solve(struct liveness *liveness);
