/* i915 keeps a client that hangs the GPU again and again from starving the others. It bans a context, which
 * then runs nothing more, and in the end the context's file, which then gets no new one. The rules are those
 * of mark_guilty() and client_mark_guilty() in intel_reset.c, and the numbers those of i915_file_private.h
 * and i915_gem_context_types.h.
 *
 * Only a timeout counts as a hang here. The virtual GPU also resets for faults that hardware would run past,
 * such as a race that the checker finds, and i915 would never hear of those. */
#include "vgpu/i915/gpu.h"

enum {
    CONTEXT_HANG_SECONDS = 120, /* a recoverable context is banned for three hangs within this time */
    FILE_HANG_SECONDS = 60,     /* a hang this soon after the file's last one adds to its score */
    SCORE_FOR_QUICK_HANG = 1,
    SCORE_FOR_CONTEXT_BAN = 3,
    SCORE_OF_BANNED_FILE = 9, /* the score never falls */
};

static bool is_within(uint64_t seconds, uint64_t then_ns, uint64_t now_ns)
{
    return then_ns && now_ns - then_ns < seconds * NS_PER_S;
}

static void count_hang(struct i915_context *context)
{
    uint64_t now_ns = clock_now_ns();
    context->is_banned |= is_within(CONTEXT_HANG_SECONDS, context->hang_ns[0], now_ns);
    context->hang_ns[0] = context->hang_ns[1];
    context->hang_ns[1] = now_ns;

    struct vgpu_file *file = context->file;
    if (context->is_banned)
        file->ban_score += SCORE_FOR_CONTEXT_BAN;
    if (is_within(FILE_HANG_SECONDS, file->hang_ns, now_ns))
        file->ban_score += SCORE_FOR_QUICK_HANG;
    file->hang_ns = now_ns;
}

void i915_ban_judge(struct i915_context *context, enum vgpu_reset_kind kind)
{
    bool was_cancelled = context->is_banned;
    if (was_cancelled || !context->parameters[I915_CONTEXT_PARAM_BANNABLE])
        return;
    context->is_banned = !context->parameters[I915_CONTEXT_PARAM_RECOVERABLE];
    if (kind == VGPU_RESET_TIMEOUT)
        count_hang(context);
}

bool i915_file_is_banned(const struct vgpu_file *file)
{
    return file->ban_score >= SCORE_OF_BANNED_FILE;
}
