/* same_task_opencl ZEBIN KERNEL: runs a kernel of same_task.cl through OpenCL, with the arguments that
 * compare.py gives cmrt. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* CL_MEM_FORCE_LINEAR_STORAGE_INTEL. Intel's driver otherwise tiles an image, which `cmrt run` does not. */
#define LINEAR_STORAGE (1 << 19)

static cl_context context;
static cl_command_queue queue;
static cl_program program;

/* In these two, a failure to create an object shows when it is used. */

static bool run_mixed(void)
{
    cl_kernel kernel = clCreateKernel(program, "mixed", NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, NULL, NULL);
    cl_mem image =
        clCreateImage(context, CL_MEM_READ_ONLY | LINEAR_STORAGE, &(cl_image_format){CL_RGBA, CL_UNORM_INT8},
                      &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 50, 32}, NULL, NULL);
    cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, NULL);
    return !clSetKernelArg(kernel, 0, sizeof(cl_mem), &out) &&
           !clSetKernelArg(kernel, 1, sizeof(cl_mem), &image) &&
           !clSetKernelArg(kernel, 2, sizeof(cl_sampler), &sampler) &&
           !clSetKernelArg(kernel, 3, 5000, NULL) && !clSetKernelArg(kernel, 4, sizeof(int), &(int){7}) &&
           !clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){20, 15}, (size_t[]){10, 5}, 0, NULL,
                                   NULL) &&
           !clFinish(queue);
}

static bool run_spills(void)
{
    cl_kernel kernel = clCreateKernel(program, "spills", NULL);
    cl_mem data = clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, NULL, NULL);
    return !clSetKernelArg(kernel, 0, sizeof(cl_mem), &data) &&
           !clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){64}, (size_t[]){32}, 0, NULL, NULL) &&
           !clFinish(queue);
}

int main(int argc, char **argv)
{
    static unsigned char binary[1 << 20];
    FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 2;
    size_t size = fread(binary, 1, sizeof binary, file);
    fclose(file);

    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL))
        return 1;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    program =
        clCreateProgramWithBinary(context, 1, &device, &size, &(const unsigned char *){binary}, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    return !(strcmp(argv[2], "spills") ? run_mixed() : run_spills());
}
