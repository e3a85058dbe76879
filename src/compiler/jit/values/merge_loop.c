/* Around a loop. */
#include "compiler/jit/values/affine.h"
#include "compiler/jit/values/coalesce.h"
#include "compiler/jit/values/merge.h"

#include <stdlib.h>
#include <string.h>

enum cell_home { HOME_VALUE, HOME_BOTH, HOME_MEMORY };

struct loop_carried {
    struct region region;
    struct value form; /* a scalar, an affine value or a vector */
    ir_ref phi;
    struct loop_carried *next;
};

static struct value widest_form(const struct region *region, unsigned lanes, bool is_signed)
{
    unsigned demanded_bits = region_element_bits(region);
    unsigned bits = demanded_bits == 1
                        ? 1
                        : value_width(range_of_type(demanded_bits, false), demanded_bits,
                                      (value_ref[]){&(struct value){.lanes = lanes, .ref = ir_i32(0)}}, 1);
    return (struct value){.bits = bits, .lanes = lanes, .range = range_of_type(bits, is_signed && bits > 1)};
}

/* Widens the form until it holds the value, and returns whether it did so already. */
static bool widen_to_hold(struct loop_carried *carried, value_ref value)
{
    struct value *form = &carried->form;
    bool holds = true;
    if ((form->lanes == 1 && value->lanes > 1) || (form->base && !affine_same_offsets(form, value))) {
        struct value vector = widest_form(&carried->region, carried->region.lanes, form->range.low < 0);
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

static void carry(struct loop *loop, const struct region *region, value_ref value)
{
    struct loop_carried *carried = compiler_alloc(1, sizeof *carried);
    *carried = (struct loop_carried){
        *region, widest_form(region, value->lanes == 1 ? 1 : region->lanes, value->range.low < 0),
        .next = loop->carried};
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
    loop->cells = cells_copy(cells);
}

/* A barrier in the loop is a way into it on which no earlier value exists, even one that reads as 0. */
static bool outlasts_barriers(const struct cells *cells, const struct region *region)
{
    for (unsigned i = 0; cells->memory_is_spill_area && i < (unsigned)region->lanes * region->size; i++)
        if (!LLVMIsConstant(cells->at[region->at[i / region->size] + i % region->size].value->ref))
            return false;
    return true;
}

/* Finds the cells that differ from what the loop's start has, or are better kept in memory. */
static bool find_loop_carried(struct loop *loop, struct cells *cells, const uint8_t *live)
{
    bool *changed = compiler_alloc(cells->count, 2), *is_carried = changed + cells->count, holds = true;
    for (struct loop_carried *carried = loop->carried; carried; carried = carried->next)
        region_mark(is_carried, &carried->region, true);
    for (unsigned i = 0; i < cells->count; i++) {
        struct cell now = cells->at[i], then = loop->cells->at[i];
        if (!live[i] || !then.value)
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
        struct region region = coalesce_region_or_register(cells, changed, i);
        region_mark(changed, &region, false);
        value_ref now = cells_read(cells, &region), then = cells_read(loop->cells, &region);
        if (!LLVMIsConstant(now->ref) || !region_values_equal(now, then, &region) ||
            !outlasts_barriers(loop->cells, &region)) {
            carry(loop, &region, now);
            holds = false;
        }
    }
    free(changed);
    return holds;
}

bool loop_add_back_edge(struct loop *loop, struct cells *cells, const uint8_t *live)
{
    bool holds = find_loop_carried(loop, cells, live);
    for (struct loop_carried *carried = loop->carried; carried; carried = carried->next) {
        value_ref value = cells_read(cells, &carried->region);
        holds &= widen_to_hold(carried, value);
        if (holds && carried->phi && LLVMTypeOf(carried->phi) == LLVMTypeOf(phi_operand(carried, value)))
            ir_phi_add(carried->phi, phi_operand(carried, value), ir_current_block());
    }
    store_homes(loop, cells, live);
    holds &= !cells->has_side_effects || loop->cells->has_side_effects;
    loop->has_side_effects |= cells->has_side_effects;
    ir_jump(loop->header);
    return holds;
}
