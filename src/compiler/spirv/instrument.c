/* Copies each function of a module, instruction by instruction, and adds the checks. */
#include "compiler/spirv/instrument.h"

#include "compiler/spirv/private.h"

/* Where the walk is. */
struct position {
    const uint32_t *function;
    const uint32_t *first_block; /* NULL before it */
    bool is_past_variables;
};

/* The back end is to optimise what the front end was told not to. */
static void begin_function(struct module *module, const uint32_t *function)
{
    const uint32_t id = word_of(function, 2), type = word_of(function, 4);
    EMIT(module, OP_FUNCTION, word_of(function, 1), id,
         word_of(function, 3) & ~(FUNCTION_DONT_INLINE | FUNCTION_OPT_NONE),
         takes_bounds(module, id) ? type_with_bounds(module, type) : type);
}

/* The compiler drops the barriers of a group that fits one thread. A kernel that another one calls must not
 * contradict that one. */
static enum probe_lanes lanes_of(const struct id *kernel)
{
    bool is_in_step =
        kernel->uses_sub_groups || kernel->is_called || (kernel->has_small_groups && kernel->has_barrier);
    return is_in_step ? PROBE_LANES_IN_STEP : PROBE_LANES_INDEPENDENT;
}

/* `end` is the first instruction after the function's variables. */
static void emit_prologue(struct module *module, const struct position *at, const uint32_t *end)
{
    const struct id function = *id_of(module, word_of(at->function, 2));
    if (function.is_kernel && !function.is_wrapper) {
        keep_probes(module);
        write_probe(module, PROBE_LANES, constant(module, lanes_of(&function)));
        if (!function.is_called)
            bound_local_arguments(module, at->function);
    }
    module->lane_zero =
        function.writes_shared_number && !function.uses_sub_groups ? read_zero_of_each_lane(module) : 0;
    for_each_inst (inst, at->first_block, end) {
        if (opcode_of(inst) != OP_VARIABLE)
            continue;
        clear_held_bounds(module, word_of(inst, 2));
        if (!id_of(module, word_of(inst, 2))->has_declaration)
            mark_unwritten(module, word_of(inst, 2));
    }
}

/* With a fence elsewhere, the barrier's own flags do not tell the whole story. */
static void probe_barrier(struct module *module, const uint32_t *barrier)
{
    int64_t scope, semantics;
    if (module->has_fence || !is_constant(module, word_of(barrier, 1), &scope) || scope != SCOPE_WORKGROUP ||
        !is_constant(module, word_of(barrier, 3), &semantics))
        return;
    unsigned unordered =
        (semantics & SEMANTICS_WORKGROUP ? 0 : PROBE_LOCAL_MEMORY) |
        (semantics & (SEMANTICS_CROSS_WORKGROUP | SEMANTICS_IMAGE) ? 0 : PROBE_GLOBAL_MEMORY);
    if (unordered)
        write_probe(module, PROBE_BARRIER, constant(module, unordered));
}

/* The optimiser must not drop, move, merge or widen an access to shared memory, which would hide mistakes or
 * make some up. Vectors are left to it, since the front end loads a whole one for any component.
 *
 * If all work items of a thread wrote to one address, the compiler would send only one's value. So it is not
 * to know that they do. */
static bool make_volatile(struct module *module, const uint32_t *access)
{
    const bool loads = opcode_of(access) == OP_LOAD;
    uint32_t pointer = word_of(access, loads ? 3 : 1);
    const uint32_t flags = word_of(access, loads ? 4 : 3), alignment = word_of(access, loads ? 5 : 4);
    if (!points_to_shared_number(module, pointer) || (flags & ~MEMORY_VOLATILE) != MEMORY_ALIGNED)
        return false;
    if (!loads && module->lane_zero)
        pointer = VALUE(module, OP_IN_BOUNDS_PTR_ACCESS_CHAIN, type_of(module, pointer), pointer,
                        module->lane_zero);
    if (loads)
        EMIT(module, OP_LOAD, access[1], access[2], pointer, flags | MEMORY_VOLATILE, alignment);
    else
        EMIT(module, OP_STORE, pointer, access[2], flags | MEMORY_VOLATILE, alignment);
    return true;
}

/* A variable is undefined each time that its declaration is reached. The back end has no use for that
 * declaration, which would only slow it down. */
static bool replace_declaration(struct module *module, const uint32_t *inst)
{
    const uint32_t function = is_debug_instruction(module, inst) ? word_of(inst, 4) : 0;
    if (function == DEBUG_DECLARE)
        mark_unwritten(module, word_of(inst, 6));
    return function == DEBUG_DECLARE || function == DEBUG_VALUE;
}

/* Returns whether it has written the instruction, or a replacement. */
static bool rewrite(struct module *module, const uint32_t *inst)
{
    switch (opcode_of(inst)) {
    case OP_FUNCTION: begin_function(module, inst); return true;
    case OP_FUNCTION_CALL: return pass_bounds(module, inst);
    case OP_EXT_INST: return replace_declaration(module, inst);
    case OP_LOAD: return make_volatile(module, inst);
    case OP_STORE: return check_store(module, inst) || make_volatile(module, inst);
    case OP_COPY_MEMORY_SIZED: return pardon_copy(module, inst);
    case OP_VECTOR_SHUFFLE: return define_padding(module, inst);
    case OP_U_DIV:
    case OP_S_DIV:
    case OP_U_MOD:
    case OP_S_REM:
    case OP_S_MOD: return mark_quotient(module, inst);
    case OP_CONTROL_BARRIER: probe_barrier(module, inst); return false;
    case OP_IMAGE_SAMPLE_EXPLICIT_LOD:
    case OP_IMAGE_READ:
    case OP_IMAGE_WRITE: check_image_access(module, inst); return false;
    default: return false;
    }
}

static void advance(struct module *module, struct position *at, const uint32_t *inst)
{
    const uint32_t opcode = opcode_of(inst);
    if (opcode == OP_FUNCTION) {
        *at = (struct position){inst};
    } else if (opcode == OP_LABEL && !at->first_block) {
        at->first_block = inst;
        if (takes_bounds(module, word_of(at->function, 2)))
            add_bounds_parameters(module, at->function);
    } else if (at->first_block && !at->is_past_variables && opcode != OP_VARIABLE && opcode != OP_LINE) {
        at->is_past_variables = true;
        emit_prologue(module, at, inst);
    }
}

bool spirv_instrument(struct bytes bytes, struct bytes *result)
{
    struct module module;
    bool is_usable = module_read(&module, bytes) && survey_module(&module);
    struct position at = {module.functions};
    for_each_inst (inst, module.functions, is_usable ? module.end : module.functions) {
        advance(&module, &at, inst);
        check_bounds(&module, inst);
        if (!rewrite(&module, inst))
            words_append(&module, module.out, inst, length_of(inst));
        derive_bounds(&module, inst);
    }
    is_usable = is_usable && module_write(&module, result);
    module_release(&module);
    return is_usable;
}
