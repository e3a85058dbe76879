/* The forward dataflow analysis behind polling.h. Its state is a boolean for each cell: whether the cell may
 * depend on what a loop has read from memory. */
#include "compiler/jit/analysis/polling.h"

#include "gen/message.h"

#include <stdlib.h>
#include <string.h>

struct taint_analysis {
    const struct liveness *liveness;
    const struct cfg *cfg;
    bool *is_in_loop;                /* for each block */
    bool (*tainted_in)[CELL_ACTIVE]; /* for each block, at its start */
};

/* A block on a cycle lies between the two ends of some backward edge, so this finds all of them. */
static bool *find_blocks_in_loops(const struct cfg *cfg)
{
    bool *is_in_loop = compiler_alloc(cfg->block_count, sizeof *is_in_loop);
    uint32_t lowest_target = NO_BLOCK;
    for (uint32_t index = cfg->block_count; index-- > 0;) {
        const struct block_list *successors = &cfg->blocks[index].successors;
        for (uint32_t i = 0; i < successors->count; i++)
            lowest_target = MIN(lowest_target, successors->items[i]);
        is_in_loop[index] = lowest_target <= index;
    }
    return is_in_loop;
}

/* The sampler and the constant cache are not coherent with the data port's writes, so no kernel can wait
 * through them. */
static bool reads_coherent_memory(const struct eu_inst *inst)
{
    return inst->op == EU_OP_SEND && inst->dst.file != EU_FILE_NULL && inst->send.sfid != GEN_SFID_SAMPLER &&
           inst->send.sfid != GEN_SFID_CONSTANT_CACHE && inst->send.sfid != GEN_SFID_GATEWAY;
}

static bool has_source(const struct taint_analysis *analysis)
{
    const struct cfg *cfg = analysis->cfg;
    for (uint32_t i = 0; i < cfg->program->count; i++)
        if (analysis->is_in_loop[cfg->block_of[i]] && reads_coherent_memory(&cfg->program->insts[i]))
            return true;
    return false;
}

static bool reads_taint(const struct footprint *footprint, const bool *tainted)
{
    for (const struct recorded_access *recorded = footprint->accesses; recorded; recorded = recorded->next) {
        const struct region *region = &recorded->access.region;
        for (unsigned i = 0; !recorded->access.writes && i < region->lanes; i++)
            if (memchr(tainted + region->at[i], true, region->size))
                return true;
    }
    return false;
}

static bool has_waiting_lanes(const struct cfg *cfg, const struct block *block)
{
    for_each_waiting_slot (slot, cfg, block)
        return true;
    return false;
}

/* Applies an instruction's writes. One that is not tainted cleans its cells, unless disabled lanes keep
 * elements that can still be read. */
static void transfer_writes(const struct eu_inst *inst, const struct footprint *footprint, bool is_tainted,
                            bool is_divergent, bool *tainted)
{
    bool has_recorded_write = false;
    for (const struct recorded_access *recorded = footprint->accesses; recorded; recorded = recorded->next) {
        const struct access *access = &recorded->access;
        bool keeps_elements = access->by_lane && is_divergent && recorded->masking == WRITE_MASKED;
        bool cleans = access_kills(recorded) && !keeps_elements;
        has_recorded_write |= access->writes;
        for (unsigned i = 0; access->writes && (is_tainted || cleans) && i < access->region.lanes; i++)
            memset(tainted + access->region.at[i], is_tainted, access->region.size);
    }
    /* Neither an indirect write nor the reply to a message with a variable descriptor is recorded. */
    bool has_unknown_reply = inst->op == EU_OP_SEND && inst->dst.file != EU_FILE_NULL && !has_recorded_write;
    if (is_tainted && (inst->dst.file == EU_FILE_INDIRECT || has_unknown_reply))
        memset(tainted, true, EU_GRF_BYTES);
}

/* Takes the taint through one block, and marks its branch if that depends on it. Returns whether the mark is
 * new. */
static bool transfer_block(const struct taint_analysis *analysis, uint32_t index, bool *tainted, bool *polls)
{
    const struct block *block = &analysis->cfg->blocks[index];
    bool is_in_loop = analysis->is_in_loop[index];
    bool is_divergent = has_waiting_lanes(analysis->cfg, block);
    bool is_new = false;
    for (uint32_t i = block->first; i < block->end; i++) {
        const struct eu_inst *inst = &analysis->cfg->program->insts[i];
        const struct footprint *footprint = &analysis->liveness->footprints[i];
        if (!footprint->visits)
            continue;
        bool is_tainted = (is_in_loop && reads_coherent_memory(inst)) || reads_taint(footprint, tainted);
        if (is_tainted && is_in_loop && eu_branch_of(inst).kind != EU_BRANCH_NONE) {
            is_new |= !polls[i];
            polls[i] = true;
        }
        transfer_writes(inst, footprint, is_tainted, is_divergent, tainted);
    }
    return is_new;
}

/* Returns whether `into` grew. */
static bool join(bool *restrict into, const bool *restrict more)
{
    bool grew = false;
    for (unsigned cell = 0; cell < CELL_ACTIVE; cell++) {
        grew |= more[cell] > into[cell];
        into[cell] |= more[cell];
    }
    return grew;
}

static bool solve(struct taint_analysis *analysis, bool *polls)
{
    const struct cfg *cfg = analysis->cfg;
    bool is_new = false;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t rpo_index = 0; rpo_index < cfg->order.count; rpo_index++) {
            uint32_t index = cfg->order.items[rpo_index];
            bool tainted[CELL_ACTIVE];
            memcpy(tainted, analysis->tainted_in[index], sizeof tainted);
            is_new |= transfer_block(analysis, index, tainted, polls);
            const struct block_list *successors = &cfg->blocks[index].successors;
            for (uint32_t i = 0; i < successors->count; i++)
                changed |= join(analysis->tainted_in[successors->items[i]], tainted);
        }
    }
    return is_new;
}

bool polling_find(const struct liveness *liveness, bool *polls)
{
    struct taint_analysis analysis = {liveness, liveness->cfg, find_blocks_in_loops(liveness->cfg)};
    bool is_new = false;
    if (has_source(&analysis)) {
        analysis.tainted_in = compiler_alloc(analysis.cfg->block_count, sizeof *analysis.tainted_in);
        is_new = solve(&analysis, polls);
    }
    free(analysis.tainted_in);
    free(analysis.is_in_loop);
    return is_new;
}
