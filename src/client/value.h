/* Numbers as users write them. The locale plays no part. */
#pragma once

#include "util/error.h"

#include <stddef.h>
#include <stdint.h>

#define VALUE_MAX_BYTES 4096

struct value_type {
    const char *tag;         /* "u32" */
    const char *opencl_name; /* "uint" */
    uint8_t size;
    enum { VALUE_UNSIGNED, VALUE_SIGNED, VALUE_FLOAT } kind;
};

struct value {
    size_t size;
    uint8_t bytes[VALUE_MAX_BYTES];
};

/* Finds a type by the first `length` characters of its tag or OpenCL name; NULL if there is none. */
const struct value_type *value_find_type(const char *name, size_t length);

/* Numbers with commas between them: decimal, or hexadecimal after 0x. */
bool value_parse(const struct value_type *type, const char *text, struct value *value, struct error *error);

/* A 3-vector takes the room of four numbers: pads `value` if that is how it differs from `size`. */
void value_pad_vector(const struct value_type *type, size_t size, struct value *value);

bool value_parse_count(const char *text, uint64_t low, uint64_t high, uint64_t *count, struct error *error);

/* "X", "XxY" or "XxYxZ", with `min_parts` to `max_parts` parts, none below `low`. Returns their number, or 0.
 */
unsigned value_parse_size(const char *text, unsigned min_parts, unsigned max_parts, uint32_t low,
                          uint32_t parts[], struct error *error);
