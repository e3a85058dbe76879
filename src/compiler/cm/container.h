/* Writes one platform's part of the output: a CISA container and its notes, as isa_loader/cisa_bundle.h has
 * them. */
#pragma once

#include "isa_loader/program.h"
#include "util/io.h"

/* `program` is the back end's, with what the notes should say filled in. Each kernel has one binary. */
struct bytes container_write(const struct isa_program *program, bool is_last);
