/* The descriptions against dwords that Intel's drivers wrote. */
#include "gen/commands.h"
#include "gen/decode.h"
#include "gen/platform.h"
#include "gen/state.h"
#include "support/test.h"

#include <stdlib.h>

#define DWORDS(...) ((const uint32_t[]){__VA_ARGS__})

/* Packs the fields, compares, and then checks that parsing loses nothing. */
#define assert_command(ver, name, want, ...)                                                 \
    do {                                                                                     \
        uint32_t got[GEN_MAX_LAYOUT_DWORDS];                                                 \
        assert_int_equal(gen_pack_##name(ver, got, &(struct gen_##name){__VA_ARGS__}) - got, \
                         ARRAY_SIZE(want));                                                  \
        assert_memory_equal(got, want, sizeof(want));                                        \
        struct gen_##name parsed = gen_unpack_##name(ver, got);                              \
        gen_pack_##name(ver, got, &parsed);                                                  \
        assert_memory_equal(got, want, sizeof(want));                                        \
    } while (0)

static void commands_equal_intels(void **state)
{
    assert_command(9, load_register_imm, DWORDS(0x11000001, 0x7034, 0x60000121), .reg = GEN_REG_L3_CONTROL,
                   .value = 0x60000121);
    assert_command(9, batch_start, DWORDS(0x18c00101, 0x2000, 0x8001), .ppgtt = true, .second_level = true,
                   .address = 0x800100002000);
    assert_command(9, pipe_control, DWORDS(0x7a000004, 0x10d0a0, 0x1008, 1, 0, 0), .stall = true,
                   .data_flush = true, .render_target_flush = true, .wait_post_syncs = true,
                   .post_sync = GEN_POST_SYNC_TIMESTAMP, .address = 0x100001008);
    assert_command(9, gpgpu_walker, DWORDS(0x7105000d, 0, 0, 0, 0x80000103, 0, 0, 3, 0, 0, 5, 0, 1, ~0u, ~0u),
                   .simd = 2, .threads_x_minus_1 = 3, .threads_y_minus_1 = 1, .end_x = 3, .end_y = 5,
                   .end_z = 1, .right_mask = ~0u, .bottom_mask = ~0u);
    assert_command(9, media_object, DWORDS(0x71000005, 0, 1 << 21, 0, 0x70003, 0x2001f), .extra_dwords = 1,
                   .use_scoreboard = true, .x = 3, .y = 7, .scoreboard_mask = 0x1f, .color = 2);
}

static void fields_come_and_go_with_the_generation(void **state)
{
#define VFE                                                                                                  \
    .urb_entries = 32, .curbe_regs = 2, .urb_entry_regs = 1, .unfused_eus = true, .scoreboard_enable = true, \
    .scoreboard_non_stalling = true, .scoreboard_mask = 7, .scoreboard_deltas = 0xf0ff0f
    assert_command(9, vfe_state, DWORDS(0x70000007, 0, 0, 0xa72000, 0, 0x10002, 0xc0000007, 0xf0ff0f, 0), VFE,
                   .threads_minus_1 = 167);
    assert_command(12, vfe_state, DWORDS(0x70000007, 0, 0, 0x29f2040, 0, 0x10002, 0, 0, 0), VFE,
                   .threads_minus_1 = 671);
    assert_command(8, pipeline_select, DWORDS(0x69040001), .pipeline = GEN_PIPELINE_MEDIA, .mask = 0x13);
    assert_command(9, pipeline_select, DWORDS(0x69041301), .pipeline = GEN_PIPELINE_MEDIA, .mask = 0x13);
    assert_int_equal(gen_command_identify(12, 0x61050000), GEN_STATE_COMPUTE_MODE);
    assert_int_equal(gen_command_identify(11, 0x61050000), GEN_UNKNOWN_COMMAND);
}

/* The name of the field that does not fit, or "". */
#define MISFIT(ver, name, ...)                                                    \
    ({                                                                            \
        uint32_t dw[GEN_MAX_LAYOUT_DWORDS];                                       \
        struct gen_misfit misfit = {0};                                           \
        gen_try_pack_##name(ver, dw, &(struct gen_##name){__VA_ARGS__}, &misfit); \
        misfit.field ? misfit.field : "";                                         \
    })

static void a_value_that_does_not_fit_is_reported(void **state)
{
    assert_string_equal(MISFIT(9, surface_state, .depth_minus_1 = 2047, .chroma_row = 16383), "");
    assert_string_equal(MISFIT(9, surface_state, .depth_minus_1 = 2048), "depth_minus_1");
    assert_string_equal(MISFIT(9, surface_state, .chroma_row = 16384), "chroma_row");
    assert_string_equal(MISFIT(9, surface_state, .address = 1ull << 48), "address");
    assert_string_equal(MISFIT(9, descriptor, .kernel_offset = 32), "kernel_offset");
    assert_string_equal(MISFIT(9, pipe_control, .data = UINT64_MAX), "");

    assert_string_equal(MISFIT(8, media_walker, .local_inner_x = -512, .local_inner_y = 511), "");
    assert_string_equal(MISFIT(8, media_walker, .local_inner_x = -513), "local_inner_x");
    assert_string_equal(MISFIT(8, media_walker, .local_inner_y = 512), "local_inner_y");
    assert_string_equal(MISFIT(9, media_walker, .local_inner_y = 512), "");

    assert_string_equal(MISFIT(9, load_register_imm, .extra_dwords = 254), "");
    assert_string_equal(MISFIT(9, load_register_imm, .extra_dwords = 255), "extra_dwords");
    assert_string_equal(MISFIT(9, noop, .extra_dwords = 1), "extra_dwords");
}

/* libcmrt 1.0.6 lets negative steps spill into reserved bits, and sends short forms. */
static void parsing_ignores_reserved_bits_and_missing_dwords(void **state)
{
    uint32_t walker[18] = {0x71030010, [12] = 0x1fffe};
    for (unsigned ver = 8; ver <= 9; ver++) {
        struct gen_media_walker parsed = gen_unpack_media_walker(ver, walker);
        assert_int_equal(parsed.local_inner_x, -2);
        assert_int_equal(parsed.local_inner_y, 1);
        assert_int_equal(parsed.extra_dwords, 1);
    }
    struct gen_pipe_control control = gen_unpack_pipe_control(9, DWORDS(0x7a000003, 0, 8, 0, 5, 0xbad));
    assert_int_equal(control.data, 5);
}

static void state_equals_intels(void **state)
{
    uint32_t dw[16];
    struct gen_surface_state buffer = {
        .type = GEN_SURFTYPE_BUFFER, .format = 0x1ff, .horizontal_alignment = 1, .vertical_alignment = 1};
    gen_set_buffer_elements(&buffer, 1000000);
    gen_pack_surface_state(9, dw, &buffer);
    assert_memory_equal(dw, DWORDS(0x87fd4000, 0, 0x1e84003f, 0), 16);
    gen_set_buffer_elements(&buffer, 1u << 31);
    assert_int_equal(gen_buffer_elements(&buffer), 1u << 31);

    struct gen_surface_state luma =
        gen_unpack_surface_state(9, (uint32_t[16]){0x25017000, 0, 0xef004f, 0x17f, [7] = 0x09770000});
    assert_true(luma.type == GEN_SURFTYPE_2D && luma.format == 0x140 && luma.tiling == 3);
    assert_true(luma.width_minus_1 == 79 && luma.height_minus_1 == 239 && luma.pitch_minus_1 == 383);
    assert_true(luma.select_red == GEN_SELECT_RED && luma.select_alpha == GEN_SELECT_ALPHA);

    gen_pack_descriptor(9, dw,
                        &(struct gen_descriptor){.per_thread_regs = 1,
                                                 .group_threads = 8,
                                                 .barrier = true,
                                                 .local_memory = gen_local_memory_field(9, 4096),
                                                 .cross_thread_regs = 2});
    assert_memory_equal(dw + 5, DWORDS(0x10000, 0x230008, 2), 12);
}

static void local_memory_is_rounded_up_to_a_size_that_exists(void **state)
{
    static const uint32_t rows[][3] = {{0, 0, 0},    {1, 1, 1},    {1025, 1, 2},
                                       {4096, 1, 3}, {9000, 4, 5}, {65536, 16, 7}};
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        assert_int_equal(gen_local_memory_field(8, rows[i][0]), rows[i][1]);
        assert_int_equal(gen_local_memory_field(9, rows[i][0]), rows[i][2]);
    }
}

static void assert_disjoint(const struct gen_named_field *fields, uint32_t length)
{
    for (unsigned i = 0; gen_at(i); i++) {
        unsigned ver = gen_at(i)->ver, dwords = gen_amount(ver, length);
        uint32_t used[GEN_MAX_LAYOUT_DWORDS + 1] = {0};
        for (const struct gen_named_field *named = fields; dwords && named->name; named++) {
            if (gen_field_get(named->field, ver, used, dwords))
                fail_msg("%s overlaps another field on Gen%u", named->name, ver);
            gen_field_fill(named->field, ver, used);
            assert_true(named->field.dword < dwords && !used[dwords]);
        }
    }
}

static void no_two_fields_overlap(void **state)
{
#define CHECK(NAME, length) assert_disjoint(gen_layout_fields(GEN_LAYOUT_##NAME), length);
#define CHECK_COMMAND(name, NAME, header, length_bits, length) CHECK(NAME, length)
#define CHECK_STATE(name, NAME, length) CHECK(NAME, length)
    GEN_COMMANDS(CHECK_COMMAND)
    GEN_STRUCTURES(CHECK_STATE)
}

struct sample {
    uint32_t memory[16];
    FILE *text;
};

static const void *read_sample(void *context, uint64_t address, uint64_t size)
{
    struct sample *sample = context;
    return address + size <= sizeof sample->memory ? sample->memory + address / 4 : NULL;
}

static void print_sample(void *context, const struct gen_item *item)
{
    gen_dump_item(((struct sample *)context)->text, 9, item);
}

static void the_decoder_follows_calls_and_stops_at_nonsense(void **state)
{
    char *text;
    size_t size;
    struct sample sample = {{0x18c00101, 16, 0, 0x05000000, 0x71000005, 2, 0, 0, 0x70003, 0, 0xabc,
                             0x05000000, 0x7fff0000, 0x7105000d},
                            open_memstream(&text, &size)};
    const struct gen_decoder decoder = {
        .ver = 9, .read = read_sample, .visit = print_sample, .context = &sample};
    assert_true(gen_decode_batch(&decoder, 0));
    assert_false(gen_decode_batch(&decoder, 48));
    assert_false(gen_decode_batch(&decoder, 52));
    fclose(sample.text);
    assert_string_equal(text, "000000000000 MI_BATCH_BUFFER_START ppgtt second_level address=0x10\n"
                              "000000000010 MEDIA_OBJECT descriptor=2 x=3 y=7\n"
                              "               00000abc\n"
                              "00000000002c MI_BATCH_BUFFER_END\n"
                              "00000000000c MI_BATCH_BUFFER_END\n");
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commands_equal_intels),
        cmocka_unit_test(fields_come_and_go_with_the_generation),
        cmocka_unit_test(a_value_that_does_not_fit_is_reported),
        cmocka_unit_test(parsing_ignores_reserved_bits_and_missing_dwords),
        cmocka_unit_test(state_equals_intels),
        cmocka_unit_test(local_memory_is_rounded_up_to_a_size_that_exists),
        cmocka_unit_test(no_two_fields_overlap),
        cmocka_unit_test(the_decoder_follows_calls_and_stops_at_nonsense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
