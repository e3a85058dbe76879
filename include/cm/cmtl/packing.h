/* Two elements in one of twice the size, so that one iselect() moves both. The first is the lower half. */
#pragma once

#include "../library/elementwise.h"

#define CMRT_LOC_FIRST 0
#define CMRT_LOC_SECOND 1

namespace cmtl
{

template <class _Part, class _Pair, int _N>
void Pack(vector_ref<_Part, _N> first, vector_ref<_Part, _N> second, vector_ref<_Pair, _N> pairs)
{
    using namespace __cm;
    static_assert(sizeof(_Pair) == 2 * sizeof(_Part), "cmtl::Pack: the packed type must be twice as large");
    raw<_Part, 2 *_N> parts = write_region(undefined<raw<_Part, 2 * _N>>(), first._read(), 0, 0, _N, 2);
    if constexpr (sizeof(_Pair) == 2 * sizeof(_Part))
        pairs._assign((raw<_Pair, _N>)write_region(parts, second._read(), 1, 0, _N, 2));
}

template <class _Part, class _Pair, int _N>
void UnpackSingle(vector_ref<_Part, _N> part, int location, vector_ref<_Pair, _N> pairs)
{
    using namespace __cm;
    static_assert(sizeof(_Pair) == 2 * sizeof(_Part),
                  "cmtl::Unpack and UnpackSingle: the packed type must be twice as large");
    check(location == CMRT_LOC_FIRST || location == CMRT_LOC_SECOND,
          "cmtl::UnpackSingle: the location must be CMRT_LOC_FIRST or CMRT_LOC_SECOND");
    if constexpr (sizeof(_Pair) == 2 * sizeof(_Part))
        part._assign(read_region<_N>((raw<_Part, 2 * _N>)pairs._read(), location, 0, _N, 2));
}

template <class _Part, class _Pair, int _N>
void Unpack(vector_ref<_Part, _N> first, vector_ref<_Part, _N> second, vector_ref<_Pair, _N> pairs)
{
    vector<_Pair, _N> copy = pairs;
    UnpackSingle(first, CMRT_LOC_FIRST, copy);
    UnpackSingle(second, CMRT_LOC_SECOND, copy);
}

/* The specification spells it both ways. */
template <class _Part, class _Pair, int _N>
void UnPack(vector_ref<_Part, _N> first, vector_ref<_Part, _N> second, vector_ref<_Pair, _N> pairs)
{
    Unpack(first, second, pairs);
}

} // namespace cmtl
