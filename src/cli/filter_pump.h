/* Moves y4m frames from standard input through a started filter to standard output. */
#pragma once

#include "cli/progress.h"
#include "cli/y4m.h"

/* A further stream. */
struct pump_input {
    const char *path;
    int fd;
    struct y4m_header header;
    struct cm_video_frame frame; /* in memory of its own, at planes[0] */
    bool has_ended;
};

struct pump {
    cm_video *video;
    struct cm_video_format from, to;
    struct pump_input *inputs;
    uint32_t input_count;
    struct progress progress; /* counts the frames written */
};

/* Reads its header. Close it after a failure too. */
bool pump_open_input(const char *path, struct pump_input *input, struct error *error);
void pump_close_input(struct pump_input *input);

/* The frames before a bad one are still written. */
bool pump_run(struct pump *pump, struct error *error);
