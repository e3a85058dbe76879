/* The CUDA engine through the public API. All but the first case need a GPU, and CM_ENGINE=cuda to ask for
 * it. */
#include "client/client.h"
#include "support/random.h"
#include "support/rig.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WIDTH = 1000, HEIGHT = 512, ROW = 4 * WIDTH, FRAME = ROW * HEIGHT, PAGE = 4096 };

extern const struct embedded_program filters_program;

static uint8_t picture[FRAME], result[FRAME];
static struct cm_device_stats counted;

/* In a child, since the driver reads the variable only once. */
static void a_missing_gpu_is_an_error(void **state)
{
    int status;
    pid_t child = fork();
    if (!child) {
        setenv("CUDA_VISIBLE_DEVICES", "", true);
        cm_status created = cm_device_create(cm_device_params(.name = "virtual", .engine = "cuda"), &device);
        _exit(created == CM_SUCCESS || !strstr(cm_last_error(), "NVIDIA"));
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void open_gpu(uint32_t timeout_ms)
{
    const char *engine = getenv("CM_ENGINE");
    if (!engine || strcasecmp(engine, "cuda") != 0) {
        print_message("# it needs an NVIDIA GPU, and CM_ENGINE=cuda\n");
        skip();
    }
    rig_open(cm_device_params(.timeout_ms = timeout_ms));
    random_fill(&(uint64_t){8}, picture, FRAME);
    counted = rig_stats();
}

static void enqueue_invert(cm_surface *from, cm_surface *to)
{
    struct error error;
    cm_program *program;
    cm_kernel *kernel;
    assert_true(client_load_embedded(device, &filters_program, &program, &error));
    assert_ok(cm_kernel_create(program, "invert", &kernel));
    assert_ok(cm_kernel_put_surface(kernel, from));
    assert_ok(cm_kernel_put_surface(kernel, to));
    rig_put(kernel, WIDTH);
    rig_put(kernel, HEIGHT);
    assert_ok(cm_queue_launch(
        queue, kernel,
        cm_space_params(.groups = {DIV_ROUND_UP(WIDTH, 32), HEIGHT / 8}, .group_size = {32, 8}), NULL));
}

static void assert_inverted(const uint8_t *pixels)
{
    for (size_t i = 0; i < FRAME; i++)
        if (pixels[i] != (i % 4 == 3 ? picture[i] : 255 - picture[i]))
            fail_msg("byte %zu is %u, from %u", i, pixels[i], picture[i]);
}

static void assert_holds_inverted(cm_surface *surface)
{
    assert_ok(cm_surface_read(surface, result, FRAME, NULL));
    assert_inverted(result);
}

static void assert_moved(uint64_t up, uint64_t down)
{
    assert_ok(cm_queue_finish(queue, CM_FOREVER));
    struct cm_device_stats now = rig_stats();
    assert_int_equal(now.uploaded_bytes - counted.uploaded_bytes, up);
    assert_int_equal(now.downloaded_bytes - counted.downloaded_bytes, down);
    counted = now;
}

static void a_chain_moves_each_frame_up_once_and_down_once(void **state)
{
    open_gpu(0);
    cm_surface *frames[] = {rig_buffer(FRAME), rig_buffer(FRAME), rig_buffer(FRAME), rig_buffer(FRAME)};
    for (uint64_t frame = 0; frame < 3; frame++) {
        random_fill(&(uint64_t){frame}, picture, FRAME);
        assert_ok(cm_surface_write(frames[0], picture, FRAME, NULL));
        for (int pass = 0; pass < 3; pass++)
            enqueue_invert(frames[pass], frames[pass + 1]);
        assert_holds_inverted(frames[3]);
        assert_moved(FRAME, FRAME);
    }
}

static void a_changed_row_moves_only_its_pages(void **state)
{
    enum { OFFSET = 100 * ROW, ROW_PAGES = (OFFSET + ROW - 1) / PAGE - OFFSET / PAGE + 1 };
    open_gpu(0);
    cm_surface *in = rig_buffer(FRAME), *out = rig_buffer(FRAME);
    assert_ok(cm_surface_write(in, picture, FRAME, NULL));
    enqueue_invert(in, out);
    assert_moved(FRAME, 0);

    memset(picture + OFFSET, 7, ROW);
    assert_ok(cm_surface_write(in, picture + OFFSET, ROW, cm_transfer_params(.offset = OFFSET)));
    enqueue_invert(in, out);
    assert_moved(ROW_PAGES * PAGE, 0);
    assert_ok(cm_surface_read(out, result, ROW, cm_transfer_params(.offset = OFFSET)));
    assert_moved(0, ROW_PAGES * PAGE);
    assert_holds_inverted(out);
    assert_moved(0, FRAME - ROW_PAGES * PAGE);
}

static cm_surface *wrap(void *memory, size_t size)
{
    cm_surface *surface;
    assert_ok(cm_surface_create(
        device, cm_surface_params(.type = CM_SURFACE_BUFFER, .size = size, .memory = memory), &surface));
    return surface;
}

static void user_and_mapped_memory_stay_coherent(void **state)
{
    static _Alignas(PAGE) uint8_t source[FRAME], target[FRAME];
    open_gpu(0);
    cm_surface *in = wrap(source, FRAME), *out = wrap(target, FRAME), *mapped = rig_buffer(FRAME);
    for (uint64_t round = 0; round < 3; round++) {
        void *memory;
        random_fill(&(uint64_t){round}, picture, FRAME);
        memcpy(source, picture, FRAME);
        enqueue_invert(in, mapped);
        assert_ok(cm_surface_map(mapped, CM_ACCESS_READ_WRITE, &memory));
        assert_inverted(memory);
        memcpy(memory, picture, FRAME);
        assert_ok(cm_surface_unmap(mapped));
        enqueue_invert(mapped, out);
        assert_ok(cm_queue_finish(queue, CM_FOREVER));
        assert_inverted(target);
    }
}

/* The last surface overlaps two that were apart, and outlives one of them. */
static void surfaces_on_the_same_memory_see_each_other(void **state)
{
    static _Alignas(PAGE) uint8_t memory[FRAME + PAGE];
    open_gpu(0);
    cm_surface *in = rig_buffer(FRAME), *out = rig_buffer(FRAME);
    cm_surface *first = wrap(memory, FRAME), *behind = wrap(memory + FRAME, PAGE);
    assert_ok(cm_surface_write(in, picture, FRAME, NULL));
    enqueue_invert(in, first);
    cm_surface *both = wrap(memory, sizeof memory);
    assert_ok(cm_surface_destroy(&behind));
    enqueue_invert(first, first);
    enqueue_invert(both, out);
    assert_holds_inverted(out);
}

static void an_exported_surface_is_current_after_every_task(void **state)
{
    open_gpu(0);
    cm_surface *in = rig_buffer(FRAME), *out = rig_buffer(FRAME);
    struct cm_dmabuf dmabuf = {.struct_size = sizeof dmabuf};
    assert_ok(cm_surface_write(in, picture, FRAME, NULL));
    enqueue_invert(in, out);
    assert_ok(cm_surface_export_dmabuf(out, &dmabuf));
    uint8_t *shared = mmap(NULL, FRAME, PROT_READ | PROT_WRITE, MAP_SHARED, dmabuf.fd, 0);
    assert_ok(cm_queue_finish(queue, CM_FOREVER));
    assert_inverted(shared);

    random_fill(&(uint64_t){9}, picture, FRAME);
    memcpy(shared, picture, FRAME);
    enqueue_invert(out, in);
    assert_holds_inverted(in);
    enqueue_invert(in, out);
    enqueue_invert(out, out);
    assert_ok(cm_queue_finish(queue, CM_FOREVER));
    assert_inverted(shared);
    munmap(shared, FRAME);
    close(dmabuf.fd);
}

static void assert_usable(void)
{
    cm_surface *out = rig_buffer(PAGE);
    assert_ok(cm_event_wait(rig_enqueue(queue, rig_fill(out, 77), NULL), CM_FOREVER));
    assert_int_equal(rig_dword(out, 3), 77);
}

/* The larger space has more threads than a GPU holds at once. */
static void an_endless_kernel_is_stopped(void **state)
{
    open_gpu(200);
    for (uint32_t side = 1; side < 512; side += 510) {
        cm_event *event;
        cm_kernel *spin = rig_kernel("spin");
        rig_put(spin, 0);
        assert_ok(cm_queue_launch(queue, spin, cm_space_params(.width = side, .height = side), &event));
        assert_refused(cm_event_wait(event, 20000), CM_TASK_MEDIA_RESET, "timeout after 200 ms");
        assert_contains(cm_last_error(), "kernel spin, thread (");
        assert_usable();
    }
}

/* They have been launched by the time that it fails. */
static void the_tasks_behind_a_failure_run_once(void **state)
{
    enum { TASKS = 40, FAILING = 20 };
    open_gpu(200);
    cm_surface *sum = rig_buffer(PAGE);
    cm_kernel *endless = rig_endless(), *add = rig_scale(sum, sum, 3, 1), *slow = rig_kernel("spin");
    cm_event *events[TASKS];
    uint32_t expected = 0;
    rig_put(slow, 1000000);
    assert_ok(cm_queue_launch(queue, slow, cm_space_params(.width = 1, .height = 1), NULL));
    for (int i = 0; i < TASKS; i++) {
        events[i] = rig_enqueue(queue, i == FAILING ? endless : add, NULL);
        expected = i == FAILING ? expected : 3 * expected + 1;
    }
    for (int i = 0; i < TASKS; i++)
        assert_int_equal(cm_event_wait(events[i], 20000), i == FAILING ? CM_TASK_MEDIA_RESET : CM_SUCCESS);
    assert_int_equal(rig_dword(sum, 0), expected);
}

static void writes_past_a_buffer_are_dropped(void **state)
{
    open_gpu(0);
    cm_surface *before = rig_buffer(PAGE), *out = rig_buffer(PAGE), *after = rig_buffer(PAGE);
    cm_surface *all[] = {before, out, after};
    for (size_t i = 0; i < ARRAY_SIZE(all); i++)
        rig_enqueue(queue, rig_fill(all[i], 1), NULL);
    cm_kernel *fill = rig_kernel("fill");
    assert_ok(cm_kernel_put_surface(fill, out));
    rig_put(fill, 2);
    rig_put(fill, 60000);
    rig_run(fill, cm_space_params(.width = 500, .height = 500));
    assert_int_equal(rig_dword(out, PAGE / 4 - 1), 2);
    assert_int_equal(rig_dword(before, 0), 1);
    assert_int_equal(rig_dword(after, 0), 1);
}

/* The host's pages are never touched, so only the GPU fills up. */
static void a_full_gpu_fails_the_task(void **state)
{
    cm_surface *buffers[200];
    size_t count = 0;
    open_gpu(0);
    for (cm_status status = CM_SUCCESS; status == CM_SUCCESS; count++) {
        assert_in_range(count, 0, ARRAY_SIZE(buffers) - 1);
        buffers[count] = rig_buffer((size_t)2 << 30);
        status = cm_event_wait(rig_enqueue(queue, rig_fill(buffers[count], 5), NULL), CM_FOREVER);
    }
    assert_contains(cm_last_error(), "cannot allocate 2147483648 bytes on the NVIDIA");
    assert_int_equal(rig_dword(buffers[0], 0), 5);
    while (count)
        assert_ok(cm_surface_destroy(&buffers[--count]));
    assert_usable();
}

#define gpu_test(function) cmocka_unit_test_teardown(function, rig_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_gpu_is_an_error),
        gpu_test(a_chain_moves_each_frame_up_once_and_down_once),
        gpu_test(a_changed_row_moves_only_its_pages),
        gpu_test(user_and_mapped_memory_stay_coherent),
        gpu_test(surfaces_on_the_same_memory_see_each_other),
        gpu_test(an_exported_surface_is_current_after_every_task),
        gpu_test(an_endless_kernel_is_stopped),
        gpu_test(the_tasks_behind_a_failure_run_once),
        gpu_test(writes_past_a_buffer_are_dropped),
        gpu_test(a_full_gpu_fails_the_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
