/* The names of the scalar types, and the flag that asks for saturation. */
#pragma once

#include "../std/stddef.h"
#include "../std/stdint.h"

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef _Float16 half;

enum CmSaturation { _GENX_NOSAT, _GENX_SAT, NOSAT = _GENX_NOSAT, SAT = _GENX_SAT };
