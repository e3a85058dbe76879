#include "vgpu/jit/values/merge.h"

#include "vgpu/jit/values/affine.h"
#include "vgpu/jit/values/guess.h"
#include "vgpu/jit/values/integer.h"

#include <stdlib.h>
#include <string.h>

static bool holds_element(const struct cells *cells, const bool *wanted, unsigned at, unsigned size,
                          struct cell like)
{
    for (unsigned i = 0; i < size; i++) {
        if (at + i >= cells->count || !wanted[at + i])
            return false;
        const struct cell *cell = &cells->at[at + i];
        if (cell->value != like.value || cell->lane != cells->at[at].lane || cell->byte != like.byte + i)
            return false;
    }
    return true;
}

/* The wanted cells from `first` on that one instruction seems to have written together. */
static struct region region_from(const struct cells *cells, const bool *wanted, unsigned first)
{
    struct cell like = cells->at[first];
    unsigned size = 1, best_lanes = 1, best_stride = 0;
    while (size < 8 && first % (2 * size) == 0 && holds_element(cells, wanted, first, 2 * size, like))
        size *= 2;
    unsigned end = first < CELL_FLAGS ? CELL_FLAGS : first < CELL_ACTIVE ? CELL_ACTIVE : first;
    for (unsigned stride = size; stride <= 4 * size && best_lanes == 1; stride *= 2) {
        unsigned lanes = 1;
        while (lanes < EU_MAX_LANES && first + lanes * stride < end &&
               holds_element(cells, wanted, first + lanes * stride, size, like))
            lanes++;
        best_lanes = 1u << (31 - __builtin_clz(lanes));
        best_stride = stride;
    }
    return region_strided(first, best_lanes, size, best_stride);
}

/* A register that was put together from pieces of vectors is one value from here on. Taking it piece by piece
 * would leave smaller pieces at every meeting. */
static struct region region_or_register(const struct cells *cells, const bool *wanted, unsigned first)
{
    struct region region = region_from(cells, wanted, first);
    unsigned start = first - first % EU_REG_BYTES, of_vectors = 0, covered = 0;
    if (first >= EU_GRF_BYTES)
        return region;
    for (unsigned i = start; i < start + EU_REG_BYTES; i++)
        of_vectors += wanted[i] && cells->at[i].value->lanes > 1;
    for (unsigned lane = 0; lane < region.lanes; lane++)
        covered += region.at[lane] < start + EU_REG_BYTES ? region.size : 0;
    return of_vectors > covered && cells->at[first].value->lanes > 1
               ? region_packed(start, EU_REG_BYTES / 4, 4)
               : region;
}

static void mark(bool *cells, const struct region *region, bool state)
{
    for (unsigned lane = 0; lane < region->lanes; lane++)
        memset(cells + region->at[lane], state, region->size);
}

static void drop_unneeded(struct cells *cells, const uint8_t *needed)
{
    for (unsigned i = 0; i < cells->count; i++)
        if (!needed[i])
            cells->at[i] = cell_zero();
}

/* Calls cells_store for each run of chosen cells. */
static void store_chosen(struct cells *cells, const bool *chosen)
{
    for (unsigned first = 0, end; first < cells->count; first = end + 1) {
        for (end = first; end < cells->count && chosen[end];)
            end++;
        if (end > first)
            cells_store(cells, first, end - first);
    }
}

static unsigned demand_of(const struct region *region)
{
    return cell_is_flag(region->at[0]) ? 1 : 8 * region->size;
}

static bool same_value(value_ref a, value_ref b, const struct region *region)
{
    if (value_is_constant(a) && value_is_constant(b))
        return !((a->range.low ^ b->range.low) & low_bits(8 * region->size));
    return a->ref == b->ref && a->nan == b->nan && (a->range.low < 0) == (b->range.low < 0);
}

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
        struct region region = region_or_register(cells, differs, first);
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
        same &= same_value(values[0], values[i], region);
    }
    bool is_constant = same && LLVMIsConstant(values[0]->ref);
    cells_write(merged, region, is_constant ? values[0] : join_values(meeting, values, demand_of(region)));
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
        mark(differs, &region, false);
        merge_region(meeting, &region, merged);
    }
    for (unsigned i = 0; i < meeting->count; i++) {
        ir_enter(meeting->edges[i]->from);
        store_chosen(meeting->edges[i]->cells, in_memory);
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
    drop_unneeded(merged, needed);
    return merged;
}

enum cell_home { HOME_VALUE, HOME_BOTH, HOME_MEMORY };

struct carried {
    struct region region;
    struct value form; /* a scalar, an affine value or a vector */
    ir_ref phi;
    struct carried *next;
};

static struct value widest_form(const struct region *region, unsigned lanes, bool is_signed)
{
    unsigned demand = demand_of(region);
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
    if (!form->is_float && value->is_float && value->bits == demand_of(&carried->region)) {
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
    if (value->base && value->bits == demand_of(region)) {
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
    store_chosen(cells, chosen);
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

/* Finds the cells that differ from what the loop's start has, or are better kept in memory. */
static bool learn_changes(struct loop *loop, struct cells *cells, const uint8_t *needed)
{
    bool *changed = compiler_alloc(cells->count, 2), *is_carried = changed + cells->count, holds = true;
    for (struct carried *carried = loop->carried; carried; carried = carried->next)
        mark(is_carried, &carried->region, true);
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
        struct region region = region_or_register(cells, changed, i);
        mark(changed, &region, false);
        value_ref now = cells_read(cells, &region), then = cells_read(loop->cells, &region);
        if (!LLVMIsConstant(now->ref) || !same_value(now, then, &region)) {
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

/* Whether the value is there again when the thread's function is entered anew. What is cheap to compute from
 * the payload is made so. */
static bool survives(value_ref value)
{
    if (!value || LLVMIsConstant(value->ref) || value->from_payload)
        return value != NULL;
    return (value->lanes == 1 || (value->base && hoist(value->base->ref))) && hoist(value->ref);
}

void cells_park(struct cells *cells, const uint8_t *needed, bool *stored)
{
    for (unsigned i = 0; i < cells->count; i++)
        stored[i] |= needed[i] && !survives(cells->at[i].value);
    store_chosen(cells, stored);
}

/* A scalar or an affine value comes back from its first lane. */
static value_ref reload(const struct cells *cells, const struct region *region, value_ref was)
{
    unsigned bits = 8 * region->size;
    if (was->is_float || (was->lanes > 1 && (!was->base || bits != was->bits)))
        return was->lanes > 1
                   ? NULL
                   : value_from_bits(ir_load(LLVMIntType(bits), ir_at(cells->memory, region->at[0]), 1),
                                     false);
    value_ref first =
        value_result(ir_load(LLVMIntType(bits), ir_at(cells->memory, region->at[0]), 1), was->range);
    if (!was->base)
        return first;
    ir_ref base = ir_with(LLVMSub, value_ir(first, bits, 1), was->offsets[0]);
    return affine_rebase(was, value_result(base, was->base->range), bits, was->range);
}

void cells_resume(struct cells *cells, const uint8_t *needed, LLVMBasicBlockRef parked_in)
{
    LLVMBasicBlockRef here = ir_here();
    bool *lost = compiler_alloc(cells->count, sizeof *lost);
    drop_unneeded(cells, needed);
    for (unsigned i = 0; i < cells->count; i++) {
        lost[i] = cells->at[i].value && !survives(cells->at[i].value);
        cells->at[i].stored = !survives(cells->at[i].value);
    }
    for (unsigned i = 0; i < cells->count; i++) {
        if (!lost[i])
            continue;
        struct region region = region_from(cells, lost, i);
        mark(lost, &region, false);
        /* Only its form is wanted, and the code that reads it belongs where the old value is. */
        ir_enter(parked_in);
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
    cells->committed = false;
    free(lost);
}
