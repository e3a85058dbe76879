/* Through the aperture the host sees a tiled object as plain rows. Here that is a copy, which takes over when
 * the client moves the object to the GTT domain, and is written back before anything else looks at the
 * object. */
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
