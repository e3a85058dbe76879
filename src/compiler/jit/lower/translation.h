/* Turns a kernel into a function that runs one hardware thread. */
#pragma once

#include "compiler/jit/analysis/liveness.h"
#include "compiler/jit/values/merge.h"
#include "vgpu/engines/jit_abi/call.h"
#include "vgpu/engines/jit_abi/protocol.h"
#include "vgpu/eu/faults.h"

/* The parameters of that function, which returns an enum jit_status. */
enum thread_parameter {
    THREAD_CALL,
    THREAD_REPORT,
    THREAD_BINDINGS,
    THREAD_SHARED_PAYLOAD,
    THREAD_OWN_PAYLOAD,
    THREAD_LOCAL_MEMORY,
    THREAD_STATE,
    THREAD_LANE_MASK,
    THREAD_R0,
    THREAD_PARAMETER_COUNT = THREAD_R0 + 8,
};

/* A kernel's two functions. The speculative one, if there is one, leaves through the target's
 * `deoptimise` when an assumption fails. */
struct thread_functions {
    ir_ref general, speculative;
};

/* Fills in the reply, apart from the image. */
struct thread_functions translate_kernel(const struct jit_request *request, const struct eu_program *program,
                                         struct jit_reply *reply, struct jit_guard **guards);

/* The rest is shared by the files that lower instructions. */

struct block_state {
    struct edge *edges;
    struct loop loop;
    bool has_only_back_edges; /* a loop that no earlier block leads to */
};

struct translation {
    const struct jit_request *request;
    struct jit_reply *reply;
    struct jit_guard *guards;
    struct cfg cfg;
    struct liveness liveness;
    struct block_state *blocks;
    unsigned decided_branches[EU_GRF_BYTES / 4]; /* by each dword of the shared payload, in the first pass */

    ir_ref general;

    /* Of the function that is being built. */
    bool is_speculative;
    bool is_valid; /* nothing that it relies on has turned out wrong */
    ir_ref resume_switch, message;
    value_ref lane_mask;
    ir_ref payload_dwords[EU_GRF_BYTES / 4];

    /* Of the instruction that is being lowered. `cells` is NULL once the path has ended. */
    uint32_t rpo_index, block; /* the index is that of the last block that the pass has entered */
    const struct eu_inst *inst;
    struct cells *cells;
};

#define thread_parameter(index) LLVMGetParam(ir.function, index)
#define FIELD_TYPE(type, field) ir_int_type(8 * sizeof(((type *)0)->field), 1)
#define call_pointer(field) \
    ir_load_invariant(ir_pointer_type(), thread_parameter(THREAD_CALL), offsetof(struct jit_call, field))
#define bindings_field(field)                                                                     \
    ir_load_invariant(FIELD_TYPE(struct unit_bindings, field), thread_parameter(THREAD_BINDINGS), \
                      offsetof(struct unit_bindings, field))

/* What one lane does depends on the others, so a GPU cannot give them to different threads. */
static inline void translation_note_cross_lane(struct translation *t)
{
    t->reply->lane_split = MIN(t->reply->lane_split, 1);
}

/* payload.c */
struct cells *payload_cells(struct translation *t, ir_ref memory);
ir_ref payload_load_dword(unsigned byte); /* through the thread function's pointer to the shared payload */
void payload_count_branch(struct translation *t, value_ref condition);
void translation_guard(struct translation *t, enum jit_guard_kind kind, unsigned index);
/* The value as a constant, under guards, if only the shared payload goes into it. Otherwise the value. */
value_ref payload_specialise(struct translation *t, value_ref value);

/* block_exits.c. All but the first end the path. */
void fault_if(struct translation *t, value_ref condition, unsigned kind, value_ref detail);
void fault_now(struct translation *t, unsigned kind, int64_t detail);
void thread_return(struct translation *t, enum jit_status status);
/* Ends the path with a jump. */
void go_to(struct translation *t, int64_t offset);
/* Goes on where `condition` holds, and returns the other path; and takes that one up. */
struct edge path_fork(struct translation *t, value_ref condition);
void path_resume(struct translation *t, struct edge path);
void lower_wait(struct translation *t);

/* execution_mask.c. A boolean has a lane for each of the instruction's, or is a scalar. */
value_ref mask_read(const struct translation *t, unsigned cell);
void mask_write(struct translation *t, unsigned cell, value_ref mask);
value_ref mask_from_bool(value_ref boolean, unsigned lanes);
value_ref bool_from_mask(value_ref mask, unsigned lanes);
value_ref lanes_enabled_mask(const struct translation *t); /* with the instruction's first lane in bit 0 */
value_ref lanes_predicate(struct translation *t);

/* Each lowers t->inst. */
void lower_arithmetic(struct translation *t);
void lower_branch(struct translation *t, const struct eu_branch *branch);
void lower_branch_without_lanes(struct translation *t, const struct eu_branch *branch);
void lower_send(struct translation *t);
