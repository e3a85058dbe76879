/* Between a dispatch and compiled code: what the code may take for granted, and what it reports. */
#include "vgpu/eu/faults.h"
#include "vgpu/jit/abi.h"
#include "vgpu/jit/host/library.h"

#include <inttypes.h>
#include <string.h>

/* False if the words lie too far apart, or too high, to be local ids. */
static bool find_distances(const uint8_t *reg, uint16_t distances[JIT_PATTERN_LANES])
{
    uint16_t lowest = UINT16_MAX, all = 0;
    memcpy(distances, reg, EU_REG_BYTES);
    for (unsigned lane = 0; lane < JIT_PATTERN_LANES; lane++) {
        lowest = MIN(lowest, distances[lane]);
        all |= distances[lane];
    }
    for (unsigned lane = 0; lane < JIT_PATTERN_LANES; lane++)
        distances[lane] -= lowest;
    return all <= JIT_PATTERN_MAX;
}

static bool find_pattern(const struct vgpu_dispatch *dispatch, unsigned reg,
                         uint16_t pattern[JIT_PATTERN_LANES])
{
    uint16_t first[JIT_PATTERN_LANES] = {0}, other[JIT_PATTERN_LANES];
    for (size_t thread = 0; thread < dispatch->group_threads; thread++) {
        const uint8_t *words = dispatch->own.data + (thread * dispatch->own.regs + reg) * EU_REG_BYTES;
        if (!find_distances(words, thread ? other : first) ||
            (thread && memcmp(first, other, sizeof first) != 0))
            return false;
    }
    memcpy(pattern, first, sizeof first);
    return true;
}

void jit_setup_from(struct jit_setup *setup, const struct vgpu_dispatch *dispatch)
{
    strncpy(setup->platform, dispatch->gen->name, sizeof setup->platform - 1);
    setup->cr0 = dispatch->cr0;
    setup->has_barrier = dispatch->has_barrier;
    setup->lane_mask = dispatch->lane_masks[0];
    for (uint32_t thread = 1; thread < dispatch->group_threads; thread++)
        setup->masks_differ |= dispatch->lane_masks[thread] != setup->lane_mask;
    setup->shared_first = dispatch->shared.first_reg;
    setup->shared_regs = dispatch->shared.regs;
    setup->own_first = dispatch->own.first_reg;
    setup->own_regs = dispatch->own.regs;
    /* Local ids take a register or two for each axis. */
    if (dispatch->own.data && (setup->own_regs == 3 || setup->own_regs == JIT_PATTERN_REGS))
        for (unsigned reg = 0; reg < setup->own_regs; reg++)
            setup->patterned_regs |= (uint32_t)find_pattern(dispatch, reg, setup->patterns[reg]) << reg;
}

void jit_report_describe(const struct jit_report *report, const struct vgpu_dispatch *dispatch,
                         struct vgpu_fault *fault)
{
    fault->offset = report->offset;
    if (report->kind == JIT_FAULT_UNIT)
        unit_fault_describe(&report->unit, fault->cause.text, sizeof fault->cause.text);
    else if (report->kind == JIT_FAULT_UNFORESEEN_TARGET)
        error_set(&fault->cause,
                  "execution goes on at offset %" PRId64
                  ", where no call returns and no function or jump table starts; compiled code does not "
                  "implement that",
                  report->detail);
    else
        eu_fault_describe(dispatch, report->kind, report->offset, report->detail, &fault->cause);
}
