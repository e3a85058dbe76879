/* The memory interface (MI) commands, which steer the streamer and reach registers and memory, and
 * PIPE_CONTROL.
 *
 * A user's batch is non-privileged. The hardware drops a command of such a batch that uses the global GTT,
 * which is the kernel driver's address space, or that writes a privileged register (Skylake PRM, volume 6,
 * "User Mode Privileged Commands"). Here the former is always an error, and the latter is one in a strict
 * batch. */
#include "vgpu/cs/private.h"

/* The base of the render engine's registers, for commands that give an offset relative to their engine. */
enum { RENDER_ENGINE_REGISTERS = 0x2000 };

/* Register offsets. "The OpenCL driver" is Intel's compute-runtime; its Gen8 to Gen11 files are of 2022. */
enum {
    REG_WATCHDOG_CONTROL = 0x2178,   /* the media driver's mhw_mmio_g11.h */
    REG_WATCHDOG_THRESHOLD = 0x217c, /* the same */
    REG_GEN8_PREEMPTION = 0x2248,    /* the OpenCL driver's preemption_gen8.cpp */
    REG_CONTEXT_TIMESTAMP = 0x23a8,  /* the OpenCL driver's register_offsets.h */
    REG_GEN12_TC_CONTROL = 0xb138,   /* TCCNTLREG in the media driver's mhw_mmio_g12.h */
    REG_TD_CTL2 = 0xe404,            /* thread arbitration on Gen9: the OpenCL driver's gen9/reg_configs.h */
    REG_ROW_CHICKEN4 = 0xe48c,       /* thread arbitration later: its reg_configs_common.h */
    REG_GEN11_HDC_MODE = 0xe5f4,     /* data port coherency: its gen11/reg_configs.h */
};

/* The registers that libcmrt and Intel's drivers write. They tune caches, preemption, thread arbitration and
 * the hardware's watchdog, so their values are stored but change no result.
 *
 * This is one list for all generations, not the hardware's whitelist. That is the table "User Mode
 * Non-Privileged Registers" (Skylake PRM, volume 6), which has L3_CONTROL and TD_CTL2, plus what i915 adds,
 * such as CS_CHICKEN1 (gen9_whitelist_build() in gt/intel_workarounds.c). */
static const uint32_t known_registers[] = {
    GEN_REG_L3_CONTROL,  GEN_REG_L3_ALLOCATION, REG_GEN12_TC_CONTROL,   GEN_REG_CS_CHICKEN1,
    REG_GEN8_PREEMPTION, REG_WATCHDOG_CONTROL,  REG_WATCHDOG_THRESHOLD, REG_TD_CTL2,
    REG_ROW_CHICKEN4,    REG_GEN11_HDC_MODE,
};
_Static_assert(ARRAY_SIZE(known_registers) <= CS_REGISTER_COUNT, "");

static uint32_t *find_register(const struct cs *cs, uint64_t offset)
{
    for (size_t i = 0; i < ARRAY_SIZE(known_registers); i++)
        if (known_registers[i] == offset)
            return &cs->state->registers[i];
    return NULL;
}

uint32_t cs_register(const struct cs *cs, uint32_t offset)
{
    const uint32_t *value = find_register(cs, offset);
    return value ? *value : 0;
}

static bool fail_global_gtt(struct cs *cs)
{
    return error_set(cs->error, "only the kernel driver may use the global address space");
}

static bool fail_predicated(struct cs *cs)
{
    return error_set(cs->error, "predication is not implemented");
}

/* MI_BATCH_BUFFER_END returns from a second-level batch, and ends a first-level one. */
bool cs_batch_end(struct cs *cs, const struct cs_command *command)
{
    cs->has_ended = !cs->in_second_level;
    cs->in_second_level = false;
    cs->next = cs->return_address;
    return true;
}

/* MI_BATCH_BUFFER_START is a jump, or with `second_level` a call. */
bool cs_batch_start(struct cs *cs, const struct cs_command *command)
{
    struct gen_batch_start start = gen_unpack_batch_start(cs->gen->ver, command->dw);
    if (start.predicated)
        return fail_predicated(cs);
    if (!start.ppgtt)
        return fail_global_gtt(cs);
    /* The hardware has one return address and no stack, so within a second-level batch another call is a jump
     * (the media driver's command descriptions, SECOND_LEVEL_BATCH_BUFFER). */
    if (start.second_level && !cs->in_second_level) {
        cs->in_second_level = true;
        cs->return_address = cs->next;
    }
    cs->next = start.address;
    return true;
}

/* MI_CONDITIONAL_BATCH_BUFFER_END compares a dword in memory with one in the command. The batch goes on if
 * the comparison holds. Otherwise all levels end, or only the current one if the command says so (the media
 * driver's command descriptions for Gen12, COMPARE_OPERATION and END_CURRENT_BATCH_BUFFER_LEVEL). */
bool cs_conditional_end(struct cs *cs, const struct cs_command *command)
{
    struct gen_conditional_end end = gen_unpack_conditional_end(cs->gen->ver, command->dw);
    if (end.global_gtt)
        return fail_global_gtt(cs);
    if (!end.compare_enable)
        return true;
    const uint32_t *memory = cs_read(cs, end.address, end.masked ? 8 : 4, "the value to compare");
    if (!memory)
        return false;
    if (end.compare > GEN_COMPARE_NOT_EQUAL)
        return error_set(cs->error, "comparison %u is reserved", end.compare);
    if (cs_only_compiles(cs))
        return true;

    uint32_t value = end.masked ? memory[0] & memory[1] : memory[0];
    const bool holds[] = {
        [GEN_COMPARE_GREATER] = (value > end.value), [GEN_COMPARE_GREATER_EQUAL] = (value >= end.value),
        [GEN_COMPARE_LESS] = (value < end.value),    [GEN_COMPARE_LESS_EQUAL] = (value <= end.value),
        [GEN_COMPARE_EQUAL] = (value == end.value),  [GEN_COMPARE_NOT_EQUAL] = (value != end.value),
    };
    if (holds[end.compare])
        return true;
    if (!end.end_current_level)
        cs->in_second_level = false;
    return cs_batch_end(cs, command);
}

bool cs_store_data(struct cs *cs, const struct cs_command *command)
{
    struct gen_store_data_imm store = gen_unpack_store_data_imm(cs->gen->ver, command->dw);
    if (store.global_gtt)
        return fail_global_gtt(cs);
    if (store.extra_dwords > 1 || store.store_qword > store.extra_dwords)
        return error_set(cs->error, "its length does not fit a %s", store.store_qword ? "qword" : "dword");
    if (!store.store_qword)
        return cs_write(cs, store.address, store.data, 4);
    uint64_t high_dword = command->dw[command->dwords - 1];
    return cs_write(cs, store.address, store.data | high_dword << 32, 8);
}

/* MI_LOAD_REGISTER_IMM is a header followed by any number of pairs of register and value. Each pair is
 * unpacked as if it were a command of its own. */
bool cs_load_register(struct cs *cs, const struct cs_command *command)
{
    if (command->dwords % 2 == 0)
        return error_set(cs->error, "its last register has no value");
    for (uint32_t at = 1; at < command->dwords; at += 2) {
        const uint32_t pair[] = {command->dw[0], command->memory[at], command->memory[at + 1]};
        struct gen_load_register_imm load = gen_unpack_load_register_imm(cs->gen->ver, pair);
        uint64_t offset = load.reg + (load.engine_relative ? RENDER_ENGINE_REGISTERS : 0);
        uint32_t *value = find_register(cs, offset);
        if (value)
            *value = load.value;
        else if (cs_is_strict(cs))
            return error_set(cs->error,
                             "register 0x%x is privileged or unknown, so the write would be dropped",
                             (unsigned)offset);
    }
    return true;
}

bool cs_store_register(struct cs *cs, const struct cs_command *command)
{
    struct gen_store_register_mem store = gen_unpack_store_register_mem(cs->gen->ver, command->dw);
    if (store.predicated)
        return fail_predicated(cs);
    if (store.global_gtt)
        return fail_global_gtt(cs);
    uint64_t offset = store.reg + (store.engine_relative ? RENDER_ENGINE_REGISTERS : 0);
    if (offset == GEN_REG_TIMESTAMP || offset == REG_CONTEXT_TIMESTAMP)
        return cs_write_timestamp(cs, store.address, 0, 4);
    if (offset == GEN_REG_TIMESTAMP + 4)
        return cs_write_timestamp(cs, store.address, 32, 4);
    const uint32_t *value = find_register(cs, offset);
    return value ? cs_write(cs, store.address, *value, 4)
                 : error_set(cs->error, "register 0x%x is not implemented", (unsigned)offset);
}

/* PIPE_CONTROL stalls, flushes and invalidates caches, and then performs its post-sync operation: a write of
 * a constant or a timestamp, which tells the host that the earlier work is done. Here commands take effect in
 * order and there are no caches, so only that write is left to do. flush_rules.c checks the other bits. */
bool cs_pipe_control(struct cs *cs, const struct cs_command *command)
{
    struct gen_pipe_control control = gen_unpack_pipe_control(cs->gen->ver, command->dw);
    if (control.post_sync == GEN_POST_SYNC_NONE)
        return true;
    if (control.global_gtt || control.store_data_index)
        return fail_global_gtt(cs);
    if (control.post_sync_to_register || control.post_sync == GEN_POST_SYNC_DEPTH_COUNT)
        return error_set(cs->error, "writing a register or the depth count is not implemented");
    return control.post_sync == GEN_POST_SYNC_DATA ? cs_write(cs, control.address, control.data, 8)
                                                   : cs_write_timestamp(cs, control.address, 0, 8);
}
