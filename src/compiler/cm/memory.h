/* Allocation for a process that ends with its reply. It frees nothing, and running out of memory ends it. */
#pragma once

#include "util/io.h"
#include "util/macros.h"

#include <stdio.h>

/* Ends the process. The reason reaches the caller (util/process.h). */
_Noreturn void fail_now(const char *reason);

/* Returns its argument, unless that is NULL. */
void *must_have(void *allocated);

char *new_text(const char *format, ...) PRINTF_LIKE(1);

/* A stream that fills `bytes`, once it has been closed with end_stream(). A NUL follows them. */
FILE *begin_stream(struct bytes *bytes);
void end_stream(FILE *stream);

/* A list that ends with NULL, as exec() takes it. It starts from zeros. */
struct words {
    const char **items;
    size_t count, capacity;
};

void words_add(struct words *words, const char *word);
bool words_have(const struct words *words, const char *word);
