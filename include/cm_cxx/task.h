/* The classes that describe work: CmProgram, CmKernel, CmThreadSpace, CmThreadGroupSpace and CmTask. */
#ifndef CM_CXX_TASK_H
#define CM_CXX_TASK_H

#include "structs.h"
#include "unsupported.h"

class CmKernel;

class CmProgram : public cm_cxx::object<cm_program>
{
public:
    INT GetKernelCount(UINT &count)
    {
        cm_program_info info = cm_cxx::sized<cm_program_info>();
        if (cm_status failure = cm_program_get_info(cm_handle(this), &info))
            return failure;
        count = info.kernel_count;
        return CM_SUCCESS;
    }
};

class CmThreadSpace : public cm_cxx::object<cm_space>
{
public:
    INT AssociateThreadWithMask(UINT x, UINT y, CmKernel *kernel, UINT thread, BYTE mask)
    {
        return cm_space_place_thread(cm_handle(this), x, y, reinterpret_cast<cm_kernel *>(kernel), thread,
                                     mask);
    }

    INT AssociateThread(UINT x, UINT y, CmKernel *kernel, UINT thread,
                        BYTE mask = CM_DEFAULT_THREAD_DEPENDENCY_MASK)
    {
        return AssociateThreadWithMask(x, y, kernel, thread, mask);
    }

    INT SelectThreadDependencyPattern(CM_DEPENDENCY_PATTERN pattern)
    {
        return cm_space_set_dependency(cm_handle(this), static_cast<cm_dependency>(pattern));
    }

    INT SelectThreadDependencyVectors(const CM_DEPENDENCY &dependency)
    {
        cm_point vectors[CM_MAX_DEPENDENCY_COUNT] = {};
        for (UINT i = 0; i < dependency.count && i < CM_MAX_DEPENDENCY_COUNT; i++) {
            vectors[i].x = dependency.deltaX[i];
            vectors[i].y = dependency.deltaY[i];
        }
        return cm_space_set_vectors(cm_handle(this), dependency.count, vectors);
    }

    INT SelectMediaWalkingPattern(CM_WALKING_PATTERN pattern)
    {
        return cm_space_set_walk(cm_handle(this), static_cast<cm_walk>(pattern));
    }

    INT SelectMediaWalkingParameters(const CM_WALKING_PARAMETERS &parameters)
    {
        return cm_space_set_walker(cm_handle(this), parameters.Value);
    }

    INT Set26ZIDispatchPattern(CM_26ZI_DISPATCH_PATTERN pattern)
    {
        return cm_space_set_26zi_order(cm_handle(this), pattern);
    }

    INT Set26ZIMacroBlockSize(UINT width, UINT height)
    {
        return cm_space_set_26zi_block(cm_handle(this), width, height);
    }

    INT SetThreadSpaceColorCount(UINT count)
    {
        return cm_space_set_colors(cm_handle(this), count);
    }

    INT SetMediaWalkerGroupSelect(CM_MW_GROUP_SELECT loop)
    {
        return cm_space_set_group_loop(cm_handle(this), loop);
    }

    INT SetThreadSpaceOrder(UINT count, const CM_THREAD_PARAM *order)
    {
        return cm_space_set_order(cm_handle(this), count,
                                  reinterpret_cast<const cm_thread_position *>(order));
    }
};

class CmThreadGroupSpace : public cm_cxx::object<cm_space>
{
public:
    INT GetThreadGroupSpaceSize(UINT &threads_x, UINT &threads_y, UINT &groups_x, UINT &groups_y)
    {
        cm_space_params params = cm_cxx::sized<cm_space_params>();
        if (cm_status failure = cm_space_get_params(cm_handle(this), &params))
            return failure;
        threads_x = params.group_size[0];
        threads_y = params.group_size[1];
        groups_x = params.groups[0];
        groups_y = params.groups[1];
        return CM_SUCCESS;
    }
};

class CmKernel : public cm_cxx::object<cm_kernel>
{
public:
    INT SetThreadCount(UINT count)
    {
        return cm_kernel_set_thread_count(cm_handle(this), count);
    }

    INT SetKernelArg(UINT index, size_t size, const void *value)
    {
        return cm_kernel_set_arg(cm_handle(this), index, size, value);
    }

    INT SetThreadArg(UINT thread, UINT index, size_t size, const void *value)
    {
        return cm_kernel_set_thread_arg(cm_handle(this), thread, index, size, value);
    }

    /* `value` points to an address in an SVM or stateless buffer. */
    INT SetKernelArgPointer(UINT index, size_t size, const void *value)
    {
        cm_device *device;
        cm_surface *buffer;
        uint64_t address = 0;
        if (!value || size > sizeof address)
            return cm_set_error(value ? CM_INVALID_ARG_SIZE : CM_INVALID_ARG_VALUE,
                                "the value must point to an address of at most 8 bytes");
        memcpy(&address, value, size);
        if (cm_status failure = cm_handle_get_device(this, &device))
            return failure;
        cm_status failure = cm_device_find_address(device, address, &buffer);
        return failure ? failure : SetKernelArg(index, size, value);
    }

    /* `index` points to a buffer's SurfaceIndex. */
    INT SetStaticBuffer(UINT slot, const void *index)
    {
        cm_surface *buffer;
        if (cm_status failure =
                cm_cxx::require(index, "the static buffer is NULL", CM_INVALID_BUFFER_HANDLER))
            return failure;
        cm_status failure = cm_cxx::find(this, index, cm_device_find_surface, &buffer);
        return failure ? failure : cm_kernel_set_static_buffer(cm_handle(this), slot, buffer);
    }

    INT SetSurfaceBTI(SurfaceIndex *index, UINT binding)
    {
        cm_surface *surface;
        if (cm_status failure = cm_cxx::require(index, "the surface's index is NULL", CM_NULL_POINTER))
            return failure;
        cm_status failure = cm_cxx::find(this, index, cm_device_find_surface, &surface);
        return failure ? failure : cm_kernel_bind_surface(cm_handle(this), binding, surface);
    }

    INT SetSamplerBTI(SamplerIndex *index, UINT binding)
    {
        cm_sampler *sampler;
        if (cm_status failure = cm_cxx::require(index, "the sampler's index is NULL", CM_NULL_POINTER))
            return failure;
        cm_status failure = cm_cxx::find(this, index, cm_device_find_sampler, &sampler);
        return failure ? failure : cm_kernel_bind_sampler(cm_handle(this), binding, sampler);
    }

    INT AssociateThreadSpace(CmThreadSpace *space)
    {
        return associate(cm_handle(space));
    }

    INT AssociateThreadGroupSpace(CmThreadGroupSpace *space)
    {
        return associate(cm_handle(space));
    }

    INT DeAssociateThreadSpace(CmThreadSpace *space)
    {
        return dissociate(cm_handle(space));
    }

    INT DeAssociateThreadGroupSpace(CmThreadGroupSpace *space)
    {
        return dissociate(cm_handle(space));
    }

    INT QuerySpillSize(UINT &bytes)
    {
        cm_kernel_info info = cm_cxx::sized<cm_kernel_info>();
        if (cm_status failure = cm_kernel_get_info(cm_handle(this), &info))
            return failure;
        bytes = info.scratch_bytes;
        return CM_SUCCESS;
    }

    /* A surface argument is ARG_KIND_SURFACE until it is set, and then has the kind of its surface. */
    INT GetArgKind(UINT index, WORD &kind)
    {
        cm_arg_info arg = cm_cxx::sized<cm_arg_info>();
        cm_surface_info surface = cm_cxx::sized<cm_surface_info>();
        if (cm_status failure = cm_kernel_get_arg_info(cm_handle(this), index, &arg))
            return failure;
        if (arg.kind == CM_ARG_VALUE || arg.kind == CM_ARG_LOCAL || arg.kind == CM_ARG_SAMPLER)
            kind = ARG_KIND_GENERAL;
        else if (!arg.surface || cm_surface_get_info(arg.surface, &surface) || surface.type == CM_SURFACE_3D)
            kind = ARG_KIND_SURFACE;
        else if (surface.type == CM_SURFACE_BUFFER)
            kind = ARG_KIND_SURFACE_1D;
        else
            kind = surface.in_user_memory ? ARG_KIND_SURFACE_2D_UP : ARG_KIND_SURFACE_2D;
        return CM_SUCCESS;
    }

private:
    cm_status associate(cm_space *space)
    {
        cm_status failure = cm_cxx::require(space, "the space is NULL");
        return failure ? failure : cm_kernel_set_space(cm_handle(this), space);
    }

    cm_status dissociate(cm_space *space)
    {
        cm_kernel_info info = cm_cxx::sized<cm_kernel_info>();
        if (cm_status failure = cm_cxx::require(space, "the space is NULL", CM_NULL_POINTER))
            return failure;
        if (cm_status failure = cm_kernel_get_info(cm_handle(this), &info))
            return failure;
        if (info.space != space)
            return cm_set_error(CM_INVALID_ARG_VALUE, "the space is not associated with the kernel");
        return cm_kernel_set_space(cm_handle(this), NULL);
    }
};

class CmTask : public cm_cxx::object<cm_task>
{
public:
    INT AddKernel(CmKernel *kernel)
    {
        return cm_task_add_kernel(cm_handle(this), cm_handle(kernel));
    }

    /* Kernels may overlap in either mode. */
    INT AddKernelWithConfig(CmKernel *kernel, const CM_EXECUTION_CONFIG *)
    {
        return AddKernel(kernel);
    }

    INT AddSync()
    {
        return cm_task_add_sync(cm_handle(this));
    }

    /* Every sync flushes the data cache. */
    INT AddSyncEx(const CM_KERNEL_SYNC_CONFIG *)
    {
        return AddSync();
    }

    INT AddConditionalEnd(SurfaceIndex *buffer, UINT offset, const CM_CONDITIONAL_END_PARAM *condition)
    {
        cm_condition_params params = cm_cxx::sized<cm_condition_params>();
        if (!condition)
            return cm_set_error(CM_INVALID_ARG_VALUE, "the condition is NULL");
        if (cm_status failure = cm_cxx::find(this, buffer, cm_device_find_surface, &params.buffer))
            return failure;
        params.offset = offset;
        params.compare = static_cast<cm_compare>(condition->opCode);
        params.value = condition->opValue;
        params.masked = condition->opMask;
        return cm_task_add_condition(cm_handle(this), &params);
    }

    INT Reset()
    {
        return cm_task_reset(cm_handle(this));
    }

    INT SetPowerOption(const CM_POWER_OPTION *power)
    {
        if (!power)
            return cm_set_error(CM_INVALID_ARG_VALUE, "the power option is NULL");
        return cm_task_set_power(cm_handle(this), power->nSlice, power->nSubSlice, power->nEU);
    }

    INT SetProperty(const CM_TASK_CONFIG &config)
    {
        return cm_task_set_flags(cm_handle(this), config.turboBoostFlag * CM_TASK_TURBO_BOOST |
                                                      config.fusedEuDispatchFlag * CM_TASK_FUSED_EUS);
    }

    INT GetProperty(CM_TASK_CONFIG &config)
    {
        uint32_t flags;
        if (cm_status failure = cm_task_get_flags(cm_handle(this), &flags))
            return failure;
        config = CM_TASK_CONFIG();
        config.turboBoostFlag = flags & CM_TASK_TURBO_BOOST;
        config.fusedEuDispatchFlag = flags & CM_TASK_FUSED_EUS;
        return CM_SUCCESS;
    }
};

#endif
