/* cc first.c $(pkg-config --cflags --libs libcmrt) */
#include <cm_rt.h>

int main(void)
{
    const char *source = "kernel void square(global int *n) { size_t i = get_global_id(0); n[i] *= n[i]; }";
    int numbers[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    cm_device *device = NULL;
    cm_queue *queue;
    cm_program *program;
    cm_kernel *kernel;
    cm_surface *buffer;

    bool failed =
        cm_device_create(NULL, &device) || cm_queue_create(device, &queue) ||
        cm_program_create(device, cm_program_params(.source = source), &program) ||
        cm_kernel_create(program, "square", &kernel) || cm_buffer_create(device, sizeof numbers, &buffer) ||
        cm_surface_write(buffer, numbers, sizeof numbers, NULL) || cm_kernel_put_surface(kernel, buffer) ||
        cm_queue_launch(queue, kernel, cm_space_params(.groups = {1}, .group_size = {8}), NULL) ||
        cm_queue_finish(queue, CM_FOREVER) || cm_surface_read(buffer, numbers, sizeof numbers, NULL);
    if (failed)
        fprintf(stderr, "%s\n", cm_last_error());
    else
        printf("8 squared is %d\n", numbers[7]);
    cm_device_destroy(&device); /* and all that was made from it */
    return failed;
}
