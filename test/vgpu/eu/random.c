/* Random programs leave the same registers on both engines.
 * EU_RANDOM_SEED, EU_RANDOM_PROGRAMS (for each platform) and EU_RANDOM_LENGTH choose others. */
#include "generator.h"
#include "support/test.h"

#include <inttypes.h>

static bool same_results(const struct rig_result *want, const struct rig_result *got)
{
    bool same = want->outcome == VGPU_DONE && got->outcome == VGPU_DONE;
    if (!same)
        print_error("interp: %s\njit: %s\n", want->fault.cause.text, got->fault.cause.text);
    for (unsigned reg = 0; got->outcome == VGPU_DONE && reg < RIG_DUMPED_REGS; reg++) {
        for (unsigned i = 0; i < 8; i++) {
            if (want->regs[reg][i] != got->regs[reg][i]) {
                print_error("r%u.%u: interp %08x, jit %08x\n", reg, i, want->regs[reg][i], got->regs[reg][i]);
                same = false;
            }
        }
    }
    return same;
}

static void engines_agree(void **state)
{
    const struct gen_info *gen = gen_find(*state);
    const struct rig_engine *engines = rig_engines();
    assert_non_null(engines[1].engine);
    uint64_t first = rig_setting("EU_RANDOM_SEED", 1000 * gen->ver),
             count = rig_setting("EU_RANDOM_PROGRAMS", 8);
    for (uint64_t seed = first; seed < first + count; seed++) {
        static struct code code;
        struct rig_job job;
        struct rig_result want, got;
        generate_program(gen, seed, rig_setting("EU_RANDOM_LENGTH", 40), &code, &job);
        rig_run(engines[0].engine, &code, &job, &want);
        rig_run(engines[1].engine, &code, &job, &got);
        if (!same_results(&want, &got)) {
            code_print(&code);
            fail_msg("EU_RANDOM_SEED=%" PRIu64 " on %s, with lanes %08x and cr0 %x", seed, gen->name,
                     job.lane_mask, job.cr0);
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        {"bdw", engines_agree, .initial_state = "bdw"},
        {"skl", engines_agree, .initial_state = "skl"},
        {"icl", engines_agree, .initial_state = "icl"},
        {"tgl", engines_agree, .initial_state = "tgl"},
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
