/* The commands that steer the streamer, and those that reach registers and memory. */
#include "vgpu/cs/private.h"

enum { REG_CONTEXT_TIMESTAMP = 0x23a8, RENDER_ENGINE_REGISTERS = 0x2000 };

/* They tune caches, preemption and the watchdog, and change no result. */
static const uint32_t known_registers[] = {
    GEN_REG_L3_CONTROL,
    GEN_REG_L3_ALLOCATION,
    0xb138,
    GEN_REG_CS_CHICKEN1,
    0x2248,
    0x2178,
    0x217c,
    0xe404,
    0xe48c,
    0xe5f4,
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

bool cs_batch_end(struct cs *cs, const struct cs_command *command)
{
    cs->has_ended = !cs->in_second_level;
    cs->in_second_level = false;
    cs->next = cs->return_address;
    return true;
}

bool cs_batch_start(struct cs *cs, const struct cs_command *command)
{
    struct gen_batch_start start = gen_unpack_batch_start(cs->gen->ver, command->dw);
    if (start.predicated)
        return fail_predicated(cs);
    if (!start.ppgtt)
        return fail_global_gtt(cs);
    /* Within a second-level batch, another one is a jump. */
    if (start.second_level && !cs->in_second_level) {
        cs->in_second_level = true;
        cs->return_address = cs->next;
    }
    cs->next = start.address;
    return true;
}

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
    cs->in_second_level &= end.end_current_level;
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
    return cs_write(cs, store.address, store.data | (uint64_t)command->dw[command->dwords - 1] << 32, 8);
}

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

/* Commands take effect in order and there are no caches, so only the write is left to do. */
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
