/* The table of platforms, with the source of each value. A new generation is a new row here;
 * docs/architecture.md lists what else it needs. */
#include "gen/platform.h"

#include "gen/commands.h"
#include "util/macros.h"

#include <stddef.h>
#include <strings.h>

/* The fields of L3CNTLREG, which Gen12 calls L3ALLOC (Mesa, genxml/gen8.xml to gen12.xml; bit 8 is named in
 * media-driver, renderhal_g9.h). Each partition gets a number of the cache's ways.
 *
 * The presets are the tables BDW_L3_PLANE, SKL_L3_PLANE, ICL_L3_PLANE and TGL_L3_PLANE of media-driver's
 * cm_hal_g8.h to cm_hal_g12.h, value for value. From Gen11 those tables also set a second register, for the
 * partitions of the 3D pipeline, which we leave alone. Skylake's presets 1 to 3 differ from the comments
 * beside them there, and from the validated configurations in Mesa's common/gen_l3_config.c: 2 and 3 ask for
 * more than the cache's 96 ways.
 *
 * The defaults are the values that media-driver uses for kernels with shared local memory (renderhal_g8.h,
 * renderhal_g9.h, renderhal_g11.h, cm_hal_g12.cpp), so they suit every task. */
#define L3_URB(ways) ((uint32_t)(ways) << 1)
#define L3_RO(ways) ((uint32_t)(ways) << 11)  /* read-only data: instructions, state, constants, textures */
#define L3_DC(ways) ((uint32_t)(ways) << 18)  /* the data cluster: loads and stores through the data port */
#define L3_ALL(ways) ((uint32_t)(ways) << 25) /* one pool for both, in place of RO and DC */
enum {
    L3_SLM_ENABLE = 1 << 0, /* shared local memory takes a fixed number of ways */
    L3_GPGPU_CREDIT_MODE = 1 << 8,
    L3_USE_FULL_WAYS = 1 << 10, /* Gen11 */
};

/* On Gen8 a MOCS value is the cache policy itself: bits 6:5 are the memory type in the last-level cache, and
 * bits 4:3 the target cache (Mesa, genxml/gen8.xml, MEMORY_OBJECT_CONTROL_STATE). */
enum { GEN8_MOCS_UNCACHED = 1 << 5, GEN8_MOCS_WRITE_BACK = 3 << 5, GEN8_MOCS_TARGET_L3 = 3 << 3 };

/* From Gen9 it is an index, in bits 6:1, into a table of policies that the kernel driver programs (i915,
 * gt/intel_mocs.c). Gen12 reserves entry 0. */
#define MOCS_INDEX(entry) ((entry) << 1)
enum { MOCS_UNCACHED = 0, MOCS_CACHED = 2, GEN12_MOCS_UNCACHED = 3 };

/* What Intel's OpenCL driver allocates in MEDIA_VFE_STATE (compute-runtime, getUrbEntryAllocationSize() in
 * preamble_bdw_and_later.inl and preamble_gen12lp.cpp). */
enum { GEN8_URB_REGS = 1922, GEN12_URB_REGS = 1024 };

/* The thread ids of one slice. Gen9 numbers them as if a slice had 4 subslices, and later generations as if
 * an EU had 8 threads (Mesa, i965's brw_alloc_stage_scratch(); compute-runtime,
 * getComputeUnitsUsedForScratch()). */
#define THREAD_IDS(subslices, eus_per_subslice, ids_per_eu) ((subslices) * (eus_per_subslice) * (ids_per_eu))

/* The virtual products are the GT2 of each generation, with the topology that Mesa's dev/gen_device_info.c
 * gives for their PCI ids. That file also has the timestamp frequencies of Gen8 and Gen9. On later GPUs
 * programs ask the kernel driver for it, so the virtual GPU is free to choose.
 *
 * The CISA platform ids are those found in the programs that Intel ships, as in libmfx1. */
/* clang-format off */
static const struct gen_info platforms[] = {
    {
        .name = "bdw",
        .compiler_name = "bdw",
        .ver = 8,
        .cisa_platform = 3,
        .workarounds = GEN_WA_MEDIA_STATE_FLUSH,
        .has_scoreboard = true,
        .mocs_cached = GEN8_MOCS_WRITE_BACK | GEN8_MOCS_TARGET_L3,
        .mocs_uncached = GEN8_MOCS_UNCACHED,
        .urb_regs = GEN8_URB_REGS,
        .thread_ids_per_slice = THREAD_IDS(3, 8, 7),
        .l3_register = GEN_REG_L3_CONTROL,
        .l3_presets = {
            [0] = L3_URB(48) | L3_ALL(48),
            [1] = L3_URB(48) | L3_DC(16) | L3_RO(32),
            [2] = L3_URB(32) | L3_DC(16) | L3_RO(48),
            [3] = L3_URB(32) | L3_RO(64),
            [4] = L3_URB(32) | L3_ALL(64),
            [5] = L3_URB(16) | L3_ALL(48) | L3_SLM_ENABLE,
            [6] = L3_URB(16) | L3_DC(16) | L3_RO(32) | L3_SLM_ENABLE,
            [7] = L3_URB(16) | L3_DC(32) | L3_RO(16) | L3_SLM_ENABLE,
        },
        .l3_default = 7,
        .l3_local_memory_bit = L3_SLM_ENABLE,
        .pci_id = 0x1616, /* HD Graphics 5500 */
        .revision = 7,
        .subslices = 3,
        .eus_per_subslice = 8,
        .threads_per_eu = 7,
        .timestamp_hz = 12500000,
    },
    {
        .name = "skl",
        .compiler_name = "skl",
        .ver = 9,
        .cisa_platform = 5,
        .workarounds = GEN_WA_STALL_BEFORE_POST_SYNC | GEN_WA_CLEAR_MEDIA_STATE |
                       GEN_WA_DUMMY_VFE_STATE | GEN_WA_MEDIA_STATE_FLUSH,
        .has_scoreboard = true,
        .has_preemption_control = true,
        .bindless_heaps = 1,
        .mocs_cached = MOCS_INDEX(MOCS_CACHED),
        .mocs_uncached = MOCS_INDEX(MOCS_UNCACHED),
        .urb_regs = GEN8_URB_REGS,
        .thread_ids_per_slice = THREAD_IDS(4, 8, 7),
        .l3_register = GEN_REG_L3_CONTROL,
        .l3_presets = {
            [0] = L3_URB(48) | L3_ALL(48),
            [1] = L3_URB(48) | L3_DC(32) | L3_RO(16),
            [2] = L3_URB(32) | L3_DC(32) | L3_RO(48),
            [3] = L3_URB(32) | L3_RO(96),
            [4] = L3_URB(32) | L3_ALL(64),
            [5] = L3_URB(16) | L3_ALL(48) | L3_SLM_ENABLE | L3_GPGPU_CREDIT_MODE,
            [6] = L3_URB(16) | L3_DC(16) | L3_RO(32) | L3_SLM_ENABLE | L3_GPGPU_CREDIT_MODE,
            [7] = L3_URB(16) | L3_DC(32) | L3_RO(16) | L3_SLM_ENABLE | L3_GPGPU_CREDIT_MODE,
        },
        .l3_default = 5,
        .l3_local_memory_bit = L3_SLM_ENABLE,
        .pci_id = 0x1912, /* HD Graphics 530 */
        .revision = 7,
        .subslices = 3,
        .eus_per_subslice = 8,
        .threads_per_eu = 7,
        .timestamp_hz = 12000000,
    },
    {
        .name = "icl",
        .compiler_name = "icllp",
        .ver = 11,
        .cisa_platform = 10,
        .workarounds = GEN_WA_CLEAR_MEDIA_STATE,
        .has_preemption_control = true,
        .bindless_heaps = 2,
        .mocs_cached = MOCS_INDEX(MOCS_CACHED),
        .mocs_uncached = MOCS_INDEX(MOCS_UNCACHED),
        .urb_regs = GEN8_URB_REGS,
        .thread_ids_per_slice = THREAD_IDS(8, 8, 8),
        .l3_register = GEN_REG_L3_CONTROL,
        .l3_presets = {
            [0] = L3_URB(64) | L3_ALL(64),
            [1] = L3_URB(64) | L3_ALL(56),
            [2] = L3_URB(48) | L3_DC(16) | L3_RO(56),
            [3] = L3_URB(32) | L3_RO(88),
            [4] = L3_URB(32) | L3_ALL(24),
            [5] = L3_URB(32) | L3_RO(24),
            [6] = L3_URB(16) | L3_ALL(80) | L3_USE_FULL_WAYS,
            [7] = L3_URB(32) | L3_ALL(96),
            [8] = L3_URB(32) | L3_ALL(88),
        },
        .l3_default = 6,
        .pci_id = 0x8a52, /* Iris Plus Graphics */
        .revision = 7,
        .subslices = 8,
        .eus_per_subslice = 8,
        .threads_per_eu = 7,
        .timestamp_hz = 12000000,
    },
    {
        .name = "tgl",
        .compiler_name = "tgllp",
        .ver = 12,
        .cisa_platform = 12,
        .workarounds = GEN_WA_3D_AROUND_BASE_ADDRESS | GEN_WA_CLEAR_MEDIA_STATE,
        .has_preemption_control = true,
        .bindless_heaps = 2,
        .mocs_cached = MOCS_INDEX(MOCS_CACHED),
        .mocs_uncached = MOCS_INDEX(GEN12_MOCS_UNCACHED),
        .urb_regs = GEN12_URB_REGS,
        .thread_ids_per_slice = THREAD_IDS(6, 16, 8),
        .l3_register = GEN_REG_L3_ALLOCATION,
        .l3_presets = {
            [0] = L3_URB(16) | L3_ALL(104),
            [1] = L3_URB(32) | L3_ALL(60),
            [2] = L3_URB(16) | L3_DC(8) | L3_RO(60),
            [3] = L3_URB(16) | L3_ALL(36),
            [4] = L3_URB(16) | L3_ALL(12),
            [5] = L3_URB(16) | L3_ALL(68),
            [6] = L3_URB(16) | L3_ALL(100),
        },
        .l3_default = 0,
        .pci_id = 0x9a49, /* Tiger Lake GT2 */
        .revision = 1,
        .subslices = 6,
        .eus_per_subslice = 16,
        .threads_per_eu = 7,
        .timestamp_hz = 19200000,
    },
};
/* clang-format on */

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
