/* Reads and writes the registers of gen/registers.h for the commands that name one by its offset. The values
 * are part of a context's state, so they last from one batch to the next.
 *
 * The hardware drops a write to a register that a user's batch may not use, in silence (Skylake PRM, volume
 * 6, "User Mode Privileged Commands"). Here it is an error. */
#include "vgpu/cs/private.h"

#include <inttypes.h>

enum register_kind { KIND_VALUE, KIND_FLAG, KIND_CLOCK, KIND_MASKED_SETTING };
#define KIND_SETTING(why) KIND_VALUE
#define KIND_MASKED(why) KIND_MASKED_SETTING

#define ROW(NAME, offset, dwords, accepted, kind) \
    {#NAME, offset, (dwords)*4, accepted, KIND_##kind, offsetof(struct cs_registers, NAME)},
static const struct register_row {
    const char *name;
    uint32_t offset, bytes, accepted;
    enum register_kind kind;
    size_t place; /* in struct cs_registers */
} rows[] = {GEN_REGISTERS(ROW)};

#define INDEX(NAME, ...) ROW_OF_##NAME,
enum { GEN_REGISTERS(INDEX) };

static const struct register_row *find(struct cs *cs, uint64_t offset)
{
    switch (offset) {
#define CASE(NAME, first, dwords, ...) \
    case first ...(first) + (dwords)*4 - 1: return &rows[ROW_OF_##NAME];
        GEN_REGISTERS(CASE)
    default:
        error_set(cs->error, "register 0x%" PRIx64 " is privileged or not implemented", offset);
        return NULL;
    }
}

static uint32_t *stored_value(struct cs *cs, const struct register_row *row, uint64_t offset)
{
    return (uint32_t *)((char *)&cs->state->registers + row->place + (offset - row->offset));
}

/* The context's clock should stand still while other contexts run. Drivers use only its differences within a
 * batch, so it is the lower half of TIMESTAMP. */
static unsigned clock_shift(const struct register_row *row, uint64_t offset)
{
    return (unsigned)(offset - row->offset) * 8;
}

bool cs_register_read(struct cs *cs, uint64_t offset, uint32_t *value)
{
    const struct register_row *row = find(cs, offset);
    if (!row)
        return false;
    if (row->kind != KIND_CLOCK) {
        *value = *stored_value(cs, row, offset);
        return true;
    }
    /* The time must include the dispatches in flight, so the command is retried after them. */
    if (cs_is_ahead(cs))
        return false;
    *value = (uint32_t)(cs_batch_timestamp(cs) >> clock_shift(row, offset));
    return true;
}

/* A clock's value can be queued behind the dispatches in flight, where reading it would have to wait. */
bool cs_register_store(struct cs *cs, uint64_t offset, uint64_t address)
{
    const struct register_row *row = find(cs, offset);
    if (!row)
        return false;
    return row->kind == KIND_CLOCK ? cs_write_timestamp(cs, address, clock_shift(row, offset), 4)
                                   : cs_write(cs, address, *stored_value(cs, row, offset), 4);
}

bool cs_register_write(struct cs *cs, uint64_t offset, uint32_t value, uint32_t mask)
{
    const struct register_row *row = find(cs, offset);
    if (!row)
        return false;
    if (row->kind == KIND_CLOCK)
        return error_set(cs->error, "register %s (0x%" PRIx64 ") cannot be written", row->name, offset);
    uint32_t refused = value & mask & ~row->accepted;
    if (refused)
        return error_set(cs->error, "it sets bit %d of register %s (0x%" PRIx64 "), which is not implemented",
                         __builtin_ctz(refused), row->name, offset);
    if (row->kind == KIND_FLAG)
        mask &= 1;
    else if (row->kind == KIND_MASKED_SETTING)
        mask &= (value & mask) >> 16;
    uint32_t *stored = stored_value(cs, row, offset);
    *stored = (*stored & ~mask) | (value & mask);
    return true;
}
