/* Media block messages read or write a rectangle of a 2D surface, given as x in bytes, y, a width and a
 * height. This is the address arithmetic that the targets' inline code for them shares with image.c. */
#pragma once

#include "compiler/jit/messages/message.h"
#include "vgpu/units/media_block.h"

/* A Y tile is 128 bytes by 32 rows, stored as eight columns that are 16 bytes wide, each from top to bottom.
 * The tiles of a row of tiles follow each other, so byte x of row y is at
 *
 *     (y & ~31) * pitch + (y & 31) * 16  +  (x & ~15) * 32 + (x & 15)
 *
 * as in gen_tiled_offset(). */
enum { TILE_COLUMN_BYTES = 16, TILE_ROWS = 32 };

/* A pointer to byte x of row y of the message's surface, which is linear or Y-tiled. Both coordinates are
 * qwords. */
ir_ref media_address(const struct message *m, bool is_tiled, ir_ref x, ir_ref y);

/* Loads up to 16 bytes of a row of a Y-tiled surface, which may straddle two columns. `pointer` is the
 * address of the first, and `x` its coordinate. */
ir_ref media_load_tiled(ir_ref pointer, ir_ref x, unsigned bytes);
