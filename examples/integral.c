/* A wavefront: an integral image, in which each cell becomes the sum of all cells above it and to its left.
 * One thread makes one cell from three finished neighbours, and the dependency pattern has it wait for them.
 *
 * Usage: integral integral.isa    (the CM kernel, assembled from integral.asm) */
#include "check.h"

enum { WIDTH = 40, HEIGHT = 30 };

int main(int argc, char **argv)
{
    /* The first row and column stay zero, so that every cell has its neighbours. */
    static uint32_t cells[HEIGHT + 1][WIDTH + 1];
    for (uint32_t y = 1; y <= HEIGHT; y++)
        for (uint32_t x = 1; x <= WIDTH; x++)
            cells[y][x] = x * y;

    cm_device *device;
    cm_queue *queue;
    cm_program *program;
    cm_kernel *kernel;
    cm_surface *buffer;
    check(cm_device_create(NULL, &device));
    check(cm_queue_create(device, &queue));
    check(
        cm_program_create(device, cm_program_params(.path = argc > 1 ? argv[1] : "integral.isa"), &program));
    check(cm_kernel_create(program, "integral", &kernel));
    check(cm_buffer_create(device, sizeof cells, &buffer));
    check(cm_surface_write(buffer, cells, sizeof cells, NULL));

    uint32_t row_cells = WIDTH + 1;
    check(cm_kernel_put_surface(kernel, buffer));
    check(cm_kernel_put_arg(kernel, sizeof row_cells, &row_cells));
    check(cm_queue_launch(
        queue, kernel, cm_space_params(.width = WIDTH, .height = HEIGHT, .dependency = CM_DEPEND_WAVEFRONT),
        NULL));
    check(cm_queue_finish(queue, CM_FOREVER));
    check(cm_surface_read(buffer, cells, sizeof cells, NULL));

    printf("the whole picture sums to %u\n", cells[HEIGHT][WIDTH]);
    check(cm_device_destroy(&device));
    return 0;
}
