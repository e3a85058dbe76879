/* Runs a CM kernel that was compiled when this program was, and so needs no compiler. meson.build and
 * CMakeLists.txt each build both. */
#include "square.h"

#include <cm_rt.h>

extern const unsigned char square_isa[];
extern const size_t square_isa_size;

enum { COUNT = 4 * BLOCK };

int main(void)
{
    int numbers[COUNT];
    for (int i = 0; i < COUNT; i++)
        numbers[i] = i;
    cm_device *device = NULL;
    cm_queue *queue;
    cm_program *program;
    cm_kernel *kernel;
    cm_surface *buffer;

    bool failed =
        cm_device_create(NULL, &device) || cm_queue_create(device, &queue) ||
        cm_program_create(device, cm_program_params(.data = square_isa, .size = square_isa_size), &program) ||
        cm_kernel_create(program, "square", &kernel) || cm_buffer_create(device, sizeof numbers, &buffer) ||
        cm_surface_write(buffer, numbers, sizeof numbers, NULL) ||
        cm_kernel_set_surface_by_name(kernel, "numbers", buffer) ||
        cm_queue_launch(queue, kernel, cm_space_params(.width = COUNT / BLOCK, .height = 1), NULL) ||
        cm_surface_read(buffer, numbers, sizeof numbers, NULL);
    if (failed)
        fprintf(stderr, "%s\n", cm_last_error());
    else
        printf("%d squared is %d\n", COUNT - 1, numbers[COUNT - 1]);
    cm_device_destroy(&device);
    return failed;
}
