/* The classes of buffers and of 2D and 3D surfaces: reading and writing them, their indexes and their
 * views. */
#ifndef CM_CXX_SURFACE_H
#define CM_CXX_SURFACE_H

#include "event.h"

namespace cm_cxx
{

const UINT64 whole_size = ~static_cast<UINT64>(0);

/* The parameters of a transfer that first waits for `event`, if that is one. */
class transfer
{
public:
    explicit transfer(CmEvent *event, UINT stride = 0, UINT rows = 0, size_t offset = 0)
        : params(sized<cm_transfer_params>()), wait(cm_handle(event))
    {
        params.stride = stride;
        params.plane_rows = rows;
        params.offset = offset;
        params.wait_count = event && event != CM_NO_EVENT;
    }
    operator const cm_transfer_params *()
    {
        params.wait_list = &wait;
        return &params;
    }

private:
    cm_transfer_params params;
    cm_event *wait;
};

class surface : public object<cm_surface>
{
public:
    INT GetIndex(SurfaceIndex *&index)
    {
        return cm_surface_get_index(cm_handle(this), out_index(index));
    }

    INT SelectMemoryObjectControlSetting(MEMORY_OBJECT_CONTROL setting)
    {
        return set_in_view(&cm_view_params::uncached, is_uncached(setting));
    }

protected:
    /* Intel's cache policies are reduced to two, cached and uncached. No policy changes results. */
    static bool is_uncached(int setting)
    {
        return setting == MEMORY_OBJECT_CONTROL_NO_CACHE;
    }

    template <class Value> cm_status set_in_view(Value cm_view_params::*member, Value value)
    {
        cm_view_params view = sized<cm_view_params>();
        if (cm_status failure = cm_surface_get_view(cm_handle(this), &view))
            return failure;
        view.*member = value;
        return cm_surface_set_view(cm_handle(this), &view);
    }

    cm_status set_frame_type(CM_FRAME_TYPE type)
    {
        return set_in_view(&cm_view_params::field, static_cast<cm_field>(type));
    }

    /* The alias that `index` names, or without one the surface itself. */
    cm_status get_view(const SurfaceIndex *index, cm_surface *&target, cm_view_params &view)
    {
        target = cm_handle(this);
        cm_status failure = index ? find(this, index, cm_device_find_surface, &target) : CM_SUCCESS;
        return failure ? failure : cm_surface_get_view(target, &view);
    }
};

/* A surface whose memory is not the caller's. */
class owned_surface : public surface
{
public:
    INT ReadSurface(unsigned char *memory, CmEvent *event, UINT64 size = whole_size)
    {
        return cm_surface_read(cm_handle(this), memory, size, transfer(event));
    }

    INT WriteSurface(const unsigned char *memory, CmEvent *event, UINT64 size = whole_size)
    {
        return cm_surface_write(cm_handle(this), memory, size, transfer(event));
    }

    INT InitSurface(DWORD pattern, CmEvent *event, UINT /* use_gpu */ = 0)
    {
        return cm_surface_fill(cm_handle(this), pattern, transfer(event));
    }
};

} // namespace cm_cxx

class CmBuffer : public cm_cxx::owned_surface
{
public:
    INT SetSurfaceStateParam(SurfaceIndex *alias, const CM_BUFFER_STATE_PARAM *state)
    {
        cm_surface *target;
        cm_view_params view = cm_cxx::sized<cm_view_params>();
        if (!state)
            return cm_set_error(CM_INVALID_ARG_VALUE, "the buffer's state is NULL");
        if (cm_status failure = get_view(alias, target, view))
            return failure;
        view.offset = state->uiBaseAddressOffset;
        view.size = state->uiSize;
        view.uncached = is_uncached(state->mocs.mem_ctrl);
        return cm_surface_set_view(target, &view);
    }
};

class CmBufferUP : public cm_cxx::surface
{
};

class CmSurface3D : public cm_cxx::owned_surface
{
};

class CmSurface2D : public cm_cxx::owned_surface
{
public:
    INT ReadSurfaceStride(unsigned char *memory, CmEvent *event, UINT stride,
                          UINT64 size = cm_cxx::whole_size)
    {
        return ReadSurfaceHybridStrides(memory, event, stride, 0, size);
    }

    INT WriteSurfaceStride(const unsigned char *memory, CmEvent *event, UINT stride,
                           UINT64 size = cm_cxx::whole_size)
    {
        return WriteSurfaceHybridStrides(memory, event, stride, 0, size);
    }

    INT ReadSurfaceHybridStrides(unsigned char *memory, CmEvent *event, UINT stride, UINT rows,
                                 UINT64 size = cm_cxx::whole_size, UINT /* option */ = 0)
    {
        return cm_surface_read(cm_handle(this), memory, size, cm_cxx::transfer(event, stride, rows));
    }

    INT WriteSurfaceHybridStrides(const unsigned char *memory, CmEvent *event, UINT stride, UINT rows,
                                  UINT64 size = cm_cxx::whole_size, UINT /* option */ = 0)
    {
        return cm_surface_write(cm_handle(this), memory, size, cm_cxx::transfer(event, stride, rows));
    }

    INT SetProperty(CM_FRAME_TYPE type)
    {
        return set_frame_type(type);
    }

    INT SetSurfaceStateDimensions(UINT width, UINT height, SurfaceIndex *alias = NULL)
    {
        CM_SURFACE2D_STATE_PARAM state = CM_SURFACE2D_STATE_PARAM();
        state.width = width;
        state.height = height;
        return SetSurfaceStateParam(alias, &state);
    }

    INT SetSurfaceStateParam(SurfaceIndex *alias, const CM_SURFACE2D_STATE_PARAM *state)
    {
        cm_surface *target;
        cm_view_params view = cm_cxx::sized<cm_view_params>();
        if (!state)
            return cm_set_error(CM_INVALID_ARG_VALUE, "the surface's state is NULL");
        if (cm_status failure = get_view(alias, target, view))
            return failure;
        view.format = static_cast<cm_format>(state->format);
        view.pitch = state->pitch;
        view.x = state->surface_x_offset;
        view.y = state->surface_y_offset;
        view.width = state->width;
        view.height = state->height;
        if (state->memory_object_control)
            view.uncached = is_uncached(state->memory_object_control >> 8);
        return cm_surface_set_view(target, &view);
    }

    INT GetVaSurfaceID(VASurfaceID &id)
    {
        return cm_surface_export_va(cm_handle(this), &id);
    }
};

class CmSurface2DUP : public cm_cxx::surface
{
public:
    INT SetProperty(CM_FRAME_TYPE type)
    {
        return set_frame_type(type);
    }

    INT GetSurfaceDesc(UINT &width, UINT &height, CM_SURFACE_FORMAT &format, UINT &pixel_bytes)
    {
        cm_surface_info info = cm_cxx::sized<cm_surface_info>();
        if (cm_status failure = cm_surface_get_info(cm_handle(this), &info))
            return failure;
        width = info.width;
        height = info.height;
        format = static_cast<CM_SURFACE_FORMAT>(info.format);
        pixel_bytes = info.pixel_bytes;
        return CM_SUCCESS;
    }
};

class CmSampler : public cm_cxx::object<cm_sampler>
{
public:
    INT GetIndex(SamplerIndex *&index)
    {
        return cm_sampler_get_index(cm_handle(this), cm_cxx::out_index(index));
    }
};

#endif
