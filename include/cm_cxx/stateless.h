/* The classes of surfaces that kernels reach by their addresses: SVM buffers, and stateless ones. */
#ifndef CM_CXX_STATELESS_H
#define CM_CXX_STATELESS_H

#include "surface.h"

namespace cm_cxx
{

/* The CPU's pointer to an SVM buffer, and NULL for any other surface. */
inline cm_status shared_pointer(cm_surface *surface, void *&pointer)
{
    uint64_t address;
    cm_surface_info info = sized<cm_surface_info>();
    if (cm_status failure = cm_surface_get_info(surface, &info))
        return failure;
    if (cm_status failure = cm_surface_get_address(surface, &address))
        return failure;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that they are equal is the point of SVM
    pointer = info.in_user_memory ? reinterpret_cast<void *>(static_cast<uintptr_t>(address)) : NULL;
    return CM_SUCCESS;
}

class stateless_surface : public owned_surface
{
public:
    INT GetGfxAddress(uint64_t &address)
    {
        return cm_surface_get_address(cm_handle(this), &address);
    }
};

} // namespace cm_cxx

class CmBufferSVM : public cm_cxx::surface
{
public:
    INT GetAddress(void *&address)
    {
        return cm_cxx::shared_pointer(cm_handle(this), address);
    }
};

class CmBufferStateless : public cm_cxx::stateless_surface
{
public:
    INT GetSysAddress(void *&address)
    {
        return cm_cxx::shared_pointer(cm_handle(this), address);
    }
};

class CmSurface2DStateless : public cm_cxx::stateless_surface
{
};

#endif
