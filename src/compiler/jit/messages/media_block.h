/* What the lowerings of media blocks for a CPU and for a GPU share. */
#pragma once

#include "compiler/jit/messages/message.h"
#include "vgpu/units/media_block.h"

/* Byte x of row y of the message's surface, which is linear or Y-tiled. Both have 64 bits. */
ir_ref media_place(const struct message *m, bool is_tiled, ir_ref x, ir_ref y);

bool lower_media_block_on_gpu(const struct message *m, const struct media_block *shape);
/* At most 16 bytes from any `x` on, which lies at `place`. */
ir_ref media_load_tiled(ir_ref place, ir_ref x, unsigned bytes);
