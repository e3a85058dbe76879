#include "support/random.h"
#include "support/rig.h"

#include <stdlib.h>

static uint64_t seed = 1;

static struct cm_surface_info info_of(cm_surface *surface)
{
    struct cm_surface_info info = {.struct_size = sizeof info};
    assert_ok(cm_surface_get_info(surface, &info));
    return info;
}

static uint8_t *noise(size_t size)
{
    uint8_t *bytes = test_malloc(size);
    random_fill(&seed, bytes, size);
    return bytes;
}

static void expect_contents(cm_surface *surface, const void *expected, size_t size)
{
    uint8_t *actual = test_malloc(size);
    assert_ok(cm_surface_read(surface, actual, size, NULL));
    assert_memory_equal(actual, expected, size);
    test_free(actual);
}

static void formats_have_their_sizes(void **state)
{
    static const struct {
        const char *name;
        size_t packed, rows_in_all;
    } cases[] = {{"A8", 2048, 32},       {"yuy2", 4096, 32}, {"BGRA", 8192, 32}, {"y210", 8192, 32},
                 {"rgba32f", 32768, 32}, {"Nv12", 3072, 48}, {"p010", 6144, 48}, {"yv12", 3072, 48},
                 {"411r", 3072, 48},     {"422v", 4096, 64}, {"imc3", 3072, 64}, {"p208", 4096, 64},
                 {"444p", 6144, 96},     {"422h", 4096, 96}, {"411p", 3072, 96}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct cm_surface_info info = {.struct_size = sizeof info};
        assert_ok(cm_surface_describe(
            cm_surface_params(.width = 64, .height = 32, .format = cm_format_find(cases[i].name)), &info));
        assert_int_equal(info.packed_size, cases[i].packed);
        assert_int_equal(info.memory_size, cases[i].rows_in_all * info.planes[0].pitch);
    }
    assert_int_equal(cm_format_find("nv13"), CM_FORMAT_NONE);
    assert_null(cm_format_name(7));
}

static void bad_shapes_are_refused(void **state)
{
    static const struct {
        struct cm_surface_params params;
        cm_status status;
        const char *words;
    } cases[] = {
        {{.width = 16385, .height = 2, .format = CM_FORMAT_A8}, CM_INVALID_WIDTH, "16384"},
        {{.width = 2, .format = CM_FORMAT_A8}, CM_INVALID_HEIGHT, "from 1"},
        {{.width = 3, .height = 2, .format = CM_FORMAT_YUY2}, CM_INVALID_WIDTH, "even"},
        {{.width = 2, .height = 3, .format = CM_FORMAT_YV12}, CM_INVALID_HEIGHT, "even"},
        {{.width = 2, .height = 2, .format = 7}, CM_SURFACE_FORMAT_NOT_SUPPORTED, "0x7"},
        {{.width = 9, .height = 2, .format = CM_FORMAT_A8, .pitch = 8}, CM_INVALID_ARG_VALUE, "pitch"},
        {{.width = 2, .height = 2, .format = CM_FORMAT_A8, .tiling = 9}, CM_INVALID_ARG_VALUE, "tiling"},
        {{.type = 9}, CM_INVALID_ARG_VALUE, "type"},
        {{.type = CM_SURFACE_3D, .width = 2, .height = 2, .depth = 1, .format = CM_FORMAT_A8},
         CM_INVALID_DEPTH,
         "from 2"},
        {{.type = CM_SURFACE_3D, .format = CM_FORMAT_NV12}, CM_SURFACE_FORMAT_NOT_SUPPORTED, "nv12"},
        {{.type = CM_SURFACE_BUFFER, .size = 0x80000001}, CM_INVALID_WIDTH, "2147483648"},
        {{.type = CM_SURFACE_BUFFER, .size = 8, .memory = (void *)2048}, CM_INVALID_ARG_VALUE, "4096"},
        {{.type = CM_SURFACE_BUFFER, .size = 6, .memory = (void *)4096}, CM_INVALID_WIDTH, "multiple of 4"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct cm_surface_params params = cases[i].params;
        params.struct_size = sizeof params;
        assert_refused(cm_surface_create(device, &params, &(cm_surface *){NULL}), cases[i].status,
                       cases[i].words);
    }
}

static void every_format_survives_copies_between_tilings(void **state)
{
    uint32_t formats[128];
    size_t size = sizeof formats;
    assert_ok(cm_device_get_cap(device, CM_CAP_2D_FORMATS, &size, formats));
    for (size_t f = 0; f < size / sizeof *formats; f++) {
        assert_int_equal(cm_format_find(cm_format_name(formats[f])), formats[f]);
        cm_surface *chain[4];
        for (size_t i = 0; i < 4; i++)
            assert_ok(cm_surface_create(
                device,
                cm_surface_params(.width = 266, .height = 38, .format = formats[f], .tiling = i % 3 > 0),
                &chain[i]));
        size_t packed = info_of(chain[0]).packed_size;
        uint8_t *picture = noise(packed);
        assert_ok(cm_surface_write(chain[0], picture, packed, NULL));
        for (size_t i = 1; i < 4; i++)
            assert_ok(cm_queue_copy(queue, chain[i], chain[i - 1], NULL, NULL));
        for (size_t i = 0; i < 4; i++) {
            expect_contents(chain[i], picture, packed);
            assert_ok(cm_surface_destroy(&chain[i]));
        }
        test_free(picture);
    }
}

/* A model of a 3D surface with two bytes a pixel takes the same random boxes. */
static void boxes_touch_nothing_else(void **state)
{
    enum { WIDTH = 150, HEIGHT = 37, DEPTH = 3, STRIDE = 2 * WIDTH + 6, ROWS = HEIGHT + 2 };
    for (enum cm_tiling tiling = CM_TILING_LINEAR; tiling <= CM_TILING_Y; tiling++) {
        static uint8_t model[DEPTH][HEIGHT][2 * WIDTH], host[DEPTH][ROWS][STRIDE], back[DEPTH][ROWS][STRIDE];
        memset(model, 0, sizeof model);
        cm_surface *volume;
        assert_ok(
            cm_surface_create(device,
                              cm_surface_params(.type = CM_SURFACE_3D, .width = WIDTH, .height = HEIGHT,
                                                .depth = DEPTH, .format = CM_FORMAT_R16, .tiling = tiling),
                              &volume));
        for (int round = 0; round < 20; round++) {
            uint32_t x = random_below(&seed, WIDTH), y = random_below(&seed, HEIGHT),
                     z = random_below(&seed, DEPTH);
            const struct cm_transfer_params *box =
                cm_transfer_params(.x = x, .y = y, .z = z, .width = 1 + random_below(&seed, WIDTH - x),
                                   .height = 1 + random_below(&seed, HEIGHT - y), .stride = STRIDE,
                                   .plane_rows = ROWS);
            random_fill(&seed, host, sizeof host);
            memcpy(back, host, sizeof host);
            assert_ok(cm_surface_write(volume, host, sizeof host, box));
            for (uint32_t slice = 0; slice < DEPTH - z; slice++)
                for (uint32_t row = 0; row < box->height; row++) {
                    memcpy(&model[z + slice][y + row][2 * x], host[slice][row], 2 * box->width);
                    memset(back[slice][row], 0, 2 * box->width);
                }
            expect_contents(volume, model, sizeof model);
            assert_ok(cm_surface_read(volume, back, sizeof back, box));
            assert_memory_equal(back, host, sizeof host);
        }
    }
}

static void planes_move_alone(void **state)
{
    uint8_t v[2][4] = {{1, 2, 99, 99}, {3, 4, 99, 99}};
    cm_surface *frame = rig_image(4, 4, CM_FORMAT_I420);
    assert_ok(cm_surface_fill(frame, 0x08070605, cm_transfer_params(.planes = 1, .y = 3)));
    assert_ok(cm_surface_write(frame, v, 6, cm_transfer_params(.planes = 4, .stride = 4)));
    expect_contents(frame, (uint8_t[24]){[12] = 5, 6, 7, 8, [20] = 1, 2, 3, 4}, 24);

    assert_refused(cm_surface_write(frame, v, 5, cm_transfer_params(.planes = 4, .stride = 4)),
                   CM_INVALID_ARG_VALUE, "needs 6");
    assert_refused(cm_surface_fill(frame, 0, cm_transfer_params(.planes = 8)), CM_INVALID_ARG_VALUE, "lacks");
    assert_refused(cm_surface_fill(frame, 0, cm_transfer_params(.x = 1)), CM_INVALID_ARG_VALUE, "chroma");
    assert_refused(cm_surface_fill(frame, 0, cm_transfer_params(.y = 2, .height = 3)), CM_INVALID_ARG_VALUE,
                   "leave");
    assert_refused(cm_surface_fill(frame, 0, cm_transfer_params(.offset = 4)), CM_INVALID_ARG_VALUE,
                   "no offset");
    assert_refused(cm_surface_read(frame, NULL, 24, NULL), CM_INVALID_ARG_VALUE, "NULL");
    assert_refused(cm_queue_read(queue, frame, NULL, 24, NULL, NULL), CM_GPUCOPY_INVALID_SYSMEM, "NULL");
    assert_refused(cm_queue_copy(queue, frame, rig_image(4, 6, CM_FORMAT_I420), NULL, NULL),
                   CM_GPUCOPY_INVALID_SURFACES, "4x6");
}

static void buffers_move_in_part(void **state)
{
    char text[9] = "";
    cm_surface *buffer = rig_buffer(8), *larger = rig_buffer(10000);
    assert_ok(cm_surface_write(buffer, "abcdefghijk", CM_WHOLE_SIZE, NULL));
    assert_ok(cm_surface_write(buffer, "XYZ", 2, cm_transfer_params(.offset = 3)));
    assert_ok(cm_queue_fill(queue, larger, 0x2E2E2E2E, NULL, NULL));
    assert_ok(cm_queue_copy(queue, larger, buffer, cm_transfer_params(.offset = 1, .width = 5), NULL));
    assert_ok(cm_queue_read(queue, larger, text, 8, NULL, NULL));
    assert_ok(cm_queue_copy_memory(queue, text + 7, "!", 1, NULL, NULL));
    assert_ok(cm_queue_finish(queue, CM_FOREVER));
    assert_string_equal(text, ".bcXYf.!");
    assert_int_equal(rig_stats().copies, 4);
    assert_int_equal(rig_stats().copied_bytes, 8 + 2 + 5 + 8);
    assert_int_equal(rig_dword(larger, 2499), 0x2E2E2E2E);
    assert_refused(cm_surface_read(buffer, text, 1, cm_transfer_params(.offset = 9)), CM_INVALID_ARG_VALUE,
                   "offset 9");
    assert_refused(cm_surface_read(buffer, text, 1, cm_transfer_params(.x = 4)), CM_INVALID_ARG_VALUE,
                   "not a box");
}

static void user_memory_is_used_in_place(void **state)
{
    static _Alignas(4096) uint32_t memory[2][1024];
    cm_surface *buffer, *frame;
    assert_ok(cm_surface_create(
        device, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = 32, .memory = memory[0]), &buffer));
    cm_kernel *triple = rig_scale(buffer, buffer, 3, 0);
    for (uint32_t value = 5; value < 7; value++) {
        memory[0][7] = value;
        rig_run(triple, NULL);
        assert_int_equal(memory[0][7], 3 * value);
    }
    assert_int_equal(rig_stats().copies, 0);

    assert_ok(cm_surface_create(
        device,
        cm_surface_params(.width = 4, .height = 6, .format = CM_FORMAT_NV12, .memory = memory[1], .pitch = 8),
        &frame));
    assert_ok(cm_surface_fill(frame, 42, cm_transfer_params(.planes = 2)));
    assert_true(memory[1][10] == 0 && memory[1][12] == 42 && memory[1][13] == 0 && memory[1][16] == 42);
}

static void a_mapping_holds_back_what_conflicts(void **state)
{
    cm_surface *in = rig_buffer(32), *out = rig_buffer(32);
    uint32_t *memory;
    rig_enqueue(queue, rig_fill(in, 4), NULL);
    assert_ok(cm_surface_map(in, CM_ACCESS_READ_WRITE, (void **)&memory));
    assert_int_equal(memory[0], 4);
    cm_event *reader = rig_enqueue(queue, rig_scale(in, out, 10, 0), NULL);
    assert_int_equal(cm_event_wait(reader, 5), CM_EXCEED_MAX_TIMEOUT);
    assert_refused(cm_surface_map(in, CM_ACCESS_READ, (void **)&memory), CM_SURFACE_IN_USE, "mapped already");
    assert_refused(cm_surface_fill(in, 0, NULL), CM_SURFACE_IN_USE, "unmap it first");
    memory[0] = 6;
    assert_ok(cm_surface_unmap(in));
    assert_int_equal(rig_dword(out, 0), 60);
    assert_refused(cm_surface_unmap(in), CM_FAILURE, "not mapped");
    assert_refused(cm_surface_map(in, 0, (void **)&memory), CM_INVALID_ARG_VALUE, "access");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_have_their_sizes),
        rig_test(bad_shapes_are_refused),
        rig_test(every_format_survives_copies_between_tilings),
        rig_test(boxes_touch_nothing_else),
        rig_test(planes_move_alone),
        rig_test(buffers_move_in_part),
        rig_test(user_memory_is_used_in_place),
        rig_test(a_mapping_holds_back_what_conflicts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
