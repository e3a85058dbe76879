/* The size and place of each mip level and layer of an image. All levels share the pitch of level 0, so a
 * level is a rectangle of one large 2D image. BDW PRM vol. 5, "Surface Layout", draws the arrangements, and
 * Mesa's isl/isl.c has Gen9's changes. */
#pragma once

#include "vgpu/units/units.h"

struct mip_size {
    uint32_t width, rows, depth;
};

/* In pixels and rows. */
struct mip_origin {
    uint32_t x, y;
};

/* The axes that are filtered, and that shrink from level to level. An array's layers are not among them. */
static inline unsigned mip_dimensions(const struct unit_surface *surface)
{
    return surface->kind == UNIT_SURFACE_3D ? 3 : surface->kind == UNIT_SURFACE_2D ? 2 : 1;
}

/* The level that a message means by an integer LOD. It is beyond the last if there is no such level. */
static inline uint32_t mip_level(const struct unit_surface *surface, uint32_t lod)
{
    return surface->first_level + MIN(lod, UINT8_MAX);
}

static inline uint32_t mip_shrink(uint32_t size, unsigned level)
{
    return level ? MAX(size >> level, 1) : size;
}

/* A field has half the rows of its frame. */
static inline struct mip_size mip_size(const struct unit_surface *surface, unsigned level)
{
    uint32_t rows = (surface->height + surface->is_field) >> surface->is_field;
    return (struct mip_size){mip_shrink(surface->width, level), mip_shrink(rows, level),
                             mip_shrink(surface->depth, surface->kind == UNIT_SURFACE_3D ? level : 0)};
}

static inline struct mip_size mip_padded_size(const struct unit_surface *surface, unsigned level)
{
    struct mip_size size = mip_size(surface, level);
    return (struct mip_size){ALIGN_UP(size.width, surface->level_alignment[0]),
                             ALIGN_UP(size.rows, surface->level_alignment[1]), size.depth};
}

/* On Gen8 the levels of a volume lie below each other, and level n has 2^n slices side by side. */
static inline struct mip_origin mip_origin_in_gen8_volume(const struct unit_surface *surface, unsigned level,
                                                          uint32_t z)
{
    uint32_t y = 0;
    for (unsigned above = 0; above < level; above++) {
        struct mip_size size = mip_padded_size(surface, above);
        y += size.rows * DIV_ROUND_UP(size.depth, 1u << above);
    }
    struct mip_size size = mip_padded_size(surface, level);
    return (struct mip_origin){size.width * (z % (1u << level)), y + size.rows * (z >> level)};
}

/* Otherwise each layer holds all its levels. Level 1 lies below level 0, level 2 to the right of level 1, and
 * each of the rest below the one before. From Gen9 the levels of a 1D surface all lie in one row. */
static inline struct mip_origin mip_origin(const struct unit_surface *surface, unsigned level, uint32_t z)
{
    if (level && surface->mip_layout == UNIT_MIP_GEN8_3D)
        return mip_origin_in_gen8_volume(surface, level, z);
    struct mip_origin origin = {0, z * surface->layer_rows};
    for (unsigned before = 0; before < level; before++) {
        struct mip_size size = mip_padded_size(surface, before);
        if (before == 1 || surface->mip_layout == UNIT_MIP_GEN9_1D)
            origin.x += size.width;
        else
            origin.y += size.rows;
    }
    return origin;
}
