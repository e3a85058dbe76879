/* Where a thread is: in its thread space, or in its group and among the groups. */
#pragma once

#include "../core/raw.h"

inline ushort get_thread_origin_x()
{
    return __cm::builtin<ushort>("thread.x");
}

inline ushort get_thread_origin_y()
{
    return __cm::builtin<ushort>("thread.y");
}

inline ushort get_color()
{
    return __cm::builtin<ushort>("get.color");
}

namespace __cm
{

/* A dimension that is known only at run time, and is out of range, counts as the last. */
inline uint along(uint dimension, uint x, uint y, uint z)
{
    check(dimension < 3, "there is no dimension %d: groups have the dimensions 0, 1 and 2", dimension);
    return dimension == 0 ? x : dimension == 1 ? y : z;
}

/* The intrinsic gives all three, which the runtime passes as a hidden argument. */
inline uint along(uint dimension, const char *intrinsic)
{
    auto values = builtin<raw<uint, 3>>(intrinsic);
    return along(dimension, values[0], values[1], values[2]);
}

} // namespace __cm

inline uint cm_local_id(uint dimension)
{
    return __cm::along(dimension, "local.id.$r");
}

inline uint cm_local_size(uint dimension)
{
    return __cm::along(dimension, "local.size.$r");
}

inline uint cm_group_id(uint dimension)
{
    using __cm::builtin;
    return __cm::along(dimension, builtin<uint>("group.id.x"), builtin<uint>("group.id.y"),
                       builtin<uint>("group.id.z"));
}

inline uint cm_group_count(uint dimension)
{
    return __cm::along(dimension, "group.count.$r");
}

/* The linear forms count along dimension 0 first. */

inline uint cm_linear_local_id()
{
    return (cm_local_id(2) * cm_local_size(1) + cm_local_id(1)) * cm_local_size(0) + cm_local_id(0);
}

inline uint cm_linear_local_size()
{
    return cm_local_size(0) * cm_local_size(1) * cm_local_size(2);
}

inline uint cm_linear_group_id()
{
    return (cm_group_id(2) * cm_group_count(1) + cm_group_id(1)) * cm_group_count(0) + cm_group_id(0);
}

inline uint cm_linear_group_count()
{
    return cm_group_count(0) * cm_group_count(1) * cm_group_count(2);
}

inline uint cm_linear_global_id()
{
    return cm_linear_group_id() * cm_linear_local_size() + cm_linear_local_id();
}

inline uint cm_linear_global_size()
{
    return cm_linear_group_count() * cm_linear_local_size();
}
