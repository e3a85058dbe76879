/* Shared by the parts of the command streamer. */
#pragma once

#include "vgpu/cs/run_ahead.h"
#include "vgpu/cs/scoreboard.h"
#include "vgpu/cs/streamer.h"
#include "vgpu/cs/watchdog.h"
#include "vgpu/cs/worker_pool.h"

/* A command in memory. */
struct cs_command {
    enum gen_command id;
    uint64_t address;
    uint32_t dwords;
    uint32_t dw[GEN_MAX_LAYOUT_DWORDS]; /* a copy of its start, which the host cannot change under us */
    const uint32_t *memory;
};

struct cs {
    const struct gen_info *gen;
    struct cs_status *status;
    struct cs_worker_pool *pool; /* NULL when it only compiles */
    struct cs_watchdog watchdog;

    /* The batch in progress. */
    const struct cs_batch *batch;
    struct cs_state *state;
    struct vgpu_last_fault *fault;
    struct error *error; /* the fault's message */
    uint64_t next, return_address;
    bool in_second_level, has_ended;
    const struct unit_range *fetch_range;
    /* With an offloading engine the clock moves only while threads run, so timestamps leave out transfers. */
    uint64_t offload_clock_ns;
    unsigned flush_needs;       /* enum cs_flush_need */
    uint32_t exact_local_bytes; /* of the next GPGPU_WALKER; 0 if unknown */

    /* The dispatch in progress. */
    struct vgpu_dispatch dispatch;
    struct gen_descriptor descriptor;
    struct cs_location location;
    struct cs_lines lines;
    struct cs_scoreboard scoreboard;
    uint8_t *own_data;
    size_t own_bytes, own_capacity;
    struct unit_bindings bindings;

    struct cs_run_ahead run_ahead;
    bool is_stalled;     /* the next command must wait until the backlog is empty */
    bool has_begun_next; /* the batch that comes after the last one to end */
};

/* A command that fails then has done nothing, and is tried again once the backlog is empty. */
static inline bool cs_is_ahead(const struct cs *cs)
{
    return cs->run_ahead.effect_count;
}

static inline bool cs_only_compiles(const struct cs *cs)
{
    return !cs->pool;
}

static inline bool cs_is_strict(const struct cs *cs)
{
    return cs->batch->flags & VGPU_SETUP_STRICT;
}

/* All of these set `cs->error` when they fail. */

/* memory.c. The first gets back what an offloading engine may have written at an address, as far as its
 * object goes. */
bool cs_sync_to_host(struct cs *cs, uint64_t address, uint64_t size);
const void *cs_read(struct cs *cs, uint64_t address, uint64_t size, const char *what);
const void *cs_read_heap(struct cs *cs, const struct cs_heap *heap, uint64_t offset, uint64_t size,
                         const char *what);
bool cs_write(struct cs *cs, uint64_t address, uint64_t value, unsigned size);
bool cs_write_timestamp(struct cs *cs, uint64_t address, unsigned shift, unsigned size);
/* Makes a write whose turn has come. This cannot fail. */
void cs_commit(const struct cs *cs, const struct cs_write *write);
/* Reads the command at `cs->next`, and leaves that as it is. */
bool cs_peek(struct cs *cs, struct cs_command *command);

/* The commands, in control.c, state.c, media.c and gpgpu.c. */
typedef bool cs_handler(struct cs *cs, const struct cs_command *command);
cs_handler cs_batch_end, cs_batch_start, cs_conditional_end, cs_store_data, cs_load_register,
    cs_store_register, cs_pipe_control;
cs_handler cs_pipeline_select, cs_base_address, cs_vfe_state, cs_curbe_load, cs_descriptor_load;
cs_handler cs_media_object, cs_media_walker, cs_gpgpu_walker, cs_noop;

/* The value of the TIMESTAMP register, as the batch sees it. */
uint64_t cs_batch_timestamp(const struct cs *cs);
/* The last value loaded into a register that the streamer knows. */
uint32_t cs_register(const struct cs *cs, uint32_t offset);

/* dispatch.c: the first fills in what the descriptor decides, and the schedule's r0. */
bool cs_dispatch_begin(struct cs *cs, enum gen_pipeline pipeline, uint32_t descriptor,
                       struct cs_schedule *schedule);
const uint8_t *cs_curbe(struct cs *cs, uint32_t regs);
bool cs_dispatch_run(struct cs *cs, struct cs_schedule *schedule);

/* rules.c: the flushes that our own batches are held to. */
void cs_flush_rules_begin(struct cs *cs);
bool cs_flush_rules_check(struct cs *cs, const struct cs_command *command);

/* Prints the batch if CM_DUMP_BATCH asks for that. */
void cs_dump_batch(struct cs *cs);
