/* Flushing the print buffers. A flush is a host access to each buffer, so it waits for the tasks that
 * print to it, and later tasks wait for the flush. The device lists the OpenCL programs that can print and
 * have been enqueued since the last flush, in the order of their first enqueue. */
#include "queue/print.h"

#include "device/device.h"
#include "queue/copy.h"
#include "task/print_buffer.h"

enum { DEFAULT_CM_PRINT_BYTES = 1 << 20 };

void print_list_program(struct program *program)
{
    if (!program->print_buffer || program->awaits_flush)
        return;
    struct program **link = &program->object.device->printing_programs;
    while (*link)
        link = &(*link)->next_printing;
    *link = object_retain(program);
    program->next_printing = NULL;
    program->awaits_flush = true;
}

/* Removes the first program from the list, or returns NULL. The caller gets the list's reference. */
static struct program *take_printing(struct device *device)
{
    struct program *program = device->printing_programs;
    if (program) {
        device->printing_programs = program->next_printing;
        program->awaits_flush = false;
    }
    return program;
}

void print_discard(struct device *device)
{
    while (device->printing_programs)
        object_release(take_printing(device));
    object_release(device->print_buffer);
}

static uint32_t size_bytes_of(const struct surface *buffer)
{
    return buffer->layout.width;
}

cm_status cm_device_enable_print(cm_device *handle, size_t size)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    if (!device)
        return status_of(false);
    size = size ? size : DEFAULT_CM_PRINT_BYTES;
    if (device->print_buffer && size_bytes_of(device->print_buffer) != size)
        return status_of(fail_with(CM_FAILURE, "the print buffer exists, and has %u bytes",
                                   size_bytes_of(device->print_buffer)));
    if (!device->print_buffer)
        device->print_buffer = print_buffer_create(device, &print_layout_cm, size);
    return status_of(device->print_buffer);
}

static bool drain(struct surface *buffer, const struct print_layout *layout, const struct program *program,
                  FILE *stream)
{
    struct operation *host_access = host_access_begin(buffer, CM_ACCESS_READ_WRITE);
    if (!host_access)
        return false;
    /* Writing to the stream may block. */
    device_unlock(buffer->object.device);
    print_buffer_drain(layout, host_access->access.memory, size_bytes_of(buffer), program, stream);
    device_relock(buffer->object.device);
    host_access_end(host_access);
    return true;
}

static bool drain_programs(struct device *device, FILE *stream)
{
    /* Counted first, since other threads may keep adding programs while the lock is dropped. */
    size_t count = 0;
    for (const struct program *program = device->printing_programs; program; program = program->next_printing)
        count++;
    for (; count && device->printing_programs; count--) {
        struct program *program = take_printing(device);
        bool drained = drain(program->print_buffer, &print_layout_opencl, program, stream);
        /* Puts it back, at the list's end, for the next flush. */
        if (!drained)
            print_list_program(program);
        object_release(program);
        if (!drained)
            return false;
    }
    return true;
}

cm_status cm_device_flush_print(cm_device *handle, FILE *stream)
{
    LOCKED struct device *device = object_lock(handle, &device_class);
    if (!device || !given(stream, "the stream"))
        return status_of(false);
    if (device->print_buffer && !drain(device->print_buffer, &print_layout_cm, NULL, stream))
        return status_of(false);
    if (!drain_programs(device, stream))
        return status_of(false);
    return status_of(!fflush(stream) || fail_with(CM_FILE_ERROR, "cannot write the kernels' text: %m"));
}
