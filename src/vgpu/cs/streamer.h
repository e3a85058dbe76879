/* The command streamer: the part of the GPU's render engine that fetches a batch buffer's commands and
 * executes them. This is its interface to the virtual i915 driver. private.h has a map of the folder.
 *
 * The streamer has no caches and no pipelining, so each command takes full effect before the next. Whatever
 * would hang real hardware, or be dropped by it in silence, is an error with a message here. */
#pragma once

#include "gen/commands.h"
#include "gen/state.h"
#include "vgpu/cs/host_threads.h"
#include "vgpu/cs/offload.h"
#include "vgpu/engine.h"
#include "vgpu/vgpu.h"

/* The hardware has a store of 2048 registers. The first 64 hold the interface descriptors, and the rest the
 * CURBE (Broxton PRM, volume 2c, INTERFACE_DESCRIPTOR_DATA, "Constant URB Entry Read Offset").
 * state_commands.c explains both terms. */
enum { CS_MAX_DESCRIPTORS = 64, CS_MAX_CURBE_BYTES = (2048 - CS_MAX_DESCRIPTORS) * EU_REG_BYTES };
enum { CS_PAGE_BYTES = 4096 };

#define CS_REGISTER_MEMBER(NAME, offset, dwords, ...) uint32_t NAME[dwords];
struct cs_registers {
    GEN_REGISTERS(CS_REGISTER_MEMBER)
};

/* The registers inside the streamer's arithmetic unit (mi_alu.c). */
struct cs_alu {
    uint64_t sources[2], accumulator;
    bool zero, carry;
};

/* Where a batch goes on that waits at a semaphore. The members without a comment are those of struct cs. */
struct cs_suspension {
    bool is_suspended;
    uint64_t since_ns; /* when the batch first found this semaphore closed; 0 once it has passed */
    uint64_t next, return_address;
    bool in_second_level;
    unsigned flush_needs;
    uint32_t exact_local_bytes;
};

/* A range of GPU addresses that STATE_BASE_ADDRESS sets. Commands and state refer to it by offsets. */
struct cs_heap {
    uint64_t base, size_bytes;
};

/* What a context keeps from one batch to the next. It starts as zeros. */
struct cs_state {
    enum gen_pipeline pipeline;
    struct cs_heap general, surface, dynamic, indirect, instruction;
    bool has_vfe;
    struct gen_vfe_state vfe;
    struct cs_registers registers;
    struct cs_alu alu;
    struct cs_suspension suspension;
    uint32_t descriptor_count, curbe_bytes; /* how much the last loads brought in */
    uint32_t descriptors[CS_MAX_DESCRIPTORS][GEN_INTERFACE_DESCRIPTOR_BYTES / 4];
};

/* The counterpart of the hardware's context image. A reset clears only `state`, which invalidates the
 * CURBE. */
struct cs_context {
    struct cs_state state;
    uint8_t curbe[CS_MAX_CURBE_BYTES];
};

/* One submission: a batch buffer, the memory that it may use, and how to run its kernels. */
struct cs_batch {
    const struct unit_range *ranges; /* all that it may reach, sorted by address */
    uint32_t range_count;
    /* One for each range (see offload.h). NULL if the engine uses the host's memory, or only compiles. */
    struct cs_device_copy *const *device_copies;
    uint64_t start; /* the GPU address of the first command */
    struct cs_context *context;

    struct vgpu_engine *engine;
    uint32_t jobs; /* the most worker threads to use */
    uint32_t timeout_ms;
    uint32_t flags; /* VGPU_SETUP_* */
    struct notice_listener listener;

    /* Set only if the streamer may run ahead (see run_ahead.h): the engine offloads, and the host announces
     * all its accesses to the ranges. It returns the batch that will run next, if that is already queued,
     * allows run-ahead too and has the same context. Otherwise it returns NULL. */
    const struct cs_batch *(*next_batch)(const struct cs_batch *batch);
    /* Optional. Returns a reference to what is known of the kernel at `offset` of a range, or NULL. */
    struct kernel_names *(*find_names)(const struct cs_batch *batch, uint32_t range, uint64_t offset);
    struct report *report;     /* gets the findings of a checked batch, and faults; may be NULL */
    struct timeline *timeline; /* gets each dispatch; may be NULL */
    struct observer *observer; /* see struct vgpu_dispatch */
    uint8_t *(*written_bytes)(const struct cs_batch *batch, uint32_t range); /* optional; see engine.h */
    struct cs_traffic *traffic; /* counts the transfers of device copies that the streamer makes */
};

/* How long the streamer and a waiter spin for a kernel on another device, before they sleep. */
enum { CS_OFFLOAD_SPIN_NS = 2000000 };

/* What other threads may see of a streamer. */
struct cs_status {
    /* An enum cs_stop, which the caller clears before a batch. It starts a page so that an offloading engine
     * can pin that page and let its device poll the flag. */
    _Alignas(CS_PAGE_BYTES) atomic_uint stop;
    _Alignas(CS_CACHE_LINE) atomic_bool workers_busy; /* waiters should stop spinning, to free their cores */
    atomic_bool
        offloads; /* kernels have run on another device, so a waiter that spins takes no core from them */
    _Alignas(CS_CACHE_LINE) _Atomic uint64_t dispatches, threads; /* how many have run to their end */
    /* The time that batches have spent compiling, or on slow code for want of that. While one compiles, the
     * time at which it began is subtracted, which makes this negative. */
    _Atomic int64_t compile_clock_ns;
};

/* All the time that batches have spent compiling, up to `now_ns`. */
static inline int64_t cs_compile_time_ns(const struct cs_status *status, uint64_t now_ns)
{
    int64_t clock = status->compile_clock_ns;
    return clock < 0 ? clock + (int64_t)now_ns : clock;
}

struct cs;

/* Starts a streamer and its watchdog thread; NULL on failure. `status` must outlive it. Only one thread at a
 * time may use a streamer. */
struct cs *cs_create(const struct gen_info *gen, struct cs_status *status, struct error *error);
void cs_destroy(struct cs *cs);

/* Runs a batch to its end, or until it is suspended. On failure nothing more of it takes effect, and `fault`
 * says why. */
bool cs_run(struct cs *cs, const struct cs_batch *batch, struct vgpu_last_fault *fault);
/* Whether the context's last batch stands at a semaphore. The caller may then run batches of other contexts,
 * and must pass this one to cs_run() again before any other of its context. */
static inline bool cs_is_suspended(const struct cs_context *context)
{
    return context->state.suspension.is_suspended;
}
/* Whether the streamer ran ahead into the next batch during the last cs_run(). If so, the caller must pass
 * that batch to cs_run() next, even if only to stop it. Until then the engine stays in use, and the stop flag
 * must not be cleared. */
bool cs_has_begun_next(const struct cs *cs);

/* Has the engine prepare each dispatch, but runs and writes nothing. It uses a temporary streamer, so any
 * thread may call it that has the batch's engine and context to itself. */
bool cs_precompile(const struct gen_info *gen, const struct cs_batch *batch, struct error *error);

/* The value of the TIMESTAMP register. */
uint64_t cs_timestamp(const struct gen_info *gen);
