#include "compiler/jit/analysis/liveness.h"

#include <stdlib.h>
#include <string.h>

/* Who reads a cell; 1 + L stands for lane L, while it is enabled. */
enum { DEAD = 0, LIVE_IN_ANY_LANE = 0xFF };

struct recorded_access {
    struct access access;
    enum write_masking masking;
    uint8_t result_readers[EU_MAX_LANES]; /* the readers of what it feeds */
    uint32_t last_visit;
    bool is_conditional; /* one translation made it and another did not */
    struct recorded_access *next;
};

struct footprint {
    struct recorded_access *accesses;
    uint32_t visits;
};

void liveness_init(struct liveness *liveness, const struct cfg *cfg, uint32_t dispatched_lanes)
{
    *liveness = (struct liveness){
        .cfg = cfg,
        .cell_count = CELL_WAITING + 4 * cfg->slots.count,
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

void liveness_end(struct liveness *liveness, uint32_t inst)
{
    const struct footprint *footprint = &liveness->footprints[inst];
    for (struct recorded_access *recorded = footprint->accesses; recorded && !liveness->frozen;
         recorded = recorded->next)
        if (recorded->access.writes && !recorded->access.partial && !recorded->is_conditional &&
            recorded->last_visit != footprint->visits)
            recorded->is_conditional = liveness->outdated = true;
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
        *recorded = (struct recorded_access){*access, WRITE_MASKED, .is_conditional = footprint->visits > 1,
                                             .next = footprint->accesses};
        footprint->accesses = recorded;
        for (unsigned i = 0; access->writes && i < access->region.lanes; i++) {
            liveness->outdated |= !liveness_is_written(liveness, access->region.at[i], access->region.size);
            memset(liveness->written + access->region.at[i], true, access->region.size);
        }
        liveness->outdated |= !access->writes || !recorded->is_conditional;
    }
    recorded->last_visit = footprint->visits;
    return recorded->masking;
}

static uint8_t meet(uint8_t a, uint8_t b)
{
    return a == DEAD ? b : b == DEAD || a == b ? a : LIVE_IN_ANY_LANE;
}

static void meet_all(uint8_t *restrict readers, const uint8_t *restrict more)
{
    for (unsigned cell = 0; cell < CELL_ACTIVE; cell++)
        readers[cell] = meet(readers[cell], more[cell]);
}

static uint8_t reader_of(const struct access *access, unsigned element)
{
    return access->by_lane ? (uint8_t)(1 + access->first_lane + element) : LIVE_IN_ANY_LANE;
}

/* What is known inside one block. */
struct block_context {
    uint8_t by_waiting_lanes[CELL_ACTIVE];
    uint32_t enabled_lanes; /* for sure */
};

static void find_context(const struct liveness *liveness, const struct block *block,
                         struct block_context *context)
{
    memset(context->by_waiting_lanes, DEAD, sizeof context->by_waiting_lanes);
    context->enabled_lanes = liveness->dispatched_lanes;
    for (uint32_t slot = 0; slot < liveness->cfg->slots.count; slot++) {
        if (!block_may_wait_in(block, slot))
            continue;
        context->enabled_lanes = 0;
        if (slot)
            meet_all(context->by_waiting_lanes, liveness->live_in[liveness->cfg->slots.items[slot]]);
    }
}

static enum write_masking masking_of(const struct access *write, const uint8_t *readers,
                                     const struct block_context *context)
{
    enum write_masking masking = WRITE_DEAD;
    for (unsigned i = 0; i < write->region.lanes; i++)
        for (unsigned cell = write->region.at[i]; cell < write->region.at[i] + (unsigned)write->region.size;
             cell++) {
            if (context->by_waiting_lanes[cell] || readers[cell] == LIVE_IN_ANY_LANE ||
                (readers[cell] && readers[cell] != reader_of(write, i)))
                return WRITE_MASKED;
            if (readers[cell])
                masking = WRITE_UNMASKED;
        }
    return masking;
}

/* Who reads the result that an element of a read goes into. */
static uint8_t reader_of_result(const struct footprint *footprint, const struct access *read,
                                unsigned element, const uint8_t *readers, const struct block_context *context)
{
    uint8_t reader = DEAD;
    for (const struct recorded_access *recorded = footprint->accesses; recorded; recorded = recorded->next) {
        const struct region *region = &recorded->access.region;
        if (recorded->access.writes && region->lanes != read->region.lanes)
            return LIVE_IN_ANY_LANE;
        for (unsigned byte = 0; recorded->access.writes && byte < region->size; byte++) {
            unsigned cell = region->at[element] + byte;
            reader = meet(reader, context->by_waiting_lanes[cell] ? LIVE_IN_ANY_LANE : readers[cell]);
        }
    }
    return reader;
}

static void transfer_access(const struct access *access, const uint8_t *result_readers, uint8_t *readers,
                            const struct block_context *context)
{
    for (unsigned i = 0; i < access->region.lanes; i++) {
        uint8_t lane = access->elementwise ? result_readers[i] : reader_of(access, i),
                *cells = readers + access->region.at[i];
        bool certain =
            access->writes && (lane == LIVE_IN_ANY_LANE || context->enabled_lanes >> (lane - 1) & 1);
        for (unsigned byte = 0; byte < access->region.size; byte++)
            if (!access->writes)
                cells[byte] = meet(cells[byte], lane);
            else if (certain || cells[byte] == lane)
                cells[byte] = DEAD;
    }
}

/* Goes from the readers after an instruction to those before it. */
static void transfer_instruction(const struct footprint *footprint, uint8_t *readers,
                                 const struct block_context *context)
{
    for (struct recorded_access *recorded = footprint->accesses; recorded; recorded = recorded->next)
        if (recorded->access.writes)
            recorded->masking = masking_of(&recorded->access, readers, context);
    for (struct recorded_access *recorded = footprint->accesses; recorded; recorded = recorded->next)
        for (unsigned i = 0; recorded->access.elementwise && i < recorded->access.region.lanes; i++)
            recorded->result_readers[i] = reader_of_result(footprint, &recorded->access, i, readers, context);
    for (struct recorded_access *recorded = footprint->accesses; recorded; recorded = recorded->next)
        if (recorded->access.writes && !recorded->access.partial && !recorded->is_conditional)
            transfer_access(&recorded->access, recorded->result_readers, readers, context);
    for (struct recorded_access *recorded = footprint->accesses; recorded; recorded = recorded->next)
        if (!recorded->access.writes)
            transfer_access(&recorded->access, recorded->result_readers, readers, context);
}

static bool solve_block(struct liveness *liveness, uint32_t index)
{
    const struct block *block = &liveness->cfg->blocks[index];
    uint8_t readers[CELL_ACTIVE] = {DEAD};
    for (uint32_t i = 0; i < block->successors.count; i++)
        meet_all(readers, liveness->live_in[block->successors.items[i]]);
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
