/* A worker is a process that builds for one platform. As many run at a time as there are CPUs. */
#include "compiler/cm/workers.h"

#include "compiler/cm/child.h"
#include "compiler/cm/diagnostics.h"
#include "compiler/cm/platform_build.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

struct worker {
    const struct job *job;
    const struct gen_info *gen;
    bool is_last;
    struct child process;
};

static int work(const void *context)
{
    const struct worker *worker = context;
    struct helper_answer answer = {0};
    answer.status = platform_build(worker->job, worker->gen, worker->is_last, answer.parts);
    struct bytes packed;
    return helper_pack(&answer, &packed) && io_write_all(STDOUT_FILENO, packed.data, packed.size)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}

static size_t count_cpus(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) ? 1 : (size_t)CPU_COUNT(&cpus);
}

static struct helper_answer collect(struct worker *worker, struct report *report)
{
    struct helper_answer answer;
    child_wait(&worker->process);
    report_add(report, (char *)child_log(&worker->process).data);
    if (!helper_unpack(child_output(&worker->process), &answer)) {
        answer.status = ISA_BUILD_FAILED;
        report_add(report, new_text("%s: error: libcmrt's lowering of CM %s", worker->job->name,
                                    child_describe_end(&worker->process)));
    }
    if (answer.status == ISA_BUILD_DONE && report->has_errors) /* by -Werror */
        answer.status = ISA_BUILD_FAILED;
    return answer;
}

enum isa_build_status workers_build(const struct job *job, const struct isa_platforms *platforms,
                                    struct bytes parts[static HELPER_PARTS])
{
    struct worker workers[ISA_MAX_PLATFORMS];
    struct report report = {.job = job, .out = begin_stream(&parts[HELPER_LOG])};
    FILE *output = begin_stream(&parts[HELPER_BINARY]);
    struct helper_answer answer = {.status = ISA_BUILD_DONE};
    size_t cpus = count_cpus(), started = 0, done = 0;
    for (; done < platforms->count && answer.status == ISA_BUILD_DONE; done++) {
        for (struct error error; started < MIN(done + cpus, platforms->count); started++) {
            workers[started] =
                (struct worker){job, platforms->items[started], started + 1 == platforms->count};
            if (!child_start(&workers[started].process, (struct bytes){0}, work, &workers[started], &error))
                fail_now(error.text);
        }
        answer = collect(&workers[done], &report);
        if (answer.status == ISA_BUILD_DONE)
            fwrite(answer.parts[HELPER_BINARY].data, 1, answer.parts[HELPER_BINARY].size, output);
        else if (answer.status == ISA_BUILD_FAILED && done)
            fprintf(report.out,
                    "note: that is the build for %s; the one for %s succeeds, and --platform chooses\n",
                    workers[done].gen->name, workers[0].gen->name);
    }
    /* Killed, they would leave their temporary folders behind. */
    for (; done < started; done++)
        child_wait(&workers[done].process);
    end_stream(output);
    end_stream(report.out);
    parts[HELPER_FILES] = answer.parts[HELPER_FILES];
    if (answer.status == ISA_BUILD_NO_COMPILER)
        parts[HELPER_LOG] = answer.parts[HELPER_LOG];
    return answer.status;
}
