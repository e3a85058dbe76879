/* Formats the location of a fault. A thread's position is recovered from the schedule, and the names of
 * kernels and source lines come from the batch's callbacks. */
#include "vgpu/cs/fault_location.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void cs_name_thread(const struct cs_location *location, const uint32_t r0[8], unsigned thread,
                    char name[VGPU_THREAD_NAME_BYTES])
{
    struct cs_coords at = cs_media_coords(location->ver, r0[VGPU_R0_POSITION], r0[VGPU_R0_COLOR]);
    if (location->pipeline == GEN_PIPELINE_GPGPU)
        snprintf(name, VGPU_THREAD_NAME_BYTES, "thread %u of group (%u, %u, %u)", thread,
                 r0[VGPU_R0_POSITION], r0[VGPU_R0_GROUP_Y], r0[VGPU_R0_GROUP_Z]);
    else if (at.color)
        snprintf(name, VGPU_THREAD_NAME_BYTES, "thread (%u, %u) of colour %u", at.x, at.y, at.color);
    else
        snprintf(name, VGPU_THREAD_NAME_BYTES, "thread (%u, %u)", at.x, at.y);
}

bool cs_fault_in_kernel(const struct cs_location *location, const char *place, struct vgpu_last_fault *fault)
{
    if (location->name[0])
        memcpy(fault->kernel, location->name, sizeof location->name);
    else
        snprintf(fault->kernel, sizeof fault->kernel, "at 0x%" PRIx64, location->address);
    return error_wrap(&fault->message, "kernel %s%s", fault->kernel, place);
}

bool cs_fault_in_thread(const struct cs_location *location, const struct cs_schedule *schedule,
                        const struct cs_failure *failure, struct vgpu_last_fault *fault)
{
    struct vgpu_span span;
    char thread[VGPU_THREAD_NAME_BYTES];
    char line[192];
    char place[sizeof thread + sizeof line + 32];
    uint32_t instruction = failure->fault.offset;
    cs_schedule_span(schedule, failure->group, 1, &(size_t){0}, &span);
    cs_name_thread(location, span.r0, failure->fault.thread, thread);
    location->batch->name_line(location->batch, location->range, location->offset, instruction, line,
                               sizeof line);
    snprintf(place, sizeof place, ", %s, instruction at 0x%x%s", thread, instruction, line);

    fault->kind = failure->outcome == VGPU_FAULTED ? VGPU_RESET_KERNEL : VGPU_RESET_TIMEOUT;
    fault->instruction_offset = instruction;
    if (failure->outcome == VGPU_FAULTED)
        fault->message = failure->fault.cause;
    else
        error_set(&fault->message, "still running");
    return cs_fault_in_kernel(location, place, fault);
}

bool cs_fault_timeout(const struct cs_location *location, struct vgpu_last_fault *fault)
{
    fault->kind = VGPU_RESET_TIMEOUT;
    error_set(&fault->message, "still running");
    return cs_fault_in_kernel(location, "", fault);
}
