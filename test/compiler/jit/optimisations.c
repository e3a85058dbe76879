/* What the JIT might drop, narrow or fold, though it reaches the result. */
#include "support/folder.h"
#include "support/random.h"
#include "support/test.h"
#include "vgpu/eu/iga.h"
#include "vgpu/eu/rig.h"

#define LANES(reg) emit_vector(EMIT_GENERAL, reg, EU_D)
#define NUMBER(number) emit_immediate(number, EU_D)
#define NOWHERE                    \
    {                              \
        .type = EU_D, .hstride = 1 \
    }

enum { RESULT = 20, OTHER = 21 };

static struct code code;

static void set(unsigned reg, int32_t number)
{
    emit_always(&code, EU_OP_MOV, 8, LANES(reg), NUMBER(number), (struct emit_operand){0});
}

static void set_flag(uint16_t bits)
{
    emit_always(&code, EU_OP_MOV, 1, emit_scalar(EMIT_SPECIAL, ARF_F0, 0, EU_UW), emit_immediate(bits, EU_UW),
                (struct emit_operand){0});
}

static uint32_t add_five_if_flag(void)
{
    return emit(&code, &(struct emit_inst){EU_OP_ADD, 8, .predicate = PREDICATE_LANE, .no_mask = true,
                                           .dst = LANES(RESULT), .src = {LANES(RESULT), NUMBER(5)}});
}

static void assert_result(uint32_t expected)
{
    static struct rig_result result;
    set_flag(0);
    rig_append_epilogue(&code);
    for (const struct rig_engine *engine = rig_engines(); engine->name; engine++) {
        rig_run(engine->engine, &code, &(struct rig_job){.lane_mask = 0xFFFF}, &result);
        assert_int_equal(result.outcome, VGPU_DONE);
        assert_int_equal(result.memory.regs[RESULT][7], expected);
    }
}

static void a_flag_that_is_cleared_for_an_unmasked_instruction(void **state)
{
    code = (struct code){gen_find("skl")};
    set(RESULT, 1);
    set_flag(0xFFFF);
    emit(&code, &(struct emit_inst){EU_OP_MOV, 8, .predicate = PREDICATE_LANE, .dst = LANES(OTHER),
                                    .src = {NUMBER(7)}});
    set_flag(0);
    add_five_if_flag();
    assert_result(1);
}

static void a_flag_that_is_set_in_the_second_of_five_turns(void **state)
{
    code = (struct code){gen_find("skl")};
    set(RESULT, 1);
    set(OTHER, 0);
    set_flag(0);
    uint32_t top = add_five_if_flag();
    emit_always(&code, EU_OP_ADD, 8, LANES(OTHER), LANES(OTHER), NUMBER(1));
    emit(&code, &(struct emit_inst){EU_OP_CMP, 8, .condition = CONDITION_GE, .no_mask = true, .dst = NOWHERE,
                                    .src = {LANES(OTHER), NUMBER(2)}});
    emit(&code, &(struct emit_inst){EU_OP_CMP, 16, .flag = 2, .condition = CONDITION_LT, .dst = NOWHERE,
                                    .src = {emit_scalar(EMIT_GENERAL, OTHER, 0, EU_D), NUMBER(5)}});
    emit_set_jip(&code,
                 emit(&code, &(struct emit_inst){EU_OP_WHILE, 16, .flag = 2, .predicate = PREDICATE_LANE}),
                 top);
    assert_result(1 + 3 * 5);
}

static void the_carry_of_a_sum_that_goes_into_a_byte(void **state)
{
    code = (struct code){gen_find("skl")};
    struct emit_operand byte = emit_vector(EMIT_GENERAL, OTHER, EU_UB);
    emit_always(&code, EU_OP_OR, 8, emit_vector(EMIT_GENERAL, OTHER, EU_UD),
                emit_vector(EMIT_GENERAL, 1, EU_UD), emit_immediate(0xC0C0C0C0, EU_UD));
    emit(&code,
         &(struct emit_inst){EU_OP_ADDC, 16, .writes_accumulator = true, .dst = byte, .src = {byte, byte}});
    emit_always(&code, EU_OP_ADD, 8, LANES(RESULT), emit_vector(EMIT_SPECIAL, ARF_ACC0, EU_UW), NUMBER(10));
    assert_result(10);
}

/* Only LLVM finds out that the other operand is -0. */
static void a_denormal_plus_nothing_is_flushed(void **state)
{
    code = (struct code){gen_find("skl")};
    struct emit_operand zero = emit_vector(EMIT_GENERAL, OTHER, EU_F);
    zero.absolute = zero.negate = true;
    set(OTHER, 0);
    emit_always(&code, EU_OP_OR, 8, LANES(RESULT), LANES(1), NUMBER(24));
    emit_always(&code, EU_OP_ADD, 8, emit_vector(EMIT_GENERAL, RESULT, EU_F),
                emit_vector(EMIT_GENERAL, RESULT, EU_F), zero);
    assert_result(0);
}

/* The last instruction runs under the mask of the first, and so may bypass its select, but not its
 * truncation. */
static void a_masked_word_that_is_widened_without_the_mask(void **state)
{
    enum { WIDENED = 22 };
    code = (struct code){gen_find("skl")};
    struct emit_operand word = emit_vector(EMIT_GENERAL, OTHER, EU_UW);
    set(RESULT, 1);
    set(OTHER, 0);
    emit(&code, &(struct emit_inst){EU_OP_CMP, 8, .condition = CONDITION_LT, .dst = NOWHERE,
                                    .src = {LANES(1), NUMBER(5)}});
    uint32_t branch = emit(&code, &(struct emit_inst){EU_OP_IF, 8, .predicate = PREDICATE_LANE});
    emit(&code, &(struct emit_inst){EU_OP_ADD, 8, .dst = word,
                                    .src = {emit_scalar(EMIT_GENERAL, 1, 0, EU_UD), NUMBER(0x12340005)}});
    emit_always(&code, EU_OP_MOV, 8, LANES(WIDENED), word, (struct emit_operand){0});
    emit(&code, &(struct emit_inst){EU_OP_ADD, 8, .dst = LANES(RESULT), .src = {LANES(WIDENED), NUMBER(1)}});
    uint32_t end = emit(&code, &(struct emit_inst){EU_OP_ENDIF, 8});
    emit_set_jip(&code, branch, end);
    emit_set_uip(&code, branch, end);
    emit_set_jip(&code, end, code.size);
    assert_result(6);
}

/* The sources differ by thread, so that they are vectors in memory and no constants. */
static void assert_engines_agree(void)
{
    static struct rig_result want, got;
    struct rig_job job = {.lane_mask = 0xFFFF, .own_regs = 8};
    random_fill(&(uint64_t){3}, job.input, sizeof job.input);
    random_fill(&(uint64_t){2}, job.own, sizeof job.own);
    rig_append_epilogue(&code);
    rig_run(rig_engines()[0].engine, &code, &job, &want);
    rig_run(rig_engines()[1].engine, &code, &job, &got);
    assert_string_equal(got.fault.cause.text, "");
    assert_memory_equal(got.memory.regs, want.memory.regs, sizeof got.memory.regs);
}

static void a_few_lanes_of_a_result_that_are_repeated(void **state)
{
    iga_assemble(gen_find("skl"),
                 "xor (16) r20:w r8:w 17:w\n mov (16) r22:d r20.0<0;4,1>:w\n mov (16) r20:w 0:w", &code);
    assert_engines_agree();
    iga_assemble(gen_find("skl"), "add (8) r20:d r7:d r8:d\n mov (8) r20:d r20.0<0;2,1>:d", &code);
    assert_engines_agree();
}

/* An operand in Align16 mode. A destination's swizzle is its writemask. */
static struct emit_operand swizzled(unsigned reg, unsigned byte, enum eu_type type, unsigned vstride,
                                    unsigned swizzle)
{
    struct emit_operand operand = emit_vector(EMIT_GENERAL, reg, type);
    operand.subreg_bytes = byte;
    operand.vstride = vstride;
    operand.swizzle = swizzle;
    return operand;
}

static void sums_of_words_and_of_dwords_in_one_register(void **state)
{
    enum { XZYX = 0x18, XWXZ = 0x8C, ZXWX = 0x32, WYZY = 0x67, YZ = 0x6, FOUR = 3 };
    code = (struct code){gen_find("skl")};
    emit(&code, &(struct emit_inst){
                    EU_OP_ADD, 8, .align16 = true, .dst = swizzled(10, 0, EU_UW, FOUR, EU_WRITEMASK_ALL),
                    .src = {swizzled(11, 0, EU_W, FOUR, XZYX), swizzled(13, 16, EU_W, FOUR, XWXZ)}});
    emit(&code, &(struct emit_inst){EU_OP_ADD, 4, .align16 = true, .dst = swizzled(10, 0, EU_D, FOUR, YZ),
                                    .src = {swizzled(9, 0, EU_W, 0, ZXWX), swizzled(6, 16, EU_D, 0, WYZY)}});
    assert_engines_agree();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_lanes_of_a_result_that_are_repeated),
        cmocka_unit_test(sums_of_words_and_of_dwords_in_one_register),
        cmocka_unit_test(a_flag_that_is_cleared_for_an_unmasked_instruction),
        cmocka_unit_test(a_flag_that_is_set_in_the_second_of_five_turns),
        cmocka_unit_test(the_carry_of_a_sum_that_goes_into_a_byte),
        cmocka_unit_test(a_denormal_plus_nothing_is_flushed),
        cmocka_unit_test(a_masked_word_that_is_widened_without_the_mask),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
