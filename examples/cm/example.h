/* What the programs in this folder share. Each runs the kernel of its own name, and checks it against plain
 * C. Its argument is the kernel's source, or what `cmrt build` made of it. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include "../check.h"

#include <string.h>

struct example {
    cm_device *device;
    cm_queue *queue;
    cm_program *program;
};

static inline struct example start(int argc, char **argv)
{
    struct example example;
    if (argc != 2) {
        fprintf(stderr, "usage: %s KERNEL.cm\n", argv[0]);
        exit(EXIT_FAILURE);
    }
    check(cm_device_create(NULL, &example.device));
    check(cm_queue_create(example.device, &example.queue));
    check(cm_program_create(example.device, cm_program_params(.path = argv[1]), &example.program));
    return example;
}

/* A new surface that holds `size` bytes of `data`. */
static inline cm_surface *upload(const struct example *example, const struct cm_surface_params *params,
                                 const void *data, size_t size)
{
    cm_surface *surface;
    check(cm_surface_create(example->device, params, &surface));
    check(cm_surface_write(surface, data, size, NULL));
    return surface;
}

/* Waits for the kernels, and compares what they left in the surface. Returns the program's exit status. */
static inline int finish(struct example *example, cm_surface *result, const void *expected, size_t size)
{
    void *actual = malloc(size);
    check(actual ? cm_surface_read(result, actual, size, NULL) : CM_OUT_OF_HOST_MEMORY);
    bool equal = !memcmp(actual, expected, size);
    printf("%zu bytes %s plain C\n", size, equal ? "equal" : "differ from");
    free(actual);
    check(cm_device_destroy(&example->device));
    return equal ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Arbitrary, and the same in every run. */
static inline uint8_t noise(uint32_t index)
{
    return (uint8_t)(index * index * 2654435761u >> 24);
}

#endif
