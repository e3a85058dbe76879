/* Intel's assembler, iga64. These use files in the current folder, and skip the test where it is not
 * installed. */
#pragma once

#include "emit.h"

#include <stdio.h>

/* Compacts what can be. */
void iga_assemble(const struct gen_info *gen, const char *text, struct code *code);

/* The listing, which the caller closes. What iga64 cannot decode is left out. */
FILE *iga_disassemble(const struct gen_info *gen, const uint8_t *bytes, size_t size);
/* The listing's next instruction, without its comment, padding and the options that change no result. */
bool iga_next_line(FILE *listing, uint32_t *offset, char *text, size_t size);
