/* One filter of a chain, built in or a user's program, and what it remembers from frame to frame. */
#pragma once

#include "filter/job.h"
#include "filter/program.h"

struct stage {
    struct recipe recipe;
    struct program program;            /* unless it is built in */
    unsigned first_input, input_count; /* among those of the chain */
    bool is_last;

    struct cm_video_format format; /* of its input */
    struct form form;              /* in which its kernels get that */
    struct form result_form;       /* in which they make the result, */
    struct form stream_form;       /* and the stream's own for that result */

    struct scaler scaler;
    struct job *waiting; /* for the frame after it */
    struct frame previous, previous_result;
};

void stage_release(struct stage *stage);

static inline bool stage_looks_ahead(const struct stage *stage)
{
    return program_sees(&stage->program, SOURCE_NEXT);
}

/* Prepares for frames of this format, and turns it into that of the result. */
cm_status stage_start(struct stage *stage, struct cm_video_format *format, struct error *error);

/* Whether the stage can take such frames of a further input, once it is started. */
bool stage_check_input(const struct stage *stage, struct form form, struct error *error);
/* Takes over such a frame. */
struct input_frame stage_prepare_input(struct work *work, const struct stage *stage, struct frame frame);

/* Takes a job, or NULL at the stream's end. Returns the one whose frame it has filtered: a stage that looks
 * ahead returns the job before, and so none at first. */
struct job *stage_filter(struct work *work, struct stage *stage, struct job *job);
