/* An OpenCL program that ends with status 0 whatever its kernels do. Each argument names a kernel to run, for
 * work items 3 to 258. The first two have the same code, and read past the end of their 258 ints. */
#define CL_TARGET_OPENCL_VERSION 120

#include <CL/cl.h>
#include <stdio.h>

static const char *source = "kernel void twin(global const int *a, global int *b)\n"
                            "{\n"
                            "    b[get_global_id(0) - 3] = a[get_global_id(0)];\n"
                            "}\n"
                            "kernel void overrun(global const int *in, global int *out)\n"
                            "{\n"
                            "    out[get_global_id(0) - 3] = in[get_global_id(0)];\n"
                            "}\n"
                            "kernel void spin(volatile global int *in, global int *out)\n"
                            "{\n"
                            "    while (!*in);\n"
                            "}\n";

int main(int argc, char **argv)
{
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL))
        return 2;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL))
        return 3;
    for (int i = 1; i < argc; i++) {
        cl_kernel kernel = clCreateKernel(program, argv[i], NULL);
        for (cl_uint arg = 0; arg < 2; arg++) {
            cl_int zeros[258] = {0};
            cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
            clSetKernelArg(kernel, arg, sizeof(cl_mem), (const void *)&buffer);
        }
        if (clEnqueueNDRangeKernel(queue, kernel, 1, &(size_t){3}, &(size_t){256}, &(size_t){64}, 0, NULL,
                                   NULL))
            return 4;
        printf("%s %s\n", argv[i], clFinish(queue) ? "failed" : "ran");
    }
    return 0;
}
