#include "vgpu/units/rig.h"

#include "vgpu/units/bind.h"

enum { SAMPLER_TABLE = 1024, BORDER_COLOR = 2048 };

struct rig rig;

/* Holds the states, and serves as the read-only object. */
static _Alignas(64) uint8_t heap[8192];

static const struct unit_range ranges[] = {
    {RIG_ADDRESS, RIG_BYTES, rig.memory, true},
    {RIG_READ_ONLY_ADDRESS, sizeof heap, heap, false},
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
    gen_pack_surface_state(rig.bindings.ver, heap, &state);
    unit_bind_surface(&rig.bindings, index, RIG_READ_ONLY_ADDRESS);
}

void rig_bind_video(unsigned index, struct gen_media_surface_state state)
{
    memset(heap, 0, GEN_SURFACE_STATE_BYTES);
    gen_pack_media_surface_state(rig.bindings.ver, heap, &state);
    unit_bind_surface(&rig.bindings, index, RIG_READ_ONLY_ADDRESS);
}

uint8_t *rig_scaler_state(unsigned index)
{
    return heap + SAMPLER_TABLE + 2048 * index;
}

void rig_bind_sampler(unsigned index, struct gen_sampler_state state, const float border[4])
{
    state.border_color_offset = BORDER_COLOR;
    memcpy(heap + BORDER_COLOR, border, 4 * sizeof *border);
    gen_pack_sampler_state(rig.bindings.ver, heap + SAMPLER_TABLE + index * GEN_SAMPLER_STATE_BYTES, &state);
    unit_bind_samplers(&rig.bindings, RIG_READ_ONLY_ADDRESS + SAMPLER_TABLE, RIG_READ_ONLY_ADDRESS);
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
