/* printf() for formats and values that come from a kernel, and so cannot be trusted to match. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct print_type {
    enum { PRINT_SIGNED, PRINT_UNSIGNED, PRINT_FLOAT, PRINT_TEXT } kind;
    uint8_t bytes;
};

/* A scalar, a vector, or characters. */
struct print_value {
    struct print_type type;
    size_t count;
    const uint8_t *bytes;
};

typedef bool print_source(void *context, struct print_value *value);

/* Takes C's conversions, and OpenCL's vectors ("%v4hld"). False when `next` runs out of values. */
bool print_format(FILE *stream, const char *format, size_t length, print_source *next, void *context);
