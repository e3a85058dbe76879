/* The transcendental functions, against the C library's in double precision. */
#include "rig.h"
#include "support/random.h"
#include "support/test.h"

#include <math.h>

enum { REGS = 16, VALUES = 8 * REGS };

struct function {
    const char *name;
    enum eu_op op;
    double (*reference)(double);
    double low, high; /* of the arguments; if both are 0, any positive float */
    double ulps, absolute;
};

static double power_2_5(double x)
{
    return pow(x, 2.5);
}

static const struct function functions[] = {
    {"exp2", EU_OP_EXP, exp2, -149, 127.9, 1.5},   {"log2", EU_OP_LOG, log2, 0, 0, 2},
    {"log2_near_1", EU_OP_LOG, log2, 0.5, 2, 2},   {"pow", EU_OP_POW, power_2_5, 0.0625, 16, 12},
    {"sin", EU_OP_SIN, sin, -1000, 1000, 0, 2e-7}, {"sin_near_0", EU_OP_SIN, sin, -1, 1, 2},
    {"cos", EU_OP_COS, cos, -1000, 1000, 0, 2e-7},
};

static float random_argument(const struct function *function, uint64_t *random)
{
    double fraction = ldexp((double)random_next(random), -64);
    if (function->low == function->high)
        return (float)exp2(276.9 * fraction - 149);
    return (float)(function->low + (function->high - function->low) * fraction);
}

static void is_accurate(void **state)
{
    const struct function *function = *state;
    static struct code code;
    code = (struct code){gen_find("skl")};
    for (unsigned reg = 1; reg <= REGS; reg++)
        emit_always(&code, function->op, 8, emit_vector(EMIT_GENERAL, reg, EU_F),
                    emit_vector(EMIT_GENERAL, reg, EU_F), emit_immediate(0x40200000, EU_F));
    rig_append_epilogue(&code);

    uint64_t random = 1;
    for (unsigned round = 0; round < rig_setting("EU_MATH_ROUNDS", 200); round++) {
        float arguments[VALUES], results[VALUES];
        for (unsigned i = 0; i < VALUES; i++)
            arguments[i] = random_argument(function, &random);
        struct rig_job job = {.cr0 = EU_CR0_KEEP_F_DENORMALS};
        struct rig_result result;
        memcpy(job.input, arguments, sizeof(arguments));
        rig_run(rig_engines()->engine, &code, &job, &result);
        memcpy(results, &result.memory.regs[1], sizeof(results));

        for (unsigned i = 0; i < VALUES; i++) {
            double want = function->reference(arguments[i]), ulp = ldexp(1, MAX(ilogb(want), -126) - 23);
            if (!(fabs(results[i] - want) <= function->ulps * ulp + function->absolute))
                fail_msg("at %a: %a, not %a", arguments[i], results[i], want);
        }
    }
}

int main(void)
{
    struct CMUnitTest tests[ARRAY_SIZE(functions)];
    for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
        tests[i] =
            (struct CMUnitTest){functions[i].name, is_accurate, .initial_state = (void *)&functions[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
