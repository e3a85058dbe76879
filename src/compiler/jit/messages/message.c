/* The parts of lowering a message that do not depend on its kind; message.h shows how they fit together. The
 * layout of payloads and the meaning of addresses are those of vgpu/units/access.h, which this file follows
 * in IR. */
#include "compiler/jit/messages/message.h"

#include "compiler/jit/target/target.h"
#include "compiler/jit/values/integer.h"
#include "vgpu/units/sampler.h"

struct region message_region(const struct message *m, unsigned byte, unsigned lanes, unsigned size)
{
    const struct eu_operand *parts = m->t->inst->src;
    struct region region = region_packed(byte, lanes, size);
    for (unsigned lane = 0; lane < lanes; lane++)
        region.at[lane] +=
            region.at[lane] < m->first_bytes ? parts[0].offset : parts[1].offset - (int)m->first_bytes;
    return region;
}

struct region reply_region(const struct message *m, unsigned byte, unsigned lanes, unsigned size)
{
    return region_packed(m->t->inst->dst.offset + byte, lanes, size);
}

value_ref message_header(const struct message *m, unsigned dword)
{
    struct region region = message_region(m, 4 * dword, 1, 4);
    return m->request->has_header ? value_wrap(registers_read(m->t, &region, false), 32, false)
                                  : value_constant(0);
}

value_ref message_scale_address(const struct message *m, value_ref number)
{
    const struct unit_request *r = m->request;
    return int_and(int_scale(number, 1 << r->address_shift, 64), value_constant(-(wide_int)r->alignment), 64);
}

value_ref message_address(const struct message *m, value_ref number)
{
    value_ref address = message_scale_address(m, number);
    return m->request->space == UNIT_SPACE_LOCAL
               ? int_and(address, value_constant(UNIT_LOCAL_ADDRESS_MASK), 32)
               : address;
}

unsigned message_lanes(const struct message *m)
{
    return MIN(m->t->inst->lanes, m->request->slots);
}

struct enable message_enable(const struct message *m)
{
    struct enable enable = {.predicate = m->predicate,
                            .masked = !m->t->inst->no_mask,
                            .partial = m->t->inst->predicate != EU_PREDICATE_NONE};
    if (enable.predicate->lanes > message_lanes(m))
        enable.predicate = bool_from(ir_slice(enable.predicate->ref, 0, message_lanes(m)));
    return enable;
}

/* If the payload has an array with an element for each slot at this byte, returns the element's size. Returns
 * 0 if the data there does not belong to single lanes. */
static unsigned slot_size_at(const struct unit_request *r, unsigned byte)
{
    if (r->high_slots || r->slots < 8)
        return 0;
    switch (r->operation) {
    case UNIT_OP_GATHER:
    case UNIT_OP_SCATTER:
    case UNIT_OP_ATOMIC:
        if (byte >= r->data_reg * (unsigned)EU_REG_BYTES)
            return r->slot_bytes;
        return r->space == UNIT_SPACE_A64 ? 8 : 4; /* an address */
    case UNIT_OP_TYPED_READ:
    case UNIT_OP_TYPED_WRITE: return 4;
    case UNIT_OP_SAMPLER: return r->element_bytes == 4 ? 4 : 0;
    default: return 0;
    }
}

/* A bit for each dword of the header that the units read. Kernels leave old values in the others, which must
 * not be kept live. */
static unsigned header_dwords(const struct unit_request *r)
{
    bool has_base = r->space == UNIT_SPACE_GENERAL || r->space == UNIT_SPACE_SCRATCH;
    unsigned base = has_base ? 1 << HEADER_STATELESS_BASE : 0;
    switch (r->has_header ? r->operation : UNIT_OP_NOTHING) {
    case UNIT_OP_NOTHING: return 0;
    case UNIT_OP_BLOCK_READ:
    case UNIT_OP_BLOCK_WRITE:
        if (r->space == UNIT_SPACE_A64)
            return 0x3; /* a qword address */
        return 1 << HEADER_OFFSET | base;
    case UNIT_OP_MEDIA_READ:
    case UNIT_OP_MEDIA_WRITE: return 0x7; /* x, y and the block's size */
    default: return 0xFF;
    }
}

/* Arrays of slots are recorded as read by lane, so the instructions that fill them need no mask. Any other
 * register is read whole. */
static void record_payload(const struct message *m, bool slots_are_independent)
{
    UNIT_FOR_EACH_BIT (dword, header_dwords(m->request))
        message_header(m, dword);
    unsigned end = m->request->payload_regs * EU_REG_BYTES;
    for (unsigned byte = message_header_bytes(m->request), step; byte < end; byte += step) {
        unsigned size = slot_size_at(m->request, byte);
        bool by_lane = slots_are_independent && size >= 4 && byte + size * m->request->slots <= end;
        struct region region = by_lane ? message_region(m, byte, message_lanes(m), size)
                                       : message_region(m, byte, 1, EU_REG_BYTES);
        registers_record_read(m->t, &region, by_lane);
        step = by_lane ? size * m->request->slots : EU_REG_BYTES;
    }
}

void message_record_payload(const struct message *m)
{
    record_payload(m, true);
}

const struct unit_surface *message_surface(const struct message *m)
{
    translation_guard(m->t, JIT_GUARD_SURFACE, m->request->binding);
    return &m->t->request->bindings.surfaces[m->request->binding];
}

unsigned message_alignment(const struct message *m)
{
    struct jit_guard guard = {JIT_GUARD_ALIGNMENT, m->request->binding};
    if (m->request->space != UNIT_SPACE_SURFACE)
        return 16; /* local memory is that aligned, and the bases of stateless messages are too */
    translation_guard(m->t, guard.kind, guard.index);
    return (unsigned)jit_guard_value(&guard, NULL, &m->t->request->bindings);
}

ir_ref message_load_surface_field(const struct message *m, LLVMTypeRef type, size_t offset)
{
    return ir_load_invariant(type, thread_parameter(THREAD_BINDINGS),
                             offsetof(struct unit_bindings, surfaces) +
                                 m->request->binding * sizeof(struct unit_surface) + offset);
}

bool message_bounds(const struct message *m, struct bounds *bounds)
{
    const struct unit_request *r = m->request;
    if (r->space == UNIT_SPACE_LOCAL) {
        *bounds = (struct bounds){thread_parameter(THREAD_LOCAL_MEMORY),
                                  ir_resize(target->local_memory_bytes(), 64, false)};
        return true;
    }
    if (!unit_space_is_stateless(r->space)) {
        const struct unit_surface *surface = message_surface(m);
        *bounds = (struct bounds){surface_base(m), surface_field_of(m, size_bytes)};
        return (surface->kind == UNIT_SURFACE_BUFFER || m->t->request->setup.is_for_inspection) &&
               (surface->writable || !r->writes);
    }
    /* Stateless. A 32-bit offset counts from the general state base, plus bits 31:10 of a dword of the
     * header. */
    ir_ref origin = ir_i64(0);
    if (r->space != UNIT_SPACE_A64) {
        value_ref base = int_and(message_header(m, HEADER_STATELESS_BASE), value_constant(-1024), 32);
        ir_ref from_header = value_ir(base, 64, 1);
        origin = ir_add(bindings_field(general_base), from_header);
    }
    *bounds = (struct bounds){.bias = origin};
    return target->find_stateless_bounds(m, bounds);
}

ir_ref bounds_offset(const struct bounds *bounds, ir_ref offsets)
{
    offsets = ir_resize(offsets, 64, false);
    return bounds->bias ? ir_binary_imm(LLVMAnd, ir_add(offsets, ir_splat(bounds->bias, ir_lanes(offsets))),
                                        UNIT_ADDRESS_MASK)
                        : offsets;
}

ir_ref bounds_limit(const struct bounds *bounds, unsigned bits, unsigned bytes)
{
    ir_ref limit = ir_intrinsic("usub.sat", bounds->size, ir_i64(bytes - 1));
    return bits == 32 ? ir_resize(ir_intrinsic("umin", limit, ir_i64(UINT32_MAX)), 32, false) : limit;
}

ir_ref bounds_contain(const struct bounds *bounds, ir_ref distances, unsigned bytes)
{
    return ir_compare(ULT, distances,
                      ir_splat(bounds_limit(bounds, ir_bits(distances), bytes), ir_lanes(distances)));
}

ir_ref bounds_contain_range(const struct bounds *bounds, ir_ref offset, unsigned bytes)
{
    ir_ref holds = bounds_contain(bounds, bounds_offset(bounds, offset), bytes);
    /* A surface ends before its 32-bit offsets wrap around; a buffer object need not. */
    return bounds->bias && ir_bits(offset) == 32
               ? ir_and(holds, ir_compare_imm(LLVMIntULE, offset, UINT32_MAX - bytes))
               : holds;
}

ir_ref message_reply(const struct message *m, unsigned byte)
{
    return ir_at(m->t->message, JIT_PAYLOAD_BYTES + byte);
}

/* Stores a region at `to`. Callers pass a copy of the cells: reading can reload a spilled cell, and a value
 * that was loaded on the slow path does not dominate the code after it. */
static void copy_out(const struct message *m, struct cells *cells, const struct region *region, ir_ref to)
{
    ir_store(value_ir(cells_read(cells, region), 8 * region->size, region->lanes), to, region->size);
}

void message_call_units(const struct message *m)
{
    struct translation *t = m->t;
    LLVMBasicBlockRef late_deopt_exit = ir.late_deopt_exit;
    struct cells *cells = cells_copy(t->cells);
    /* Reading the payload for the units is no reason to speculate. */
    ir.late_deopt_exit = NULL;
    UNIT_FOR_EACH_BIT (dword, header_dwords(m->request)) {
        struct region region = message_region(m, 4 * dword, 1, 4);
        copy_out(m, cells, &region, ir_at(t->message, (uint64_t)4 * dword));
    }
    for (unsigned reg = m->request->has_header; reg < m->request->payload_regs; reg++) {
        struct region region = message_region(m, reg * EU_REG_BYTES, 8, 4);
        copy_out(m, cells, &region, ir_at(t->message, (uint64_t)reg * EU_REG_BYTES));
    }
    cells_destroy(cells);
    ir.late_deopt_exit = late_deopt_exit;

    /* This guard always holds. It tells the engine to bind the surface. */
    if (m->request->space == UNIT_SPACE_SURFACE)
        translation_guard(t, JIT_GUARD_USES_SURFACE, m->request->binding);
    target->call_units(m);
}

bool message_has_all_lanes(const struct message *m)
{
    return value_is(m->mask, low_bits(m->t->inst->lanes));
}

LLVMBasicBlockRef message_expect(const struct message *m, ir_ref condition)
{
    LLVMBasicBlockRef slow_path = ir.late_deopt_exit && message_has_all_lanes(m) ? NULL : ir_new_block();
    ir_ref all = ir_compare_imm(LLVMIntEQ, value_ir(m->mask, 32, 1), low_bits(m->t->inst->lanes));
    ir_expect(message_has_all_lanes(m) ? condition : ir_and(condition, all),
              slow_path ? slow_path : ir.late_deopt_exit);
    return slow_path;
}

bool message_piece_is_live(const struct message *m, const struct piece *piece)
{
    struct region region = reply_region(m, piece->byte, piece->lanes, piece->size);
    return registers_record_write(
               m->t, &region,
               (struct enable){.predicate = value_constant(1), .partial = !message_has_all_lanes(m)}) != NULL;
}

/* Fills the reply's buffer with the destination's old contents, which the units leave in place for disabled
 * lanes. */
static void prefill_reply(const struct message *m, const struct piece *pieces, unsigned count)
{
    struct cells *cells = cells_copy(m->t->cells);
    for (unsigned i = 0; i < count; i++) {
        struct region region = reply_region(m, pieces[i].byte, pieces[i].lanes, pieces[i].size);
        copy_out(m, cells, &region, message_reply(m, pieces[i].byte));
    }
    cells_destroy(cells);
}

static ir_ref load_piece(const struct message *m, const struct piece *piece)
{
    return ir_load(ir_int_type(8 * piece->size, piece->lanes), message_reply(m, piece->byte), piece->size);
}

static void write_piece(const struct message *m, const struct piece *piece, ir_ref value)
{
    struct region region = reply_region(m, piece->byte, piece->lanes, piece->size);
    cells_write(m->t->cells, &region, value_from_bits(value, false));
}

void message_finish(const struct message *m, LLVMBasicBlockRef slow_path, const struct piece *pieces,
                    unsigned count)
{
    if (!slow_path) {
        for (unsigned i = 0; i < count; i++)
            write_piece(m, &pieces[i], pieces[i].value);
        return;
    }
    LLVMBasicBlockRef fast_end = ir_current_block(), join = ir_new_block();
    ir_jump(join);
    ir_enter(slow_path);
    if (!message_has_all_lanes(m))
        prefill_reply(m, pieces, count);
    message_call_units(m);
    LLVMBasicBlockRef called = ir_current_block();
    /* Each phi goes into the join block, and its load of the units' reply to the end of the slow path. */
    for (unsigned i = 0; i < count; i++) {
        ir_enter(join);
        ir_ref phi = ir_phi(LLVMTypeOf(pieces[i].value));
        ir_phi_add(phi, pieces[i].value, fast_end);
        ir_enter(called);
        ir_phi_add(phi, ir_bitcast(load_piece(m, &pieces[i]), LLVMTypeOf(phi)), called);
        write_piece(m, &pieces[i], phi);
    }
    ir_enter(called);
    ir_jump(join);
    ir_enter(join);
}

/* The units may leave any part of the reply as it was, so the write is not recorded and kills no live
 * value. */
void message_lower_as_call(const struct message *m)
{
    struct piece pieces[JIT_REPLY_BYTES / EU_REG_BYTES] = {{0}};
    unsigned count = 0, regs = m->request->reply_regs;
    /* A piece has a dword for each slot, which is how the kernel will probably read it. */
    unsigned step = m->request->slots == 16 ? 2 : 1;
    for (unsigned reg = 0; reg < regs; reg += step)
        pieces[count++] =
            (struct piece){.byte = reg * EU_REG_BYTES, .lanes = 8 * MIN(step, regs - reg), .size = 4};
    record_payload(m, m->request->operation != UNIT_OP_SAMPLER ||
                          !sampler_reads_neighbours(m->request->function));
    prefill_reply(m, pieces, count);
    message_call_units(m);
    for (unsigned i = 0; i < count; i++)
        write_piece(m, &pieces[i], load_piece(m, &pieces[i]));
}
