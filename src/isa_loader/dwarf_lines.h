/* DWARF line tables, versions 2 to 4, as Intel's compiler leaves them in a zebin that is built with -g. */
#pragma once

#include "isa_loader/program.h"

/* Before it is linked, an address is a relocation: the field at byte `at` of the table stands for a place in
 * `code`. */
struct lines_address {
    uint64_t at, offset;
    struct isa_blob *code;
};

/* Gives each code its lines. `addresses` are in the order of `at`. Lines only adorn messages, so a table that
 * is damaged or of another version just gives fewer; this fails only for want of memory. */
bool lines_load(struct isa_program *program, const uint8_t *table, size_t size,
                const struct lines_address *addresses, size_t address_count, struct error *error);
