/* A thread's registers while compiling: each byte, a cell, says which byte of which value it holds. Moves and
 * regions then cost no code until something computes with the result. A cell has a home in memory too, which
 * is used for indirect addressing and across barriers. */
#pragma once

#include "compiler/jit/values/value.h"
#include "vgpu/eu/registers.h"

/* After the registers: a cell for each flag bit, then dwords for the masks of control flow. */
enum {
    CELL_FLAGS = EU_REGISTER_BYTES,
    CELL_FLAG_COUNT = 64,
    CELL_ACTIVE = CELL_FLAGS + CELL_FLAG_COUNT,
    CELL_SIGNALLED = CELL_ACTIVE + 4, /* 1 between a barrier message and the wait */
    CELL_WAITING = CELL_SIGNALLED + 4,
};

struct cell {
    value_ref value; /* NULL: it is only in memory */
    uint8_t lane, byte;
    bool stored;
};

struct cells {
    ir_ref memory;
    unsigned count;
    bool memory_is_spill_area; /* it holds what a thread had at its last barrier */
    /* The thread has done something that a second start would do twice. */
    bool has_side_effects;
    struct cell at[];
};

/* Elements of `size` cells each. */
struct region {
    uint16_t lanes, size;
    uint16_t at[EU_MAX_LANES];
};

struct region region_strided(unsigned first, unsigned lanes, unsigned size, unsigned stride);

static inline struct region region_packed(unsigned first, unsigned lanes, unsigned size)
{
    return region_strided(first, lanes, size, size);
}

static inline bool cell_is_flag(unsigned cell)
{
    return cell >= CELL_FLAGS && cell < CELL_ACTIVE;
}

static inline bool cells_same(struct cell a, struct cell b)
{
    return a.value == b.value && a.lane == b.lane && a.byte == b.byte;
}

struct cells *cells_create(unsigned count, ir_ref memory); /* all zero */
struct cells *cells_copy(const struct cells *cells);
void cells_destroy(struct cells *cells);
struct cell cell_zero(void);
void cells_note_side_effect(struct cells *cells);

/* The result is right in its low `size` bytes, and may be a float or a scalar. */
value_ref cells_read(struct cells *cells, const struct region *region);
void cells_write(struct cells *cells, const struct region *region, value_ref value);
/* Loads what is only in memory, in as few pieces as its neighbours allow. */
void cells_fetch(struct cells *cells, const struct region *region);
void cells_move(struct cells *cells, const struct region *to, const struct region *from);
/* Brings the memory of these cells up to date; and takes it as their only copy. */
void cells_store(struct cells *cells, unsigned first, unsigned count);
void cells_forget(struct cells *cells, unsigned first, unsigned count);
