/* Decodes SAMPLER_STATE for the units. The scaler's state is too large to copy for every dispatch, so
 * sample_8x8 reads it in place, and only its address is found here. */
#include "vgpu/units/bind.h"

#define REFUSE(field) GEN_REFUSE_VALUE(SAMPLER_STATE, field, state->field)

static bool is_modelled(enum gen_address_mode mode)
{
    return mode <= GEN_ADDRESS_MIRROR_ONCE && mode != GEN_ADDRESS_CUBE;
}

static bool has_border(const struct gen_sampler_state *state)
{
    return state->address_x == GEN_ADDRESS_BORDER || state->address_y == GEN_ADDRESS_BORDER ||
           state->address_z == GEN_ADDRESS_BORDER;
}

static struct gen_refusal check_values(const struct gen_sampler_state *state)
{
    if (state->mag_filter > GEN_FILTER_ANISOTROPIC)
        return REFUSE(mag_filter);
    if (state->min_filter > GEN_FILTER_ANISOTROPIC)
        return REFUSE(min_filter);
    if (state->mip_filter > GEN_MIP_NEAREST && state->mip_filter != GEN_MIP_LINEAR)
        return REFUSE(mip_filter);
    if (state->lod_preclamp != GEN_PRECLAMP_NONE && state->lod_preclamp != GEN_PRECLAMP_OPENGL)
        return REFUSE(lod_preclamp);
    if (!is_modelled(state->address_x))
        return REFUSE(address_x);
    if (!is_modelled(state->address_y))
        return REFUSE(address_y);
    if (!is_modelled(state->address_z))
        return REFUSE(address_z);
    if (has_border(state) && state->border_color_8_bit)
        return REFUSE(border_color_8_bit);
    return (struct gen_refusal){GEN_REFUSAL_NONE};
}

/* The hardware repeats and mirrors only normalized coordinates. */
static uint8_t address_mode(const struct gen_sampler_state *state, enum gen_address_mode mode)
{
    return state->unnormalized && mode != GEN_ADDRESS_BORDER ? GEN_ADDRESS_CLAMP : mode;
}

static struct unit_sampler decode_sampler(const struct unit_bindings *bindings, const uint32_t *dwords,
                                          uint64_t dynamic_base)
{
    const struct gen_sampler_state state = gen_unpack_sampler_state(bindings->ver, dwords);
    struct gen_refusal refusal = gen_check_sampler_state(bindings->ver, dwords);
    struct unit_sampler sampler = {
        .normalized = !state.unnormalized,
        .mag_filter = state.mag_filter,
        .min_filter = state.min_filter,
        .address_modes = {address_mode(&state, state.address_x), address_mode(&state, state.address_y),
                          address_mode(&state, state.address_z)},
        .refusal = refusal.kind ? refusal : check_values(&state),
        .mip_filter = state.mip_filter,
        .base_half_levels = state.base_mip_level,
        .preclamps = state.lod_preclamp == GEN_PRECLAMP_OPENGL,
        .mip_filter_magnifies = state.mip_filter_magnifies,
        .trilinear_quality = state.trilinear_quality,
        .lod_bias = (int16_t)state.lod_bias,
        .min_lod = (int16_t)state.min_lod,
        .max_lod = (int16_t)state.max_lod,
    };
    sampler.valid =
        !sampler.refusal.kind &&
        (!has_border(&state) || unit_read_state(bindings, dynamic_base + state.border_color_offset,
                                                sampler.border, sizeof sampler.border));
    return sampler;
}

void unit_bind_samplers(struct unit_bindings *bindings, uint64_t dynamic_base, uint32_t table_offset)
{
    uint64_t table = dynamic_base + table_offset;
    for (size_t i = 0; i < UNIT_SAMPLER_COUNT; i++) {
        struct unit_sampler *sampler = &bindings->samplers[i];
        uint32_t dwords[GEN_SAMPLER_STATE_BYTES / 4];
        bool exists = unit_read_state(bindings, table + i * sizeof dwords, dwords, sizeof dwords);
        *sampler = exists ? decode_sampler(bindings, dwords, dynamic_base) : (struct unit_sampler){0};
        sampler->table_offset = table_offset;
        sampler->scaler_address = table + i * gen_scaler_index_bytes(bindings->ver);
    }
}
