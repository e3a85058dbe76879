/* GTT mappings of tiled objects. On hardware, a fence register detiles the host's accesses through the
 * aperture, so that the host sees plain rows ("buffer object tiling" in i915_gem_tiling.c).
 *
 * Here such a mapping is a second, linear copy of the object. It is filled when the client moves the object
 * to the GTT domain, and is tiled back before anything else uses the object. */
#include "vgpu/i915/gpu.h"

static struct gen_tiled_rect whole_tiles(const struct i915_object *object)
{
    enum gen_tiling tiling = i915_tiling(object->tiling);
    uint32_t rows = (uint32_t)MIN(object->size_bytes / object->stride, UINT32_MAX);
    return (struct gen_tiled_rect){.base = object->memory,
                                   .tiling = tiling,
                                   .pitch_bytes = object->stride,
                                   .width_bytes = object->stride,
                                   .rows = rows - rows % gen_tile_rows(tiling)};
}

void i915_aperture_enter(struct i915_object *object)
{
    if (!object->aperture || !object->stride || object->is_in_aperture)
        return;
    struct gen_tiled_rect tiles = whole_tiles(object);
    gen_tiled_read(&tiles, object->aperture->memory, object->stride);
    object->is_in_aperture = true;
}

void i915_aperture_leave(struct i915_object *object)
{
    if (object->is_in_aperture && !object->is_read_only) {
        struct gen_tiled_rect tiles = whole_tiles(object);
        gen_tiled_write(&tiles, object->aperture->memory, object->stride);
    }
    object->is_in_aperture = false;
}
