/* The costs that a message adds to the distortion of an inter prediction (the guide, "Cost configuration
 * phase"). */
#include "vgpu/units/vme/vme.h"

enum { LAST_POINT = 7, LAST_DISTANCE = 64 };

struct vme_vector vme_cost_centre(const struct vme *vme, unsigned quadrant, unsigned direction)
{
    const uint64_t centres[] = {vme->costs.centres0, vme->costs.centres1, vme->costs.centres2,
                                vme->costs.centres3};
    uint64_t centre = centres[quadrant] >> 32 * direction;
    return (struct vme_vector){(int16_t)centre, (int16_t)(centre >> 16)};
}

static int32_t cost_at_point(const struct vme *vme, unsigned point)
{
    return (int32_t)vme_cost((uint8_t)(vme->costs.vector_costs >> 8 * point));
}

/* Linear between the points of the table, and rounded down. Beyond the last it grows by 1 a step. The guide
 * caps that part at 255, but the clips show that only the sum for x and y has a cap. */
uint32_t vme_distance_cost(const struct vme *vme, int quarter_pixels)
{
    int32_t distance = __builtin_abs(quarter_pixels) >> vme->controls.cost_distance_shift;
    if (distance > LAST_DISTANCE)
        return cost_at_point(vme, LAST_POINT) + distance - LAST_DISTANCE;
    if (!distance)
        return cost_at_point(vme, 0);
    int32_t log2 = 31 - __builtin_clz(distance), beyond = distance - (1 << log2);
    int32_t below = cost_at_point(vme, log2 + 1);
    return beyond ? below + ((cost_at_point(vme, log2 + 2) - below) * beyond >> log2) : below;
}

uint32_t vme_vector_cost(const struct vme *vme, struct vme_vector vector, struct vme_vector centre)
{
    uint32_t cost = vme_distance_cost(vme, vector.x - centre.x) + vme_distance_cost(vme, vector.y - centre.y);
    return MIN(cost, VME_MAX_VECTOR_COST);
}

/* In mode 0 the factor grows as the length of the id's Exp-Golomb code does. */
uint32_t vme_reference_cost(const struct vme *vme, unsigned id)
{
    unsigned factor = vme->controls.reference_cost_mode ? id : MIN(31u - __builtin_clz(id + 1), 3);
    return factor * vme_cost(vme->costs.reference);
}

uint32_t vme_direction_cost(const struct vme *vme, enum gen_vme_direction direction)
{
    enum gen_vme_direction biased = vme->costs.bias_is_forward ? GEN_VME_FORWARD : GEN_VME_BACKWARD;
    return direction == biased ? vme_cost(vme->costs.direction_bias) : 0;
}
