/* Puts kernels on the queue, and remembers the first failure.
 *
 * After a failure the functions that take a `struct work` do nothing, and give empty results. So the code
 * that describes a filter reads as a list of its steps, and the API looks at `status` once, at the end of
 * each call. */
#pragma once

#include "client/client.h"
#include "filter/image.h"

/* More than the built-in program has. */
#define WORK_MAX_KERNELS 64

struct events {
    cm_event **items;
    size_t count, capacity;
};

struct work {
    cm_device *device;
    cm_queue *queue;
    struct image_pool pool;
    bool wants_many_threads; /* an NVIDIA GPU runs thousands at once, and each of them slowly */

    cm_program *builtins; /* this and its kernels are loaded when they are first needed */
    struct named_kernel {
        char name[64];
        cm_kernel *kernel;
    } kernels[WORK_MAX_KERNELS];

    cm_surface *band_buffer;
    size_t band_buffer_bytes;

    struct events events; /* of the launches that no frame has claimed yet */
    cm_status status;
    struct error error;
};

/* A plane, or one of its fields, as a kernel gets it. */
struct view {
    cm_surface *surface;
    uint32_t width, height, pixel_bytes;
};

/* An argument of a built-in kernel. */
struct operand {
    enum { OPERAND_END, OPERAND_READ, OPERAND_WRITTEN, OPERAND_NUMBER } kind;
    cm_surface *surface;
    union {
        uint32_t integer;
        float real;
    } number;
};
#define READ(view) ((struct operand){OPERAND_READ, (view).surface})
#define WRITTEN(view) ((struct operand){OPERAND_WRITTEN, (view).surface})
#define INTEGER(value) ((struct operand){OPERAND_NUMBER, .number.integer = (uint32_t)(value)})
#define REAL(value) ((struct operand){OPERAND_NUMBER, .number.real = (float)(value)})

/* The pixels that one thread of a built-in kernel makes, and those that all make. */
struct coverage {
    uint32_t thread_width, thread_height, width, height;
};

/* The buffer between the passes of kernels/separable.h, with the size of the picture that it holds. */
struct bands {
    cm_surface *surface;
    uint32_t columns, rows; /* with the margins, and rounded up to whole lines */
};

/* The largest block of kernels/blocks.h, and the line and band of kernels/separable.h. */
#define BLOCK_BYTES 32
#define BLOCK_ROWS 8
#define LINE_PIXELS 32
#define BAND_ROWS 16

void work_open(struct work *work, cm_device *device);
/* Waits for the queue. */
void work_close(struct work *work);

/* Records the status of a call of libcmrt, and returns whether all is still well. */
bool work_check(struct work *work, cm_status status);

void work_launch(struct work *work, cm_kernel *kernel, const struct cm_space_params *space);

/* Waits for the launches that no frame has claimed. */
void work_finish(struct work *work);

/* All filters share one buffer, as their kernels run in order. */
struct bands work_bands(struct work *work, uint32_t width, uint32_t height);

/* A kernel of kernels/builtin.cm. */
cm_kernel *work_kernel(struct work *work, const char *name_format, ...) PRINTF_LIKE(2);

/* Runs such a kernel with these operands, which follow its Origin. */
#define work_run(work, kernel, coverage, ...) \
    work_run_list(work, kernel, coverage, (const struct operand[]){__VA_ARGS__, {OPERAND_END}})
void work_run_list(struct work *work, cm_kernel *kernel, struct coverage coverage,
                   const struct operand operands[]);

/* For a kernel whose threads make a block of this height each. */
static inline struct coverage blocks_of(struct view view, uint32_t rows)
{
    return (struct coverage){BLOCK_BYTES / MAX(view.pixel_bytes, 1), rows, view.width, view.height};
}

/* As a template argument. */
static inline const char *pixel_type(struct view view)
{
    return view.pixel_bytes == 1 ? "unsigned char" : "unsigned short";
}

/* Waits for them all, and returns the first failure. Both functions leave the list empty. */
cm_status events_finish(struct events *events);
void events_release(struct events *events);
