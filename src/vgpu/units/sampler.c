/* The sampler's SIMD8 and SIMD16 messages: sample, ld, gather4 and resinfo. This file reads each lane's
 * parameters and writes its reply; sampler_filter.c does the filtering. Surfaces have only one level of
 * detail, so there is no mipmap selection. */
#include "vgpu/units/sampler.h"

#include "gen/state.h"
#include "vgpu/units/sampler_filter.h"

static bool needs_state(enum gen_sampler_type type)
{
    return !sampler_is_load(type) && type != GEN_SAMPLER_SIZE;
}

static uint32_t parameter(const struct unit_access *a, unsigned index, unsigned slot)
{
    const struct unit_request *r = a->request;
    if (index >= r->parameters)
        return 0;
    unsigned step = ALIGN_UP(r->slots * r->element_bytes, UNIT_REG_BYTES);
    uint32_t value =
        (uint32_t)unit_load(unit_data(a) + index * step + slot * r->element_bytes, r->element_bytes);
    if (r->element_bytes == 4)
        return value;
    return needs_state(r->function) ? texel_from_half(value) : (uint32_t)(int16_t)value;
}

/* Dword 2 of the header has signed 4-bit texel offsets: u in bits 11:8, v in 7:4 and r in 3:0. */
static int32_t header_offset(const struct unit_access *a, unsigned axis)
{
    return (int32_t)(unit_header_dword(a, 2) << (20 + 4 * axis)) >> 28;
}

static struct texel size_of(const struct unit_surface *surface, uint32_t lod)
{
    bool has_rows = surface->kind == UNIT_SURFACE_2D || surface->kind == UNIT_SURFACE_3D;
    uint32_t layers = surface->is_array || surface->kind == UNIT_SURFACE_3D ? surface->depth : 0;
    if (lod || surface->kind == UNIT_SURFACE_NULL)
        return (struct texel){{0, 0, 0, surface->kind != UNIT_SURFACE_NULL}};
    return (struct texel){
        {surface->width, has_rows ? texel_rows(surface) : layers, has_rows ? layers : 0, 1}};
}

static struct texel gather(const struct unit_access *a, const struct filter_input *input)
{
    enum gen_select select = input->surface->swizzle[unit_header_dword(a, 2) >> 16 & 3];
    uint32_t constant = select == GEN_SELECT_ONE ? texel_one(input->surface) : 0;
    return select >= GEN_SELECT_RED ? filter_gather(input, select & 3)
                                    : (struct texel){{constant, constant, constant, constant}};
}

static struct texel sample_slot(const struct unit_access *a, const struct unit_surface *surface,
                                unsigned slot)
{
    enum gen_sampler_type type = a->request->function;
    struct sampler_order order = sampler_order(type, a->bindings->ver);
    uint32_t lod = parameter(a, order.lod, slot), whole[3];
    if (type == GEN_SAMPLER_SIZE || surface->kind == UNIT_SURFACE_NULL)
        return size_of(surface, lod);

    struct filter_input input = {.surface = surface, .sampler = &a->bindings->samplers[a->request->sampler]};
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t bits = parameter(a, order.coordinates[axis], slot);
        input.offsets[axis] = header_offset(a, axis);
        input.coordinates[axis] = texel_float(bits);
        whole[axis] = bits + (uint32_t)input.offsets[axis];
    }
    if (sampler_is_load(type)) {
        struct texel_place at = texel_place(surface, lod ? UINT32_MAX : whole[0], whole[1], whole[2]);
        return texel_swizzle(surface, texel_read(surface, at, (const uint32_t[4]){0}));
    }
    return type == GEN_SAMPLER_GATHER4 ? gather(a, &input) : texel_swizzle(surface, filter_sample(&input));
}

static void reply_slot(const struct unit_access *a, const struct texel *texel, bool is_integer, unsigned slot)
{
    unsigned bytes = a->request->slot_bytes;
    for (unsigned channel = 0; channel < 4; channel++) {
        int start = sampler_reply_byte(a->request, a->bindings->ver, unit_header_dword(a, 2), channel);
        uint32_t value = texel->channels[channel];
        if (start >= 0)
            unit_store(a->message->reply + start + slot * bytes, bytes,
                       bytes == 2 && !is_integer ? texel_to_half(value) : value);
    }
}

bool unit_sampler(const struct unit_access *a)
{
    const struct unit_request *r = a->request;
    bool is_query = r->function == GEN_SAMPLER_SIZE;
    const struct unit_surface *surface =
        is_query ? unit_open_surface(a, UNIT_TYPED_KINDS) : texel_open_surface(a);
    if (!surface)
        return false;
    if (needs_state(r->function) && surface->kind == UNIT_SURFACE_BUFFER)
        return unit_fail(a->fault, UNIT_FAULT_SURFACE_KIND, r->binding);
    if (needs_state(r->function) && !a->bindings->samplers[r->sampler].valid)
        return unit_fail(a->fault, UNIT_FAULT_SAMPLER_STATE, r->sampler);
    UNIT_FOR_EACH_BIT (slot, a->message->lane_mask & low_bits(r->slots)) {
        struct texel texel = sample_slot(a, surface, slot);
        reply_slot(a, &texel, is_query || texel_is_integer(surface), slot);
    }
    return true;
}
