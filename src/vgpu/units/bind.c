/* Decodes RENDER_SURFACE_STATE, MEDIA_SURFACE_STATE and SAMPLER_STATE for the units. This is where a surface
 * is checked against the buffer object that holds it. Afterwards a message only has to check its coordinates
 * against the surface's size. */
#include "vgpu/units/bind.h"

#include "gen/state.h"
#include "vgpu/units/access.h"

#include <string.h>

enum { SCALER_STATE_BYTES = 2048, AUXILIARY_MODE_MASK = 7 };

static bool read_memory(const struct unit_bindings *bindings, uint64_t address, void *to, size_t bytes)
{
    const struct unit_range *range = unit_find_range(bindings, address);
    if (!range || bytes > range->size_bytes - (address - range->address))
        return false;
    memcpy(to, range->memory + (address - range->address), bytes);
    return true;
}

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
static enum unit_fault_kind fit_to_memory(struct unit_surface *surface)
{
    bool has_pairs = surface->layout.type >= GEN_CHANNEL_YUYV;
    bool is_half_pitch = surface->chroma_pitch_bytes && surface->chroma_pitch_bytes < surface->pitch_bytes;
    uint64_t rows = (uint64_t)(surface->depth - 1) * surface->layer_rows + surface->height;
    if (surface->layout.type == GEN_CHANNEL_NV12) {
        uint32_t chroma_end = MAX(surface->chroma_row, surface->v_row) + DIV_ROUND_UP(surface->height, 2);
        rows = MAX(rows, is_half_pitch ? DIV_ROUND_UP(chroma_end, 2) : chroma_end);
    }
    if (surface->pitch_bytes % gen_tile_width_bytes(surface->tiling) ||
        surface->x_bytes >= surface->pitch_bytes || rows > INT32_MAX)
        return UNIT_FAULT_SURFACE_STATE;

    uint64_t last_row = surface->y + rows - 1, room = surface->pitch_bytes - surface->x_bytes;
    uint64_t end = ALIGN_UP(last_row + 1, gen_tile_rows(surface->tiling)) * surface->pitch_bytes;
    uint32_t pixel_bytes = MAX(surface->layout.pixel_bytes, 1);
    if (end > surface->size_bytes) {
        /* The last row, or row of tiles, need not have the whole pitch. */
        uint64_t missing = ALIGN_UP(DIV_ROUND_UP(end - surface->size_bytes, gen_tile_rows(surface->tiling)),
                                    gen_tile_width_bytes(surface->tiling));
        if (is_half_pitch || missing + surface->width * MIN(pixel_bytes, 4) > room)
            return UNIT_FAULT_SURFACE_MEMORY;
        room -= missing;
    }
    surface->size_bytes = MIN(end, surface->size_bytes);
    surface->row_bytes = (uint32_t)MIN(surface->width * 4, room);
    surface->width = (uint32_t)MIN(surface->width, room / pixel_bytes & (has_pairs ? ~1u : ~0u));
    return surface->width ? UNIT_FAULT_NONE : UNIT_FAULT_SURFACE_STATE;
}

/* Both kinds of state say the same of a planar format's chroma. */
struct chroma_planes {
    uint32_t u_row, v_row;
    bool separate, half_pitch, shifted;
};

static bool place_chroma(struct chroma_planes planes, struct unit_surface *surface)
{
    if (surface->layout.type != GEN_CHANNEL_NV12)
        return true;
    surface->chroma_row = planes.u_row;
    if (planes.separate) {
        surface->v_row = planes.v_row;
        surface->chroma_pitch_bytes = surface->pitch_bytes >> planes.half_pitch;
    }
    return !planes.shifted && surface->depth == 1 && !surface->is_field &&
           !(planes.separate && (surface->x_bytes || surface->y)) &&
           !(planes.half_pitch && surface->tiling != GEN_TILING_LINEAR);
}

static enum unit_fault_kind decode_image(uint32_t ver, const struct gen_surface_state *state,
                                         struct unit_surface *surface)
{
    bool is_planar = surface->layout.type == GEN_CHANNEL_NV12, is_1d = state->type == GEN_SURFTYPE_1D;
    if (state->mip_count || state->min_lod || state->multisamples || state->first_array_element ||
        state->compressed || state->tiled_resource_mode || state->tiling == 1 ||
        (!is_planar && state->chroma_row & AUXILIARY_MODE_MASK))
        return UNIT_FAULT_SURFACE_FEATURE;
    if (is_1d && (state->height_minus_1 || state->line_stride))
        return UNIT_FAULT_SURFACE_STATE;

    surface->kind = is_1d                            ? UNIT_SURFACE_1D
                    : state->type == GEN_SURFTYPE_2D ? UNIT_SURFACE_2D
                                                     : UNIT_SURFACE_3D;
    surface->is_array = surface->kind != UNIT_SURFACE_3D && (state->array || state->depth_minus_1);
    surface->is_field = state->line_stride;
    surface->bottom_field = state->line_stride_offset;
    surface->boundary_mode = state->boundary_pixel_mode;
    surface->width = state->width_minus_1 + 1;
    surface->height = (state->height_minus_1 + 1) << state->line_stride;
    surface->depth = state->depth_minus_1 + 1;
    surface->layer_rows = state->slice_rows_div_4 ? state->slice_rows_div_4 * 4 : surface->height;

    surface->x_bytes = state->x_offset_div_4 * 4 * surface->layout.pixel_bytes;
    surface->y = state->y_offset_div_4 * 4;
    /* From Gen9 a 1D surface has no pitch and no tiles, and its layers lie a number of pixels apart. */
    if (is_1d && ver >= 9) {
        surface->pitch_bytes =
            MAX(state->slice_rows_div_4 * 4, surface->width) * MAX(surface->layout.pixel_bytes, 1);
        surface->tiling = GEN_TILING_LINEAR;
        surface->layer_rows = 1;
    }
    /* Only 16 bytes of a row are contiguous in a Y tile, and a pixel must not straddle them. */
    if (surface->tiling != GEN_TILING_LINEAR && surface->layout.pixel_bytes &&
        16 % surface->layout.pixel_bytes)
        return UNIT_FAULT_SURFACE_STATE;
    const struct chroma_planes planes = {state->chroma_row, state->v_row, state->separate_chroma,
                                         state->half_pitch_chroma, state->chroma_column || state->v_column};
    if (!place_chroma(planes, surface))
        return UNIT_FAULT_SURFACE_FEATURE;
    enum unit_fault_kind problem = fit_to_memory(surface);
    if (problem != UNIT_FAULT_SURFACE_MEMORY || !surface->is_field || surface->bottom_field)
        return problem;
    /* The frame may end with a row of the top field. */
    surface->height--;
    return fit_to_memory(surface);
}

static enum unit_fault_kind decode_surface(const struct unit_bindings *bindings, const uint32_t *dwords,
                                           struct unit_surface *surface)
{
    const struct gen_surface_state state = gen_unpack_surface_state(bindings->ver, dwords);
    const struct gen_format_layout *layout = gen_format_layout(state.format);
    if (state.type == GEN_SURFTYPE_NULL) {
        *surface = (struct unit_surface){.kind = UNIT_SURFACE_NULL};
        return UNIT_FAULT_NONE;
    }
    *surface = (struct unit_surface){
        .pitch_bytes = state.pitch_minus_1 + 1,
        .format = state.format,
        .tiling = state.tiling,
        .layout = layout ? *layout : (struct gen_format_layout){0},
        .swizzle = {state.select_red, state.select_green, state.select_blue, state.select_alpha},
    };
    if (!find_memory(bindings, state.address, surface))
        return state.address ? UNIT_FAULT_SURFACE_MEMORY : UNIT_FAULT_UNBOUND;
    if (state.type == GEN_SURFTYPE_BUFFER)
        return decode_buffer(&state, surface);
    return state.type <= GEN_SURFTYPE_3D ? decode_image(bindings->ver, &state, surface)
                                         : UNIT_FAULT_SURFACE_FEATURE;
}

static enum unit_fault_kind decode_video_surface(const struct unit_bindings *bindings, const uint32_t *dwords,
                                                 struct unit_surface *surface)
{
    const struct gen_media_surface_state state = gen_unpack_media_surface_state(bindings->ver, dwords);
    const struct gen_format_layout *layout = gen_media_format_layout(state.format);
    *surface = (struct unit_surface){
        .kind = UNIT_SURFACE_VIDEO,
        .width = state.width_minus_1 + 1,
        .height = state.height_minus_1 + 1,
        .depth = 1,
        .pitch_bytes = state.pitch_minus_1 + 1,
        .tiling = state.tiling,

        .chroma_quarters = {2 * state.chroma_siting_u,
                            4 * state.chroma_siting_v_high + state.chroma_siting_v},
        .y = state.y_offset_div_4 * 4,
    };
    if (!find_memory(bindings, state.address, surface))
        return UNIT_FAULT_UNBOUND;
    if (!layout)
        return UNIT_FAULT_SURFACE_FORMAT;
    if (state.rotation || state.mirror || state.compressed || state.line_stride || state.tiling == 1)
        return UNIT_FAULT_SURFACE_FEATURE;
    surface->layout = *layout;
    surface->x_bytes = state.x_offset_div_4 * 4 * layout->pixel_bytes;
    const struct chroma_planes planes = {state.u_row, state.v_row, !state.interleaved_chroma,
                                         state.half_pitch_chroma, state.u_column || state.v_column};
    return place_chroma(planes, surface) ? fit_to_memory(surface) : UNIT_FAULT_SURFACE_FEATURE;
}

/* Only the message tells the two kinds of state apart. They keep their addresses in different dwords, though,
 * so a state leads to memory as one kind only. */
static enum unit_fault_kind decode_any_surface(const struct unit_bindings *bindings, const uint32_t *dwords,
                                               struct unit_surface *surface)
{
    enum unit_fault_kind problem = decode_surface(bindings, dwords, surface);
    if (!problem)
        return UNIT_FAULT_NONE;
    enum unit_fault_kind video_problem = decode_video_surface(bindings, dwords, surface);
    return video_problem == UNIT_FAULT_UNBOUND ? problem : video_problem;
}

void unit_bind_surface(struct unit_bindings *bindings, unsigned index, uint64_t state_address)
{
    struct unit_surface *surface = &bindings->surfaces[index];
    uint32_t dwords[GEN_SURFACE_STATE_BYTES / 4];
    enum unit_fault_kind problem = read_memory(bindings, state_address, dwords, sizeof dwords)
                                       ? decode_any_surface(bindings, dwords, surface)
                                       : UNIT_FAULT_UNBOUND;
    if (problem)
        *surface = (struct unit_surface){.problem = problem};
}

void unit_unbind_surface(struct unit_bindings *bindings, unsigned index)
{
    bindings->surfaces[index] = (struct unit_surface){.problem = UNIT_FAULT_UNBOUND};
}

static bool decode_sampler(const struct unit_bindings *bindings, const uint32_t *dwords,
                           uint64_t dynamic_base, struct unit_sampler *sampler)
{
    const struct gen_sampler_state state = gen_unpack_sampler_state(bindings->ver, dwords);
    const uint32_t modes[] = {state.address_x, state.address_y, state.address_z};
    bool valid = !state.disable && !state.chroma_key && state.mag_filter <= GEN_FILTER_ANISOTROPIC;
    sampler->linear = state.mag_filter != GEN_FILTER_NEAREST;
    sampler->normalized = !state.unnormalized;
    for (size_t axis = 0; axis < ARRAY_SIZE(modes); axis++) {
        bool needs_normalized = modes[axis] != GEN_ADDRESS_BORDER && modes[axis] != GEN_ADDRESS_CLAMP;
        sampler->address_modes[axis] =
            needs_normalized && state.unnormalized ? GEN_ADDRESS_CLAMP : modes[axis];
        valid &= modes[axis] <= GEN_ADDRESS_MIRROR_ONCE;
        if (modes[axis] == GEN_ADDRESS_BORDER)
            valid &=
                !state.border_color_8_bit && read_memory(bindings, dynamic_base + state.border_color_offset,
                                                         sampler->border, sizeof sampler->border);
    }
    return valid;
}

void unit_bind_samplers(struct unit_bindings *bindings, uint64_t table_address, uint64_t dynamic_base)
{
    for (unsigned i = 0; i < UNIT_SAMPLER_COUNT; i++) {
        struct unit_sampler *sampler = &bindings->samplers[i];
        uint32_t dwords[GEN_SAMPLER_STATE_BYTES / 4];
        *sampler = (struct unit_sampler){.scaler_address = table_address + i * SCALER_STATE_BYTES};
        sampler->valid = read_memory(bindings, table_address + i * sizeof dwords, dwords, sizeof dwords) &&
                         decode_sampler(bindings, dwords, dynamic_base, sampler);
    }
}
