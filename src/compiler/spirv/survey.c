/* A first look at a module, for what the pass must know before it reaches an instruction: which functions are
 * kernels, which may rely on sub-groups, and how each variable is used. */
#include "compiler/spirv/private.h"

enum { MAX_THREAD_LANES = 32 };

bool is_debug_instruction(const struct module *module, const uint32_t *inst)
{
    return opcode_of(inst) == OP_LINE || opcode_of(inst) == OP_NO_LINE ||
           (opcode_of(inst) == OP_EXT_INST && word_of(inst, 3) != module->opencl_set);
}

bool points_to_shared_number(const struct module *module, uint32_t pointer)
{
    const uint32_t type = type_of(module, pointer),
                   kind = opcode_of(definition_of(module, pointee_of(module, type)));
    const enum spirv_storage storage = storage_of(module, type);
    return (storage == STORAGE_WORKGROUP || storage == STORAGE_CROSS_WORKGROUP) &&
           (kind == OP_TYPE_INT || kind == OP_TYPE_FLOAT);
}

static bool survey_header(struct module *module, const uint32_t *inst)
{
    const uint32_t first = word_of(inst, 1), second = word_of(inst, 2), third = word_of(inst, 3);
    switch (opcode_of(inst)) {
    case OP_CAPABILITY: return first != CAPABILITY_DEVICE_ENQUEUE && first != CAPABILITY_FUNCTION_POINTERS;
    case OP_ENTRY_POINT: id_of(module, second)->is_kernel = true; break;
    case OP_EXECUTION_MODE:
        id_of(module, first)->uses_sub_groups |= second == MODE_SUBGROUP_SIZE;
        id_of(module, first)->has_small_groups |=
            second == MODE_LOCAL_SIZE &&
            (uint64_t)third * word_of(inst, 4) * word_of(inst, 5) <= MAX_THREAD_LANES;
        break;
    case OP_DECORATE:
        id_of(module, first)->uses_sub_groups |= second == DECORATION_BUILT_IN &&
                                                 third >= BUILT_IN_SUBGROUP_SIZE &&
                                                 third <= BUILT_IN_SUBGROUP_LOCAL_INVOCATION_ID;
        break;
    default: break;
    }
    return true;
}

/* The compiler builds functions of the whole work-group from those of sub-groups. Volatile local memory is
 * how older code says that its work items run in step. */
static bool may_rely_on_sub_groups(const struct module *module, const uint32_t *inst)
{
    const uint32_t opcode = opcode_of(inst);
    int64_t scope;
    if (opcode == OP_CONTROL_BARRIER)
        return !is_constant(module, word_of(inst, 1), &scope) || scope != SCOPE_WORKGROUP;
    if (opcode == OP_LOAD)
        return id_of(module, word_of(inst, 3))->uses_sub_groups ||
               (word_of(inst, 4) & MEMORY_VOLATILE &&
                storage_of(module, type_of(module, word_of(inst, 3))) == STORAGE_WORKGROUP);
    return (opcode >= OP_GROUP_ASYNC_COPY && opcode <= OP_GROUP_S_MAX) ||
           opcode >= OP_GROUP_NON_UNIFORM_ELECT;
}

/* Any word may be a number that only looks like an id, which errs on the safe side. */
static void survey_variables(struct module *module, const uint32_t *inst, bool is_in_first_block)
{
    const uint32_t opcode = opcode_of(inst);
    if (is_debug_instruction(module, inst)) {
        /* Only a parameter is in use before it is declared. */
        struct id *variable = id_of(module, word_of(inst, 4) == DEBUG_DECLARE ? word_of(inst, 6) : 0);
        variable->has_declaration = true;
        variable->starts_written |= variable->is_used;
        return;
    }
    if (opcode == OP_VARIABLE || opcode == OP_LOAD) {
        id_of(module, opcode == OP_LOAD ? word_of(inst, 3) : 0)->is_used = true;
        return;
    }
    for (uint32_t i = 1; i < (opcode == OP_STORE ? 3 : length_of(inst)); i++) {
        struct id *id = id_of(module, word_of(inst, i));
        bool is_written = opcode == OP_STORE && i == 1;
        id->starts_written |= is_written && is_in_first_block && !id->is_used;
        id->escapes |= !is_written;
        id->is_used = true;
    }
}

static void survey_functions(struct module *module)
{
    struct id *function = id_of(module, 0);
    uint32_t blocks = 0, operations = 0, callee = 0;
    for_each_inst (inst, module->functions, module->end) {
        switch (opcode_of(inst)) {
        case OP_FUNCTION:
            function = id_of(module, word_of(inst, 2));
            blocks = operations = callee = 0;
            continue;
        case OP_FUNCTION_PARAMETER:
        case OP_RETURN: continue;
        case OP_LABEL: blocks++; continue;
        case OP_FUNCTION_END:
            function->has_body = blocks;
            function->uses_sub_groups |= !blocks; /* an extension's function that has no opcode */
            /* Without optimisation a kernel's own body has variables for its arguments. */
            function->is_wrapper = function->is_kernel && operations == 1 && callee;
            continue;
        case OP_FUNCTION_CALL: callee = word_of(inst, 3); break;
        case OP_STORE:
            function->writes_shared_number |= points_to_shared_number(module, word_of(inst, 1));
            break;
        case OP_CONTROL_BARRIER: function->has_barrier = true; break;
        case OP_MEMORY_BARRIER: module->has_fence = true; break;
        default: break;
        }
        operations += !is_debug_instruction(module, inst);
        function->uses_sub_groups |= may_rely_on_sub_groups(module, inst);
        survey_variables(module, inst, blocks == 1);
    }
}

static bool inherit(bool *heir, bool value)
{
    bool changes = value && !*heir;
    *heir |= value;
    return changes;
}

/* Passes properties from callees to callers, and from wrappers to their kernels. Returns whether any
 * moved. */
static bool follow_calls(struct module *module)
{
    bool moved = false;
    struct id *caller = id_of(module, 0);
    for_each_inst (inst, module->functions, module->end) {
        if (opcode_of(inst) == OP_FUNCTION)
            caller = id_of(module, word_of(inst, 2));
        if (opcode_of(inst) != OP_FUNCTION_CALL)
            continue;
        struct id *callee = id_of(module, word_of(inst, 3));
        if (caller->is_wrapper) {
            callee->is_kernel = true;
            callee->uses_sub_groups |= caller->uses_sub_groups;
            callee->has_small_groups |= caller->has_small_groups;
        } else {
            callee->is_called = true;
            moved |= inherit(&caller->uses_sub_groups, callee->uses_sub_groups);
            moved |= inherit(&caller->has_barrier, callee->has_barrier);
        }
    }
    return moved;
}

bool survey_module(struct module *module)
{
    for_each_inst (inst, module->start + SPIRV_HEADER_WORDS, module->functions)
        if (!survey_header(module, inst))
            return false;
    survey_functions(module);
    while (follow_calls(module))
        continue;
    return true;
}
