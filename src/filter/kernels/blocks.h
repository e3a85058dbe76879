/* What the built-in filters' kernels share. Each works on one plane, of Pixel: uchar, or ushort above 8 bits.
 */
#pragma once

#include <cm/cm.h>

/* A block of a tiled surface may be 32 bytes wide, and then 8 rows high. */
template <class Pixel> constexpr int ACROSS = 32 / sizeof(Pixel);
constexpr int BLOCK_ROWS = 8;

/* A thread space has at most 511 threads a side on Gen8, so a large plane takes several launches. Each
 * kernel's first argument is where its launch begins. */
struct Origin {
    ushort first_x, first_y;

    int x() const
    {
        return ushort(first_x + get_thread_origin_x());
    }
    int y() const
    {
        return ushort(first_y + get_thread_origin_y());
    }
};

/* Calls `access` for each block of an area that may be larger than one, with the block's place in pixels. */
template <int ROW = 0, int COLUMN = 0, class Pixel, int ROWS, int COLUMNS, class Access>
void for_each_block(matrix_ref<Pixel, ROWS, COLUMNS> area, Access access)
{
    constexpr int height = ROWS - ROW < BLOCK_ROWS ? ROWS - ROW : BLOCK_ROWS;
    constexpr int width = COLUMNS - COLUMN < ACROSS<Pixel> ? COLUMNS - COLUMN : ACROSS<Pixel>;
    access(COLUMN, ROW, area.select<height, 1, width, 1>(ROW, COLUMN));
    if constexpr (COLUMN + width < COLUMNS)
        for_each_block<ROW, COLUMN + width>(area, access);
    else if constexpr (ROW + height < ROWS)
        for_each_block<ROW + height, 0>(area, access);
}

/* In these two, x counts pixels. */
template <class Pixel, int ROWS, int COLUMNS>
matrix<Pixel, ROWS, COLUMNS> read_area(SurfaceIndex plane, int x, int y)
{
    matrix<Pixel, ROWS, COLUMNS> area;
    for_each_block(
        area, [&](int dx, int dy, auto block) { read(plane, (x + dx) * int(sizeof(Pixel)), y + dy, block); });
    return area;
}

template <class Pixel, int ROWS, int COLUMNS>
void write_area(SurfaceIndex plane, int x, int y, matrix<Pixel, ROWS, COLUMNS> area)
{
    for_each_block(area, [&](int dx, int dy, auto block) {
        write(plane, (x + dx) * int(sizeof(Pixel)), y + dy, block);
    });
}

/* `value` has 0.5 added already. A float that is converted with SAT stops at the ends of the Pixel's range,
 * which is all that 8 bits need. */
template <class Pixel, int ROWS, int COLUMNS>
matrix<Pixel, ROWS, COLUMNS> to_pixels(matrix<float, ROWS, COLUMNS> value, float largest)
{
    if constexpr (sizeof(Pixel) > 1)
        value = cm_min<float>(value, largest);
    return matrix<Pixel, ROWS, COLUMNS>(value, SAT);
}
