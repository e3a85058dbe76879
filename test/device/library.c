/* The shared library as a file. This program does not link it. */
#include "support/shell.h"
#include "support/test.h"

#include <cm_rt.h>

#include <dlfcn.h>
#include <poll.h>
#include <unistd.h>

#define DECLARED "grep -ohP '^CM_API .*?\\Kcm_\\w+(?=\\()' '" SOURCE_DIR "/include/cm_rt.h' | sort"

static void it_exports_every_call_of_the_header(void **state)
{
    assert_string_equal(
        shell("comm -23 <(" DECLARED ") <(nm -D --defined-only -j '%s' | cut -d@ -f1 | sort)", LIBRARY), "");
    assert_contains(shell(DECLARED), "cm_queue_enqueue\n");
}

static void the_reference_lists_every_call(void **state)
{
    assert_string_equal(
        shell("comm -23 <(" DECLARED ") <(grep -oP '`\\Kcm_\\w+(?=`)' '%s/docs/api.md' | sort)", SOURCE_DIR),
        "");
}

#define CALL(function, ...) \
    assert_int_equal(((__typeof__(function) *)dlsym(library, #function))(__VA_ARGS__), CM_SUCCESS)

static void work_goes_on_after_dlclose(void **state)
{
    static char from[16 << 20], to[sizeof from];
    strcpy(from, "moved");
    void *library = dlopen(LIBRARY, RTLD_NOW);
    assert_non_null(library);
    cm_device *device;
    cm_queue *queue;
    cm_event *event;
    int fd;
    CALL(cm_device_create, cm_device_params(.name = "virtual", .engine = "interp"), &device);
    CALL(cm_queue_create, device, &queue);
    for (int i = 0; i < 8; i++)
        CALL(cm_queue_copy_memory, queue, to, from, sizeof from, NULL, &event);
    CALL(cm_event_create_fd, event, &fd);
    assert_int_equal(dlclose(library), 0);
    assert_int_equal(poll(&(struct pollfd){fd, POLLIN}, 1, 60000), 1);
    assert_string_equal(to, "moved");
    close(fd);

    library = dlopen(LIBRARY, RTLD_NOW);
    CALL(cm_device_destroy, &device);
    dlclose(library);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_exports_every_call_of_the_header),
        cmocka_unit_test(the_reference_lists_every_call),
        cmocka_unit_test(work_goes_on_after_dlclose),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
