/* Each fiber of a round, like the caller, takes the next thread that has not started until none is left. So a
 * round has only as many fibers as it has threads that loop at the same time. */
#include "vgpu/engines/cpu/yielding.h"

#include "vgpu/fiber.h"

struct yielding_round {
    struct span_run *run; /* the caller's; each fiber makes its calls with a copy */
    uint32_t next_thread, suspended_threads, fibers;
    int failure;              /* -JIT_STOPPED or -JIT_FAULTED, from the first thread that fails; else 0 */
    struct jit_report report; /* of that thread */
};

static bool has_unstarted_thread(const struct yielding_round *round)
{
    return round->next_thread < round->run->dispatch->group_threads && !round->failure;
}

static void run_unstarted_threads(struct span_run *run)
{
    struct yielding_round *round = run->round;
    while (has_unstarted_thread(round)) {
        run->call.first_thread = round->next_thread++;
        int result = span_run_threads(run);
        if (result >= 0) {
            round->suspended_threads += (uint32_t)result;
        } else if (!round->failure) {
            round->failure = result;
            round->report = run->report;
            round->report.index = run->call.first_thread;
        }
    }
}

static void run_in_fiber(void *argument)
{
    struct yielding_round *round = argument;
    struct span_run copy = *round->run;
    run_unstarted_threads(&copy);
    round->fibers--;
}

int yielding_run_round(struct span_run *run)
{
    struct yielding_round round = {run};
    run->round = &round;
    run->call.count = 1;
    run_unstarted_threads(run);
    while (round.fibers)
        fiber_yield(run->worker->fibers);
    run->round = NULL;
    if (!round.failure)
        return (int)round.suspended_threads;
    run->report = round.report;
    return round.failure;
}

void yielding_let_groups_run(struct span_run *run)
{
    if (run->worker->yield(run->worker, run->group))
        run->end_group = run->group + 1;
}

void yielding_from_thread(const struct jit_call *call)
{
    struct span_run *run = span_run_of(call);
    struct yielding_round *round = run->round;
    /* If the fiber cannot start, the worker's yield fails the dispatch. */
    if (has_unstarted_thread(round) && fiber_start(run->worker->fibers, run_in_fiber, round))
        round->fibers++;
    yielding_let_groups_run(round->run);
    /* The stop flag is set only once this group has returned, and the thread may be waiting for the one that
     * failed. */
    run->call.has_failed = round->failure != 0;
}
