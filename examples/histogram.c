/* A group task: each group counts its share of the bytes in local memory, and adds that to the total. */
#include "check.h"

enum { BYTES = 1 << 16, BINS = 256, GROUPS = 8 };

static const char source[] =
    "kernel void histogram(global const uchar *bytes, uint size, global uint *total, local uint *bins) {\n"
    "    uint bin = get_local_id(0);\n"
    "    bins[bin] = 0;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    for (uint i = get_global_id(0); i < size; i += get_global_size(0))\n"
    "        atomic_inc(&bins[bytes[i]]);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    atomic_add(&total[bin], bins[bin]);\n"
    "}\n";

int main(void)
{
    cm_device *device;
    cm_queue *queue;
    cm_program *program;
    cm_kernel *kernel;
    cm_surface *bytes, *total;
    check(cm_device_create(NULL, &device));
    check(cm_queue_create(device, &queue));
    check(cm_program_create(device, cm_program_params(.source = source), &program));
    check(cm_kernel_create(program, "histogram", &kernel));
    check(cm_buffer_create(device, BYTES, &bytes));
    check(cm_buffer_create(device, BINS * sizeof(uint32_t), &total));

    /* Mapping fills a surface with no copy. Byte i is its two halves ANDed, so 0 comes 3^8 times. */
    void *memory;
    check(cm_surface_map(bytes, CM_ACCESS_WRITE, &memory));
    for (int i = 0; i < BYTES; i++)
        ((uint8_t *)memory)[i] = (uint8_t)(i & i >> 8);
    check(cm_surface_unmap(bytes));

    uint32_t size = BYTES, counts[BINS];
    cm_event *done;
    check(cm_kernel_put_surface(kernel, bytes));
    check(cm_kernel_put_arg(kernel, sizeof size, &size));
    check(cm_kernel_put_surface(kernel, total));
    check(cm_kernel_put_local(kernel, sizeof counts));
    check(cm_queue_launch(queue, kernel, cm_space_params(.groups = {GROUPS}, .group_size = {BINS}), &done));
    check(cm_event_wait(done, CM_FOREVER));
    check(cm_surface_read(total, counts, sizeof counts, NULL));

    printf("0 occurs %u times, 15 occurs %u times\n", counts[0], counts[15]);
    check(cm_device_destroy(&device));
    return 0;
}
