/* The skip check of a SIC message (the manual, 3.1.5). It searches nothing, but measures the prediction from
 * given vectors: one pair for the macroblock, or one for each quadrant. It can also tell how much of the
 * residual would survive quantisation (the guide, "Skip check forward transform"). */
#include "vgpu/units/vme/vme.h"

/* `sides` has a bit for forward and one for backward. */
static bool predict(const struct vme *vme, unsigned partition, unsigned sides, struct vme_pixels *prediction)
{
    const unsigned quadrant = vme_first_quadrant(partition);
    struct vme_pixels backward = {0};
    struct vme_patch patch = {0};
    UNIT_FOR_EACH_BIT (side, sides) {
        const struct vme_vector vector = vme_payload_vector(vme, quadrant, side);
        struct vme_picture reference;
        if (!vme_open_reference(vme, quadrant, side, &reference))
            return false;
        vme_load_patch(vme, &reference, vme_partitions[partition].area, vector, /*reaches_around=*/false,
                       &patch);
        vme_predict(&patch, vector, side && sides & 1 ? &backward : prediction);
    }
    return __builtin_popcount(sides) == 1 || vme_mix(vme, prediction, &backward);
}

/* One dimension of H.264's forward core transform. */
static void transform(int *values, int step)
{
    int outer_sum = values[0] + values[3 * step], inner_sum = values[step] + values[2 * step];
    int outer_difference = values[0] - values[3 * step], inner_difference = values[step] - values[2 * step];
    values[0] = outer_sum + inner_sum;
    values[step] = 2 * outer_difference + inner_difference;
    values[2 * step] = outer_sum - inner_sum;
    values[3 * step] = outer_difference - 2 * inner_difference;
}

static void count_coefficients(struct vme *vme, const struct vme_pixels *prediction, unsigned x, unsigned y)
{
    const unsigned quadrant = vme_block_at(x, y) / 4;
    int values[16];
    for (unsigned i = 0; i < 16; i++) {
        unsigned at = (y + i / 4) * VME_SIZE + x + i % 4;
        values[i] = vme->source.at[at] - prediction->at[at];
    }
    for (int row = 0; row < 4; row++)
        transform(values + 4 * row, 1);
    for (int column = 0; column < 4; column++)
        transform(values + column, 4);

    uint32_t excess = vme->reply.coefficient_excess[quadrant];
    for (unsigned i = 0; i < 16; i++) {
        /* The field is an ADDR, so it starts at bit 16. */
        int threshold = i ? (uint8_t)(vme->costs.ac_thresholds >> (8 + 8 * (i / 4 + i % 4)))
                          : (int)vme->costs.dc_threshold;
        vme->reply.coefficient_counts[quadrant] += __builtin_abs(values[i]) > threshold;
        excess += MAX(__builtin_abs(values[i]) - threshold, 0);
    }
    vme->reply.coefficient_excess[quadrant] = MIN(excess, UINT16_MAX);
}

/* Adds to the raw distortion, which has no costs. For a skip by blocks, that is the worst block's. */
static void judge_residual(struct vme *vme, const struct vme_pixels *prediction, struct vme_area area)
{
    const struct gen_vme_controls *controls = &vme->controls;
    const uint8_t size = controls->transform_8x8 ? 8 : 4;
    uint32_t *raw = &vme->summary.raw_skip_distortion;
    for (uint8_t y = area.y; y < area.y + area.height; y += 4) {
        for (uint8_t x = area.x; x < area.x + area.width; x += 4) {
            if (controls->forward_transform)
                count_coefficients(vme, prediction, x, y);
            if (x % size || y % size)
                continue;
            uint32_t block = vme_inter_distortion(vme, prediction, (struct vme_area){x, y, size, size});
            *raw = controls->block_based_skip ? MAX(*raw, block) : *raw + block;
        }
    }
}

/* What it would cost to encode the same vectors in a macroblock that is not skipped. */
static uint32_t costs_if_coded(const struct vme *vme, struct vme_group group, unsigned sides)
{
    const struct vme_vector zero = {0};
    uint32_t costs = vme->controls.skip_adds_shape_cost ? group.cost : 0;
    UNIT_FOR_EACH_BIT (side, vme->controls.skip_adds_vector_cost ? sides : 0)
        costs += vme_vector_cost(vme, zero, zero) +
                 vme_reference_cost(vme, vme_reference_id(vme, vme_first_quadrant(group.first), side));
    return costs;
}

bool vme_check_skip(struct vme *vme)
{
    if (!vme->controls.checks_skip) {
        vme->summary.inter_distortion = vme->summary.raw_skip_distortion = VME_MAX_DISTORTION;
        return true;
    }
    struct vme_shape shape = {vme->controls.skip_has_four_vectors ? GEN_VME_QUADRANTS : GEN_VME_16X16};
    struct vme_pixels prediction = {0};
    for (unsigned index = 0; index < vme_group_count(shape.major); index++) {
        const struct vme_group group = vme_group_of(vme, shape, index);
        const struct vme_area area = vme_partitions[group.first].area;
        const struct vme_vector vectors[2] = {vme_payload_vector(vme, index, GEN_VME_FORWARD),
                                              vme_payload_vector(vme, index, GEN_VME_BACKWARD)};
        const unsigned sides = vme->controls.skip_directions >> 2 * index & 3;
        if (!sides)
            return VME_REFUSE(vme, skip_directions);
        if (!predict(vme, group.first, sides, &prediction))
            return false;
        judge_residual(vme, &prediction, area);
        vme_reply_partition(vme, group.first, vectors, vme->controls.reference_ids >> 8 * index & 0xFF,
                            vme_inter_distortion(vme, &prediction, area) + costs_if_coded(vme, group, sides));
        shape.directions |= (sides - 1) << 2 * index;
    }
    vme_reply_shape(vme, shape);
    return true;
}
