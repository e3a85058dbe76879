/* The settings of the caches that a strict batch may not use, because the real GPU does not have them. */
#include "gen/registers.h"
#include "vgpu/cs/probe.h"
#include "vgpu/vgpu.h"

/* Starts a thread right after the writes, so a configuration that passes meets no other rule first. */
static const char *verdict_on_l3(const char *part, uint32_t allocation, uint32_t tile_cache)
{
    const struct gen_info *gen = gen_find(part);
    struct batch *batch = probe_begin(gen, 1);
    probe.flags = VGPU_SETUP_STRICT;
    EMIT(batch, pipe_control, .stall = true, .data_flush = true);
    EMIT(batch, pipe_control, .state_invalidate = true, .constant_invalidate = true,
         .texture_invalidate = true, .instruction_invalidate = true);
    EMIT(batch, pipe_control, .stall = true);
    EMIT(batch, load_register_imm, .reg = gen->l3->allocation_register, .value = allocation);
    if (tile_cache)
        EMIT(batch, load_register_imm, .reg = gen->l3->tile_cache_register, .value = tile_cache);
    EMIT(batch, media_object, 0);
    assert_false(probe_try());
    return probe.fault.message.text;
}

/* The values are from the tables of Intel's CM runtime. */
static void the_l3_partitions_must_fit_the_cache(void **state)
{
    assert_null(strstr(verdict_on_l3("skl", 0x80000040, 0), "L3"));
    assert_contains(verdict_on_l3("skl", 0x00818040, 0), "112 ways, but that of skl has 96");
    assert_contains(verdict_on_l3("skl", 0x00030040, 0), "128 ways");
    assert_contains(verdict_on_l3("bxt-2x6", 0x80000040, 0), "96 ways, but that of bxt-2x6 has 80");
    assert_contains(verdict_on_l3("dg1", 0xd0000020, 0), "120 ways, but that of dg1 has 64");
    assert_null(strstr(verdict_on_l3("tgl", 0x18000020, 0xb0000044), "L3"));
    assert_contains(verdict_on_l3("tgl", 0xd0000020, 0xb0000044), "212 ways");
}

static void gen11_must_keep_its_error_detection_bit(void **state)
{
    assert_contains(verdict_on_l3("icl", 0xa0000420, 0xd), "Wa_1406697149");
    assert_null(strstr(verdict_on_l3("icl", 0xa0000620, 0xd), "L3"));
}

static void dg1_lacks_the_cache_policy_of_tiger_lake(void **state)
{
    struct batch *batch = probe_begin(gen_find("dg1"), 1);
    probe.flags = VGPU_SETUP_STRICT;
    EMIT(batch, pipe_control, .stall = true, .data_flush = true, .render_target_flush = true);
    EMIT(batch, state_base_address, .stateless_mocs = gen_find("tgl")->mocs_cached);
    assert_batch_fails("dg1 has no cache policy 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_l3_partitions_must_fit_the_cache),
        cmocka_unit_test(gen11_must_keep_its_error_detection_bit),
        cmocka_unit_test(dg1_lacks_the_cache_policy_of_tiger_lake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
