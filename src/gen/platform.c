/* The table of platforms and variants, with the source of each value. A new generation is a new row here;
 * docs/architecture.md lists what else it needs. */
#include "gen/platform.h"

#include "util/macros.h"

#include <stddef.h>
#include <stdio.h>
#include <strings.h>

/* On Gen8 a MOCS value is the cache policy itself: bits 6:5 are the memory type in the last-level cache, and
 * bits 4:3 the target cache (Mesa, genxml/gen8.xml, MEMORY_OBJECT_CONTROL_STATE). */
enum { GEN8_MOCS_UNCACHED = 1 << 5, GEN8_MOCS_WRITE_BACK = 3 << 5, GEN8_MOCS_TARGET_L3 = 3 << 3 };

/* From Gen9 it is an index into a table of policies that the kernel driver programs (i915, gt/intel_mocs.c).
 * Gen12 reserves entry 0. DG1's table is a different one: it lacks the entries that the others use. */
#define MOCS_INDEX(entry) ((entry) << GEN_MOCS_INDEX_SHIFT)
enum {
    MOCS_UNCACHED = 0,
    MOCS_CACHED = 2,
    GEN12_MOCS_UNCACHED = 3,
    DG1_MOCS_UNCACHED = 1,
    DG1_MOCS_CACHED = 5
};
#define MOCS_ENTRIES(first, last) (((2ull << ((last) - (first))) - 1) << (first))
#define DG1_MOCS_ENTRIES \
    (MOCS_ENTRIES(1, 1) | MOCS_ENTRIES(5, 8) | MOCS_ENTRIES(48, 49) | MOCS_ENTRIES(60, 63))

/* What Intel's OpenCL driver allocates in MEDIA_VFE_STATE (compute-runtime, getUrbEntryAllocationSize() in
 * preamble_bdw_and_later.inl and preamble_gen12lp.cpp). */
enum { GEN8_URB_REGS = 1922, GEN12_URB_REGS = 1024 };

/* The thread ids of one slice. Gen9 numbers them as if a slice had 4 subslices, and later generations as if
 * an EU had 8 threads (Mesa, i965's brw_alloc_stage_scratch(); compute-runtime,
 * getComputeUnitsUsedForScratch()). */
#define THREAD_IDS(subslices, eus_per_subslice, ids_per_eu) ((subslices) * (eus_per_subslice) * (ids_per_eu))

/* The ids of Gen code in a CISA file (IGC, visa/common.cpp, which also has the finalizer's names). */
enum { CISA_BDW = 3, CISA_CHV = 4, CISA_SKL = 5, CISA_BXT = 6, CISA_ICL = 10, CISA_TGL = 12 };

/* GPU_PLATFORM in Intel's cm_rt.h. It has no numbers for the variants of Gen11 and Gen12. */
enum { CM_BDW = 4, CM_CHV = 6, CM_SKL = 7, CM_BXT = 8, CM_ICL = 13, CM_TGL = 15, CM_GLK = 16 };

/* clang-format off */

#define GEN8 \
    .ver = 8, \
    .workarounds = GEN_WA_MEDIA_STATE_FLUSH, \
    .has_scoreboard = true, \
    .mocs_cached = GEN8_MOCS_WRITE_BACK | GEN8_MOCS_TARGET_L3, \
    .mocs_uncached = GEN8_MOCS_UNCACHED, \
    .urb_regs = GEN8_URB_REGS, \
    .thread_ids_per_slice = THREAD_IDS(3, 8, 7), \
    .l3 = &gen_l3_gen8, \
    .timestamp_hz = 12500000

#define GEN9 \
    .ver = 9, \
    .workarounds = GEN_WA_STALL_BEFORE_POST_SYNC | GEN_WA_CLEAR_MEDIA_STATE | \
                   GEN_WA_DUMMY_VFE_STATE | GEN_WA_MEDIA_STATE_FLUSH, \
    .has_scoreboard = true, \
    .has_preemption_control = true, \
    .bindless_heaps = 1, \
    .mocs_cached = MOCS_INDEX(MOCS_CACHED), \
    .mocs_uncached = MOCS_INDEX(MOCS_UNCACHED), \
    .urb_regs = GEN8_URB_REGS, \
    .thread_ids_per_slice = THREAD_IDS(4, 8, 7)

#define GEN9_ATOM \
    GEN9, \
    .platform = "glk", \
    .is_atom = true, \
    .lacks_qword_atomics = true, \
    .finalizer_name = "BXT", \
    .cisa_platform = CISA_BXT, \
    .sibling_cisa_platform = CISA_SKL, \
    .timestamp_hz = 19200000

#define GEN11 \
    .ver = 11, \
    .platform = "icl", \
    .finalizer_name = "ICLLP", \
    .cisa_platform = CISA_ICL, \
    .cm_platform = CM_ICL, \
    .workarounds = GEN_WA_CLEAR_MEDIA_STATE, \
    .has_preemption_control = true, \
    .bindless_heaps = 2, \
    .mocs_cached = MOCS_INDEX(MOCS_CACHED), \
    .mocs_uncached = MOCS_INDEX(MOCS_UNCACHED), \
    .urb_regs = GEN8_URB_REGS, \
    .thread_ids_per_slice = THREAD_IDS(8, 8, 8), \
    .l3 = &gen_l3_gen11, \
    .timestamp_hz = 12000000

#define GEN12 \
    .ver = 12, \
    .platform = "tgl", \
    .finalizer_name = "TGLLP", \
    .cisa_platform = CISA_TGL, \
    .cm_platform = CM_TGL, \
    .workarounds = GEN_WA_3D_AROUND_BASE_ADDRESS | GEN_WA_CLEAR_MEDIA_STATE, \
    .has_preemption_control = true, \
    .bindless_heaps = 2, \
    .urb_regs = GEN12_URB_REGS, \
    .thread_ids_per_slice = THREAD_IDS(6, 16, 8), \
    .timestamp_hz = 19200000

#define GEN12_INTEGRATED \
    GEN12, \
    .mocs_cached = MOCS_INDEX(MOCS_CACHED), \
    .mocs_uncached = MOCS_INDEX(GEN12_MOCS_UNCACHED), \
    .l3 = &gen_l3_gen12

/* The product that the virtual GPU presents. Up to Tiger Lake, Mesa's dev/gen_device_info.c has the topology
 * for each PCI id, and the timestamp frequencies of Gen8 and Gen9. On later GPUs programs ask the kernel
 * driver for both, so the virtual GPU is free to choose. */
#define PRODUCT(id, stepping, subslice_count, eus, threads) \
    .pci_id = (id), .revision = (stepping), \
    .subslices = (subslice_count), .eus_per_subslice = (eus), .threads_per_eu = (threads)

enum { GENERATION_COUNT = 4, PLATFORM_COUNT = 6 };

static const struct gen_info rows[] = {
    /* The big cores of each generation. The virtual products are their GT2. */
    {
        GEN8,
        .name = "bdw",
        .platform = "bdw",
        .compiler_name = "bdw",
        .finalizer_name = "BDW",
        .cisa_platform = CISA_BDW,
        .cm_platform = CM_BDW,
        PRODUCT(0x1616, 7, 3, 8, 7), /* HD Graphics 5500 */
    },
    {
        GEN9,
        .name = "skl",
        .platform = "skl",
        .compiler_name = "skl",
        .finalizer_name = "SKL",
        .cisa_platform = CISA_SKL,
        .sibling_cisa_platform = CISA_BXT,
        .cm_platform = CM_SKL,
        .l3 = &gen_l3_gen9,
        .timestamp_hz = 12000000,
        PRODUCT(0x1912, 7, 3, 8, 7), /* HD Graphics 530 */
    },
    {GEN11, .name = "icl", .compiler_name = "icllp", PRODUCT(0x8a52, 7, 8, 8, 7)}, /* Iris Plus Graphics */
    {GEN12_INTEGRATED, .name = "tgl", .compiler_name = "tgllp", PRODUCT(0x9a49, 1, 6, 16, 7)},

    /* The Atom platforms. */
    {
        GEN9_ATOM,
        .name = "glk",
        .compiler_name = "glk",
        .cm_platform = CM_GLK,
        .l3 = &gen_l3_gen9,
        PRODUCT(0x3184, 3, 3, 6, 6), /* UHD Graphics 605 */
    },
    {
        GEN8,
        .name = "chv",
        .platform = "chv",
        .is_atom = true,
        .compiler_name = "bdw",
        .lacks_compiler = true,
        .finalizer_name = "CHV",
        .cisa_platform = CISA_CHV,
        .sibling_cisa_platform = CISA_BDW,
        .cm_platform = CM_CHV,
        PRODUCT(0x22b0, 0x20, 2, 8, 7),
    },

    /* The variants. Intel's CM runtime gives them their platform's code (media-driver,
     * media_interfaces_g9_bxt.cpp to _g12_rkl.cpp), but ocloc works around each one's own errata (IGC, skuwa).
     * For Apollo Lake it resets n0 before a barrier. For Rocket Lake, Alder Lake-S and DG1 it clears the
     * accumulator before a thread ends (Wa_14010017096), and for DG1 it splits an A64 message whose lanes
     * differ in the upper half of their addresses (Wa_14010595310). */
    {
        GEN9_ATOM,
        .name = "bxt",
        .compiler_name = "bxt",
        .code_workarounds = GEN_CODE_WA_RESET_N0,
        .cm_platform = CM_BXT,
        .l3 = &gen_l3_gen9,
        PRODUCT(0x5a84, 11, 3, 6, 6), /* HD Graphics 505 */
    },
    {
        GEN9_ATOM,
        .name = "bxt-2x6",
        .compiler_name = "bxt",
        .code_workarounds = GEN_CODE_WA_RESET_N0,
        .cm_platform = CM_BXT,
        .l3 = &gen_l3_gen9_one_bank,
        PRODUCT(0x5a85, 11, 2, 6, 6), /* HD Graphics 500 */
    },
    {GEN11, .name = "ehl", .compiler_name = "ehl", .lacks_qword_atomics = true, PRODUCT(0x4571, 1, 4, 8, 7)},
    {
        GEN12_INTEGRATED,
        .name = "rkl",
        .compiler_name = "rkl",
        .code_workarounds = GEN_CODE_WA_CLEAR_ACCUMULATOR,
        PRODUCT(0x4c8a, 4, 2, 16, 7),
    },
    {
        GEN12_INTEGRATED,
        .name = "adl-s",
        .compiler_name = "adl-s",
        .code_workarounds = GEN_CODE_WA_CLEAR_ACCUMULATOR,
        PRODUCT(0x4680, 12, 2, 16, 7),
    },
    {GEN12_INTEGRATED, .name = "adl-p", .compiler_name = "adl-p", PRODUCT(0x46a6, 12, 6, 16, 7)},
    {
        GEN12,
        .name = "dg1",
        .compiler_name = "dg1",
        .code_workarounds = GEN_CODE_WA_CLEAR_ACCUMULATOR | GEN_CODE_WA_SPLIT_A64,
        .mocs_cached = MOCS_INDEX(DG1_MOCS_CACHED),
        .mocs_uncached = MOCS_INDEX(DG1_MOCS_UNCACHED),
        .missing_mocs_entries = ~DG1_MOCS_ENTRIES,
        .l3 = &gen_l3_dg1,
        PRODUCT(0x4905, 1, 6, 16, 7), /* Iris Xe MAX */
    },
};

/* clang-format on */

const struct gen_info *gen_at(unsigned index)
{
    return index < GENERATION_COUNT ? &rows[index] : NULL;
}

const struct gen_info *gen_platform_at(unsigned index)
{
    return index < PLATFORM_COUNT ? &rows[index] : NULL;
}

const struct gen_info *gen_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
        if (!strcasecmp(name, rows[i].name))
            return &rows[i];
    return NULL;
}

const struct gen_info *gen_find_cisa_platform(uint8_t id)
{
    for (size_t i = 0; i < PLATFORM_COUNT; i++)
        if (rows[i].cisa_platform == id)
            return &rows[i];
    return NULL;
}

const char *gen_list_names(char text[static GEN_NAMES_BYTES])
{
    for (size_t i = 0, length = 0; i < ARRAY_SIZE(rows) && length < GEN_NAMES_BYTES; i++)
        length +=
            (size_t)snprintf(text + length, GEN_NAMES_BYTES - length, "%s%s", i ? ", " : "", rows[i].name);
    return text;
}
