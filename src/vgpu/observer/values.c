/* An instruction's result has a type, but what a message moves is only bits. So a dword that is no small
 * integer is written in hex, and also as a float if it would be an ordinary one. */
#include "vgpu/observer/values.h"

#include "vgpu/eu/message_text.h"
#include "vgpu/report/launch.h"
#include "vgpu/units/media_block.h"
#include "vgpu/units/pixel.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { SMALL_INTEGER = 1 << 24 };
#define SMALLEST_ORDINARY 1e-12
#define LARGEST_ORDINARY 1e12

/* With the fewest digits that give the same number, and always recognisable as a float. */
static void put_float(FILE *stream, double value, bool is_double)
{
    char text[40];
    for (int digits = 6; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (is_double ? strtod(text, NULL) == value : strtof(text, NULL) == (float)value)
            break;
    }
    fprintf(stream, strpbrk(text, ".en") ? "%s" : "%s.0", text);
}

static void put_bits(FILE *stream, uint64_t bits, unsigned bytes)
{
    int64_t integer = bytes == 4 ? (int32_t)bits : (int64_t)bits;
    if (integer >= -SMALL_INTEGER && integer <= SMALL_INTEGER) {
        fprintf(stream, "%" PRId64, integer);
        return;
    }
    double value = value_from_bits(0, bits, bytes == 4 ? EU_F : EU_DF).floating;
    fprintf(stream, "0x%0*" PRIx64, 2 * (int)bytes, bits);
    if (fabs(value) >= SMALLEST_ORDINARY && fabs(value) <= LARGEST_ORDINARY) {
        fputs(" (", stream);
        put_float(stream, value, bytes == 8);
        fputc(')', stream);
    }
}

/* A `cmp` is there for its flag, whatever else it writes. */
static bool gives_only_flags(const struct eu_inst *inst)
{
    return inst->condition && (inst->dst.file == EU_FILE_NULL || inst->op == EU_OP_CMP);
}

/* In place of an operand, NULL stands for the instruction's flag. */
static uint64_t element_bits(const struct eu_thread *thread, const struct eu_operand *operand, unsigned lane)
{
    const struct eu_inst *inst = thread->inst;
    if (!operand)
        return thread_load(thread, eu_flag_offset(inst), 4) >> (eu_flag_shift(inst) + lane) & 1;
    return operand_read_bits(thread, operand, lane);
}

static void put_element(FILE *stream, const struct eu_thread *thread, const struct eu_operand *operand,
                        unsigned lane)
{
    const struct eu_inst *inst = thread->inst;
    uint64_t bits = element_bits(thread, operand, lane);
    if (!operand) {
        fputs(bits ? "true" : "false", stream);
        return;
    }
    struct eu_value value = operand == &inst->dst ? value_from_bits(~0u, bits, operand->type)
                                                  : operand_read(thread, operand, lane);
    /* Compilers move floats as integers. */
    bool is_moved = (inst->op == EU_OP_MOV || inst->op == EU_OP_SEL) && eu_type_bytes(operand->type) == 4;
    if (value.is_float)
        put_float(stream, value.floating, operand->type == EU_DF);
    else if (is_moved)
        put_bits(stream, (uint32_t)bits, 4);
    else if (value.integer < 0)
        fprintf(stream, "%" PRId64, (int64_t)value.integer);
    else
        fprintf(stream, "%" PRIu64, (uint64_t)value.integer);
}

static void put_operand(FILE *stream, const struct eu_thread *thread, const struct eu_operand *operand,
                        uint32_t lanes, bool as_vector)
{
    unsigned count = thread->inst->lanes;
    if (!as_vector || count == 1) {
        put_element(stream, thread, operand, __builtin_ctz(lanes));
        return;
    }
    bool is_uniform = lanes == low_bits(count);
    for (unsigned lane = 1; is_uniform && lane < count; lane++)
        is_uniform = element_bits(thread, operand, lane) == element_bits(thread, operand, 0);
    fputc('{', stream);
    for (unsigned lane = 0; lane < (is_uniform ? 1 : count); lane++) {
        fputs(lane ? ", " : "", stream);
        if (lanes >> lane & 1)
            put_element(stream, thread, operand, lane);
        else
            fputc('-', stream);
    }
    fprintf(stream, is_uniform ? " in all %u}" : "}", count);
}

void values_put_results(FILE *stream, const struct eu_thread *thread, uint32_t lanes, bool as_vector)
{
    put_operand(stream, thread, gives_only_flags(thread->inst) ? NULL : &thread->inst->dst, lanes, as_vector);
}

void values_put_comparison(FILE *stream, const struct eu_thread *thread, uint32_t lanes, bool as_vector)
{
    fputs("compares ", stream);
    put_operand(stream, thread, &thread->inst->src[0], lanes, as_vector);
    fputs(" with ", stream);
    put_operand(stream, thread, &thread->inst->src[1], lanes, as_vector);
}

struct writer {
    FILE *stream;
    const struct vgpu_dispatch *dispatch;
    const struct unit_access *access;
    const struct unit_request *request;
    const uint8_t *data; /* what is written, or else the reply */
};

static void put_elements(const struct writer *writer, const uint8_t *first, unsigned count, unsigned bytes,
                         unsigned step)
{
    fputs(count > 1 ? "{" : "", writer->stream);
    for (unsigned i = 0; i < count; i++) {
        fputs(i ? ", " : "", writer->stream);
        put_bits(writer->stream, unit_load(first + (size_t)i * step, bytes), bytes);
    }
    fputs(count > 1 ? "}" : "", writer->stream);
}

static void put_memory(const struct writer *writer, unsigned binding)
{
    char name[LAUNCH_MEMORY_BYTES];
    fputs(launch_name_memory(writer->dispatch, binding, name), writer->stream);
}

/* The argument that an address lies in, or -1. */
static int find_argument(const struct vgpu_dispatch *dispatch, uint64_t address, uint64_t *offset)
{
    const struct unit_range *range = unit_find_range(dispatch->bindings, address);
    for (unsigned binding = 0; range && binding < UNIT_BINDING_BINDLESS; binding++) {
        const struct unit_surface *buffer = &dispatch->bindings->surfaces[binding];
        char name[VGPU_BINDING_NAME_BYTES] = "";
        *offset = (uintptr_t)range->memory + (address - range->address) - (uintptr_t)buffer->base;
        if (buffer->kind == UNIT_SURFACE_BUFFER && *offset < buffer->size_bytes)
            dispatch->name_binding(dispatch, binding, name);
        if (name[0])
            return (int)binding;
    }
    return -1;
}

static void put_address(const struct writer *writer, uint64_t address)
{
    uint64_t offset = (uint64_t)(int32_t)address; /* 32-bit offsets wrap when an index is negative */
    int binding = writer->request->space == UNIT_SPACE_LOCAL ? UNIT_BINDING_LOCAL : writer->request->binding;
    if (unit_space_is_stateless(writer->request->space))
        binding = find_argument(writer->dispatch, address, &offset);
    if (binding < 0) {
        fprintf(writer->stream, "address 0x%" PRIx64, address);
        return;
    }
    fprintf(writer->stream, "offset %" PRId64 " of ", (int64_t)offset);
    put_memory(writer, (unsigned)binding);
}

static void put_verb(const struct writer *writer)
{
    fputs(writer->request->writes ? "writes " : "reads ", writer->stream);
}

static void put_preposition(const struct writer *writer)
{
    fputs(writer->request->writes ? " to " : " from ", writer->stream);
}

static void put_pixel(const struct writer *writer, unsigned slot)
{
    const struct unit_surface *surface = &writer->access->bindings->surfaces[writer->request->binding];
    struct texel_place at = texel_typed_place(writer->access, surface, slot);
    fprintf(writer->stream, surface->depth > 1 ? "pixel (%d, %d, %d) of " : "pixel (%d, %d) of ",
            (int32_t)at.x, (int32_t)at.y, (int32_t)at.z);
    put_memory(writer, writer->request->binding);
}

static void put_atomic(const struct writer *writer, unsigned slot)
{
    const struct unit_request *request = writer->request;
    unsigned operands = __builtin_popcount(request->channels), step = request->slots * request->slot_bytes;
    size_t at = (size_t)slot * request->slot_bytes;
    fprintf(writer->stream, "atomic %s", message_atomic_name(request->function));
    if (operands) {
        fputs(" with ", writer->stream);
        put_elements(writer, unit_data(writer->access) + at, operands, request->element_bytes, step);
    }
    fputs(" at ", writer->stream);
    if (request->operation == UNIT_OP_ATOMIC)
        put_address(writer, unit_slot_address(writer->access, slot));
    else
        put_pixel(writer, slot);
    if (request->returns_value) {
        fputs(", returns ", writer->stream);
        put_elements(writer, writer->access->message->reply + at, 1, request->element_bytes, 0);
    }
}

/* The parameters of a sampler message lie one after another, each for all slots. */
static void put_sample(const struct writer *writer, unsigned slot)
{
    const struct unit_request *request = writer->request;
    unsigned step = request->slots * 4u, channels = request->reply_regs * UNIT_REG_BYTES / step;
    fputs("reads ", writer->stream);
    put_elements(writer, writer->data + (size_t)slot * 4, MIN(channels, 4), 4, step);
    fputs(" from ", writer->stream);
    put_memory(writer, request->binding);
    fprintf(writer->stream, " by the sampler's %s", message_sampler_name(request->function));
    if (request->parameters) {
        fputs(" of ", writer->stream);
        put_elements(writer,
                     writer->access->message->payload + (size_t)request->has_header * UNIT_REG_BYTES +
                         (size_t)slot * 4,
                     request->parameters, 4, step);
    }
}

static void put_slot(const struct writer *writer, unsigned slot)
{
    const struct unit_request *request = writer->request;
    bool is_typed = request->operation == UNIT_OP_TYPED_READ || request->operation == UNIT_OP_TYPED_WRITE;
    unsigned slot_bytes = is_typed ? 4 : request->slot_bytes;
    if (request->operation == UNIT_OP_ATOMIC || request->operation == UNIT_OP_TYPED_ATOMIC) {
        put_atomic(writer, slot);
    } else if (request->operation == UNIT_OP_SAMPLER) {
        put_sample(writer, slot);
    } else {
        put_verb(writer);
        put_elements(writer, writer->data + (size_t)slot * slot_bytes, __builtin_popcount(request->channels),
                     is_typed ? 4 : request->element_bytes, request->slots * slot_bytes);
        put_preposition(writer);
        if (is_typed)
            put_pixel(writer, slot);
        else
            put_address(writer, unit_slot_address(writer->access, slot));
    }
}

static void put_slots(const struct writer *writer, int lane)
{
    const struct unit_access *a = writer->access;
    bool is_upper_half = writer->request->high_slots && a->message->lanes > 8;
    uint32_t slots = writer->request->operation == UNIT_OP_SAMPLER
                         ? a->message->lane_mask & (uint32_t)low_bits(writer->request->slots)
                         : unit_enabled_slots(a);
    if (lane >= 0)
        slots &= 1u << lane >> (is_upper_half ? 8 : 0);
    UNIT_FOR_EACH_BIT (slot, slots) {
        fputs(slot == (unsigned)__builtin_ctz(slots) ? "" : "\n", writer->stream);
        put_slot(writer, slot);
    }
}

static void put_block(const struct writer *writer)
{
    put_verb(writer);
    put_elements(writer, writer->data + writer->request->block_offset, writer->request->block_bytes / 4u, 4,
                 4);
    put_preposition(writer);
    put_address(writer, unit_block_address(writer->access));
}

static void put_media_block(const struct writer *writer)
{
    struct media_block block;
    if (!media_block_decode(writer->access, &writer->access->bindings->surfaces[writer->request->binding],
                            &block))
        return;
    put_verb(writer);
    fprintf(writer->stream, "%u x %u bytes", block.width_bytes, block.rows);
    put_preposition(writer);
    fprintf(writer->stream, "byte %" PRId64 " of row %" PRId64 " of ", block.x, block.y);
    put_memory(writer, writer->request->binding);
    for (uint32_t row = 0; row < block.rows; row++) {
        fputs("\n ", writer->stream);
        for (uint32_t x = 0; x < block.width_bytes; x++)
            fprintf(writer->stream, " %3u", writer->data[block.first_byte + row * block.row_step + x]);
    }
}

static void put_whole_reply(const struct writer *writer)
{
    fprintf(writer->stream, "%s of ", unit_operation_name(writer->request->operation));
    put_memory(writer, writer->request->binding);
    for (unsigned reg = 0; reg < writer->request->reply_regs; reg++) {
        fputs("\n ", writer->stream);
        for (unsigned at = 0; at < UNIT_REG_BYTES; at += 4)
            fprintf(writer->stream, " %08" PRIx64,
                    unit_load(writer->access->message->reply + (size_t)reg * UNIT_REG_BYTES + at, 4));
    }
}

void values_put_message(FILE *stream, const struct vgpu_dispatch *dispatch, const struct unit_access *access,
                        int lane)
{
    const struct unit_request *request = access->request;
    const struct writer writer = {stream, dispatch, access, request,
                                  request->writes ? unit_data(access) : access->message->reply};
    switch (request->operation) {
    case UNIT_OP_GATHER:
    case UNIT_OP_SCATTER:
    case UNIT_OP_ATOMIC:
    case UNIT_OP_TYPED_READ:
    case UNIT_OP_TYPED_WRITE:
    case UNIT_OP_TYPED_ATOMIC:
    case UNIT_OP_SAMPLER: put_slots(&writer, lane); break;
    case UNIT_OP_BLOCK_READ:
    case UNIT_OP_BLOCK_WRITE: put_block(&writer); break;
    case UNIT_OP_MEDIA_READ:
    case UNIT_OP_MEDIA_WRITE: put_media_block(&writer); break;
    case UNIT_OP_SCALE:
    case UNIT_OP_ESTIMATE_MOTION: put_whole_reply(&writer); break;
    default: break;
    }
}
