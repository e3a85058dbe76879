/* A running dispatch moves from the baseline to compiled code. The baseline yields in every loop, and
 * compiled code only in one that may wait for another thread, so the number of yields shows which has run. */
#include "../../eu/rig.h"
#include "gen/message.h"
#include "support/folder.h"
#include "support/test.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COUNTER = 2, TURNS = 1 << 22, YIELDS_ON_BASELINE = TURNS / 512, EAGER_YIELDS = 2000 };
enum { INCREMENT_8_DWORDS = 0x02009500 | RIG_BUFFER }; /* an untyped atomic, without a reply */

static unsigned yields;
static bool waits_for_compiler;

static void count_yield(void)
{
    if (++yields > EAGER_YIELDS && waits_for_compiler)
        usleep(10000);
}

static void count_to_turns(struct code *code)
{
    const struct emit_operand counter = emit_scalar(EMIT_GENERAL, COUNTER, 0, EU_UD);
    uint32_t loop = code->size;
    emit_always(code, EU_OP_ADD, 1, counter, counter, emit_immediate(1, EU_UD));
    emit(code, &(struct emit_inst){EU_OP_CMP, 1, .condition = CONDITION_LT, .no_mask = true,
                                   .dst = emit_scalar(EMIT_SPECIAL, 0, 0, EU_UD),
                                   .src = {counter, emit_immediate(TURNS, EU_UD)}});
    uint32_t branch = emit(code, &(struct emit_inst){EU_OP_WHILE, 1, .predicate = PREDICATE_LANE});
    emit_set_jip(code, branch, loop);
    rig_append_epilogue(code);
}

static const struct rig_result *run_tiered(const struct code *code)
{
    static struct rig_result result;
    struct error error;
    struct vgpu_engine *engine = jit_engine_create(&error);
    assert_non_null(engine);
    yields = 0;
    rig_run(engine, code, &(struct rig_job){.lane_mask = 1, .on_yield = count_yield}, &result);
    engine->ops->destroy(engine);
    assert_string_equal(result.fault.cause.text, "");
    assert_int_equal(result.memory.regs[COUNTER][0], TURNS);
    return &result;
}

static void a_long_thread_starts_again_in_compiled_code(void **state)
{
    static struct code code;
    code = (struct code){.gen = gen_find("skl")};
    count_to_turns(&code);
    waits_for_compiler = true;
    run_tiered(&code);
    assert_in_range(yields, 1, YIELDS_ON_BASELINE - 2);
}

static void write_and_count(struct code *code)
{
    *code = (struct code){.gen = gen_find("skl")};
    emit_send(code, &(struct emit_inst){EU_OP_SEND, 8},
              (struct emit_message){GEN_SFID_DATA1, INCREMENT_8_DWORDS, 1});
    count_to_turns(code);
}

static void a_thread_that_has_written_does_not(void **state)
{
    static struct code code;
    static struct rig_result want;
    write_and_count(&code);
    waits_for_compiler = false;
    rig_run(rig_engines()[1].engine, &code, &(struct rig_job){.lane_mask = 1}, &want);
    assert_memory_equal(run_tiered(&code)->memory.buffer, want.memory.buffer, RIG_BUFFER_BYTES);
    assert_in_range(yields, YIELDS_ON_BASELINE - 1, YIELDS_ON_BASELINE);
}

static void bind_null_buffer(struct rig_memory *memory, struct unit_bindings *bindings)
{
    bindings->surfaces[RIG_BUFFER] = (struct unit_surface){.kind = UNIT_SURFACE_NULL};
}

/* As one short program does. Returns how often the second variant has yielded. */
static unsigned run_two_variants(const struct code *code)
{
    static struct rig_result result;
    struct vgpu_engine *engine = jit_engine_create(&(struct error){0});
    assert_non_null(engine);
    struct rig_job job = {.lane_mask = ~0u, .on_yield = count_yield};
    rig_run(engine, code, &job, &result);
    yields = 0;
    job.bind = bind_null_buffer;
    rig_run(engine, code, &job, &result);
    engine->ops->destroy(engine);
    assert_int_equal(result.memory.regs[COUNTER][0], TURNS);
    return yields;
}

/* The compiler never ends while it is to write its dump to a FIFO that nobody reads. */
static void a_second_variant_gets_warm_beside_one_in_the_cache(void **state)
{
    static struct code code;
    static struct rig_result result;
    write_and_count(&code);
    waits_for_compiler = false;
    setenv("CM_CACHE_DIR", folder_path, true);
    unsetenv("CM_CACHE_MB");
    rig_run(rig_engines()[1].engine, &code, &(struct rig_job){.lane_mask = ~0u}, &result);

    assert_int_equal(mkfifo("held.built.ll", 0600), 0);
    setenv("CM_JIT_DUMP", "held", true);
    for (int run = 0; run < 2; run++)
        assert_int_not_equal(run_two_variants(&code), 0);
    unsetenv("CM_JIT_DUMP");
    assert_int_equal(run_two_variants(&code), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_thread_starts_again_in_compiled_code),
        cmocka_unit_test(a_thread_that_has_written_does_not),
        cmocka_unit_test(a_second_variant_gets_warm_beside_one_in_the_cache),
    };
    setenv("CM_CACHE_MB", "0", true);
    unsetenv("CM_ENGINE");
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
