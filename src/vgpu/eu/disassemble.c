/* The disassembler. It writes the syntax of Intel's iga64, so that the two can be compared, but leaves out
 * the scheduling and dependency hints, which change no result. */
#include "vgpu/eu/execution_rules.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct line {
    const struct gen_info *gen;
    const struct eu_inst *inst;
    char *text;
    size_t size, used;
};

static const char *const type_names[] = {"ub", "b", "uw", "w",  "ud", "d",  "uq", "q",
                                         "hf", "f", "df", "uv", "v",  "vf", "?"};
static const char components[] = "xyzw";

static void PRINTF_LIKE(2) put(struct line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line->text + line->used, line->size - line->used, format, arguments);
    va_end(arguments);
    line->used = MIN(line->used + (size_t)MAX(length, 0), line->size - 1);
}

/* Floats are written as their bits, which is exact and does not depend on the locale. */
static void put_immediate(struct line *line, const struct eu_operand *operand)
{
    unsigned unused_bits = 64 - 8 * eu_type_bytes(operand->type);
    if (eu_type_is_signed(operand->type) && operand->type != EU_V)
        put(line, "%" PRId64, (int64_t)(operand->immediate << unused_bits) >> unused_bits);
    else
        put(line, "0x%" PRIX64, operand->immediate);
}

static void put_register(struct line *line, const struct eu_operand *operand, bool with_subregister)
{
    switch (operand->file) {
    case EU_FILE_NULL:
    case EU_FILE_IP:
    case EU_FILE_CHANNEL_ENABLE:
        put(line, "%s", operand->file == EU_FILE_NULL ? "null" : operand->file == EU_FILE_IP ? "ip" : "ce");
        if (operand->offset / eu_type_bytes(operand->type))
            put(line, ".%u", operand->offset / eu_type_bytes(operand->type));
        return;
    case EU_FILE_INDIRECT:
        put(line, "r[a0.%u", operand->address_index);
        if (operand->offset)
            put(line, ",%d", operand->offset);
        put(line, "]");
        return;
    default: break;
    }
    const struct eu_arf_register *arf = eu_arf_by_offset(operand->offset);
    unsigned offset = operand->offset - (arf ? arf->offset : 0);
    unsigned size = arf ? arf->bytes_each : EU_REG_BYTES;
    put(line, "%s", arf ? arf->name : "r");
    if (!arf || !arf->unnumbered)
        put(line, "%u", offset / size);
    if (with_subregister)
        put(line, ".%u", offset % size / eu_type_bytes(operand->type));
}

static bool is_broadcast(const struct eu_operand *operand)
{
    return eu_lane_offset(operand, 0) == eu_lane_offset(operand, 1) && operand->width <= 2;
}

static void put_swizzle(struct line *line, unsigned swizzle)
{
    if (swizzle != EU_SWIZZLE_NONE)
        put(line, ".%c%c%c%c", components[swizzle & 3], components[swizzle >> 2 & 3],
            components[swizzle >> 4 & 3], components[swizzle >> 6]);
}

static void put_source_region(struct line *line, const struct eu_operand *operand, unsigned index)
{
    const struct eu_inst *inst = line->inst;
    if (inst->source_count == 3 && inst->align16) {
        bool scalar = is_broadcast(operand);
        put(line, "%s", index == 2 ? (scalar ? "<0>" : "<1>") : scalar ? "<0;0>" : "<2;1>");
        put_swizzle(line, scalar ? EU_SWIZZLE_NONE : operand->swizzle);
    } else if (inst->source_count == 3 && index == 2) {
        put(line, "<%u>", operand->hstride);
    } else if (inst->source_count == 3) {
        put(line, "<%u;%u>", operand->vstride, operand->hstride);
    } else if (operand->address_per_row) {
        put(line, "<%u,%u>", operand->width, operand->hstride);
    } else {
        put(line, "<%u;%u,%u>", operand->vstride, operand->width, operand->hstride);
        put_swizzle(line, operand->swizzle);
    }
}

static void put_macro_operand(struct line *line, const struct eu_operand *operand)
{
    put_register(line, operand, false);
    if (operand->macro)
        put(line, ".mme%u", operand->macro - 1u);
    else
        put(line, ".nomme");
}

static void put_source(struct line *line, unsigned index)
{
    struct eu_operand operand = line->inst->src[index];
    unsigned traits = eu_ops[line->inst->op].traits;
    put(line, " %s%s",
        !operand.negate       ? ""
        : traits & EU_BITWISE ? "~"
                              : "-",
        operand.absolute ? "(abs)" : "");
    if (operand.file == EU_FILE_IMMEDIATE) {
        put_immediate(line, &operand);
    } else if (traits & EU_MACRO) {
        put_macro_operand(line, &operand);
    } else {
        if (line->inst->source_count == 3 && is_broadcast(&operand))
            operand.offset = (int16_t)(operand.offset + eu_lane_offset(&operand, 0));
        put_register(line, &operand, true);
        put_source_region(line, &operand, index);
    }
    put(line, ":%s", type_names[operand.type]);
}

/* Align16 has no scalar form. It is written as one when a three-source instruction enables a single
 * component. */
static int only_component(const struct eu_inst *inst)
{
    unsigned row = inst->dst.type == EU_DF ? 2 : 4, mask = inst->writemask & low_bits(row);
    bool single = inst->source_count == 3 && inst->lanes == row && __builtin_popcount(mask) == 1;
    return single ? __builtin_ctz(mask) : -1;
}

static void put_destination(struct line *line)
{
    const struct eu_inst *inst = line->inst;
    struct eu_operand dst = inst->dst;
    int component = only_component(inst);
    put(line, " %s", inst->saturate ? "(sat)" : "");
    if (eu_ops[inst->op].traits & EU_MACRO) {
        put_macro_operand(line, &dst);
    } else {
        dst.offset = (int16_t)(dst.offset + MAX(component, 0) * eu_type_bytes(dst.type));
        put_register(line, &dst, true);
        put(line, "<%u>", dst.hstride);
    }
    if (inst->writemask != EU_WRITEMASK_ALL && component < 0) {
        put(line, ".");
        for (unsigned i = 0; i < 4; i++)
            put(line, "%.*s", inst->writemask >> i & 1, &components[i]);
    }
    put(line, ":%s", type_names[dst.type]);
}

static void put_flag(struct line *line)
{
    put(line, "f%u.%u", line->inst->flag / 2u, line->inst->flag % 2u);
}

static void put_predicate(struct line *line)
{
    const struct eu_inst *inst = line->inst;
    if (!inst->predicate) {
        put(line, "%s", inst->no_mask ? "(W) " : "");
        return;
    }
    put(line, "(%s%s", inst->no_mask ? "W&" : "", inst->predicate_inverted ? "~" : "");
    put_flag(line);
    switch (inst->predicate) {
    case EU_PREDICATE_ANY: put(line, ".any%uh", inst->predicate_group); break;
    case EU_PREDICATE_ALL: put(line, ".all%uh", inst->predicate_group); break;
    case EU_PREDICATE_ANY_FLAG: put(line, ".anyv"); break;
    case EU_PREDICATE_ALL_FLAGS: put(line, ".allv"); break;
    case EU_PREDICATE_COMPONENT: put(line, ".%c", components[inst->predicate_group]); break;
    default: break;
    }
    put(line, ") ");
}

static void put_lanes(struct line *line)
{
    put(line, " (%u|M%u)", only_component(line->inst) < 0 ? line->inst->lanes : 1, line->inst->first_lane);
}

static void put_arithmetic(struct line *line)
{
    static const char *const conditions[] = {"", "eq", "ne", "gt", "ge", "lt", "le", "ov", "un", "eo"};
    const struct eu_inst *inst = line->inst;
    put(line, "%s", eu_ops[inst->op].mnemonic);
    put_lanes(line);
    if (inst->condition) {
        put(line, " (%s)", conditions[inst->condition]);
        put_flag(line);
    }
    put_destination(line);
    for (unsigned i = 0; i < inst->source_count; i++)
        put_source(line, i);
    if (inst->op == EU_OP_MOVI && line->gen->ver >= 11)
        put(line, " null<0;1,0>:ud");
    put(line, "%s", inst->writes_accumulator ? " {AccWrEn}" : "");
}

static void put_descriptor(struct line *line, const struct eu_operand *operand, uint32_t more, int digits)
{
    put(line, " ");
    if (operand->file == EU_FILE_IMMEDIATE)
        put(line, "0x%0*" PRIX64, digits, operand->immediate | more);
    else
        put_register(line, operand, true);
}

static void put_send(struct line *line)
{
    static const char *const units[16] = {"null", "?",    "smpl", "gtwy", "dc2", "rc",  "urb", "ts",
                                          "vme",  "dcro", "dc0",  "pixi", "dc1", "cre", "?",   "?"};
    const struct eu_inst *inst = line->inst;
    const struct eu_send *send = &inst->send;
    bool names_unit = line->gen->ver >= 12;

    put(line, "send%s%s", inst->source_count == 2 && !names_unit ? "s" : "",
        send->waits_for_scoreboard ? "c" : "");
    if (names_unit)
        put(line, ".%s", units[send->sfid]);
    put_lanes(line);
    put(line, " ");
    put_register(line, &inst->dst, false);
    if (!names_unit && (inst->dst.type != EU_UD || inst->source_count == 2))
        put(line, ":%s", type_names[inst->dst.type]);
    for (unsigned i = 0; i < inst->source_count; i++) {
        put(line, " ");
        put_register(line, &inst->src[i], false);
        if (inst->src[i].type != EU_UD)
            put(line, ":%s", type_names[inst->src[i].type]);
    }
    put_descriptor(line, &send->extended, names_unit ? 0 : send->sfid | send->end_of_thread << 5, 1);
    put_descriptor(line, &send->descriptor, 0, 8);
    put(line, "%s", send->end_of_thread ? " {EOT}" : "");
}

static void put_sync(struct line *line)
{
    const struct eu_inst *inst = line->inst;
    if (line->gen->ver < 12) {
        put(line, "wait ");
        put_register(line, &inst->src[0], true);
        put(line, "<0;1,0>:ud");
        return;
    }
    static const char *const functions[] = {[EU_SYNC_NOP] = "nop",
                                            [EU_SYNC_ALL_READS] = "allrd",
                                            [EU_SYNC_ALL_WRITES] = "allwr",
                                            [EU_SYNC_BARRIER] = "bar"};
    put(line, "sync.%s ", functions[inst->sync]);
    const char *separator = "(";
    for (unsigned token = 0; token < 16; token++) {
        if (inst->src[0].immediate >> token & 1) {
            put(line, "%s$%u", separator, token);
            separator = ",";
        }
    }
    put(line, "%s", *separator == '(' ? "null" : ")");
}

static void put_branch_operand(struct line *line, const struct eu_operand *operand)
{
    put(line, " ");
    put_register(line, operand, true);
    put(line, "%s", operand->type == EU_UD ? ":ud" : "");
}

static void put_branch(struct line *line)
{
    const struct eu_inst *inst = line->inst;
    put(line, "%s%s", eu_ops[inst->op].mnemonic, inst->branch_control ? ".b" : "");
    if (inst->op != EU_OP_JMPI)
        put_lanes(line);
    if (inst->dst.file != EU_FILE_NULL)
        put_branch_operand(line, &inst->dst);
    if (inst->source_count)
        put_branch_operand(line, &inst->src[0]);
    else
        put(line, " L%d", inst->jip);
    if (eu_ops[inst->op].traits & EU_UIP)
        put(line, " L%d", inst->uip);
}

void eu_format(const struct gen_info *gen, const struct eu_inst *inst, char *text, size_t size)
{
    if (size == 0)
        return;
    struct line line = {gen, inst, .size = size};
    line.text = text;
    put_predicate(&line);
    if (inst->op == EU_OP_ILLEGAL || inst->op == EU_OP_NOP)
        put(&line, "%s", eu_ops[inst->op].mnemonic);
    else if (inst->op == EU_OP_SYNC || inst->op == EU_OP_WAIT)
        put_sync(&line);
    else if (inst->op == EU_OP_SEND)
        put_send(&line);
    else if (eu_ops[inst->op].traits & EU_ON_ANY)
        put_arithmetic(&line);
    else
        put_branch(&line);
}
