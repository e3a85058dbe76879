/* A function is what can be reached from the target of a call, stepping over the calls that it makes itself.
 * Its `ret` is proven if it reads the register that the call has linked, and nothing in the function or its
 * callees may write there. Code that saves its return address on a stack is not proven. */
#include "compiler/jit/analysis/returns.h"

#include "compiler/jit/ir/ir.h"

#include <stdlib.h>

enum { NO_LINK = -1, ADDRESS_BYTES = 4, LINK_BYTES = 8 };

struct search {
    struct cfg *cfg;
    int *link_of_entry; /* for each block: where the last call that was examined for it links, or NO_LINK */
    uint32_t *visited_by, walks;
    uint32_t *found; /* the blocks of the last walk */
};

static void visit(struct search *search, uint32_t block, uint32_t *count)
{
    if (block >= search->cfg->block_count || search->visited_by[block] == search->walks)
        return;
    search->visited_by[block] = search->walks;
    search->found[(*count)++] = block;
}

/* Lists a function's blocks, with or without those of its callees, and returns how many there are. */
static uint32_t walk(struct search *search, uint32_t entry, bool enters_callees)
{
    uint32_t count = 0;
    search->walks++;
    visit(search, entry, &count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t block = search->found[i], next = block + 1;
        const struct block_list *successors = &search->cfg->blocks[block].successors;
        const struct eu_inst *last = cfg_last_instruction(search->cfg, block);
        if (eu_branch_of(last).links || (last->op == EU_OP_RET && cfg_return_may_go_on(search->cfg, block)))
            visit(search, next, &count);
        if (last->op != EU_OP_RET && (enters_callees || !eu_branch_of(last).links))
            for (uint32_t j = 0; j < successors->count; j++)
                visit(search, successors->items[j], &count);
    }
    return count;
}

/* How far from its destination an instruction may write. */
static unsigned written_bytes(const struct eu_inst *inst)
{
    const struct eu_operand *descriptor = &inst->send.descriptor;
    if (eu_branch_of(inst).links)
        return LINK_BYTES;
    if (inst->op == EU_OP_SEND) {
        uint32_t longest = descriptor->file == EU_FILE_IMMEDIATE ? (uint32_t)descriptor->immediate : ~0u;
        return eu_message_lengths(inst, longest, 0).reply * EU_REG_BYTES;
    }
    unsigned bytes = eu_region_bytes(&inst->dst, inst->lanes);
    return inst->op == EU_OP_IDIV ? eu_remainder_destination(inst).offset - inst->dst.offset + bytes : bytes;
}

static bool may_overwrite(const struct cfg *cfg, const struct block *block, int link)
{
    for (const struct eu_inst *inst = &cfg->program->insts[block->first];
         inst < &cfg->program->insts[block->end]; inst++)
        if (inst->dst.file == EU_FILE_INDIRECT ||
            (inst->dst.file == EU_FILE_DIRECT && inst->dst.offset < link + ADDRESS_BYTES &&
             inst->dst.offset + (int)written_bytes(inst) > link))
            return true;
    return false;
}

static void examine_function(struct search *search, uint32_t entry, int link)
{
    struct cfg *cfg = search->cfg;
    bool is_intact = link != NO_LINK;
    for (uint32_t i = 0, count = is_intact ? walk(search, entry, true) : 0; i < count && is_intact; i++)
        is_intact = !may_overwrite(cfg, &cfg->blocks[search->found[i]], link);
    for (uint32_t i = 0, count = walk(search, entry, false); i < count; i++) {
        const struct eu_inst *last = cfg_last_instruction(cfg, search->found[i]);
        bool reads_link = last->src[0].file == EU_FILE_DIRECT && last->src[0].offset == link;
        cfg->blocks[search->found[i]].is_unproven_return |=
            last->op == EU_OP_RET && !(is_intact && reads_link);
    }
}

void returns_mark_unproven(struct cfg *cfg)
{
    struct search search = {cfg, compiler_alloc(cfg->block_count, sizeof(int)),
                            compiler_alloc(cfg->block_count, sizeof(uint32_t)),
                            .found = compiler_alloc(cfg->block_count, sizeof(uint32_t))};
    for (uint32_t block = 0; block < cfg->block_count; block++)
        search.link_of_entry[block] = NO_LINK;
    examine_function(&search, 0, NO_LINK);

    for (uint32_t block = 0; block < cfg->block_count; block++) {
        const struct eu_inst *call = cfg_last_instruction(cfg, block);
        struct eu_branch branch = eu_branch_of(call);
        uint32_t entry = cfg_block_at(cfg, branch.target);
        /* A computed call may enter anywhere. */
        for (uint32_t i = 0; branch.links && branch.distance && i < cfg->block_count; i++)
            cfg->blocks[i].is_unproven_return = cfg_last_instruction(cfg, i)->op == EU_OP_RET;
        if (branch.links && branch.distance)
            break;
        if (branch.links && entry != NO_BLOCK && search.link_of_entry[entry] != call->dst.offset) {
            search.link_of_entry[entry] = call->dst.offset;
            examine_function(&search, entry, call->dst.offset);
        }
    }
    free(search.link_of_entry);
    free(search.visited_by);
    free(search.found);
}
