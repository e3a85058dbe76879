/* The virtual GPU has no caches, so no setting of them changes a result. This file refuses the settings that
 * a real GPU does not have. Like the flush rules, it applies only to strict batches: Intel's own CM runtime
 * has L3 presets that would not pass. */
#include "gen/registers.h"
#include "vgpu/cs/private.h"

static uint32_t read_register(struct cs *cs, uint32_t offset)
{
    uint32_t value = 0;
    if (offset)
        cs_register_read(cs, offset, &value);
    return value;
}

/* The two registers are written one after the other, so they need to agree only when threads start. */
static bool check_l3(struct cs *cs)
{
    const struct gen_l3 *l3 = cs->gen->l3;
    struct gen_l3_config config = {read_register(cs, l3->allocation_register),
                                   read_register(cs, l3->tile_cache_register)};
    unsigned ways = gen_l3_ways_used(l3, config);
    if (ways > l3->ways)
        return error_set(cs->error, "the L3 cache is partitioned into %u ways, but that of %s has %u", ways,
                         cs->gen->name, l3->ways);
    /* A register that no batch has written holds what the kernel driver gave it. */
    uint32_t missing = config.allocation ? l3->required_bits & ~config.allocation : 0;
    return !missing ||
           error_set(cs->error, "the L3 cache's register 0x%x lacks the bits 0x%x (Wa_1406697149)",
                     l3->allocation_register, missing);
}

static bool check_cache_policies(struct cs *cs, const struct cs_command *command)
{
    struct gen_state_base_address heaps = gen_unpack_state_base_address(cs->gen->ver, command->dw);
    const uint32_t policies[] = {heaps.stateless_mocs, heaps.general_mocs,  heaps.surface_mocs,
                                 heaps.dynamic_mocs,   heaps.indirect_mocs, heaps.instruction_mocs};
    for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
        unsigned entry = policies[i] >> GEN_MOCS_INDEX_SHIFT;
        if (cs->gen->missing_mocs_entries >> entry & 1)
            return error_set(cs->error, "%s has no cache policy %u in its MOCS table", cs->gen->name, entry);
    }
    return true;
}

bool cs_cache_rules_check(struct cs *cs, const struct cs_command *command)
{
    switch (command->id) {
    case GEN_STATE_BASE_ADDRESS: return check_cache_policies(cs, command);
    case GEN_MEDIA_OBJECT:
    case GEN_MEDIA_OBJECT_WALKER:
    case GEN_GPGPU_WALKER: return check_l3(cs);
    default: return true;
    }
}
