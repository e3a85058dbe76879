#include "compiler/jit/target/nvptx/access_groups.h"

#include "compiler/jit/messages/scattered.h"
#include "compiler/jit/target/nvptx/nvptx.h"
#include "compiler/jit/values/speculation.h"
#include "vgpu/units/access.h"

enum { MAX_DISTANCE_BYTES = 1 << 16 };

static unsigned binding_of(const struct unit_request *request)
{
    return request->space == UNIT_SPACE_A64     ? UNIT_BINDING_STATELESS
           : request->space == UNIT_SPACE_LOCAL ? UNIT_BINDING_LOCAL
                                                : request->binding;
}

/* The distance is known in the low dword only. */
static bool lies_near(const struct gpu_run *run, ir_ref first, int32_t *distance)
{
    return ir_dword_difference(first, run->first, distance) && *distance > -MAX_DISTANCE_BYTES &&
           *distance < MAX_DISTANCE_BYTES &&
           (ir_bits(first) == 32 || guess(ir_compare(EQ, first, ir_with(LLVMAdd, run->first, *distance))));
}

static struct gpu_run *find_or_add(struct gpu_runs *runs, const struct scattered *s, ir_ref first,
                                   int32_t *distance)
{
    unsigned binding = binding_of(s->r);
    struct gpu_run *run = runs->items;
    for (; run < runs->items + runs->count; run++)
        if (run->binding == binding && lies_near(run, first, distance))
            return run;
    if (runs->count == GPU_MAX_RUNS || !hoist(first) ||
        (binding != UNIT_BINDING_STATELESS && (!hoist(s->window.memory) || !hoist(s->window.size))))
        return NULL;
    runs->count++;
    *run = (struct gpu_run){binding, s->window.memory, s->window.size, first};
    if (binding == UNIT_BINDING_STATELESS) {
        LLVMBasicBlockRef here = ir_here();
        LLVMPositionBuilderBefore(ir.builder,
                                  LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(ir.function)));
        run->memory = ir_freeze(LLVMGetUndef(ir_pointer_type()));
        ir_enter(here);
    }
    *distance = 0;
    return run;
}

ir_ref gpu_runs_add(struct gpu_runs *runs, const struct scattered *s)
{
    value_ref offsets = s->offsets;
    bool has_addresses = s->r->space == UNIT_SPACE_A64;
    if (!ir.gate || !offsets->base ||
        !(has_addresses ? offsets->bits == 64 : s->offset_bits == 32 && s->r->space < UNIT_SPACE_GENERAL))
        return NULL;
    int32_t distance;
    struct gpu_run *run = find_or_add(runs, s, value_ir(offsets->base, s->offset_bits, 1), &distance);
    if (!run)
        return NULL;
    run->low = MIN(run->low, distance);
    run->high = MAX(run->high, distance + (int32_t)(offsets->span + scattered_reach(s->r)));
    run->writes |= s->r->writes;
    ir.guesses++;

    uint64_t lanes[EU_MAX_LANES];
    for (unsigned lane = 0; lane < offsets->lanes; lane++)
        lanes[lane] = offsets->offsets[lane];
    /* In this order, LLVM sees what the accesses have in common, and the distance costs no instruction. */
    ir_ref places = ir_offset(run->memory, ir_int_vector(32, lanes, offsets->lanes));
    return ir_at(has_addresses ? places : ir_offset(places, ir_splat(run->first, offsets->lanes)),
                 (uint64_t)distance);
}

/* The size's low dword is enough: what it leaves out runs cautiously. */
static ir_ref lies_in_window(const struct gpu_run *run)
{
    ir_ref room = ir_with(LLVMSub, ir_resize(run->size, 32, false), run->high - run->low - 1);
    return ir_compare(ULT, ir_with(LLVMAdd, run->first, run->low), ir_intrinsic("smax", room, ir_i32(0)));
}

static ir_ref lies_in_object(const struct gpu_run *run)
{
    ir_ref lowest = gpu_locate(thread_parameter(THREAD_BINDINGS),
                               ir_with(LLVMAnd, ir_with(LLVMAdd, run->first, run->low), UNIT_ADDRESS_MASK),
                               (unsigned)(run->high - run->low), run->writes);
    LLVMReplaceAllUsesWith(run->memory, ir_at(lowest, (uint64_t)-run->low));
    return ir_compare(NE, lowest, LLVMConstNull(ir_pointer_type()));
}

void gpu_runs_guess(struct gpu_runs *runs)
{
    for (const struct gpu_run *run = runs->items; run < runs->items + runs->count; run++) {
        ir_enter(ir.gate);
        ir_expect(run->binding == UNIT_BINDING_STATELESS ? lies_in_object(run) : lies_in_window(run),
                  ir.refusal);
        ir.gate = ir_here();
    }
    runs->count = 0;
}
