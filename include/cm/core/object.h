/* What vectors, matrices and references have in common.
 *
 * No member touches the elements itself. Each passes the object's address to the compiler, which knows
 * whether a value lies there or a reference, and which elements of which variable that reference stands for.
 * So a reference is an empty class, and a value can derive from one at no cost. That is what lets C++ deduce
 * `vector_ref<T, N>` from a vector. In the same way select() returns a region, which derives from the value:
 * it acts as a reference, but `vector<T, N>` is deduced from it too.
 *
 *     object <- vector_ref_of <- vector_of <- vector_region_of,  and likewise for matrices */
#pragma once

#include "simd_state.h"

namespace __cm
{

/* Selects the constructor of a reference that its caller is about to bind. */
struct unbound {
};

/* Taken as unsigned, a negative index is the largest. */
template <int _N> uint largest_index(raw<uint, _N> indices)
{
    constexpr int part = (_N + 1) / 2;
    if constexpr (_N == 1)
        return indices[0];
    else
        return largest_index<part>(builtin<raw<uint, part>>("umax.$r.$0", read_region<part>(indices, 0),
                                                            read_region<part>(indices, _N - part)));
}

template <int _N> void probe_indices(raw<uint, _N> indices, uint count)
{
    if constexpr (_N > 1 && _N <= 32)
        if (simd.width == _N)
            indices &= convert<uint>(active_lanes<_N>());
    uint largest = largest_index<_N>(indices);
    probe(largest < count, mistake_of_element, largest, count);
}

template <class _T, int _Rows, int _Columns> struct object {
    static_assert(__is_arithmetic(_T) && !__is_same(_T, bool),
                  "the elements of a vector or matrix must be integers, half, float or double");
    static_assert(!__is_const(_T),
                  "const goes before the vector or matrix, not before the type of its elements");

    using _element = _T;
    static constexpr int _rows = _Rows, _columns = _Columns, _count = _Rows * _Columns;
    using _raw = raw<_T, _count>;

/* Kernels know these names from Intel's compiler. An editor reads an option such as -DROWS=4 before this. */
#pragma push_macro("ROWS")
#pragma push_macro("COLS")
#pragma push_macro("SZ")
#undef ROWS
#undef COLS
#undef SZ
    static constexpr int ROWS = _Rows, COLS = _Columns, SZ = _count;
#pragma pop_macro("ROWS")
#pragma pop_macro("COLS")
#pragma pop_macro("SZ")

    static constexpr int n_rows()
    {
        return _Rows;
    }
    static constexpr int n_cols()
    {
        return _Columns;
    }
    static constexpr int n_elems()
    {
        return _count;
    }

    operator _T() const
        requires(_count == 1)
    {
        return _read()[0];
    }

    explicit operator bool() const
        requires(_count > 1)
    {
        static_assert(never<_T>,
                      "a vector or matrix is no condition: use .any(), .all(), .merge() or SIMD_IF_BEGIN");
        return false;
    }

    template <class _U> auto format() const
    {
        static_assert(sizeof(_T) * _count % sizeof(_U) == 0,
                      "format: the size of the object is not a multiple of the size of the new type");
        return _reinterpreted<vector_region_of<_U[sizeof(_T) * _count / sizeof(_U)]>>();
    }
    template <class _U, int _NewRows, int _NewColumns> auto format() const
    {
        static_assert(sizeof(_U) * _NewRows * _NewColumns <= sizeof(_T) * _count,
                      "format: the new matrix is larger than the object");
        return _reinterpreted<matrix_region_of<_U[_NewRows][_NewColumns]>>();
    }

    /* replicate and iselect give copies. Those are const, or an assignment to one would silently do nothing.
     * A vector has one row, so its only index is a column. */
    template <int _Times, int _Step, int _Width, int _Stride>
    const vector_of<_T[_Times * _Width]> replicate(int i = 0, int j = 0) const
    {
        int first = _Rows == 1 ? i + j : i * _Columns + j;
        int last = first + (_Times - 1) * _Step + (_Width - 1) * _Stride;
        check(first >= 0 && last < _count, "replicate reads elements %d to %d of an object that has %d",
              first, last, _count);
        probe(first >= 0 && last < _count, mistake_of_element, first < 0 ? first : last, _count);
        return vector_of<_T[_Times * _Width]>(
            read_region<_Times * _Width>(_read(), first, _Step, _Width, _Stride));
    }
    template <int _Times, int _Step, int _Width> const auto replicate(int i = 0, int j = 0) const
    {
        return replicate<_Times, _Step, _Width, 1>(i, j);
    }
    template <int _Times, int _Width> const auto replicate(int i = 0, int j = 0) const
    {
        return replicate<_Times, 0, _Width, 1>(i, j);
    }
    template <int _Times> const auto replicate() const
    {
        return replicate<_Times, 0, _count, 1>();
    }

    template <Object _Indices> const auto iselect(const _Indices &indices) const
    {
        static_assert(!is_float<element_of<_Indices>>, "iselect: the indices must be integers");
        constexpr int count = _Indices::_count;
        if constexpr (has_probes)
            probe_indices<count>(elements<uint, count>(indices), _count);
        raw<short, count> offsets = elements<short, count>(indices) * short(sizeof(_T));
        return vector_of<_T[count]>(read_scattered(_read(), offsets));
    }

    template <Operand _X, Operand _Y, Operand _Mask> void merge(const _X &x, const _Y &y, const _Mask &mask)
    {
        _assign(choose<_T, _count>(_merge_mask(mask), elements<_T, _count>(x), elements<_T, _count>(y)));
    }
    template <Operand _X, Operand _Mask> void merge(const _X &x, const _Mask &mask)
    {
        _assign(choose<_T, _count>(_merge_mask(mask), elements<_T, _count>(x), _read()));
    }

    ushort any() const
    {
        return _any_active(nonzero<_count>(*this));
    }
    ushort all() const
    {
        return !_any_active(~nonzero<_count>(*this));
    }

    template <class _U> using _with_element = vector_of<_U[_count]>;

    /* The type of this pointer tells the compiler the type and number of the elements. */
    _raw *_address() const
    {
        return (_raw *)this;
    }
    _raw _read() const
    {
        return builtin<_raw>("@read", (_raw *)this);
    }
    /* Writes all elements, whichever lanes are active. */
    void _write(_raw values) const
    {
        builtin<void>("@write", (_raw *)this, values);
    }
    /* Writes those of the active lanes. */
    void _assign(_raw values) const
    {
        builtin<void>("@assign", (_raw *)this, values, simd.width, simd.active);
    }

protected:
    _T &_at(int row, int column) const
    {
        return *builtin<_T *>("@element", (_raw *)this, _Columns, row, column);
    }

    /* The compiler checks a constant row and column against the object's size. */
    template <class _Region>
    _Region _selected(int row, int column, int width, int row_step, int column_step) const
    {
        _Region region{unbound()};
        builtin<void>("@select", region._address(), (_raw *)this, _Columns, row, column, width, row_step,
                      column_step);
        return region;
    }

    template <class _Region> _Region _reinterpreted() const
    {
        _Region region{unbound()};
        region._bind(*this);
        return region;
    }

public:
    /* Makes this reference stand for the bytes of another object. */
    template <class _X> void _bind(const _X &target) const
    {
        builtin<void>("@format", (_raw *)this, target._address());
    }

private:
    /* An integer has a bit for each element. In an object, the lowest bit of each element counts. */
    template <class _Mask> static lane_mask<_count> _merge_mask(const _Mask &mask)
    {
        static_assert(!is_float<element_of<_Mask>>, "merge: the mask must be of an integer type");
        if constexpr (Scalar<_Mask>)
            return unpack_mask<_count>(mask);
        else
            return elements<short, _count>(mask) & short(1);
    }

    static bool _any_active(lane_mask<_count> lanes)
    {
        return builtin<bool>("any.$0", predicate<_count>(lanes & active_lanes<_count>()));
    }
};

/* An array's elements in row order: as many as fit, and then zeros. */
template <class _T, int _N, class _U, size_t _Length> raw<_T, _N> array_elements(const _U (&array)[_Length])
{
    constexpr int count = _Length < _N ? _Length : _N;
    typedef raw<_U, count> unaligned __attribute__((aligned(alignof(_U))));
    raw<_T, count> values = __builtin_convertvector(*(const unaligned *)array, raw<_T, count>);
    if constexpr (count == _N)
        return values;
    else
        return write_region((raw<_T, _N>)_T(0), values, 0);
}
template <class _T, int _N, class _U, size_t _Rows, size_t _Columns>
raw<_T, _N> array_elements(const _U (&array)[_Rows][_Columns])
{
    return array_elements<_T, _N>(*(const _U(*)[_Rows * _Columns]) array);
}

} // namespace __cm

/* In a template, C++ wants `v.template select<4, 2>()` and CM does not. Where a class template of the
 * member's name is in scope, clang takes the < for the start of template arguments without that keyword. */
namespace __cm::member_names
{
template <int...> struct select;
template <int...> struct replicate;
template <class, int...> struct format;
} // namespace __cm::member_names
using namespace __cm::member_names;
