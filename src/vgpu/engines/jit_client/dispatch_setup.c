/* Translates between a dispatch and compiled code. On the way in, it extracts the struct jit_setup that the
 * code is specialised on, which includes recognising the pattern of the local ids. On the way out, it turns
 * the code's report into the message of a fault. */
#include "vgpu/engines/jit_abi/call.h"
#include "vgpu/engines/jit_client/kernel_cache.h"
#include "vgpu/eu/faults.h"

#include <inttypes.h>
#include <string.h>

/* Splits a register of words into the smallest one, which is returned as the base, and each word's distance
 * from that. Returns -1 if the words are too large to be local ids. */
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

/* Succeeds if per-thread register `reg` has the same distances in all threads of a group. With `may_follow`,
 * `bases` must hold each thread's base of the register before. It gets those of this one. */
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

/* Per-thread data of three or six registers is probably the local ids of an OpenCL kernel: x, y and z, each
 * in one register or, for SIMD32, in two. The patterns are checked against the data, so other data of that
 * size does no harm. */
static void find_patterns(struct jit_setup *setup, const struct vgpu_dispatch *dispatch)
{
    int bases[VGPU_MAX_GROUP_THREADS] = {0};
    bool is_simd32 = setup->own_regs == JIT_PATTERN_REGS;
    if (!dispatch->own.data || (setup->own_regs != 3 && !is_simd32))
        return;
    for (unsigned reg = 0; reg < setup->own_regs; reg++) {
        bool is_second_half = is_simd32 && reg % 2;
        bool may_follow = is_second_half && setup->patterned_regs >> (reg - 1);
        if (find_pattern(dispatch, reg, bases, may_follow, &setup->patterns[reg]))
            setup->patterned_regs |= 1u << reg;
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

void jit_setup_make_generic(struct jit_setup *setup)
{
    if (!setup->patterned_regs && !setup->masks_differ && setup->lane_mask == UINT32_MAX)
        return;
    setup->lane_mask = JIT_ANY_SHAPE;
    setup->masks_differ = true;
    setup->patterned_regs = 0;
    memset(setup->patterns, 0, sizeof setup->patterns);
}

static void describe_sampler_offset(uint64_t detail, struct error *cause)
{
    const struct unit_fault fault = {.kind = UNIT_FAULT_REFUSED,
                                     .sfid = GEN_SFID_SAMPLER,
                                     .descriptor = (uint32_t)(detail >> 32),
                                     .refusal = GEN_REFUSE_VALUE(SAMPLER_HEADER, sampler_offset, detail)};
    unit_fault_describe(&fault, cause->text, sizeof cause->text);
}

void jit_report_describe(const struct jit_report *report, const struct vgpu_dispatch *dispatch,
                         struct vgpu_fault *fault)
{
    fault->offset = report->offset;
    if (report->kind == JIT_FAULT_UNIT)
        unit_fault_describe(&report->unit, fault->cause.text, sizeof fault->cause.text);
    else if (report->kind == JIT_FAULT_SAMPLER_OFFSET)
        describe_sampler_offset((uint64_t)report->detail, &fault->cause);
    else if (report->kind == JIT_FAULT_UNKNOWN_JUMP_TARGET)
        error_set(&fault->cause,
                  "execution goes on at offset %" PRId64
                  ", which is no return address, no start of a function and no entry of the jump's table; "
                  "compiled code does not implement that",
                  report->detail);
    else if (report->kind == JIT_FAULT_CHANGED_ARGUMENT)
        error_set(&fault->cause,
                  "an indirect write has changed a surface argument, and the descriptor to 0x%08" PRIx32
                  "; compiled code does not implement that",
                  (uint32_t)report->detail);
    else if (report->kind != JIT_FAULT_INTERPRETED)
        eu_fault_describe(dispatch, report->kind, report->offset, report->detail, &fault->cause);
}
