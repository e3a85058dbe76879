/* The part of CmDevice that makes VME surfaces, the objects of Sampler8x8, and SVM and stateless buffers. */
#ifndef CM_CXX_DEVICE_MEDIA_H
#define CM_CXX_DEVICE_MEDIA_H

#include "device_surfaces.h"
#include "sampler8x8.h"
#include "stateless.h"

namespace cm_cxx
{

class media_device : public surface_device
{
public:
    /* ---- Motion estimation. A list that is NULL is empty, whatever its count. ---- */

    INT CreateVmeSurfaceG7_5(CmSurface2D *source, CmSurface2D **forward, CmSurface2D **backward,
                             UINT forward_count, UINT backward_count, SurfaceIndex *&index)
    {
        cm_surface *vme;
        cm_vme_params params = sized<cm_vme_params>();
        params.forward = reinterpret_cast<cm_surface *const *>(forward);
        params.backward = reinterpret_cast<cm_surface *const *>(backward);
        params.forward_count = forward ? forward_count : 0;
        params.backward_count = backward ? backward_count : 0;
        if (cm_status failure = require(source, "the source picture is NULL", CM_NULL_POINTER))
            return failure;
        if (cm_status failure = check_same_device(this, source))
            return failure;
        cm_status failure = cm_surface_create_vme(cm_handle(source), &params, &vme);
        return failure ? failure : cm_surface_get_index(vme, out_index(index));
    }

    INT CreateHevcVmeSurfaceG10(CmSurface2D *source, CmSurface2D **forward, CmSurface2D **backward,
                                UINT forward_count, UINT backward_count, SurfaceIndex *&index)
    {
        if (forward_count > 4 || backward_count > 4)
            return cm_set_error(CM_INVALID_ARG_VALUE, "HEVC has at most 4 references in each direction");
        return CreateVmeSurfaceG7_5(source, forward, backward, forward_count, backward_count, index);
    }

    INT DestroyVmeSurfaceG7_5(SurfaceIndex *&index)
    {
        return destroy_alias(index, is_for_vme, "the index is not that of a VME surface");
    }

    INT DestroyHevcVmeSurfaceG10(SurfaceIndex *&index)
    {
        return DestroyVmeSurfaceG7_5(index);
    }

    INT SetVmeSurfaceStateParam(SurfaceIndex *index, const CM_VME_SURFACE_STATE_PARAM *size)
    {
        cm_surface *vme;
        cm_view_params view = sized<cm_view_params>();
        if (!index || !size)
            return cm_set_error(CM_NULL_POINTER, "the VME surface or its size is NULL");
        if (cm_status failure = find(this, index, cm_device_find_surface, &vme))
            return failure;
        if (cm_surface_get_view(vme, &view) || !is_for_vme(view))
            return cm_set_error(CM_INVALID_ARG_INDEX, "the index is not that of a VME surface");
        view.width = size->width;
        view.height = size->height;
        return cm_surface_set_view(vme, &view);
    }

    /* ---- Sampler8x8 ---- */

    INT CreateSampler8x8(const CM_SAMPLER_8X8_DESCR &description, CmSampler8x8 *&sampler)
    {
        return create_sampler8x8(cm_handle(this), description, out(sampler));
    }

    INT DestroySampler8x8(CmSampler8x8 *&sampler)
    {
        return destroy(this, sampler, cm_sampler_destroy);
    }

    INT CreateSampler8x8SurfaceEx(CmSurface2D *surface, SurfaceIndex *&index,
                                  CM_SAMPLER8x8_SURFACE kind = CM_VA_SURFACE,
                                  CM_SURFACE_ADDRESS_CONTROL_MODE edges = CM_SURFACE_CLAMP,
                                  const CM_FLAG *flag = NULL)
    {
        cm_view_params view = sized<cm_view_params>();
        if (cm_status failure = require(surface, "the surface is NULL", CM_NULL_POINTER))
            return failure;
        if (cm_status failure = cm_surface_get_view(cm_handle(surface), &view))
            return failure;
        view.unit = kind == CM_AVS_SURFACE ? CM_UNIT_SCALER : CM_UNIT_ANALYTICS;
        view.mirrored = edges == CM_SURFACE_MIRROR;
        view.quarter_turns = flag ? flag->rotationFlag : CM_ROTATION_IDENTITY;
        view.chroma_site = chroma_site(flag ? flag->chromaSiting : CM_CHROMA_SITING_NONE);
        return create_alias(cm_handle(surface), view, index);
    }

    INT CreateSampler8x8Surface(CmSurface2D *surface, SurfaceIndex *&index,
                                CM_SAMPLER8x8_SURFACE kind = CM_VA_SURFACE,
                                CM_SURFACE_ADDRESS_CONTROL_MODE edges = CM_SURFACE_CLAMP)
    {
        return CreateSampler8x8SurfaceEx(surface, index, kind, edges);
    }

    INT DestroySampler8x8Surface(SurfaceIndex *&index)
    {
        return destroy_alias(index, is_for_sampler8x8, "the index is not that of a Sampler8x8 surface");
    }

    /* ---- Memory that kernels reach by its address ---- */

    INT CreateBufferSVM(UINT size, void *&memory, uint32_t /* access */, CmBufferSVM *&buffer)
    {
        return cm_buffer_create_svm(cm_handle(this), size, &memory, out(buffer));
    }

    INT DestroyBufferSVM(CmBufferSVM *&buffer)
    {
        return destroy(this, buffer, cm_surface_destroy);
    }

    INT CreateBufferStateless(size_t size, uint32_t option, void *memory, CmBufferStateless *&buffer)
    {
        if (option == CM_BUFFER_STATELESS_CREATE_OPTION_SYS_MEM)
            return cm_buffer_create_svm(cm_handle(this), size, &memory, out(buffer));
        if (option != CM_BUFFER_STATELESS_CREATE_OPTION_GFX_MEM)
            return cm_set_error(CM_INVALID_CREATE_OPTION_FOR_BUFFER_STATELESS,
                                "a stateless buffer lies in graphics memory or in system memory");
        return cm_buffer_create(cm_handle(this), size, out(buffer));
    }

    INT DestroyBufferStateless(CmBufferStateless *&buffer)
    {
        return destroy(this, buffer, cm_surface_destroy);
    }

    /* `width` counts bytes. */
    INT CreateSurface2DStateless(uint32_t width, uint32_t height, uint32_t &pitch,
                                 CmSurface2DStateless *&surface)
    {
        cm_surface_params params = image(width, height, CM_SURFACE_FORMAT_A8);
        cm_surface_info info = sized<cm_surface_info>();
        if (cm_status failure = cm_surface_describe(&params, &info))
            return failure;
        if (cm_status failure = cm_surface_create(cm_handle(this), &params, out(surface)))
            return failure;
        pitch = info.planes[0].pitch;
        return CM_SUCCESS;
    }

    INT DestroySurface2DStateless(CmSurface2DStateless *&surface)
    {
        return destroy(this, surface, cm_surface_destroy);
    }

private:
    static bool is_for_vme(const cm_view_params &view)
    {
        return view.unit == CM_UNIT_VME;
    }

    static bool is_for_sampler8x8(const cm_view_params &view)
    {
        return view.unit == CM_UNIT_SCALER || view.unit == CM_UNIT_ANALYTICS;
    }

    static cm_chroma_site chroma_site(INT siting)
    {
        bool is_centred = siting & CM_CHROMA_SITING_HORZ_CENTER;
        if (siting & CM_CHROMA_SITING_VERT_TOP)
            return is_centred ? CM_CHROMA_TOP : CM_CHROMA_TOP_LEFT;
        if (siting & CM_CHROMA_SITING_VERT_BOTTOM)
            return is_centred ? CM_CHROMA_BOTTOM : CM_CHROMA_BOTTOM_LEFT;
        return is_centred ? CM_CHROMA_CENTER : CM_CHROMA_LEFT;
    }
};

} // namespace cm_cxx

#endif
