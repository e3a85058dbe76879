/* The table of platforms, and the L3 configurations. */
#include "gen/platform.h"
#include "support/test.h"
#include "util/macros.h"

static void each_part_has_its_compiler_target_and_its_cisa_id(void **state)
{
    /* The ids are Linux's, the targets those of `ocloc compile --help`, and the CISA ids IGC's. */
    static const struct {
        uint16_t pci_id;
        const char *platform, *compiler;
        uint8_t cisa, threads_per_eu;
    } parts[] = {
        {0x1616, "bdw", "bdw", 3, 7},    {0x22b1, "chv", "bdw", 4, 7},    {0x5916, "skl", "skl", 5, 7},
        {0x5a84, "glk", "bxt", 6, 6},    {0x5a85, "glk", "bxt", 6, 6},    {0x3185, "glk", "glk", 6, 6},
        {0x8a56, "icl", "icllp", 10, 7}, {0x4e61, "icl", "ehl", 10, 7},   {0x9a49, "tgl", "tgllp", 12, 7},
        {0x4c8a, "tgl", "rkl", 12, 7},   {0x4692, "tgl", "adl-s", 12, 7}, {0xa780, "tgl", "adl-s", 12, 7},
        {0x46d1, "tgl", "adl-p", 12, 7}, {0xa7a0, "tgl", "adl-p", 12, 7}, {0x4905, "tgl", "dg1", 12, 7},
    };
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        const struct gen_info *gen = gen_identify_part(parts[i].pci_id).gen;
        assert_string_equal(gen->platform, parts[i].platform);
        assert_string_equal(gen->compiler_name, parts[i].compiler);
        assert_int_equal(gen->cisa_platform, parts[i].cisa);
        assert_int_equal(gen->threads_per_eu, parts[i].threads_per_eu);
        assert_ptr_equal(gen_find_cisa_platform(parts[i].cisa), gen_find(parts[i].platform));
    }
    assert_null(gen_identify_part(0x0412).gen);
    assert_string_equal(gen_identify_part(0x0412).codename, "Haswell");
    assert_null(gen_identify_part(0).codename);
}

static void for_each_row(void (*check)(const struct gen_info *gen))
{
    char names[GEN_NAMES_BYTES], *rest;
    assert_true(strlen(gen_list_names(names)) < sizeof names - 1);
    for (char *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest))
        check(gen_find(name));
}

static void check_row(const struct gen_info *gen)
{
    assert_ptr_equal(gen_identify_part(gen->pci_id).gen, gen);
    /* A variant must not be the only row with its code. */
    assert_string_equal(gen_find_cisa_platform(gen->cisa_platform)->name, gen->platform);
}

static void each_row_is_found_by_its_product_and_has_a_platform(void **state)
{
    for_each_row(check_row);
}

static void check_presets(const struct gen_info *gen)
{
    const struct gen_l3 *l3 = gen->l3;
    for (size_t i = 0; i < GEN_MAX_L3_PRESETS && l3->presets[i].allocation; i++) {
        struct gen_l3_config chosen = gen_l3_choose(l3, l3->presets[i], false);
        assert_int_equal(chosen.allocation, l3->presets[i].allocation | l3->required_bits);
        assert_int_equal(chosen.tile_cache, l3->presets[i].tile_cache);
        assert_true(gen_l3_ways_used(l3, chosen) <= l3->ways);
    }
}

static void every_l3_preset_fits_its_cache(void **state)
{
    for_each_row(check_presets);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_part_has_its_compiler_target_and_its_cisa_id),
        cmocka_unit_test(each_row_is_found_by_its_product_and_has_a_platform),
        cmocka_unit_test(every_l3_preset_fits_its_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
