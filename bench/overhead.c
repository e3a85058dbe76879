/* The host's cost of a task: set an argument, enqueue, wait, destroy the event. bench/overhead runs this.
 *
 *   cmrt-overhead KERNEL_DIR rounds COUNT SURFACES    that many round trips, with that many other surfaces
 * alive cmrt-overhead KERNEL_DIR memory COUNT             resident memory while that many tasks are enqueued
 */
#include <cm_rt.h>

#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static cm_device *device;
static cm_queue *queue;
static cm_kernel *kernel;
static cm_task *task;
static cm_surface *out;

static void check(bool failed)
{
    if (failed)
        errx(EXIT_FAILURE, "%s", cm_last_error());
}

static void set_up(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/fill.isa", folder);
    cm_program *program;
    cm_space *space;
    check(cm_device_create(NULL, &device) || cm_queue_create(device, &queue) ||
          cm_program_create(device, cm_program_params(.path = path), &program) ||
          cm_kernel_create(program, "fill", &kernel) || cm_buffer_create(device, 16, &out) ||
          cm_space_create(device, cm_space_params(.width = 1, .height = 1), &space) ||
          cm_kernel_set_space(kernel, space) || cm_kernel_set_surface(kernel, 0, out) ||
          cm_kernel_set_arg(kernel, 2, sizeof(uint32_t), &(uint32_t){1}) || cm_task_create(device, &task) ||
          cm_task_add_kernel(task, kernel));
}

static void round_trip(uint32_t value)
{
    cm_event *event;
    check(cm_kernel_set_arg(kernel, 1, sizeof value, &value) || cm_queue_enqueue(queue, task, NULL, &event) ||
          cm_event_wait(event, CM_FOREVER) || cm_event_destroy(&event));
}

/* Callgrind counts inside this function. */
void measured_rounds(uint32_t count);
__attribute__((noinline)) void measured_rounds(uint32_t count)
{
    for (uint32_t i = 1; i <= count; i++)
        round_trip(i);
}

static void run_rounds(uint32_t count, uint32_t surfaces)
{
    static _Alignas(4096) uint8_t memory[4096];
    for (uint32_t i = 0; i < surfaces; i++) {
        cm_surface *surface;
        check(cm_surface_create(device,
                                cm_surface_params(.type = i % 4 ? CM_SURFACE_2D : CM_SURFACE_BUFFER,
                                                  .size = 4, .width = 4, .height = 4, .format = CM_FORMAT_A8,
                                                  .memory = i % 4 > 1 ? memory : NULL),
                                &surface));
    }
    for (int i = 0; i < 3; i++)
        round_trip(0);
    measured_rounds(count);
}

/* Never waits, and destroys every other event at once; the rest have none. */
static void watch_memory(uint32_t count)
{
    for (uint32_t i = 1; i <= count; i++) {
        cm_event *event = NULL;
        check(cm_kernel_set_arg(kernel, 1, sizeof i, &i) ||
              cm_queue_enqueue(queue, task, NULL, i % 2 ? &event : NULL));
        cm_event_destroy(&event);
        struct rusage usage;
        if ((i == count / 100 || i == count) && !getrusage(RUSAGE_SELF, &usage))
            printf("peak resident memory after %7u enqueues: %ld KiB\n", i, usage.ru_maxrss);
    }
}

int main(int argc, char **argv)
{
    if (argc < 4)
        errx(2, "run bench/overhead");
    uint32_t count = strtoul(argv[3], NULL, 10), last;
    set_up(argv[1]);
    if (!strcmp(argv[2], "memory"))
        watch_memory(count);
    else
        run_rounds(count, argc > 4 ? strtoul(argv[4], NULL, 10) : 0);
    check(cm_surface_read(out, &last, sizeof last, NULL) || cm_device_destroy(&device));
    if (last != count)
        errx(EXIT_FAILURE, "the last task wrote %u, not %u", last, count);
    return 0;
}
