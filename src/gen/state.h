/* The layouts of the indirect state: the structures in the heaps that commands point to, which describe
 * kernels, surfaces and samplers. packing.h explains the notation. For each row `name` of GEN_STATES there
 * are
 *
 *     struct gen_name, GEN_NAME_BYTES
 *     void gen_pack_name(ver, out, &fields), gen_try_pack_name(ver, out, &fields, &misfit)
 *     struct gen_name gen_unpack_name(ver, dw)
 *
 * Intel's names are INTERFACE_DESCRIPTOR_DATA, RENDER_SURFACE_STATE, MEDIA_SURFACE_STATE and SAMPLER_STATE.
 * BXT PRM vol. 2c describes their Gen9 forms under those names. For other generations see Mesa's genxml and
 * media-driver's mhw_state_heap_hwcmd_g*_X.h, which also has the scaler's SAMPLER_STATE_8x8_AVS. */
#pragma once

#include "gen/packing.h"

/* clang-format off */

/* name, NAME, dwords */
#define GEN_STATES(S) \
    S(descriptor,          INTERFACE_DESCRIPTOR,  8) \
    S(surface_state,       SURFACE_STATE,        16) \
    S(media_surface_state, MEDIA_SURFACE_STATE,   8) \
    S(sampler_state,       SAMPLER_STATE,         4) \
    S(scaler_state,        SCALER_STATE,         16) \
    S(adaptive_state,      ADAPTIVE_STATE,        2) \
    S(convolver_state,     CONVOLVER_STATE,       1) \
    S(stencil_state,       STENCIL_STATE,         1)

/* Describes a kernel. `binding_count` and `sampler_count` (in fours) only say how much to prefetch, so a
 * kernel may use more. The CURBE holds `cross_thread_regs` for all threads, then `per_thread_regs` for each
 * thread of a group. For `local_memory` see gen_local_memory_bytes(). */
#define GEN_FIELDS_INTERFACE_DESCRIPTOR(F) \
    F(kernel_offset,             0,  6, 42, ADDR) \
    F(software_exceptions,       2,  7,  1, REFUSED) \
    F(mask_stack_exceptions,     2, 11,  1, REFUSED) \
    F(illegal_opcode_exceptions, 2, 13,  1, REFUSED) \
    F(alternate_float_mode,      2, 16,  1, REFUSED) \
    F(high_priority,             2, 17,  1, IGNORED("it changes only when threads run")) \
    F(single_program_flow,       2, 18,  1, IGNORED("it promises that the kernel's lanes never diverge")) \
    F(keep_denormals,            2, 19,  1, UINT) \
    F(no_thread_preemption,      2, 20, GEN_SINCE(11, 1), IGNORED("no thread is preempted")) \
    F(sampler_count,             3,  2,  3, IGNORED("a hint for prefetching")) \
    F(sampler_offset,            3,  5, 27, ADDR) \
    F(binding_count,             4,  0,  5, IGNORED("a hint for prefetching")) \
    F(binding_table_offset,      4,  5, 11, ADDR) \
    F(curbe_offset_regs,         5,  0, 16, UINT) \
    F(per_thread_regs,           5, 16, 16, UINT) \
    F(group_threads,             6,  0, 10, UINT) \
    F(over_dispatch,             6, 13, GEN_SINCE(12, 2), IGNORED("it changes only when threads run")) \
    F(global_barrier,            6, 15, GEN_SINCE(9, 1), REFUSED) \
    F(local_memory,              6, 16,  5, UINT) \
    F(barrier,                   6, 21,  1, UINT) \
    F(rounding,                  6, 22,  2, UINT) \
    F(cross_thread_regs,         7,  0,  8, UINT)

/* Describes a buffer or an image. `slice_rows_div_4` is Surface QPitch, the distance between the slices of a
 * 3D surface or an array. `line_stride` and `line_stride_offset` select one field of an interlaced frame. The
 * `select_` fields are the Shader Channel Selects (enum gen_select). Messages reach the levels from `min_lod`
 * to `min_lod + mip_count`. `rotation` turns the block of sample_unorm (enum gen_rotation).
 *
 * Dwords 6 and 11 place the chroma of a planar format. In any other they describe the auxiliary surface of a
 * compressed image, which is in use unless the low three bits of dword 6 are 0. */
#define GEN_FIELDS_SURFACE_STATE(F) \
    F(cube_faces,                0,  0,  6, IGNORED("only for cube maps, which are refused")) \
    F(boundary_pixel_mode,       0,  6,  2, UINT) \
    F(render_cache_read_write,   0,  8,  1, IGNORED("cache policy")) \
    F(no_sampler_l2_bypass,      0,  9,  1, IGNORED("cache policy")) \
    F(line_stride_offset,        0, 10,  1, UINT) \
    F(line_stride,               0, 11,  1, UINT) \
    F(tiling,                    0, 12,  2, UINT) \
    F(horizontal_alignment,      0, 14,  2, UINT) \
    F(vertical_alignment,        0, 16,  2, UINT) \
    F(format,                    0, 18,  9, UINT) \
    F(astc,                      0, 27, GEN_SINCE(9, 1), REFUSED) \
    F(array,                     0, 28,  1, UINT) \
    F(type,                      0, 29,  3, UINT) \
    F(slice_rows_div_4,          1,  0, 15, UINT) \
    F(no_tap_discard,            1, 15, GEN_SINCE(11, 1), IGNORED("turns off a shortcut that is never taken here")) \
    F(no_double_fetch,           1, 17, GEN_SINCE(12, 1), IGNORED("cache policy")) \
    F(corner_texel_mode,         1, 18, GEN_SINCE(11, 1), REFUSED) \
    F(base_mip_level,            1, 19,  5, UINT) \
    F(mocs,                      1, 24,  7, IGNORED("cache policy")) \
    F(unorm_color_pipe,          1, 31, GEN_SINCE(11, 1), IGNORED("only for render targets")) \
    F(width_minus_1,             2,  0, 14, UINT) \
    F(height_minus_1,            2, 16, 14, UINT) \
    F(depth_stencil,             2, 31, GEN_SINCE(12, 1), IGNORED("only for compression, which is refused")) \
    F(pitch_minus_1,             3,  0, 18, UINT) \
    F(null_probing,              3, 18, GEN_SINCE(12, 1), IGNORED("only for tiled resources, which are refused")) \
    F(tile_mapping,              3, 19, GEN_SINCE(11, 2), IGNORED("only for tiled resources, which are refused")) \
    F(depth_minus_1,             3, 21, 11, UINT) \
    F(sample_positions,          4,  0,  3, IGNORED("only for multisampling, which is refused")) \
    F(multisamples,              4,  3,  3, REFUSED) \
    F(multisample_layout,        4,  6,  1, IGNORED("only for multisampling, which is refused")) \
    F(view_extent,               4,  7, 11, IGNORED("repeats the depth, and Intel's CM runtime leaves it 0")) \
    F(first_array_element,       4, 18, 11, REFUSED) \
    F(rotation,                  4, 29,  2, UINT) \
    F(decompress_in_l3,          4, 31, GEN_SINCE(12, 1), IGNORED("only for compression, which is refused")) \
    F(mip_count,                 5,  0,  4, UINT) \
    F(min_lod,                   5,  4,  4, UINT) \
    F(mip_tail_start,            5,  8, GEN_SINCE(9, 4), IGNORED("only for tiled resources, which are refused")) \
    F(coherent,                  5, 14,  1, IGNORED("all memory is coherent here")) \
    F(tiled_resource_mode,       5, 18, GEN_SINCE(9, 2), REFUSED) \
    F(no_ewa_for_cubes,          5, 20,  1, IGNORED("only for cube maps, which are refused")) \
    F(y_offset_div_4,            5, 21,  3, UINT) \
    F(x_offset_div_4,            5, 25,  7, UINT) \
    F(chroma_row,                6,  0, 14, UINT) \
    F(yuv_interpolation,         6, 15, GEN_SINCE(11, 1), REFUSED) \
    F(chroma_column,             6, 16, 14, UINT) \
    F(half_pitch_chroma,         6, 30, GEN_SINCE(11, 1), UINT) \
    F(separate_chroma,           6, 31,  1, UINT) \
    F(resource_min_lod,          7,  0, 12, REFUSED) \
    F(select_alpha,              7, 16,  3, UINT) \
    F(select_blue,               7, 19,  3, UINT) \
    F(select_green,              7, 22,  3, UINT) \
    F(select_red,                7, 25,  3, UINT) \
    F(clear_channels,            7, 28, GEN_BEFORE(9, 4), IGNORED("only for compression, which is refused")) \
    F(compressed,                7, 30, GEN_SINCE(9, 1), REFUSED) \
    F(compression_mode,          7, 31, GEN_SINCE(9, 1), IGNORED("only for compression, which is refused")) \
    F(address,                   8,  0, 48, ADDR) \
    F(address_sign,              9, 16, 16, IGNORED("a canonical address repeats bit 47 here")) \
    F(quilt_size,               10,  0, GEN_SINCE(9, 10), REFUSED) \
    F(clear_color_in_memory,    10, 10, GEN_SINCE(11, 1), IGNORED("only for compression, which is refused")) \
    F(procedural_texture,       10, 11, GEN_SINCE(12, 1), REFUSED) \
    F(auxiliary_address,        10, 12, 20, IGNORED_ADDR("only for compression, which is refused")) \
    F(v_row,                    11,  0, 14, UINT) \
    F(v_column,                 11, 16, 14, UINT) \
    F(clear_red_green,          12,  0, 64, IGNORED_ADDR("only for compression, which is refused")) \
    F(clear_blue_alpha,         14,  0, 64, IGNORED_ADDR("only for compression, which is refused"))

/* What a binding table entry points to in place of a surface state, for the adaptive video scaler
 * (sample_8x8) and for motion estimation. `mirror` reflects the picture at its edges, which otherwise repeat.
 * In a format without planes, `u_row` and `u_column` are where the picture itself starts. */
#define GEN_FIELDS_MEDIA_SURFACE_STATE(F) \
    F(y_offset_div_4,            0, 16, GEN_SINCE(9, 4), UINT) \
    F(x_offset_div_4,            0, 20, GEN_SINCE(9, 7), UINT) \
    F(rotation,                  0, 30, GEN_SINCE(9, 2), UINT) \
    F(chroma_siting_v,           1,  0,  2, UINT) \
    F(picture_structure,         1,  2,  2, REFUSED) \
    F(width_minus_1,             1,  4, 14, UINT) \
    F(height_minus_1,            1, 18, 14, UINT) \
    F(tiling,                    2,  0,  2, UINT) \
    F(half_pitch_chroma,         2,  2,  1, UINT) \
    F(pitch_minus_1,             2,  3, 18, UINT) \
    F(mirror,                    2, 21,  1, UINT) \
    F(compressed,                2, 22, GEN_SINCE(9, 1), REFUSED) \
    F(compression_mode,          2, 23, GEN_SINCE(9, 1), IGNORED("only for compression, which is refused")) \
    F(chroma_siting_v_high,      2, 24, GEN_SINCE(9, 1), UINT) \
    F(chroma_siting_u,           2, 25, GEN_SINCE(9, 1), UINT) \
    F(interleaved_chroma,        2, 26,  1, UINT) \
    F(format,                    2, 27,  5, UINT) \
    F(u_row,                     3,  0, 14, UINT) \
    F(u_column,                  3, 16, 14, UINT) \
    F(v_row,                     4,  0, 15, UINT) \
    F(v_column,                  4, 16, 14, UINT) \
    F(mocs,                      5,  0,  7, IGNORED("cache policy")) \
    F(tiled_resource_mode,       5, 18, GEN_SINCE(9, 2), REFUSED) \
    F(line_stride_offset,        5, 30,  1, UINT) \
    F(line_stride,               5, 31,  1, UINT) \
    F(address,                   6,  0, 48, ADDR) \
    F(address_sign,              7, 16, 16, IGNORED("a canonical address repeats bit 47 here"))

/* `border_color_offset` leads from the dynamic state base to four floats or integers. The `address_` fields
 * of the three axes are Texture Coordinate Modes (enum gen_address_mode). A level of detail has 8 fractional
 * bits, but `base_mip_level` has one. */
#define GEN_FIELDS_SAMPLER_STATE(F) \
    F(ewa,                       0,  0,  1, IGNORED("only for anisotropic filtering, which is refused")) \
    F(lod_bias,                  0,  1, 13, SINT) \
    F(min_filter,                0, 14,  3, UINT) \
    F(mag_filter,                0, 17,  3, UINT) \
    F(mip_filter,                0, 20,  2, UINT) \
    F(base_mip_level,            0, 22, GEN_BEFORE(9, 5), UINT) \
    F(coarse_lod_quality,        0, 22, GEN_SINCE(9, 5), REFUSED) \
    F(lod_preclamp,              0, 27,  2, UINT) \
    F(border_color_8_bit,        0, 29,  1, UINT) \
    F(coarse_pixel_lod,          0, 30, GEN_SINCE(11, 1), IGNORED("only for pixel shaders")) \
    F(disable,                   0, 31,  1, REFUSED) \
    F(cube_override,             1,  0,  1, IGNORED("only for cube maps, which are refused")) \
    F(shadow_function,           1,  1,  3, IGNORED("only for comparing messages, which are refused")) \
    F(chroma_key_mode,           1,  4,  1, IGNORED("only for chroma keys, which are refused")) \
    F(chroma_key_index,          1,  5,  2, IGNORED("only for chroma keys, which are refused")) \
    F(chroma_key,                1,  7,  1, REFUSED) \
    F(max_lod,                   1,  8, 12, UINT) \
    F(min_lod,                   1, 20, 12, UINT) \
    F(mip_filter_magnifies,      2,  0,  1, UINT) \
    F(srgb_decode,               2,  1, GEN_SINCE(11, 1), REFUSED) \
    F(return_filter_weights,     2,  2, GEN_SINCE(11, 2), REFUSED) \
    F(force_gather4,             2,  5, GEN_SINCE(11, 1), REFUSED) \
    F(border_color_offset,       2,  6, 18, ADDR) \
    F(address_z,                 3,  0,  3, UINT) \
    F(address_y,                 3,  3,  3, UINT) \
    F(address_x,                 3,  6,  3, UINT) \
    F(reduction,                 3,  9, GEN_SINCE(9, 1), REFUSED) \
    F(unnormalized,              3, 10,  1, UINT) \
    F(trilinear_quality,         3, 11,  2, UINT) \
    F(address_rounding,          3, 13,  6, IGNORED("rounds to the hardware's 8-bit weights; ours are floats")) \
    F(max_anisotropy,            3, 19,  3, IGNORED("only for anisotropic filtering, which is refused")) \
    F(reduction_type,            3, 22, GEN_SINCE(9, 2), IGNORED("only for reductions, which are refused")) \
    F(allow_coarse_lod,          3, 24, GEN_SINCE(12, 1), IGNORED("allows a shortcut that is never taken here"))

/* The start of the scaler's state, which the filter's coefficients follow: see gen_scaler_phase_offset().
 * From `tap_mode` 2 on, all channels take the 8 taps of green. `shuffle` splits a reply into two halves of 8
 * columns. The rest belongs to the image enhancement filter (IEF), which sharpens, and which Gen12 lacks. The
 * `ring_` fields weigh a pixel's neighbours; Intel calls them R3C, R3X, R5C, R5CX and R5X.
 *
 * The `skin_` fields are the one exception to the rule for IGNORED. On hardware they change how much the IEF
 * sharpens skin, by an amount that Intel has not published, and its VA-API driver always sets them. */
#define GEN_IEF(bits) GEN_BEFORE(12, bits)
#define GEN_FIELDS_SCALER_STATE(F) \
    F(gain,                      0,  0, GEN_IEF(6),  UINT) \
    F(weak_edge_threshold,       0,  6, GEN_IEF(6),  UINT) \
    F(strong_edge_threshold,     0, 12, GEN_IEF(6),  UINT) \
    F(ring_3_corner,             0, 18, GEN_IEF(5),  UINT) \
    F(ring_3_cross,              0, 23, GEN_IEF(5),  UINT) \
    F(noise_estimate,            2,  0, GEN_IEF(8),  IGNORED("only for smoothing, which is refused")) \
    F(no_edge_weight,            2,  8, GEN_IEF(3),  UINT) \
    F(weak_edge_weight,          2, 11, GEN_IEF(3),  UINT) \
    F(strong_edge_weight,        2, 14, GEN_IEF(3),  UINT) \
    F(ring_5_corner,             2, 17, GEN_IEF(5),  UINT) \
    F(ring_5_between,            2, 22, GEN_IEF(5),  UINT) \
    F(ring_5_cross,              2, 27, GEN_IEF(5),  UINT) \
    F(skin_hue,                  3,  0, GEN_IEF(28), IGNORED("skin is sharpened like all else")) \
    F(tap_mode,                  3, 28,  2,          UINT) \
    F(smoothing,                 3, 30, GEN_IEF(1),  REFUSED) \
    F(skin_tuning,               3, 31, GEN_IEF(1),  IGNORED("skin is sharpened like all else")) \
    F(skin_slope,                4,  0, GEN_IEF(11), IGNORED("skin is sharpened like all else")) \
    F(shuffle,                   4, 11, GEN_SINCE(9, 1), UINT) \
    F(skin_shape_4,              4, 12, GEN_IEF(52), IGNORED_ADDR("skin is sharpened like all else")) \
    F(skin_shape_6,              6,  0, GEN_IEF(64), IGNORED_ADDR("skin is sharpened like all else")) \
    F(skin_shape_8,              8,  0, GEN_IEF(64), IGNORED_ADDR("skin is sharpened like all else")) \
    F(skin_shape_10,            10,  0, GEN_IEF(64), IGNORED_ADDR("skin is sharpened like all else")) \
    F(skin_shape_12,            12,  0, GEN_IEF(64), IGNORED_ADDR("skin is sharpened like all else")) \
    F(skin_shape_14,            14,  0, GEN_IEF(64), IGNORED_ADDR("skin is sharpened like all else"))

/* The part of the scaler's state at GEN_ADAPTIVE_STATE_OFFSET, which blends its filter with a bilinear one.
 * `sharpness` is the filter's share, of 255, along an axis that is `fixed`. Along any other the share adapts
 * to the derivatives of the 4 and the 8 nearest samples. */
#define GEN_FIELDS_ADAPTIVE_STATE(F) \
    F(log2_transition_8,         0,  0,  3, UINT) \
    F(log2_transition_4,         0,  4,  3, UINT) \
    F(max_derivative_8,          0,  8,  8, UINT) \
    F(max_derivative_4,          0, 16,  8, UINT) \
    F(sharpness,                 0, 24,  8, UINT) \
    F(luma_from_rgb,             1,  0,  1, UINT) \
    F(all_channels,              1,  1,  1, UINT) \
    F(fixed_y,                   1, 21,  1, UINT) \
    F(fixed_x,                   1, 22,  1, UINT)

/* The starts of the two states of sample_8x8's video analytics, which Gen8 and Gen9 have. Intel calls them
 * SAMPLER_STATE_8x8_CONVOLVE and SAMPLER_STATE_8x8_ERODE_DILATE_MINMAXFILTER. A convolution's coefficients
 * follow at gen_coefficient_offset(), and without `fine` their low bytes count as 0. A stencil's rows are
 * consecutive words, from `first_row` on. */
#define GEN_FIELDS_CONVOLVER_STATE(F) \
    F(height,                    0,  0,  4, UINT) \
    F(width,                     0,  4,  4, UINT) \
    F(shift,                     0,  8,  4, UINT) \
    F(fine,                      0, 12,  1, UINT) \
    F(height_high,               0, 16, GEN_SINCE(9, 1), UINT) \
    F(width_high,                0, 20, GEN_SINCE(9, 1), UINT)

#define GEN_FIELDS_STENCIL_STATE(F) \
    F(height,                    0,  0,  4, UINT) \
    F(width,                     0,  4,  4, UINT) \
    F(first_row,                 0, 16, 16, UINT)

/* clang-format on */

enum gen_surface_type {
    GEN_SURFTYPE_1D,
    GEN_SURFTYPE_2D,
    GEN_SURFTYPE_3D,
    GEN_SURFTYPE_CUBE,
    GEN_SURFTYPE_BUFFER,
    GEN_SURFTYPE_STRUCTURED_BUFFER,
    GEN_SURFTYPE_NULL = 7,
};

enum gen_select {
    GEN_SELECT_ZERO,
    GEN_SELECT_ONE,
    GEN_SELECT_RED = 4,
    GEN_SELECT_GREEN,
    GEN_SELECT_BLUE,
    GEN_SELECT_ALPHA,
};

enum gen_filter { GEN_FILTER_NEAREST, GEN_FILTER_LINEAR, GEN_FILTER_ANISOTROPIC };
enum gen_mip_filter { GEN_MIP_NONE, GEN_MIP_NEAREST, GEN_MIP_LINEAR = 3 };
enum gen_lod_preclamp { GEN_PRECLAMP_NONE, GEN_PRECLAMP_OPENGL = 2 };

/* Clockwise. */
enum gen_rotation { GEN_ROTATE_0, GEN_ROTATE_90, GEN_ROTATE_180, GEN_ROTATE_270 };

enum gen_address_mode {
    GEN_ADDRESS_WRAP,
    GEN_ADDRESS_MIRROR,
    GEN_ADDRESS_CLAMP,
    GEN_ADDRESS_CUBE,
    GEN_ADDRESS_BORDER,
    GEN_ADDRESS_MIRROR_ONCE,
};

GEN_STATES(GEN_DEFINE_STRUCTURE)

/* The scaler has coefficients for each phase, which is a position between two samples, in 32nds. A phase has
 * 32 bytes: 8 taps for x and y in turn, then 8 bytes each for x and y, of which the middle 4 are the taps of
 * the other channels. Gen8 stores only the phases up to 16, and mirrors them for the rest. */
enum { GEN_SCALER_PHASES = 32, GEN_SCALER_PHASE_BYTES = 32, GEN_ADAPTIVE_STATE_OFFSET = 152 * 4 };

GEN_INLINE unsigned gen_scaler_stored_phases(unsigned ver)
{
    return ver < 9 ? GEN_SCALER_PHASES / 2 + 1 : GEN_SCALER_PHASES;
}

GEN_INLINE unsigned gen_scaler_phase_offset(unsigned phase)
{
    /* The adaptive state takes the room of one phase, after those that Gen8 has. */
    unsigned place = phase < gen_scaler_stored_phases(8) ? phase : phase + 1;
    return GEN_SCALER_STATE_BYTES + place * GEN_SCALER_PHASE_BYTES;
}

GEN_INLINE unsigned gen_scaler_bytes(unsigned ver)
{
    return gen_scaler_phase_offset(gen_scaler_stored_phases(ver));
}

/* What sample_8x8 multiplies its sampler index by (media-driver, MHW_SAMPLER_STATE_AVS_INC_*). */
GEN_INLINE unsigned gen_scaler_index_bytes(unsigned ver)
{
    return ver < 9 ? 512 : 2048;
}

/* What the analytics functions multiply their sampler index by, and the sizes of their states (media-driver,
 * GetSamplerParamInfoForSamplerType in cm_hal_g9.cpp). Only a small convolver's two differ. */
enum {
    GEN_STENCIL_BYTES = 32,
    GEN_CONVOLVER_1D_BYTES = 128,
    GEN_SMALL_CONVOLVER_INDEX_BYTES = 512,
    GEN_SMALL_CONVOLVER_BYTES = 1024,
    GEN_LARGE_CONVOLVER_BYTES = 2048,
};
enum { GEN_STENCIL_ROWS_OFFSET = 2, GEN_MAX_SMALL_FILTER = 15, GEN_MAX_LARGE_FILTER = 31 };

/* Coefficients are words, in rows of 16 after 64 bytes. The columns from 16 on come 32 rows later
 * (RegisterSampler8x8 in the same file), so those of row 30 lie beyond the state. */
GEN_INLINE unsigned gen_coefficient_offset(unsigned column, unsigned row)
{
    return 64 + 32 * (row + column / 16 * 32) + 2 * (column % 16);
}

/* A buffer's element count, less one, is spread over three fields: bits 6:0 in Width, 20:7 in Height and the
 * rest in Depth (Mesa, isl/isl_surface_state.c). */
enum { GEN_BUFFER_HEIGHT_SHIFT = 7, GEN_BUFFER_DEPTH_SHIFT = 21 };
enum { GEN_BUFFER_WIDTH_MASK = 0x7f, GEN_BUFFER_HEIGHT_MASK = 0x3fff };

GEN_INLINE void gen_set_buffer_elements(struct gen_surface_state *state, uint64_t elements)
{
    uint64_t last = elements - 1;
    state->width_minus_1 = last & GEN_BUFFER_WIDTH_MASK;
    state->height_minus_1 = last >> GEN_BUFFER_HEIGHT_SHIFT & GEN_BUFFER_HEIGHT_MASK;
    state->depth_minus_1 = (uint32_t)(last >> GEN_BUFFER_DEPTH_SHIFT);
}

GEN_INLINE uint64_t gen_buffer_elements(const struct gen_surface_state *state)
{
    uint64_t last = state->width_minus_1 & GEN_BUFFER_WIDTH_MASK;
    last |= state->height_minus_1 << GEN_BUFFER_HEIGHT_SHIFT;
    last |= (uint64_t)state->depth_minus_1 << GEN_BUFFER_DEPTH_SHIFT;
    return last + 1;
}

/* Decodes an interface descriptor's Shared Local Memory Size, which is always a power of two. Gen8 counts it
 * in units of 4 KiB. From Gen9, 1 is 1 KiB and each step doubles it (Mesa, encode_slm_size() in
 * compiler/brw_compiler.h). */
GEN_INLINE uint32_t gen_local_memory_bytes(unsigned ver, uint32_t field)
{
    const uint32_t largest_shift = 22; /* keeps the result of a reserved value within 32 bits */
    if (ver < 9)
        return field * 4096;
    return field ? 512u << MIN(field, largest_shift) : 0;
}

/* The smallest encoding that gives at least `bytes`. */
GEN_INLINE uint32_t gen_local_memory_field(unsigned ver, uint32_t bytes)
{
    uint32_t field = 0;
    while (gen_local_memory_bytes(ver, field) < bytes)
        field = ver < 9 && field ? field * 2 : field + 1;
    return field;
}
