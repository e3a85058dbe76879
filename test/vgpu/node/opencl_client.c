/* An OpenCL program whose data lies in the middle of pages, so that Intel's driver covers it with several
 * objects. It copies an image up and down, and runs a kernel on a host pointer. Its argument is a zebin of
 * compute_client.cl. */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096, WIDTH = 256, HEIGHT = 48, BYTES = WIDTH * HEIGHT };

#define REQUIRE(condition)                           \
    do {                                             \
        if (!(condition)) {                          \
            fprintf(stderr, "not %s\n", #condition); \
            exit(1);                                 \
        }                                            \
    } while (0)
#define CALL(function, ...) REQUIRE(function(__VA_ARGS__) == CL_SUCCESS)

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void copy_an_image(size_t offset)
{
    static _Alignas(PAGE) uint8_t in[BYTES + PAGE], out[BYTES + PAGE];
    const size_t origin[3] = {0}, region[3] = {WIDTH, HEIGHT, 1};
    for (size_t i = 0; i < BYTES; i++)
        in[offset + i] = i % 251;
    memset(out, 0, sizeof out);
    cl_mem image = clCreateImage(context, 0, &(cl_image_format){CL_R, CL_UNORM_INT8},
                                 &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, WIDTH, HEIGHT}, NULL, NULL);
    CALL(clEnqueueWriteImage, queue, image, CL_TRUE, origin, region, 0, 0, in + offset, 0, NULL, NULL);
    CALL(clEnqueueReadImage, queue, image, CL_TRUE, origin, region, 0, 0, out + offset, 0, NULL, NULL);
    REQUIRE(!memcmp(in + offset, out + offset, BYTES));
    CALL(clReleaseMemObject, image);
}

static cl_kernel load_kernel(const char *path)
{
    static uint8_t binary[1 << 20];
    FILE *file = fopen(path, "rbe");
    REQUIRE(file);
    size_t size = fread(binary, 1, sizeof binary, file);
    fclose(file);
    cl_program program =
        clCreateProgramWithBinary(context, 1, &device, &size, (const uint8_t *[]){binary}, NULL, NULL);
    CALL(clBuildProgram, program, 0, NULL, "", NULL, NULL);
    return clCreateKernel(program, "triple", NULL);
}

/* The driver uses a host pointer in place if it is aligned to a cache line. */
static void run_on_a_host_pointer(cl_kernel kernel)
{
    enum { COUNT = BYTES / sizeof(int) };
    static _Alignas(PAGE) int memory[COUNT + PAGE];
    int *values = memory + 16;
    cl_event event;
    cl_ulong start, end;
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, values, NULL);
    CALL(clSetKernelArg, kernel, 0, sizeof(cl_mem), (const void *)&buffer);
    CALL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, (size_t[]){COUNT}, NULL, 0, NULL, &event);
    REQUIRE(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL) == values);
    for (int i = 0; i < COUNT; i++)
        REQUIRE(values[i] == 3 * i);
    CALL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    CALL(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    REQUIRE(start < end);
}

int main(int argc, char **argv)
{
    cl_platform_id platform;
    REQUIRE(argc == 2);
    CALL(clGetPlatformIDs, 1, &platform, NULL);
    CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(
        context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}, NULL);
    copy_an_image(64);
    run_on_a_host_pointer(load_kernel(argv[1]));
    puts("right");
    return 0;
}
