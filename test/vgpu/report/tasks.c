/* What a program that uses the library learns of the checker's findings. */
#include "support/test.h"

#include <cm_rt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char source[] = "kernel void k(global int *a, global int *b)\n"
                             "{\n"
                             "    a[get_global_id(0) + 1] = 7;\n"
                             "    b[get_global_id(0) * 2] = 7;\n"
                             "}\n";

struct outcome {
    cm_status statuses[2];
    char error[512], printed[4096];
};

/* Runs the kernel twice, for 8 work items and buffers of 8 ints. */
static void run_twice(struct outcome *outcome)
{
    cm_device *device;
    cm_program *program;
    cm_kernel *kernel;
    cm_queue *queue;
    assert_int_equal(cm_device_create(cm_device_params(.name = "virtual:skl", .check = true), &device),
                     CM_SUCCESS);
    assert_int_equal(cm_program_create(device, cm_program_params(.source = source), &program), CM_SUCCESS);
    assert_int_equal(cm_kernel_create(program, "k", &kernel) | cm_queue_create(device, &queue), CM_SUCCESS);
    for (int i = 0; i < 2; i++) {
        cm_surface *buffer;
        assert_int_equal(cm_buffer_create(device, 32, &buffer), CM_SUCCESS);
        assert_int_equal(cm_kernel_put_surface(kernel, buffer), CM_SUCCESS);
    }

    FILE *log = tmpfile();
    int saved = dup(STDERR_FILENO);
    assert_true(log && saved >= 0 && dup2(fileno(log), STDERR_FILENO) >= 0);
    for (int i = 0; i < 2; i++) {
        cm_event *event;
        cm_status status =
            cm_queue_launch(queue, kernel, cm_space_params(.groups = {1}, .group_size = {8}), &event);
        outcome->statuses[i] = status ? status : cm_event_wait(event, CM_FOREVER);
    }
    snprintf(outcome->error, sizeof outcome->error, "%s", cm_last_error());
    cm_device_destroy(&device);
    dup2(saved, STDERR_FILENO);
    close(saved);
    assert_int_equal(fseek(log, 0, SEEK_SET), 0);
    outcome->printed[fread(outcome->printed, 1, sizeof outcome->printed - 1, log)] = '\0';
    fclose(log);
}

static void assert_each_place_is_printed_once(const char *printed)
{
    unsigned lines = 0;
    for (const char *at = printed; *at; at++)
        lines += *at == '\n';
    assert_int_equal(lines, 4);
    assert_contains(
        printed, "argument a, which has 32 bytes (1 time)\n    <source>:3: a[get_global_id(0) + 1] = 7;\n");
    assert_contains(printed, "argument b, which has 32 bytes (4 times)\n");
}

static void a_task_fails_with_its_first_finding_and_all_are_printed(void **state)
{
    struct outcome outcome;
    run_twice(&outcome);
    assert_int_equal(outcome.statuses[0], CM_TASK_MEDIA_RESET);
    assert_int_equal(outcome.statuses[1], CM_TASK_MEDIA_RESET);
    assert_contains(outcome.error, "kernel k, work item (7, 0, 0), instruction at 0x");
    assert_contains(outcome.error, "(the first of 2 mistakes); the line is \"a[get_global_id(0) + 1] = 7;\"");
    assert_each_place_is_printed_once(outcome.printed);
}

static void tasks_can_be_let_succeed(void **state)
{
    struct outcome outcome;
    setenv("CM_KEEP_GOING", "1", true);
    run_twice(&outcome);
    unsetenv("CM_KEEP_GOING");
    assert_int_equal(outcome.statuses[0] | outcome.statuses[1], CM_SUCCESS);
    assert_each_place_is_printed_once(outcome.printed);
}

static void missing_suppressions_fail_the_device(void **state)
{
    cm_device *device;
    setenv("CM_SUPPRESSIONS", "no such file", true);
    cm_status status = cm_device_create(cm_device_params(.name = "virtual:skl", .check = true), &device);
    unsetenv("CM_SUPPRESSIONS");
    assert_int_not_equal(status, CM_SUCCESS);
    assert_contains(cm_last_error(), "CM_SUPPRESSIONS");
    assert_contains(cm_last_error(), "no such file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_fails_with_its_first_finding_and_all_are_printed),
        cmocka_unit_test(tasks_can_be_let_succeed),
        cmocka_unit_test(missing_suppressions_fail_the_device),
    };
    /* Under `cmrt node` they would go to its journal. */
    unsetenv("CM_JOURNAL");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
