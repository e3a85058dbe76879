/* Importing and exporting dma-bufs. On the virtual GPU any file in memory is one. */
#include "hal/rig.h"
#include "support/node.h"
#include "support/qemu.h"

#include <drm_fourcc.h>
#include <pthread.h>
#include <sys/mman.h>

static struct rig rig;

static int open_rig(void **state)
{
    rig = rig_open("virtual:skl", "interp", 0);
    return 0;
}

static int close_rig(void **state)
{
    rig_close(&rig);
    return 0;
}

static int file_of(size_t size, uint8_t **memory)
{
    int fd = memfd_create("frame", 0);
    assert_int_equal(ftruncate(fd, (off_t)size), 0);
    *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return fd;
}

static void fill_with_kernel(cm_surface *buffer, uint32_t value, uint32_t threads)
{
    cm_kernel *kernel = rig_kernel(&rig, "fill");
    assert_ok(cm_kernel_put_surface(kernel, buffer));
    rig_put(kernel, value);
    rig_put(kernel, threads);
    assert_ok(cm_queue_launch(rig.queue, kernel, cm_space_params(.width = threads, .height = 1), NULL));
}

static void a_kernel_writes_the_imported_part_of_a_file(void **state)
{
    uint8_t *memory, expected[4096] = {0};
    cm_surface *buffer;
    int fd = file_of(sizeof expected, &memory);
    assert_ok(
        cm_surface_import_dmabuf(rig.device, cm_dmabuf(.fd = fd, .offsets = {64}, .size = 32), &buffer));
    close(fd);
    fill_with_kernel(buffer, 0x07070707, 4);
    assert_ok(cm_queue_finish(rig.queue, CM_FOREVER));
    memset(expected + 64, 7, 32);
    assert_memory_equal(memory, expected, sizeof expected);
    munmap(memory, sizeof expected);
}

static void views_and_conditions_count_from_the_imported_part(void **state)
{
    uint8_t *memory, expected[4096] = {[64 + 8] = 1};
    cm_surface *buffer, *alias, *out = rig_buffer(&rig, NULL, 1);
    int fd = file_of(sizeof expected, &memory);
    memcpy(memory, expected, sizeof expected);
    assert_ok(
        cm_surface_import_dmabuf(rig.device, cm_dmabuf(.fd = fd, .offsets = {64}, .size = 64), &buffer));
    struct cm_surface_info info = {.struct_size = sizeof info};
    assert_ok(cm_surface_get_info(buffer, &info));
    assert_int_equal(info.memory_size, 64 + 64);

    assert_ok(cm_surface_create_alias(buffer, cm_view_params(.offset = 32), &alias));
    fill_with_kernel(alias, 0x07070707, 1);
    assert_ok(cm_queue_finish(rig.queue, CM_FOREVER));
    memset(expected + 64 + 32, 7, 16);
    assert_memory_equal(memory, expected, sizeof expected);

    cm_task *task;
    assert_ok(cm_task_create(rig.device, &task));
    assert_ok(cm_task_add_condition(task, cm_condition_params(.buffer = alias, .offset = 8)));
    assert_ok(cm_task_add_kernel(task, rig_counter(&rig, out, 1, 1, 5)));
    rig_run(&rig, task, cm_enqueue_params(.space = rig_space(&rig, 1, 1, CM_DEPEND_NONE)));
    uint32_t *count = rig_take(out, 1);
    assert_int_equal(*count, 5);
    free(count);

    assert_ok(cm_surface_import_dmabuf(rig.device, cm_dmabuf(.fd = fd, .offsets = {4}), &buffer));
    assert_int_equal(cm_task_add_condition(task, cm_condition_params(.buffer = buffer)),
                     CM_INVALID_ARG_VALUE);
    assert_contains(cm_last_error(), "multiple of 8");
    munmap(memory, sizeof expected);
    close(fd);
}

static void planes_lie_where_the_exporter_says(void **state)
{
    skip_under_qemu("answers DMA_BUF_IOCTL_SYNC with ENOSYS, where Linux gives a memfd ENOTTY");
    enum { WIDTH = 130, HEIGHT = 34, PITCH = 256, CHROMA = 6 * 4096, SIZE = 8 * 4096 };
    uint8_t *memory, packed[HEIGHT * 3 / 2][WIDTH];
    int fd = file_of(SIZE, &memory);
    for (size_t i = 0; i < SIZE; i++)
        memory[i] = (uint8_t)(i * 7 + i / 251);
    for (int tiled = 0; tiled < 2; tiled++) {
        cm_surface *frame;
        assert_ok(cm_surface_import_dmabuf(
            rig.device,
            cm_dmabuf(.fd = fd, .drm_format = DRM_FORMAT_NV12, .width = WIDTH, .height = HEIGHT,
                      .modifier = tiled ? I915_FORMAT_MOD_Y_TILED : DRM_FORMAT_MOD_LINEAR,
                      .offsets = {4096, CHROMA}, .pitches = {PITCH, PITCH}),
            &frame));
        assert_ok(cm_surface_read(frame, packed, sizeof packed, NULL));
        for (size_t row = 0; row < ARRAY_SIZE(packed); row++)
            for (size_t x = 0, y = row % HEIGHT; x < WIDTH; x++) {
                size_t in_tiles =
                    (y / 32 * (PITCH / 128) + x / 128) * 4096 + x % 128 / 16 * 512 + y % 32 * 16 + x % 16;
                assert_int_equal(packed[row][x],
                                 memory[(row < HEIGHT ? 4096 : CHROMA) + (tiled ? in_tiles : y * PITCH + x)]);
            }
    }
    munmap(memory, SIZE);
    close(fd);
}

static void an_export_keeps_earlier_results_and_outlives_its_device(void **state)
{
    unsigned descriptors = count_descriptors();
    struct rig first = rig;
    rig = rig_open("virtual:skl", "interp", 0);
    struct cm_dmabuf dmabuf = {.struct_size = sizeof dmabuf};
    cm_surface *buffer = rig_buffer(&rig, NULL, 1 << 20), *imported;
    fill_with_kernel(buffer, 42, 100);
    assert_ok(cm_surface_export_dmabuf(buffer, &dmabuf));
    fill_with_kernel(buffer, 43, 1);
    rig_close(&rig);

    rig = first;
    assert_ok(cm_surface_import_dmabuf(rig.device, &dmabuf, &imported));
    close(dmabuf.fd);
    uint32_t *dwords = rig_take(imported, 1 << 20);
    for (size_t i = 0; i < 1 << 20; i++)
        assert_int_equal(dwords[i], i < 4 ? 43 : i < 400 ? 42 : 0);
    free(dwords);
    assert_int_equal(count_descriptors(), descriptors);
}

enum { SLOW_ROWS = 16384, SLOW_STRIDE = 4096 };

/* Each row's source is a new page, so the write takes far longer than an export. */
static void *write_slowly(void *image)
{
    size_t size = (size_t)SLOW_ROWS * SLOW_STRIDE;
    void *rows = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cm_status status = cm_surface_write(image, rows, size, cm_transfer_params(.stride = SLOW_STRIDE));
    munmap(rows, size);
    return status ? image : NULL;
}

static void an_export_waits_for_another_threads_write(void **state)
{
    cm_surface *image;
    assert_ok(cm_surface_create(
        rig.device, cm_surface_params(.width = 4, .height = SLOW_ROWS, .format = CM_FORMAT_R8, .pitch = 4),
        &image));
    struct cm_surface_info info = {.struct_size = sizeof info};
    struct cm_dmabuf dmabuf = {.struct_size = sizeof dmabuf};
    pthread_t writer;
    void *failed = NULL;
    bool joined = false;
    assert_int_equal(pthread_create(&writer, NULL, write_slowly, image), 0);
    while (!info.writers && !(joined = !pthread_tryjoin_np(writer, &failed)))
        assert_ok(cm_surface_get_info(image, &info));
    assert_ok(cm_surface_export_dmabuf(image, &dmabuf));
    assert_ok(cm_surface_get_info(image, &info));
    assert_true(joined || !pthread_join(writer, &failed));
    assert_null(failed);
    assert_int_equal(info.writers, 0);
    close(dmabuf.fd);
}

static void an_exported_image_is_described_in_drms_terms(void **state)
{
    struct cm_dmabuf dmabuf = {.struct_size = sizeof dmabuf};
    cm_surface *frame;
    assert_ok(cm_surface_create(
        rig.device,
        cm_surface_params(.width = 320, .height = 240, .format = CM_FORMAT_NV12, .tiling = CM_TILING_Y),
        &frame));
    assert_ok(cm_surface_export_dmabuf(frame, &dmabuf));
    assert_int_equal(dmabuf.drm_format, DRM_FORMAT_NV12);
    assert_int_equal(dmabuf.modifier, I915_FORMAT_MOD_Y_TILED);
    assert_int_equal(dmabuf.pitches[1], 384);
    assert_int_equal(dmabuf.offsets[1], 384 * 256);
    assert_int_equal(dmabuf.size, lseek(dmabuf.fd, 0, SEEK_END));
    close(dmabuf.fd);
}

static void bad_descriptions_are_refused_with_the_reason(void **state)
{
    uint8_t *memory;
    int fd = file_of(8192, &memory), pipe_ends[2];
    assert_int_equal(pipe(pipe_ends), 0);
#define IMAGE .fd = fd, .width = 64, .height = 32
    const struct {
        struct cm_dmabuf *dmabuf;
        cm_status status;
        const char *words;
    } cases[] = {
        {cm_dmabuf(IMAGE, .drm_format = DRM_FORMAT_NV21, .pitches = {64}), CM_SURFACE_FORMAT_NOT_SUPPORTED,
         "NV21"},
        {cm_dmabuf(IMAGE, .format = CM_FORMAT_R8, .modifier = I915_FORMAT_MOD_Y_TILED_GEN12_MC_CCS),
         CM_SURFACE_FORMAT_NOT_SUPPORTED, "Y_TILED_GEN12_MC_CCS"},
        {cm_dmabuf(IMAGE, .pitches = {64}), CM_SURFACE_FORMAT_NOT_SUPPORTED, "needs its format"},
        {cm_dmabuf(IMAGE, .format = CM_FORMAT_R8), CM_INVALID_ARG_VALUE, "pitch"},
        {cm_dmabuf(IMAGE, .format = CM_FORMAT_R8, .pitches = {60}), CM_INVALID_ARG_VALUE, "pitch of 60"},
        {cm_dmabuf(IMAGE, .format = CM_FORMAT_R8, .pitches = {512}), CM_INVALID_ARG_VALUE, "memory has 8192"},
        {cm_dmabuf(IMAGE, .format = CM_FORMAT_NV12, .pitches = {64, 64}, .offsets = {0, SIZE_MAX - 3}),
         CM_INVALID_ARG_VALUE, "plane 1"},
        {cm_dmabuf(.fd = fd, .offsets = {4096}, .size = 4100), CM_INVALID_ARG_VALUE, "8192 bytes"},
        {cm_dmabuf(.fd = pipe_ends[0]), CM_INVALID_ARG_VALUE, "not a dma-buf"},
        {cm_dmabuf(.fd = -1), CM_INVALID_ARG_VALUE, "not a dma-buf"},
        {cm_dmabuf(.global_name = 99), CM_INVALID_ARG_VALUE, "global name"},
    };
    unsigned descriptors = count_descriptors();
    cm_surface *surface = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_int_equal(cm_surface_import_dmabuf(rig.device, cases[i].dmabuf, &surface), cases[i].status);
        assert_contains(cm_last_error(), cases[i].words);
        assert_null(surface);
    }
    assert_ok(cm_surface_create(
        rig.device, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = 8192, .memory = memory), &surface));
    assert_int_equal(cm_surface_export_dmabuf(surface, cm_dmabuf(.fd = -1)), CM_INVALID_ARG_VALUE);
    assert_contains(cm_last_error(), "user memory");
    assert_int_equal(count_descriptors(), descriptors);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_writes_the_imported_part_of_a_file),
        cmocka_unit_test(views_and_conditions_count_from_the_imported_part),
        cmocka_unit_test(planes_lie_where_the_exporter_says),
        cmocka_unit_test(an_export_keeps_earlier_results_and_outlives_its_device),
        cmocka_unit_test(an_export_waits_for_another_threads_write),
        cmocka_unit_test(an_exported_image_is_described_in_drms_terms),
        cmocka_unit_test(bad_descriptions_are_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, open_rig, close_rig);
}
