/* The self-test's checks against plain C pass on a sound GPU, and each fails on a faulty one. The linker
 * routes some of their calls through the faults here. It all runs on the node, where there is a VA-API
 * driver. */
#include "cli/selftest_features.h"
#include "support/node.h"

#define IHD SYSTEM_LIBRARIES "/dri/iHD_drv_video.so"

static enum fault { SOUND, LOSES_GROUPS, IGNORES_DEPENDENCIES, IGNORES_FILTERS, IGNORES_ADDRESS_MODES } fault;

/* NOLINTBEGIN(bugprone-reserved-identifier): these are the linker's names. */
__typeof__(cm_queue_launch) __real_cm_queue_launch, __wrap_cm_queue_launch;
__typeof__(cm_sampler_create) __real_cm_sampler_create, __wrap_cm_sampler_create;

/* Intel's driver does not free all that it allocates. */
const char *__lsan_default_options(void);
__attribute__((visibility("default"))) const char *__lsan_default_options(void)
{
    return "detect_leaks=0";
}

/* The first thread, which all others wait for or follow, runs last. */
static void set_space_with_first_thread_last(cm_kernel *kernel, cm_device *device, uint32_t width,
                                             uint32_t height)
{
    uint32_t count = width * height;
    struct cm_thread_position *order = calloc(count, sizeof *order);
    for (uint32_t i = 1; i < count; i++)
        order[i - 1] = (struct cm_thread_position){.x = i % width, .y = i / width};
    cm_space *space;
    assert_int_equal(cm_space_create(device, cm_space_params(.width = width, .height = height), &space), 0);
    assert_int_equal(cm_space_set_order(space, count, order), 0);
    assert_int_equal(cm_kernel_set_space(kernel, space), 0);
    free(order);
}

static const struct bench *running;

cm_status __wrap_cm_queue_launch(cm_queue *queue, cm_kernel *kernel, const struct cm_space_params *params,
                                 cm_event **event)
{
    struct cm_space_params space = *params;
    if (fault == IGNORES_DEPENDENCIES && space.dependency) {
        set_space_with_first_thread_last(kernel, running->device, space.width, space.height);
        return __real_cm_queue_launch(queue, kernel, NULL, event);
    }
    if (fault == LOSES_GROUPS && space.groups[0])
        space.groups[space.groups[1] ? 1 : 0]--;
    return __real_cm_queue_launch(queue, kernel, &space, event);
}

cm_status __wrap_cm_sampler_create(cm_device *device, const struct cm_sampler_params *params,
                                   cm_sampler **sampler)
{
    struct cm_sampler_params changed = *params;
    if (fault == IGNORES_FILTERS)
        changed.filter = params->filter == CM_FILTER_LINEAR ? CM_FILTER_NEAREST : CM_FILTER_LINEAR;
    if (fault == IGNORES_ADDRESS_MODES)
        changed.address[0] = params->address[0] == CM_ADDRESS_EDGE ? CM_ADDRESS_BORDER : CM_ADDRESS_EDGE;
    return __real_cm_sampler_create(device, &changed, sampler);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static enum outcome check_and_note_bench(struct bench *bench, int index)
{
    running = bench;
    return selftest_features[index].check(bench, selftest_features[index].variant);
}

static void assert_outcome(int index, enum fault planted, enum outcome expected)
{
    struct error reason = {""};
    fault = planted;
    enum outcome outcome = feature_run(&(struct feature){"", check_and_note_bench, index},
                                       (struct cm_device_params){.name = NODE_PATH}, &reason);
    if (outcome != expected)
        fail_msg("%s, with fault %d, has outcome %d: %s", selftest_features[index].name, planted, outcome,
                 reason.text);
    if (outcome == FAILED)
        assert_contains(reason.text, "but should be");
}

/* For the checks whose name begins with `prefix`. */
static void assert_they_pass_and_can_fail(const char *prefix, enum fault planted)
{
    unsigned count = 0;
    for (int i = 0; selftest_features[i].name; i++) {
        if (strncmp(selftest_features[i].name, prefix, strlen(prefix)) != 0)
            continue;
        assert_outcome(i, SOUND, PASSED);
        assert_outcome(i, planted, FAILED);
        count++;
    }
    assert_true(count);
}

static void a_lost_group_is_noticed(void **state)
{
    static const char *const kinds[] = {"tiled image", "odd pitch", "user memory", "atomics", "scratch"};
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        assert_they_pass_and_can_fail(kinds[i], LOSES_GROUPS);
}

static void a_wrong_filter_or_address_mode_is_noticed(void **state)
{
    assert_they_pass_and_can_fail("sampler", IGNORES_FILTERS);
    assert_they_pass_and_can_fail("sampler", IGNORES_ADDRESS_MODES);
}

static void threads_that_do_not_wait_are_noticed(void **state)
{
    assert_they_pass_and_can_fail("dependency", IGNORES_DEPENDENCIES);
}

static void the_va_driver_sees_what_the_kernel_wrote(void **state)
{
    require_file(IHD);
    assert_they_pass_and_can_fail("VA-API", LOSES_GROUPS);
}

int main(int argc, char **argv)
{
    setenv("CM_ENGINE", "interp", 1);
    setenv("CM_JOBS", "1", 1);
    setenv("LIBVA_DRIVER_NAME", "iHD", 1);
    node_enter("virtual:skl", argv[0]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lost_group_is_noticed),
        cmocka_unit_test(a_wrong_filter_or_address_mode_is_noticed),
        cmocka_unit_test(threads_that_do_not_wait_are_noticed),
        cmocka_unit_test(the_va_driver_sees_what_the_kernel_wrote),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
