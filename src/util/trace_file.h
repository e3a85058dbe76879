/* The file of CM_TRACE: a JSON array, to which the runtime and the virtual GPU add entries. Under `cmrt node`
 * all processes share it. */
#pragma once

#include <stdbool.h>

#define TRACE_VARIABLE "CM_TRACE"

struct trace_file {
    int fd;
    bool has_entries; /* known only from this, if it is a pipe */
};

/* Starts a new trace, unless it `continues` one, or another process under the same node has started it. Sets
 * errno when it fails. */
bool trace_file_open(struct trace_file *file, const char *path, bool continues);
void trace_file_add(struct trace_file *file, const char *entry);
void trace_file_close(struct trace_file *file);
