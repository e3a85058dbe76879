/* What the runtime takes from the heap and the driver, and what it does when they refuse. It is linked
 * statically, with its allocations wrapped; those of the virtual GPU, a module, are not. */
#include "device/device.h"
#include "support/node.h"
#include "support/qemu.h"
#include "support/rig.h"
#include "vgpu/vgpu.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

static atomic_long allocations, failing_allocation = -1;

#define WRAP(type, name, parameters, arguments)  \
    type __real_##name parameters;               \
    type __wrap_##name parameters;               \
    type __wrap_##name parameters                \
    {                                            \
        if (allocations++ != failing_allocation) \
            return __real_##name arguments;      \
        errno = ENOMEM;                          \
        return NULL;                             \
    }
// NOLINTBEGIN(bugprone-macro-parentheses)
WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *memory, size_t size), (memory, size))
WRAP(void *, reallocarray, (void *memory, size_t count, size_t size), (memory, count, size))
WRAP(char *, strdup, (const char *text), (text))
// NOLINTEND(bugprone-macro-parentheses)

static void private_ioctl(unsigned long request, void *argument)
{
    LOCKED struct device *locked = object_lock(device, &device_class);
    struct error error;
    assert_int_equal(gem_ioctl(locked->gem, request, argument, "test", &error), 0);
}

static struct vgpu_counters counters(void)
{
    struct vgpu_counters counted;
    private_ioctl(VGPU_IOCTL_COUNTERS, &counted);
    return counted;
}

static unsigned refusals;

/* A call may fail once, with a message, and must then work. */
#define RETRIED(call)                      \
    do {                                   \
        if ((call) != CM_SUCCESS) {        \
            refusals++;                    \
            assert_true(*cm_last_error()); \
            assert_ok(call);               \
        }                                  \
    } while (0)

static void run_cm_kernels(void)
{
    cm_program *program;
    cm_kernel *kernel, *clone;
    cm_surface *out, *alias, *copy;
    cm_space *space;
    cm_task *task;
    cm_event *blocker, *done;
    RETRIED(cm_program_create(device, cm_program_params(.path = TEST_KERNEL_DIR "/count.isa"), &program));
    RETRIED(cm_kernel_create(program, "count", &kernel));
    RETRIED(cm_buffer_create(device, 16, &out));
    RETRIED(cm_buffer_create(device, 16, &copy));
    RETRIED(cm_surface_create_alias(out, NULL, &alias));
    RETRIED(cm_surface_fill(out, 100, NULL));
    RETRIED(cm_device_enable_print(device, 64));
    RETRIED(cm_space_create(device, cm_space_params(.width = 2, .height = 1, .dependency = CM_DEPEND_NONE),
                            &space));
    RETRIED(cm_kernel_set_space(kernel, space));
    RETRIED(cm_kernel_bind_surface(kernel, 20, alias));
    assert_ok(cm_kernel_put_surface(kernel, alias));
    for (int i = 0; i < 3; i++)
        rig_put(kernel, 2);
    for (uint32_t i = 0; i < 2; i++)
        RETRIED(cm_kernel_set_thread_arg(kernel, i, 4, sizeof i, &i));
    RETRIED(cm_kernel_clone(kernel, &clone));
    for (uint32_t i = 0; i < 2; i++)
        RETRIED(cm_space_place_thread(space, i, 0, clone, 1 - i, 0));
    RETRIED(cm_task_create(device, &task));
    assert_ok(cm_task_add_kernel(task, clone));
    RETRIED(cm_event_create_user(device, &blocker));
    RETRIED(cm_queue_enqueue(queue, task, cm_enqueue_params(.wait_count = 1, .wait_list = &blocker), NULL));
    RETRIED(cm_queue_copy(queue, copy, out, NULL, &done));
    assert_ok(cm_event_set_result(blocker, CM_SUCCESS) || cm_event_wait(done, CM_FOREVER));
    uint32_t result[2];
    RETRIED(cm_surface_read(copy, result, sizeof result, NULL));
    assert_true(result[0] == 103 && result[1] == 102);
}

static void run_an_opencl_kernel(void)
{
    static const char source[] =
        "constant int table[] = {4, 5}; kernel void k(sampler_t s, int i) { printf(\"%d\", table[i]); }";
    cm_program *program;
    cm_kernel *kernel;
    cm_sampler *sampler;
    RETRIED(cm_program_create(device, cm_program_params(.source = source), &program));
    RETRIED(cm_program_create_kernels(program, 1, &kernel));
    RETRIED(cm_sampler_create(device, NULL, &sampler));
    assert_ok(cm_kernel_put_sampler(kernel, sampler));
    rig_put(kernel, 1);
    RETRIED(cm_queue_launch(queue, kernel, cm_space_params(.groups = {1}, .group_size = {2}), NULL));
    char text[8] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    RETRIED(cm_device_flush_print(device, stream));
    fclose(stream);
    assert_string_equal(text, "55");
}

/* The sanitizer's build finds what this leaks. */
static void each_allocation_may_fail(void **state)
{
    long count = 0;
    for (failing_allocation = -1; failing_allocation < count; failing_allocation++) {
        allocations = 0;
        RETRIED(cm_device_create(
            cm_device_params(.name = device_name("virtual:skl"), .engine = "interp", .jobs = 1), &device));
        RETRIED(cm_queue_create(device, &queue));
        run_cm_kernels();
        run_an_opencl_kernel();
        assert_ok(cm_device_destroy(&device));
        count = allocations;
    }
    failing_allocation = -1;
    print_message("%ld allocations failed in turn, and %u calls were refused\n", count, refusals);
    assert_true(refusals > count * 3 / 4);
}

static void a_refused_submission_fails_its_event(void **state)
{
    cm_surface *out = rig_buffer(32);
    cm_kernel *increment = rig_scale(out, out, 1, 1);
    rig_run(increment, NULL);
    private_ioctl(VGPU_IOCTL_INJECT,
                  &(struct vgpu_inject){DRM_IOCTL_I915_GEM_EXECBUFFER2, .count = 1, .error = EINVAL});
    cm_event *refused = rig_enqueue(queue, increment, NULL), *next = rig_enqueue(queue, increment, NULL);
    assert_refused(cm_event_wait(refused, CM_FOREVER), CM_SUBMISSION_FAILED, "cannot");
    assert_int_equal(rig_state(refused), CM_EVENT_FAILED);
    assert_ok(cm_event_wait(next, CM_FOREVER));
    assert_int_equal(rig_dword(out, 0), 2);
}

static void round_trip(cm_task *task, cm_kernel *kernel, uint32_t value)
{
    cm_event *event;
    assert_ok(cm_kernel_set_arg(kernel, 1, sizeof value, &value) ||
              cm_queue_enqueue(queue, task, NULL, &event) || cm_event_wait(event, CM_FOREVER) ||
              cm_event_destroy(&event));
}

/* Beside those two, the HAL reads the GPU's clock now and then. */
static void a_round_trip_takes_two_ioctls_and_no_allocation(void **state)
{
    enum { ROUNDS = 1000 };
    cm_surface *out = rig_buffer(16);
    cm_kernel *kernel = rig_fill(out, 0);
    cm_task *task = rig_task(kernel, NULL);
    for (int i = 0; i < 3; i++)
        round_trip(task, kernel, 0);
    uint64_t ioctls = counters().ioctls;
    allocations = 0;
    for (uint32_t i = 1; i <= ROUNDS; i++)
        round_trip(task, kernel, i);
    assert_int_equal(allocations, 0);
    assert_in_range(counters().ioctls - ioctls, 2 * ROUNDS, 2 * ROUNDS + ROUNDS / 50);
    assert_int_equal(rig_dword(out, 0), ROUNDS);
}

/* Holds a task to its row of the table of costs in docs/queues.md. The allocations that qsort() makes inside
 * the C library are not seen. */
static void check_cost(cm_kernel *kernel, enum cm_dependency dependency, long allocations_each,
                       uint64_t ioctls_each)
{
    enum { ROUNDS = 100 };
    cm_space *space = rig_space(4, 4);
    assert_ok(cm_kernel_set_surface(kernel, 0, rig_buffer(256)) ||
              cm_space_set_dependency(space, dependency) || cm_kernel_set_space(kernel, space));
    cm_task *task = rig_task(kernel, NULL);
    for (int i = 0; i < 3; i++)
        round_trip(task, kernel, 0);
    uint64_t ioctls = counters().ioctls;
    allocations = 0;
    for (uint32_t i = 1; i <= ROUNDS; i++)
        round_trip(task, kernel, i);
    assert_int_equal(allocations, allocations_each * ROUNDS);
    assert_int_equal((counters().ioctls - ioctls) / ROUNDS, ioctls_each);
}

static void media_objects_cost_one_allocation(void **state)
{
    check_cost(rig_fill(NULL, 0), CM_DEPEND_WAVEFRONT, 0, 2);
    check_cost(rig_fill(NULL, 0), CM_DEPEND_WAVEFRONT26Z, 1, 2);
}

static void a_software_scoreboard_costs_a_buffer_object(void **state)
{
    rig_open(cm_device_params(.name = "virtual:tgl"));
    check_cost(rig_kernel("idle"), CM_DEPEND_NONE, 0, 4);
    check_cost(rig_kernel("idle"), CM_DEPEND_WAVEFRONT, 1, 5);
}

static void a_fast_caller_does_not_pile_up_work(void **state)
{
    enum { TASKS = 5000 };
    cm_surface *out = rig_buffer(32);
    cm_kernel *increment = rig_scale(out, out, 1, 1);
    allocations = 0;
    for (int i = 0; i < TASKS; i++)
        assert_ok(cm_queue_launch(queue, increment, NULL, NULL));
    assert_in_range(allocations, 1, 1000);
    assert_int_equal(rig_dword(out, 0), TASKS);
}

static void finished_events_hold_no_memory_of_the_gpu(void **state)
{
    cm_kernel *kernel = rig_fill(NULL, 1);
    rig_run(kernel, NULL);
    uint64_t objects = counters().objects;
    for (int i = 0; i < 500; i++) {
        cm_surface *out = rig_buffer(16);
        assert_ok(cm_kernel_set_surface(kernel, 0, out));
        assert_ok(cm_event_wait(rig_enqueue(queue, kernel, NULL), CM_FOREVER) || cm_surface_destroy(&out));
    }
    assert_int_equal(counters().objects, objects);
}

/* What is past a limit must be refused as such, before any memory is asked for. */
static void limits_hold_under_a_cap_on_memory(void **state)
{
    skip_under_qemu("ignores RLIMIT_AS");
    enum { PROGRAM_BYTES = (256 << 20) + 1, ROOM_BYTES = 128 << 20 };
    void *binary = mmap(NULL, PROGRAM_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(binary, "CISA", sizeof "CISA");
    cm_surface *out = rig_buffer(16), *surface;
    cm_kernel *fill = rig_fill(out, 7), *crowd = rig_kernel("fill");
    cm_program *program;
    assert_ok(cm_kernel_set_thread_count(crowd, INT32_MAX));
    rig_run(rig_fill(out, 1), NULL);

    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_AS, &before), 0);
    assert_int_equal(
        setrlimit(RLIMIT_AS, &(struct rlimit){process_bytes(PROCESS_MAPPED) + ROOM_BYTES, before.rlim_max}),
        0);
    cm_status large_program =
        cm_program_create(device, cm_program_params(.data = binary, .size = PROGRAM_BYTES), &program);
    cm_status many_threads = cm_kernel_set_thread_arg(crowd, 0, 1, 4, &(uint32_t){0});
    cm_status large_buffer = cm_buffer_create(device, (2ul << 30) + 1, &surface);
    cm_status allowed_buffer = cm_buffer_create(device, 2ul << 30, &surface);
    bool works = !cm_queue_launch(queue, fill, NULL, NULL) && !cm_queue_finish(queue, CM_FOREVER);
    assert_int_equal(setrlimit(RLIMIT_AS, &before), 0);

    assert_int_equal(large_program, CM_INVALID_COMMON_ISA);
    assert_int_equal(many_threads, CM_EXCEED_MAX_THREAD_AMOUNT_PER_ENQUEUE);
    assert_int_equal(large_buffer, CM_INVALID_WIDTH);
    assert_int_equal(allowed_buffer, CM_SURFACE_ALLOCATION_FAILURE);
    assert_true(works);
    assert_int_equal(rig_dword(out, 0), 7);
    munmap(binary, PROGRAM_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail),
        rig_test(a_refused_submission_fails_its_event),
        rig_test(a_round_trip_takes_two_ioctls_and_no_allocation),
        rig_test(media_objects_cost_one_allocation),
        rig_test(a_software_scoreboard_costs_a_buffer_object),
        rig_test(a_fast_caller_does_not_pile_up_work),
        rig_test(finished_events_hold_no_memory_of_the_gpu),
        rig_test(limits_hold_under_a_cap_on_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
