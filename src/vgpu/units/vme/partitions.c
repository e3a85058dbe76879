/* The ways to divide a macroblock for inter prediction, which are H.264's, and how a reply describes one. A
 * major shape divides it into one, two or four major partitions. If they are four, a minor shape divides each
 * again. */
#include "vgpu/units/vme/vme.h"

/* clang-format off */
#define X(q) ((q) % 2 * 8)
#define Y(q) ((q) / 2 * 8)
#define QUADRANT(q) \
    [VME_FIRST_4X4 + 4 * (q)] = {{X(q), Y(q), 4, 4}}, {{X(q) + 4, Y(q), 4, 4}}, \
                                {{X(q), Y(q) + 4, 4, 4}}, {{X(q) + 4, Y(q) + 4, 4, 4}}, \
    [VME_FIRST_8X4 + 2 * (q)] = {{X(q), Y(q), 8, 4}, {4 * (q), 4 * (q) + 1}}, \
                                {{X(q), Y(q) + 4, 8, 4}, {4 * (q) + 2, 4 * (q) + 3}}, \
    [VME_FIRST_4X8 + 2 * (q)] = {{X(q), Y(q), 4, 8}, {4 * (q), 4 * (q) + 2}}, \
                                {{X(q) + 4, Y(q), 4, 8}, {4 * (q) + 1, 4 * (q) + 3}}, \
    [VME_FIRST_8X8 + (q)] = {{X(q), Y(q), 8, 8}, {VME_FIRST_8X4 + 2 * (q), VME_FIRST_8X4 + 2 * (q) + 1}}

const struct vme_partition vme_partitions[VME_PARTITIONS] = {
    QUADRANT(0), QUADRANT(1), QUADRANT(2), QUADRANT(3),
    [VME_FIRST_16X8] = {{0, 0, 16, 8}, {VME_FIRST_8X8, VME_FIRST_8X8 + 1}},
                       {{0, 8, 16, 8}, {VME_FIRST_8X8 + 2, VME_FIRST_8X8 + 3}},
    [VME_FIRST_8X16] = {{0, 0, 8, 16}, {VME_FIRST_8X8, VME_FIRST_8X8 + 2}},
                       {{8, 0, 8, 16}, {VME_FIRST_8X8 + 1, VME_FIRST_8X8 + 3}},
    [VME_WHOLE] = {{0, 0, 16, 16}, {VME_FIRST_16X8, VME_FIRST_16X8 + 1}},
};
/* clang-format on */

/* A major shape is paid for once, and a minor shape by each quadrant that has it. */
struct vme_group vme_group_of(const struct vme *vme, struct vme_shape shape, unsigned index)
{
    const struct gen_vme_costs *costs = &vme->costs;
    if (shape.major == GEN_VME_16X16)
        return (struct vme_group){VME_WHOLE, 1, vme_cost(costs->inter_16x16)};
    if (shape.major != GEN_VME_QUADRANTS)
        return (struct vme_group){(shape.major == GEN_VME_16X8 ? VME_FIRST_16X8 : VME_FIRST_8X16) + index, 1,
                                  index ? 0 : vme_cost(costs->inter_16x8)};
    switch (shape.minors >> 2 * index & 3) {
    case GEN_VME_8X8: return (struct vme_group){VME_FIRST_8X8 + index, 1, vme_cost(costs->inter_8x8)};
    case GEN_VME_8X4: return (struct vme_group){VME_FIRST_8X4 + 2 * index, 2, vme_cost(costs->inter_8x4)};
    case GEN_VME_4X8: return (struct vme_group){VME_FIRST_4X8 + 2 * index, 2, vme_cost(costs->inter_8x4)};
    default: return (struct vme_group){VME_FIRST_4X4 + 4 * index, 4, vme_cost(costs->inter_4x4)};
    }
}

bool vme_may_mix(const struct vme *vme, unsigned directions)
{
    const unsigned single = 1 << GEN_VME_FORWARD | 1 << GEN_VME_BACKWARD, both = 1 << GEN_VME_BIDIRECTIONAL;
    if (vme->controls.no_direction_mix && (directions & single) == single)
        return false;
    return !(vme->controls.no_bidirectional_mix && directions & single && directions & both);
}

void vme_reply_partition(struct vme *vme, unsigned partition, const struct vme_vector vectors[2],
                         unsigned reference_ids, uint32_t distortion)
{
    const struct vme_area area = vme_partitions[partition].area;
    for (unsigned y = area.y; y < area.y + area.height; y += 4) {
        for (unsigned x = area.x; x < area.x + area.width; x += 4) {
            unsigned block = vme_block_at(x, y);
            __builtin_memcpy(vme->reply.vectors[block], vectors, sizeof vme->reply.vectors[block]);
            vme->reply.reference_ids |= reference_ids << block / 4 * 8;
        }
    }
    vme->reply.distortions[vme_first_block(partition)] = MIN(distortion, VME_MAX_DISTORTION);
    vme->summary.inter_distortion = MIN(vme->summary.inter_distortion + distortion, VME_MAX_DISTORTION);
}

/* H.264, table 7-14. */
static unsigned macroblock_type(struct vme_shape shape)
{
    enum { B_L0_16X16 = 1, B_8X8 = 22 };
    static const uint8_t halves_16x8[3][3] = {{4, 8, 12}, {10, 6, 14}, {16, 18, 20}};
    unsigned first = shape.directions & 3, second = shape.directions >> 2 & 3;
    if (shape.major == GEN_VME_16X16)
        return B_L0_16X16 + first;
    return shape.major == GEN_VME_QUADRANTS ? B_8X8
                                            : halves_16x8[first][second] + (shape.major == GEN_VME_8X16);
}

void vme_reply_shape(struct vme *vme, struct vme_shape shape)
{
    unsigned vectors = 0;
    for (unsigned i = 0; i < vme_group_count(shape.major); i++)
        vectors += vme_group_of(vme, shape, i).count
                   << ((shape.directions >> 2 * i & 3) == GEN_VME_BIDIRECTIONAL);
    vme->summary.major_shape = shape.major;
    vme->summary.minor_shapes = shape.minors;
    vme->summary.directions = shape.directions;
    vme->summary.inter_type = macroblock_type(shape);
    vme->summary.vector_count = vectors % 32; /* the field has no room for the greatest count */
    vme->summary.transform_8x8 = vme->controls.transform_8x8 && !shape.minors;
}
