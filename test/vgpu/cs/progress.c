/* Forward progress: threads that a real GPU would hold at the same time may wait for each other, on every
 * engine and with any number of workers. The kernels are in progress.cl. */
#include "support/engines.h"
#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"

#include <stdint.h>
#include <stdio.h>

#define RUN "cmrt run '" SOURCE_DIR "/progress.cl' "

/* Skylake GT2 has 24 EUs of 7 threads (SKL PRM vol. 4, "Configurations"). */
enum { SKL_THREADS = 168, MOST_ITEMS = 8192 };

static const unsigned job_counts[] = {1, 2, 16};
static uint32_t out[MOST_ITEMS];

static void read_out(unsigned items)
{
    FILE *file = fopen("out", "rb");
    assert_non_null(file);
    size_t count = fread(out, sizeof *out, items, file);
    fclose(file);
    assert_int_equal(count, items);
}

static void check_meeting(const char *options, unsigned groups, unsigned group_size)
{
    enum { ROUNDS = 3 };
    unsigned items = groups * group_size;
    shell(RUN "meet %s --groups %u --group-size %u buffer:4 buffer:%u buffer:%u,out=out u32:%u", options,
          groups, group_size, 4 * ROUNDS * groups, 4 * items, ROUNDS);
    read_out(items);
    for (unsigned i = 0; i < items; i++)
        assert_int_equal(out[i], 0 + 1 + 2 + ROUNDS * ((i / group_size + 1) % groups));
}

/* Each work item must get its own id back. */
static void check_ids(const char *kernel, const char *options, unsigned groups, unsigned group_size)
{
    unsigned items = groups * group_size;
    shell(RUN "%s %s --groups %u --group-size %u buffer:%u buffer:%u,out=out u32:123", kernel, options,
          groups, group_size, 4 * groups, 4 * items);
    read_out(items);
    for (unsigned i = 0; i < items; i++)
        assert_int_equal(out[i], i);
}

static void on_every_engine(void (*check)(const char *options))
{
    shell_require_compiler();
    for (unsigned engine = 0; engine < CPU_ENGINE_COUNT; engine++) {
        for (unsigned i = 0; i < ARRAY_SIZE(job_counts); i++) {
            char options[96];
            snprintf(options, sizeof options, "--device virtual:skl --timeout 60000 --engine %s --jobs %u",
                     cpu_engines[engine], job_counts[i]);
            check(options);
        }
    }
}

static void meet(const char *options)
{
    check_meeting(options, 4, 64);
    check_meeting(options, SKL_THREADS, 8);
}

static void groups_that_fill_the_gpu_can_meet(void **state)
{
    on_every_engine(meet);
}

/* There are more groups than fit, and with 16 workers more workers too. */
static void wait_in_pairs(const char *options)
{
    check_ids("pairs", options, 32, 256);
}

static void a_group_can_wait_for_a_later_one(void **state)
{
    on_every_engine(wait_in_pairs);
}

static void relay(const char *options)
{
    check_ids("relay", options, 4, 256);
}

static void a_thread_can_wait_for_a_later_one_of_its_group(void **state)
{
    on_every_engine(relay);
}

static void groups_that_do_not_fit_time_out(void **state)
{
    shell_require_compiler();
    shell_fails(1, "still running",
                RUN "meet_and_race --device virtual:skl --jobs 1 --timeout 300 "
                    "--groups %u --group-size 8 buffer:4 buffer:4",
                SKL_THREADS + 1);
}

static void abandon(const char *options)
{
    shell_fails(1, "0x1230", RUN "abandoned %s --groups 1 --group-size 32 buffer:4 u64:0x1230", options);
}

static void a_fault_ends_the_threads_that_wait(void **state)
{
    on_every_engine(abandon);
}

static void the_checker_follows_groups_that_take_turns(void **state)
{
    shell_require_compiler();
    check_meeting("--device virtual:skl --check", 4, 8);
    const struct shell_result *result = shell_try(
        RUN "meet_and_race --device virtual:skl --check --groups 4 --group-size 8 buffer:4 buffer:4");
    assert_int_equal(result->status, 1);
    assert_contains(result->err, "race: ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_that_fill_the_gpu_can_meet),
        cmocka_unit_test(a_group_can_wait_for_a_later_one),
        cmocka_unit_test(a_thread_can_wait_for_a_later_one_of_its_group),
        cmocka_unit_test(groups_that_do_not_fit_time_out),
        cmocka_unit_test(a_fault_ends_the_threads_that_wait),
        cmocka_unit_test(the_checker_follows_groups_that_take_turns),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
