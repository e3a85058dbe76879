/* The accumulators acc0 and acc1, as both engines model them.
 *
 * A float in an accumulator is as in any register. An integer has guard bits: an accumulator has a channel
 * for each of its 16 words, which holds 33 bits in two's complement whatever the sign of the type, and a
 * dword has 64 bits (BXT PRM vol. 6, "Accumulator Registers"). We keep the channels apart from the floats, in
 * 8 bytes each, and a dword takes the channel of its low word. The manual leaves it undefined what is read as
 * another type than was written. */
#pragma once

#include "vgpu/eu/inst.h"

enum { EU_WORD_CHANNEL_BITS = 33 };

static inline bool eu_is_accumulator(const struct eu_operand *operand)
{
    return operand->file == EU_FILE_DIRECT && operand->offset >= EU_ACC && operand->offset < EU_MME;
}

static inline bool eu_is_integer_accumulator(const struct eu_operand *operand)
{
    return eu_is_accumulator(operand) && !eu_type_is_float(operand->type);
}

/* Where struct eu_registers keeps the integer that an operand finds at `offset`, a place in acc0 or acc1. */
static inline unsigned eu_accumulator_channel(unsigned offset)
{
    return EU_ACC_CHANNELS + (offset - EU_ACC) / 2 * EU_ACC_CHANNEL_BYTES;
}

/* The bytes that are stored for each element of an operand. */
static inline unsigned eu_stored_bytes(const struct eu_operand *operand)
{
    return eu_is_integer_accumulator(operand) ? EU_ACC_CHANNEL_BYTES : eu_type_bytes(operand->type);
}

/* The number that an integer source stands for lies in so many low bits of what is stored. */
struct eu_integer_format {
    unsigned bits;
    bool is_signed;
};

struct eu_integer_format eu_integer_format(const struct eu_operand *source);

/* The negate modifier leaves the most negative dword or qword as it is, unless that lies in an accumulator
 * (lower_sub_sat() in Mesa's brw_fs.cpp). Narrower sources are widened first: Intel's compiler subtracts two
 * words into a dword with it. */
static inline bool eu_negation_wraps(const struct eu_operand *source)
{
    struct eu_integer_format format = eu_integer_format(source);
    return format.is_signed && format.bits >= 32 && format.bits == 8 * eu_type_bytes(source->type);
}

/* `shr` takes its source as unsigned, except that a word channel keeps its sign. Intel's colour conversion
 * ends a sum of products with a saturating `shr`, which must give 0 for a negative sum (media-driver,
 * CSC_444_16.asm). */
static inline bool eu_shr_keeps_sign(const struct eu_operand *source)
{
    return eu_integer_format(source).bits == EU_WORD_CHANNEL_BITS;
}

/* The accumulator that an instruction reads or writes without naming it. */
bool eu_reads_accumulator(const struct eu_inst *inst);
struct eu_operand eu_implicit_accumulator(const struct eu_inst *inst);

/* Sets `is_temporary` in the sources that read an accumulator as a plain register. */
void eu_mark_accumulator_temporaries(struct eu_program *program);
