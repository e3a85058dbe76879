/* The layouts of the indirect state: the structures in the heaps that commands point to, which describe
 * kernels, surfaces and samplers. packing.h explains the notation. For each row `name` of GEN_STATES there
 * are
 *
 *     struct gen_name, GEN_NAME_BYTES
 *     void gen_pack_name(ver, out, &fields)
 *     struct gen_name gen_unpack_name(ver, dw)
 *
 * Intel's names are INTERFACE_DESCRIPTOR_DATA, RENDER_SURFACE_STATE, MEDIA_SURFACE_STATE and SAMPLER_STATE.
 * BXT PRM vol. 2c describes their Gen9 forms under those names; for other generations see Mesa's genxml and
 * media-driver's mhw_state_heap_hwcmd_g*_X.h. */
#pragma once

#include "gen/packing.h"

/* clang-format off */

/* name, NAME, dwords */
#define GEN_STATES(S) \
    S(descriptor,          INTERFACE_DESCRIPTOR,  8) \
    S(surface_state,       SURFACE_STATE,        16) \
    S(media_surface_state, MEDIA_SURFACE_STATE,   8) \
    S(sampler_state,       SAMPLER_STATE,         4)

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
 * `select_` fields are the Shader Channel Selects (enum gen_select). */
#define GEN_FIELDS_SURFACE_STATE(F) \
    F(boundary_pixel_mode,       0,  6,  2, UINT) \
    F(render_cache_read_write,   0,  8,  1, UINT) \
    F(no_sampler_l2_bypass,      0,  9,  1, UINT) \
    F(line_stride_offset,        0, 10,  1, UINT) \
    F(line_stride,               0, 11,  1, UINT) \
    F(tiling,                    0, 12,  2, UINT) \
    F(horizontal_alignment,      0, 14,  2, UINT) \
    F(vertical_alignment,        0, 16,  2, UINT) \
    F(format,                    0, 18,  9, UINT) \
    F(array,                     0, 28,  1, UINT) \
    F(type,                      0, 29,  3, UINT) \
    F(slice_rows_div_4,          1,  0, 15, UINT) \
    F(base_mip_level,            1, 19,  5, UINT) \
    F(mocs,                      1, 24,  7, UINT) \
    F(width_minus_1,             2,  0, 14, UINT) \
    F(height_minus_1,            2, 16, 14, UINT) \
    F(pitch_minus_1,             3,  0, 18, UINT) \
    F(depth_minus_1,             3, 21, 11, UINT) \
    F(multisamples,              4,  3,  3, UINT) \
    F(view_extent,               4,  7, 11, UINT) \
    F(first_array_element,       4, 18, 11, UINT) \
    F(mip_count,                 5,  0,  4, UINT) \
    F(min_lod,                   5,  4,  4, UINT) \
    F(mip_tail_start,            5,  8, GEN_SINCE(9, 4), UINT) \
    F(coherent,                  5, 14,  1, UINT) \
    F(tiled_resource_mode,       5, 18, GEN_SINCE(9, 2), UINT) \
    F(y_offset_div_4,            5, 21,  3, UINT) \
    F(x_offset_div_4,            5, 25,  7, UINT) \
    F(chroma_row,                6,  0, 14, UINT) /* of a planar format; else the auxiliary surface */ \
    F(chroma_column,             6, 16, 14, UINT) \
    F(half_pitch_chroma,         6, 30, GEN_SINCE(9, 1), UINT) \
    F(separate_chroma,           6, 31,  1, UINT) \
    F(select_alpha,              7, 16,  3, UINT) \
    F(select_blue,               7, 19,  3, UINT) \
    F(select_green,              7, 22,  3, UINT) \
    F(select_red,                7, 25,  3, UINT) \
    F(compressed,                7, 30, GEN_SINCE(9, 1), UINT) \
    F(address,                   8,  0, 48, ADDR) \
    F(v_row,                    11,  0, GEN_SINCE(9, 14), UINT) \
    F(v_column,                 11, 16, GEN_SINCE(9, 14), UINT)

/* What a binding table entry points to in place of a surface state, for the adaptive video scaler
 * (sample_8x8) and for motion estimation. */
#define GEN_FIELDS_MEDIA_SURFACE_STATE(F) \
    F(y_offset_div_4,            0, 16, GEN_SINCE(9, 4), UINT) \
    F(x_offset_div_4,            0, 20, GEN_SINCE(9, 7), UINT) \
    F(rotation,                  0, 30, GEN_SINCE(9, 2), UINT) \
    F(chroma_siting_v,           1,  0,  2, UINT) \
    F(picture_structure,         1,  2,  2, UINT) \
    F(width_minus_1,             1,  4, 14, UINT) \
    F(height_minus_1,            1, 18, 14, UINT) \
    F(tiling,                    2,  0,  2, UINT) \
    F(half_pitch_chroma,         2,  2,  1, UINT) \
    F(pitch_minus_1,             2,  3, 18, UINT) \
    F(mirror,                    2, 21,  1, UINT) \
    F(compressed,                2, 22, GEN_SINCE(9, 1), UINT) \
    F(chroma_siting_v_high,      2, 24, GEN_SINCE(9, 1), UINT) \
    F(chroma_siting_u,           2, 25, GEN_SINCE(9, 1), UINT) \
    F(interleaved_chroma,        2, 26,  1, UINT) \
    F(format,                    2, 27,  5, UINT) \
    F(u_row,                     3,  0, 14, UINT) \
    F(u_column,                  3, 16, 14, UINT) \
    F(v_row,                     4,  0, 15, UINT) \
    F(v_column,                  4, 16, 14, UINT) \
    F(mocs,                      5,  0,  7, UINT) \
    F(line_stride_offset,        5, 30,  1, UINT) \
    F(line_stride,               5, 31,  1, UINT) \
    F(address,                   6,  0, 48, ADDR)

/* `border_color_offset` leads from the dynamic state base to four floats or integers. The `address_` fields
 * of the three axes are Texture Coordinate Modes (enum gen_address_mode). */
#define GEN_FIELDS_SAMPLER_STATE(F) \
    F(lod_bias,                  0,  1, 13, SINT) \
    F(min_filter,                0, 14,  3, UINT) \
    F(mag_filter,                0, 17,  3, UINT) \
    F(mip_filter,                0, 20,  2, UINT) \
    F(lod_preclamp,              0, 27,  2, UINT) \
    F(border_color_8_bit,        0, 29,  1, UINT) \
    F(disable,                   0, 31,  1, UINT) \
    F(chroma_key,                1,  7,  1, UINT) \
    F(max_lod,                   1,  8, 12, UINT) \
    F(min_lod,                   1, 20, 12, UINT) \
    F(border_color_offset,       2,  6, 18, ADDR) \
    F(address_z,                 3,  0,  3, UINT) \
    F(address_y,                 3,  3,  3, UINT) \
    F(address_x,                 3,  6,  3, UINT) \
    F(unnormalized,              3, 10,  1, UINT) \
    F(address_rounding,          3, 13,  6, UINT) \
    F(max_anisotropy,            3, 19,  3, UINT)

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

enum gen_address_mode {
    GEN_ADDRESS_WRAP,
    GEN_ADDRESS_MIRROR,
    GEN_ADDRESS_CLAMP,
    GEN_ADDRESS_CUBE,
    GEN_ADDRESS_BORDER,
    GEN_ADDRESS_MIRROR_ONCE,
};

GEN_STATES(GEN_DEFINE_STRUCTURE)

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
