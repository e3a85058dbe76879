/* Barriers, stopping and faults, on every engine. */
#include "iga.h"
#include "rig.h"
#include "support/folder.h"
#include "support/test.h"

#define SIGNAL "(W) send (1) null r0 0x3 0x02000004 {NoCompact}\n"
#define WAIT "(W) wait n0.0<0;1,0>:ud {NoCompact}\n"
#define FOUR_ILLEGAL "illegal\n illegal\n illegal\n illegal\n"
#define NOP "nop {NoCompact}\n"
/* One dword of local memory: the address is in r2, and the data follows or comes back in r10. */
#define ADD_R3_TO_LOCAL "(W) send (1) null r2 0xC 0x040097FE\n"
#define STORE_R3_IN_LOCAL "(W) send (1) null r2 0xC 0x04026EFE\n"
#define READ_LOCAL "(W) send (1) r10 r2 0xC 0x02106EFE\n"
#define ALL_BUT_THREAD(n) "cmp (1) (ne)f0.0 null:d r0.5:d " #n ":w {NoCompact}\n (W&f0.0) "

struct scenario {
    const char *name, *text;
    struct rig_job job;
    enum vgpu_outcome outcome;
    uint32_t thread, offset;
    const char *cause;
    uint32_t r10;
    unsigned padding;       /* instructions that do nothing, after the text */
    bool needs_interpreter; /* so it is a fault on an NVIDIA GPU */
};

static const struct scenario scenarios[] = {
    {"a_barrier_waits_for_the_whole_group",
     STORE_R3_IN_LOCAL SIGNAL WAIT
     "add (1) r3:d r0.5:d 1:w\n" ADD_R3_TO_LOCAL SIGNAL WAIT READ_LOCAL SIGNAL WAIT
     "mov (1) r3:d r10:d\n" ADD_R3_TO_LOCAL SIGNAL WAIT READ_LOCAL,
     {.threads = 4},
     .r10 = 50},
    {"a_barrier_that_a_thread_skips",
     ALL_BUT_THREAD(1) "jmpi END {NoCompact}\n" SIGNAL WAIT "END: nop",
     {.threads = 3},
     VGPU_FAULTED,
     1,
     48,
     "other threads of its group ended"},
    {"a_barrier_that_is_not_enabled",
     NOP SIGNAL WAIT,
     {.threads = 2, .no_barrier = true},
     VGPU_FAULTED,
     0,
     16,
     "enables none"},
    {"a_wait_without_a_barrier", NOP WAIT, {.threads = 1}, VGPU_FAULTED, 0, 16, "no barrier message"},
    {"an_endless_loop_is_stopped", "TOP: " NOP "(W) jmpi TOP", {.stop = true}, VGPU_STOPPED, 0, 16},
    {"an_illegal_instruction_that_runs",
     ALL_BUT_THREAD(2) "jmpi END {NoCompact}\n illegal\n END: nop",
     {.threads = 3},
     VGPU_FAULTED,
     2,
     32,
     "unknown instruction"},
    {"an_illegal_instruction_that_does_not", "(W) jmpi END\n illegal\n END: mov (1) r10:d 7:d", .r10 = 7},
    {"the_padding_between_linked_fragments", FOUR_ILLEGAL FOUR_ILLEGAL "mov (1) r10:d 7:d", .r10 = 7},
    {"a_jump_into_an_instruction",
     "(W) jmpi r1.0 {NoCompact}\n" NOP,
     {.input = {{8}}},
     VGPU_FAULTED,
     0,
     0,
     "offset 24,"},
    {"a_jump_before_the_entry",
     "(W) jmpi r1.0 {NoCompact}\n",
     {.input = {{-48}}},
     VGPU_FAULTED,
     0,
     0,
     "offset -32,"},
    {"lanes_that_wait_for_one_caller_of_a_function",
     "cmp (16) (ne)f0.0 null:d r1.0<8;8,1>:d 0:w\n mov (16) r9:d 0:w\n (f0.0) if (16) FIRST FIRST\n call "
     "(16) r6 FUNCTION\n"
     "FIRST: endif (16) SECOND\n SECOND: call (16) r6 FUNCTION\n (f0.0) call (16) r6 FUNCTION\n (W) jmpi "
     "END\n"
     "FUNCTION: add (16) r9:d r9:d 21:w\n ret (16) r6\n END: add (16) r9:d r9:d 21:w",
     {.input = {{1}}},
     .r10 = 42},
    /* Compiled code hands these over to the interpreter. What the detour reads is dead on every other path.
     */
    {"a_jump_past_its_table",
     "mov (1) r5:d 40:d\n (W) jmpi r1.0 {NoCompact}\n (W) jmpi END\n (W) jmpi END\n" NOP NOP
     "add (1) r10:d r5:d 2:w\n END: nop",
     {.input = {{64}}},
     .r10 = 42,
     .needs_interpreter = true},
    {"a_jump_into_a_block_of_a_long_kernel",
     "mov (1) r5:d 40:d\n (W) jmpi r1.0 {NoCompact}\n mov (1) r5:d 0:d {NoCompact}\n add (1) r10:d r5:d 2:w",
     {.input = {{16}}},
     .r10 = 42,
     .padding = 1100,
     .needs_interpreter = true},
    {"a_return_to_another_place",
     "cmp (16) (eq)f0.1 null:d r1.0<8;8,1>:d 0:w\n mov (1) r5:d 40:d\n call (16) r6 FUNCTION {NoCompact}\n"
     "mov (1) r5:d 0:d {NoCompact}\n (f0.1) add (16) r9:d r5.0<0;1,0>:d 2:w\n (W) jmpi END\n"
     "FUNCTION: add (1) r6.0:d r6.0:d r1.0:d\n ret (16) r6\n END: nop",
     {.input = {{16}}},
     .r10 = 42,
     .needs_interpreter = true},
    {"waiting_lanes_come_back_after_a_detour",
     "cmp (16) (ne)f0.0 null:d r1.0<8;8,1>:d 0:w\n (f0.0) if (16) END END\n"
     "(W) jmpi r1.0 {NoCompact}\n (W) jmpi END\n (W) jmpi END\n" NOP NOP "nop\n END: endif (16) NEXT\n"
     "NEXT: mov (16) r9:d 42:w",
     {.input = {{48}}},
     .r10 = 42,
     .needs_interpreter = true},
    {"barriers_after_a_detour",
     STORE_R3_IN_LOCAL SIGNAL WAIT ALL_BUT_THREAD(
         2) "jmpi r1.0 {NoCompact}\n"
            "(W) jmpi r1.1 {NoCompact}\n (W) jmpi END\n (W) jmpi END\n" NOP NOP
            "END: add (1) r3:d r0.5:d 1:w\n" ADD_R3_TO_LOCAL SIGNAL WAIT READ_LOCAL SIGNAL WAIT,
     {.input = {{80, 48}}, .threads = 4},
     .r10 = 10,
     .padding = 1100,
     .needs_interpreter = true},
    {"an_endless_loop_around_a_barrier_after_a_detour",
     "(W) jmpi r1.0 {NoCompact}\n (W) jmpi END\n (W) jmpi END\n" NOP "TOP: " SIGNAL WAIT
     "(W) jmpi TOP\n END: nop",
     {.input = {{48}}, .threads = 1, .stop = true},
     VGPU_STOPPED,
     0,
     96,
     .needs_interpreter = true},
    {"a_fault_after_a_detour",
     "(W) jmpi r1.0 {NoCompact}\n (W) jmpi END\n (W) jmpi END\n" NOP "illegal\n END: nop",
     {.input = {{48}}},
     VGPU_FAULTED,
     0,
     64,
     .needs_interpreter = true},
    /* The argument r1.1 names the dump, which holds zeros. Overwritten, it names the buffer, which holds
       noise. */
    {"an_indirect_write_over_a_surface_argument",
     "mov (1) a0.2:uw r1.0:uw\n mov (1) r[a0.2]:d 1:d\n add (1) a0.0:ud r1.1:ud 0x02106E00:ud\n"
     "(W) send (1) r11 r2 0xC a0.0\n cmp (1) (ne)f0.0 null:d r11:d 0:w\n (f0.0) mov (1) r10:d 42:d",
     {.input = {{36, RIG_DUMP}}},
     .r10 = 42,
     .needs_interpreter = true},
    {"an_indirect_read_past_the_registers",
     "mov (1) a0.0:uw r1:uw {NoCompact}\n mov (8) r10:d r[a0.0]<8;8,1>:d",
     {.input = {{4080}}},
     VGPU_FAULTED,
     0,
     16,
     "address 4096 "},
    {"an_indirect_write_before_the_registers",
     "mov (1) r[a0.0,-4]:d 1:d",
     {.threads = 1},
     VGPU_FAULTED,
     0,
     0,
     "address -4 "},
    {"a_bad_address_in_a_disabled_lane",
     "mov (2) a0.0:uw r1:uw\n mov (1) f0.0:uw 1:uw\n (f0.0) mov (2) r10:d r[a0.0]<1,0>:d",
     {.input = {{0xFFF00024, 9}}},
     .r10 = 9},
    {"a_refinement_that_ignores_the_early_out",
     "math.invm (8) (eo)f0.0 r4.mme0:f r1.nomme:f r2.nomme:f\n"
     "(~f0.0) madm (8) r5.mme1:f r3.nomme:f r1.nomme:f r4.mme0:f\n"
     "madm (8) r5.mme1:f r3.nomme:f r1.nomme:f r4.mme0:f",
     {.threads = 1},
     VGPU_FAULTED,
     0,
     32,
     "ignores the early-out flag"},
    {"a_mode_that_is_not_modelled",
     NOP "or (1) cr0.0:ud cr0.0:ud r1:ud",
     {.input = {{0x31}}},
     VGPU_FAULTED,
     0,
     16,
     "bit 0 of cr0.0 (the alternate floating-point mode)"},
    {"a_reserved_mode",
     NOP "mov (1) cr0.0:ud r1:ud",
     {.input = {{0x4200}}},
     VGPU_FAULTED,
     0,
     16,
     "bit 9 of cr0.0"},
    {"a_bad_mode_in_a_disabled_lane", "(f0.0) mov (1) cr0.0:ud 2:ud\n mov (1) r10:d 7:d", .r10 = 7},
    /* Unoptimised code sets its upper bits. Had clearing it disabled the lanes, r10 would stay 0. */
    {"a_new_dispatch_mask_disables_no_lane",
     "mov (1) sr0.2:ud r1:ud\n add (1) r10:d sr0.2:d 7:d",
     {.input = {{0x100}}},
     .r10 = 0x107},
    {"a_loop_that_waits_for_the_clock_ends",
     "mov (1) r3:ud tm0.0:ud\n TOP: add (1) r4:ud tm0.0:ud -r3:ud\n cmp (1) (lt)f0.0 null:ud r4:ud r1:ud\n"
     "(W&f0.0) jmpi TOP\n cmp (1) (ge)f0.0 r10:ud r4:ud r1:ud",
     {.input = {{1000000}}},
     .r10 = UINT32_MAX},
    {"the_clock_cannot_be_set",
     "mov (1) tm0.1:ud 5:ud\n mov (2) r3:ud tm0.0<2;2,1>:ud\n cmp (1) (gt)f0.0 r10:ud r3:ud r3.1:ud",
     .r10 = UINT32_MAX},
    {"a_thread_has_no_dependencies_left", "mov (8) tdr0.0:uw 0x8001:uw\n add (1) r10:ud tdr0.0:uw 7:uw",
     .r10 = 7},
    {"a_message_past_the_registers",
     "send (8) r126 r2 0xA 0x02480400",
     {.threads = 1},
     VGPU_FAULTED,
     0,
     0,
     "past r127"},
    {"a_message_that_a_unit_refuses",
     NOP "send (8) r4 r2 0x8 0x02180000",
     {.threads = 1},
     VGPU_FAULTED,
     0,
     16,
     "VME"},
};

static void run_scenario(void **state)
{
    const struct scenario *scenario = *state;
    static struct code code;
    iga_assemble(gen_find("skl"), scenario->text, &code);
    const struct emit_operand unused = emit_scalar(EMIT_GENERAL, RIG_FREE_REG, 0, EU_UD);
    for (unsigned i = 0; i < scenario->padding; i++)
        emit_always(&code, EU_OP_MOV, 1, unused, unused, (struct emit_operand){0});
    rig_append_epilogue(&code);
    struct rig_job job = scenario->job;
    job.lane_mask = ~0u;

    for (const struct rig_engine *engine = rig_engines(); engine->name; engine++) {
        /* An NVIDIA GPU's barrier does not wait for threads that have ended, so they go unnoticed. */
        if (engine->engine->offload && scenario->cause && strstr(scenario->cause, "of its group ended"))
            continue;
        struct rig_result result;
        rig_run(engine->engine, &code, &job, &result);
        if (engine->engine->offload && scenario->needs_interpreter) {
            assert_contains(result.fault.cause.text, "does not implement");
            continue;
        }
        if (result.outcome != scenario->outcome)
            fail_msg("%s: outcome %d: %s", engine->name, result.outcome, result.fault.cause.text);
        if (result.outcome == VGPU_DONE) {
            assert_int_equal(result.memory.regs[10][0], scenario->r10);
            continue;
        }
        assert_int_equal(result.fault.thread, scenario->thread);
        assert_int_equal(result.fault.offset, scenario->offset);
        if (scenario->cause)
            assert_contains(result.fault.cause.text, scenario->cause);
    }
}

int main(void)
{
    struct CMUnitTest tests[ARRAY_SIZE(scenarios)];
    for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++)
        tests[i] =
            (struct CMUnitTest){scenarios[i].name, run_scenario, .initial_state = (void *)&scenarios[i]};
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
