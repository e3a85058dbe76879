/* Mirrors over a driver that keeps "GPU" memory on the host. The model is one plain array, which the host and
 * the kernels must both see. */
#include "vgpu/engines/cuda/device_copy.h"

#include "support/random.h"
#include "support/test.h"

#include <stdlib.h>

enum { PAGE = 4096, SIZE = 80 * PAGE, TAIL = 100, OUT_OF_MEMORY = 2 };

static uint8_t host[SIZE], model[SIZE];
static struct cs_traffic traffic;
static int pin_result, allocation_result, pins;
static uint64_t seed;
static struct error error;

static int allocate(uint8_t **memory, size_t size, cuda_stream stream)
{
    if (!allocation_result)
        *memory = memset(malloc(size), 0xEE, size);
    return allocation_result;
}

static int release(void *memory, cuda_stream stream)
{
    free(memory);
    return 0;
}

static int fill(void *memory, unsigned char value, size_t size, cuda_stream stream)
{
    return !memset(memory, value, size);
}

static int copy(void *to, const void *from, size_t size, cuda_stream stream)
{
    return !memcpy(to, from, size);
}

static int pin(void *memory, size_t size, unsigned flags)
{
    pins += !pin_result;
    return pin_result;
}

static int unpin(void *memory)
{
    pins--;
    return 0;
}

static int create_event(cuda_event *event, unsigned flags)
{
    *event = (cuda_event)&pins;
    return 0;
}

/* All copies are done at once, so there is nothing to wait for. */
#define DO_NOTHING(name, ...)    \
    static int name(__VA_ARGS__) \
    {                            \
        return 0;                \
    }
DO_NOTHING(push, cuda_context context)
DO_NOTHING(pop, cuda_context *context)
DO_NOTHING(use_stream, cuda_stream stream)
DO_NOTHING(use_event, cuda_event event)
DO_NOTHING(record, cuda_event event, cuda_stream stream)
DO_NOTHING(await, cuda_stream stream, cuda_event event, unsigned flags)
DO_NOTHING(explain, int result, const char **text)

static struct cs_device_copy *start(bool is_user_memory, bool is_announced)
{
    static const cuda_stream streams[CUDA_STREAM_COUNT];
    cuda = (struct cuda_driver){.cuGetErrorString = explain,
                                .cuCtxPushCurrent = push,
                                .cuCtxPopCurrent = pop,
                                .cuStreamSynchronize = use_stream,
                                .cuStreamWaitEvent = await,
                                .cuEventCreate = create_event,
                                .cuEventDestroy = use_event,
                                .cuEventRecord = record,
                                .cuEventSynchronize = use_event,
                                .cuMemAllocAsync = allocate,
                                .cuMemFreeAsync = release,
                                .cuMemsetD8Async = fill,
                                .cuMemcpyHtoDAsync = copy,
                                .cuMemcpyDtoHAsync = copy,
                                .cuMemHostRegister = pin,
                                .cuMemHostUnregister = unpin,
                                .gpu_name = "model GPU"};
    traffic = (struct cs_traffic){0};
    memset(host, 0, SIZE);
    if (is_user_memory || !is_announced)
        random_fill(&seed, host, SIZE);
    memcpy(model, host, SIZE);
    return device_copy_create(
        NULL, streams, &(struct cs_device_copy_params){host, SIZE, is_user_memory, is_announced, &traffic});
}

static void finish(struct cs_device_copy *device_copy)
{
    device_copy_destroy(device_copy);
    assert_int_equal(pins, 0);
}

/* A write changes all bytes, unless it also reads. */
static void touch(uint8_t *memory, uint32_t offset, uint32_t size, unsigned flags)
{
    if (flags & VGPU_ACCESS_READ)
        assert_true(!memcmp(memory, model + offset, size));
    uint32_t changed = !(flags & VGPU_ACCESS_WRITE) ? 0 : flags & VGPU_ACCESS_READ ? size / 2 : size;
    memcpy(memory, memset(model + offset, (uint8_t)random_next(&seed), changed), changed);
}

static void use_on_host(struct cs_device_copy *device_copy, uint32_t offset, uint32_t size, unsigned flags)
{
    assert_true(device_copy_access(device_copy, offset, size, flags, &error));
    touch(host + offset, offset, size, flags);
    assert_true(device_copy_access(device_copy, offset, size, flags | VGPU_ACCESS_END, &error));
}

static void use_in_kernel(struct cs_device_copy *device_copy, uint32_t offset, uint32_t size, unsigned flags)
{
    uint8_t *memory = device_copy_make_resident(device_copy, offset, size, &error);
    assert_non_null(memory);
    if (flags & VGPU_ACCESS_WRITE)
        device_copy_begin_write(device_copy, offset, size);
    touch(memory, offset, size, flags);
    if (flags & VGPU_ACCESS_WRITE)
        assert_true(device_copy_end_write(device_copy, offset, size, &error));
}

static void use_at_random(struct cs_device_copy *device_copy, bool is_announced)
{
    for (int step = 0; step < 3000; step++) {
        uint32_t offset = random_below(&seed, SIZE), flags = 1 + random_below(&seed, 3);
        uint32_t size = random_below(&seed, step % 4 ? MIN(SIZE - offset, 3 * PAGE) : SIZE - offset) + 1;
        if (random_below(&seed, 2))
            use_in_kernel(device_copy, offset, size, flags);
        else if (is_announced)
            use_on_host(device_copy, offset, size, flags);
        else
            touch(host + offset, offset, size, flags);
    }
}

static void both_sides_see_one_memory(void **state)
{
    for (unsigned variant = 0; variant < 8; variant++) {
        bool is_announced = variant & 1;
        pin_result = variant & 2;
        struct cs_device_copy *device_copy = start(variant & 4, is_announced);
        use_on_host(device_copy, 0, SIZE, VGPU_ACCESS_READ);
        use_at_random(device_copy, is_announced);
        assert_int_equal(pins, is_announced && !pin_result);
        assert_true(device_copy_stop_announcing(device_copy, &error));
        assert_int_equal(pins, 0);
        assert_memory_equal(host, model, SIZE);
        use_at_random(device_copy, false);
        finish(device_copy);
    }
}

static void assert_moved(uint64_t up, uint64_t down)
{
    assert_int_equal(atomic_exchange(&traffic.uploaded_bytes, 0), up);
    assert_int_equal(atomic_exchange(&traffic.downloaded_bytes, 0), down);
}

static void only_what_is_missing_moves(void **state)
{
    const unsigned both = VGPU_ACCESS_READ | VGPU_ACCESS_WRITE;
    struct cs_device_copy *device_copy = start(false, true);
    use_in_kernel(device_copy, 0, SIZE, both);
    use_in_kernel(device_copy, 0, SIZE, both);
    assert_moved(0, 0);
    use_on_host(device_copy, 10 * PAGE + 1, 3 * PAGE, VGPU_ACCESS_WRITE);
    use_in_kernel(device_copy, 0, SIZE, VGPU_ACCESS_READ);
    assert_moved(4 * PAGE, 2 * PAGE);
    use_on_host(device_copy, 0, SIZE, VGPU_ACCESS_READ);
    use_on_host(device_copy, 0, SIZE, VGPU_ACCESS_READ);
    assert_moved(0, SIZE - 4 * PAGE);
    use_in_kernel(device_copy, 0, SIZE, both);
    use_on_host(device_copy, 0, SIZE, VGPU_ACCESS_WRITE);
    use_in_kernel(device_copy, 0, SIZE, both);
    assert_moved(SIZE, 0);
    finish(device_copy);
}

static void what_comes_down_during_a_kernel_does_not_last(void **state)
{
    struct cs_device_copy *device_copy = start(false, true);
    uint8_t *memory = device_copy_make_resident(device_copy, 0, SIZE, &error);
    device_copy_begin_write(device_copy, 0, SIZE);
    use_on_host(device_copy, 0, SIZE, VGPU_ACCESS_READ);
    touch(memory, 0, SIZE, VGPU_ACCESS_WRITE);
    assert_true(device_copy_end_write(device_copy, 0, SIZE, &error));
    use_on_host(device_copy, 0, SIZE, VGPU_ACCESS_READ);
    assert_moved(0, 2 * SIZE);
    finish(device_copy);
}

static void a_new_or_unpinned_object_is_not_ready(void **state)
{
    for (pin_result = 0; pin_result < 2; pin_result++) {
        struct cs_device_copy *device_copy = start(false, true);
        assert_false(device_copy_is_ready(device_copy, 0, PAGE));
        use_in_kernel(device_copy, 0, SIZE, VGPU_ACCESS_READ);
        use_on_host(device_copy, 0, SIZE, VGPU_ACCESS_WRITE);
        assert_true(device_copy_is_ready(device_copy, 0, PAGE));
        assert_int_equal(device_copy_is_ready(device_copy, 0, SIZE), !pin_result);
        finish(device_copy);
    }
    pin_result = 0;
}

/* The user's allocator may keep other things in the rest of the last page. */
static void what_lies_behind_user_memory_survives(void **state)
{
    for (int is_announced = 0; is_announced < 2; is_announced++) {
        struct cs_device_copy *device_copy = start(true, is_announced);
        use_on_host(device_copy, 0, SIZE - TAIL, VGPU_ACCESS_READ | VGPU_ACCESS_WRITE);
        touch(device_copy_make_resident(device_copy, 0, SIZE, &error), 0, SIZE - TAIL, VGPU_ACCESS_WRITE);
        touch(host + SIZE - TAIL, SIZE - TAIL, TAIL, VGPU_ACCESS_WRITE);
        device_copy_begin_write(device_copy, 0, SIZE);
        assert_true(device_copy_end_write(device_copy, 0, SIZE, &error));
        use_on_host(device_copy, 0, SIZE - TAIL, VGPU_ACCESS_READ);
        assert_memory_equal(host, model, SIZE);
        finish(device_copy);
    }
}

static void a_full_gpu_is_an_error_and_loses_nothing(void **state)
{
    struct cs_device_copy *device_copy = start(false, true);
    use_on_host(device_copy, 0, SIZE, VGPU_ACCESS_WRITE);
    allocation_result = OUT_OF_MEMORY;
    assert_null(device_copy_make_resident(device_copy, 0, SIZE, &error));
    assert_contains(error.text, "cannot allocate 327680 bytes on the model GPU");
    allocation_result = 0;
    use_in_kernel(device_copy, 0, SIZE, VGPU_ACCESS_READ);
    finish(device_copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_sides_see_one_memory),
        cmocka_unit_test(only_what_is_missing_moves),
        cmocka_unit_test(what_comes_down_during_a_kernel_does_not_last),
        cmocka_unit_test(a_new_or_unpinned_object_is_not_ready),
        cmocka_unit_test(what_lies_behind_user_memory_survives),
        cmocka_unit_test(a_full_gpu_is_an_error_and_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
