/* Checks the surfaces of a VME message, and copies rectangles out of them. This is the unit's only way to
 * memory. */
#include "vgpu/units/vme/picture.h"

enum { RUN_BYTES = GEN_Y_COLUMN_WIDTH_BYTES };

static bool has_8_bit_luma(const struct unit_surface *surface)
{
    return surface->layout.pixel_bytes == 1;
}

static void select_field(struct vme_picture *picture, bool bottom_field)
{
    /* A picture of one row has no bottom field, and that row stands in for it. */
    uint32_t skipped = bottom_field && picture->height > 1;
    picture->first_row += skipped * picture->row_step;
    picture->height = DIV_ROUND_UP(picture->height - skipped, 2);
    picture->row_step *= 2;
}

bool vme_open_picture(const struct unit_access *a, unsigned binding, bool is_field, bool bottom_field,
                      struct vme_picture *picture)
{
    if (binding >= UNIT_BINDING_BINDLESS)
        return unit_fail(a->fault, UNIT_FAULT_UNBOUND, binding);
    const struct unit_surface *surface = unit_open_binding(a, binding, 1 << UNIT_SURFACE_VIDEO);
    if (!surface)
        return false;
    if (surface->kind == UNIT_SURFACE_NULL)
        return unit_fail(a->fault, UNIT_FAULT_UNBOUND, binding);
    if (!has_8_bit_luma(surface))
        return unit_fail(a->fault, UNIT_FAULT_SURFACE_FORMAT, binding);
    if (surface->rotation || surface->mirrors)
        return unit_refuse(a->fault, UNIT_FAULT_SURFACE_REFUSED, binding,
                           surface->mirrors
                               ? GEN_REFUSE_VALUE(MEDIA_SURFACE_STATE, mirror, 1)
                               : GEN_REFUSE_VALUE(MEDIA_SURFACE_STATE, rotation, surface->rotation));
    *picture = (struct vme_picture){surface,         binding,       surface->width,
                                    surface->height, .row_step = 1, .pixel_bytes = 1};
    if (surface->is_field)
        select_field(picture, surface->bottom_field);
    if (is_field)
        select_field(picture, bottom_field);
    return true;
}

bool vme_open_chroma(const struct unit_access *a, const struct vme_picture *luma, struct vme_picture *chroma)
{
    const struct unit_surface *surface = luma->surface;
    if (surface->layout.type != GEN_CHANNEL_NV12 || surface->chroma_pitch_bytes)
        return unit_fail(a->fault, UNIT_FAULT_SURFACE_FORMAT, luma->binding);
    uint32_t rows = DIV_ROUND_UP(surface->height, 2), first_row = MIN(luma->first_row, rows - 1);
    *chroma = *luma;
    chroma->pixel_bytes = 2;
    chroma->width = ALIGN_UP(luma->width, 2); /* binding has made sure of whole pairs */
    chroma->first_row = surface->chroma_row + first_row;
    chroma->height = DIV_ROUND_UP(rows - first_row, luma->row_step);
    return true;
}

static void copy_row(const struct unit_surface *surface, uint32_t x, uint32_t y, uint8_t *to, uint32_t bytes)
{
    for (uint32_t done = 0, run; done < bytes; done += run) {
        const uint8_t *from = unit_pixel_byte(surface, x + done, y);
        run = gen_tiled_run(surface->tiling, surface->x + x + done, MIN(bytes - done, RUN_BYTES));
        /* The constant size makes the common case one move. */
        if (run == RUN_BYTES)
            __builtin_memcpy(to + done, from, RUN_BYTES);
        else
            __builtin_memcpy(to + done, from, run);
    }
}

/* The part of the picture that supplies a rectangle's pixels. */
static struct vme_rectangle nearest_inside(const struct vme_picture *picture, struct vme_rectangle r)
{
    int32_t unit = (int32_t)picture->pixel_bytes;
    int32_t last_x = (int32_t)picture->width - unit, last_y = (int32_t)picture->height - 1;
    int32_t x = CLAMP(r.x, 0, last_x), y = CLAMP(r.y, 0, last_y);
    return (struct vme_rectangle){x, y, CLAMP(r.x + r.width - unit, 0, last_x) + unit - x,
                                  CLAMP(r.y + r.height - 1, 0, last_y) + 1 - y};
}

void vme_fetch(const struct vme_picture *picture, struct vme_rectangle rectangle, uint8_t *to, unsigned pitch,
               struct vme_reads *reads)
{
    const struct vme_rectangle inside = nearest_inside(picture, rectangle);
    const int32_t unit = (int32_t)picture->pixel_bytes;
    const int32_t first = CLAMP(inside.x - rectangle.x, 0, rectangle.width - inside.width);
    if (reads)
        reads->items[reads->count++] = (struct vme_read){*picture, inside};
    for (int32_t row = 0; row < rectangle.height; row++, to += pitch) {
        int32_t y = CLAMP(rectangle.y + row, inside.y, inside.y + inside.height - 1);
        copy_row(picture->surface, inside.x, vme_surface_row(picture, y), to + first, inside.width);
        for (int32_t x = first - 1; x >= 0; x--)
            to[x] = to[x + unit];
        for (int32_t x = first + inside.width; x < rectangle.width; x++)
            to[x] = to[x - unit];
    }
}
