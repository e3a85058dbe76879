/* A kernel with its arguments, their contents and its space, for any runtime to run. The tests use these too.
 */
#pragma once

#include "client/client.h"

#define WORKLOAD_MAX_ARGS 16

enum contents {
    CONTENTS_NOISE,
    CONTENTS_PICTURE, /* slopes and edges, with some noise */
    CONTENTS_ZERO,
    CONTENTS_OUTPUT = 0x100, /* added to one of the others */
};

struct workload_arg {
    bool is_surface, is_output;
    bool is_picture; /* a surface that the kernel gets only as part of VME surfaces, and not as an argument */
    bool is_byte;
    /* For a VME surface: the indexes in `args` of its source, a forward reference and perhaps a backward one.
     */
    uint8_t picture_count, pictures[3];
    uint32_t value;
    struct cm_surface_params layout;
    uint8_t *data; /* what the surface holds at first, packed */
    size_t size;
};

struct workload {
    const char *kernel;
    const struct embedded_program *program; /* NULL for a kernel of libmfx1 */
    struct cm_space_params space;
    struct workload_arg args[WORKLOAD_MAX_ARGS];
    unsigned arg_count;

    /* How far another compiler's floating point may be off: each byte by so much, and so many by more. */
    unsigned tolerance;
    double outlier_share;
};

struct workload_recipe {
    const char *kernel;
    void (*make)(struct workload *workload, uint32_t width, uint32_t height);
};

/* Each ends with an empty recipe: filters.cl, more_filters.cl, hard_filters.cl, and libmfx1's kernels. */
extern const struct workload_recipe filter_recipes[], more_filter_recipes[], hard_filter_recipes[],
    intel_recipes[];
extern const struct workload_recipe empty_recipe;

const struct workload_recipe *workload_find(const char *kernel);

/* This and the functions for recipes end the process when memory runs out. */
void workload_make(const struct workload_recipe *recipe, uint32_t width, uint32_t height,
                   struct workload *workload);
void workload_tile(struct workload *workload); /* its images become Y-tiled */
void workload_release(struct workload *workload);

void workload_add_values(struct workload *workload, const uint32_t values[], size_t count);
#define WORKLOAD_ADD(workload, ...)                          \
    workload_add_values(workload, (uint32_t[]){__VA_ARGS__}, \
                        sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

void workload_add_byte(struct workload *workload, uint8_t value);
void workload_add_vme(struct workload *workload, const uint8_t pictures[], uint8_t count);

/* These return the contents, for the caller to change. A buffer holds `rows` packed rows. */
uint8_t *workload_add_buffer(struct workload *workload, size_t row_bytes, size_t rows, unsigned contents);
uint8_t *workload_add_image(struct workload *workload, uint32_t width, uint32_t height, enum cm_format format,
                            unsigned contents);

/* The outputs of one run, one after the other. */
size_t workload_output_size(const struct workload *workload);
bool workload_outputs_agree(const struct workload *workload, const uint8_t *ours, const uint8_t *theirs,
                            struct error *error);

void *allocate_or_exit(size_t size);
