/* Shows the checker which values are undefined. Left alone, the optimiser would replace those with whatever
 * suits it. Here they come from a probe, which it cannot see through. */
#include "compiler/spirv/private.h"

/* A larger variable is filled by a loop. */
enum { MAX_UNROLLED_BYTES = 256 };

/* Emits a call of a new function, which sets each element at `to` to `value`, or with `from` to the XOR of
 * that one's element and `value`. */
static void emit_loop(struct module *module, uint32_t to, uint32_t from, uint32_t bytes, uint32_t alignment,
                      uint32_t value)
{
    enum { TO, FROM, OPERAND, PARAMETERS };
    const uint32_t unit = (bytes | alignment) % 4 ? 1 : 4, number = module->int_type;
    const uint32_t element = TYPE(module, OP_TYPE_INT, 8 * unit, 0), pointers[] = {to, from ? from : to};
    uint32_t types[PARAMETERS] = {[OPERAND] = element}, arguments[PARAMETERS], parameters[PARAMETERS];
    for (unsigned i = TO; i <= FROM; i++) {
        types[i] = TYPE(module, OP_TYPE_POINTER, storage_of(module, type_of(module, pointers[i])), element);
        arguments[i] = VALUE(module, OP_BITCAST, types[i], pointers[i]);
    }
    arguments[OPERAND] = resize_integer(module, value, 4, unit);

    const uint32_t function = begin_helper(module, types, PARAMETERS, parameters);
    const uint32_t start = new_id(module), loop = new_id(module), end = new_id(module), next = new_id(module);
    emit_label(module, start);
    EMIT(module, OP_BRANCH, loop);
    emit_label(module, loop);
    uint32_t index = VALUE(module, OP_PHI, number, constant(module, 0), start, next, loop),
             stored = parameters[OPERAND];
    if (from) {
        uint32_t source = VALUE(module, OP_IN_BOUNDS_PTR_ACCESS_CHAIN, types[FROM], parameters[FROM], index);
        uint32_t loaded = VALUE(module, OP_LOAD, element, source, MEMORY_ALIGNED, unit);
        stored = VALUE(module, OP_BITWISE_XOR, element, loaded, stored);
    }
    uint32_t target = VALUE(module, OP_IN_BOUNDS_PTR_ACCESS_CHAIN, types[TO], parameters[TO], index);
    EMIT(module, OP_STORE, target, stored, MEMORY_ALIGNED, unit);
    EMIT(module, OP_I_ADD, number, next, index, constant(module, 1));
    uint32_t goes_on = VALUE(module, OP_U_LESS_THAN, module->bool_type, next, constant(module, bytes / unit));
    EMIT(module, OP_BRANCH_CONDITIONAL, goes_on, loop, end);
    emit_label(module, end);
    end_helper(module);
    VALUE(module, OP_FUNCTION_CALL, module->void_type, function, arguments[TO], arguments[FROM],
          arguments[OPERAND]);
}

static bool is_number(const struct module *module, uint32_t type)
{
    uint32_t opcode = opcode_of(definition_of(module, component_of(module, type)));
    return opcode == OP_TYPE_INT || opcode == OP_TYPE_FLOAT;
}

/* Member by member, so that the variable can still be kept in registers. */
static void fill(struct module *module, uint32_t pointer, uint32_t type, uint32_t value)
{
    if (is_number(module, type)) {
        uint32_t spread_value = spread(module, value, type);
        EMIT(module, OP_STORE, pointer, spread_value);
        return;
    }
    for (uint32_t i = 0; i < member_count(module, type); i++) {
        const uint32_t member = member_type(module, type, i);
        if (!id_of(module, member)->bytes || id_of(module, member)->bytes > id_of(module, type)->bytes)
            continue;
        uint32_t member_pointer = VALUE(module, OP_IN_BOUNDS_PTR_ACCESS_CHAIN,
                                        TYPE(module, OP_TYPE_POINTER, STORAGE_FUNCTION, member), pointer,
                                        constant(module, 0), constant(module, i));
        fill(module, member_pointer, member, value);
    }
}

void mark_unwritten(struct module *module, uint32_t variable)
{
    const uint32_t type = pointee_of(module, type_of(module, variable));
    const struct id layout = *id_of(module, type);
    if (opcode_of(definition_of(module, variable)) != OP_VARIABLE ||
        id_of(module, variable)->starts_written ||
        storage_of(module, type_of(module, variable)) != STORAGE_FUNCTION || !layout.bytes)
        return;
    const uint32_t value = read_probe(module, PROBE_UNWRITTEN);
    if (storage_of(module, type) != STORAGE_NONE)
        EMIT(module, OP_STORE, variable, VALUE(module, OP_CONVERT_U_TO_PTR, type, value));
    else if (layout.bytes <= MAX_UNROLLED_BYTES)
        fill(module, variable, type, value);
    else
        emit_loop(module, variable, 0, layout.bytes, layout.alignment, value);
}

/* In OpenCL C a division by zero is no error, but gives an unspecified value, which a kernel may discard. */
bool mark_quotient(struct module *module, const uint32_t *division)
{
    const uint32_t type = word_of(division, 1), divisor = word_of(division, 4),
                   count = member_count(module, type);
    int64_t fixed;
    if (!divisor || (is_constant(module, divisor, &fixed) && fixed))
        return false;
    const uint32_t truth = count ? TYPE(module, OP_TYPE_VECTOR, module->bool_type, count) : module->bool_type;
    uint32_t is_zero = VALUE(module, OP_I_EQUAL, truth, divisor, null_constant(module, type));
    uint32_t safe_divisor =
        VALUE(module, OP_SELECT, type, is_zero, spread(module, constant(module, 1), type), divisor);
    uint32_t quotient = VALUE(module, opcode_of(division), type, division[3], safe_divisor);
    uint32_t undefined = spread(module, read_probe(module, PROBE_QUOTIENT), type);
    EMIT(module, OP_SELECT, type, division[2], is_zero, undefined, quotient);
    return true;
}

/* To assign a struct is to copy it, with its padding and with the members that are not in use. That is no
 * mistake even if it goes to a buffer. */
bool pardon_copy(struct module *module, const uint32_t *copy)
{
    const uint32_t to = word_of(copy, 1), from = word_of(copy, 2);
    const enum spirv_storage target = storage_of(module, type_of(module, to));
    const enum spirv_storage source = storage_of(module, type_of(module, from));
    int64_t bytes;
    if (target == STORAGE_FUNCTION || target == STORAGE_WORKGROUP || source == STORAGE_CROSS_WORKGROUP ||
        !is_constant(module, word_of(copy, 3), &bytes) || bytes <= 0 || bytes > INT32_MAX)
        return false;
    uint32_t alignment = word_of(copy, 4) & MEMORY_ALIGNED ? word_of(copy, 5) : 1;
    alignment |= word_of(copy, 6) & MEMORY_ALIGNED ? word_of(copy, 7) : 0; /* the source's, if it differs */
    emit_loop(module, to, from, (uint32_t)bytes, alignment, read_probe(module, PROBE_PARDON));
    return true;
}

/* A vector of three is stored as one of four, whose last component is whatever a register held. It gets the
 * first one instead. */
bool define_padding(struct module *module, const uint32_t *shuffle)
{
    enum { COMPONENTS = 5 };
    if (length_of(shuffle) != COMPONENTS + 4 || shuffle[COMPONENTS + 3] != UINT32_MAX ||
        member_count(module, type_of(module, shuffle[3])) != 3)
        return false;
    words_append(module, module->out, shuffle, COMPONENTS + 3);
    words_append(module, module->out, &shuffle[COMPONENTS], 1);
    return true;
}
