/* What the units refuse, and that nothing a kernel sends can leave its memory. */
#include "vgpu/units/bind.h"
#include "vgpu/units/rig.h"
#include "vgpu/units/vme_model.h"

#include <sys/mman.h>

enum {
    BLOCK_READ = 0x02180000,
    MEDIA_READ = 0x02190000,
    SCALE_8X8 = 0x050EB100,
    PAGE = 4096,
    ARENA_BYTES = 4 * PAGE
};

static void what_is_not_implemented_is_named(void **state)
{
    rig_expect_fault(GEN_SFID_VME, 0x0A786000, "the VME unit (video motion estimation)");
    assert_contains(rig.fault, "sets vme_type to 3, which is not implemented");
    rig_expect_fault(GEN_SFID_VME_REFINE, 0x10780000, "the VME unit (check and refinement)");
    rig_expect_fault(GEN_SFID_URB, 0x02080000, "the URB");
    rig_expect_fault(GEN_SFID_DATA0, 0x04188000,
                     "data port 0 (SFID 0xa, descriptor 0x04188000): it is not implemented");
}

static void a_generation_lacks_later_messages(void **state)
{
    rig_expect_fault(GEN_SFID_GATEWAY, 0x02000001, "before Gen11");
    rig_expect_fault(GEN_SFID_DATA1, 0x0400D700, "before Gen12");
    rig.bindings.ver = 8;
    rig_expect_fault(GEN_SFID_SAMPLER, 0x04438000, "before Gen9");
}

static void lengths_must_fit_the_message(void **state)
{
    rig_expect_fault(GEN_SFID_DATA1, 0x040250FE, "a payload of 10 registers");
    rig_expect_fault(GEN_SFID_DATA0, 0x02380400, "a reply of 4 registers");
    rig_expect_fault(GEN_SFID_DATA0, 0x02100000, "needs a header");
    rig_expect_fault(GEN_SFID_DATA1, 0x02106F00, "sets disabled_channels to 15");

    struct unit_request request;
    assert_true(unit_decode(9, GEN_SFID_DATA1, 0x040250FE, 8 << 6, &request, &(struct unit_fault){0}));
    assert_true(request.operation == UNIT_OP_SCATTER && request.space == UNIT_SPACE_LOCAL &&
                request.data_reg == 2);
}

static void a_bad_surface_faults_when_it_is_used(void **state)
{
    rig_expect_fault(GEN_SFID_DATA0, BLOCK_READ + 9, "binding table entry 9 has no surface");
    rig_bind(0, rig_buffer(RIG_BYTES - 16, 32));
    rig_expect_fault(GEN_SFID_DATA0, BLOCK_READ, "does not lie within a buffer object");

    struct gen_surface_state surface = rig_image(GEN_FORMAT_R8_UNORM, 16, RIG_BYTES / 64 + 1, 64);
    rig_bind(0, surface);
    rig_expect_fault(GEN_SFID_DATA1, MEDIA_READ, "does not lie within a buffer object");
    surface = rig_image(GEN_FORMAT_R8_UNORM, 16, 16, 64);
    surface.tiling = GEN_TILING_Y;
    rig_bind(0, surface);
    rig_expect_fault(GEN_SFID_DATA1, MEDIA_READ, "size, pitch and tiling do not agree");
    surface.compressed = 1;
    rig_bind(0, surface);
    rig_expect_fault(GEN_SFID_DATA1, MEDIA_READ, "compressed");

    surface = rig_buffer(0, 64);
    surface.address = RIG_READ_ONLY_ADDRESS;
    rig_bind(0, surface);
    rig_send(GEN_SFID_DATA0, BLOCK_READ);
    rig_expect_fault(GEN_SFID_DATA0, 0x040A0000, "may only read");
}

static uint8_t *between_guards(size_t bytes)
{
    const size_t guard = 1 << 20;
    uint8_t *memory = mmap(NULL, bytes + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED && !mprotect(memory + guard, bytes, PROT_READ | PROT_WRITE));
    return memory + guard;
}

/* Numbers of every size, mostly small. */
static uint32_t random_size(unsigned most_bits)
{
    return (uint32_t)(random_next(&rig.seed) & low_bits(random_below(&rig.seed, most_bits + 1)));
}

static struct gen_surface_state random_surface(void)
{
    unsigned format;
    while (!gen_format_layout(format = random_below(&rig.seed, GEN_FORMAT_RAW + 1)))
        continue;
    struct gen_surface_state state =
        rig_image(format, 1 + random_size(8), 1 + random_size(7), (1 + random_size(3)) << random_size(3));
    state.type = random_below(&rig.seed, 5);
    state.tiling = random_size(2);
    state.array = random_size(1);
    state.line_stride = random_size(1);
    state.depth_minus_1 = random_size(2);
    state.slice_rows_div_4 = random_size(3);
    state.x_offset_div_4 = random_size(2);
    state.y_offset_div_4 = random_size(2);
    state.mip_count = random_size(1) ? random_size(4) : 0;
    state.min_lod = state.mip_count ? random_size(2) : 0;
    state.vertical_alignment = random_size(2);
    state.rotation = random_size(2);
    state.line_stride_offset = random_size(1);
    state.chroma_row = random_size(3) * 8;
    state.v_row = random_size(6);
    state.separate_chroma = random_size(1);
    state.half_pitch_chroma = random_size(1);
    state.address = RIG_ADDRESS + (random_size(1) ? ARENA_BYTES - random_size(14) : random_size(14));
    return state;
}

static struct gen_media_surface_state as_video(const struct gen_surface_state *state)
{
    return (struct gen_media_surface_state){.width_minus_1 = state->width_minus_1,
                                            .height_minus_1 = state->height_minus_1,
                                            .pitch_minus_1 = state->pitch_minus_1,
                                            .tiling = state->tiling,
                                            .format = random_size(5),
                                            .rotation = state->rotation,
                                            .mirror = random_size(1),
                                            .line_stride = state->line_stride,
                                            .line_stride_offset = state->line_stride_offset,
                                            .u_column = random_size(1) ? 0 : random_size(5),
                                            .x_offset_div_4 = state->x_offset_div_4,
                                            .interleaved_chroma = !state->separate_chroma,
                                            .half_pitch_chroma = state->half_pitch_chroma,
                                            .u_row = state->chroma_row,
                                            .v_row = state->v_row,
                                            .address = state->address};
}

/* Binding 1 is for the scaler. */
static void bind_at_random(uint8_t *heap)
{
    rig.bindings.ver = 8 + random_below(&rig.seed, 5);
    struct gen_surface_state state = random_surface();
    gen_pack_surface_state(rig.bindings.ver, heap, &state);
    unit_bind_surface(&rig.bindings, 0, RIG_ADDRESS);
    const struct gen_media_surface_state video = as_video(&state);
    memset(heap, 0, GEN_SURFACE_STATE_BYTES);
    gen_pack_media_surface_state(rig.bindings.ver, heap, &video);
    unit_bind_surface(&rig.bindings, 1, RIG_ADDRESS);
    for (size_t i = 0; i < UNIT_SAMPLER_COUNT; i++)
        gen_pack_sampler_state(rig.bindings.ver, heap + i * GEN_SAMPLER_STATE_BYTES,
                               &(struct gen_sampler_state){.min_filter = random_size(1),
                                                           .mag_filter = random_size(1),
                                                           .mip_filter = random_size(2),
                                                           .lod_bias = (int32_t)random_size(12),
                                                           .max_lod = random_size(12),
                                                           .address_x = random_size(3),
                                                           .address_y = random_size(2),
                                                           .unnormalized = random_size(1)});
    uint8_t *scaler = heap + gen_scaler_index_bytes(rig.bindings.ver);
    random_fill(&rig.seed, scaler, gen_scaler_bytes(rig.bindings.ver));
    gen_pack_scaler_state(
        rig.bindings.ver, scaler,
        &(struct gen_scaler_state){.gain = random_size(6), .ring_3_cross = 1, .strong_edge_weight = 7});
    gen_pack_adaptive_state(
        rig.bindings.ver, scaler + GEN_ADAPTIVE_STATE_OFFSET,
        &(struct gen_adaptive_state){.luma_from_rgb = random_size(1), .all_channels = random_size(1)});
    unit_bind_samplers(&rig.bindings, RIG_ADDRESS, 0);
}

/* The memory, the payload and the reply each end at a page that cannot be touched. */
static void random_messages_stay_inside_their_memory(void **state)
{
    const uint32_t sfids[] = {GEN_SFID_DATA0, GEN_SFID_DATA1, GEN_SFID_DATA1, GEN_SFID_SAMPLER};
    const uint32_t bindings[] = {0, 0, 0, UNIT_BINDING_LOCAL, UNIT_BINDING_STATELESS};
    uint8_t *payload_end = between_guards(PAGE) + PAGE, *reply_end = between_guards(PAGE) + PAGE;
    uint8_t *local_memory = between_guards(PAGE) + PAGE - RIG_LOCAL_BYTES;
    const struct unit_range arena = {RIG_ADDRESS, ARENA_BYTES, between_guards(ARENA_BYTES), true};
    rig.bindings.ranges = &arena;
    rig.bindings.range_count = 1;
    unsigned done = 0;
    for (int round = 0; round < 600000; round++) {
        if (round % 8 == 0)
            bind_at_random(arena.memory);
        uint32_t descriptor =
            ((uint32_t)random_next(&rig.seed) & 0x1FFFFF00) | bindings[round % ARRAY_SIZE(bindings)];
        if (round % 16 == 3)
            descriptor = SCALE_8X8 + 1;
        uint32_t *payload = (uint32_t *)payload_end - 8 * gen_descriptor_payload_regs(descriptor);
        bool is_a64 = random_size(1);
        for (size_t i = 0; payload + i < (uint32_t *)payload_end; i++)
            payload[i] = is_a64 && i % 2 ? RIG_ADDRESS >> 32 : random_size(round % 3 ? 7 : 32);
        if (gen_descriptor_header(descriptor) && gen_descriptor_payload_regs(descriptor) && round % 4 == 3)
            payload[3] = 0; /* where the samplers are */
        const struct unit_message message = {.sfid = sfids[round % ARRAY_SIZE(sfids)],
                                             .descriptor = descriptor,
                                             .lane_mask = (uint32_t)random_next(&rig.seed),
                                             .lanes = 1 << random_below(&rig.seed, 6),
                                             .payload = (uint8_t *)payload,
                                             .reply = reply_end - 32 * gen_descriptor_reply_regs(descriptor),
                                             .local_memory = local_memory};
        struct unit_fault fault;
        done += unit_send(&rig.bindings, &message, &fault);
    }
    assert_in_range(done, 10000, UINT32_MAX);
}

/* The messages are valid, since random bits would hardly ever be. The surfaces and the coordinates are
 * anything. */
static void motion_estimation_stays_inside_its_memory(void **state)
{
    static const uint8_t black[16 * 16];
    const struct model_scene scene = {16, 16, 16, black, black};
    const struct unit_range arena = {RIG_ADDRESS, ARENA_BYTES, between_guards(ARENA_BYTES), true};
    rig.bindings.ranges = &arena;
    rig.bindings.range_count = 1;
    unsigned done = 0;
    for (int round = 0; round < 3000; round++) {
        struct unit_surface *surface = &rig.bindings.surfaces[1];
        do
            bind_at_random(arena.memory);
        while (surface->kind != UNIT_SURFACE_VIDEO || surface->layout.pixel_bytes != 1);
        surface->rotation = surface->mirrors = 0; /* they are refused */
        for (int i = 1; i <= MODEL_REFERENCES; i++)
            rig.bindings.surfaces[1 + i] = *surface;
        const struct model_message message = model_random_message(&scene, 1 + round % 3, round, round);
        memcpy(&rig.payload, message.m, sizeof message.m);
        for (int i = 0; i < 6; i++)
            rig.payload.words[0][i] = random_size(16) ^ (i < 4 && random_size(1) ? 0xFFFF : 0);
        if (round % 2)
            random_fill(&rig.seed, rig.payload.dwords[3], 2 * UNIT_REG_BYTES);
        done += rig_try(message.sfid, message.descriptor | 1);
    }
    assert_in_range(done, 2000, UINT32_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(what_is_not_implemented_is_named),
        rig_test(a_generation_lacks_later_messages),
        rig_test(lengths_must_fit_the_message),
        rig_test(a_bad_surface_faults_when_it_is_used),
        rig_test(random_messages_stay_inside_their_memory),
        rig_test(motion_estimation_stays_inside_its_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
