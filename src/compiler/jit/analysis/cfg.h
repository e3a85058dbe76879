/* A kernel's blocks, the ways that a thread can take between them, and where its lanes can wait. */
#pragma once

#include "vgpu/eu/execution_rules.h"

enum { NO_BLOCK = UINT32_MAX, NO_SLOT = UINT32_MAX, MAX_SLOTS = 14000 };

struct block_list {
    uint32_t *items;
    uint32_t count;
};

struct block {
    uint32_t first, end; /* instructions */
    struct block_list successors;
    uint32_t rejoin;    /* where the lanes wait that leave at its end */
    uint32_t slot;      /* of the mask of the lanes that wait at its start */
    uint32_t rpo_index; /* its place in `order` */
    bool is_loop_header;
    uint64_t *waiting; /* a bit for each slot that may hold lanes while it runs */
};

struct cfg {
    const struct eu_program *program;
    struct block *blocks;
    uint32_t block_count;
    uint32_t *block_of;      /* for each instruction */
    struct block_list order; /* the reachable blocks, each after all that lead to it, but for loops */
    /* The block of each slot. Slot 0 has none: it takes lanes that wait where no instruction is. */
    struct block_list slots;
};

void cfg_build(struct cfg *cfg, const struct eu_program *program);
/* The block that starts at this offset, or NO_BLOCK. */
uint32_t cfg_block_at(const struct cfg *cfg, int64_t offset);
/* The slot of lanes that wait at this block, which may be NO_BLOCK. */
uint32_t cfg_slot_of(const struct cfg *cfg, uint32_t block);

static inline bool block_may_wait_in(const struct block *block, uint32_t slot)
{
    return block->waiting[slot / 64] >> slot % 64 & 1;
}
