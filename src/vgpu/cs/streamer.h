/* The render engine's command streamer. What would hang or upset the hardware is an error here. */
#pragma once

#include "gen/commands.h"
#include "gen/state.h"
#include "vgpu/cs/host_threads.h"
#include "vgpu/cs/offload.h"
#include "vgpu/engine.h"
#include "vgpu/vgpu.h"

enum { CS_MAX_DESCRIPTORS = 64, CS_MAX_CURBE_BYTES = 64 << 10, CS_REGISTER_COUNT = 16 };
enum { CS_PAGE_BYTES = 4096 };

struct cs_heap {
    uint64_t base, size_bytes;
};

/* What a context keeps from one batch to the next. It starts as zeros. */
struct cs_state {
    enum gen_pipeline pipeline;
    struct cs_heap general, surface, dynamic, indirect, instruction;
    bool has_vfe;
    struct gen_vfe_state vfe;
    uint32_t registers[CS_REGISTER_COUNT];
    uint32_t descriptor_count, curbe_bytes;
    uint32_t descriptors[CS_MAX_DESCRIPTORS][GEN_INTERFACE_DESCRIPTOR_BYTES / 4];
};

struct cs_context {
    struct cs_state state;
    uint8_t curbe[CS_MAX_CURBE_BYTES];
};

enum { CS_NAME_KERNEL = -1 };

struct cs_batch {
    const struct unit_range *ranges; /* all that it may reach, sorted by address */
    uint32_t range_count;
    struct cs_mirror *const
        *mirrors; /* one for each range, if the engine has memory of its own and is to run */
    uint64_t start;
    struct cs_context *context;

    struct vgpu_engine *engine;
    uint32_t jobs, timeout_ms;
    uint32_t flags; /* VGPU_SETUP_* */

    /* For an offloading engine, if the host announces all its accesses to the ranges: gives the batch that
     * will be run next, if that is known, is of the same kind and has the same context. Otherwise NULL. */
    const struct cs_batch *(*next_batch)(const struct cs_batch *batch);
    /* Names the kernel at `offset` of a range, or one of its bindings; "" when unknown. */
    void (*name)(const struct cs_batch *batch, uint32_t range, uint64_t offset, int binding,
                 char name[static VGPU_KERNEL_NAME_BYTES]);
    /* Writes " (file:line)" for an instruction of that code, or "". */
    void (*name_line)(const struct cs_batch *batch, uint32_t range, uint64_t offset, uint32_t instruction,
                      char *text, size_t size);
};

/* What other threads may see of a streamer. */
struct cs_status {
    /* enum cs_stop; the caller clears it before a batch. Another processor may pin its page to read it. */
    _Alignas(CS_PAGE_BYTES) atomic_uint stop;
    _Alignas(CS_CACHE_LINE) atomic_bool workers_busy;
    _Alignas(CS_CACHE_LINE) _Atomic uint64_t dispatches, threads;
};

struct cs;

struct cs *cs_create(const struct gen_info *gen, struct cs_status *status, struct error *error);
void cs_destroy(struct cs *cs);

/* Runs a batch to its end. On failure nothing more of it takes effect, and `fault` says why. */
bool cs_run(struct cs *cs, const struct cs_batch *batch, struct vgpu_last_fault *fault);
/* Whether the last batch's follower is under way. It must then be run, even if only to be stopped, the engine
 * stays in use, and the stop flag is not to be cleared. */
bool cs_has_begun_next(const struct cs *cs);

/* Has the engine prepare each dispatch, but runs and writes nothing. */
bool cs_precompile(const struct gen_info *gen, const struct cs_batch *batch, struct error *error);

/* The value of the TIMESTAMP register. */
uint64_t cs_timestamp(const struct gen_info *gen);
