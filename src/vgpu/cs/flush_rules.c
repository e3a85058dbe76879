/* The flushes that the hardware needs around a change of state. They change nothing on the virtual GPU, so
 * only a check can show that one is missing. Intel's drivers each leave some out; our own runtime is held to
 * all. */
#include "vgpu/cs/private.h"

#include <string.h>

enum cs_flush_need {
    NEEDS_STALL = 1 << 0,
    NEEDS_FLUSH = 1 << 1,
    NEEDS_INVALIDATE = 1 << 2,
    NEEDS_RESULTS_FLUSH = 1 << 3,
    NEEDS_MEDIA_FLUSH = 1 << 4,
    NEEDS_MEDIA_CLEAR = 1 << 5,
    NEEDS_PLAIN_STALL = 1 << 6,
    NEEDS_3D_PIPELINE = 1 << 7,

    NEEDED_AT_START = NEEDS_STALL | NEEDS_FLUSH | NEEDS_INVALIDATE | NEEDS_PLAIN_STALL,
    NEEDED_AFTER_THREADS = NEEDED_AT_START | NEEDS_RESULTS_FLUSH | NEEDS_MEDIA_FLUSH | NEEDS_MEDIA_CLEAR,
};

/* In the order of the bits. */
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

static bool require(struct cs *cs, unsigned needs)
{
    unsigned open =
        (cs->flush_needs | (cs->state->pipeline == GEN_PIPELINE_3D ? 0 : NEEDS_3D_PIPELINE)) & needs;
    return !open || error_set(cs->error, "%s must come before it", remedies[__builtin_ctz(open)]);
}

static unsigned if_workaround(const struct cs *cs, enum gen_workaround workaround, unsigned need)
{
    return cs->gen->workarounds & workaround ? need : 0;
}

static bool check_pipe_control(struct cs *cs, const struct gen_pipe_control *control)
{
    if (control->post_sync && cs->state->pipeline == GEN_PIPELINE_GPGPU &&
        !require(cs, if_workaround(cs, GEN_WA_STALL_BEFORE_POST_SYNC, NEEDS_PLAIN_STALL)))
        return false;

    if (control->state_invalidate && control->constant_invalidate && control->texture_invalidate &&
        control->instruction_invalidate && !(cs->flush_needs & NEEDS_FLUSH))
        cs->flush_needs &= ~NEEDS_INVALIDATE;
    if (control->stall)
        cs->flush_needs &= ~(NEEDS_STALL | NEEDS_PLAIN_STALL |
                             (control->data_flush ? NEEDS_FLUSH | NEEDS_RESULTS_FLUSH : 0));
    if (control->media_state_clear)
        cs->flush_needs &= ~NEEDS_MEDIA_CLEAR;
    if (control->post_sync)
        cs->flush_needs |= NEEDS_PLAIN_STALL;
    return control->post_sync != GEN_POST_SYNC_DATA || require(cs, NEEDS_RESULTS_FLUSH);
}

static bool changes_only_scoreboard(const struct cs *cs, const struct cs_command *command)
{
    enum { DWORDS_BEFORE_SCOREBOARD = 6 };
    uint32_t old[GEN_MAX_LAYOUT_DWORDS];
    gen_pack_vfe_state(cs->gen->ver, old, &cs->state->vfe);
    return cs->state->has_vfe && !memcmp(old, command->dw, DWORDS_BEFORE_SCOREBOARD * sizeof *old);
}

static bool check_end(struct cs *cs, const struct cs_command *command)
{
    enum { PREFETCH_BYTES = 64 };
    if (!cs_read(cs, command->address, PREFETCH_BYTES, "what the hardware prefetches"))
        return false;
    return cs->in_second_level ||
           require(cs, NEEDS_RESULTS_FLUSH | if_workaround(cs, GEN_WA_MEDIA_STATE_FLUSH, NEEDS_MEDIA_FLUSH) |
                           if_workaround(cs, GEN_WA_CLEAR_MEDIA_STATE, NEEDS_MEDIA_CLEAR));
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
    case GEN_PIPELINE_SELECT: return require(cs, NEEDS_FLUSH | NEEDS_INVALIDATE);
    case GEN_STATE_BASE_ADDRESS:
        return require(cs, NEEDS_FLUSH | if_workaround(cs, GEN_WA_3D_AROUND_BASE_ADDRESS, NEEDS_3D_PIPELINE));
    case GEN_MEDIA_VFE_STATE: return changes_only_scoreboard(cs, command) || require(cs, NEEDS_STALL);
    case GEN_MEDIA_INTERFACE_DESCRIPTOR_LOAD: return require(cs, NEEDS_MEDIA_FLUSH);
    case GEN_MI_LOAD_REGISTER_IMM:
        return gen_unpack_load_register_imm(ver, command->dw).reg != cs->gen->l3_register ||
               require(cs, NEEDS_FLUSH);
    case GEN_MI_STORE_DATA_IMM:
    case GEN_MI_CONDITIONAL_BATCH_BUFFER_END: return require(cs, NEEDS_RESULTS_FLUSH);
    case GEN_MI_BATCH_BUFFER_END: return check_end(cs, command);
    default: return true;
    }
}
