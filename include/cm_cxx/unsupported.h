/* VEBOX, the video enhancement engine, which runs no kernels. Source that uses it compiles, and every call
 * returns CM_NOT_IMPLEMENTED. */
#ifndef CM_CXX_UNSUPPORTED_H
#define CM_CXX_UNSUPPORTED_H

#include "surface.h"

typedef struct _CM_VEBOX_STATE {
    DWORD ColorGamutExpansionEnable : 1, ColorGamutCompressionEnable : 1, GlobalIECPEnable : 1;
    DWORD DNEnable : 1, DIEnable : 1, DNDIFirstFrame : 1;
    DWORD DownsampleMethod422to420 : 1, DownsampleMethod444to422 : 1, DIOutputFrames : 2;
    DWORD DemosaicEnable : 1, VignetteEnable : 1, AlphaPlaneEnable : 1, HotPixelFilteringEnable : 1;
    DWORD SingleSliceVeboxEnable : 1, LaceCorrectionEnable : 1, DisableEncoderStatistics : 1;
    DWORD DisableTemporalDenoiseFilter : 1, SinglePipeEnable : 1, : 1;
    DWORD ForwardGammaCorrectionEnable : 1, : 3, StateSurfaceControlBits : 7;
} CM_VEBOX_STATE, *PCM_VEBOX_STATE;

namespace cm_cxx
{

inline cm_status no_vebox()
{
    return cm_set_error(CM_NOT_IMPLEMENTED, "VEBOX is not implemented; VA-API's video processing reaches it");
}

} // namespace cm_cxx

#define CM_CXX_REFUSE(feature, declaration) \
    INT declaration                         \
    {                                       \
        return cm_cxx::no_##feature();      \
    }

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
/* The part of CmDevice that would make a CmVebox. */
class unsupported_device : public object<cm_device>
{
public:
    CM_CXX_REFUSE(vebox, CreateVebox(CmVebox *&))
    CM_CXX_REFUSE(vebox, DestroyVebox(CmVebox *&))
};
} // namespace cm_cxx

#undef CM_CXX_REFUSE

#endif
