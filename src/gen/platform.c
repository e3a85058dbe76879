#include "gen/platform.h"

#include "util/macros.h"

#include <stddef.h>
#include <strings.h>

static const struct gen_info platforms[] = {
    {.name = "bdw",
     .ver = 8,
     .cisa_platform = 3,
     .pci_id = 0x1616,
     .revision = 7,
     .subslices = 3,
     .eus_per_subslice = 8,
     .threads_per_eu = 7,
     .timestamp_hz = 12500000},
    {.name = "skl",
     .ver = 9,
     .cisa_platform = 5,
     .pci_id = 0x1912,
     .revision = 7,
     .subslices = 3,
     .eus_per_subslice = 8,
     .threads_per_eu = 7,
     .timestamp_hz = 12000000},
    {.name = "icl",
     .ver = 11,
     .cisa_platform = 10,
     .pci_id = 0x8a52,
     .revision = 7,
     .subslices = 8,
     .eus_per_subslice = 8,
     .threads_per_eu = 7,
     .timestamp_hz = 12000000},
    {.name = "tgl",
     .ver = 12,
     .cisa_platform = 12,
     .pci_id = 0x9a49,
     .revision = 1,
     .subslices = 6,
     .eus_per_subslice = 16,
     .threads_per_eu = 7,
     .timestamp_hz = 19200000},
};

const struct gen_info *gen_at(unsigned index)
{
    return index < ARRAY_SIZE(platforms) ? &platforms[index] : NULL;
}

const struct gen_info *gen_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(platforms); i++)
        if (!strcasecmp(name, platforms[i].name))
            return &platforms[i];
    return NULL;
}
