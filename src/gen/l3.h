/* How the L3 cache is partitioned. Software gives each of its clients a number of the cache's ways, in one
 * register up to Gen9 and in two from Gen11. The HAL writes them, and the virtual GPU checks them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gen_l3_config {
    uint32_t allocation; /* L3CNTLREG, which Gen12 calls L3ALLOC: the URB, data and read-only partitions */
    uint32_t tile_cache; /* TCCNTLREG: those of the 3D pipeline, which take their ways from the same cache */
};

enum { GEN_MAX_L3_PRESETS = 9 };

struct gen_l3 {
    uint32_t allocation_register, tile_cache_register; /* MMIO offsets; the second is 0 before Gen11 */
    /* Numbered as in Intel's CM runtimes. Unused entries are 0. */
    struct gen_l3_config presets[GEN_MAX_L3_PRESETS];
    uint8_t default_preset; /* for a task that asks for none */
    uint8_t ways;

    /* Bits of the allocation register, each 0 where there is none. */
    uint32_t local_memory_bit; /* SLM Enable. From Gen11 local memory is no longer a part of the cache */
    uint32_t full_ways_bit;    /* without it, that register counts in halves of ways */
    uint32_t required_bits;    /* every value must have these */
    uint8_t local_memory_ways; /* what SLM Enable takes */
};

extern const struct gen_l3 gen_l3_gen8, gen_l3_gen9, gen_l3_gen9_one_bank, gen_l3_gen11, gen_l3_gen12,
    gen_l3_dg1;

/* The ways that a configuration gives out, which must not be more than the cache has. */
unsigned gen_l3_ways_used(const struct gen_l3 *l3, struct gen_l3_config config);

/* The values to write for a task. They are `requested`, unless that is empty, does not fit the cache, or
 * leaves no room for the local memory that the task needs. */
struct gen_l3_config gen_l3_choose(const struct gen_l3 *l3, struct gen_l3_config requested,
                                   bool uses_local_memory);
