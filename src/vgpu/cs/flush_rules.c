/* The flushes that the hardware needs around a change of state. They change nothing on the virtual GPU, so
 * only a check can show that one is missing. Intel's drivers each leave some out; our own runtime is held to
 * all. */
#include "vgpu/cs/private.h"

#include <string.h>

enum cs_debt {
    OWES_STALL = 1 << 0,
    OWES_FLUSH = 1 << 1,
    OWES_INVALIDATE = 1 << 2,
    OWES_RESULTS = 1 << 3,
    OWES_MEDIA_FLUSH = 1 << 4,
    OWES_MEDIA_CLEAR = 1 << 5,
    OWES_PLAIN_STALL = 1 << 6,
    OWES_3D_PIPELINE = 1 << 7,

    OWED_AT_START = OWES_STALL | OWES_FLUSH | OWES_INVALIDATE | OWES_PLAIN_STALL,
    OWED_BY_THREADS = OWED_AT_START | OWES_RESULTS | OWES_MEDIA_FLUSH | OWES_MEDIA_CLEAR,
};

/* In the order of the bits. */
static const char *const cures[] = {
    "a stalling PIPE_CONTROL",
    "a stalling PIPE_CONTROL that flushes the data cache",
    "a PIPE_CONTROL that invalidates the state, constant, texture and instruction caches after a flush",
    "a stalling PIPE_CONTROL that flushes the threads' results from the data cache",
    "MEDIA_STATE_FLUSH",
    "a PIPE_CONTROL that clears the media state",
    "a stalling PIPE_CONTROL without a write",
    "PIPELINE_SELECT of the 3D pipeline",
};

void cs_rules_begin(struct cs *cs)
{
    cs->debts = OWED_AT_START;
}

static bool require(struct cs *cs, unsigned paid)
{
    unsigned open = (cs->debts | (cs->state->pipeline == GEN_PIPELINE_3D ? 0 : OWES_3D_PIPELINE)) & paid;
    return !open || error_set(cs->error, "%s must come before it", cures[__builtin_ctz(open)]);
}

static unsigned if_workaround(const struct cs *cs, enum gen_workaround workaround, unsigned debt)
{
    return cs->gen->workarounds & workaround ? debt : 0;
}

static bool check_pipe_control(struct cs *cs, const struct gen_pipe_control *control)
{
    if (control->post_sync && cs->state->pipeline == GEN_PIPELINE_GPGPU &&
        !require(cs, if_workaround(cs, GEN_WA_STALL_BEFORE_POST_SYNC, OWES_PLAIN_STALL)))
        return false;

    if (control->state_invalidate && control->constant_invalidate && control->texture_invalidate &&
        control->instruction_invalidate && !(cs->debts & OWES_FLUSH))
        cs->debts &= ~OWES_INVALIDATE;
    if (control->stall)
        cs->debts &= ~(OWES_STALL | OWES_PLAIN_STALL | (control->data_flush ? OWES_FLUSH | OWES_RESULTS : 0));
    if (control->media_state_clear)
        cs->debts &= ~OWES_MEDIA_CLEAR;
    if (control->post_sync)
        cs->debts |= OWES_PLAIN_STALL;
    return control->post_sync != GEN_POST_SYNC_DATA || require(cs, OWES_RESULTS);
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
    return cs->is_nested ||
           require(cs, OWES_RESULTS | if_workaround(cs, GEN_WA_MEDIA_STATE_FLUSH, OWES_MEDIA_FLUSH) |
                           if_workaround(cs, GEN_WA_CLEAR_MEDIA_STATE, OWES_MEDIA_CLEAR));
}

bool cs_rules_check(struct cs *cs, const struct cs_command *command)
{
    unsigned ver = cs->gen->ver;
    switch (command->id) {
    case GEN_PIPE_CONTROL: {
        struct gen_pipe_control control = gen_unpack_pipe_control(ver, command->dw);
        return check_pipe_control(cs, &control);
    }
    case GEN_MEDIA_OBJECT:
    case GEN_MEDIA_OBJECT_WALKER:
    case GEN_GPGPU_WALKER: cs->debts |= OWED_BY_THREADS; return true;
    case GEN_MEDIA_STATE_FLUSH: cs->debts &= ~OWES_MEDIA_FLUSH; return true;
    case GEN_PIPELINE_SELECT: return require(cs, OWES_FLUSH | OWES_INVALIDATE);
    case GEN_STATE_BASE_ADDRESS:
        return require(cs, OWES_FLUSH | if_workaround(cs, GEN_WA_3D_AROUND_BASE_ADDRESS, OWES_3D_PIPELINE));
    case GEN_MEDIA_VFE_STATE: return changes_only_scoreboard(cs, command) || require(cs, OWES_STALL);
    case GEN_MEDIA_INTERFACE_DESCRIPTOR_LOAD: return require(cs, OWES_MEDIA_FLUSH);
    case GEN_MI_LOAD_REGISTER_IMM:
        return gen_unpack_load_register_imm(ver, command->dw).reg != cs->gen->l3_register ||
               require(cs, OWES_FLUSH);
    case GEN_MI_STORE_DATA_IMM:
    case GEN_MI_CONDITIONAL_BATCH_BUFFER_END: return require(cs, OWES_RESULTS);
    case GEN_MI_BATCH_BUFFER_END: return check_end(cs, command);
    default: return true;
    }
}
