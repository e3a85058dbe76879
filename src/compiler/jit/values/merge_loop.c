/* Around a loop. */
#include "compiler/jit/values/affine.h"
#include "compiler/jit/values/coalesce.h"
#include "compiler/jit/values/merge.h"

#include <stdlib.h>
#include <string.h>

enum cell_home { HOME_VALUE, HOME_BOTH, HOME_MEMORY };

struct carried {
    struct region region;
    struct value form; /* a scalar, an affine value or a vector */
    ir_ref phi;
    struct carried *next;
};

static struct value widest_form(const struct region *region, unsigned lanes, bool is_signed)
{
    unsigned demand = run_bits(region);
    unsigned bits = demand == 1
                        ? 1
                        : value_width(range_of_type(demand, false), demand,
                                      (value_ref[]){&(struct value){.lanes = lanes, .ref = ir_i32(0)}}, 1);
    return (struct value){.bits = bits, .lanes = lanes, .range = range_of_type(bits, is_signed && bits > 1)};
}

/* Widens the form until it holds the value, and returns whether it did so already. */
static bool admit(struct carried *carried, value_ref value)
{
    struct value *form = &carried->form;
    bool holds = true;
    if ((form->lanes == 1 && value->lanes > 1) || (form->base && !affine_alike(form, value))) {
        struct value vector = widest_form(&carried->region, carried->region.lanes, form->range.low < 0);
        vector.is_float = form->is_float;
        vector.nan = form->nan;
        *form = vector;
        holds = false;
    }
    if (!form->is_float && value->is_float && value->bits == run_bits(&carried->region)) {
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

static void carry(struct loop *loop, const struct region *region, value_ref value)
{
    struct carried *carried = compiler_alloc(1, sizeof *carried);
    *carried = (struct carried){
        *region, widest_form(region, value->lanes == 1 ? 1 : region->lanes, value->range.low < 0),
        .next = loop->carried};
    if (value->base && value->bits == run_bits(region)) {
        carried->form.base = value->base;
        carried->form.offsets = value->offsets;
    }
    admit(carried, value);
    loop->carried = carried;
}

static ir_ref carried_ir(const struct carried *carried, value_ref value)
{
    const struct value *form = &carried->form;
    return form->base ? value_ir(value->base, form->bits, 1) : value_in_form(value, form, form->lanes);
}

static void store_homes(const struct loop *loop, struct cells *cells, const uint8_t *needed)
{
    bool *chosen = compiler_alloc(cells->count, sizeof *chosen);
    for (unsigned i = 0; i < cells->count; i++)
        chosen[i] = needed[i] && (loop->homes[i] != HOME_VALUE || (loop->cells && loop->cells->at[i].stored));
    cells_store_chosen(cells, chosen);
    free(chosen);
}

void loop_give_up(struct loop *loop, unsigned cell_count)
{
    *loop = (struct loop){.homes = memset(compiler_alloc(cell_count, 1), HOME_MEMORY, cell_count),
                          .committed = true};
}

void loop_enter(struct loop *loop, struct cells *cells, const uint8_t *needed)
{
    if (!loop->homes)
        loop->homes = compiler_alloc(cells->count, 1);
    free(loop->cells);
    loop->cells = NULL;
    store_homes(loop, cells, needed);
    for (struct carried *carried = loop->carried; carried; carried = carried->next) {
        value_ref value = cells_read(cells, &carried->region);
        admit(carried, value);
        carried->phi = carried_ir(carried, value);
    }

    LLVMBasicBlockRef before = ir_here();
    loop->header = ir_new_block();
    ir_jump(loop->header);
    ir_enter(loop->header);
    for (struct carried *carried = loop->carried; carried; carried = carried->next) {
        ir_ref first = carried->phi;
        carried->phi = ir_phi(LLVMTypeOf(first));
        ir_phi_add(carried->phi, first, before);
    }
    for (struct carried *carried = loop->carried; carried; carried = carried->next) {
        const struct value *form = &carried->form;
        value_ref value = value_of_form(form, carried->phi);
        cells_write(cells, &carried->region,
                    form->base ? affine_rebase(form, value, form->bits, form->range) : value);
    }
    for (unsigned i = 0; i < cells->count; i++)
        if (loop->homes[i] == HOME_MEMORY && needed[i])
            cells_forget(cells, i, 1);
    cells->committed |= loop->committed;
    loop->cells = cells_copy(cells);
}

/* A barrier in the loop is a way into it on which no earlier value exists, even one that reads as 0. */
static bool outlasts_barriers(const struct cells *cells, const struct region *region)
{
    for (unsigned i = 0; cells->memory_outlives_start && i < (unsigned)region->lanes * region->size; i++)
        if (!LLVMIsConstant(cells->at[region->at[i / region->size] + i % region->size].value->ref))
            return false;
    return true;
}

/* Finds the cells that differ from what the loop's start has, or are better kept in memory. */
static bool learn_changes(struct loop *loop, struct cells *cells, const uint8_t *needed)
{
    bool *changed = compiler_alloc(cells->count, 2), *is_carried = changed + cells->count, holds = true;
    for (struct carried *carried = loop->carried; carried; carried = carried->next)
        run_mark(is_carried, &carried->region, true);
    for (unsigned i = 0; i < cells->count; i++) {
        struct cell now = cells->at[i], then = loop->cells->at[i];
        if (!needed[i] || !then.value)
            continue;
        bool same = cells_same(now, then);
        enum cell_home home = !now.value                                             ? HOME_MEMORY
                              : same && !is_carried[i] && now.stored && !then.stored ? HOME_BOTH
                                                                                     : HOME_VALUE;
        holds &= home <= loop->homes[i];
        loop->homes[i] = (uint8_t)MAX(loop->homes[i], home);
        changed[i] = now.value && !same && !is_carried[i];
    }
    for (unsigned i = 0; i < cells->count; i++) {
        if (!changed[i])
            continue;
        struct region region = run_or_register(cells, changed, i);
        run_mark(changed, &region, false);
        value_ref now = cells_read(cells, &region), then = cells_read(loop->cells, &region);
        if (!LLVMIsConstant(now->ref) || !run_holds_same(now, then, &region) ||
            !outlasts_barriers(loop->cells, &region)) {
            carry(loop, &region, now);
            holds = false;
        }
    }
    free(changed);
    return holds;
}

bool loop_repeat(struct loop *loop, struct cells *cells, const uint8_t *needed)
{
    bool holds = learn_changes(loop, cells, needed);
    for (struct carried *carried = loop->carried; carried; carried = carried->next) {
        value_ref value = cells_read(cells, &carried->region);
        holds &= admit(carried, value);
        if (holds && carried->phi && LLVMTypeOf(carried->phi) == LLVMTypeOf(carried_ir(carried, value)))
            ir_phi_add(carried->phi, carried_ir(carried, value), ir_here());
    }
    store_homes(loop, cells, needed);
    holds &= !cells->committed || loop->cells->committed;
    loop->committed |= cells->committed;
    ir_jump(loop->header);
    return holds;
}
