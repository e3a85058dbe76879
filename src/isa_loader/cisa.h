/* CISA containers, versions 3.0 to 4.1: what Intel's CM compiler writes. */
#pragma once

#include "isa_loader/program.h"

#define CISA_MAGIC "CISA"

/* Describes the kernels in `program->bytes`. */
bool cisa_load(struct isa_program *program, struct error *error);

/* Finds the next container in arbitrary bytes, starting at `*offset`. */
bool cisa_find(const uint8_t *bytes, size_t size, size_t *offset, size_t *length);

/* "gen9" for 5; NULL for an id that is not known. */
const char *cisa_platform_name(uint8_t id);
