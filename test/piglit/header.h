/* The header of a piglit OpenCL program test: a [config] section, then a [test] section for each case. */
#pragma once

#include <stddef.h>

struct setting {
    const char *key;
    char *value;
};

struct section {
    struct setting *settings;
    size_t count;
};

struct header {
    char *text;
    struct setting *settings;
    struct section *sections; /* the first is [config] */
    size_t section_count;
};

/* Takes a whole .cl or .program_test file. */
struct header header_parse(const char *file);
void header_free(struct header *header);

/* The section's own value, else that of [config], else `fallback`. */
const char *header_get(const struct header *header, size_t section, const char *key, const char *fallback);
