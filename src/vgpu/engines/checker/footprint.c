/* Lists a message's footprint without carrying it out. Addresses are decoded by the same functions that the
 * data port uses (vgpu/units), so the two agree on every byte. */
#include "vgpu/engines/checker/footprint.h"

#include "vgpu/units/media_block.h"
#include "vgpu/units/pixel.h"

static void add(struct footprint *footprint, struct extent extent)
{
    if (footprint->count < MAX_EXTENTS)
        footprint->items[footprint->count++] = extent;
}

static void add_bytes(const struct unit_access *a, struct unit_window *window, uint64_t address,
                      unsigned bytes, int32_t slot, struct footprint *footprint)
{
    uint8_t *memory;
    if (unit_locate(a, window, address, bytes, &memory)) {
        add(footprint, (struct extent){memory, address, .bytes = bytes, slot});
        return;
    }
    /* The element may lie in two adjacent buffer objects. */
    for (unsigned i = 0; i < bytes && unit_locate(a, window, address + i, 1, &memory); i++)
        add(footprint, (struct extent){memory, address + i, .bytes = 1, slot});
}

static void list_by_address(const struct unit_access *a, struct footprint *footprint)
{
    const struct unit_request *request = a->request;
    struct unit_window window;
    if (request->space == UNIT_SPACE_GENERAL || request->space == UNIT_SPACE_SCRATCH ||
        !unit_open_window(a, &window))
        return;
    if (request->operation == UNIT_OP_BLOCK_READ || request->operation == UNIT_OP_BLOCK_WRITE) {
        for (unsigned dword = 0; dword < request->block_bytes / 4u; dword++)
            if (unit_block_dwords(a) >> dword & 1)
                add_bytes(a, &window, unit_block_address(a) + 4ull * dword, 4, -1, footprint);
        return;
    }
    UNIT_FOR_EACH_BIT (slot, unit_enabled_slots(a))
        UNIT_FOR_EACH_BIT (channel, request->operation == UNIT_OP_ATOMIC ? 1 : request->channels)
            add_bytes(a, &window, unit_slot_address(a, slot) + channel * request->element_bytes,
                      request->element_bytes, (int32_t)slot, footprint);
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
            add(footprint, (struct extent){unit_surface_byte(surface, x, y), x, y, run, -1});
        }
    }
}

static void list_pixels(const struct unit_access *a, struct footprint *footprint)
{
    const struct unit_surface *surface = texel_open_surface(a);
    if (!surface)
        return;
    uint32_t bytes = surface->layout.pixel_bytes;
    UNIT_FOR_EACH_BIT (slot, unit_enabled_slots(a)) {
        struct texel_place at = texel_typed_place(a, surface, slot);
        if (texel_inside(surface, at))
            add(footprint, (struct extent){texel_address(surface, at), (uint64_t)at.x * bytes, at.y, bytes,
                                           (int32_t)slot});
    }
}

void footprint_list(const struct unit_access *access, struct footprint *footprint)
{
    footprint->binding = access->request->binding;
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
    footprint->binding = read->picture.binding;
    footprint->count = 0;
    footprint->in_rows = true;
    for (int32_t row = 0; row < rectangle->height; row++) {
        uint32_t y = vme_surface_row(&read->picture, rectangle->y + row);
        for (uint32_t x = rectangle->x, run; x < end; x += run) {
            run = gen_tiled_run(surface->tiling, surface->x + x, end - x);
            add(footprint, (struct extent){unit_pixel_byte(surface, x, y), x, y, run, -1});
        }
    }
}
