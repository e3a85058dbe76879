/* Computes and checks layouts. A new surface gets its planes one after the other, each padded to whole
 * tiles. A view starts as a copy of the whole layout, and is narrowed to a plane, given its format and
 * size, and moved to its origin. Last, it is checked to stay inside the memory. */
#include "surface/layout.h"

#include "gen/message.h"
#include "object/status.h"

/* Intel's runtime pads a 2D surface in user memory to these, and applications size their memory accordingly.
 */
enum { PITCH_ALIGNMENT_PIXELS = 64, HEIGHT_ALIGNMENT_ROWS = 32 };
enum { SLICE_ALIGNMENT_ROWS = 4, BUFFER_VIEW_ALIGNMENT = 16 };

static bool check_side(cm_status status, const char *name, uint32_t size, uint32_t low, uint32_t high)
{
    return (size >= low && size <= high) ||
           fail_with(status, "a surface's %s is %u; it must be from %u to %u", name, size, low, high);
}

static bool check_size(const struct layout *layout)
{
    const struct format *format = layout->format;
    bool is_3d = layout->type == CM_SURFACE_3D, planar = format->plane_count > 1;
    uint32_t limit = is_3d ? MAX_3D_SIDE : MAX_2D_SIDE;
    if (!check_side(CM_INVALID_WIDTH, "width", layout->width, 1, limit) ||
        !check_side(CM_INVALID_HEIGHT, "height", layout->height, 1, limit) ||
        !check_side(CM_INVALID_DEPTH, "depth", layout->depth, is_3d ? 2 : 1, is_3d ? limit : 1))
        return false;
    if (layout->width % 2 && (planar || format->paired))
        return fail_with(CM_INVALID_WIDTH, "%s needs an even width, not %u", format->name, layout->width);
    if (layout->height % 2 && planar && format->id != CM_FORMAT_NV12)
        return fail_with(CM_INVALID_HEIGHT, "%s needs an even height, not %u", format->name, layout->height);
    return true;
}

static bool set_format(struct layout *layout, enum cm_format id)
{
    layout->format = format_get(id);
    if (!layout->format)
        return fail_with(CM_SURFACE_FORMAT_NOT_SUPPORTED, "%#x is not a supported surface format", id);
    return layout->type != CM_SURFACE_3D || format_allows_3d(layout->format) ||
           fail_with(CM_SURFACE_FORMAT_NOT_SUPPORTED, "a 3D surface cannot be %s", layout->format->name);
}

static void size_planes(struct layout *layout)
{
    for (unsigned i = 0; i < layout->format->plane_count; i++) {
        const struct format_plane *format = &layout->format->planes[i];
        layout->planes[i].row_bytes = subsampled(layout->width, format->x_shift) * format->pixel_bytes;
        layout->planes[i].rows = subsampled(layout->height, format->y_shift);
    }
}

static void place_planes(struct layout *layout, uint32_t pitch)
{
    size_t offset = 0;
    for (unsigned i = 0; i < layout->format->plane_count; i++) {
        struct cm_plane *plane = &layout->planes[i];
        plane->offset = offset;
        plane->pitch = pitch >> layout->format->planes[i].pitch_shift;
        offset += (size_t)plane->pitch * ALIGN_UP(plane->rows, gen_tile_rows(layout->tiling));
    }
}

/* Every plane, also one with half the pitch, gets whole tiles and a pitch that suits media blocks. */
static uint32_t default_pitch(const struct layout *layout)
{
    const struct format *format = layout->format;
    uint32_t unit = MAX(gen_tile_width_bytes(layout->tiling), GEN_MEDIA_BLOCK_PITCH_ALIGNMENT);
    return ALIGN_UP(ALIGN_UP(layout->width, PITCH_ALIGNMENT_PIXELS) * format->planes[0].pixel_bytes,
                    unit << format->planes[1].pitch_shift);
}

static bool create_buffer(struct layout *layout, size_t size)
{
    if (!size || size > MAX_BUFFER_BYTES)
        return fail_with(CM_INVALID_WIDTH, "a buffer's size is %zu; it must be from 1 to %u", size,
                         MAX_BUFFER_BYTES);
    *layout = (struct layout){CM_SURFACE_BUFFER, &format_bytes, .width = size, .height = 1, .depth = 1};
    layout->slice_rows = 1;
    layout->planes[0] = (struct cm_plane){.pitch = size, .row_bytes = size, .rows = 1};
    return true;
}

bool layout_create(struct layout *layout, const struct cm_surface_params *params)
{
    if (params->type == CM_SURFACE_BUFFER)
        return create_buffer(layout, params->size);
    if (params->type != CM_SURFACE_2D && params->type != CM_SURFACE_3D)
        return fail_with(CM_INVALID_ARG_VALUE, "%d is not a type of surface", params->type);
    if (params->tiling != CM_TILING_LINEAR && params->tiling != CM_TILING_Y)
        return fail_with(CM_INVALID_ARG_VALUE, "%d is not a tiling", params->tiling);

    *layout = (struct layout){
        .type = params->type,
        .tiling = params->tiling == CM_TILING_Y ? GEN_TILING_Y : GEN_TILING_LINEAR,
        .width = params->width,
        .height = params->height,
        .depth = params->type == CM_SURFACE_2D ? MAX(params->depth, 1) : params->depth,
    };
    if (!set_format(layout, params->format) || !check_size(layout))
        return false;
    layout->slice_rows = ALIGN_UP(layout->height, MAX(gen_tile_rows(layout->tiling), SLICE_ALIGNMENT_ROWS));
    size_planes(layout);
    place_planes(layout, params->pitch ? params->pitch : default_pitch(layout));
    return layout_check(layout, SIZE_MAX);
}

/* Gen8 ignores the QPitch of a 3D surface, and puts each slice at the next multiple of the vertical
 * alignment, tiled or not (get_qpitch() in Mesa's isl_surface_state.c). Gen9 wants whole rows of tiles (BXT
 * PRM vol. 2c, "Surface QPitch"). */
void layout_suit_generation(struct layout *layout, unsigned ver)
{
    if (ver == 8 && layout->type == CM_SURFACE_3D)
        layout->slice_rows = ALIGN_UP(layout->height, SLICE_ALIGNMENT_ROWS);
}

static size_t plane_end(const struct layout *layout, const struct cm_plane *plane)
{
    size_t rows = (size_t)(layout->depth - 1) * layout->slice_rows + plane->rows;
    if (layout->tiling == GEN_TILING_LINEAR)
        return plane->offset + (rows - 1) * plane->pitch + ALIGN_UP((size_t)plane->row_bytes, 4);
    return plane->offset + ALIGN_UP(rows, gen_tile_rows(layout->tiling)) * plane->pitch;
}

size_t layout_end(const struct layout *layout)
{
    size_t end = 0;
    for (unsigned i = 0; i < layout->format->plane_count; i++)
        end = MAX(end, plane_end(layout, &layout->planes[i]));
    return end;
}

bool layout_check(const struct layout *layout, size_t memory_size)
{
    for (unsigned i = 0; i < layout->format->plane_count; i++) {
        const struct cm_plane *plane = &layout->planes[i];
        bool linear = layout->tiling == GEN_TILING_LINEAR;
        uint32_t element = MAX(layout->format->planes[i].pixel_bytes, 4);
        uint32_t pitch_unit = linear ? element : gen_tile_width_bytes(layout->tiling);
        uint32_t offset_unit = linear ? element : GEN_TILE_BYTES;
        if (plane->pitch < plane->row_bytes || plane->pitch > MAX_PITCH_BYTES || plane->pitch % pitch_unit)
            return fail_with(CM_INVALID_ARG_VALUE,
                             "plane %u has a pitch of %u; it must be a multiple of %u from %u to %d", i,
                             plane->pitch, pitch_unit, plane->row_bytes, MAX_PITCH_BYTES);
        if (plane->offset % offset_unit)
            return fail_with(CM_INVALID_ARG_VALUE,
                             "plane %u starts at byte %zu, which is not a multiple of %u", i, plane->offset,
                             offset_unit);
        if (plane->offset > memory_size || plane_end(layout, plane) > memory_size)
            return fail_with(CM_INVALID_ARG_VALUE, "plane %u ends at byte %zu, but the memory has %zu", i,
                             plane_end(layout, plane), memory_size);
    }
    return true;
}

static bool view_buffer(struct layout *view, const struct layout *whole, const struct cm_view_params *params)
{
    if (params->offset % BUFFER_VIEW_ALIGNMENT)
        return fail_with(CM_INVALID_ARG_VALUE, "a view's offset is %zu; it must be a multiple of %d",
                         params->offset, BUFFER_VIEW_ALIGNMENT);
    if (params->offset >= whole->width || params->size > whole->width - params->offset)
        return fail_with(CM_INVALID_ARG_VALUE, "a view of %zu bytes at %zu leaves a buffer of %u",
                         params->size, params->offset, whole->width);
    if (!create_buffer(view, params->size ? params->size : whole->width - params->offset))
        return false;
    view->planes[0].offset = whole->planes[0].offset + params->offset;
    return true;
}

static bool move_origin(struct layout *view, uint32_t x, uint32_t y)
{
    for (unsigned i = 0; i < view->format->plane_count; i++) {
        const struct format_plane *format = &view->format->planes[i];
        uint32_t x_bytes = (x >> format->x_shift) * format->pixel_bytes, row = y >> format->y_shift;
        if (x % (1u << format->x_shift) || y % (1u << format->y_shift) ||
            x_bytes % gen_tile_width_bytes(view->tiling) || row % gen_tile_rows(view->tiling))
            return fail_with(CM_INVALID_ARG_VALUE,
                             "a view at (%u, %u) starts inside a tile or a pair of pixels", x, y);
        if (view->tiling != GEN_TILING_LINEAR && x &&
            x_bytes + view->planes[i].row_bytes > view->planes[i].pitch)
            return fail_with(CM_INVALID_ARG_VALUE,
                             "a view of %u pixels from x = %u passes the last column of tiles", view->width,
                             x);
        view->planes[i].offset += gen_tiled_offset(view->tiling, view->planes[i].pitch, x_bytes, row);
    }
    return true;
}

static bool view_image(struct layout *view, const struct cm_view_params *params, size_t memory_size)
{
    const struct layout before = *view, *whole = &before;
    if (params->format && !set_format(view, params->format))
        return false;
    uint32_t width = whole->planes[0].row_bytes / view->format->planes[0].pixel_bytes;
    if (params->x >= width || params->y >= whole->height)
        return fail_with(CM_INVALID_ARG_VALUE, "a view at (%u, %u) starts outside the surface", params->x,
                         params->y);
    view->width = params->width ? params->width : width - params->x;
    view->height = params->height ? params->height : whole->height - params->y;
    if (!check_size(view))
        return false;
    size_planes(view);
    if (params->field == CM_FIELD_BOTTOM && view->height < 2)
        return fail_with(CM_INVALID_ARG_VALUE, "a view of one row has no bottom field");
    if (params->pitch || view->format->plane_count != whole->format->plane_count) {
        place_planes(view, params->pitch ? params->pitch : whole->planes[0].pitch);
        for (unsigned i = 0; i < view->format->plane_count; i++)
            view->planes[i].offset += whole->planes[0].offset;
    }
    /* Tiled planes are measured in whole rows of tiles, wherever in those the view starts. */
    struct layout measured = *view;
    return move_origin(view, params->x, params->y) &&
           move_origin(&measured, view->tiling == GEN_TILING_LINEAR ? params->x : 0, params->y) &&
           layout_check(&measured, memory_size);
}

static bool select_plane(struct layout *layout, uint32_t plane)
{
    if (plane > layout->format->plane_count)
        return fail_with(CM_INVALID_ARG_VALUE, "%s has no plane %u", layout->format->name, plane);
    if (!plane || layout->format->plane_count == 1)
        return true;
    layout->format = format_of_plane(&layout->format->planes[plane - 1]);
    layout->planes[0] = layout->planes[plane - 1];
    layout->height = layout->planes[0].rows;
    return true;
}

bool layout_view(struct layout *view, const struct layout *whole, const struct cm_view_params *params)
{
    *view = *whole;
    if (params->field > CM_FIELD_BOTTOM || (params->field && whole->height < 2))
        return fail_with(CM_INVALID_ARG_VALUE, "the surface has no field %d", params->field);
    bool shapes_image = params->plane > 1 || params->format || params->pitch || params->x || params->y ||
                        params->width || params->height || params->field;
    if (whole->type == CM_SURFACE_BUFFER)
        return shapes_image
                   ? fail_with(CM_INVALID_ARG_VALUE, "a view of a buffer has only an offset and a size")
                   : view_buffer(view, whole, params);
    if (params->offset || params->size)
        return fail_with(CM_INVALID_ARG_VALUE, "a view of an image has no offset or size; give it in pixels");
    /* A view may reach into the padding, but no further. */
    if (whole->type == CM_SURFACE_2D)
        return select_plane(view, params->plane) &&
               view_image(view, params, ALIGN_UP(layout_end(whole), PAGE_BYTES));
    return !shapes_image || fail_with(CM_INVALID_ARG_VALUE, "a 3D surface can only be viewed whole");
}

struct cm_surface_info layout_describe(const struct layout *layout)
{
    const struct format *format = layout->format;
    struct cm_surface_info info = {
        .type = layout->type,
        .format = format->id,
        .tiling = layout_public_tiling(layout),
        .width = layout->width,
        .height = layout->height,
        .depth = layout->depth,
        .pixel_bytes = format->planes[0].pixel_bytes,
        .plane_count = format->plane_count,
        .slice_pitch = (size_t)layout->slice_rows * layout->planes[0].pitch,
    };
    size_t packed_size = 0, padded_size = 0;
    for (unsigned i = 0; i < format->plane_count; i++) {
        const struct cm_plane *plane = &layout->planes[i];
        info.planes[i] = *plane;
        uint32_t padded_rows = ALIGN_UP(layout->height, HEIGHT_ALIGNMENT_ROWS) >> format->planes[i].y_shift;
        packed_size += (size_t)plane->row_bytes * plane->rows * layout->depth;
        padded_size += (size_t)plane->pitch * padded_rows;
    }
    info.packed_size = packed_size;
    if (layout->type == CM_SURFACE_2D)
        info.memory_size = MAX(padded_size, layout_end(layout));
    else
        info.memory_size = layout->planes[0].offset + info.slice_pitch * layout->depth;
    if (layout->tiling != GEN_TILING_LINEAR)
        info.memory_size = MAX(info.memory_size, layout_end(layout));
    return info;
}

cm_status cm_surface_describe(const struct cm_surface_params *given_params, struct cm_surface_info *info)
{
    struct cm_surface_params params;
    struct layout layout;
    if (!params_read(&params, given_params) || !layout_create(&layout, &params))
        return status_of(false);
    struct cm_surface_info known = layout_describe(&layout);
    return status_of(info_write(info, &known));
}
