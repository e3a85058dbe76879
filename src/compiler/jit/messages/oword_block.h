/* OWord block messages, which move consecutive bytes of a buffer in units of 16. A target builds its inline
 * code for them from these two steps. */
#pragma once

#include "compiler/jit/messages/message.h"

enum { OWORD_BLOCK_MAX_PIECES = 8 };

struct oword_block {
    struct bounds bounds;
    ir_ref distance; /* of the first byte, from the start of the bounds */
    unsigned reach;  /* the bytes from there on that must be in bounds */
    /* Each is a register or less. A read leaves out the dead ones; those of a write hold its data. */
    struct piece pieces[OWORD_BLOCK_MAX_PIECES];
    unsigned count;
};

/* Finds the bounds, the address and the pieces. Returns false if the message must go to the units. */
bool oword_block_prepare(const struct message *m, struct oword_block *block);
/* Tests the bounds once and moves each piece as a vector. The units take a block that fails the test. */
void oword_block_move(const struct message *m, struct oword_block *block, unsigned store_alignment);
