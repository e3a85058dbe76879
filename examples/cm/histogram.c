/* Runs histogram.cm. */
#include "example.h"

enum { GROUPS = 8, THREADS = 16, BYTES_PER_THREAD = 128 };

int main(int argc, char **argv)
{
    static uint8_t values[GROUPS * THREADS * BYTES_PER_THREAD];
    static uint32_t expected[256];
    for (uint32_t i = 0; i < sizeof values; i++) {
        values[i] = noise(i);
        expected[values[i]]++;
    }

    struct example example = start(argc, argv);
    cm_surface *bins,
        *bytes = upload(&example, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = sizeof values), values,
                        sizeof values);
    check(cm_buffer_create(example.device, sizeof expected, &bins));

    cm_kernel *kernel;
    check(cm_kernel_create(example.program, "histogram", &kernel));
    check(cm_kernel_put_surface(kernel, bytes));
    check(cm_kernel_put_surface(kernel, bins));
    check(cm_queue_launch(
        example.queue, kernel,
        cm_space_params(.kind = CM_SPACE_GROUPS, .groups = {GROUPS}, .group_size = {THREADS}), NULL));
    return finish(&example, bins, expected, sizeof expected);
}
