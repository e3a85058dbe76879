/* CmDevice, from which a program creates all other objects. This file adds queues, programs, kernels, spaces,
 * tasks and settings to the surface methods of device_surfaces.h and device_media.h. */
#ifndef CM_CXX_DEVICE_H
#define CM_CXX_DEVICE_H

#include "device_media.h"
#include "l3.h"
#include "queue.h"

class CmDevice : public cm_cxx::media_device
{
public:
    /* ---- Queues. The device owns them, and gives the same one for the same type and context. ---- */

    INT CreateQueueEx(CmQueue *&queue, CM_QUEUE_CREATE_OPTION option = CM_DEFAULT_QUEUE_CREATE_OPTION)
    {
        uint32_t number = option.GPUContext * 2U + (option.QueueType == CM_QUEUE_TYPE_COMPUTE);
        return cm_device_get_queue(cm_handle(this), number, cm_cxx::out(queue));
    }

    INT CreateQueue(CmQueue *&queue)
    {
        return CreateQueueEx(queue);
    }

    /* There is nothing to do: queues make progress without being polled. */
    INT DispatchTask()
    {
        return cm_cxx::check_alive(this);
    }

    /* ---- Programs, kernels and tasks ---- */

    INT LoadProgram(const void *code, UINT size, CmProgram *&program, const char *options = NULL)
    {
        if (cm_status failure = check_options(options))
            return failure;
        cm_program_params params = cm_cxx::sized<cm_program_params>();
        params.data = code;
        params.size = size;
        params.options = options;
        return cm_program_create(cm_handle(this), &params, cm_cxx::out(program));
    }

    INT DestroyProgram(CmProgram *&program)
    {
        return cm_cxx::destroy(this, program, cm_program_destroy);
    }

    INT CreateKernel(CmProgram *program, const char *name, CmKernel *&kernel, const char *options = NULL)
    {
        if (cm_status failure = check_options(options))
            return failure;
        cm_status failure = cm_cxx::check_same_device(this, program);
        return failure ? failure : cm_kernel_create(cm_handle(program), name, cm_cxx::out(kernel));
    }

    /* `function` is ignored. It is for Intel's emulator, which runs a kernel's source on the CPU. */
    INT CreateKernel(CmProgram *program, const char *name, const void * /* function */, CmKernel *&kernel,
                     const char *options = NULL)
    {
        return CreateKernel(program, name, kernel, options);
    }

    INT CloneKernel(CmKernel *&clone, CmKernel *kernel)
    {
        cm_status failure = cm_cxx::check_same_device(this, kernel);
        return failure ? failure : cm_kernel_clone(cm_handle(kernel), cm_cxx::out(clone));
    }

    INT DestroyKernel(CmKernel *&kernel)
    {
        return cm_cxx::destroy(this, kernel, cm_kernel_destroy);
    }

    INT CreateTask(CmTask *&task)
    {
        return cm_task_create(cm_handle(this), cm_cxx::out(task));
    }

    INT DestroyTask(CmTask *&task)
    {
        return cm_cxx::destroy(this, task, cm_task_destroy);
    }

    /* ---- Spaces ---- */

    INT CreateThreadSpace(UINT width, UINT height, CmThreadSpace *&space)
    {
        cm_space_params params = cm_cxx::sized<cm_space_params>();
        params.kind = CM_SPACE_THREADS;
        params.width = width;
        params.height = height;
        return cm_space_create(cm_handle(this), &params, cm_cxx::out(space));
    }

    INT DestroyThreadSpace(CmThreadSpace *&space)
    {
        return cm_cxx::destroy(this, space, cm_space_destroy);
    }

    INT CreateThreadGroupSpaceEx(UINT threads_x, UINT threads_y, UINT threads_z, UINT groups_x, UINT groups_y,
                                 UINT groups_z, CmThreadGroupSpace *&space)
    {
        cm_space_params params = cm_cxx::sized<cm_space_params>();
        params.kind = CM_SPACE_THREAD_GROUPS;
        params.dimensions = 3;
        params.group_size[0] = threads_x;
        params.group_size[1] = threads_y;
        params.group_size[2] = threads_z;
        params.groups[0] = groups_x;
        params.groups[1] = groups_y;
        params.groups[2] = groups_z;
        return cm_space_create(cm_handle(this), &params, cm_cxx::out(space));
    }

    INT CreateThreadGroupSpace(UINT threads_x, UINT threads_y, UINT groups_x, UINT groups_y,
                               CmThreadGroupSpace *&space)
    {
        return CreateThreadGroupSpaceEx(threads_x, threads_y, 1, groups_x, groups_y, 1, space);
    }

    INT DestroyThreadGroupSpace(CmThreadGroupSpace *&space)
    {
        return cm_cxx::destroy(this, space, cm_space_destroy);
    }

    /* ---- Capabilities and settings ---- */

    INT GetCaps(CM_DEVICE_CAP_NAME name, size_t &size, void *value)
    {
        cm_status status = cm_device_get_cap(cm_handle(this), static_cast<cm_cap>(name), &size, value);
        /* Intel's runtimes keep CM_INVALID_CAP_NAME for SetCaps(). */
        return status == CM_INVALID_CAP_NAME ? cm_set_error(CM_FAILURE, cm_last_error()) : status;
    }

    INT SetCaps(CM_DEVICE_CAP_NAME name, size_t size, const void *value)
    {
        if (name == CAP_L3_CONFIG) {
            if (size != sizeof(L3ConfigRegisterValues))
                return cm_set_error(CM_INVALIDE_L3_CONFIGURATION, "an L3 configuration takes 16 bytes");
            return SetL3Config(static_cast<const L3ConfigRegisterValues *>(value));
        }
        if (name != CAP_HW_THREAD_COUNT)
            return cm_set_error(CM_INVALID_CAP_NAME, "only CAP_HW_THREAD_COUNT and CAP_L3_CONFIG can be set");
        if (size != sizeof(UINT) || !value)
            return cm_set_error(CM_INVALID_HARDWARE_THREAD_NUMBER, "the number of threads must be a UINT");
        return cm_device_set_max_threads(cm_handle(this), *static_cast<const UINT *>(value));
    }

    /* Only the registers that partition the L3 cache are used. Intel's tables keep one in config_register3 up
     * to Gen10, and two in config_register0 and config_register1 from Gen11. */
    INT SetL3Config(const L3ConfigRegisterValues *values)
    {
        if (!values)
            return cm_set_error(CM_INVALID_ARG_VALUE, "the L3 configuration is NULL");
        if (values->config_register3)
            return cm_device_set_l3_config(cm_handle(this), values->config_register3);
        return cm_device_set_l3_registers(cm_handle(this), values->config_register0,
                                          values->config_register1);
    }

    INT SetSuggestedL3Config(L3_SUGGEST_CONFIG number)
    {
        return cm_device_set_l3_preset(cm_handle(this), number);
    }

    /* The newest version of CISA that can be loaded. */
    INT GetVISAVersion(uint32_t &major_version, uint32_t &minor_version)
    {
        major_version = 4;
        minor_version = 1;
        return CM_SUCCESS;
    }

    INT GetRTDllVersion(CM_DLL_FILE_VERSION *version)
    {
        if (!version)
            return cm_set_error(CM_QUERY_DLL_VERSION_FAILURE, "the place for the version is NULL");
        char *rest;
        version->wMANVERSION = static_cast<WORD>(strtoul(cm_version(), &rest, 10));
        version->wMANREVISION = static_cast<WORD>(strtoul(rest + 1, &rest, 10));
        version->wSUBREVISION = static_cast<WORD>(strtoul(rest + 1, &rest, 10));
        version->wBUILD_NUMBER = 0;
        return CM_SUCCESS;
    }

    /* ---- What kernels print ---- */

    INT InitPrintBuffer(size_t size = 1 << 20)
    {
        return cm_device_enable_print(cm_handle(this), size);
    }

    INT FlushPrintBuffer()
    {
        return cm_device_flush_print(cm_handle(this), stdout);
    }

    INT FlushPrintBufferIntoFile(const char *path)
    {
        if (!path)
            return FlushPrintBuffer();
        FILE *file = fopen(path, "we");
        if (!file)
            return cm_set_error(CM_FILE_ERROR, "the file for the printed text cannot be created");
        cm_status status = cm_device_flush_print(cm_handle(this), file);
        if (fclose(file) && !status)
            return cm_set_error(CM_FILE_ERROR, "the printed text could not be written");
        return status;
    }

private:
    static cm_status check_options(const char *options)
    {
        if (options && strlen(options) >= CM_MAX_OPTION_SIZE_IN_BYTE)
            return cm_set_error(CM_INVALID_ARG_VALUE, "the options must be shorter than 512 bytes");
        return CM_SUCCESS;
    }
};

#endif
