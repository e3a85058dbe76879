/* Turns the bitcode that clang makes of CM source into bitcode for the vector back end of Intel's compiler.
 * docs/cm-compiler.md has the whole route. llvm14_load() must have succeeded. */
#pragma once

#include "util/io.h"

#include <stdio.h>

struct lower_argument {
    const char *name; /* empty if the source gives none */
    const char
        *type_name;  /* as CM spells it, without typedefs: "uint", "vector<uchar, 16>", "SurfaceIndex" */
    bool is_pointer; /* or a C++ reference: either is an error */
};

struct lower_kernel {
    const char *name; /* with its template arguments: "by_value<short>" */
    const char *file;
    unsigned line;
    struct lower_argument *arguments;
    unsigned argument_count;
    const char *first_double; /* "FILE:LINE:COLUMN" of the first value of that type, or NULL */
};

/* In the order of the source. It is never freed: the process ends after one compilation. */
struct lower_kernels {
    struct lower_kernel *items;
    size_t count;
};

struct lower_job {
    struct bytes input;
    const char *source_name; /* for a message that has no line */
    unsigned generation;     /* 8, 9, 11 or 12: some faults of the back end show only on some */
    bool keeps_line_tables;
    bool has_probes;                 /* it is built for checking */
    const char *const *only_kernels; /* names, ending with NULL. If given, other kernels are left out */
    /* Each message is one line: "FILE:LINE:COLUMN: error: text", or a warning or note in the same form. The
     * column, or the line too, is left out where it is not known. */
    FILE *log;
    struct lower_kernels *kernels; /* receives them */
};

/* False after writing at least one error to the log. If memory runs out, the process ends with a message. */
bool cm_lower(const struct lower_job *job, struct bytes *bitcode);
