/* The MI commands that compute and decide, against the same in C. Commands are written as the dwords of
 * Mesa's genxml, so that a wrong row in our tables shows. */
#include "support/random.h"
#include "vgpu/cs/probe.h"

enum {
    DATA = BATCH_ADDRESS + BATCH_DATA,
    GPR = 0x2600,
    PREDICATE_SOURCES = 0x2400,
    PREDICATE_RESULT = 0x2418
};
enum {
    LOAD = 0x080,
    LOAD_INVERSE = 0x480,
    LOAD_0 = 0x081,
    LOAD_1 = 0x481,
    STORE = 0x180,
    STORE_INVERSE = 0x580
};
enum { ADD = 0x100, SUB, AND, OR, XOR };
enum { SOURCE_A = 0x20, SOURCE_B = 0x21, ACCUMULATOR = 0x31, ZERO = 0x32, CARRY = 0x33 };

#define PUT(...) put((const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}))
#define ALU(opcode, destination, source) ((uint32_t)(opcode) << 20 | (destination) << 10 | (source))
#define MATH(...) PUT(0x0d000000 + ARRAY_SIZE(((uint32_t[]){__VA_ARGS__})) - 1, __VA_ARGS__)

static const uint64_t samples[] = {0,          1,          0x7fffffff,         0x80000000, 0xffffffff,
                                   1ull << 32, 1ull << 63, 0x123456789abcdef0, UINT64_MAX};
static atomic_uint groups;

static void put(const uint32_t *dwords, size_t bytes)
{
    probe.batch.next = mempcpy(probe.batch.next, dwords, bytes);
}

static void load_qword(uint32_t offset, uint64_t value)
{
    PUT(0x11000003, offset, (uint32_t)value, offset + 4, value >> 32);
}

static void store_register(uint32_t offset, unsigned dword)
{
    PUT(0x12000002, offset, DATA + 4 * dword, 0);
}

static void store_general(unsigned index, unsigned qword)
{
    store_register(GPR + 8 * index, 2 * qword);
    store_register(GPR + 8 * index + 4, 2 * qword + 1);
}

static uint32_t *dwords(void)
{
    return batch_dwords(&probe.batch, BATCH_DATA);
}

static uint64_t *qwords(void)
{
    return (uint64_t *)dwords();
}

static void begin(const char *platform)
{
    probe_begin(gen_find(platform), 1);
}

static void the_alu_computes_in_64_bits(void **state)
{
    for (size_t i = 0; i < ARRAY_SIZE(samples) * ARRAY_SIZE(samples); i++) {
        uint64_t a = samples[i / ARRAY_SIZE(samples)], b = samples[i % ARRAY_SIZE(samples)];
        const uint64_t expected[] = {a + b,
                                     -(uint64_t)(a + b < a),
                                     a - b,
                                     -(uint64_t)(a < b),
                                     -(uint64_t)(a != b),
                                     a & b,
                                     a | b,
                                     a ^ ~b,
                                     UINT64_MAX};
        begin("skl");
        load_qword(GPR + 8 * 14, a);
        load_qword(GPR + 8 * 15, b);
        MATH(ALU(LOAD, SOURCE_A, 14), ALU(LOAD, SOURCE_B, 15), ALU(ADD, 0, 0), ALU(STORE, 0, ACCUMULATOR),
             ALU(STORE, 1, CARRY), ALU(SUB, 0, 0));
        MATH(ALU(STORE, 2, ACCUMULATOR), ALU(STORE, 3, CARRY), ALU(STORE_INVERSE, 4, ZERO), 0, ALU(AND, 0, 0),
             ALU(STORE, 5, ACCUMULATOR), ALU(OR, 0, 0), ALU(STORE, 6, ACCUMULATOR),
             ALU(LOAD_INVERSE, SOURCE_B, 15), ALU(XOR, 0, 0), ALU(STORE, 7, ACCUMULATOR),
             ALU(LOAD_0, SOURCE_A, 0), ALU(LOAD_1, SOURCE_B, 0), ALU(ADD, 0, 0), ALU(STORE, 8, ACCUMULATOR));
        for (unsigned k = 0; k < ARRAY_SIZE(expected); k++)
            store_general(k, k);
        probe_run();
        assert_memory_equal(qwords(), expected, sizeof expected);
    }
}

static void values_move_between_registers_and_memory(void **state)
{
    begin("tgl");
    PUT(0x10000004, DATA, 0, 0x11223344, 5, 6); /* three dwords */
    PUT(0x14800002, GPR, DATA, 0);              /* MI_LOAD_REGISTER_MEM */
    PUT(0x11000901, GPR, 0xaabbccdd);           /* keeps bytes 0 and 3 */
    PUT(0x150c0001, 0x600, 0x608);              /* MI_LOAD_REGISTER_REG, relative to the engine */
    store_register(GPR + 8, 3);
    PUT(0x17000003, DATA + 16, 0, DATA + 4, 0);        /* MI_COPY_MEM_MEM */
    PUT(0x11000003, 0x2580, 0x60006, 0x2580, 0x20000); /* a masked register */
    store_register(0x2580, 5);
    PUT(0x7a000004, 1 << 23, PREDICATE_RESULT, 0, 0xff, 0); /* a post-sync write to a register of one bit */
    store_register(PREDICATE_RESULT, 6);
    probe_run();
    assert_memory_equal(dwords(), ((uint32_t[]){0x11223344, 5, 6, 0x11bbcc44, 5, 4, 1}), 28);
}

/* `a` is in memory. Both are sign-extended from the size of the data. */
static uint64_t atomic_result(unsigned opcode, uint64_t a, uint64_t b, uint64_t second)
{
    const uint64_t results[] = {0,
                                a & b,
                                a | b,
                                a ^ b,
                                b,
                                a + 1,
                                a - 1,
                                a + b,
                                a - b,
                                b - a,
                                MAX((int64_t)a, (int64_t)b),
                                MIN((int64_t)a, (int64_t)b),
                                MAX(a, b),
                                MIN(a, b),
                                a == b ? second : a,
                                a - 1};
    return results[opcode];
}

static void assert_atomic(unsigned opcode, uint32_t is_qword, bool is_inline, uint64_t a, uint64_t b)
{
    const uint64_t second = 0x5555555566666666, mask = low_bits(32 << is_qword);
    const uint32_t header = 0x17810000 | is_qword << 19 | is_qword << 13 | opcode << 8;
    begin("tgl");
    qwords()[0] = a;
    if (is_inline) {
        PUT(header | 1 << 18 | 9, DATA, 0, (uint32_t)b, (uint32_t)second, b >> 32, second >> 32, 0, 0, 0, 0);
    } else {
        load_qword(GPR, b);
        load_qword(GPR + 16, second);
        PUT(header | 1, DATA, 0);
    }
    store_general(4, 1);
    probe_run();
    uint64_t result = is_qword ? atomic_result(opcode, a, b, second)
                               : atomic_result(opcode, (int32_t)a, (int32_t)b, second);
    assert_int_equal(qwords()[0], (a & ~mask) | (result & mask));
    assert_int_equal(qwords()[1], (opcode == 15 ? result : a) & mask);
}

static void atomics_change_memory_and_return_it(void **state)
{
    uint64_t seed = 0;
    for (unsigned i = 0; i < 15 * 32; i++) {
        uint64_t a = samples[random_below(&seed, ARRAY_SIZE(samples))];
        uint64_t b = samples[random_below(&seed, ARRAY_SIZE(samples))];
        assert_atomic(1 + i / 32, i & 1, i & 2, a, b);
    }
}

static enum vgpu_outcome count_group(const struct vgpu_dispatch *dispatch, const struct vgpu_span *span)
{
    groups++;
    return VGPU_DONE;
}

/* The sequence of Broadwell's PRM, volume 15, "GPGPU Indirect Thread Dispatch". */
static void an_indirect_walker_is_skipped_when_a_size_is_zero(void **state)
{
    static const uint32_t sizes[][3] = {{2, 3, 4}, {0, 3, 4}, {2, 0, 4}, {2, 3, 0}};
    enum { LOAD_OR_EQUAL = 0x06000092, INVERSE = 0x40 };
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        begin("bdw");
        memcpy(dwords(), sizes[i], sizeof sizes[i]);
        batch_set_state(&probe.batch, GEN_PIPELINE_GPGPU, (struct gen_vfe_state){0},
                        (struct gen_descriptor){.group_threads = 1});
        for (uint32_t axis = 0; axis < 3; axis++) {
            PUT(0x14800002, 0x2500 + 4 * axis, DATA + 4 * axis, 0);
            PUT(0x14800002, PREDICATE_SOURCES, DATA + 4 * axis, 0);
            PUT(LOAD_OR_EQUAL | (axis == 2 ? INVERSE : 0));
        }
        EMIT(&probe.batch, gpgpu_walker, .predicated = 1, .indirect_parameters = 1);
        EMIT(&probe.batch, gpgpu_walker, .predicated = 1, .end_x = 100, .end_y = 1, .end_z = 1);
        PUT(0x12200002, 0x2504, DATA + 12, 0);
        groups = 0;
        probe.visit = count_group;
        probe_run();
        assert_int_equal(groups, i ? 0 : 124);
        assert_int_equal(dwords()[3], i ? 0 : 3);
    }
}

static void set_predicate_switches_commands_off(void **state)
{
    static const uint32_t conditions[] = {0, 1, 2, 3, 4, 15};
    begin("skl");
    PUT(0x11000001, 0x23bc, 1);
    for (uint32_t i = 0; i < ARRAY_SIZE(conditions); i++)
        PUT(0x00800000 | conditions[i], 0x10000002, DATA + 4 * i, 0, 1);
    PUT(0x00800000);
    probe_run();
    assert_memory_equal(dwords(), ((uint32_t[]){1, 1, 0, 0, 1, 0}), 24);
}

/* A loop like that of alloc_noa_wait() in i915's i915_perf.c. */
static void a_batch_can_wait_for_the_clock(void **state)
{
    enum { TICKS = 12000, ONE_MS = NS_PER_MS - NS_PER_US };
    static const uint32_t clocks[] = {0x2358, 0x23a8};
    for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
        begin("skl");
        load_qword(GPR + 16, TICKS);
        load_qword(GPR + 24, UINT32_MAX);
        PUT(0x15000001, clocks[i], GPR);
        uint32_t loop = BATCH_ADDRESS + (uint32_t)((uint8_t *)probe.batch.next - probe.batch.memory);
        PUT(0x15000001, clocks[i], GPR + 8);
        MATH(ALU(LOAD, SOURCE_A, 1), ALU(LOAD, SOURCE_B, 0), ALU(SUB, 0, 0), ALU(LOAD, SOURCE_A, ACCUMULATOR),
             ALU(LOAD, SOURCE_B, 3), ALU(AND, 0, 0), ALU(LOAD, SOURCE_A, ACCUMULATOR), ALU(LOAD, SOURCE_B, 2),
             ALU(SUB, 0, 0), ALU(STORE, 4, CARRY));
        PUT(0x02800000, 0x15000001, GPR + 32, 0x241c, 0x18808101, loop, 0);
        uint64_t start_ns = clock_now_ns();
        probe_run();
        assert_in_range(clock_now_ns() - start_ns, ONE_MS, UINT64_MAX);
    }
}

static void what_is_not_implemented_is_named(void **state)
{
    static const struct {
        uint32_t dwords[6];
        const char *words;
    } cases[] = {
        {{0x0d000000, ALU(0x105, 0, 0)}, "ALU_INSTRUCTION sets opcode to 261"},
        {{0x0d000000, ALU(LOAD, 3, 0)}, "sets destination to 3"},
        {{0x0d000000, ALU(STORE, 0, 16)}, "sets source to 16"},
        {{0x06000083}, "MI_PREDICATE sets compare to 3"},
        {{0x00800005}, "MI_SET_PREDICATE sets skip to 5"},
        {{0x0e004002, 0, DATA}, "MI_SEMAPHORE_WAIT sets polls to 0"},
        {{0x17904e01, DATA}, "MI_ATOMIC sets size to 2"},
        {{0x17840401, DATA}, "does not fit its operands"},
        {{0x11000001, 0x7004}, "register 0x7004 is privileged or not implemented"},
        {{0x11000001, 0x2358}, "TIMESTAMP (0x2358) cannot be written"},
        {{0x11000001, 0x2580, 0x100}, "bit 8 of register CS_CHICKEN1"},
        {{0x11000003, GPR, 0, GPR | 1}, "bit 0 of dword 1, which is reserved"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        begin("skl");
        put(cases[i].dwords, sizeof cases[i].dwords);
        assert_batch_fails(cases[i].words);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_alu_computes_in_64_bits),
        cmocka_unit_test(values_move_between_registers_and_memory),
        cmocka_unit_test(atomics_change_memory_and_return_it),
        cmocka_unit_test(an_indirect_walker_is_skipped_when_a_size_is_zero),
        cmocka_unit_test(set_predicate_switches_commands_off),
        cmocka_unit_test(a_batch_can_wait_for_the_clock),
        cmocka_unit_test(what_is_not_implemented_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
