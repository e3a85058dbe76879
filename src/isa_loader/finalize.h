/* vISA to Gen code, through the finalizer of Intel's libigc in a helper process. */
#pragma once

#include "isa_loader/build.h"
#include "isa_loader/program.h"

/* Gives code for `gen`, and the scratch memory that it needs, to every kernel that has none. Results are
 * cached. `options` are the finalizer's and may be NULL. A failure's message names the platforms that the
 * program does have; ISA_BUILD_NO_COMPILER also stands for a program that holds no vISA. */
enum isa_build_status isa_finalize(struct isa_program *program, const struct gen_info *gen,
                                   const char *options, struct error *error);
