/* cm_wait and cm_signal, on the hardware's scoreboard and on the software one. */
#include "compiler/cm/harness.h"

enum { WIDTH = 14, HEIGHT = 10, CELL_DWORDS = 4 };

/* The neighbours that the kernel reads: all of the pattern's, or those that always come earlier. */
static const struct pattern {
    enum cm_dependency dependency;
    int32_t count;
    struct cm_point neighbours[8];
    bool is_own; /* they are the space's vectors */
} patterns[] = {
    {CM_DEPEND_NONE},
    {CM_DEPEND_WAVEFRONT, 3, {{-1, 0}, {-1, -1}, {0, -1}}},
    {CM_DEPEND_WAVEFRONT26, 4, {{-1, 0}, {-1, -1}, {0, -1}, {1, -1}}},
    {CM_DEPEND_VERTICAL, 1, {{-1, 0}}},
    {CM_DEPEND_HORIZONTAL, 1, {{0, -1}}},
    {CM_DEPEND_WAVEFRONT26Z, 3, {{-1, 0}, {-1, -1}, {0, -1}}},
    {CM_DEPEND_WAVEFRONT,
     8,
     {{-1, 0}, {-2, 0}, {-3, 0}, {0, -1}, {-1, -1}, {0, -2}, {-4, -3}, {-8, -1}},
     true},
};

static void expect_cells(const struct pattern *pattern, uint32_t cells[HEIGHT][WIDTH])
{
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            uint32_t hash = (uint32_t)(y * WIDTH + x + 1);
            for (int i = 0; i < pattern->count; i++) {
                int nx = x + pattern->neighbours[i].x, ny = y + pattern->neighbours[i].y;
                hash = hash * 31 + (nx >= 0 && nx < WIDTH && ny >= 0 ? cells[ny][nx] : 0);
            }
            cells[y][x] = (x + 2 * y) % 11 == 5 ? 0 : hash;
        }
}

static cm_status run_pattern(cm_device *device, cm_kernel *kernel, const struct pattern *pattern,
                             uint32_t cells[HEIGHT][WIDTH][CELL_DWORDS])
{
    const size_t size = sizeof(uint32_t[HEIGHT][WIDTH][CELL_DWORDS]);
    int32_t width = WIDTH, dx[8], dy[8];
    for (int i = 0; i < 8; i++) {
        dx[i] = pattern->neighbours[i].x;
        dy[i] = pattern->neighbours[i].y;
    }
    cm_surface *buffer;
    cm_space *space;
    cm_queue *queue;
    cm_event *event;
    assert_ok(cm_buffer_create(device, size, &buffer));
    assert_ok(cm_kernel_set_surface(kernel, 0, buffer));
    assert_ok(cm_kernel_set_arg(kernel, 1, sizeof width, &width));
    assert_ok(cm_kernel_set_arg(kernel, 2, sizeof pattern->count, &pattern->count));
    assert_ok(cm_kernel_set_arg(kernel, 3, sizeof dx, dx));
    assert_ok(cm_kernel_set_arg(kernel, 4, sizeof dy, dy));
    assert_ok(cm_space_create(
        device, cm_space_params(.width = WIDTH, .height = HEIGHT, .dependency = pattern->dependency),
        &space));
    if (pattern->is_own)
        assert_ok(cm_space_set_vectors(space, (uint32_t)pattern->count, pattern->neighbours));
    assert_ok(cm_kernel_set_space(kernel, space));
    assert_ok(cm_device_get_queue(device, 0, &queue));
    assert_ok(cm_queue_launch(queue, kernel, NULL, &event));
    cm_status status = cm_event_wait(event, CM_FOREVER);
    if (status == CM_SUCCESS)
        assert_ok(cm_surface_read(buffer, cells, size, NULL));
    cm_event_destroy(&event);
    cm_space_destroy(&space);
    cm_surface_destroy(&buffer);
    return status;
}

static void run_patterns(cm_device *device, cm_kernel *kernel)
{
    for (const struct pattern *pattern = patterns; pattern < patterns + ARRAY_SIZE(patterns); pattern++) {
        uint32_t got[HEIGHT][WIDTH][CELL_DWORDS], want[HEIGHT][WIDTH];
        assert_ok(run_pattern(device, kernel, pattern, got));
        expect_cells(pattern, want);
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            if (got[i / WIDTH][i % WIDTH][0] != want[i / WIDTH][i % WIDTH])
                fail_msg("pattern %td: cell (%d, %d) is wrong", pattern - patterns, i % WIDTH, i / WIDTH);
    }
}

/* Threads can happen to run in the right order. The checker accepts only an order that is guaranteed. */
static void run_checked(cm_device *device, cm_kernel *kernel)
{
    run_patterns(device, kernel);
    struct pattern too_weak = patterns[1];
    too_weak.dependency = CM_DEPEND_HORIZONTAL;
    uint32_t cells[HEIGHT][WIDTH][CELL_DWORDS];
    assert_int_not_equal(run_pattern(device, kernel, &too_weak, cells), CM_SUCCESS);
    assert_non_null(strstr(cm_last_error(), "race"));
}

static void wavefront(cm_device *device, cm_kernel *kernel)
{
    struct cm_device_info info = {.struct_size = sizeof info};
    assert_ok(cm_device_get_info(device, &info));
    run_on_new_device(cm_device_params(.name = info.name, .engine = info.engine, .jobs = 1), kernel,
                      run_patterns);
    run_on_new_device(cm_device_params(.name = info.name, .engine = info.engine, .jobs = 5), kernel,
                      run_patterns);
    if (!strcmp(info.engine, "interp"))
        run_on_new_device(cm_device_params(.name = info.name, .check = true), kernel, run_checked);
}

static void overtake(cm_device *device, cm_kernel *kernel)
{
    for (int32_t by_mask = 0; by_mask < 2; by_mask++) {
        uint32_t flags[2][CELL_DWORDS];
        cm_surface *buffer;
        assert_ok(cm_buffer_create(device, sizeof flags, &buffer));
        assert_ok(cm_kernel_set_surface(kernel, 0, buffer));
        assert_ok(cm_kernel_set_arg(kernel, 1, sizeof by_mask, &by_mask));
        launch_and_wait(device, kernel,
                        cm_space_params(.width = 2, .height = 1, .dependency = CM_DEPEND_VERTICAL));
        assert_ok(cm_surface_read(buffer, flags, sizeof flags, NULL));
        assert_int_equal(flags[1][0], 8);
        cm_surface_destroy(&buffer);
    }
}

int main(void)
{
    static const struct kernel_case cases[] = {
        {"wavefront<true>", .run = wavefront},
        {"wavefront<false>", .run = wavefront},
        {"overtake", .run = overtake, .not_on = "bdw skl"},
    };
    return run_kernel_cases("dependencies.cm", cases, ARRAY_SIZE(cases));
}
