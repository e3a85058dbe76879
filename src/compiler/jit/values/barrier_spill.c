/* Spills and reloads the cells around a barrier, for targets on which the thread function returns there
 * and is called again (target/cpu/barrier.c). The second call runs the entry block and then jumps to the
 * resume point, so the only SSA values that dominate that point are constants and those of the entry
 * block.
 *
 * Cheap values that depend on the payload alone are rematerialised, by hoisting them into the entry block.
 * All other live cells are spilled to their homes. Uniform and affine values are reloaded at once, since a
 * later load of the whole vector would not know their form. */
#include "compiler/jit/values/affine.h"
#include "compiler/jit/values/affine_rows.h"
#include "compiler/jit/values/coalesce.h"
#include "compiler/jit/values/merge.h"
#include "compiler/jit/values/speculation.h"

#include <stdlib.h>

/* Whether the value is available again when the function is re-entered. As a side effect, this hoists a
 * uniform or affine value into the entry block if it can. */
static bool is_rematerialisable(value_ref value)
{
    if (!value)
        return false;
    if (LLVMIsConstant(value->ref) || value->from_payload)
        return true;
    if (value->flags || (value->lanes > 1 && !value->base && !value->rows))
        return false;
    /* Later code may use an annotation in place of `ref`, so what those refer to must be there too. */
    value_ref annotations[] = {value->base,
                               value->origin,
                               value->index,
                               value->chosen,
                               value->converted,
                               value->rows ? value->rows->flat : NULL,
                               value->rows ? value->rows->stride : NULL};
    for (size_t i = 0; i < ARRAY_SIZE(annotations); i++)
        if (annotations[i] && !is_rematerialisable(annotations[i]))
            return false;
    return hoist_to_entry(value->ref);
}

void cells_spill_at_barrier(struct cells *cells, const uint8_t *live, bool *stored)
{
    for (unsigned i = 0; i < cells->count; i++)
        stored[i] |= live[i] && !is_rematerialisable(cells->at[i].value);
    cells_store_chosen(cells, stored);
}

/* Rebuilds a uniform or affine value from its first lane in memory. `was` is what the region held before
 * the barrier. NULL for any other vector, which stays in memory until it is read. */
static value_ref reload(const struct cells *cells, const struct region *region, value_ref was)
{
    unsigned bits = 8 * region->size;
    bool is_affine = was->base && bits == was->bits;
    if (was->lanes > 1 && !is_affine)
        return NULL;
    ir_ref loaded = ir_load(ir_int_type(bits, 1), ir_at(cells->memory, region->at[0]), 1);
    if (was->is_float)
        return value_from_bits(loaded, false);
    value_ref first = value_result(loaded, was->range);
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
        /* Only the old value's form is wanted. Reading it may emit code, which must go where that value is
         * still available. */
        ir_enter(suspend_block);
        value_ref was = cells_read(cells, &region);
        ir_enter(here);
        value_ref value = reload(cells, &region, was);
        if (value)
            cells_write(cells, &region, value);
        for (unsigned j = 0; j < region_cell_count(&region); j++) {
            unsigned cell = region_cell(&region, j);
            if (value)
                cells->at[cell].stored = true;
            else
                cells_forget(cells, cell, 1);
        }
    }
    /* A thread that is deoptimised from here on restarts at this barrier. */
    cells->has_side_effects = cells->has_read_local_memory = false;
    free(lost);
}
