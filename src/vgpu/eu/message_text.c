/* A descriptor is decoded as the units decode it (units/request.h), so the words say what would happen. */
#include "vgpu/eu/message_text.h"

#include "vgpu/eu/execution_rules.h"
#include "vgpu/units/request.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *message_atomic_name(unsigned function)
{
    static const char *const names[] = {
        [GEN_ATOMIC_COMPARE_EXCHANGE_8B] = "cmpxchg8b",
        [GEN_ATOMIC_AND] = "and",
        [GEN_ATOMIC_OR] = "or",
        [GEN_ATOMIC_XOR] = "xor",
        [GEN_ATOMIC_EXCHANGE] = "xchg",
        [GEN_ATOMIC_INCREMENT] = "inc",
        [GEN_ATOMIC_DECREMENT] = "dec",
        [GEN_ATOMIC_ADD] = "add",
        [GEN_ATOMIC_SUBTRACT] = "sub",
        [GEN_ATOMIC_REVERSE_SUBTRACT] = "reverse sub",
        [GEN_ATOMIC_SIGNED_MAX] = "max",
        [GEN_ATOMIC_SIGNED_MIN] = "min",
        [GEN_ATOMIC_UNSIGNED_MAX] = "unsigned max",
        [GEN_ATOMIC_UNSIGNED_MIN] = "unsigned min",
        [GEN_ATOMIC_COMPARE_EXCHANGE] = "cmpxchg",
        [GEN_ATOMIC_PREDECREMENT] = "predec",
        [GEN_ATOMIC_FLOAT_MAX] = "float max",
        [GEN_ATOMIC_FLOAT_MIN] = "float min",
        [GEN_ATOMIC_FLOAT_COMPARE_EXCHANGE] = "float cmpxchg",
    };
    return function < ARRAY_SIZE(names) && names[function] ? names[function] : "operation";
}

const char *message_sampler_name(unsigned function)
{
    static const char *const names[] = {
        [GEN_SAMPLER_SAMPLE] = "sample",
        [GEN_SAMPLER_SAMPLE_BIAS] = "sample_b",
        [GEN_SAMPLER_SAMPLE_LOD] = "sample_l",
        [GEN_SAMPLER_SAMPLE_GRADIENT] = "sample_d",
        [GEN_SAMPLER_LOAD] = "ld",
        [GEN_SAMPLER_GATHER4] = "gather4",
        [GEN_SAMPLER_SIZE] = "resinfo",
        [GEN_SAMPLER_SAMPLE_INFO] = "sampleinfo",
        [GEN_SAMPLER_SAMPLE_LOD_ZERO] = "sample_lz",
        [GEN_SAMPLER_LOAD_LOD_ZERO] = "ld_lz",
    };
    return function < ARRAY_SIZE(names) && names[function] ? names[function] : "sample";
}

static const char *binding_name(const struct message_reader *reader, unsigned index)
{
    return reader->debug && index < reader->debug->binding_count ? reader->debug->bindings[index] : NULL;
}

void message_reader_init(struct message_reader *reader, const struct gen_info *gen,
                         const struct kernel_debug *debug)
{
    *reader = (struct message_reader){gen, debug};
    for (unsigned dword = 0; dword < EU_GRF_BYTES / 4; dword++)
        reader->sums[dword].argument = binding_name(reader, KERNEL_DEBUG_TABLE_BINDINGS + dword);
}

static struct message_sum sum_of(const struct message_reader *reader, const struct eu_operand *operand)
{
    if (operand->file == EU_FILE_IMMEDIATE)
        return (struct message_sum){
            (uint32_t)(operand->immediate & low_bits(8 * eu_type_bytes(operand->type))), .is_exact = true};
    bool is_plain = operand->file == EU_FILE_DIRECT && operand->offset % 4 == 0 && !operand->negate;
    return is_plain ? reader->sums[operand->offset / 4] : (struct message_sum){0};
}

static void forget(struct message_reader *reader, unsigned offset, unsigned bytes)
{
    for (unsigned dword = offset / 4; 4 * dword < MIN(offset + bytes, EU_REGISTER_BYTES); dword++)
        reader->sums[dword] = (struct message_sum){0};
}

static void follow_arithmetic(struct message_reader *reader, const struct eu_inst *inst)
{
    bool is_sum = inst->op == EU_OP_MOV || inst->op == EU_OP_ADD || inst->op == EU_OP_OR;
    struct message_sum sum = {.is_exact = true};
    for (unsigned i = 0; i < inst->source_count; i++) {
        struct message_sum part = sum_of(reader, &inst->src[i]);
        sum.constant = inst->op == EU_OP_OR ? sum.constant | part.constant : sum.constant + part.constant;
        sum.argument = sum.argument ? sum.argument : part.argument;
        sum.is_exact &= part.is_exact;
    }
    forget(reader, inst->dst.offset, eu_region_bytes(&inst->dst, inst->lanes));
    if (is_sum && inst->lanes == 1 && !inst->predicate && inst->dst.offset % 4 == 0)
        reader->sums[inst->dst.offset / 4] = sum;
}

static void PRINTF_LIKE(2) put(char *text, const char *format, ...)
{
    size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, MESSAGE_TEXT_BYTES - used, format, arguments);
    va_end(arguments);
}

static void put_memory(char *text, const struct message_reader *reader, const struct unit_request *request,
                       struct message_sum descriptor)
{
    const char *name = descriptor.is_exact ? binding_name(reader, request->binding) : descriptor.argument;
    switch (request->space) {
    case UNIT_SPACE_LOCAL: put(text, "local memory"); return;
    case UNIT_SPACE_GENERAL: put(text, "memory by 32-bit address"); return;
    case UNIT_SPACE_SCRATCH: put(text, "offset %u of scratch space", request->scratch_offset); return;
    case UNIT_SPACE_A64: put(text, "memory by 64-bit address"); return;
    default: break;
    }
    if (name)
        put(text, !descriptor.is_exact && request->binding ? "argument %s + %u" : "argument %s", name,
            request->binding);
    else if (descriptor.is_exact)
        put(text, "binding %u", request->binding);
    else
        put(text, "a binding that a register gives");
}

static void put_channels(char *text, const struct unit_request *request)
{
    for (unsigned channel = 0; channel < 4; channel++)
        put(text, "%.*s", request->channels >> channel & 1, &"rgba"[channel]);
}

/* Returns the word that leads to the memory, or NULL for a message that has none. */
static const char *put_operation(char *text, const struct unit_request *request)
{
    const char *name = unit_operation_name(request->operation), *direction = request->writes ? "to" : "from";
    unsigned channels = __builtin_popcount(request->channels), bytes = request->element_bytes;
    switch (request->operation) {
    case UNIT_OP_GATHER:
    case UNIT_OP_SCATTER:
        put(text, "%s of ", name);
        if (channels > 1)
            put(text, "%u x ", channels);
        put(text, "%u byte%s for each lane", bytes, bytes == 1 ? "" : "s");
        return direction;
    case UNIT_OP_ATOMIC:
    case UNIT_OP_TYPED_ATOMIC:
        put(text, "%s %s of %u bytes%s", name, message_atomic_name(request->function), bytes,
            request->returns_value ? ", with its result," : "");
        return "in";
    case UNIT_OP_BLOCK_READ:
    case UNIT_OP_BLOCK_WRITE: put(text, "%s of %u bytes", name, request->block_bytes); return direction;
    case UNIT_OP_MEDIA_READ:
    case UNIT_OP_MEDIA_WRITE: put(text, "%s", name); return direction;
    case UNIT_OP_TYPED_READ:
    case UNIT_OP_TYPED_WRITE:
        put(text, "%s of ", name);
        put_channels(text, request);
        return direction;
    case UNIT_OP_SAMPLER:
        put(text, "the sampler's %s", message_sampler_name(request->function));
        return "from";
    case UNIT_OP_SCALE: put(text, "%s", name); return "from";
    case UNIT_OP_ESTIMATE_MOTION: put(text, "motion estimation"); return "in";
    case UNIT_OP_FENCE: put(text, "memory fence"); return NULL;
    case UNIT_OP_BARRIER: put(text, "barrier"); return NULL;
    case UNIT_OP_WAIT_FOR_EVENT: put(text, "wait for an event"); return NULL;
    case UNIT_OP_END_OF_THREAD: put(text, "end of thread"); return NULL;
    default: put(text, "cache control, or a message without effect"); return NULL;
    }
}

static void describe_send(struct message_reader *reader, const struct eu_inst *inst, char *text)
{
    struct message_sum descriptor = sum_of(reader, &inst->send.descriptor);
    struct message_sum extended = sum_of(reader, &inst->send.extended);
    struct unit_request request;
    struct unit_fault fault;
    if (!unit_decode(reader->gen->ver, inst->send.sfid, descriptor.constant, extended.constant, &request,
                     &fault)) {
        if (descriptor.is_exact && extended.is_exact)
            unit_fault_describe(&fault, text, MESSAGE_TEXT_BYTES);
        else
            put(text, "a message whose descriptor is computed");
        return;
    }
    const char *preposition = put_operation(text, &request);
    if (preposition) {
        put(text, " %s ", preposition);
        put_memory(text, reader, &request, descriptor);
    }
    if (inst->send.end_of_thread && request.operation != UNIT_OP_END_OF_THREAD)
        put(text, ", and end of thread");
    if (inst->dst.file == EU_FILE_DIRECT)
        forget(reader, inst->dst.offset, request.reply_regs * EU_REG_BYTES);
}

void message_reader_step(struct message_reader *reader, const struct eu_inst *inst,
                         char text[static MESSAGE_TEXT_BYTES])
{
    *text = '\0';
    if (inst->op == EU_OP_SEND)
        describe_send(reader, inst, text);
    else if (inst->dst.file == EU_FILE_DIRECT)
        follow_arithmetic(reader, inst);
}
