/* The sampler's SIMD8 and SIMD16 messages: sample, ld, gather4 and resinfo. This file reads each lane's
 * parameters and writes its reply; sampler_lod.c chooses the mip levels, and sampler_filter.c does the
 * filtering. */
#include "vgpu/units/sampler.h"

#include "gen/state.h"
#include "vgpu/units/sampler_filter.h"

/* One message. `sampler` is NULL if it needs none. */
struct sampling {
    const struct unit_access *access;
    struct gen_sampler_header header;
    const struct unit_surface *surface;
    const struct unit_sampler *sampler;
    enum gen_sampler_type type;
    struct sampler_order order;
};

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

static float float_parameter(const struct sampling *s, unsigned index, unsigned slot)
{
    return texel_float(parameter(s->access, index, slot));
}

static struct texel size_of(const struct unit_surface *surface, uint32_t lod)
{
    uint32_t level = mip_level(surface, lod), levels = surface->last_level - surface->first_level + 1;
    if (level > surface->last_level)
        return (struct texel){{0, 0, 0, levels}};
    struct mip_size size = mip_size(surface, level);
    bool has_rows = mip_dimensions(surface) > 1;
    uint32_t layers = surface->is_array || surface->kind == UNIT_SURFACE_3D ? size.depth : 0;
    return (struct texel){{size.width, has_rows ? size.rows : layers, has_rows ? layers : 0, levels}};
}

static struct texel load(const struct sampling *s, unsigned slot)
{
    const uint8_t *indexes = s->order.coordinates;
    struct texel_place at =
        texel_place(s->surface, parameter(s->access, indexes[0], slot) + s->header.u_offset,
                    parameter(s->access, indexes[1], slot) + s->header.v_offset,
                    parameter(s->access, indexes[2], slot) + s->header.r_offset,
                    parameter(s->access, s->order.lod, slot));
    return texel_swizzle(s->surface, texel_read(s->surface, at, (const uint32_t[4]){0}));
}

static struct texel gather(const struct sampling *s, const struct filter_input *input)
{
    enum gen_select select = s->surface->swizzle[s->header.gather_channel];
    uint32_t constant = select == GEN_SELECT_ONE ? texel_one(s->surface) : 0;
    return select >= GEN_SELECT_RED ? filter_gather(input, select & 3)
                                    : (struct texel){{constant, constant, constant, constant}};
}

static bool uses_gradients(enum gen_sampler_type type)
{
    return sampler_reads_neighbours(type) || type == GEN_SAMPLER_SAMPLE_GRADIENT;
}

/* sample_d has each coordinate's two gradients after it. Otherwise four slots are a square of pixels: upper
 * left, upper right, lower left and lower right. */
static struct filter_gradients find_gradients(const struct sampling *s, unsigned slot)
{
    struct filter_gradients gradients;
    unsigned upper_left = slot & ~3u;
    for (unsigned axis = 0; axis < 3; axis++) {
        unsigned index = s->order.coordinates[axis];
        if (s->type == GEN_SAMPLER_SAMPLE_GRADIENT) {
            gradients.right[axis] = float_parameter(s, index + 1, slot);
            gradients.down[axis] = float_parameter(s, index + 2, slot);
        } else {
            float first = filter_bound(float_parameter(s, index, upper_left));
            gradients.right[axis] = filter_bound(float_parameter(s, index, upper_left + 1)) - first;
            gradients.down[axis] = filter_bound(float_parameter(s, index, upper_left + 2)) - first;
        }
    }
    return gradients;
}

static struct filter_levels choose_levels(const struct sampling *s, const struct filter_input *input,
                                          unsigned slot)
{
    if (!s->surface->last_level && !filter_depends_on_lod(s->sampler))
        return (struct filter_levels){.linear = s->sampler->mag_filter != GEN_FILTER_NEAREST};
    /* The parameter is the bias of sample_b, or all of the LOD of sample_l. */
    int32_t lod = filter_lod_from_float(float_parameter(s, s->order.lod, slot));
    if (uses_gradients(s->type)) {
        const struct filter_gradients gradients = find_gradients(s, slot);
        lod += filter_lod_from_gradients(input, &gradients);
    }
    return filter_choose_levels(input, lod);
}

static struct texel sample_slot(const struct sampling *s, unsigned slot)
{
    if (s->surface->kind == UNIT_SURFACE_NULL)
        return (struct texel){{0}};
    if (s->type == GEN_SAMPLER_SIZE)
        return size_of(s->surface, parameter(s->access, s->order.lod, slot));
    if (!s->sampler)
        return load(s, slot);

    struct filter_input input = {.surface = s->surface,
                                 .sampler = s->sampler,
                                 .offsets = {s->header.u_offset, s->header.v_offset, s->header.r_offset}};
    for (unsigned axis = 0; axis < 3; axis++)
        input.coordinates[axis] = float_parameter(s, s->order.coordinates[axis], slot);
    input.levels = choose_levels(s, &input, slot);
    return s->type == GEN_SAMPLER_GATHER4 ? gather(s, &input)
                                          : texel_swizzle(s->surface, filter_sample(&input));
}

static void reply_slot(const struct sampling *s, const struct texel *texel, unsigned slot)
{
    const struct unit_access *a = s->access;
    unsigned bytes = a->request->slot_bytes;
    bool is_integer = s->type == GEN_SAMPLER_SIZE || texel_is_integer(s->surface);
    for (unsigned channel = 0; channel < 4; channel++) {
        int start = sampler_reply_byte(a->request, a->bindings->ver, s->header.disabled_channels, channel);
        uint32_t value = texel->channels[channel];
        if (start >= 0)
            unit_store(a->message->reply + start + slot * bytes, bytes,
                       bytes == 2 && !is_integer ? texel_to_half(value) : value);
    }
}

bool sampler_read_header(const struct unit_access *a, struct gen_sampler_header *header)
{
    const struct unit_register raw = unit_header(a);
    *header = gen_unpack_sampler_header(UNIT_ANY_VER, raw.dw);
    return unit_accept(a, gen_check_sampler_header(UNIT_ANY_VER, raw.dw));
}

bool sampler_check_table(const struct unit_access *a, const struct gen_sampler_header *header)
{
    return !a->request->has_header ||
           header->sampler_offset == a->bindings->samplers[a->request->sampler].table_offset ||
           unit_accept(a, GEN_REFUSE_VALUE(SAMPLER_HEADER, sampler_offset, header->sampler_offset));
}

const struct unit_sampler *sampler_open_state(const struct unit_access *a,
                                              const struct gen_sampler_header *header)
{
    const struct unit_sampler *sampler = &a->bindings->samplers[a->request->sampler];
    if (!sampler_check_table(a, header))
        return NULL;
    if (sampler->valid)
        return sampler;
    unit_refuse(a->fault, sampler->refusal.kind ? UNIT_FAULT_SAMPLER_REFUSED : UNIT_FAULT_NO_SAMPLER,
                a->request->sampler, sampler->refusal);
    return NULL;
}

static bool open_state(struct sampling *s)
{
    const struct unit_access *a = s->access;
    if (s->surface->kind == UNIT_SURFACE_BUFFER)
        return unit_fail(a->fault, UNIT_FAULT_SURFACE_KIND, a->request->binding);
    if (!(s->sampler = sampler_open_state(a, &s->header)))
        return false;
    /* Without gradients the hardware takes anisotropic for linear (BXT PRM vol. 2c, "Mag Mode Filter"). */
    if (s->sampler->min_filter == GEN_FILTER_ANISOTROPIC && uses_gradients(s->type))
        return unit_refuse(a->fault, UNIT_FAULT_SAMPLER_REFUSED, a->request->sampler,
                           GEN_REFUSE_VALUE(SAMPLER_STATE, min_filter, GEN_FILTER_ANISOTROPIC));
    return true;
}

bool unit_sampler(const struct unit_access *a)
{
    const struct unit_request *r = a->request;
    struct sampling s = {
        .access = a, .type = r->function, .order = sampler_order(r->function, a->bindings->ver)};
    s.surface = s.type == GEN_SAMPLER_SIZE ? unit_open_surface(a, UNIT_TYPED_KINDS) : texel_open_surface(a);
    if (!s.surface || !sampler_read_header(a, &s.header) || (needs_state(s.type) && !open_state(&s)))
        return false;
    UNIT_FOR_EACH_BIT (slot, a->message->lane_mask & low_bits(r->slots)) {
        struct texel texel = sample_slot(&s, slot);
        reply_slot(&s, &texel, slot);
    }
    return true;
}
