/* The types by which a kernel names surfaces and samplers. The compiler knows them by their names, and tells
 * the runtime which of a kernel's arguments they are. */
#pragma once

#include "vector.h"

/* An index into the binding table. */
struct SurfaceIndex {
    uint _index;

    SurfaceIndex() = default;
    constexpr SurfaceIndex(uint index) : _index(index)
    {
    }
    /* The planes of a surface have consecutive indices. */
    constexpr SurfaceIndex operator+(int planes) const
    {
        return _index + planes;
    }
};

struct SamplerIndex {
    uint _index;

    SamplerIndex() = default;
    constexpr SamplerIndex(uint index) : _index(index)
    {
    }
};

namespace __cm
{

/* A kernel's argument that holds several indices. They can only be read, one at a time. */
template <class _Index, int _N> struct index_vector {
    const _Index operator()(int i) const
    {
        return _indices(i);
    }
    const _Index operator[](int i) const
    {
        return _indices(i);
    }
    static constexpr int n_elems()
    {
        return _N;
    }

    vector_of<uint[_N]> _indices;
};

template <int _N> struct surface_vector : index_vector<SurfaceIndex, _N> {
};
template <int _N> struct sampler_vector : index_vector<SamplerIndex, _N> {
};
template <int _N> struct vector_of<SurfaceIndex[_N]> : surface_vector<_N> {
};
template <int _N> struct vector_of<SamplerIndex[_N]> : sampler_vector<_N> {
};

} // namespace __cm
