/* The functions that Intel's library exports. Each calls the inline function or method that does its job. */
#include "igfxcmrt/forward.h"

#include <new>

#define EXPORTED extern "C" __attribute__((visibility("default")))

/* The namespace keeps these apart from the inline functions of the same names, which have C++ linkage. */
namespace igfxcmrt
{

/* Gives a device that was just opened its registry and its proxy. On failure it is closed again. */
static INT publish(CmDevice *handle, CmDevice *&device)
{
    auto *proxies = new (std::nothrow) registry;
    INT status = proxies ? proxies->wrap(handle, device)
                         : cm_set_error(CM_OUT_OF_HOST_MEMORY, "out of memory for a device");
    if (status) {
        delete proxies;
        ::DestroyCmDevice(handle);
    }
    return status;
}

EXPORTED INT CreateCmDeviceEx(CmDevice *&device, UINT &version, VADisplay display, UINT option)
{
    CmDevice *handle = nullptr;
    INT status = ::CreateCmDeviceEx(handle, version, display, option);
    return reported("CreateCmDevice", status ? status : publish(handle, device));
}

EXPORTED INT CreateCmDevice(CmDevice *&device, UINT &version, VADisplay display)
{
    return igfxcmrt::CreateCmDeviceEx(device, version, display, CM_DEVICE_CREATE_OPTION_DEFAULT);
}

EXPORTED INT CreateCmDeviceFromAdapter(CmDevice *&device, UINT &version, UINT index, UINT option)
{
    CmDevice *handle = nullptr;
    INT status = ::CreateCmDeviceFromAdapter(handle, version, index, option);
    return reported(__func__, status ? status : publish(handle, device));
}

EXPORTED INT DestroyCmDevice(CmDevice *&device)
{
    CmDevice *handle = unwrap(device);
    INT status = reported(__func__, ::DestroyCmDevice(handle));
    if (!status) {
        delete as_proxy(device)->owner;
        device = nullptr;
    }
    return status;
}

EXPORTED INT GetCmSupportedAdapters(UINT &count)
{
    return ::GetCmSupportedAdapters(count);
}

EXPORTED INT QueryCmAdapterInfo(UINT index, AdapterInfoType name, void *value, UINT size, UINT *used_size)
{
    return reported(__func__, ::QueryCmAdapterInfo(index, name, value, size, used_size));
}

EXPORTED const char *GetCmErrorString(int status)
{
    return ::GetCmErrorString(status);
}

/* Here these two return 0 or -1. The inline ones return a BOOL, as in Intel's old runtime. */
EXPORTED INT QueryPerformanceCounter(LARGE_INTEGER *count)
{
    return ::QueryPerformanceCounter(count) ? 0 : -1;
}

EXPORTED INT QueryPerformanceFrequency(LARGE_INTEGER *frequency)
{
    return ::QueryPerformanceFrequency(frequency) ? 0 : -1;
}

/* The one constructor that Intel's header leaves to the library, under both of the names that the C++ ABI
 * gives a constructor: for a whole object, and for a base class. */
EXPORTED void _ZN19CM_AVS_STATE_MSG_EXC1Ev(CM_AVS_STATE_MSG_EX *state)
{
    state->set_defaults();
}

EXPORTED void _ZN19CM_AVS_STATE_MSG_EXC2Ev(CM_AVS_STATE_MSG_EX *state)
{
    state->set_defaults();
}

/* ---- Methods as functions, which take the object first ---- */

template <class Method, class... Parameters, class Class>
static INT call_on(Class *self, passed_as<Parameters>... given)
{
    return self ? forward<Method, Class, Parameters...>(self, given...)
                : cm_set_error(CM_NULL_POINTER, "the device or queue is NULL");
}

EXPORTED INT CMRT_LoadProgram(CmDevice *device, void *code, UINT size, CmProgram *&program,
                              const char *options)
{
    return call_on<METHOD(LoadProgram), void *, UINT, CmProgram *&, const char *>(device, code, size, program,
                                                                                  options);
}

EXPORTED INT CMRT_DestroyProgram(CmDevice *device, CmProgram *&program)
{
    return call_on<METHOD(DestroyProgram), destroyed<CmProgram>>(device, program);
}

EXPORTED INT CMRT_CreateKernel(CmDevice *device, CmProgram *program, const char *name, CmKernel *&kernel,
                               const char *options)
{
    return call_on<METHOD(CreateKernel), CmProgram *, const char *, CmKernel *&, const char *>(
        device, program, name, kernel, options);
}

EXPORTED INT CMRT_CreateBuffer(CmDevice *device, UINT size, CmBuffer *&buffer)
{
    return call_on<METHOD(CreateBuffer), UINT, CmBuffer *&>(device, size, buffer);
}

EXPORTED INT CMRT_DestroyBuffer(CmDevice *device, CmBuffer *&buffer)
{
    return call_on<METHOD(DestroySurface), destroyed<CmBuffer>>(device, buffer);
}

EXPORTED INT CMRT_CreateSurface2D(CmDevice *device, UINT width, UINT height, CM_SURFACE_FORMAT format,
                                  CmSurface2D *&surface)
{
    return call_on<METHOD(CreateSurface2D), UINT, UINT, CM_SURFACE_FORMAT, CmSurface2D *&>(
        device, width, height, format, surface);
}

EXPORTED INT CMRT_DestroySurface2D(CmDevice *device, CmSurface2D *&surface)
{
    return call_on<METHOD(DestroySurface), destroyed<CmSurface2D>>(device, surface);
}

EXPORTED INT CMRT_CreateSurface3D(CmDevice *device, UINT width, UINT height, UINT depth,
                                  CM_SURFACE_FORMAT format, CmSurface3D *&surface)
{
    return call_on<METHOD(CreateSurface3D), UINT, UINT, UINT, CM_SURFACE_FORMAT, CmSurface3D *&>(
        device, width, height, depth, format, surface);
}

EXPORTED INT CMRT_DestroySurface3D(CmDevice *device, CmSurface3D *&surface)
{
    return call_on<METHOD(DestroySurface), destroyed<CmSurface3D>>(device, surface);
}

EXPORTED INT CMRT_CreateQueue(CmDevice *device, CmQueue *&queue)
{
    return call_on<METHOD(CreateQueue), CmQueue *&>(device, queue);
}

EXPORTED INT CMRT_CreateTask(CmDevice *device, CmTask *&task)
{
    return call_on<METHOD(CreateTask), CmTask *&>(device, task);
}

EXPORTED INT CMRT_DestroyTask(CmDevice *device, CmTask *&task)
{
    return call_on<METHOD(DestroyTask), destroyed<CmTask>>(device, task);
}

EXPORTED INT CMRT_CreateThreadSpace(CmDevice *device, UINT width, UINT height, CmThreadSpace *&space)
{
    return call_on<METHOD(CreateThreadSpace), UINT, UINT, CmThreadSpace *&>(device, width, height, space);
}

EXPORTED INT CMRT_DestroyThreadSpace(CmDevice *device, CmThreadSpace *&space)
{
    return call_on<METHOD(DestroyThreadSpace), destroyed<CmThreadSpace>>(device, space);
}

EXPORTED INT CMRT_Enqueue(CmQueue *queue, CmTask *task, CmEvent **event, const CmThreadSpace *space)
{
    CmEvent *none = CM_NO_EVENT;
    return call_on<METHOD(Enqueue), CmTask *, CmEvent *&, const CmThreadSpace *>(
        queue, task, event ? *event : none, space);
}

EXPORTED INT CMRT_DestroyEvent(CmQueue *queue, CmEvent *&event)
{
    return call_on<METHOD(DestroyEvent), destroyed<CmEvent>>(queue, event);
}

} // namespace igfxcmrt
