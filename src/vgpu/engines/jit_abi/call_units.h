/* The run-time library of compiled code: the two functions that pass a `send` to the units. The CPU engine
 * calls them natively. For CUDA they are compiled to bitcode with the units, and linked into the kernel, so
 * they must be freestanding. */
#pragma once

#include "vgpu/engines/jit_abi/call.h"

jit_send_function jit_send;
jit_send_dynamic_function jit_send_dynamic;
