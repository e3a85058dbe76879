/* Media blocks on linear planes whose pitch or origin the hardware does not allow. The kernel `blocks` copies
 * 16 bytes by 4 rows for each thread, so memcpy() gives the expected bytes. */
#include "support/engines.h"
#include "support/random.h"
#include "support/rig.h"
#include "util/macros.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MEMORY_BYTES = 64 << 10 };

static const char *const platforms[] = {"virtual:bdw", "virtual:skl", "virtual:glk", "virtual:icl",
                                        "virtual:tgl"};

/* The application's memory, which starts as noise, and what it should hold in the end. */
static _Alignas(4096) uint8_t memory[MEMORY_BYTES];
static uint8_t expected[MEMORY_BYTES];

static cm_surface *in_memory(uint32_t width, uint32_t height, enum cm_format format, uint32_t pitch)
{
    uint64_t seed = 1;
    cm_surface *surface;
    random_fill(&seed, memory, sizeof memory);
    memcpy(expected, memory, sizeof memory);
    assert_ok(cm_surface_create(device,
                                cm_surface_params(.width = width, .height = height, .format = format,
                                                  .pitch = pitch, .memory = memory),
                                &surface));
    return surface;
}

static cm_surface *part_of(cm_surface *whole, uint32_t x, uint32_t y, uint32_t width, uint32_t height)
{
    cm_surface *alias;
    assert_ok(cm_surface_create_alias(whole, cm_view_params(.x = x, .y = y, .width = width, .height = height),
                                      &alias));
    return alias;
}

static void expect_copy(size_t to, size_t from, size_t pitch, size_t width, size_t rows)
{
    for (size_t y = 0; y < rows; y++)
        memcpy(expected + to + y * pitch, expected + from + y * pitch, width);
}

static cm_kernel *copier(cm_surface *in, cm_surface *out, uint32_t plane, uint32_t width, uint32_t rows)
{
    cm_kernel *kernel = rig_kernel("blocks");
    assert_ok(cm_kernel_put_surface(kernel, in) || cm_kernel_put_surface(kernel, out) ||
              cm_kernel_set_space(kernel, rig_space(DIV_ROUND_UP(width, 16), DIV_ROUND_UP(rows, 4))));
    rig_put(kernel, plane);
    return kernel;
}

static void run_task(cm_task *task, const struct cm_enqueue_params *params)
{
    assert_ok(cm_queue_enqueue(queue, task, params, NULL) || cm_queue_finish(queue, CM_FOREVER));
    assert_memory_equal(memory, expected, sizeof memory);
}

static void default_layouts_need_no_copy(void **state)
{
    uint32_t formats[128];
    size_t size = sizeof formats;
    assert_ok(cm_device_get_cap(device, CM_CAP_2D_FORMATS, &size, formats));
    for (size_t i = 0; i < size / sizeof *formats; i++)
        for (uint32_t width = 2; width < 800; width += 54) {
            struct cm_surface_info info = {.struct_size = sizeof info};
            assert_ok(cm_surface_describe(
                cm_surface_params(.width = width, .height = 6, .format = formats[i]), &info));
            for (uint32_t plane = 0; plane < info.plane_count; plane++)
                assert_true(info.planes[plane].pitch % 64 == 0 && info.planes[plane].offset % 32 == 0);
        }
    rig_run(copier(rig_image(704, 8, CM_FORMAT_I420), rig_image(704, 8, CM_FORMAT_I420), 2, 352, 4), NULL);
    assert_int_equal(rig_stats().copies, 0);
}

/* There are more rows than the copy has threads. The blocks hang over both far edges. */
static void an_odd_pitch_is_copied_on_every_platform_and_engine(void **state)
{
    enum { WIDTH = 20, ROWS = 514, PITCH = 28 };
    for (size_t i = 0; i < ARRAY_SIZE(platforms) * CPU_ENGINE_COUNT; i++) {
        rig_open(cm_device_params(.name = platforms[i / CPU_ENGINE_COUNT],
                                  .engine = getenv("CM_ENGINE") ? NULL : cpu_engines[i % CPU_ENGINE_COUNT]));
        cm_surface *whole = in_memory(WIDTH, 2 * ROWS, CM_FORMAT_R8, PITCH);
        cm_kernel *kernel =
            copier(part_of(whole, 0, 0, WIDTH, ROWS), part_of(whole, 0, ROWS, WIDTH, ROWS), 0, WIDTH, ROWS);
        assert_ok(cm_kernel_set_read_only(kernel, 0, true));
        expect_copy((size_t)ROWS * PITCH, 0, PITCH, WIDTH, ROWS);
        run_task(rig_task(kernel, NULL), NULL);
        assert_int_equal(rig_stats().copies, 3);
        assert_int_equal(rig_stats().copied_bytes, 3 * WIDTH * ROWS);
    }
}

static void only_a_view_that_starts_off_32_bytes_is_copied(void **state)
{
    rig_open(cm_device_params(.check = true));
    cm_surface *whole = in_memory(128, 16, CM_FORMAT_R8, 0);
    expect_copy(8 * 128 + 32, 96, 128, 32, 8);
    run_task(rig_task(copier(part_of(whole, 96, 0, 32, 8), part_of(whole, 32, 8, 32, 8), 0, 32, 8), NULL),
             NULL);
    assert_int_equal(rig_stats().copies, 0);
    expect_copy(8 * 128 + 80, 4, 128, 48, 8);
    run_task(rig_task(copier(part_of(whole, 4, 0, 48, 8), part_of(whole, 80, 8, 48, 8), 0, 48, 8), NULL),
             NULL);
    assert_int_equal(rig_stats().copies, 4);
}

/* Both views count as written, and each holds the pixels that the kernel writes. */
static void an_unchanged_copy_does_not_undo_the_writes_to_another(void **state)
{
    cm_surface *whole = in_memory(100, 8, CM_FORMAT_R8, 100);
    cm_surface *left = part_of(whole, 4, 0, 96, 8), *right = part_of(whole, 40, 0, 60, 8);
    cm_kernel *kernel = copier(left, right, 0, 16, 8);
    expect_copy(40, 4, 100, 16, 8);
    run_task(rig_task(kernel, NULL), NULL);
    expect_copy(4, 40, 100, 32, 8);
    run_task(rig_task(copier(part_of(whole, 40, 0, 32, 8), left, 0, 32, 8), NULL), NULL);
}

static void the_fields_of_a_frame_share_one_copy(void **state)
{
    cm_surface *whole = in_memory(16, 8, CM_FORMAT_R8, 20), *top, *bottom;
    assert_ok(cm_surface_create_alias(whole, cm_view_params(.field = CM_FIELD_TOP), &top) ||
              cm_surface_create_alias(whole, cm_view_params(.field = CM_FIELD_BOTTOM), &bottom));
    expect_copy(20, 0, 40, 16, 4);
    run_task(rig_task(copier(top, bottom, 0, 16, 4), NULL), NULL);
    assert_int_equal(rig_stats().copies, 2);
}

static void a_dma_buf_720_wide_holds_the_result_when_the_task_ends(void **state)
{
    enum { WIDTH = 720, ROWS = 8, BYTES = WIDTH * ROWS * 3 / 2 };
    uint8_t picture[BYTES], result[BYTES];
    uint64_t seed = 2;
    random_fill(&seed, picture, BYTES);
    int fd = memfd_create("frame", MFD_CLOEXEC);
    assert_int_equal(ftruncate(fd, ALIGN_UP(BYTES, 4096)), 0);
    cm_surface *in = rig_image(WIDTH, ROWS, CM_FORMAT_I420), *out;
    assert_ok(cm_surface_write(in, picture, BYTES, NULL) ||
              cm_surface_import_dmabuf(device,
                                       cm_dmabuf(.fd = fd, .format = CM_FORMAT_I420, .width = WIDTH,
                                                 .height = ROWS, .pitches = {WIDTH}),
                                       &out));
    for (uint32_t plane = 0; plane < 3; plane++)
        rig_run(copier(in, out, plane, WIDTH, ROWS), NULL);
    assert_int_equal(pread(fd, result, BYTES, 0), BYTES);
    assert_memory_equal(result, picture, BYTES);
    close(fd);
}

/* Each kernel moves a block one place to the right, until a condition ends the task. */
static void each_kernel_of_a_task_sees_the_results_of_those_before(void **state)
{
    enum { KERNELS = 16, PITCH = 16 * (KERNELS + 1) + 4 };
    cm_task *task;
    assert_ok(cm_task_create(device, &task));
    cm_surface *whole = in_memory(PITCH, 8, CM_FORMAT_NV12, PITCH), *places[KERNELS + 1] = {whole};
    for (uint32_t i = 1; i <= KERNELS; i++)
        assert_ok(cm_surface_create(device,
                                    cm_surface_params(.width = PITCH, .height = 8, .format = CM_FORMAT_NV12,
                                                      .pitch = PITCH, .memory = memory),
                                    &places[i]) ||
                  cm_surface_set_view(places[i], cm_view_params(.x = 16 * i)));
    for (size_t i = 0; i < KERNELS; i++) {
        bool is_last = i == KERNELS - 1;
        if (is_last)
            assert_ok(cm_task_add_condition(task, cm_condition_params(.buffer = rig_buffer(8))));
        else
            expect_copy(16 * (i + 1), 16 * i, PITCH, 16, 8);
        assert_ok(cm_task_add_kernel(task, copier(places[i], places[i + 1], 0, 16, 8)) ||
                  cm_task_add_sync(task));
    }
    run_task(task, NULL);
}

static void kernels_that_run_together_share_their_copies(void **state)
{
    rig_open(cm_device_params(.name = "virtual:tgl"));
    cm_surface *whole = in_memory(32, 8, CM_FORMAT_R8, 36);
    cm_surface *in = part_of(whole, 0, 0, 32, 4), *out = part_of(whole, 0, 4, 32, 4);
    cm_kernel *kernels[] = {copier(in, out, 0, 32, 4), copier(in, out, 0, 32, 4)};
    expect_copy(4ul * 36, 0, 36, 32, 4);
    run_task(rig_task(kernels[0], kernels[1], NULL),
             cm_enqueue_params(.kind = CM_TASK_HINTS, .hints = CM_HINT_MIX | CM_HINT_PARTS(2)));
    assert_int_equal(rig_stats().copies, 4);

    memset(memory + 4ul * 36, 0, 32);
    cm_space *space = rig_space(2, 1);
    for (uint32_t x = 0; x < 2; x++)
        assert_ok(cm_kernel_set_space(kernels[x], NULL) || cm_kernel_set_thread_count(kernels[x], 1) ||
                  cm_space_place_thread(space, x, 0, kernels[x], 0, 0));
    run_task(rig_task(kernels[0], kernels[1], NULL), cm_enqueue_params(.space = space));
    assert_int_equal(rig_stats().copies, 8);
}

/* `plain` goes through the sampler and typed writes, which take any pitch. */
static void opencl_images_are_copied_only_for_block_functions(void **state)
{
    static const char source[] =
        "__attribute__((intel_reqd_sub_group_size(8)))"
        "kernel void k(read_only image2d_t in, write_only image2d_t blocks, write_only image2d_t plain) {"
        "  int2 at = (int2)(get_global_id(0), get_global_id(1)), row = (int2)(0, at.y);"
        "  uint pixel = intel_sub_group_block_read(in, row);"
        "  intel_sub_group_block_write(blocks, row, pixel); write_imageui(plain, at, pixel); }";
    for (size_t i = 0; i < ARRAY_SIZE(platforms); i++) {
        rig_open(cm_device_params(.name = platforms[i]));
        cm_kernel *kernel = rig_opencl_kernel(source);
        cm_surface *whole = in_memory(8, 9, CM_FORMAT_R32_UINT, 36);
        for (uint32_t y = 0; y < 9; y += 3)
            assert_ok(cm_kernel_put_surface(kernel, part_of(whole, 0, y, 8, 3)));
        expect_copy(3ul * 36, 0, 36, 32, 3);
        expect_copy(6ul * 36, 0, 36, 32, 3);
        rig_run(kernel, cm_space_params(.groups = {1, 3}, .group_size = {8, 1}));
        assert_memory_equal(memory, expected, sizeof memory);
        assert_int_equal(rig_stats().copies, 3);
    }
}

static void a_kernel_without_media_blocks_gets_no_copy(void **state)
{
    cm_kernel *kernel = rig_fill(rig_buffer(16), 1);
    assert_ok(cm_kernel_bind_surface(kernel, 20, in_memory(16, 4, CM_FORMAT_R8, 20)));
    rig_run(kernel, NULL);
    assert_int_equal(rig_stats().copies, 0);
}

/* The kernel `sample` stores the sampler's V, Y, U and alpha. */
static cm_status sample_at(cm_surface *frame, float x, float y, cm_surface *out)
{
    cm_sampler *sampler;
    cm_kernel *kernel = rig_kernel("sample");
    assert_ok(cm_sampler_create(device, cm_sampler_params(0), &sampler) ||
              cm_kernel_put_surface(kernel, frame) || cm_kernel_set_sampler(kernel, 1, sampler) ||
              cm_kernel_set_surface(kernel, 2, out) ||
              cm_kernel_set_arg(kernel, 3, 3 * sizeof x, (float[]){x, y, 0}) ||
              cm_kernel_set_arg(kernel, 4, 4, &(uint32_t){0}) || cm_kernel_set_thread_count(kernel, 1));
    return cm_queue_launch(queue, kernel, NULL, NULL);
}

static void sampled_nv12_is_copied_if_its_chroma_row_is_no_multiple_of_4(void **state)
{
    enum { PITCH = 20, ROWS = 18, WIDTH = 16, HEIGHT = 12, X = 13, Y = 11 };
    for (size_t i = 0; i < ARRAY_SIZE(platforms); i++) {
        rig_open(cm_device_params(.name = platforms[i]));
        cm_surface *frame = in_memory(WIDTH, ROWS, CM_FORMAT_NV12, PITCH), *out = rig_buffer(16);
        /* The chroma starts 18, 17 and 16 rows after these views. */
        for (size_t top = 0; top <= 4; top += 2) {
            uint64_t copies = rig_stats().copies;
            float channels[4];
            assert_ok(
                cm_surface_set_view(frame, cm_view_params(.sampled = true, .y = top, .height = HEIGHT)) ||
                sample_at(frame, X + 0.5f, Y + 0.5f, out) || cm_queue_finish(queue, CM_FOREVER));
            assert_int_equal(rig_stats().copies - copies, top == 4 ? 0 : 2);
            assert_ok(cm_surface_read(out, channels, sizeof channels, NULL));
            const uint8_t *chroma = &memory[(ROWS + (top + Y) / 2) * PITCH + X / 2 * 2];
            const uint8_t bytes[] = {chroma[1], memory[(top + Y) * PITCH + X], chroma[0]};
            for (size_t c = 0; c < ARRAY_SIZE(bytes); c++)
                assert_float_equal(channels[c], bytes[c] / 255.0, 1e-6);
        }

        assert_ok(cm_surface_set_view(frame, cm_view_params(.sampled = true)));
        assert_refused(sample_at(frame, 0, 0, out), CM_INVALID_HEIGHT, "a view of each plane");
        assert_ok(cm_surface_set_view(frame, cm_view_params(.sampled = true, .width = 14, .height = 4)));
        assert_int_equal(sample_at(frame, 0, 0, out),
                         strstr(platforms[i], "bdw") ? CM_INVALID_WIDTH : CM_SUCCESS);
        assert_ok(cm_queue_finish(queue, CM_FOREVER));
    }
}

static void an_atom_reads_tiles_from_memory_that_is_not_snooped(void **state)
{
    uint32_t pixels[16];
    cm_surface *tiled;
    rig_open(cm_device_params(.name = "virtual:glk"));
    assert_ok(cm_surface_create(device,
                                cm_surface_params(.width = 4, .height = 4, .format = CM_FORMAT_R32_UINT,
                                                  .tiling = CM_TILING_Y),
                                &tiled) ||
              cm_surface_fill(tiled, 7, NULL));
    cm_surface *out = rig_image(4, 4, CM_FORMAT_R32_UINT);
    rig_run(copier(tiled, out, 0, 16, 4), NULL);
    assert_ok(cm_surface_read(out, pixels, sizeof pixels, NULL));
    assert_int_equal(pixels[15], 7);
}

/* A sampled view is not copied for media blocks, so it shows what the virtual GPU makes of such a surface.
 * The aligned run comes first, and leaves the JIT code that must not be reused. */
static void every_engine_faults_on_a_plane_that_was_not_copied(void **state)
{
    for (size_t i = 0; i <= CPU_ENGINE_COUNT; i++) {
        bool checks = i == CPU_ENGINE_COUNT;
        rig_open(cm_device_params(.engine = checks || getenv("CM_ENGINE") ? NULL : cpu_engines[i],
                                  .check = checks));
        cm_surface *in = rig_image(64, 8, CM_FORMAT_R32_UINT);
        cm_kernel *kernel = copier(in, rig_image(64, 8, CM_FORMAT_R32_UINT), 0, 16, 4);
        assert_ok(
            cm_surface_set_view(in, cm_view_params(.sampled = true, .x = 8, .width = 16, .pitch = 192)));
        rig_run(kernel, NULL);
        const struct cm_view_params *views[] = {cm_view_params(.sampled = true, .x = 4, .width = 16),
                                                cm_view_params(.sampled = true, .width = 16, .pitch = 96)};
        for (size_t v = 0; v < ARRAY_SIZE(views); v++) {
            assert_ok(cm_surface_set_view(in, views[v]) || cm_queue_launch(queue, kernel, NULL, NULL));
            assert_refused(cm_queue_finish(queue, CM_FOREVER), CM_TASK_MEDIA_RESET, "multiple of 64 bytes");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(default_layouts_need_no_copy),
        rig_test(an_odd_pitch_is_copied_on_every_platform_and_engine),
        rig_test(only_a_view_that_starts_off_32_bytes_is_copied),
        rig_test(an_unchanged_copy_does_not_undo_the_writes_to_another),
        rig_test(the_fields_of_a_frame_share_one_copy),
        rig_test(a_dma_buf_720_wide_holds_the_result_when_the_task_ends),
        rig_test(each_kernel_of_a_task_sees_the_results_of_those_before),
        rig_test(kernels_that_run_together_share_their_copies),
        rig_test(opencl_images_are_copied_only_for_block_functions),
        rig_test(a_kernel_without_media_blocks_gets_no_copy),
        rig_test(sampled_nv12_is_copied_if_its_chroma_row_is_no_multiple_of_4),
        rig_test(an_atom_reads_tiles_from_memory_that_is_not_snooped),
        rig_test(every_engine_faults_on_a_plane_that_was_not_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
