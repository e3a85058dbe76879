/* Measures how far a prediction is from the source, for each 4x4 block. These are the VME unit's inner loops.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A macroblock's size in pixels and its 4x4 blocks. A search unit is 4x4 neighbouring positions of a window.
 */
enum { VME_SIZE = 16, VME_BLOCKS = 16, VME_UNIT_SIZE = 4, VME_UNIT_POSITIONS = 16 };

enum vme_transform { VME_PLAIN, VME_HAAR, VME_HAAR_WITHOUT_DC };

struct vme_metric {
    uint8_t transform; /* enum vme_transform */
    uint32_t shifts;   /* two bits for each block, by which its distortion is shifted right */
};

/* A rectangle within a macroblock, made of whole 4x4 blocks. */
struct vme_area {
    uint8_t x, y, width, height;
};

/* A macroblock, row by row. With the spare row, a loop may write 16 pixels from any column. */
struct vme_pixels {
    uint8_t at[(VME_SIZE + 1) * VME_SIZE];
};

/* A number for each position of a search unit, row by row. */
struct vme_positions {
    uint16_t at[VME_UNIT_POSITIONS];
};

/* The number of the 4x4 block that holds a pixel. */
static inline unsigned vme_block_at(unsigned x, unsigned y)
{
    return (y & 8) | (x & 8) >> 1 | (y & 4) >> 1 | (x & 4) >> 2;
}

/* Returns the sum over the area's blocks. No block counts for more than 4095, so any sum fits a word. */
uint32_t vme_measure(struct vme_metric metric, const struct vme_pixels *source,
                     const struct vme_pixels *prediction, struct vme_area area);

/* Measures each block at each position of a search unit. `reference` is the macroblock at its first position.
 */
void vme_measure_unit(struct vme_metric metric, const struct vme_pixels *source, const uint8_t *reference,
                      unsigned pitch, struct vme_positions blocks[VME_BLOCKS]);

/* The first position with the least sum of distortion and cost, if that is below `*best`, which it then
 * replaces. Otherwise -1. Sums saturate at 0xFFFF. */
int vme_find_better(const struct vme_positions *distortions, const struct vme_positions *costs,
                    uint32_t *best);
