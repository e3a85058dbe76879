/* The options of a CM build: a C compiler's usual ones, and those of Intel's cmc. */
#pragma once

#include "compiler/cm/memory.h"
#include "util/error.h"

struct options {
    struct words for_clang;
    struct words macros;  /* each -D and -U as one word, in their order */
    struct words kernels; /* to build; if there are none, all */
    bool line_tables, has_probes;
    bool warnings_are_errors, hide_warnings, hide_spills;
};

/* An option that is not known, or cannot be obeyed, is an error that names it. */
bool options_parse(const char *text, struct options *options, struct error *error);
