/* Finding and opening devices. */
#ifndef CM_CXX_ADAPTER_H
#define CM_CXX_ADAPTER_H

#include "device.h"

namespace cm_cxx
{

inline cm_status open_device(cm_device_params params, UINT option, CmDevice *&device, UINT &version)
{
    UINT tasks = (option & CM_DEVICE_CONFIG_TASK_NUM_MASK) >> CM_DEVICE_CONFIG_TASK_NUM_OFFSET;
    UINT extra = (option & CM_DEVICE_CONFIG_EXTRA_TASK_NUM_MASK) >> CM_DEVICE_CONFIG_EXTRA_TASK_NUM_OFFSET;
    params.tasks_in_flight = CM_DEVICE_CONFIG_TASK_NUM_STEP * (tasks + 1) * (extra + 1);
    params.reuse_surfaces = option & CM_DEVICE_CREATE_OPTION_SURFACE_REUSE_ENABLE;
    if (cm_status failure = cm_device_create(&params, out(device)))
        return failure;
    version = CM_7_2;
    return CM_SUCCESS;
}

/* The adapters are the Intel GPUs. Without any there is one adapter, the default device. */
inline bool find_gpu(uint32_t index, cm_device_info &info)
{
    return !cm_device_enumerate(index, &info) && !info.is_virtual;
}

/* The answers of QueryCmAdapterInfo(). */
class adapter_answer
{
public:
    adapter_answer(void *place, uint32_t place_size, uint32_t *used_size)
        : value(place), room(place_size), used(used_size)
    {
    }

    cm_status give(CmDevice *device, AdapterInfoType name)
    {
        cm_device_info info = sized<cm_device_info>();
        if (cm_status failure = cm_device_get_info(cm_handle(device), &info))
            return failure;
        switch (name) {
        case Description: return give(info.description, strlen(info.description) + 1);
        case VendorId: return give<uint32_t>(0x8086);
        case DeviceId: return give(info.pci_id);
        case SubSysId:
        case Revision: return give<uint32_t>(0);
        case DedicatedVideoMemory:
        case DedicatedSystemMemory: return give<uint64_t>(0);
        case SharedSystemMemory:
            return give(static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)));
        case MaxThread: return give(first_of(device, CAP_HW_THREAD_COUNT));
        case EuNumber: return give(first_of(device, CAP_HW_THREAD_COUNT) / threads_per_eu(device));
        case TileNumber: return give(first_of(device, CAP_MAX_SUBDEV_COUNT));
        default: return cm_set_error(CM_INVALID_ARG_VALUE, "there is no such kind of adapter information");
        }
    }

private:
    static UINT first_of(CmDevice *device, CM_DEVICE_CAP_NAME name)
    {
        UINT number = 0;
        size_t size = sizeof number;
        device->GetCaps(name, size, &number);
        return number;
    }

    static UINT threads_per_eu(CmDevice *device)
    {
        CM_PLATFORM_INFO platform;
        size_t size = sizeof platform;
        return device->GetCaps(CAP_PLATFORM_INFO, size, &platform) ? 1 : platform.numHWThreadsPerEU;
    }

    cm_status give(const void *known, size_t size)
    {
        if (!value || room < size)
            return cm_set_error(CM_INVALID_ARG_VALUE, "there is too little room for the adapter information");
        memcpy(value, known, size);
        if (used)
            *used = static_cast<uint32_t>(size);
        return CM_SUCCESS;
    }

    template <class Number> cm_status give(Number number)
    {
        return give(&number, sizeof number);
    }

    void *value;
    uint32_t room, *used;
};

} // namespace cm_cxx

/* Opens the display's GPU, or without one the default device of cm_device_create(). */
inline INT CreateCmDevice(CmDevice *&device, UINT &version, VADisplay display = NULL,
                          UINT option = CM_DEVICE_CREATE_OPTION_DEFAULT)
{
    cm_device_params params = cm_cxx::sized<cm_device_params>();
    params.va_display = display;
    return cm_cxx::open_device(params, option, device, version);
}

inline INT CreateCmDeviceEx(CmDevice *&device, UINT &version, VADisplay display,
                            UINT option = CM_DEVICE_CREATE_OPTION_DEFAULT)
{
    return CreateCmDevice(device, version, display, option);
}

template <class Context>
inline typename cm_cxx::only_for<Context, CmDriverContext>::status
CreateCmDevice(CmDevice *&device, UINT &version, Context *, UINT option = CM_DEVICE_CREATE_OPTION_DEFAULT)
{
    return CreateCmDeviceEx(device, version, NULL, option);
}

inline INT DestroyCmDevice(CmDevice *&device)
{
    return cm_cxx::destroy(device, device, cm_device_destroy);
}

inline INT GetCmSupportedAdapters(uint32_t &count)
{
    cm_device_info info = cm_cxx::sized<cm_device_info>();
    count = 1;
    while (cm_cxx::find_gpu(count, info))
        count++;
    return CM_SUCCESS;
}

inline INT CreateCmDeviceFromAdapter(CmDevice *&device, uint32_t &version, uint32_t index,
                                     uint32_t option = 0)
{
    cm_device_params params = cm_cxx::sized<cm_device_params>();
    cm_device_info info = cm_cxx::sized<cm_device_info>();
    if (cm_cxx::find_gpu(index, info))
        params.name = info.name;
    else if (index > 0)
        return cm_set_error(CM_INVALID_ARG_VALUE, "there is no adapter of that index");
    return cm_cxx::open_device(params, option, device, version);
}

inline INT QueryCmAdapterInfo(uint32_t index, AdapterInfoType name, void *value, uint32_t size,
                              uint32_t *used_size)
{
    CmDevice *device = NULL;
    uint32_t version;
    INT failure = CreateCmDeviceFromAdapter(device, version, index);
    if (!device)
        return failure;
    cm_status status = cm_cxx::adapter_answer(value, size, used_size).give(device, name);
    DestroyCmDevice(device);
    return status;
}

/* NULL for CM_SUCCESS. cm_last_error() says more. */
inline const char *GetCmErrorString(int status)
{
    if (status == CM_SUCCESS)
        return NULL;
    const char *name = cm_status_name(status);
    return name ? name : "Unknown Error";
}

#endif
