/* Sampler8x8, VEBOX, VME, SVM and stateless objects. Source that uses them compiles, and every call returns
 * CM_NOT_IMPLEMENTED. */
#ifndef CM_CXX_UNSUPPORTED_H
#define CM_CXX_UNSUPPORTED_H

#include "surface.h"
#include "unsupported_types.h"

namespace cm_cxx
{

inline cm_status no_sampler8x8()
{
    return cm_set_error(CM_NOT_IMPLEMENTED,
                        "Sampler8x8 is not implemented; use CreateSampler() or block reads");
}

inline cm_status no_vebox()
{
    return cm_set_error(CM_NOT_IMPLEMENTED, "VEBOX is not implemented; VA-API's video processing reaches it");
}

inline cm_status no_vme()
{
    return cm_set_error(CM_NOT_IMPLEMENTED, "motion estimation (VME) is not implemented");
}

inline cm_status no_svm()
{
    return cm_set_error(CM_NOT_IMPLEMENTED, "SVM buffers are not implemented; use CreateBufferUP()");
}

inline cm_status no_stateless()
{
    return cm_set_error(CM_NOT_IMPLEMENTED, "stateless surfaces are not implemented; pass a SurfaceIndex");
}

} // namespace cm_cxx

#define CM_CXX_REFUSE(feature, declaration) \
    INT declaration                         \
    {                                       \
        return cm_cxx::no_##feature();      \
    }

class CmSampler8x8
{
public:
    CM_CXX_REFUSE(sampler8x8, GetIndex(SamplerIndex *&))
};

class CmBufferSVM
{
public:
    CM_CXX_REFUSE(svm, GetIndex(SurfaceIndex *&))
    CM_CXX_REFUSE(svm, GetAddress(void *&))
};

namespace cm_cxx
{
class stateless_surface
{
public:
    CM_CXX_REFUSE(stateless, GetGfxAddress(uint64_t &))
    CM_CXX_REFUSE(stateless, ReadSurface(unsigned char *, CmEvent *, uint64_t = whole_size))
    CM_CXX_REFUSE(stateless, WriteSurface(const unsigned char *, CmEvent *, uint64_t = whole_size))
};
} // namespace cm_cxx

class CmSurface2DStateless : public cm_cxx::stateless_surface
{
};

class CmBufferStateless : public cm_cxx::stateless_surface
{
public:
    CM_CXX_REFUSE(stateless, GetSysAddress(void *&))
};

class CmVebox
{
public:
    CM_CXX_REFUSE(vebox, SetState(CM_VEBOX_STATE &))
    CM_CXX_REFUSE(vebox, SetParam(CmBufferUP *))
    CM_CXX_REFUSE(vebox, SetCurFrameInputSurface(CmSurface2D *))
    CM_CXX_REFUSE(vebox, SetCurFrameInputSurfaceControlBits(WORD))
    CM_CXX_REFUSE(vebox, SetPrevFrameInputSurface(CmSurface2D *))
    CM_CXX_REFUSE(vebox, SetPrevFrameInputSurfaceControlBits(WORD))
    CM_CXX_REFUSE(vebox, SetSTMMInputSurface(CmSurface2D *))
    CM_CXX_REFUSE(vebox, SetSTMMInputSurfaceControlBits(WORD))
    CM_CXX_REFUSE(vebox, SetSTMMOutputSurface(CmSurface2D *))
    CM_CXX_REFUSE(vebox, SetSTMMOutputSurfaceControlBits(WORD))
    CM_CXX_REFUSE(vebox, SetDenoisedCurFrameOutputSurface(CmSurface2D *))
    CM_CXX_REFUSE(vebox, SetDenoisedCurOutputSurfaceControlBits(WORD))
    CM_CXX_REFUSE(vebox, SetCurFrameOutputSurface(CmSurface2D *))
    CM_CXX_REFUSE(vebox, SetCurFrameOutputSurfaceControlBits(WORD))
    CM_CXX_REFUSE(vebox, SetPrevFrameOutputSurface(CmSurface2D *))
    CM_CXX_REFUSE(vebox, SetPrevFrameOutputSurfaceControlBits(WORD))
    CM_CXX_REFUSE(vebox, SetStatisticsOutputSurface(CmSurface2D *))
    CM_CXX_REFUSE(vebox, SetStatisticsOutputSurfaceControlBits(WORD))
};

namespace cm_cxx
{
/* The part of CmDevice that would make them. */
class unsupported_device : public object<cm_device>
{
public:
    CM_CXX_REFUSE(sampler8x8, CreateSampler8x8(const CM_SAMPLER_8X8_DESCR &, CmSampler8x8 *&))
    CM_CXX_REFUSE(sampler8x8, DestroySampler8x8(CmSampler8x8 *&))
    CM_CXX_REFUSE(sampler8x8, CreateSampler8x8Surface(CmSurface2D *, SurfaceIndex *&,
                                                      CM_SAMPLER8x8_SURFACE = CM_VA_SURFACE,
                                                      CM_SURFACE_ADDRESS_CONTROL_MODE = CM_SURFACE_CLAMP))
    CM_CXX_REFUSE(sampler8x8, CreateSampler8x8SurfaceEx(CmSurface2D *, SurfaceIndex *&,
                                                        CM_SAMPLER8x8_SURFACE = CM_VA_SURFACE,
                                                        CM_SURFACE_ADDRESS_CONTROL_MODE = CM_SURFACE_CLAMP,
                                                        CM_FLAG * = NULL))
    CM_CXX_REFUSE(sampler8x8, DestroySampler8x8Surface(SurfaceIndex *&))

    CM_CXX_REFUSE(vebox, CreateVebox(CmVebox *&))
    CM_CXX_REFUSE(vebox, DestroyVebox(CmVebox *&))

    CM_CXX_REFUSE(vme, CreateVmeSurfaceG7_5(CmSurface2D *, CmSurface2D **, CmSurface2D **, UINT, UINT,
                                            SurfaceIndex *&))
    CM_CXX_REFUSE(vme, DestroyVmeSurfaceG7_5(SurfaceIndex *&))
    CM_CXX_REFUSE(vme, CreateHevcVmeSurfaceG10(CmSurface2D *, CmSurface2D **, CmSurface2D **, UINT, UINT,
                                               SurfaceIndex *&))
    CM_CXX_REFUSE(vme, DestroyHevcVmeSurfaceG10(SurfaceIndex *&))
    CM_CXX_REFUSE(vme, SetVmeSurfaceStateParam(SurfaceIndex *, CM_VME_SURFACE_STATE_PARAM *))

    CM_CXX_REFUSE(svm, CreateBufferSVM(UINT, void *&, uint32_t, CmBufferSVM *&))
    CM_CXX_REFUSE(svm, DestroyBufferSVM(CmBufferSVM *&))

    CM_CXX_REFUSE(stateless, CreateBufferStateless(size_t, uint32_t, void *, CmBufferStateless *&))
    CM_CXX_REFUSE(stateless, DestroyBufferStateless(CmBufferStateless *&))
    CM_CXX_REFUSE(stateless,
                  CreateSurface2DStateless(uint32_t, uint32_t, uint32_t &, CmSurface2DStateless *&))
    CM_CXX_REFUSE(stateless, DestroySurface2DStateless(CmSurface2DStateless *&))
};
} // namespace cm_cxx

#undef CM_CXX_REFUSE

#endif
