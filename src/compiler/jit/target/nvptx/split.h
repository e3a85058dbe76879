/* The lane split: how the lanes of an EU thread are shared among CUDA threads.
 *
 * With a width of W, that many neighbouring threads of a warp stand for one EU thread, and thread i has the
 * lanes i, i + W, and so on. They work together in one of three ways:
 *
 *     independent  Each branches on its own lanes alone, and never looks at another's. That suits OpenCL's
 *                  work items. A thread with several lanes shares uniform work among them, but must mask
 *                  them where they diverge.
 *     sliced       Likewise, but each thread has one lane, so every divergent branch is a real one and
 *                  nothing is masked. The kernel is compiled once for each W lanes, a "slice", and
 *                  different warps run different slices.
 *     lockstep     All follow the EU thread's one instruction pointer and know its whole execution mask.
 *                  They exchange lanes by warp shuffles and votes. That is right for any code.
 *
 * A width of 1 is the trivial case of the first. */
#pragma once

#include "compiler/jit/lower/translation.h"

#include <llvm-c/TargetMachine.h>

enum { WARP_THREADS = 32, MAX_SPLIT_WIDTH = 16, MAX_SLICES = 4 };

enum split_mode { SPLIT_INDEPENDENT, SPLIT_SLICED, SPLIT_LOCKSTEP };

/* The split that is being tried. */
extern struct lane_split {
    unsigned width;
    enum split_mode mode;
    bool speculates; /* a speculative version is wanted */

    /* What the translation has found. */
    const struct translation *t;
    bool polls; /* a loop may be waiting for another thread */
    bool calls_units;
} split;

static inline bool split_is_lockstep(void)
{
    return split.mode == SPLIT_LOCKSTEP;
}

/* That a thread may branch on its own lanes alone is known only of compiled OpenCL C, which is recognised by
 * the size of its per-thread data, the local ids. */
static inline bool split_has_work_items(const struct jit_setup *setup)
{
    return setup->own_regs == 3 || setup->own_regs == JIT_PATTERN_REGS;
}

/* The CUDA thread that has the first of these lanes of the instruction that is being lowered. */
static inline int split_first_thread(unsigned lanes)
{
    return (int)(split.t->inst->first_lane % split.width / lanes * lanes);
}

/* The scalar thread functions of each slice. A kernel that is not sliced has one. */
struct slices {
    struct thread_functions of[MAX_SLICES];
    /* A kernel gets the registers of its hungriest path, which is in the general version, though that seldom
     * runs. Without a loop the speculative one needs few, so a cap lets more threads run at little cost. */
    bool caps_registers;
};

/* Chooses the split, and translates the kernel for it into a new module. Fills in the reply, with its
 * `lane_split` and `slices`. */
struct slices split_translate(LLVMTargetMachineRef machine, const struct jit_request *request,
                              const struct eu_program *program, struct jit_reply *reply,
                              struct jit_guard **guards);
void nvptx_begin_pass(const struct translation *t);
