/* What the lowerings of media blocks for a CPU and for a GPU share. */
#pragma once

#include "compiler/jit/messages/message.h"
#include "vgpu/units/media_block.h"

/* A Y tile is made of columns of this size. */
enum { TILE_COLUMN_BYTES = 16, TILE_ROWS = 32 };

/* Byte x of row y of the message's surface, which is linear or Y-tiled. Both have 64 bits. */
ir_ref media_address(const struct message *m, bool is_tiled, ir_ref x, ir_ref y);

/* At most 16 bytes from any `x` on, which lies at `pointer`. */
ir_ref media_load_tiled(ir_ref pointer, ir_ref x, unsigned bytes);
