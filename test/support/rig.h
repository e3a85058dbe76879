/* For tests of the public API: a device and a queue for each test, and short ways to use them. */
#pragma once

#include "support/test.h"

#include <cm_rt.h>

extern cm_device *device;
extern cm_queue *queue;

/* It also takes several calls joined by ||. The analyzer does not know that a failed test goes no further. */
#define assert_ok(call)                                 \
    do {                                                \
        if (call) {                                     \
            fail_msg("%s: %s", #call, cm_last_error()); \
            __builtin_unreachable();                    \
        }                                               \
    } while (0)

#define assert_refused(call, status, words)      \
    do {                                         \
        assert_int_equal(call, status);          \
        assert_contains(cm_last_error(), words); \
    } while (0)

/* Replaces the device. Unless they are named, it is virtual:skl, and its engine is $CM_ENGINE or else the
 * interpreter, which has nothing to compile. */
void rig_open(const struct cm_device_params *params);

int rig_setup(void **state);
int rig_teardown(void **state);
#define rig_test(function) cmocka_unit_test_setup_teardown(function, rig_setup, rig_teardown)

/* One of test/kernels, or the only kernel of some OpenCL C. The program's handle is destroyed at once. */
cm_kernel *rig_kernel(const char *name);
cm_kernel *rig_opencl_kernel(const char *source);

cm_surface *rig_buffer(size_t size);
cm_surface *rig_image(uint32_t width, uint32_t height, enum cm_format format);
cm_space *rig_space(uint32_t width, uint32_t height);
cm_queue *rig_queue(void);
cm_event *rig_user_event(void);
/* The list ends with NULL. */
cm_task *rig_task(cm_kernel *first, ...);

void rig_put(cm_kernel *kernel, uint32_t value);
uint32_t rig_dword(cm_surface *buffer, size_t index);
enum cm_event_state rig_state(cm_event *event);
struct cm_device_stats rig_stats(void);

/* Kernels of one thread, ready to run: the first sets dwords 0 to 3, the second sets dwords 0 to 7. */
cm_kernel *rig_fill(cm_surface *out, uint32_t value);
cm_kernel *rig_scale(cm_surface *in, cm_surface *out, uint32_t factor, uint32_t addend);
cm_kernel *rig_endless(void);

/* Enqueues a kernel in its own space, behind `blocker` unless that is NULL. */
cm_event *rig_enqueue(cm_queue *to, cm_kernel *kernel, cm_event *blocker);
/* Launches it, and waits. */
void rig_run(cm_kernel *kernel, const struct cm_space_params *space);
