/* What the parts of sample_8x8 share: scaler.c reads the message and writes the reply, avs.c scales one
 * channel, ief.c sharpens luma, and direct_write.c stores a block in place of a reply. analytics.c has
 * the message's other functions. */
#pragma once

#include "vgpu/units/pixel.h"

enum {
    SCALER_GREEN = 1,                          /* the channel that holds luma */
    SCALER_MARGIN = 2,                         /* how far the IEF looks around a pixel */
    SCALER_MAX_PIXELS = 16 + 2 * SCALER_MARGIN /* along either axis, since a block can be rotated */
};

/* Pixels `first` to `first + count - 1` of a line, in normalized coordinates. */
struct scaler_axis {
    double start, step, curve;
    int32_t first;
    unsigned count;
};

static inline double scaler_coordinate(const struct scaler_axis *axis, unsigned index)
{
    double steps = axis->first + (int32_t)index;
    return axis->start + steps * axis->step + steps * (steps - 1) / 2 * axis->curve;
}

/* A float of the message, kept from the extremes that would make positions overflow. */
static inline double scaler_bounded(uint32_t bits)
{
    float value = texel_float(bits);
    return __builtin_fabsf(value) >= 0x1p-100f ? CLAMP(value, -256.0f, 256.0f) : 0.0f;
}

/* The sample that stands in for one outside a line of `size`. */
static inline uint32_t scaler_fold(const struct unit_surface *surface, int32_t index, uint32_t size)
{
    int32_t last = (int32_t)size - 1;
    if (surface->mirrors)
        index = index < 0 ? -1 - index : index > last ? 2 * last + 1 - index : index;
    return (uint32_t)CLAMP(index, 0, last);
}

/* One channel, by row and column, as it lies in the surface. A sample's bits are at the top of the word. */
struct scaler_tile {
    uint16_t values[SCALER_MAX_PIXELS][SCALER_MAX_PIXELS];
};

struct scaler {
    uint32_t ver;
    const struct unit_surface *surface;
    const uint8_t *memory; /* all of the state, with the coefficients */
    struct gen_scaler_state state;
    struct gen_adaptive_state adaptive;
};

/* For a channel that the surface has. */
void avs_scale(const struct scaler *scaler, const struct scaler_axis axes[2], unsigned channel,
               struct scaler_tile *tile);

/* The sharpened pixel, which must lie SCALER_MARGIN from the edges of what the tile holds. */
uint16_t ief_sharpen(const struct gen_scaler_state *state, const struct scaler_tile *tile, unsigned x,
                     unsigned y);

enum { SCALER_DIRECT_COLUMNS = 16, SCALER_DIRECT_ROWS = 4 };

/* V, Y and U, as a reply of bytes holds them. */
struct scaler_pixels {
    uint8_t values[3][SCALER_DIRECT_ROWS][SCALER_DIRECT_COLUMNS];
};

bool scaler_write_directly(const struct unit_access *a, const struct gen_sampler_header *header,
                           const struct scaler_pixels *pixels);
/* The same for rows of plain bytes, at most 128 in all. `row_bytes` is a power of two. */
bool scaler_write_block(const struct unit_access *a, const struct gen_sampler_header *header,
                        const uint8_t *bytes, unsigned row_bytes, unsigned rows);

bool scaler_analyse(const struct unit_access *a, const struct gen_sampler_header *header);
