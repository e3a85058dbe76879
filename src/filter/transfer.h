/* Frames on their way between the caller's memory and the device's. These calls use no `struct work`, so the
 * thread that receives can make them too. */
#pragma once

#include "filter/frame.h"

/* Points the planes and strides of `mapped` at a frame of our own, until frame_unmap(). */
cm_status frame_map(const struct frame *frame, enum cm_access access, struct cm_video_frame *mapped);
void frame_unmap(const struct frame *frame);

/* Whether `host` has each of the form's planes, with room for its rows. */
cm_status host_frame_check(const struct form *form, const struct cm_video_frame *host);

void host_frame_copy(const struct form *form, const struct cm_video_frame *to,
                     const struct cm_video_frame *from);
