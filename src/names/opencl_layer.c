/* A layer of the OpenCL loader (CL/cl_layer.h), which `cmrt node` names in OPENCL_LAYERS. Unlike a preloaded
 * function, it also sees programs that find OpenCL with dlsym(). It announces each program that Intel's
 * driver has built. If kernels are to be checked or observed, it has them built with names and lines. */
#include "names/checking.h"
#include "names/names.h"
#include "util/macros.h"
#include "util/text.h"
#include "util/variable.h"
#include "vgpu/observer/settings.h"

#include <stdio.h>

#define EXPORT __attribute__((visibility("default")))

/* The name of a program's source in its line tables. Without -s it would be a number. */
#define SOURCE_NAME "<source>"
#define LINE_OPTIONS "-g -cl-kernel-arg-info"

enum {
    INTEL_VENDOR_ID = 0x8086,
    /* From compute-runtime's cl_ext_private.h. */
    KERNEL_BINARY_GPU_ADDRESS = 0x10010,
};

typedef void CL_CALLBACK build_callback(cl_program program, void *context);

static const struct _cl_icd_dispatch *driver;
static struct _cl_icd_dispatch layer;

/* The node shows one GPU. */
bool layer_is_node(cl_device_id device)
{
    cl_uint vendor = 0;
    cl_device_type type = 0;
    return !driver->clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL) &&
           !driver->clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL) &&
           vendor == INTEL_VENDOR_ID && type & CL_DEVICE_TYPE_GPU;
}

static bool is_for_the_node(cl_program program)
{
    cl_device_id device;
    return !driver->clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof(cl_device_id), (void *)&device,
                                     NULL) &&
           layer_is_node(device);
}

static size_t source_bytes(cl_program program)
{
    size_t size = 0;
    return driver->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size) || size <= 1 ? 0 : size;
}

static uint64_t find_address(const void *program, const char *name)
{
    uint64_t address = 0;
    cl_kernel kernel = driver->clCreateKernel((cl_program)program, name, NULL);
    if (kernel) {
        driver->clGetKernelInfo(kernel, KERNEL_BINARY_GPU_ADDRESS, sizeof address, &address, NULL);
        driver->clReleaseKernel(kernel);
    }
    return address;
}

/* The caller frees it. NULL unless the program was made from source. */
static char *copy_source(cl_program program)
{
    size_t bytes = source_bytes(program);
    char *text = bytes ? calloc(1, bytes + 1) : NULL;
    if (text)
        driver->clGetProgramInfo(program, CL_PROGRAM_SOURCE, bytes, text, NULL);
    return text;
}

static void announce(cl_program program, const char *text)
{
    size_t size = 0;
    driver->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = size ? malloc(size) : NULL;
    if (binary &&
        !driver->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, (void *)&binary, NULL))
        cmrt_names_announce(&(struct names_program){binary, size,
                                                    .source = {SOURCE_NAME, text, text ? strlen(text) : 0},
                                                    .find_address = find_address, .context = program});
    free(binary);
}

/* Returns options to be freed, or NULL if the program's own will do. */
static char *complete_options(cl_program program, const char *options)
{
    char *completed;
    options = options ? options : "";
    bool wants_lines = variable_is_on("CM_CHECK") || observer_is_wanted() || find_word(options, "-g");
    if (!wants_lines || !is_for_the_node(program) || !source_bytes(program) ||
        asprintf(&completed, "%s " LINE_OPTIONS "%s", options,
                 find_word(options, "-s") ? "" : " -s " SOURCE_NAME) < 0)
        return NULL;
    return completed;
}

/* A callback may start kernels, so it is held back until they have their names. Intel's driver also builds
 * before it returns. */
static cl_int CL_API_CALL build_program(cl_program program, cl_uint device_count, const cl_device_id *devices,
                                        const char *options, build_callback *callback, void *context)
{
    if (!is_for_the_node(program))
        return driver->clBuildProgram(program, device_count, devices, options, callback, context);
    char *completed = complete_options(program, options);
    cl_int result = driver->clBuildProgram(program, device_count, devices, completed ? completed : options,
                                           NULL, callback ? NULL : context);
    char *text = result == CL_SUCCESS ? copy_source(program) : NULL;
    cl_program twin = text && completed && variable_is_on("CM_CHECK")
                          ? checking_build_twin(program, text, completed)
                          : NULL;
    if (result == CL_SUCCESS)
        announce(twin ? twin : program, text);
    free(text);
    free(completed);
    if (callback && (result == CL_SUCCESS || result == CL_BUILD_PROGRAM_FAILURE))
        callback(program, context);
    return result;
}

static cl_int CL_API_CALL compile_program(cl_program program, cl_uint device_count,
                                          const cl_device_id *devices, const char *options,
                                          cl_uint header_count, const cl_program *headers,
                                          const char **header_names, build_callback *callback, void *context)
{
    char *completed = complete_options(program, options);
    cl_int result = driver->clCompileProgram(program, device_count, devices, completed ? completed : options,
                                             header_count, headers, header_names, callback, context);
    free(completed);
    return result;
}

static cl_program CL_API_CALL link_program(cl_context owner, cl_uint device_count,
                                           const cl_device_id *devices, const char *options,
                                           cl_uint part_count, const cl_program *parts,
                                           build_callback *callback, void *context, cl_int *result)
{
    cl_program program = driver->clLinkProgram(owner, device_count, devices, options, part_count, parts,
                                               callback, context, result);
    if (program && is_for_the_node(program))
        announce(program, NULL);
    return program;
}

EXPORT cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *needed)
{
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value && size < sizeof version))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof version);
    if (needed)
        *needed = sizeof version;
    return CL_SUCCESS;
}

/* The loader fills the entries that stay NULL. */
EXPORT cl_int CL_API_CALL clInitLayer(cl_uint count, const struct _cl_icd_dispatch *next, cl_uint *own_count,
                                      const struct _cl_icd_dispatch **own)
{
    const size_t entries = offsetof(struct _cl_icd_dispatch, clCreateProgramWithIL) / sizeof(void *) + 1;
    if (!next || !own_count || !own || count < entries)
        return CL_INVALID_VALUE;
    driver = next;
    layer.clBuildProgram = build_program;
    layer.clCompileProgram = compile_program;
    layer.clLinkProgram = link_program;
    if (variable_is_on("CM_CHECK"))
        checking_start(next, &layer);
    *own_count = (cl_uint)entries;
    *own = &layer;
    return CL_SUCCESS;
}
