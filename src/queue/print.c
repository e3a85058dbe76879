#include "queue/print.h"

#include "device/device.h"
#include "queue/copy.h"
#include "task/print_buffer.h"

enum { DEFAULT_CM_PRINT_BYTES = 1 << 20 };

void print_expect(struct program *program)
{
    if (!program->print_buffer || program->has_printed)
        return;
    struct program **link = &program->object.device->printing_programs;
    while (*link)
        link = &(*link)->next_printing;
    *link = object_retain(program);
    program->next_printing = NULL;
    program->has_printed = true;
}

/* The caller gets the list's reference. */
static struct program *take_printing(struct device *device)
{
    struct program *program = device->printing_programs;
    if (program) {
        device->printing_programs = program->next_printing;
        program->has_printed = false;
    }
    return program;
}

void print_discard(struct device *device)
{
    while (device->printing_programs)
        object_release(take_printing(device));
    object_release(device->print_buffer);
}

cm_status cm_device_enable_print(cm_device *handle, size_t size)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    if (!device)
        return status_of(false);
    size = size ? size : DEFAULT_CM_PRINT_BYTES;
    if (device->print_buffer && device->print_buffer->layout.width != size)
        return status_of(refuse(CM_FAILURE, "the print buffer exists, and has %u bytes",
                                device->print_buffer->layout.width));
    return status_of(device->print_buffer ||
                     (device->print_buffer = print_buffer_create(device, &print_layout_cm, size)));
}

static bool drain(struct surface *buffer, const struct print_layout *layout, const struct program *program,
                  FILE *stream)
{
    struct operation *turn = host_access_begin(buffer, CM_ACCESS_READ_WRITE);
    if (!turn)
        return false;
    /* The stream may block. */
    device_unlock(buffer->object.device);
    print_buffer_drain(layout, turn->access.memory, buffer->layout.width, program, stream);
    device_relock(buffer->object.device);
    host_access_end(turn);
    return true;
}

static bool drain_programs(struct device *device, FILE *stream)
{
    /* Other threads may enqueue more all the while. */
    size_t count = 0;
    for (const struct program *program = device->printing_programs; program; program = program->next_printing)
        count++;
    bool drained = true;
    for (struct program *program; drained && count-- && (program = take_printing(device));) {
        drained = drain(program->print_buffer, &print_layout_opencl, program, stream);
        if (!drained)
            print_expect(program);
        object_release(program);
    }
    return drained;
}

cm_status cm_device_flush_print(cm_device *handle, FILE *stream)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    return status_of(device && given(stream, "the stream") &&
                     (!device->print_buffer || drain(device->print_buffer, &print_layout_cm, NULL, stream)) &&
                     drain_programs(device, stream) &&
                     (!fflush(stream) || refuse(CM_FILE_ERROR, "cannot write the kernels' text: %m")));
}
