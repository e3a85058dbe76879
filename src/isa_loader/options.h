/* Splits a compiler's options, which the API takes as one text, into words. */
#pragma once

#include "util/error.h"

#include <stddef.h>

enum isa_quoting {
    ISA_QUOTING_OPENCL, /* as Intel's OpenCL compiler: double quotes, and no escapes */
    ISA_QUOTING_SHELL,  /* both kinds of quotes, and backslashes */
};

struct isa_option {
    const char *word;     /* without its quoting */
    const char *spelling; /* in the text */
    int spelling_length;
};

/* Release it after a failure too. */
struct isa_options {
    struct isa_option *items;
    size_t count;
    char *words;
};

/* Fails with errno ENOMEM, or EINVAL for a quote that is not closed. */
bool isa_options_split(const char *text, enum isa_quoting quoting, struct isa_options *options,
                       struct error *error);
void isa_options_release(struct isa_options *options);

/* If item `*index` is the option `name`, returns its value, else NULL. The value is the rest of the word or
 * the next word, to which `*index` then moves. */
const char *isa_options_value(const struct isa_options *options, size_t *index, const char *name);
