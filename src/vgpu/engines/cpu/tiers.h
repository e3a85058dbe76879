/* Decides which code runs a dispatch on the default engine. There are three tiers, which give the same bits:
 *
 *     baseline      needs no compiler (baseline/baseline.h)
 *     generic       compiled, for groups of any shape and any values of the arguments
 *     specialised   compiled for the dispatch's own shape
 *
 * A dispatch takes the best that is loaded or in the disk cache. The time on the first two is its heat
 * (heat.h), and what gets hot is compiled in the background. docs/tiers.md has the rules. */
#pragma once

#include "vgpu/engines/baseline/baseline.h"
#include "vgpu/engines/cpu/heat.h"

/* Something that could be compiled for the dispatch. */
struct tier_candidate {
    struct jit_setup setup;
    struct heat *heat;
};

/* An engine's tiers, and what they have prepared for the current dispatch. */
struct tiers {
    struct jit_cache cache;
    struct baseline_kernels baselines;
    struct heat_table heats;
    struct background background;
    unsigned jobs; /* how many of the heats have one */

    bool is_specialised;                    /* the dispatch starts with its best code, so it has no heat */
    const struct baseline_kernel *baseline; /* NULL if that code has no use for it */
    /* The best compiled code so far, or NULL. A worker may set it while the others run. */
    _Atomic(const struct vgpu_kernel *) variant;
    struct tier_candidate specialised, generic;

    /* Workers add up their time here, and now and then one of them reviews it. That one has all else to
     * itself. */
    _Atomic uint64_t unreviewed_ns, next_review_ns;
    atomic_flag is_under_review;
    uint64_t excused_until_ns, grace_ns;
};

bool tiers_open(struct tiers *tiers, struct error *error);
void tiers_close(struct tiers *tiers);
/* As an engine's `prepare`. */
bool tiers_prepare(struct tiers *tiers, const struct vgpu_dispatch *dispatch, struct error *error);
/* A worker has spent the time from `since_ns` on code that is not the specialised one. Returns the time now.
 */
uint64_t tiers_account(struct tiers *tiers, const struct vgpu_dispatch *dispatch, uint64_t since_ns,
                       bool is_on_baseline);
