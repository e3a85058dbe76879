/* Copies to another position, and between buffers and images, against plain loops. */
#include "support/rig.h"
#include "util/macros.h"

enum { WIDTH = 200, HEIGHT = 40, NV12_BYTES = WIDTH * HEIGHT * 3 / 2 };

/* An NV12 frame on the host: chroma has half the rows, and as many bytes in each. */
struct frame {
    uint8_t rows[HEIGHT * 3 / 2][WIDTH];
};

static cm_surface *create_filled(const struct cm_surface_params *params, void *bytes, size_t size,
                                 size_t seed)
{
    cm_surface *surface;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)(i * 7 + i / 251 + seed);
    assert_ok(cm_surface_create(device, params, &surface) || cm_surface_write(surface, bytes, size, NULL));
    return surface;
}

static cm_surface *create_frame(struct frame *frame, enum cm_tiling tiling, size_t seed)
{
    return create_filled(
        cm_surface_params(.width = WIDTH, .height = HEIGHT, .format = CM_FORMAT_NV12, .tiling = tiling),
        frame, sizeof *frame, seed);
}

static cm_surface *create_buffer(uint8_t *bytes, size_t size, size_t seed)
{
    return create_filled(cm_surface_params(.type = CM_SURFACE_BUFFER, .size = size), bytes, size, seed);
}

static void assert_holds(cm_surface *surface, const void *expected, size_t size)
{
    uint8_t bytes[NV12_BYTES];
    assert_ok(cm_surface_read(surface, bytes, size, NULL));
    assert_memory_equal(bytes, expected, size);
}

/* Row `row` of a box of `height` whose corner is in row `y`, counting on through its chroma. */
static uint8_t *row_of(struct frame *frame, size_t y, size_t height, size_t row)
{
    return frame->rows[row < height ? y + row : HEIGHT + y / 2 + row - height];
}

static void a_box_moves_between_images_of_any_tiling(void **state)
{
    for (int tilings = 0; tilings < 4; tilings++) {
        struct frame from, to;
        cm_surface *source = create_frame(&from, tilings % 2, 1), *target = create_frame(&to, tilings / 2, 2);
        assert_ok(cm_queue_copy_at(queue, target, cm_position(.x = 30, .y = 26), source,
                                   cm_transfer_params(.x = 60, .y = 4, .height = 10), NULL));
        for (size_t row = 0; row < 15; row++)
            memcpy(row_of(&to, 26, 10, row) + 30, row_of(&from, 4, 10, row) + 60, WIDTH - 60);
        assert_holds(target, &to, sizeof to);
    }
}

static void a_box_goes_to_a_buffer_and_back(void **state)
{
    enum { OFFSET = 5, STRIDE = 150, PLANE_ROWS = 12 };
    for (int tiling = 0; tiling < 2; tiling++) {
        struct frame frame;
        uint8_t bytes[4000];
        cm_surface *image = create_frame(&frame, tiling, 1), *buffer = create_buffer(bytes, sizeof bytes, 2);
#define BOX .width = 140, .height = 10, .stride = STRIDE, .plane_rows = PLANE_ROWS
        assert_ok(cm_queue_copy_at(queue, buffer, cm_position(.offset = OFFSET), image,
                                   cm_transfer_params(BOX, .x = 2, .y = 4), NULL));
        assert_ok(cm_queue_copy_at(queue, image, cm_position(.x = 50, .y = 28), buffer,
                                   cm_transfer_params(BOX, .offset = OFFSET), NULL));
        for (size_t row = 0; row < 15; row++) {
            uint8_t *in_buffer = bytes + OFFSET + (row < 10 ? row : PLANE_ROWS + row - 10) * STRIDE;
            memcpy(in_buffer, row_of(&frame, 4, 10, row) + 2, 140);
            memcpy(row_of(&frame, 28, 10, row) + 50, in_buffer, 140);
        }
        assert_holds(buffer, bytes, sizeof bytes);
        assert_holds(image, &frame, sizeof frame);
    }
}

static void slices_move_within_a_volume_and_to_other_kinds(void **state)
{
    uint8_t volume[4][3][8], bytes[2 * sizeof *volume];
    cm_surface *image = rig_image(8, 3, CM_FORMAT_R8), *buffer = rig_buffer(sizeof bytes);
    cm_surface *surface = create_filled(
        cm_surface_params(.type = CM_SURFACE_3D, .width = 8, .height = 3, .depth = 4, .format = CM_FORMAT_R8),
        volume, sizeof volume, 1);
    assert_ok(cm_queue_copy_at(queue, buffer, NULL, surface, cm_transfer_params(.z = 2), NULL));
    assert_holds(buffer, volume[2], sizeof bytes);
    assert_ok(cm_queue_copy_at(queue, image, NULL, surface, cm_transfer_params(.z = 3), NULL));
    assert_holds(image, volume[3], sizeof *volume);
    assert_ok(
        cm_queue_copy_at(queue, surface, cm_position(.z = 2), surface, cm_transfer_params(.depth = 2), NULL));
    memcpy(volume[2], volume[0], sizeof bytes);
    assert_holds(surface, volume, sizeof volume);
}

static void a_range_moves_within_a_buffer(void **state)
{
    uint8_t bytes[100];
    cm_surface *buffer = create_buffer(bytes, sizeof bytes, 1);
    assert_ok(cm_queue_copy_at(queue, buffer, cm_position(.offset = 33), buffer,
                               cm_transfer_params(.offset = 3, .width = 30), NULL));
    memcpy(bytes + 33, bytes + 3, 30);
    assert_holds(buffer, bytes, sizeof bytes);
}

static void what_does_not_fit_is_refused(void **state)
{
    cm_surface *frame = rig_image(WIDTH, HEIGHT, CM_FORMAT_NV12), *packed = rig_image(8, 8, CM_FORMAT_YUY2),
               *buffer = rig_buffer(NV12_BYTES);
    const struct {
        cm_surface *to;
        struct cm_position *position;
        cm_surface *from;
        struct cm_transfer_params *params;
        const char *words;
    } cases[] = {
        {buffer, cm_position(.offset = 1), frame, NULL, "needs at least 12001"},
        {buffer, cm_position(.offset = SIZE_MAX), frame, NULL, "the buffer has"},
        {frame, NULL, buffer, cm_transfer_params(.stride = WIDTH + 1), "the buffer has"},
        {buffer, cm_position(.x = 2), frame, NULL, "is an offset"},
        {frame, NULL, buffer, cm_transfer_params(.y = 2), "is an offset"},
        {frame, cm_position(.offset = 4), buffer, NULL, "has no offset"},
        {frame, cm_position(.x = 2), frame, NULL, "leave a surface"},
        {frame, cm_position(.x = 101), frame, cm_transfer_params(.width = 2), "chroma"},
        {packed, cm_position(.x = 5), packed, cm_transfer_params(.width = 2), "swap U and V"},
        {frame, cm_position(.x = 2, .y = 2), frame, cm_transfer_params(.width = 4, .height = 4), "overlap"},
        {buffer, cm_position(.offset = 7), buffer, cm_transfer_params(.width = 8), "overlap"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_refused(
            cm_queue_copy_at(queue, cases[i].to, cases[i].position, cases[i].from, cases[i].params, NULL),
            CM_INVALID_ARG_VALUE, cases[i].words);
    assert_refused(cm_queue_copy_at(queue, frame, NULL, packed, NULL, NULL), CM_GPUCOPY_INVALID_SURFACES,
                   "yuy2 to nv12");
    assert_int_equal(rig_stats().copies, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_box_moves_between_images_of_any_tiling),
        rig_test(a_box_goes_to_a_buffer_and_back),
        rig_test(slices_move_within_a_volume_and_to_other_kinds),
        rig_test(a_range_moves_within_a_buffer),
        rig_test(what_does_not_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
