/* The image enhancement filter (IEF), which sharpens the luma that the scaler has produced. It adds a pixel's
 * difference from its neighbours, more of it at edges and less where the contrast is already high.
 *
 * This is the detail filter of SNB PRM vol. 4 part 1, 2.10.2. Later generations weigh each ring of the 5x5
 * neighbours (2.10.3.2), in arithmetic that Intel has not published. Here the weights are relative, and
 * scaled to the sum that the older filter has. So the picture is sharpened as on hardware, but not to the
 * same bits. */
#include "vgpu/units/scaler.h"

enum {
    DROPPED_BITS = 6, /* it works on 10 bits of a word */
    NEIGHBOURS = 8,
    DETAIL_LIMIT = 128,
    GAIN_ONE = 128,
    LARGEST_EDGE = 15
};

struct neighbourhood {
    const struct scaler_tile *tile;
    int x, y;
};

static int32_t at(const struct neighbourhood *n, int right, int down)
{
    return n->tile->values[n->y + down][n->x + right] >> DROPPED_BITS;
}

static int32_t ring_weight(const struct gen_scaler_state *state, int right, int down)
{
    int across = __builtin_abs(right), along = __builtin_abs(down);
    bool is_outer = MAX(across, along) == 2;
    if (!across && !along)
        return 0;
    if (!across || !along)
        return (int32_t)(is_outer ? state->ring_5_cross : state->ring_3_cross);
    if (across == along)
        return (int32_t)(is_outer ? state->ring_5_corner : state->ring_3_corner);
    return (int32_t)state->ring_5_between;
}

/* The high frequencies: 8 times the pixel's difference from the weighted mean of its neighbours. */
static int32_t detail(const struct gen_scaler_state *state, const struct neighbourhood *n)
{
    int32_t sum = 0, weights = 0;
    for (int down = -SCALER_MARGIN; down <= SCALER_MARGIN; down++) {
        for (int right = -SCALER_MARGIN; right <= SCALER_MARGIN; right++) {
            int32_t weight = ring_weight(state, right, down);
            sum += weight * (at(n, 0, 0) - at(n, right, down));
            weights += weight;
        }
    }
    return weights ? CLAMP(NEIGHBOURS * sum / weights, -DETAIL_LIMIT, DETAIL_LIMIT - 1) : 0;
}

/* By the Sobel operator. */
static int32_t edge_weight(const struct gen_scaler_state *state, const struct neighbourhood *n)
{
    int32_t across = 0, down = 0;
    for (int i = -1; i <= 1; i++) {
        across += (i ? 1 : 2) * (at(n, 1, i) - at(n, -1, i));
        down += (i ? 1 : 2) * (at(n, i, 1) - at(n, i, -1));
    }
    uint32_t edge = MIN((__builtin_abs(across) + __builtin_abs(down) + 4) / 8, LARGEST_EDGE);
    if (edge > state->strong_edge_threshold)
        return (int32_t)state->strong_edge_weight;
    return (int32_t)(edge > state->weak_edge_threshold ? state->weak_edge_weight : state->no_edge_weight);
}

/* The range of the 3x3 neighbours. */
static int32_t contrast(const struct neighbourhood *n)
{
    int32_t lowest = INT32_MAX, highest = 0;
    for (int i = 0; i < 9; i++) {
        int32_t value = at(n, i % 3 - 1, i / 3 - 1);
        lowest = MIN(lowest, value);
        highest = MAX(highest, value);
    }
    return highest - lowest;
}

uint16_t ief_sharpen(const struct gen_scaler_state *state, const struct scaler_tile *tile, unsigned x,
                     unsigned y)
{
    const struct neighbourhood n = {tile, (int)x, (int)y};
    int32_t strength = (int32_t)state->gain * edge_weight(state, &n);
    int32_t damping = GAIN_ONE * MIN(NEIGHBOURS + contrast(&n), UINT8_MAX);
    int32_t value = tile->values[y][x] + detail(state, &n) * strength * (1 << DROPPED_BITS) / damping;
    return (uint16_t)CLAMP(value, 0, UINT16_MAX);
}
