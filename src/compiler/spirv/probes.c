/* Writes the instructions of probes. */
#include "compiler/spirv/private.h"

static uint32_t probe_pointer(struct module *module, uint32_t address)
{
    return VALUE(module, OP_CONVERT_U_TO_PTR,
                 TYPE(module, OP_TYPE_POINTER, STORAGE_WORKGROUP, module->int_type),
                 constant(module, address));
}

/* It is an ordinary load, so the optimiser drops it if every path overwrites its value. */
uint32_t read_probe(struct module *module, enum probe_address range)
{
    uint32_t pointer = probe_pointer(module, probe_in_range(range, module->probe_count++));
    return VALUE(module, OP_LOAD, module->int_type, pointer, MEMORY_ALIGNED, 4);
}

void write_probe(struct module *module, enum probe_address address, uint32_t value)
{
    uint32_t pointer = probe_pointer(module, address);
    EMIT(module, OP_STORE, pointer, value, MEMORY_VOLATILE | MEMORY_ALIGNED, 4);
}

uint32_t read_zero_of_each_lane(struct module *module)
{
    uint32_t pointer = probe_pointer(module, PROBE_ZERO), zero = constant(module, 0);
    return VALUE(module, OP_ATOMIC_EXCHANGE, module->int_type, pointer, constant(module, SCOPE_WORKGROUP),
                 zero, zero);
}

void keep_probes(struct module *module)
{
    uint32_t pointer = probe_pointer(module, PROBE_PARDON);
    VALUE(module, OP_LOAD, module->int_type, pointer, MEMORY_VOLATILE | MEMORY_ALIGNED, 4);
}

/* The branch is in a function of its own, so that no block of the program has to be split. */
static uint32_t make_report_function(struct module *module)
{
    enum { CONDITION, MISTAKE, FIRST, SECOND, PARAMETERS };
    const uint32_t number = module->int_type, report = new_id(module), end = new_id(module);
    uint32_t parameters[PARAMETERS];
    uint32_t function =
        begin_helper(module, WORD_LIST(module->bool_type, number, number, number), parameters);
    emit_label(module, new_id(module));
    EMIT(module, OP_BRANCH_CONDITIONAL, parameters[CONDITION], report, end);
    emit_label(module, report);
    write_probe(module, PROBE_FIRST, parameters[FIRST]);
    write_probe(module, PROBE_SECOND, parameters[SECOND]);
    write_probe(module, PROBE_MISTAKE, parameters[MISTAKE]);
    EMIT(module, OP_BRANCH, end);
    emit_label(module, end);
    end_helper(module);
    return function;
}

void report_if(struct module *module, uint32_t condition, enum probe_mistake mistake, uint32_t first,
               uint32_t second)
{
    if (!module->report_function)
        module->report_function = make_report_function(module);
    VALUE(module, OP_FUNCTION_CALL, module->void_type, module->report_function, condition,
          constant(module, mistake), first, second);
}
