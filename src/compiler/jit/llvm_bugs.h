/* Works around miscompilations and crashes of LLVM's code generators. */
#pragma once

#include "compiler/jit/ir/ir.h"

/* Rewrites the patterns that they get wrong. It runs after the passes, which would undo it. */
void llvm_bugs_avoid(ir_ref function);
