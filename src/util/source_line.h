/* A line table, which maps offsets in a kernel's code to its source. The loader reads it from debug
 * information, and the virtual GPU uses it to say where a fault happened. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The code from `offset` up to the next entry's comes from this line. Entries are in the order of their
 * offsets. */
struct source_line {
    uint32_t offset;
    uint32_t line; /* 0 for code that has none */
    const char *file;
    const char *folder; /* where the compiler found it, if `file` does not say; or NULL */
};

/* The contents of a file that a line table names. */
struct source_text {
    const char *file, *text;
    size_t size;
};
