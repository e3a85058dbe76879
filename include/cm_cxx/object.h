/* What the classes have in common.
 *
 * No object of these classes ever exists: a pointer to one is the C API's handle, and the methods only pass
 * `this` on. So nothing is allocated, and a call on a destroyed object is an error rather than a crash. */
#ifndef CM_CXX_OBJECT_H
#define CM_CXX_OBJECT_H

#include "os.h"

namespace cm_cxx
{

template <class Handle> class object
{
public:
    typedef Handle handle_type;

protected:
    object();
    ~object();
};

} // namespace cm_cxx

/* The C API's handle of an object, for what the classes do not offer. */
template <class Handle> inline Handle *cm_handle(const cm_cxx::object<Handle> *object)
{
    return reinterpret_cast<Handle *>(const_cast<cm_cxx::object<Handle> *>(object));
}

namespace cm_cxx
{

/* The caller's pointer, for the C API to store a handle in. */
template <class Object> inline typename Object::handle_type **out(Object *&pointer)
{
    return reinterpret_cast<typename Object::handle_type **>(&pointer);
}

/* A struct of the C API with all defaults. */
template <class Struct> inline Struct sized()
{
    Struct value = Struct();
    value.struct_size = sizeof value;
    return value;
}

inline cm_status require(const void *pointer, const char *message, cm_status status = CM_INVALID_ARG_VALUE)
{
    return pointer ? CM_SUCCESS : cm_set_error(status, message);
}

/* For methods with no effect here: they only check that the handle is valid. */
inline cm_status check_alive(const void *handle)
{
    cm_device *device;
    return cm_handle_get_device(handle, &device);
}

inline cm_status check_same_device(const void *first, const void *second)
{
    cm_device *one, *other;
    if (cm_status failure = cm_handle_get_device(first, &one))
        return failure;
    if (cm_status failure = cm_handle_get_device(second, &other))
        return failure;
    return one == other ? CM_SUCCESS
                        : cm_set_error(CM_INVALID_HANDLE, "the object belongs to another device");
}

template <class Object, class Handle>
inline cm_status destroy(const void *owner, Object *&pointer, cm_status (*destroy_handle)(Handle **))
{
    if (cm_status failure = require(pointer, "the object to destroy is NULL", CM_FAILURE))
        return failure;
    if (cm_status failure = check_same_device(owner, pointer))
        return failure;
    return destroy_handle(out(pointer));
}

/* The bytes of a struct cm_index. It may be copied, and passed to a kernel in arrays. */
template <class Derived> class numbered
{
public:
    numbered(unsigned int value) : index()
    {
        index.value = value;
    }
    unsigned int get_data() const
    {
        return index.value;
    }
    /* It adds in place, as Intel's does. */
    Derived &operator+(unsigned int amount)
    {
        index.value += amount;
        return static_cast<Derived &>(*this);
    }

private:
    cm_index index;
};

template <class Derived> inline cm_index **out_index(Derived *&pointer)
{
    return reinterpret_cast<cm_index **>(&pointer);
}

/* The surface or sampler that a SurfaceIndex or SamplerIndex names, on the device of the handle `owner`. */
template <class Handle>
inline cm_status find(const void *owner, const void *index,
                      cm_status (*find_handle)(cm_device *, const cm_index *, Handle **), Handle **found)
{
    cm_device *device;
    cm_status failure = cm_handle_get_device(owner, &device);
    return failure ? failure : find_handle(device, static_cast<const cm_index *>(index), found);
}

} // namespace cm_cxx

class SurfaceIndex : public cm_cxx::numbered<SurfaceIndex>
{
public:
    SurfaceIndex(unsigned int value = 0) : cm_cxx::numbered<SurfaceIndex>(value)
    {
    }
};

class SamplerIndex : public cm_cxx::numbered<SamplerIndex>
{
public:
    SamplerIndex(unsigned int value = 0) : cm_cxx::numbered<SamplerIndex>(value)
    {
    }
};

#endif
