/* Media block read and write, which move a rectangle of bytes between a 2D surface and the registers, with no
 * format conversion. They are how CM kernels reach images. Outside the surface a read replicates the nearest
 * edge pixel, and a write is dropped. */
#include "vgpu/units/media_block.h"

enum { MIN_ROW_STEP = 4 };

bool media_block_decode(const struct unit_access *a, const struct unit_surface *surface,
                        struct media_block *block)
{
    const struct unit_request *r = a->request;
    const struct unit_register raw = unit_header(a);
    const struct gen_media_header header = gen_unpack_media_header(UNIT_ANY_VER, raw.dw);
    if (!unit_accept(a, gen_check_media_header(UNIT_ANY_VER, raw.dw)))
        return false;
    *block = (struct media_block){
        .x = header.x,
        .y = header.y,
        .width_bytes = header.width_minus_1 + 1,
        .rows = header.rows_minus_1 + 1,
        .row_step = MIN_ROW_STEP,
        .is_field = r->overrides_field ? r->is_field : surface->is_field,
        .bottom_field = r->overrides_field ? r->bottom_field : surface->bottom_field,
    };
    while (block->row_step < block->width_bytes)
        block->row_step *= 2;
    if (block->row_step * block->rows > UNIT_MAX_BLOCK_BYTES)
        return unit_fail(a->fault, UNIT_FAULT_BLOCK_SIZE, (uint64_t)block->rows << 32 | block->width_bytes);
    /* A read may leave gaps between its rows, for other reads to fill. */
    if (!r->writes) {
        block->first_byte = header.first_row * block->row_step;
        block->row_step *= header.row_spacing_minus_1 + 1;
    }

    uint32_t regs = DIV_ROUND_UP(block->first_byte + (block->rows - 1) * block->row_step + block->width_bytes,
                                 UNIT_REG_BYTES);
    if (!r->writes)
        return regs <= r->reply_regs || unit_fail(a->fault, UNIT_FAULT_SHORT_REPLY, regs);
    if (block->x % 4)
        return unit_fail(a->fault, UNIT_FAULT_UNALIGNED, (uint64_t)block->x);
    return r->data_reg + regs <= r->payload_regs ||
           unit_fail(a->fault, UNIT_FAULT_SHORT_PAYLOAD, r->data_reg + regs);
}

/* Rows are at most 64 bytes, for which a call to memcpy would cost more than the copy. */
static inline void copy_short(uint8_t *to, const uint8_t *from, uint32_t bytes)
{
    uint32_t done = 0;
    for (; done + 16 <= bytes; done += 16)
        __builtin_memcpy(to + done, from + done, 16);
    for (uint32_t part = 8; done < bytes; part /= 2) {
        if (bytes & part) {
            unit_store(to + done, part, unit_load(from + done, part));
            done += part;
        }
    }
}

static inline __attribute__((always_inline)) void copy_row(const struct unit_surface *surface, uint32_t x,
                                                           uint32_t y, uint8_t *to, const uint8_t *from,
                                                           uint32_t bytes)
{
    if (surface->tiling == GEN_TILING_LINEAR) {
        uint8_t *place = unit_surface_byte(surface, x, y);
        copy_short(to ? to : place, to ? place : from, bytes);
        return;
    }
    for (uint32_t done = 0, run; done < bytes; done += run) {
        uint8_t *place = unit_surface_byte(surface, x + done, y);
        run = gen_tiled_run(surface->tiling, surface->x_bytes + x + done, bytes - done);
        copy_short(to ? to + done : place, to ? place : from + done, run);
    }
}

static uint32_t nearest_row(const struct unit_surface *surface, const struct media_block *block, int64_t y)
{
    int64_t last = surface->height - 1;
    bool keeps_field = media_keeps_field(surface, block);
    if (keeps_field && y < 0)
        y &= 1;
    else if (keeps_field && y > last)
        y = last - ((y - last) & 1);
    return (uint32_t)CLAMP(y, 0, last);
}

/* The bytes that repeat beyond a row's ends: a power of two. */
static uint32_t edge_unit(const struct unit_surface *surface)
{
    uint32_t unit = surface->layout.pixel_bytes;
    if (surface->layout.type == GEN_CHANNEL_YUYV || !unit || (unit & (unit - 1)) || unit > surface->row_bytes)
        unit = 4;
    return unit > surface->row_bytes ? 1 : unit;
}

uint32_t media_nearest_column(const struct unit_surface *surface, int64_t x)
{
    uint32_t unit = edge_unit(surface), within = (uint32_t)x;
    if (surface->layout.type == GEN_CHANNEL_YUYV) {
        uint32_t first_luma = surface->layout.channels[1].first_bit / 8;
        if (within % 2 == first_luma)
            within = x < 0 ? first_luma : first_luma + 2;
    }
    return (x < 0 ? 0 : (surface->row_bytes & -unit) - unit) + (within & (unit - 1));
}

/* Reads bytes of a row that all lie beyond the same end of it. */
static inline void read_beyond_edge(const struct unit_surface *surface, int64_t x, uint32_t y, uint8_t *to,
                                    uint32_t count)
{
    uint32_t unit = edge_unit(surface);
    for (uint32_t i = 0; i < MIN(unit, count); i++) {
        uint8_t byte = *unit_surface_byte(surface, media_nearest_column(surface, x + i), y);
        for (uint32_t place = i; place < count; place += unit)
            to[place] = byte;
    }
}

/* Most blocks that compiled code leaves to the units only hang over the bottom of a linear surface. */
static bool try_linear_fast_path(const struct unit_access *a, const struct unit_surface *surface,
                                 const struct media_block *block)
{
    if (surface->kind == UNIT_SURFACE_NULL || surface->tiling != GEN_TILING_LINEAR ||
        block->width_bytes % 16 || block->is_field || media_keeps_field(surface, block) || block->x < 0 ||
        block->x + block->width_bytes > surface->row_bytes || block->y < 0 || block->y >= surface->height)
        return false;
    const size_t pitch = surface->pitch_bytes, step = block->row_step, rows = block->rows,
                 bytes = block->width_bytes;
    const size_t inside = MIN(rows, surface->height - (size_t)block->y);
    uint8_t *place = unit_surface_byte(surface, (uint32_t)block->x, (uint32_t)block->y);
    uint8_t *reply = a->request->writes ? NULL : a->message->reply + block->first_byte;
    const uint8_t *data = unit_data(a);
    for (size_t at = 0; at < bytes; at += 16) {
        for (size_t row = 0; reply && row < rows; row++)
            __builtin_memcpy(reply + row * step + at, place + MIN(row, inside - 1) * pitch + at, 16);
        for (size_t row = 0; !reply && row < inside; row++)
            __builtin_memcpy(place + row * pitch + at, data + row * step + at, 16);
    }
    return true;
}

/* `first` and `end` bound the bytes of the block's rows that lie inside the surface. */
static void read_block(const struct unit_surface *surface, const struct media_block *block, uint32_t first,
                       uint32_t end, uint8_t *to)
{
    for (uint32_t row = 0; row < block->rows; row++, to += block->row_step) {
        uint32_t y = nearest_row(surface, block, media_frame_row(block, row));
        read_beyond_edge(surface, block->x, y, to, first);
        copy_row(surface, (uint32_t)(block->x + first), y, to + first, NULL, end - first);
        read_beyond_edge(surface, block->x + end, y, to + end, block->width_bytes - end);
    }
}

static void write_block(const struct unit_surface *surface, const struct media_block *block, uint32_t first,
                        uint32_t end, const uint8_t *from)
{
    for (uint32_t row = 0; row < block->rows; row++, from += block->row_step) {
        int64_t y = media_frame_row(block, row);
        if (y >= 0 && y < surface->height)
            copy_row(surface, (uint32_t)(block->x + first), (uint32_t)y, NULL, from + first, end - first);
    }
}

bool unit_media_block(const struct unit_access *a)
{
    const struct unit_surface *bound = unit_open_surface(a, 1 << UNIT_SURFACE_1D | 1 << UNIT_SURFACE_2D);
    struct media_block block;
    if (!bound || !media_block_decode(a, bound, &block))
        return false;
    if (bound->kind != UNIT_SURFACE_NULL && !bound->row_bytes)
        return unit_fail(a->fault, UNIT_FAULT_SURFACE_STATE, a->request->binding);
    if (bound->refuses_blocks)
        return unit_fail(a->fault, UNIT_FAULT_SURFACE_UNALIGNED, a->request->binding);

    if (try_linear_fast_path(a, bound, &block))
        return true;

    /* A copy, which the stores of bytes cannot alias. */
    const struct unit_surface surface = *bound;
    int64_t width = block.width_bytes;
    uint32_t first = (uint32_t)CLAMP(-block.x, 0, width),
             end = (uint32_t)CLAMP(surface.row_bytes - block.x, 0, width);
    if (a->request->writes)
        write_block(&surface, &block, first, end, unit_data(a));
    else if (surface.kind != UNIT_SURFACE_NULL)
        read_block(&surface, &block, first, end, a->message->reply + block.first_byte);
    else
        for (uint32_t row = 0; row < block.rows; row++)
            __builtin_memset(a->message->reply + block.first_byte + row * block.row_step, 0,
                             block.width_bytes);
    return true;
}
