/* The payloads and the reply of the messages for video motion estimation (VME). packing.h explains the
 * notation.
 *
 * Every message starts with the controls and the costs, two registers each. What follows depends on its type:
 *
 *     IME   integer motion estimation                 a path, and with stream-in one or two records
 *     FBR   fractional and bidirectional refinement   a forward and a backward vector for each 4x4 block
 *     SIC   skip and intra check                      the same for each 8x8 block, and the neighbours
 *
 * The meanings are those of IVB PRM vol. 4 part 2, chapter 3, which has one message for everything. The
 * places that they have from Gen8 on are those of IGC's IBiF_DeviceSideVME_VA.cl and of the CM compiler's
 * gen8_vme.h.
 *
 * A vector is a dword: a signed x and y in quarter pixels, from the block to its match. The 8x8 blocks of a
 * macroblock are its quadrants. They, and the 4x4 blocks within each, are numbered in Z order. A cost byte
 * stands for its low nibble shifted left by its high nibble. This header needs no libc. */
#pragma once

#include "gen/packing.h"

/* clang-format off */

#define GEN_VME_PARTS(S) \
    S(vme_controls,   VME_CONTROLS,   16) \
    S(vme_costs,      VME_COSTS,      16) \
    S(vme_path,       VME_PATH,       16) \
    S(vme_record,     VME_RECORD,     16) \
    S(vme_neighbours, VME_NEIGHBOURS, 16)

/* A window's corner counts pixels from the macroblock, and a start counts search units from that corner.
 * `reference_ids` has a forward and a backward nibble for each quadrant. `reference_polarities` has a bit for
 * each quadrant forward, and then for each backward. `skip_directions` has a forward and a backward bit for
 * each quadrant. */
#define GEN_FIELDS_VME_CONTROLS(F) \
    F(window0_x,              0,  0, 16, SINT) \
    F(window0_y,              0, 16, 16, SINT) \
    F(window1_x,              1,  0, 16, SINT) \
    F(window1_y,              1, 16, 16, SINT) \
    F(source_x,               2,  0, 16, UINT) \
    F(source_y,               2, 16, 16, UINT) \
    F(source_size,            3,  0,  2, REFUSED) \
    F(type_remap,             3,  4,  2, REFUSED) \
    F(source_is_field,        3,  6,  1, UINT) \
    F(reference_is_field,     3,  7,  1, UINT) \
    F(search_control,         3,  8,  3, UINT) \
    F(separate_paths,         3, 11,  1, UINT) \
    F(subpixel_mode,          3, 12,  2, UINT) \
    F(skip_has_four_vectors,  3, 14,  1, UINT) \
    F(field_cache_disable,    3, 15,  1, IGNORED("cache policy")) \
    F(inter_chroma,           3, 16,  1, REFUSED) \
    F(forward_transform,      3, 17,  1, UINT) \
    F(no_bidirectional,       3, 18,  1, UINT) \
    F(block_based_skip,       3, 19,  1, UINT) \
    F(inter_measure,          3, 20,  2, UINT) \
    F(intra_measure,          3, 22,  2, UINT) \
    F(forbidden_shapes,       3, 24,  7, UINT) \
    F(unread_4,               4,  0, 32, IGNORED("the hardware does not read it")) \
    F(dispatch_id,            5,  0, 16, IGNORED("only identifies the thread")) \
    F(window_width,           5, 16,  8, UINT) \
    F(window_height,          5, 24,  8, UINT) \
    F(unread_6,               6,  0, 64, IGNORED_ADDR("the hardware does not read it")) \
    F(checks_skip,            8,  0,  1, UINT) \
    F(adaptive,               8,  1,  1, UINT) \
    F(no_bidirectional_mix,   8,  2,  1, UINT) \
    F(stops_early,            8,  5,  1, UINT) \
    F(transform_8x8,          8,  7,  1, UINT) \
    F(early_stop_threshold,   8, 24,  8, UINT) \
    F(max_vectors,            9,  0,  6, UINT) \
    F(reference_polarities,   9,  8,  8, UINT) \
    F(backward_weight,        9, 16,  6, UINT) \
    F(no_direction_mix,       9, 28,  1, UINT) \
    F(reference_pixel_bias,   9, 29,  1, REFUSED) \
    F(path_units,            10,  0,  8, UINT) \
    F(max_units,             10,  8,  8, UINT) \
    F(start0_x,              10, 16,  4, UINT) \
    F(start0_y,              10, 20,  4, UINT) \
    F(start1_x,              10, 24,  4, UINT) \
    F(start1_y,              10, 28,  4, UINT) \
    F(block_weights,         11,  0, 32, UINT) \
    F(reference_ids,         14,  0, 32, UINT) \
    F(forbidden_intra_shapes, 15, 0,  3, UINT) \
    F(skip_adds_vector_cost, 15,  5,  1, UINT) \
    F(skip_adds_shape_cost,  15,  6,  1, UINT) \
    F(swaps_corner,          15,  7,  1, UINT) \
    F(has_upper_left,        15, 10,  1, UINT) \
    F(has_upper_right,       15, 11,  1, UINT) \
    F(has_upper,             15, 12,  1, UINT) \
    F(has_left_halves,       15, 13,  2, UINT) \
    F(has_mbaff_left_pixel,  15, 15,  1, REFUSED) \
    F(cost_distance_shift,   15, 16,  2, UINT) \
    F(bilinear,              15, 18,  1, UINT) \
    F(source_polarity,       15, 19,  1, UINT) \
    F(weighs_blocks,         15, 20,  1, UINT) \
    F(haar_omits_dc,         15, 21,  1, UINT) \
    F(reference_cost_mode,   15, 22,  1, UINT) \
    F(distortion_mesh_shape, 15, 23,  1, IGNORED("only for the IDM message, which is refused")) \
    F(skip_directions,       15, 24,  8, UINT)

/* `direction_bias` is a cost byte of 7 bits, for the backward direction unless `bias_is_forward`.
 * `vector_costs` has the cost bytes for distances of 0, 1, 2, 4 and so on up to 64. The three fields after it
 * tell FBR what IME has chosen. `ac_thresholds` has a byte for each of six diagonals of the 4x4 transform.
 * Each of the centres is a forward and a backward vector, for one quadrant. */
#define GEN_FIELDS_VME_COSTS(F) \
    F(intra_unpredicted,      0,  0,  8, UINT) \
    F(intra_16x16,            0,  8,  8, UINT) \
    F(intra_8x8,              0, 16,  8, UINT) \
    F(intra_4x4,              0, 24,  8, UINT) \
    F(inter_16x8,             1,  0,  8, UINT) \
    F(inter_8x8,              1,  8,  8, UINT) \
    F(inter_8x4,              1, 16,  8, UINT) \
    F(inter_4x4,              1, 24,  8, UINT) \
    F(inter_16x16,            2,  0,  8, UINT) \
    F(direction_bias,         2,  8,  7, UINT) \
    F(bias_is_forward,        2, 15,  1, UINT) \
    F(reference,              2, 16,  8, UINT) \
    F(intra_chroma,           2, 24,  8, UINT) \
    F(vector_costs,           3,  0, 64, ADDR) \
    F(major_shape,            5,  0,  2, UINT) \
    F(rest_of_shape_byte,     5,  2,  6, IGNORED("kernels copy the whole byte from IME's reply")) \
    F(minor_shapes,           5,  8,  8, UINT) \
    F(directions,             5, 16,  8, UINT) \
    F(dc_threshold,           6,  0, 16, UINT) \
    F(ac_thresholds,          6, 16, 48, ADDR) \
    F(centres0,               8,  0, 64, ADDR) \
    F(centres1,              10,  0, 64, ADDR) \
    F(centres2,              12,  0, 64, ADDR) \
    F(centres3,              14,  0, 64, ADDR)

/* A step is a byte, with x in the low nibble and y in the high one, in search units modulo 16. A step of 0 ends
 * the path. */
#define GEN_FIELDS_VME_PATH(F) \
    F(steps0,                 0,  0, 64, ADDR) \
    F(steps8,                 2,  0, 64, ADDR) \
    F(steps16,                4,  0, 64, ADDR) \
    F(steps24,                6,  0, 64, ADDR) \
    F(steps32,                8,  0, 64, ADDR) \
    F(steps40,               10,  0, 64, ADDR) \
    F(steps48,               12,  0, 64, ADDR) \
    F(unread_14,             14,  0, 64, IGNORED_ADDR("Media SDK's kernels leave settings of their own here"))

/* The best matches so far of the nine major partitions, which IME streams out and in. The halves are the two
 * 16x8 partitions and then the two 8x16. A distortion is a word, and a reference id a nibble. */
#define GEN_FIELDS_VME_RECORD(F) \
    F(half_distortions,       0,  0, 64, ADDR) \
    F(quadrant_distortions,   2,  0, 64, ADDR) \
    F(whole_distortion,       4,  0, 16, UINT) \
    F(whole_reference,        4, 16,  4, UINT) \
    F(whole_vector,           5,  0, 32, UINT) \
    F(half_references,        6,  0, 16, UINT) \
    F(quadrant_references,    6, 16, 16, UINT) \
    F(vectors_16x8,           8,  0, 64, ADDR) \
    F(vectors_8x16,          10,  0, 64, ADDR) \
    F(upper_vectors_8x8,     12,  0, 64, ADDR) \
    F(lower_vectors_8x8,     14,  0, 64, ADDR)

/* The pixels around a macroblock, for intra prediction. `left_modes` and `upper_modes` have a nibble for each
 * adjoining 4x4 block. The register after these has eight U,V pairs from the left, and eight from above. */
#define GEN_FIELDS_VME_NEIGHBOURS(F) \
    F(forbidden_modes_4x4,    0,  0,  9, UINT) \
    F(unread_0_low,           0,  9,  7, IGNORED("the hardware does not read it")) \
    F(forbidden_modes_8x8,    0, 16,  9, UINT) \
    F(unread_0_high,          0, 25,  7, IGNORED("the hardware does not read it")) \
    F(forbidden_modes_16x16,  1,  0,  4, UINT) \
    F(forbidden_modes_chroma, 1,  4,  4, UINT) \
    F(no_chroma,              1,  8,  1, UINT) \
    F(no_intra,               1,  9,  1, UINT) \
    F(unread_1,               1, 10, 14, IGNORED("the hardware does not read it")) \
    F(corner,                 1, 24,  8, UINT) \
    F(upper0,                 2,  0, 64, ADDR) \
    F(upper8,                 4,  0, 64, ADDR) \
    F(upper_right,            6,  0, 64, ADDR) \
    F(left0,                  8,  0, 64, ADDR) \
    F(left8,                 10,  0, 64, ADDR) \
    F(left_modes,            12,  0, 16, UINT) \
    F(upper_modes,           12, 16, 16, UINT) \
    F(chroma_corner,         13,  0, 16, UINT) \
    F(non_dc_cost_16x16,     15,  0,  8, UINT) \
    F(non_dc_cost_8x8,       15,  8,  8, UINT) \
    F(non_dc_cost_4x4,       15, 16,  8, UINT)

/* The first register of every reply. The types are H.264's mb_type, for inter that of a B slice. Each window
 * has a nibble in `borders`: left, right, top and bottom. `intra_modes` has a nibble for each 4x4 block. */
#define GEN_FIELDS_VME_SUMMARY(F) \
    F(major_shape,            0,  0,  2, UINT) \
    F(intra_shape,            0,  4,  2, UINT) \
    F(source_polarity,        0,  7,  1, UINT) \
    F(inter_type,             0,  8,  5, UINT) \
    F(source_is_field,        0, 14,  1, UINT) \
    F(transform_8x8,          0, 15,  1, UINT) \
    F(intra_type,             0, 16,  5, UINT) \
    F(vector_count,           0, 24,  5, UINT) \
    F(borders,                1,  0,  8, UINT) \
    F(searched_units,         1,  8,  8, UINT) \
    F(inter_distortion,       2,  0, 16, UINT) \
    F(raw_skip_distortion,    2, 16, 16, UINT) \
    F(intra_distortion,       3,  0, 16, UINT) \
    F(chroma_distortion,      3, 16, 16, UINT) \
    F(intra_modes,            4,  0, 64, ADDR) \
    F(chroma_mode,            6,  0,  2, UINT) \
    F(neighbours,             6,  2,  6, UINT) \
    F(minor_shapes,           6,  8,  8, UINT) \
    F(directions,             6, 16,  8, UINT) \
    F(stopped_early,          6, 24,  1, UINT) \
    F(hit_max_vectors,        6, 25,  1, UINT)

/* clang-format on */

GEN_VME_PARTS(GEN_DEFINE_STRUCTURE)
GEN_DEFINE_STRUCTURE(vme_summary, VME_SUMMARY, 8)

/* IME goes to GEN_SFID_VME, as does IDM, which returns a mesh of distortions. The others go to
 * GEN_SFID_VME_REFINE. */
enum gen_vme_type { GEN_VME_IDM, GEN_VME_SIC, GEN_VME_IME, GEN_VME_FBR };

/* The register at which each part starts, and the lengths without stream-in and stream-out. */
enum {
    GEN_VME_CONTROLS_REG = 0,
    GEN_VME_COSTS_REG = 2,
    GEN_VME_PATH_REG = 4,
    GEN_VME_VECTORS_REG = 4,
    GEN_VME_NEIGHBOURS_REG = 5,
    GEN_VME_CHROMA_REG = 7,
    GEN_VME_IME_REGS = 6,
    GEN_VME_CHECK_REGS = 8,
    GEN_VME_REPLY_REGS = 7,
    GEN_VME_RECORD_REGS = 2,
};

/* The source is at the descriptor's binding. After it come pairs of a forward and a backward reference. */
enum { GEN_VME_REFERENCE_PAIRS = 16 };

enum gen_vme_search_control {
    GEN_VME_ONE_START = 0,
    GEN_VME_TWO_STARTS = 1,  /* in one window, for one record */
    GEN_VME_TWO_RECORDS = 3, /* in one window, each with a start and cost centres of its own */
    GEN_VME_TWO_WINDOWS = 7, /* forward and backward */
};

enum gen_vme_subpixel_mode { GEN_VME_WHOLE = 0, GEN_VME_HALF = 1, GEN_VME_QUARTER = 3 };
enum gen_vme_measure { GEN_VME_SAD = 0, GEN_VME_HAAR = 2 };
enum gen_vme_major_shape { GEN_VME_16X16, GEN_VME_16X8, GEN_VME_8X16, GEN_VME_QUADRANTS };
enum gen_vme_minor_shape { GEN_VME_8X8, GEN_VME_8X4, GEN_VME_4X8, GEN_VME_4X4 };
enum gen_vme_direction { GEN_VME_FORWARD, GEN_VME_BACKWARD, GEN_VME_BIDIRECTIONAL };
enum gen_vme_intra_shape { GEN_VME_INTRA_16X16, GEN_VME_INTRA_8X8, GEN_VME_INTRA_4X4 };
