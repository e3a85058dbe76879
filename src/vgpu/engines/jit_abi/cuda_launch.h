/* What a kernel on an NVIDIA GPU and the engine that launches it agree on. Freestanding, and all pointers are
 * the GPU's.
 *
 * A block is (lane_split * groups_per_warp * group_threads, n) CUDA threads, and holds groups_per_warp * n
 * groups. A kernel that `cooperates` gets one group in a block, and `local_bytes` of dynamic shared memory. A
 * group's place in the grid is
 *
 *     x = (blockIdx.x * n + threadIdx.y) * groups_per_warp + threadIdx.x / lane_split % groups_per_warp
 *     y = blockIdx.y,  z = blockIdx.z
 *
 * and those with x >= `width` do nothing. Its index in the launch is (z * gridDim.y + y) * width + x. */
#pragma once

#include "util/macros.h"
#include "vgpu/engines/jit_abi/call.h"

#include <stddef.h>

#define CUDA_ENTRY "run_threads" /* takes one struct cuda_launch */

enum {
    CUDA_LAUNCH_SURFACES = 32,
    CUDA_LAUNCH_PAYLOAD_BYTES = 2048,
    CUDA_MAX_BLOCK_THREADS = 1024,
    CUDA_PACKED_BLOCK_THREADS = 128,  /* a block with n above 1 has at most so many */
    CUDA_BRANCHES_BETWEEN_POLLS = 256 /* backward ones, from one cuda_should_stop() to the next */
};

/* The first thread that faulted or was stopped. It lies in the host's memory. */
struct cuda_failure {
    uint32_t status; /* enum jit_status; JIT_ENDED while there is none */
    uint32_t thread;
    uint64_t group; /* in the schedule */
    struct jit_report report;
};

struct cuda_control {
    uint32_t stop, last_poll;
    uint32_t has_failed; /* then no thread starts, of this launch or a later one */
    const uint32_t *host_stop;
};

/* Group g of the schedule has r0.1 = position + (g - first) * step, and `color` added to r0.2. */
struct cuda_line {
    uint64_t first;
    uint32_t position, step;
    uint32_t own_offset; /* added to the launch's `own_payloads` */
    uint32_t color;
};

struct cuda_surface {
    uint8_t *base;
    uint64_t size_bytes;
    uint32_t width, height, row_bytes, pitch_bytes;
};

struct cuda_launch {
    const struct jit_call *call; /* has `bindings` and `has_barrier`, and nothing else */
    const struct unit_bindings *bindings;
    struct cuda_control *control;
    struct cuda_failure *failure;
    const uint32_t *lane_masks;
    const uint8_t *own_payloads;
    const uint8_t *shared_payload; /* all of it, but only if it is longer than `payload` */

    /* Without lines, r0.1 = r0[1] + x * x_step + y * y_step, r0.6 = r0[6] + y * y_rows, r0.7 = r0[7] + z.
     * With them, y and z are 0, and cuda_find_line() gives the line of group `first_group` + x. */
    const struct cuda_line *lines;
    uint64_t first_group; /* the number in the schedule of the group with index 0 */
    uint32_t line_count, width, x_step, y_step, y_rows;
    uint32_t r0[8];

    /* With `uses_thread_number`, r0.5 = r0[5] + (index * group_threads + thread) * thread_id_step. */
    uint32_t thread_id_step;
    uint32_t local_bytes;
    uint64_t general_base;

    /* The start of the shared payload, and behind it the surfaces of the first JIT_GUARD_SURFACE guards. A
     * kernel takes only as much as it has, since every byte delays its start. */
    _Alignas(16) uint8_t rest[CUDA_LAUNCH_PAYLOAD_BYTES + CUDA_LAUNCH_SURFACES * sizeof(struct cuda_surface)];
};
_Static_assert(sizeof(struct cuda_launch) <= 4096, "the limit on a kernel's parameters");

/* In struct cuda_launch. */
static inline size_t cuda_surface_offset(uint32_t shared_regs, size_t index)
{
    return offsetof(struct cuda_launch, rest) + MIN(shared_regs * UNIT_REG_BYTES, CUDA_LAUNCH_PAYLOAD_BYTES) +
           index * sizeof(struct cuda_surface);
}

/* These are in the device runtime, with jit_send() and jit_send_dynamic(). */
const struct cuda_line *cuda_find_line(const struct cuda_line *lines, uint32_t count, uint64_t group);
/* NULL where no buffer object allows the access. */
uint8_t *cuda_locate(const struct unit_bindings *bindings, uint64_t address, uint32_t bytes, uint32_t writes);
/* If the lane `fails`, reports it as the units would. The detail of UNIT_FAULT_UNMAPPED is an address. */
void cuda_lane_fault(struct jit_report *report, uint32_t fails, const struct jit_site *site, uint32_t kind,
                     const struct unit_bindings *bindings, uint64_t detail);
uint32_t cuda_should_stop(struct cuda_control *control);
/* For JIT_STOPPED and JIT_FAULTED. It also stops the other threads. */
void cuda_fail(struct cuda_control *control, struct cuda_failure *failure, uint32_t status, uint64_t group,
               uint32_t thread, const struct jit_report *report);
