/* A count of frames on standard error: one line that is redrawn on a terminal, else a line now and then. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    uint64_t frames;
    uint64_t started_ns, shown_ns;
    bool silent, on_terminal;
};

struct progress progress_start(bool silent);
void progress_count_frame(struct progress *progress);
double progress_rate(const struct progress *progress);

/* Clears the line, so that another message can take its place. */
void progress_end(const struct progress *progress);
