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

void ignore_region(struct decoder *d, const struct eu_operand_fields *fields)
{
    ignore(d, fields->vstride);
    ignore(d, fields->width);
    ignore(d, fields->hstride);
    ignore(d, fields->swizzle);
}

/* Where an operand would lie if it were a register. */
static void ignore_place(struct decoder *d, const struct eu_operand_fields *fields)
{
    const eu_field place[] = {fields->is_grf, fields->reg, fields->subreg_bytes, fields->is_indirect,
                              fields->address_offset};
    for (size_t i = 0; i < ARRAY_SIZE(place); i++)
        ignore(d, place[i]);
    ignore_region(d, fields);
}

void ignore_operand(struct decoder *d, const struct eu_operand_fields *fields)
{
    const eu_field kind[] = {fields->is_immediate, fields->type, fields->negate, fields->absolute};
    for (size_t i = 0; i < ARRAY_SIZE(kind); i++)
        ignore(d, kind[i]);
    ignore_place(d, fields);
}

/* For an immediate or an indirect operand, which cannot be an architecture register. */
static bool check_file_code(struct decoder *d, const struct eu_operand_fields *fields)
{
    if (d->encoding->has_file_codes && fields->is_grf && !get(d, fields->is_grf))
        return error_set(d->error, "an operand's register file is reserved");
    return true;
}

static bool decode_arf(struct decoder *d, unsigned number, unsigned subreg, struct eu_operand *operand)
{
    const struct eu_inst *inst = d->inst;
    bool is_accumulator = number >> 4 == ARF_ACCUMULATOR >> 4;
    if (operand == &inst->src[1] && inst->op != EU_OP_SEND &&
        !(is_accumulator && (d->gen->ver >= 12 || inst->source_count == 3)))
        return error_set(d->error, "its second source cannot be this architecture register");
    if (operand == &inst->src[2] && !is_accumulator)
        return error_set(d->error, "its third source cannot be this architecture register");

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
        return check_file_code(d, fields);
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
    if (!check_file_code(d, fields) || !decode_type(d, layout->immediate_types, fields, operand))
        return false;
    ignore_place(d, fields);
    unsigned bytes = operand->type >= EU_UV ? 4 : eu_type_bytes(operand->type);
    if (bytes == 8 && d->inst->source_count > 1)
        return error_set(d->error, "a 64-bit immediate must be the only source");
    if (d->inst->source_count == 3 ? bytes != 2 : operand != &d->inst->src[d->inst->source_count - 1])
        return error_set(d->error, "this source cannot be such an immediate");
    /* The upper half of a word's field is inert: assemblers repeat the word there, and compaction does not.
     */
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

/* Align16 swizzles and masks 32-bit halves of a 64-bit type, so a row has two elements, and the halves of
 * each must stay together (SKL PRM vol. 2b, "ChanSel"). */
static bool decode_swizzle(struct decoder *d, unsigned swizzle, struct eu_operand *operand)
{
    enum { XY = 0x4, ZW = 0xE };
    operand->swizzle = swizzle;
    if (eu_type_bytes(operand->type) < 8)
        return true;
    unsigned first = swizzle & 0xF, second = swizzle >> 4;
    if ((first != XY && first != ZW) || (second != XY && second != ZW))
        return error_set(d->error, "a swizzle splits a 64-bit element");
    unsigned pair = (first == ZW) | (second == ZW) << 2;
    operand->swizzle = pair | (pair + 0xA) << 4;
    return true;
}

static bool decode_align16_region(struct decoder *d, const struct eu_operand_fields *fields,
                                  struct eu_operand *operand)
{
    bool is_macro = eu_ops[d->inst->op].traits & EU_MACRO;
    if (!is_macro && get(d, fields->replicate)) {
        ignore(d, fields->swizzle);
        return true;
    }
    /* Rows either repeat or follow each other. The math macros have the same stride for both widths. */
    unsigned width = eu_type_bytes(operand->type) == 8 ? 2 : 4;
    unsigned vstride = fields->vstride ? stride(get(d, fields->vstride)) : width;
    if (vstride && vstride != width && !(is_macro && (vstride == 2 || vstride == 4)))
        return error_set(d->error, "a vertical stride of %u is not implemented in Align16", vstride);
    set_region(operand, vstride ? width : 0, width, 1);
    return is_macro || decode_swizzle(d, get(d, fields->swizzle), operand);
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
    default: return decode_align16_region(d, fields, operand);
    }
}

static bool decode_destination_region(struct decoder *d, enum eu_form form,
                                      const struct eu_operand_fields *fields)
{
    struct eu_inst *inst = d->inst;
    unsigned code = get(d, fields->hstride);
    set_region(&inst->dst, 0, inst->lanes, form == EU_FORM_ALIGN1 ? stride(code) : code + 1);
    if (!inst->align16 || eu_ops[inst->op].traits & EU_MACRO)
        return true;
    unsigned mask = get(d, fields->swizzle);
    inst->writemask = mask;
    if (eu_type_bytes(inst->dst.type) < 8)
        return true;
    if ((mask & 5) != (mask >> 1 & 5))
        return error_set(d->error, "a write mask splits a 64-bit element");
    inst->writemask = ((mask & 1) | (mask >> 1 & 2)) * 5;
    return true;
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
        if (macro > MACRO_NONE)
            return error_set(d->error, "unknown math macro register %u", macro);
        operand->macro = macro < MACRO_NONE ? macro + 1 : 0;
    }
    ignore(d, fields->inert);
    return index ? decode_source_region(d, form, fields, operand)
                 : decode_destination_region(d, form, fields);
}
