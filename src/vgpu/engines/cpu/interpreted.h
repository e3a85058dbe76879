/* Runs the threads that compiled code hands over (lower/hand_over.c in the compiler), on the baseline. Such a
 * thread stays there until it ends. */
#pragma once

#include "vgpu/engines/cpu/span_run.h"

jit_interpret_function interpreted_run;
