/* What `cmrt build` writes for the tools around it. */
#pragma once

#include "isa_loader/build.h"

/* C source that defines `const unsigned char SYMBOL[]` and `const size_t SYMBOL_size`. */
bool write_c_array(const char *path, const char *symbol, struct bytes binary, struct error *error);

/* A rule, for Make or Ninja, that says which files `target` depends on. */
bool write_depfile(const char *path, const char *target, const struct isa_includes *includes,
                   struct error *error);

/* `flags` are as isa_list_cm_flags() gives them. The first prints a compile_flags.txt. */
void print_flags(struct bytes flags);
bool print_compile_commands(const char *source, struct bytes flags, struct error *error);
