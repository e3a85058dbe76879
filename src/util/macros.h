/* Small arithmetic helpers. Freestanding: code built for a GPU includes this too. */
#pragma once

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define DIV_ROUND_UP(value, unit) (((value) + (unit)-1) / (unit))
#define ALIGN_UP(value, unit) (DIV_ROUND_UP(value, unit) * (unit))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* A mask of the low `count` bits, for counts from 0 to 64. */
static inline unsigned long long low_bits(unsigned count)
{
    return count >= 64 ? ~0ull : (1ull << count) - 1;
}
