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
    NEEDS_SECOND_MEDIA_FLUSH = 1 << 5,
    /* Once a batch has started threads, every other command sets this again. */
    NEEDS_MEDIA_FLUSH_LAST = 1 << 6,
    /* After a GPGPU_WALKER, and required by the very next command. */
    NEEDS_MEDIA_FLUSH_NEXT = 1 << 7,
    NEEDS_MEDIA_CLEAR = 1 << 8,
    NEEDS_VFE_STATE = 1 << 9,
    /* A stall with no post-sync write in it or since. Each such write therefore sets this bit too. */
    NEEDS_PLAIN_STALL = 1 << 10,
    NEEDS_STALL_AFTER_INVALIDATE = 1 << 11,
    /* Threads could read what the caches held before the heaps moved, or before results were flushed. */
    NEEDS_FRESH_STATE = 1 << 12,
    NEEDS_FRESH_RESULTS = 1 << 13,
    /* Never stored: require() derives it from the selected pipeline. */
    NEEDS_3D_PIPELINE = 1 << 14,
    /* Not a need, but kept with them. */
    HAS_STARTED_THREADS = 1 << 15,

    /* A batch cannot know what ran before it. */
    NEEDED_AT_START = NEEDS_STALL | NEEDS_FLUSH | NEEDS_INVALIDATE | NEEDS_PLAIN_STALL,
    NEEDED_AFTER_THREADS = NEEDED_AT_START | NEEDS_RESULTS_FLUSH | NEEDS_MEDIA_FLUSH |
                           NEEDS_SECOND_MEDIA_FLUSH | NEEDS_MEDIA_FLUSH_LAST | NEEDS_MEDIA_CLEAR,
};

/* The command that clears each need, in the order of the bits. */
static const char *const remedies[] = {
    "a stalling PIPE_CONTROL",
    "a stalling PIPE_CONTROL that flushes the data cache",
    "a PIPE_CONTROL that invalidates the state, constant, texture and instruction caches after a flush",
    "a stalling PIPE_CONTROL that flushes the threads' results from the data cache",
    "MEDIA_STATE_FLUSH",
    "a second MEDIA_STATE_FLUSH",
    "MEDIA_STATE_FLUSH, with nothing in between,",
    "the MEDIA_STATE_FLUSH without options that belongs to GPGPU_WALKER",
    "a PIPE_CONTROL that clears the media state",
    "a MEDIA_VFE_STATE after the clearing of the media state",
    "a stalling PIPE_CONTROL without a write",
    "a stalling PIPE_CONTROL after the invalidation",
    "a PIPE_CONTROL that invalidates the state, constant and texture caches after STATE_BASE_ADDRESS",
    "a separate PIPE_CONTROL that invalidates the constant and texture caches after the flush of results",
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

/* On Gen8 and Gen9 it takes two MEDIA_STATE_FLUSH commands to be sure that the flush is complete (Skylake
 * PRM, volume 16, workaround 0240; Broadwell PRM, volume 15, "Media State and Primitive Commands"). */
static unsigned complete_media_flush(const struct cs *cs)
{
    return NEEDS_MEDIA_FLUSH | if_workaround(cs, GEN_WA_MEDIA_STATE_FLUSH, NEEDS_SECOND_MEDIA_FLUSH);
}

/* The bits of one PIPE_CONTROL that need or exclude each other. Gives what is wrong, or NULL. Mesa quotes
 * each rule from the command's page in the manuals (iris_emit_raw_pipe_control() in iris_state.c). */
static const char *conflict_in(const struct cs *cs, const struct gen_pipe_control *control)
{
    bool is_gen8 = cs->gen->ver == 8;
    bool flushes_or_writes = control->data_flush || control->render_target_flush || control->depth_flush ||
                             control->depth_stall || control->post_sync;
    if (control->post_sync == GEN_POST_SYNC_TIMESTAMP &&
        (control->render_target_flush || control->pixel_stall))
        return "a timestamp cannot come with render_target_flush or pixel_stall";
    if (control->stall)
        return is_gen8 && !flushes_or_writes && !control->pixel_stall
                   ? "on Gen8 a stall needs a flush, a write or pixel_stall with it"
                   : NULL;
    if (control->media_state_clear || control->indirect_state_disable || control->tlb_invalidate)
        return "media_state_clear, indirect_state_disable and tlb_invalidate need a stall with them";
    if (is_gen8 && (flushes_or_writes || control->notify))
        return "on Gen8 a flush or a write needs a stall with it";
    /* The batch before may have left the GPGPU pipeline selected. */
    if (!is_gen8 && control->texture_invalidate && cs->state->pipeline == GEN_PIPELINE_GPGPU)
        return "in the GPGPU pipeline, texture_invalidate needs a stall with it";
    return NULL;
}

/* An invalidation acts as soon as it is parsed, before the same command's stall and flush, so running threads
 * could fill the caches again. It counts only after an earlier flush (cmd_buffer_config_l3 in Mesa's
 * genX_cmd_buffer.c; iris_emit_pipe_control_flush() in iris_pipe_control.c). */
static unsigned needs_met_by_invalidation(const struct cs *cs, const struct gen_pipe_control *control)
{
    if (cs->flush_needs & NEEDS_FLUSH || !control->constant_invalidate || !control->texture_invalidate)
        return 0;
    if (!control->state_invalidate)
        return NEEDS_FRESH_RESULTS;
    return NEEDS_FRESH_RESULTS | NEEDS_FRESH_STATE | (control->instruction_invalidate ? NEEDS_INVALIDATE : 0);
}

static void record_pipe_control(struct cs *cs, const struct gen_pipe_control *control)
{
    unsigned met = needs_met_by_invalidation(cs, control);
    unsigned arisen = met ? NEEDS_STALL_AFTER_INVALIDATE : 0;
    if (control->stall)
        met |= NEEDS_STALL | NEEDS_PLAIN_STALL | NEEDS_STALL_AFTER_INVALIDATE;
    if (control->stall && control->data_flush) {
        met |= NEEDS_FLUSH | NEEDS_RESULTS_FLUSH;
        if (cs->flush_needs & NEEDS_RESULTS_FLUSH)
            arisen |= NEEDS_FRESH_RESULTS;
    }
    if (control->media_state_clear) {
        met |= NEEDS_MEDIA_CLEAR;
        arisen |= if_workaround(cs, GEN_WA_DUMMY_VFE_STATE, NEEDS_VFE_STATE);
    }
    if (control->post_sync)
        arisen |= NEEDS_PLAIN_STALL;
    cs->flush_needs = (cs->flush_needs & ~met) | arisen;
}

static bool check_pipe_control(struct cs *cs, const struct gen_pipe_control *control)
{
    const char *conflict = conflict_in(cs, control);
    if (conflict)
        return error_set(cs->error, "%s", conflict);

    unsigned needs = 0;
    /* In the GPGPU pipeline, a separate stall must precede a post-sync write (Skylake PRM, volume 16,
     * workaround 0673, WaStallBeforePostSyncOpOnGPGPU). */
    if (control->post_sync && cs->state->pipeline == GEN_PIPELINE_GPGPU)
        needs |= if_workaround(cs, GEN_WA_STALL_BEFORE_POST_SYNC, NEEDS_PLAIN_STALL);
    /* On Gen8 one must precede an invalidation of the state cache (iris_emit_raw_pipe_control()). */
    if (control->state_invalidate && cs->gen->ver == 8)
        needs |= NEEDS_STALL;
    /* A post-sync write tells the host that results are ready, so they must have left the data cache. i915
     * found that a flush in the same command is not enough on Kaby Lake (gen8_emit_fini_breadcrumb_rcs() in
     * gen8_engine_cs.c). */
    if (control->post_sync)
        needs |= NEEDS_RESULTS_FLUSH;
    if (!require(cs, needs))
        return false;
    record_pipe_control(cs, control);
    return true;
}

static void record_media_flush(struct cs *cs, const struct gen_media_state_flush *flush)
{
    unsigned met = NEEDS_MEDIA_FLUSH | NEEDS_MEDIA_FLUSH_LAST;
    if (!(cs->flush_needs & NEEDS_MEDIA_FLUSH))
        met |= NEEDS_SECOND_MEDIA_FLUSH;
    if (!flush->descriptor && !flush->watermark && !flush->flush_to_go)
        met |= NEEDS_MEDIA_FLUSH_NEXT;
    cs->flush_needs &= ~met;
}

/* The caches must be invalidated after the heaps have moved (flush_after_state_base_change() in Mesa's
 * iris_state.c), and after a flush that is to show earlier threads' results to these. */
static bool check_launch(struct cs *cs, enum gen_command command)
{
    if (!require(cs, NEEDS_FRESH_STATE | NEEDS_FRESH_RESULTS))
        return false;
    cs->flush_needs |= NEEDED_AFTER_THREADS | HAS_STARTED_THREADS;
    /* Skylake PRM, volume 16, workaround 0243, and Broadwell PRM, volume 15, "MEDIA_STATE_FLUSH". They exempt
     * a walker that uses SLM or barriers, which Mesa and Intel's OpenCL driver do not. */
    if (command == GEN_GPGPU_WALKER)
        cs->flush_needs |= if_workaround(cs, GEN_WA_MEDIA_STATE_FLUSH, NEEDS_MEDIA_FLUSH_NEXT);
    return true;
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
    /* The hardware fetches commands beyond the batch's end, and beyond that page, so the memory must be
     * mapped. An extra page is enough (the media driver's mhw_mi_hwcmd_g9_X.h, at MI_BATCH_BUFFER_START). */
    enum { PREFETCH_BYTES = 4096 };
    if (!cs_read(cs, command->address, PREFETCH_BYTES, "what the hardware prefetches"))
        return false;
    if (cs->in_second_level)
        return true;

    /* A batch that started media threads must end with MEDIA_STATE_FLUSH (Skylake PRM, volume 16, workarounds
     * 0249 and 0750; Broadwell PRM, volume 15, "Programming Media Pipeline - Command Sequence"). */
    unsigned media_flush =
        if_workaround(cs, GEN_WA_MEDIA_STATE_FLUSH, complete_media_flush(cs) | NEEDS_MEDIA_FLUSH_LAST);
    /* Intel's CM runtime clears the media state to avoid page faults (the media driver's cm_hal_g9.cpp,
     * cm_hal_g11.cpp and cm_hal_g12.cpp). */
    unsigned media_clear = if_workaround(cs, GEN_WA_CLEAR_MEDIA_STATE, NEEDS_MEDIA_CLEAR);
    return require(cs, NEEDS_RESULTS_FLUSH | media_flush | media_clear);
}

/* The commands at which the GPU can be preempted (Broxton PRM, volume 6, "GPGPU Context Switch"), and the end
 * of the batch, where the kernel driver has one. */
static bool can_be_preempted(enum gen_command command)
{
    switch (command) {
    case GEN_MI_ARB_CHECK:
    case GEN_MEDIA_STATE_FLUSH:
    case GEN_PIPE_CONTROL:
    case GEN_MI_SEMAPHORE_WAIT:
    case GEN_GPGPU_WALKER:
    case GEN_MI_CONDITIONAL_BATCH_BUFFER_END:
    case GEN_MI_BATCH_BUFFER_END: return true;
    default: return false;
    }
}

static bool check_command(struct cs *cs, const struct cs_command *command)
{
    unsigned ver = cs->gen->ver;
    switch (command->id) {
    case GEN_PIPE_CONTROL: {
        struct gen_pipe_control control = gen_unpack_pipe_control(ver, command->dw);
        return check_pipe_control(cs, &control);
    }
    case GEN_MEDIA_OBJECT:
    case GEN_MEDIA_OBJECT_WALKER:
    case GEN_GPGPU_WALKER: return check_launch(cs, command->id);
    case GEN_PIPELINE_SELECT:
        /* A stalling flush, then a second PIPE_CONTROL that invalidates the read-only caches
         * (emit_pipeline_select() in Mesa's iris_state.c, which quotes the manual). */
        return require(cs, NEEDS_FLUSH | NEEDS_INVALIDATE);
    case GEN_STATE_BASE_ADDRESS:
        /* No manual asks for this flush, but Mesa saw hangs without one (flush_before_state_base_change() in
         * iris_state.c). On Tiger Lake, Intel's OpenCL driver also switches to the 3D pipeline around this
         * command (encodeAdditionalPipelineSelect() in command_encoder_gen12lp.cpp). */
        cs->flush_needs |= NEEDS_FRESH_STATE;
        return require(cs, NEEDS_FLUSH | if_workaround(cs, GEN_WA_3D_AROUND_BASE_ADDRESS, NEEDS_3D_PIPELINE));
    case GEN_MEDIA_VFE_STATE:
        /* A stall. If only the scoreboard changes, MEDIA_STATE_FLUSH will do (Skylake PRM, volume 16,
         * workaround 0794; also quoted by iris_upload_compute_state() in Mesa). */
        cs->flush_needs &= ~NEEDS_VFE_STATE;
        if (!(cs->flush_needs & NEEDS_STALL))
            return true;
        if (changes_only_scoreboard(cs, command) && !(cs->flush_needs & complete_media_flush(cs)))
            return true;
        return require(cs, NEEDS_STALL);
    case GEN_MEDIA_CURBE_LOAD:
    case GEN_MEDIA_INTERFACE_DESCRIPTOR_LOAD:
        /* Earlier threads must have read the CURBE (Broxton PRM, volume 6, "GPGPU Context Switch"), and
         * MEDIA_STATE_FLUSH clears the hardware's temporary copy of the descriptor in use (the media driver's
         * mhw_render_hwcmd_g9_X.h). */
        return require(cs, complete_media_flush(cs));
    case GEN_MI_LOAD_REGISTER_IMM: {
        /* The L3 cache may be repartitioned only while the pipeline is drained and the caches are flushed
         * and invalidated, which a further stall waits for (cmd_buffer_config_l3 in Mesa's
         * genX_cmd_buffer.c). */
        uint32_t reg = gen_unpack_load_register_imm(ver, command->dw).reg;
        bool repartitions_l3 =
            reg == cs->gen->l3->allocation_register || (reg && reg == cs->gen->l3->tile_cache_register);
        return !repartitions_l3 || require(cs, NEEDS_FLUSH | NEEDS_INVALIDATE | NEEDS_STALL_AFTER_INVALIDATE);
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

bool cs_flush_rules_check(struct cs *cs, const struct cs_command *command)
{
    /* Skylake PRM, volume 16, workaround 0245. */
    if (can_be_preempted(command->id) && !require(cs, NEEDS_VFE_STATE))
        return false;
    if (command->id == GEN_MEDIA_STATE_FLUSH) {
        struct gen_media_state_flush flush = gen_unpack_media_state_flush(cs->gen->ver, command->dw);
        record_media_flush(cs, &flush);
        return require(cs, NEEDS_MEDIA_FLUSH_NEXT);
    }
    if (!require(cs, NEEDS_MEDIA_FLUSH_NEXT) || !check_command(cs, command))
        return false;
    if (cs->flush_needs & HAS_STARTED_THREADS)
        cs->flush_needs |= NEEDS_MEDIA_FLUSH_LAST;
    return true;
}
