/* The backward dataflow analysis behind liveness.h. Where classic liveness has a bit for each variable,
 * this has a "reader" for each cell, from a lattice of three levels:
 *
 *     DEAD  <  read only by lane L, while L is enabled  <  LIVE_IN_ANY_LANE
 *
 * The middle level is what lets a masked write kill a cell: if lane L is enabled the write defines the
 * cell, and if it is not, the read does not happen either. Lanes that are enabled again in between are
 * accounted for by the live-in sets of the blocks where they wait. */
#include "compiler/jit/analysis/liveness.h"

#include <stdlib.h>
#include <string.h>

/* A cell's reader. Between these two, 1 + L stands for lane L. */
enum { DEAD = 0, LIVE_IN_ANY_LANE = 0xFF };

void liveness_init(struct liveness *liveness, const struct cfg *cfg, uint32_t dispatched_lanes)
{
    *liveness = (struct liveness){
        .cfg = cfg,
        .cell_count = CELL_WAITING + 4 * cfg->mask_count,
        .dispatched_lanes = dispatched_lanes,
        .footprints = compiler_alloc(cfg->program->count, sizeof *liveness->footprints),
        .live_in = compiler_alloc(cfg->block_count, sizeof *liveness->live_in),
        .live = compiler_alloc(cfg->block_count, sizeof *liveness->live),
    };
    for (uint32_t i = 0; i < cfg->block_count; i++) {
        liveness->live_in[i] = compiler_alloc(CELL_ACTIVE, 1);
        liveness->live[i] =
            memset(compiler_alloc(liveness->cell_count, 1), LIVE_IN_ANY_LANE, liveness->cell_count);
    }
}

void liveness_begin(struct liveness *liveness, uint32_t inst)
{
    liveness->footprints[inst].visits++;
}

/* A killing write that this pass did not repeat, say because its predicate is now known to be false,
 * cannot be relied on any longer. */
void liveness_end(struct liveness *liveness, uint32_t inst)
{
    if (liveness->frozen)
        return;
    const struct footprint *footprint = &liveness->footprints[inst];
    for (struct recorded_access *recorded = footprint->accesses; recorded; recorded = recorded->next) {
        if (access_kills(recorded) && recorded->last_visit != footprint->visits) {
            recorded->is_conditional = true;
            liveness->outdated = true;
        }
    }
}

bool liveness_is_written(const struct liveness *liveness, unsigned first, unsigned count)
{
    return memchr(liveness->written + first, true, count) != NULL;
}

static bool same_access(const struct access *a, const struct access *b)
{
    return a->writes == b->writes && a->by_lane == b->by_lane && a->partial == b->partial &&
           a->elementwise == b->elementwise && a->first_lane == b->first_lane &&
           a->region.lanes == b->region.lanes && a->region.size == b->region.size &&
           !memcmp(a->region.at, b->region.at, a->region.lanes * sizeof *a->region.at);
}

enum write_masking liveness_record(struct liveness *liveness, uint32_t inst, const struct access *access)
{
    struct footprint *footprint = &liveness->footprints[inst];
    struct recorded_access *recorded = footprint->accesses;
    while (recorded && !same_access(&recorded->access, access))
        recorded = recorded->next;
    if (!recorded && liveness->frozen) {
        liveness->outdated |= !access->writes;
        return WRITE_MASKED;
    }
    if (!recorded) {
        recorded = compiler_alloc(1, sizeof *recorded);
        *recorded = (struct recorded_access){.access = *access,
                                             .masking = WRITE_MASKED,
                                             .is_conditional = footprint->visits > 1,
                                             .next = footprint->accesses};
        footprint->accesses = recorded;
        if (access->writes) {
            for (unsigned i = 0; i < access->region.lanes; i++) {
                liveness->outdated |=
                    !liveness_is_written(liveness, access->region.at[i], access->region.size);
                memset(liveness->written + access->region.at[i], true, access->region.size);
            }
        }
        /* A new use or kill changes the equations. A conditional write does not, and is safe as it is
         * masked. */
        liveness->outdated |= !access->writes || !recorded->is_conditional;
    }
    recorded->last_visit = footprint->visits;
    return recorded->masking;
}

/* Combines two readers into the least one that covers both. */
static uint8_t meet(uint8_t a, uint8_t b)
{
    return a == DEAD ? b : b == DEAD || a == b ? a : LIVE_IN_ANY_LANE;
}

/* meet() for every cell, sixteen at a time. */
static void meet_all(uint8_t *readers, const uint8_t *more)
{
    typedef uint8_t several __attribute__((vector_size(16), aligned(1), may_alias));
    _Static_assert(CELL_ACTIVE % sizeof(several) == 0, "");
    for (size_t cell = 0; cell < CELL_ACTIVE; cell += sizeof(several)) {
        several a = *(several *)(readers + cell), b = *(const several *)(more + cell);
        *(several *)(readers + cell) = a | b | (several)((a != DEAD) & (b != DEAD) & (a != b));
    }
}

static uint8_t reader_of(const struct access *access, unsigned element)
{
    return access->by_lane ? (uint8_t)(1 + access->first_lane + element) : LIVE_IN_ANY_LANE;
}

/* What is known of the execution mask throughout one block. */
struct block_context {
    uint8_t by_waiting_lanes[CELL_ACTIVE]; /* the readers at the blocks where lanes may be waiting */
    uint32_t enabled_lanes;                /* those that are certainly enabled */
};

static void find_context(const struct liveness *liveness, const struct block *block,
                         struct block_context *context)
{
    memset(context->by_waiting_lanes, DEAD, sizeof context->by_waiting_lanes);
    context->enabled_lanes = liveness->dispatched_lanes;
    for_each_waiting_slot (slot, liveness->cfg, block) {
        context->enabled_lanes = 0;
        if (slot)
            meet_all(context->by_waiting_lanes, liveness->live_in[liveness->cfg->slots.items[slot]]);
    }
}

/* `readers` are those after the write. It may ignore the mask if each element is read by its own lane
 * alone, and no waiting lane needs the old contents. */
static enum write_masking masking_of(const struct access *write, const uint8_t *readers,
                                     const struct block_context *context)
{
    enum write_masking masking = WRITE_DEAD;
    for (unsigned i = 0; i < write->region.lanes; i++) {
        unsigned first = write->region.at[i];
        for (unsigned cell = first; cell < first + write->region.size; cell++) {
            bool is_live = readers[cell] != DEAD;
            bool is_read_by_others =
                readers[cell] == LIVE_IN_ANY_LANE || (is_live && readers[cell] != reader_of(write, i));
            if (is_read_by_others || context->by_waiting_lanes[cell] != DEAD)
                return WRITE_MASKED;
            if (is_live)
                masking = WRITE_UNMASKED;
        }
    }
    return masking;
}

/* Who reads the result that one element of an elementwise read goes into. An instruction that ignores the
 * execution mask would make its sources live in any lane. If it works element by element, a source element
 * matters only to the readers of its result, so it inherits those. */
static uint8_t reader_of_result(const struct footprint *footprint, const struct access *read,
                                unsigned element, const uint8_t *readers, const struct block_context *context)
{
    uint8_t reader = DEAD;
    for (const struct recorded_access *recorded = footprint->accesses; recorded; recorded = recorded->next) {
        const struct region *region = &recorded->access.region;
        if (!recorded->access.writes)
            continue;
        if (region->lanes != read->region.lanes)
            return LIVE_IN_ANY_LANE;
        for (unsigned byte = 0; byte < region->size; byte++) {
            unsigned cell = region->at[element] + byte;
            reader = meet(reader, context->by_waiting_lanes[cell] ? LIVE_IN_ANY_LANE : readers[cell]);
        }
    }
    return reader;
}

/* Applies a use (gen) or a killing definition (kill) to `readers`. */
static void transfer_access(const struct access *access, const uint8_t *result_readers, uint8_t *readers,
                            const struct block_context *context)
{
    for (unsigned i = 0; i < access->region.lanes; i++) {
        uint8_t lane = access->elementwise ? result_readers[i] : reader_of(access, i);
        uint8_t *cells = readers + access->region.at[i];
        bool is_always_written =
            access->writes && (lane == LIVE_IN_ANY_LANE || context->enabled_lanes >> (lane - 1) & 1);
        for (unsigned byte = 0; byte < access->region.size; byte++)
            if (!access->writes)
                cells[byte] = meet(cells[byte], lane);
            else if (is_always_written || cells[byte] == lane)
                cells[byte] = DEAD;
    }
}

/* Turns the readers after an instruction into those before it. The order of the four steps matters: the
 * first two need the readers after it, and kills precede uses since a source may also be the destination. */
static void transfer_instruction(const struct footprint *footprint, uint8_t *readers,
                                 const struct block_context *context)
{
    for (struct recorded_access *recorded = footprint->accesses; recorded; recorded = recorded->next)
        if (recorded->access.writes)
            recorded->masking = masking_of(&recorded->access, readers, context);
    for (struct recorded_access *recorded = footprint->accesses; recorded; recorded = recorded->next)
        if (recorded->access.elementwise)
            for (unsigned i = 0; i < recorded->access.region.lanes; i++)
                recorded->result_readers[i] =
                    reader_of_result(footprint, &recorded->access, i, readers, context);
    for (struct recorded_access *recorded = footprint->accesses; recorded; recorded = recorded->next)
        if (access_kills(recorded))
            transfer_access(&recorded->access, recorded->result_readers, readers, context);
    for (struct recorded_access *recorded = footprint->accesses; recorded; recorded = recorded->next)
        if (!recorded->access.writes)
            transfer_access(&recorded->access, recorded->result_readers, readers, context);
}

/* Recomputes a block's live-in set from its successors', and returns whether it grew. */
static bool solve_block(struct liveness *liveness, uint32_t index)
{
    const struct block *block = &liveness->cfg->blocks[index];
    uint8_t readers[CELL_ACTIVE] = {DEAD};
    for (uint32_t i = 0; i < block->successors.count; i++)
        meet_all(readers, liveness->live_in[block->successors.items[i]]);
    /* For the lanes that the branch disables, the next block is the one where they wait. */
    if (block->rejoin != NO_BLOCK &&
        eu_branch_of(&liveness->cfg->program->insts[block->end - 1]).kind != EU_BRANCH_UNIFORM)
        meet_all(readers, liveness->live_in[block->rejoin]);

    struct block_context context;
    find_context(liveness, block, &context);
    for (uint32_t inst = block->end; inst-- > block->first;)
        transfer_instruction(&liveness->footprints[inst], readers, &context);

    meet_all(readers, liveness->live_in[index]);
    bool changed = memcmp(readers, liveness->live_in[index], sizeof readers) != 0;
    memcpy(liveness->live_in[index], readers, sizeof readers);
    meet_all(readers, context.by_waiting_lanes);
    memcpy(liveness->live[index], readers, sizeof readers);
    return changed;
}

void liveness_solve(struct liveness *liveness)
{
    const struct block_list *order = &liveness->cfg->order;
    for (uint32_t i = 0; i < liveness->cfg->block_count; i++)
        memset(liveness->live_in[i], DEAD, CELL_ACTIVE);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t rpo_index = order->count; rpo_index-- > 0;)
            changed |= solve_block(liveness, order->items[rpo_index]);
    }
    liveness->solved = true;
    liveness->outdated = false;
}
