/* The end of IME: chooses the shape, and the direction of each major partition, with the least distortion
 * (the manual, 3.1.1). The message can forbid shapes and limit the number of vectors. Of equal choices the
 * larger shape wins, and then the forward direction. */
#include "vgpu/units/vme/vme.h"

/* More than any sum of distortions and costs, and small enough that four can be added. */
enum { IMPOSSIBLE = 1 << 28, MAX_VECTORS = 16 };

struct decision {
    const struct vme *vme;
    const struct vme_record *records;
    unsigned directions; /* a bit for each that may be used */
};

struct candidate {
    struct vme_shape shape;
    unsigned vectors;
    uint32_t distortion;
};

static uint32_t group_costs(const struct vme *vme, const struct vme_record *records, struct vme_group group,
                            unsigned direction)
{
    return group.cost + vme_direction_cost(vme, direction) +
           vme_reference_cost(vme, records[direction].matches[group.first].reference_id);
}

/* A candidate that has only one major partition so far. */
static struct candidate rate_group(const struct decision *d, unsigned major, unsigned minor, unsigned index)
{
    struct candidate best = {.shape = {major, minor << 2 * index}, .distortion = IMPOSSIBLE};
    const struct vme_group group = vme_group_of(d->vme, best.shape, index);
    best.vectors = group.count;
    if (d->vme->controls.forbidden_shapes >> (major + minor) & 1)
        return best;
    UNIT_FOR_EACH_BIT (direction, d->directions) {
        uint32_t distortion = group_costs(d->vme, d->records, group, direction);
        for (unsigned i = group.first; i < group.first + group.count; i++)
            distortion += d->records[direction].matches[i].distortion;
        if (distortion < best.distortion) {
            best.distortion = distortion;
            best.shape.directions = direction << 2 * index;
        }
    }
    return best;
}

static struct candidate join(struct candidate a, struct candidate b)
{
    return (struct candidate){
        {b.shape.major, a.shape.minors | b.shape.minors, a.shape.directions | b.shape.directions},
        a.vectors + b.vectors,
        a.distortion + b.distortion};
}

static void keep_better(struct candidate *kept, struct candidate other, unsigned max_vectors)
{
    if (other.vectors <= max_vectors && other.distortion < kept->distortion)
        *kept = other;
}

/* Tries all 256 combinations of minor shapes. */
static struct candidate best_quadrants_within(const struct decision *d, unsigned max_vectors)
{
    struct candidate options[4 * 4], best = {.distortion = IMPOSSIBLE};
    for (unsigned i = 0; i < ARRAY_SIZE(options); i++)
        options[i] = rate_group(d, GEN_VME_QUADRANTS, i % 4, i / 4);
    for (unsigned minors = 0; minors < 256; minors++) {
        struct candidate whole = {0};
        for (unsigned quadrant = 0; quadrant < 4; quadrant++)
            whole = join(whole, options[4 * quadrant + (minors >> 2 * quadrant & 3)]);
        keep_better(&best, whole, max_vectors);
    }
    return best;
}

static struct candidate best_of_major(const struct decision *d, unsigned major, unsigned max_vectors)
{
    struct candidate whole = {0};
    for (unsigned index = 0; index < vme_group_count(major); index++) {
        struct candidate best = {.distortion = IMPOSSIBLE};
        for (unsigned minor = 0; minor < (major == GEN_VME_QUADRANTS ? 4 : 1); minor++)
            keep_better(&best, rate_group(d, major, minor, index), MAX_VECTORS);
        whole = join(whole, best);
    }
    return major == GEN_VME_QUADRANTS && whole.vectors > max_vectors ? best_quadrants_within(d, max_vectors)
                                                                     : whole;
}

static struct candidate best_shape(const struct vme *vme, const struct vme_record *records,
                                   unsigned directions, unsigned max_vectors)
{
    struct candidate best = {.distortion = IMPOSSIBLE};
    const unsigned all = low_bits(directions);
    for (unsigned major = GEN_VME_16X16; major <= GEN_VME_QUADRANTS; major++) {
        for (unsigned usable = vme_may_mix(vme, all) ? all : 1; usable <= all; usable++)
            if (vme_may_mix(vme, usable))
                keep_better(&best,
                            best_of_major(&(struct decision){vme, records, usable}, major, max_vectors),
                            max_vectors);
    }
    return best;
}

/* The reply has the vectors of both directions, so that FBR can try them together. */
static void reply_group(struct vme *vme, const struct vme_record *records, unsigned directions,
                        struct vme_group group, unsigned direction)
{
    for (unsigned i = group.first; i < group.first + group.count; i++) {
        struct vme_vector vectors[2] = {{0}};
        unsigned ids = 0;
        for (unsigned side = 0; side < directions; side++) {
            vectors[side] = records[side].matches[i].vector;
            ids |= records[side].matches[i].reference_id << 4 * side;
        }
        uint32_t costs = i == group.first ? group_costs(vme, records, group, direction) : 0;
        vme_reply_partition(vme, i, vectors, ids, records[direction].matches[i].distortion + costs);
    }
}

struct vme_shape vme_decide_shape(struct vme *vme, const struct vme_record *records, unsigned directions)
{
    struct candidate best = best_shape(vme, records, directions, MAX_VECTORS);
    if (best.vectors > vme->controls.max_vectors) {
        vme->summary.hit_max_vectors = true;
        best = best_shape(vme, records, directions, vme->controls.max_vectors);
    }
    for (unsigned index = 0; index < vme_group_count(best.shape.major); index++)
        reply_group(vme, records, directions, vme_group_of(vme, best.shape, index),
                    best.shape.directions >> 2 * index & 3);
    if (best.distortion >= IMPOSSIBLE)
        vme->summary.inter_distortion = vme->reply.distortions[0] = VME_MAX_DISTORTION;
    vme_reply_shape(vme, best.shape);
    return best.shape;
}
