#include "vgpu/units/rig.h"

#include "vgpu/units/bind.h"

#include <math.h>

enum { BORDER_COLOR = 512 };

struct rig rig;

static const struct unit_range ranges[] = {
    {RIG_ADDRESS, RIG_BYTES, rig.memory, true},
    {RIG_READ_ONLY_ADDRESS, sizeof rig.heap, rig.heap, false},
};

int rig_reset(void **state)
{
    memset(&rig, 0, sizeof rig);
    rig.bindings = (struct unit_bindings){.ver = 9,
                                          .range_count = ARRAY_SIZE(ranges),
                                          .ranges = ranges,
                                          .general_base = RIG_ADDRESS,
                                          .local_bytes = RIG_LOCAL_BYTES};
    rig.lanes = 16;
    rig.lane_mask = RIG_ALL_LANES;
    rig.seed = 1;
    random_fill(&rig.seed, rig.memory, RIG_BYTES);
    memcpy(rig.expected, rig.memory, RIG_BYTES);
    return 0;
}

struct gen_surface_state rig_buffer(uint32_t offset, uint32_t bytes)
{
    struct gen_surface_state state = {
        .type = GEN_SURFTYPE_BUFFER, .format = GEN_FORMAT_RAW, .address = RIG_ADDRESS + offset};
    gen_set_buffer_elements(&state, bytes);
    return state;
}

struct gen_surface_state rig_image(enum gen_format format, uint32_t width, uint32_t height,
                                   uint32_t pitch_bytes)
{
    return (struct gen_surface_state){.type = GEN_SURFTYPE_2D,
                                      .format = format,
                                      .width_minus_1 = width - 1,
                                      .height_minus_1 = height - 1,
                                      .pitch_minus_1 = pitch_bytes - 1,
                                      .select_red = GEN_SELECT_RED,
                                      .select_green = GEN_SELECT_GREEN,
                                      .select_blue = GEN_SELECT_BLUE,
                                      .select_alpha = GEN_SELECT_ALPHA,
                                      .address = RIG_ADDRESS};
}

void rig_bind(unsigned index, struct gen_surface_state state)
{
    gen_pack_surface_state(rig.bindings.ver, rig.heap, &state);
    unit_bind_surface(&rig.bindings, index, RIG_READ_ONLY_ADDRESS);
}

void rig_bind_video(unsigned index, struct gen_media_surface_state state)
{
    memset(rig.heap, 0, GEN_SURFACE_STATE_BYTES);
    gen_pack_media_surface_state(rig.bindings.ver, rig.heap, &state);
    unit_bind_surface(&rig.bindings, index, RIG_READ_ONLY_ADDRESS);
}

void rig_rebind(unsigned index)
{
    unit_bind_surface(&rig.bindings, index, RIG_READ_ONLY_ADDRESS);
    unit_bind_samplers(&rig.bindings, RIG_READ_ONLY_ADDRESS, RIG_SAMPLER_OFFSET);
}

/* The offsets are written out, as in Intel's headers, so that they check those of state.h. */
uint8_t *rig_scaler_state(void)
{
    return rig.heap + RIG_SAMPLER_OFFSET + (rig.bindings.ver < 9 ? 512 : 2048);
}

void rig_set_scaler(struct gen_scaler_state state, struct gen_adaptive_state adaptive, bool cubic)
{
    uint8_t *memory = rig_scaler_state();
    gen_pack_scaler_state(rig.bindings.ver, memory, &state);
    gen_pack_adaptive_state(rig.bindings.ver, memory + 4 * 152, &adaptive);
    for (int phase = 0; phase < (rig.bindings.ver < 9 ? 17 : 32); phase++) {
        uint8_t *table = memory + 4 * (phase < 17 ? 16 + 8 * phase : 160 + 8 * (phase - 17));
        double t = phase / 32.0;
        long before = cubic ? lrint(-32 * t * (1 - t) * (1 - t)) : 0,
             after = cubic ? lrint(-32 * t * t * (1 - t)) : 0;
        const long taps[4] = {before, 64 - 2 * phase - 2 * before + after, 2 * phase - 2 * after + before,
                              after};
        for (int i = 0; i < 4; i++)
            table[4 + 2 * i] = table[5 + 2 * i] = table[18 + i] = table[26 + i] = (uint8_t)taps[i];
    }
    unit_bind_samplers(&rig.bindings, RIG_READ_ONLY_ADDRESS, RIG_SAMPLER_OFFSET);
}

void rig_bind_sampler(unsigned index, struct gen_sampler_state state, const float border[4])
{
    state.border_color_offset = BORDER_COLOR;
    memcpy(rig.heap + BORDER_COLOR, border, 4 * sizeof *border);
    gen_pack_sampler_state(rig.bindings.ver, rig.heap + RIG_SAMPLER_OFFSET + index * GEN_SAMPLER_STATE_BYTES,
                           &state);
    unit_bind_samplers(&rig.bindings, RIG_READ_ONLY_ADDRESS, RIG_SAMPLER_OFFSET);
}

bool rig_try(uint32_t sfid, uint32_t descriptor)
{
    const struct unit_message message = {.sfid = sfid,
                                         .descriptor = descriptor,
                                         .lane_mask = rig.lane_mask,
                                         .lanes = rig.lanes,
                                         .payload = rig.payload.bytes,
                                         .reply = rig.reply.bytes,
                                         .local_memory = rig.local_memory};
    struct unit_fault fault;
    memset(&rig.reply, RIG_UNTOUCHED, sizeof rig.reply);
    if (unit_send(&rig.bindings, &message, &fault))
        return true;
    unit_fault_describe(&fault, rig.fault, sizeof rig.fault);
    return false;
}

void rig_send(uint32_t sfid, uint32_t descriptor)
{
    if (!rig_try(sfid, descriptor))
        fail_msg("%s", rig.fault);
}

void rig_expect_fault(uint32_t sfid, uint32_t descriptor, const char *words)
{
    assert_false(rig_try(sfid, descriptor));
    assert_contains(rig.fault, words);
}
