/* Chooses the fast paths that suit a scattered message, from what is known of its addresses, and chains them
 * so that each falls back on the next. The loop over the lanes comes last, and handles anything. */
#include "compiler/jit/target/cpu/scattered.h"
#include "compiler/jit/target/cpu/cpu.h"

/* A heuristic: whether the offsets are computed from loaded data or from floats, and so are unlikely to be
 * regular. It searches a bounded part of their expression, and skips what is the same in all lanes. Loads
 * from surfaces are told from those of the payload by their alignment of 1. */
static bool depends_on_data(ir_ref offsets)
{
    ir_ref found[128] = {offsets};
    for (unsigned next = 0, count = 1; next < count; next++) {
        ir_ref value = found[next];
        bool is_load = LLVMIsALoadInst(value);
        if ((is_load && LLVMGetAlignment(value) == 1) || LLVMIsAFPToSIInst(value) || LLVMIsAFPToUIInst(value))
            return true;
        if (is_load)
            continue;
        for (int i = 0; i < LLVMGetNumOperands(value) && count < ARRAY_SIZE(found); i++) {
            ir_ref operand = LLVMGetOperand(value, i);
            bool skips = !LLVMIsAInstruction(operand) || ir_is_splat(operand) ||
                         (ir_lanes(operand) == 1 && !LLVMIsAInsertElementInst(value));
            for (unsigned j = 0; j < count; j++)
                skips |= found[j] == operand;
            if (!skips)
                found[count++] = operand;
        }
    }
    return false;
}

/* If all lanes have one address, the fast path's reply is a scalar, and so the fallback's must be. That fills
 * in only the enabled lanes, so this takes the first of those. */
static ir_ref first_enabled(const struct scattered *s, ir_ref elements)
{
    ir_ref lane =
        ir_binary_imm(LLVMAnd, ir_intrinsic("cttz", value_ir(s->m->mask, 32, 1), ir_int(1, 0)), s->lanes - 1);
    return LLVMBuildExtractElement(ir.builder, elements, lane, "");
}

/* Emits the paths of a list that ends with NULL, each as the fallback of the one before, and joins their
 * replies with phis. */
static void lower_paths(const struct scattered *s, fast_path *const *paths, ir_ref *replies)
{
    if (!*paths) {
        scattered_per_lane(s, replies);
        return;
    }
    LLVMBasicBlockRef rest = (*paths)(s, replies);
    if (!rest)
        return;
    LLVMBasicBlockRef fast_end = ir_current_block(), both = ir_new_block();
    ir_ref others[MAX_CHANNELS] = {NULL};
    ir_jump(both);
    ir_enter(rest);
    lower_paths(s, paths + 1, others);
    unsigned count = scattered_reply_count(s) * scattered_part_count(s);
    /* Only the first path reads the parts of an element by themselves. */
    for (unsigned i = scattered_part_count(s); scattered_part_count(s) > 1 && i-- > 0;)
        others[i] =
            ir_resize(ir_binary_imm(LLVMLShr, others[0], 8 * i * s->part_bytes), 8 * s->part_bytes, false);
    for (unsigned i = 0; i < count; i++)
        others[i] = ir_lanes(replies[i]) < s->lanes ? first_enabled(s, others[i]) : others[i];
    rest = ir_current_block();
    ir_jump(both);
    ir_enter(both);
    for (unsigned i = 0; i < count; i++) {
        ir_ref phi = ir_phi(LLVMTypeOf(replies[i]));
        ir_phi_add(phi, replies[i], fast_end);
        ir_phi_add(phi, others[i], rest);
        replies[i] = phi;
    }
}

/* Chooses at most two paths. The first bets on a structure in the addresses, and the second is the quickest
 * way to access lanes that have none. A wrong choice costs only time. */
static void choose_paths(const struct scattered *s, fast_path **paths)
{
    bool is_irregular = !scattered_is_affine(s) && (s->has_stride || depends_on_data(s->offsets->ref));
    /* Lanes in different rows, or indexes into a table, will seldom lie within one vector. */
    bool is_spread = is_irregular && (s->has_stride || s->offsets->range.high <= UINT16_MAX);
    bool has_all_lanes = value_is(s->m->mask, low_bits(s->m->t->inst->lanes));
    if (s->r->operation == UNIT_OP_ATOMIC) {
        /* One worker runs all threads of a group, so an atomic on SLM is a plain load and store, and
         * unrolling pays. */
        if (has_all_lanes && s->r->space == UNIT_SPACE_LOCAL && s->r->alignment >= s->r->element_bytes)
            *paths = scattered_unrolled;
        else if (message_is_reduction(s->r) && !is_irregular && s->lanes > 1)
            *paths = scattered_reduction;
        return;
    }
    if (is_irregular && cpu_isa.can_look_up && cpu_isa.can_look_up(s))
        *paths++ = cpu_isa.look_up;
    else if (!scattered_is_affine(s) && !s->r->writes && !is_spread && cpu_isa.can_permute &&
             cpu_isa.can_permute(s))
        *paths++ = cpu_isa.permute;
    else if (!is_irregular)
        *paths++ = scattered_affine;
    /* A gather instruction cannot add the bias of a stateless message. */
    bool is_stateless_read = !scattered_is_affine(s) && s->bounds.bias && !s->r->writes;
    if (is_stateless_read || (is_irregular && (has_all_lanes || !s->r->writes)))
        *paths = scattered_unrolled;
    else if (!scattered_is_affine(s) && scattered_can_gather(s))
        *paths = scattered_gather;
}

static void access_lanes(const struct scattered *s, ir_ref *replies)
{
    fast_path *paths[3] = {NULL};
    choose_paths(s, paths);
    lower_paths(s, paths, replies);
}

bool cpu_lower_scattered(const struct message *m)
{
    return scattered_lower(m, access_lanes);
}
