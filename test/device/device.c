#include "support/device_name.h"
#include "support/folder.h"
#include "support/qemu.h"
#include "support/rig.h"
#include "support/shell.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void statuses_have_their_names(void **state)
{
    assert_string_equal(cm_status_name(0), "CM_SUCCESS");
    assert_string_equal(cm_status_name(-96), "CM_TASK_MEDIA_RESET");
    assert_string_equal(cm_status_name(CM_CANCELLED), "CM_CANCELLED");
    for (int status = 0; status >= -106; status--)
        assert_non_null(cm_status_name(status));
    assert_null(cm_status_name(-107));
    assert_int_equal(cm_version()[0], '2');
}

static void every_listed_virtual_device_opens(void **state)
{
    char platforms[64] = "";
    struct cm_device_info listed = {.struct_size = sizeof listed}, opened = listed;
    uint32_t index = 0;
    for (; cm_device_enumerate(index, &listed) == CM_SUCCESS; index++) {
        if (listed.name[0] == '/')
            continue;
        rig_open(cm_device_params(.name = listed.name, .engine = "interp", .jobs = 3, .timeout_ms = 1234));
        assert_ok(cm_device_get_info(device, &opened));
        assert_string_equal(opened.name, device_name(listed.name));
        assert_true(opened.is_virtual && opened.pci_id == listed.pci_id && opened.jobs == 3 &&
                    opened.timeout_ms == 1234);
        assert_string_equal(opened.engine, "interp");
        snprintf(strchr(platforms, '\0'), 8, "%.3s%u ", opened.platform, opened.generation);
    }
    assert_int_equal(cm_device_enumerate(index, &listed), CM_INVALID_ARG_INDEX);
    assert_string_equal(platforms, "bdw8 skl9 icl11 tgl12 glk9 ");
}

static void bad_settings_are_refused(void **state)
{
    cm_device *other = NULL;
    assert_int_not_equal(cm_device_create(cm_device_params(.name = "virtual:i740"), &other), CM_SUCCESS);
    assert_contains(cm_last_error(), "i740");
    assert_refused(cm_device_create(cm_device_params(.name = "virtual", .engine = "steam"), &other),
                   CM_INVALID_ARG_VALUE, "steam");
    assert_refused(cm_device_create(cm_device_params(.tasks_in_flight = 65), &other), CM_INVALID_ARG_VALUE,
                   "64");
    assert_refused(cm_device_create(NULL, NULL), CM_INVALID_ARG_VALUE, "NULL");
    assert_null(other);
}

static void structs_may_be_older_or_newer(void **state)
{
    cm_surface *surface;
    struct cm_surface_params old = {offsetof(struct cm_surface_params, width), CM_SURFACE_BUFFER, 64,
                                    .memory = &old};
    assert_ok(cm_surface_create(device, &old, &surface));

    struct {
        struct cm_surface_params known;
        uint64_t later;
    } new = {{sizeof new, CM_SURFACE_BUFFER, 64}};
    assert_ok(cm_surface_create(device, &new.known, &surface));
    new.later = 1;
    assert_refused(cm_surface_create(device, &new.known, &surface), CM_NOT_IMPLEMENTED, "does not know");

    struct cm_surface_info info = {offsetof(struct cm_surface_info, height), .height = 77};
    assert_ok(cm_surface_get_info(surface, &info));
    assert_true(info.width == 64 && info.height == 77);
    info.struct_size = 0;
    assert_refused(cm_surface_get_info(surface, &info), CM_INVALID_PARAM_SIZE, "struct_size");
}

static void bad_handles_are_errors(void **state)
{
    cm_surface *buffer = rig_buffer(64), *stale = buffer;
    assert_ok(cm_surface_destroy(&buffer));
    assert_null(buffer);
    buffer = rig_buffer(64);
    assert_refused(cm_surface_fill(stale, 0, NULL), CM_INVALID_HANDLE, "destroyed");
    assert_refused(cm_surface_destroy(&stale), CM_INVALID_HANDLE, "destroyed");
    assert_refused(cm_surface_fill((cm_surface *)queue, 0, NULL), CM_INVALID_HANDLE, "queue");
    assert_refused(cm_surface_fill((cm_surface *)&buffer, 0, NULL), CM_INVALID_HANDLE, "never was");
    assert_refused(cm_surface_fill(NULL, 0, NULL), CM_INVALID_ARG_VALUE, "surface is NULL");

    /* Clean-up code does not lose the message of the failure that it follows. */
    assert_refused(cm_task_destroy(&(cm_task *){NULL}), CM_FAILURE, "surface is NULL");
    assert_refused(cm_device_destroy(NULL), CM_FAILURE, "surface is NULL");

    cm_device *first = device;
    device = NULL;
    rig_open(cm_device_params());
    assert_refused(cm_queue_fill(queue, buffer, 0, NULL, NULL), CM_INVALID_HANDLE, "does not belong");
    cm_device *copy = first;
    assert_ok(cm_device_destroy(&first));
    assert_refused(cm_device_destroy(&copy), CM_INVALID_HANDLE, "destroyed");
    rig_open(cm_device_params());
    rig_buffer(64);
    assert_refused(cm_surface_fill(buffer, 0, NULL), CM_INVALID_HANDLE, "destroyed");
}

static uint32_t cap(enum cm_cap name)
{
    uint32_t value;
    size_t size = sizeof value;
    assert_ok(cm_device_get_cap(device, name, &size, &value));
    return value;
}

static void capabilities_are_reported(void **state)
{
    uint32_t values[128];
    for (int name = 0; name <= CM_CAP_SUBDEVICES; name++)
        assert_ok(cm_device_get_cap(device, name, &(size_t){sizeof values}, values));
    assert_refused(cm_device_get_cap(device, 30, &(size_t){4}, values), CM_INVALID_CAP_NAME, "30");
    assert_refused(cm_device_get_cap(device, CM_CAP_TOPOLOGY, &(size_t){4}, values), CM_FAILURE, "20 bytes");
    assert_true(cap(CM_CAP_PLATFORM) == 7 && cap(CM_CAP_GT_LEVEL) == 2 &&
                cap(CM_CAP_HARDWARE_THREADS) == 168);
    assert_int_equal(cap(CM_CAP_THREADS_PER_GROUP), 56);
    /* Only the node has a sysfs, which holds this one frequency. */
    assert_int_equal(cap(CM_CAP_MAX_MHZ), getenv("CM_NODE_ROOT") ? 1000 : 0);
    assert_int_equal(cap(CM_CAP_MIN_MHZ), 0);

    size_t size = sizeof values;
    assert_ok(cm_device_get_cap(device, CM_CAP_3D_FORMATS, &size, values));
    assert_int_equal(size, 4 * cap(CM_CAP_3D_FORMAT_COUNT));
    for (size_t i = 0; i < size / 4; i++) {
        cm_surface *volume;
        assert_ok(cm_surface_create(device,
                                    cm_surface_params(.type = CM_SURFACE_3D, .width = 3, .height = 3,
                                                      .depth = 2, .format = values[i]),
                                    &volume));
        assert_ok(cm_surface_destroy(&volume));
    }
}

static void l3_configuration_is_kept(void **state)
{
    uint32_t registers[4];
    assert_ok(cm_device_set_l3_config(device, 0x60000060));
    assert_refused(cm_device_set_l3_preset(device, 99), CM_INVALIDE_L3_CONFIGURATION, "99");
    assert_ok(cm_device_get_cap(device, CM_CAP_L3_CONFIG, &(size_t){sizeof registers}, registers));
    assert_int_equal(registers[3], 0x60000060);
    assert_ok(cm_device_set_l3_preset(device, 1));
    cm_surface *out = rig_buffer(16);
    rig_run(rig_fill(out, 5), NULL);
    assert_int_equal(rig_dword(out, 3), 5);
}

static void destroying_finishes_or_cancels_the_work(void **state)
{
    uint32_t finished = 0, cancelled = 0;
    cm_surface *out = rig_buffer(32);
    cm_kernel *increment = rig_scale(out, out, 1, 1);
    for (int i = 0; i < 20; i++)
        rig_enqueue(queue, increment, NULL);
    assert_ok(cm_queue_read(queue, out, &finished, sizeof finished, NULL, NULL));
    cm_event *blocker = rig_user_event();
    assert_ok(cm_queue_read(queue, out, &cancelled, sizeof cancelled,
                            cm_transfer_params(.wait_count = 1, .wait_list = &blocker), NULL));
    void *memory;
    cm_surface *mapped = rig_buffer(16);
    assert_ok(cm_surface_map(mapped, CM_ACCESS_WRITE, &memory));
    rig_enqueue(queue, rig_fill(mapped, 1), NULL);

    assert_ok(cm_device_destroy(&device));
    assert_true(finished == 20 && cancelled == 0);
}

static int use_a_device_in_the_child(cm_surface *inherited)
{
    cm_device *own;
    cm_queue *own_queue;
    cm_surface *buffer;
    uint32_t value = 0;
    return cm_surface_fill(inherited, 0, NULL) != CM_INVALID_HANDLE ||
           cm_device_destroy(&device) != CM_INVALID_HANDLE ||
           cm_device_create(cm_device_params(.name = "virtual", .engine = "interp"), &own) ||
           cm_queue_create(own, &own_queue) || cm_buffer_create(own, 4, &buffer) ||
           cm_queue_fill(own_queue, buffer, 9, NULL, NULL) ||
           cm_surface_read(buffer, &value, sizeof value, NULL) || value != 9 || cm_device_destroy(&own);
}

static void a_forked_child_starts_afresh(void **state)
{
    skip_under_qemu("7.2 aborts when the child of a threaded process starts a thread");
    cm_surface *out = rig_buffer(16);
    rig_run(rig_fill(out, 7), NULL);
    pid_t child = fork();
    if (!child)
        _exit(use_a_device_in_the_child(out));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_int_equal(rig_dword(out, 0), 7);
}

static void *create_and_destroy_a_device(void *unused)
{
    cm_device *own;
    bool failed = cm_device_create(cm_device_params(.name = "virtual", .engine = "interp"), &own) ||
                  cm_device_destroy(&own);
    return failed ? &device : NULL;
}

/* Opening a FIFO waits for its reader, and the trace is opened under the trace's mutex. */
static void a_child_can_trace_whatever_its_parents_threads_were_doing(void **state)
{
    pthread_t thread;
    assert_int_equal(mkfifo("trace.fifo", 0600) | setenv("CM_TRACE", "trace.fifo", 1), 0);
    assert_int_equal(pthread_create(&thread, NULL, create_and_destroy_a_device, NULL), 0);
    usleep(50 * 1000);
    pid_t child = fork();
    if (!child) {
        alarm(20);
        _exit(setenv("CM_TRACE", "child.json", 1) || create_and_destroy_a_device(NULL));
    }
    int status, reader = open("trace.fifo", O_RDONLY);
    void *failed;
    assert_int_equal(pthread_join(thread, &failed) | close(reader) | unsetenv("CM_TRACE"), 0);
    assert_null(failed);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void keep_message(void *context, enum cm_log_level level, const char *message)
{
    snprintf(context, 512, "%d %s", level, message);
}

static void failures_without_an_event_are_logged(void **state)
{
    static char message[512];
    rig_open(cm_device_params(.timeout_ms = 20, .log = keep_message, .log_context = message));
    assert_ok(cm_queue_launch(queue, rig_endless(), NULL, NULL));
    assert_ok(cm_device_destroy(&device));
    assert_contains(message, "0 ");
    assert_contains(message, "spin");
}

static void only_cm_log_makes_the_library_print(void **state)
{
    int saved = dup(STDERR_FILENO), file = creat("stderr.txt", 0600);
    dup2(file, STDERR_FILENO);
    for (const char *const *value = (const char *[]){"", "0", "1", NULL}; *value; value++) {
        cm_device *other = NULL;
        setenv("CM_LOG", *value, 1);
        cm_device_create(cm_device_params(.name = "virtual:tgl", .engine = "interp"), &other);
        cm_device_destroy(&other);
    }
    unsetenv("CM_LOG");
    dup2(saved, STDERR_FILENO);
    assert_int_equal(close(saved) | close(file), 0);
    assert_string_equal(shell("cat stderr.txt"), "libcmrt: info: opened virtual:tgl with engine interp\n");
}

static void the_trace_is_json_after_every_task(void **state)
{
    setenv("CM_TRACE", "no folder/trace.json", 1);
    assert_refused(cm_device_create(NULL, &(cm_device *){NULL}), CM_FILE_ERROR, "no folder");
    setenv("CM_TRACE", "trace.json", 1);
    rig_open(cm_device_params());
    rig_run(rig_fill(rig_buffer(16), 1), NULL);
    rig_open(cm_device_params());
    unsetenv("CM_TRACE");
    assert_ok(cm_queue_fill(queue, rig_buffer(16), 1, NULL, NULL));
    assert_ok(cm_queue_finish(queue, CM_FOREVER));
    assert_string_equal(
        shell("jq -r '.[] | [.name, .cat, .ph, .dur > 0, .args.result] | join(\" \")' trace.json"),
        "fill task X true CM_SUCCESS\nfill copy X true CM_SUCCESS\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statuses_have_their_names),
        rig_test(every_listed_virtual_device_opens),
        cmocka_unit_test(bad_settings_are_refused),
        rig_test(structs_may_be_older_or_newer),
        rig_test(bad_handles_are_errors),
        rig_test(capabilities_are_reported),
        rig_test(l3_configuration_is_kept),
        rig_test(destroying_finishes_or_cancels_the_work),
        rig_test(a_forked_child_starts_afresh),
        cmocka_unit_test(a_child_can_trace_whatever_its_parents_threads_were_doing),
        rig_test(failures_without_an_event_are_logged),
        cmocka_unit_test(only_cm_log_makes_the_library_print),
        rig_test(the_trace_is_json_after_every_task),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
