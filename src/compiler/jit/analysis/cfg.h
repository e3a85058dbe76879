/* The control-flow graph (CFG) of a kernel: its basic blocks, their reverse postorder, and where lanes
 * that have diverged can be waiting.
 *
 * An EU thread has one instruction pointer for all its lanes, and the edges here are the moves of that
 * pointer. A divergent branch also disables some lanes, which then wait at a later block, their
 * reconvergence point (see enum eu_branch_kind). Each such block has a "slot": the number of a mask
 * variable that holds the lanes waiting there.
 *
 *     A: (f0) if     lanes whose predicate fails wait at C
 *     B: add ...     C's slot may hold lanes here
 *     C: endif       they are enabled again, and the slot is empty
 *
 * Where no slot can hold lanes, the execution mask is the one that the thread was dispatched with. */
#pragma once

#include "vgpu/eu/execution_rules.h"

enum { NO_BLOCK = UINT32_MAX, NO_SLOT = UINT32_MAX };

/* Slots that never hold lanes at the same time share a mask. Each mask takes four cells, and a cell's number
 * must fit the 16 bits that struct region has for it. */
enum { MAX_MASKS = 14000 };

/* A growable array of indexes into cfg.blocks. */
struct block_list {
    uint32_t *items;
    uint32_t count;
};

struct block {
    uint32_t first, end; /* it has the instructions with indexes first to end - 1 */
    struct block_list successors;
    uint32_t rejoin;     /* the block where the lanes wait that its last instruction disables, or NO_BLOCK */
    uint32_t slot;       /* of the lanes that wait at its start, or NO_SLOT if none ever do */
    uint32_t rpo_index;  /* its place in cfg.order, or NO_BLOCK if it is unreachable */
    bool is_loop_header; /* an edge leads to it from itself or from a block later in cfg.order */
    bool is_in_loop;     /* it lies between the two ends of such an edge, in cfg.order */
    bool is_in_callee;   /* a call leads to it, before the next `ret` */
    bool is_unproven_return; /* see returns.h */
    uint64_t *waiting;       /* bit set of the slots that may hold lanes while it runs */
};

struct cfg {
    const struct eu_program *program;
    struct block *blocks; /* in address order; block 0 is the entry */
    uint32_t block_count;
    uint32_t *block_of;      /* for each instruction */
    struct block_list order; /* the reachable blocks in reverse postorder */
    /* The block of each slot. Slot 0 has none: it takes the lanes that are sent to an address where no
     * instruction starts, and so never come back. */
    struct block_list slots;
    uint32_t *mask_of_slot, mask_count;
};

void cfg_build(struct cfg *cfg, const struct eu_program *program);
/* The block that starts at this byte offset of the kernel, or NO_BLOCK. */
uint32_t cfg_block_at(const struct cfg *cfg, int64_t offset);
const struct eu_inst *cfg_last_instruction(const struct cfg *cfg, uint32_t block);
/* Whether the `ret` that ends a block may fall through: for lanes that do not take it, or that wait further
 * on. */
bool cfg_return_may_go_on(const struct cfg *cfg, uint32_t block);
bool cfg_has_edge(const struct cfg *cfg, uint32_t from, uint32_t to);
/* The slot of the lanes that wait at this block. NO_BLOCK gives slot 0. */
uint32_t cfg_slot_of(const struct cfg *cfg, uint32_t block);

/* The first slot from `slot` on in which lanes may be waiting while the block runs, or NO_SLOT. */
uint32_t cfg_next_waiting(const struct cfg *cfg, const struct block *block, uint32_t slot);

// NOLINTBEGIN(bugprone-macro-parentheses): `slot` is declared here
#define for_each_waiting_slot(slot, cfg, block) \
    for (uint32_t slot = 0; (slot = cfg_next_waiting(cfg, block, slot)) != NO_SLOT; slot++)
// NOLINTEND(bugprone-macro-parentheses)
