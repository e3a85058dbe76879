/* A separable filter combines whole lines of pixels, which suits SIMD: first rows, and then columns. Between
 * its two passes the picture lies in a buffer, turned so that the columns too can be read as vectors. That is
 * cut into bands of 16 rows, each of which holds its columns one after another, so both passes go through
 * memory in order.
 *
 * The two structs below give a pass its lines and take its results, so that one function can serve as both.
 */
#pragma once

#include "blocks.h"

constexpr int LINE = 32; /* the pixels of a line that a thread handles */
constexpr int BAND_ROWS = 16, COLUMN_BYTES = BAND_ROWS * sizeof(ushort);
/* A band has this many more columns on the left, which repeat the edge. */
constexpr int MARGIN = LINE;

/* Deals the elements out in turn to PILES piles, and stacks those. */
template <int PILES, class T, int N> vector<T, N> deal(vector<T, N> elements)
{
    vector<T, N> stacked;
#pragma unroll
    for (int pile = 0; pile < PILES; pile++)
        stacked.select<N / PILES, 1>(pile * N / PILES) = elements.select<N / PILES, PILES>(pile);
    return stacked;
}

/* Dealing to 32 piles turns the lines over. The hardware's strides end at 4, so that takes three steps. */
template <class T, int COUNT> matrix<T, LINE, COUNT> transpose(matrix<T, COUNT, LINE> lines)
{
    return deal<2>(deal<4>(deal<4>(lines.format<T>())));
}

/* Where a band's column lies in the buffer. The factors are words, which every GPU can multiply. */
inline uint band_offset(ushort band, ushort band_columns, int column)
{
    return (uint(band) * band_columns + MARGIN + column) * COLUMN_BYTES;
}

/* The first pass: from rows of a plane, which begin at column x, to the bands. */
template <class Pixel> struct RowPass {
    using Result = ushort;
    static constexpr int TILE_LINES = BAND_ROWS;

    SurfaceIndex plane, bands;
    int band_columns, x;

    template <int COUNT> matrix<Pixel, COUNT, LINE> lines(int y) const
    {
        return read_area<Pixel, COUNT, LINE>(plane, x, y);
    }

    void store(int y, matrix<ushort, TILE_LINES, LINE> tile) const
    {
        constexpr int AT_ONCE = 4;
        auto columns = transpose(tile);
        uint offset = band_offset(uint(y) / BAND_ROWS, band_columns, x);
#pragma unroll
        for (int i = 0; i < LINE; i += AT_ONCE)
            write(bands, offset + i * COLUMN_BYTES,
                  columns.select<AT_ONCE, 1, BAND_ROWS, 1>(i, 0).format<ushort>());
    }
};

/* The second: from columns of the two bands that begin at row y, to a plane. */
template <class Pixel> struct ColumnPass {
    using Result = Pixel;
    static constexpr int TILE_LINES = ACROSS<Pixel>;

    SurfaceIndex bands, plane;
    int band_columns, y;

    template <int COUNT> matrix<ushort, COUNT, LINE> lines(int x) const
    {
        matrix<ushort, COUNT, LINE> columns;
#pragma unroll
        for (int i = 0; i < LINE / BAND_ROWS; i++) {
            vector<ushort, COUNT * BAND_ROWS> part;
            read(bands, band_offset(uint(y) / BAND_ROWS + i, band_columns, x), part);
            columns.select<COUNT, 1, BAND_ROWS, 1>(0, i * BAND_ROWS) = part;
        }
        return columns;
    }

    void store(int x, matrix<Pixel, TILE_LINES, LINE> tile) const
    {
        write_area(plane, x, y, transpose(tile));
    }
};

/* Stores the tile of results that begins at line `first`. `make(line)` gives STEP of them, from that line on.
 */
constexpr int STEP = 4;
template <class Pass, class Make> void make_tile(const Pass &pass, uint first, Make make)
{
    matrix<typename Pass::Result, Pass::TILE_LINES, LINE> tile;
    /* An index whose bounds show in the code lets a virtual GPU keep the other registers in its own. */
    uint line = first;
#pragma nounroll
    do {
        tile.select<STEP, 1, LINE, 1>(line & (Pass::TILE_LINES - STEP), 0) = make(line);
        line += STEP;
    } while (line % Pass::TILE_LINES);
    pass.store(first, tile);
}
