/* Places the phis where forward edges meet. A live cell that is the same on every edge needs nothing. One
 * that is only in its home on some edge is stored on the others too. The rest are grouped into regions,
 * with one phi for each.
 *
 * A phi keeps what is known on all its edges: it is a scalar if all operands are uniform, its range is the
 * union of theirs, and affine operands with equal offsets need only a scalar phi of their bases. */
#include "compiler/jit/values/merge.h"

#include "compiler/jit/values/affine.h"
#include "compiler/jit/values/coalesce.h"

#include <stdlib.h>

struct join_point {
    struct edge **edges;
    unsigned count;
    LLVMBasicBlockRef block;
};

/* The phi of values[i] on edge i. Operands are converted at the ends of the predecessors. */
static value_ref join_values(const struct join_point *join_point, const value_ref *values,
                             unsigned demanded_bits)
{
    unsigned lanes = 1;
    bool affine = true;
    for (unsigned i = 0; i < join_point->count; i++) {
        lanes = MAX(lanes, values[i]->lanes);
        affine &= affine_same_offsets(values[0], values[i]);
    }
    struct value form = value_common_form(values, join_point->count, demanded_bits, lanes);
    if (affine && form.bits <= values[0]->bits) {
        value_ref *bases = compiler_alloc(join_point->count, sizeof(value_ref));
        for (unsigned i = 0; i < join_point->count; i++)
            bases[i] = values[i]->base;
        value_ref base = join_values(join_point, bases, values[0]->bits);
        free(bases);
        return affine_rebase(values[0], base, values[0]->bits, form.range);
    }

    /* Phis must come first in their block, and an earlier affine join may have put arithmetic there. */
    LLVMPositionBuilder(ir.builder, join_point->block, LLVMGetFirstInstruction(join_point->block));
    ir_ref phi = ir_phi((form.is_float ? ir_float_type : ir_int_type)(form.bits, lanes));
    for (unsigned i = 0; i < join_point->count; i++) {
        ir_enter(join_point->edges[i]->from);
        ir_phi_add(phi, value_in_form(values[i], &form, lanes), join_point->edges[i]->from);
    }
    ir_enter(join_point->block);
    return value_of_form(&form, phi);
}

/* Each edge may group the cells differently. This takes the largest region, but prefers an edge that
 * computed something there: a constant, such as an initial zero, says little about the register's type. */
static struct region best_region(const struct join_point *join_point, const uint8_t *live,
                                 const bool *differs, unsigned first)
{
    enum { COMPUTED_BONUS = 1024 }; /* more than the cells of any region */
    struct region best = {0};
    unsigned best_score = 0;
    for (unsigned i = 0; i < join_point->count; i++) {
        const struct cells *cells = join_point->edges[i]->cells;
        struct region region = coalesce_region_or_register(cells, live, differs, first);
        bool is_computed = !value_is_constant(cells->at[first].value);
        unsigned score = region_cell_count(&region) + (is_computed ? COMPUTED_BONUS : 0);
        if (score > best_score) {
            best = region;
            best_score = score;
        }
    }
    return best;
}

static void merge_region(const struct join_point *join_point, const struct region *region,
                         struct cells *merged)
{
    value_ref *values = compiler_alloc(join_point->count, sizeof(value_ref));
    bool same = true;
    for (unsigned i = 0; i < join_point->count; i++) {
        ir_enter(join_point->edges[i]->from);
        values[i] = cells_read(join_point->edges[i]->cells, region);
        same &= region_values_equal(values[0], values[i], region);
    }
    /* Only a constant can do without a phi. Anything else may just have been built in a predecessor, which
     * does not dominate the join. */
    bool is_constant = same && LLVMIsConstant(values[0]->ref);
    cells_write(merged, region,
                is_constant ? values[0] : join_values(join_point, values, region_element_bits(region)));
    free(values);
}

static struct cells *merge_several(const struct join_point *join_point, const uint8_t *live)
{
    struct cells *merged = cells_copy(join_point->edges[0]->cells);
    bool *differs = compiler_alloc(merged->count, sizeof *differs);     /* needs a phi */
    bool *in_memory = compiler_alloc(merged->count, sizeof *in_memory); /* passes through its home */
    for (unsigned i = 0; i < join_point->count; i++) {
        const struct cells *cells = join_point->edges[i]->cells;
        merged->has_side_effects |= cells->has_side_effects;
        merged->has_read_local_memory |= cells->has_read_local_memory;
        for (unsigned cell = 0; cell < merged->count; cell++) {
            in_memory[cell] |= live[cell] && !cells->at[cell].value;
            differs[cell] = live[cell] && !in_memory[cell] &&
                            (differs[cell] || !cells_same(cells->at[cell], merged->at[cell]));
            merged->at[cell].stored &= cells->at[cell].stored;
        }
    }
    for (unsigned cell = 0; cell < merged->count; cell++) {
        if (!differs[cell])
            continue;
        struct region region = best_region(join_point, live, differs, cell);
        region_mark(differs, &region, false);
        merge_region(join_point, &region, merged);
    }
    for (unsigned i = 0; i < join_point->count; i++) {
        ir_enter(join_point->edges[i]->from);
        cells_store_chosen(join_point->edges[i]->cells, in_memory);
        /* Again, because a store to the spill area is a side effect. */
        merged->has_side_effects |= join_point->edges[i]->cells->has_side_effects;
        ir_jump(join_point->block);
        free(join_point->edges[i]->cells);
    }
    for (unsigned cell = 0; cell < merged->count; cell++)
        if (in_memory[cell])
            cells_forget(merged, cell, 1);
    free(differs);
    free(in_memory);
    ir_enter(join_point->block);
    return merged;
}

struct cells *merge_edges(struct edge *edges, const uint8_t *live)
{
    struct cells *merged = edges->cells;
    ir_enter(edges->from);
    if (edges->next) {
        struct join_point join_point = {.block = ir_new_block()};
        for (struct edge *edge = edges; edge; edge = edge->next)
            join_point.count++;
        join_point.edges = compiler_alloc(join_point.count, sizeof(struct edge *));
        /* The list has the newest edge first; the array is in the order of translation. */
        for (unsigned i = join_point.count; i-- > 0; edges = edges->next)
            join_point.edges[i] = edges;
        merged = merge_several(&join_point, live);
        free(join_point.edges);
    }
    cells_drop_unneeded(merged, live);
    return merged;
}
