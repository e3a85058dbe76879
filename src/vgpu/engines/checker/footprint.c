/* Lists a message's footprint without carrying it out. Addresses are decoded by the same functions that the
 * data port uses (vgpu/units), so the two agree on every byte. */
#include "vgpu/engines/checker/footprint.h"

#include "vgpu/units/media_block.h"
#include "vgpu/units/pixel.h"
#include "vgpu/units/sampler.h"

static void add(struct footprint *footprint, struct extent extent)
{
    if (footprint->count < MAX_EXTENTS)
        footprint->items[footprint->count++] = extent;
}

/* An element may lie in two adjacent buffer objects. */
static void add_pieces(const struct unit_access *a, struct unit_window *window, struct extent extent,
                       struct footprint *footprint)
{
    const uint64_t end = extent.offset + extent.bytes;
    extent.bytes = 1;
    extent.is_piece = true;
    for (; extent.offset < end && unit_locate(a, window, extent.offset, 1, &extent.memory); extent.offset++) {
        add(footprint, extent);
        extent.at++;
    }
}

/* `extent` has its address, and gets its memory. It is filled in where it is to stay: copying a struct whose
 * fields were just stored stalls the processor. */
static inline void add_bytes(const struct unit_access *a, struct unit_window *window, struct extent extent,
                             struct footprint *footprint)
{
    if (footprint->count == MAX_EXTENTS)
        return;
    struct extent *item = &footprint->items[footprint->count];
    *item = extent;
    if (unit_locate(a, window, item->offset, item->bytes, &item->memory))
        footprint->count++;
    else
        add_pieces(a, window, *item, footprint);
}

static void list_by_address(const struct unit_access *a, struct footprint *footprint)
{
    const struct unit_request *request = a->request;
    struct unit_window window;
    if (!unit_open_window(a, &window))
        return;
    struct extent extent = {.bytes = 4, .binding = request->binding};
    if (request->space != UNIT_SPACE_SURFACE)
        extent.binding = request->space == UNIT_SPACE_LOCAL ? UNIT_BINDING_LOCAL : NO_BINDING;

    if (request->operation == UNIT_OP_BLOCK_READ || request->operation == UNIT_OP_BLOCK_WRITE) {
        const uint64_t dwords = unit_block_dwords(a), address = unit_block_address(a);
        for (unsigned byte = 0; byte < request->block_bytes; byte += 4) {
            extent.offset = address + byte;
            extent.at = request->block_offset + byte;
            if (dwords >> byte / 4 & 1)
                add_bytes(a, &window, extent, footprint);
        }
        return;
    }
    extent.bytes = request->element_bytes;
    UNIT_FOR_EACH_BIT (slot, unit_enabled_slots(a)) {
        const uint64_t address = unit_slot_address(a, slot);
        extent.slot = slot;
        extent.at = slot * request->slot_bytes;
        UNIT_FOR_EACH_BIT (channel, request->operation == UNIT_OP_ATOMIC ? 1 : request->channels) {
            extent.offset = address + (uint64_t)channel * extent.bytes;
            add_bytes(a, &window, extent, footprint);
            extent.at += request->slots * request->slot_bytes;
        }
    }
}

/* A media block, clipped to its image. Tiling breaks a row into several extents. */
static void list_block(const struct unit_access *a, struct footprint *footprint)
{
    const struct unit_surface *surface = unit_open_surface(a, 1 << UNIT_SURFACE_1D | 1 << UNIT_SURFACE_2D);
    struct media_block block;
    if (!surface || surface->kind == UNIT_SURFACE_NULL || !media_block_decode(a, surface, &block))
        return;
    int64_t end = MIN(block.x + block.width_bytes, surface->row_bytes);
    for (uint32_t row = 0; row < block.rows; row++) {
        int64_t y = media_frame_row(&block, row);
        for (int64_t x = MAX(block.x, 0), run; y >= 0 && y < surface->height && x < end; x += run) {
            run = gen_tiled_run(surface->tiling, surface->x_bytes + x, end - x);
            add(footprint, (struct extent){unit_surface_byte(surface, x, y), x, y, run, a->request->binding,
                                           block.first_byte + row * block.row_step + (x - block.x)});
        }
    }
}

static uint32_t sampled_coordinate(const struct unit_access *a, unsigned axis, unsigned slot, uint32_t size)
{
    const struct unit_request *request = a->request;
    unsigned index = sampler_order(request->function, a->bindings->ver).coordinates[axis];
    uint32_t bits =
        index < request->parameters ? unit_load(unit_data(a) + (index * request->slots + slot) * 4, 4) : 0;
    if (sampler_is_load(request->function))
        return bits;
    float coordinate =
        texel_float(bits) * (a->bindings->samplers[request->sampler].normalized ? (float)size : 1);
    return coordinate >= 0 && coordinate < (float)size ? (uint32_t)coordinate : size;
}

/* Only the sampler's reads of plain 2D images are listed. */
static bool lists_sampler(const struct unit_access *a, const struct unit_surface *surface)
{
    return surface->kind == UNIT_SURFACE_2D && !surface->is_array && !surface->last_level &&
           surface->layout.type < GEN_CHANNEL_YUYV && a->request->element_bytes == 4 &&
           a->request->function != GEN_SAMPLER_SIZE;
}

static void list_pixels(const struct unit_access *a, struct footprint *footprint)
{
    const struct unit_request *request = a->request;
    const struct unit_surface *surface = texel_open_surface(a);
    const bool samples = request->operation == UNIT_OP_SAMPLER;
    if (!surface || (samples && !lists_sampler(a, surface)))
        return;
    uint32_t bytes = surface->layout.pixel_bytes;
    UNIT_FOR_EACH_BIT (slot,
                       samples ? a->message->lane_mask & low_bits(request->slots) : unit_enabled_slots(a)) {
        struct texel_place at = samples
                                    ? (struct texel_place){sampled_coordinate(a, 0, slot, surface->width),
                                                           sampled_coordinate(a, 1, slot, surface->height)}
                                    : texel_typed_place(a, surface, slot);
        if (texel_inside(surface, at))
            add(footprint, (struct extent){texel_address(surface, at), (uint64_t)at.x * bytes, at.y, bytes,
                                           request->binding, 4 * slot, slot});
    }
}

void footprint_list(const struct unit_access *access, struct footprint *footprint)
{
    footprint->count = 0;
    footprint->in_rows = true;
    switch (access->request->operation) {
    case UNIT_OP_GATHER:
    case UNIT_OP_SCATTER:
    case UNIT_OP_ATOMIC:
    case UNIT_OP_BLOCK_READ:
    case UNIT_OP_BLOCK_WRITE:
        footprint->in_rows = false;
        list_by_address(access, footprint);
        break;
    case UNIT_OP_MEDIA_READ:
    case UNIT_OP_MEDIA_WRITE: list_block(access, footprint); break;
    case UNIT_OP_SAMPLER:
    case UNIT_OP_TYPED_READ:
    case UNIT_OP_TYPED_WRITE:
    case UNIT_OP_TYPED_ATOMIC: list_pixels(access, footprint); break;
    default: break;
    }
}

void footprint_of_read(const struct vme_read *read, struct footprint *footprint)
{
    const struct unit_surface *surface = read->picture.surface;
    const struct vme_rectangle *rectangle = &read->rectangle;
    const uint32_t end = rectangle->x + rectangle->width;
    footprint->count = 0;
    footprint->in_rows = true;
    for (int32_t row = 0; row < rectangle->height; row++) {
        uint32_t y = vme_surface_row(&read->picture, rectangle->y + row);
        for (uint32_t x = rectangle->x, run; x < end; x += run) {
            run = gen_tiled_run(surface->tiling, surface->x + x, end - x);
            add(footprint,
                (struct extent){unit_pixel_byte(surface, x, y), x, y, run, (int16_t)read->picture.binding});
        }
    }
}
