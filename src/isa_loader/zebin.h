/* zebin: the ELF container of Intel's OpenCL compiler. */
#pragma once

#include "isa_loader/program.h"

#define ZEBIN_MAGIC "\177ELF"

bool zebin_load(struct isa_program *program, struct error *error);
