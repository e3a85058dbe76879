/* What compiled code calls to reach the units. Freestanding, like them. */
#pragma once

#include "vgpu/engines/jit_abi/call.h"

jit_send_function jit_send;
jit_send_dynamic_function jit_send_dynamic;
