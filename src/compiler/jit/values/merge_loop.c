/* Places the phis of a loop header, by optimistic iteration to a fixpoint.
 *
 * The header is translated before its back edges, when it is not yet known what the body changes. A vector
 * phi for every live cell would be safe, but would lose the constants, uniform values and affine addresses
 * that the body's code depends on. So the first pass assumes that nothing changes, and each back edge
 * weakens what turns out wrong. A region only ever moves to the right in each of these chains, which
 * bounds the passes:
 *
 *     invariant  ->  scalar or affine phi  ->  vector phi
 *     integer  ->  float with NAN_PENDING  ->  float with NAN_FINAL
 *     HOME_VALUE  ->  HOME_BOTH  ->  HOME_MEMORY
 *
 * Ranges are not iterated: a phi has the whole range of its type at once. */
#include "compiler/jit/values/affine.h"
#include "compiler/jit/values/coalesce.h"
#include "compiler/jit/values/merge.h"

#include <stdlib.h>
#include <string.h>

/* Where a cell is kept at the header. */
enum cell_home {
    HOME_VALUE,  /* in an SSA value */
    HOME_BOTH,   /* also in memory: it is invariant and the body stores it, so that store is hoisted */
    HOME_MEMORY, /* only in memory, as after an indirect write in the body */
};

/* A region that the loop changes. The phi of an affine form is that of its base. */
struct loop_carried {
    struct region region;
    struct value form; /* a scalar, an affine value or a vector */
    ir_ref phi;
    struct loop_carried *next;
};

/* The integer form that can hold any contents of the region. */
static struct value widest_form(const struct region *region, unsigned lanes, bool is_signed)
{
    unsigned bits = region_element_bits(region);
    if (bits > 1) {
        /* As a constant, this operand gives value_width() the number of lanes and nothing else. */
        value_ref operand = &(struct value){.lanes = lanes, .ref = ir_i32(0)};
        bits = value_width(range_of_type(bits, false), bits, &operand, 1);
    }
    return (struct value){.bits = bits, .lanes = lanes, .range = range_of_type(bits, is_signed && bits > 1)};
}

/* Weakens the form until it can represent the value. Returns true if it needed no change. */
static bool widen_to_hold(struct loop_carried *carried, value_ref value)
{
    struct value *form = &carried->form;
    bool holds = true;
    bool stops_being_uniform = form->lanes == 1 && value->lanes > 1;
    bool stops_being_affine = form->base && !affine_same_offsets(form, value);
    if (stops_being_uniform || stops_being_affine) {
        struct value vector = widest_form(&carried->region, carried->region.lanes, value_is_signed(form));
        vector.is_float = form->is_float;
        vector.nan = form->nan;
        *form = vector;
        holds = false;
    }
    if (!form->is_float && value->is_float && value->bits == region_element_bits(&carried->region)) {
        *form =
            (struct value){.bits = value->bits, .lanes = form->lanes, .is_float = true, .nan = NAN_PENDING};
        holds = false;
    }
    if (form->nan == NAN_PENDING && value_as_float(value, form->bits)->nan == NAN_FINAL) {
        form->nan = NAN_FINAL;
        holds = false;
    }
    return holds;
}

/* Gives the region a phi from the next pass on, in the most specific form that fits `value`. */
static void add_loop_carried(struct loop *loop, const struct region *region, value_ref value)
{
    struct loop_carried *carried = compiler_alloc(1, sizeof *carried);
    unsigned lanes = value->lanes == 1 ? 1 : region->lanes;
    *carried = (struct loop_carried){
        .region = *region, .form = widest_form(region, lanes, value_is_signed(value)), .next = loop->carried};
    if (value->base && value->bits == region_element_bits(region)) {
        carried->form.base = value->base;
        carried->form.offsets = value->offsets;
    }
    widen_to_hold(carried, value);
    loop->carried = carried;
}

static ir_ref phi_operand(const struct loop_carried *carried, value_ref value)
{
    const struct value *form = &carried->form;
    return form->base ? value_ir(value->base, form->bits, 1) : value_in_form(value, form, form->lanes);
}

/* On an edge into the header, stores the live cells whose homes the body takes to be up to date. */
static void store_homes(const struct loop *loop, struct cells *cells, const uint8_t *live)
{
    bool *chosen = compiler_alloc(cells->count, sizeof *chosen);
    for (unsigned i = 0; i < cells->count; i++)
        chosen[i] = live[i] && (loop->homes[i] != HOME_VALUE || (loop->cells && loop->cells->at[i].stored));
    cells_store_chosen(cells, chosen);
    free(chosen);
}

void loop_keep_in_memory(struct loop *loop, unsigned cell_count)
{
    *loop = (struct loop){.homes = memset(compiler_alloc(cell_count, 1), HOME_MEMORY, cell_count),
                          .has_side_effects = true};
}

void loop_enter(struct loop *loop, struct cells *cells, const uint8_t *live)
{
    if (!loop->homes)
        loop->homes = compiler_alloc(cells->count, 1);
    free(loop->cells);
    loop->cells = NULL;
    store_homes(loop, cells, live);
    for (struct loop_carried *carried = loop->carried; carried; carried = carried->next) {
        value_ref value = cells_read(cells, &carried->region);
        widen_to_hold(carried, value);
        /* Until the header exists, `phi` holds the operand for the entry edge. */
        carried->phi = phi_operand(carried, value);
    }

    LLVMBasicBlockRef before = ir_current_block();
    loop->header = ir_new_block();
    ir_jump(loop->header);
    ir_enter(loop->header);
    for (struct loop_carried *carried = loop->carried; carried; carried = carried->next) {
        ir_ref first = carried->phi;
        carried->phi = ir_phi(LLVMTypeOf(first));
        ir_phi_add(carried->phi, first, before);
    }
    for (struct loop_carried *carried = loop->carried; carried; carried = carried->next) {
        const struct value *form = &carried->form;
        value_ref value = value_of_form(form, carried->phi);
        cells_write(cells, &carried->region,
                    form->base ? affine_rebase(form, value, form->bits, form->range) : value);
    }
    for (unsigned i = 0; i < cells->count; i++)
        if (loop->homes[i] == HOME_MEMORY && live[i])
            cells_forget(cells, i, 1);
    cells->has_side_effects |= loop->has_side_effects;
    cells->has_read_local_memory |= loop->has_read_local_memory;
    loop->cells = cells_copy(cells);
}

/* Whether the header's cells of this region are valid on every path around the loop. Resuming from a
 * barrier in the body enters the loop from the side, so no instruction before the loop dominates the
 * header. That holds even for one of which the region has only bytes that are known to be 0. */
static bool outlasts_barriers(const struct cells *cells, const struct region *region)
{
    if (!cells->memory_is_spill_area)
        return true;
    for (unsigned i = 0; i < region_cell_count(region); i++)
        if (!LLVMIsConstant(cells->at[region_cell(region, i)].value->ref))
            return false;
    return true;
}

/* Compares the cells on a back edge with those at the header, and adds the phis and homes that are
 * missing. Returns true if none were. */
static bool find_loop_carried(struct loop *loop, struct cells *cells, const uint8_t *live)
{
    bool *changed = compiler_alloc(cells->count, sizeof *changed);
    bool *is_carried = compiler_alloc(cells->count, sizeof *is_carried);
    bool holds = true;
    for (struct loop_carried *carried = loop->carried; carried; carried = carried->next)
        region_mark(is_carried, &carried->region, true);
    for (unsigned i = 0; i < cells->count; i++) {
        struct cell at_end = cells->at[i], at_header = loop->cells->at[i];
        if (!live[i] || !at_header.value)
            continue;
        bool same = cells_same(at_end, at_header);
        enum cell_home home = HOME_VALUE;
        if (!at_end.value)
            home = HOME_MEMORY;
        else if (same && !is_carried[i] && at_end.stored && !at_header.stored)
            home = HOME_BOTH;
        holds &= home <= loop->homes[i];
        loop->homes[i] = (uint8_t)MAX(loop->homes[i], home);
        changed[i] = at_end.value && !same && !is_carried[i];
    }
    for (unsigned i = 0; i < cells->count; i++) {
        if (!changed[i])
            continue;
        struct region region = coalesce_region_or_register(cells, live, changed, i);
        region_mark(changed, &region, false);
        value_ref at_end = cells_read(cells, &region);
        value_ref at_header = cells_read(loop->cells, &region);
        /* Writing the same constant again changes the cells, but not their contents. */
        bool is_invariant = LLVMIsConstant(at_end->ref) && region_values_equal(at_end, at_header, &region) &&
                            outlasts_barriers(loop->cells, &region);
        if (!is_invariant) {
            add_loop_carried(loop, &region, at_end);
            holds = false;
        }
    }
    free(changed);
    free(is_carried);
    return holds;
}

bool loop_add_back_edge(struct loop *loop, struct cells *cells, const uint8_t *live)
{
    bool holds = find_loop_carried(loop, cells, live);
    for (struct loop_carried *carried = loop->carried; carried; carried = carried->next) {
        value_ref value = cells_read(cells, &carried->region);
        holds &= widen_to_hold(carried, value);
        /* An earlier back edge of this pass may have added the region or changed its form. The pass will
         * be discarded then, but LLVM must not be given an operand of the wrong type. */
        if (holds && carried->phi && LLVMTypeOf(carried->phi) == LLVMTypeOf(phi_operand(carried, value)))
            ir_phi_add(carried->phi, phi_operand(carried, value), ir_current_block());
    }
    store_homes(loop, cells, live);
    /* The body must not deoptimise if the iteration before can have had a side effect. */
    holds &= !cells->has_side_effects || loop->cells->has_side_effects;
    loop->has_side_effects |= cells->has_side_effects;
    holds &=
        !cells->has_read_local_memory || loop->cells->has_read_local_memory || loop->cells->has_side_effects;
    loop->has_read_local_memory |= cells->has_read_local_memory;
    ir_jump(loop->header);
    return holds;
}
