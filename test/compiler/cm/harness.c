/* Runs the kernels of a CM file, and compares what each writes with plain C. */
#include "compiler/cm/harness.h"

#include "support/engines.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

enum { ROUNDS = 6 };

static const char *const platforms[] = {"skl", "bdw", "icl", "tgl"};

static struct target {
    const char *platform, *engine;
    cm_device *device;
    cm_program *program;
} targets[ARRAY_SIZE(platforms) * CPU_ENGINE_COUNT];
static size_t target_count;
static char *source_path;

/* The files take turns with the other platforms. */
static bool runs_by_default(const char *file, size_t platform, size_t engine)
{
    size_t sum = 0;
    for (const char *c = file; *c; c++)
        sum += (unsigned char)*c;
    return platform == 0 || (engine == 0 && platform == 1 + sum % (ARRAY_SIZE(platforms) - 1));
}

static void choose_targets(const char *file)
{
    const char *only_platform = getenv("CM_TEST_PLATFORM"), *only_engine = getenv("CM_ENGINE");
    for (size_t p = 0; p < ARRAY_SIZE(platforms); p++)
        for (size_t e = 0; e < (only_engine ? 1 : CPU_ENGINE_COUNT); e++)
            if (only_platform ? !strcmp(only_platform, platforms[p])
                              : getenv("CM_TEST_FULL") || runs_by_default(file, p, e))
                targets[target_count++] =
                    (struct target){platforms[p], only_engine ? only_engine : cpu_engines[e]};
}

static void open_target(struct target *target)
{
    char name[32], *log = NULL;
    snprintf(name, sizeof name, "virtual:%s", target->platform);
    if (!target->device)
        assert_ok(
            cm_device_create(cm_device_params(.name = name, .engine = target->engine), &target->device));
    if (target->program)
        return;
    cm_status status = cm_program_create(
        target->device, cm_program_params(.path = source_path, .build_log = &log), &target->program);
    if (log)
        fputs(log, stderr);
    free(log);
    if (status == CM_JITDLL_LOAD_FAILURE) {
        print_message("# %s\n", cm_last_error());
        skip();
    }
    assert_ok(status);
}

static int close_targets(void **state)
{
    for (size_t i = 0; i < target_count; i++)
        cm_device_destroy(&targets[i].device);
    return 0;
}

static void random_dwords(union block *in, uint64_t *seed)
{
    static const uint32_t extremes[] = {0,          1,          2,          0xFFFFFFFF,
                                        0x7FFFFFFF, 0x80000000, 0x7FFF8000, 0x80007FFF,
                                        0x0000FFFF, 0x807F80FF, 0x000000FF, 0xFFFFFF80};
    for (size_t i = 0; i < ARRAY_SIZE(in->u32); i++)
        in->u32[i] = random_below(seed, 4) ? (uint32_t)random_next(seed)
                                           : extremes[random_below(seed, ARRAY_SIZE(extremes))];
}

void exact_floats(union block *in, uint64_t *seed)
{
    for (size_t i = 0; i < ARRAY_SIZE(in->f32); i++)
        in->f32[i] = ((float)random_below(seed, 1601) - 800) / 8;
}

void launch_and_wait(cm_device *device, cm_kernel *kernel, const struct cm_space_params *space)
{
    cm_queue *queue;
    cm_event *event;
    assert_ok(cm_device_get_queue(device, 0, &queue));
    assert_ok(cm_queue_launch(queue, kernel, space, &event));
    assert_ok(cm_event_wait(event, CM_FOREVER));
    cm_event_destroy(&event);
}

void run_on_new_device(const struct cm_device_params *params, cm_kernel *kernel,
                       void (*run)(cm_device *device, cm_kernel *kernel))
{
    struct cm_kernel_info info = {.struct_size = sizeof info};
    cm_device *device;
    cm_program *program;
    cm_kernel *copy;
    assert_ok(cm_kernel_get_info(kernel, &info));
    assert_ok(cm_device_create(params, &device));
    assert_ok(cm_program_create(device, cm_program_params(.path = source_path), &program));
    assert_ok(cm_kernel_create(program, info.name, &copy));
    run(device, copy);
    cm_device_destroy(&device);
}

static bool is_close(float got, float want, double tolerance)
{
    return got == want || (isnan(got) && isnan(want)) ||
           fabs((double)got - want) <= tolerance * fmax(1, fabsf(want));
}

static void compare(const struct kernel_case *test, const struct target *target, const union block *got,
                    const union block *want)
{
    for (size_t i = 0; i < ARRAY_SIZE(got->u32); i++)
        if (test->tolerance ? !is_close(got->f32[i], want->f32[i], test->tolerance)
                            : got->u32[i] != want->u32[i])
            fail_msg("%s on %s, byte %zu: %#x (%g), but C gives %#x (%g)", target->platform, target->engine,
                     4 * i, got->u32[i], got->f32[i], want->u32[i], want->f32[i]);
}

static cm_surface *create_surface(const struct kernel_case *test, cm_device *device)
{
    struct cm_surface_params image = test->image;
    image.struct_size = sizeof image;
    cm_surface *surface;
    assert_ok(image.width ? cm_surface_create(device, &image, &surface)
                          : cm_buffer_create(device, BLOCK_BYTES, &surface));
    return surface;
}

static void run_on_blocks(const struct kernel_case *test, const struct target *target, cm_kernel *kernel)
{
    static const union block zeros;
    bool expects_anything = false;
    struct cm_space_params groups = test->space;
    groups.struct_size = sizeof groups;
    cm_surface *input = create_surface(test, target->device), *output = create_surface(test, target->device);
    assert_ok(cm_kernel_set_surface(kernel, 0, input));
    assert_ok(cm_kernel_set_surface(kernel, 1, output));
    for (uint64_t round = 0; round < ROUNDS; round++) {
        union block in, got = zeros, want = zeros;
        uint64_t seed = round;
        random_dwords(&in, &seed);
        if (test->prepare)
            test->prepare(&in, &seed);
        test->expect(&in, &want);
        expects_anything |= memcmp(want.u8, zeros.u8, BLOCK_BYTES) != 0;

        assert_ok(cm_surface_write(input, &in, sizeof in, NULL));
        assert_ok(cm_surface_write(output, &zeros, sizeof zeros, NULL));
        launch_and_wait(target->device, kernel,
                        groups.groups[0] ? &groups : cm_space_params(.width = 1, .height = 1));
        assert_ok(cm_surface_read(output, &got, sizeof got, NULL));
        compare(test, target, &got, &want);
    }
    assert_true(expects_anything);
    cm_surface_destroy(&input);
    cm_surface_destroy(&output);
}

static void run_case(void **state)
{
    const struct kernel_case *test = *state;
    bool ran = false;
    for (struct target *target = targets; target < targets + target_count; target++) {
        if (test->not_on && strstr(test->not_on, target->platform))
            continue;
        cm_kernel *kernel;
        open_target(target);
        assert_ok(cm_kernel_create(target->program, test->kernel, &kernel));
        if (test->run)
            test->run(target->device, kernel);
        else
            run_on_blocks(test, target, kernel);
        cm_kernel_destroy(&kernel);
        ran = true;
    }
    if (!ran) {
        print_message("# no chosen platform has it\n");
        skip();
    }
}

int run_kernel_cases(const char *file, const struct kernel_case *cases, size_t count)
{
    const char *folder = getenv("CM_TEST_BINARIES"), *pattern = getenv("CM_TEST_CASES");
    struct CMUnitTest *tests = calloc(count, sizeof *tests);
    if (!tests ||
        asprintf(&source_path, "%s/%s%s", folder ? folder : TEST_SOURCE_DIR, file, folder ? ".isa" : "") < 0)
        abort();
    choose_targets(file);
    size_t chosen = 0;
    for (size_t i = 0; i < count; i++)
        if (!pattern || !fnmatch(pattern, cases[i].kernel, FNM_EXTMATCH))
            tests[chosen++] =
                (struct CMUnitTest){cases[i].kernel, run_case, .initial_state = (void *)&cases[i]};
    int failures = _cmocka_run_group_tests(file, tests, chosen, NULL, close_targets);
    free(tests);
    free(source_path);
    return failures;
}
