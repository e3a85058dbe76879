/* Indexes a module's ids, lays out its types, and collects the words of the copy. No grammar is needed: an
 * instruction makes a value exactly if its first operand is a type. */
#include "compiler/spirv/module.h"

#include "util/array.h"

#include <string.h>

enum { POINTER_BYTES = 8, MAX_TYPE_BYTES = 1 << 30 };

struct id *id_of(const struct module *module, uint32_t id)
{
    if (id && id < module->id_count)
        return &module->ids[id];
    module->ids[0] = (struct id){0};
    return &module->ids[0];
}

const uint32_t *definition_of(const struct module *module, uint32_t id)
{
    static const uint32_t nothing[1];
    const uint32_t *definition = id_of(module, id)->definition;
    return definition ? definition : nothing;
}

uint32_t type_of(const struct module *module, uint32_t value)
{
    return id_of(module, value)->is_type ? 0 : word_of(definition_of(module, value), 1);
}

bool is_constant(const struct module *module, uint32_t id, int64_t *value)
{
    const uint32_t *inst = definition_of(module, id);
    *value = length_of(inst) > 4 ? (int64_t)((uint64_t)inst[4] << 32 | inst[3]) : (int32_t)word_of(inst, 3);
    return opcode_of(inst) == OP_CONSTANT || opcode_of(inst) == OP_CONSTANT_NULL;
}

enum spirv_storage storage_of(const struct module *module, uint32_t type)
{
    const uint32_t *inst = definition_of(module, type);
    return opcode_of(inst) == OP_TYPE_POINTER ? word_of(inst, 2) : STORAGE_NONE;
}

uint32_t pointee_of(const struct module *module, uint32_t type)
{
    return storage_of(module, type) == STORAGE_NONE ? 0 : word_of(definition_of(module, type), 3);
}

uint32_t component_of(const struct module *module, uint32_t type)
{
    const uint32_t *inst = definition_of(module, type);
    return opcode_of(inst) == OP_TYPE_VECTOR ? word_of(inst, 2) : type;
}

uint32_t member_count(const struct module *module, uint32_t type)
{
    const uint32_t *inst = definition_of(module, type);
    int64_t length;
    switch (opcode_of(inst)) {
    case OP_TYPE_VECTOR: return word_of(inst, 3);
    case OP_TYPE_ARRAY: return is_constant(module, word_of(inst, 3), &length) ? (uint32_t)length : 0;
    case OP_TYPE_STRUCT: return length_of(inst) - 2;
    default: return 0;
    }
}

uint32_t member_type(const struct module *module, uint32_t type, uint32_t index)
{
    const uint32_t *inst = definition_of(module, type);
    return word_of(inst, opcode_of(inst) == OP_TYPE_STRUCT ? 2 + index : 2);
}

/* Of a struct. After its last member, where its padding starts. */
uint32_t member_offset(const struct module *module, uint32_t type, uint32_t index)
{
    uint64_t offset = 0;
    for (uint32_t i = 0; i <= index && i < member_count(module, type); i++) {
        const struct id member = *id_of(module, member_type(module, type, i));
        if (!id_of(module, type)->is_packed)
            offset = ALIGN_UP(offset, (uint64_t)MAX(member.alignment, 1));
        offset += i < index ? member.bytes : 0;
    }
    return (uint32_t)MIN(offset, MAX_TYPE_BYTES);
}

static void lay_out(const struct module *module, const uint32_t *inst)
{
    const uint32_t type = word_of(inst, 1), count = member_count(module, type);
    const struct id element = *id_of(module, member_type(module, type, 0));
    uint64_t bytes = 0, alignment = 0;
    switch (opcode_of(inst)) {
    case OP_TYPE_INT:
    case OP_TYPE_FLOAT: bytes = alignment = word_of(inst, 2) / 8; break;
    case OP_TYPE_POINTER: bytes = alignment = POINTER_BYTES; break;
    case OP_TYPE_VECTOR: bytes = alignment = (uint64_t)element.bytes * (count == 3 ? 4 : count); break;
    case OP_TYPE_ARRAY:
        bytes = (uint64_t)element.bytes * count;
        alignment = element.alignment;
        break;
    case OP_TYPE_STRUCT:
        alignment = 1;
        for (uint32_t i = 0; i < count && !id_of(module, type)->is_packed; i++)
            alignment = MAX(alignment, id_of(module, member_type(module, type, i))->alignment);
        bytes = ALIGN_UP((uint64_t)member_offset(module, type, count), alignment);
        break;
    default: break;
    }
    id_of(module, type)->bytes = bytes < MAX_TYPE_BYTES ? (uint32_t)bytes : 0;
    id_of(module, type)->alignment = (uint32_t)MIN(alignment, MAX_TYPE_BYTES);
}

static void index_instruction(struct module *module, const uint32_t *inst)
{
    const uint32_t opcode = opcode_of(inst), first = word_of(inst, 1);
    /* Extensions have types of their own, which are all opaque and have no operands. */
    bool is_extended_type = opcode >= OP_FIRST_EXTENSION && !module->functions && length_of(inst) == 2;
    if ((opcode >= OP_TYPE_VOID && opcode <= OP_TYPE_PIPE) || is_extended_type) {
        id_of(module, first)->definition = inst;
        id_of(module, first)->is_type = true;
        lay_out(module, inst);
        words_append(module, &module->types, inst, length_of(inst));
    } else if (id_of(module, first)->is_type) {
        id_of(module, word_of(inst, 2))->definition = inst;
    } else if (opcode == OP_DECORATE && word_of(inst, 2) == DECORATION_C_PACKED) {
        id_of(module, first)->is_packed = true;
    } else if (opcode == OP_EXT_INST_IMPORT && length_of(inst) > 4 &&
               !memcmp(&inst[2], "OpenCL.std", sizeof "OpenCL.std")) {
        module->opencl_set = first;
    }
    if (opcode == OP_FUNCTION && !module->functions)
        module->functions = inst;
}

bool module_read(struct module *module, struct bytes bytes)
{
    const uint32_t *words = (const uint32_t *)bytes.data;
    *module = (struct module){.start = words, .end = words + bytes.size / 4, .out = &module->bodies};
    if (bytes.size / 4 < SPIRV_HEADER_WORDS || words[0] != SPIRV_MAGIC ||
        words[SPIRV_HEADER_BOUND] > bytes.size)
        return false;
    module->id_count = module->next_id = MAX(words[SPIRV_HEADER_BOUND], 1);
    if (!(module->ids = calloc(module->id_count, sizeof *module->ids)))
        return false;
    for_each_inst (inst, words + SPIRV_HEADER_WORDS, module->end) {
        if (!length_of(inst) || length_of(inst) > (size_t)(module->end - inst))
            return false;
        index_instruction(module, inst);
    }
    module->void_type = find_type_words(module, OP_TYPE_VOID, NULL, 0);
    module->bool_type = find_type_words(module, OP_TYPE_BOOL, NULL, 0);
    module->int_type = TYPE(module, OP_TYPE_INT, 32, 0);
    return module->functions && !module->has_failed;
}

bool module_write(const struct module *module, struct bytes *bytes)
{
    const struct words *parts[] = {&module->declarations, &module->bodies, &module->helpers};
    size_t count = (size_t)(module->functions - module->start), total = count;
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
        total += parts[i]->count;
    uint32_t *words = module->has_failed ? NULL : malloc(total * sizeof *words);
    if (!words)
        return false;
    memcpy(words, module->start, count * sizeof *words);
    words[SPIRV_HEADER_BOUND] = module->next_id;
    for (size_t i = 0; i < ARRAY_SIZE(parts); count += parts[i++]->count)
        if (parts[i]->count)
            memcpy(words + count, parts[i]->items, parts[i]->count * sizeof *words);
    *bytes = (struct bytes){(uint8_t *)words, total * sizeof *words};
    return true;
}

void module_release(struct module *module)
{
    free(module->ids);
    free(module->declarations.items);
    free(module->helpers.items);
    free(module->bodies.items);
    free(module->types.items);
}

void words_append(struct module *module, struct words *words, const uint32_t *items, size_t count)
{
    if (!count)
        return;
    if (ARRAY_RESERVE(words->items, words->capacity, words->count + count)) {
        memcpy(words->items + words->count, items, count * sizeof *items);
        words->count += count;
    } else {
        module->has_failed = true;
    }
}

/* The instruction's operands come in two parts. */
static void append_instruction(struct module *module, struct words *to, enum spirv_op opcode,
                               const uint32_t *head, size_t head_count, const uint32_t *tail,
                               size_t tail_count)
{
    words_append(module, to, WORD_LIST((uint32_t)(1 + head_count + tail_count) << 16 | opcode));
    words_append(module, to, head, head_count);
    words_append(module, to, tail, tail_count);
}

void emit_words(struct module *module, enum spirv_op opcode, const uint32_t *operands, size_t count)
{
    append_instruction(module, module->out, opcode, NULL, 0, operands, count);
}

uint32_t emit_value_words(struct module *module, enum spirv_op opcode, uint32_t type,
                          const uint32_t *operands, size_t count)
{
    uint32_t id = new_id(module);
    bool is_declaration = opcode == OP_CONSTANT || opcode == OP_CONSTANT_NULL;
    append_instruction(module, is_declaration ? &module->declarations : module->out, opcode,
                       WORD_LIST(type, id), operands, count);
    return id;
}

uint32_t find_type_words(struct module *module, enum spirv_op opcode, const uint32_t *operands, size_t count)
{
    for (size_t at = 0; at < module->types.count && !module->has_failed;
         at += length_of(&module->types.items[at])) {
        const uint32_t *inst = &module->types.items[at];
        if (opcode_of(inst) == opcode && length_of(inst) == 2 + count &&
            (!count || !memcmp(&inst[2], operands, count * sizeof *operands)))
            return inst[1];
    }
    uint32_t id = new_id(module);
    append_instruction(module, &module->declarations, opcode, &id, 1, operands, count);
    append_instruction(module, &module->types, opcode, &id, 1, operands, count);
    return id;
}

uint32_t constant(struct module *module, uint32_t number)
{
    return VALUE(module, OP_CONSTANT, module->int_type, number);
}

uint32_t null_constant(struct module *module, uint32_t type)
{
    return emit_value_words(module, OP_CONSTANT_NULL, type, NULL, 0);
}

uint32_t resize_integer(struct module *module, uint32_t value, uint32_t from_bytes, uint32_t to_bytes)
{
    return from_bytes == to_bytes
               ? value
               : VALUE(module, OP_S_CONVERT, TYPE(module, OP_TYPE_INT, 8 * to_bytes, 0), value);
}

uint32_t spread(struct module *module, uint32_t value, uint32_t type)
{
    const uint32_t component = component_of(module, type);
    value = resize_integer(module, value, 4, id_of(module, component)->bytes);
    if (opcode_of(definition_of(module, component)) == OP_TYPE_FLOAT)
        value = VALUE(module, OP_BITCAST, component, value);
    if (component == type)
        return value;
    uint32_t vector = null_constant(module, type);
    for (uint32_t i = 0; i < member_count(module, type); i++)
        vector = VALUE(module, OP_COMPOSITE_INSERT, type, value, vector, i);
    return vector;
}

uint32_t begin_helper(struct module *module, const uint32_t *types, size_t count, uint32_t *parameters)
{
    uint32_t signature[8] = {module->void_type};
    memcpy(&signature[1], types, count * sizeof *types);
    module->out = &module->helpers;
    uint32_t function = VALUE(module, OP_FUNCTION, module->void_type, FUNCTION_INLINE,
                              find_type_words(module, OP_TYPE_FUNCTION, signature, 1 + count));
    for (size_t i = 0; i < count; i++)
        parameters[i] = emit_value_words(module, OP_FUNCTION_PARAMETER, types[i], NULL, 0);
    return function;
}

void end_helper(struct module *module)
{
    emit_words(module, OP_RETURN, NULL, 0);
    emit_words(module, OP_FUNCTION_END, NULL, 0);
    module->out = &module->bodies;
}
