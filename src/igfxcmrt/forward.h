/* Passing a virtual call on to the inline method of the same name, which does all the work.
 *
 * A parameter's type says what must happen to it on the way. Proxies become handles before the call, and
 * after it new handles get proxies, the proxies of destroyed objects are freed, and indexes get their vtable
 * pointer. Overloading and default arguments bridge what else differs between Intel's signature and ours. */
#pragma once

#include "igfxcmrt/proxy.h"
#include "util/variable.h"

namespace igfxcmrt
{

/* One argument during a call. The inline method gets `value`, and finish() runs if that has succeeded.
 * Numbers, structs and the program's own memory pass as they are. */
template <class Parameter> struct argument {
    explicit argument(Parameter given) : value(given)
    {
    }
    cm_status finish(registry &)
    {
        return CM_SUCCESS;
    }
    Parameter value;
};

template <proxied Object> struct argument<Object *> {
    explicit argument(Object *given) : value(unwrap(given))
    {
    }
    cm_status finish(registry &)
    {
        return CM_SUCCESS;
    }
    Object *value;
};

template <proxied Object> struct argument<unchanged<Object>> : argument<Object *> {
    using argument<Object *>::argument;
};

/* A new object. An enqueue that is given CM_NO_EVENT makes none, and clears the pointer. */
template <proxied Object> struct argument<Object *&> {
    explicit argument(Object *&given) : caller(given)
    {
        if constexpr (std::is_same_v<Object, CmEvent>)
            value = given;
    }
    cm_status finish(registry &proxies)
    {
        if (value)
            return proxies.wrap(value, caller);
        caller = nullptr;
        return CM_SUCCESS;
    }
    Object *&caller;
    Object *value = nullptr;
};

template <proxied Object> struct argument<destroyed<Object>> {
    explicit argument(Object *&given) : caller(given), handle(unwrap(given)), value(handle)
    {
    }
    cm_status finish(registry &proxies)
    {
        proxies.remove(handle);
        caller = nullptr;
        return CM_SUCCESS;
    }
    Object *&caller;
    Object *handle, *value;
};

/* An index needs no proxy. A struct cm_index has the layout of Intel's class, with `reserved` in the place of
 * the vtable pointer, and the runtime goes by the number alone if it finds an address there. */
template <class Index>
    requires std::is_same_v<Index, SurfaceIndex> || std::is_same_v<Index, SamplerIndex>
struct argument<Index *&> {
    explicit argument(Index *&given) : value(given)
    {
    }
    cm_status finish(registry &)
    {
        /* Another thread may be using the index already. */
        void *methods = const_cast<slot *>(vtable<Index>());
        auto *index = reinterpret_cast<cm_index *>(value);
        if (index && __atomic_load_n(&index->reserved, __ATOMIC_RELAXED) != methods)
            __atomic_store_n(&index->reserved, methods, __ATOMIC_RELAXED);
        return CM_SUCCESS;
    }
    Index *&value;
};

template <class Method, class Class, class... Arguments> INT call(Class *self, Arguments... arguments)
{
    INT status = Method()(unwrap(self), arguments.value...);
    ((status = status ? status : arguments.finish(*as_proxy(self)->owner)), ...);
    return status;
}

/* What a slot points to. In the C++ ABI, `this` is a first parameter like any other. */
template <class Method, class Class, class... Parameters>
INT forward(Class *self, passed_as<Parameters>... given)
{
    return call<Method>(self, argument<Parameters>(given)...);
}

/* Returns `status`. Under CM_LOG=1 a failure is printed, since the program cannot call cm_last_error(). */
__attribute__((noinline)) inline INT reported(const char *function, INT status)
{
    if (status && variable_is_on("CM_LOG"))
        fprintf(stderr, "libcmrt: error: %s: %s (%s)\n", function, cm_last_error(), GetCmErrorString(status));
    return status;
}

/* A type whose objects call the inline method `name`. */
#define METHOD(name) \
    decltype([](auto *handle, auto &...values) { return reported(#name, handle->name(values...)); })

} // namespace igfxcmrt
