/* Speculation. Code may go on as if a condition held; a thread for which it does not starts again in code
 * that assumes nothing. Once the thread has written memory it cannot start again, but a condition that
 * depends on the payload alone can be tested before it starts. */
#pragma once

#include "compiler/jit/ir/ir.h"

/* False if the condition cannot be assumed here. */
bool speculate(ir_ref condition);
/* Moves the computation of a value to the start of the function, if nothing but the payload goes into it. */
bool hoist_to_entry(ir_ref value);
