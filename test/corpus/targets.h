/* Runs a list of cases once for each virtual platform, or only CM_TEST_PLATFORM, with a runner for each
 * engine. CM_TEST_CASES is a shell pattern that chooses among the cases. */
#pragma once

#include "runner.h"
#include "support/corpus.h"
#include "support/device_name.h"
#include "support/test.h"

#include <fnmatch.h>
#include <stdlib.h>

/* The second is the JIT, unless CM_ENGINE names another. */
enum { INTERP, DEFAULT_ENGINE, ENGINE_COUNT };

static const struct gen_info *gen;
static struct runner *runners[ENGINE_COUNT];

static int open_runners(void **state)
{
    char name[32];
    snprintf(name, sizeof name, "virtual:%s", gen->name);
    for (int i = 0; i < ENGINE_COUNT; i++) {
        struct error error;
        runners[i] = runner_open_cmrt(
            (struct cm_device_params){.name = device_name(name), .engine = i == INTERP ? "interp" : NULL},
            &error);
        if (!runners[i])
            fail_msg("%s", error.text);
    }
    return 0;
}

static int close_runners(void **state)
{
    for (int i = 0; i < ENGINE_COUNT; i++)
        if (runners[i])
            runners[i]->close(runners[i]);
    return 0;
}

static uint8_t *compute(struct runner *runner, const struct workload *workload)
{
    struct error error;
    uint8_t *outputs = runner_compute(runner, workload, &error);
    if (!outputs)
        fail_msg("%s", error.text);
    return outputs;
}

static inline void assert_engine_gives(int engine, const struct workload *workload, const uint8_t *expected)
{
    struct error error;
    uint8_t *outputs = compute(runners[engine], workload);
    if (!workload_outputs_agree(workload, outputs, expected, &error))
        fail_msg("%s, %s", engine == INTERP ? "interpreter" : "default engine", error.text);
    free(outputs);
}

static int run_on_platforms(const struct CMUnitTest tests[], size_t count,
                            bool (*applies)(const struct CMUnitTest *test))
{
    const char *only = getenv("CM_TEST_PLATFORM"), *cases = getenv("CM_TEST_CASES");
    int failures = 0;
    for (unsigned platform = 0; (gen = gen_at(platform)); platform++) {
        if (only && strcasecmp(only, gen->name) != 0)
            continue;
        struct CMUnitTest named[64];
        char names[ARRAY_SIZE(named)][96];
        size_t used = 0;
        for (size_t i = 0; i < count && used < ARRAY_SIZE(named); i++) {
            if ((applies && !applies(&tests[i])) || (cases && fnmatch(cases, tests[i].name, FNM_EXTMATCH)))
                continue;
            named[used] = tests[i];
            snprintf(names[used], sizeof names[used], "%s: %s", gen->name, tests[i].name);
            named[used].name = names[used];
            used++;
        }
        failures += _cmocka_run_group_tests(gen->name, named, used, open_runners, close_runners);
    }
    return failures != 0;
}
