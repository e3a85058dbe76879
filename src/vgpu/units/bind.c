/* Decodes RENDER_SURFACE_STATE and MEDIA_SURFACE_STATE for the units. This is where a surface
 * is checked against the buffer object that holds it. Afterwards a message only has to check its coordinates
 * against the surface's size. */
#include "vgpu/units/bind.h"

#include "gen/message.h"
#include "gen/state.h"
#include "vgpu/units/access.h"
#include "vgpu/units/mipmap.h"

#include <string.h>

enum { AUXILIARY_MODE_MASK = 7, TILING_W = 1, BOUNDARY_RESERVED = 1, GEN9_1D_ALIGNMENT = 64 };

bool unit_read_state(const struct unit_bindings *bindings, uint64_t address, void *to, size_t bytes)
{
    const struct unit_range *range = unit_find_range(bindings, address);
    if (!range || bytes > range->size_bytes - (address - range->address))
        return false;
    memcpy(to, range->memory + (address - range->address), bytes);
    return true;
}

static enum unit_fault_kind refuse(struct unit_surface *surface, struct gen_refusal refusal)
{
    surface->refusal = refusal;
    return UNIT_FAULT_SURFACE_REFUSED;
}

/* For a field of `state`, whose layout is NAME. */
#define REFUSE(NAME, field) refuse(surface, GEN_REFUSE_VALUE(NAME, field, state->field))

/* Sets the base, and the size to all the mapped memory that follows it. */
static bool find_memory(const struct unit_bindings *bindings, uint64_t address, struct unit_surface *surface)
{
    const struct unit_range *range = unit_find_range(bindings, address);
    if (!range)
        return false;
    surface->base = range->memory + (address - range->address);
    surface->size_bytes = unit_mapped_bytes(range, address);
    surface->range = (uint32_t)(range - bindings->ranges);
    surface->writable = range->writable;
    return true;
}

static enum unit_fault_kind decode_buffer(const struct gen_surface_state *state, struct unit_surface *surface)
{
    uint64_t elements = gen_buffer_elements(state), bytes = elements * surface->pitch_bytes;
    if (state->format == GEN_FORMAT_RAW) /* it is whole dwords; `width` keeps what the state said */
        bytes = ALIGN_UP(bytes, 4);
    if (surface->layout.pixel_bytes > surface->pitch_bytes || surface->layout.type >= GEN_CHANNEL_YUYV)
        surface->layout = (struct gen_format_layout){0};
    if (state->chroma_row & AUXILIARY_MODE_MASK)
        return UNIT_FAULT_SURFACE_AUXILIARY;
    if (bytes > surface->size_bytes)
        return UNIT_FAULT_SURFACE_MEMORY;
    surface->kind = UNIT_SURFACE_BUFFER;
    surface->tiling = GEN_TILING_LINEAR;
    surface->size_bytes = bytes;
    surface->width = (uint32_t)MIN(elements, UINT32_MAX);
    surface->height = surface->depth = 1;
    return UNIT_FAULT_NONE;
}

/* The state's width counts pixels for some messages and dwords for others, and the state does not say which
 * will come. The narrower reading must fit the memory; the wider one is cut to what does. */
static enum unit_fault_kind fit_rows(struct unit_surface *surface)
{
    bool has_pairs = surface->layout.type >= GEN_CHANNEL_YUYV;
    bool is_half_pitch = surface->chroma_pitch_bytes && surface->chroma_pitch_bytes < surface->pitch_bytes;
    uint32_t pixel_bytes = MAX(surface->layout.pixel_bytes, 1), first_pixel_byte = surface->x * pixel_bytes;
    uint64_t rows = (uint64_t)(surface->depth - 1) * surface->layer_rows + surface->height;
    if (surface->layout.type == GEN_CHANNEL_NV12) {
        uint32_t chroma_end = MAX(surface->chroma_row, surface->v_row) + DIV_ROUND_UP(surface->height, 2);
        rows = MAX(rows, is_half_pitch ? DIV_ROUND_UP(chroma_end, 2) : chroma_end);
    }
    if (surface->pitch_bytes % gen_tile_width_bytes(surface->tiling) || rows > INT32_MAX)
        return UNIT_FAULT_SURFACE_STATE;

    uint64_t last_row = surface->y + rows - 1, row_end = surface->pitch_bytes;
    uint64_t end = ALIGN_UP(last_row + 1, gen_tile_rows(surface->tiling)) * surface->pitch_bytes;
    if (end > surface->size_bytes) {
        /* The last row, or row of tiles, need not have the whole pitch. */
        uint64_t missing = ALIGN_UP(DIV_ROUND_UP(end - surface->size_bytes, gen_tile_rows(surface->tiling)),
                                    gen_tile_width_bytes(surface->tiling));
        if (is_half_pitch ||
            missing + (uint64_t)(surface->x + surface->width) * MIN(pixel_bytes, 4) > row_end)
            return UNIT_FAULT_SURFACE_MEMORY;
        row_end -= missing;
    }
    uint64_t block_room = row_end - MIN(surface->x_bytes, row_end);
    uint64_t pixel_room = row_end - MIN(first_pixel_byte, row_end);
    surface->size_bytes = MIN(end, surface->size_bytes);
    surface->row_bytes = (uint32_t)MIN(surface->width * 4, block_room);
    surface->width = (uint32_t)MIN(surface->width, pixel_room / pixel_bytes & (has_pairs ? ~1u : ~0u));
    return surface->width ? UNIT_FAULT_NONE : UNIT_FAULT_SURFACE_STATE;
}

static enum unit_fault_kind fit_to_memory(struct unit_surface *surface)
{
    enum unit_fault_kind problem = fit_rows(surface);
    if (problem != UNIT_FAULT_SURFACE_MEMORY || !surface->is_field || surface->bottom_field)
        return problem;
    /* The frame may end with a row of the top field. */
    surface->height--;
    return fit_rows(surface);
}

/* The bytes from the base to the end of a mip level, or UINT64_MAX if it is wider than the pitch. */
static uint64_t level_end(const struct unit_surface *surface, unsigned level)
{
    struct mip_size size = mip_size(surface, level);
    uint32_t rightmost_layer = MIN(size.depth, 1u << level) - 1;
    uint32_t row_end =
        (mip_origin(surface, level, rightmost_layer).x + size.width) * MAX(surface->layout.pixel_bytes, 1);
    uint32_t last_row = mip_origin(surface, level, size.depth - 1).y + size.rows - 1;
    if (row_end > surface->pitch_bytes)
        return UINT64_MAX;
    return gen_tiled_offset(surface->tiling, surface->pitch_bytes, row_end - 1, last_row) + 1;
}

/* To start at a later level, Intel's OpenCL driver raises `min_lod` and leaves `mip_count` as it is
 * (compute-runtime, setImageArg() in image.inl). So only the levels up to the larger of the two must exist.
 */
static enum unit_fault_kind fit_levels(const struct gen_surface_state *state, uint64_t available_bytes,
                                       struct unit_surface *surface)
{
    if (surface->width != state->width_minus_1 + 1)
        return UNIT_FAULT_SURFACE_STATE;
    for (unsigned level = 1; level <= state->min_lod + state->mip_count; level++) {
        uint64_t end = level_end(surface, level);
        if (end > available_bytes)
            return level > MAX(state->min_lod, state->mip_count) ? UNIT_FAULT_NONE
                                                                 : UNIT_FAULT_SURFACE_MEMORY;
        surface->size_bytes = MAX(surface->size_bytes, end);
        surface->last_level = level;
    }
    return UNIT_FAULT_NONE;
}

/* Both kinds of state say the same of a planar format's chroma. */
struct chroma_planes {
    uint32_t u_row, v_row;
    bool separate, half_pitch;
};

/* False for separate planes that have an X or Y offset, or half the pitch of a tiled surface. */
static bool place_chroma(struct chroma_planes planes, struct unit_surface *surface)
{
    surface->chroma_row = planes.u_row;
    if (!planes.separate)
        return true;
    surface->v_row = planes.v_row;
    surface->chroma_pitch_bytes = surface->pitch_bytes >> planes.half_pitch;
    return !surface->x && !surface->y && !(planes.half_pitch && surface->tiling != GEN_TILING_LINEAR);
}

static enum unit_fault_kind decode_planes(uint32_t ver, const struct gen_surface_state *state,
                                          struct unit_surface *surface)
{
    if (surface->layout.type != GEN_CHANNEL_NV12)
        return state->chroma_row & AUXILIARY_MODE_MASK ? UNIT_FAULT_SURFACE_AUXILIARY : UNIT_FAULT_NONE;
    if (state->chroma_column)
        return REFUSE(SURFACE_STATE, chroma_column);
    if (state->separate_chroma && state->v_column)
        return REFUSE(SURFACE_STATE, v_column);
    /* Before Gen11 separate planes always have half the pitch (BDW PRM vol. 5, "YUV 4:2:0 Format Memory
     * Organization"). */
    const struct chroma_planes planes = {state->chroma_row, state->v_row, state->separate_chroma,
                                         ver < 11 || state->half_pitch_chroma};
    return place_chroma(planes, surface) ? UNIT_FAULT_NONE : REFUSE(SURFACE_STATE, separate_chroma);
}

static bool is_mipmapped(const struct gen_surface_state *state)
{
    return state->mip_count || state->min_lod;
}

/* An alignment of 4, 8 or 16 pixels is stored as 1, 2 or 3. Drivers leave the reserved 0 where it makes no
 * difference. */
static uint8_t alignment_pixels(uint32_t field)
{
    return 2u << MAX(field, 1);
}

/* Where the layers and the mip levels lie. */
static void arrange_layers(uint32_t ver, const struct gen_surface_state *state, struct unit_surface *surface)
{
    uint32_t qpitch = state->slice_rows_div_4 * 4;
    surface->first_level = state->min_lod;
    surface->base_half_levels = state->base_mip_level;
    surface->level_alignment[0] = alignment_pixels(state->horizontal_alignment);
    surface->level_alignment[1] = alignment_pixels(state->vertical_alignment);
    surface->layer_rows = qpitch ? qpitch : surface->height;
    if (surface->kind == UNIT_SURFACE_3D && ver < 9) {
        /* Gen8 ignores the QPitch of a 3D surface (get_qpitch() in Mesa's isl_surface_state.c). */
        surface->mip_layout = UNIT_MIP_GEN8_3D;
        surface->layer_rows = ALIGN_UP(surface->height, surface->level_alignment[1]);
    } else if (surface->kind == UNIT_SURFACE_1D && ver >= 9) {
        /* It has no pitch and no tiles, and QPitch counts pixels. A layer is taken as one row. */
        unsigned last = state->min_lod + state->mip_count;
        surface->mip_layout = UNIT_MIP_GEN9_1D;
        surface->level_alignment[0] = GEN9_1D_ALIGNMENT;
        uint32_t all_levels = mip_origin(surface, last, 0).x + mip_size(surface, last).width;
        uint32_t layer_pixels = surface->depth > 1 ? MAX(qpitch, surface->width) : MAX(qpitch, all_levels);
        surface->pitch_bytes = layer_pixels * MAX(surface->layout.pixel_bytes, 1);
        surface->tiling = GEN_TILING_LINEAR;
        surface->layer_rows = 1;
    }
}

static enum unit_fault_kind check_image(const struct gen_surface_state *state, struct unit_surface *surface)
{
    bool is_yuv = surface->layout.type >= GEN_CHANNEL_YUYV;
    bool has_origin = state->x_offset_div_4 || state->y_offset_div_4;
    if (state->type > GEN_SURFTYPE_3D)
        return REFUSE(SURFACE_STATE, type);
    if (state->tiling == TILING_W)
        return REFUSE(SURFACE_STATE, tiling);
    if (state->boundary_pixel_mode == BOUNDARY_RESERVED)
        return REFUSE(SURFACE_STATE, boundary_pixel_mode);
    if (is_yuv && state->depth_minus_1)
        return REFUSE(SURFACE_STATE, depth_minus_1);
    if (is_mipmapped(state) && (is_yuv || has_origin || state->line_stride))
        return state->mip_count ? REFUSE(SURFACE_STATE, mip_count) : REFUSE(SURFACE_STATE, min_lod);
    if (state->type == GEN_SURFTYPE_1D && (state->height_minus_1 || state->line_stride))
        return UNIT_FAULT_SURFACE_STATE;
    return UNIT_FAULT_NONE;
}

static enum unit_fault_kind decode_image(uint32_t ver, const struct gen_surface_state *state,
                                         struct unit_surface *surface)
{
    const uint64_t available_bytes = surface->size_bytes;
    enum unit_fault_kind problem = check_image(state, surface);
    if (problem)
        return problem;

    surface->kind = state->type == GEN_SURFTYPE_1D   ? UNIT_SURFACE_1D
                    : state->type == GEN_SURFTYPE_2D ? UNIT_SURFACE_2D
                                                     : UNIT_SURFACE_3D;
    surface->is_array = surface->kind != UNIT_SURFACE_3D && (state->array || state->depth_minus_1);
    surface->is_field = state->line_stride;
    surface->bottom_field = state->line_stride_offset;
    surface->boundary_mode = state->boundary_pixel_mode;
    surface->rotation = state->rotation;
    surface->width = state->width_minus_1 + 1;
    surface->height = (state->height_minus_1 + 1) << state->line_stride;
    surface->depth = state->depth_minus_1 + 1;
    surface->x = state->x_offset_div_4 * 4;
    surface->x_bytes = surface->x * 4; /* BXT PRM vol. 2c, "X Offset" */
    surface->y = state->y_offset_div_4 * 4;
    arrange_layers(ver, state, surface);

    /* Only 16 bytes of a row are contiguous in a Y tile, and a pixel must not straddle them. */
    if (surface->tiling != GEN_TILING_LINEAR && surface->layout.pixel_bytes &&
        16 % surface->layout.pixel_bytes)
        return UNIT_FAULT_SURFACE_STATE;
    if ((problem = decode_planes(ver, state, surface)) || (problem = fit_to_memory(surface)))
        return problem;
    return is_mipmapped(state) ? fit_levels(state, available_bytes, surface) : UNIT_FAULT_NONE;
}

/* The rules that only a strict batch is held to. */
static enum unit_fault_kind check_placement(const struct unit_bindings *bindings,
                                            const struct unit_surface *surface)
{
    /* BXT PRM vol. 2c, RENDER_SURFACE_STATE, "Tile Mode". */
    if (surface->tiling != GEN_TILING_LINEAR && bindings->ranges[surface->range].is_snooped)
        return UNIT_FAULT_SURFACE_SNOOPED;
    bool suits_sampler = gen_allows_planar_size(bindings->ver, surface->width, surface->height) &&
                         surface->chroma_row % GEN_PLANAR_ROW_ALIGNMENT == 0;
    return surface->layout.type != GEN_CHANNEL_NV12 || suits_sampler ? UNIT_FAULT_NONE
                                                                     : UNIT_FAULT_SURFACE_PLANAR;
}

static enum unit_fault_kind decode_surface(const struct unit_bindings *bindings, const uint32_t *dwords,
                                           struct unit_surface *surface)
{
    const struct gen_surface_state state = gen_unpack_surface_state(bindings->ver, dwords);
    const struct gen_format_layout *layout = gen_format_layout(state.format);
    /* A null surface has no other field (BXT PRM vol. 2c, "Surface Type"). */
    if (state.type == GEN_SURFTYPE_NULL) {
        *surface = (struct unit_surface){.kind = UNIT_SURFACE_NULL};
        return UNIT_FAULT_NONE;
    }
    *surface = (struct unit_surface){
        .pitch_bytes = state.pitch_minus_1 + 1,
        .format = state.format,
        .tiling = state.tiling,
        .layout = layout ? *layout : (struct gen_format_layout){0},
        .refuses_blocks = bindings->is_strict && state.type == GEN_SURFTYPE_2D &&
                          !gen_allows_media_blocks(state.pitch_minus_1 + 1, state.address),
        .swizzle = {state.select_red, state.select_green, state.select_blue, state.select_alpha},
        .refusal = gen_check_surface_state(bindings->ver, dwords),
    };
    if (!find_memory(bindings, state.address, surface))
        return state.address ? UNIT_FAULT_SURFACE_MEMORY : UNIT_FAULT_UNBOUND;
    if (surface->refusal.kind)
        return UNIT_FAULT_SURFACE_REFUSED;
    if (state.type == GEN_SURFTYPE_BUFFER)
        return decode_buffer(&state, surface);
    enum unit_fault_kind problem = decode_image(bindings->ver, &state, surface);
    return problem || !bindings->is_strict ? problem : check_placement(bindings, surface);
}

static enum unit_fault_kind decode_video_image(const struct gen_media_surface_state *state,
                                               struct unit_surface *surface)
{
    const struct gen_format_layout *layout = gen_media_format_layout(state->format);
    if (!layout)
        return REFUSE(MEDIA_SURFACE_STATE, format);
    if (state->tiling == TILING_W)
        return REFUSE(MEDIA_SURFACE_STATE, tiling);
    surface->layout = *layout;
    surface->format = state->format;
    if (state->format == GEN_MEDIA_Y1_UNORM) {
        if (surface->width % 32)
            return REFUSE(MEDIA_SURFACE_STATE, width_minus_1);
        surface->width /= 8; /* the units take a bitmap as bytes */
    }
    if (layout->type != GEN_CHANNEL_NV12) {
        bool splits_pairs = layout->type == GEN_CHANNEL_YUYV && state->u_column % 2;
        surface->x += state->u_column;
        surface->y += state->u_row;
        return splits_pairs ? REFUSE(MEDIA_SURFACE_STATE, u_column) : fit_to_memory(surface);
    }
    if (state->u_column)
        return REFUSE(MEDIA_SURFACE_STATE, u_column);
    if (!state->interleaved_chroma && state->v_column)
        return REFUSE(MEDIA_SURFACE_STATE, v_column);
    const struct chroma_planes planes = {state->u_row, state->v_row, !state->interleaved_chroma,
                                         state->half_pitch_chroma};
    return place_chroma(planes, surface) ? fit_to_memory(surface)
                                         : REFUSE(MEDIA_SURFACE_STATE, interleaved_chroma);
}

static enum unit_fault_kind decode_video_surface(const struct unit_bindings *bindings, const uint32_t *dwords,
                                                 struct unit_surface *surface)
{
    const struct gen_media_surface_state state = gen_unpack_media_surface_state(bindings->ver, dwords);
    *surface = (struct unit_surface){
        .kind = UNIT_SURFACE_VIDEO,
        .width = state.width_minus_1 + 1,
        .height = (state.height_minus_1 + 1) << state.line_stride,
        .depth = 1,
        .pitch_bytes = state.pitch_minus_1 + 1,
        .tiling = state.tiling,
        .is_field = state.line_stride,
        .bottom_field = state.line_stride_offset,
        .chroma_quarters = {2 * state.chroma_siting_u,
                            4 * state.chroma_siting_v_high + state.chroma_siting_v},
        .x = state.x_offset_div_4 * 4,
        .y = state.y_offset_div_4 * 4,
        .rotation = state.rotation,
        .mirrors = state.mirror,
        .refusal = gen_check_media_surface_state(bindings->ver, dwords),
    };
    if (!find_memory(bindings, state.address, surface))
        return UNIT_FAULT_UNBOUND;
    return surface->refusal.kind ? UNIT_FAULT_SURFACE_REFUSED : decode_video_image(&state, surface);
}

/* Only the message tells the two kinds of state apart. They keep their addresses in different dwords, though,
 * so a state leads to memory as one kind only. */
static enum unit_fault_kind decode_any_surface(const struct unit_bindings *bindings, const uint32_t *dwords,
                                               struct unit_surface *surface)
{
    enum unit_fault_kind problem = decode_surface(bindings, dwords, surface);
    if (!problem)
        return UNIT_FAULT_NONE;
    struct unit_surface video;
    enum unit_fault_kind video_problem = decode_video_surface(bindings, dwords, &video);
    if (video_problem == UNIT_FAULT_UNBOUND)
        return problem;
    *surface = video;
    return video_problem;
}

void unit_bind_surface(struct unit_bindings *bindings, unsigned index, uint64_t state_address)
{
    struct unit_surface *surface = &bindings->surfaces[index];
    uint32_t dwords[GEN_SURFACE_STATE_BYTES / 4];
    enum unit_fault_kind problem = unit_read_state(bindings, state_address, dwords, sizeof dwords)
                                       ? decode_any_surface(bindings, dwords, surface)
                                       : UNIT_FAULT_UNBOUND;
    if (problem)
        *surface = (struct unit_surface){.problem = problem, .refusal = surface->refusal};
}

void unit_unbind_surface(struct unit_bindings *bindings, unsigned index)
{
    bindings->surfaces[index] = (struct unit_surface){.problem = UNIT_FAULT_UNBOUND};
}
