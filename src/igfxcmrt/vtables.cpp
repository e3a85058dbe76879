/* The vtables, laid out as the Itanium C++ ABI says (section 2.5): the offset of the object's start and its
 * type information, and then the methods in the order of their declarations. */
#include "igfxcmrt/forward.h"

#include <typeinfo>
#include <vector>

namespace igfxcmrt
{
namespace
{

constexpr size_t slots_before_methods = 2;

/* ---- The methods that forward() cannot serve ---- */

/* The handles of `count` proxies. It gives NULL for NULL. */
template <proxied Object> class unwrapped_array
{
public:
    unwrapped_array(Object **objects, UINT count)
    {
        for (UINT i = 0; objects && i < count; i++)
            handles.push_back(unwrap(objects[i]));
    }
    Object **data()
    {
        return handles.empty() ? nullptr : handles.data();
    }

private:
    std::vector<Object *> handles;
};

/* The two ways to create a VME surface. */
template <class Method>
INT by_hand(CmDevice *self, CmSurface2D *current, CmSurface2D **forward_references,
            CmSurface2D **backward_references, UINT forward_count, UINT backward_count, SurfaceIndex *&index)
{
    try {
        unwrapped_array before(forward_references, forward_count), after(backward_references, backward_count);
        return forward<Method, CmDevice, CmSurface2D *, CmSurface2D **, CmSurface2D **, UINT, UINT,
                       SurfaceIndex *&>(self, current, before.data(), after.data(), forward_count,
                                        backward_count, index);
    } catch (const std::bad_alloc &) {
        return cm_set_error(CM_OUT_OF_HOST_MEMORY, "out of memory for the references of a VME surface");
    }
}

/* Importing many VA surfaces. */
template <class Method> INT by_hand(CmDevice *self, VASurfaceID *ids, UINT count, CmSurface2D **surfaces)
{
    INT status = Method()(unwrap(self), ids, count, surfaces);
    for (UINT i = 0; !status && i < count; i++)
        status = as_proxy(self)->owner->wrap(surfaces[i], surfaces[i]);
    return status;
}

bool is_on_virtual_gpu(CmEvent *event)
{
    cm_device *device;
    auto info = cm_cxx::sized<cm_device_info>();
    return !cm_handle_get_device(event, &device) && !cm_device_get_info(device, &info) && info.engine[0];
}

/* Waiting for a task. The default timeout of 2 s is compiled into programs, which take its end for a hang. A
 * virtual GPU can need longer for honest work, and has its own limit for hangs. */
template <class Method> INT by_hand(CmEvent *self, DWORD timeout_ms)
{
    if (timeout_ms == CM_MAX_TIMEOUT_MS && is_on_virtual_gpu(unwrap(self)))
        timeout_ms = CM_FOREVER;
    return forward<Method, CmEvent, DWORD>(self, timeout_ms);
}

template <class Method, class Class, class... Parameters> slot hand_written_slot()
{
    INT (*function)(Class *, Parameters...) = by_hand<Method>;
    return reinterpret_cast<slot>(function);
}

/* ---- SurfaceIndex and SamplerIndex ---- */

template <class Index> unsigned get_data(Index *index)
{
    return index->get_data();
}

/* The device owns the index, and frees it. */
void destruct(void *)
{
}

/* A virtual destructor takes two slots: one that only destructs, and one that also deletes. */
template <class Index> const slot *index_vtable()
{
    static const slot table[] = {nullptr, &typeid(Index), reinterpret_cast<slot>(get_data<Index>),
                                 reinterpret_cast<slot>(destruct), reinterpret_cast<slot>(destruct)};
    return table + slots_before_methods;
}

} // namespace

template <> const slot *vtable<SurfaceIndex>()
{
    return index_vtable<SurfaceIndex>();
}

template <> const slot *vtable<SamplerIndex>()
{
    return index_vtable<SamplerIndex>();
}

/* ---- The classes ---- */

#define SLOT(name, ...) reinterpret_cast<slot>(forward<METHOD(name), Self __VA_OPT__(, ) __VA_ARGS__>),
#define HAND_WRITTEN(name, ...) hand_written_slot<METHOD(name), Self, __VA_ARGS__>(),

/* The inline classes have Intel's names, so their type information satisfies a program's -fsanitize=vptr. */
#define DEFINE(Class)                                                                            \
    template <> const slot *vtable<Class>()                                                      \
    {                                                                                            \
        using Self = Class;                                                                      \
        static const slot table[] = {nullptr, &typeid(Self), SLOTS_##Class(SLOT, HAND_WRITTEN)}; \
        return table + slots_before_methods;                                                     \
    }
CLASSES(DEFINE)

} // namespace igfxcmrt
