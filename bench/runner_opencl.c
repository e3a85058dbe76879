#include "runner.h"

#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <stdlib.h>

struct opencl_runner {
    struct runner base;
    const cl_icd_dispatch *cl;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    const struct embedded_program *embedded; /* where `program` came from */
    cl_kernel kernel;
    cl_mem memory[WORKLOAD_MAX_ARGS];
    const struct workload *workload;
};

static bool done(cl_int status, const char *what, struct error *error)
{
    return status == CL_SUCCESS || error_set(error, "OpenCL error %d when %s", status, what);
}

static void unload(struct opencl_runner *runner)
{
    if (runner->kernel)
        runner->cl->clReleaseKernel(runner->kernel);
    runner->kernel = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(runner->memory); i++) {
        if (runner->memory[i])
            runner->cl->clReleaseMemObject(runner->memory[i]);
        runner->memory[i] = NULL;
    }
}

static bool build(struct opencl_runner *runner, const struct embedded_program *embedded, struct error *error)
{
    if (!embedded)
        return error_set(error, "it is not an OpenCL kernel");
    if (embedded == runner->embedded)
        return true;
    if (runner->program)
        runner->cl->clReleaseProgram(runner->program);
    cl_int status;
    const char *source = embedded->source;
    runner->program = runner->cl->clCreateProgramWithSource(runner->context, 1, &source, NULL, &status);
    if (status == CL_SUCCESS)
        status = runner->cl->clBuildProgram(runner->program, 1, &runner->device, "", NULL, NULL);
    runner->embedded = status == CL_SUCCESS ? embedded : NULL;
    return done(status, "building", error);
}

static cl_int set_argument(struct opencl_runner *runner, unsigned index)
{
    const struct workload_arg *arg = &runner->workload->args[index];
    if (!arg->is_surface)
        return runner->cl->clSetKernelArg(runner->kernel, index, sizeof arg->value, &arg->value);
    cl_int status;
    cl_mem *memory = &runner->memory[index];
    cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
    if (arg->layout.type == CM_SURFACE_BUFFER)
        *memory = runner->cl->clCreateBuffer(runner->context, flags, arg->size, arg->data, &status);
    else
        *memory = runner->cl->clCreateImage(
            runner->context, flags, &(cl_image_format){CL_RGBA, CL_UNORM_INT8},
            &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, arg->layout.width, arg->layout.height}, arg->data,
            &status);
    return status ? status : runner->cl->clSetKernelArg(runner->kernel, index, sizeof(cl_mem), memory);
}

static bool load(struct runner *base, const struct workload *workload, struct error *error)
{
    struct opencl_runner *runner = (struct opencl_runner *)base;
    unload(runner);
    runner->workload = workload;
    if (!build(runner, workload->program, error))
        return false;
    cl_int status;
    runner->kernel = runner->cl->clCreateKernel(runner->program, workload->kernel, &status);
    for (unsigned i = 0; status == CL_SUCCESS && i < workload->arg_count; i++)
        status = set_argument(runner, i);
    return done(status, "setting arguments", error);
}

static bool run(struct runner *base, double *device_ms, struct error *error)
{
    struct opencl_runner *runner = (struct opencl_runner *)base;
    const cl_icd_dispatch *cl = runner->cl;
    const struct cm_space_params *space = &runner->workload->space;
    size_t local[2] = {space->group_size[0], space->group_size[1]};
    size_t global[2] = {local[0] * space->groups[0], local[1] * space->groups[1]};
    cl_event event;
    if (!done(cl->clEnqueueNDRangeKernel(runner->queue, runner->kernel, 2, NULL, global, local, 0, NULL,
                                         &event),
              "enqueueing", error))
        return false;
    bool ok = done(cl->clWaitForEvents(1, &event), "waiting", error);
    cl_ulong start = 0, end = 0;
    cl->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    cl->clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    cl->clReleaseEvent(event);
    *device_ms = (double)(end - start) / 1e6;
    return ok;
}

static bool read_outputs(struct runner *base, uint8_t *outputs, struct error *error)
{
    struct opencl_runner *runner = (struct opencl_runner *)base;
    cl_int status = CL_SUCCESS;
    for (unsigned i = 0; status == CL_SUCCESS && i < runner->workload->arg_count; i++) {
        const struct workload_arg *arg = &runner->workload->args[i];
        if (!arg->is_output)
            continue;
        if (arg->layout.type == CM_SURFACE_BUFFER)
            status = runner->cl->clEnqueueReadBuffer(runner->queue, runner->memory[i], CL_TRUE, 0, arg->size,
                                                     outputs, 0, NULL, NULL);
        else
            status = runner->cl->clEnqueueReadImage(runner->queue, runner->memory[i], CL_TRUE, (size_t[3]){0},
                                                    (size_t[3]){arg->layout.width, arg->layout.height, 1}, 0,
                                                    0, outputs, 0, NULL, NULL);
        outputs += arg->size;
    }
    return done(status, "reading", error);
}

/* The library stays loaded: its threads may outlive the context. */
static void close_runner(struct runner *base)
{
    struct opencl_runner *runner = (struct opencl_runner *)base;
    unload(runner);
    if (runner->program)
        runner->cl->clReleaseProgram(runner->program);
    if (runner->queue)
        runner->cl->clReleaseCommandQueue(runner->queue);
    if (runner->context)
        runner->cl->clReleaseContext(runner->context);
    free(runner);
}

static cl_platform_id find_platform(const char *library, struct error *error)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    void *(*find)(const char *name) = handle ? dlsym(handle, "clGetExtensionFunctionAddress") : NULL;
    clIcdGetPlatformIDsKHR_fn list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform = NULL;
    if (!list || list(1, &platform, NULL) != CL_SUCCESS)
        error_set(error, "%s", find ? "it has no platform" : dlerror());
    return platform;
}

static void describe(struct opencl_runner *runner)
{
    char device[100] = "", version[50] = "";
    cl_device_type type = 0;
    runner->cl->clGetDeviceInfo(runner->device, CL_DEVICE_NAME, sizeof device, device, NULL);
    runner->cl->clGetDeviceInfo(runner->device, CL_DRIVER_VERSION, sizeof version, version, NULL);
    runner->cl->clGetDeviceInfo(runner->device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    snprintf(runner->base.description, sizeof runner->base.description, "%s, %s", version, device);
    runner->base.is_gpu = type & CL_DEVICE_TYPE_GPU;
}

struct runner *runner_open_opencl(const char *name, const char *library, struct error *error)
{
    cl_platform_id platform = find_platform(library, error);
    if (!platform)
        return NULL;
    struct opencl_runner *runner = allocate_or_exit(sizeof *runner);
    runner->base =
        (struct runner){name, .load = load, .run = run, .read = read_outputs, .close = close_runner};
    const cl_icd_dispatch *cl = runner->cl = *(const cl_icd_dispatch **)platform;
    cl_int status = cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &runner->device, NULL);
    if (status == CL_SUCCESS)
        runner->context = cl->clCreateContext(NULL, 1, &runner->device, NULL, NULL, &status);
    if (status == CL_SUCCESS)
        runner->queue =
            cl->clCreateCommandQueue(runner->context, runner->device, CL_QUEUE_PROFILING_ENABLE, &status);
    if (!done(status, "opening the device", error)) {
        close_runner(&runner->base);
        return NULL;
    }
    describe(runner);
    return &runner->base;
}
