/* The command streamer's own state, and the functions that its files share. A command passes through them in
 * this order:
 *
 *   streamer.c            the main loop: fetches each command and calls its handler
 *   memory.c              bounds-checked reads and writes of GPU addresses
 *   flush_rules.c         checks that the flushes which real hardware needs came first
 *   mi_flow.c             handlers for jumps, predicates and semaphores
 *   mi_memory.c           handlers that move data between commands, registers and memory, and PIPE_CONTROL
 *   mi_alu.c              the handler for arithmetic on registers
 *   registers.c           checked reads and writes of registers
 *   state_commands.c      handlers for heaps, the VFE, the CURBE and interface descriptors
 *   media_commands.c      handlers that start media threads (media_walker_loops.c, scoreboard.c)
 *   gpgpu_walker.c        the handler that starts groups of GPGPU threads
 *   dispatch.c            hands the kernel and a schedule (schedule.c) to an engine
 *   stitching.c           joins the adjacent buffer objects that a dispatch needs in one piece
 *
 * The threads then run on the host (worker_pool.c, work_sharing.c) or on another device (offload.h,
 * run_ahead.c).
 *
 * Comments in this folder cite Intel's Programmer's Reference Manuals as "PRM". "The media driver's command
 * descriptions" are the texts in its mhw_*_hwcmd_*.h headers. */
#pragma once

#include "gen/refusal.h"
#include "vgpu/cs/run_ahead.h"
#include "vgpu/cs/scoreboard.h"
#include "vgpu/cs/stitching.h"
#include "vgpu/cs/streamer.h"
#include "vgpu/cs/watchdog.h"
#include "vgpu/cs/worker_pool.h"
#include "vgpu/report/report.h"

/* A command in memory. */
struct cs_command {
    enum gen_command id;
    uint64_t address;
    uint32_t dwords;
    uint32_t dw[GEN_MAX_LAYOUT_DWORDS]; /* a copy of its start, safe from changes by the host */
    const uint32_t *memory;             /* the whole command in place, for inline data beyond `dw` */
};

/* What the checks made of a command. One batch of a client is much like the next, so the streamer keeps this
 * for the command at each place in a batch, and repeats no check whose inputs are the same. */
struct cs_checked_command {
    struct cs_command command;
    bool is_well_formed; /* its length and its bits have passed */
    /* It has passed a strict batch's rules with these needs and this pipeline, and left `needs_after`. */
    bool has_passed_rules;
    unsigned needs_before, pipeline, needs_after;
};

enum { CS_CHECKED_COMMANDS = 64 };

struct cs {
    const struct gen_info *gen;
    struct cs_status *status;
    struct cs_worker_pool *pool; /* NULL when it only compiles */
    struct cs_watchdog watchdog;

    /* The batch in progress. */
    const struct cs_batch *batch;
    struct cs_state *state;
    struct vgpu_last_fault *fault;
    struct error *error;     /* the fault's message */
    uint64_t next;           /* the GPU address of the next command */
    uint64_t return_address; /* where a second-level batch returns to */
    bool in_second_level, has_ended;
    bool is_skipping;                     /* MI_SET_PREDICATE has switched the commands off */
    const struct unit_range *fetch_range; /* the buffer object that commands come from; NULL to look it up */
    struct cs_gathered *gathered;         /* copies of what the current command read from several objects */
    /* With an offloading engine, timestamps leave out transfers: see cs_batch_timestamp(). */
    uint64_t offload_clock_ns;
    unsigned flush_needs;       /* a mask of enum cs_flush_need, in flush_rules.c */
    bool has_unsynced_dispatch; /* see `overlaps_earlier` in struct vgpu_dispatch */
    uint32_t exact_local_bytes; /* for the checker: see cs_noop(); 0 if unknown */

    /* The dispatch in progress. */
    struct vgpu_dispatch dispatch;
    struct gen_descriptor descriptor;
    struct cs_location location;
    struct kernel_names *names; /* a reference, or NULL */
    struct cs_lines lines;
    struct cs_scoreboard scoreboard;
    uint8_t *own_data; /* the inline and indirect data of its media commands, one after another */
    size_t own_bytes, own_capacity;
    struct unit_bindings bindings;
    const struct unit_surface *last_decoded; /* one of `bindings`, or NULL */
    uint64_t last_decoded_address;           /* of its surface state */
    struct cs_stitching stitching;

    struct cs_run_ahead run_ahead;
    bool is_stalled;     /* the next command must wait until the run-ahead queue is empty */
    bool has_begun_next; /* see cs_has_begun_next() */

    unsigned command_count; /* how many the batch has fetched, which indexes `checked` */
    struct cs_checked_command checked[CS_CHECKED_COMMANDS];
};

/* Whether earlier commands have yet to take effect. A command that fails in this state must have changed
 * nothing, because it is tried again once the run-ahead queue is empty. */
static inline bool cs_is_ahead(const struct cs *cs)
{
    return cs->run_ahead.effect_count;
}

static inline bool cs_only_compiles(const struct cs *cs)
{
    return !cs->pool;
}

static inline bool cs_fails_for_findings(const struct cs *cs)
{
    return cs->batch->flags & VGPU_SETUP_CHECK && cs->batch->report && report_fails_batch(cs->batch->report);
}

/* libcmrt's own batches are strict: they are also held to rules that Intel's drivers do not always follow. */
static inline bool cs_is_strict(const struct cs *cs)
{
    return cs->batch->flags & VGPU_SETUP_STRICT;
}

static inline bool cs_range_holds(const struct unit_range *range, uint64_t address, uint64_t size)
{
    return range && address - range->address < range->size_bytes &&
           size <= range->size_bytes - (address - range->address);
}

/* All of these set `cs->error` when they fail. */

/* streamer.c. True unless there is a refusal. */
bool cs_accept(struct cs *cs, struct gen_refusal refusal);
#define cs_refuse_value(cs, NAME, field, value) cs_accept(cs, GEN_REFUSE_VALUE(NAME, field, value))
/* Ends cs_run() early. The next one for this context starts at the command again. */
void cs_suspend_at(struct cs *cs, const struct cs_command *command);

/* memory.c. `what` names the data in the error message.
 *
 * Copies back what an offloading engine may have written in a range. `size` is cut to the buffer object. */
bool cs_sync_to_host(struct cs *cs, uint64_t address, uint64_t size);
/* What these two return may be a copy, which lasts until cs_free_gathered(). */
const void *cs_read(struct cs *cs, uint64_t address, uint64_t size, const char *what);
const void *cs_read_heap(struct cs *cs, const struct cs_heap *heap, uint64_t offset, uint64_t size,
                         const char *what);
void cs_free_gathered(struct cs *cs);
bool cs_write(struct cs *cs, uint64_t address, uint64_t value, unsigned size);
/* Writes the TIMESTAMP register, shifted right by `shift` bits. */
bool cs_write_timestamp(struct cs *cs, uint64_t address, unsigned shift, unsigned size);
/* Replaces the value at `address` with what `change` makes of it, in one atomic step, and gives the old. */
bool cs_modify(struct cs *cs, uint64_t address, unsigned size,
               uint64_t (*change)(uint64_t old, const void *how), const void *how, uint64_t *old);
/* Performs a write that has been checked, once all earlier commands have taken effect. This cannot fail. */
void cs_commit(struct cs *cs, const struct cs_write *write);
/* Reads the command at `cs->next`, without advancing. */
bool cs_peek(struct cs *cs, struct cs_command *command);

/* The commands' handlers. When one is called, `cs->next` already points behind its command. */
typedef bool cs_handler(struct cs *cs, const struct cs_command *command);
cs_handler cs_batch_end, cs_batch_start, cs_conditional_end, cs_semaphore_wait, cs_predicate,
    cs_set_predicate;
cs_handler cs_store_data, cs_load_register_imm, cs_load_register_mem, cs_load_register_reg, cs_store_register,
    cs_copy_memory, cs_atomic, cs_pipe_control, cs_math;
cs_handler cs_pipeline_select, cs_base_address, cs_vfe_state, cs_curbe_load, cs_descriptor_load;
cs_handler cs_media_object, cs_media_walker, cs_gpgpu_walker, cs_noop;

/* Reads the TIMESTAMP register, as the batch sees it. */
uint64_t cs_batch_timestamp(struct cs *cs);

/* registers.c. `offset` comes from a command. A write changes only the bits of `mask`. */
bool cs_register_read(struct cs *cs, uint64_t offset, uint32_t *value);
bool cs_register_write(struct cs *cs, uint64_t offset, uint32_t value, uint32_t mask);
/* Stores a register at a GPU address. */
bool cs_register_store(struct cs *cs, uint64_t offset, uint64_t address);

/* The qword at `index` of a register that is an array of dwords. */
static inline uint64_t cs_register_qword(const uint32_t *dwords, size_t index)
{
    return dwords[2 * index] | (uint64_t)dwords[2 * index + 1] << 32;
}

/* dispatch.c. Starts `cs->dispatch` and the schedule from the interface descriptor with this index. The
 * caller adds the payload and the schedule's lines, and calls cs_dispatch_run(). */
bool cs_dispatch_begin(struct cs *cs, enum gen_pipeline pipeline, uint32_t descriptor,
                       struct cs_schedule *schedule);
/* The `regs` registers of the CURBE that the descriptor's threads read. NULL if they have not been loaded. */
const uint8_t *cs_curbe(struct cs *cs, uint32_t regs);
bool cs_dispatch_run(struct cs *cs, struct cs_schedule *schedule);

/* flush_rules.c. The second function must pass every command of a strict batch before it is executed. A rule
 * that reads more than the command, `flush_needs` and the pipeline is not for the commands that streamer.c's
 * table marks `has_plain_rules`. */
void cs_flush_rules_begin(struct cs *cs);
bool cs_flush_rules_check(struct cs *cs, const struct cs_command *command);

/* cache_rules.c, likewise for the commands of a strict batch. */
bool cs_cache_rules_check(struct cs *cs, const struct cs_command *command);

/* Prints the batch if CM_DUMP_BATCH asks for that. */
void cs_dump_batch(struct cs *cs);
