/* The chain of filters that the command line of `cmrt filter` describes. */
#pragma once

#include "cli/cli.h"
#include "cm_video.h"

struct filter_chain {
    struct cm_video_params params;
    const char **input_paths; /* of the further inputs, in the library's order; ends with NULL */

    /* What those point to. */
    struct cm_video_stage *stages;
    const char **lists;
    char **texts;
    size_t text_count;
};

/* Checks all that needs no device. Release it after a failure too. */
bool filter_chain_read(const struct invocation *invocation, struct filter_chain *chain, struct error *error);
void filter_chain_release(struct filter_chain *chain);
