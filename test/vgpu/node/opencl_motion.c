/* Estimates motion through Intel's OpenCL driver, between a picture and a copy that is moved. It uses two of
 * the driver's built-in kernels, and one of its own with the device-side functions. Prints what each finds
 * for a block in the middle, or "none" if the driver does not offer motion estimation. */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

enum { SIZE = 48, MIDDLE = 4, SHIFT_X = 5, SHIFT_Y = -3, BUFFER_BYTES = 4096 };

static const char *source =
    "kernel void search(read_only image2d_t source, read_only image2d_t reference, global int *vectors) {"
    "    sampler_t vme = CLK_AVC_ME_INITIALIZE_INTEL;"
    "    intel_sub_group_avc_ime_payload_t payload = intel_sub_group_avc_ime_initialize((ushort2)16,"
    "        CLK_AVC_ME_PARTITION_MASK_16x16_INTEL, CLK_AVC_ME_SAD_ADJUST_MODE_HAAR_INTEL);"
    "    payload = intel_sub_group_avc_ime_set_single_reference("
    "        (short2)0, CLK_AVC_ME_SEARCH_WINDOW_EXHAUSTIVE_INTEL, payload);"
    "    vectors[get_sub_group_local_id()] = intel_sub_group_avc_ime_get_motion_vectors("
    "        intel_sub_group_avc_ime_evaluate_with_single_reference(source, reference, vme, payload));"
    "}";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

#define REQUIRE(status) require(status, __LINE__)

static void require(cl_int status, int line)
{
    if (status)
        errx(1, "line %d: OpenCL error %d", line, status);
}

static cl_mem create_picture(int x_offset, int y_offset)
{
    unsigned char pixels[SIZE * SIZE];
    for (int i = 0; i < SIZE * SIZE; i++) {
        unsigned x = i % SIZE + x_offset + 100, y = i / SIZE + y_offset + 100;
        pixels[i] = (x * x * 7 + y * y * 13 + x * y * 5) % 251;
    }
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, SIZE, SIZE};
    return clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, CL_UNORM_INT8}, &shape,
                         pixels, NULL);
}

static cl_mem create_buffer(cl_short x, cl_short y)
{
    cl_short pairs[BUFFER_BYTES / 2];
    for (size_t i = 0; i < BUFFER_BYTES / 2; i++)
        pairs[i] = (cl_short)(i % 2 ? y : x);
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof pairs, pairs, NULL);
}

static void print_words(cl_mem buffer, size_t first, size_t count)
{
    cl_short words[BUFFER_BYTES / 2];
    REQUIRE(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof words, words, 0, NULL, NULL));
    for (size_t i = first; i < first + count; i++)
        printf("%d ", words[i]);
}

/* Its first arguments are the accelerator and the pictures. The others are buffers, or NULL for a number. */
static void run_built_in(const char *name, cl_accelerator_intel accelerator, const cl_mem arguments[],
                         int count)
{
    static const cl_uint numbers[] = {CL_ME_LUMA_INTRA_PREDICT_ENABLED_INTEL, CL_ME_MB_TYPE_16x16_INTEL,
                                      CL_ME_COST_PENALTY_NONE_INTEL, CL_ME_COST_PRECISION_QPEL_INTEL};
    cl_program program = clCreateProgramWithBuiltInKernels(context, 1, &device, name, NULL);
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    REQUIRE(clSetKernelArg(kernel, 0, sizeof(cl_accelerator_intel), &accelerator));
    for (int i = 0, next_number = 0; i < count; i++)
        REQUIRE(arguments[i] ? clSetKernelArg(kernel, 1 + i, sizeof(cl_mem), &arguments[i])
                             : clSetKernelArg(kernel, 1 + i, sizeof *numbers, &numbers[next_number++]));
    REQUIRE(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){SIZE, SIZE}, NULL, 0, NULL, NULL));
}

static void run_built_ins(cl_platform_id platform, cl_mem picture, cl_mem reference)
{
    clCreateAcceleratorINTEL_fn create_accelerator =
        clGetExtensionFunctionAddressForPlatform(platform, "clCreateAcceleratorINTEL");
    const cl_motion_estimation_desc_intel settings = {
        CL_ME_MB_TYPE_16x16_INTEL, CL_ME_SUBPIXEL_MODE_QPEL_INTEL, CL_ME_SAD_ADJUST_MODE_NONE_INTEL,
        CL_ME_SEARCH_PATH_RADIUS_16_12_INTEL};
    cl_accelerator_intel accelerator = create_accelerator(
        context, CL_ACCELERATOR_TYPE_MOTION_ESTIMATION_INTEL, sizeof settings, &settings, NULL);
    cl_mem zeros = create_buffer(0, 0), vectors = create_buffer(-1, -1), distortions = create_buffer(-1, -1);
    run_built_in("block_motion_estimate_intel", accelerator,
                 (cl_mem[]){picture, reference, zeros, vectors, distortions}, 5);
    print_words(vectors, 2 * MIDDLE, 2);
    print_words(distortions, MIDDLE, 1);

    /* One predictor, and one vector to check, which is the right one. */
    cl_mem skip_distortions = create_buffer(-1, -1);
    vectors = create_buffer(-1, -1);
    run_built_in("block_advanced_motion_estimate_check_intel", accelerator,
                 (cl_mem[]){picture, reference, NULL, NULL, NULL, NULL, create_buffer(1, 1), zeros,
                            create_buffer(4 * SHIFT_X, 4 * SHIFT_Y), vectors, create_buffer(0, 0),
                            distortions, skip_distortions, create_buffer(0, 0)},
                 14);
    print_words(vectors, 2 * MIDDLE, 2);
    print_words(skip_distortions, 8 * MIDDLE, 1);
}

static void run_own_kernel(cl_mem picture, cl_mem reference)
{
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    REQUIRE(clBuildProgram(program, 1, &device, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "search", NULL);
    const cl_mem arguments[] = {picture, reference, create_buffer(-1, -1)};
    for (cl_uint i = 0; i < 3; i++)
        REQUIRE(clSetKernelArg(kernel, i, sizeof(cl_mem), &arguments[i]));
    REQUIRE(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){16}, (size_t[]){16}, 0, NULL, NULL));
    print_words(arguments[2], 0, 2);
}

int main(void)
{
    cl_platform_id platform;
    char extensions[8192];
    REQUIRE(clGetPlatformIDs(1, &platform, NULL));
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    REQUIRE(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    if (!strstr(extensions, "motion_estimation")) {
        printf("none");
        return 0;
    }
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_mem picture = create_picture(SHIFT_X, SHIFT_Y), reference = create_picture(0, 0);
    run_built_ins(platform, picture, reference);
    run_own_kernel(picture, reference);
    return 0;
}
