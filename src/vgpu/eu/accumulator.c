/* Which accumulator an instruction uses without naming it, and how many of an integer's bits it sees there.
 * See accumulator.h. */
#include "vgpu/eu/execution_rules.h"

struct eu_integer_format eu_integer_format(const struct eu_operand *source)
{
    struct eu_integer_format own = {8 * eu_type_bytes(source->type), eu_type_is_signed(source->type)};
    if (!eu_is_integer_accumulator(source) || source->is_temporary)
        return own;
    return own.bits == 16 ? (struct eu_integer_format){EU_WORD_CHANNEL_BITS, true}
                          : (struct eu_integer_format){64, own.is_signed};
}

bool eu_reads_accumulator(const struct eu_inst *inst)
{
    return inst->op == EU_OP_MAC || inst->op == EU_OP_MACH || inst->op == EU_OP_MACL ||
           inst->op == EU_OP_SADA2;
}

static enum eu_type implicit_type(const struct eu_inst *inst)
{
    enum eu_type type = eu_execution_type(inst), dst = inst->dst.type;
    if (type == EU_F && dst == EU_HF && inst->src[0].type == EU_HF)
        return EU_HF;
    return type == EU_UD && eu_type_is_signed(dst) ? EU_D : type;
}

/* The implicit accumulator has the execution type, and each lane's element lies at the same byte of its
 * register as the destination's. So a `mac` of words into dwords reads every second word, where IGC has put
 * the addend with a stride of 2.
 *
 * Singles and halves fill acc0 and acc1 in turns, by the instruction's first lane: a `mac (8|M8)` of singles
 * reads acc1. Other types always start in acc0 (BXT PRM vol. 6, "Accumulator Registers"). */
struct eu_operand eu_implicit_accumulator(const struct eu_inst *inst)
{
    const struct eu_operand *dst = &inst->dst;
    enum eu_type type = implicit_type(inst);
    unsigned bytes = eu_type_bytes(type), stride = MAX(dst->hstride * eu_type_bytes(dst->type) / bytes, 1);
    unsigned start = dst->file == EU_FILE_INDIRECT ? 0 : dst->offset % EU_REG_BYTES / bytes * bytes;

    bool fits_one_register = start + ((inst->lanes - 1) * stride + 1) * bytes <= EU_REG_BYTES;
    if ((type == EU_F || type == EU_HF) && fits_one_register)
        start += inst->first_lane * bytes & EU_REG_BYTES;
    return (struct eu_operand){.file = EU_FILE_DIRECT,
                               .type = type,
                               .offset = (int16_t)(EU_ACC + start),
                               .width = inst->lanes,
                               .hstride = stride,
                               .swizzle = EU_SWIZZLE_NONE};
}

/* ---- Temporaries ----
 *
 * From Gen11 on, IGC puts short-lived values into accumulators to spare the general registers
 * (visa/Passes/AccSubstitution.cpp), and counts on reading back what such a register would hold. For `short t
 * = a + b; t >> 1` it emits an `add` into acc0:w and an `asr` from there, which must not see the carry.
 * Intel's media kernels for the same generations do count on the guard bits, but only in sums that a `mac` or
 * AccWrEn has a part in, and in a product that a `shr` reads as signed.
 *
 * So the guard bits are hidden from exactly the reads that have the shape of IGC's: the value fills one
 * accumulator, was written there by name with no branch since, is read as the same type, and owes nothing to
 * an implicit accumulator. The manuals that we have end with Gen9 and know no such exception. docs/eu.md
 * weighs the evidence. */

/* For each accumulator, the type of the temporary in it, or EU_NO_TYPE. */
struct temporaries {
    enum eu_type type[2];
};

static const struct temporaries no_temporaries = {{EU_NO_TYPE, EU_NO_TYPE}};

/* The number of the accumulator whose integers are the instruction's lanes, in order; or -1. */
static int filled_accumulator(const struct eu_inst *inst, const struct eu_operand *operand)
{
    unsigned bytes = eu_type_bytes(operand->type);
    if (!eu_is_integer_accumulator(operand) || operand->offset % EU_REG_BYTES ||
        inst->lanes * bytes != EU_REG_BYTES)
        return -1;
    for (unsigned lane = 0; lane < inst->lanes; lane++)
        if (eu_lane_offset(operand, lane) != lane * bytes)
            return -1;
    return (operand->offset - EU_ACC) / EU_REG_BYTES;
}

/* Returns whether any source still has its guard bits. */
static bool mark_sources(struct eu_inst *inst, const struct temporaries *held)
{
    bool has_guard_bits = false;
    for (unsigned i = 0; i < inst->source_count; i++) {
        struct eu_operand *source = &inst->src[i];
        int number = filled_accumulator(inst, source);
        /* A compiler's `shr` is of an unsigned type. */
        bool scales_sum = inst->op == EU_OP_SHR && i == 0 && eu_type_is_signed(source->type);
        source->is_temporary = number >= 0 && held->type[number] == source->type && !scales_sum;
        has_guard_bits |= eu_is_accumulator(source) && !source->is_temporary;
    }
    return has_guard_bits;
}

static void overwrite(struct temporaries *held, const struct eu_operand *operand, unsigned lanes)
{
    if (!eu_is_accumulator(operand))
        return;
    unsigned first = operand->offset - EU_ACC, last = first + eu_region_bytes(operand, lanes) - 1;
    held->type[first / EU_REG_BYTES] = held->type[last / EU_REG_BYTES] = EU_NO_TYPE;
}

void eu_mark_accumulator_temporaries(struct eu_program *program)
{
    if (program->gen->ver < 11)
        return;
    struct temporaries held = no_temporaries;
    for (struct eu_inst *inst = program->insts; inst < program->insts + program->count; inst++) {
        if (eu_branch_of(inst).kind != EU_BRANCH_NONE) {
            held = no_temporaries;
            continue;
        }
        bool continues_sum = mark_sources(inst, &held) || eu_reads_accumulator(inst);
        if (inst->writes_accumulator) {
            struct eu_operand implicit = eu_implicit_accumulator(inst);
            overwrite(&held, &implicit, inst->lanes);
        }
        overwrite(&held, &inst->dst, inst->lanes);
        int number = filled_accumulator(inst, &inst->dst);
        if (number >= 0 && !continues_sum)
            held.type[number] = inst->dst.type;
    }
}
