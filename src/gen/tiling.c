/* Copies a rectangle between a surface and linear host memory, tiling or detiling it on the CPU. Each row is
 * moved in the longest runs that are contiguous in the surface. */
#include "gen/tiling.h"

#include <stdbool.h>
#include <string.h>

static inline void copy_run(uint8_t *tiled, uint8_t *linear, size_t bytes, bool to_tiled)
{
    uint8_t *to = to_tiled ? tiled : linear;
    const uint8_t *from = to_tiled ? linear : tiled;
    /* With a constant size the copy is one vector move. */
    if (bytes == GEN_Y_COLUMN_WIDTH_BYTES)
        memcpy(to, from, GEN_Y_COLUMN_WIDTH_BYTES);
    else
        memcpy(to, from, bytes);
}

static inline void copy_rect(const struct gen_tiled_rect rect, uint8_t *linear, size_t stride_bytes,
                             bool to_tiled)
{
    uint8_t *base = rect.base;
    bool is_contiguous = rect.tiling == GEN_TILING_LINEAR && rect.width_bytes == rect.pitch_bytes &&
                         stride_bytes == rect.pitch_bytes;
    if (is_contiguous) {
        copy_run(base + rect.y * stride_bytes + rect.x_bytes, linear, rect.rows * stride_bytes, to_tiled);
        return;
    }
    for (uint32_t row = 0; row < rect.rows; row++) {
        for (uint32_t done = 0, run; done < rect.width_bytes; done += run) {
            uint32_t x = rect.x_bytes + done;
            run = gen_tiled_run(rect.tiling, x, rect.width_bytes - done);
            copy_run(base + gen_tiled_offset(rect.tiling, rect.pitch_bytes, x, rect.y + row),
                     linear + row * stride_bytes + done, run, to_tiled);
        }
    }
}

void gen_tiled_read(const struct gen_tiled_rect *rect, void *linear, size_t stride_bytes)
{
    copy_rect(*rect, linear, stride_bytes, false);
}

void gen_tiled_write(const struct gen_tiled_rect *rect, const void *linear, size_t stride_bytes)
{
    copy_rect(*rect, (uint8_t *)linear, stride_bytes, true);
}
