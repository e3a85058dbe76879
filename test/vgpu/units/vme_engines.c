/* Random VME messages from a thread on each engine, beside the model. With CM_ENGINE=cuda this runs the unit
 * on an NVIDIA GPU. It needs no Intel software. */
#include "../eu/rig.h"
#include "support/test.h"
#include "vgpu/units/bind.h"
#include "vgpu/units/vme_model.h"

/* All pictures are parts of one, which starts the rig's buffer. Their states follow it. */
enum { WIDTH = 44, HEIGHT = 32, PITCH = 48, ROWS = 64, STATES = PITCH * ROWS };
enum { BINDING = 5, REPLY_REG = 17, ROUNDS = 24 };

static const unsigned offsets[1 + MODEL_REFERENCES] = {0, 2 * PITCH + 1, 3, 9 * PITCH, 30 * PITCH + 4};
static uint8_t pixels[PITCH * ROWS];
static struct model_scene scene = {WIDTH, HEIGHT, PITCH, pixels, pixels + HEIGHT *PITCH};
static struct vgpu_engine *checker;

static void bind(struct rig_memory *memory, struct unit_bindings *bindings)
{
    memcpy(memory->buffer, pixels, sizeof pixels);
    for (unsigned i = 0; i < ARRAY_SIZE(offsets); i++) {
        const struct gen_media_surface_state state = {.width_minus_1 = WIDTH - 1,
                                                      .height_minus_1 = HEIGHT - 1,
                                                      .pitch_minus_1 = PITCH - 1,
                                                      .format =
                                                          i ? GEN_MEDIA_Y8_UNORM : GEN_MEDIA_PLANAR_420_8,
                                                      .interleaved_chroma = 1,
                                                      .u_row = i ? 0 : HEIGHT,
                                                      .address = RIG_ADDRESS_BASE + offsets[i]};
        memset(memory->buffer + STATES, 0, GEN_SURFACE_STATE_BYTES);
        gen_pack_media_surface_state(bindings->ver, memory->buffer + STATES, &state);
        unit_bind_surface(bindings, BINDING + i, RIG_ADDRESS_BASE + STATES);
    }
}

static int set_up(void **state)
{
    for (unsigned i = 0; i < MODEL_REFERENCES; i++)
        scene.references[i] = pixels + offsets[1 + i];
    checker = check_engine_create(&(struct error){0});
    return !checker;
}

static int tear_down(void **state)
{
    checker->ops->destroy(checker);
    return 0;
}

/* The payload starts at r1. */
static void begin_program(struct code *code, const char *platform, const struct model_message *message)
{
    *code = (struct code){.gen = gen_find(platform)};
    emit_send(code, &(struct emit_inst){EU_OP_SEND, 8},
              (struct emit_message){message->sfid, message->descriptor | BINDING, 1, REPLY_REG});
}

static const struct rig_result *run(struct vgpu_engine *engine, const struct code *code,
                                    const struct model_message *message, uint32_t threads)
{
    static struct rig_result result;
    struct rig_job job = {
        .lane_mask = 0xFF, .threads = threads, .bind = bind, .is_checked = engine == checker};
    memcpy(job.input, message->m, sizeof message->m);
    rig_run(engine, code, &job, &result);
    return &result;
}

static void compare(const char *platform, enum model_type type, unsigned streams)
{
    static struct code code;
    for (unsigned seed = 0; seed < ROUNDS; seed++) {
        model_paint(pixels, PITCH, ROWS, seed, 0, 0);
        const struct model_message message = model_random_message(&scene, type, streams, seed);
        begin_program(&code, platform, &message);
        rig_append_epilogue(&code);
        struct vgpu_engine *const engines[] = {checker, rig_engines()[0].engine, rig_engines()[1].engine};
        for (size_t i = 0; i < ARRAY_SIZE(engines) && engines[i]; i++) {
            const struct rig_result *result = run(engines[i], &code, &message, 1);
            assert_string_equal(result->fault.cause.text, "");
            model_assert_reply(&scene, &message, result->memory.regs[REPLY_REG], seed);
        }
    }
}

static void every_engine_equals_the_model(void **state)
{
    compare("bdw", MODEL_IME, 0);
    compare("skl", MODEL_IME, 3);
    compare("icl", MODEL_FBR, 0);
    compare("tgl", MODEL_SIC, 0);
}

/* Each of two threads searches, and then writes 16 bytes of the picture. */
static const char *check_with_write_at(unsigned x, unsigned row)
{
    enum { OWORD_WRITE = 0x040A0000, HEADER_REG = 12 };
    /* The block is at (16, 16), and its window covers (0, 0) to (19, 19) of a reference that starts 9 rows
     * down. */
    const struct model_message message = {
        GEN_SFID_VME,
        0x0C784000,
        {{0xFFF0FFF0, 0, 0x00100010, 0, 0, 0x14140000}, {0, 1, 0x0101, 0, 0, 0, 1}}};
    static struct code code;
    begin_program(&code, "skl", &message);
    emit_always(&code, EU_OP_MOV, 1, emit_scalar(EMIT_GENERAL, HEADER_REG, 8, EU_UD),
                emit_immediate((row * PITCH + x) / 16, EU_UD), (struct emit_operand){0});
    emit_send(&code, NULL, (struct emit_message){GEN_SFID_DATA0, OWORD_WRITE | RIG_BUFFER, HEADER_REG});
    rig_append_partial_epilogue(&code, 0);
    return run(checker, &code, &message, 2)->fault.cause.text;
}

static void the_checker_sees_what_is_read(void **state)
{
    memset(pixels, 1, sizeof pixels);
    assert_contains(check_with_write_at(0, 10), "race: ");
    assert_contains(check_with_write_at(16, 19), "race: ");
    assert_string_equal(check_with_write_at(0, 8), "");
    assert_string_equal(check_with_write_at(32, 18), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_engine_equals_the_model),
        cmocka_unit_test(the_checker_sees_what_is_read),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
