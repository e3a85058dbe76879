/* The memory interface (MI) commands that move data between the batch, registers and memory, and
 * PIPE_CONTROL, whose only effect here is such a write. Drivers use them for completion flags, timestamps,
 * events, and the sizes of indirect dispatches. */
#include "vgpu/cs/private.h"

/* The general registers of MI_ATOMIC (the media driver's command descriptions). */
enum { ATOMIC_OPERAND_REGISTER = 0, ATOMIC_SECOND_OPERAND_REGISTER = 2, ATOMIC_RETURN_REGISTER = 4 };

static uint64_t register_offset(uint64_t offset, bool is_engine_relative)
{
    return offset + (is_engine_relative ? GEN_RENDER_ENGINE_REGISTERS : 0);
}

bool cs_store_data(struct cs *cs, const struct cs_command *command)
{
    struct gen_store_data_imm store = gen_unpack_store_data_imm(cs->gen->ver, command->dw);
    uint32_t dwords = 1 + store.extra_dwords, step = store.store_qword ? 2 : 1;
    const uint32_t *data = command->memory + command->dwords - dwords;
    if (dwords % step)
        return error_set(cs->error, "its length does not fit a qword");
    /* The run-ahead queue promises room for only one write. */
    if (dwords > step && cs_is_ahead(cs))
        return false;
    for (uint32_t at = 0; at < dwords; at += step) {
        uint64_t value = store.store_qword ? cs_register_qword(data + at, 0) : data[at];
        if (!cs_write(cs, store.address + at * sizeof *data, value, step * sizeof *data))
            return false;
    }
    return true;
}

/* MI_LOAD_REGISTER_IMM is a header followed by any number of pairs of register and value. Each pair is
 * unpacked as if it were a command of its own. */
bool cs_load_register_imm(struct cs *cs, const struct cs_command *command)
{
    if (command->dwords % 2 == 0)
        return error_set(cs->error, "its last register has no value");
    for (uint32_t at = 1; at < command->dwords; at += 2) {
        const uint32_t pair[] = {command->dw[0], command->memory[at], command->memory[at + 1]};
        struct gen_load_register_imm load = gen_unpack_load_register_imm(cs->gen->ver, pair);
        uint32_t mask = UINT32_MAX;
        for (unsigned kept = load.keep_bytes; kept; kept &= kept - 1)
            mask &= ~(0xffu << 8 * __builtin_ctz(kept));
        if (!cs_accept(cs, gen_check_load_register_imm(cs->gen->ver, pair)) ||
            !cs_register_write(cs, register_offset(load.reg, load.engine_relative), load.value, mask))
            return false;
    }
    return true;
}

bool cs_load_register_mem(struct cs *cs, const struct cs_command *command)
{
    struct gen_load_register_mem load = gen_unpack_load_register_mem(cs->gen->ver, command->dw);
    const uint32_t *value = cs_read(cs, load.address, sizeof *value, "the source");
    return value &&
           cs_register_write(cs, register_offset(load.reg, load.engine_relative), *value, UINT32_MAX);
}

bool cs_load_register_reg(struct cs *cs, const struct cs_command *command)
{
    struct gen_load_register_reg load = gen_unpack_load_register_reg(cs->gen->ver, command->dw);
    uint32_t value;
    return cs_register_read(cs, register_offset(load.source, load.source_relative), &value) &&
           cs_register_write(cs, register_offset(load.destination, load.destination_relative), value,
                             UINT32_MAX);
}

bool cs_store_register(struct cs *cs, const struct cs_command *command)
{
    struct gen_store_register_mem store = gen_unpack_store_register_mem(cs->gen->ver, command->dw);
    if (store.predicated && !cs->state->registers.PREDICATE_RESULT[0])
        return true;
    return cs_register_store(cs, register_offset(store.reg, store.engine_relative), store.address);
}

bool cs_copy_memory(struct cs *cs, const struct cs_command *command)
{
    struct gen_copy_mem_mem copy = gen_unpack_copy_mem_mem(cs->gen->ver, command->dw);
    const uint32_t *value = cs_read(cs, copy.source, sizeof *value, "the source");
    return value && cs_write(cs, copy.destination, *value, sizeof *value);
}

struct atomic_change {
    enum gen_mi_atomic_operation operation;
    unsigned bits;
    uint64_t operands[2];
};

/* Bits of the result above `bits` are dropped when it is stored. */
static uint64_t apply_atomic(uint64_t old, const void *how)
{
    const struct atomic_change *change = how;
    uint64_t operand = change->operands[0], sign = 1ull << (change->bits - 1);
    bool is_signed_less = (old ^ sign) < (operand ^ sign);
    switch (change->operation) {
    case GEN_MI_ATOMIC_AND: return old & operand;
    case GEN_MI_ATOMIC_OR: return old | operand;
    case GEN_MI_ATOMIC_XOR: return old ^ operand;
    case GEN_MI_ATOMIC_MOVE: return operand;
    case GEN_MI_ATOMIC_INCREMENT: return old + 1;
    case GEN_MI_ATOMIC_ADD: return old + operand;
    case GEN_MI_ATOMIC_SUBTRACT: return old - operand;
    case GEN_MI_ATOMIC_REVERSE_SUBTRACT: return operand - old;
    case GEN_MI_ATOMIC_SIGNED_MAX: return is_signed_less ? operand : old;
    case GEN_MI_ATOMIC_SIGNED_MIN: return is_signed_less ? old : operand;
    case GEN_MI_ATOMIC_UNSIGNED_MAX: return MAX(old, operand);
    case GEN_MI_ATOMIC_UNSIGNED_MIN: return MIN(old, operand);
    case GEN_MI_ATOMIC_COMPARE_WRITE: return old == operand ? change->operands[1] : old;
    default: return old - 1;
    }
}

static bool check_atomic(struct cs *cs, const struct gen_mi_atomic *atomic)
{
    enum { QWORD = 1, MAX_INLINE_DWORDS = 8 };
    if (!atomic->operation || atomic->operation > GEN_MI_ATOMIC_PREDECREMENT)
        return cs_refuse_value(cs, MI_ATOMIC, operation, atomic->operation);
    if (atomic->size > QWORD)
        return cs_refuse_value(cs, MI_ATOMIC, size, atomic->size);
    if (atomic->opcode_size != atomic->size)
        return error_set(cs->error, "its opcode is for another size than its data");
    /* Drivers send either the two operands of this size, or room for the largest ones. */
    bool fits = atomic->is_inline
                    ? atomic->extra_dwords >= 2u << atomic->size && atomic->extra_dwords <= MAX_INLINE_DWORDS
                    : !atomic->extra_dwords;
    return fits || error_set(cs->error, "its length does not fit its operands");
}

/* MI_ATOMIC has the operations of the data port's atomic messages. */
bool cs_atomic(struct cs *cs, const struct cs_command *command)
{
    struct gen_mi_atomic atomic = gen_unpack_mi_atomic(cs->gen->ver, command->dw);
    if (!check_atomic(cs, &atomic))
        return false;
    uint32_t *general = cs->state->registers.GENERAL;
    const uint32_t *inline_data = command->dw + command->dwords - atomic.extra_dwords;
    size_t dwords = (size_t)1 << atomic.size;
    struct atomic_change change = {atomic.operation, 32 << atomic.size};
    for (size_t i = 0; i < dwords; i++) {
        uint64_t first =
            atomic.is_inline ? inline_data[2 * i] : general[(size_t)2 * ATOMIC_OPERAND_REGISTER + i];
        uint64_t second = atomic.is_inline ? inline_data[2 * i + 1]
                                           : general[(size_t)2 * ATOMIC_SECOND_OPERAND_REGISTER + i];
        change.operands[0] |= first << 32 * i;
        change.operands[1] |= second << 32 * i;
    }

    uint64_t old;
    if (!cs_modify(cs, atomic.address, change.bits / 8, apply_atomic, &change, &old))
        return false;
    uint64_t returned = atomic.operation == GEN_MI_ATOMIC_PREDECREMENT ? old - 1 : old;
    for (size_t i = 0; atomic.returns && i < dwords; i++)
        general[(size_t)2 * ATOMIC_RETURN_REGISTER + i] = (uint32_t)(returned >> 32 * i);
    return true;
}

/* PIPE_CONTROL stalls, flushes and invalidates caches, and then performs its post-sync operation: a write of
 * a constant or a timestamp, which tells the host that the earlier work is done. Here commands take effect in
 * order and there are no caches, so only that write is left to do. flush_rules.c checks the other bits. */
bool cs_pipe_control(struct cs *cs, const struct cs_command *command)
{
    struct gen_pipe_control control = gen_unpack_pipe_control(cs->gen->ver, command->dw);
    cs->has_unsynced_dispatch = false;
    if (control.post_sync_to_register && control.post_sync != GEN_POST_SYNC_NONE)
        return error_set(cs->error, "it writes both a register and memory");
    if (control.post_sync_to_register)
        return cs_register_write(cs, control.address, (uint32_t)control.data, UINT32_MAX);
    if (control.post_sync == GEN_POST_SYNC_NONE)
        return true;
    /* The hardware would drop the write (Skylake PRM, volume 6, "User Mode Privileged Commands"). */
    if (control.global_gtt || control.store_data_index)
        return error_set(cs->error, "only the kernel driver may use the global address space");
    if (control.post_sync == GEN_POST_SYNC_DEPTH_COUNT)
        return cs_refuse_value(cs, PIPE_CONTROL, post_sync, control.post_sync);
    /* The batch runs to its end for the sake of further findings, but must not say that it succeeded. */
    if (cs_fails_for_findings(cs))
        return true;
    return control.post_sync == GEN_POST_SYNC_DATA ? cs_write(cs, control.address, control.data, 8)
                                                   : cs_write_timestamp(cs, control.address, 0, 8);
}
