/* The interpreter's integer operations, for one lane. They are computed in 128 bits, so nothing overflows;
 * saturation or truncation happens when the result is stored. */
#include "vgpu/engines/interp/thread.h"

static exact_int source(const struct eu_thread *thread, unsigned index, unsigned lane)
{
    return operand_read(thread, &thread->inst->src[index], lane).integer;
}

static exact_int accumulator(const struct eu_thread *thread, unsigned lane)
{
    struct eu_operand operand = eu_implicit_accumulator(thread->inst);
    return operand_read(thread, &operand, lane).integer;
}

static unsigned shift_count(const struct eu_inst *inst, exact_int count)
{
    bool wide = eu_type_bytes(inst->dst.type) == 8 || eu_type_bytes(inst->src[0].type) == 8;
    return count & (wide ? 63 : 31);
}

static exact_int shift_right(const struct eu_inst *inst, exact_int value, exact_int count)
{
    if (!eu_shr_keeps_sign(&inst->src[0]))
        value = integer_wrap(value, eu_integer_format(&inst->src[0]).bits, false);
    return value >> shift_count(inst, count);
}

/* `mach` finishes a product of dwords. A `mul` has left the product with the second factor's low word in the
 * accumulator, and this adds that with the high word (Mesa, lower_mulh_inst() in compiler/brw_fs.cpp). */
static exact_int finish_product(const struct eu_thread *thread, unsigned lane, exact_int a, exact_int b)
{
    return accumulator(thread, lane) + a * (b & ~(exact_int)0xFFFF);
}

static exact_int rotate_left(const struct eu_inst *inst, exact_int value, exact_int count)
{
    unsigned bits = 8 * eu_type_bytes(inst->src[0].type), by = count & (bits - 1);
    value = integer_wrap(value, bits, false);
    return integer_wrap(value << by | value >> (bits - by), bits, false);
}

static uint32_t reverse_bits(uint32_t value)
{
    uint32_t reversed = 0;
    for (unsigned bit = 0; bit < 32; bit++)
        reversed |= (value >> bit & 1) << (31 - bit);
    return reversed;
}

/* A field that passes bit 31 continues with the sign, or with zeros. */
static exact_int extract_field(const struct eu_inst *inst, unsigned width, unsigned offset, exact_int value)
{
    bool is_signed = eu_type_is_signed(inst->src[2].type);
    return width ? integer_wrap(integer_wrap(value, 32, is_signed) >> offset, width, is_signed) : 0;
}

static uint32_t insert_field(uint32_t mask, uint32_t field, uint32_t base)
{
    return mask ? (field << __builtin_ctz(mask) & mask) | (base & ~mask) : base;
}

/* Counted from the top. Of a signed value, the first bit that differs from the sign. */
static uint32_t first_high_bit(const struct eu_inst *inst, uint32_t value)
{
    if (eu_type_is_signed(inst->src[0].type) && value >> 31)
        value = ~value;
    return value ? (uint32_t)__builtin_clz(value) : UINT32_MAX;
}

/* Both lanes of a pair get its sum. */
static exact_int pair_differences(const struct eu_thread *thread, unsigned lane)
{
    exact_int sum = 0;
    for (unsigned i = lane & ~1u; i <= (lane | 1); i++) {
        exact_int difference = source(thread, 0, i) - source(thread, 1, i);
        sum += difference < 0 ? -difference : difference;
    }
    return sum;
}

static exact_int byte_products(const struct eu_inst *inst, exact_int a, exact_int b)
{
    exact_int sum = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum += integer_wrap(a >> shift, 8, eu_type_is_signed(inst->src[1].type)) *
               integer_wrap(b >> shift, 8, eu_type_is_signed(inst->src[2].type));
    return sum;
}

/* Dividing by zero gives the largest number of the dividend's sign as both quotient and remainder. */
static struct integer_result divide(const struct eu_inst *inst, exact_int a, exact_int b)
{
    if (b)
        return (struct integer_result){a / b, a % b};
    exact_int limit = a < 0                                  ? INT32_MIN
                      : eu_type_is_signed(inst->src[0].type) ? INT32_MAX
                                                             : (exact_int)UINT32_MAX;
    return (struct integer_result){limit, limit};
}

static exact_int single_result(const struct eu_thread *thread, unsigned lane, exact_int a, exact_int b)
{
    const struct eu_inst *inst = thread->inst;
    switch (inst->op) {
    case EU_OP_NOT: return ~a;
    case EU_OP_AND: return a & b;
    case EU_OP_OR: return a | b;
    case EU_OP_XOR: return a ^ b;
    case EU_OP_SHL: return a * ((exact_int)1 << shift_count(inst, b));
    case EU_OP_SHR: return shift_right(inst, a, b);
    case EU_OP_ASR: return a >> shift_count(inst, b);
    case EU_OP_ROL: return rotate_left(inst, a, b);
    case EU_OP_ROR: return rotate_left(inst, a, -b);
    case EU_OP_BFREV: return reverse_bits(a);
    case EU_OP_BFE: return extract_field(inst, a & 31, b & 31, source(thread, 2, lane));
    case EU_OP_BFI1: return (uint32_t)(low_bits(a & 31) << (b & 31));
    case EU_OP_BFI2: return insert_field(a, b, source(thread, 2, lane));
    case EU_OP_LZD: return (uint32_t)a ? __builtin_clz(a) : 32;
    case EU_OP_FBH: return first_high_bit(inst, a);
    case EU_OP_FBL: return (uint32_t)a ? (uint32_t)__builtin_ctz(a) : UINT32_MAX;
    case EU_OP_CBIT: return __builtin_popcount(a);
    case EU_OP_ADD: return a + b;
    case EU_OP_AVG: return (a + b + 1) >> 1;
    case EU_OP_MUL: return a * b;
    case EU_OP_MACL: return finish_product(thread, lane, a, b);
    case EU_OP_MAC: return accumulator(thread, lane) + a * b;
    case EU_OP_MAD: return a + b * source(thread, 2, lane);
    case EU_OP_SAD2: return pair_differences(thread, lane);
    case EU_OP_SADA2: return accumulator(thread, lane) + pair_differences(thread, lane);
    case EU_OP_DP4A: return a + byte_products(inst, b, source(thread, 2, lane));
    case EU_OP_IQOT: return divide(inst, a, b).value;
    case EU_OP_IREM: return divide(inst, a, b).other;
    default: return a; /* the moves */
    }
}

struct integer_result integer_operation(const struct eu_thread *thread, unsigned lane)
{
    exact_int a = source(thread, 0, lane), b = source(thread, 1, lane);
    switch (thread->inst->op) {
    case EU_OP_MACH: {
        exact_int product = finish_product(thread, lane, a, b);
        return (struct integer_result){product >> 32, product};
    }
    case EU_OP_ADDC: {
        exact_int sum = (exact_int)(uint32_t)a + (uint32_t)b;
        return (struct integer_result){sum, sum >> 32};
    }
    case EU_OP_SUBB: {
        exact_int difference = (exact_int)(uint32_t)a - (uint32_t)b;
        return (struct integer_result){difference, difference < 0};
    }
    case EU_OP_IDIV: return divide(thread->inst, a, b);
    default: {
        exact_int value = single_result(thread, lane, a, b);
        return (struct integer_result){value, value};
    }
    }
}
