/* The units, support.c and device_support.c as LLVM bitcode for NVPTX. Empty in a build without clang. */
#pragma once

#include <stddef.h>

extern const unsigned char cuda_bitcode[];
extern const size_t cuda_bitcode_bytes;
