#include "gen/tiling.h"
#include "support/random.h"
#include "support/test.h"

enum { PITCH = 1024, ROWS = 64, BYTES = PITCH * ROWS };

/* Walks memory in order, tile by tile, and notes where each byte of the picture lies. */
static void map_bytes(uint32_t places[ROWS][PITCH], int tile_width, int tile_rows, int column_width)
{
    uint32_t next = 0;
    for (int top = 0; top < ROWS; top += tile_rows)
        for (int left = 0; left < PITCH; left += tile_width)
            for (int column = left; column < left + tile_width; column += column_width)
                for (int y = top; y < top + tile_rows; y++)
                    for (int x = column; x < column + column_width; x++)
                        places[y][x] = next++;
}

static void check_copies(enum gen_tiling tiling, int tile_width, int tile_rows, int column_width)
{
    static uint32_t places[ROWS][PITCH];
    static uint8_t tiled[BYTES], expected[BYTES], rows[BYTES], back[BYTES];
    uint64_t seed = tiling;
    map_bytes(places, tile_width, tile_rows, column_width);
    memcpy(expected, tiled, BYTES);
    for (int round = 0; round < 60; round++) {
        struct gen_tiled_rect rect = {tiled, tiling, PITCH, round ? random_below(&seed, PITCH) : 0,
                                      random_below(&seed, ROWS)};
        rect.width_bytes = round ? random_below(&seed, PITCH - rect.x_bytes + 1) : PITCH;
        rect.rows = random_below(&seed, ROWS - rect.y + 1);
        random_fill(&seed, rows, (size_t)rect.rows * PITCH);
        gen_tiled_write(&rect, rows, PITCH);
        gen_tiled_read(&rect, back, rect.width_bytes);
        for (size_t y = 0; y < rect.rows; y++) {
            for (size_t x = 0; x < rect.width_bytes; x++)
                expected[places[rect.y + y][rect.x_bytes + x]] = rows[y * PITCH + x];
            assert_false(memcmp(back + y * rect.width_bytes, rows + y * PITCH, rect.width_bytes));
        }
        assert_false(memcmp(tiled, expected, BYTES));
    }
}

static void linear_rows_follow_each_other(void **state)
{
    check_copies(GEN_TILING_LINEAR, PITCH, 1, PITCH);
}

static void an_x_tile_is_8_rows_of_512_bytes(void **state)
{
    check_copies(GEN_TILING_X, 512, 8, 512);
}

static void a_y_tile_is_columns_of_32_rows_by_16_bytes(void **state)
{
    check_copies(GEN_TILING_Y, 128, 32, 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linear_rows_follow_each_other),
        cmocka_unit_test(an_x_tile_is_8_rows_of_512_bytes),
        cmocka_unit_test(a_y_tile_is_columns_of_32_rows_by_16_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
