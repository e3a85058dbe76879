/* Where the bytes of a surface lie. A tile is 4 KiB, and tiles follow each other in rows. An X tile is 8 rows
 * of 512 bytes. A Y tile is 8 columns, each 32 rows of 16 bytes. Freestanding, but for the copies at the end.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The values of the surface state. */
enum gen_tiling { GEN_TILING_LINEAR = 0, GEN_TILING_X = 2, GEN_TILING_Y = 3 };

enum { GEN_TILE_BYTES = 4096 };

/* A pitch is a multiple of this. */
static inline uint32_t gen_tile_width_bytes(enum gen_tiling tiling)
{
    return tiling == GEN_TILING_Y ? 128 : tiling == GEN_TILING_X ? 512 : 1;
}

/* A plane takes a multiple of this many rows. */
static inline uint32_t gen_tile_rows(enum gen_tiling tiling)
{
    return tiling == GEN_TILING_Y ? 32 : tiling == GEN_TILING_X ? 8 : 1;
}

/* The offset of byte x of row y. */
static inline uint64_t gen_tiled_offset(enum gen_tiling tiling, uint32_t pitch_bytes, uint32_t x, uint32_t y)
{
    if (tiling == GEN_TILING_Y)
        return (uint64_t)(y & ~31u) * pitch_bytes + (uint64_t)(x / 16) * 512 + (y % 32 * 16 + x % 16);
    if (tiling == GEN_TILING_X)
        return (uint64_t)(y & ~7u) * pitch_bytes + (uint64_t)(x / 512) * GEN_TILE_BYTES +
               (y % 8 * 512 + x % 512);
    return (uint64_t)y * pitch_bytes + x;
}

/* How many of the `bytes` of a row that start at x lie side by side in memory. */
static inline uint32_t gen_tiled_run(enum gen_tiling tiling, uint32_t x, uint32_t bytes)
{
    uint32_t run = tiling == GEN_TILING_Y ? 16 - x % 16 : tiling == GEN_TILING_X ? 512 - x % 512 : bytes;
    return run < bytes ? run : bytes;
}

/* A rectangle of a surface whose row 0 starts at `base`, on a tile. */
struct gen_tiled_rect {
    void *base;
    enum gen_tiling tiling;
    uint32_t pitch_bytes;
    uint32_t x_bytes, y;
    uint32_t width_bytes, rows;
};

/* Copy between the rectangle and plain rows that lie `stride_bytes` apart; a stride of 0 repeats one row. */
void gen_tiled_read(const struct gen_tiled_rect *rect, void *rows, size_t stride_bytes);
void gen_tiled_write(const struct gen_tiled_rect *rect, const void *rows, size_t stride_bytes);
