/* The part of CmDevice that makes surfaces and samplers. */
#ifndef CM_CXX_DEVICE_SURFACES_H
#define CM_CXX_DEVICE_SURFACES_H

#include "sharing.h"
#include "unsupported.h"

namespace cm_cxx
{

/* An overload that returns `only_for<T, Wanted>::status` takes exactly a Wanted pointer. Thus 0 and NULL go
 * to the other runtime's overload, rather than being ambiguous. */
template <class Given, class Wanted> struct only_for {
};
template <class Wanted> struct only_for<Wanted, Wanted> {
    typedef INT status;
};

class surface_device : public unsupported_device
{
public:
    INT CreateBuffer(UINT size, CmBuffer *&buffer)
    {
        return cm_buffer_create(cm_handle(this), size, out(buffer));
    }

    INT CreateBufferUP(UINT size, void *memory, CmBufferUP *&buffer)
    {
        cm_surface_params params = sized<cm_surface_params>();
        params.type = CM_SURFACE_BUFFER;
        params.size = size;
        return create_in(memory, params, out(buffer));
    }

    INT CreateSurface2D(UINT width, UINT height, CM_SURFACE_FORMAT format, CmSurface2D *&surface)
    {
        cm_surface_params params = image(width, height, format);
        return cm_surface_create(cm_handle(this), &params, out(surface));
    }

    INT CreateSurface2DUP(UINT width, UINT height, CM_SURFACE_FORMAT format, void *memory,
                          CmSurface2DUP *&surface)
    {
        return create_in(memory, image(width, height, format), out(surface));
    }

    INT GetSurface2DInfo(UINT width, UINT height, CM_SURFACE_FORMAT format, UINT &pitch, UINT &size)
    {
        cm_surface_params params = image(width, height, format);
        cm_surface_info info = sized<cm_surface_info>();
        if (cm_status failure = cm_surface_describe(&params, &info))
            return failure;
        if (info.memory_size > UINT32_MAX)
            return cm_set_error(CM_INVALID_HEIGHT,
                                "the surface takes 4 GiB or more, which a UINT cannot tell");
        pitch = info.planes[0].pitch;
        size = static_cast<UINT>(info.memory_size);
        return CM_SUCCESS;
    }

    INT CreateSurface3D(UINT width, UINT height, UINT depth, CM_SURFACE_FORMAT format, CmSurface3D *&surface)
    {
        cm_surface_params params = image(width, height, format);
        params.type = CM_SURFACE_3D;
        params.depth = depth;
        return cm_surface_create(cm_handle(this), &params, out(surface));
    }

    INT DestroySurface(CmBuffer *&buffer)
    {
        return destroy(this, buffer, cm_surface_destroy);
    }

    INT DestroySurface(CmSurface2D *&surface)
    {
        return destroy(this, surface, cm_surface_destroy);
    }

    INT DestroySurface(CmSurface2DUP *&surface)
    {
        return destroy(this, surface, cm_surface_destroy);
    }

    INT DestroySurface(CmSurface3D *&surface)
    {
        return destroy(this, surface, cm_surface_destroy);
    }

    INT DestroyBufferUP(CmBufferUP *&buffer)
    {
        return destroy(this, buffer, cm_surface_destroy);
    }

    INT DestroySurface2DUP(CmSurface2DUP *&surface)
    {
        return DestroySurface(surface);
    }

    /* ---- Memory that others allocated ---- */

    INT CreateSurface2D(VASurfaceID id, CmSurface2D *&surface)
    {
        return cm_surface_import_va(cm_handle(this), NULL, id, out(surface));
    }

    /* All of them, or none. */
    INT CreateSurface2D(const VASurfaceID *ids, UINT count, CmSurface2D **surfaces)
    {
        if (!ids || !surfaces)
            return cm_set_error(CM_INVALID_ARG_VALUE, "the array of ids or of surfaces is NULL");
        for (UINT made = 0; made < count; made++) {
            if (INT failure = CreateSurface2D(ids[made], surfaces[made])) {
                while (made--)
                    DestroySurface(surfaces[made]);
                return failure;
            }
        }
        return CM_SUCCESS;
    }

    /* The surface owns the id. */
    INT CreateVaSurface2D(UINT width, UINT height, CM_SURFACE_FORMAT format, VASurfaceID &id,
                          CmSurface2D *&surface)
    {
        CmSurface2D *made;
        if (INT failure = CreateSurface2D(width, height, format, made))
            return failure;
        if (INT failure = made->GetVaSurfaceID(id)) {
            DestroySurface(made);
            return failure;
        }
        surface = made;
        return CM_SUCCESS;
    }

    INT GetVaDpy(VADisplay *&display)
    {
        VADisplay value;
        if (cm_status failure = cm_device_get_va_display(cm_handle(this), &value))
            return failure;
        display = lasting_copy(value);
        return display ? CM_SUCCESS : cm_set_error(CM_OUT_OF_HOST_MEMORY, "out of memory for a VADisplay");
    }

    template <class Resource>
    typename only_for<Resource, CmOsResource>::status CreateSurface2D(Resource *resource,
                                                                      CmSurface2D *&surface)
    {
        return import_resource(cm_handle(this), resource, true, out(surface));
    }

    template <class Resource>
    typename only_for<Resource, CmOsResource>::status CreateBuffer(Resource *resource, CmBuffer *&buffer)
    {
        return import_resource(cm_handle(this), resource, false, out(buffer));
    }

    /* ---- Aliases, which are destroyed with their surface ---- */

    INT CreateBufferAlias(CmBuffer *buffer, SurfaceIndex *&index)
    {
        return create_alias(cm_handle(buffer), sized<cm_view_params>(), index);
    }

    INT CreateSurface2DAlias(CmSurface2D *surface, SurfaceIndex *&index)
    {
        return create_alias(cm_handle(surface), sized<cm_view_params>(), index);
    }

    INT CreateSamplerSurface2D(CmSurface2D *surface, SurfaceIndex *&index)
    {
        return create_alias(cm_handle(surface), sampled_view(NULL), index);
    }

    INT CreateSamplerSurface2DUP(CmSurface2DUP *surface, SurfaceIndex *&index)
    {
        return create_alias(cm_handle(surface), sampled_view(NULL), index);
    }

    INT CreateSamplerSurface3D(CmSurface3D *surface, SurfaceIndex *&index)
    {
        return create_alias(cm_handle(surface), sampled_view(NULL), index);
    }

    INT CreateSamplerSurface2DEx(CmSurface2D *surface, SurfaceIndex *&index, const CM_FLAG *flag = NULL)
    {
        return create_alias(cm_handle(surface), sampled_view(flag), index);
    }

    INT DestroySamplerSurface(SurfaceIndex *&index)
    {
        return destroy_alias(index, is_sampled, "the index is not that of a sampler surface");
    }

    /* ---- Samplers. Surfaces have one level of detail, so only `magFilterType` counts. ---- */

    INT CreateSampler(const CM_SAMPLER_STATE &state, CmSampler *&sampler)
    {
        return create_sampler(state, sized<cm_sampler_params>(), sampler);
    }

    INT CreateSamplerEx(const CM_SAMPLER_STATE_EX &state, CmSampler *&sampler)
    {
        cm_sampler_params params = sized<cm_sampler_params>();
        params.border.u[0] = state.BorderColorRedU;
        params.border.u[1] = state.BorderColorGreenU;
        params.border.u[2] = state.BorderColorBlueU;
        params.border.u[3] = state.BorderColorAlphaU;
        return create_sampler(state, params, sampler);
    }

    INT DestroySampler(CmSampler *&sampler)
    {
        return destroy(this, sampler, cm_sampler_destroy);
    }

protected:
    static cm_surface_params image(UINT width, UINT height, CM_SURFACE_FORMAT format)
    {
        cm_surface_params params = sized<cm_surface_params>();
        params.width = width;
        params.height = height;
        params.format = static_cast<cm_format>(format);
        return params;
    }

    cm_status create_in(void *memory, cm_surface_params params, cm_surface **surface)
    {
        params.memory = memory;
        cm_status failure = require(memory, "the user memory is NULL");
        return failure ? failure : cm_surface_create(cm_handle(this), &params, surface);
    }

    static cm_view_params sampled_view(const CM_FLAG *flag)
    {
        cm_view_params view = sized<cm_view_params>();
        view.sampled = true;
        view.quarter_turns = flag ? flag->rotationFlag : CM_ROTATION_IDENTITY;
        return view;
    }

    static bool is_sampled(const cm_view_params &view)
    {
        return view.sampled;
    }

    cm_status create_alias(cm_surface *surface, const cm_view_params &view, SurfaceIndex *&index)
    {
        cm_surface *alias;
        if (cm_status failure = check_same_device(this, surface))
            return failure;
        cm_status failure = cm_surface_create_alias(surface, &view, &alias);
        return failure ? failure : cm_surface_get_index(alias, out_index(index));
    }

    cm_status destroy_alias(SurfaceIndex *&index, bool (*is_of_kind)(const cm_view_params &),
                            const char *if_not)
    {
        cm_surface *alias;
        cm_view_params view = sized<cm_view_params>();
        if (cm_status failure = require(index, "the index to destroy is NULL", CM_FAILURE))
            return failure;
        if (cm_status failure = check_alive(this))
            return failure;
        /* It may have been destroyed with its surface. */
        if (!find(this, index, cm_device_find_surface, &alias)) {
            if (cm_surface_get_view(alias, &view) || !is_of_kind(view))
                return cm_set_error(CM_INVALID_ARG_VALUE, if_not);
            cm_surface_destroy(&alias);
        }
        index = NULL;
        return CM_SUCCESS;
    }

    template <class State>
    cm_status create_sampler(const State &state, cm_sampler_params params, CmSampler *&sampler)
    {
        static const cm_address modes[] = {CM_ADDRESS_REPEAT, CM_ADDRESS_MIRROR, CM_ADDRESS_EDGE,
                                           CM_ADDRESS_BORDER, CM_ADDRESS_MIRROR_ONCE};
        const CM_TEXTURE_ADDRESS_TYPE given[] = {state.addressU, state.addressV, state.addressW};
        for (int axis = 0; axis < 3; axis++) {
            if (given[axis] < CM_TEXTURE_ADDRESS_WRAP || given[axis] > CM_TEXTURE_ADDRESS_MIRRORONCE)
                return cm_set_error(CM_INVALID_ARG_VALUE,
                                    "addressU, addressV or addressW is not an address mode");
            params.address[axis] = modes[given[axis] - CM_TEXTURE_ADDRESS_WRAP];
        }
        if (state.magFilterType > CM_TEXTURE_FILTER_TYPE_ANISOTROPIC)
            return cm_set_error(CM_INVALID_ARG_VALUE,
                                "the sampler has only point, linear and anisotropic filters");
        params.filter =
            state.magFilterType < CM_TEXTURE_FILTER_TYPE_LINEAR ? CM_FILTER_NEAREST : CM_FILTER_LINEAR;
        params.normalized = true;
        return cm_sampler_create(cm_handle(this), &params, out(sampler));
    }
};

} // namespace cm_cxx

#endif
