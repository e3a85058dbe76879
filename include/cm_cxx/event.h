/* CmEvent: the status, times and profiling data of something that was enqueued. */
#ifndef CM_CXX_EVENT_H
#define CM_CXX_EVENT_H

#include "object.h"
#include "structs.h"

class CmEvent : public cm_cxx::object<cm_event>
{
public:
    INT WaitForTaskFinished(DWORD timeout_ms = CM_MAX_TIMEOUT_MS)
    {
        return cm_event_wait(cm_handle(this), timeout_ms);
    }

    INT GetStatus(CM_STATUS &status)
    {
        cm_event_info info = cm_cxx::sized<cm_event_info>();
        if (cm_status failure = cm_event_get_info(cm_handle(this), &info))
            return failure;
        status = static_cast<CM_STATUS>(info.state);
        return CM_SUCCESS;
    }

    /* Two overloads, because UINT64 is unsigned long in one of Intel's runtimes and unsigned long long in the
     * other. */
    INT GetExecutionTime(UINT64 &ns)
    {
        return get_duration(ns);
    }
    INT GetExecutionTime(unsigned long &ns)
    {
        return get_duration(ns);
    }

    INT GetExecutionTickTime(UINT64 &ticks)
    {
        cm_event_info info = cm_cxx::sized<cm_event_info>();
        if (cm_status failure = get_finished(info))
            return failure;
        ticks = info.gpu_ticks;
        return CM_SUCCESS;
    }

    /* For KERNELNAMES and THREADSPACE, `input` points to a kernel's index and `size` is not looked at. */
    INT GetProfilingInfo(CM_EVENT_PROFILING_INFO type, size_t size, PVOID input, PVOID value)
    {
        if (cm_status failure = cm_cxx::require(value, "the place for the value is NULL", CM_NULL_POINTER))
            return failure;
        switch (type) {
        case CM_EVENT_PROFILING_SUBMIT: return get_time(&cm_event_info::enqueued_ns, size, value);
        case CM_EVENT_PROFILING_HWSTART: return get_time(&cm_event_info::started_ns, size, value);
        case CM_EVENT_PROFILING_HWEND: return get_time(&cm_event_info::ended_ns, size, value);
        case CM_EVENT_PROFILING_COMPLETE: return get_time(&cm_event_info::completed_ns, size, value);
        case CM_EVENT_PROFILING_KERNELCOUNT: return get_kernel_count(size, value);
        case CM_EVENT_PROFILING_KERNELNAMES:
        case CM_EVENT_PROFILING_THREADSPACE: return get_of_kernel(type, static_cast<UINT *>(input), value);
        }
        return cm_set_error(CM_FAILURE, "there is no such kind of profiling information");
    }

    INT GetSurfaceDetails(UINT kernel, UINT binding, CM_SURFACE_DETAILS &details)
    {
        cm_binding_info info = cm_cxx::sized<cm_binding_info>();
        if (cm_status failure = cm_event_get_binding_info(cm_handle(this), kernel, binding, &info))
            return failure;
        details = CM_SURFACE_DETAILS();
        details.width = info.width;
        details.height = info.height;
        details.depth = info.depth;
        details.format = static_cast<CM_SURFACE_FORMAT>(info.format);
        details.planeIndex = info.plane;
        details.pitch = info.pitch;
        details.slicePitch = static_cast<UINT>(info.slice_pitch);
        details.SurfaceBaseAddress = static_cast<UINT>(info.offset);
        details.TiledSurface = details.TileWalk = info.tiling == CM_TILING_Y;
        return CM_SUCCESS;
    }

private:
    cm_status get_finished(cm_event_info &info)
    {
        if (cm_status failure = cm_event_get_info(cm_handle(this), &info))
            return failure;
        return info.state == CM_EVENT_FINISHED ? CM_SUCCESS
                                               : cm_set_error(CM_FAILURE, "the task has not finished");
    }

    template <class Number> cm_status get_duration(Number &ns)
    {
        cm_event_info info = cm_cxx::sized<cm_event_info>();
        if (cm_status failure = get_finished(info))
            return failure;
        ns = static_cast<Number>(info.ended_ns - info.started_ns);
        return CM_SUCCESS;
    }

    template <class Value> static cm_status store(const Value &known, size_t size, void *value)
    {
        if (size < sizeof known)
            return cm_set_error(CM_INVALID_PARAM_SIZE, "there is too little room for the value");
        memcpy(value, &known, sizeof known);
        return CM_SUCCESS;
    }

    cm_status get_time(uint64_t cm_event_info::*time, size_t size, void *value)
    {
        cm_event_info info = cm_cxx::sized<cm_event_info>();
        cm_status failure = time == &cm_event_info::enqueued_ns ? cm_event_get_info(cm_handle(this), &info)
                                                                : get_finished(info);
        return failure ? failure : store(info.*time, size, value);
    }

    cm_status get_kernel_count(size_t size, void *value)
    {
        cm_event_info info = cm_cxx::sized<cm_event_info>();
        cm_status failure = cm_event_get_info(cm_handle(this), &info);
        return failure ? failure : store(info.kernel_count, size, value);
    }

    cm_status get_of_kernel(CM_EVENT_PROFILING_INFO type, const UINT *kernel, void *value)
    {
        cm_event_kernel_info info = cm_cxx::sized<cm_event_kernel_info>();
        if (!kernel)
            return cm_set_error(CM_NULL_POINTER, "the kernel's index is NULL");
        if (cm_status failure = cm_event_get_kernel_info(cm_handle(this), *kernel, &info))
            return failure;
        if (type == CM_EVENT_PROFILING_KERNELNAMES)
            return store(info.name, sizeof info.name, value);
        const UINT sides[] = {info.local_size[0], info.local_size[1], info.global_size[0],
                              info.global_size[1]};
        return store(sides, sizeof sides, value);
    }
};

typedef void (*callback_function)(CmEvent *, void *);
typedef void (*IMG_WALKER_FUNTYPE)(void *, void *);

#endif
