/* Reads and writes of a rectangle of a 2D surface, or of one of its planes. Each is one message, whose limits
 * are those of IGC's documentation/visa/instructions/MEDIA_LD.md. A vector is a block of one row. */
#pragma once

#include "surfaces.h"

enum CM_READ_SIZE { CM_READ_1 = 1, CM_READ_2 = 2, CM_READ_4 = 4, CM_READ_8 = 8 };

namespace __cm
{

constexpr int max_media_row_bytes = 64, max_media_block_bytes = 256;

template <class _T, int _Rows, int _Columns> struct media_block {
    static constexpr int count = _Rows * _Columns, row_bytes = _Columns * sizeof(_T);
    /* In the registers, each row is padded. */
    static constexpr int pitch_bytes =
        round_up_to_power_of_two(row_bytes < dword_bytes ? dword_bytes : row_bytes);
    static constexpr int pitch = pitch_bytes / sizeof(_T), max_rows = max_media_block_bytes / pitch_bytes;
    using padded = raw<_T, _Rows * pitch>;

    static raw<_T, count> read(uint surface, CmBufferAttrib modifier, int plane, int x, int y)
    {
        check_message(modifier, plane);
        padded rows = builtin<padded>("media.ld.$r", encoded(modifier), surface, plane, row_bytes, x, y);
        if constexpr (pitch == _Columns)
            return rows;
        else
            return read_region<count>(rows, 0, pitch, _Columns);
    }

    /* The hardware writes whole dwords only (SNB PRM vol. 4 part 1, 3.9.6). */
    static void write(uint surface, CmBufferAttrib modifier, int plane, int x, int y, raw<_T, count> values)
    {
        check_message(modifier, plane);
        check(row_bytes % dword_bytes == 0,
              "a block written to a 2D surface is %d bytes wide: the width must be a multiple of 4",
              row_bytes);
        check(x % dword_bytes == 0,
              "a block is written to a 2D surface at x = %d: x counts bytes, and must be a multiple of 4", x);
        padded rows;
        if constexpr (pitch == _Columns)
            rows = values;
        else
            rows = write_region(undefined<padded>(), values, 0, pitch, _Columns);
        builtin<void>("media.st.$6", encoded(modifier), surface, plane, row_bytes, x, y, rows);
    }

private:
    static void check_message(CmBufferAttrib modifier, int plane)
    {
        check_outside_simd_block("a block of a 2D surface cannot be read or written in SIMD control flow");
        if constexpr (row_bytes > max_media_row_bytes)
            check(false, "the block is too large: it is %d bytes wide, and the limit for a 2D surface is %d",
                  row_bytes, max_media_row_bytes);
        else if constexpr (_Rows > max_rows)
            check(
                false,
                "the block is too large: it has %d rows of %d bytes, and the limit at that width is %d rows",
                _Rows, row_bytes, max_rows);
        constant(modifier, "the modifier of a surface");
        check(modifier != GENX_DWALIGNED, "DWALIGNED is for buffers, which are read at one offset");
        constant(plane, "the plane of a surface");
        check(uint(plane) <= GENX_SURFACE_V_PLANE, "there is no plane %d: a surface has planes 0 to 2",
              plane);
    }

    /* As vISA numbers the modifiers. */
    static int encoded(CmBufferAttrib modifier)
    {
        return modifier == GENX_TOP_FIELD ? 2 : modifier == GENX_BOTTOM_FIELD ? 3 : 0;
    }
};

/* A call may spell out the shape, as in read<uchar, 8, 32>(...). */
template <class _T, int _Rows, int _Columns, class _X>
using media_block_for =
    media_block<stored_type<_T, _X>, _Columns ? _Rows : _X::_rows, _Columns ? _Columns : _X::_columns>;

} // namespace __cm

template <class _T = void, int _Rows = 0, int _Columns = 0, __cm::Object _X>
void read_plane(SurfaceIndex surface, CmBufferAttrib modifier, int plane, int x, int y, const _X &block)
{
    using message = __cm::media_block_for<_T, _Rows, _Columns, _X>;
    static_assert(message::count == _X::_count, "read: the template arguments are not the size of the block");
    if constexpr (message::count == _X::_count)
        block._write(
            __cm::convert<__cm::element_of<_X>>(message::read(surface._index, modifier, plane, x, y)));
}

template <class _T = void, int _Rows = 0, int _Columns = 0, __cm::Object _X>
void write_plane(SurfaceIndex surface, CmBufferAttrib modifier, int plane, int x, int y, const _X &block)
{
    using message = __cm::media_block_for<_T, _Rows, _Columns, _X>;
    message::write(surface._index, modifier, plane, x, y,
                   __cm::elements<__cm::stored_type<_T, _X>, message::count>(block));
}

/* The forms that leave out the modifier, the plane or both. */
#define __CM_SHORT_FORMS(name)                                                              \
    template <class _T = void, int _Rows = 0, int _Columns = 0, __cm::Object _X>            \
    void name##_plane(SurfaceIndex surface, int plane, int x, int y, const _X &block)       \
    {                                                                                       \
        name##_plane<_T, _Rows, _Columns>(surface, GENX_NONE, plane, x, y, block);          \
    }                                                                                       \
    template <class _T = void, int _Rows = 0, int _Columns = 0, __cm::Object _X>            \
    void name(SurfaceIndex surface, CmBufferAttrib modifier, int x, int y, const _X &block) \
    {                                                                                       \
        name##_plane<_T, _Rows, _Columns>(surface, modifier, 0, x, y, block);               \
    }                                                                                       \
    template <class _T = void, int _Rows = 0, int _Columns = 0, __cm::Object _X>            \
    void name(SurfaceIndex surface, int x, int y, const _X &block)                          \
    {                                                                                       \
        name##_plane<_T, _Rows, _Columns>(surface, GENX_NONE, 0, x, y, block);              \
    }

__CM_SHORT_FORMS(read)
__CM_SHORT_FORMS(write)

#undef __CM_SHORT_FORMS

/* x and y count blocks. The back end has no transposing message, so the registers are transposed. */
template <class = void, int = 0, int = 0, __cm::Object _X>
void read_transpose(SurfaceIndex surface, CM_READ_SIZE height, CM_READ_SIZE width, int x, int y,
                    const _X &block)
{
    using type = __cm::element_of<_X>;
    constexpr int rows = _X::_columns, columns = _X::_rows;
    static_assert(sizeof(type) == __cm::dword_bytes,
                  "read_transpose: the elements must be int, uint or float");
    __cm::constant(height, "read_transpose: the height");
    __cm::constant(width, "read_transpose: the width");
    __cm::check(height == rows && width == columns,
                "read_transpose: a block of %d rows of %d dwords needs a matrix of %d x %d", height, width,
                width, height);
    using message = __cm::media_block<type, rows, columns>;
    auto upright = message::read(surface._index, GENX_NONE, 0, x * message::row_bytes, y * rows);
    block._write(__cm::read_region<_X::_count>(upright, 0, 1, rows, columns));
}
