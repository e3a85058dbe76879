/* The address of a byte in a linear or tiled surface. Tiling keeps pixels that lie above each other close in
 * memory. A tile is 4 KiB, and the tiles of a surface are stored row by row. An X tile is 8 rows of 512
 * bytes. A Y tile is 8 columns, one after the other, each 32 rows of 16 bytes (BDW PRM vol. 5, "Tile-X Legacy
 * Format" and "Tile-Y Legacy Format").
 *
 * The inline functions need no libc, so the units can use them on an NVIDIA GPU. The two copies at the end
 * are for the host. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The values of a surface state's Tile Mode. */
enum gen_tiling { GEN_TILING_LINEAR = 0, GEN_TILING_X = 2, GEN_TILING_Y = 3 };

enum {
    GEN_TILE_BYTES = 4096,
    GEN_X_TILE_WIDTH_BYTES = 512,
    GEN_X_TILE_ROWS = 8,
    GEN_Y_TILE_WIDTH_BYTES = 128,
    GEN_Y_TILE_ROWS = 32,
    GEN_Y_COLUMN_WIDTH_BYTES = 16,
};

/* A pitch is a multiple of this. */
static inline uint32_t gen_tile_width_bytes(enum gen_tiling tiling)
{
    return tiling == GEN_TILING_Y   ? GEN_Y_TILE_WIDTH_BYTES
           : tiling == GEN_TILING_X ? GEN_X_TILE_WIDTH_BYTES
                                    : 1;
}

/* A plane takes a multiple of this many rows. */
static inline uint32_t gen_tile_rows(enum gen_tiling tiling)
{
    return tiling == GEN_TILING_Y ? GEN_Y_TILE_ROWS : tiling == GEN_TILING_X ? GEN_X_TILE_ROWS : 1;
}

/* Both tilings store a row of tiles as columns, one after the other: an X tile is one column, and a Y tile
 * eight. A column is `rows` high, a power of two, and `width_bytes` wide. */
static inline uint64_t gen_column_offset(uint32_t width_bytes, uint32_t rows, uint32_t pitch_bytes,
                                         uint32_t x, uint32_t y)
{
    uint64_t row_of_tiles = (uint64_t)(y & ~(rows - 1)) * pitch_bytes;
    uint64_t column = (uint64_t)(x / width_bytes) * width_bytes * rows;
    uint32_t within_column = y % rows * width_bytes + x % width_bytes;
    return row_of_tiles + column + within_column;
}

/* The offset of byte x of row y. */
static inline uint64_t gen_tiled_offset(enum gen_tiling tiling, uint32_t pitch_bytes, uint32_t x, uint32_t y)
{
    if (tiling == GEN_TILING_Y)
        return gen_column_offset(GEN_Y_COLUMN_WIDTH_BYTES, GEN_Y_TILE_ROWS, pitch_bytes, x, y);
    if (tiling == GEN_TILING_X)
        return gen_column_offset(GEN_X_TILE_WIDTH_BYTES, GEN_X_TILE_ROWS, pitch_bytes, x, y);
    return (uint64_t)y * pitch_bytes + x;
}

/* Of the `bytes` of a row that start at x, how many are contiguous in memory. */
static inline uint32_t gen_tiled_run(enum gen_tiling tiling, uint32_t x, uint32_t bytes)
{
    uint32_t run = bytes;
    if (tiling == GEN_TILING_Y)
        run = GEN_Y_COLUMN_WIDTH_BYTES - x % GEN_Y_COLUMN_WIDTH_BYTES;
    else if (tiling == GEN_TILING_X)
        run = GEN_X_TILE_WIDTH_BYTES - x % GEN_X_TILE_WIDTH_BYTES;
    return run < bytes ? run : bytes;
}

/* A rectangle within a surface. `base` is byte 0 of row 0, and the start of a tile. */
struct gen_tiled_rect {
    void *base;
    enum gen_tiling tiling;
    uint32_t pitch_bytes;
    uint32_t x_bytes, y;
    uint32_t width_bytes, rows;
};

/* Copy between the rectangle and linear rows that lie `stride_bytes` apart. A stride of 0 repeats one row. */
void gen_tiled_read(const struct gen_tiled_rect *rect, void *linear, size_t stride_bytes);
void gen_tiled_write(const struct gen_tiled_rect *rect, const void *linear, size_t stride_bytes);
