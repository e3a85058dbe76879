/* The data port's typed messages: reads, writes and atomics that address a pixel by integer coordinates, one
 * for each lane. Reads and writes convert by the surface's format. OpenCL's write_image functions compile to
 * these. */
#include "vgpu/units/pixel.h"

static uint32_t coordinate(const struct unit_access *a, unsigned index, unsigned slot)
{
    return index < a->request->parameters ? unit_payload_dword(a, a->request->has_header + index, slot) : 0;
}

/* The fourth coordinate is the level of detail. */
struct texel_place texel_typed_place(const struct unit_access *a, const struct unit_surface *surface,
                                     unsigned slot)
{
    return texel_place(surface, coordinate(a, 0, slot), coordinate(a, 1, slot), coordinate(a, 2, slot),
                       coordinate(a, 3, slot));
}

static void read_slot(const struct unit_access *a, const struct unit_surface *surface, struct texel_place at,
                      unsigned slot)
{
    struct texel texel = {0};
    if (texel_inside(surface, at) || !texel_typed_read_is_zero_outside(a->bindings->ver))
        texel = texel_swizzle(surface, texel_read(surface, at, (const uint32_t[4]){0}));
    unsigned reg = 0;
    UNIT_FOR_EACH_BIT (channel, a->request->channels)
        unit_store(a->message->reply + reg++ * UNIT_REG_BYTES + slot * 4, 4, texel.channels[channel]);
}

static void write_slot(const struct unit_access *a, const struct unit_surface *surface, struct texel_place at,
                       unsigned slot)
{
    struct texel texel = {0};
    unsigned reg = a->request->data_reg;
    UNIT_FOR_EACH_BIT (channel, a->request->channels)
        texel.channels[channel] = unit_payload_dword(a, reg++, slot);
    texel_write(surface, at, &texel, a->request->channels);
}

bool unit_typed(const struct unit_access *a)
{
    enum unit_operation operation = a->request->operation;
    const struct unit_surface *surface = texel_open_surface(a);
    if (!surface)
        return false;
    if (operation == UNIT_OP_TYPED_ATOMIC && surface->kind != UNIT_SURFACE_NULL &&
        surface->layout.pixel_bytes != 4)
        return unit_fail(a->fault, UNIT_FAULT_SURFACE_FORMAT, a->request->binding);
    struct gen_refusal refusal = texel_check_write_selects(surface);
    if (operation == UNIT_OP_TYPED_WRITE && refusal.kind)
        return unit_refuse(a->fault, UNIT_FAULT_SURFACE_REFUSED, a->request->binding, refusal);
    UNIT_FOR_EACH_BIT (slot, unit_enabled_slots(a)) {
        struct texel_place at = texel_typed_place(a, surface, slot);
        if (operation == UNIT_OP_TYPED_READ)
            read_slot(a, surface, at, slot);
        else if (operation == UNIT_OP_TYPED_WRITE)
            write_slot(a, surface, at, slot);
        else if (!unit_atomic_slot(a, slot, texel_inside(surface, at) ? texel_address(surface, at) : NULL))
            return false;
    }
    return true;
}
