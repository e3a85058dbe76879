/* The restrictions of the Atom platforms on instructions that have a 64-bit operand or multiply two dwords.
 * Mesa's compiler/brw_eu_validate.c quotes them from the manuals of Cherryview and Broxton, in
 * special_requirements_for_handling_double_precision_data_types(). IGC rewrites code to keep them, in
 * fix64bInst() and fixMULInst() of visa/HWConformity.cpp.
 *
 * The rules are about how an instruction is encoded, so this file reads its fields itself. That also keeps
 * the virtual GPU's decoder out of the runtime. */
#include "gen/eu_restrictions.h"

#include "gen/message.h"

enum { QWORD_BYTES = 8 };

/* Gen9 differs only in `send`. Naming this one keeps the later generations' tables out of the runtime. */
static const struct eu_encoding *const encoding = &eu_encoding_gen8;

/* NoDDClr and NoDDChk (Mesa, compiler/brw_inst.h). */
static const eu_field dependency_control = EU_BITS(10, 9);

struct operand {
    enum eu_type type;
    bool is_immediate, is_indirect;
    bool is_arf; /* and not the null register */
    unsigned offset_bytes;
    unsigned vstride, width, hstride;
};

/* Strides are encoded as 0 for 0, and n for 2^(n-1). */
static unsigned get_stride(eu_bits bits, eu_field field)
{
    return 1u << eu_field_get(bits, field) >> 1;
}

static struct operand read_operand(eu_bits bits, const struct eu_operand_layout *layout, unsigned index)
{
    const struct eu_operand_fields *fields = &layout->operands[index];
    unsigned type = eu_field_get(bits, fields->type);
    if (eu_field_get(bits, fields->is_immediate))
        return (struct operand){.type = layout->immediate_types[type], .is_immediate = true};
    return (struct operand){
        .type = layout->register_types[type],
        .is_indirect = eu_field_get(bits, fields->is_indirect),
        .is_arf = !eu_field_get(bits, fields->is_grf) && eu_field_get(bits, fields->reg),
        .offset_bytes = eu_field_get(bits, fields->subreg_bytes),
        .vstride = get_stride(bits, fields->vstride),
        .width = 1u << eu_field_get(bits, fields->width),
        .hstride = get_stride(bits, fields->hstride),
    };
}

static bool is_dword(const struct operand *operand)
{
    return operand->type == EU_D || operand->type == EU_UD;
}

/* Each lane's source must lie in the same qword of its register as the lane's destination does. */
static const char *broken_region_rule(const struct operand *source, const struct operand *destination)
{
    bool is_scalar = !source->vstride && (!source->hstride || source->width == 1);
    if (source->is_immediate || is_scalar)
        return NULL;
    /* IGC writes a constant stride also as rows of one element. */
    unsigned stride = source->width == 1 ? source->vstride : source->hstride;
    if (source->vstride != source->width * stride)
        return "needs a source's vertical stride to be its width times its horizontal stride";
    unsigned stride_bytes = stride * eu_type_bytes(source->type);
    if (stride_bytes % QWORD_BYTES || stride_bytes != destination->hstride * eu_type_bytes(destination->type))
        return "needs the same stride, a multiple of 8 bytes, in its sources and its destination";
    if (source->offset_bytes != destination->offset_bytes)
        return "needs the same offset in the registers of its sources and its destination";
    return NULL;
}

/* `operands` is the destination and then the sources. */
static const char *broken_rule(eu_bits bits, enum eu_op op, const struct operand operands[], unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (operands[i].is_indirect)
            return "cannot use indirect addressing";
        if (operands[i].is_arf)
            return "cannot use an architecture register";
    }
    if (op == EU_OP_MAC || eu_field_get(bits, encoding->control->writes_accumulator))
        return "cannot use the accumulator";
    if (eu_field_get(bits, dependency_control))
        return "cannot use NoDDClr or NoDDChk";

    bool has_regions =
        !eu_field_get(bits, encoding->control->align16) && eu_field_get(bits, encoding->control->lanes_log2);
    const char *rule = NULL;
    for (unsigned i = 1; has_regions && !rule && i < count; i++)
        rule = broken_region_rule(&operands[i], &operands[0]);
    return rule;
}

static enum eu_op find_op(eu_bits bits)
{
    unsigned opcode = bits & EU_OPCODE_MASK;
    bool is_math = opcode == EU_OPCODE_MATH;
    return eu_op_find(encoding->ver, is_math ? eu_field_get(bits, encoding->control->condition) : opcode,
                      is_math);
}

/* Only an A64 message has them. It names no surface, so compilers never compute its descriptor. */
static bool check_atomic(const struct gen_info *gen, eu_bits bits, struct error *error)
{
    struct eu_sent_message message = eu_sent_message_of(gen->ver, bits);
    bool is_qword_atomic = message.has_descriptor && message.sfid == GEN_SFID_DATA1 &&
                           gen_descriptor_port_type(message.descriptor) == GEN_DATA1_A64_ATOMIC &&
                           gen_descriptor_atomic_qword(message.descriptor);
    return !is_qword_atomic || error_set(error, "%s has no atomics on 64 bits", gen->name);
}

bool eu_code_suits_atomics(const struct gen_info *gen, const uint8_t *code, size_t size, struct error *error)
{
    for (size_t offset = 0, next = 0; gen->lacks_qword_atomics && offset < size; offset = next)
        if (!check_atomic(gen, eu_take_instruction(code, size, &next), error))
            return error_wrap(error, "`send` at offset 0x%zx", offset);
    return true;
}

bool eu_keeps_restrictions(const struct gen_info *gen, eu_bits bits, struct error *error)
{
    if (gen->lacks_qword_atomics && !check_atomic(gen, bits, error))
        return false;
    if (!gen->is_atom)
        return true;
    enum eu_op op = find_op(bits);
    /* Three-source instructions have no regions, and only general registers. */
    if (!(eu_ops[op].traits & EU_ON_ANY) || eu_ops[op].sources == 3)
        return true;

    enum eu_form form = eu_field_get(bits, encoding->control->align16) ? EU_FORM_ALIGN16 : EU_FORM_ALIGN1;
    struct operand operands[3] = {0};
    unsigned count = 1 + eu_ops[op].sources;
    bool has_64_bits = false;
    for (unsigned i = 0; i < count; i++) {
        operands[i] = read_operand(bits, &encoding->forms[form], i);
        has_64_bits |= eu_type_bytes(operands[i].type) == QWORD_BYTES;
    }
    bool multiplies_dwords = op == EU_OP_MUL && is_dword(&operands[1]) && is_dword(&operands[2]);
    if (!has_64_bits && !multiplies_dwords)
        return true;

    const char *rule = broken_rule(bits, op, operands, count);
    return !rule ||
           error_set(error, "on %s, %s %s", gen->platform,
                     multiplies_dwords ? "a multiplication of dwords" : "an operation on 64 bits", rule);
}

bool eu_code_keeps_restrictions(const struct gen_info *gen, const uint8_t *code, size_t size,
                                struct error *error)
{
    for (size_t offset = 0, next = 0; gen->is_atom && offset < size; offset = next) {
        struct eu_expanded native = {.bits = eu_take_instruction(code, size, &next)};
        bool is_compacted = native.bits >> EU_COMPACTED_BIT & 1;
        /* What is no instruction at all is left to the GPU, as on any other platform. */
        if (is_compacted && !eu_expand(encoding, (uint64_t)native.bits, &native))
            continue;
        if (!eu_keeps_restrictions(gen, native.bits, error))
            return error_wrap(error, "`%s` at offset 0x%zx", eu_ops[find_op(native.bits)].mnemonic, offset);
    }
    return true;
}
