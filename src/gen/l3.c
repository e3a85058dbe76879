/* The L3 configurations of each kind of cache, with their sources.
 *
 * Unless a table says otherwise, its presets are those of media-driver's CM runtime, value for value:
 * BDW_L3_PLANE, SKL_L3_PLANE, ICL_L3_PLANE and TGL_L3_PLANE in cm_hal_g8.h to cm_hal_g12.h, and DG1_L3_PLANE
 * in media_interfaces_g12_dg1.h. The defaults are the values that it uses for kernels with shared local
 * memory (renderhal_g8.h, renderhal_g9.h, renderhal_g11.h, cm_hal_g12.cpp), so they suit every task. */
#include "gen/l3.h"

#include "gen/registers.h"

/* Each partition's number of ways is a field of 7 bits. Those of the allocation register are in Mesa's
 * genxml/gen8.xml to gen12.xml. Those of the tile cache follow from the sizes beside Intel's tables. */
enum { WAYS_MASK = 0x7f, URB_AT = 1, COMMANDS_AT = 4, RO_AT = 11, DC_AT = 18, ALL_AT = 25 };

#define URB(ways) ((uint32_t)(ways) << URB_AT)
#define RO(ways) ((uint32_t)(ways) << RO_AT)   /* read-only data: instructions, state, constants, textures */
#define DC(ways) ((uint32_t)(ways) << DC_AT)   /* the data cluster: loads and stores through the data port */
#define ALL(ways) ((uint32_t)(ways) << ALL_AT) /* one pool for both, in place of RO and DC */

#define COMMANDS(ways) ((uint32_t)(ways) << COMMANDS_AT)
#define DEPTH(ways) RO(ways)
#define COLOR(ways) DC(ways)
#define TILES(ways) ALL(ways) /* one pool for depth and colour */

enum {
    SLM_ENABLE = 1 << 0,
    GPGPU_CREDIT_MODE = 1 << 8, /* named in media-driver, renderhal_g9.h */
    GEN9_SLM = SLM_ENABLE | GPGPU_CREDIT_MODE,
    /* Wa_1406697149, WaDisableBankHangMode. i915 sets this bit in every context (gt/intel_workarounds.c), so
     * a batch that writes the register must set it again (Mesa, iris_state.c, iris_emit_l3_config). */
    GEN11_ERROR_DETECTION = 1 << 9,
    GEN11_FULL_WAYS = 1 << 10,
    GEN12_GIVE_ALL_WAYS = 1 << 9, /* L3 Full Way Allocation Enable: the cache is one pool */

    /* The low bits of the tile cache's register are modes, which Intel's tables set alike in each preset. */
    GEN11_TILE_MODES = 0xd,
    GEN12_TILE_MODES = 0x4,
};

/* clang-format off */

/* Local memory takes 24 ways on Broadwell and 32 on Cherryview (Mesa, common/gen_l3_config.c). The validated
 * configurations of both leave it 32. */
const struct gen_l3 gen_l3_gen8 = {
    .allocation_register = GEN_REG_L3_CONTROL,
    .presets = {
        [0] = {URB(48) | ALL(48)},
        [1] = {URB(48) | DC(16) | RO(32)},
        [2] = {URB(32) | DC(16) | RO(48)},
        [3] = {URB(32) | RO(64)},
        [4] = {URB(32) | ALL(64)},
        [5] = {URB(16) | ALL(48) | SLM_ENABLE},
        [6] = {URB(16) | DC(16) | RO(32) | SLM_ENABLE},
        [7] = {URB(16) | DC(32) | RO(16) | SLM_ENABLE},
    },
    .default_preset = 7,
    .ways = 96,
    .local_memory_bit = SLM_ENABLE,
    .local_memory_ways = 32,
};

/* Presets 1 to 3 are what the comments in SKL_L3_PLANE describe, and what Mesa's common/gen_l3_config.c lists
 * as validated. Intel's values differ from those comments: its 2 and 3 give out 112 and 128 ways. */
const struct gen_l3 gen_l3_gen9 = {
    .allocation_register = GEN_REG_L3_CONTROL,
    .presets = {
        [0] = {URB(48) | ALL(48)},
        [1] = {URB(48) | DC(16) | RO(32)},
        [2] = {URB(32) | DC(16) | RO(48)},
        [3] = {URB(32) | RO(64)},
        [4] = {URB(32) | ALL(64)},
        [5] = {URB(16) | ALL(48) | GEN9_SLM},
        [6] = {URB(16) | DC(16) | RO(32) | GEN9_SLM},
        [7] = {URB(16) | DC(32) | RO(16) | GEN9_SLM},
    },
    .default_preset = 5,
    .ways = 96,
    .local_memory_bit = SLM_ENABLE,
    .local_memory_ways = 32,
};

/* The smaller Apollo Lake has one bank, of another size (BXT PRM vol. 6, "Single-Bank Allocation Options").
 * Intel's CM runtime has no table for it, so each of Gen9's numbers gets the nearest of Mesa's
 * bxt_2x6_l3_configs. */
const struct gen_l3 gen_l3_gen9_one_bank = {
    .allocation_register = GEN_REG_L3_CONTROL,
    .presets = {
        [0] = {URB(32) | ALL(48)},
        [1] = {URB(32) | DC(8) | RO(40)},
        [2] = {URB(32) | DC(8) | RO(40)},
        [3] = {URB(32) | DC(8) | RO(40)},
        [4] = {URB(32) | ALL(48)},
        [5] = {URB(16) | ALL(48) | GEN9_SLM},
        [6] = {URB(16) | DC(16) | RO(32) | GEN9_SLM},
        [7] = {URB(16) | DC(40) | RO(8) | GEN9_SLM},
    },
    .default_preset = 5,
    .ways = 80,
    .local_memory_bit = SLM_ENABLE,
    .local_memory_ways = 16,
};

/* Intel's two drivers write Ice Lake's values on Elkhart and Jasper Lake too (compute-runtime,
 * preamble_gen11.cpp; media-driver, cm_hal_g11.cpp). */
const struct gen_l3 gen_l3_gen11 = {
    .allocation_register = GEN_REG_L3_CONTROL,
    .tile_cache_register = GEN_REG_GEN11_TILE_CACHE,
    .presets = {
        [0] = {URB(64) | ALL(64),                   GEN11_TILE_MODES},
        [1] = {URB(64) | ALL(56),                   GEN11_TILE_MODES | COMMANDS(4) | DEPTH(16) | COLOR(16)},
        [2] = {URB(48) | DC(16) | RO(56),           GEN11_TILE_MODES | COMMANDS(4) | DEPTH(16) | COLOR(16)},
        [3] = {URB(32) | RO(88),                    GEN11_TILE_MODES | COMMANDS(4) | DEPTH(24) | COLOR(8)},
        [4] = {URB(32) | ALL(24),                   GEN11_TILE_MODES | COMMANDS(4) | DEPTH(32) | COLOR(32)},
        [5] = {URB(32) | RO(24),                    GEN11_TILE_MODES | COMMANDS(4) | TILES(64)},
        [6] = {URB(16) | ALL(80) | GEN11_FULL_WAYS, GEN11_TILE_MODES},
        [7] = {URB(32) | ALL(96),                   GEN11_TILE_MODES | TILES(32)},
        [8] = {URB(32) | ALL(88),                   GEN11_TILE_MODES | COMMANDS(4) | TILES(32)},
    },
    .default_preset = 6,
    .ways = 96,
    .full_ways_bit = GEN11_FULL_WAYS,
    .required_bits = GEN11_ERROR_DETECTION,
};

const struct gen_l3 gen_l3_gen12 = {
    .allocation_register = GEN_REG_L3_ALLOCATION,
    .tile_cache_register = GEN_REG_GEN12_TILE_CACHE,
    .presets = {
        [0] = {URB(16) | ALL(104)},
        [1] = {URB(32) | ALL(60),        GEN12_TILE_MODES | COMMANDS(4) | DEPTH(12) | COLOR(12)},
        [2] = {URB(16) | DC(8) | RO(60), GEN12_TILE_MODES | COMMANDS(4) | DEPTH(16) | COLOR(16)},
        [3] = {URB(16) | ALL(36),        GEN12_TILE_MODES | COMMANDS(4) | DEPTH(32) | COLOR(32)},
        [4] = {URB(16) | ALL(12),        GEN12_TILE_MODES | COMMANDS(4) | TILES(88)},
        [5] = {URB(16) | ALL(68),        GEN12_TILE_MODES | COMMANDS(4) | TILES(32)},
        [6] = {URB(16) | ALL(100),       GEN12_TILE_MODES | COMMANDS(4)},
    },
    .default_preset = 0,
    .ways = 120,
};

/* DG1's cache has no partition for the URB. */
const struct gen_l3 gen_l3_dg1 = {
    .allocation_register = GEN_REG_L3_ALLOCATION,
    .tile_cache_register = GEN_REG_GEN12_TILE_CACHE,
    .presets = {
        [0] = {GEN12_GIVE_ALL_WAYS},
        [1] = {ALL(32),         COMMANDS(1) | TILES(31)},
        [2] = {DC(32) | RO(31), COMMANDS(1)},
    },
    .default_preset = 0,
    .ways = 64,
};

/* clang-format on */

/* The two registers have their fields in the same bits, except the lowest. */
static unsigned sum_fields(uint32_t value, unsigned lowest_at)
{
    return (value >> lowest_at & WAYS_MASK) + (value >> RO_AT & WAYS_MASK) + (value >> DC_AT & WAYS_MASK) +
           (value >> ALL_AT & WAYS_MASK);
}

unsigned gen_l3_ways_used(const struct gen_l3 *l3, struct gen_l3_config config)
{
    unsigned ways = sum_fields(config.allocation, URB_AT);
    bool counts_halves = l3->full_ways_bit & ~config.allocation;
    if (counts_halves)
        ways = (ways + 1) / 2;
    if (config.allocation & l3->local_memory_bit)
        ways += l3->local_memory_ways;
    return ways + (l3->tile_cache_register ? sum_fields(config.tile_cache, COMMANDS_AT) : 0);
}

struct gen_l3_config gen_l3_choose(const struct gen_l3 *l3, struct gen_l3_config requested,
                                   bool uses_local_memory)
{
    struct gen_l3_config standard = l3->presets[l3->default_preset];
    if (!requested.tile_cache)
        requested.tile_cache = standard.tile_cache;
    bool lacks_local_memory = uses_local_memory && l3->local_memory_bit & ~requested.allocation;
    bool is_usable =
        requested.allocation && !lacks_local_memory && gen_l3_ways_used(l3, requested) <= l3->ways;
    struct gen_l3_config chosen = is_usable ? requested : standard;
    chosen.allocation |= l3->required_bits;
    return chosen;
}
