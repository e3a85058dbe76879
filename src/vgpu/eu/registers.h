/* A hardware thread's registers, laid out as one array of bytes: the general register file (GRF) first, then
 * the architecture registers (ARF). Every direct operand is thus an offset into the array. The layout is
 * ours; the hardware has no such address space. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    EU_REG_BYTES = 32,
    EU_GRF_COUNT = 128,
    EU_GRF_BYTES = EU_GRF_COUNT * EU_REG_BYTES,
    EU_MAX_LANES = 32,

    EU_ACC = EU_GRF_BYTES,                       /* acc0 and acc1, as floats */
    EU_MME = EU_ACC + 2 * EU_REG_BYTES,          /* the eight registers of the math macros */
    EU_ACC_CHANNELS = EU_MME + 8 * EU_REG_BYTES, /* acc0 and acc1, as integers: see accumulator.h */
    EU_ACC_CHANNEL_BYTES = 8,
    EU_ADDRESS = EU_ACC_CHANNELS + 2 * 16 * EU_ACC_CHANNEL_BYTES, /* a0: 16 words */
    EU_FLAGS = EU_ADDRESS + EU_REG_BYTES,                         /* f0, f1: 4 bytes each */
    EU_CONTROL = EU_FLAGS + EU_REG_BYTES,                         /* cr0 */
    EU_STATE = EU_CONTROL + EU_REG_BYTES,                         /* sr0 and sr1 */
    EU_DISPATCH_MASK = EU_STATE + 2 * 4,                          /* sr0.2 */
    /* From here to EU_MISC the registers are read-only, and writes are dropped. */
    EU_NOTIFICATIONS = EU_STATE + EU_REG_BYTES, /* n0, and after it tdr0 */
    EU_CLOCK = EU_NOTIFICATIONS + EU_REG_BYTES, /* tm0 */
    EU_MISC = EU_CLOCK + EU_REG_BYTES,          /* sp, dbg0 and msg0 to msg7 */
    EU_REGISTER_BYTES = EU_MISC + 2 * EU_REG_BYTES,
};

/* The floating-point modes in cr0.0 (BRW_CR0_* in Mesa's compiler/brw_eu_defines.h). */
enum {
    EU_CR0_ROUNDING_SHIFT = 4,
    EU_CR0_KEEP_DF_DENORMALS = 1 << 6,
    EU_CR0_KEEP_F_DENORMALS = 1 << 7,
    EU_CR0_KEEP_HF_DENORMALS = 1 << 10,
    /* Floats become integers by the rounding mode, not by truncation (IGC, RMEncoding in CISABuilder.hpp). */
    EU_CR0_ROUND_TO_INTEGERS = 1 << 12,
    EU_CR0_MODELLED = 3 << EU_CR0_ROUNDING_SHIFT | EU_CR0_KEEP_DF_DENORMALS | EU_CR0_KEEP_F_DENORMALS |
                      EU_CR0_KEEP_HF_DENORMALS | EU_CR0_ROUND_TO_INTEGERS,
};

enum eu_rounding { EU_ROUND_NEAREST_EVEN, EU_ROUND_UP, EU_ROUND_DOWN, EU_ROUND_TO_ZERO };

struct eu_registers {
    _Alignas(64) uint8_t bytes[EU_REGISTER_BYTES];
};

/* An architecture register, or a run of them with one name. */
struct eu_arf_register {
    const char *name;
    uint8_t number, count; /* as instructions encode them */
    uint8_t bytes_each;
    uint16_t offset;
    /* A bit for each dword from `offset` that is not implemented as a source, and as a destination. */
    uint8_t unreadable, unwritable;
    bool unnumbered; /* in assembly */
};

/* Both return NULL when there is no such register. */
const struct eu_arf_register *eu_arf_by_number(unsigned number);
const struct eu_arf_register *eu_arf_by_offset(unsigned offset);
