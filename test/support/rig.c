#include "support/rig.h"

#include "support/device_name.h"
#include "support/kernels.h"

#include <stdlib.h>

cm_device *device;
cm_queue *queue;

void rig_open(const struct cm_device_params *params)
{
    struct cm_device_params chosen = *params;
    chosen.name = device_name(chosen.name ? chosen.name : "virtual:skl");
    chosen.engine = chosen.engine || getenv("CM_ENGINE") ? chosen.engine : "interp";
    cm_device_destroy(&device);
    assert_ok(cm_device_create(&chosen, &device));
    queue = rig_queue();
}

int rig_setup(void **state)
{
    rig_open(cm_device_params());
    return 0;
}

int rig_teardown(void **state)
{
    return device ? cm_device_destroy(&device) : 0;
}

static cm_kernel *only_kernel(const struct cm_program_params *params)
{
    cm_program *program;
    cm_kernel *kernel;
    assert_ok(cm_program_create(device, params, &program));
    assert_ok(cm_program_create_kernels(program, 1, &kernel));
    assert_ok(cm_program_destroy(&program));
    return kernel;
}

cm_kernel *rig_kernel(const char *name)
{
    char path[PATH_MAX];
    return only_kernel(cm_program_params(.path = test_kernel_path(name, path)));
}

cm_kernel *rig_opencl_kernel(const char *source)
{
    if (getenv("CM_TEST_KERNELS")) {
        print_message("# the kernels were built on another machine, and this one has no compiler\n");
        skip();
    }
    return only_kernel(cm_program_params(.source = source));
}

cm_surface *rig_buffer(size_t size)
{
    cm_surface *buffer;
    assert_ok(cm_buffer_create(device, size, &buffer));
    return buffer;
}

cm_surface *rig_image(uint32_t width, uint32_t height, enum cm_format format)
{
    cm_surface *image;
    assert_ok(cm_surface_create(device, cm_surface_params(.width = width, .height = height, .format = format),
                                &image));
    return image;
}

cm_space *rig_space(uint32_t width, uint32_t height)
{
    cm_space *space;
    assert_ok(cm_space_create(device, cm_space_params(.width = width, .height = height), &space));
    return space;
}

cm_queue *rig_queue(void)
{
    cm_queue *created;
    assert_ok(cm_queue_create(device, &created));
    return created;
}

cm_event *rig_user_event(void)
{
    cm_event *event;
    assert_ok(cm_event_create_user(device, &event));
    return event;
}

cm_task *rig_task(cm_kernel *first, ...)
{
    cm_task *task;
    assert_ok(cm_task_create(device, &task));
    va_list kernels;
    va_start(kernels, first);
    for (cm_kernel *kernel = first; kernel; kernel = va_arg(kernels, cm_kernel *))
        assert_ok(cm_task_add_kernel(task, kernel));
    va_end(kernels);
    return task;
}

void rig_put(cm_kernel *kernel, uint32_t value)
{
    assert_ok(cm_kernel_put_arg(kernel, sizeof value, &value));
}

uint32_t rig_dword(cm_surface *buffer, size_t index)
{
    uint32_t value;
    assert_ok(
        cm_surface_read(buffer, &value, sizeof value, cm_transfer_params(.offset = index * sizeof value)));
    return value;
}

enum cm_event_state rig_state(cm_event *event)
{
    struct cm_event_info info = {.struct_size = sizeof info};
    assert_ok(cm_event_get_info(event, &info));
    return info.state;
}

struct cm_device_stats rig_stats(void)
{
    struct cm_device_stats stats = {.struct_size = sizeof stats};
    assert_ok(cm_device_get_stats(device, &stats));
    return stats;
}

static cm_kernel *single_thread(const char *name)
{
    cm_kernel *kernel = rig_kernel(name);
    assert_ok(cm_kernel_set_thread_count(kernel, 1));
    return kernel;
}

cm_kernel *rig_fill(cm_surface *out, uint32_t value)
{
    cm_kernel *kernel = single_thread("fill");
    assert_ok(cm_kernel_put_surface(kernel, out));
    rig_put(kernel, value);
    rig_put(kernel, 1);
    return kernel;
}

cm_kernel *rig_scale(cm_surface *in, cm_surface *out, uint32_t factor, uint32_t addend)
{
    cm_kernel *kernel = single_thread("scale");
    assert_ok(cm_kernel_set_read_only(kernel, 0, true));
    assert_ok(cm_kernel_put_surface(kernel, in));
    assert_ok(cm_kernel_put_surface(kernel, out));
    rig_put(kernel, factor);
    rig_put(kernel, addend);
    return kernel;
}

cm_kernel *rig_endless(void)
{
    cm_kernel *kernel = single_thread("spin");
    rig_put(kernel, 0);
    return kernel;
}

cm_event *rig_enqueue(cm_queue *to, cm_kernel *kernel, cm_event *blocker)
{
    cm_task *task = rig_task(kernel, NULL);
    cm_event *event;
    assert_ok(cm_queue_enqueue(
        to, task, cm_enqueue_params(.wait_count = blocker != NULL, .wait_list = &blocker), &event));
    assert_ok(cm_task_destroy(&task));
    return event;
}

void rig_run(cm_kernel *kernel, const struct cm_space_params *space)
{
    assert_ok(cm_queue_launch(queue, kernel, space, NULL));
    assert_ok(cm_queue_finish(queue, CM_FOREVER));
}
