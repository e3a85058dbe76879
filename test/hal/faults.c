/* The HAL's failures: errors and resets of the kernel driver, injected into the virtual GPU's ioctls, and
 * tasks that no batch can express. */
#include "hal/hal.h"
#include "isa_loader/program.h"
#include "support/device_name.h"
#include "support/test.h"
#include "util/file.h"
#include "vgpu/vgpu.h"

#include <errno.h>
#include <pthread.h>

enum { SLOTS = 8, RESET = 0 };

static struct gem_device *device;
static struct hal *hal;
static struct hal_code *count_code, *spin_code;
static struct gem_bo *counters;
static _Thread_local struct error error;

static struct hal_code *load(const char *path)
{
    struct file file;
    struct hal_code *code;
    assert_true(file_load(path, ISA_MAX_PROGRAM_BYTES, &file, &error));
    struct isa_program *program = isa_program_load(file.bytes, file.size, &error);
    const struct isa_blob *blob = isa_kernel_code(program->kernels, gem_device_info(device)->gen);
    assert_int_equal(hal_code_create(hal, program->kernels->name, blob->bytes, blob->size, &code, &error), 0);
    isa_program_free(program);
    file_release(&file);
    return code;
}

static int start_on(const char *name)
{
    struct gem_options options = {.name = device_name(name), .engine = "interp", .timeout_ms = 300};
    assert_int_equal(gem_device_open(&options, &device, &error), 0);
    assert_int_equal(hal_create(device, &hal, &error), 0);
    count_code = load(TEST_KERNEL_DIR "/count.isa");
    spin_code = load(TEST_KERNEL_DIR "/spin.isa");
    return gem_bo_create(device, GEM_PAGE_BYTES, GEM_ZONE_DATA, &counters, &error);
}

static int start(void **state)
{
    return start_on("virtual:skl");
}

static int finish(void **state)
{
    struct vgpu_counters totals;
    gem_bo_unref(counters);
    hal_code_destroy(count_code);
    hal_code_destroy(spin_code);
    hal_destroy(hal);
    assert_int_equal(gem_ioctl(device, VGPU_IOCTL_COUNTERS, &totals, "count", &error), 0);
    gem_device_close(device);
    return (int)totals.objects;
}

static void inject(unsigned long request, uint32_t skip, uint32_t count, int32_t cause)
{
    struct vgpu_inject fault = {.request = request, .skip = skip, .count = count, .error = cause};
    assert_int_equal(gem_ioctl(device, VGPU_IOCTL_INJECT, &fault, "inject", &error), 0);
}

/* A task of two kernels that each add 1 to a counter, in so many parts. */
static int build_count(size_t slot, uint32_t parts, struct hal_batch **batch)
{
    const uint32_t payload[24] = {1, [9] = 1};
    const struct hal_binding binding = {.bo = counters,
                                        .offset = 64 * slot,
                                        .width = 4,
                                        .index = 1,
                                        .type = HAL_SURFACE_BUFFER,
                                        .write = true};
    const struct hal_kernel kernel = {.code = count_code,
                                      .payload = payload,
                                      .payload_bytes = sizeof payload,
                                      .bindings = &binding,
                                      .binding_count = 1,
                                      .thread_count = 1};
    const struct hal_kernel kernels[] = {kernel, kernel};
    enum hal_excess excess;
    return hal_batch_build(hal,
                           &(struct hal_task){kernels, 2, .hints = {.interleave = parts > 1, .parts = parts}},
                           batch, &excess, &error);
}

static struct hal_batch *submit_count(size_t slot, uint32_t parts)
{
    struct hal_batch *batch;
    assert_int_equal(build_count(slot, parts, &batch), 0);
    assert_int_equal(hal_batch_submit(batch, &error), 0);
    return batch;
}

static struct hal_batch *submit_endless(void)
{
    const uint32_t turns = 0;
    const struct hal_kernel kernel = {
        .code = spin_code, .payload = &turns, .payload_bytes = 4, .thread_count = 1};
    struct hal_batch *batch;
    enum hal_excess excess;
    assert_int_equal(hal_batch_build(hal, &(struct hal_task){&kernel, 1}, &batch, &excess, &error), 0);
    assert_int_equal(hal_batch_submit(batch, &error), 0);
    return batch;
}

static int outcome(struct hal_batch *batch)
{
    int result = hal_batch_wait(batch, -1, &error);
    hal_batch_release(batch);
    return result;
}

static uint32_t counter(size_t slot)
{
    uint8_t *memory;
    assert_int_equal(gem_bo_begin_access(counters, 64 * slot, 4, GEM_ACCESS_READ, &memory, &error), 0);
    uint32_t value = *(uint32_t *)(memory + 64 * slot);
    gem_bo_end_access(counters, 64 * slot, 4, GEM_ACCESS_READ);
    return value;
}

static void interrupted_ioctls_are_repeated(void **state)
{
    for (uint32_t skip = 0; skip < SLOTS; skip++) {
        inject(0, skip % 2, 3, skip < SLOTS / 2 ? EINTR : EAGAIN);
        assert_int_equal(outcome(submit_count(skip, 1)), 0);
        assert_int_equal(counter(skip), 2);
    }
}

/* Each ioctl of a first task fails in turn, until none is left to fail. */
static void any_ioctl_may_run_out_of_memory(void **state)
{
    uint32_t finished = 0, refused = 0;
    for (uint32_t skip = 0; skip < 12; skip++) {
        finish(state);
        start(state);
        struct hal_batch *batch = NULL;
        inject(0, skip, 1, skip % 2 ? ENOMEM : ENOSPC);
        int result = build_count(0, 1, &batch);
        result = result ? result : hal_batch_submit(batch, &error);
        if (result)
            assert_contains(error.text, "cannot ");
        hal_batch_release(batch);
        inject(0, 0, 0, 0);
        assert_int_equal(outcome(submit_count(0, 1)), 0);
        assert_int_equal(counter(0), result ? 2 : 4);
        finished += !result;
        refused += result != 0;
    }
    assert_true(finished && refused >= 5);
}

static void the_batches_behind_a_hang_run_once(void **state)
{
    struct hal_batch *before = submit_count(0, 1), *endless = submit_endless(),
                     *behind[] = {submit_count(1, 1), submit_count(2, 1)};
    assert_int_equal(hal_batch_wait(endless, 1000000, &error), -ETIME);
    assert_int_equal(outcome(behind[1]), 0);
    assert_int_equal(outcome(behind[0]), 0);
    assert_int_equal(outcome(before), 0);
    assert_int_equal(outcome(endless), -EIO);
    assert_contains(error.text, "spin");
    assert_contains(error.text, "timeout");
    assert_true(counter(0) == 2 && counter(1) == 2 && counter(2) == 2);
}

static void a_reset_fails_only_the_batch_that_it_hit(void **state)
{
    for (uint32_t hit = 0; hit < 3; hit++) {
        struct hal_batch *batches[3];
        uint32_t before[3] = {counter(0), counter(1), counter(2)};
        inject(DRM_IOCTL_I915_GEM_EXECBUFFER2, hit, 1, RESET);
        for (size_t i = 0; i < 3; i++)
            batches[i] = submit_count(i, 1);
        for (size_t i = 0; i < 3; i++) {
            assert_int_equal(outcome(batches[i]), i == hit ? -EIO : 0);
            assert_int_equal(counter(i) - before[i], i == hit ? 0 : 2);
        }
    }
}

static void a_reset_in_any_part_fails_the_whole_batch(void **state)
{
    for (uint32_t part = 0; part < 2; part++) {
        inject(DRM_IOCTL_I915_GEM_EXECBUFFER2, part, 1, RESET);
        assert_int_equal(outcome(submit_count(0, 2)), -EIO);
        assert_int_equal(outcome(submit_count(1, 1)), 0);
    }
}

/* The parts after a cancelled one still run, so the batch must not be submitted again. */
static void a_cancelled_part_fails_the_whole_batch(void **state)
{
    for (uint32_t part = 0; part < 2; part++) {
        struct hal_batch *hit[2];
        struct vgpu_inject cancel = {DRM_IOCTL_I915_GEM_EXECBUFFER2, part, .count = 1, .cancels = true};
        for (size_t i = 0; i < ARRAY_SIZE(hit); i++) {
            assert_int_equal(gem_ioctl(device, VGPU_IOCTL_INJECT, &cancel, "inject", &error), 0);
            hit[i] = submit_count(i, 2);
        }
        struct hal_batch *behind = submit_count(2, 2);
        for (size_t i = 0; i < ARRAY_SIZE(hit); i++) {
            assert_int_equal(outcome(hit[i]), -EIO);
            assert_contains(error.text, "cancelled");
            assert_int_equal(counter(i), part + 1);
        }
        assert_int_equal(outcome(behind), 0);
        assert_int_equal(counter(2), 2 * (part + 1));
    }
}

static void a_gpu_that_refuses_all_work_fails_it_and_may_come_back(void **state)
{
    inject(DRM_IOCTL_I915_GEM_EXECBUFFER2, 0, 1000, EIO);
    assert_int_equal(outcome(submit_count(0, 1)), -EIO);
    inject(0, 0, 0, 0);

    inject(DRM_IOCTL_I915_GEM_EXECBUFFER2, 0, 1, RESET);
    struct hal_batch *lost = submit_count(0, 1);
    inject(DRM_IOCTL_I915_GEM_CONTEXT_CREATE, 0, 1, ENOMEM);
    assert_int_equal(outcome(lost), -EIO);
    assert_int_equal(outcome(submit_count(0, 1)), 0);
    assert_int_equal(counter(0), 2);
}

/* i915 bans the file at every third hang. */
static void recovery_outlasts_the_bans_of_its_files(void **state)
{
    for (uint32_t hangs = 1; hangs <= 10; hangs++) {
        inject(DRM_IOCTL_I915_GEM_EXECBUFFER2, 0, 1, RESET);
        struct hal_batch *hung = submit_count(0, 1), *behind = submit_count(1, 1);
        assert_int_equal(outcome(hung), -EIO);
        assert_int_equal(outcome(behind), 0);
        assert_int_equal(counter(1), 2 * hangs);
    }
}

/* After a reset that failed, i915 answers so in every file. */
static void a_wedged_gpu_is_named_as_such(void **state)
{
    inject(DRM_IOCTL_I915_GEM_EXECBUFFER2, 0, 1, RESET);
    struct hal_batch *hung = submit_count(0, 1), *refused;
    inject(DRM_IOCTL_I915_GEM_CONTEXT_CREATE, 0, UINT32_MAX, EIO);
    assert_int_equal(outcome(hung), -EIO);
    assert_int_equal(build_count(0, 1, &refused), 0);
    assert_int_equal(hal_batch_submit(refused, &error), -ENODEV);
    assert_contains(error.text, "wedged");
    hal_batch_release(refused);
    inject(0, 0, 0, 0);
}

static void a_wait_that_fails_ends_its_batch(void **state)
{
    static const int32_t causes[] = {ENODEV, EIO, ENOENT, EINVAL, ETIME, ENOMEM};
    for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
        struct hal_batch *batch = submit_count(0, 1), *never_awaited = submit_count(0, 1);
        inject(DRM_IOCTL_I915_GEM_WAIT, 0, UINT32_MAX, causes[i]);
        assert_int_equal(outcome(batch), -ENODEV);
        assert_contains(error.text, "cannot wait");
        hal_batch_release(never_awaited);
        inject(0, 0, 0, 0);
        assert_int_equal(outcome(submit_count(1, 1)), 0);
        assert_true(counter(0) == 4 * (i + 1) && counter(1) == 2 * (i + 1));
    }
}

static void a_wait_that_fails_in_a_recovery_ends_its_batch(void **state)
{
    struct hal_batch *endless = submit_endless(), *behind = submit_count(0, 1);
    inject(DRM_IOCTL_I915_GEM_WAIT, 1, UINT32_MAX, ENODEV);
    assert_int_equal(outcome(endless), -ENODEV);
    assert_int_equal(outcome(behind), -ENODEV);
    inject(0, 0, 0, 0);
    assert_int_equal(outcome(submit_count(1, 1)), 0);
    assert_int_equal(counter(0), 0);
}

static void batches_run_on_a_gpu_without_a_last_level_cache(void **state)
{
    finish(state);
    start_on("virtual:glk");
    assert_int_equal(outcome(submit_count(0, 1)), 0);
    assert_int_equal(counter(0), 2);
}

enum { RACERS = 4, RACES = 100, RESET_EVERY = 9 };

struct racer {
    pthread_t thread;
    size_t slot;
    uint32_t finished;
};

static void *race(void *argument)
{
    struct racer *racer = argument;
    for (int i = 0; i < RACES; i++) {
        if (!racer->slot && i % RESET_EVERY == 0)
            inject(DRM_IOCTL_I915_GEM_EXECBUFFER2, 0, 1, RESET);
        racer->finished += !outcome(submit_count(racer->slot, 1));
    }
    return NULL;
}

static void threads_that_race_with_resets_each_learn_what_ran(void **state)
{
    struct racer racers[RACERS];
    uint32_t failed = RACERS * RACES;
    for (size_t i = 0; i < RACERS; i++) {
        racers[i] = (struct racer){.slot = i};
        assert_int_equal(pthread_create(&racers[i].thread, NULL, race, &racers[i]), 0);
    }
    for (size_t i = 0; i < RACERS; i++)
        pthread_join(racers[i].thread, NULL);
    for (size_t i = 0; i < RACERS; i++) {
        assert_int_equal(counter(i), 2 * racers[i].finished);
        failed -= racers[i].finished;
    }
    assert_in_range(failed, 1, DIV_ROUND_UP(RACES, RESET_EVERY));
}

static void times_lie_between_submission_and_wait(void **state)
{
    uint64_t last_end = 0;
    for (int i = 0; i < 50; i++) {
        struct hal_batch *batch = submit_count(0, 1);
        assert_int_equal(hal_batch_wait(batch, -1, &error), 0);
        assert_true(hal_batch_has_started(batch));
        struct hal_times times = hal_batch_times(batch);
        assert_true(last_end <= times.submit_ns && times.submit_ns <= times.start_ns &&
                    times.start_ns < times.end_ns);
        last_end = times.end_ns;
        hal_batch_release(batch);
    }
}

static int build_alone(struct hal_kernel kernel)
{
    struct hal_batch *batch = NULL;
    enum hal_excess excess;
    kernel.code = count_code;
    int result = hal_batch_build(hal, &(struct hal_task){&kernel, 1}, &batch, &excess, &error);
    hal_batch_release(batch);
    return result;
}

/* The API's own limits keep most such surfaces from the HAL. */
static void a_value_that_does_not_fit_its_field_fails_the_build(void **state)
{
    struct hal_binding image = {.bo = counters, .type = HAL_SURFACE_IMAGE_1D, .width = 4, .pitch_bytes = 64};
    const struct hal_kernel kernel = {.bindings = &image, .binding_count = 1, .thread_count = 1};
    image.height = 2048;
    assert_int_equal(build_alone(kernel), 0);
    image.height = 2049;
    assert_int_equal(build_alone(kernel), -EINVAL);
    assert_string_equal(error.text, "2048 does not fit the field depth_minus_1 of SURFACE_STATE on skl");

    /* Without layers, their distance does not matter. */
    image.height = 0;
    image.slice_rows = 1 << 18;
    assert_int_equal(build_alone(kernel), 0);
}

static void a_walkers_group_with_a_barrier_must_fit_a_subslice(void **state)
{
    enum { INNER_LOOP = 2 };
    struct hal_space row = {.width = 56, .height = 1, .group_select = INNER_LOOP};
    assert_int_equal(build_alone((struct hal_kernel){.space = &row, .barrier = true}), 0);
    row.width++;
    assert_int_equal(build_alone((struct hal_kernel){.space = &row}), 0);
    assert_int_equal(build_alone((struct hal_kernel){.space = &row, .barrier = true}), -E2BIG);
    assert_contains(error.text, "groups of 57 threads, beyond the limit of 56");
}

static void a_media_kernel_without_arguments_still_gets_a_payload(void **state)
{
    const struct hal_kernel kernel = {.code = load(TEST_KERNEL_DIR "/idle.isa"), .thread_count = 1};
    struct hal_batch *batch;
    enum hal_excess excess;
    assert_int_equal(hal_batch_build(hal, &(struct hal_task){&kernel, 1}, &batch, &excess, &error), 0);
    assert_int_equal(hal_batch_submit(batch, &error), 0);
    assert_int_equal(outcome(batch), 0);
    hal_code_destroy(kernel.code);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(interrupted_ioctls_are_repeated),
        TEST(any_ioctl_may_run_out_of_memory),
        TEST(the_batches_behind_a_hang_run_once),
        TEST(a_reset_fails_only_the_batch_that_it_hit),
        TEST(a_reset_in_any_part_fails_the_whole_batch),
        TEST(a_cancelled_part_fails_the_whole_batch),
        TEST(a_gpu_that_refuses_all_work_fails_it_and_may_come_back),
        TEST(recovery_outlasts_the_bans_of_its_files),
        TEST(a_wedged_gpu_is_named_as_such),
        TEST(a_wait_that_fails_ends_its_batch),
        TEST(a_wait_that_fails_in_a_recovery_ends_its_batch),
        TEST(batches_run_on_a_gpu_without_a_last_level_cache),
        TEST(threads_that_race_with_resets_each_learn_what_ran),
        TEST(times_lie_between_submission_and_wait),
        TEST(a_value_that_does_not_fit_its_field_fails_the_build),
        TEST(a_walkers_group_with_a_barrier_must_fit_a_subslice),
        TEST(a_media_kernel_without_arguments_still_gets_a_payload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
