/* The result of each integer opcode, for all lanes at once. integer_operation() in the interpreter's
 * integer_ops.c defines them.
 *
 * The EU computes integers exactly, and truncates or saturates only when it stores them. The int_ functions
 * of values/integer.h do the same, and choose a width from their operands' ranges. Their last argument is the
 * demanded bits: how many low bits of the result must be right. It keeps a dword multiplication from becoming
 * a 64-bit one whose upper half nothing reads. */
#include "compiler/jit/lower/arithmetic.h"
#include "compiler/jit/target/target.h"
#include "compiler/jit/values/integer.h"

static value_ref source(const struct operation *o, unsigned index)
{
    return operation_read(o, &o->inst->src[index], false);
}

/* A source of which only the demanded bits need be right, for operations whose low bits depend on the
 * sources' low bits alone. */
static value_ref low_source(const struct operation *o, unsigned index)
{
    return operand_value(o->t, (struct source){.operand = &o->inst->src[index],
                                               .enable = o->enable,
                                               .lanes = o->inst->lanes,
                                               .across = false,
                                               .demanded_bits = o->demanded_bits});
}

static value_ref accumulator(const struct operation *o)
{
    struct eu_operand operand = eu_implicit_accumulator(o->inst);
    return operation_read(o, &operand, false);
}

static value_ref masked(value_ref value, wide_int mask)
{
    return int_and(value, value_constant(mask), ALL_BITS);
}

static value_ref dword(value_ref value)
{
    return value_wrap(value, 32, false);
}

/* A shift uses the low five bits of its count, or six if it works on qwords. */
static value_ref shift_count(const struct operation *o)
{
    bool is_wide = eu_type_bytes(o->inst->dst.type) == 8 || eu_type_bytes(o->inst->src[0].type) == 8;
    return masked(source(o, 1), is_wide ? 63 : 31);
}

/* `add`. A negated source is subtracted instead, since negating an unsigned value first would need a wider
 * type. */
static value_ref add_sources(const struct operation *o)
{
    struct eu_operand operands[] = {o->inst->src[0], o->inst->src[1]};
    unsigned negated = operands[1].negate ? 1 : 0;
    bool sees_wrap =
        eu_negation_wraps(&operands[negated]) && o->demanded_bits > 8 * eu_type_bytes(operands[negated].type);
    bool subtracts = operands[negated].negate && !sees_wrap;
    operands[negated].negate &= !subtracts;
    value_ref values[2];
    for (unsigned i = 0; i < 2; i++)
        values[i] = operand_value(o->t, (struct source){.operand = &operands[i],
                                                        .enable = o->enable,
                                                        .lanes = o->inst->lanes,
                                                        .across = false,
                                                        .demanded_bits = o->demanded_bits});
    value_ref first = values[1 - negated], second = values[negated];
    return subtracts ? int_sub(first, second, o->demanded_bits) : int_add(first, second, o->demanded_bits);
}

/* A rotation is a funnel shift of a value with itself. */
static value_ref rotate(const struct operation *o, value_ref a, value_ref count)
{
    unsigned bits = 8 * eu_type_bytes(o->inst->src[0].type), lanes = MAX(a->lanes, count->lanes);
    ir_ref value = value_ir(a, bits, lanes), operands[] = {value, value, value_ir(count, bits, lanes)};
    return value_from_bits(
        ir_call_intrinsic(o->inst->op == EU_OP_ROL ? "llvm.fshl" : "llvm.fshr", operands, 3), false);
}

/* llvm.ctlz or llvm.cttz of a dword. The second argument makes the result for 0 defined, as 32. */
static value_ref count_zeros(const char *intrinsic, value_ref value)
{
    return value_new(ir_call_intrinsic(intrinsic, IR_LIST(value_ir(value, 32, 1), ir_int(1, 0))),
                     (struct range){0, 32});
}

/* The same count, but all ones if no bit is set, as `fbh` and `fbl` have it. */
static value_ref find_bit(const char *intrinsic, value_ref value)
{
    value_ref zeros = count_zeros(intrinsic, value);
    return value_select(int_compare(LLVMIntEQ, zeros, value_constant(32)), value_constant(UINT32_MAX), zeros,
                        ALL_BITS);
}

/* `fbh`. Of a signed value it finds the first bit that differs from the sign, so a negative one is
 * complemented first. */
static value_ref first_high_bit(const struct operation *o, value_ref value)
{
    if (eu_type_is_signed(o->inst->src[0].type))
        value = int_xor(value, int_shift_right(value_wrap(value, 32, true), value_constant(31)), 32);
    return find_bit("llvm.ctlz", value);
}

/* `bfe`. The field is shifted down, then up to bit 31 and back, which extends it with its sign or with
 * zeros. */
static value_ref extract_field(const struct operation *o, value_ref width, value_ref offset)
{
    bool is_signed = eu_type_is_signed(o->inst->src[2].type);
    value_ref field = int_shift_right(value_wrap(source(o, 2), 32, is_signed), offset);
    value_ref spare = masked(int_negate(width, ALL_BITS), 31); /* 32 - width */
    field = int_shift_right(value_wrap(int_shift_left(field, spare, 32), 32, is_signed), spare);
    return value_select(int_compare(LLVMIntEQ, width, value_constant(0)), value_constant(0), field, ALL_BITS);
}

/* `bfi1`: `width` ones from bit `offset` on. */
static value_ref field_mask(value_ref width, value_ref offset)
{
    value_ref one = value_constant(1), shift = masked(offset, 31);
    value_ref ones = int_sub(int_shift_left(one, masked(width, 31), 32), one, 32);
    return dword(int_shift_left(ones, shift, 32));
}

/* `bfi2`: puts `field` into `base` at the place of the mask that `bfi1` made. */
static value_ref insert_field(value_ref mask, value_ref field, value_ref base)
{
    value_ref moved = int_shift_left(field, masked(count_zeros("llvm.cttz", mask), 31), 32);
    return dword(int_or(int_and(moved, mask, 32), int_and(base, int_not(mask, 32), 32), 32));
}

/* `sad2`: both lanes of a pair get the sum of the pair's absolute differences. */
static value_ref pair_differences(const struct operation *o)
{
    value_ref a = operation_read(o, &o->inst->src[0], true);
    value_ref difference = int_abs(int_sub(a, operation_read(o, &o->inst->src[1], true), ALL_BITS));
    value_ref even = lanes_broadcast(difference, 2, 0);
    return int_add(even, lanes_broadcast(difference, 2, 1), ALL_BITS);
}

/* `dp4a`: the first source, plus the dot product of the four bytes of the other two. */
static value_ref byte_products(const struct operation *o)
{
    value_ref sum = source(o, 0), factors[] = {source(o, 1), source(o, 2)};
    for (unsigned shift = 0; shift < 32; shift += 8) {
        value_ref bytes[2];
        for (unsigned i = 0; i < 2; i++)
            bytes[i] = value_wrap(int_shift_right(factors[i], value_constant(shift)), 8,
                                  eu_type_is_signed(o->inst->src[1 + i].type));
        sum = int_add(sum, int_mul(bytes[0], bytes[1], ALL_BITS), o->demanded_bits);
    }
    return sum;
}

static ir_ref as_double(value_ref value, unsigned lanes)
{
    return ir_cast(range_within(value->range, range_of_type(32, true)) ? LLVMSIToFP : LLVMUIToFP,
                   value_ir(value, 32, lanes), ir_float_type(64, lanes));
}

/* Divides vectors of dwords as doubles, since a CPU has no vector division of integers. With 53 bits, the
 * rounded quotient never reaches the next whole number, so truncating it is exact. Returns qwords. */
static ir_ref divide_as_doubles(value_ref a, value_ref b, unsigned lanes)
{
    /* Adding 1.5 * 2^52 leaves a whole number in the low bits of the fraction. Subtracting the constant's
     * bits then gives it as an integer, without a conversion from doubles to qwords. */
    const double magic = 0x1.8p52;
    const int64_t magic_bits = 0x4338000000000000;

    ir_ref dividend = as_double(a, lanes);
    ir_ref whole = ir_intrinsic("trunc", ir_binary(LLVMFDiv, dividend, as_double(b, lanes)));
    ir_ref sum = ir_binary(LLVMFAdd, whole, ir_float_like(whole, magic));
    return ir_binary_imm(LLVMSub, ir_bitcast(sum, ir_int_type(64, lanes)), magic_bits);
}

/* a / b, rounded toward zero. No lane of `b` is 0. */
static value_ref quotient(value_ref a, value_ref b, unsigned demanded_bits)
{
    wide_int largest = MAX(-a->range.low, a->range.high);
    bool is_signed = a->range.low < 0 || b->range.low < 0;
    struct range range = {is_signed ? -largest : 0, largest};
    unsigned lanes = MAX(a->lanes, b->lanes);
    bool are_dwords = range_bits(a->range) <= 32 && range_bits(b->range) <= 32;
    /* LLVM turns a division by a constant into a multiplication, which is faster still. */
    if (target->divides_as_doubles && lanes > 1 && are_dwords && !value_is_constant(b)) {
        unsigned result_bits = MIN(range_bits(range), demanded_bits) > 32 ? 64 : 32;
        return value_result(ir_resize(divide_as_doubles(a, b, lanes), result_bits, true), range);
    }
    /* INT32_MIN / -1 overflows a dword, which is undefined in LLVM. No other divisor needs a wider type. */
    bool can_grow = b->range.low <= -1 && b->range.high >= -1;
    unsigned bits = MAX(range_bits(range_union(can_grow ? range : a->range, b->range)), 32);
    ir_ref dividend = value_ir(a, bits, lanes);
    return value_result(ir_binary(is_signed ? LLVMSDiv : LLVMUDiv, dividend, value_ir(b, bits, lanes)),
                        range);
}

/* Dividing by zero gives the largest number of the dividend's sign as both quotient and remainder, as in the
 * interpreter's divide(). It is undefined in LLVM, so such lanes divide by 1 instead. */
static value_ref divide(const struct operation *o, value_ref *remainder)
{
    value_ref a = source(o, 0), b = source(o, 1), zero = value_constant(0);
    ir.late_deopt_exit = NULL;
    value_ref by_zero = int_compare(LLVMIntEQ, b, zero);
    value_ref divisor = value_select(by_zero, value_constant(1), b, ALL_BITS);
    value_ref whole = quotient(a, divisor, o->demanded_bits);
    value_ref largest = value_constant(eu_type_is_signed(o->inst->src[0].type) ? INT32_MAX : UINT32_MAX);
    value_ref limit =
        value_select(int_compare(LLVMIntSLT, a, zero), value_constant(INT32_MIN), largest, o->demanded_bits);
    value_ref rest = int_sub(a, int_mul(whole, divisor, o->demanded_bits), o->demanded_bits);
    *remainder = value_select(by_zero, limit, rest, o->demanded_bits);
    return value_select(by_zero, limit, whole, o->demanded_bits);
}

static value_ref shift_right(const struct operation *o, value_ref value)
{
    const struct eu_operand *operand = &o->inst->src[0];
    if (!eu_shr_keeps_sign(operand))
        value = value_wrap(value, eu_integer_format(operand).bits, false);
    return int_shift_right(value, shift_count(o));
}

static value_ref bit_operation(const struct operation *o)
{
    bool is_bitwise = eu_ops[o->inst->op].traits & EU_BITWISE;
    value_ref a = is_bitwise ? low_source(o, 0) : source(o, 0);
    value_ref b = is_bitwise ? low_source(o, 1) : source(o, 1);
    switch (o->inst->op) {
    case EU_OP_NOT: return int_not(a, o->demanded_bits);
    case EU_OP_AND: return int_and(a, b, o->demanded_bits);
    case EU_OP_OR: return int_or(a, b, o->demanded_bits);
    case EU_OP_XOR: return int_xor(a, b, o->demanded_bits);
    case EU_OP_SHL: return int_shift_left(a, shift_count(o), o->demanded_bits);
    case EU_OP_SHR: return shift_right(o, a);
    case EU_OP_ASR: return int_shift_right(a, shift_count(o));
    case EU_OP_ROL:
    case EU_OP_ROR: return rotate(o, a, b);
    case EU_OP_BFREV: return value_from_bits(ir_intrinsic("bitreverse", value_ir(a, 32, 1)), false);
    case EU_OP_BFE: return extract_field(o, masked(a, 31), masked(b, 31));
    case EU_OP_BFI1: return field_mask(a, b);
    case EU_OP_BFI2: return insert_field(a, b, source(o, 2));
    case EU_OP_LZD: return count_zeros("llvm.ctlz", a);
    case EU_OP_FBH: return first_high_bit(o, a);
    case EU_OP_FBL: return find_bit("llvm.cttz", a);
    case EU_OP_CBIT: return value_new(ir_intrinsic("ctpop", value_ir(a, 32, 1)), (struct range){0, 32});
    default: return a; /* the moves */
    }
}

/* Source `first` times the source after it. */
static value_ref product(const struct operation *o, unsigned first)
{
    value_ref a = low_source(o, first);
    return int_mul(a, low_source(o, first + 1), o->demanded_bits);
}

/* The sum that `mach` forms, as in the interpreter's finish_product(). */
static value_ref finish_product(const struct operation *o, unsigned demanded_bits)
{
    struct operation wide = {o->t, o->inst, o->enable, demanded_bits};
    if (completes_product(o->t))
        return product(&wide, 0);
    value_ref a = source(o, 0), high = masked(source(o, 1), ~(wide_int)0xFFFF);
    value_ref part = int_mul(a, high, demanded_bits);
    return int_add(accumulator(o), part, demanded_bits);
}

/* The opcodes that give the accumulator the same result as the destination. Reading a source emits IR, so
 * `part` fixes the order where C would leave it open. */
static value_ref single_result(const struct operation *o)
{
    value_ref part, remainder;
    switch (o->inst->op) {
    case EU_OP_ADD: return add_sources(o);
    case EU_OP_MUL: return product(o, 0);
    case EU_OP_MACL: return finish_product(o, o->demanded_bits);
    case EU_OP_MAC: part = product(o, 0); return int_add(accumulator(o), part, o->demanded_bits);
    case EU_OP_MAD: part = low_source(o, 0); return int_add(part, product(o, 1), o->demanded_bits);
    case EU_OP_AVG:
        part = int_add(source(o, 0), value_constant(1), ALL_BITS);
        return int_shift_right(int_add(part, source(o, 1), ALL_BITS), value_constant(1));
    case EU_OP_SAD2: return pair_differences(o);
    case EU_OP_SADA2: part = pair_differences(o); return int_add(accumulator(o), part, o->demanded_bits);
    case EU_OP_DP4A: return byte_products(o);
    case EU_OP_IQOT: return divide(o, &remainder);
    case EU_OP_IREM: divide(o, &remainder); return remainder;
    default: return bit_operation(o);
    }
}

value_ref lower_integer_operation(const struct operation *o, value_ref *other)
{
    enum eu_op op = o->inst->op;
    if (op == EU_OP_IDIV)
        return divide(o, other);
    if (op != EU_OP_MACH && op != EU_OP_ADDC && op != EU_OP_SUBB)
        return *other = single_result(o);

    if (op == EU_OP_MACH) {
        /* The accumulator gets the whole product, and the destination its high half. */
        *other = finish_product(o, ALL_BITS);
        return int_shift_right(*other, value_constant(32));
    }
    /* addc and subb work on unsigned dwords, and leave the carry or the borrow in the accumulator. */
    value_ref a = dword(source(o, 0));
    value_ref b = dword(source(o, 1));
    /* o->demanded_bits includes the accumulator's 64 bits, but the carry follows from the low dword alone. */
    unsigned demanded_bits = o->demanded_bits == ALL_BITS ? ALL_BITS : MAX(operand_width(&o->inst->dst), 32);
    value_ref result = (op == EU_OP_ADDC ? int_add : int_sub)(a, b, demanded_bits);
    *other = op == EU_OP_ADDC ? int_compare(LLVMIntSLT, dword(result), a) : int_compare(LLVMIntSLT, a, b);
    return result;
}
