/* Runs blur.cm. */
#include "example.h"

enum { WIDTH = 96, HEIGHT = 40 };

static uint8_t picture[HEIGHT][WIDTH], expected[HEIGHT][WIDTH];

static int clamp(int value, int end)
{
    return value < 0 ? 0 : value >= end ? end - 1 : value;
}

static uint8_t blurred(int x, int y)
{
    static const int taps[] = {1, 4, 6, 4, 1};
    int sum = 128;
    for (int i = 0; i < 5; i++)
        for (int j = 0; j < 5; j++)
            sum += taps[i] * taps[j] * picture[clamp(y + i - 2, HEIGHT)][clamp(x + j - 2, WIDTH)];
    return (uint8_t)(sum >> 8);
}

int main(int argc, char **argv)
{
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        picture[i / WIDTH][i % WIDTH] = noise(i);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        expected[i / WIDTH][i % WIDTH] = blurred(i % WIDTH, i / WIDTH);

    struct example example = start(argc, argv);
    const struct cm_surface_params *image =
        cm_surface_params(.width = WIDTH, .height = HEIGHT, .format = CM_FORMAT_R8);
    cm_surface *from = upload(&example, image, picture, sizeof picture), *to;
    check(cm_surface_create(example.device, image, &to));

    cm_kernel *kernel;
    check(cm_kernel_create(example.program, "blur", &kernel));
    check(cm_kernel_put_surface(kernel, from));
    check(cm_kernel_put_surface(kernel, to));
    check(cm_queue_launch(example.queue, kernel, cm_space_params(.width = WIDTH / 16, .height = HEIGHT / 8),
                          NULL));
    return finish(&example, to, expected, sizeof expected);
}
