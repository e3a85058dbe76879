/* Two kernels in one task, with a sync between them: shrink a picture to half its size, then find its edges.
 * The upload, the task and the download are queued together, and the host waits once. */
#include "check.h"

enum { WIDTH = 128, HEIGHT = 32, SMALL_WIDTH = WIDTH / 2, SMALL_HEIGHT = HEIGHT / 2 };

static const char source[] =
    "constant sampler_t smooth = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;\n"
    "constant sampler_t exact = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP_TO_EDGE;\n"
    "kernel void shrink(read_only image2d_t in, write_only image2d_t out) {\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    write_imagef(out, at, read_imagef(in, smooth, convert_float2(2 * at + 1)));\n"
    "}\n"
    "kernel void edges(read_only image2d_t in, write_only image2d_t out) {\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    write_imagef(out, at, fabs(read_imagef(in, exact, at) - read_imagef(in, exact, at - (int2)(1, "
    "0))));\n"
    "}\n";

static cm_surface *create_image(cm_device *device, uint32_t width, uint32_t height)
{
    cm_surface *image;
    check(cm_surface_create(
        device, cm_surface_params(.width = width, .height = height, .format = CM_FORMAT_R8), &image));
    return image;
}

static void add_step(cm_task *task, cm_program *program, const char *name, cm_surface *in, cm_surface *out)
{
    cm_kernel *kernel;
    check(cm_kernel_create(program, name, &kernel));
    check(cm_kernel_put_surface(kernel, in));
    check(cm_kernel_put_surface(kernel, out));
    check(cm_task_add_kernel(task, kernel));
    check(cm_kernel_destroy(&kernel)); /* the task keeps it */
}

int main(void)
{
    static uint8_t picture[HEIGHT][WIDTH], result[SMALL_HEIGHT][SMALL_WIDTH];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 40; x < 100; x++)
            picture[y][x] = 200;

    cm_device *device;
    cm_queue *queue;
    cm_program *program;
    cm_task *task;
    cm_space *space;
    check(cm_device_create(NULL, &device));
    check(cm_queue_create(device, &queue));
    check(cm_program_create(device, cm_program_params(.source = source), &program));
    check(cm_space_create(
        device, cm_space_params(.groups = {SMALL_WIDTH / 16, SMALL_HEIGHT / 4}, .group_size = {16, 4}),
        &space));

    cm_surface *in = create_image(device, WIDTH, HEIGHT);
    cm_surface *small = create_image(device, SMALL_WIDTH, SMALL_HEIGHT);
    cm_surface *out = create_image(device, SMALL_WIDTH, SMALL_HEIGHT);
    check(cm_task_create(device, &task));
    add_step(task, program, "shrink", in, small);
    check(cm_task_add_sync(task));
    add_step(task, program, "edges", small, out);

    check(cm_queue_write(queue, in, picture, sizeof picture, NULL, NULL));
    check(cm_queue_enqueue(queue, task, cm_enqueue_params(.space = space), NULL));
    check(cm_queue_read(queue, out, result, sizeof result, NULL, NULL));
    check(cm_queue_finish(queue, CM_FOREVER));

    printf("edges at");
    for (int x = 0; x < SMALL_WIDTH; x++)
        if (result[SMALL_HEIGHT - 1][x])
            printf(" %d", x);
    printf("\n");
    check(cm_device_destroy(&device));
    return 0;
}
