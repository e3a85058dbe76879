/* Turns what the steps of a build have printed into messages about the user's source. */
#pragma once

#include "compiler/cm/job.h"

struct report {
    const struct job *job;
    FILE *out;
    struct words shown; /* each platform's build repeats most messages, and they are shown once */
    bool has_errors;
};

/* `log` has messages in clang's form, "FILE:LINE:COLUMN: error: TEXT", and is changed. */
void report_add(struct report *report, char *log);
