/* The debug data of Intel's older container (patch_tokens.h): an ELF file of DWARF for each kernel. The
 * layout is in IGC's program_debug_data.h. */
#pragma once

#include "isa_loader/program.h"

#include <gelf.h>

/* Gives the program's kernels their lines. As lines_load(), it fails only for want of
 * memory. */
bool kernels_debug_load(struct isa_program *program, const uint8_t *data, size_t size, struct error *error);

/* The contents of the first section with that name, or NULL. `elf` may be NULL. */
Elf_Data *elf_section_data(Elf *elf, const char *name);
