/* Runs motion.cm on a scene in which a square moves over a panning background. With a second argument, it
 * also saves the drawing there, as a PGM picture. */
#include "example.h"

enum { WIDTH = 160, HEIGHT = 96, BLOCK = 16 };

struct motion {
    int x, y;
};

static uint8_t earlier[HEIGHT][WIDTH], current[HEIGHT][WIDTH], expected[HEIGHT][WIDTH];

static int clamp(int value, int end)
{
    return value < 0 ? 0 : value >= end ? end - 1 : value;
}

/* In pixels. */
static struct motion motion_at(int x, int y)
{
    bool is_in_square = x >= 3 * BLOCK && x < 6 * BLOCK && y >= BLOCK && y < 4 * BLOCK;
    return is_in_square ? (struct motion){-9, 11} : (struct motion){6, -2};
}

static void make_frames(void)
{
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        earlier[i / WIDTH][i % WIDTH] = noise(i);
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            struct motion moved = motion_at(x, y);
            current[y][x] = earlier[clamp(y - moved.y, HEIGHT)][clamp(x - moved.x, WIDTH)];
            expected[y][x] = current[y][x] / 2;
        }
    }
}

static void draw_true_motion(void)
{
    for (int y = BLOCK / 2; y < HEIGHT; y += BLOCK) {
        for (int x = BLOCK / 2; x < WIDTH; x += BLOCK) {
            struct motion moved = motion_at(x, y);
            for (int step = 0; step <= BLOCK; step++)
                expected[(32 * y + moved.y * step + 16) / 32][(32 * x + moved.x * step + 16) / 32] = 255;
        }
    }
}

static void save(cm_surface *drawing, const char *path)
{
    static uint8_t pixels[HEIGHT][WIDTH];
    check(cm_surface_read(drawing, pixels, sizeof pixels, NULL));
    FILE *file = fopen(path, "wb");
    if (!file || fprintf(file, "P5 %d %d 255\n", WIDTH, HEIGHT) < 0 ||
        fwrite(pixels, sizeof pixels, 1, file) != 1 || fclose(file)) {
        perror(path);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    make_frames();
    draw_true_motion();

    struct example example = start(argc == 3 ? 2 : argc, argv);
    const struct cm_surface_params *image =
        cm_surface_params(.width = WIDTH, .height = HEIGHT, .format = CM_FORMAT_R8);
    cm_surface *before = upload(&example, image, earlier, sizeof earlier);
    cm_surface *now = upload(&example, image, current, sizeof current), *frames, *drawing;
    check(cm_surface_create_vme(now, cm_vme_params(.forward_count = 1, .forward = &before), &frames));
    check(cm_surface_create(example.device, image, &drawing));

    cm_kernel *kernel;
    check(cm_kernel_create(example.program, "motion", &kernel));
    check(cm_kernel_put_surface(kernel, frames));
    check(cm_kernel_put_surface(kernel, now));
    check(cm_kernel_put_surface(kernel, drawing));
    check(cm_queue_launch(example.queue, kernel,
                          cm_space_params(.width = WIDTH / BLOCK, .height = HEIGHT / BLOCK), NULL));
    if (argc == 3)
        save(drawing, argv[2]);
    return finish(&example, drawing, expected, sizeof expected);
}
