/* Loads the built-in kernels, sets their arguments, and splits their launches. */
#include "filter/work.h"

#include "util/array.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Gen8's limit on the side of a thread space. Later GPUs take it too, so that all run the same code. */
#define MAX_THREADS_A_SIDE 511

extern const struct embedded_program builtin_program;

void work_open(struct work *work, cm_device *device)
{
    *work = (struct work){.device = device, .pool = {device, PTHREAD_MUTEX_INITIALIZER}};
    struct cm_device_info info = {.struct_size = sizeof info};
    if (work_check(work, cm_device_get_info(device, &info)))
        work_check(work, cm_queue_create(device, &work->queue));
    work->wants_many_threads = !strcmp(info.engine, "cuda");
}

void work_close(struct work *work)
{
    if (work->queue)
        cm_queue_finish(work->queue, CM_FOREVER);
    events_release(&work->events);
    image_pool_clear(&work->pool);
    cm_surface_destroy(&work->band_buffer);
    for (size_t i = 0; i < WORK_MAX_KERNELS; i++)
        cm_kernel_destroy(&work->kernels[i].kernel);
    cm_program_destroy(&work->builtins);
    cm_queue_destroy(&work->queue);
}

bool work_check(struct work *work, cm_status status)
{
    if (work->status == CM_SUCCESS && status != CM_SUCCESS)
        work->status = error_code(&work->error, status, "%s", cm_last_error());
    return work->status == CM_SUCCESS;
}

static cm_status make_room(struct events *events)
{
    return ARRAY_RESERVE(events->items, events->capacity, events->count + 1)
               ? CM_SUCCESS
               : cm_set_error(CM_OUT_OF_HOST_MEMORY, "out of memory");
}

void work_launch(struct work *work, cm_kernel *kernel, const struct cm_space_params *space)
{
    struct events *events = &work->events;
    if (work_check(work, make_room(events)) &&
        work_check(work, cm_queue_launch(work->queue, kernel, space, &events->items[events->count])))
        events->count++;
}

void work_finish(struct work *work)
{
    work_check(work, events_finish(&work->events));
}

struct bands work_bands(struct work *work, uint32_t width, uint32_t height)
{
    struct bands bands = {NULL, ALIGN_UP(width, LINE_PIXELS) + 2 * LINE_PIXELS,
                          ALIGN_UP(height, LINE_PIXELS)};
    size_t bytes = sizeof(uint16_t) * bands.columns * bands.rows;
    if (bytes > work->band_buffer_bytes && work->status == CM_SUCCESS) {
        cm_surface_destroy(&work->band_buffer);
        work_check(work, cm_buffer_create(work->device, bytes, &work->band_buffer));
        work->band_buffer_bytes = bytes;
    }
    bands.surface = work->band_buffer;
    return bands;
}

cm_kernel *work_kernel(struct work *work, const char *name_format, ...)
{
    char name[sizeof work->kernels[0].name];
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(name, sizeof name, name_format, arguments);
    va_end(arguments);

    struct named_kernel *slot = work->kernels;
    while (slot->kernel && strcmp(slot->name, name) != 0)
        slot++;
    if (slot->kernel || work->status != CM_SUCCESS)
        return slot->kernel;
    if (!work->builtins &&
        !client_load_embedded(work->device, &builtin_program, &work->builtins, &work->error))
        work->status = CM_FAILURE;
    else if (work_check(work, cm_kernel_create(work->builtins, name, &slot->kernel)))
        memcpy(slot->name, name, sizeof name);
    return slot->kernel;
}

static cm_status set_operand(cm_kernel *kernel, uint32_t index, const struct operand *operand)
{
    if (operand->kind == OPERAND_NUMBER)
        return cm_kernel_set_arg(kernel, index, sizeof operand->number, &operand->number);
    cm_status status = cm_kernel_set_surface(kernel, index, operand->surface);
    return status != CM_SUCCESS ? status
                                : cm_kernel_set_read_only(kernel, index, operand->kind == OPERAND_READ);
}

void work_run_list(struct work *work, cm_kernel *kernel, struct coverage coverage,
                   const struct operand operands[])
{
    for (uint32_t i = 0; work->status == CM_SUCCESS && operands[i].kind != OPERAND_END; i++)
        work_check(work, set_operand(kernel, 1 + i, &operands[i]));
    if (work->status != CM_SUCCESS)
        return;

    uint32_t across = DIV_ROUND_UP(coverage.width, coverage.thread_width);
    uint32_t down = DIV_ROUND_UP(coverage.height, coverage.thread_height);
    for (uint32_t y = 0; y < down; y += MAX_THREADS_A_SIDE)
        for (uint32_t x = 0; x < across; x += MAX_THREADS_A_SIDE) {
            const uint16_t origin[2] = {(uint16_t)x, (uint16_t)y};
            work_check(work, cm_kernel_set_arg(kernel, 0, sizeof origin, origin));
            work_launch(work, kernel,
                        cm_space_params(.width = MIN(across - x, MAX_THREADS_A_SIDE),
                                        .height = MIN(down - y, MAX_THREADS_A_SIDE)));
        }
}

cm_status events_finish(struct events *events)
{
    /* They end in order, so with the last one first the caller sleeps only once. */
    if (events->count)
        cm_event_wait(events->items[events->count - 1], CM_FOREVER);
    cm_status status = CM_SUCCESS;
    for (size_t i = 0; status == CM_SUCCESS && i < events->count; i++)
        status = cm_event_wait(events->items[i], CM_FOREVER);
    events_release(events);
    return status;
}

void events_release(struct events *events)
{
    for (size_t i = 0; i < events->count; i++)
        cm_event_destroy(&events->items[i]);
    free(events->items);
    *events = (struct events){0};
}
