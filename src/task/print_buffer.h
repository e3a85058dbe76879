/* The buffers that kernels' printf() writes to. A kernel formats nothing: it appends a record with the
 * format and the raw values, and the host formats them later. A buffer's first dword is the offset of its
 * next record. CM and OpenCL have different record layouts. */
#pragma once

#include "task/program.h"

enum { OPENCL_PRINT_BYTES = 4 << 20 }; /* the compiled code assumes this */

struct print_layout {
    uint32_t first_record;
    /* Writes out whole records, and returns false at one that it cannot read. `program` is NULL for CM. */
    bool (*decode)(FILE *stream, const uint8_t *records, size_t size, const struct program *program);
};

extern const struct print_layout print_layout_cm, print_layout_opencl;

/* Has one reference. Fails with NULL. */
struct surface *print_buffer_create(struct device *device, const struct print_layout *layout, size_t size);

/* Writes out the text in a buffer's memory, and empties it. */
void print_buffer_drain(const struct print_layout *layout, uint8_t *memory, size_t size,
                        const struct program *program, FILE *stream);
