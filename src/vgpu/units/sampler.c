/* The sampler's SIMD8 and SIMD16 messages: their parameters and their replies. Surfaces have one level of
 * detail. */
#include "vgpu/units/filter.h"

#include "gen/state.h"

enum { ABSENT = 0xFF };

/* Where a message keeps its coordinates among its parameters. */
struct parameter_order {
    uint8_t coordinates[3], lod;
};

static struct parameter_order parameter_order(enum gen_sampler_type type, uint32_t ver)
{
    switch (type) {
    case GEN_SAMPLER_SAMPLE_BIAS:
    case GEN_SAMPLER_SAMPLE_LOD: return (struct parameter_order){{1, 2, 3}, 0};
    case GEN_SAMPLER_SAMPLE_GRADIENT: return (struct parameter_order){{0, 3, 6}, ABSENT};
    case GEN_SAMPLER_LOAD:
        return ver < 9 ? (struct parameter_order){{0, 2, 3}, 1} : (struct parameter_order){{0, 1, 3}, 2};
    case GEN_SAMPLER_SIZE: return (struct parameter_order){{ABSENT, ABSENT, ABSENT}, 0};
    default: return (struct parameter_order){{0, 1, 2}, ABSENT};
    }
}

static bool is_load(enum gen_sampler_type type)
{
    return type == GEN_SAMPLER_LOAD || type == GEN_SAMPLER_LOAD_LOD_ZERO;
}

static bool needs_state(enum gen_sampler_type type)
{
    return !is_load(type) && type != GEN_SAMPLER_SIZE;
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
    return (struct texel){{surface->width, has_rows ? surface->height : layers, has_rows ? layers : 0, 1}};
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
    struct parameter_order order = parameter_order(type, a->bindings->ver);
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
    if (is_load(type)) {
        struct texel_place at = texel_place(surface, lod ? UINT32_MAX : whole[0], whole[1], whole[2]);
        return texel_swizzle(surface, texel_read(surface, at, (const uint32_t[4]){0}));
    }
    return type == GEN_SAMPLER_GATHER4 ? gather(a, &input) : texel_swizzle(surface, filter_sample(&input));
}

/* The channels that the header masks leave no gap, except in Gen8's SIMD8 replies of full length. */
static void reply_slot(const struct unit_access *a, const struct texel *texel, bool is_integer, unsigned slot)
{
    const struct unit_request *r = a->request;
    unsigned step = ALIGN_UP(r->slots * r->slot_bytes, UNIT_REG_BYTES), index = 0;
    bool leaves_gaps = a->bindings->ver < 9 && r->slots == 8 && r->reply_regs >= 4;
    UNIT_FOR_EACH_BIT (channel, ~unit_header_dword(a, 2) >> 12 & 0xF) {
        unsigned at = (leaves_gaps ? channel : index++) * step;
        uint32_t value = texel->channels[channel];
        if (at + step <= r->reply_regs * UNIT_REG_BYTES)
            unit_store(a->message->reply + at + slot * r->slot_bytes, r->slot_bytes,
                       r->slot_bytes == 2 && !is_integer ? texel_to_half(value) : value);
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
