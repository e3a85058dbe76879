/* What the files of the video motion estimation (VME) unit share. A message concerns one macroblock of 16x16
 * pixels of the source picture, and finds or checks how to predict it, as an H.264 encoder would.
 * gen/vme_message.h has the payloads, and docs/vme.md says which rules were checked against hardware.
 *
 * The distortion of a prediction is its difference from the source, plus costs that stand for the bits that
 * it would take to encode. "The manual" is IVB PRM vol. 4 part 2, and "the guide" is Intel's programmer's
 * manual for cl_intel_device_side_avc_motion_estimation. "The clips" are the expected outputs of the hardware
 * tests in Intel's compute-samples. */
#pragma once

#include "vgpu/units/vme/distortion.h"
#include "vgpu/units/vme/picture.h"

enum { VME_MAX_DISTORTION = 0xFFFF };

struct vme_vector {
    int16_t x, y;
};

/* The reply, without the records that IME streams out. */
struct vme_reply {
    uint32_t summary[8];
    struct vme_vector vectors[VME_BLOCKS][2];
    uint16_t distortions[VME_BLOCKS]; /* of each partition, at its first block */
    uint32_t reference_ids;
    /* The forward transform's coefficients above their thresholds, for each quadrant. */
    uint8_t coefficient_counts[4];
    uint16_t coefficient_excess[4];
    uint32_t zeros[4];
};

/* One message, while it is carried out. */
struct vme {
    const struct unit_access *access;
    struct vme_reads *reads; /* NULL unless the checker wants them */
    struct gen_vme_controls controls;
    struct gen_vme_costs costs;
    struct vme_metric inter_metric;
    struct vme_picture source_picture;
    struct vme_pixels source;
    struct gen_vme_summary summary;
    struct vme_reply reply;
};

/* For a field of the controls. Returns false. */
#define VME_REFUSE(vme, field) \
    unit_accept((vme)->access, GEN_REFUSE_VALUE(VME_CONTROLS, field, (vme)->controls.field))

/* A part of the payload, for the parsers and checks of gen/vme_message.h. */
struct vme_part {
    uint32_t dw[16];
};

static inline const uint8_t *vme_payload(const struct vme *vme, unsigned reg)
{
    return vme->access->message->payload + reg * UNIT_REG_BYTES;
}

static inline struct vme_part vme_payload_part(const struct vme *vme, unsigned reg)
{
    struct vme_part copy;
    __builtin_memcpy(&copy, vme_payload(vme, reg), sizeof copy);
    return copy;
}

/* For FBR `index` is a 4x4 block, and for SIC a quadrant. */
static inline struct vme_vector vme_payload_vector(const struct vme *vme, unsigned index, unsigned direction)
{
    struct vme_vector vector;
    __builtin_memcpy(&vector, vme_payload(vme, GEN_VME_VECTORS_REG) + 8 * index + 4 * direction, 4);
    return vector;
}

static inline unsigned vme_reference_id(const struct vme *vme, unsigned quadrant, unsigned direction)
{
    return vme->controls.reference_ids >> (8 * quadrant + 4 * direction) & 0xF;
}

/* ---- message.c ---- */

/* These are false after a fault. */
bool vme_open_reference(const struct vme *vme, unsigned quadrant, unsigned direction,
                        struct vme_picture *picture);
bool vme_choose_metric(const struct vme *vme, bool is_intra, struct vme_metric *metric);

/* Whether there is a surface for motion estimation where that reference belongs. */
bool vme_has_reference(const struct vme *vme, unsigned quadrant, unsigned direction);

/* ---- costs.c ---- */

static inline uint32_t vme_cost(uint32_t byte)
{
    return (byte & 0xF) << (byte >> 4 & 0xF);
}

/* The cost of a vector is that of its x plus that of its y, but no more than this. */
enum { VME_MAX_VECTOR_COST = 1023 };

struct vme_vector vme_cost_centre(const struct vme *vme, unsigned quadrant, unsigned direction);
uint32_t vme_distance_cost(const struct vme *vme, int quarter_pixels);
uint32_t vme_vector_cost(const struct vme *vme, struct vme_vector vector, struct vme_vector centre);
uint32_t vme_reference_cost(const struct vme *vme, unsigned id);
uint32_t vme_direction_cost(const struct vme *vme, enum gen_vme_direction direction);

/* ---- partitions.c ---- */

/* The 41 partitions that a macroblock can have. Each after the 4x4 blocks is made of two earlier ones. */
enum {
    VME_FIRST_4X4 = 0,
    VME_FIRST_8X4 = 16,
    VME_FIRST_4X8 = 24,
    VME_FIRST_16X8 = 36,
    VME_FIRST_8X16 = 38,
    VME_FIRST_8X8 = 32,
    VME_WHOLE = 40,
    VME_PARTITIONS
};

struct vme_partition {
    struct vme_area area;
    uint8_t halves[2];
};

extern const struct vme_partition vme_partitions[VME_PARTITIONS];

/* A major partition, as the `count` consecutive partitions that its minor shape divides it into. They have
 * one direction and one pair of references. `cost` is that of the shape. */
struct vme_group {
    uint8_t first, count;
    uint32_t cost;
};

/* How a macroblock is divided. Each of its major partitions has two bits in the other members. */
struct vme_shape {
    uint8_t major, minors, directions;
};

static inline unsigned vme_group_count(enum gen_vme_major_shape major)
{
    return major == GEN_VME_16X16 ? 1 : major == GEN_VME_QUADRANTS ? 4 : 2;
}

static inline unsigned vme_first_block(unsigned partition)
{
    return vme_block_at(vme_partitions[partition].area.x, vme_partitions[partition].area.y);
}

static inline unsigned vme_first_quadrant(unsigned partition)
{
    return vme_first_block(partition) / 4;
}

struct vme_group vme_group_of(const struct vme *vme, struct vme_shape shape, unsigned index);

/* Whether one macroblock may have all the directions that have a bit in the mask. */
bool vme_may_mix(const struct vme *vme, unsigned directions);

/* These fill in the reply: the first for each partition, and the second once at the end. */
void vme_reply_partition(struct vme *vme, unsigned partition, const struct vme_vector vectors[2],
                         unsigned reference_ids, uint32_t distortion);
void vme_reply_shape(struct vme *vme, struct vme_shape shape);

/* ---- prediction.c ---- */

/* The pixels of a reference around a partition's match, and those halfway between them. */
struct vme_patch {
    struct vme_area area;
    struct vme_vector origin; /* the whole-pixel vector that it is centred on */
    uint8_t planes[4][23 * 24];
};

/* After this, vme_predict() takes `vector`, and if `reaches_around` any up to three quarter pixels from it.
 */
void vme_load_patch(const struct vme *vme, const struct vme_picture *reference, struct vme_area area,
                    struct vme_vector vector, bool reaches_around, struct vme_patch *patch);

/* Fills the patch's area of `prediction`, and leaves anything in the rest. */
void vme_predict(const struct vme_patch *patch, struct vme_vector vector, struct vme_pixels *prediction);

/* Turns a forward prediction into a bidirectional one. False after a fault. */
bool vme_mix(const struct vme *vme, struct vme_pixels *restrict forward,
             const struct vme_pixels *restrict backward);

/* Without costs. */
uint32_t vme_inter_distortion(const struct vme *vme, const struct vme_pixels *prediction,
                              struct vme_area area);

/* ---- search.c, shape_decision.c, refine.c, skip.c, intra.c ---- */

/* The best match so far of one partition. Its distortion includes the vector's cost, and no other. */
struct vme_match {
    uint32_t distortion; /* above VME_MAX_DISTORTION if there is none yet */
    struct vme_vector vector;
    uint8_t reference_id;
};

struct vme_record {
    struct vme_match matches[VME_PARTITIONS];
};

/* Picks the shape from one record for each direction, and fills in the reply. */
struct vme_shape vme_decide_shape(struct vme *vme, const struct vme_record *records, unsigned directions);

/* These are false after a fault. */
bool vme_search(struct vme *vme);
bool vme_refine(struct vme *vme);
bool vme_check_skip(struct vme *vme);
bool vme_check_intra(struct vme *vme);
