#include "support/engines.h"
#include "support/rig.h"

static void each_table_holds_what_it_promises(void **state)
{
    static _Alignas(4096) uint8_t memory[4096];
    const struct {
        const struct cm_surface_params *params;
        int capacity;
    } tables[] = {
        {cm_surface_params(.type = CM_SURFACE_BUFFER, .size = 4), 256},
        {cm_surface_params(.width = 4, .height = 4, .format = CM_FORMAT_A8), 256},
        {cm_surface_params(.width = 4, .height = 4, .format = CM_FORMAT_A8, .memory = memory), 512},
        {cm_surface_params(.type = CM_SURFACE_3D, .width = 4, .height = 4, .depth = 2,
                           .format = CM_FORMAT_A8),
         64},
    };
    assert_ok(cm_device_enable_print(device, 0));
    for (size_t t = 0; t < sizeof tables / sizeof *tables; t++) {
        cm_surface *surface;
        for (int i = 0; i < tables[t].capacity; i++)
            assert_ok(cm_surface_create(device, tables[t].params, &surface));
        assert_refused(cm_surface_create(device, tables[t].params, &surface), CM_EXCEED_SURFACE_AMOUNT,
                       "at most");
        assert_ok(cm_surface_destroy(&surface));
        assert_ok(cm_surface_create(device, tables[t].params, &surface));
    }
    assert_int_equal(rig_stats().surfaces_live, 1088);
    assert_int_equal(rig_stats().surfaces_created, 1092);
}

static void a_parameter_sets_the_size_of_the_tables(void **state)
{
    rig_open(cm_device_params(.max_surfaces = 1100));
    const enum cm_cap caps[] = {CM_CAP_BUFFERS, CM_CAP_2D_SURFACES, CM_CAP_2D_USER_SURFACES,
                                CM_CAP_3D_SURFACES};
    for (size_t i = 0; i < sizeof caps / sizeof *caps; i++) {
        uint32_t value;
        assert_ok(cm_device_get_cap(device, caps[i], &(size_t){sizeof value}, &value));
        assert_int_equal(value, 1100);
    }
    cm_surface *surface = NULL;
    for (int i = 0; i < 1100; i++)
        surface = rig_buffer(16);
    rig_run(rig_fill(surface, 3), NULL);
    assert_int_equal(rig_dword(surface, 0), 3);
    assert_refused(cm_buffer_create(device, 16, &surface), CM_EXCEED_SURFACE_AMOUNT, "at most 1100 buffers");

    /* Numbered without a gap, the second table would begin with the null index. */
    rig_open(cm_device_params(.max_surfaces = CM_INDEX_NULL - 1));
    struct cm_index *index;
    cm_surface *found;
    surface = rig_image(4, 4, CM_FORMAT_A8);
    assert_ok(cm_surface_get_index(surface, &index) ||
              cm_device_find_surface(device, &(struct cm_index){.value = index->value}, &found));
    assert_ptr_equal(found, surface);

    cm_device *other;
    assert_refused(cm_device_create(cm_device_params(.max_surfaces = 65537), &other), CM_INVALID_ARG_VALUE,
                   "the limit is 65536");
}

static void a_surface_in_use_outlives_its_handle(void **state)
{
    cm_surface *in = rig_buffer(32), *out = rig_buffer(32);
    cm_event *blocker = rig_user_event();
    assert_ok(cm_surface_fill(in, 21, NULL));
    cm_event *task = rig_enqueue(queue, rig_scale(in, out, 2, 0), blocker);
    assert_ok(cm_surface_destroy(&in));
    assert_int_equal(rig_stats().surfaces_live, 2);
    assert_ok(cm_event_set_result(blocker, CM_SUCCESS));
    assert_ok(cm_event_wait(task, CM_FOREVER));
    assert_int_equal(rig_stats().surfaces_live, 1);
    assert_int_equal(rig_dword(out, 7), 42);
}

static void a_full_table_waits_only_for_what_can_end(void **state)
{
    rig_open(cm_device_params(.timeout_ms = 100));
    cm_surface *victim = NULL;
    for (int i = 0; i < 256; i++)
        victim = rig_buffer(16);
    cm_event *blocker = rig_user_event();
    rig_enqueue(queue, rig_endless(), blocker);
    cm_event *user = rig_enqueue(queue, rig_fill(victim, 1), NULL);
    assert_ok(cm_surface_destroy(&victim));
    assert_int_equal(cm_buffer_create(device, 16, &victim), CM_EXCEED_SURFACE_AMOUNT);

    assert_ok(cm_event_set_result(blocker, CM_SUCCESS));
    assert_ok(cm_buffer_create(device, 16, &victim));
    assert_int_equal(rig_state(user), CM_EVENT_FINISHED);
    assert_int_equal(rig_stats().surfaces_collected, 1);
}

static void release(cm_surface *surface, uint32_t mark)
{
    assert_ok(cm_surface_fill(surface, mark, NULL));
    assert_ok(cm_surface_destroy(&surface));
}

/* What the first pixel of a new surface holds: the mark of the one that it reuses. */
static uint32_t mark_of(uint32_t width, uint32_t height, enum cm_format format)
{
    uint32_t mark;
    cm_surface *surface = rig_image(width, height, format);
    struct cm_surface_info info = {.struct_size = sizeof info};
    assert_ok(cm_surface_get_info(surface, &info));
    assert_true(info.width == width && info.height == height);
    assert_ok(cm_surface_read(surface, &mark, sizeof mark, cm_transfer_params(.width = 1, .height = 1)));
    return mark;
}

static void the_smallest_kept_surface_that_fits_is_reused(void **state)
{
    release(rig_image(256, 256, CM_FORMAT_BGRA8), 1);
    assert_int_equal(mark_of(256, 256, CM_FORMAT_BGRA8), 0);

    rig_open(cm_device_params(.reuse_surfaces = true));
    cm_surface *large = rig_image(256, 300, CM_FORMAT_BGRA8), *small = rig_image(256, 256, CM_FORMAT_BGRA8);
    release(large, 1);
    release(small, 2);
    assert_int_equal(mark_of(256, 256, CM_FORMAT_RGBA8), 0);
    assert_int_equal(mark_of(257, 200, CM_FORMAT_BGRA8), 0);
    assert_int_equal(mark_of(256, 160, CM_FORMAT_BGRA8), 0);
    assert_int_equal(mark_of(250, 250, CM_FORMAT_BGRA8), 2);
    assert_int_equal(mark_of(250, 250, CM_FORMAT_BGRA8), 1);
    assert_int_equal(rig_stats().surfaces_reused, 2);
    assert_int_equal(rig_stats().surfaces_created, 5);
}

static void kept_surfaces_are_collected(void **state)
{
    rig_open(cm_device_params(.reuse_surfaces = true));
    for (uint32_t i = 0; i < 257; i++)
        release(rig_image(1, i + 1, CM_FORMAT_A8), 0);
    assert_int_equal(rig_stats().surfaces_collected, 256);
    assert_int_equal(rig_stats().surfaces_live, 1);
}

static void aliases_show_parts_of_a_buffer(void **state)
{
    cm_surface *buffer = rig_buffer(128), *low, *high;
    assert_ok(cm_surface_create_alias(buffer, cm_view_params(.offset = 32, .size = 16), &low));
    assert_ok(cm_surface_create_alias(low, cm_view_params(.offset = 96, .uncached = true), &high));
    assert_ok(cm_surface_fill(buffer, 5, NULL));
    rig_run(rig_scale(high, low, 3, 0), NULL);
    for (size_t i = 0; i < 32; i++)
        assert_int_equal(rig_dword(buffer, i), i >= 8 && i < 12 ? 15 : 5);

    assert_refused(cm_surface_set_view(low, cm_view_params(.offset = 8)), CM_INVALID_ARG_VALUE,
                   "multiple of 16");
    assert_refused(cm_surface_set_view(low, cm_view_params(.offset = 112, .size = 17)), CM_INVALID_ARG_VALUE,
                   "leaves");
    assert_refused(cm_surface_set_view(low, cm_view_params(.width = 16)), CM_INVALID_ARG_VALUE,
                   "only an offset");
    for (int i = 2; i < 10; i++)
        assert_ok(cm_surface_create_alias(buffer, NULL, &high));
    assert_refused(cm_surface_create_alias(buffer, NULL, &high), CM_EXCEED_MAX_NUM_BUFFER_ALIASES, "10");
    assert_ok(cm_surface_destroy(&low));
    assert_ok(cm_surface_create_alias(buffer, NULL, &low));
    assert_ok(cm_surface_destroy(&buffer));
    assert_int_equal(cm_surface_destroy(&low), CM_INVALID_HANDLE);
    assert_int_equal(rig_stats().surfaces_live, 0);
}

static void views_show_planes_rectangles_and_fields(void **state)
{
    enum { WIDTH = 256, HEIGHT = 128 };
    static uint8_t picture[HEIGHT * 3 / 2][WIDTH];
    for (size_t i = 0; i < sizeof picture; i++)
        picture[i / WIDTH][i % WIDTH] = (uint8_t)(i / WIDTH + 3 * i + i % WIDTH / 128);
    const struct {
        const struct cm_view_params *view;
        uint32_t seen[3]; /* width, height, and the pixel at (1, 1) */
    } cases[] = {
        {cm_view_params(.plane = 1), {WIDTH, HEIGHT, picture[1][1]}},
        {cm_view_params(.plane = 2), {WIDTH / 2, HEIGHT / 2, picture[HEIGHT + 1][2]}},
        {cm_view_params(.plane = 2, .y = 32, .width = 9), {9, 32, picture[HEIGHT + 33][2]}},
        {cm_view_params(.plane = 1, .x = 128), {128, HEIGHT, picture[1][129]}},
        {cm_view_params(.plane = 2, .x = 64, .y = 32), {64, 32, picture[HEIGHT + 33][130]}},
        {cm_view_params(.plane = 1, .format = CM_FORMAT_RGBA8), {WIDTH / 4, HEIGHT, picture[1][4]}},
        {cm_view_params(.plane = 1, .field = CM_FIELD_BOTTOM), {WIDTH, HEIGHT / 2, picture[3][1]}},
        {NULL, {WIDTH, HEIGHT, picture[HEIGHT][1]}}, /* red is V */
        {cm_view_params(.format = CM_FORMAT_R8, .height = 192), {WIDTH, 192, picture[1][1]}},
    };
    cm_kernel *look = rig_opencl_kernel("kernel void look(read_only image2d_t in, global uint *out) {"
                                        "  out[0] = get_image_width(in); out[1] = get_image_height(in);"
                                        "  out[2] = rint(255 * read_imagef(in, (int2)(1, 1)).x); }");
    cm_surface *out = rig_buffer(12), *frame;
    assert_ok(cm_kernel_set_surface(look, 1, out));
    for (enum cm_tiling tiling = CM_TILING_LINEAR; tiling <= CM_TILING_Y; tiling++) {
        assert_ok(cm_surface_create(
            device,
            cm_surface_params(.width = WIDTH, .height = HEIGHT, .format = CM_FORMAT_NV12, .tiling = tiling),
            &frame));
        assert_ok(cm_surface_write(frame, picture, sizeof picture, NULL));
        assert_ok(cm_kernel_set_surface(look, 0, frame));
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            assert_ok(cm_surface_set_view(frame, cases[i].view));
            rig_run(look, cm_space_params(.groups = {1}, .group_size = {1}));
            for (size_t j = 0; j < 3; j++)
                assert_int_equal(rig_dword(out, j), cases[i].seen[j]);
        }
    }
    assert_refused(cm_surface_set_view(frame, cm_view_params(.x = 16)), CM_INVALID_ARG_VALUE,
                   "inside a tile");
    assert_refused(cm_surface_set_view(frame, cm_view_params(.x = WIDTH)), CM_INVALID_ARG_VALUE, "outside");
    assert_refused(cm_surface_set_view(frame, cm_view_params(.x = 128, .width = 130)), CM_INVALID_ARG_VALUE,
                   "last column");
    assert_refused(cm_surface_set_view(frame, cm_view_params(.height = 200)), CM_INVALID_ARG_VALUE,
                   "the memory has");
    assert_refused(cm_surface_set_view(frame, cm_view_params(.plane = 3)), CM_INVALID_ARG_VALUE,
                   "no plane 3");
    assert_refused(cm_surface_set_view(frame, cm_view_params(.offset = 4096)), CM_INVALID_ARG_VALUE,
                   "in pixels");
}

static void a_deep_frames_planes_have_16_bit_channels(void **state)
{
    const uint16_t frame_words[] = {1, 2, 3, 4, 50000, 60000};
    cm_kernel *look = rig_opencl_kernel("kernel void look(read_only image2d_t in, global uint2 *out) {"
                                        "  *out = convert_uint2_rte(65535 * read_imagef(in, (int2)0).xy); }");
    cm_surface *frame = rig_image(2, 2, CM_FORMAT_P010), *out = rig_buffer(8);
    const struct cm_space_params *one_item = cm_space_params(.groups = {1}, .group_size = {1});
    assert_ok(cm_surface_write(frame, frame_words, sizeof frame_words, NULL) ||
              cm_kernel_put_surface(look, frame) || cm_kernel_put_surface(look, out));
    assert_refused(cm_queue_launch(queue, look, one_item, NULL), CM_SURFACE_FORMAT_NOT_SUPPORTED,
                   "each plane");
    for (uint32_t plane = 1; plane <= 2; plane++) {
        assert_ok(cm_surface_set_view(frame, cm_view_params(.plane = plane)));
        rig_run(look, one_item);
        assert_int_equal(rig_dword(out, 0), plane == 1 ? 1 : 50000);
        assert_int_equal(rig_dword(out, 1), plane == 1 ? 0 : 60000);
    }
}

static void blocks_reach_the_last_tile_through_a_view(void **state)
{
    enum { WIDTH = 256, HEIGHT = 64 };
    static uint8_t seen[HEIGHT][WIDTH];
    for (size_t engine = 0; engine < CPU_ENGINE_COUNT; engine++) {
        rig_open(cm_device_params(.engine = cpu_engines[engine]));
        cm_surface *ones = rig_image(WIDTH, HEIGHT, CM_FORMAT_A8), *tiled;
        cm_kernel *copy = rig_kernel("blocks");
        assert_ok(cm_surface_create(device,
                                    cm_surface_params(.width = WIDTH, .height = HEIGHT,
                                                      .format = CM_FORMAT_A8, .tiling = CM_TILING_Y),
                                    &tiled));
        assert_ok(cm_surface_set_view(tiled, cm_view_params(.x = 128, .y = 32)));
        assert_ok(cm_surface_fill(ones, 0x01010101, NULL) || cm_kernel_put_surface(copy, ones) ||
                  cm_kernel_put_surface(copy, tiled));
        rig_put(copy, 0);
        rig_run(copy, cm_space_params(.width = WIDTH / 16, .height = HEIGHT / 4));
        assert_ok(cm_surface_read(tiled, seen, sizeof seen, NULL));
        for (size_t y = 0; y < HEIGHT; y++)
            for (size_t x = 0; x < WIDTH; x++)
                assert_int_equal(seen[y][x], x >= 128 && y >= 32);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(each_table_holds_what_it_promises),
        rig_test(a_parameter_sets_the_size_of_the_tables),
        rig_test(a_surface_in_use_outlives_its_handle),
        rig_test(a_full_table_waits_only_for_what_can_end),
        rig_test(the_smallest_kept_surface_that_fits_is_reused),
        rig_test(kept_surfaces_are_collected),
        rig_test(aliases_show_parts_of_a_buffer),
        rig_test(views_show_planes_rectangles_and_fields),
        rig_test(a_deep_frames_planes_have_16_bit_channels),
        rig_test(blocks_reach_the_last_tile_through_a_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
