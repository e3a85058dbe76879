/* Decodes an instruction's operands: the register or immediate, its type, and its region. Every way of
 * encoding a region (Align1, Align16 and the three-source forms) becomes one <vstride;width,hstride> with a
 * swizzle, so that eu_lane_offset() serves them all. */
#include "vgpu/eu/decoder.h"

/* ARF register numbers. The upper 4 bits give the kind of register. */
enum { ARF_NULL = 0x00, ARF_ACCUMULATOR = 0x20, ARF_CHANNEL_ENABLE = 0x40, ARF_IP = 0xA0 };
enum { VSTRIDE_PER_ROW = 15, MACRO_NONE = 8 };

/* Strides are encoded as 0 for 0, and n for 2^(n-1). */
static unsigned stride(unsigned code)
{
    return code ? 1u << (code - 1) : 0;
}

static bool decode_arf(struct decoder *d, unsigned number, unsigned subreg, struct eu_operand *operand)
{
    const struct eu_inst *inst = d->inst;
    bool is_accumulator = number >> 4 == ARF_ACCUMULATOR >> 4;
    if (operand == &inst->src[1] && inst->op != EU_OP_SEND &&
        !(is_accumulator && (d->gen->ver >= 12 || inst->source_count == 3)))
        return error_set(d->error, "its second source cannot be this architecture register");

    operand->offset = (int16_t)subreg;
    switch (number) {
    case ARF_NULL: operand->file = EU_FILE_NULL; return true;
    case ARF_CHANNEL_ENABLE: operand->file = EU_FILE_CHANNEL_ENABLE; return true;
    case ARF_IP: operand->file = EU_FILE_IP; return true;
    default: break;
    }
    const struct eu_arf_register *arf = eu_arf_by_number(number);
    if (!arf || subreg >= arf->bytes_each)
        return error_set(d->error, "unknown architecture register 0x%02x, byte %u", number, subreg);
    operand->file = EU_FILE_DIRECT;
    operand->offset = (int16_t)(arf->offset + (number - arf->number) * arf->bytes_each + subreg);
    return true;
}

bool decode_register(struct decoder *d, const struct eu_operand_fields *fields, struct eu_operand *operand)
{
    if (get(d, fields->is_indirect)) {
        operand->file = EU_FILE_INDIRECT;
        operand->address_index = get(d, fields->address_index);
        const unsigned sign = 1 << 9; /* the offset is a signed 10-bit number */
        operand->offset = (int16_t)((get(d, fields->address_offset) ^ sign) - sign);
        return true;
    }
    unsigned number = get(d, fields->reg);
    unsigned subreg = eu_ops[d->inst->op].traits & EU_MACRO ? 0 : get(d, fields->subreg_bytes);
    bool is_arf = fields->is_grf ? !get(d, fields->is_grf) : get(d, fields->is_arf);
    if (is_arf)
        return decode_arf(d, number, subreg, operand);
    if (number >= EU_GRF_COUNT)
        return error_set(d->error, "there is no register r%u", number);
    operand->file = EU_FILE_DIRECT;
    operand->offset = (int16_t)(number * EU_REG_BYTES + subreg);
    return true;
}

static bool decode_type(struct decoder *d, const uint8_t *types, const struct eu_operand_fields *fields,
                        struct eu_operand *operand)
{
    operand->type = types[get(d, fields->type)];
    if (fields->is_half && d->gen->ver > 8 && (operand->type == EU_F || operand->type == EU_HF))
        operand->type = get(d, fields->is_half) ? EU_HF : EU_F;
    if (operand->type == EU_NO_TYPE)
        return error_set(d->error, "unknown data type %u", (unsigned)get(d, fields->type));
    if (eu_type_bytes(operand->type) == 8 && !d->encoding->has_64_bit_types)
        return error_set(d->error, "%s has no 64-bit types", d->gen->name);
    return true;
}

static bool decode_immediate(struct decoder *d, const struct eu_operand_layout *layout,
                             const struct eu_operand_fields *fields, struct eu_operand *operand)
{
    operand->file = EU_FILE_IMMEDIATE;
    if (!decode_type(d, layout->immediate_types, fields, operand))
        return false;
    unsigned bytes = operand->type >= EU_UV ? 4 : eu_type_bytes(operand->type);
    if (bytes == 8 && d->inst->source_count > 1)
        return error_set(d->error, "a 64-bit immediate must be the only source");
    if (d->inst->source_count == 3 ? bytes != 2 : operand != &d->inst->src[d->inst->source_count - 1])
        return error_set(d->error, "this source cannot be such an immediate");
    operand->immediate = get(d, bytes == 8 ? fields->immediate64 : fields->immediate) & low_bits(8 * bytes);

    /* A vector expands to eight words, and a lane takes the one that lines up with its destination. IGC
     * counts on that for dwords. Where the destination is longer than the words, the hardware's manuals
     * promise nothing. */
    unsigned words = d->inst->dst.hstride * eu_type_bytes(d->inst->dst.type) / 2;
    if (operand->type == EU_UV || operand->type == EU_V)
        operand->hstride = words > 1 && words * d->inst->lanes <= 8 ? words : 1;
    return true;
}

static void set_region(struct eu_operand *operand, unsigned vstride, unsigned width, unsigned hstride)
{
    operand->vstride = vstride;
    operand->width = width;
    operand->hstride = hstride;
}

/* Align16 swizzles and masks 32-bit halves of a 64-bit type, two elements to a row. */
static void set_align16_region(struct eu_operand *operand, bool rows_advance, unsigned swizzle)
{
    unsigned width = eu_type_bytes(operand->type) == 8 ? 2 : 4;
    set_region(operand, rows_advance ? width : 0, width, 1);
    unsigned pair = (swizzle >> 1 & 1) | (swizzle >> 5 & 1) << 2;
    operand->swizzle = width == 4 ? swizzle : pair | (pair + 0xA) << 4;
}

static bool decode_source_region(struct decoder *d, enum eu_form form, const struct eu_operand_fields *fields,
                                 struct eu_operand *operand)
{
    unsigned vstride = get(d, fields->vstride), width = get(d, fields->width);
    unsigned hstride = stride(get(d, fields->hstride));

    switch (form) {
    case EU_FORM_ALIGN1:
        operand->address_per_row = vstride == VSTRIDE_PER_ROW && operand->file == EU_FILE_INDIRECT;
        if ((vstride > 6 && !operand->address_per_row) || width > 4)
            return error_set(d->error, "a region has a reserved stride or width");
        set_region(operand, operand->address_per_row ? 0 : stride(vstride), 1u << width, hstride);
        return true;
    case EU_FORM_TERNARY1:
        /* The width is implied, and the last source has only a horizontal stride. */
        vstride = fields->vstride ? d->encoding->forms[form].vstrides[vstride] : hstride;
        if (hstride > vstride)
            return error_set(d->error, "the region <%u;%u> has no width", vstride, hstride);
        set_region(operand, vstride, hstride ? vstride / hstride : MAX(vstride, 1), hstride);
        return true;
    default:
        if (!get(d, fields->replicate))
            set_align16_region(operand, !fields->vstride || vstride, get(d, fields->swizzle));
        return true;
    }
}

static void decode_destination_region(struct decoder *d, enum eu_form form,
                                      const struct eu_operand_fields *fields)
{
    struct eu_inst *inst = d->inst;
    unsigned code = get(d, fields->hstride), mask = get(d, fields->swizzle);
    set_region(&inst->dst, 0, inst->lanes, form == EU_FORM_ALIGN1 ? stride(code) : code + 1);
    if (inst->align16)
        inst->writemask = eu_type_bytes(inst->dst.type) == 8 ? ((mask & 1) | (mask >> 1 & 2)) * 5 : mask;
}

bool decode_operand(struct decoder *d, enum eu_form form, unsigned index)
{
    const struct eu_operand_layout *layout = &d->encoding->forms[form];
    const struct eu_operand_fields *fields = &layout->operands[index];
    struct eu_operand *operand = index ? &d->inst->src[index - 1] : &d->inst->dst;

    if (get(d, fields->is_immediate))
        return decode_immediate(d, layout, fields, operand);
    if (!decode_type(d, layout->register_types, fields, operand) || !decode_register(d, fields, operand))
        return false;
    operand->negate = get(d, fields->negate);
    operand->absolute = get(d, fields->absolute);

    if (eu_ops[d->inst->op].traits & EU_MACRO) {
        unsigned macro = get(d, fields->macro);
        operand->macro = macro < MACRO_NONE ? macro + 1 : 0;
        set_region(operand, 0, d->inst->lanes, 1);
        return true;
    }
    if (index)
        return decode_source_region(d, form, fields, operand);
    decode_destination_region(d, form, fields);
    return true;
}
