/* Runs transpose.cm. */
#include "example.h"

enum { WIDTH = 80, HEIGHT = 48 };

int main(int argc, char **argv)
{
    static uint8_t picture[HEIGHT][WIDTH], expected[WIDTH][HEIGHT];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            picture[y][x] = expected[x][y] = noise(y * WIDTH + x);

    struct example example = start(argc, argv);
    cm_surface *to,
        *from = upload(&example, cm_surface_params(.width = WIDTH, .height = HEIGHT, .format = CM_FORMAT_R8),
                       picture, sizeof picture);
    check(cm_surface_create(
        example.device, cm_surface_params(.width = HEIGHT, .height = WIDTH, .format = CM_FORMAT_R8), &to));

    cm_kernel *kernel;
    check(cm_kernel_create(example.program, "transpose", &kernel));
    check(cm_kernel_put_surface(kernel, from));
    check(cm_kernel_put_surface(kernel, to));
    check(cm_queue_launch(example.queue, kernel, cm_space_params(.width = WIDTH / 16, .height = HEIGHT / 16),
                          NULL));
    return finish(&example, to, expected, sizeof expected);
}
