/* The command streamer's main loop. step() fetches one command, checks its length and its bits
 * (gen/refusal.h), and calls its handler. stream() repeats that until the batch ends, and interleaves it with
 * run-ahead when the engine offloads (see run_ahead.h). cs_run() adds the timeout, and cs_precompile() runs
 * the same handlers with all effects left out. */
#include "vgpu/cs/private.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* No watchdog guards a batch that is only compiled. */
enum { MAX_PRECOMPILED_COMMANDS = 1 << 22 };
/* The streamer polls an offloading engine itself, because the wait of the engine's driver would keep a core
 * busy for as long as a kernel runs. It polls without pause for CS_OFFLOAD_SPIN_NS, and then sleeps between
 * polls. */
enum { COMMANDS_BETWEEN_POLLS = 64, SLEEP_NS = 100 * NS_PER_US };

/* For step() and its parts. Calls among them would cost as much as most commands do. */
#define STEP_INLINE static inline __attribute__((always_inline))

static const struct {
    cs_handler *handler; /* none for a command that changes nothing here */
    bool may_be_longer;  /* than its fixed part; the handler checks the rest */
    /* The rules of a strict batch look only at the command, `flush_needs` and the pipeline. */
    bool has_plain_rules;
} commands[GEN_UNKNOWN_COMMAND] = {
    [GEN_MI_NOOP] = {cs_noop},
    [GEN_MI_BATCH_BUFFER_END] = {cs_batch_end},
    [GEN_MI_BATCH_BUFFER_START] = {cs_batch_start},
    [GEN_MI_CONDITIONAL_BATCH_BUFFER_END] = {cs_conditional_end},
    [GEN_MI_SEMAPHORE_WAIT] = {cs_semaphore_wait, true},
    [GEN_MI_PREDICATE] = {cs_predicate},
    [GEN_MI_SET_PREDICATE] = {cs_set_predicate},
    [GEN_MI_MATH] = {cs_math, true},
    [GEN_MI_STORE_DATA_IMM] = {cs_store_data, true},
    [GEN_MI_LOAD_REGISTER_IMM] = {cs_load_register_imm, true, .has_plain_rules = true},
    [GEN_MI_LOAD_REGISTER_MEM] = {cs_load_register_mem},
    [GEN_MI_LOAD_REGISTER_REG] = {cs_load_register_reg},
    [GEN_MI_STORE_REGISTER_MEM] = {cs_store_register},
    [GEN_MI_COPY_MEM_MEM] = {cs_copy_memory},
    [GEN_MI_ATOMIC] = {cs_atomic, true},
    [GEN_PIPE_CONTROL] = {cs_pipe_control, .has_plain_rules = true},
    [GEN_PIPELINE_SELECT] = {cs_pipeline_select, .has_plain_rules = true},
    [GEN_STATE_BASE_ADDRESS] = {cs_base_address, true, .has_plain_rules = true},
    [GEN_MEDIA_VFE_STATE] = {cs_vfe_state},
    [GEN_MEDIA_CURBE_LOAD] = {cs_curbe_load},
    [GEN_MEDIA_INTERFACE_DESCRIPTOR_LOAD] = {cs_descriptor_load},
    [GEN_MEDIA_STATE_FLUSH] = {.has_plain_rules = true},
    [GEN_MEDIA_OBJECT] = {cs_media_object, true},
    [GEN_MEDIA_OBJECT_WALKER] = {cs_media_walker, true},
    [GEN_GPGPU_WALKER] = {cs_gpgpu_walker},
};

/* Whole seconds are converted apart from the rest, so that the product cannot overflow. */
static uint64_t ticks_of(const struct gen_info *gen, uint64_t ns)
{
    return ns / NS_PER_S * gen->timestamp_hz + ns % NS_PER_S * gen->timestamp_hz / NS_PER_S;
}

uint64_t cs_timestamp(const struct gen_info *gen)
{
    return ticks_of(gen, clock_now_ns());
}

/* With an offloading engine the clock advances by the time that threads take, so that a kernel's duration
 * leaves out its transfers. Each reading adds a tick, unless the clock would then pass the host's, so that a
 * batch which waits for a time does come to an end. */
uint64_t cs_batch_timestamp(struct cs *cs)
{
    uint64_t now_ns = clock_now_ns();
    if (!cs->batch->device_copies)
        return ticks_of(cs->gen, now_ns);
    uint64_t later_ns = cs->offload_clock_ns + DIV_ROUND_UP(NS_PER_S, cs->gen->timestamp_hz);
    if (later_ns <= now_ns)
        cs->offload_clock_ns = later_ns;
    return ticks_of(cs->gen, cs->offload_clock_ns);
}

bool cs_accept(struct cs *cs, struct gen_refusal refusal)
{
    if (refusal.kind == GEN_REFUSAL_NONE)
        return true;
    gen_refusal_describe(refusal, cs->error->text, sizeof cs->error->text);
    return false;
}

static struct cs *allocate(const struct gen_info *gen, struct cs_status *status, struct error *error)
{
    struct cs *cs = aligned_alloc(_Alignof(struct cs), sizeof *cs);
    if (cs)
        *cs = (struct cs){.gen = gen, .status = status, .bindings.ver = gen->ver};
    else
        error_set(error, "out of memory for the command streamer");
    return cs;
}

static void release(struct cs *cs)
{
    cs_worker_pool_destroy(cs->pool);
    cs_free_gathered(cs);
    cs_scoreboard_free(&cs->scoreboard);
    cs_run_ahead_free(&cs->run_ahead);
    free(cs->lines.items);
    free(cs->own_data);
    kernel_names_release(cs->names);
    free(cs);
}

struct cs *cs_create(const struct gen_info *gen, struct cs_status *status, struct error *error)
{
    struct cs *cs = allocate(gen, status, error);
    if (!cs)
        return NULL;
    cs->pool = cs_worker_pool_create(&status->workers_busy);
    if (!cs->pool)
        error_set(error, "out of memory for the workers");
    else if (cs_watchdog_start(&cs->watchdog, &status->stop, error))
        return cs;
    release(cs);
    return NULL;
}

void cs_destroy(struct cs *cs)
{
    if (cs) {
        cs_watchdog_end(&cs->watchdog);
        release(cs);
    }
}

STEP_INLINE bool is_unchanged(const struct cs_command *command)
{
    size_t body_bytes = (MIN(command->dwords, GEN_MAX_LAYOUT_DWORDS) - 1) * sizeof *command->dw;
    return __atomic_load_n(command->memory, __ATOMIC_ACQUIRE) == command->dw[0] &&
           !memcmp(command->memory + 1, command->dw + 1, body_bytes);
}

/* Reads the command at `cs->next`. If it equals the one in `checked`, what is known of that still holds. */
STEP_INLINE bool fetch(struct cs *cs, struct cs_checked_command *checked)
{
    struct cs_command *command = &checked->command;
    const struct unit_range *range = cs->fetch_range;
    if (checked->is_well_formed && cs_range_holds(range, cs->next, command->dwords * 4ull)) {
        command->address = cs->next;
        command->memory = (const uint32_t *)(range->memory + (cs->next - range->address));
        if (is_unchanged(command))
            return true;
    }
    checked->is_well_formed = checked->has_passed_rules = false;
    return cs_peek(cs, command);
}

STEP_INLINE bool check_form(struct cs *cs, struct cs_checked_command *checked)
{
    const struct cs_command *command = &checked->command;
    if (checked->is_well_formed)
        return true;
    unsigned fixed = gen_command_fixed_dwords(cs->gen->ver, command->id);
    if (command->dwords < fixed || (command->dwords > fixed && !commands[command->id].may_be_longer))
        return error_set(cs->error, "it has %u dwords, not %u", command->dwords, fixed);
    checked->is_well_formed =
        cs_accept(cs, gen_check((enum gen_layout)command->id, cs->gen->ver, command->dw));
    return checked->is_well_formed;
}

STEP_INLINE bool check_rules(struct cs *cs, struct cs_checked_command *checked)
{
    const struct cs_command *command = &checked->command;
    unsigned needs = cs->flush_needs, pipeline = cs->state->pipeline;
    if (checked->has_passed_rules && checked->needs_before == needs && checked->pipeline == pipeline) {
        cs->flush_needs = checked->needs_after;
        return true;
    }
    if (!cs_flush_rules_check(cs, command) || !cs_cache_rules_check(cs, command))
        return false;
    checked->has_passed_rules = commands[command->id].has_plain_rules;
    checked->needs_before = needs;
    checked->pipeline = pipeline;
    checked->needs_after = cs->flush_needs;
    return true;
}

STEP_INLINE bool execute(struct cs *cs, struct cs_checked_command *checked)
{
    const struct cs_command *command = &checked->command;
    if (cs->is_skipping && command->id != GEN_MI_SET_PREDICATE) {
        cs->next += command->dwords * 4ull;
        return true;
    }
    if (!check_form(cs, checked) || (cs_is_strict(cs) && !check_rules(cs, checked)))
        return false;
    cs->next += command->dwords * 4ull;
    cs_handler *handler = commands[command->id].handler;
    return !handler || handler(cs, command);
}

/* Directs errors to `fault`. A failure counts as the batch's unless the code that finds it sets another
 * kind. */
static void clear_fault(struct cs *cs, struct vgpu_last_fault *fault)
{
    cs->fault = fault;
    cs->error = &fault->message;
    fault->kind = VGPU_RESET_BATCH;
    fault->instruction_offset = 0;
    fault->kernel[0] = fault->message.text[0] = '\0';
}

void cs_suspend_at(struct cs *cs, const struct cs_command *command)
{
    struct cs_suspension *suspension = &cs->state->suspension;
    suspension->is_suspended = true;
    suspension->next = command->address;
    suspension->return_address = cs->return_address;
    suspension->in_second_level = cs->in_second_level;
    suspension->flush_needs = cs->flush_needs;
    suspension->exact_local_bytes = cs->exact_local_bytes;
    cs->has_ended = true;
}

static void resume(struct cs *cs)
{
    struct cs_suspension *suspension = &cs->state->suspension;
    suspension->is_suspended = false;
    cs->next = suspension->next;
    cs->return_address = suspension->return_address;
    cs->in_second_level = suspension->in_second_level;
    cs->flush_needs = suspension->flush_needs;
    cs->exact_local_bytes = suspension->exact_local_bytes;
}

static void begin(struct cs *cs, const struct cs_batch *batch)
{
    cs->batch = batch;
    cs->state = &batch->context->state;
    cs->next = batch->start;
    cs->in_second_level = false;
    cs->has_ended = false;
    cs->is_skipping = false;
    cs->is_stalled = false;
    cs->fetch_range = NULL;
    cs->command_count = 0;
    cs->exact_local_bytes = 0;
    cs->has_unsynced_dispatch = false;
    cs->bindings.ranges = batch->ranges;
    cs->bindings.range_count = batch->range_count;
    cs->bindings.is_strict = cs_is_strict(cs);
    cs_flush_rules_begin(cs);
    if (cs_is_suspended(batch->context))
        resume(cs);
    else if (!cs_is_strict(cs) && !cs_only_compiles(cs))
        cs_dump_batch(cs);
}

/* Fetches and executes one command. */
STEP_INLINE bool step(struct cs *cs)
{
    if (cs->status->stop) {
        cs->fault->kind = VGPU_RESET_TIMEOUT;
        return error_set(cs->error, "the batch had come to 0x%" PRIx64, cs->next);
    }
    if (cs->gathered)
        cs_free_gathered(cs);
    struct cs_checked_command *checked = &cs->checked[cs->command_count++ % CS_CHECKED_COMMANDS];
    if (!fetch(cs, checked))
        return false;
    bool done = execute(cs, checked);
    /* An offloaded dispatch is still running. stream() ends its stitching. */
    if (cs_has_seams(&cs->stitching) && !cs_is_ahead(cs))
        cs_stitching_end(cs);
    if (done)
        return true;
    /* A fault that names its kernel is precise enough. Any other gets the command's name and address. */
    if (!cs->fault->kernel[0])
        error_wrap(cs->error, "%s at 0x%" PRIx64, gen_command_name(checked->command.id),
                   checked->command.address);
    return false;
}

/* Executes one command, or enters the next batch, while a dispatch is in flight. Returns false if there is
 * nothing to do but wait. A command that fails is rolled back and its error dropped: it may only have needed
 * an earlier result, and a real error shows again when the command is retried. */
static bool step_ahead(struct cs *cs)
{
    if (!cs->batch->next_batch || cs->is_stalled || !cs_run_ahead_has_room(&cs->run_ahead))
        return false;
    if (cs->has_ended) {
        const struct cs_batch *next_batch = cs->batch->next_batch(cs->batch);
        if (next_batch) {
            cs_run_ahead_add(&cs->run_ahead,
                             (struct cs_effect){CS_EFFECT_NEXT_BATCH, .begin_ns = clock_now_ns()});
            begin(cs, next_batch);
        }
        return next_batch;
    }
    uint64_t next = cs->next;
    unsigned flush_needs = cs->flush_needs;
    cs->is_stalled = !step(cs);
    if (cs->is_stalled) {
        cs->next = next;
        cs->flush_needs = flush_needs;
        clear_fault(cs, cs->fault);
    }
    return !cs->is_stalled;
}

/* Returns once the oldest dispatch in flight has ended. The engine is polled after every dispatch that is
 * started, and after every COMMANDS_BETWEEN_POLLS commands. */
static void run_ahead_of_oldest_dispatch(struct cs *cs)
{
    struct vgpu_engine *engine = cs->batch->engine;
    uint64_t start_ns = clock_now_ns();
    do {
        unsigned in_flight = cs->run_ahead.in_flight, steps = 0;
        while (steps < COMMANDS_BETWEEN_POLLS && cs->run_ahead.in_flight == in_flight && step_ahead(cs))
            steps++;
        if (!steps && clock_now_ns() - start_ns > CS_OFFLOAD_SPIN_NS)
            nanosleep(&(struct timespec){.tv_nsec = SLEEP_NS}, NULL);
    } while (!engine->offload->has_ended(engine));
}

/* Runs until the oldest unfinished batch has taken full effect. By then the streamer may be inside a later
 * one. */
static bool stream(struct cs *cs)
{
    cs->has_begun_next = false;
    while (cs_is_ahead(cs) || !cs->has_ended) {
        if (!cs_is_ahead(cs)) {
            cs->is_stalled = false;
            if (!step(cs))
                return false;
            continue;
        }
        struct cs_effect effect;
        if (cs_run_ahead_oldest(&cs->run_ahead)->kind == CS_EFFECT_DISPATCH)
            run_ahead_of_oldest_dispatch(cs);
        bool has_succeeded = cs_run_ahead_retire(cs, &effect);
        if (cs_has_seams(&cs->stitching))
            cs_stitching_end(cs);
        if (!has_succeeded)
            return false;
        if (effect.kind == CS_EFFECT_WRITE)
            cs_commit(cs, &effect.write);
        if (effect.kind == CS_EFFECT_NEXT_BATCH) {
            cs->offload_clock_ns = MAX(cs->offload_clock_ns, effect.begin_ns);
            cs->has_begun_next = true;
            return true;
        }
    }
    return true;
}

static void start_timeout(struct cs *cs, const struct cs_batch *batch)
{
    cs_watchdog_set(&cs->watchdog, clock_now_ns() + (uint64_t)batch->timeout_ms * NS_PER_MS);
}

/* A fault says more than a finding, so it stays the cause. */
static bool end_checking(struct cs *cs, bool done)
{
    bool fails = done && cs_fails_for_findings(cs);
    report_end_batch(cs->batch->report, fails ? cs->fault : NULL);
    return done && !fails;
}

bool cs_run(struct cs *cs, const struct cs_batch *batch, struct vgpu_last_fault *fault)
{
    clear_fault(cs, fault);
    if (!cs->has_begun_next) {
        cs->offload_clock_ns = clock_now_ns();
        start_timeout(cs, batch);
        begin(cs, batch);
    }
    bool done = stream(cs);
    if (cs->has_begun_next) {
        /* The next batch's time limit starts now. If this batch's ran out just as it ended, that must not
         * stop the next one. */
        start_timeout(cs, cs->batch);
        atomic_compare_exchange_strong(&cs->status->stop, &(unsigned){CS_STOP_TIMEOUT}, CS_RUNNING);
        return true;
    }
    cs_watchdog_set(&cs->watchdog, CLOCK_NEVER);
    if (batch->flags & VGPU_SETUP_CHECK && batch->report)
        done = end_checking(cs, done);
    if (done || fault->kind != VGPU_RESET_TIMEOUT)
        return done;
    if (cs->status->stop == CS_STOP_CANCELLED)
        return error_wrap(&fault->message, "its context was closed");
    return error_wrap(&fault->message, "timeout after %u ms (CM_TIMEOUT_MS sets the limit)",
                      batch->timeout_ms);
}

bool cs_has_begun_next(const struct cs *cs)
{
    return cs->has_begun_next;
}

bool cs_precompile(const struct gen_info *gen, const struct cs_batch *batch, struct error *error)
{
    struct cs_status status = {0};
    struct vgpu_last_fault fault;
    struct cs *cs = allocate(gen, &status, error);
    if (!cs)
        return false;
    clear_fault(cs, &fault);
    begin(cs, batch);
    bool done = true;
    for (unsigned count = 0; done && !cs->has_ended; count++) {
        if (count < MAX_PRECOMPILED_COMMANDS)
            done = step(cs);
        else
            done = error_set(cs->error, "the batch has more than %d commands", MAX_PRECOMPILED_COMMANDS);
    }
    if (!done)
        *error = fault.message;
    release(cs);
    return done;
}
