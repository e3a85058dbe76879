/* The names of the scalar types, and the flag that asks for saturation. */
#pragma once

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef _Float16 half;

typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef long long int64_t;
typedef __UINT8_TYPE__ uint8_t;
typedef __UINT16_TYPE__ uint16_t;
typedef __UINT32_TYPE__ uint32_t;
typedef unsigned long long uint64_t;
typedef __SIZE_TYPE__ size_t;

/* Kernels pass it where a result is not wanted, and expect an int. */
#define NULL 0

enum CmSaturation { _GENX_NOSAT, _GENX_SAT, NOSAT = _GENX_NOSAT, SAT = _GENX_SAT };
