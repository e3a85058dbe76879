/* Finds the `mul` that belongs to a `mach`.
 *
 * The EU multiplies dwords in two steps. A `mul` leaves the product with the second factor's low word in the
 * accumulator, and `mach` adds the product with the high word. From Gen11 on every multiplication of dwords
 * is such a pair, so it pays to lower the pair as one multiplication: the `mul` is then dead, and the product
 * keeps what is known of its factors, such as being affine. */
#include "compiler/jit/lower/arithmetic.h"

/* How far a scheduler moves the two apart. A pair that is missed is only slower. */
enum { MAX_DISTANCE = 32 };

static bool is_unmodified(const struct eu_operand *operand)
{
    return !operand->negate && !operand->absolute;
}

/* Whether each lane's element of the two starts at the same byte. */
static bool same_places(const struct eu_operand *a, const struct eu_operand *b, unsigned lanes)
{
    if (a->file != EU_FILE_DIRECT || b->file != EU_FILE_DIRECT)
        return false;
    for (unsigned lane = 0; lane < lanes; lane++)
        if (a->offset + eu_lane_offset(a, lane) != b->offset + eu_lane_offset(b, lane))
            return false;
    return is_unmodified(a) && is_unmodified(b);
}

static bool is_low_word_of(const struct eu_operand *word, const struct eu_operand *dword, unsigned lanes)
{
    if (word->type != EU_UW || eu_type_bytes(dword->type) != 4)
        return false;
    if (word->file == EU_FILE_IMMEDIATE && dword->file == EU_FILE_IMMEDIATE)
        return word->immediate == (uint16_t)dword->immediate;
    return same_places(word, dword, lanes);
}

/* Whether `mul` leaves the lower partial product of `mach` in all the lanes where that runs. */
static bool starts_product(const struct eu_inst *mul, const struct eu_inst *mach)
{
    struct eu_operand accumulator = eu_implicit_accumulator(mach);
    bool covers_lanes = mul->lanes == mach->lanes && !mul->predicate && !mul->align16 &&
                        (mul->no_mask || (!mach->no_mask && mul->first_lane == mach->first_lane));
    return mul->op == EU_OP_MUL && covers_lanes && !mul->saturate && eu_is_integer_accumulator(&mul->dst) &&
           same_places(&mul->dst, &accumulator, mach->lanes) && mul->src[0].type == mach->src[0].type &&
           same_places(&mul->src[0], &mach->src[0], mach->lanes) &&
           is_low_word_of(&mul->src[1], &mach->src[1], mach->lanes);
}

/* The end of the bytes that a direct operand reaches. */
static unsigned end_of(const struct eu_operand *operand, unsigned lanes)
{
    return operand->offset + eu_region_bytes(operand, lanes);
}

/* Whether `inst` may change the accumulator or a factor of `mach`. */
static bool may_disturb(const struct eu_inst *inst, const struct eu_inst *mach)
{
    const struct eu_operand *dst = &inst->dst;
    if (inst->writes_accumulator || eu_is_accumulator(dst) || dst->file == EU_FILE_INDIRECT ||
        inst->op == EU_OP_IDIV)
        return true;
    if (dst->file != EU_FILE_DIRECT)
        return false;

    unsigned end = end_of(dst, inst->lanes);
    if (inst->op == EU_OP_SEND) {
        const struct eu_operand *descriptor = &inst->send.descriptor;
        uint32_t bits = descriptor->file == EU_FILE_IMMEDIATE ? descriptor->immediate : ~0u;
        end = dst->offset + EU_REG_BYTES * eu_message_lengths(inst, bits, 0).reply;
    }
    for (const struct eu_operand *factor = mach->src; factor < mach->src + 2; factor++)
        if (factor->file == EU_FILE_DIRECT && factor->offset < (int)end &&
            dst->offset < (int)end_of(factor, mach->lanes))
            return true;
    return false;
}

bool completes_product(const struct translation *t)
{
    const struct eu_inst *mach = t->inst, *first = &t->cfg.program->insts[t->cfg.blocks[t->block].first];
    /* Architecture registers also change without being a destination. */
    for (unsigned i = 0; i < 2; i++)
        if (mach->src[i].offset >= EU_GRF_BYTES)
            return false;
    for (const struct eu_inst *inst = mach; inst > first && mach - inst < MAX_DISTANCE;) {
        if (starts_product(--inst, mach))
            return true;
        if (may_disturb(inst, mach))
            return false;
    }
    return false;
}
