/* The units, jit_abi/call_units.c and device_runtime.c as LLVM bitcode for NVPTX. Empty in a build without
 * clang. */
#pragma once

#include <stddef.h>

extern const unsigned char cuda_bitcode[];
extern const size_t cuda_bitcode_bytes;
