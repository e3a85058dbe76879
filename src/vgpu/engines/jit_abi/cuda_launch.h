/* The ABI between a kernel on an NVIDIA GPU and the CUDA engine that launches it. The header is freestanding,
 * and all pointers in it are device pointers.
 *
 * A "thread" is an EU thread here, and a "group" is a group of those. The names below are those of struct
 * jit_reply and struct jit_setup. Each thread is run by `lane_split` * `slices` CUDA threads, among which its
 * lanes are divided. A block has the dimensions
 *
 *     blockDim.x = lane_split * groups_per_warp * group_threads,   blockDim.y = n,   blockDim.z = slices
 *
 * and so holds groups_per_warp * n groups. The engine chooses n to fill small blocks. If the kernel
 * `cooperates`, each group has `local_bytes` of dynamic shared memory as its SLM, and all share the block's
 * barrier. So n is 1 if it also `yields`, since a group that waits for another would hold that at the
 * barrier. A CUDA thread finds its group's position in the launch as
 *
 *     x = (blockIdx.x * n + threadIdx.y) * groups_per_warp + threadIdx.x / lane_split % groups_per_warp
 *     y = blockIdx.y,  z = blockIdx.z
 *
 * Groups with x >= `width` only pad the last block, and do nothing. The others have the index (z * gridDim.y
 * + y) * width + x.
 *
 * CUDA's limits are those of the CUDA C++ Programming Guide, under "Compute Capabilities" and, for the size
 * of the parameters, "Function Parameters". */
#pragma once

#include "util/macros.h"
#include "vgpu/engines/jit_abi/call.h"

#include <stddef.h>

#define CUDA_ENTRY "run_threads" /* takes one struct cuda_launch */

enum {
    /* How many surfaces, and how much of the shared payload, are passed in the kernel's parameter. That is
     * constant memory, and quicker to read than the tables in global memory. */
    CUDA_LAUNCH_SURFACES = 32,
    CUDA_LAUNCH_PAYLOAD_BYTES = 2048,
    CUDA_MAX_BLOCK_THREADS = 1024,     /* CUDA's limit */
    CUDA_PACKED_BLOCK_THREADS = 128,   /* the size up to which a block is filled, by raising n */
    CUDA_BRANCHES_BETWEEN_POLLS = 1024 /* backward branches per cuda_should_stop(); a power of two */
};

/* The report of the first thread that faulted or was stopped. It lies in pinned host memory that is mapped
 * into the GPU, so the host reads it without a transfer. */
struct cuda_failure {
    uint32_t status; /* enum jit_status; JIT_ENDED while there is none */
    uint32_t thread;
    uint64_t group; /* in the schedule */
    struct jit_report report;
};

/* Flags in device memory that all launches of an engine share. The engine clears them after a failure. */
struct cuda_control {
    uint32_t stop;             /* running threads end at their next poll */
    uint32_t last_poll;        /* when a thread last read `host_stop`, in units of about a millisecond */
    uint32_t has_failed;       /* then no thread starts, of this launch or a later one */
    const uint32_t *host_stop; /* the watchdog's flag, in mapped host memory */
    uint64_t started_ns;       /* the GPU's time when the job's first thread started; 0 between jobs */
    _Alignas(16) uint8_t sink[UNIT_MAX_BLOCK_BYTES]; /* takes the accesses of a thread that has faulted */
};

/* A struct cs_line for the GPU: a run of groups whose position advances by a constant step. Group g of the
 * schedule has r0.1 = position + (g - first) * step, and `color` added to r0.2. */
struct cuda_line {
    uint64_t first;
    uint32_t position, step;
    uint32_t own_offset; /* added to the launch's `own_payloads` */
    uint32_t color;
};

/* The fields of a struct unit_surface that inline code reads at run time. */
struct cuda_surface {
    uint8_t *base;
    uint64_t size_bytes;
    uint32_t width, height, row_bytes, pitch_bytes;
};

/* The memory from an address of the virtual GPU to the end of its buffer object. It is empty if there is no
 * such object, or if the kernel would write it and may not. */
struct cuda_window {
    uint8_t *memory;
    uint64_t address;
    uint32_t size_bytes; /* it ends early rather than have more */
};
_Static_assert(sizeof(struct cuda_window) <= sizeof(struct cuda_surface), "it takes a surface's slot");

/* The kernel's only parameter, which is passed by value. */
struct cuda_launch {
    const struct jit_call *call; /* for jit_send(); only `bindings` and `has_barrier` are set */
    const struct unit_bindings *bindings;
    struct cuda_control *control;
    struct cuda_failure *failure;
    const uint32_t *lane_masks;
    const uint8_t *own_payloads;
    const uint8_t *shared_payload; /* all of it; NULL if it fits in `rest` */

    /* How a group gets its header. In a regular grid `lines` is NULL, and
     *
     *     r0.1 = r0[1] + x * x_step + y * y_step,   r0.6 = r0[6] + y * y_rows,   r0.7 = r0[7] + z
     *
     * Otherwise y and z are 0, and cuda_find_line() gives the line of group `first_group` + x. */
    const struct cuda_line *lines;
    uint64_t first_group; /* the number in the schedule of the group with index 0 */
    uint32_t line_count, width, x_step, y_step, y_rows;
    uint32_t r0[8];

    /* With `uses_thread_number`, r0.5 = r0[5] + (index * group_threads + thread) * thread_id_step. */
    uint32_t thread_id_step;
    uint32_t local_bytes;
    uint64_t general_base;

    /* The start of the shared payload, followed by a struct cuda_surface or cuda_window for each of the first
     * guards that have a slot. A kernel declares its parameter only as long as it needs, since a larger one
     * makes the launch slower. */
    _Alignas(16) uint8_t rest[CUDA_LAUNCH_PAYLOAD_BYTES + CUDA_LAUNCH_SURFACES * sizeof(struct cuda_surface)];
};
_Static_assert(sizeof(struct cuda_launch) <= 4096, "the limit on a kernel's parameters");

/* The offset in struct cuda_launch of the struct cuda_surface with this index. */
static inline size_t cuda_surface_offset(uint32_t shared_regs, size_t index)
{
    return offsetof(struct cuda_launch, rest) + MIN(shared_regs * UNIT_REG_BYTES, CUDA_LAUNCH_PAYLOAD_BYTES) +
           index * sizeof(struct cuda_surface);
}

/* The functions below run on the NVIDIA GPU. They are in the compiler's target/nvptx/device_runtime.c. */

/* The line that holds this group of the schedule. */
const struct cuda_line *cuda_find_line(const struct cuda_line *lines, uint32_t count, uint64_t group);
/* A stateless access. It is a constant in the compiled code. */
struct cuda_access {
    uint32_t sfid, descriptor, offset; /* of the `send` */
    uint32_t bytes, writes;
};

/* Translates an address of the virtual Intel GPU to a device pointer. Unless one buffer object allows the
 * whole access, it reports the fault with cuda_fail() and returns 0. */
uint64_t cuda_search(const struct unit_bindings *bindings, const struct cuda_access *access, uint64_t address,
                     struct cuda_control *control, struct cuda_failure *failure, uint64_t group,
                     uint32_t thread);
/* If the lane `fails` and the report is still empty, records the fault as the units would. */
void cuda_lane_fault(struct jit_report *report, uint32_t fails, const struct jit_site *site, uint32_t kind,
                     uint64_t detail);
/* warp_store_all() and warp_share_memory() of the compiler, for the `width` threads in the mask `members`. */
void cuda_store_all(uint32_t *to, uint32_t dword, uint32_t members, uint32_t width);
void cuda_share_memory(uint32_t *memory, uint32_t dwords, uint32_t members, uint32_t width);
/* For the blocks with blockIdx.x = 0. The first thread sets `started_ns`, unless an earlier launch has. */
void cuda_note_start(struct cuda_control *control);
/* Whether the watchdog or a failed thread has asked all threads to stop. */
uint32_t cuda_should_stop(struct cuda_control *control);
/* Records a thread's JIT_STOPPED or JIT_FAULTED, unless another came first, and stops all other threads. */
void cuda_fail(struct cuda_control *control, struct cuda_failure *failure, uint32_t status, uint64_t group,
               uint32_t thread, const struct jit_report *report);
