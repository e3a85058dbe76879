/* Chooses the lane split (split.h), by trying the fastest that may fit and falling back. Each try is a
 * translation into a new module, which the scalarizer refuses if a CUDA thread would need a lane that it
 * cannot get. The limits in this file are heuristics, and affect only speed. */
#include "compiler/jit/target/nvptx/split.h"

#include "compiler/jit/backend.h"
#include "compiler/jit/target/nvptx/lane_order.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "vgpu/engines/jit_abi/cuda_launch.h"

#include <string.h>

enum {
    NARROW_WIDTH = 8,
    MAX_SHORT_INSTRUCTIONS = 300,
    MAX_NARROW_BRANCHES = 20,
    /* The scalar instructions that one CUDA thread may have without a split. The driver's time grows much
     * faster than their number, and sooner where lanes diverge, as those of work items do. */
    MAX_UNSPLIT_INSTRUCTIONS = 30000,
    MAX_UNSPLIT_FOR_WORK_ITEMS = 8000,
    /* How many divergent branches make masks cost more than slices do. */
    MIN_SLICED_DIVERGENCE = 4,
};

struct lane_split split;

struct kernel {
    LLVMTargetMachineRef machine;
    const struct jit_request *request;
    const struct eu_program *program;
    struct jit_reply *reply;
    struct jit_guard **guards;
};

void nvptx_begin_pass(const struct translation *t)
{
    split.t = t;
    split.polls = memchr(t->polls, true, t->cfg.program->count) != NULL;
    if (!t->is_speculative)
        split.calls_units = false;
    lane_order_begin_pass(t);
    stop_polling_begin_pass(t);
}

static void begin_try(const struct kernel *k, unsigned width, enum split_mode mode, bool speculates)
{
    split = (struct lane_split){width, mode, speculates};
    ir.lane_split = width;
    ir.is_sliced = mode == SPLIT_SLICED;
    *k->reply = (struct jit_reply){0};
    *k->guards = NULL;
    backend_begin_module(k->machine);
}

static bool needs_lockstep(const struct jit_reply *reply)
{
    return split.width > 1 && (reply->lane_split < split.width || lanes_need_lockstep());
}

/* Translates the kernel for threads with this dispatch mask, to scalar functions. False if the split does not
 * fit. */
static bool translate(const struct kernel *k, uint32_t lane_mask, bool masks_differ,
                      struct thread_functions *scalar)
{
    struct jit_request *request = compiler_copy(k->request, sizeof *request);
    request->setup.lane_mask = lane_mask;
    request->setup.masks_differ = masks_differ;
    struct jit_reply *reply = k->reply;
    struct thread_functions functions = translate_kernel(request, k->program, reply, k->guards);
    if (!split_is_lockstep() && needs_lockstep(reply))
        return false;
    backend_optimise(k->machine, "function(early-cse,adce,simplifycfg)");
    reply->uses_thread_number = thread_functions_use(functions, THREAD_R0 + 5);
    reply->uses_bindings =
        thread_functions_use(functions, THREAD_CALL) || thread_functions_use(functions, THREAD_BINDINGS);
    if (!scalarize_function(functions.general))
        return false;
    if (functions.speculative && !scalarize_function(functions.speculative)) {
        LLVMDeleteFunction(functions.speculative);
        functions.speculative = NULL;
    }
    *scalar = functions;
    return true;
}

/* Whether independent CUDA threads would get different dispatch masks, as when a group's size is not a
 * multiple of the width. UINT32_MAX / low_bits(width) has a bit for the first lane of each part. */
static bool own_lanes_differ(uint32_t mask, unsigned width)
{
    return (mask & UINT32_MAX / low_bits(width)) * low_bits(width) != mask;
}

/* Tries a split in which one function has all lanes. */
static bool try_whole(const struct kernel *k, unsigned width, enum split_mode mode, struct slices *slices)
{
    const struct jit_setup *setup = &k->request->setup;
    bool has_constant_mask = mode == SPLIT_LOCKSTEP || !own_lanes_differ(setup->lane_mask, width);
    begin_try(k, width, mode, has_constant_mask && width > 1);
    bool fits = translate(k, setup->lane_mask, setup->masks_differ || !has_constant_mask, slices->of);
    k->reply->slices = 1;
    return fits;
}

/* No thread of a group has a higher lane than the first has. */
static unsigned slice_count(const struct jit_setup *setup, unsigned width)
{
    return DIV_ROUND_UP(32u - __builtin_clz(setup->lane_mask | 1), width);
}

/* A slice is translated as a thread whose other lanes are disabled, and in which a value that depends on a
 * branch looks uniform. Either could hide a use of another lane. So the kernel is first translated without
 * knowing any mask, which shows all such uses. That also tells how much it diverges, and what memory it
 * reaches. */
static bool gains_from_slices(const struct kernel *k, unsigned width)
{
    begin_try(k, width, SPLIT_INDEPENDENT, false);
    if (!translate(k, k->request->setup.lane_mask, true, &(struct thread_functions){0}))
        return false;
    /* The lanes of a sub-group may take turns at local memory without a barrier, and so must stay in one
     * warp. */
    return slice_count(&k->request->setup, width) == 1 ||
           (split.t->divergence >= MIN_SLICED_DIVERGENCE && !k->reply->uses_local_memory);
}

static bool try_slices(const struct kernel *k, unsigned width, struct slices *slices)
{
    if (!gains_from_slices(k, width))
        return false;
    struct jit_reply whole = *k->reply;
    struct jit_guard *guards = *k->guards;
    begin_try(k, width, SPLIT_SLICED, true);
    *k->guards = guards;
    k->reply->guard_count = whole.guard_count;
    whole.slices = slice_count(&k->request->setup, width);
    for (unsigned slice = 0; slice < whole.slices; slice++) {
        if (!translate(k, (uint32_t)low_bits(width) << slice * width, false, &slices->of[slice]))
            return false;
        whole.uses_bindings |= k->reply->uses_bindings;
    }
    whole.guard_count = k->reply->guard_count;
    *k->reply = whole;
    return true;
}

/* What the choice needs to know of the code. */
struct survey {
    unsigned conditional_branches; /* that may diverge */
    unsigned narrowest_branch;
    bool has_loop, has_narrow_message;
};

static struct survey survey(const struct eu_program *program)
{
    struct survey found = {.narrowest_branch = EU_MAX_LANES};
    for (const struct eu_inst *inst = program->insts; inst < program->insts + program->count; inst++) {
        found.has_narrow_message |= inst->op == EU_OP_SEND && !inst->no_mask && !inst->send.end_of_thread &&
                                    inst->lanes < MAX_SPLIT_WIDTH;
        found.has_loop |= eu_goes_back(inst);
        if (eu_branch_is_divergent(eu_branch_of(inst).kind)) {
            found.conditional_branches += inst->predicate != EU_PREDICATE_NONE;
            found.narrowest_branch = MIN(found.narrowest_branch, inst->lanes);
        }
    }
    return found;
}

/* A whole group must fit in one block. */
static unsigned widest(const struct jit_setup *setup)
{
    return MAX_SPLIT_WIDTH * setup->group_threads <= CUDA_MAX_BLOCK_THREADS ? MAX_SPLIT_WIDTH : NARROW_WIDTH;
}

/* A short kernel is split less widely. Much of its work is uniform, and every CUDA thread repeats that. In a
 * long one, a thread's several lanes would need too many registers. A message that is narrower than the split
 * leaves threads idle. */
static unsigned best_width(const struct kernel *k, const struct survey *code)
{
    const struct jit_setup *setup = &k->request->setup;
    bool is_short =
        !code->has_loop &&
        (code->has_narrow_message ? code->conditional_branches <= MAX_NARROW_BRANCHES
                                  : k->program->count <= MAX_SHORT_INSTRUCTIONS && !setup->has_barrier);
    bool has_few_lanes = slice_count(setup, NARROW_WIDTH) == 1 || code->narrowest_branch < MAX_SPLIT_WIDTH ||
                         widest(setup) == NARROW_WIDTH;
    return is_short || has_few_lanes ? NARROW_WIDTH : MAX_SPLIT_WIDTH;
}

static bool split_work_items(const struct kernel *k, struct slices *slices)
{
    const struct jit_setup *setup = &k->request->setup;
    const struct survey found = survey(k->program), *code = &found;
    unsigned width = best_width(k, code);
    if (code->narrowest_branch >= width) {
        unsigned count = slice_count(setup, width);
        bool may_gain = count == 1 ? code->conditional_branches || own_lanes_differ(setup->lane_mask, width)
                                   : code->conditional_branches > 1;
        bool fits = count * width * setup->group_threads <= CUDA_MAX_BLOCK_THREADS;
        if ((may_gain && fits && try_slices(k, width, slices)) ||
            try_whole(k, width, SPLIT_INDEPENDENT, slices))
            return true;
    }
    /* In lockstep, one CUDA thread calls the units for all, and each makes every lane's indirect write. */
    bool is_too_long_unsplit = k->program->count * NARROW_WIDTH > MAX_UNSPLIT_FOR_WORK_ITEMS;
    return try_whole(k, width, SPLIT_LOCKSTEP, slices) &&
           (is_too_long_unsplit || (!split.calls_units && !split.t->writes_indirectly));
}

struct slices split_translate(LLVMTargetMachineRef machine, const struct jit_request *request,
                              const struct eu_program *program, struct jit_reply *reply,
                              struct jit_guard **guards)
{
    _Static_assert(NARROW_WIDTH * VGPU_MAX_GROUP_THREADS <= CUDA_MAX_BLOCK_THREADS, "a group fits a block");
    const struct kernel k = {machine, request, program, reply, guards};
    struct slices slices = {0};
    bool is_opencl = split_has_work_items(&request->setup);
    /* Other code moves data between lanes all the time, which is free within one CUDA thread. */
    if (!is_opencl || !split_work_items(&k, &slices)) {
        try_whole(&k, 1, SPLIT_INDEPENDENT, &slices);
        if (count_instructions(slices.of->general) >
            (is_opencl ? MAX_UNSPLIT_FOR_WORK_ITEMS : MAX_UNSPLIT_INSTRUCTIONS))
            try_whole(&k, widest(&request->setup), SPLIT_LOCKSTEP, &slices);
    }
    reply->lane_split = split.width;
    slices.caps_registers = slices.of->speculative && !survey(program).has_loop;
    return slices;
}
