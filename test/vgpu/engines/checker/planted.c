/* Kernels that the checker has built from source: it finds the mistake in each of planted.cl and planted.cm,
 * and nothing in the correct ones. The sources say what to expect. */
#include "support/device_name.h"
#include "support/shell.h"
#include "support/test.h"
#include "util/error.h"
#include "util/macros.h"
#include "util/probe.h"

#include <cm_rt.h>
#include <stdio.h>

enum { ITEMS = 256, GROUP = 64, SIDE = 16, CM_THREADS = 4, MAX_CASES = 128, WAIT_MS = 60000 };

#define OK(call)                             \
    do {                                     \
        if ((call) != CM_SUCCESS)            \
            fail_msg("%s", cm_last_error()); \
    } while (0)

static const char *const sources[] = {SOURCE_DIR "/planted.cl", SOURCE_DIR "/correct.cl",
                                      SOURCE_DIR "/planted.cm"};

struct test_case {
    size_t source;
    char kernel[64], report[128]; /* "" for a correct kernel */
    bool has_images;
};

static struct platform {
    const char *name;
    cm_device *device;
    cm_queue *queue;
    cm_program *programs[ARRAY_SIZE(sources)];
} platforms[] = {{"virtual:skl"}, {"virtual:bdw"}, {"virtual:tgl"}};

static const struct platform *end_of_platforms(void)
{
    return platforms + (getenv("CM_TEST_FULL") ? ARRAY_SIZE(platforms) : 1);
}

static void fail_on_warning(void *context, enum cm_log_level level, const char *message)
{
    if (level == CM_LOG_WARNING && strstr(message, "-fcheck"))
        fail_msg("%s", message);
}

static int open_platforms(void **state)
{
    for (struct platform *p = platforms; p < end_of_platforms(); p++) {
        OK(cm_device_create(
            cm_device_params(.name = device_name(p->name), .check = true, .log = fail_on_warning),
            &p->device));
        OK(cm_queue_create(p->device, &p->queue));
    }
    return 0;
}

static int close_platforms(void **state)
{
    for (size_t i = 0; i < ARRAY_SIZE(platforms); i++)
        cm_device_destroy(&platforms[i].device);
    return 0;
}

/* The buffer holds first, first + step, and so on. */
static cm_surface *make_buffer(const struct platform *p, uint32_t first, uint32_t step)
{
    uint32_t values[ITEMS];
    for (uint32_t i = 0; i < ITEMS; i++)
        values[i] = first + i * step;
    cm_surface *buffer;
    OK(cm_buffer_create(p->device, sizeof values, &buffer));
    OK(cm_surface_write(buffer, values, sizeof values, NULL));
    return buffer;
}

static cm_surface *make_image(const struct platform *p, enum cm_format format)
{
    cm_surface *image;
    OK(cm_surface_create(
        p->device, cm_surface_params(.type = CM_SURFACE_2D, .width = SIDE, .height = SIDE, .format = format),
        &image));
    return image;
}

/* Returns the task's error, or "". */
static const char *run(struct platform *p, const struct test_case *test)
{
    const bool is_cm = strstr(sources[test->source], ".cm");
    if (!p->programs[test->source]) {
        (is_cm ? shell_require_cm_compiler : shell_require_compiler)();
        OK(cm_program_create(p->device, cm_program_params(.path = sources[test->source]),
                             &p->programs[test->source]));
    }
    cm_surface *surfaces[] = {make_buffer(p, 0, 1),
                              make_buffer(p, 0, 0),
                              is_cm ? make_image(p, CM_FORMAT_RGBA8)
                                    : make_buffer(p, PROBE_UNWRITTEN_DWORD, 0),
                              make_image(p, CM_FORMAT_RGBA8),
                              make_image(p, CM_FORMAT_RGBA32_SINT),
                              make_image(p, CM_FORMAT_RGBA8)};
    cm_kernel *kernel;
    cm_event *event;
    OK(cm_kernel_create(p->programs[test->source], test->kernel, &kernel));
    for (unsigned i = 0; i < 3; i++)
        OK(cm_kernel_put_surface(kernel, surfaces[i]));
    for (unsigned i = 3; i < 5 && !is_cm; i++)
        OK(cm_kernel_set_local(kernel, i, GROUP * sizeof(int32_t)));
    for (unsigned i = 3; i < 6 && test->has_images; i++)
        OK(cm_kernel_set_surface(kernel, 2 + i, surfaces[i]));
    OK(cm_queue_launch(p->queue, kernel,
                       is_cm ? cm_space_params(.width = CM_THREADS, .height = 1)
                             : cm_space_params(.groups = {ITEMS / GROUP}, .group_size = {GROUP}),
                       &event));
    static struct error report;
    error_set(&report, "%s", cm_event_wait(event, WAIT_MS) == CM_SUCCESS ? "" : cm_last_error());
    cm_event_destroy(&event);
    cm_kernel_destroy(&kernel);
    for (size_t i = 0; i < ARRAY_SIZE(surfaces); i++)
        cm_surface_destroy(&surfaces[i]);
    return report.text;
}

static void gives_the_report(void **state)
{
    const struct test_case *test = *state;
    for (struct platform *p = platforms; p < end_of_platforms(); p++) {
        const char *report = run(p, test);
        if (*test->report ? !strstr(report, test->report) : *report)
            fail_msg("on %s: %s", p->name, *report ? report : "nothing was found");
    }
}

static size_t read_cases(size_t source, struct test_case *cases, size_t count)
{
    FILE *file = fopen(sources[source], "r");
    for (char line[256]; file && count < MAX_CASES && fgets(line, sizeof line, file);) {
        struct test_case *test = &cases[count];
        *test = (struct test_case){source, .has_images = !strncmp(line, "IMAGE_", strlen("IMAGE_"))};
        const char *macro = line + (test->has_images ? strlen("IMAGE_") : 0);
        count += sscanf(macro, "BUG(%63[a-z_], \"%127[^\"]", test->kernel, test->report) == 2 ||
                 sscanf(macro, "CORRECT(%63[a-z_]", test->kernel) == 1;
    }
    if (file)
        fclose(file);
    return count;
}

int main(void)
{
    static struct test_case cases[MAX_CASES];
    static struct CMUnitTest tests[MAX_CASES];
    size_t count = 0;
    for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
        count = read_cases(i, cases, count);
    for (size_t i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){cases[i].kernel, gives_the_report, .initial_state = &cases[i]};
    return !count || count == MAX_CASES ||
           _cmocka_run_group_tests("planted", tests, count, open_platforms, close_platforms);
}
