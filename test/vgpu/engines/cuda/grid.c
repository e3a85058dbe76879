/* The launches of a schedule, read as a kernel reads them, are its groups in order. */
#include "vgpu/engines/cuda/grid.h"

#include "support/random.h"
#include "support/test.h"

enum { MAX_LINES = 40, UNLIMITED = 1 << 26 };

static const uint8_t own_data[MAX_LINES];

static void check_grid(const struct cs_schedule *schedule, uint64_t first, const struct cuda_grid *grid)
{
    uint64_t group = first;
    for (uint32_t z = 0; z < grid->depth; z++)
        for (uint32_t y = 0; y < grid->height; y++)
            for (uint32_t x = 0; x < grid->width; x++) {
                struct vgpu_span want;
                uint32_t r0[8];
                cs_schedule_span(schedule, group++, 1, &(size_t){0}, &want);
                memcpy(r0, grid->r0, sizeof r0);
                r0[1] += x * grid->x_step + y * grid->y_step;
                r0[6] += y * grid->y_rows;
                r0[7] += z;
                assert_memory_equal(r0, grid->uses_lines ? schedule->r0 : want.r0, sizeof r0);
                assert_ptr_equal(own_data + grid->own_offset, grid->uses_lines ? own_data : want.own_data);
            }
}

static unsigned count_launches(const struct cs_schedule *schedule, uint32_t max_groups, unsigned *with_lines)
{
    struct cuda_cursor cursor = {schedule, max_groups};
    struct cuda_grid grid;
    unsigned count = 0;
    for (uint64_t first = 0; cuda_next_grid(&cursor, &grid); first = cursor.group, count++) {
        assert_int_equal(cursor.group - first, (uint64_t)grid.width * grid.height * grid.depth);
        assert_in_range(cursor.group - first, 1, max_groups);
        assert_in_range(MAX(grid.height, grid.depth), 1, 65535);
        for (size_t wave = 0; wave < schedule->wave_count; wave++)
            assert_false(first < schedule->wave_ends[wave] && schedule->wave_ends[wave] < cursor.group);
        check_grid(schedule, first, &grid);
        *with_lines += grid.uses_lines;
    }
    assert_int_equal(cursor.group, schedule->groups);
    return count;
}

static void a_box_of_groups_is_one_launch_unless_it_is_too_large(void **state)
{
    static const struct {
        uint32_t width, rows, layers, max_groups, launches;
    } boxes[] = {{7, 5, 3, UNLIMITED, 1},     {7, 5, 3, 70, 2},           {7, 5, 3, 14, 9}, {7, 5, 3, 4, 30},
                 {2, 70000, 1, UNLIMITED, 2}, {1, 1, 70000, UNLIMITED, 2}};
    for (size_t i = 0; i < ARRAY_SIZE(boxes); i++) {
        const struct cs_line row = {.position = 3, .step = 1, .count = boxes[i].width};
        const struct cs_schedule schedule = {CS_ORDER_START,
                                             {[2] = 16, [6] = 9, 11},
                                             own_data,
                                             &row,
                                             1,
                                             boxes[i].rows,
                                             boxes[i].layers,
                                             (uint64_t)row.count * boxes[i].rows * boxes[i].layers};
        unsigned with_lines = 0;
        assert_int_equal(count_launches(&schedule, boxes[i].max_groups, &with_lines), boxes[i].launches);
        assert_int_equal(with_lines, 0);
    }
}

static struct cs_schedule schedule_of(struct cs_line *lines, size_t count)
{
    struct cs_schedule schedule = {CS_ORDER_START, {[2] = 16}, own_data, lines, count, 1, 1};
    for (size_t i = 0; i < count; schedule.groups += lines[i++].count)
        lines[i].first = schedule.groups;
    return schedule;
}

static void a_raster_is_one_launch_without_a_table(void **state)
{
    struct cs_line lines[MAX_LINES];
    for (uint32_t y = 0; y < MAX_LINES; y++)
        lines[y] = cs_media_line(9, (struct cs_coords){0, y}, 1, 0, 30);
    struct cs_schedule schedule = schedule_of(lines, MAX_LINES);
    unsigned with_lines = 0;
    assert_int_equal(count_launches(&schedule, UNLIMITED, &with_lines), 1);
    assert_int_equal(with_lines, 0);
}

static void random_lines_and_waves_keep_their_order(void **state)
{
    uint64_t seed = 8, ends[MAX_LINES];
    unsigned with_lines = 0, launches = 0;
    for (int round = 0; round < 1000; round++) {
        struct cs_line lines[MAX_LINES];
        uint32_t count = 1 + random_below(&seed, MAX_LINES);
        for (uint32_t y = 0; y < count; y++) {
            lines[y] = (struct cs_line){.position = y << 16, .step = 1, .count = 20};
            uint32_t *members[] = {&lines[y].position, &lines[y].step, &lines[y].count, &lines[y].own_offset,
                                   &lines[y].color};
            if (!random_below(&seed, 8))
                *members[random_below(&seed, ARRAY_SIZE(members))] = 1 + random_below(&seed, MAX_LINES - 1);
        }
        struct cs_schedule schedule = schedule_of(lines, count);
        for (uint32_t y = 0; round % 2 && y < count; y++)
            if (y == count - 1 || !random_below(&seed, 3))
                ends[schedule.wave_count++] = lines[y].first + lines[y].count;
        schedule.order = round % 2 ? CS_ORDER_WAVES : CS_ORDER_START;
        schedule.wave_ends = ends;
        launches +=
            count_launches(&schedule, round % 3 ? UNLIMITED : 1 + random_below(&seed, 100), &with_lines);
    }
    assert_in_range(with_lines, 100, launches - 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_of_groups_is_one_launch_unless_it_is_too_large),
        cmocka_unit_test(a_raster_is_one_launch_without_a_table),
        cmocka_unit_test(random_lines_and_waves_keep_their_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
