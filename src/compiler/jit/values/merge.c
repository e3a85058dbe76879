/* Where paths meet. */
#include "compiler/jit/values/merge.h"

#include "compiler/jit/values/affine.h"
#include "compiler/jit/values/coalesce.h"

#include <stdlib.h>

struct meeting {
    struct edge **edges;
    unsigned count;
    LLVMBasicBlockRef block;
};

static value_ref join_values(const struct meeting *meeting, const value_ref *values, unsigned demand)
{
    unsigned lanes = 1;
    bool affine = true;
    for (unsigned i = 0; i < meeting->count; i++) {
        lanes = MAX(lanes, values[i]->lanes);
        affine &= affine_alike(values[0], values[i]);
    }
    struct value form = value_common_form(values, meeting->count, demand, lanes);
    if (affine && form.bits <= values[0]->bits) {
        value_ref *bases = compiler_alloc(meeting->count, sizeof(value_ref));
        for (unsigned i = 0; i < meeting->count; i++)
            bases[i] = values[i]->base;
        value_ref base = join_values(meeting, bases, values[0]->bits);
        free(bases);
        return affine_rebase(values[0], base, values[0]->bits, form.range);
    }

    /* What follows a phi in its block is built after all of them, so they go in front. */
    LLVMPositionBuilder(ir.builder, meeting->block, LLVMGetFirstInstruction(meeting->block));
    ir_ref phi = ir_phi((form.is_float ? ir_float_type : ir_int_type)(form.bits, lanes));
    for (unsigned i = 0; i < meeting->count; i++) {
        ir_enter(meeting->edges[i]->from);
        ir_phi_add(phi, value_in_form(values[i], &form, lanes), meeting->edges[i]->from);
    }
    ir_enter(meeting->block);
    return value_of_form(&form, phi);
}

/* Prefers the view of a path that computed something there over one that left a constant. */
static struct region best_region(const struct meeting *meeting, const bool *differs, unsigned first)
{
    struct region best = {0};
    unsigned best_score = 0;
    for (unsigned i = 0; i < meeting->count; i++) {
        const struct cells *cells = meeting->edges[i]->cells;
        struct region region = run_or_register(cells, differs, first);
        unsigned score =
            (unsigned)region.lanes * region.size + (value_is_constant(cells->at[first].value) ? 0 : 1024);
        if (score > best_score) {
            best = region;
            best_score = score;
        }
    }
    return best;
}

static void merge_region(const struct meeting *meeting, const struct region *region, struct cells *merged)
{
    value_ref *values = compiler_alloc(meeting->count, sizeof(value_ref));
    bool same = true;
    for (unsigned i = 0; i < meeting->count; i++) {
        ir_enter(meeting->edges[i]->from);
        values[i] = cells_read(meeting->edges[i]->cells, region);
        same &= run_holds_same(values[0], values[i], region);
    }
    bool is_constant = same && LLVMIsConstant(values[0]->ref);
    cells_write(merged, region, is_constant ? values[0] : join_values(meeting, values, run_bits(region)));
    free(values);
}

static struct cells *merge_several(const struct meeting *meeting, const uint8_t *needed)
{
    struct cells *merged = cells_copy(meeting->edges[0]->cells);
    bool *differs = compiler_alloc(merged->count, 2), *in_memory = differs + merged->count;
    for (unsigned i = 0; i < meeting->count; i++) {
        const struct cells *cells = meeting->edges[i]->cells;
        merged->committed |= cells->committed;
        for (unsigned cell = 0; cell < merged->count; cell++) {
            in_memory[cell] |= needed[cell] && !cells->at[cell].value;
            differs[cell] = needed[cell] && !in_memory[cell] &&
                            (differs[cell] || !cells_same(cells->at[cell], merged->at[cell]));
            merged->at[cell].stored &= cells->at[cell].stored;
        }
    }
    for (unsigned cell = 0; cell < merged->count; cell++) {
        if (!differs[cell])
            continue;
        struct region region = best_region(meeting, differs, cell);
        run_mark(differs, &region, false);
        merge_region(meeting, &region, merged);
    }
    for (unsigned i = 0; i < meeting->count; i++) {
        ir_enter(meeting->edges[i]->from);
        cells_store_chosen(meeting->edges[i]->cells, in_memory);
        merged->committed |= meeting->edges[i]->cells->committed;
        ir_jump(meeting->block);
        free(meeting->edges[i]->cells);
    }
    for (unsigned cell = 0; cell < merged->count; cell++)
        if (in_memory[cell])
            cells_forget(merged, cell, 1);
    free(differs);
    ir_enter(meeting->block);
    return merged;
}

struct cells *merge_edges(struct edge *edges, const uint8_t *needed)
{
    struct cells *merged = edges->cells;
    ir_enter(edges->from);
    if (edges->next) {
        struct meeting meeting = {.block = ir_new_block()};
        for (struct edge *edge = edges; edge; edge = edge->next)
            meeting.count++;
        meeting.edges = compiler_alloc(meeting.count, sizeof(struct edge *));
        for (unsigned i = meeting.count; i-- > 0; edges = edges->next)
            meeting.edges[i] = edges;
        merged = merge_several(&meeting, needed);
        free(meeting.edges);
    }
    cells_drop_unneeded(merged, needed);
    return merged;
}
