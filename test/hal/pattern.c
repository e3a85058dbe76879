#include "hal/pattern.h"
#include "hal/orders.h"
#include "support/test.h"

enum { MAX_SIDE = 20 };

static void assert_order(struct pattern pattern)
{
    int want[MAX_SIDE * MAX_SIDE];
    pattern_order(&pattern, want);
    struct hal_ordered_position *got =
        hal_space_order(&(struct hal_space){.width = (uint32_t)pattern.width,
                                            .height = (uint32_t)pattern.height,
                                            .dependency = (enum hal_dependency)pattern.number,
                                            .order_26zi = (enum hal_26zi_order)pattern.order,
                                            .block_width_26zi = (uint32_t)pattern.block_width,
                                            .block_height_26zi = (uint32_t)pattern.block_height});
    for (int i = 0; i < pattern.width * pattern.height; i++)
        if (got[i].at.y * pattern.width + got[i].at.x != want[i])
            fail_msg("pattern %d, %dx%d: thread %d starts at (%u, %u)", pattern.number, pattern.width,
                     pattern.height, i, got[i].at.x, got[i].at.y);
    free(got);
}

static void the_26z_order_is_intels(void **state)
{
    static const int starts[4][4] = {{0, 1, 5, 6}, {2, 3, 7, 9}, {4, 8, 12, 13}, {10, 11, 14, 15}};
    struct hal_ordered_position *order =
        hal_space_order(&(struct hal_space){.width = 4, .height = 4, .dependency = HAL_DEPENDENCY_26Z});
    for (int i = 0; i < 16; i++)
        assert_int_equal(starts[order[i].at.y][order[i].at.x], i);
    free(order);
}

static void every_pattern_has_its_order_at_every_size(void **state)
{
    for (int number = 0; number < PATTERN_26ZI; number++) {
        int step = number == PATTERN_26Z ? 2 : 1;
        for (int width = step; width <= MAX_SIDE; width += step)
            for (int height = step; height <= MAX_SIDE; height += step)
                assert_order((struct pattern){number, width, height});
    }
}

static void the_26zi_orders_hold_for_any_block_even_one_wide(void **state)
{
    static const int blocks[][2] = {{16, 8}, {4, 4}, {3, 5}, {1, 1}, {32, 2}};
    for (int order = 0; order < HAL_26ZI_ORDER_COUNT; order++)
        for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
            for (int side = 1; side <= MAX_SIDE; side++)
                assert_order((struct pattern){PATTERN_26ZI, side, side * 7 % MAX_SIDE + 1, order,
                                              blocks[i][0], blocks[i][1]});
}

static void every_pattern_has_its_vectors(void **state)
{
    for (int number = 0; number < PATTERN_COUNT; number++) {
        const struct hal_vectors *got =
            hal_space_vectors(&(struct hal_space){.dependency = (enum hal_dependency)number});
        const struct neighbours *want = &pattern_neighbours[number];
        assert_int_equal(got->count, want->count);
        for (int i = 0; i < want->count; i++)
            assert_true(got->at[i].x == want->at[i][0] && got->at[i].y == want->at[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_26z_order_is_intels),
        cmocka_unit_test(every_pattern_has_its_order_at_every_size),
        cmocka_unit_test(the_26zi_orders_hold_for_any_block_even_one_wide),
        cmocka_unit_test(every_pattern_has_its_vectors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
