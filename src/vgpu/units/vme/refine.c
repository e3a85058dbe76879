/* Fractional and bidirectional refinement, FBR (the manual, 3.1.3 and 3.1.4). It keeps the shape that the
 * message gives. Each vector moves to the best of its eight neighbours at half a pixel, and then at a
 * quarter. Unless the message forbids it, that is done in both directions, and each major partition takes the
 * best of the forward prediction, the backward one and a mix of the two. */
#include "vgpu/units/vme/vme.h"

enum { DIRECTIONS = GEN_VME_BIDIRECTIONAL + 1, IMPOSSIBLE = 1 << 28 };

/* A major partition, refined. The distortions of its first partition include the costs of the whole. */
struct refined_group {
    struct vme_group group;
    struct vme_vector vectors[4][2];
    uint32_t distortions[4][DIRECTIONS];
    uint32_t totals[DIRECTIONS]; /* IMPOSSIBLE for a direction that was not tried */
};

struct workspace {
    struct vme_patch patch;
    struct vme_pixels predictions[2];
};

static uint32_t rate(const struct vme *vme, const struct vme_patch *patch, struct vme_vector vector,
                     struct vme_vector centre, struct vme_pixels *prediction)
{
    vme_predict(patch, vector, prediction);
    return vme_inter_distortion(vme, prediction, patch->area) + vme_vector_cost(vme, vector, centre);
}

/* Of equal neighbours the first in raster order wins, but only if it beats the vector in their middle. */
static uint32_t refine_vector(const struct vme *vme, const struct vme_patch *patch, struct vme_vector centre,
                              struct vme_vector *vector, struct vme_pixels *prediction)
{
    const unsigned mode = vme->controls.subpixel_mode;
    const int finest_step = mode == GEN_VME_QUARTER ? 1 : mode == GEN_VME_HALF ? 2 : 4;
    uint32_t best = rate(vme, patch, *vector, centre, prediction);
    for (int step = 2; step >= finest_step; step /= 2) {
        const struct vme_vector middle = *vector;
        for (int i = 0; i < 9; i++) {
            struct vme_vector moved = {(int16_t)(middle.x + step * (i % 3 - 1)),
                                       (int16_t)(middle.y + step * (i / 3 - 1))};
            uint32_t distortion = i == 4 ? best : rate(vme, patch, moved, centre, prediction);
            if (distortion < best) {
                best = distortion;
                *vector = moved;
            }
        }
    }
    return best;
}

/* `directions` has a bit for forward and one for backward. With both, it also tries their mix. */
static bool refine_partition(const struct vme *vme, unsigned partition, unsigned directions,
                             struct workspace *work, struct vme_vector vectors[2],
                             uint32_t distortions[DIRECTIONS])
{
    const struct vme_area area = vme_partitions[partition].area;
    const unsigned quadrant = vme_first_quadrant(partition);
    uint32_t vector_costs = 0;
    for (unsigned direction = 0; direction < 2; direction++)
        vectors[direction] = vme_payload_vector(vme, vme_first_block(partition), direction);
    UNIT_FOR_EACH_BIT (direction, directions) {
        const struct vme_vector centre = vme_cost_centre(vme, quadrant, direction);
        struct vme_picture reference;
        if (!vme_open_reference(vme, quadrant, direction, &reference))
            return false;
        vme_load_patch(vme, &reference, area, vectors[direction],
                       vme->controls.subpixel_mode != GEN_VME_WHOLE, &work->patch);
        distortions[direction] =
            refine_vector(vme, &work->patch, centre, &vectors[direction], &work->predictions[direction]);
        vme_predict(&work->patch, vectors[direction], &work->predictions[direction]);
        vector_costs += vme_vector_cost(vme, vectors[direction], centre);
    }
    if (__builtin_popcount(directions) == 1)
        return true;
    if (!vme_mix(vme, &work->predictions[GEN_VME_FORWARD], &work->predictions[GEN_VME_BACKWARD]))
        return false;
    distortions[GEN_VME_BIDIRECTIONAL] =
        vme_inter_distortion(vme, &work->predictions[GEN_VME_FORWARD], area) + vector_costs;
    return true;
}

static bool refine_group(const struct vme *vme, struct vme_shape shape, unsigned index,
                         struct workspace *work, struct refined_group *refined)
{
    const struct vme_group group = vme_group_of(vme, shape, index);
    const unsigned quadrant = vme_first_quadrant(group.first), given = shape.directions >> 2 * index & 1;
    /* Media SDK's kernels for one reference leave the bidirectional step on, and bind no other. */
    const bool tries_all = !vme->controls.no_bidirectional && vme_has_reference(vme, quadrant, !given);
    const unsigned tried = tries_all ? low_bits(DIRECTIONS) : 1u << given;
    *refined = (struct refined_group){group, .totals = {IMPOSSIBLE, IMPOSSIBLE, IMPOSSIBLE}};
    for (unsigned i = 0; i < group.count; i++)
        if (!refine_partition(vme, group.first + i, tried & low_bits(2), work, refined->vectors[i],
                              refined->distortions[i]))
            return false;

    UNIT_FOR_EACH_BIT (direction, tried) {
        refined->distortions[0][direction] += group.cost + vme_direction_cost(vme, direction);
        for (unsigned side = 0; side < 2; side++)
            if (direction == side || direction == GEN_VME_BIDIRECTIONAL)
                refined->distortions[0][direction] +=
                    vme_reference_cost(vme, vme_reference_id(vme, quadrant, side));
        refined->totals[direction] = 0;
        for (unsigned i = 0; i < group.count; i++)
            refined->totals[direction] += refined->distortions[i][direction];
    }
    return true;
}

/* Gives each major partition the best of the `usable` directions, and returns the distortion. In their order,
 * they may become bidirectional while there are vectors to spare (the manual, 3.1.1). */
static uint32_t choose_among(const struct refined_group *groups, unsigned count, unsigned usable,
                             int spare_vectors, uint8_t *directions)
{
    uint32_t sum = 0;
    *directions = 0;
    for (unsigned index = 0; index < count; index++) {
        const struct refined_group *refined = &groups[index];
        unsigned chosen = 0;
        uint32_t least = IMPOSSIBLE;
        UNIT_FOR_EACH_BIT (direction, usable) {
            bool fits = direction != GEN_VME_BIDIRECTIONAL || refined->group.count <= spare_vectors;
            if (fits && refined->totals[direction] < least) {
                least = refined->totals[direction];
                chosen = direction;
            }
        }
        spare_vectors -= chosen == GEN_VME_BIDIRECTIONAL ? refined->group.count : 0;
        *directions |= chosen << 2 * index;
        sum += least;
    }
    return sum;
}

/* Keeps the message's directions if there is no other choice, even if they are a mix that it forbids. */
static uint8_t choose_directions(const struct vme *vme, const struct refined_group *groups,
                                 struct vme_shape shape)
{
    const unsigned count = vme_group_count(shape.major), each_low_bit = 0x55;
    /* OpenCL sets no limit in this message, and leaves the field 0. */
    int spare_vectors = vme->controls.max_vectors ? (int)vme->controls.max_vectors : 2 * VME_BLOCKS;
    for (unsigned index = 0; index < count; index++)
        spare_vectors -= groups[index].group.count;

    uint8_t best = shape.directions & each_low_bit & low_bits(2 * count), directions;
    uint32_t least = IMPOSSIBLE;
    for (unsigned usable = 1; usable <= low_bits(DIRECTIONS); usable++) {
        uint32_t sum = choose_among(groups, count, usable, spare_vectors, &directions);
        if (vme_may_mix(vme, usable) && sum < least) {
            least = sum;
            best = directions;
        }
    }
    return best;
}

bool vme_refine(struct vme *vme)
{
    const unsigned mode = vme->controls.subpixel_mode, major = vme->costs.major_shape;
    if (mode != GEN_VME_WHOLE && mode != GEN_VME_HALF && mode != GEN_VME_QUARTER)
        return VME_REFUSE(vme, subpixel_mode);

    struct vme_shape shape = {major, major == GEN_VME_QUADRANTS ? vme->costs.minor_shapes : 0,
                              vme->costs.directions};
    struct workspace work = {0};
    struct refined_group groups[4];
    for (unsigned index = 0; index < vme_group_count(major); index++)
        if (!refine_group(vme, shape, index, &work, &groups[index]))
            return false;

    shape.directions = choose_directions(vme, groups, shape);
    for (unsigned index = 0; index < vme_group_count(major); index++) {
        const struct refined_group *refined = &groups[index];
        uint8_t ids = vme->controls.reference_ids >> 8 * vme_first_quadrant(refined->group.first);
        for (unsigned i = 0; i < refined->group.count; i++)
            vme_reply_partition(vme, refined->group.first + i, refined->vectors[i], ids,
                                refined->distortions[i][shape.directions >> 2 * index & 3]);
    }
    vme_reply_shape(vme, shape);
    return true;
}
