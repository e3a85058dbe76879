/* Intel's motion estimation kernel finds known shifts of a picture to the quarter pixel. FFmpeg enlarges the
 * picture four times. Each frame is a part of that, reduced again, so the shifts owe nothing to the unit's
 * own filter. */
#include "corpus/targets.h"
#include "support/folder.h"
#include "support/shell.h"
#include "util/file.h"

enum { SCALE = 4, MARGIN = 16, WIDTH = 320, HEIGHT = 208, ACROSS = WIDTH / 16, DOWN = HEIGHT / 16 };
enum { LARGE_WIDTH = SCALE * (WIDTH + 2 * MARGIN), LARGE_HEIGHT = SCALE * (HEIGHT + 2 * MARGIN) };

static struct file large;

/* x and y are in quarter pixels. */
static void reduce(int x, int y, uint8_t *frame)
{
    const uint8_t *corner = large.bytes + (SCALE * MARGIN + y) * LARGE_WIDTH + SCALE * MARGIN + x;
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        int sum = 0;
        for (int k = 0; k < SCALE * SCALE; k++)
            sum += corner[(i / WIDTH * SCALE + k / SCALE) * LARGE_WIDTH + i % WIDTH * SCALE + k % SCALE];
        frame[i] = (uint8_t)((sum + SCALE * SCALE / 2) / (SCALE * SCALE));
    }
}

/* A block at the edge may have no match. */
static void assert_found(struct workload *work, int x, int y)
{
    reduce(x, y, work->args[0].data);
    uint8_t *outputs = compute(runners[DEFAULT_ENGINE], work);
    int16_t vectors[DOWN][ACROSS][2];
    memcpy(vectors, outputs + workload_output_size(work) - sizeof vectors, sizeof vectors);
    free(outputs);
    for (int row = 1; row < DOWN - 1; row++)
        for (int column = 1; column < ACROSS - 1; column++)
            if (vectors[row][column][0] != x || vectors[row][column][1] != y)
                fail_msg("block (%d, %d) has the vector (%d, %d), not (%d, %d)", column, row,
                         vectors[row][column][0], vectors[row][column][1], x, y);
}

/* The kernel takes its path from the host, and starts in the middle of a window of 12 by 4 units. */
static void search_everywhere(uint8_t *control)
{
    enum {
        COLUMNS = 12,
        UNITS = 1 + 4 * COLUMNS,
        TO_THE_CORNER = 0xEA,
        RIGHT = 0x01,
        LEFT = 0x0F,
        NEXT_ROW = 0x10
    };
    control[0] = TO_THE_CORNER;
    for (int i = 1; i < UNITS; i++)
        control[i] = i % COLUMNS == 0 ? NEXT_ROW : i / COLUMNS % 2 ? LEFT : RIGHT;
    control[56] = control[57] = UNITS;
}

static void known_shifts_are_found(void **state)
{
    corpus_require();
    shell_require("ffmpeg");
    shell("ffmpeg -v error -y -i '" PICTURE "' -vf format=gray,crop=%d:%d:0:0,scale=%d:%d:flags=lanczos "
          "-f rawvideo large",
          LARGE_WIDTH / SCALE, LARGE_HEIGHT / SCALE, LARGE_WIDTH, LARGE_HEIGHT);
    assert_true(file_load("large", SIZE_MAX, &large, &(struct error){0}));
    struct workload work;
    workload_make(workload_find("MeP16_1MV_MRE"), WIDTH, HEIGHT, &work);
    reduce(0, 0, work.args[1].data);
    search_everywhere(work.args[3].data);
    /* Each of the 16 phases, at up to 7 pixels. */
    for (int phase = 0; phase < 16; phase++) {
        int x = phase % 4 + 4 * (phase * 5 % 14 - 7), y = phase / 4 + 4 * (phase * 3 % 7 - 3);
        assert_found(&work, x, y);
    }
    workload_release(&work);
    file_release(&large);
}

static bool is_default_platform(const struct CMUnitTest *test)
{
    return gen->ver == 9 || getenv("CM_TEST_FULL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(known_shifts_are_found, folder_enter, folder_leave),
    };
    return run_on_platforms(tests, ARRAY_SIZE(tests), is_default_platform);
}
