#include "compiler/jit/analysis/liveness.h"

#include <stdlib.h>
#include <string.h>

/* Who reads a cell; 1 + L stands for lane L, while it is enabled. */
enum { NOBODY = 0, ANYBODY = 0xFF };

struct noted_access {
    struct access access;
    enum write_duty duty;
    uint8_t fed[EU_MAX_LANES]; /* the readers of what it feeds */
    uint32_t last_visit;
    bool unsure; /* one translation made it and another did not */
    struct noted_access *next;
};

struct footprint {
    struct noted_access *accesses;
    uint32_t visits;
};

void demand_init(struct demand *demand, const struct graph *graph, uint32_t sure_lanes)
{
    *demand = (struct demand){
        .graph = graph,
        .cell_count = CELL_WAITING + 4 * graph->slots.count,
        .sure_lanes = sure_lanes,
        .footprints = compiler_alloc(graph->program->count, sizeof *demand->footprints),
        .at_start = compiler_alloc(graph->block_count, sizeof *demand->at_start),
        .needed = compiler_alloc(graph->block_count, sizeof *demand->needed),
    };
    for (uint32_t i = 0; i < graph->block_count; i++) {
        demand->at_start[i] = compiler_alloc(CELL_ACTIVE, 1);
        demand->needed[i] = memset(compiler_alloc(demand->cell_count, 1), ANYBODY, demand->cell_count);
    }
}

void demand_begin(struct demand *demand, uint32_t inst)
{
    demand->footprints[inst].visits++;
}

void demand_end(struct demand *demand, uint32_t inst)
{
    const struct footprint *footprint = &demand->footprints[inst];
    for (struct noted_access *noted = footprint->accesses; noted && !demand->frozen; noted = noted->next)
        if (noted->access.writes && !noted->access.partial && !noted->unsure &&
            noted->last_visit != footprint->visits)
            noted->unsure = demand->outdated = true;
}

bool demand_is_written(const struct demand *demand, unsigned first, unsigned count)
{
    return memchr(demand->written + first, true, count) != NULL;
}

static bool same_access(const struct access *a, const struct access *b)
{
    return a->writes == b->writes && a->by_lane == b->by_lane && a->partial == b->partial &&
           a->feeds == b->feeds && a->first_lane == b->first_lane && a->region.lanes == b->region.lanes &&
           a->region.size == b->region.size &&
           !memcmp(a->region.at, b->region.at, a->region.lanes * sizeof *a->region.at);
}

enum write_duty demand_note(struct demand *demand, uint32_t inst, const struct access *access)
{
    struct footprint *footprint = &demand->footprints[inst];
    struct noted_access *noted = footprint->accesses;
    while (noted && !same_access(&noted->access, access))
        noted = noted->next;
    if (!noted && demand->frozen) {
        demand->outdated |= !access->writes;
        return WRITE_ENABLED_LANES;
    }
    if (!noted) {
        noted = compiler_alloc(1, sizeof *noted);
        *noted = (struct noted_access){*access, WRITE_ENABLED_LANES, .unsure = footprint->visits > 1,
                                       .next = footprint->accesses};
        footprint->accesses = noted;
        for (unsigned i = 0; access->writes && i < access->region.lanes; i++) {
            demand->outdated |= !demand_is_written(demand, access->region.at[i], access->region.size);
            memset(demand->written + access->region.at[i], true, access->region.size);
        }
        demand->outdated |= !access->writes || !noted->unsure;
    }
    noted->last_visit = footprint->visits;
    return noted->duty;
}

static uint8_t either(uint8_t a, uint8_t b)
{
    return a == NOBODY ? b : b == NOBODY || a == b ? a : ANYBODY;
}

static void include(uint8_t *restrict readers, const uint8_t *restrict more)
{
    for (unsigned cell = 0; cell < CELL_ACTIVE; cell++)
        readers[cell] = either(readers[cell], more[cell]);
}

static uint8_t reader_of(const struct access *access, unsigned element)
{
    return access->by_lane ? (uint8_t)(1 + access->first_lane + element) : ANYBODY;
}

/* What is known inside one block. */
struct surroundings {
    uint8_t by_waiting_lanes[CELL_ACTIVE];
    uint32_t enabled_lanes; /* for sure */
};

static void survey(const struct demand *demand, const struct block *block, struct surroundings *around)
{
    memset(around->by_waiting_lanes, NOBODY, sizeof around->by_waiting_lanes);
    around->enabled_lanes = demand->sure_lanes;
    for (uint32_t slot = 0; slot < demand->graph->slots.count; slot++) {
        if (!block_may_wait_in(block, slot))
            continue;
        around->enabled_lanes = 0;
        if (slot)
            include(around->by_waiting_lanes, demand->at_start[demand->graph->slots.items[slot]]);
    }
}

static enum write_duty duty_of(const struct access *write, const uint8_t *readers,
                               const struct surroundings *around)
{
    enum write_duty duty = WRITE_NOTHING;
    for (unsigned i = 0; i < write->region.lanes; i++)
        for (unsigned cell = write->region.at[i]; cell < write->region.at[i] + (unsigned)write->region.size;
             cell++) {
            if (around->by_waiting_lanes[cell] || readers[cell] == ANYBODY ||
                (readers[cell] && readers[cell] != reader_of(write, i)))
                return WRITE_ENABLED_LANES;
            if (readers[cell])
                duty = WRITE_ANY_LANES;
        }
    return duty;
}

/* Who reads the result that an element of a read goes into. */
static uint8_t reader_fed(const struct footprint *footprint, const struct access *read, unsigned element,
                          const uint8_t *readers, const struct surroundings *around)
{
    uint8_t reader = NOBODY;
    for (const struct noted_access *noted = footprint->accesses; noted; noted = noted->next) {
        const struct region *region = &noted->access.region;
        if (noted->access.writes && region->lanes != read->region.lanes)
            return ANYBODY;
        for (unsigned byte = 0; noted->access.writes && byte < region->size; byte++) {
            unsigned cell = region->at[element] + byte;
            reader = either(reader, around->by_waiting_lanes[cell] ? ANYBODY : readers[cell]);
        }
    }
    return reader;
}

static void undo_access(const struct access *access, const uint8_t *fed, uint8_t *readers,
                        const struct surroundings *around)
{
    for (unsigned i = 0; i < access->region.lanes; i++) {
        uint8_t lane = access->feeds ? fed[i] : reader_of(access, i), *cells = readers + access->region.at[i];
        bool certain = access->writes && (lane == ANYBODY || around->enabled_lanes >> (lane - 1) & 1);
        for (unsigned byte = 0; byte < access->region.size; byte++)
            if (!access->writes)
                cells[byte] = either(cells[byte], lane);
            else if (certain || cells[byte] == lane)
                cells[byte] = NOBODY;
    }
}

/* Goes from the readers after an instruction to those before it. */
static void step_back(const struct footprint *footprint, uint8_t *readers, const struct surroundings *around)
{
    for (struct noted_access *noted = footprint->accesses; noted; noted = noted->next)
        if (noted->access.writes)
            noted->duty = duty_of(&noted->access, readers, around);
    for (struct noted_access *noted = footprint->accesses; noted; noted = noted->next)
        for (unsigned i = 0; noted->access.feeds && i < noted->access.region.lanes; i++)
            noted->fed[i] = reader_fed(footprint, &noted->access, i, readers, around);
    for (struct noted_access *noted = footprint->accesses; noted; noted = noted->next)
        if (noted->access.writes && !noted->access.partial && !noted->unsure)
            undo_access(&noted->access, noted->fed, readers, around);
    for (struct noted_access *noted = footprint->accesses; noted; noted = noted->next)
        if (!noted->access.writes)
            undo_access(&noted->access, noted->fed, readers, around);
}

static bool solve_block(struct demand *demand, uint32_t index)
{
    const struct block *block = &demand->graph->blocks[index];
    uint8_t readers[CELL_ACTIVE] = {NOBODY};
    for (uint32_t i = 0; i < block->successors.count; i++)
        include(readers, demand->at_start[block->successors.items[i]]);
    if (block->rejoin != NO_BLOCK &&
        eu_branch_of(&demand->graph->program->insts[block->end - 1]).kind != EU_BRANCH_UNIFORM)
        include(readers, demand->at_start[block->rejoin]);

    struct surroundings around;
    survey(demand, block, &around);
    for (uint32_t inst = block->end; inst-- > block->first;)
        step_back(&demand->footprints[inst], readers, &around);

    include(readers, demand->at_start[index]);
    bool changed = memcmp(readers, demand->at_start[index], sizeof readers) != 0;
    memcpy(demand->at_start[index], readers, sizeof readers);
    include(readers, around.by_waiting_lanes);
    memcpy(demand->needed[index], readers, sizeof readers);
    return changed;
}

void demand_solve(struct demand *demand)
{
    const struct block_list *order = &demand->graph->order;
    for (uint32_t i = 0; i < demand->graph->block_count; i++)
        memset(demand->at_start[i], NOBODY, CELL_ACTIVE);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t rank = order->count; rank-- > 0;)
            changed |= solve_block(demand, order->items[rank]);
    }
    demand->solved = true;
    demand->outdated = false;
}
