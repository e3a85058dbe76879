/* Checks the bounds of private, local and program-scope variables. A subscript of an array is compared with
 * its length. For any other access, each pointer carries its offset in its variable and that one's size, as
 * in SoftBound: through arithmetic, casts, plain variables and calls. Where those are constants, the
 * optimiser drops the check. Buffers are left to the checker, which knows their sizes. */
#include "compiler/spirv/private.h"

#include <stdlib.h>

enum { CHAIN_BASE = 3, CHAIN_ELEMENT = 4, NO_END = INT32_MAX };

static bool is_chain(const uint32_t *inst)
{
    return opcode_of(inst) == OP_PTR_ACCESS_CHAIN || opcode_of(inst) == OP_IN_BOUNDS_PTR_ACCESS_CHAIN;
}

static bool may_have_bounds(const struct module *module, uint32_t type)
{
    enum spirv_storage storage = storage_of(module, type);
    return storage != STORAGE_NONE && storage != STORAGE_CROSS_WORKGROUP;
}

static uint32_t pointee_bytes(const struct module *module, uint32_t pointer)
{
    return id_of(module, pointee_of(module, type_of(module, pointer)))->bytes;
}

static struct bounds bounds_of(struct module *module, uint32_t pointer)
{
    struct id *id = id_of(module, pointer);
    if (!id->bounds.size && opcode_of(definition_of(module, pointer)) == OP_VARIABLE &&
        storage_of(module, type_of(module, pointer)) != STORAGE_INPUT)
        id->bounds = (struct bounds){constant(module, 0), constant(module, pointee_bytes(module, pointer))};
    return id->bounds;
}

static struct bounds bounds_or_none(struct module *module, uint32_t pointer)
{
    struct bounds bounds = bounds_of(module, pointer);
    return bounds.size ? bounds : (struct bounds){constant(module, 0), constant(module, 0)};
}

static uint32_t as_int(struct module *module, uint32_t value)
{
    return resize_integer(module, value, id_of(module, type_of(module, value))->bytes, 4);
}

static uint32_t add_product(struct module *module, uint32_t sum, uint32_t index, uint32_t stride)
{
    int64_t fixed;
    if (is_constant(module, index, &fixed))
        return fixed ? VALUE(module, OP_I_ADD, module->int_type, sum,
                             constant(module, (uint32_t)fixed * stride))
                     : sum;
    uint32_t product =
        VALUE(module, OP_I_MUL, module->int_type, as_int(module, index), constant(module, stride));
    return VALUE(module, OP_I_ADD, module->int_type, sum, product);
}

/* The type that one index of an access chain leads to. */
static uint32_t step_into(const struct module *module, uint32_t type, uint32_t index)
{
    int64_t member;
    return member_type(module, type, is_constant(module, index, &member) ? (uint32_t)member : 0);
}

static uint32_t offset_of_chain(struct module *module, const uint32_t *chain, uint32_t offset)
{
    uint32_t type = pointee_of(module, type_of(module, chain[CHAIN_BASE]));
    offset = add_product(module, offset, word_of(chain, CHAIN_ELEMENT), id_of(module, type)->bytes);
    for (uint32_t i = CHAIN_ELEMENT + 1; i < length_of(chain); type = step_into(module, type, chain[i++])) {
        int64_t member;
        if (opcode_of(definition_of(module, type)) == OP_TYPE_STRUCT &&
            is_constant(module, chain[i], &member))
            offset = VALUE(module, OP_I_ADD, module->int_type, offset,
                           constant(module, member_offset(module, type, (uint32_t)member)));
        else
            offset =
                add_product(module, offset, chain[i], id_of(module, member_type(module, type, 0))->bytes);
    }
    return offset;
}

/* For a phi or a selection: the same instruction twice more, with bounds in place of its pointers. */
static struct bounds choose_bounds(struct module *module, const uint32_t *inst)
{
    struct words offsets = {0}, sizes = {0};
    for (uint32_t i = 3; i < length_of(inst); i++) {
        bool is_pointer = opcode_of(inst) == OP_PHI ? i % 2 : i > 3;
        struct bounds bounds =
            is_pointer ? bounds_or_none(module, inst[i]) : (struct bounds){inst[i], inst[i]};
        words_append(module, &offsets, &bounds.offset, 1);
        words_append(module, &sizes, &bounds.size, 1);
    }
    struct bounds chosen;
    chosen.offset = emit_value_words(module, opcode_of(inst), module->int_type, offsets.items, offsets.count);
    chosen.size = emit_value_words(module, opcode_of(inst), module->int_type, sizes.items, sizes.count);
    free(offsets.items);
    free(sizes.items);
    return chosen;
}

static void store_bounds(struct module *module, struct bounds variables, struct bounds values)
{
    if (!variables.size)
        return;
    EMIT(module, OP_STORE, variables.offset, values.offset);
    EMIT(module, OP_STORE, variables.size, values.size);
}

void clear_held_bounds(struct module *module, uint32_t variable)
{
    if (id_of(module, variable)->held_bounds.size)
        store_bounds(module, id_of(module, variable)->held_bounds, bounds_or_none(module, 0));
}

void derive_bounds(struct module *module, const uint32_t *inst)
{
    const uint32_t opcode = opcode_of(inst), type = word_of(inst, 1), result = word_of(inst, 2);
    if (opcode == OP_STORE && id_of(module, word_of(inst, 1))->held_bounds.size)
        store_bounds(module, id_of(module, inst[1])->held_bounds, bounds_or_none(module, word_of(inst, 2)));
    if (storage_of(module, type) == STORAGE_NONE)
        return;

    struct bounds bounds = {0};
    const struct bounds held = id_of(module, word_of(inst, 3))->held_bounds;
    if (opcode == OP_VARIABLE && may_have_bounds(module, pointee_of(module, type)) &&
        !id_of(module, result)->escapes) {
        uint32_t holder = TYPE(module, OP_TYPE_POINTER, STORAGE_FUNCTION, module->int_type);
        id_of(module, result)->held_bounds.offset = VALUE(module, OP_VARIABLE, holder, STORAGE_FUNCTION);
        id_of(module, result)->held_bounds.size = VALUE(module, OP_VARIABLE, holder, STORAGE_FUNCTION);
    } else if (opcode == OP_LOAD && held.size) {
        bounds.offset = VALUE(module, OP_LOAD, module->int_type, held.offset);
        bounds.size = VALUE(module, OP_LOAD, module->int_type, held.size);
    } else if (is_chain(inst) && (bounds = bounds_of(module, word_of(inst, CHAIN_BASE))).size) {
        bounds.offset = offset_of_chain(module, inst, bounds.offset);
    } else if (opcode == OP_BITCAST || opcode == OP_PTR_CAST_TO_GENERIC || opcode == OP_GENERIC_CAST_TO_PTR) {
        bounds = bounds_of(module, word_of(inst, 3));
    } else if ((opcode == OP_PHI || opcode == OP_SELECT) && may_have_bounds(module, type)) {
        bounds = choose_bounds(module, inst);
    }
    if (bounds.size)
        id_of(module, result)->bounds = bounds;
}

/* `private_mistake` is the first of three that differ only in the kind of memory. */
static enum probe_mistake mistake_for(const struct module *module, uint32_t pointer,
                                      enum probe_mistake private_mistake)
{
    enum spirv_storage storage = storage_of(module, type_of(module, pointer));
    return private_mistake + (storage == STORAGE_FUNCTION ? 0 : storage == STORAGE_WORKGROUP ? 1 : 2);
}

/* `offset` and `bytes` are values. */
static void check_range(struct module *module, uint32_t pointer, uint32_t offset, uint32_t bytes)
{
    const uint32_t size = bounds_of(module, pointer).size, truth = module->bool_type;
    uint32_t room = VALUE(module, OP_I_SUB, module->int_type, size, offset);
    uint32_t starts_outside = VALUE(module, OP_U_GREATER_THAN, truth, offset, size);
    uint32_t ends_outside = VALUE(module, OP_U_GREATER_THAN, truth, bytes, room);
    uint32_t is_outside = VALUE(module, OP_LOGICAL_OR, truth, starts_outside, ends_outside);
    uint32_t is_known = VALUE(module, OP_I_NOT_EQUAL, truth, size, constant(module, 0));
    report_if(module, VALUE(module, OP_LOGICAL_AND, truth, is_known, is_outside),
              mistake_for(module, pointer, PROBE_PRIVATE_OFFSET), offset, size);
}

/* Checks the subscripts that lead straight to an access, which C does not allow to leave even a row of a
 * larger array. Returns whether that proves the access to be inside its variable. `*safe` is the pointer with
 * 0 in place of each wrong subscript. */
static bool check_subscripts(struct module *module, uint32_t pointer, uint32_t *safe)
{
    const uint32_t *chain = definition_of(module, pointer);
    *safe = pointer;
    if (!is_chain(chain) || length_of(chain) <= CHAIN_ELEMENT)
        return opcode_of(chain) == OP_VARIABLE;
    int64_t element, fixed;
    uint32_t base = chain[CHAIN_BASE];
    bool stays_in_base = is_constant(module, chain[CHAIN_ELEMENT], &element) && !element;
    bool is_proved = stays_in_base && check_subscripts(module, chain[CHAIN_BASE], &base);
    bool is_changed = base != chain[CHAIN_BASE];

    struct words operands = {0};
    words_append(module, &operands, WORD_LIST(base, chain[CHAIN_ELEMENT]));
    uint32_t type = pointee_of(module, type_of(module, chain[CHAIN_BASE]));
    for (uint32_t i = CHAIN_ELEMENT + 1; i < length_of(chain); type = step_into(module, type, chain[i++])) {
        const uint32_t length = member_count(module, type);
        uint32_t index = chain[i];
        bool is_inside = is_constant(module, index, &fixed) && fixed >= 0 && fixed < length;
        /* An array of one element may be the open end of a struct. */
        is_proved &= is_inside || length > 1;
        if (!is_inside && length > 1) {
            uint32_t wanted = as_int(module, index), limit = constant(module, length);
            uint32_t is_outside = VALUE(module, OP_U_GREATER_THAN_EQUAL, module->bool_type, wanted, limit);
            report_if(module, is_outside, mistake_for(module, pointer, PROBE_PRIVATE_INDEX), wanted, limit);
            index = VALUE(module, OP_SELECT, module->int_type, is_outside, constant(module, 0), wanted);
            is_changed = true;
        }
        words_append(module, &operands, &index, 1);
    }
    if (is_changed)
        *safe = emit_value_words(module, opcode_of(chain), chain[1], operands.items, operands.count);
    free(operands.items);
    return is_proved;
}

/* Returns the pointer with safe subscripts. */
static uint32_t check_access(struct module *module, uint32_t pointer)
{
    uint32_t safe;
    if (!check_subscripts(module, pointer, &safe) && bounds_of(module, pointer).size)
        check_range(module, pointer, bounds_of(module, pointer).offset,
                    constant(module, pointee_bytes(module, pointer)));
    return safe;
}

/* A private array may lie in registers, where a stray write would wreck the rest of the run. */
bool check_store(struct module *module, const uint32_t *store)
{
    const uint32_t pointer = word_of(store, 1), safe = check_access(module, pointer);
    if (safe == pointer || storage_of(module, type_of(module, pointer)) != STORAGE_FUNCTION)
        return false;
    words_append(module, module->out, WORD_LIST(store[0], safe));
    words_append(module, module->out, &store[2], length_of(store) - 2);
    return true;
}

/* vloadn, vstoren and their forms for halves count in whole vectors. The aligned ones pad three to four. */
static void check_vector_access(struct module *module, const uint32_t *inst, uint32_t function)
{
    const bool loads = function == OPENCL_VLOADN || function == OPENCL_VLOAD_HALF ||
                       function == OPENCL_VLOAD_HALFN || function == OPENCL_VLOADA_HALFN;
    const uint32_t index = word_of(inst, loads ? 5 : 6), pointer = word_of(inst, loads ? 6 : 7);
    const uint32_t count = MAX(member_count(module, loads ? inst[1] : type_of(module, word_of(inst, 5))), 1);
    const uint32_t stride = count == 3 && function >= OPENCL_VLOADA_HALFN ? 4 : count;
    const uint32_t bytes = pointee_bytes(module, pointer);
    if (bounds_of(module, pointer).size)
        check_range(module, pointer,
                    add_product(module, bounds_of(module, pointer).offset, index, stride * bytes),
                    constant(module, count * bytes));
}

/* A struct is copied through pointers to bytes, which were cast from those that the source names. */
static void check_copy(struct module *module, uint32_t pointer, uint32_t bytes)
{
    const uint32_t *cast = definition_of(module, pointer);
    int64_t fixed;
    bool is_whole_object = opcode_of(cast) == OP_BITCAST && is_constant(module, bytes, &fixed) &&
                           fixed == pointee_bytes(module, word_of(cast, 3));
    if (is_whole_object)
        check_access(module, cast[3]);
    else if (bounds_of(module, pointer).size)
        check_range(module, pointer, bounds_of(module, pointer).offset, as_int(module, bytes));
}

void check_bounds(struct module *module, const uint32_t *inst)
{
    const uint32_t opcode = opcode_of(inst);
    const uint32_t function =
        opcode == OP_EXT_INST && word_of(inst, 3) == module->opencl_set ? word_of(inst, 4) : 0;
    if (opcode == OP_ATOMIC_STORE) {
        check_access(module, word_of(inst, 1));
    } else if (opcode == OP_LOAD || (opcode >= OP_ATOMIC_LOAD && opcode <= OP_ATOMIC_XOR)) {
        check_access(module, word_of(inst, 3));
    } else if (opcode == OP_COPY_MEMORY_SIZED) {
        check_copy(module, word_of(inst, 2), word_of(inst, 3));
        check_copy(module, word_of(inst, 1), word_of(inst, 3));
    } else if (function >= OPENCL_VLOADN && function <= OPENCL_VSTOREA_HALFN_R) {
        check_vector_access(module, inst, function);
    }
}

bool takes_bounds(const struct module *module, uint32_t function)
{
    return id_of(module, function)->has_body && !id_of(module, function)->is_kernel;
}

uint32_t type_with_bounds(struct module *module, uint32_t function_type)
{
    const uint32_t *old = definition_of(module, function_type);
    struct words types = {0};
    for (uint32_t i = 2; i < length_of(old); i++)
        words_append(module, &types, &old[i], 1);
    for (uint32_t i = 3; i < length_of(old); i++)
        if (may_have_bounds(module, old[i]))
            words_append(module, &types, WORD_LIST(module->int_type, module->int_type));
    uint32_t type = find_type_words(module, OP_TYPE_FUNCTION, types.items, types.count);
    free(types.items);
    return type;
}

static const uint32_t *first_block(const struct module *module, const uint32_t *function)
{
    for_each_inst (inst, function, module->end)
        if (opcode_of(inst) == OP_LABEL)
            return inst;
    return module->end;
}

void add_bounds_parameters(struct module *module, const uint32_t *function)
{
    const uint32_t *end = first_block(module, function);
    for_each_inst (inst, function, end) {
        if (opcode_of(inst) != OP_FUNCTION_PARAMETER || !may_have_bounds(module, word_of(inst, 1)))
            continue;
        struct bounds *bounds = &id_of(module, word_of(inst, 2))->bounds;
        bounds->offset = emit_value_words(module, OP_FUNCTION_PARAMETER, module->int_type, NULL, 0);
        bounds->size = emit_value_words(module, OP_FUNCTION_PARAMETER, module->int_type, NULL, 0);
    }
}

bool pass_bounds(struct module *module, const uint32_t *call)
{
    enum { CALL_FUNCTION = 3 };
    if (!takes_bounds(module, word_of(call, CALL_FUNCTION)))
        return false;
    struct words operands = {0};
    words_append(module, &operands, &call[1], length_of(call) - 1);
    for (uint32_t i = CALL_FUNCTION + 1; i < length_of(call); i++) {
        if (!may_have_bounds(module, type_of(module, call[i])))
            continue;
        struct bounds bounds = bounds_or_none(module, call[i]);
        words_append(module, &operands, WORD_LIST(bounds.offset, bounds.size));
    }
    emit_words(module, OP_FUNCTION_CALL, operands.items, operands.count);
    free(operands.items);
    return true;
}

static bool is_local_parameter(const struct module *module, const uint32_t *inst)
{
    return opcode_of(inst) == OP_FUNCTION_PARAMETER &&
           storage_of(module, word_of(inst, 1)) == STORAGE_WORKGROUP && length_of(inst) > 2;
}

/* A kernel is not told the size of a local argument, but it ends where the next one starts. The last ends
 * with local memory, which the checker knows. */
void bound_local_arguments(struct module *module, const uint32_t *function)
{
    const uint32_t *end = first_block(module, function), number = module->int_type;
    for_each_inst (argument, function, end) {
        if (!is_local_parameter(module, argument))
            continue;
        uint32_t start = VALUE(module, OP_CONVERT_PTR_TO_U, number, argument[2]),
                 size = constant(module, NO_END);
        for_each_inst (other, function, end) {
            if (other == argument || !is_local_parameter(module, other))
                continue;
            uint32_t distance =
                VALUE(module, OP_I_SUB, number, VALUE(module, OP_CONVERT_PTR_TO_U, number, other[2]), start);
            uint32_t is_nearer = VALUE(module, OP_U_LESS_THAN, module->bool_type, distance, size);
            size = VALUE(module, OP_SELECT, number, is_nearer, distance, size);
        }
        id_of(module, argument[2])->bounds = (struct bounds){constant(module, 0), size};
    }
}
