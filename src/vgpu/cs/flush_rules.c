/* Checks that a batch has the stalls, flushes and invalidations that Intel's manuals or drivers call for. The
 * virtual GPU has no caches, so a missing one would change no result here, and only this check can reveal it.
 * It applies to strict batches, which are libcmrt's own; each of Intel's drivers leaves some of these out.
 *
 * `cs->flush_needs` has a bit for each need that is outstanding. Starting threads sets the bits, the command
 * that meets a need clears its bit, and a command with a rule fails if one of the bits that it requires is
 * still set. A "stalling" PIPE_CONTROL has Command Streamer Stall Enable set: it waits until all earlier
 * threads have ended. */
#include "vgpu/cs/private.h"

#include <string.h>

enum cs_flush_need {
    NEEDS_STALL = 1 << 0,
    NEEDS_FLUSH = 1 << 1,
    NEEDS_INVALIDATE = 1 << 2,
    /* As NEEDS_FLUSH, but only for the threads of this batch, so it is clear at the start. */
    NEEDS_RESULTS_FLUSH = 1 << 3,
    NEEDS_MEDIA_FLUSH = 1 << 4,
    NEEDS_MEDIA_CLEAR = 1 << 5,
    /* A stall with no post-sync write in it or since. Each such write therefore sets this bit too. */
    NEEDS_PLAIN_STALL = 1 << 6,
    /* Never stored: require() derives it from the selected pipeline. */
    NEEDS_3D_PIPELINE = 1 << 7,

    /* A batch cannot know what ran before it. */
    NEEDED_AT_START = NEEDS_STALL | NEEDS_FLUSH | NEEDS_INVALIDATE | NEEDS_PLAIN_STALL,
    NEEDED_AFTER_THREADS = NEEDED_AT_START | NEEDS_RESULTS_FLUSH | NEEDS_MEDIA_FLUSH | NEEDS_MEDIA_CLEAR,
};

/* The command that clears each need, in the order of the bits. */
static const char *const remedies[] = {
    "a stalling PIPE_CONTROL",
    "a stalling PIPE_CONTROL that flushes the data cache",
    "a PIPE_CONTROL that invalidates the state, constant, texture and instruction caches after a flush",
    "a stalling PIPE_CONTROL that flushes the threads' results from the data cache",
    "MEDIA_STATE_FLUSH",
    "a PIPE_CONTROL that clears the media state",
    "a stalling PIPE_CONTROL without a write",
    "PIPELINE_SELECT of the 3D pipeline",
};

void cs_flush_rules_begin(struct cs *cs)
{
    cs->flush_needs = NEEDED_AT_START;
}

/* Fails if any of `needs` is outstanding, and names the first. */
static bool require(struct cs *cs, unsigned needs)
{
    unsigned outstanding = cs->flush_needs;
    if (cs->state->pipeline != GEN_PIPELINE_3D)
        outstanding |= NEEDS_3D_PIPELINE;
    unsigned missing = outstanding & needs;
    if (missing)
        return error_set(cs->error, "%s must come before it", remedies[__builtin_ctz(missing)]);
    return true;
}

static unsigned if_workaround(const struct cs *cs, enum gen_workaround workaround, unsigned need)
{
    return cs->gen->workarounds & workaround ? need : 0;
}

static bool check_pipe_control(struct cs *cs, const struct gen_pipe_control *control)
{
    /* In the GPGPU pipeline, a separate stall must precede a post-sync write (Skylake PRM, volume 16,
     * workaround 0673, WaStallBeforePostSyncOpOnGPGPU). */
    bool is_gpgpu_post_sync = control->post_sync && cs->state->pipeline == GEN_PIPELINE_GPGPU;
    if (is_gpgpu_post_sync &&
        !require(cs, if_workaround(cs, GEN_WA_STALL_BEFORE_POST_SYNC, NEEDS_PLAIN_STALL)))
        return false;

    /* An invalidation acts as soon as it is parsed, before the same command's stall, so running threads could
     * fill the caches again. It counts only after an earlier flush (cmd_buffer_config_l3 in Mesa's
     * genX_cmd_buffer.c). */
    bool invalidates_all = control->state_invalidate && control->constant_invalidate &&
                           control->texture_invalidate && control->instruction_invalidate;
    if (invalidates_all && !(cs->flush_needs & NEEDS_FLUSH))
        cs->flush_needs &= ~NEEDS_INVALIDATE;
    if (control->stall)
        cs->flush_needs &= ~(NEEDS_STALL | NEEDS_PLAIN_STALL);
    if (control->stall && control->data_flush)
        cs->flush_needs &= ~(NEEDS_FLUSH | NEEDS_RESULTS_FLUSH);
    if (control->media_state_clear)
        cs->flush_needs &= ~NEEDS_MEDIA_CLEAR;
    if (control->post_sync)
        cs->flush_needs |= NEEDS_PLAIN_STALL;
    /* A post-sync write of immediate data, unlike one of a timestamp, tells the host that results are ready,
     * so they must have left the data cache. */
    return control->post_sync != GEN_POST_SYNC_DATA || require(cs, NEEDS_RESULTS_FLUSH);
}

/* Whether a MEDIA_VFE_STATE equals the current one in all but its last dwords, which describe the
 * scoreboard. */
static bool changes_only_scoreboard(const struct cs *cs, const struct cs_command *command)
{
    enum { DWORDS_BEFORE_SCOREBOARD = 6 };
    uint32_t old[GEN_MAX_LAYOUT_DWORDS];
    gen_pack_vfe_state(cs->gen->ver, old, &cs->state->vfe);
    return cs->state->has_vfe && !memcmp(old, command->dw, DWORDS_BEFORE_SCOREBOARD * sizeof *old);
}

static bool check_end(struct cs *cs, const struct cs_command *command)
{
    /* The hardware fetches commands beyond the batch's end, so that memory must be mapped. The media driver's
     * mhw_mi_hwcmd_g9_X.h, at MI_BATCH_BUFFER_START, calls an extra page sufficient, and gives no minimum.
     * This check asks for one cache line. */
    enum { PREFETCH_BYTES = 64 };
    if (!cs_read(cs, command->address, PREFETCH_BYTES, "what the hardware prefetches"))
        return false;
    if (cs->in_second_level)
        return true;

    /* A batch that started media threads must end with MEDIA_STATE_FLUSH (Skylake PRM, volume 16, workarounds
     * 0249 and 0750; Broadwell PRM, volume 15, "Programming Media Pipeline - Command Sequence"). */
    unsigned media_flush = if_workaround(cs, GEN_WA_MEDIA_STATE_FLUSH, NEEDS_MEDIA_FLUSH);
    /* Intel's CM runtime clears the media state to avoid page faults (the media driver's cm_hal_g9.cpp,
     * cm_hal_g11.cpp and cm_hal_g12.cpp). */
    unsigned media_clear = if_workaround(cs, GEN_WA_CLEAR_MEDIA_STATE, NEEDS_MEDIA_CLEAR);
    return require(cs, NEEDS_RESULTS_FLUSH | media_flush | media_clear);
}

bool cs_flush_rules_check(struct cs *cs, const struct cs_command *command)
{
    unsigned ver = cs->gen->ver;
    switch (command->id) {
    case GEN_PIPE_CONTROL: {
        struct gen_pipe_control control = gen_unpack_pipe_control(ver, command->dw);
        return check_pipe_control(cs, &control);
    }
    case GEN_MEDIA_OBJECT:
    case GEN_MEDIA_OBJECT_WALKER:
    case GEN_GPGPU_WALKER: cs->flush_needs |= NEEDED_AFTER_THREADS; return true;
    case GEN_MEDIA_STATE_FLUSH: cs->flush_needs &= ~NEEDS_MEDIA_FLUSH; return true;
    case GEN_PIPELINE_SELECT:
        /* A stalling flush, then a second PIPE_CONTROL that invalidates the read-only caches
         * (emit_pipeline_select() in Mesa's iris_state.c, which quotes the manual). */
        return require(cs, NEEDS_FLUSH | NEEDS_INVALIDATE);
    case GEN_STATE_BASE_ADDRESS:
        /* No manual asks for this flush, but Mesa saw hangs without one (flush_before_state_base_change() in
         * iris_state.c). On Tiger Lake, Intel's OpenCL driver also switches to the 3D pipeline around this
         * command (encodeAdditionalPipelineSelect() in command_encoder_gen12lp.cpp). */
        return require(cs, NEEDS_FLUSH | if_workaround(cs, GEN_WA_3D_AROUND_BASE_ADDRESS, NEEDS_3D_PIPELINE));
    case GEN_MEDIA_VFE_STATE:
        /* A stall, unless only the scoreboard changes (the media driver's mhw_render_hwcmd_g9_X.h; also
         * quoted by iris_upload_compute_state() in Mesa). For that case the same header asks for
         * MEDIA_STATE_FLUSH, which is not checked here. */
        return changes_only_scoreboard(cs, command) || require(cs, NEEDS_STALL);
    case GEN_MEDIA_INTERFACE_DESCRIPTOR_LOAD:
        /* MEDIA_STATE_FLUSH clears the hardware's temporary copy of the descriptor in use (the media driver's
         * mhw_render_hwcmd_g9_X.h). */
        return require(cs, NEEDS_MEDIA_FLUSH);
    case GEN_MI_LOAD_REGISTER_IMM: {
        /* The L3 cache may be repartitioned only while the pipeline is drained and the caches are flushed
         * (cmd_buffer_config_l3 in Mesa's genX_cmd_buffer.c). */
        uint32_t reg = gen_unpack_load_register_imm(ver, command->dw).reg;
        bool repartitions_l3 =
            reg == cs->gen->l3->allocation_register || (reg && reg == cs->gen->l3->tile_cache_register);
        return !repartitions_l3 || require(cs, NEEDS_FLUSH);
    }
    case GEN_MI_STORE_DATA_IMM:
    case GEN_MI_CONDITIONAL_BATCH_BUFFER_END:
        /* This rule is libcmrt's own. The first command may announce the threads' results and the second may
         * read them, so the results must have reached memory. */
        return require(cs, NEEDS_RESULTS_FLUSH);
    case GEN_MI_BATCH_BUFFER_END: return check_end(cs, command);
    default: return true;
    }
}
