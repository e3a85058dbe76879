/* Random programs leave the same registers and memory on both engines.
 * EU_RANDOM_SEED, EU_RANDOM_PROGRAMS (for each platform) and EU_RANDOM_LENGTH choose others.
 * A program that fails is first cut down to what matters, unless EU_RANDOM_SHRINK is 0. */
#include "gen/message.h"
#include "generator.h"
#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *name_byte(size_t at, char *text, size_t size)
{
    size_t reg = at / EU_REG_BYTES;
    if (at < offsetof(struct rig_memory, buffer))
        snprintf(text, size, "r%zu.%zu of thread %zu", reg % RIG_DUMPED_REGS, at % EU_REG_BYTES / 4,
                 reg / RIG_DUMPED_REGS);
    else
        snprintf(text, size, "byte %zu of the surfaces", at - offsetof(struct rig_memory, buffer));
    return text;
}

static void print_differences(const struct rig_result *want, const struct rig_result *got)
{
    print_error("interp: at %u: %s\njit: at %u: %s\n", want->fault.offset, want->fault.cause.text,
                got->fault.offset, got->fault.cause.text);
    const uint32_t *a = (const uint32_t *)&want->memory, *b = (const uint32_t *)&got->memory;
    char place[64];
    for (size_t i = 0, shown = 0; got->outcome == VGPU_DONE && i < sizeof(want->memory) / 4 && shown < 16;
         i++)
        if (a[i] != b[i] && ++shown)
            print_error("%s: interp %08x, other %08x\n", name_byte(4 * i, place, sizeof(place)), a[i], b[i]);
}

static struct rig_result want, got;
static struct vgpu_engine *compared; /* with the interpreter */

/* A program may compute an address that faults. The engines then agree on where, but not on what was written.
 */
static bool agree(const struct code *code, const struct rig_job *job)
{
    rig_run(rig_engines()[0].engine, code, job, &want);
    rig_run(compared, code, job, &got);
    if (want.outcome != VGPU_DONE)
        return got.outcome == want.outcome && got.fault.thread == want.fault.thread &&
               got.fault.offset == want.fault.offset;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): bits must be equal */
    return got.outcome == VGPU_DONE && !memcmp(&want.memory, &got.memory, sizeof(want.memory));
}

/* Without the rest, loops might not end. */
static bool may_remove(const struct code *code, uint32_t offset)
{
    struct eu_inst inst;
    struct error error;
    eu_decode(code->gen, code->bytes, code->size, offset, &inst, &error);
    bool counts_turns =
        inst.src[0].offset >= RIG_FREE_REG * EU_REG_BYTES && inst.src[0].offset < EU_GRF_BYTES;
    bool sets_turns = inst.dst.offset >= RIG_FREE_REG * EU_REG_BYTES && inst.dst.offset < EU_GRF_BYTES;
    if (inst.op == EU_OP_SEND)
        return !inst.send.end_of_thread && inst.send.sfid != GEN_SFID_GATEWAY;
    return eu_ops[inst.op].traits & EU_ON_ANY && !counts_turns && !sets_turns;
}

/* Turns runs of instructions into `nop`, as long as the engines still disagree. */
static void shrink(struct code *code, const struct rig_job *job)
{
    static struct code trial;
    enum vgpu_outcome outcome = want.outcome;
    for (uint32_t run = 256; run >= sizeof(eu_bits); run /= 2) {
        for (uint32_t start = 0; start < code->size; start += run) {
            trial = *code;
            for (uint32_t offset = start; offset < MIN(start + run, code->size); offset += sizeof(eu_bits))
                if (may_remove(code, offset))
                    emit_nop_at(&trial, offset);
            if (memcmp(trial.bytes, code->bytes, code->size) != 0 && !agree(&trial, job) &&
                want.outcome == outcome)
                *code = trial;
        }
    }
    agree(code, job);
}

static void compare_programs(const char *platform, uint64_t default_count)
{
    const struct gen_info *gen = gen_find(platform);
    uint64_t first = rig_setting("EU_RANDOM_SEED", 1000 * gen->ver),
             count = rig_setting("EU_RANDOM_PROGRAMS", default_count);
    uint64_t finished = 0;
    for (uint64_t seed = first; seed < first + count; seed++) {
        static struct code code;
        struct rig_job job;
        generate_program(gen, seed, rig_setting("EU_RANDOM_LENGTH", 30), &code, &job);
        /* The programs count on cleared local memory, and on threads that run in order. */
        if (compared->offload) {
            job.no_local_memory = true;
            job.threads = MIN(job.threads, 1);
        }
        if (!agree(&code, &job)) {
            if (rig_setting("EU_RANDOM_SHRINK", 1))
                shrink(&code, &job);
            print_differences(&want, &got);
            code_print(&code);
            fail_msg("EU_RANDOM_SEED=%" PRIu64
                     " on %s, with %u threads, lanes %08x less %08x, %u own registers and cr0 %x",
                     seed, gen->name, job.threads, job.lane_mask, job.missing_lanes, job.own_regs, job.cr0);
        }
        finished += want.outcome == VGPU_DONE;
    }
    assert_true(finished >= count / 2);
}

static void engines_agree(void **state)
{
    compared = rig_engines()[1].engine;
    compare_programs(*state, 8);
}

/* The baseline compiles nothing, so it gets many more programs, and gets them with each instruction set. */
static void baseline_agrees(void **state)
{
    struct error error;
    assert_non_null(compared = baseline_engine_create(&error));
    compare_programs(*state, 300);
    setenv("CM_CPU", "x86-64", true);
    compare_programs(*state, 100);
    unsetenv("CM_CPU");
    compared->ops->destroy(compared);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        {"bdw", engines_agree, .initial_state = "bdw"},
        {"skl", engines_agree, .initial_state = "skl"},
        {"icl", engines_agree, .initial_state = "icl"},
        {"tgl", engines_agree, .initial_state = "tgl"},
        {"baseline on bdw", baseline_agrees, .initial_state = "bdw"},
        {"baseline on skl", baseline_agrees, .initial_state = "skl"},
        {"baseline on icl", baseline_agrees, .initial_state = "icl"},
        {"baseline on tgl", baseline_agrees, .initial_state = "tgl"},
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
