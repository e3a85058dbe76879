/* The stages of a filter, as the caller's parameters describe them. */
#pragma once

#include "filter/stage.h"

#define CHAIN_MAX_STAGES 64

struct chain {
    struct stage *stages;
    unsigned stage_count, input_count;
};

/* Checks all that needs no device. Release it after a failure too. */
bool chain_read(const struct cm_video_params *params, struct chain *chain, struct error *error);
void chain_release(struct chain *chain);

/* Loads the programs. An empty `*device` is created, and is the caller's to destroy, also after a failure. */
bool chain_load(struct chain *chain, const struct cm_video_params *params, cm_device **device,
                struct error *error);

/* The stage that takes a further input. */
const struct stage *chain_stage_of_input(const struct chain *chain, unsigned input);
