/* Across a barrier. */
#include "compiler/jit/values/affine.h"
#include "compiler/jit/values/coalesce.h"
#include "compiler/jit/values/merge.h"
#include "compiler/jit/values/speculation.h"

#include <stdlib.h>

/* Whether the value is there again when the thread's function is entered anew. What is cheap to compute from
 * the payload is made so. */
static bool is_rematerialisable(value_ref value)
{
    if (!value || LLVMIsConstant(value->ref) || value->from_payload)
        return value != NULL;
    return (value->lanes == 1 || (value->base && hoist_to_entry(value->base->ref))) &&
           hoist_to_entry(value->ref);
}

void cells_spill_at_barrier(struct cells *cells, const uint8_t *live, bool *stored)
{
    for (unsigned i = 0; i < cells->count; i++)
        stored[i] |= live[i] && !is_rematerialisable(cells->at[i].value);
    cells_store_chosen(cells, stored);
}

/* A scalar or an affine value comes back from its first lane. */
static value_ref reload(const struct cells *cells, const struct region *region, value_ref was)
{
    unsigned bits = 8 * region->size;
    if (was->is_float || (was->lanes > 1 && (!was->base || bits != was->bits)))
        return was->lanes > 1
                   ? NULL
                   : value_from_bits(ir_load(ir_int_type(bits, 1), ir_at(cells->memory, region->at[0]), 1),
                                     false);
    value_ref first =
        value_result(ir_load(ir_int_type(bits, 1), ir_at(cells->memory, region->at[0]), 1), was->range);
    if (!was->base)
        return first;
    ir_ref base = ir_binary_imm(LLVMSub, value_ir(first, bits, 1), was->offsets[0]);
    return affine_rebase(was, value_result(base, was->base->range), bits, was->range);
}

void cells_reload_after_barrier(struct cells *cells, const uint8_t *live, LLVMBasicBlockRef suspend_block)
{
    LLVMBasicBlockRef here = ir_current_block();
    bool *lost = compiler_alloc(cells->count, sizeof *lost);
    cells_drop_unneeded(cells, live);
    for (unsigned i = 0; i < cells->count; i++) {
        lost[i] = cells->at[i].value && !is_rematerialisable(cells->at[i].value);
        cells->at[i].stored = !is_rematerialisable(cells->at[i].value);
    }
    for (unsigned i = 0; i < cells->count; i++) {
        if (!lost[i])
            continue;
        struct region region = coalesce_region(cells, lost, i);
        region_mark(lost, &region, false);
        /* Only its form is wanted, and the code that reads it belongs where the old value is. */
        ir_enter(suspend_block);
        value_ref was = cells_read(cells, &region);
        ir_enter(here);
        value_ref value = reload(cells, &region, was);
        if (value)
            cells_write(cells, &region, value);
        for (unsigned j = 0; j < (unsigned)region.lanes * region.size; j++) {
            struct cell *cell = &cells->at[region.at[j / region.size] + j % region.size];
            *cell =
                value ? (struct cell){value, cell->lane, cell->byte, true} : (struct cell){.stored = true};
        }
    }
    cells->has_side_effects = false;
    free(lost);
}
