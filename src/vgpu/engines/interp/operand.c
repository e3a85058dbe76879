/* Reads and writes one lane of an operand in the interpreter: its address by the region, direct or through
 * a0, the source modifiers, and the conversion and saturation of a result to the destination's type. */
#include "vgpu/engines/interp/ieee.h"
#include "vgpu/engines/interp/thread.h"

#include <math.h>

static int address_word(const struct eu_thread *thread, unsigned index)
{
    return (int)thread_load(thread, EU_ADDRESS + 2 * index, 2);
}

/* `movi` shuffles one register, which the first address names. A lane's own address only picks an element of
 * it, and the offset does not carry from there into the register's number (IVB PRM vol. 4 part 3, "movi"). */
static int movi_address(const struct eu_thread *thread, const struct eu_operand *operand, unsigned lane)
{
    int first = address_word(thread, operand->address_index);
    int own = address_word(thread, operand->address_index + lane);
    int element_bits = EU_REG_BYTES - (int)eu_type_bytes(operand->type);
    return (first & -EU_REG_BYTES) + (operand->offset & -EU_REG_BYTES) +
           ((own + operand->offset) & element_bits);
}

int operand_address(const struct eu_thread *thread, const struct eu_operand *operand, unsigned lane)
{
    int address = operand->offset + (int)eu_lane_offset(operand, lane);
    if (eu_is_integer_accumulator(operand))
        return (int)eu_accumulator_channel(address);
    if (operand->file != EU_FILE_INDIRECT)
        return address;
    if (operand->within_register)
        return movi_address(thread, operand, lane);
    unsigned row = operand->address_per_row ? lane / operand->width : 0;
    return address + address_word(thread, operand->address_index + row);
}

static bool is_inside(const struct eu_operand *operand, int address)
{
    return operand->file == EU_FILE_DIRECT ||
           (address >= 0 && address + eu_type_bytes(operand->type) <= EU_GRF_BYTES);
}

bool operand_check(struct eu_thread *thread, const struct eu_operand *operand, uint32_t lanes)
{
    if (operand->file != EU_FILE_INDIRECT)
        return true;
    for_each_lane (lane, lanes) {
        int address = operand_address(thread, operand, lane);
        if (!is_inside(operand, address)) {
            thread_fault(thread, EU_FAULT_INDIRECT, address);
            return false;
        }
    }
    return true;
}

exact_int integer_wrap(exact_int value, unsigned bits, bool is_signed)
{
    exact_int low = value & low_bits(bits), sign = (exact_int)1 << (bits - 1);
    return is_signed ? (low ^ sign) - sign : low;
}

uint64_t operand_read_bits(const struct eu_thread *thread, const struct eu_operand *operand, unsigned lane)
{
    switch (operand->file) {
    case EU_FILE_NULL: return 0;
    case EU_FILE_IMMEDIATE: return eu_immediate_element(operand, lane);
    case EU_FILE_IP: return thread->inst->offset;
    case EU_FILE_CHANNEL_ENABLE: return thread->enabled;
    default: break;
    }
    int address = operand_address(thread, operand, lane);
    return is_inside(operand, address) ? thread_load(thread, address, eu_stored_bytes(operand)) : 0;
}

void operand_write_bits(struct eu_thread *thread, const struct eu_operand *operand, unsigned lane,
                        exact_int bits)
{
    if (operand->file != EU_FILE_NULL && !eu_is_read_only(operand))
        thread_store(thread, operand_address(thread, operand, lane), eu_stored_bytes(operand),
                     (uint64_t)bits);
}

struct eu_value value_from_bits(uint32_t cr0, uint64_t bits, enum eu_type type)
{
    if (eu_type_is_float(type))
        return (struct eu_value){.is_float = true,
                                 .floating = float_from_bits(float_mode_of(cr0, type), bits)};
    return (struct eu_value){.integer = integer_wrap(bits, 8 * eu_type_bytes(type), eu_type_is_signed(type))};
}

struct eu_value operand_read(const struct eu_thread *thread, const struct eu_operand *operand, unsigned lane)
{
    uint64_t bits = operand_read_bits(thread, operand, lane);
    if (eu_type_is_float(operand->type)) {
        struct eu_value value = value_from_bits(thread_cr0(thread), bits, eu_element_type(operand->type));
        value.floating = operand->absolute ? fabs(value.floating) : value.floating;
        value.floating = operand->negate ? -value.floating : value.floating;
        return value;
    }
    struct eu_integer_format format = eu_integer_format(operand);
    exact_int value = integer_wrap(bits, format.bits, format.is_signed);
    if (operand->absolute && value < 0)
        value = -value;
    if (operand->negate)
        value = eu_ops[thread->inst->op].traits & EU_BITWISE ? ~value : -value;
    if (operand->negate && eu_negation_wraps(operand))
        value = integer_wrap((uint64_t)value, format.bits, true);
    return (struct eu_value){.integer = value};
}

static exact_int to_integer(struct eu_value value, enum eu_type type, bool saturate)
{
    unsigned bits = 8 * eu_type_bytes(type) - eu_type_is_signed(type);
    exact_int high = low_bits(bits), low = eu_type_is_signed(type) ? ~high : 0;
    if (value.is_float)
        value.integer = isnan(value.floating) ? 0 : (exact_int)CLAMP(value.floating, -0x1p64, 0x1p64);
    return saturate || value.is_float ? CLAMP(value.integer, low, high) : value.integer;
}

exact_int value_to_bits(uint32_t cr0, struct eu_value value, enum eu_type type, bool saturate)
{
    if (!eu_type_is_float(type) && value.is_float && cr0 & EU_CR0_ROUND_TO_INTEGERS)
        value.floating = nearbyint(value.floating);
    if (!eu_type_is_float(type))
        return to_integer(value, type, saturate);
    struct float_mode mode = float_mode_of(cr0, type);
    double floating = value.is_float ? value.floating : float_from_integer(mode, value.integer);
    /* NaN and -0 saturate to 0. */
    if (saturate)
        floating = floating > 0 ? MIN(floating, 1) : 0;
    return float_to_bits(mode, floating);
}
