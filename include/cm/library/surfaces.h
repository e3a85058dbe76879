/* What goes with a SurfaceIndex: the static buffers, the planes, and the modifiers of a block access. */
#pragma once

#include "../core/indices.h"

/* The buffers that cm_kernel_set_static_buffer() binds. The indices are those of static_buffer_binding() in
 * src/task/kernel.h, and of Intel's "C for Metal porting guide", 4.5. */
#define CM_STATIC_BUFFER_0 SurfaceIndex(CM_GENX < 900 ? 243 : 1)
#define CM_STATIC_BUFFER_1 (CM_STATIC_BUFFER_0 + 1)
#define CM_STATIC_BUFFER_2 (CM_STATIC_BUFFER_0 + 2)
#define CM_STATIC_BUFFER_3 (CM_STATIC_BUFFER_0 + 3)

inline uint cm_get_value(SurfaceIndex surface)
{
    return surface._index;
}

inline uint cm_get_value(SamplerIndex sampler)
{
    return sampler._index;
}

enum CmSurfacePlaneIndex {
    GENX_SURFACE_Y_PLANE = 0,
    GENX_SURFACE_U_PLANE = 1,
    GENX_SURFACE_UV_PLANE = 1,
    GENX_SURFACE_V_PLANE = 2,
};

/* MODIFIED and CONSTANT chose a cache on hardware before Gen8, and now change nothing. */
enum CmBufferAttrib {
    GENX_NONE,
    GENX_TOP_FIELD,
    GENX_BOTTOM_FIELD,
    GENX_DWALIGNED,

    GENX_MODIFIED = GENX_NONE,
    GENX_MODIFIED_TOP_FIELD = GENX_TOP_FIELD,
    GENX_MODIFIED_BOTTOM_FIELD = GENX_BOTTOM_FIELD,
    GENX_MODIFIED_DWALIGNED = GENX_DWALIGNED,
    GENX_CONSTANT = GENX_NONE,
    GENX_CONSTANT_DWALIGNED = GENX_DWALIGNED,
};

/* A modifier becomes the argument that follows the surface. */
#define TOP_FIELD(...) __VA_ARGS__, GENX_TOP_FIELD
#define BOTTOM_FIELD(...) __VA_ARGS__, GENX_BOTTOM_FIELD
#define DWALIGNED(...) __VA_ARGS__, GENX_DWALIGNED
#define MODIFIED(...) __VA_ARGS__
#define CONSTANT(...) __VA_ARGS__
#define MODIFIED_TOP_FIELD TOP_FIELD
#define MODIFIED_BOTTOM_FIELD BOTTOM_FIELD
#define MODIFIED_DWALIGNED DWALIGNED
#define CONSTANT_DWALIGNED DWALIGNED

namespace __cm
{

constexpr int dword_bytes = 4;

/* The type of the elements in memory: _T if the call spells it out, as in write<uchar, 16>(...), and else
 * that of the operand. */
template <class _T, class _X> using stored_type = conditional<__is_same(_T, void), element_of<_X>, _T>;

} // namespace __cm
