/* Register-indirect operands, such as r[a0.2, 16], whose place in the GRF comes from the address register.
 *
 * SSA values cannot be indexed at run time. So the cells that the addresses can reach, going by their range,
 * are spilled to the registers' home in memory, and the access becomes a load, store, gather or scatter
 * there. After a write, those cells are only in memory until something reloads them. The interpreter's
 * element_address() and operand_check() define the addresses and the fault. */
#include "compiler/jit/lower/operand.h"
#include "compiler/jit/target/target.h"
#include "compiler/jit/values/affine.h"
#include "compiler/jit/values/integer.h"

/* As in the interpreter's movi_address(). `words` has each lane's word of a0. */
static value_ref movi_addresses(struct translation *t, const struct eu_operand *operand, value_ref words)
{
    struct region first_word = region_packed(EU_ADDRESS + 2 * operand->address_index, 1, 2);
    value_ref first = value_wrap(registers_read(t, &first_word, false), 16, false);
    value_ref reg = int_add(int_and(first, value_constant(-EU_REG_BYTES), ALL_BITS),
                            value_constant(operand->offset & -EU_REG_BYTES), ALL_BITS);
    value_ref element = int_and(int_add(words, value_constant(operand->offset), ALL_BITS),
                                value_constant(EU_REG_BYTES - eu_type_bytes(operand->type)), ALL_BITS);
    return int_add(reg, element, ALL_BITS);
}

value_ref indirect_addresses(struct translation *t, const struct eu_operand *operand, unsigned lanes)
{
    struct region words = {.lanes = (uint16_t)lanes, .size = 2};
    int64_t distances[EU_MAX_LANES] = {0};
    for (unsigned lane = 0; lane < lanes; lane++) {
        unsigned word = operand->address_index + (operand->address_per_row ? lane / operand->width : 0);
        words.at[lane] = (uint16_t)(EU_ADDRESS + 2 * word);
        distances[lane] = operand->offset + (int)eu_lane_offset(operand, lane);
    }
    /* Speculation is tuned to positions in a frame. On register indexes its assumptions would often fail. */
    ir.late_deopt_exit = NULL;
    value_ref addresses = value_wrap(registers_read(t, &words, false), 16, false);
    if (operand->within_register)
        return movi_addresses(t, operand, addresses);
    return int_add(addresses, value_constants(distances, lanes), ALL_BITS);
}

/* The addresses at which an element of this size lies wholly in the GRF. */
static struct range valid_addresses(unsigned size)
{
    return (struct range){0, EU_GRF_BYTES - size};
}

bool indirect_region(value_ref addresses, unsigned lanes, unsigned size, struct region *region)
{
    *region = (struct region){.lanes = (uint16_t)lanes, .size = (uint16_t)size};
    for (unsigned lane = 0; lane < lanes; lane++) {
        uint64_t address;
        if (!value_known_lane(addresses, lane, &address) || address > EU_GRF_BYTES - size)
            return false;
        region->at[lane] = (uint16_t)address;
    }
    return true;
}

struct region indirect_spill_reachable(struct translation *t, value_ref addresses, unsigned size)
{
    unsigned first = (unsigned)CLAMP(addresses->range.low, 0, valid_addresses(size).high);
    unsigned end = (unsigned)CLAMP(addresses->range.high, first, valid_addresses(size).high) + size;
    cells_store(t->cells, first, end - first);
    return region_packed(first, 1, end - first);
}

/* Faults if an enabled lane's address is outside the GRF. Returns the boolean of the lanes that are inside,
 * which is the constant 1 if all must be by then. */
static value_ref check_addresses(struct translation *t, value_ref addresses, unsigned size, value_ref enabled)
{
    if (range_within(addresses->range, valid_addresses(size)))
        return value_constant(1);
    ir_ref all = value_ir(addresses, 32, 1);
    value_ref is_inside = bool_from(ir_compare_imm(LLVMIntULE, all, valid_addresses(size).high));
    value_ref failing = bool_and(enabled, bool_not(is_inside));
    ir_ref mask = value_ir(mask_from_bool(failing, failing->lanes), 32, 1);
    /* The fault reports the address of the first lane that fails. */
    ir_ref reported = all;
    if (addresses->lanes > 1) {
        ir_ref first_failing = ir_intrinsic("cttz", mask, ir_int(1, 0));
        ir_ref lane = ir_binary_imm(LLVMAnd, first_failing, addresses->lanes - 1);
        reported = LLVMBuildExtractElement(ir.builder, all, lane, "");
    }
    fault_if(t, bool_from(ir_compare_imm(LLVMIntNE, mask, 0)), EU_FAULT_INDIRECT,
             value_from_bits(reported, true));
    return value_is(enabled, 1) ? enabled : is_inside;
}

/* Whether the lanes' elements are known to be consecutive, so that one vector access moves all. */
static bool is_packed(value_ref addresses, unsigned size)
{
    if (!addresses->base)
        return false;
    for (unsigned lane = 0; lane < addresses->lanes; lane++)
        if (addresses->offsets[lane] != lane * size)
            return false;
    return true;
}

static value_ref read_from_home(struct translation *t, value_ref addresses, struct source source)
{
    unsigned size = eu_type_bytes(source.operand->type);
    struct region reach = indirect_spill_reachable(t, addresses, size);
    registers_record_read(t, &reach, false);
    value_ref is_inside = check_addresses(t, addresses, size, enabled_lanes(t, source.enable, source.lanes));
    ir_ref memory = t->cells->memory;
    if (value_is(is_inside, 1) && is_packed(addresses, size))
        return value_from_bits(ir_load(ir_int_type(8 * size, addresses->lanes),
                                       ir_offset(memory, value_ir(addresses->base, 32, 1)), 1),
                               false);
    /* A disabled lane may have any address. One that is outside loads from a safe place, and reads 0. */
    value_ref safe = value_select(is_inside, addresses, value_constant(reach.at[0]), 32);
    value_ref loaded =
        value_from_bits(target->gather(8 * size, ir_offset(memory, value_ir(safe, 32, 1)), NULL, 1), false);
    return value_select(is_inside, loaded, value_constant(0), 8 * size);
}

/* Where the variable starts that a sub-group shuffle reads. Its index is often unbounded, but the code adds
 * it to the variable's address, as a constant, just before. */
static int64_t likely_start(const struct translation *t, value_ref addresses,
                            const struct eu_operand *operand)
{
    const struct eu_inst *first = &t->cfg.program->insts[t->cfg.blocks[t->block].first];
    for (const struct eu_inst *inst = t->inst; inst-- > first;)
        if (inst->dst.file == EU_FILE_DIRECT && inst->dst.offset == EU_ADDRESS + 2 * operand->address_index)
            return inst->op == EU_OP_ADD && inst->src[1].file == EU_FILE_IMMEDIATE
                       ? (uint16_t)inst->src[1].immediate + operand->offset
                       : (int64_t)addresses->range.low;
    return (int64_t)addresses->range.low;
}

/* The elements from `start` on that hold lanes of vectors, as far as the addresses reach. It has no lanes if
 * there are too few to be a sub-group's variable. */
static struct region likely_table(const struct cells *cells, int64_t start, value_ref addresses,
                                  unsigned size)
{
    unsigned lanes = 0;
    for (unsigned more = 8; more <= EU_MAX_LANES && start >= 0 && start + more * size <= EU_GRF_BYTES;
         more *= 2) {
        value_ref next = cells->at[start + lanes * size].value;
        if (!next || next->lanes == 1 || LLVMIsConstant(next->ref) ||
            start + lanes * size > addresses->range.high)
            break;
        lanes = more;
    }
    return region_packed((unsigned)start, lanes, size);
}

/* Under a lane split, spilling a variable takes its lanes from all CUDA threads. So this reads the table that
 * the addresses probably lie in by a permutation, and spills only if they do not. */
static value_ref read_by_permutation(struct translation *t, value_ref addresses, struct source source,
                                     const struct region *table)
{
    ir_ref distances = ir_binary_imm(LLVMSub, value_ir(addresses, 32, 1), table->at[0]);
    ir_ref stray = ir_binary_imm(LLVMAnd, distances, ~(wide_int)((table->lanes - 1) * table->size));
    value_ref misses = bool_and(enabled_lanes(t, source.enable, source.lanes),
                                bool_from(ir_compare_imm(LLVMIntNE, stray, 0)));
    ir_ref elements = value_ir(registers_read(t, table, false), 8 * table->size, table->lanes);
    ir_ref found = target->permute(elements, ir_binary_imm(LLVMUDiv, distances, table->size));
    translation_note_cross_lane(t);
    struct range held = {table->at[0], table->at[table->lanes - 1]};
    if (range_within(addresses->range, held) && ir_known_alignment(distances) >= table->size)
        return value_from_bits(found, false);

    LLVMBasicBlockRef elsewhere = ir_new_block(), both = ir_new_block();
    ir_expect(
        value_ir(int_compare(LLVMIntEQ, mask_from_bool(misses, misses->lanes), value_constant(0)), 1, 1),
        elsewhere);
    LLVMBasicBlockRef inside = ir_current_block();
    ir_jump(both);
    /* What that path spills, the other has not. */
    struct cells *cells = t->cells;
    path_resume(t, (struct edge){cells_copy(cells), elsewhere});
    ir_ref loaded = value_ir(read_from_home(t, addresses, source), 8 * table->size, ir_lanes(found));
    elsewhere = ir_current_block();
    ir_jump(both);
    cells_destroy(t->cells);
    path_resume(t, (struct edge){cells, both});
    ir_ref phi = ir_phi(LLVMTypeOf(found));
    ir_phi_add(phi, found, inside);
    ir_phi_add(phi, loaded, elsewhere);
    return value_from_bits(phi, false);
}

value_ref indirect_read(struct translation *t, value_ref addresses, struct source source)
{
    struct region table = {0};
    if (ir.lane_split > 1)
        table = likely_table(t->cells, likely_start(t, addresses, source.operand), addresses,
                             eu_type_bytes(source.operand->type));
    return table.lanes ? read_by_permutation(t, addresses, source, &table)
                       : read_from_home(t, addresses, source);
}

static value_ref lane_of(value_ref value, unsigned lane)
{
    value = value_as_integer(value);
    if (value->base)
        return affine_shuffle(value, (uint8_t[]){(uint8_t)lane}, 1);
    return value_new(ir_lane(value->ref, lane), value->range);
}

void indirect_write(struct translation *t, value_ref addresses, unsigned size, value_ref bits,
                    struct enable enable)
{
    unsigned lanes = t->inst->lanes;
    struct region reach = indirect_spill_reachable(t, addresses, size);
    value_ref enabled, possible = mask_from_bool(enable.predicate, lanes);
    /* Compilers write an element of a private array with one instruction for each lane, under a constant
     * predicate. That is a scalar store, and needs no scatter. */
    if (value_is_constant(possible) && __builtin_popcount((uint32_t)possible->range.low) == 1) {
        unsigned lane = __builtin_ctz((uint32_t)possible->range.low);
        value_ref mask = enable.masked ? int_and(lanes_enabled_mask(t), possible, 32) : possible;
        enabled = int_compare(LLVMIntNE, mask, value_constant(0));
        addresses = lane_of(addresses, lane);
        bits = lane_of(bits, lane);
        lanes = 1;
    } else {
        enabled = enabled_lanes(t, enable, lanes);
    }
    check_addresses(t, addresses, size, enabled);
    translation_note_cross_lane(t);
    t->writes_indirectly = true;
    ir_ref memory = t->cells->memory, data = value_ir(bits, 8 * size, lanes);
    if (value_is(enabled, 1) && is_packed(addresses, size)) {
        ir_store(data, ir_offset(memory, value_ir(addresses->base, 32, 1)), 1);
    } else if (lanes == 1) {
        /* A disabled lane stores to a dummy slot, which saves a branch. */
        ir_ref dummy = ir_scratch();
        ir_ref pointer = ir_offset(memory, value_ir(addresses, 32, 1));
        ir_store(data, ir_select(value_ir(enabled, 1, 1), pointer, dummy), 1);
    } else {
        ir_ref mask = value_is(enabled, 1) ? NULL : value_ir(enabled, 1, 1);
        target->scatter(data, ir_offset(memory, value_ir(addresses, 32, lanes)), mask, 1);
    }
    cells_forget(t->cells, reach.at[0], reach.size);
    /* A thread that deoptimises restarts from its last barrier, whose spilled registers this write may have
     * changed. */
    if (t->cells->memory_is_spill_area)
        cells_note_side_effect(t->cells);
}
