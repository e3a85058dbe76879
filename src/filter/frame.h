/* Video frames on the device. A frame is a value that holds a reference to the image of each of its planes.
 */
#pragma once

#include "filter/form.h"
#include "filter/work.h"

struct plane {
    struct image *image;
    unsigned part; /* as image_view() takes it */
    struct plane_shape shape;
};

struct frame {
    struct form form;
    struct plane planes[PLANE_COUNT]; /* those that the form lacks, or that are not yet made, have no image */
};

/* The fields that a kernel is run for, in turn. */
struct fields {
    enum cm_field first, last;
};
#define WHOLE_FRAMES ((struct fields){CM_FIELD_BOTH, CM_FIELD_BOTH})
#define FIELDS_APART ((struct fields){CM_FIELD_TOP, CM_FIELD_BOTTOM})

struct plane plane_create(struct work *work, struct plane_shape shape);
/* Another reference. */
struct plane plane_share(const struct plane *plane);
void plane_release(struct plane *plane);

/* A plane of one row serves as both of its fields. */
struct view plane_view(struct work *work, const struct plane *plane, enum cm_field field);
/* The same for writing: there, such a plane's bottom field has no rows. */
struct view plane_view_to_write(struct work *work, const struct plane *plane, enum cm_field field);

/* Where `to` is larger, the edge repeats. */
void plane_copy(struct work *work, const struct plane *from, const struct plane *to);
/* Repeats the four bytes of `pattern`. */
void plane_fill(struct work *work, const struct plane *plane, uint32_t pattern);

/* A block read takes a row to end at a multiple of 4 bytes. Whatever writes a plane calls this afterwards, so
 * that such a read finds the row's last pixel there, as it does further out. */
void plane_repeat_edge(struct work *work, const struct plane *plane);

static inline bool plane_ends_at_dword(const struct plane *plane)
{
    return plane->shape.width * plane->shape.pixel_bytes % sizeof(uint32_t) == 0;
}

static inline bool frame_exists(const struct frame *frame)
{
    return frame && frame->form.width;
}

struct frame frame_share(const struct frame *frame);
void frame_release(struct frame *frame);
/* Releases the frame, and moves another to its place. */
void frame_replace(struct frame *frame, struct frame other);

/* Gives the frame a plane to be written, unless it has it. That is the same plane of `destination` if there
 * is one of the right shape, which saves a copy at the end of the chain. */
const struct plane *frame_make_plane(struct work *work, struct frame *frame, unsigned plane,
                                     const struct frame *destination);

/* Gives the frame a plane with these samples: the same one if the form allows, else a copy. */
void frame_carry_plane(struct work *work, struct frame *frame, unsigned plane, const struct plane *samples,
                       const struct frame *destination);

/* Calls plane_repeat_edge() for the planes that the frame does not share with `source`, which may be NULL. */
void frame_repeat_edges(struct work *work, const struct frame *frame, const struct frame *source);

/* Copies the planes that do not lie in `target` already. */
void frame_copy_to(struct work *work, const struct frame *frame, const struct frame *target);

/* Replaces each plane that is the caller's with a copy. */
void frame_own(struct work *work, struct frame *frame);

/* A frame with all its planes, for the host to fill. */
struct frame frame_for_upload(struct work *work, struct form form);

/* The caller's surface as a frame of this form, or of one that differs from it only in its packing. */
struct frame frame_of_surface(struct work *work, struct form form, cm_surface *surface);
