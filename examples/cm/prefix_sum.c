/* Runs the two kernels of prefix_sum.cm. A queue finishes one launch before it starts the next. */
#include "example.h"

enum { RUNS = 100, RUN = 64, MAX_RUNS = 256 };

int main(int argc, char **argv)
{
    static uint32_t values[RUNS * RUN], expected[RUNS * RUN];
    for (uint32_t i = 0, sum = 0; i < RUNS * RUN; i++) {
        values[i] = noise(i);
        expected[i] = sum += values[i];
    }

    struct example example = start(argc, argv);
    cm_surface *totals,
        *numbers = upload(&example, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = sizeof values),
                          values, sizeof values);
    check(cm_buffer_create(example.device, MAX_RUNS * sizeof(uint32_t), &totals));

    static const char *const passes[] = {"add_up_runs", "scan_runs"};
    for (int i = 0; i < 2; i++) {
        cm_kernel *kernel;
        check(cm_kernel_create(example.program, passes[i], &kernel));
        check(cm_kernel_put_surface(kernel, numbers));
        check(cm_kernel_put_surface(kernel, totals));
        check(cm_queue_launch(example.queue, kernel, cm_space_params(.width = RUNS, .height = 1), NULL));
    }
    return finish(&example, numbers, expected, sizeof expected);
}
