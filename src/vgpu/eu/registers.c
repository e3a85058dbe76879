/* The architecture registers (ARF): the name of each in assembly, its number in an instruction, and its place
 * in struct eu_registers. The decoder looks them up by number, and the validator and disassembler by
 * place. */
#include "vgpu/eu/registers.h"

#include "util/macros.h"

#include <stddef.h>

enum { ALL_DWORDS = 0xFF };
#define ALL_BUT(dword) (ALL_DWORDS & ~(1 << (dword)))

/* What is refused describes the hardware that a thread runs on, or serves the exception handler and the
 * debugger (IVB PRM vol. 4 part 3, "ARF Registers"). Of sr0 that leaves the dispatch mask, and of cr0 the
 * modes. IGC clears n0 before a barrier on Gen9. tdr0 reads as 0, since a thread starts only after those that
 * it depends on. */
static const struct eu_arf_register arf_registers[] = {
    {"a", 0x10, 1, EU_REG_BYTES, EU_ADDRESS},
    {"acc", 0x20, 2, EU_REG_BYTES, EU_ACC},
    {"mme", 0x22, 8, EU_REG_BYTES, EU_MME},
    {"f", 0x30, 2, 4, EU_FLAGS},
    {"msg", 0x50, 8, 4, EU_MISC + EU_REG_BYTES, ALL_DWORDS, ALL_DWORDS},
    {"sp", 0x60, 1, 16, EU_MISC, .unnumbered = true},
    {"sr", 0x70, 2, 16, EU_STATE, ALL_BUT(2), ALL_BUT(2)},
    {"cr", 0x80, 1, 16, EU_CONTROL, ALL_BUT(0), ALL_BUT(0)},
    {"n", 0x90, 1, 12, EU_NOTIFICATIONS, .unreadable = ALL_DWORDS},
    {"tdr", 0xB0, 1, 16, EU_NOTIFICATIONS + 16},
    {"tm", 0xC0, 1, EU_REG_BYTES, EU_CLOCK},
    {"dbg", 0xF0, 1, 8, EU_MISC + 16, ALL_DWORDS, ALL_DWORDS},
};

const struct eu_arf_register *eu_arf_by_number(unsigned number)
{
    for (size_t i = 0; i < ARRAY_SIZE(arf_registers); i++)
        if (number - arf_registers[i].number < arf_registers[i].count)
            return &arf_registers[i];
    return NULL;
}

const struct eu_arf_register *eu_arf_by_offset(unsigned offset)
{
    for (size_t i = 0; i < ARRAY_SIZE(arf_registers); i++)
        if (offset - arf_registers[i].offset < (unsigned)arf_registers[i].count * arf_registers[i].bytes_each)
            return &arf_registers[i];
    return NULL;
}
