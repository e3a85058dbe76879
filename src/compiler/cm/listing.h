/* The line table of a kernel's Gen code. For a CISA file the back end writes no debug information, but its
 * listing of the code names the source line of each instruction. */
#pragma once

#include "isa_loader/program.h"

/* Gives `code` its lines. `listing` is changed. Fails if the listing is not that of this code. */
bool listing_read_lines(char *listing, struct isa_blob *code);
