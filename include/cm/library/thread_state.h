/* The hardware thread's header and number, and hints to the EU that runs it. */
#pragma once

#include "../core/vector.h"

template <class _T = uint, int _N = 8> vector<_T, _N> cm_get_r0()
{
    static_assert(sizeof(_T) == 4 && _N <= 8, "cm_get_r0: r0 has 8 elements of int, uint or float");
    auto header = (__cm::raw<_T, 8>)__cm::builtin<__cm::raw<uint, 8>>("r0.$r");
    return vector<_T, _N>(__cm::read_region<_N>(header, 0));
}

inline uint cm_get_hwid()
{
    return __cm::builtin<uint>("get.hwid");
}

/* In units of 32 cycles. The register counts cycles, in 10 bits (vc-intrinsics, genx.set.pause). */
inline void cm_pause(ushort length)
{
    if (CM_GENX >= 1100)
        __cm::builtin<void>("set.pause", ushort((length < 31 ? length : 31) * 32));
}

inline void cm_yield()
{
    __cm::builtin<void>("yield");
}

/* It once named a place in the listing. The specification has it ignored. */
inline void cm_label(const char *)
{
}
