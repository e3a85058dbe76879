/* The register file at compile time, which is how the JIT builds SSA form.
 *
 * Gen registers are untyped, and a region may read any bytes of the GRF as any type, whatever wrote them.
 * So the variable of SSA construction is a single byte, called a cell, and it records which byte of which
 * lane of which value it holds. After
 *
 *     add (8) r2.0<1>:d ...                  computes the value v
 *     mov (8) r3.0<1>:w r2.1<16;8,2>:w       takes the upper word of each dword
 *
 * the first four cells of r3 are bytes 2 and 3 of v's lane 0, then of its lane 1. The move emits no IR.
 * Code appears only when an instruction computes with a region, and cells_read() assembles a value from
 * it.
 *
 * Each cell also has a home: the byte at the same offset in a block of memory. Homes are used only where
 * SSA values cannot serve, mainly for indirect addressing and across barriers. */
#pragma once

#include "compiler/jit/values/value.h"
#include "vgpu/eu/registers.h"

/* Cells are numbered like the bytes in vgpu/eu/registers.h, and these follow. A flag has a cell for each
 * bit, so that a comparison's result stays a boolean vector. */
enum {
    CELL_FLAGS = EU_REGISTER_BYTES,
    CELL_FLAG_COUNT = 64,
    CELL_ACTIVE = CELL_FLAGS + CELL_FLAG_COUNT, /* a dword: the execution mask */
    CELL_SIGNALLED = CELL_ACTIVE + 4,           /* a dword: 1 between a barrier message and its `wait` */
    CELL_WAITING = CELL_SIGNALLED + 4,          /* a dword for each mask of analysis/cfg.h: its lanes */
};

/* A cell has a value, is stored, or both. */
struct cell {
    value_ref value; /* NULL if the byte is only in its home */
    uint8_t lane;    /* 0 if the value is a scalar */
    uint8_t byte;    /* of that lane; beyond the value's width, it is a byte of the sign or zero extension */
    bool stored;     /* the home is up to date */
};

/* The state of a thread at one point of one path through the kernel. Each path has its own copy. */
struct cells {
    ir_ref memory; /* the homes */
    unsigned count;
    /* The homes hold what the thread spilled at its last barrier, which is where it restarts if it is
     * deoptimised. Overwriting one is then a side effect. */
    bool memory_is_spill_area;
    /* The thread has done something since its start or its last barrier that rules out a restart. */
    bool has_side_effects;
    bool has_read_local_memory; /* since then; until it has, it can repeat its writes there */
    struct cell at[];
};

/* A Gen region with its strides worked out: `lanes` elements, of which element i is the `size` cells from
 * at[i] on. */
struct region {
    uint16_t lanes, size;
    uint16_t at[EU_MAX_LANES];
};

struct region region_strided(unsigned first, unsigned lanes, unsigned size, unsigned stride);

static inline struct region region_packed(unsigned first, unsigned lanes, unsigned size)
{
    return region_strided(first, lanes, size, size);
}

static inline unsigned region_cell_count(const struct region *region)
{
    return (unsigned)region->lanes * region->size;
}

/* The number of the region's cell `i`, counting through the bytes of one element after another. */
static inline unsigned region_cell(const struct region *region, unsigned i)
{
    return region->at[i / region->size] + i % region->size;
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
/* Forbids deoptimisation from here on, along this path. */
void cells_note_side_effect(struct cells *cells);

/* Assembles a value from a region. Only the low `size` bytes of each lane are meaningful. The result may
 * be a float, and is a scalar if the region is uniform. */
value_ref cells_read(struct cells *cells, const struct region *region);
/* Writes all lanes, and emits no code. Masking is the caller's job. */
void cells_write(struct cells *cells, const struct region *region, value_ref value);
/* Gives a value to each cell of the region that is only in its home, with as few loads as it can. */
void cells_fetch(struct cells *cells, const struct region *region);
/* Copies cells without assembling a value. The regions may overlap. */
void cells_move(struct cells *cells, const struct region *to, const struct region *from);
/* Brings the homes of these cells up to date. It stores whole dwords, so neighbours may be stored too. */
void cells_store(struct cells *cells, unsigned first, unsigned count);
/* Drops the cells' values, so that the next read loads from their homes, which must be up to date. */
void cells_forget(struct cells *cells, unsigned first, unsigned count);
