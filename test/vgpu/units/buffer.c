/* Scattered, block and atomic messages. `iga64 -p=9 -Xdsd SFID DESCRIPTOR` explains each descriptor. */
#include "vgpu/units/rig.h"

#include <pthread.h>

enum { BUFFER = 3, START = 4096, BYTES = 96 };

/* The bytes of the buffer as a kernel should see them. */
static uint64_t buffer_value(uint64_t offset, unsigned bytes)
{
    uint64_t value = 0;
    if (offset + bytes <= BYTES)
        memcpy(&value, rig.memory + START + offset, bytes);
    return value;
}

static void oword_blocks_end_with_the_buffer(void **state)
{
    rig_bind(BUFFER, rig_buffer(START, BYTES));
    rig.payload.dwords[0][2] = 1;
    rig_send(GEN_SFID_DATA0, 0x02480400 + BUFFER);
    assert_memory_equal(rig.reply.bytes, rig.memory + START + 16, 80);
    assert_memory_equal(rig.reply.bytes + 80, (uint8_t[48]){0}, 48);

    rig.payload.dwords[0][2] = 12;
    rig_send(GEN_SFID_DATA0, 0x02184200 + BUFFER);
    assert_memory_equal(rig.reply.bytes, rig.memory + START + 12, 32);

    rig.payload.dwords[0][2] = 2;
    rig_send(GEN_SFID_DATA0, 0x02180100 + BUFFER);
    assert_int_equal(rig.reply.bytes[15], RIG_UNTOUCHED);
    assert_memory_equal(rig.reply.bytes + 16, rig.memory + START + 32, 16);

    random_fill(&rig.seed, rig.payload.dwords[1], 128);
    rig_send(GEN_SFID_DATA0, 0x0A0A0400 + BUFFER);
    memcpy(rig.expected + START + 32, rig.payload.dwords[1], 64);
    rig_assert_memory();
}

static void scratch_moves_the_enabled_lanes(void **state)
{
    const size_t place = 2048 + 5 * 32;
    rig.payload.dwords[0][5] = 2048 | 0x1FF;
    random_fill(&rig.seed, rig.payload.dwords[1], 128);
    rig.lane_mask = 0x0201;
    rig_send(GEN_SFID_DATA0, 0x0A0F2005);
    for (size_t dword = 0; dword < 32; dword++)
        if (dword % 16 == 0 || dword % 16 == 9)
            memcpy(rig.expected + place + 4 * dword, rig.payload.bytes + 32 + 4 * dword, 4);
    rig_assert_memory();

    rig.lanes = 8;
    rig.lane_mask = 0xFF;
    rig_send(GEN_SFID_DATA0, 0x024C2005);
    assert_memory_equal(rig.reply.bytes, rig.memory + place, 128);
}

static void byte_gathers_extend_with_zeros_and_skip_disabled_lanes(void **state)
{
    rig_bind(BUFFER, rig_buffer(START, BYTES));
    rig.lane_mask = 0xFFFD;
    for (unsigned slot = 0; slot < 16; slot++)
        rig.payload.dwords[slot / 8][slot % 8] = slot ? BYTES - 10 + slot : UINT32_MAX;
    for (unsigned size = 0; size < 3; size++) {
        rig_send(GEN_SFID_DATA0, 0x04210100 + (size << 10) + BUFFER);
        for (unsigned slot = 0; slot < 16; slot++)
            assert_int_equal(rig.reply.dwords[slot / 8][slot % 8],
                             slot == 1 ? 0xCDCDCDCD
                                       : buffer_value(rig.payload.dwords[slot / 8][slot % 8], 1 << size));
    }
}

static void a_header_offsets_scatters_and_the_last_lane_wins(void **state)
{
    rig_bind(BUFFER, rig_buffer(START, BYTES));
    rig.payload.dwords[0][2] = 10;
    memcpy(rig.payload.dwords[1], (uint32_t[]){0, 3, 3, 7, 85, 1000, 13, 14}, 32);
    memcpy(rig.payload.dwords[2], "aA..bB..cC..dD..eE..fF..gG..hH..", 32);
    rig_send(GEN_SFID_DATA0, 0x060B0400 + BUFFER);
    memcpy(rig.expected + START + 10, "aA", 2);
    memcpy(rig.expected + START + 13, "cC", 2);
    memcpy(rig.expected + START + 17, "dD", 2);
    memcpy(rig.expected + START + 23, "ghH", 3);
    rig_assert_memory();

    rig_send(GEN_SFID_DATA0, 0x0418C200 + BUFFER);
    for (unsigned slot = 0; slot < 8; slot++)
        assert_int_equal(rig.reply.dwords[0][slot], buffer_value((10 + rig.payload.dwords[1][slot]) * 4, 4));
}

static void untyped_messages_pack_their_enabled_channels(void **state)
{
    rig_bind(BUFFER, rig_buffer(START, BYTES));
    for (unsigned slot = 0; slot < 8; slot++)
        rig.payload.dwords[0][slot] = slot * 12;
    rig_send(GEN_SFID_DATA1, 0x02206500 + BUFFER);
    for (unsigned slot = 0; slot < 8; slot++) {
        assert_int_equal(rig.reply.dwords[0][slot], buffer_value(slot * 12 + 4, 4));
        assert_int_equal(rig.reply.dwords[1][slot], buffer_value(slot * 12 + 12, 4));
    }
}

static void local_memory_ends_at_its_declared_size(void **state)
{
    random_fill(&rig.seed, &rig.payload, sizeof rig.payload);
    for (unsigned slot = 0; slot < 16; slot++)
        rig.payload.dwords[slot / 8][slot % 8] = RIG_LOCAL_BYTES - 8 * 16 + slot * 16;
    rig_send(GEN_SFID_DATA1, 0x140250FE);
    for (unsigned dword = 0; dword < 32; dword++)
        assert_memory_equal(rig.local_memory + RIG_LOCAL_BYTES - 128 + dword * 4,
                            &rig.payload.dwords[2 + dword % 4 * 2][dword / 4], 4);
    assert_memory_equal(rig.local_memory + RIG_LOCAL_BYTES, (uint8_t[RIG_LOCAL_BYTES]){0}, RIG_LOCAL_BYTES);
}

static void a64_messages_reach_any_listed_object(void **state)
{
    for (unsigned slot = 0; slot < 8; slot++)
        rig.payload.qwords[slot / 4][slot % 4] = RIG_ADDRESS + slot * 40ull;
    rig_send(GEN_SFID_DATA1, 0x044406FF);
    for (unsigned slot = 0; slot < 8; slot++)
        for (unsigned element = 0; element < 2; element++)
            assert_memory_equal(&rig.reply.qwords[2 * element + slot / 4][slot % 4],
                                rig.memory + slot * 40 + element * 8, 8);

    rig.payload.qwords[0][0] = RIG_ADDRESS + 20;
    rig_send(GEN_SFID_DATA1, 0x024D0CFF);
    assert_memory_equal(rig.reply.bytes, rig.memory + 20, 128);

    rig.payload.qwords[0][0] = RIG_ADDRESS + RIG_BYTES - 64;
    rig_expect_fault(GEN_SFID_DATA1, 0x024D0CFF, "address 0x7f1200010000 is in no buffer");
    rig.payload.qwords[0][0] = RIG_ADDRESS + RIG_BYTES - 1;
    rig_expect_fault(GEN_SFID_DATA1, 0x041404FF, "address 0x7f1200010000 is in no buffer");
    rig.payload.qwords[0][0] = RIG_READ_ONLY_ADDRESS;
    rig_send(GEN_SFID_DATA1, 0x041401FF);
    rig_expect_fault(GEN_SFID_DATA1, 0x060681FF, "read-only");
    rig_assert_memory();
}

struct atomic_case {
    uint32_t descriptor;
    unsigned bytes;
    uint64_t before, first, second, after;
};

static void check_atomic(const struct atomic_case *c)
{
    bool is_a64 = c->descriptor >> 18 & 1;
    unsigned first_reg = is_a64 ? 2 : 1;
    memcpy(rig.memory + 8, &c->before, c->bytes);
    memcpy(rig.expected + 8, &c->after, c->bytes);
    rig.payload.qwords[0][0] = is_a64 ? RIG_ADDRESS + 8 : 8;
    rig.payload.qwords[first_reg][0] = c->first;
    rig.payload.qwords[first_reg + (c->bytes == 8 ? 2 : 1)][0] = c->second;
    rig_send(GEN_SFID_DATA1, rig_lengths(6, 2) | c->descriptor);
    rig_assert_memory();
    assert_memory_equal(rig.reply.bytes, (c->descriptor & 0xF00) == 0xF00 ? &c->after : &c->before, c->bytes);
}

static void every_atomic_gives_its_result_and_returns_the_old_value(void **state)
{
    enum { DWORD = 0xB000, QWORD = 0x4B0FF, WORD = 0xF000, FLOAT = 0x760FF };
    const uint64_t minus_two = (uint64_t)-2, nan = 0x7FC00000, one = 0x3F800000, minus_one = 0xBF800000;
    const struct atomic_case cases[] = {
        {DWORD + 0x100, 4, 12, 10, 0, 8},
        {DWORD + 0x200, 4, 12, 10, 0, 14},
        {DWORD + 0x300, 4, 12, 10, 0, 6},
        {DWORD + 0x400, 4, 12, 10, 0, 10},
        {DWORD + 0x500, 4, UINT32_MAX, 10, 0, 0},
        {DWORD + 0x600, 4, 12, 10, 0, 11},
        {DWORD + 0x700, 4, 12, 10, 0, 22},
        {DWORD + 0x800, 4, 12, 10, 0, 2},
        {DWORD + 0x900, 4, 12, 10, 0, minus_two},
        {DWORD + 0xA00, 4, minus_two, 10, 0, 10},
        {DWORD + 0xB00, 4, 10, minus_two, 0, minus_two},
        {DWORD + 0xC00, 4, 10, minus_two, 0, minus_two},
        {DWORD + 0xD00, 4, minus_two, 10, 0, 10},
        {DWORD + 0xE00, 4, 12, 12, 7, 7},
        {DWORD + 0xE00, 4, 12, 7, 12, 12},
        {DWORD + 0xF00, 4, 12, 0, 0, 11},
        {QWORD + 0x700, 8, UINT32_MAX, 1, 0, 1ull << 32},
        {QWORD + 0xA00, 8, minus_two, UINT32_MAX, 0, UINT32_MAX},
        {QWORD + 0xE00, 8, 1ull << 40, 1ull << 40, 3, 3},
        {QWORD + 0xE00, 8, 1ull << 40, 0, 3, 1ull << 40},
        {WORD + 0x700, 2, 0xFFFF, 2, 0, 1},
        {WORD + 0xB00, 2, 5, 0x8000, 0, 0x8000},
        {FLOAT + 0x100, 4, minus_one, one, 0, one},
        {FLOAT + 0x100, 4, 1, 2, 0, 2},
        {FLOAT + 0x100, 4, one, nan, 0, one},
        {FLOAT + 0x200, 4, nan, one, 0, one},
        {FLOAT + 0x200, 4, minus_one + 1, minus_one, 0, minus_one + 1},
        {FLOAT + 0x300, 4, 0x80000000, 0, one, one},
        {FLOAT + 0x300, 4, nan, nan, one, nan},
    };
    rig.bindings.ver = 12;
    rig_bind(0, rig_buffer(0, 64));
    rig.lane_mask = 1;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        check_atomic(&cases[i]);
}

enum { CONTENDING_ROUNDS = 20000 };

static void *subtract_in_all_lanes(void *descriptor)
{
    const uint32_t payload[16] = {[8] = 1, 1, 1, 1, 1, 1, 1, 1};
    const struct unit_message message = {GEN_SFID_DATA1,          *(uint32_t *)descriptor, 0, 0xFF, 8,
                                         (const uint8_t *)payload};
    struct unit_fault fault;
    for (int round = 0; round < CONTENDING_ROUNDS; round++)
        unit_send(&rig.bindings, &message, &fault);
    return NULL;
}

static void threads_lose_no_atomic_update(void **state)
{
    uint32_t subtract = 0x04009800, predecrement = 0x02009F00;
    pthread_t other;
    rig_bind(0, rig_buffer(0, 64));
    memcpy(rig.memory, &(uint32_t){2 * 8 * CONTENDING_ROUNDS}, 4);
    assert_int_equal(pthread_create(&other, NULL, subtract_in_all_lanes, &subtract), 0);
    subtract_in_all_lanes(&predecrement);
    pthread_join(other, NULL);
    assert_memory_equal(rig.memory, &(uint32_t){0}, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(oword_blocks_end_with_the_buffer),
        rig_test(scratch_moves_the_enabled_lanes),
        rig_test(byte_gathers_extend_with_zeros_and_skip_disabled_lanes),
        rig_test(a_header_offsets_scatters_and_the_last_lane_wins),
        rig_test(untyped_messages_pack_their_enabled_channels),
        rig_test(local_memory_ends_at_its_declared_size),
        rig_test(a64_messages_reach_any_listed_object),
        rig_test(every_atomic_gives_its_result_and_returns_the_old_value),
        rig_test(threads_lose_no_atomic_update),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
