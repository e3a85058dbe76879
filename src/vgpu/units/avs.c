/* The adaptive video scaler (AVS), as SNB PRM vol. 4 part 1, 2.9, describes it. It filters along the rows and
 * then down the columns. Each pass blends two filters: a sharp one of up to 8 taps, whose coefficients the
 * driver supplies for each phase, and a smooth, linear one. The sharp filter rings where a flat area meets an
 * edge, so there the blend can adapt towards the smooth one. */
#include "vgpu/units/scaler.h"

enum { TAPS = 8, CENTER_TAP = 3, TAP_BITS = 6, ALL_SHARP = 255, RED = 0, BLUE = 2 };

/* One channel. Its samples may be further apart than the picture's pixels, and start at an offset. */
struct plane {
    const struct scaler *scaler;
    unsigned channel;
    uint32_t size[2], spacing[2];
    double offset[2];
    bool long_filter;
    bool adapts[2];     /* along each axis; if not, `sharpness` holds */
    bool guides_itself; /* its own samples decide how it adapts, rather than the picture's luma */
    unsigned sharpness;
};

struct filter {
    int32_t first, phase;
    int8_t taps[TAPS];
    uint8_t used_taps; /* a bit for each sample that can change the result */
};

/* The samples under a filter, and those of the luma that guides the blend. */
struct window {
    int32_t samples[TAPS], guide[TAPS];
};

struct filtered {
    int64_t sample, guide;
};

static struct plane find_plane(const struct scaler *scaler, unsigned channel)
{
    const struct unit_surface *surface = scaler->surface;
    const struct gen_adaptive_state *adaptive = &scaler->adaptive;
    bool is_chroma = texel_is_chroma(surface, channel);
    bool is_planar = is_chroma && surface->layout.type == GEN_CHANNEL_NV12;
    bool blends = channel == SCALER_GREEN || adaptive->all_channels;
    bool has_luma = surface->layout.channels[SCALER_GREEN].bits;
    return (struct plane){
        .scaler = scaler,
        .channel = channel,
        .size = {(surface->width + is_chroma) >> is_chroma,
                 (mip_size(surface, 0).rows + is_planar) >> is_planar},
        .spacing = {1 + is_chroma, 1 + is_planar},
        .offset = {is_chroma * surface->chroma_quarters[0] / 4.0,
                   is_planar * surface->chroma_quarters[1] / 4.0},
        .long_filter = channel == SCALER_GREEN || scaler->state.tap_mode >= 2,
        .adapts = {blends && !adaptive->fixed_x, blends && !adaptive->fixed_y},
        .guides_itself = !has_luma || (channel == SCALER_GREEN && !adaptive->luma_from_rgb),
        .sharpness = blends ? adaptive->sharpness : ALL_SHARP,
    };
}

static int8_t coefficient(const struct plane *plane, unsigned axis, unsigned phase, unsigned tap)
{
    if (phase >= gen_scaler_stored_phases(plane->scaler->ver)) {
        phase = GEN_SCALER_PHASES - phase;
        tap = TAPS - 1 - tap;
    }
    const int8_t *table = (const int8_t *)plane->scaler->memory + gen_scaler_phase_offset(phase);
    if (plane->long_filter)
        return table[2 * tap + axis];
    return (int8_t)(tap >= 2 && tap < 6 ? table[2 * TAPS + TAPS * axis + tap] : 0);
}

static struct filter find_filter(const struct plane *plane, const struct scaler_axis axes[2], unsigned axis,
                                 unsigned index)
{
    const double margin = 1 << 20; /* keeps the position positive, so that the conversion rounds down */
    const struct mip_size size = mip_size(plane->scaler->surface, 0);
    /* A coordinate names the corner of a pixel, and the filter is centred on its middle. */
    double middle = scaler_coordinate(&axes[axis], index) + axes[axis].step / 2;
    double pixels = middle * (axis ? size.rows : size.width) - 0.5;
    double samples = CLAMP((pixels - plane->offset[axis]) / plane->spacing[axis], -margin, margin);
    uint32_t position = (uint32_t)((samples + margin) * GEN_SCALER_PHASES + 0.5);

    struct filter filter = {.first = (int32_t)(position / GEN_SCALER_PHASES) - (int32_t)margin - CENTER_TAP,
                            .phase = (int32_t)(position % GEN_SCALER_PHASES)};
    for (unsigned tap = 0; tap < TAPS; tap++) {
        bool is_linear_tap = plane->sharpness != ALL_SHARP && (tap == CENTER_TAP || tap == CENTER_TAP + 1);
        filter.taps[tap] = coefficient(plane, axis, (unsigned)filter.phase, tap);
        if (filter.taps[tap] || is_linear_tap || plane->adapts[axis])
            filter.used_taps |= 1u << tap;
    }
    return filter;
}

static uint32_t fold(const struct plane *plane, unsigned axis, int32_t index)
{
    return scaler_fold(plane->scaler->surface, index, plane->size[axis]);
}

/* Scaled to 16 bits. */
static int32_t read_sample(const struct unit_surface *surface, unsigned channel, uint32_t x, uint32_t y)
{
    return (int32_t)(texel_sample_bits(surface, channel, x, y)
                     << (16 - surface->layout.channels[channel].bits));
}

static int32_t read_luma(const struct plane *plane, uint32_t x, uint32_t y)
{
    const struct unit_surface *surface = plane->scaler->surface;
    int32_t green = read_sample(surface, SCALER_GREEN, x * plane->spacing[0], y * plane->spacing[1]);
    if (!plane->scaler->adaptive.luma_from_rgb || texel_is_chroma(surface, RED))
        return green;
    return (read_sample(surface, RED, x, y) + 2 * green + read_sample(surface, BLUE, x, y)) / 4;
}

/* Rises from 0 to 255 over 2^log2_width levels above `start`. */
static int32_t ramp(int32_t value, uint32_t start, uint32_t log2_width)
{
    return CLAMP((value - (int32_t)start) * (256 >> log2_width), 0, ALL_SHARP);
}

/* The sharp filter's share. It is small only if the middle of the window is flat, and an edge lies in the
 * rest (2.9.1.3). The guide has `fraction_bits` below its 8 that count. */
static unsigned adapt(const struct gen_adaptive_state *state, const int32_t guide[TAPS],
                      unsigned fraction_bits)
{
    int32_t slopes[TAPS - 1], steepest = 0;
    for (unsigned i = 0; i < TAPS - 1; i++) {
        slopes[i] = CLAMP(guide[i] >> fraction_bits, 0, 255) - CLAMP(guide[i + 1] >> fraction_bits, 0, 255);
        steepest = MAX(steepest, __builtin_abs(slopes[i]));
    }
    int32_t before = slopes[CENTER_TAP - 1], middle = slopes[CENTER_TAP], after = slopes[CENTER_TAP + 1];
    int32_t beside = MIN(__builtin_abs(before), __builtin_abs(after));
    int32_t first_derivative = MAX(__builtin_abs(middle), beside);
    int32_t second_derivative = (__builtin_abs(before - middle) + __builtin_abs(after - middle)) / 2;
    int32_t for_detail =
        ramp(MIN(first_derivative, second_derivative), state->max_derivative_4, state->log2_transition_4);
    int32_t for_no_edge = ALL_SHARP - ramp(steepest, state->max_derivative_8, state->log2_transition_8);
    return (unsigned)MAX(for_detail, for_no_edge);
}

static int64_t blend(const struct filter *filter, const int32_t samples[TAPS], unsigned sharpness)
{
    int64_t sharp = 0;
    for (unsigned tap = 0; tap < TAPS; tap++)
        sharp += (int64_t)filter->taps[tap] * samples[tap];
    if (sharpness == ALL_SHARP)
        return sharp;
    int64_t weight = filter->phase * (1 << TAP_BITS) / GEN_SCALER_PHASES;
    int64_t smooth = ((1 << TAP_BITS) - weight) * samples[CENTER_TAP] + weight * samples[CENTER_TAP + 1];
    return smooth + (sharp - smooth) * sharpness / ALL_SHARP;
}

static bool needs_guide(const struct plane *plane)
{
    return !plane->guides_itself && (plane->adapts[0] || plane->adapts[1]);
}

/* Each pass adds TAP_BITS fractional bits. */
static struct filtered apply(const struct plane *plane, unsigned axis, const struct filter *filter,
                             const struct window *window)
{
    const int32_t *guide = plane->guides_itself ? window->samples : window->guide;
    unsigned sharpness =
        plane->adapts[axis] ? adapt(&plane->scaler->adaptive, guide, 8 + axis * TAP_BITS) : plane->sharpness;
    return (struct filtered){blend(filter, window->samples, sharpness),
                             needs_guide(plane) ? blend(filter, guide, sharpness) : 0};
}

/* A row of the source after the first pass. */
struct filtered_row {
    int32_t y;
    int32_t samples[SCALER_MAX_PIXELS], guide[SCALER_MAX_PIXELS];
};

static void filter_row(const struct plane *plane, const struct filter *filters, unsigned columns, uint32_t y,
                       struct filtered_row *row)
{
    row->y = (int32_t)y;
    for (unsigned column = 0; column < columns; column++) {
        struct window window = {0};
        UNIT_FOR_EACH_BIT (tap, filters[column].used_taps) {
            uint32_t x = fold(plane, 0, filters[column].first + (int32_t)tap);
            window.samples[tap] = read_sample(plane->scaler->surface, plane->channel, x, y);
            window.guide[tap] = needs_guide(plane) ? read_luma(plane, x, y) : 0;
        }
        struct filtered result = apply(plane, 0, &filters[column], &window);
        row->samples[column] = (int32_t)result.sample;
        row->guide[column] = (int32_t)result.guide;
    }
}

void avs_scale(const struct scaler *scaler, const struct scaler_axis axes[2], unsigned channel,
               struct scaler_tile *tile)
{
    const struct plane plane = find_plane(scaler, channel);
    const unsigned columns = axes[0].count;
    struct filter across[SCALER_MAX_PIXELS];
    for (unsigned column = 0; column < columns; column++)
        across[column] = find_filter(&plane, axes, 0, column);

    /* Neighbouring rows of the result share most of their source rows, so the last 8 are kept. */
    struct filtered_row kept[TAPS];
    for (unsigned i = 0; i < TAPS; i++)
        kept[i].y = -1;
    for (unsigned row = 0; row < axes[1].count; row++) {
        const struct filter down = find_filter(&plane, axes, 1, row);
        const struct filtered_row *sources[TAPS];
        UNIT_FOR_EACH_BIT (tap, down.used_taps) {
            uint32_t y = fold(&plane, 1, down.first + (int32_t)tap);
            sources[tap] = &kept[y % TAPS];
            if (sources[tap]->y != (int32_t)y)
                filter_row(&plane, across, columns, y, &kept[y % TAPS]);
        }
        for (unsigned column = 0; column < columns; column++) {
            struct window window = {0};
            UNIT_FOR_EACH_BIT (tap, down.used_taps) {
                window.samples[tap] = sources[tap]->samples[column];
                window.guide[tap] = sources[tap]->guide[column];
            }
            int64_t value =
                (apply(&plane, 1, &down, &window).sample + (1 << (2 * TAP_BITS - 1))) >> 2 * TAP_BITS;
            tile->values[row][column] = (uint16_t)CLAMP(value, 0, UINT16_MAX);
        }
    }
}
