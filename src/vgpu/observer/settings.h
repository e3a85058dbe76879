/* The variables that turn the observer on, which the command sets for its options of the same names. */
#pragma once

#include "util/error.h"
#include "util/variable.h"

#include <stdint.h>

#define WATCH_VARIABLE "CM_WATCH"
#define PROFILE_VARIABLE "CM_PROFILE"
#define INSTRUCTIONS_VARIABLE "CM_INSTRUCTIONS"
#define LISTING_VARIABLE "CM_LISTING"

/* [KERNEL:]X[,Y[,Z]][/THREAD][@LAUNCH] */
struct watch_target {
    char kernel[256]; /* "" for all */
    /* A work item's global id or a media thread's position; otherwise, and with `thread`, a group's id. */
    uint64_t id[3];
    bool has_thread;
    uint64_t thread;
    uint64_t launch; /* which of each kernel's, from 1; 0 for all */
};

bool watch_target_parse(const char *text, struct watch_target *target, struct error *error);

static inline bool observer_is_wanted(void)
{
    return variable_text(WATCH_VARIABLE, NULL) || variable_is_on(PROFILE_VARIABLE);
}
