/* Lowering: translates a decoded kernel into the "thread function", an LLVM function that runs one hardware
 * thread with its SIMD lanes as vectors.
 *
 * The translation is symbolic execution that builds SSA form as it goes. It visits the basic blocks in
 * reverse postorder, carrying a struct cells that maps each byte of the thread's registers to an SSA value.
 * The execution mask is one more such value, so LLVM's control flow follows the thread's single instruction
 * pointer, and divergence between lanes becomes selects under the mask.
 *
 * A "path" is an LLVM insertion point with the cells that hold there. A branch forks it, a jump hands it to
 * the next block, where phis merge it with others, and a return or a fault ends it. A "pass" is one
 * translation of the whole kernel; translation.c says why there are several. The "units" are the C model of
 * the data port and the sampler in vgpu/units.
 *
 * The interpreter in vgpu/engines/interp defines what each instruction does, and the code built here must
 * give the same bits. */
#pragma once

#include "compiler/jit/analysis/liveness.h"
#include "compiler/jit/values/merge.h"
#include "vgpu/engines/jit_abi/call.h"
#include "vgpu/engines/jit_abi/protocol.h"
#include "vgpu/eu/faults.h"

/* The parameters of the thread function, which returns an enum jit_status. Those before THREAD_LANE_MASK are
 * pointers, and the rest dwords. */
enum thread_parameter {
    THREAD_CALL,           /* struct jit_call */
    THREAD_REPORT,         /* struct jit_report, which a fault fills in */
    THREAD_BINDINGS,       /* struct unit_bindings: the surfaces and samplers */
    THREAD_SHARED_PAYLOAD, /* the initial registers that all threads share, such as the arguments */
    THREAD_OWN_PAYLOAD,    /* those of this thread alone, such as its local ids */
    THREAD_LOCAL_MEMORY,   /* the group's SLM */
    THREAD_STATE,          /* the resume point and the spill area of a thread that suspends at barriers */
    THREAD_LANE_MASK,      /* the dispatch mask: the lanes that the thread starts with */
    THREAD_RESUME,         /* the resume point, without JIT_RESUME_GENERAL */
    THREAD_R0,             /* the first of r0's eight dwords */
    THREAD_PARAMETER_COUNT = THREAD_R0 + 8,
};

/* The two versions of the thread function. The general one is right for every thread. The speculative one,
 * which may be NULL, assumes the common case (values/speculation.h), and leaves through the target's
 * `deoptimise` when an assumption fails. */
struct thread_functions {
    ir_ref general, speculative;
};

/* Builds the thread functions in the current module, and fills in what the reply says about the kernel's
 * behaviour. The facts about the dispatch that the code relies on are added to the reply's `guard_count`
 * in `*guards`. */
struct thread_functions translate_kernel(const struct jit_request *request, const struct eu_program *program,
                                         struct jit_reply *reply, struct jit_guard **guards);
/* Whether either version uses a parameter, other than to pass it from the speculative to the general one. */
bool thread_functions_use(struct thread_functions functions, unsigned parameter);

/* The rest is shared by the files that lower instructions. */

/* What the translation keeps for each basic block. */
struct block_state {
    struct edge *edges;       /* the paths that have reached it over forward edges in this pass */
    struct loop loop;         /* of a loop header; its shape is kept from pass to pass */
    bool has_only_back_edges; /* no forward edge reached it, as can happen in irreducible control flow */
};

struct translation {
    /* Of the kernel. These last through all passes. */
    const struct jit_request *request;
    struct jit_reply *kernel_info; /* what the compiler will tell the engine about the kernel */
    struct jit_guard *guards;
    struct cfg cfg;
    struct liveness liveness;
    struct block_state *blocks;
    bool *polls; /* for each instruction: whether it is a branch that analysis/polling.h has found */
    /* For each dword of the shared payload, how many branches it alone decided in the first pass. */
    unsigned decided_branches[EU_GRF_BYTES / 4];
    /* The cells of the arguments that are taken to be unchanged although they have been through memory. 0 for
     * none. */
    struct range assumed_arguments;
    bool writes_indirectly; /* some pass has seen a write whose register is known only at run time */
    ir_ref general;         /* the general function, once it is finished */

    /* Of the pass in progress. */
    bool is_speculative;
    bool is_valid;           /* no back edge has contradicted what its loop's header assumed */
    bool has_indirect_write; /* so far */
    unsigned divergence;  /* how many branches the lanes may disagree on; one in a loop counts as several */
    ir_ref resume_switch; /* in the entry block; each barrier that suspends adds a case */
    ir_ref message;       /* stack memory for a call to the units: the payload, then the reply */
    value_ref lane_mask;  /* the dispatch mask */
    ir_ref payload_dwords[EU_GRF_BYTES / 4]; /* the value that reads each dword of the shared payload */

    /* Of the instruction that is being lowered. */
    uint32_t rpo_index; /* how far the pass has come in reverse postorder */
    uint32_t block;     /* the block of `inst`; ahead of `rpo_index` while a jump is being threaded */
    const struct eu_inst *inst;
    value_ref mask_boolean; /* the last condition of a write that is the execution mask and nothing else */
    struct cells *cells;    /* the registers on the current path; NULL once it has ended */
};

#define thread_parameter(index) LLVMGetParam(ir.function, index)
/* Loads of a field of the struct jit_call or the struct unit_bindings. Neither changes while the thread
 * runs. */
#define FIELD_TYPE(type, field) ir_int_type(8 * sizeof(((type *)0)->field), 1)
#define call_pointer(field) \
    ir_load_invariant(ir_pointer_type(), thread_parameter(THREAD_CALL), offsetof(struct jit_call, field))
#define bindings_field(field)                                                                     \
    ir_load_invariant(FIELD_TYPE(struct unit_bindings, field), thread_parameter(THREAD_BINDINGS), \
                      offsetof(struct unit_bindings, field))

/* Lets the code rely on one fact about this dispatch. The engine tests it before it reuses the code. */
void translation_guard(struct translation *t, enum jit_guard_kind kind, unsigned index);

/* Notes that one lane's result depends on other lanes. The NVPTX target, which shares the lanes
 * among CUDA threads (a "lane split"), must then keep those in lockstep. */
static inline void translation_note_cross_lane(const struct translation *t)
{
    t->kernel_info->lane_split = MIN(t->kernel_info->lane_split, 1);
}

/* The first bit of the instruction's flags, counted through f0 and f1 as the flag cells are. */
static inline unsigned first_flag_bit(const struct eu_inst *inst)
{
    return 32 * (inst->flag / 2) + eu_flag_shift(inst);
}

/* The first cell of the mask of the lanes that wait at the reconvergence point with this slot. */
static inline unsigned waiting_cell(const struct translation *t, uint32_t slot)
{
    return CELL_WAITING + 4 * t->cfg.mask_of_slot[slot];
}

/* ---- payload.c ---- */

/* The registers that a thread starts with. `memory` is their home, for cells that must be stored. */
struct cells *payload_cells(struct translation *t, ir_ref memory);
/* Loads through the thread function's pointer to the shared payload. */
ir_ref payload_load_dword(unsigned byte);
/* Counts a uniform branch for the argument, if there is one, that alone decides `condition`. */
void payload_count_branch(struct translation *t, value_ref condition);
/* Returns the value as a constant, under guards, if it depends on the shared payload alone. Otherwise returns
 * it unchanged. */
value_ref payload_specialise(struct translation *t, value_ref value);

/* ---- block_exits.c ---- */

/* Faults where the scalar `condition` holds; the path goes on where it does not. `kind` is an enum
 * eu_fault_kind or a JIT_FAULT_ constant, and `detail` is the number that its message shows. */
void fault_if(struct translation *t, value_ref condition, unsigned kind, value_ref detail);
/* These three end the path. The last jumps to the instruction at `offset`. */
void fault_now(struct translation *t, unsigned kind, int64_t detail);
void thread_return(struct translation *t, enum jit_status status);
void go_to(struct translation *t, int64_t offset);
/* Continues on the path where the scalar `condition` holds, and returns the other one. */
struct edge path_fork(struct translation *t, value_ref condition);
/* Continues on `path`, after the current one has ended. */
void path_resume(struct translation *t, struct edge path);
/* Before a branch with which the thread may be waiting for another. */
void yield_to_other_threads(struct translation *t);
/* The `wait` that completes a barrier. */
void lower_wait(struct translation *t);

/* ---- hand_over.c, for a target that has `hand_over` ---- */

/* Before a branch to a computed address. `is_taken` is a scalar. */
void hand_over_unless_successor(struct translation *t, value_ref destination, value_ref is_taken);
/* Before an instruction with an indirect destination. */
void hand_over_if_argument_is_hit(struct translation *t);
/* Notes that the code takes the dword of the payload at this cell to be unchanged. */
void hand_over_assume_argument(struct translation *t, unsigned cell);

/* ---- execution_mask.c ---- */

/* A mask is a dword with a bit for each lane. A boolean has a one-bit element for each lane, or is a scalar
 * that holds for all. The first two functions take the cells from CELL_ACTIVE on, which are always live. */
value_ref mask_read(const struct translation *t, unsigned cell);
void mask_write(struct translation *t, unsigned cell, value_ref mask);
value_ref mask_from_bool(value_ref boolean, unsigned lanes);
value_ref bool_from_mask(value_ref mask, unsigned lanes);
/* The instruction's part of the execution mask, with its first lane in bit 0. All ones under NoMask. */
value_ref lanes_enabled_mask(const struct translation *t);
/* The instruction's predicate as a boolean, which is true if it has none. */
value_ref lanes_predicate(struct translation *t);

/* ---- arithmetic.c, branch.c and messages/send.c: each lowers t->inst ---- */
void lower_arithmetic(struct translation *t);
void lower_branch(struct translation *t, const struct eu_branch *branch);
/* For a divergent branch on a path whose execution mask is known to be empty. */
void lower_branch_without_lanes(struct translation *t, const struct eu_branch *branch);
void lower_send(struct translation *t);
