#include "vgpu/eu/registers.h"

#include "util/macros.h"

#include <stddef.h>

static const struct eu_special_register specials[] = {
    {"a", 0x10, 1, EU_REG_BYTES, EU_ADDRESS},
    {"acc", 0x20, 2, EU_REG_BYTES, EU_ACC},
    {"mme", 0x22, 8, EU_REG_BYTES, EU_ACC + 2 * EU_REG_BYTES},
    {"f", 0x30, 2, 4, EU_FLAGS},
    {"msg", 0x50, 8, 4, EU_MISC + 96},
    {"sp", 0x60, 1, 16, EU_MISC + 64, .unnumbered = true},
    {"sr", 0x70, 2, 16, EU_STATE},
    {"cr", 0x80, 1, 16, EU_CONTROL},
    {"n", 0x90, 1, 12, EU_MISC},
    {"tdr", 0xB0, 1, 16, EU_MISC + 16},
    {"tm", 0xC0, 1, EU_REG_BYTES, EU_MISC + 32},
    {"dbg", 0xF0, 1, 8, EU_MISC + 80},
};

const struct eu_special_register *eu_special_by_number(unsigned number)
{
    for (size_t i = 0; i < ARRAY_SIZE(specials); i++)
        if (number - specials[i].number < specials[i].count)
            return &specials[i];
    return NULL;
}

const struct eu_special_register *eu_special_by_offset(unsigned offset)
{
    for (size_t i = 0; i < ARRAY_SIZE(specials); i++)
        if (offset - specials[i].offset < (unsigned)specials[i].count * specials[i].bytes_each)
            return &specials[i];
    return NULL;
}
