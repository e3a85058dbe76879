/* The CM programs that Debian's libmfx1 embeds. They are loaded on first use and live until the process ends.
 * Where the package is missing, each of these skips the calling test. */
#pragma once

#include "isa_loader/program.h"

/* The distinct programs of all platforms; NULL past the last. `bytes` and `size` are the CISA file. */
const struct isa_program *corpus_at(unsigned index);

/* The program that has the kernel `name` with code for `gen`; NULL when Intel ships none. */
const struct isa_program *corpus_find(const char *name, const struct gen_info *gen);

/* Does nothing else. */
void corpus_require(void);
/* The same, and returns the library's path. */
const char *corpus_library(void);
