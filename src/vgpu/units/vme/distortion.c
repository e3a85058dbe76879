/* The two measures of a 4x4 block (the manual, 3.1.7). One is the sum of absolute differences (SAD). The
 * other first puts the differences through a Haar transform of two levels, so that an even error, which is
 * cheap to encode, counts for less than noise.
 *
 * The manual's listing ends with a shift that it leaves undefined, and which is taken as 0. Noise then counts
 * about twice as much as with SAD, and 2 is the factor by which Media SDK raises its costs for Haar
 * (SetCosts() in mfx_h264_encode_cm.cpp).
 *
 * Each function is here twice: with SSE2, which every x86-64 CPU has, and in plain C for all other
 * processors. */
#include "vgpu/units/vme/distortion.h"

#include "util/macros.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { MAX_BLOCK_DISTORTION = 4095 };

static unsigned shift_of(struct vme_metric metric, unsigned block)
{
    return metric.shifts >> 2 * block & 3;
}

static int first_least(const uint16_t sums[VME_UNIT_POSITIONS], uint32_t *best)
{
    int found = -1;
    for (int i = 0; i < VME_UNIT_POSITIONS; i++) {
        found = sums[i] < *best ? i : found;
        *best = MIN(sums[i], *best);
    }
    return found;
}

#ifdef __SSE2__

#define INLINE static inline __attribute__((always_inline))

/* Four rows of 16 pixels, which are four blocks side by side. */
struct strip {
    __m128i rows[4];
};

INLINE __m128i load(const void *from)
{
    return _mm_loadu_si128(from);
}

INLINE struct strip load_strip(const uint8_t *from, size_t pitch)
{
    return (struct strip){{load(from), load(from + pitch), load(from + 2 * pitch), load(from + 3 * pitch)}};
}

/* psadbw sums eight bytes, so two rows are interleaved to give it eight of one block. */
INLINE __m128i strip_sad(struct strip a, struct strip b)
{
    __m128i left = _mm_setzero_si128(), right = left;
#pragma GCC unroll 2
    for (int y = 0; y < 4; y += 2) {
        left = _mm_add_epi32(left, _mm_sad_epu8(_mm_unpacklo_epi32(a.rows[y], a.rows[y + 1]),
                                                _mm_unpacklo_epi32(b.rows[y], b.rows[y + 1])));
        right = _mm_add_epi32(right, _mm_sad_epu8(_mm_unpackhi_epi32(a.rows[y], a.rows[y + 1]),
                                                  _mm_unpackhi_epi32(b.rows[y], b.rows[y + 1])));
    }
    return _mm_packs_epi32(left, right);
}

INLINE __m128i magnitude(__m128i words)
{
    return _mm_max_epi16(words, _mm_sub_epi16(_mm_setzero_si128(), words));
}

/* The steps are those of block_haar() below. A block takes two words of a vector. */
INLINE __m128i strip_haar(struct strip a, struct strip b, bool omits_dc)
{
    const __m128i low_bytes = _mm_set1_epi16(0xFF), add = _mm_set1_epi16(1);
    const __m128i subtract = _mm_set_epi16(-1, 1, -1, 1, -1, 1, -1, 1);
    __m128i sum = _mm_setzero_si128(), pairs[4];
#pragma GCC unroll 4
    for (int y = 0; y < 4; y++) {
        __m128i even =
            _mm_sub_epi16(_mm_and_si128(a.rows[y], low_bytes), _mm_and_si128(b.rows[y], low_bytes));
        __m128i odd = _mm_sub_epi16(_mm_srli_epi16(a.rows[y], 8), _mm_srli_epi16(b.rows[y], 8));
        sum = _mm_add_epi16(sum, magnitude(_mm_sub_epi16(even, odd)));
        pairs[y] = _mm_add_epi16(even, odd);
    }
    sum = _mm_add_epi16(sum, magnitude(_mm_sub_epi16(pairs[0], pairs[1])));
    sum = _mm_add_epi16(sum, magnitude(_mm_sub_epi16(pairs[2], pairs[3])));
    __m128i upper = _mm_add_epi16(pairs[0], pairs[1]), lower = _mm_add_epi16(pairs[2], pairs[3]);
    __m128i across = _mm_packs_epi32(_mm_madd_epi16(upper, subtract), _mm_madd_epi16(lower, subtract));
    __m128i dc = omits_dc ? _mm_setzero_si128() : _mm_madd_epi16(_mm_add_epi16(upper, lower), add);
    __m128i down_and_dc = _mm_packs_epi32(_mm_madd_epi16(_mm_sub_epi16(upper, lower), add), dc);
    __m128i coarse = _mm_add_epi16(magnitude(across), magnitude(down_and_dc));
    sum = _mm_add_epi16(sum, _mm_unpacklo_epi16(coarse, _mm_unpackhi_epi64(coarse, coarse)));
    return _mm_min_epi16(_mm_madd_epi16(sum, add), _mm_set1_epi32(MAX_BLOCK_DISTORTION));
}

/* A dword for each block. */
INLINE __m128i measure_strip(enum vme_transform transform, struct strip a, struct strip b)
{
    return transform == VME_PLAIN ? strip_sad(a, b) : strip_haar(a, b, transform == VME_HAAR_WITHOUT_DC);
}

uint32_t vme_measure(struct vme_metric metric, const struct vme_pixels *source,
                     const struct vme_pixels *prediction, struct vme_area area)
{
    uint32_t sum = 0, blocks[4];
    for (unsigned y = area.y; y < area.y + area.height; y += 4) {
        _mm_storeu_si128((void *)blocks,
                         measure_strip(metric.transform, load_strip(source->at + y * VME_SIZE, VME_SIZE),
                                       load_strip(prediction->at + y * VME_SIZE, VME_SIZE)));
        for (unsigned x = area.x; x < area.x + area.width; x += 4)
            sum += blocks[x / 4] >> shift_of(metric, vme_block_at(x, y));
    }
    return sum;
}

INLINE void measure_unit(enum vme_transform transform, const struct vme_pixels *source,
                         const uint8_t *reference, size_t pitch, struct vme_positions blocks[VME_BLOCKS])
{
    for (unsigned y = 0; y < VME_SIZE; y += 4) {
        const struct strip strip = load_strip(source->at + y * VME_SIZE, VME_SIZE);
        struct vme_positions *left = blocks + vme_block_at(0, y), *right = blocks + vme_block_at(8, y);
        for (unsigned down = 0; down < VME_UNIT_SIZE; down++) {
            __m128i across[VME_UNIT_SIZE];
#pragma GCC unroll 4
            for (unsigned x = 0; x < VME_UNIT_SIZE; x++)
                across[x] =
                    measure_strip(transform, strip, load_strip(reference + (y + down) * pitch + x, pitch));
            /* From four blocks at each position to four positions for each block. */
            __m128i first = _mm_or_si128(across[0], _mm_slli_epi32(across[1], 16));
            __m128i second = _mm_or_si128(across[2], _mm_slli_epi32(across[3], 16));
            uint16_t words[4][VME_UNIT_SIZE];
            _mm_storeu_si128((void *)words[0], _mm_unpacklo_epi32(first, second));
            _mm_storeu_si128((void *)words[2], _mm_unpackhi_epi32(first, second));
#pragma GCC unroll 2
            for (unsigned i = 0; i < 2; i++) {
                __builtin_memcpy(left[i].at + down * VME_UNIT_SIZE, words[i], sizeof words[i]);
                __builtin_memcpy(right[i].at + down * VME_UNIT_SIZE, words[2 + i], sizeof words[i]);
            }
        }
    }
}

void vme_measure_unit(struct vme_metric metric, const struct vme_pixels *source, const uint8_t *reference,
                      unsigned pitch, struct vme_positions blocks[VME_BLOCKS])
{
    /* Each call is compiled for its own transform. */
    if (metric.transform == VME_PLAIN)
        measure_unit(VME_PLAIN, source, reference, pitch, blocks);
    else if (metric.transform == VME_HAAR)
        measure_unit(VME_HAAR, source, reference, pitch, blocks);
    else
        measure_unit(VME_HAAR_WITHOUT_DC, source, reference, pitch, blocks);
    for (unsigned block = 0; metric.shifts && block < VME_BLOCKS; block++)
        for (unsigned i = 0; i < VME_UNIT_POSITIONS; i++)
            blocks[block].at[i] >>= shift_of(metric, block);
}

int vme_find_better(const struct vme_positions *distortions, const struct vme_positions *costs,
                    uint32_t *best)
{
    __m128i upper = _mm_adds_epu16(load(distortions->at), load(costs->at));
    __m128i lower = _mm_adds_epu16(load(distortions->at + 8), load(costs->at + 8));
    if (*best <= UINT16_MAX) {
        __m128i limit = _mm_set1_epi16((int16_t)*best);
        __m128i gains = _mm_or_si128(_mm_subs_epu16(limit, upper), _mm_subs_epu16(limit, lower));
        if (_mm_movemask_epi8(_mm_cmpeq_epi16(gains, _mm_setzero_si128())) == 0xFFFF)
            return -1;
    }
    uint16_t sums[VME_UNIT_POSITIONS];
    _mm_storeu_si128((void *)sums, upper);
    _mm_storeu_si128((void *)(sums + 8), lower);
    return first_least(sums, best);
}

#else

static int block_sad(const int differences[16])
{
    int sum = 0;
    for (int i = 0; i < 16; i++)
        sum += __builtin_abs(differences[i]);
    return sum;
}

/* Each step replaces neighbours with their sum, and counts their difference: across, down, across and down.
 */
static int block_haar(const int differences[16], bool omits_dc)
{
    int sum = 0, halves[2];
    for (int half = 0; half < 2; half++) {
        int squares[2];
        for (int side = 0; side < 2; side++) {
            const int *d = differences + 8 * half + 2 * side;
            sum += __builtin_abs(d[0] - d[1]) + __builtin_abs(d[4] - d[5]);
            sum += __builtin_abs(d[0] + d[1] - d[4] - d[5]);
            squares[side] = d[0] + d[1] + d[4] + d[5];
        }
        sum += __builtin_abs(squares[0] - squares[1]);
        halves[half] = squares[0] + squares[1];
    }
    sum += __builtin_abs(halves[0] - halves[1]) + (omits_dc ? 0 : __builtin_abs(halves[0] + halves[1]));
    return MIN(sum, MAX_BLOCK_DISTORTION);
}

/* Inlined copies would only lengthen the time that a GPU's driver takes to compile a kernel. */
static __attribute__((noinline)) uint32_t measure_block(struct vme_metric metric,
                                                        const struct vme_pixels *source,
                                                        const uint8_t *prediction, unsigned pitch, unsigned x,
                                                        unsigned y)
{
    int differences[16];
    for (unsigned i = 0; i < 16; i++)
        differences[i] =
            source->at[(y + i / 4) * VME_SIZE + x + i % 4] - prediction[(y + i / 4) * pitch + x + i % 4];
    int sum = metric.transform == VME_PLAIN
                  ? block_sad(differences)
                  : block_haar(differences, metric.transform == VME_HAAR_WITHOUT_DC);
    return (uint32_t)sum >> shift_of(metric, vme_block_at(x, y));
}

uint32_t vme_measure(struct vme_metric metric, const struct vme_pixels *source,
                     const struct vme_pixels *prediction, struct vme_area area)
{
    uint32_t sum = 0;
    for (unsigned y = area.y; y < area.y + area.height; y += 4)
        for (unsigned x = area.x; x < area.x + area.width; x += 4)
            sum += measure_block(metric, source, prediction->at, VME_SIZE, x, y);
    return sum;
}

void vme_measure_unit(struct vme_metric metric, const struct vme_pixels *source, const uint8_t *reference,
                      unsigned pitch, struct vme_positions blocks[VME_BLOCKS])
{
    for (unsigned i = 0; i < VME_UNIT_POSITIONS * VME_BLOCKS; i++) {
        unsigned position = i / VME_BLOCKS, x = i % 4 * 4, y = i / 4 % 4 * 4;
        const uint8_t *moved = reference + position / VME_UNIT_SIZE * pitch + position % VME_UNIT_SIZE;
        blocks[vme_block_at(x, y)].at[position] = measure_block(metric, source, moved, pitch, x, y);
    }
}

int vme_find_better(const struct vme_positions *distortions, const struct vme_positions *costs,
                    uint32_t *best)
{
    uint16_t sums[VME_UNIT_POSITIONS];
    for (int i = 0; i < VME_UNIT_POSITIONS; i++)
        sums[i] = MIN(distortions->at[i] + costs->at[i], UINT16_MAX);
    return first_least(sums, best);
}

#endif
