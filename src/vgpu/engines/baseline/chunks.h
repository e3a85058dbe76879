/* A chunk is eight lanes of 32 bits in one of the host's vectors. This header moves an operand between the
 * registers and one, two or four chunks. Its functions are inlined into callers that know how many, so that
 * the loops unroll and the chunks stay in the host's registers. */
#pragma once

#include "vgpu/engines/baseline/steps.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

enum { CHUNK_LANES = 8, MAX_CHUNKS = EU_MAX_LANES / CHUNK_LANES };

typedef uint32_t dwords __attribute__((vector_size(4 * CHUNK_LANES)));
typedef int32_t integers
    __attribute__((vector_size(4 * CHUNK_LANES))); /* a comparison gives 0 or -1 in each */
typedef float singles __attribute__((vector_size(4 * CHUNK_LANES)));
typedef uint16_t words __attribute__((vector_size(2 * CHUNK_LANES)));

#define INLINED static inline __attribute__((always_inline))
// NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is declared here
#define for_each_chunk(i, chunks) _Pragma("GCC unroll 4") for (size_t i = 0; i < (chunks); i++)

INLINED dwords splat(uint32_t value)
{
    return (dwords){0} + value;
}

INLINED dwords choose(integers truth, dwords if_true, dwords if_false)
{
    return (if_true & (dwords)truth) | (if_false & ~(dwords)truth);
}

/* Between the low eight bits of a mask and a truth for each lane. */
INLINED integers truth_of_mask(uint32_t mask)
{
    const dwords bits = {1, 2, 4, 8, 16, 32, 64, 128};
    return (mask & bits) == bits;
}

INLINED uint32_t mask_of_truth(integers truth)
{
#ifdef __AVX2__
    return (uint32_t)_mm256_movemask_ps((__m256)truth);
#else
    uint32_t mask = 0;
    for (unsigned lane = 0; lane < CHUNK_LANES; lane++)
        mask |= (uint32_t)truth[lane] & 1u << lane;
    return mask;
#endif
}

/* Whether the relation between two values is one of `relations`. */
INLINED integers relation_holds(unsigned relations, integers less, integers equal, integers greater)
{
    return (less & -!!(relations & LESS)) | (equal & -!!(relations & EQUAL)) |
           (greater & -!!(relations & GREATER)) | (~(less | equal | greater) & -!!(relations & UNORDERED));
}

/* Eight elements, each in the low bytes of its lane. The other bytes are whatever follows it. */
INLINED dwords load_strided(const uint8_t *from, size_t stride)
{
#ifdef __AVX2__
    if (stride == 1)
        return (dwords)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from));
    if (stride == 2)
        return (dwords)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from));
#endif
    uint32_t lanes[CHUNK_LANES];
    for (size_t lane = 0; lane < CHUNK_LANES; lane++)
        memcpy(&lanes[lane], from + lane * stride, 4);
    return (dwords){lanes[0], lanes[1], lanes[2], lanes[3], lanes[4], lanes[5], lanes[6], lanes[7]};
}

/* Lanes beyond the instruction's own read on in the registers, which the plan has made sure of. */
INLINED bool read_source(const struct eu_thread *thread, const struct step *step, unsigned index,
                         uint32_t enabled, unsigned chunks, dwords *values)
{
    const struct step_source *source = &step->alu.src[index];
    const uint8_t *from = &thread->registers.bytes[source->place.offset];
    size_t stride = source->place.stride;
    if (stride == 4) {
        for_each_chunk (i, chunks)
            memcpy(&values[i], from + i * sizeof *values, sizeof *values);
    } else if (stride == 0) {
        uint32_t scalar;
        memcpy(&scalar, from, sizeof scalar);
        for_each_chunk (i, chunks)
            values[i] = splat(scalar);
    } else {
        uint64_t elements[EU_MAX_LANES];
        if (stride == IRREGULAR_STRIDE) {
            if (!baseline_gather(thread, &step->inst->src[index], step->lanes, enabled, elements))
                return false;
            from = (const uint8_t *)elements;
            stride = sizeof *elements;
        }
        for_each_chunk (i, chunks)
            values[i] = load_strided(from + i * CHUNK_LANES * stride, stride);
    }
    for_each_chunk (i, chunks)
        values[i] = ((values[i] & source->extension.keep) ^ source->extension.flip) - source->extension.bias;
    if (__builtin_expect(source->absolute, false))
        for_each_chunk (i, chunks)
            values[i] = choose(((integers)values[i] < 0) ^ -source->negate, -values[i], values[i]);
    return true;
}

/* The sources that the instruction lacks are zero. */
INLINED bool read_sources(const struct eu_thread *thread, const struct step *step, uint32_t enabled,
                          unsigned chunks, dwords *a, dwords *b, dwords *c)
{
    for_each_chunk (i, chunks)
        b[i] = c[i] = splat(0);
    return read_source(thread, step, 0, enabled, chunks, a) &&
           (step->alu.source_count < 2 || read_source(thread, step, 1, enabled, chunks, b)) &&
           (step->alu.source_count < 3 || read_source(thread, step, 2, enabled, chunks, c));
}

/* Stores the bits of `values` that `written` has. */
INLINED void merge_chunk(uint8_t *to, integers written, dwords values)
{
    dwords old;
    memcpy(&old, to, sizeof old);
    values = choose(written, values, old);
    memcpy(to, &values, sizeof values);
}

INLINED void store_lanes(uint8_t *registers, struct place place, uint32_t enabled, const uint64_t *elements)
{
    for (; enabled; enabled &= enabled - 1) {
        size_t lane = __builtin_ctz(enabled);
        store_element(registers + place.offset + lane * place.stride, place.bytes, elements[lane]);
    }
}

INLINED bool write_elements(struct eu_thread *thread, const struct step *step, uint32_t enabled,
                            const uint64_t *elements)
{
    if (step->alu.dst.stride == IRREGULAR_STRIDE)
        return baseline_scatter(thread, &step->inst->dst, step->lanes, enabled, elements);
    if (step->alu.dst.bytes)
        store_lanes(thread->registers.bytes, step->alu.dst, enabled, elements);
    return true;
}

INLINED bool write_result(struct eu_thread *thread, const struct step *step, uint32_t enabled,
                          unsigned chunks, const dwords *values)
{
    struct place place = step->alu.dst;
    uint8_t *to = &thread->registers.bytes[place.offset];
    uint32_t element_bits = (uint32_t)((1ull << 8 * place.bytes) - 1);
    if (place.stride == 4) {
        for_each_chunk (i, chunks)
            merge_chunk(to + i * sizeof *values,
                        truth_of_mask(enabled >> i * CHUNK_LANES) & (int32_t)element_bits, values[i]);
    } else if (!place.bytes) {
        /* The destination is null. */
    } else if (step->lanes == 1 && place.stride == 0) {
        store_element(to, place.bytes, values[0][0]);
    } else if (place.stride == 2) {
        for_each_chunk (i, chunks) {
            integers written = truth_of_mask(enabled >> i * CHUNK_LANES) & (int32_t)element_bits;
            dwords old = load_strided(to + i * sizeof(words), 2);
            words merged = __builtin_convertvector(choose(written, values[i], old), words);
            memcpy(to + i * sizeof merged, &merged, sizeof merged);
        }
    } else {
        uint64_t elements[EU_MAX_LANES];
        for_each_chunk (i, chunks)
            for (size_t lane = 0; lane < CHUNK_LANES; lane++)
                elements[i * CHUNK_LANES + lane] = values[i][lane];
        return write_elements(thread, step, enabled, elements);
    }
    return true;
}

INLINED uint32_t read_cr0(const struct eu_thread *thread)
{
    uint32_t cr0;
    memcpy(&cr0, &thread->registers.bytes[EU_CONTROL], sizeof cr0);
    return cr0;
}

INLINED uint32_t read_flags(const struct eu_thread *thread, const struct step *step)
{
    uint32_t flags;
    memcpy(&flags, &thread->registers.bytes[EU_FLAGS + step->flag_shift / 32 * 4], sizeof flags);
    return flags;
}

INLINED void write_flags(struct eu_thread *thread, const struct step *step, uint32_t enabled,
                         uint32_t holding)
{
    unsigned shift = step->flag_shift % 32;
    uint32_t flags = (read_flags(thread, step) & ~(enabled << shift)) | (holding & enabled) << shift;
    memcpy(&thread->registers.bytes[EU_FLAGS + step->flag_shift / 32 * 4], &flags, sizeof flags);
}

/* The range of a destination of up to 32 bits. */
INLINED int64_t highest_integer(enum eu_type type)
{
    return (int64_t)low_bits(8 * eu_type_bytes(type) - eu_type_is_signed(type));
}

INLINED int64_t lowest_integer(enum eu_type type)
{
    return eu_type_is_signed(type) ? ~highest_integer(type) : 0;
}

/* A condition on an integer result tests it as the destination holds it. */
INLINED integers stored_integer_holds(const struct alu_step *step, dwords result)
{
    integers at_top = (integers)(result << (32 - 8 * eu_type_bytes(step->dst_type)));
    integers less = (at_top < 0) & -eu_type_is_signed(step->dst_type), equal = at_top == 0;
    return relation_holds(step->relations, less, equal, ~(less | equal));
}
