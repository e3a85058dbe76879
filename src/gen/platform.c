#include "gen/platform.h"

#include "gen/commands.h"
#include "util/macros.h"

#include <stddef.h>
#include <strings.h>

static const struct gen_info platforms[] = {
    {.name = "bdw",
     .compiler_name = "bdw",
     .ver = 8,
     .cisa_platform = 3,
     .workarounds = GEN_WA_MEDIA_STATE_FLUSH,
     .has_scoreboard = true,
     .mocs_cached = 0x78,
     .mocs_uncached = 0x20,
     .urb_regs = 0x782,
     .thread_ids_per_slice = 168,
     .l3_register = GEN_REG_L3_CONTROL,
     .l3_presets = {0x60000060, 0x00410060, 0x00418040, 0x00020040, 0x80000040, 0x60000021, 0x00410021,
                    0x00808021},
     .l3_default = 7,
     .l3_local_memory_bit = 1,
     .pci_id = 0x1616,
     .revision = 7,
     .subslices = 3,
     .eus_per_subslice = 8,
     .threads_per_eu = 7,
     .timestamp_hz = 12500000},
    {.name = "skl",
     .compiler_name = "skl",
     .ver = 9,
     .cisa_platform = 5,
     .workarounds = GEN_WA_STALL_BEFORE_POST_SYNC | GEN_WA_CLEAR_MEDIA_STATE | GEN_WA_DUMMY_VFE_STATE |
                    GEN_WA_MEDIA_STATE_FLUSH,
     .has_scoreboard = true,
     .has_preemption_control = true,
     .bindless_heaps = 1,
     .mocs_cached = 2 << 1,
     .mocs_uncached = 0 << 1,
     .urb_regs = 0x782,
     .thread_ids_per_slice = 224,
     .l3_register = GEN_REG_L3_CONTROL,
     .l3_presets = {0x60000060, 0x00808060, 0x00818040, 0x00030040, 0x80000040, 0x60000121, 0x00410121,
                    0x00808121},
     .l3_default = 5,
     .l3_local_memory_bit = 1,
     .pci_id = 0x1912,
     .revision = 7,
     .subslices = 3,
     .eus_per_subslice = 8,
     .threads_per_eu = 7,
     .timestamp_hz = 12000000},
    {.name = "icl",
     .compiler_name = "icllp",
     .ver = 11,
     .cisa_platform = 10,
     .workarounds = GEN_WA_CLEAR_MEDIA_STATE,
     .has_preemption_control = true,
     .bindless_heaps = 2,
     .mocs_cached = 2 << 1,
     .mocs_uncached = 0 << 1,
     .urb_regs = 0x782,
     .thread_ids_per_slice = 512,
     .l3_register = GEN_REG_L3_CONTROL,
     .l3_presets = {0x80000080, 0x70000080, 0x0041c060, 0x0002c040, 0x30000040, 0x0000c040, 0xa0000420,
                    0xc0000040, 0xb0000040},
     .l3_default = 6,
     .pci_id = 0x8a52,
     .revision = 7,
     .subslices = 8,
     .eus_per_subslice = 8,
     .threads_per_eu = 7,
     .timestamp_hz = 12000000},
    {.name = "tgl",
     .compiler_name = "tgllp",
     .ver = 12,
     .cisa_platform = 12,
     .workarounds = GEN_WA_3D_AROUND_BASE_ADDRESS | GEN_WA_CLEAR_MEDIA_STATE,
     .has_preemption_control = true,
     .bindless_heaps = 2,
     .mocs_cached = 2 << 1,
     .mocs_uncached = 3 << 1,
     .urb_regs = 0x400,
     .thread_ids_per_slice = 768,
     .l3_register = GEN_REG_L3_ALLOCATION,
     .l3_presets = {0xd0000020, 0x78000040, 0x0021e020, 0x48000020, 0x18000020, 0x88000020, 0xc8000020},
     .l3_default = 0,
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
