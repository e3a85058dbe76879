/* What compiled code calls to reach the units. Freestanding, like them. */
#pragma once

#include "vgpu/jit/abi.h"

jit_send_function jit_send;
jit_send_open_function jit_send_open;
