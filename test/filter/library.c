/* cm_video.h as a program uses it: frames from memory, on loan, in surfaces and in dma-bufs. */
#include "cm_video.h"
#include "support/device_name.h"
#include "support/shell.h"
#include "support/test.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define STAGE(...) *cm_video_stage(__VA_ARGS__)
#define OPENCL SOURCE_DIR "/test/filter/kernels.cl"
#define CM SOURCE_DIR "/test/filter/kernels.cm"
#define OK(call) assert_int_equal(checked(call), CM_SUCCESS)

enum { MAX_BYTES = 16384, FRAMES = 4 };

static cm_device *device;

static cm_status checked(cm_status status)
{
    if (status != CM_SUCCESS)
        print_message("# %s\n", cm_last_error());
    return status;
}

static int open_device(void **state)
{
    return cm_device_create(cm_device_params(.name = device_name("virtual:skl"), .engine = "interp"),
                            &device);
}

/* Whatever a filter created on a borrowed device must be gone with it. */
static int close_device(void **state)
{
    struct cm_device_stats stats = {.struct_size = sizeof stats};
    cm_device_get_stats(device, &stats);
    return cm_device_destroy(&device) != CM_SUCCESS || stats.surfaces_live;
}

static cm_video *start(struct cm_video_stage stage, const struct cm_video_format *format)
{
    cm_video *video;
    OK(cm_video_create(cm_video_params(.stages = &stage, .device = device), &video));
    OK(cm_video_start(video, format, NULL));
    return video;
}

/* Lays the planes out one after another, each row with `padding` more bytes. Returns the bytes of all. */
static size_t lay_out(const struct cm_video_format *format, uint8_t *memory, size_t padding,
                      struct cm_video_frame *frame)
{
    size_t size = 0, row_bytes;
    *frame = *cm_video_frame();
    for (uint32_t i = 0, rows; cm_video_get_plane(format, i, &row_bytes, &rows) == CM_SUCCESS; i++) {
        frame->planes[i] = memory + size;
        frame->strides[i] = row_bytes + padding;
        size += frame->strides[i] * rows;
    }
    assert_true(size <= MAX_BYTES);
    return size;
}

static void fill_with_noise(uint8_t bytes[MAX_BYTES], int seed)
{
    unsigned short random[3] = {(unsigned short)seed, 1};
    for (size_t i = 0; i < MAX_BYTES; i++)
        bytes[i] = (uint8_t)nrand48(random);
}

/* Frame i is noise of seed i. Returns the size of one. */
static size_t filter_in_memory(struct cm_video_stage stage, const struct cm_video_format *format,
                               uint8_t results[FRAMES][MAX_BYTES])
{
    cm_video *video = start(stage, format);
    struct cm_video_frame frame;
    uint8_t input[MAX_BYTES];
    size_t size = lay_out(format, input, 0, &frame);
    for (int i = 0; i < FRAMES; i++) {
        fill_with_noise(input, i);
        OK(cm_video_send(video, &frame, NULL));
    }
    OK(cm_video_end(video));
    for (int i = 0; i < FRAMES; i++) {
        lay_out(format, results[i], 0, &frame);
        OK(cm_video_receive(video, &frame));
    }
    cm_video_destroy(&video);
    return size;
}

static void padding_in_the_callers_memory_is_left_alone(void **state)
{
    const struct cm_video_format *format = cm_video_format(.width = 5, .height = 3);
    cm_video *video = start(STAGE(.program = "blur"), format);
    uint8_t input[MAX_BYTES], output[MAX_BYTES] = {0};
    struct cm_video_frame from, to;
    memset(input, 'A', lay_out(format, input, 3, &from));
    size_t size = lay_out(format, output, 1, &to);
    memset(output, '.', size);
    OK(cm_video_send(video, &from, NULL));
    OK(cm_video_receive(video, &to));
    assert_string_equal((char *)output, "AAAAA.AAAAA.AAAAA.AAA.AAA.AAA.AAA.");
    cm_video_destroy(&video);
}

/* The median of nine is one of them, so it is the same whichever way the channels are packed. */
static void interleaved_channels_are_filtered_as_planes_are(void **state)
{
    enum { WIDTH = 6, HEIGHT = 5 };
    static uint8_t packed[FRAMES][MAX_BYTES], input[MAX_BYTES];
    filter_in_memory(STAGE(.program = "median"),
                     cm_video_format(.width = WIDTH, .height = HEIGHT, .layout = CM_VIDEO_BGRA), packed);
    fill_with_noise(input, 0);
    for (int i = 0; i < 4 * WIDTH * HEIGHT; i++) {
        int x = i / 4 % WIDTH, y = i / 4 / WIDTH, below = 0, above = 0;
        for (int k = 0; k < 9; k++) {
            int other =
                input[4 * (CLAMP(y + k / 3 - 1, 0, HEIGHT - 1) * WIDTH + CLAMP(x + k % 3 - 1, 0, WIDTH - 1)) +
                      i % 4];
            below += other < packed[0][i];
            above += other > packed[0][i];
        }
        assert_true(below <= 4 && above <= 4);
    }
}

static void rgb_keeps_its_alpha_and_flat_colours_through_yuv(void **state)
{
    uint8_t pixels[3][5][4], result[3][5][4];
    for (int i = 0; i < 15; i++)
        memcpy(pixels[i / 5][i % 5], (uint8_t[]){200, 30, 90, (uint8_t)(17 * i)}, 4);
    cm_video *video =
        start(STAGE(.program = "denoise"), cm_video_format(.width = 5, .height = 3, .layout = CM_VIDEO_RGBA));
    OK(cm_video_send(video, cm_video_frame(.planes = {pixels}, .strides = {sizeof pixels[0]}), NULL));
    OK(cm_video_receive(video, cm_video_frame(.planes = {result}, .strides = {sizeof result[0]})));
    for (int i = 0; i < 60; i++)
        assert_in_range(abs(result[i / 20][i / 4 % 5][i % 4] - pixels[i / 20][i / 4 % 5][i % 4]), 0,
                        i % 4 < 3);
    cm_video_destroy(&video);
}

static void the_padding_bits_of_p010_are_zero(void **state)
{
    static uint8_t results[FRAMES][MAX_BYTES];
    const struct cm_video_format *format =
        cm_video_format(.width = 10, .height = 4, .layout = CM_VIDEO_SEMIPLANAR, .bits = 10,
                        .high_bits = true);
    shell_require_compiler();
    const struct cm_video_stage stages[] = {STAGE(.program = "blur"), STAGE(.program = "sharpen"),
                                            STAGE(.program = OPENCL, .kernels = LIST("times,factor=0.77"))};
    for (size_t i = 0; i < ARRAY_SIZE(stages); i++) {
        unsigned bits = 0;
        for (size_t at = 0, size = filter_in_memory(stages[i], format, results); at < size; at += 2)
            bits |= results[0][at] | results[0][at + 1] << 8;
        assert_int_equal(bits, 0xFFC0);
    }
}

static cm_surface *create_shared(const struct cm_surface_params *params)
{
    cm_surface *own, *imported;
    struct cm_dmabuf dmabuf = {.struct_size = sizeof dmabuf};
    OK(cm_surface_create(device, params, &own));
    OK(cm_surface_export_dmabuf(own, &dmabuf));
    cm_surface_destroy(&own);
    OK(cm_surface_import_dmabuf(device, &dmabuf, &imported));
    close(dmabuf.fd);
    return imported;
}

/* The caller uses its two surfaces for every frame, and they are larger than that. */
static void compare_surfaces_with_memory(struct cm_video_stage stage, const struct cm_video_format *format,
                                         enum cm_format surface_format, bool in_place)
{
    static uint8_t expected[FRAMES][MAX_BYTES], bytes[MAX_BYTES];
    size_t size = filter_in_memory(stage, format, expected);
    const struct cm_transfer_params *part =
        cm_transfer_params(.width = format->width, .height = format->height);
    struct cm_surface_params params = *cm_surface_params(.width = 48, .height = 12, .format = surface_format);
    cm_surface *source = create_shared(&params);
    params.tiling = CM_TILING_Y;
    cm_surface *target = in_place ? source : create_shared(&params);

    cm_video *video = start(stage, format);
    for (int i = 0; i < FRAMES; i++) {
        fill_with_noise(bytes, i);
        OK(cm_surface_write(source, bytes, size, part));
        OK(cm_video_send(video, cm_video_frame(.surface = source), target));
        OK(cm_video_receive(video, cm_video_frame()));
        OK(cm_surface_read(target, bytes, size, part));
        assert_memory_equal(bytes, expected[i], size);
        OK(cm_surface_fill(target, 0x55555555, NULL));
    }
    struct cm_video_info info = {.struct_size = sizeof info};
    OK(cm_video_get_info(video, &info));
    assert_int_equal(info.uploads + info.downloads, 0);
    cm_video_destroy(&video);
    cm_surface_destroy(&source);
    cm_surface_destroy(&target);
}

static void surfaces_give_what_memory_does(void **state)
{
    shell_require_compiler();
    shell_require_cm_compiler();
    const struct cm_video_stage stages[] = {
        STAGE(.program = "sharpen"),
        STAGE(.program = "denoise"),
        STAGE(.program = OPENCL, .kernels = LIST("earlier", "running_sum")),
        STAGE(.program = CM, .kernels = LIST("shift,block=8x2")),
        STAGE(.program = CM, .kernels = LIST("whole,block=8x2")),
    };
    for (size_t i = 0; i < ARRAY_SIZE(stages); i++) {
        struct cm_video_format format =
            *cm_video_format(.width = 36, .height = 8, .layout = CM_VIDEO_SEMIPLANAR);
        compare_surfaces_with_memory(stages[i], &format, CM_FORMAT_NV12, false);
        compare_surfaces_with_memory(stages[i], &format, CM_FORMAT_NV12, true);
        format.interlacing = CM_VIDEO_TOP_FIRST;
        format.width = 34;
        compare_surfaces_with_memory(stages[i], &format, CM_FORMAT_NV12, false);
        format.bits = 10;
        format.high_bits = true;
        if (i + 1 < ARRAY_SIZE(stages))
            compare_surfaces_with_memory(stages[i], &format, CM_FORMAT_P010, false);
        compare_surfaces_with_memory(stages[i],
                                     cm_video_format(.width = 9, .height = 5, .layout = CM_VIDEO_BGRA),
                                     CM_FORMAT_BGRA8, false);
    }
}

enum { STREAM_FRAMES = 200 };

static void *receive_stream(void *video)
{
    for (int i = 0; i < STREAM_FRAMES; i++) {
        struct cm_video_frame frame = *cm_video_frame();
        while (!cm_video_ready(video))
            usleep(100);
        if (cm_video_receive(video, &frame) || *(uint8_t *)frame.planes[0] != i ||
            cm_video_give_back(video, &frame))
            return video;
    }
    return NULL;
}

static void one_thread_sends_loans_while_another_receives(void **state)
{
    cm_video *video =
        start(STAGE(.program = "median"), cm_video_format(.width = 1, .height = 1, .layout = CM_VIDEO_GRAY));
    pthread_t receiver;
    assert_int_equal(pthread_create(&receiver, NULL, receive_stream, video), 0);
    for (int i = 0; i < STREAM_FRAMES; i++) {
        struct cm_video_frame frame = *cm_video_frame();
        OK(cm_video_borrow(video, &frame));
        *(uint8_t *)frame.planes[0] = (uint8_t)i;
        OK(cm_video_send(video, &frame, NULL));
        assert_null(frame.planes[0]);
        while (cm_video_ready(video) > 3)
            usleep(100);
    }
    void *failed;
    assert_int_equal(pthread_join(receiver, &failed), 0);
    assert_null(failed);
    cm_video_destroy(&video);
}

/* The checker stands in for a hang, for which each launch would take the whole timeout. */
static void a_kernel_that_fails_at_once_is_not_launched_again(void **state)
{
    shell_require_compiler();
    const struct cm_video_stage *stage =
        cm_video_stage(.program = OPENCL, .kernels = LIST("mapped"), .settings = LIST("table=buffer:4"));
    const struct cm_device_params *checking =
        cm_device_params(.name = "virtual:skl", .engine = "interp", .check = true);
    cm_video *video;
    OK(cm_video_create(cm_video_params(.stages = stage, .device_params = checking), &video));
    OK(cm_video_start(video, cm_video_format(.width = 1, .height = 1), NULL));
    uint8_t white = UINT8_MAX;
    cm_status status =
        cm_video_send(video, cm_video_frame(.planes = {&white, &white, &white}, .strides = {1, 1, 1}), NULL);
    assert_int_equal(status, CM_TASK_MEDIA_RESET);

    struct cm_video_info info = {.struct_size = sizeof info};
    struct cm_device_stats stats = {.struct_size = sizeof stats};
    OK(cm_video_get_info(video, &info));
    OK(cm_device_get_stats(info.device, &stats));
    assert_int_equal(stats.tasks_failed, 1);
    cm_video_destroy(&video);
}

static void expect_failure(cm_status status, cm_status expected, const char *message)
{
    assert_int_equal(status, expected);
    assert_contains(cm_last_error(), message);
}

static void a_misuse_is_explained(void **state)
{
    cm_video *video = NULL;
    uint8_t pixels[16];
    struct cm_video_frame loan = *cm_video_frame(),
                          *frame = cm_video_frame(.planes = {pixels}, .strides = {4});
    expect_failure(cm_video_create(NULL, &video), CM_INVALID_ARG_VALUE, "missing");
    expect_failure(cm_video_create(cm_video_params(.stages = cm_video_stage(.program = "scale")), &video),
                   CM_INVALID_ARG_VALUE, "needs the setting size");

    OK(cm_video_create(cm_video_params(.stages = cm_video_stage(.program = "color"), .device = device),
                       &video));
    expect_failure(cm_video_send(video, frame, NULL), CM_FAILURE, "cm_video_start()");
    expect_failure(cm_video_start(video, cm_video_format(.width = 4), NULL), CM_INVALID_ARG_VALUE, "4x0");
    expect_failure(
        cm_video_start(video, cm_video_format(.width = 4, .height = 4, .layout = CM_VIDEO_GRAY), NULL),
        CM_SURFACE_FORMAT_NOT_SUPPORTED, "gray");
    OK(cm_video_start(video, cm_video_format(.width = 4, .height = 4), NULL));
    expect_failure(cm_video_receive(video, frame), CM_FAILURE, "no result is ready");
    expect_failure(cm_video_give_back(video, frame), CM_INVALID_ARG_VALUE, "lent");
    expect_failure(cm_video_send_input(video, 0, frame), CM_INVALID_ARG_INDEX, "no further input");
    OK(cm_video_borrow(video, &loan)); /* and never given back */
    expect_failure(cm_video_send(video, frame, NULL), CM_INVALID_ARG_VALUE,
                   "plane 1 of the frame is missing");
    OK(cm_video_destroy(&video));
    assert_null(video);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(padding_in_the_callers_memory_is_left_alone),
        cmocka_unit_test(interleaved_channels_are_filtered_as_planes_are),
        cmocka_unit_test(rgb_keeps_its_alpha_and_flat_colours_through_yuv),
        cmocka_unit_test(the_padding_bits_of_p010_are_zero),
        cmocka_unit_test(surfaces_give_what_memory_does),
        cmocka_unit_test(one_thread_sends_loans_while_another_receives),
        cmocka_unit_test(a_kernel_that_fails_at_once_is_not_launched_again),
        cmocka_unit_test(a_misuse_is_explained),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
