/* The functions that compiled kernels call on an NVIDIA GPU, as declared in jit_abi/cuda_launch.h. This file
 * is not part of the compiler's own code: the build compiles it with clang to NVPTX bitcode, which target.c
 * links into each kernel. */
#include "vgpu/engines/jit_abi/cuda_launch.h"
#include "vgpu/units/access.h"

enum { POLL_INTERVAL_LOG2_NS = 20 }; /* about a millisecond */

const struct cuda_line *cuda_find_line(const struct cuda_line *lines, uint32_t count, uint64_t group)
{
    while (count > 1) {
        uint32_t half = count / 2;
        lines += lines[half].first <= group ? half : 0;
        count -= half;
    }
    return lines;
}

uint64_t cuda_search(const struct unit_bindings *bindings, const struct cuda_access *access, uint64_t address,
                     struct cuda_control *control, struct cuda_failure *failure, uint64_t group,
                     uint32_t thread)
{
    address &= UNIT_ADDRESS_MASK;
    const struct unit_range *range = unit_find_range(bindings, address);
    uint32_t kind = range && access->writes && !range->writable ? UNIT_FAULT_READ_ONLY : UNIT_FAULT_UNMAPPED;
    if (range && kind == UNIT_FAULT_UNMAPPED) {
        if (address - range->address + access->bytes <= range->size_bytes)
            return (uint64_t)(range->memory + (address - range->address));
        address = range->address + range->size_bytes;
    }
    const struct jit_report report = {
        .offset = access->offset,
        .kind = JIT_FAULT_UNIT,
        .unit = {.kind = kind, .sfid = access->sfid, .descriptor = access->descriptor, .detail = address}};
    cuda_fail(control, failure, JIT_FAULTED, group, thread, &report);
    return 0;
}

void cuda_lane_fault(struct jit_report *report, uint32_t fails, const struct jit_site *site, uint32_t kind,
                     uint64_t detail)
{
    if (!fails || report->kind)
        return;
    *report = (struct jit_report){
        .offset = site->offset,
        .kind = JIT_FAULT_UNIT,
        .unit = {.kind = kind, .sfid = site->sfid, .descriptor = site->descriptor, .detail = detail}};
}

static uint32_t shuffle(uint32_t dword, uint32_t source, uint32_t members, uint32_t width)
{
    return (uint32_t)__nvvm_shfl_sync_idx_i32(members, (int)dword, (int)source,
                                              (int)((32 - width) << 8 | 31));
}

void cuda_store_all(uint32_t *to, uint32_t dword, uint32_t members, uint32_t width)
{
#pragma nounroll
    for (uint32_t i = 0; i < width; i++)
        to[i] = shuffle(dword, i, members, width);
}

void cuda_share_memory(uint32_t *memory, uint32_t dwords, uint32_t members, uint32_t width)
{
#pragma nounroll
    for (uint32_t i = 0; i < dwords; i++)
        memory[i] = shuffle(memory[i], 0, members, width);
}

static uint32_t read_volatile(const uint32_t *word)
{
    return *(const volatile uint32_t *)word;
}

static void stop_all(struct cuda_control *control)
{
    *(volatile uint32_t *)&control->stop = 1;
}

static uint64_t now_ns(void)
{
    uint64_t ns;
    __asm__ volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

/* An atomic without a result does not hold the thread up. */
void cuda_note_start(struct cuda_control *control)
{
    if (!(__nvvm_read_ptx_sreg_tid_x() | __nvvm_read_ptx_sreg_ctaid_y() | __nvvm_read_ptx_sreg_ctaid_z()))
        __sync_val_compare_and_swap(&control->started_ns, 0, now_ns());
}

/* True for one CUDA thread in each interval: the one that wins an atomic exchange. */
static bool claim_poll(struct cuda_control *control)
{
    uint32_t interval = (uint32_t)(now_ns() >> POLL_INTERVAL_LOG2_NS);
    if (read_volatile(&control->last_poll) == interval)
        return false;
    return __sync_lock_test_and_set(&control->last_poll, interval) != interval;
}

/* The NVIDIA GPU reads the watchdog's flag in host memory, so stopping a kernel needs no call into the CUDA
 * driver, which may be blocked on that very kernel. A read across the bus is slow, so in each interval only
 * one CUDA thread does it, and passes a stop on through device memory. */
uint32_t cuda_should_stop(struct cuda_control *control)
{
    if (read_volatile(&control->stop))
        return true;
    if (!claim_poll(control))
        return false;
    if (!read_volatile(control->host_stop))
        return false;
    stop_all(control);
    return true;
}

void cuda_fail(struct cuda_control *control, struct cuda_failure *failure, uint32_t status, uint64_t group,
               uint32_t thread, const struct jit_report *report)
{
    /* Threads in lockstep all return when one of them faults, and only that one knows why. */
    if (status == JIT_FAULTED && !report->kind)
        return;
    if (read_volatile(&control->has_failed) || __sync_lock_test_and_set(&control->has_failed, 1))
        return;
    *failure = (struct cuda_failure){.status = status, .thread = thread, .group = group, .report = *report};
    /* The host must see the report no later than the job's stamp. */
    __nvvm_membar_sys();
    stop_all(control);
}
