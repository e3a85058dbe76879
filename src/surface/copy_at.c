/* Plans a copy to another position, or between a buffer and an image. Each side is planned as the read or
 * write that it would be on its own, with a buffer in the place of the image's host memory. */
#include "surface/transfer.h"

#include <string.h>

static bool is_buffer(const struct surface *surface)
{
    return surface->layout.type == CM_SURFACE_BUFFER;
}

/* Of `side`, only the plan is of use. */
static bool plan_side(struct transfer *side, struct surface *surface, const struct cm_transfer_params *part)
{
    *side = (struct transfer){.kind = TRANSFER_READ, .from = surface, .host_size = CM_WHOLE_SIZE};
    return transfer_plan(side, part);
}

/* Lays the other side's pieces out in a buffer, from `offset` on. */
static bool plan_buffer_side(struct transfer *side, const struct transfer *other,
                             const struct surface *buffer, size_t offset)
{
    *side = *other;
    side->z = 0;
    for (uint32_t i = 0; i < side->piece_count; i++) {
        struct transfer_piece *piece = &side->pieces[i];
        /* Wide enough for any stride and rows that a caller can name. */
        unsigned __int128 start = (unsigned __int128)offset + piece->host_offset;
        unsigned __int128 end = start + (unsigned __int128)piece->host_slice_bytes * (side->depth - 1) +
                                (piece->rows - 1) * piece->host_stride + piece->width_bytes;
        if (end > buffer->layout.width)
            return fail_with(CM_INVALID_ARG_VALUE, "the buffer has %u bytes, but the copy needs at least %zu",
                             buffer->layout.width, (size_t)MIN(end, SIZE_MAX));
        piece->x_bytes = (uint32_t)start;
    }
    return true;
}

static bool check_no_corner(uint32_t x, uint32_t y, uint32_t z)
{
    return !(x || y || z) ||
           fail_with(CM_INVALID_ARG_VALUE, "a place in a buffer is an offset, not x, y or z");
}

/* The box that `params` describes, with its corner at `position`. */
static struct cm_transfer_params moved_to(struct cm_transfer_params params,
                                          const struct cm_position *position)
{
    params.offset = position->offset;
    params.x = position->x;
    params.y = position->y;
    params.z = position->z;
    return params;
}

static bool plan_any_to_buffer(const struct transfer *copy, const struct cm_transfer_params *params,
                               struct transfer *source, struct transfer *target)
{
    const struct cm_position *position = &copy->position;
    return check_no_corner(position->x, position->y, position->z) && plan_side(source, copy->from, params) &&
           plan_buffer_side(target, source, copy->to, position->offset);
}

static bool plan_buffer_to_image(const struct transfer *copy, const struct cm_transfer_params *params,
                                 struct transfer *source, struct transfer *target)
{
    struct cm_transfer_params box = moved_to(*params, &copy->position);
    return check_no_corner(params->x, params->y, params->z) && plan_side(target, copy->to, &box) &&
           plan_buffer_side(source, target, copy->from, params->offset);
}

static bool plan_image_to_image(const struct transfer *copy, struct cm_transfer_params box,
                                struct transfer *source, struct transfer *target)
{
    const struct layout *from = &copy->from->layout, *to = &copy->to->layout;
    if (to->format != from->format)
        return fail_with(CM_GPUCOPY_INVALID_SURFACES, "cannot copy %s to %s", from->format->name,
                         to->format->name);
    if (from->format->paired && box.x % 2 != copy->position.x % 2)
        return fail_with(CM_INVALID_ARG_VALUE, "a copy of %s from x = %u to x = %u would swap U and V",
                         from->format->name, box.x, copy->position.x);
    box.stride = box.plane_rows = 0;
    if (!plan_side(source, copy->from, &box))
        return false;
    /* A size of 0 reaches to the edge of the source, not to that of the target. */
    box.width = box.width ? box.width : from->width - box.x;
    box.height = box.height ? box.height : from->height - box.y;
    box.depth = source->depth;
    box = moved_to(box, &copy->position);
    return plan_side(target, copy->to, &box) || fail_in_context("the copy's target");
}

static bool spans_meet(uint64_t start, uint64_t other_start, uint64_t length)
{
    return start < other_start + length && other_start < start + length;
}

/* Planes are moved alike, so the first one tells. */
static bool overlaps_itself(const struct transfer *copy)
{
    const struct transfer_piece *from = copy->pieces, *to = copy->to_pieces;
    return copy->to == copy->from && copy->piece_count &&
           spans_meet(from->x_bytes, to->x_bytes, from->width_bytes) &&
           spans_meet(from->y, to->y, from->rows) && spans_meet(copy->z, copy->to_z, copy->depth);
}

bool transfer_plan_copy_at(struct transfer *copy, const struct cm_transfer_params *params)
{
    struct transfer source, target;
    bool planned;
    if (is_buffer(copy->to))
        planned = plan_any_to_buffer(copy, params, &source, &target);
    else if (is_buffer(copy->from))
        planned = plan_buffer_to_image(copy, params, &source, &target);
    else
        planned = plan_image_to_image(copy, *params, &source, &target);
    if (!planned)
        return false;
    memcpy(copy->pieces, source.pieces, sizeof copy->pieces);
    memcpy(copy->to_pieces, target.pieces, sizeof copy->pieces);
    copy->piece_count = source.piece_count;
    copy->z = source.z;
    copy->to_z = target.z;
    copy->depth = source.depth;
    copy->bytes = source.bytes;
    return !overlaps_itself(copy) ||
           fail_with(CM_INVALID_ARG_VALUE, "the source and the target of the copy overlap");
}
