/* The intra check of a SIC message (the manual, 3.1.6; the guide, "Intra Prediction Estimation"). It finds
 * the best H.264 mode for each block of 16x16, 8x8 and 4x4 pixels, the best of these three shapes, and the
 * best mode for chroma. The pixels around the macroblock come from the message. Within it, a block is
 * predicted from the source, where a decoder would use what it has decoded. Of equal choices the first wins.
 */
#include "vgpu/units/vme/intra_modes.h"
#include "vgpu/units/vme/vme.h"

enum { IMPOSSIBLE = 1 << 26, UPPER_PIXELS = 24, CHROMA_SIZE = 8 };

struct intra {
    struct vme *vme;
    struct gen_vme_neighbours neighbours;
    struct vme_metric metric;
    uint8_t corner, left[VME_SIZE], upper[UPPER_PIXELS];
    struct vme_pixels prediction;
};

struct choice {
    uint32_t distortion;
    uint64_t modes; /* a nibble for each 4x4 block */
};

/* The mode of a 16x16 block, from its number in the standard and in the reply. */
static enum vme_intra_mode large_mode(unsigned number)
{
    return number <= VME_DC ? number : VME_PLANE;
}

/* x and y are within the macroblock, or -1. */
static uint8_t luma_at(const struct intra *intra, int x, int y)
{
    if (y < 0)
        return x < 0 ? intra->corner : intra->upper[x];
    return x < 0 ? intra->left[y] : intra->vme->source.at[y * VME_SIZE + x];
}

/* Whether a decoder would already have the pixels above and to the right of a block. */
static bool has_upper_right(const struct gen_vme_controls *controls, struct vme_area area)
{
    unsigned x = area.x + area.width;
    if (!area.y)
        return x < VME_SIZE ? controls->has_upper : controls->has_upper_right;
    return x < VME_SIZE && vme_block_at(x, area.y - 1) < vme_block_at(area.x, area.y);
}

static struct vme_edge luma_edge(const struct intra *intra, struct vme_area area)
{
    const struct gen_vme_controls *controls = &intra->vme->controls;
    const int size = area.width, known = size < VME_SIZE && has_upper_right(controls, area) ? 2 * size : size;
    struct vme_edge edge = {.has_left = area.x || controls->has_left_halves,
                            .has_upper = area.y || controls->has_upper};
    edge.has_corner = area.x ? edge.has_upper : area.y ? edge.has_left : controls->has_upper_left;
    for (int y = 0; y < size; y++)
        edge.at[VME_CORNER - 1 - y] = luma_at(intra, area.x - 1, area.y + y);
    for (int x = -1; x < MIN(2 * size, VME_SIZE); x++)
        edge.at[VME_CORNER + 1 + x] = luma_at(intra, area.x + MIN(x, known - 1), area.y - 1);
    if (size == 8)
        vme_smooth_edge(&edge);
    return edge;
}

/* The mode that costs the fewest bits (H.264, 8.3.1.1). `modes` has those of the blocks before this one. */
static unsigned predicted_mode(const struct intra *intra, const struct vme_edge *edge, struct vme_area area,
                               uint64_t modes)
{
    if (!edge->has_left || !edge->has_upper)
        return VME_DC;
    /* A nibble for every four pixels is a bit for every pixel. */
    uint64_t left =
        area.x ? modes >> 4 * vme_block_at(area.x - 1, area.y) : intra->neighbours.left_modes >> area.y;
    uint64_t upper =
        area.y ? modes >> 4 * vme_block_at(area.x, area.y - 1) : intra->neighbours.upper_modes >> area.x;
    return MIN(left & 0xF, upper & 0xF);
}

/* Adds the next block to a choice. */
static void choose_mode(struct intra *intra, enum gen_vme_intra_shape shape, struct vme_area area,
                        struct choice *choice)
{
    const struct gen_vme_neighbours *n = &intra->neighbours;
    const uint32_t allowed[] = {n->forbidden_modes_16x16 ^ 0xF, n->forbidden_modes_8x8 ^ 0x1FF,
                                n->forbidden_modes_4x4 ^ 0x1FF};
    const uint32_t non_dc_costs[] = {n->non_dc_cost_16x16, n->non_dc_cost_8x8, n->non_dc_cost_4x4};
    const struct vme_edge edge = luma_edge(intra, area);
    const bool is_large = shape == GEN_VME_INTRA_16X16;
    const unsigned predicted = predicted_mode(intra, &edge, area, choice->modes);
    uint32_t least = IMPOSSIBLE;
    uint64_t best = 0;
    UNIT_FOR_EACH_BIT (number, allowed[shape]) {
        enum vme_intra_mode mode = is_large ? large_mode(number) : number;
        if (!vme_edge_allows(&edge, mode))
            continue;
        vme_predict_luma(&edge, mode, area, &intra->prediction);
        uint32_t distortion = vme_measure(intra->metric, &intra->vme->source, &intra->prediction, area);
        distortion += mode == VME_DC ? 0 : non_dc_costs[shape];
        distortion += is_large || mode == predicted ? 0 : vme_cost(intra->vme->costs.intra_unpredicted);
        if (distortion < least) {
            least = distortion;
            best = number;
        }
    }
    const uint64_t each_nibble = 0x1111111111111111, blocks = area.width * area.height / 16;
    choice->modes |= (best * each_nibble & low_bits(4 * blocks)) << 4 * vme_block_at(area.x, area.y);
    choice->distortion += least;
}

static void check_luma(struct intra *intra)
{
    enum { I_16X16 = 1 }; /* the first of its values of mb_type */
    static const uint8_t first_partitions[] = {VME_WHOLE, VME_FIRST_8X8, VME_FIRST_4X4};
    struct vme *vme = intra->vme;
    const uint32_t shape_costs[] = {vme->costs.intra_16x16, vme->costs.intra_8x8, vme->costs.intra_4x4};
    struct choice best = {IMPOSSIBLE};
    UNIT_FOR_EACH_BIT (shape, vme->controls.forbidden_intra_shapes ^ low_bits(ARRAY_SIZE(shape_costs))) {
        struct choice choice = {vme_cost(shape_costs[shape])};
        for (unsigned i = 0; i < 1u << 2 * shape; i++)
            choose_mode(intra, shape, vme_partitions[first_partitions[shape] + i].area, &choice);
        if (choice.distortion < best.distortion) {
            best = choice;
            vme->summary.intra_shape = shape;
        }
    }
    vme->summary.intra_distortion = MIN(best.distortion, VME_MAX_DISTORTION);
    vme->summary.intra_modes = best.modes;
    vme->summary.intra_type =
        vme->summary.intra_shape == GEN_VME_INTRA_16X16 ? I_16X16 + (best.modes & 3) : 0;
    vme->summary.transform_8x8 = vme->summary.intra_shape == GEN_VME_INTRA_8X8;
}

/* Plane 0 is U, and plane 1 is V. */
static struct vme_edge chroma_edge(const struct intra *intra, unsigned plane)
{
    const struct gen_vme_controls *controls = &intra->vme->controls;
    const uint8_t *pairs = vme_payload(intra->vme, GEN_VME_CHROMA_REG);
    struct vme_edge edge = {.has_left = controls->has_left_halves,
                            .has_upper = controls->has_upper,
                            .has_corner = controls->has_upper_left};
    edge.at[VME_CORNER] = intra->neighbours.chroma_corner >> 8 * plane;
    for (unsigned i = 0; i < CHROMA_SIZE; i++) {
        edge.at[VME_CORNER - 1 - i] = pairs[2 * i + plane];
        edge.at[VME_CORNER + 1 + i] = pairs[2 * (CHROMA_SIZE + i) + plane];
    }
    return edge;
}

/* U and V are measured side by side, as the upper half of a macroblock. */
static bool check_chroma(struct intra *intra)
{
    /* In the order of their numbers. The bits that forbid them are in the order of luma's. */
    static const struct {
        uint8_t mode, bit, cost_factor;
    } modes[] = {{VME_DC, 2, 0}, {VME_HORIZONTAL, 1, 1}, {VME_VERTICAL, 0, 1}, {VME_PLANE, 3, 2}};
    struct vme *vme = intra->vme;
    struct vme_picture picture;
    if (!vme_open_chroma(vme->access, &vme->source_picture, &picture))
        return false;
    uint8_t pairs[CHROMA_SIZE * VME_SIZE];
    const struct vme_rectangle block = {(int32_t)vme->controls.source_x & ~1,
                                        (int32_t)vme->controls.source_y / 2, VME_SIZE, CHROMA_SIZE};
    vme_fetch(&picture, block, pairs, VME_SIZE, vme->reads);
    struct vme_pixels source = {0};
    for (unsigned i = 0; i < sizeof pairs; i++)
        source.at[i / VME_SIZE * VME_SIZE + i % 2 * CHROMA_SIZE + i % VME_SIZE / 2] = pairs[i];

    const struct vme_edge edges[] = {chroma_edge(intra, 0), chroma_edge(intra, 1)};
    for (unsigned number = 0; number < ARRAY_SIZE(modes); number++) {
        if (intra->neighbours.forbidden_modes_chroma >> modes[number].bit & 1 ||
            !vme_edge_allows(&edges[0], modes[number].mode))
            continue;
        for (unsigned plane = 0; plane < 2; plane++)
            vme_predict_chroma(&edges[plane], modes[number].mode, vme_partitions[VME_FIRST_8X8 + plane].area,
                               &intra->prediction);
        uint32_t distortion =
            vme_measure(intra->metric, &source, &intra->prediction, vme_partitions[VME_FIRST_16X8].area) +
            modes[number].cost_factor * vme_cost(vme->costs.intra_chroma);
        if (distortion < vme->summary.chroma_distortion) {
            vme->summary.chroma_distortion = distortion;
            vme->summary.chroma_mode = number;
        }
    }
    return true;
}

static void read_luma_neighbours(struct intra *intra)
{
    const struct gen_vme_neighbours *n = &intra->neighbours;
    const uint64_t left[] = {n->left0, n->left8}, upper[] = {n->upper0, n->upper8, n->upper_right};
    __builtin_memcpy(intra->left, left, sizeof left);
    __builtin_memcpy(intra->upper, upper, sizeof upper);
    intra->corner = n->corner;
    if (intra->vme->controls.swaps_corner) {
        intra->corner = intra->left[VME_SIZE - 1];
        intra->left[VME_SIZE - 1] = n->corner;
    }
}

bool vme_check_intra(struct vme *vme)
{
    const struct gen_vme_controls *controls = &vme->controls;
    const struct vme_part raw = vme_payload_part(vme, GEN_VME_NEIGHBOURS_REG);
    struct intra intra = {vme, gen_unpack_vme_neighbours(UNIT_ANY_VER, raw.dw)};
    vme->summary.intra_distortion = vme->summary.chroma_distortion = VME_MAX_DISTORTION;
    if (intra.neighbours.no_intra)
        return true;
    if (!unit_accept(vme->access, gen_check_vme_neighbours(UNIT_ANY_VER, raw.dw)) ||
        !vme_choose_metric(vme, /*is_intra=*/true, &intra.metric))
        return false;
    /* The halves differ only between the macroblock pairs of an MBAFF picture. */
    if (__builtin_popcount(controls->has_left_halves) == 1)
        return VME_REFUSE(vme, has_left_halves);
    vme->summary.neighbours = controls->has_upper_left | controls->has_upper_right << 1 |
                              controls->has_upper << 2 | controls->has_left_halves << 3;
    read_luma_neighbours(&intra);
    check_luma(&intra);
    return intra.neighbours.no_chroma || check_chroma(&intra);
}
