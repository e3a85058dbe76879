/* For the kernels of the arithmetic tests: operands as values, and results in slots of their own. */
#pragma once

#include <cm/cm.h>

template <class T, int N> vector<T, N> load(SurfaceIndex in, int offset)
{
    vector<T, N> values;
    read(in, offset, values);
    return values;
}

/* Writes each result as 16 elements of type T, with zeros after its own. */
template <class T> struct results {
    SurfaceIndex out;
    int offset = 0;

    template <class U, int N> void operator()(vector<U, N> values)
    {
        vector<T, 16> slot = 0;
        slot.select<N, 1>(0) = values;
        write(out, offset, slot);
        offset += sizeof slot;
    }
};
