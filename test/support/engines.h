/* For tests that name engines, in a build that may lack the JIT (-Djit=false). */
#pragma once

#include "build_config.h"
#include "support/test.h"

/* The engines of this build that run on the CPU, for a case that expects the same of each. */
static const char *const cpu_engines[] = {
    "interp",
    "baseline",
#if HAVE_JIT
    "jit",
#endif
};
enum { CPU_ENGINE_COUNT = sizeof cpu_engines / sizeof *cpu_engines };

/* For a case that is about the JIT, or that would take the interpreter minutes. */
static inline void require_jit(void)
{
    if (!HAVE_JIT) {
        print_message("# the JIT is not built (-Djit=false)\n");
        skip();
    }
}
