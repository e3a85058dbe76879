/* The sampler's messages and typed reads, with random states, on the interpreter and in compiled code. With
 * CM_ENGINE=cuda this shows that the units give the same bits on an NVIDIA GPU. It needs no Intel software.
 */
#include "../eu/rig.h"
#include "support/random.h"
#include "support/test.h"
#include "vgpu/units/bind.h"

/* Places in the rig's buffer. The samplers are at its start, since r0.3 is 0. */
enum { SCALER = 0, STATE = 1152, PIXELS = 1216, SAMPLER = 15, PITCH = 64 };
enum { BINDING = 5, REPLY_REG = 17, ROUNDS = 40, PLANAR_420_8 = 4, R8G8B8A8 = 9 };

enum source { MIPMAPS, PLAIN_IMAGE, PLANES, VIDEO };

static enum source source;
static uint64_t bind_seed;

static struct gen_surface_state random_image(uint64_t *seed)
{
    struct gen_surface_state state = {.type = GEN_SURFTYPE_2D,
                                      .format = GEN_FORMAT_R8G8B8A8_UNORM,
                                      .width_minus_1 = 11,
                                      .height_minus_1 = 7,
                                      .pitch_minus_1 = PITCH - 1,
                                      .select_red = GEN_SELECT_BLUE,
                                      .select_green = GEN_SELECT_GREEN,
                                      .select_blue = GEN_SELECT_ONE,
                                      .select_alpha = GEN_SELECT_RED,
                                      .address = RIG_ADDRESS_BASE + PIXELS};
    if (source == MIPMAPS) {
        state.mip_count = 1 + random_below(seed, 2);
        state.min_lod = random_below(seed, 2);
    } else if (source == PLANES) {
        state.format = GEN_FORMAT_PLANAR_420_8;
        state.separate_chroma = random_below(seed, 2);
        state.chroma_row = state.separate_chroma ? 40 : 16;
        state.v_row = 32;
        state.line_stride = random_below(seed, 2);
        state.line_stride_offset = random_below(seed, 2);
        state.rotation = random_below(seed, 4);
    }
    return state;
}

static void set_video(unsigned ver, uint64_t *seed, uint8_t *buffer)
{
    uint32_t raw[GEN_SURFACE_STATE_BYTES / 4];
    random_fill(seed, raw, sizeof raw);
    struct gen_scaler_state scaler = gen_unpack_scaler_state(ver, raw);
    const struct gen_adaptive_state adaptive = gen_unpack_adaptive_state(ver, raw);
    scaler.smoothing = 0;
    gen_pack_scaler_state(ver, buffer + SCALER, &scaler);
    gen_pack_adaptive_state(ver, buffer + SCALER + GEN_ADAPTIVE_STATE_OFFSET, &adaptive);
    /* Small taps, so that few results saturate. */
    for (unsigned phase = 0; phase < gen_scaler_stored_phases(ver); phase++)
        for (unsigned i = 0; i < GEN_SCALER_PHASE_BYTES; i++)
            buffer[SCALER + gen_scaler_phase_offset(phase) + i] = (uint8_t)(random_below(seed, 24) - 4);

    struct gen_media_surface_state state = {.width_minus_1 = 15,
                                            .height_minus_1 = 11,
                                            .pitch_minus_1 = PITCH - 1,
                                            .interleaved_chroma = 1,
                                            .address = RIG_ADDRESS_BASE + PIXELS};
    state.format = random_below(seed, 2) ? PLANAR_420_8 : R8G8B8A8;
    state.u_row = state.format == PLANAR_420_8 ? 24 : 4;
    state.rotation = random_below(seed, 4);
    state.mirror = random_below(seed, 2);
    state.line_stride = random_below(seed, 2);
    memset(buffer + STATE, 0, GEN_SURFACE_STATE_BYTES);
    gen_pack_media_surface_state(ver, buffer + STATE, &state);
}

static void bind(struct rig_memory *memory, struct unit_bindings *bindings)
{
    uint64_t seed = bind_seed;
    if (source == VIDEO) {
        set_video(bindings->ver, &seed, memory->buffer);
    } else {
        const struct gen_surface_state image = random_image(&seed);
        struct gen_sampler_state sampler = {.min_filter = GEN_FILTER_LINEAR,
                                            .mag_filter = GEN_FILTER_LINEAR,
                                            .mip_filter = GEN_MIP_LINEAR,
                                            .max_lod = 14 << 8};
        sampler.lod_bias = (int32_t)random_below(&seed, 1024) - 768;
        if (source == MIPMAPS)
            sampler.mag_filter = GEN_FILTER_NEAREST;
        gen_pack_surface_state(bindings->ver, memory->buffer + STATE, &image);
        gen_pack_sampler_state(bindings->ver, memory->buffer + SAMPLER * GEN_SAMPLER_STATE_BYTES, &sampler);
    }
    unit_bind_surface(bindings, BINDING, RIG_ADDRESS_BASE + STATE);
    unit_bind_samplers(bindings, RIG_ADDRESS_BASE, 0);
}

/* The payload starts at r1. A header's controls are a constant, as they are from a compiler. */
static void write_program(struct code *code, const char *platform, uint32_t sfid, uint32_t descriptor)
{
    *code = (struct code){.gen = gen_find(platform)};
    if (gen_descriptor_header(descriptor))
        emit_always(code, EU_OP_MOV, 1, emit_scalar(EMIT_GENERAL, 1, 8, EU_UD), emit_immediate(0, EU_UD),
                    (struct emit_operand){0});
    emit_send(code, &(struct emit_inst){EU_OP_SEND, 8},
              (struct emit_message){sfid, descriptor | BINDING, 1, REPLY_REG});
    rig_append_epilogue(code);
}

static const struct rig_result *run_on_both(const struct code *code, const struct rig_job *job)
{
    static struct rig_result want, got;
    rig_run(rig_engines()[0].engine, code, job, &want);
    rig_run(rig_engines()[1].engine, code, job, &got);
    assert_string_equal(got.fault.cause.text, want.fault.cause.text);
    assert_memory_equal(got.memory.regs[REPLY_REG], want.memory.regs[REPLY_REG],
                        16 * sizeof *got.memory.regs);
    return &got;
}

static void compare(const char *platform, enum source what, uint32_t sfid, uint32_t descriptor)
{
    static struct code code;
    write_program(&code, platform, sfid, descriptor);
    source = what;
    for (bind_seed = 1; bind_seed <= ROUNDS; bind_seed++) {
        uint64_t seed = bind_seed;
        struct rig_job job = {.lane_mask = 0xB7, .bind = bind};
        for (unsigned reg = gen_descriptor_header(descriptor); reg < 8; reg++) {
            for (unsigned i = 0; i < 8; i++) {
                float real = (float)random_below(&seed, 1 << 16) / (what == VIDEO ? 1 << 19 : 1 << 16);
                job.input[reg][i] = random_below(&seed, 3);
                if (sfid == GEN_SFID_SAMPLER)
                    memcpy(&job.input[reg][i], &real, sizeof real);
            }
        }
        if (what == VIDEO)
            job.input[1][0] = job.input[1][1] = job.input[1][7] = 0;
        assert_string_equal(run_on_both(&code, &job)->fault.cause.text, "");
    }
}

static uint32_t simd8(enum gen_sampler_type type, uint32_t payload_regs)
{
    return payload_regs << 25 | 4 << 20 | GEN_SAMPLER_SIMD8 << 17 | type << 12 | SAMPLER << 8;
}

static void mipmaps_agree(void **state)
{
    compare("skl", MIPMAPS, GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SAMPLE_BIAS, 3));
    compare("tgl", MIPMAPS, GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SAMPLE_GRADIENT, 6));
    compare("bdw", MIPMAPS, GEN_SFID_DATA1, 0x08415000);
}

static void channel_selects_agree(void **state)
{
    compare("skl", PLAIN_IMAGE, GEN_SFID_DATA1, 0x04415000);
    /* With a level of detail, which puts most lanes outside. */
    compare("bdw", PLAIN_IMAGE, GEN_SFID_DATA1, 0x08415000);
}

static void blocks_agree(void **state)
{
    compare("skl", PLANES, GEN_SFID_SAMPLER, 0x048EC000 | SAMPLER << 8);
    compare("bdw", VIDEO, GEN_SFID_SAMPLER, 0x050EB000);
    compare("icl", VIDEO, GEN_SFID_SAMPLER, 0x050EB000);
}

static void inline_code_checks_where_the_samplers_are(void **state)
{
    static struct code code;
    struct rig_job job = {.lane_mask = 0xFF, .bind = bind};
    source = PLAIN_IMAGE;
    write_program(&code, "skl", GEN_SFID_SAMPLER, simd8(GEN_SAMPLER_SAMPLE_LOD_ZERO, 3) | 1 << 19);
    assert_string_equal(run_on_both(&code, &job)->fault.cause.text, "");
    job.input[0][3] = 256;
    static struct rig_result result;
    for (const struct rig_engine *engine = rig_engines(); engine->name; engine++) {
        rig_run(engine->engine, &code, &job, &result);
        assert_contains(result.fault.cause.text,
                        "descriptor 0x064b8f05): its SAMPLER_HEADER sets sampler_offset to 256");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mipmaps_agree),
        cmocka_unit_test(channel_selects_agree),
        cmocka_unit_test(blocks_agree),
        cmocka_unit_test(inline_code_checks_where_the_samplers_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
