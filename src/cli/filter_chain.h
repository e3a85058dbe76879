/* The chain of filters that the command line of `cmrt filter` describes. */
#pragma once

#include "cli/cli.h"
#include "client/stage_list.h"

struct filter_chain {
    struct stage_list list;
    const char **input_paths; /* of the further inputs, in the library's order; ends with NULL */
    char **texts;             /* the list's entries that are not whole words of the command line */
    size_t text_count;
};

/* Checks all that needs no device. Release it after a failure too. */
bool filter_chain_read(const struct invocation *invocation, struct filter_chain *chain, struct error *error);
void filter_chain_release(struct filter_chain *chain);
