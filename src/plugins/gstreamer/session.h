/* cmfilter's filter for one stream of fixed caps, with the buffers that are on their way through it. */
#pragma once

#include "plugins/chain.h"
#include "plugins/gstreamer/memory.h"

#define SESSION_MAX_INPUTS 8

/* A frame of a further sink pad. */
struct session_input {
    GstBuffer *buffer;
    GstVideoInfo info;
};

struct session {
    cm_video *video;
    cm_device *device;
    uint32_t delay;
    struct video_layout in, out;
    struct session_input inputs[SESSION_MAX_INPUTS]; /* the last that were sent */
    unsigned input_count;
    GQueue flights;
};

/* `inputs` are in the chain's order. Close it after a failure too. */
bool session_open(struct session *session, const struct plugin_chain *chain, const struct video_layout *in,
                  const struct video_layout *out, const struct session_input inputs[], struct error *error);

/* Drops the frames that are on their way. */
void session_close(struct session *session);

/* Whether the further inputs still have the formats that it was opened for. */
bool session_suits(const struct session *session, const struct session_input inputs[]);

/* Starts to filter `input` into `output`, which it takes over. */
bool session_send(struct session *session, GstBuffer *input, GstBuffer *output,
                  const struct session_input inputs[], struct error *error);

/* Waits for the oldest result. `*output` is NULL if none is ready. */
bool session_receive(struct session *session, GstBuffer **output, struct error *error);

/* How many times it has copied a frame. */
uint64_t session_copies(const struct session *session);
