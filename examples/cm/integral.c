/* Runs integral.cm, in a thread space whose threads wait for those to their left and above. */
#include "example.h"

enum { WIDTH = 96, HEIGHT = 64 };

int main(int argc, char **argv)
{
    static uint32_t values[HEIGHT][WIDTH], expected[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++)
        for (uint32_t x = 0, row_sum = 0; x < WIDTH; x++) {
            values[y][x] = noise(y * WIDTH + x);
            row_sum += values[y][x];
            expected[y][x] = row_sum + (y ? expected[y - 1][x] : 0);
        }

    struct example example = start(argc, argv);
    cm_surface *cells =
        upload(&example, cm_surface_params(.width = WIDTH, .height = HEIGHT, .format = CM_FORMAT_R32_UINT),
               values, sizeof values);

    cm_kernel *kernel;
    check(cm_kernel_create(example.program, "integral", &kernel));
    check(cm_kernel_put_surface(kernel, cells));
    check(cm_queue_launch(
        example.queue, kernel,
        cm_space_params(.width = WIDTH / 8, .height = HEIGHT / 8, .dependency = CM_DEPEND_WAVEFRONT), NULL));
    return finish(&example, cells, expected, sizeof expected);
}
