/* A chain of filters as the plugins' parameters give it. Their hosts have only a few strings for that. */
#pragma once

#include "client/client.h"
#include "client/stage_list.h"

/* NULL or empty for the default. */
struct chain_texts {
    const char *program;
    const char *kernels; /* the first filter's passes, with spaces between them */
    /* NAME=VALUE, with spaces between them. then=PROGRAM begins the next filter, and kernel=, options= and
     * input= give a pass, the compiler's options and a further input of the present one. */
    const char *arguments;
    const char *options;
    /* The names of further inputs, which are the first filter's unless `arguments` says otherwise; ends with
     * NULL. */
    const char *const *inputs;
};

struct plugin_chain {
    struct stage_list list; /* its parameters have no device */
    const char **inputs;    /* of all stages, in the library's order; ends with NULL */

    /* What those point to. */
    char *kernels, *arguments;
    const char **pieces; /* of `arguments`; ends with NULL */
};

#define DEFAULT_PROGRAM "denoise"

/* It refers to `texts`. Release it after a failure too. */
bool plugin_chain_read(const struct chain_texts *texts, struct plugin_chain *chain, struct error *error);
void plugin_chain_release(struct plugin_chain *chain);
