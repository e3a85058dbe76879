/* The data port's atomic operations, on integers of 2, 4 and 8 bytes and on half and single floats. GPU
 * threads run on many host threads at once, so each slot is a real atomic operation of the host: a
 * compare-and-swap loop, or a fetch-and-add where that will do. */
#include "vgpu/units/access.h"

static int64_t sign_extend(uint64_t value, unsigned bytes)
{
    unsigned spare = 64 - 8 * bytes;
    return (int64_t)(value << spare) >> spare;
}

/* Floats and halves are compared through their bits, so that denormals count whatever the host's mode is. */
static uint64_t magnitude(uint64_t bits, unsigned bytes)
{
    return bits & low_bits(8 * bytes - 1);
}

static bool is_nan(uint64_t bits, unsigned bytes)
{
    return magnitude(bits, bytes) > (bytes == 2 ? 0x7C00 : 0x7F800000);
}

static int64_t float_rank(uint64_t bits, unsigned bytes)
{
    int64_t size = (int64_t)magnitude(bits, bytes);
    return sign_extend(bits, bytes) < 0 ? -size : size;
}

static uint64_t combine_floats(enum gen_atomic function, unsigned bytes, uint64_t old, uint64_t first,
                               uint64_t second)
{
    int64_t above = float_rank(first, bytes) - float_rank(old, bytes);
    if (is_nan(first, bytes))
        return old;
    if (function == GEN_ATOMIC_FLOAT_COMPARE_EXCHANGE)
        return above ? old : second;
    return is_nan(old, bytes) || (function == GEN_ATOMIC_FLOAT_MAX ? above > 0 : above < 0) ? first : old;
}

static uint64_t combine(enum gen_atomic function, unsigned bytes, uint64_t old, uint64_t first,
                        uint64_t second)
{
    switch (function) {
    case GEN_ATOMIC_AND: return old & first;
    case GEN_ATOMIC_OR: return old | first;
    case GEN_ATOMIC_XOR: return old ^ first;
    case GEN_ATOMIC_EXCHANGE: return first;
    case GEN_ATOMIC_INCREMENT: return old + 1;
    case GEN_ATOMIC_DECREMENT:
    case GEN_ATOMIC_PREDECREMENT: return old - 1;
    case GEN_ATOMIC_ADD: return old + first;
    case GEN_ATOMIC_SUBTRACT: return old - first;
    case GEN_ATOMIC_REVERSE_SUBTRACT: return first - old;
    case GEN_ATOMIC_SIGNED_MAX: return sign_extend(first, bytes) > sign_extend(old, bytes) ? first : old;
    case GEN_ATOMIC_SIGNED_MIN: return sign_extend(first, bytes) < sign_extend(old, bytes) ? first : old;
    case GEN_ATOMIC_UNSIGNED_MAX: return MAX(old, first);
    case GEN_ATOMIC_UNSIGNED_MIN: return MIN(old, first);
    case GEN_ATOMIC_COMPARE_EXCHANGE: return old == first ? second : old;
    default: return combine_floats(function, bytes, old, first, second);
    }
}

/* For a GPU, clang turns the newer atomic built-ins into calls of a library that is not there. */
#define DEFINE_UPDATE(bits)                                                                                \
    static uint64_t update_##bits(void *place, enum gen_atomic function, uint64_t first, uint64_t second)  \
    {                                                                                                      \
        volatile uint##bits##_t *cell = place;                                                             \
        for (uint##bits##_t old = *cell, seen;; old = seen) {                                              \
            seen =                                                                                         \
                __sync_val_compare_and_swap(cell, old, combine(function, sizeof old, old, first, second)); \
            if (seen == old)                                                                               \
                return old;                                                                                \
        }                                                                                                  \
    }
DEFINE_UPDATE(16)
DEFINE_UPDATE(32)
DEFINE_UPDATE(64)

static uint64_t update(void *place, const struct unit_request *r, uint64_t first, uint64_t second)
{
    enum gen_atomic function = r->function;
    if (r->element_bytes != 4)
        return r->element_bytes == 2 ? update_16(place, function, first, second)
                                     : update_64(place, function, first, second);
    /* Counters are what threads contend for, and a sum needs no retry. */
    if (function == GEN_ATOMIC_ADD || function == GEN_ATOMIC_SUBTRACT || function == GEN_ATOMIC_INCREMENT ||
        function == GEN_ATOMIC_DECREMENT)
        return __sync_fetch_and_add((uint32_t *)place, combine(function, 4, 0, first, 0));
    return update_32(place, function, first, second);
}

static uint64_t operand(const struct unit_access *a, unsigned index, unsigned slot)
{
    const struct unit_request *r = a->request;
    return r->channels >> index & 1
               ? unit_load(unit_data(a) + (index * r->slots + slot) * r->slot_bytes, r->element_bytes)
               : 0;
}

bool unit_atomic_slot(const struct unit_access *a, unsigned slot, uint8_t *place)
{
    const struct unit_request *r = a->request;
    unsigned misalignment = (uintptr_t)place & (r->element_bytes - 1);
    if (misalignment)
        return unit_fail(a->fault, UNIT_FAULT_UNALIGNED, misalignment);
    uint64_t result = 0;
    if (place)
        result = update(place, r, operand(a, 0, slot), operand(a, 1, slot)) -
                 (r->function == GEN_ATOMIC_PREDECREMENT);
    if (r->returns_value)
        unit_store(a->message->reply + slot * r->slot_bytes, r->slot_bytes,
                   result & low_bits(8 * r->element_bytes));
    return true;
}

bool unit_atomic(const struct unit_access *a)
{
    struct unit_window window;
    if (!unit_open_window(a, &window))
        return false;
    UNIT_FOR_EACH_BIT (slot, unit_enabled_slots(a)) {
        uint8_t *place;
        if (!unit_locate(a, &window, unit_slot_address(a, slot), a->request->element_bytes, &place) ||
            !unit_atomic_slot(a, slot, place))
            return false;
    }
    return true;
}
