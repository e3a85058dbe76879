/* What the EUs of the Atom platforms, chv and glk, cannot do. They share their encoding with bdw and skl, and
 * run an instruction that breaks one of these rules without any error. So the loader checks code that was
 * built for the big cores, and the virtual GPU checks all code. */
#pragma once

#include "gen/eu_encoding.h"
#include "util/error.h"

#include <stddef.h>

/* Checks one instruction in its native form. The error names the rule. True on the other platforms. */
bool eu_keeps_restrictions(const struct gen_info *gen, eu_bits bits, struct error *error);

/* Checks every instruction of a kernel. The error also gives the instruction's name and offset. */
bool eu_code_keeps_restrictions(const struct gen_info *gen, const uint8_t *code, size_t size,
                                struct error *error);

/* Checks only that the kernel has no atomic on 64 bits where `gen` lacks those, as Elkhart Lake does too. */
bool eu_code_suits_atomics(const struct gen_info *gen, const uint8_t *code, size_t size, struct error *error);
