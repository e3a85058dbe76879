/* The baseline's own sampler against the units', for every format and random states. Its arithmetic and its
 * buffer messages are compared in eu/random.c. */
#include "../../eu/rig.h"
#include "gen/message.h"
#include "support/random.h"
#include "support/test.h"
#include "vgpu/units/bind.h"

#include <math.h>

/* Places in the rig's buffer. The samplers are at its start, since r0.3 is 0. */
enum { STATE = 128, BORDER = 192, PIXELS = 256, PITCH = 128, WIDTH = 7, ROWS = 5 };
enum { BINDING = 5, REPLY_REG = 17, ROUNDS = 24, FORMAT_NUMBERS = 512 };

static unsigned format;
static uint64_t bind_seed;

static void bind(struct rig_memory *memory, struct unit_bindings *bindings)
{
    static const uint8_t selects[] = {GEN_SELECT_ZERO,  GEN_SELECT_ONE,  GEN_SELECT_RED,
                                      GEN_SELECT_GREEN, GEN_SELECT_BLUE, GEN_SELECT_ALPHA};
    static const uint8_t modes[] = {GEN_ADDRESS_CLAMP, GEN_ADDRESS_BORDER, GEN_ADDRESS_WRAP,
                                    GEN_ADDRESS_MIRROR, GEN_ADDRESS_MIRROR_ONCE};
    uint64_t seed = bind_seed;
    const struct gen_surface_state image = {.type = GEN_SURFTYPE_2D,
                                            .format = format,
                                            .width_minus_1 = WIDTH - 1,
                                            .height_minus_1 = ROWS - 1,
                                            .pitch_minus_1 = PITCH - 1,
                                            .select_red = GEN_SELECT_RED,
                                            .select_green = selects[random_below(&seed, ARRAY_SIZE(selects))],
                                            .select_blue = GEN_SELECT_BLUE,
                                            .select_alpha = GEN_SELECT_ALPHA,
                                            .address = RIG_ADDRESS_BASE + PIXELS};
    gen_pack_surface_state(bindings->ver, memory->buffer + STATE, &image);
    unit_bind_surface(bindings, BINDING, RIG_ADDRESS_BASE + STATE);

    struct unit_sampler *sampler = &bindings->samplers[0];
    *sampler = (struct unit_sampler){.valid = true, .normalized = random_below(&seed, 2)};
    sampler->min_filter = sampler->mag_filter =
        random_below(&seed, 2) ? GEN_FILTER_LINEAR : GEN_FILTER_NEAREST;
    for (unsigned axis = 0; axis < 2; axis++)
        sampler->address_modes[axis] =
            modes[random_below(&seed, sampler->normalized ? ARRAY_SIZE(modes) : 2)];
    memcpy(sampler->border, memory->buffer + BORDER, sizeof sampler->border);
}

static uint32_t random_coordinate(uint64_t *seed, bool is_integer)
{
    static const float odd[] = {0, -0.0f, 1, 0.5f, -1e-39f, 3e9f, -3e9f, INFINITY, NAN};
    if (is_integer)
        return random_below(seed, 2) ? 0 : random_below(seed, WIDTH + 3) - 1;
    float value = random_below(seed, 6) ? (float)random_below(seed, 1 << 16) / 6000 - 2
                                        : odd[random_below(seed, ARRAY_SIZE(odd))];
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Returns whether the message could be sent. */
static bool compare(struct vgpu_engine *baseline, uint64_t seed)
{
    static const enum gen_sampler_type types[] = {GEN_SAMPLER_SAMPLE, GEN_SAMPLER_SAMPLE_LOD,
                                                  GEN_SAMPLER_SAMPLE_LOD_ZERO, GEN_SAMPLER_LOAD,
                                                  GEN_SAMPLER_LOAD_LOD_ZERO};
    static struct code code;
    static struct rig_result want, got;
    enum gen_sampler_type type = types[random_below(&seed, ARRAY_SIZE(types))];
    uint32_t regs = 1 + random_below(&seed, 2), parameters = 1 + random_below(&seed, 3);
    uint32_t descriptor = parameters * regs << 25 | 4 * regs << 20 | regs << 17 | type << 12 | BINDING;
    code = (struct code){.gen = gen_find("skl")};
    emit_send(&code, &(struct emit_inst){EU_OP_SEND, 8 * regs},
              (struct emit_message){GEN_SFID_SAMPLER, descriptor, 1, REPLY_REG});
    rig_append_epilogue(&code);

    struct rig_job job = {.lane_mask = random_below(&seed, 1 << 16) | 1, .bind = bind};
    random_fill(&seed, job.input, sizeof job.input);
    for (unsigned i = 0; i < 8 * regs * parameters; i++)
        job.input[i / 8][i % 8] =
            random_coordinate(&seed, type == GEN_SAMPLER_LOAD || type == GEN_SAMPLER_LOAD_LOD_ZERO);
    bind_seed = seed;
    rig_run(rig_engines()[0].engine, &code, &job, &want);
    rig_run(baseline, &code, &job, &got);
    assert_string_equal(got.fault.cause.text, want.fault.cause.text);
    assert_memory_equal(got.memory.regs, want.memory.regs, sizeof got.memory.regs);
    return want.outcome == VGPU_DONE;
}

static void every_format_is_sampled_alike(void **state)
{
    struct error error;
    struct vgpu_engine *baseline = baseline_engine_create(&error);
    unsigned tried = 0, sent = 0;
    for (format = 0; format < FORMAT_NUMBERS; format++)
        for (unsigned round = 0; round < ROUNDS && gen_format_layout(format); round++)
            sent += compare(baseline, ++tried);
    assert_true(sent > tried * 3 / 4);
    baseline->ops->destroy(baseline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_format_is_sampled_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
