#include "vgpu/cs/private.h"

#include <inttypes.h>
#include <stdlib.h>

/* No watchdog guards a batch that is only compiled. */
enum { MAX_PRECOMPILED_COMMANDS = 1 << 22 };

static const struct {
    cs_handler *handler; /* none for a command that changes nothing here */
    bool may_be_longer;
} commands[GEN_UNKNOWN_COMMAND] = {
    [GEN_MI_NOOP] = {cs_noop},
    [GEN_MI_BATCH_BUFFER_END] = {cs_batch_end},
    [GEN_MI_BATCH_BUFFER_START] = {cs_batch_start},
    [GEN_MI_CONDITIONAL_BATCH_BUFFER_END] = {cs_conditional_end},
    [GEN_MI_STORE_DATA_IMM] = {cs_store_data, true},
    [GEN_MI_LOAD_REGISTER_IMM] = {cs_load_register, true},
    [GEN_MI_STORE_REGISTER_MEM] = {cs_store_register},
    [GEN_PIPE_CONTROL] = {cs_pipe_control},
    [GEN_PIPELINE_SELECT] = {cs_pipeline_select},
    [GEN_STATE_BASE_ADDRESS] = {cs_base_address, true},
    [GEN_MEDIA_VFE_STATE] = {cs_vfe_state},
    [GEN_MEDIA_CURBE_LOAD] = {cs_curbe_load},
    [GEN_MEDIA_INTERFACE_DESCRIPTOR_LOAD] = {cs_descriptor_load},
    [GEN_MEDIA_OBJECT] = {cs_media_object, true},
    [GEN_MEDIA_OBJECT_WALKER] = {cs_media_walker, true},
    [GEN_GPGPU_WALKER] = {cs_gpgpu_walker},
};

static uint64_t ticks_of(const struct gen_info *gen, uint64_t ns)
{
    return ns / NS_PER_S * gen->timestamp_hz + ns % NS_PER_S * gen->timestamp_hz / NS_PER_S;
}

uint64_t cs_timestamp(const struct gen_info *gen)
{
    return ticks_of(gen, clock_now_ns());
}

uint64_t cs_batch_timestamp(const struct cs *cs)
{
    return ticks_of(cs->gen, cs->batch->mirrors ? cs->offload_clock_ns : clock_now_ns());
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
    cs_pool_destroy(cs->pool);
    cs_scoreboard_free(&cs->scoreboard);
    free(cs->lines.items);
    free(cs->own_data);
    free(cs);
}

struct cs *cs_create(const struct gen_info *gen, struct cs_status *status, struct error *error)
{
    struct cs *cs = allocate(gen, status, error);
    if (!cs)
        return NULL;
    if (!(cs->pool = cs_pool_create(&status->workers_busy)))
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

static bool execute(struct cs *cs, const struct cs_command *command)
{
    unsigned fixed = gen_command_fixed_dwords(cs->gen->ver, command->id);
    if (command->dwords < fixed || (command->dwords > fixed && !commands[command->id].may_be_longer))
        return error_set(cs->error, "it has %u dwords, not %u", command->dwords, fixed);
    if (cs_is_strict(cs) && !cs_rules_check(cs, command))
        return false;
    cs->next += command->dwords * 4ull;
    return !commands[command->id].handler || commands[command->id].handler(cs, command);
}

static bool stream(struct cs *cs, const struct cs_batch *batch, struct vgpu_last_fault *fault)
{
    cs->batch = batch;
    cs->state = &batch->context->state;
    cs->fault = fault;
    cs->error = &fault->message;
    cs->next = batch->start;
    cs->is_nested = cs->has_ended = false;
    cs->fetch_range = NULL;
    cs->exact_local_bytes = 0;
    cs->bindings.ranges = batch->ranges;
    cs->bindings.range_count = batch->range_count;
    cs_rules_begin(cs);
    if (!cs_is_strict(cs) && !cs_only_compiles(cs))
        cs_dump_batch(cs);
    fault->kind = VGPU_RESET_BATCH;
    fault->instruction_offset = 0;
    fault->kernel[0] = '\0';

    for (uint64_t count = 0; !cs->has_ended; count++) {
        struct cs_command command;
        if (cs_only_compiles(cs) && count == MAX_PRECOMPILED_COMMANDS)
            return error_set(cs->error, "the batch has more than %d commands", MAX_PRECOMPILED_COMMANDS);
        if (cs->status->stop) {
            fault->kind = VGPU_RESET_TIMEOUT;
            return error_set(cs->error, "the batch had come to 0x%" PRIx64, cs->next);
        }
        if (!cs_peek(cs, &command))
            return false;
        if (!execute(cs, &command))
            return !fault->kernel[0] &&
                   error_wrap(cs->error, "%s at 0x%" PRIx64, gen_command_name(command.id), command.address);
    }
    return true;
}

bool cs_run(struct cs *cs, const struct cs_batch *batch, struct vgpu_last_fault *fault)
{
    uint64_t now = cs->offload_clock_ns = clock_now_ns();
    cs_watchdog_set(&cs->watchdog, now + (uint64_t)batch->timeout_ms * NS_PER_MS);
    bool done = stream(cs, batch, fault);
    cs_watchdog_set(&cs->watchdog, CLOCK_NEVER);
    if (done || fault->kind != VGPU_RESET_TIMEOUT)
        return done;
    if (cs->status->stop == CS_STOP_CANCELLED)
        return error_wrap(&fault->message, "its context was closed");
    return error_wrap(&fault->message, "timeout after %u ms (CM_TIMEOUT_MS sets the limit)",
                      batch->timeout_ms);
}

bool cs_precompile(const struct gen_info *gen, const struct cs_batch *batch, struct error *error)
{
    struct cs_status status = {0};
    struct vgpu_last_fault fault;
    struct cs *cs = allocate(gen, &status, error);
    if (!cs)
        return false;
    bool done = stream(cs, batch, &fault);
    if (!done)
        *error = fault.message;
    release(cs);
    return done;
}
