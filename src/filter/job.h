/* A frame on its way through a chain, with all that the caller sent along with it. */
#pragma once

#include "filter/roles.h"

/* A frame of a further input, in the form that its stage wants. */
struct input_frame {
    struct frame frame;
    struct plane alpha; /* apart from the colours, and opaque if the stream has none */
};

struct job {
    struct job *next; /* among those that are ready */
    uint32_t number;
    enum cm_video_interlacing interlacing;
    struct frame frame;  /* what the last stage that it has passed made of it */
    struct frame target; /* the caller's, if there is one */
    struct input_frame inputs[MAX_INPUTS];
    struct events events; /* once it is ready: all that must end before it is received */
};

static inline void input_frame_release(struct input_frame *input)
{
    frame_release(&input->frame);
    plane_release(&input->alpha);
}
