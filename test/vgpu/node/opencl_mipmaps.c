/* Fills each level of a mipmapped image with its own grey, through the OpenCL driver, and samples at levels
 * of detail half a level apart. Prints the greys that it finds. */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 40, HEIGHT = 24, LEVELS = 4, SAMPLES = 2 * LEVELS };

static const char *source =
    "#pragma OPENCL EXTENSION cl_khr_mipmap_image : enable\n"
    "kernel void sample(global float *out, read_only image2d_t image, sampler_t sampler) {"
    "    int i = get_global_id(0);"
    "    out[i] = read_imagef(image, sampler, (float2)(i / 7.0f), i / 2.0f).x;"
    "}";

/* By copies, because the driver's clEnqueueFillImage() always fills level 0. */
static cl_int fill_levels(cl_context context, cl_command_queue queue, cl_mem image)
{
    cl_int status = CL_SUCCESS;
    for (size_t level = 0; level < LEVELS && !status; level++) {
        unsigned char pixels[HEIGHT * WIDTH * 4];
        memset(pixels, 10 << level, sizeof pixels);
        cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof pixels, pixels, NULL);
        status = clEnqueueCopyBufferToImage(queue, buffer, image, 0, (size_t[4]){0, 0, level},
                                            (size_t[]){WIDTH >> level, HEIGHT >> level, 1}, 0, NULL, NULL);
    }
    return status;
}

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL))
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "-cl-std=CL3.0", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "sample", NULL);

    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                                 .image_width = WIDTH,
                                 .image_height = HEIGHT,
                                 .num_mip_levels = LEVELS};
    const cl_sampler_properties trilinear[] = {CL_SAMPLER_ADDRESSING_MODE,
                                               CL_ADDRESS_CLAMP_TO_EDGE,
                                               CL_SAMPLER_FILTER_MODE,
                                               CL_FILTER_LINEAR,
                                               CL_SAMPLER_MIP_FILTER_MODE_KHR,
                                               CL_FILTER_LINEAR,
                                               0};
    cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &(cl_image_format){CL_RGBA, CL_UNORM_INT8},
                                 &shape, NULL, NULL);
    cl_sampler sampler = clCreateSamplerWithProperties(context, trilinear, NULL);
    float greys[SAMPLES];
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof greys, NULL, NULL);

    /* A failure above shows as one of these. */
    if (fill_levels(context, queue, image) || clSetKernelArg(kernel, 0, sizeof(cl_mem), &out) ||
        clSetKernelArg(kernel, 1, sizeof(cl_mem), &image) ||
        clSetKernelArg(kernel, 2, sizeof(cl_sampler), &sampler) ||
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){SAMPLES}, NULL, 0, NULL, NULL) ||
        clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof greys, greys, 0, NULL, NULL))
        return 1;
    for (int i = 0; i < SAMPLES; i++)
        printf("%.0f ", greys[i] * 255);
    return 0;
}
