/* Descriptors are those of Intel's shipped kernels. */
#include "vgpu/units/rig.h"

enum { READ = 0x02890000, WRITE = 0x120A8000, TOP_FIELD = 0x600, BOTTOM_FIELD = 0x700 };
enum { ROW_BYTES = 200, ROWS = 45, PITCH = 512 };

struct block {
    int x, y, width, rows;
};

static size_t place(enum gen_tiling tiling, int x, int y)
{
    switch (tiling) {
    case GEN_TILING_Y:
        return ((y / 32) * (PITCH / 128) + x / 128) * 4096 + (x % 128 / 16) * 512 + (y % 32) * 16 + x % 16;
    case GEN_TILING_X: return ((y / 8) * (PITCH / 512) + x / 512) * 4096 + (y % 8) * 512 + x % 512;
    default: return y * PITCH + x;
    }
}

static struct gen_surface_state frame(enum gen_format format, enum gen_tiling tiling)
{
    struct gen_surface_state state = rig_image(format, ROW_BYTES / 4, ROWS, PITCH);
    state.tiling = tiling;
    return state;
}

static void set_block(struct block block)
{
    rig.payload.dwords[0][0] = (uint32_t)block.x;
    rig.payload.dwords[0][1] = (uint32_t)block.y;
    rig.payload.dwords[0][2] = (uint32_t)((block.rows - 1) << 16 | (block.width - 1));
}

static int row_step(int width)
{
    return width <= 4 ? 4 : width <= 8 ? 8 : width <= 16 ? 16 : width <= 32 ? 32 : 64;
}

static struct block random_block(int alignment)
{
    struct block block = {.width = 1 + (int)random_below(&rig.seed, 64)};
    block.rows = 1 + (int)random_below(&rig.seed, 256 / row_step(block.width));
    block.x = ((int)random_below(&rig.seed, ROW_BYTES + 160) - 80) / alignment * alignment;
    block.y = (int)random_below(&rig.seed, ROWS + 40) - 20;
    set_block(block);
    return block;
}

static const enum gen_tiling tilings[] = {GEN_TILING_LINEAR, GEN_TILING_X, GEN_TILING_Y};

static void a_read_repeats_the_nearest_pixel(void **state)
{
    const enum gen_format formats[] = {GEN_FORMAT_R8_UNORM, GEN_FORMAT_R8G8_UNORM, GEN_FORMAT_B8G8R8A8_UNORM,
                                       GEN_FORMAT_R16G16B16A16_UNORM};
    for (int round = 0; round < 6000; round++) {
        enum gen_tiling tiling = tilings[round % 3];
        int pixel = 1 << round % 4;
        rig_bind(7, frame(formats[round % 4], tiling));
        struct block block = random_block(1);
        rig_send(GEN_SFID_DATA1, READ + 7);

        uint8_t expected[512];
        memset(expected, RIG_UNTOUCHED, sizeof expected);
        for (int row = 0; row < block.rows; row++) {
            for (int i = 0; i < block.width; i++) {
                int x = block.x + i;
                while (x < 0 || x >= ROW_BYTES)
                    x += x < 0 ? pixel : -pixel;
                expected[row * row_step(block.width) + i] =
                    rig.memory[place(tiling, x, CLAMP(block.y + row, 0, ROWS - 1))];
            }
        }
        assert_memory_equal(rig.reply.bytes, expected, sizeof expected);
    }
}

static void a_write_drops_what_falls_outside(void **state)
{
    for (int round = 0; round < 900; round++) {
        enum gen_tiling tiling = tilings[round % 3];
        rig_bind(0, frame(GEN_FORMAT_R8_UNORM, tiling));
        struct block block = random_block(4);
        random_fill(&rig.seed, rig.payload.dwords[1], 256);
        rig_send(GEN_SFID_DATA1, WRITE);
        for (int y = MAX(block.y, 0); y < MIN(block.y + block.rows, ROWS); y++)
            for (int x = MAX(block.x, 0); x < MIN(block.x + block.width, ROW_BYTES); x++)
                rig.expected[place(tiling, x, y)] =
                    rig.payload.bytes[32 + (y - block.y) * row_step(block.width) + x - block.x];
        assert_false(memcmp(rig.memory, rig.expected, RIG_BYTES));
    }
}

static void packed_yuv_repeats_the_outer_luma_with_its_chroma(void **state)
{
    memcpy(rig.memory, "aUbVcPdQ", 8);
    rig_bind(0, rig_image(GEN_FORMAT_YCRCB_NORMAL, 2, 1, 64));
    set_block((struct block){-4, 0, 16, 1});
    rig_send(GEN_SFID_DATA1, READ);
    assert_memory_equal(rig.reply.bytes, "aUaVaUbVcPdQdPdQ", 16);

    memcpy(rig.memory, "UaVbPcQd", 8);
    rig_bind(0, rig_image(GEN_FORMAT_YCRCB_SWAPY, 2, 1, 64));
    rig_send(GEN_SFID_DATA1, READ);
    assert_memory_equal(rig.reply.bytes, "UaVaUaVbPcQdPdQd", 16);
}

/* Reads down from row -2 of a frame whose six rows are named by their digits. */
static void expect_rows(struct gen_surface_state state, uint32_t modifier, const char *rows)
{
    for (int y = 0; y < 6; y++)
        rig.memory[y * 64] = (uint8_t)('0' + y);
    rig_bind(0, state);
    set_block((struct block){0, -2, 1, (int)strlen(rows)});
    rig_send(GEN_SFID_DATA1, READ + modifier);
    for (size_t i = 0; rows[i]; i++)
        assert_int_equal(rig.reply.bytes[4 * i], rows[i]);
}

static void fields_take_every_other_row(void **state)
{
    struct gen_surface_state surface = rig_image(GEN_FORMAT_R8_UNORM, 1, 6, 64);
    expect_rows(surface, 0, "0001234555");
    expect_rows(surface, TOP_FIELD, "0002444");
    expect_rows(surface, BOTTOM_FIELD, "1113555");
    surface.boundary_pixel_mode = UNIT_BOUNDARY_PROGRESSIVE;
    expect_rows(surface, TOP_FIELD, "0002455");
    expect_rows(surface, BOTTOM_FIELD, "0013555");
    surface.boundary_pixel_mode = UNIT_BOUNDARY_INTERLACED;
    expect_rows(surface, 0, "0101234545");

    surface = rig_image(GEN_FORMAT_R8_UNORM, 1, 3, 64);
    surface.line_stride = surface.line_stride_offset = 1;
    expect_rows(surface, 0, "1113555");
    expect_rows(surface, TOP_FIELD, "0002444");
}

static void a_field_write_leaves_the_other_field(void **state)
{
    rig_bind(0, rig_image(GEN_FORMAT_R8_UNORM, 1, 6, 64));
    set_block((struct block){0, 1, 4, 3});
    memcpy(rig.payload.dwords[1], "abcdefghijkl", 12);
    rig_send(GEN_SFID_DATA1, WRITE + BOTTOM_FIELD);
    memcpy(rig.expected + 3 * 64, "abcd", 4);
    memcpy(rig.expected + 5 * 64, "efgh", 4);
    rig_assert_memory();
}

static void the_farthest_coordinates_stay_at_the_corners(void **state)
{
    rig_bind(0, frame(GEN_FORMAT_R8_UNORM, GEN_TILING_LINEAR));
    set_block((struct block){INT32_MAX, INT32_MAX, 8, 8});
    rig_send(GEN_SFID_DATA1, READ);
    assert_int_equal(rig.reply.bytes[63], rig.memory[(ROWS - 1) * PITCH + ROW_BYTES - 1]);
    set_block((struct block){INT32_MIN, INT32_MIN, 8, 8});
    rig_send(GEN_SFID_DATA1, READ + TOP_FIELD);
    assert_int_equal(rig.reply.bytes[63], rig.memory[0]);
    rig_send(GEN_SFID_DATA1, WRITE);
    rig_assert_memory();
}

static void a_surface_may_end_with_its_last_pixel(void **state)
{
    struct gen_surface_state tiled = rig_image(GEN_FORMAT_R8_UNORM, 32, 33, 256),
                             field = rig_image(GEN_FORMAT_R8_UNORM, 1, 2, 64);
    tiled.tiling = GEN_TILING_Y;
    tiled.address += RIG_BYTES - 3 * GEN_TILE_BYTES;
    field.line_stride = 1;
    field.address += RIG_BYTES - (2 * 64 + 4);
    set_block((struct block){1000, 1000, 1, 1});
    rig_bind(0, tiled);
    rig_send(GEN_SFID_DATA1, READ);
    assert_int_equal(rig.reply.bytes[0], rig.memory[RIG_BYTES - GEN_TILE_BYTES + 7 * 512 + 15]);
    rig_bind(0, field);
    rig_send(GEN_SFID_DATA1, READ);
    assert_int_equal(rig.reply.bytes[0], rig.memory[RIG_BYTES - 1]);
}

static void a_null_surface_reads_as_zeros(void **state)
{
    rig_bind(0, (struct gen_surface_state){.type = GEN_SURFTYPE_NULL});
    set_block((struct block){-4, 0, 16, 2});
    rig_send(GEN_SFID_DATA1, READ);
    assert_memory_equal(rig.reply.bytes, (uint8_t[32]){0}, 32);
    rig_send(GEN_SFID_DATA1, WRITE);
    rig_assert_memory();
}

static void bad_blocks_are_explained(void **state)
{
    rig_bind(0, frame(GEN_FORMAT_R8_UNORM, GEN_TILING_LINEAR));
    set_block((struct block){0, 0, 33, 5});
    rig_expect_fault(
        GEN_SFID_DATA1, READ,
        "media block read to data port 1 (SFID 0xc, descriptor 0x02890000): a block of 33 bytes by 5 rows");
    set_block((struct block){0, 0, 32, 5});
    rig_expect_fault(GEN_SFID_DATA1, 0x02490000, "a reply of 5 registers");
    rig_expect_fault(GEN_SFID_DATA1, 0x0A0A8000, "a payload of 6 registers");
    set_block((struct block){6, 0, 4, 1});
    rig_expect_fault(GEN_SFID_DATA1, WRITE, "byte offset 6 is not aligned");
    rig_bind(0, rig_buffer(0, 64));
    rig_expect_fault(GEN_SFID_DATA1, READ, "wrong kind of surface");
    rig_assert_memory();
}

static void a_strict_batch_needs_aligned_rows(void **state)
{
    set_block((struct block){0, 0, 4, 1});
    for (uint32_t pitch = 64; pitch <= 128; pitch += 4)
        for (uint32_t offset = 0; offset <= 64; offset += 4) {
            struct gen_surface_state surface = rig_image(GEN_FORMAT_R8_UNORM, 4, 4, pitch);
            surface.address += offset;
            rig.bindings.is_strict = false;
            rig_bind(0, surface);
            rig_send(GEN_SFID_DATA1, READ);
            rig.bindings.is_strict = true;
            rig_bind(0, surface);
            bool is_aligned = pitch % 64 == 0 && offset % 32 == 0;
            assert_int_equal(rig_try(GEN_SFID_DATA1, READ), is_aligned);
            assert_int_equal(rig_try(GEN_SFID_DATA1, WRITE), is_aligned);
        }
    assert_contains(rig.fault, "pitch is not a multiple of 64 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_read_repeats_the_nearest_pixel),
        rig_test(a_write_drops_what_falls_outside),
        rig_test(packed_yuv_repeats_the_outer_luma_with_its_chroma),
        rig_test(fields_take_every_other_row),
        rig_test(a_field_write_leaves_the_other_field),
        rig_test(the_farthest_coordinates_stay_at_the_corners),
        rig_test(a_surface_may_end_with_its_last_pixel),
        rig_test(a_null_surface_reads_as_zeros),
        rig_test(bad_blocks_are_explained),
        rig_test(a_strict_batch_needs_aligned_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
