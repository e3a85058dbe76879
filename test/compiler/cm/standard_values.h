/* A header such as a host program shares with its kernels. standard_headers.c compares the values here as the
 * two compilers see them. */
#pragma once

#include <float.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct shared {
    bool flag;
    uint16_t word;
    int64_t qword;
};

#define INTEGER_VALUES                                                                                 \
    INT8_MIN, INT8_MAX, UINT8_MAX, INT16_MIN, INT16_MAX, UINT16_MAX, INT32_MIN, INT32_MAX, UINT32_MAX, \
        INT64_MIN, INT64_MAX, (int64_t)UINT64_MAX, (int64_t)(UINT64_C(1) << 40), CHAR_BIT, SCHAR_MIN,  \
        SCHAR_MAX, UCHAR_MAX, SHRT_MIN, SHRT_MAX, USHRT_MAX, INT_MIN, INT_MAX, UINT_MAX, LLONG_MIN,    \
        LLONG_MAX, (int64_t)ULLONG_MAX, FLT_MANT_DIG, DBL_MAX_EXP, offsetof(struct shared, qword),     \
        sizeof(struct shared)
#define FLOAT_VALUES FLT_MIN, FLT_MAX, FLT_EPSILON, FLT_TRUE_MIN

enum { FLOATS_AT = 256 };
