/* Evaluates guards. Each kind packs the properties that it covers into one number, which is only ever
 * compared for equality. If inline code comes to depend on another property of a surface or sampler, it must
 * be added here, or a cached variant would be reused where it is wrong. */
#include "vgpu/engines/jit_abi/protocol.h"

#include <string.h>

static uint64_t surface_layout(const struct unit_surface *surface)
{
    return surface->kind | surface->tiling << 8 | surface->writable << 16 | surface->is_field << 17 |
           surface->bottom_field << 18 | surface->is_array << 19 | (surface->x_bytes || surface->y) << 20 |
           (surface->row_bytes % 4 != 0) << 21 | surface->boundary_mode << 22 |
           (surface->last_level != 0) << 24 | (surface->size_bytes > UINT32_MAX) << 25;
}

static uint64_t surface_format(const struct unit_surface *surface)
{
    uint32_t swizzle;
    memcpy(&swizzle, surface->swizzle, sizeof swizzle);
    return (uint64_t)jit_surface_is_dword_addressable(surface) << 48 | (uint64_t)swizzle << 16 |
           surface->format;
}

/* The largest power of two, up to 16, that divides the address of every row. */
static uint64_t surface_alignment(const struct unit_surface *surface)
{
    uint64_t all =
        16 | (uintptr_t)surface->base | (surface->kind == UNIT_SURFACE_BUFFER ? 0 : surface->pitch_bytes);
    return all & -all;
}

static uint64_t sampler_mode(const struct unit_sampler *sampler)
{
    uint32_t address_modes = 0;
    memcpy(&address_modes, sampler->address_modes, sizeof sampler->address_modes);
    return (uint64_t)address_modes << 8 | sampler->valid | sampler->normalized << 1 |
           (sampler->mag_filter & 3) << 2 | (sampler->min_filter & 3) << 4;
}

uint64_t jit_guard_value(const struct jit_guard *guard, const uint8_t *shared_payload,
                         const struct unit_bindings *bindings)
{
    uint32_t dword;
    switch ((enum jit_guard_kind)guard->kind) {
    case JIT_GUARD_PAYLOAD:
    case JIT_GUARD_SELECTOR:
        memcpy(&dword, shared_payload + guard->index, sizeof dword);
        return guard->kind == JIT_GUARD_SELECTOR ? MIN(dword, JIT_SELECTOR_VALUES) : dword;
    case JIT_GUARD_SURFACE: return surface_layout(&bindings->surfaces[guard->index]);
    case JIT_GUARD_FORMAT: return surface_format(&bindings->surfaces[guard->index]);
    case JIT_GUARD_ALIGNMENT: return surface_alignment(&bindings->surfaces[guard->index]);
    case JIT_GUARD_BLOCKS: return bindings->surfaces[guard->index].refuses_blocks;
    case JIT_GUARD_SAMPLER: return sampler_mode(&bindings->samplers[guard->index]);
    case JIT_GUARD_USES_SURFACE:
    case JIT_GUARD_WINDOW:
    case JIT_GUARD_WRITTEN_WINDOW: break;
    }
    return 0;
}
