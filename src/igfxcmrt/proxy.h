/* The objects that a program holds in place of Intel's.
 *
 * A program that was built with Intel's header takes a CmBuffer * for the address of an object that begins
 * with a vtable pointer. With our header, a CmBuffer * is a handle of the C API. A proxy joins the two: it
 * has the vtable pointer, and holds the handle. Both kinds of pointer have the same C++ type in this folder.
 * Those that cross the library's boundary are proxies, and those that the inline classes see are handles. */
#pragma once

#include "igfxcmrt/slots.h"

#include <cm_rt.h>

#include <mutex>
#include <type_traits>
#include <unordered_map>

namespace igfxcmrt
{

/* An entry of a vtable. A vtable pointer points to the first method's. */
using slot = const void *;

template <class Object> inline constexpr bool is_class = false;
template <class Object> const slot *vtable();

#define DECLARE(Class)                                        \
    template <> inline constexpr bool is_class<Class> = true; \
    template <> const slot *vtable<Class>();
CLASSES(DECLARE)
#undef DECLARE
template <> const slot *vtable<SurfaceIndex>();
template <> const slot *vtable<SamplerIndex>();

template <class Object>
concept proxied = is_class<std::remove_const_t<Object>>;

class registry;

struct proxy {
    const slot *vtable;
    void *handle;
    registry *owner;
};

template <proxied Object> const proxy *as_proxy(Object *object)
{
    return reinterpret_cast<const proxy *>(object);
}

/* NULL and CM_NO_EVENT stand for themselves. */
template <proxied Object> Object *unwrap(Object *object)
{
    bool is_proxy = object && static_cast<const void *>(object) != CM_NO_EVENT;
    return is_proxy ? static_cast<Object *>(as_proxy(object)->handle) : object;
}

/* The proxies of one device, its own included. Destroying the device frees those that the program has left.
 * Thread-safe. */
class registry
{
public:
    /* Stores the handle's proxy in `object`. A handle that comes again, as a queue's does, gets the same one.
     */
    template <proxied Object> cm_status wrap(Object *handle, Object *&object)
    {
        proxy *added = add({vtable<Object>(), handle, this});
        if (!added)
            return cm_set_error(CM_OUT_OF_HOST_MEMORY, "out of memory for an object");
        object = reinterpret_cast<Object *>(added);
        return CM_SUCCESS;
    }

    void remove(const void *handle)
    {
        std::lock_guard lock(mutex);
        proxies.erase(handle);
    }

private:
    proxy *add(const proxy &added)
    {
        std::lock_guard lock(mutex);
        try {
            return &proxies.try_emplace(added.handle, added).first->second;
        } catch (const std::bad_alloc &) {
            return nullptr;
        }
    }

    std::mutex mutex;
    std::unordered_map<const void *, proxy> proxies;
};

} // namespace igfxcmrt
