/* Between a dispatch and compiled code: what the code may take for granted, and what it reports. */
#include "vgpu/engines/jit_abi/call.h"
#include "vgpu/engines/jit_client/kernel_cache.h"
#include "vgpu/eu/faults.h"

#include <inttypes.h>
#include <string.h>

/* Returns the base; -1 if the words are too large to be local ids. */
static int find_distances(const uint8_t *reg, uint16_t distances[JIT_PATTERN_LANES])
{
    uint16_t lowest = UINT16_MAX, all = 0;
    memcpy(distances, reg, EU_REG_BYTES);
    for (unsigned lane = 0; lane < JIT_PATTERN_LANES; lane++) {
        lowest = MIN(lowest, distances[lane]);
        all |= distances[lane];
    }
    for (unsigned lane = 0; lane < JIT_PATTERN_LANES; lane++)
        distances[lane] -= lowest;
    return all <= JIT_PATTERN_MAX ? lowest : -1;
}

/* `bases` holds each thread's base of the register before, if that `may_follow`, and gets this one's. */
static bool find_pattern(const struct vgpu_dispatch *dispatch, unsigned reg, int *bases, bool may_follow,
                         struct jit_id_pattern *found)
{
    struct jit_id_pattern pattern = {.lowest_base = JIT_PATTERN_MAX, .follows = may_follow};
    for (size_t thread = 0; thread < dispatch->group_threads; thread++) {
        uint16_t distances[JIT_PATTERN_LANES];
        int base = find_distances(dispatch->own.data + (thread * dispatch->own.regs + reg) * EU_REG_BYTES,
                                  distances);
        if (base < 0 || (thread && memcmp(pattern.distances, distances, sizeof distances) != 0))
            return false;
        memcpy(pattern.distances, distances, sizeof distances);
        pattern.lowest_base = MIN(pattern.lowest_base, base);
        pattern.highest_base = MAX(pattern.highest_base, base);
        if (may_follow && !thread)
            pattern.step = (int16_t)(base - bases[thread]);
        pattern.follows &= may_follow && base - bases[thread] == pattern.step;
        bases[thread] = base;
    }
    *found = pattern;
    return true;
}

/* Local ids take a register for each axis, or two. */
static void find_patterns(struct jit_setup *setup, const struct vgpu_dispatch *dispatch)
{
    int bases[VGPU_MAX_GROUP_THREADS] = {0};
    if (!dispatch->own.data || (setup->own_regs != 3 && setup->own_regs != JIT_PATTERN_REGS))
        return;
    for (unsigned reg = 0; reg < setup->own_regs; reg++) {
        bool may_follow =
            setup->own_regs == JIT_PATTERN_REGS && reg % 2 && setup->patterned_regs >> (reg - 1);
        setup->patterned_regs |=
            (uint32_t)find_pattern(dispatch, reg, bases, may_follow, &setup->patterns[reg]) << reg;
    }
}

void jit_setup_from(struct jit_setup *setup, const struct vgpu_dispatch *dispatch)
{
    strncpy(setup->platform, dispatch->gen->name, sizeof setup->platform - 1);
    setup->cr0 = dispatch->cr0;
    setup->has_barrier = dispatch->has_barrier;
    setup->group_threads = setup->target == JIT_TARGET_NVPTX ? dispatch->group_threads : 0;
    setup->lane_mask = dispatch->lane_masks[0];
    for (uint32_t thread = 1; thread < dispatch->group_threads; thread++)
        setup->masks_differ |= dispatch->lane_masks[thread] != setup->lane_mask;
    setup->shared_first = dispatch->shared.first_reg;
    setup->shared_regs = dispatch->shared.regs;
    setup->own_first = dispatch->own.first_reg;
    setup->own_regs = dispatch->own.regs;
    find_patterns(setup, dispatch);
}

void jit_report_describe(const struct jit_report *report, const struct vgpu_dispatch *dispatch,
                         struct vgpu_fault *fault)
{
    fault->offset = report->offset;
    if (report->kind == JIT_FAULT_UNIT)
        unit_fault_describe(&report->unit, fault->cause.text, sizeof fault->cause.text);
    else if (report->kind == JIT_FAULT_UNKNOWN_JUMP_TARGET)
        error_set(&fault->cause,
                  "execution goes on at offset %" PRId64
                  ", where no call returns and no function or jump table starts; compiled code does not "
                  "implement that",
                  report->detail);
    else if (report->kind == JIT_FAULT_CHANGED_ARGUMENT)
        error_set(&fault->cause,
                  "an indirect write has changed a surface argument, and the descriptor to 0x%08" PRIx32
                  "; compiled code does not implement that",
                  (uint32_t)report->detail);
    else
        eu_fault_describe(dispatch, report->kind, report->offset, report->detail, &fault->cause);
}
