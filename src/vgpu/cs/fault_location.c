/* Formats the location of a fault. A thread's position is recovered from the schedule, and the names of
 * kernels and source lines come from the batch's callback. */
#include "vgpu/cs/fault_location.h"

#include "util/clock.h"
#include "vgpu/report/report.h"
#include "vgpu/report/timeline.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct kernel_names *cs_find_names(const struct cs_location *location)
{
    const struct cs_batch *batch = location->batch;
    return batch->find_names ? batch->find_names(batch, location->range, location->offset) : NULL;
}

void cs_describe_launch(const struct cs_location *location, const struct vgpu_dispatch *dispatch,
                        struct launch *launch)
{
    struct kernel_names *names = cs_find_names(location);
    launch_init(launch, names, location->address, location->ver, location->pipeline == GEN_PIPELINE_GPGPU);
    kernel_names_release(names);
    if (dispatch)
        launch_find_work_items(launch, dispatch);
}

void cs_trace_dispatch(const struct cs_location *location, uint64_t groups, uint64_t threads, uint64_t run_ns,
                       bool has_failed)
{
    char unnamed[32];
    uint64_t now_ns = clock_now_ns();
    snprintf(unnamed, sizeof unnamed, "kernel at 0x%" PRIx64, location->address);
    timeline_add(location->batch->timeline,
                 &(struct timeline_event){location->name[0] ? location->name : unnamed, now_ns - run_ns,
                                          now_ns, groups, threads, has_failed});
}

bool cs_fault_in_kernel(const struct cs_location *location, const char *place, struct vgpu_last_fault *fault)
{
    if (location->name[0])
        memcpy(fault->kernel, location->name, sizeof location->name);
    else
        snprintf(fault->kernel, sizeof fault->kernel, "at 0x%" PRIx64, location->address);
    return error_wrap(&fault->message, "kernel %s%s", fault->kernel, place);
}

bool cs_fault_in_thread(const struct cs_location *location, const struct vgpu_dispatch *dispatch,
                        const struct cs_schedule *schedule, const struct cs_failure *failure,
                        struct vgpu_last_fault *fault)
{
    struct vgpu_span span;
    struct launch launch;
    char site[LAUNCH_SITE_BYTES], place[sizeof site + 2], quote[SOURCE_QUOTE_BYTES];
    uint32_t instruction = failure->fault.offset;
    cs_schedule_span(schedule, failure->group, 1, &(size_t){0}, &span);
    const struct finding_party party = {0, span.r0, failure->fault.thread, FINDING_ALL_LANES, instruction};
    cs_describe_launch(location, dispatch, &launch);
    snprintf(place, sizeof place, ", %s", launch_name_site(&launch, &party, site));

    fault->kind = failure->outcome == VGPU_FAULTED ? VGPU_RESET_KERNEL : VGPU_RESET_TIMEOUT;
    fault->instruction_offset = instruction;
    if (failure->outcome == VGPU_FAULTED)
        fault->message = failure->fault.cause;
    else
        error_set(&fault->message, "still running");
    cs_fault_in_kernel(location, place, fault);

    const struct source_line *line = kernel_names_line(launch.names, instruction);
    if (line)
        report_quote_in(&fault->message, source_files_quote(&launch.files, line, quote));
    if (location->batch->report)
        report_fault_site(location->batch->report, &launch, &party);
    launch_finish(&launch);
    return false;
}

bool cs_fault_timeout(const struct cs_location *location, struct vgpu_last_fault *fault)
{
    fault->kind = VGPU_RESET_TIMEOUT;
    error_set(&fault->message, "still running");
    return cs_fault_in_kernel(location, "", fault);
}
