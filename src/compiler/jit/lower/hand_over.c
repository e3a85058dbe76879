/* Hands a thread over to the interpreter, before an instruction that is about to do what the translation has
 * not foreseen. No compiler's code does that: a jump to a place that the graph has no edge to, or an indirect
 * write over an argument that has been compiled in as a constant. On a target without an interpreter, those
 * are faults. */
#include "compiler/jit/lower/operand.h"
#include "compiler/jit/target/target.h"
#include "compiler/jit/values/integer.h"

#include <stdlib.h>

/* Fills in the struct jit_lanes at the start of the message buffer. */
static void describe_lanes(const struct translation *t)
{
    const struct cfg *cfg = &t->cfg;
    ir_ref waiting = ir_i32(0), places = ir_splat(ir_i32(-1), EU_MAX_LANES);
    for_each_waiting_slot (slot, cfg, &cfg->blocks[t->block]) {
        ir_ref mask = value_ir(mask_read(t, waiting_cell(t, slot)), 32, 1);
        waiting = ir_or(waiting, mask);
        if (slot) {
            uint32_t offset = cfg->program->insts[cfg->blocks[cfg->slots.items[slot]].first].offset;
            places =
                ir_select(ir_unpack_bits(mask, EU_MAX_LANES), ir_splat(ir_i32(offset), EU_MAX_LANES), places);
        }
    }
#define STORE(value, field) ir_store(value, ir_at(t->message, offsetof(struct jit_lanes, field)), 4)
    STORE(places, waits_at);
    STORE(waiting, waiting);
    STORE(value_ir(mask_read(t, CELL_ACTIVE), 32, 1), enabled);
    STORE(value_ir(mask_read(t, CELL_SIGNALLED), 32, 1), has_signalled);
    STORE(ir_i32(t->inst->offset), offset);
    for (unsigned i = 0; i < CELL_FLAG_COUNT / 32; i++) {
        struct region flags = region_packed(CELL_FLAGS + 32 * i, 32, 1);
        ir_ref bits = value_ir(cells_read(t->cells, &flags), 1, 32);
        ir_store(target->pack_bits(bits),
                 ir_at(t->message, offsetof(struct jit_lanes, flags) + sizeof(uint32_t) * i), 4);
    }
#undef STORE
}

/* Fills in `exit`. The current path goes on as it was. */
static void build_exit(struct translation *t, LLVMBasicBlockRef exit)
{
    LLVMBasicBlockRef here = ir_current_block(), late_deopt_exit = ir.late_deopt_exit;
    struct cells *cells = t->cells;
    ir.late_deopt_exit = NULL;
    ir_enter(exit);
    t->cells = cells_copy(cells);
    describe_lanes(t);
    cells_store(t->cells, 0, EU_REGISTER_BYTES);
    target->hand_over(t->cells->memory, t->message);
    cells_destroy(t->cells);
    t->cells = cells;
    ir.late_deopt_exit = late_deopt_exit;
    ir_enter(here);

    /* The interpreter may reach any memory. */
    struct jit_reply *info = t->kernel_info;
    info->hands_over = info->uses_any_surface = info->uses_samplers = info->uses_local_memory = true;
    info->uses_stateless = info->observes_stateless = true;
}

void hand_over_unless_successor(struct translation *t, value_ref destination, value_ref is_taken)
{
    const struct block_list *successors = &t->cfg.blocks[t->block].successors;
    LLVMBasicBlockRef exit = ir_new_block(), unforeseen = ir_new_block(), foreseen = ir_new_block();
    ir_ref choice = LLVMBuildSwitch(ir.builder, value_ir(destination, 32, 1), unforeseen, 0);
    bool *has_case = compiler_alloc(t->cfg.block_count, sizeof *has_case);
    for (uint32_t i = 0; i < successors->count; i++) {
        uint32_t index = successors->items[i];
        const struct block *block = &t->cfg.blocks[index];
        /* The lanes that return must have a slot to wait in. */
        if (!has_case[index] && (t->inst->op != EU_OP_RET || block->slot != NO_SLOT))
            LLVMAddCase(choice, ir_i32(t->cfg.program->insts[block->first].offset), foreseen);
        has_case[index] = true;
    }
    free(has_case);
    ir_enter(unforeseen);
    ir_branch(value_ir(is_taken, 1, 1), exit, foreseen);
    ir_enter(foreseen);

    /* Code that the analysis has not seen follow this may read any register, in any lane. */
    struct region all = region_packed(0, 1, CELL_ACTIVE);
    registers_record_read(t, &all, false);
    build_exit(t, exit);
}

void hand_over_if_argument_is_hit(struct translation *t)
{
    const struct eu_operand *dst = &t->inst->dst;
    struct range arguments = t->assumed_arguments;
    unsigned size = eu_type_bytes(dst->type);
    t->has_indirect_write = true;
    if (!arguments.high)
        return;
    value_ref addresses = indirect_addresses(t, dst, t->inst->lanes);
    wide_int first = arguments.low - (size - 1);
    if (addresses->range.high < first || addresses->range.low > arguments.high)
        return;
    ir_ref distances = ir_binary_imm(LLVMSub, value_ir(addresses, 32, 1), (uint64_t)first);
    value_ref hits = bool_from(ir_compare_imm(LLVMIntULE, distances, (uint64_t)(arguments.high - first)));
    value_ref enabled_hits = int_and(mask_from_bool(hits, t->inst->lanes), lanes_enabled_mask(t), 32);
    /* The write needs this too, and doing it first keeps it out of the exit. */
    indirect_spill_reachable(t, addresses, size);
    LLVMBasicBlockRef exit = ir_new_block();
    ir_expect(ir_compare_imm(LLVMIntEQ, value_ir(enabled_hits, 32, 1), 0), exit);
    build_exit(t, exit);
}

void hand_over_assume_argument(struct translation *t, unsigned cell)
{
    struct range old = t->assumed_arguments;
    struct range grown = {old.high ? MIN(old.low, cell) : cell, MAX(old.high, cell + 3)};
    t->assumed_arguments = grown;
    /* A write that this pass has lowered already did not test for it. */
    if (t->has_indirect_write && (grown.low != old.low || grown.high != old.high))
        t->is_valid = false;
}
