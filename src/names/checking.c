/* Builds and keeps the twins of programs, and fills new buffers. */
#include "names/checking.h"

#include "compiler/spirv/instrument.h"
#include "util/probe.h"

#include <elf.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILLED_BYTES = 1 << 30 };
/* SHT_OPENCL_SPIRV in compute-runtime's ocl_elf.h. */
#define SECTION_OF_SPIRV 0xFF000009u

static const struct _cl_icd_dispatch *driver;

struct twin {
    cl_program original, with_probes;
    struct twin *next;
};

static struct twin *twins;
static pthread_mutex_t twins_lock = PTHREAD_MUTEX_INITIALIZER;

static struct twin **find_twin(cl_program original)
{
    struct twin **link = &twins;
    while (*link && (*link)->original != original)
        link = &(*link)->next;
    return link;
}

/* Takes over `with_probes`, which may be NULL. */
static void set_twin(cl_program original, cl_program with_probes)
{
    struct twin *new = with_probes ? malloc(sizeof *new) : NULL;
    pthread_mutex_lock(&twins_lock);
    struct twin **link = find_twin(original), *old = *link;
    if (old)
        *link = old->next;
    if (new) {
        *new = (struct twin){original, with_probes, twins};
        twins = new;
    }
    pthread_mutex_unlock(&twins_lock);
    if (old)
        driver->clReleaseProgram(old->with_probes);
    if (with_probes && !new)
        driver->clReleaseProgram(with_probes);
    free(old);
}

static cl_program program_for_kernels(cl_program original)
{
    pthread_mutex_lock(&twins_lock);
    const struct twin *twin = *find_twin(original);
    cl_program program = twin ? twin->with_probes : original;
    pthread_mutex_unlock(&twins_lock);
    return program;
}

static bool is_on_the_node(cl_context context)
{
    cl_device_id device;
    return !driver->clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id), (void *)&device,
                                     NULL) &&
           layer_is_node(device);
}

/* The object comes straight from the driver, so its headers are trusted. */
static struct bytes find_spirv(struct bytes object)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)object.data;
    if (object.size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return (struct bytes){0};
    for (size_t i = 0; i < header->e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, object.data + header->e_shoff + i * header->e_shentsize, sizeof section);
        /* The module is read as words, so it moves to the aligned start. */
        if (section.sh_type == SECTION_OF_SPIRV)
            return (struct bytes){memmove(object.data, object.data + section.sh_offset, section.sh_size),
                                  section.sh_size};
    }
    return (struct bytes){0};
}

/* To compile without linking runs only the front end. The caller frees the module. */
static bool make_module(cl_context context, const char *source, const char *options, struct bytes *module)
{
    char *front_end_options;
    if (asprintf(&front_end_options, "%s " SPIRV_FRONT_END_OPTIONS, options) < 0)
        return false;
    cl_program program = driver->clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    struct bytes object = {0};
    bool is_made =
        program &&
        !driver->clCompileProgram(program, 0, NULL, front_end_options, 0, NULL, NULL, NULL, NULL) &&
        !driver->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof object.size, &object.size, NULL) &&
        (object.data = malloc(object.size)) &&
        !driver->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof object.data, &object.data, NULL) &&
        spirv_instrument(find_spirv(object), module);
    if (program)
        driver->clReleaseProgram(program);
    free(object.data);
    free(front_end_options);
    return is_made;
}

static cl_program build_with_probes(cl_context context, const char *source, const char *options)
{
    struct bytes module;
    if (!make_module(context, source, options, &module))
        return NULL;
    cl_program program = driver->clCreateProgramWithIL(context, module.data, module.size, NULL);
    free(module.data);
    if (!program || !driver->clBuildProgram(program, 0, NULL, options, NULL, NULL))
        return program;
    driver->clReleaseProgram(program);
    return NULL;
}

cl_program checking_build_twin(cl_program program, const char *source, const char *options)
{
    cl_context context;
    bool has_context =
        !driver->clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof(cl_context), (void *)&context, NULL);
    cl_program with_probes = has_context ? build_with_probes(context, source, options) : NULL;
    if (!with_probes)
        fputs("libcmrt: warning: " PROBE_FAILURE "\n", stderr);
    set_twin(program, with_probes);
    return program_for_kernels(program) == program ? NULL : with_probes;
}

static cl_int CL_API_CALL release_program(cl_program program)
{
    cl_uint references = 0;
    driver->clGetProgramInfo(program, CL_PROGRAM_REFERENCE_COUNT, sizeof references, &references, NULL);
    if (references == 1)
        set_twin(program, NULL);
    return driver->clReleaseProgram(program);
}

static cl_kernel CL_API_CALL create_kernel(cl_program program, const char *name, cl_int *result)
{
    return driver->clCreateKernel(program_for_kernels(program), name, result);
}

static cl_int CL_API_CALL create_kernels(cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count)
{
    return driver->clCreateKernelsInProgram(program_for_kernels(program), room, kernels, count);
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *contents,
                                        cl_int *result)
{
    bool is_undefined = !contents && !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR));
    uint32_t *pattern =
        is_undefined && size && size <= MAX_FILLED_BYTES && is_on_the_node(context) ? calloc(size, 1) : NULL;
    if (!pattern)
        return driver->clCreateBuffer(context, flags, size, contents, result);
    for (size_t i = 0; i < size / sizeof *pattern; i++)
        pattern[i] = PROBE_UNWRITTEN_DWORD;
    cl_mem buffer = driver->clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, size, pattern, result);
    free(pattern);
    return buffer;
}

void checking_start(const struct _cl_icd_dispatch *next, struct _cl_icd_dispatch *layer)
{
    driver = next;
    layer->clReleaseProgram = release_program;
    layer->clCreateKernel = create_kernel;
    layer->clCreateKernelsInProgram = create_kernels;
    layer->clCreateBuffer = create_buffer;
}
