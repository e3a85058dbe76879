/* Plans and runs transfers. Each slice of each rectangle is one host access to the range of bytes that
 * holds it, so that an engine with memory of its own moves no more than that. gen/tiling.h converts
 * between tiled and linear rows. */
#include "surface/transfer.h"

#include "device/device.h"

#include <string.h>

enum { CHUNK_BYTES = 4096 };

_Static_assert((int)CM_ACCESS_READ == GEM_ACCESS_READ && (int)CM_ACCESS_WRITE == GEM_ACCESS_WRITE,
               "passed on as is");

bool access_begin(struct access *access)
{
    struct error error;
    return driver_ok(gem_bo_begin_access(access->surface->bo, access->offset, access->size, access->mode,
                                         &access->memory, &error),
                     CM_LOCK_SURFACE_FAIL, &error);
}

void access_end(const struct access *access)
{
    gem_bo_end_access(access->surface->bo, access->offset, access->size, access->mode);
}

static bool touches_host(const struct transfer *transfer)
{
    return transfer->kind == TRANSFER_READ || transfer->kind == TRANSFER_WRITE;
}

static bool plan_buffer(struct transfer *transfer, uint32_t size, const struct cm_transfer_params *params)
{
    if (params->x || params->y || params->z || params->height > 1 || params->depth > 1 || params->planes > 1)
        return fail_with(CM_INVALID_ARG_VALUE, "a part of a buffer is an offset and a width, not a box");
    if (params->offset > size || params->width > size - params->offset)
        return fail_with(CM_INVALID_ARG_VALUE, "%u bytes at offset %zu leave a buffer of %u", params->width,
                         params->offset, size);
    transfer->bytes = params->width ? params->width : size - params->offset;
    if (touches_host(transfer))
        transfer->bytes = MIN(transfer->bytes, transfer->host_size);
    transfer->pieces[0] =
        (struct transfer_piece){.x_bytes = params->offset, .width_bytes = transfer->bytes, .rows = 1};
    transfer->piece_count = transfer->bytes > 0;
    transfer->depth = 1;
    return true;
}

/* A length of 0 becomes the rest of the axis. */
static bool check_span(const char *axis, uint32_t start, uint32_t *length, uint32_t size)
{
    if (start >= size || *length > size - start)
        return fail_with(CM_INVALID_ARG_VALUE, "%u pixels from %s = %u leave a surface of %u", *length, axis,
                         start, size);
    *length = *length ? *length : size - start;
    return true;
}

static bool check_box(const struct layout *layout, struct cm_transfer_params *box)
{
    const struct format *format = layout->format;
    uint32_t all_planes = (1u << format->plane_count) - 1;
    if (box->offset)
        return fail_with(CM_INVALID_ARG_VALUE, "a part of an image is a box in pixels, and has no offset");
    if (box->planes & ~all_planes)
        return fail_with(CM_INVALID_ARG_VALUE, "the mask %#x names planes that %s lacks", box->planes,
                         format->name);
    box->planes = box->planes ? box->planes : all_planes;
    if (box->planes > 1 &&
        (box->x % (1u << format->planes[1].x_shift) || box->y % (1u << format->planes[1].y_shift)))
        return fail_with(CM_INVALID_ARG_VALUE, "(%u, %u) lies inside a chroma sample of %s", box->x, box->y,
                         format->name);
    if (box->stride > UINT32_MAX)
        return fail_with(CM_GPUCOPY_INVALID_STRIDE, "a stride of %zu is too large", box->stride);
    return check_span("x", box->x, &box->width, layout->width) &&
           check_span("y", box->y, &box->height, layout->height) &&
           check_span("z", box->z, &box->depth, layout->depth);
}

/* `first` is the plane that the host's stride and rows are given for. */
static struct transfer_piece plan_plane(const struct format_plane *plane, const struct format_plane *first,
                                        const struct cm_transfer_params *box)
{
    uint32_t width_bytes = subsampled(box->width, plane->x_shift) * plane->pixel_bytes;
    uint32_t rows = subsampled(box->height, plane->y_shift);
    uint32_t host_rows =
        box->plane_rows ? subsampled(box->plane_rows, plane->y_shift - first->y_shift) : rows;
    size_t stride =
        box->stride ? subsampled(box->stride, plane->pitch_shift - first->pitch_shift) : width_bytes;
    return (struct transfer_piece){
        .x_bytes = (box->x >> plane->x_shift) * plane->pixel_bytes,
        .y = box->y >> plane->y_shift,
        .width_bytes = MIN(width_bytes, stride),
        .rows = MIN(rows, host_rows),
        .host_stride = stride,
        .host_slice_bytes = stride * host_rows,
    };
}

static bool plan_image(struct transfer *transfer, const struct layout *layout, struct cm_transfer_params box)
{
    if (!check_box(layout, &box))
        return false;
    const struct format_plane *planes = layout->format->planes, *first = &planes[__builtin_ctz(box.planes)];
    /* Wide enough for any stride and rows that a caller can name. */
    unsigned __int128 host_offset = 0, host_end = 0;
    for (uint32_t i = 0; i < CM_MAX_PLANES; i++) {
        if (!(box.planes & 1u << i))
            continue;
        struct transfer_piece *piece = &transfer->pieces[transfer->piece_count++];
        *piece = plan_plane(&planes[i], first, &box);
        piece->plane = i;
        piece->host_offset = host_offset;
        host_offset += (unsigned __int128)piece->host_slice_bytes * box.depth;
        host_end = host_offset - piece->host_slice_bytes + (piece->rows - 1) * piece->host_stride +
                   piece->width_bytes;
        transfer->bytes += (size_t)piece->width_bytes * piece->rows * box.depth;
    }
    transfer->z = box.z;
    transfer->depth = box.depth;
    return !touches_host(transfer) || host_end <= transfer->host_size ||
           fail_with(CM_INVALID_ARG_VALUE,
                     "the host memory has %zu bytes, but this %ux%u %s transfer needs %zu",
                     transfer->host_size, box.width, box.height, layout->format->name,
                     (size_t)MIN(host_end, SIZE_MAX));
}

static bool check_copy(const struct layout *to, const struct layout *from)
{
    bool wide_enough = from->type == CM_SURFACE_BUFFER ? to->width >= from->width : to->width == from->width;
    return (to->type == from->type && to->format == from->format && wide_enough &&
            to->height >= from->height && to->depth >= from->depth) ||
           fail_with(CM_GPUCOPY_INVALID_SURFACES, "cannot copy %s %ux%ux%u to %s %ux%ux%u",
                     from->format->name, from->width, from->height, from->depth, to->format->name, to->width,
                     to->height, to->depth);
}

bool transfer_plan(struct transfer *transfer, const struct cm_transfer_params *params)
{
    if (transfer->kind == TRANSFER_MEMORY)
        return true;
    const struct layout *layout = transfer->from ? &transfer->from->layout : &transfer->to->layout;
    if (transfer->kind == TRANSFER_COPY && !check_copy(&transfer->to->layout, layout))
        return false;
    bool planned = layout->type == CM_SURFACE_BUFFER ? plan_buffer(transfer, layout->width, params)
                                                     : plan_image(transfer, layout, *params);
    memcpy(transfer->to_pieces, transfer->pieces, sizeof transfer->pieces);
    transfer->to_z = transfer->z;
    if (transfer->to == transfer->from)
        transfer->piece_count = 0;
    return planned;
}

static struct access access_buffer_piece(const struct surface *buffer, const struct transfer_piece *piece,
                                         uint32_t z, enum cm_access mode)
{
    size_t start = buffer->layout.planes[0].offset + piece->x_bytes + z * piece->host_slice_bytes;
    size_t size = (piece->rows - 1) * piece->host_stride + piece->width_bytes;
    bool has_gaps = size != (size_t)piece->rows * piece->width_bytes;
    return (struct access){buffer, start, size, has_gaps ? mode | CM_ACCESS_READ : mode};
}

/* The bytes that hold a piece of one slice: whole rows of tiles in a tiled surface. */
static struct access access_piece(const struct surface *surface, const struct transfer_piece *piece,
                                  uint32_t z, enum cm_access mode)
{
    const struct layout *layout = &surface->layout;
    if (layout->type == CM_SURFACE_BUFFER)
        return access_buffer_piece(surface, piece, z, mode);
    const struct cm_plane *plane = &layout->planes[piece->plane];
    uint32_t top = z * layout->slice_rows + piece->y;
    size_t start = gen_tiled_offset(layout->tiling, plane->pitch, piece->x_bytes, top);
    size_t last = gen_tiled_offset(layout->tiling, plane->pitch, piece->x_bytes + piece->width_bytes - 1,
                                   top + piece->rows - 1);
    /* Unless whole rows are written, the range also holds pixels that must be preserved, and so read. */
    bool whole_rows =
        layout->tiling == GEN_TILING_LINEAR && (piece->rows == 1 || piece->width_bytes == plane->row_bytes);
    return (struct access){surface, plane->offset + start, last + 1 - start,
                           whole_rows ? mode : mode | CM_ACCESS_READ};
}

static struct gen_tiled_rect rect_of(const struct access *access, const struct transfer_piece *piece,
                                     uint32_t z)
{
    const struct layout *layout = &access->surface->layout;
    if (layout->type == CM_SURFACE_BUFFER)
        return (struct gen_tiled_rect){.base = access->memory + access->offset,
                                       .tiling = GEN_TILING_LINEAR,
                                       .pitch_bytes = (uint32_t)piece->host_stride,
                                       .width_bytes = piece->width_bytes,
                                       .rows = piece->rows};
    const struct cm_plane *plane = &layout->planes[piece->plane];
    return (struct gen_tiled_rect){
        access->memory + plane->offset,    layout->tiling,     plane->pitch, piece->x_bytes,
        z * layout->slice_rows + piece->y, piece->width_bytes, piece->rows};
}

static struct gen_tiled_rect chunk_of(struct gen_tiled_rect rect, uint32_t x_bytes)
{
    rect.x_bytes += x_bytes;
    rect.width_bytes = MIN(rect.width_bytes - x_bytes, CHUNK_BYTES);
    return rect;
}

static void fill(const struct gen_tiled_rect *to, uint32_t pattern)
{
    uint32_t row[CHUNK_BYTES / sizeof pattern];
    for (size_t i = 0; i < ARRAY_SIZE(row); i++)
        row[i] = pattern;
    for (uint32_t x = 0; x < to->width_bytes; x += CHUNK_BYTES) {
        struct gen_tiled_rect chunk = chunk_of(*to, x);
        gen_tiled_write(&chunk, row, 0);
    }
}

static void copy(struct gen_tiled_rect to, struct gen_tiled_rect from)
{
    if (from.tiling == GEN_TILING_LINEAR) {
        gen_tiled_write(&to, (uint8_t *)from.base + (size_t)from.y * from.pitch_bytes + from.x_bytes,
                        from.pitch_bytes);
        return;
    }
    uint8_t row[CHUNK_BYTES];
    uint32_t rows = from.rows;
    for (to.rows = from.rows = 1; rows--; to.y++, from.y++)
        for (uint32_t x = 0; x < from.width_bytes; x += CHUNK_BYTES) {
            struct gen_tiled_rect source = chunk_of(from, x), target = chunk_of(to, x);
            gen_tiled_read(&source, row, 0);
            gen_tiled_write(&target, row, 0);
        }
}

static bool run_piece(const struct transfer *transfer, uint32_t index, uint32_t slice)
{
    const struct transfer_piece *piece = &transfer->pieces[index], *to_piece = &transfer->to_pieces[index];
    uint32_t z = transfer->z + slice, to_z = transfer->to_z + slice;
    size_t host_offset = piece->host_offset + slice * piece->host_slice_bytes;
    struct access access = transfer->to ? access_piece(transfer->to, to_piece, to_z, CM_ACCESS_WRITE)
                                        : access_piece(transfer->from, piece, z, CM_ACCESS_READ);
    if (!access_begin(&access))
        return false;
    struct gen_tiled_rect rect = rect_of(&access, to_piece, to_z);
    bool done = true;
    if (transfer->kind == TRANSFER_READ) {
        gen_tiled_read(&rect, (uint8_t *)transfer->host_to + host_offset, piece->host_stride);
    } else if (transfer->kind == TRANSFER_WRITE) {
        gen_tiled_write(&rect, (const uint8_t *)transfer->host_from + host_offset, piece->host_stride);
    } else if (transfer->kind == TRANSFER_FILL) {
        fill(&rect, transfer->pattern);
    } else {
        struct access source = access_piece(transfer->from, piece, z, CM_ACCESS_READ);
        done = access_begin(&source);
        if (done) {
            copy(rect, rect_of(&source, piece, z));
            access_end(&source);
        }
    }
    access_end(&access);
    return done;
}

bool transfer_run(const struct transfer *transfer)
{
    if (transfer->kind == TRANSFER_MEMORY)
        memmove(transfer->host_to, transfer->host_from, transfer->host_size);
    for (uint32_t i = 0; i < transfer->piece_count; i++)
        for (uint32_t slice = 0; slice < transfer->depth; slice++)
            if (!run_piece(transfer, i, slice))
                return false;
    return true;
}
