/* Heat adds up over the runs of a program that never closes its device, as is so for every program on the
 * node. */
#include "vgpu/engines/cpu/heat.h"

#include "support/folder.h"
#include "support/test.h"
#include "util/clock.h"

#include <stdlib.h>

enum { RUNS = 20, RUN_MS = 10, INSTRUCTIONS = 1000 };

/* Returns the heat that the run has started with. */
static uint64_t run_and_vanish(const char *kernel, struct background_job *job)
{
    struct cache_key key = {0};
    cache_key_add_text(&key, kernel);
    struct heat *heat = heat_find(&(struct heat_table){0}, key, INSTRUCTIONS);
    assert_non_null(heat);
    uint64_t at_start_ns = heat->ns;
    if (job)
        heat_begin_job(heat, job);
    for (int ms = 0; ms < RUN_MS; ms++)
        heat_add(heat, NS_PER_MS);
    free(heat);
    return at_start_ns;
}

static void assert_adds_up(const char *kernel, struct background_job *job)
{
    const uint64_t all_ns = (uint64_t)RUNS * RUN_MS * NS_PER_MS;
    setenv("CM_CACHE_DIR", folder_path, true);
    for (int run = 0; run < RUNS; run++)
        run_and_vanish(kernel, job);
    assert_in_range(run_and_vanish(kernel, job), all_ns / 2, all_ns);
}

static void heat_adds_up(void **state)
{
    assert_adds_up("cold", NULL);
}

static void heat_adds_up_while_the_compiler_runs(void **state)
{
    assert_adds_up("hot", &(struct background_job){0});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heat_adds_up),
        cmocka_unit_test(heat_adds_up_while_the_compiler_runs),
    };
    unsetenv("CM_CACHE_MB");
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
