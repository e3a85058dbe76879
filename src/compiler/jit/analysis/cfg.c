/* Builds the control-flow graph of cfg.h. The code is split at its leaders, branches and then returns get
 * their edges, a depth-first search orders the blocks, and a forward dataflow analysis finds the slots
 * that may hold lanes in each block.
 *
 * The graph over-approximates: a computed jump gets an edge to every block, unless a jump table follows it.
 * Malformed code is no error here. A branch to where no instruction starts gets no edge, and the lowering
 * makes it a run-time fault. */
#include "compiler/jit/analysis/cfg.h"

#include "compiler/jit/analysis/returns.h"
#include "compiler/jit/ir/ir.h"

#include <stdlib.h>

/* In a kernel with a computed jump that has no table, every instruction starts a block, so that the jump can
 * go anywhere. Above this size that costs too much, and the jump may reach only the ordinary leaders. Those
 * include the entries of functions. */
enum { MAX_INSTRUCTIONS_WITH_ANY_JUMP_TARGET = 1024 };

static void list_append(struct block_list *list, uint32_t item)
{
    /* The capacity is not stored: it is the count rounded up to a power of two. */
    bool is_full = (list->count & (list->count - 1)) == 0;
    if (is_full) {
        list->items = reallocarray(list->items, MAX(2 * list->count, 1), sizeof *list->items);
        if (!list->items)
            compiler_fail("out of memory");
    }
    list->items[list->count++] = item;
}

static void add_successor(struct block *block, uint32_t successor)
{
    if (successor != NO_BLOCK)
        list_append(&block->successors, successor);
}

/* A jump or call whose target is in a register. So is that of `ret`, but link_returns() can bound it. */
static bool is_computed_jump(const struct eu_inst *inst)
{
    return eu_branch_of(inst).distance && inst->op != EU_OP_RET;
}

static bool is_unconditional_jmpi(const struct eu_inst *inst)
{
    return inst->op == EU_OP_JMPI && !inst->predicate;
}

/* Intel's vector back end makes a `switch` into a computed jmpi that is followed by a jump table: one jmpi
 * for each case. Returns how many follow this computed jump, or 0 if it is of another kind. With an edge to
 * every block, the whole kernel would be one loop in which nothing is known. */
static uint32_t jump_table_size(const struct eu_program *program, uint32_t jump)
{
    const struct eu_inst *table = &program->insts[jump + 1], *end = &program->insts[program->count];
    const struct eu_inst *entry = table;
    while (entry < end && is_unconditional_jmpi(entry) && !is_computed_jump(entry))
        entry++;
    bool is_table = is_unconditional_jmpi(&program->insts[jump]) && entry - table >= 2;
    return is_table ? (uint32_t)(entry - table) : 0;
}

/* Says for each instruction whether it is a leader, the first of a basic block. The caller frees the
 * array. */
static bool *find_leaders(const struct eu_program *program)
{
    bool *is_leader = compiler_alloc(program->count + 1, sizeof *is_leader);
    bool may_jump_anywhere = false;
    for (uint32_t i = 0; i < program->count; i++) {
        const struct eu_inst *inst = &program->insts[i];
        struct eu_branch branch = eu_branch_of(inst);
        /* `wait` ends a block because a thread may suspend there, and resumes at the start of a block. */
        bool ends_block =
            branch.kind || inst->send.end_of_thread || inst->op == EU_OP_WAIT || inst->op == EU_OP_ILLEGAL;
        is_leader[i + 1] |= ends_block;
        may_jump_anywhere |= is_computed_jump(inst) && !jump_table_size(program, i);
        const int32_t targets[] = {eu_program_find(program, branch.target),
                                   eu_program_find(program, branch.rejoin)};
        /* A target that is not found marks instruction 0, which is a leader anyway. */
        for (size_t j = 0; j < ARRAY_SIZE(targets); j++)
            is_leader[MAX(targets[j], 0)] = true;
    }
    if (may_jump_anywhere && program->count <= MAX_INSTRUCTIONS_WITH_ANY_JUMP_TARGET)
        for (uint32_t i = 0; i < program->count; i++)
            is_leader[i] = true;
    return is_leader;
}

static void split_blocks(struct cfg *cfg)
{
    const struct eu_program *program = cfg->program;
    bool *is_leader = find_leaders(program);
    cfg->blocks = compiler_alloc(program->count, sizeof *cfg->blocks);
    cfg->block_of = compiler_alloc(program->count, sizeof *cfg->block_of);
    for (uint32_t i = 0; i < program->count; i++) {
        if (is_leader[i])
            cfg->blocks[cfg->block_count++] =
                (struct block){.first = i, .rejoin = NO_BLOCK, .slot = NO_SLOT, .rpo_index = NO_BLOCK};
        cfg->block_of[i] = cfg->block_count - 1;
        cfg->blocks[cfg->block_count - 1].end = i + 1;
    }
    free(is_leader);
}

uint32_t cfg_block_at(const struct cfg *cfg, int64_t offset)
{
    int32_t inst = eu_program_find(cfg->program, offset);
    if (inst < 0)
        return NO_BLOCK;
    uint32_t block = cfg->block_of[inst];
    return cfg->blocks[block].first == (uint32_t)inst ? block : NO_BLOCK;
}

bool cfg_has_edge(const struct cfg *cfg, uint32_t from, uint32_t to)
{
    const struct block_list *successors = &cfg->blocks[from].successors;
    for (uint32_t i = 0; i < successors->count; i++)
        if (successors->items[i] == to)
            return true;
    return false;
}

uint32_t cfg_slot_of(const struct cfg *cfg, uint32_t block)
{
    return block == NO_BLOCK ? 0 : cfg->blocks[block].slot;
}

const struct eu_inst *cfg_last_instruction(const struct cfg *cfg, uint32_t block)
{
    return &cfg->program->insts[cfg->blocks[block].end - 1];
}

static uint32_t block_after(const struct cfg *cfg, uint32_t block)
{
    return block + 1 < cfg->block_count ? block + 1 : NO_BLOCK;
}

bool cfg_return_may_go_on(const struct cfg *cfg, uint32_t block)
{
    uint32_t next = block_after(cfg, block);
    return cfg_last_instruction(cfg, block)->predicate ||
           (next != NO_BLOCK && cfg->blocks[next].slot != NO_SLOT);
}

static void assign_slot(struct cfg *cfg, uint32_t block)
{
    if (block == NO_BLOCK || cfg->blocks[block].slot != NO_SLOT)
        return;
    cfg->blocks[block].slot = cfg->slots.count;
    list_append(&cfg->slots, block);
}

static void link_computed_jump(struct cfg *cfg, uint32_t index)
{
    struct block *block = &cfg->blocks[index];
    /* Each entry of a jump table is a block. */
    uint32_t entries = jump_table_size(cfg->program, block->end - 1);
    uint32_t first = entries ? index + 1 : 0, end = entries ? first + entries : cfg->block_count;
    for (uint32_t target = first; target < end; target++)
        add_successor(block, target);
}

/* Adds a block's outgoing edges, except those of `ret`, and finds its reconvergence point. */
static void link_block(struct cfg *cfg, uint32_t index)
{
    struct block *block = &cfg->blocks[index];
    const struct eu_inst *last = cfg_last_instruction(cfg, index);
    struct eu_branch branch = eu_branch_of(last);
    if (is_computed_jump(last))
        link_computed_jump(cfg, index);
    else if (branch.kind && last->op != EU_OP_RET)
        add_successor(block, cfg_block_at(cfg, branch.target));

    /* A divergent branch can fall through even without a predicate: that depends on the execution mask. */
    bool is_unconditional = !last->predicate && !branch.inverted;
    bool always_leaves = is_unconditional && (last->send.end_of_thread || branch.kind == EU_BRANCH_UNIFORM);
    if (!always_leaves && last->op != EU_OP_ILLEGAL)
        add_successor(block, block_after(cfg, index));

    if (branch.kind == EU_BRANCH_LEAVE)
        block->rejoin = cfg_block_at(cfg, branch.rejoin);
    else if (branch.kind == EU_BRANCH_ENTER || branch.links)
        block->rejoin = block_after(cfg, index);
    assign_slot(cfg, block->rejoin);
}

/* Block `caller` ends in a call. This walks the callee, stepping over the calls that it makes itself, and
 * gives each `ret` an edge to the block after `caller`. Visited blocks are stamped with caller + 1 in
 * `visited_by`, which therefore needs no clearing between calls. */
static void link_returns(struct cfg *cfg, uint32_t caller, uint32_t *visited_by)
{
    struct block_list pending = {0};
    const struct eu_inst *call = cfg_last_instruction(cfg, caller);
    list_append(&pending, cfg_block_at(cfg, eu_branch_of(call).target));
    if (is_computed_jump(call))
        for (uint32_t i = 0; i < cfg->block_count; i++)
            list_append(&pending, i);
    while (pending.count) {
        uint32_t index = pending.items[--pending.count];
        if (index == NO_BLOCK || visited_by[index] == caller + 1)
            continue;
        visited_by[index] = caller + 1;
        const struct eu_inst *last = cfg_last_instruction(cfg, index);
        struct block *block = &cfg->blocks[index];
        block->is_in_callee = true;
        if (last->op == EU_OP_RET)
            add_successor(block, caller + 1);
        if (eu_branch_of(last).links || (last->op == EU_OP_RET && cfg_return_may_go_on(cfg, index)))
            list_append(&pending, block_after(cfg, index));
        else if (last->op != EU_OP_RET)
            for (uint32_t i = 0; i < block->successors.count; i++)
                list_append(&pending, block->successors.items[i]);
    }
    free(pending.items);
}

/* A depth-first search from block 0. Its stack is explicit, since a path can be as long as the kernel.
 * During the search, an rpo_index of 0 only means "visited". */
static void sort_reverse_postorder(struct cfg *cfg)
{
    uint32_t *stack = compiler_alloc(cfg->block_count, sizeof *stack), depth = 1;
    uint32_t *next_edge = compiler_alloc(cfg->block_count, sizeof *next_edge);
    uint32_t *order = compiler_alloc(cfg->block_count, sizeof *order), position = cfg->block_count;
    cfg->blocks[0].rpo_index = 0;
    while (depth) {
        uint32_t index = stack[depth - 1];
        const struct block_list *successors = &cfg->blocks[index].successors;
        if (next_edge[index] == successors->count) {
            order[--position] = stack[--depth];
            continue;
        }
        uint32_t successor = successors->items[next_edge[index]++];
        if (cfg->blocks[successor].rpo_index == NO_BLOCK) {
            cfg->blocks[successor].rpo_index = 0;
            stack[depth++] = successor;
        }
    }
    cfg->order = (struct block_list){order + position, cfg->block_count - position};
    for (uint32_t rpo_index = 0; rpo_index < cfg->order.count; rpo_index++)
        cfg->blocks[cfg->order.items[rpo_index]].rpo_index = rpo_index;
    free(stack);
    free(next_edge);
}

static void set_slot(uint64_t *slots, uint32_t slot)
{
    if (slot != NO_SLOT)
        slots[slot / 64] |= 1ull << slot % 64;
}

/* The transfer function: passes on to a block's successors the slots that may hold lanes at its end. A
 * successor's own slot is left out, since entering it enables those lanes. As it visits every edge, this
 * also marks the loop headers. `after` is scratch space of `words` words. Returns whether a set grew. */
static bool spread_waiting(struct cfg *cfg, uint32_t index, uint64_t *after, const uint64_t *of_callees,
                           uint32_t words, bool has_one_extent)
{
    const struct block *block = &cfg->blocks[index];
    enum eu_branch_kind kind = eu_branch_of(cfg_last_instruction(cfg, index)).kind;
    for (uint32_t word = 0; word < words; word++)
        after[word] = block->waiting[word];
    if (kind == EU_BRANCH_LEAVE || kind == EU_BRANCH_ENTER)
        set_slot(after, cfg_slot_of(cfg, block->rejoin));
    if (kind == EU_BRANCH_RETURN)
        for (uint32_t i = 0; i < block->successors.count; i++)
            set_slot(after, cfg->blocks[block->successors.items[i]].slot);

    /* Such a branch jumps only if none of its lanes waits at the next instruction, as after an `else`. */
    bool tests_next =
        has_one_extent && (kind == EU_BRANCH_LEAVE || kind == EU_BRANCH_JOIN) && index + 1 < cfg->block_count;
    uint32_t emptied = tests_next ? cfg->blocks[index + 1].slot : NO_SLOT;
    if (emptied != NO_SLOT)
        after[emptied / 64] &= ~(1ull << emptied % 64);

    bool changed = false;
    for (uint32_t i = 0; i < block->successors.count; i++) {
        struct block *successor = &cfg->blocks[block->successors.items[i]];
        bool is_return = cfg_last_instruction(cfg, index)->op == EU_OP_RET && !block->is_unproven_return &&
                         successor != block + 1;
        for (uint32_t word = 0; word < words; word++) {
            /* The lanes that wait for the function's other callers do not come along. */
            uint64_t passed =
                is_return ? after[word] & (successor[-1].waiting[word] | of_callees[word]) : after[word];
            uint64_t own = successor->slot / 64 == word ? 1ull << successor->slot % 64 : 0;
            uint64_t merged = (successor->waiting[word] | passed) & ~own;
            changed |= merged != successor->waiting[word];
            successor->waiting[word] = merged;
        }
        successor->is_loop_header |= successor->rpo_index <= block->rpo_index;
    }
    return changed;
}

static void find_loop_bodies(struct cfg *cfg)
{
    uint32_t earliest_target = NO_BLOCK;
    for (uint32_t index = cfg->order.count; index-- > 0;) {
        struct block *block = &cfg->blocks[cfg->order.items[index]];
        for (uint32_t i = 0; i < block->successors.count; i++)
            earliest_target = MIN(earliest_target, cfg->blocks[block->successors.items[i]].rpo_index);
        block->is_in_loop = earliest_target <= index;
    }
}

/* Whether all divergent branches act on the same lanes, so that only a branch's own lanes can be waiting. */
static bool branches_have_one_extent(const struct cfg *cfg)
{
    const struct eu_inst *first = NULL;
    for (uint32_t i = 0; i < cfg->block_count; i++) {
        const struct eu_inst *last = cfg_last_instruction(cfg, i);
        if (!eu_branch_is_divergent(eu_branch_of(last).kind))
            continue;
        first = first ? first : last;
        if (last->lanes != first->lanes || last->first_lane != first->first_lane)
            return false;
    }
    return true;
}

/* Iterates block.waiting to its least fixpoint. */
static void find_waiting(struct cfg *cfg)
{
    uint32_t words = DIV_ROUND_UP(cfg->slots.count, 64);
    bool has_one_extent = branches_have_one_extent(cfg);
    uint64_t *after = compiler_alloc(words, sizeof *after);
    for (uint32_t i = 0; i < cfg->block_count; i++)
        cfg->blocks[i].waiting = compiler_alloc(words, sizeof *after);
    /* The slots that a function may fill by itself, other than by returning as it should. */
    uint64_t *of_callees = compiler_alloc(words, sizeof *of_callees);
    for (const struct block *block = cfg->blocks; block < cfg->blocks + cfg->block_count; block++) {
        if (block->is_in_callee)
            set_slot(of_callees, cfg_slot_of(cfg, block->rejoin));
        for (uint32_t i = 0; block->is_unproven_return && i < block->successors.count; i++)
            set_slot(of_callees, cfg->blocks[block->successors.items[i]].slot);
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t rpo_index = 0; rpo_index < cfg->order.count; rpo_index++)
            changed |=
                spread_waiting(cfg, cfg->order.items[rpo_index], after, of_callees, words, has_one_extent);
    }
    free(after);
    free(of_callees);
}

uint32_t cfg_next_waiting(const struct cfg *cfg, const struct block *block, uint32_t slot)
{
    for (; slot < cfg->slots.count; slot = ALIGN_UP(slot + 1, 64))
        if (block->waiting[slot / 64] >> slot % 64)
            return slot + __builtin_ctzll(block->waiting[slot / 64] >> slot % 64);
    return NO_SLOT;
}

/* The blocks, in address order, from the first to the last that uses a slot. */
struct lifetime {
    uint32_t first, last, slot;
};

static void extend_lifetime(struct lifetime *lifetimes, uint32_t slot, uint32_t block)
{
    if (slot == NO_SLOT)
        return;
    lifetimes[slot].first = MIN(lifetimes[slot].first, block);
    lifetimes[slot].last = MAX(lifetimes[slot].last, block);
}

/* A block uses the slots that may hold lanes in it, the one that its branch fills, and those of its
 * successors, which it tests or empties. */
static struct lifetime *find_lifetimes(const struct cfg *cfg)
{
    struct lifetime *lifetimes = compiler_alloc(cfg->slots.count, sizeof *lifetimes);
    for (uint32_t slot = 0; slot < cfg->slots.count; slot++)
        lifetimes[slot] = slot ? (struct lifetime){cfg->slots.items[slot], cfg->slots.items[slot], slot}
                               : (struct lifetime){0, cfg->block_count};
    for (uint32_t index = 0; index < cfg->block_count; index++) {
        const struct block *block = &cfg->blocks[index];
        for_each_waiting_slot (slot, cfg, block)
            extend_lifetime(lifetimes, slot, index);
        extend_lifetime(lifetimes, cfg_slot_of(cfg, block->rejoin), index);
        for (uint32_t i = 0; i < block->successors.count; i++)
            extend_lifetime(lifetimes, cfg->blocks[block->successors.items[i]].slot, index);
    }
    return lifetimes;
}

static int compare_starts(const void *a, const void *b)
{
    const struct lifetime *x = a, *y = b;
    return x->first != y->first ? (x->first > y->first) - (x->first < y->first)
                                : (x->slot > y->slot) - (x->slot < y->slot);
}

/* Linear-scan allocation. Every block has a copy of all masks, so without sharing, the time to translate
 * would grow with the square of the branches. */
static void share_masks(struct cfg *cfg)
{
    struct lifetime *lifetimes = find_lifetimes(cfg);
    uint32_t *busy_until = compiler_alloc(cfg->slots.count, sizeof *busy_until);
    qsort(lifetimes, cfg->slots.count, sizeof *lifetimes, compare_starts);
    cfg->mask_of_slot = compiler_alloc(cfg->slots.count, sizeof *cfg->mask_of_slot);
    for (const struct lifetime *lifetime = lifetimes; lifetime < lifetimes + cfg->slots.count; lifetime++) {
        uint32_t mask = 0;
        while (mask < cfg->mask_count && busy_until[mask] >= lifetime->first)
            mask++;
        if (mask == MAX_MASKS)
            compiler_fail("the kernel's lanes may wait at more than %d places at the same time", MAX_MASKS);
        cfg->mask_count = MAX(cfg->mask_count, mask + 1);
        cfg->mask_of_slot[lifetime->slot] = mask;
        busy_until[mask] = lifetime->last;
    }
    free(busy_until);
    free(lifetimes);
}

void cfg_build(struct cfg *cfg, const struct eu_program *program)
{
    *cfg = (struct cfg){.program = program};
    list_append(&cfg->slots, NO_BLOCK);
    split_blocks(cfg);
    for (uint32_t i = 0; i < cfg->block_count; i++)
        link_block(cfg, i);
    uint32_t *visited_by = compiler_alloc(cfg->block_count, sizeof *visited_by);
    for (uint32_t i = 0; i + 1 < cfg->block_count; i++)
        if (eu_branch_of(cfg_last_instruction(cfg, i)).links)
            link_returns(cfg, i, visited_by);
    free(visited_by);
    returns_mark_unproven(cfg);
    sort_reverse_postorder(cfg);
    find_waiting(cfg);
    share_masks(cfg);
    find_loop_bodies(cfg);
}
