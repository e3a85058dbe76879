/* The sampler's messages that return a block of evenly spaced pixels. sample_8x8 is the adaptive video scaler
 * (AVS): a separable polyphase filter, whose coefficients the driver supplies in a SAMPLER_STATE_8x8_AVS
 * (media-driver, mhw_state_heap_hwcmd_g9_X.h). Its adaptive sharpening is not modelled. sample_unorm filters
 * with an ordinary sampler state. */
#include "vgpu/units/sampler_filter.h"

enum {
    MAX_COLUMNS = 16,
    ROWS = 4,
    PHASES = 32,
    TAPS = 8,
    CENTER_TAP = 3,
    TAP_BITS = 6,
    GREEN = 1,
    ALPHA = 3
};

/* Dwords of the register after the header. */
enum { V_CURVE, BLOCK_NUMBER, U_START, V_START, U_STEP, V_STEP, U_CURVE, CONTROL };

/* Dwords of the scaler's state. A phase has 8: four of 8 taps for x and y in turn, then two of 4 taps for
 * each. */
enum { STATE_TAP_MODE = 3, STATE_SHUFFLE = 4, STATE_PHASE_0 = 16, STATE_PHASE_17 = 160, STATE_DWORDS = 280 };

struct block {
    const struct unit_access *access;
    const struct unit_surface *surface;
    const uint8_t *state; /* NULL for sample_unorm */
    unsigned columns, rows, first_row;
    unsigned channels, value_bytes;
    unsigned part_columns, part_rows; /* the reply holds all channels of one part, then those of the next */
};

/* A channel's samples may be further apart than the picture's pixels, and start at an offset.
 */
struct plane {
    unsigned channel;
    uint32_t size[2], spacing[2];
    double offset[2];
    bool long_filter;
};

struct filter {
    int32_t first;
    int8_t taps[TAPS];
};

static double parameter(const struct block *block, unsigned dword)
{
    float value = texel_float(unit_payload_dword(block->access, 1, dword));
    return __builtin_fabsf(value) >= 0x1p-100f ? CLAMP(value, -256.0f, 256.0f) : 0.0f;
}

/* The normalized coordinate of a column or a row of the block. The step itself may grow from one to the next.
 */
static double coordinate(const struct block *block, unsigned axis, unsigned index)
{
    double steps = axis ? block->first_row + index : index;
    return parameter(block, U_START + axis) + steps * parameter(block, U_STEP + axis) +
           steps * (steps - 1) / 2 * parameter(block, axis ? V_CURVE : U_CURVE);
}

static void put(const struct block *block, unsigned channel, unsigned column, unsigned row, int32_t value)
{
    unsigned part = column / block->part_columns + row / block->part_rows;
    unsigned run =
        part * __builtin_popcount(block->channels) + __builtin_popcount(block->channels & low_bits(channel));
    unsigned index = (run * block->part_rows + row % block->part_rows) * block->part_columns +
                     column % block->part_columns;
    value = block->value_bytes == 1 ? CLAMP((value + 0x80) >> 8, 0, 0xFF) : CLAMP(value, 0, 0xFFFF);
    unit_store(block->access->message->reply + index * block->value_bytes, block->value_bytes,
               (uint32_t)value);
}

static struct plane find_plane(const struct block *block, unsigned channel)
{
    const struct unit_surface *surface = block->surface;
    bool is_chroma = texel_is_chroma(surface, channel),
         is_planar = is_chroma && surface->layout.type == GEN_CHANNEL_NV12;
    return (struct plane){
        .channel = channel,
        .size = {surface->width >> is_chroma, (surface->height + is_planar) >> is_planar},
        .spacing = {1 + is_chroma, 1 + is_planar},
        .offset = {is_chroma * surface->chroma_quarters[0] / 4.0,
                   is_planar * surface->chroma_quarters[1] / 4.0},
        .long_filter = channel == GREEN || unit_load(block->state + 4 * STATE_TAP_MODE, 4) >> 29 & 1,
    };
}

static struct filter find_filter(const struct block *block, const struct plane *plane, unsigned axis,
                                 unsigned index)
{
    const double margin = 1 << 20; /* keeps the position positive, so that the conversion rounds down */
    /* A coordinate names the corner of a pixel, and the filter is centred on its middle. */
    double middle = coordinate(block, axis, index) + parameter(block, U_STEP + axis) / 2;
    double pixels = middle * (axis ? block->surface->height : block->surface->width) - 0.5;
    double samples = CLAMP((pixels - plane->offset[axis]) / plane->spacing[axis], -margin, margin);
    uint32_t position = (uint32_t)((samples + margin) * PHASES + 0.5), phase = position % PHASES;
    const uint8_t *table =
        block->state + 4 * (phase < 17 ? STATE_PHASE_0 + 8 * phase : STATE_PHASE_17 + 8 * (phase - 17));

    struct filter filter = {.first = (int32_t)(position / PHASES) - (int32_t)margin - CENTER_TAP};
    for (unsigned tap = 0; tap < TAPS; tap++) {
        if (plane->long_filter)
            filter.taps[tap] = (int8_t)table[2 * tap + axis];
        else if (tap >= 2 && tap < 6)
            filter.taps[tap] = (int8_t)table[16 + 8 * axis + tap];
    }
    return filter;
}

/* Samples are scaled to 16 bits, and repeat beyond the edges. */
static int32_t filter_along_row(const struct block *block, const struct plane *plane,
                                const struct filter *filter, uint32_t row)
{
    int32_t sum = 0;
    for (int32_t tap = 0; tap < TAPS; tap++) {
        uint32_t x = (uint32_t)CLAMP(filter->first + tap, 0, (int32_t)plane->size[0] - 1);
        if (filter->taps[tap])
            sum += filter->taps[tap] * (int32_t)texel_sample_bits(block->surface, plane->channel, x, row);
    }
    return sum * (1 << (16 - block->surface->layout.channels[plane->channel].bits));
}

static void scale_channel(const struct block *block, unsigned channel)
{
    const struct plane plane = find_plane(block, channel);
    struct filter across[MAX_COLUMNS];
    for (unsigned column = 0; column < block->columns; column++)
        across[column] = find_filter(block, &plane, 0, column);

    /* Neighbouring rows of the result share most of their source rows. */
    int32_t filtered[TAPS][MAX_COLUMNS], held[TAPS] = {-1, -1, -1, -1, -1, -1, -1, -1};
    for (unsigned row = 0; row < block->rows; row++) {
        const struct filter down = find_filter(block, &plane, 1, row);
        int64_t sums[MAX_COLUMNS] = {0};
        for (int32_t tap = 0; tap < TAPS; tap++) {
            int32_t y = CLAMP(down.first + tap, 0, (int32_t)plane.size[1] - 1), *values = filtered[y % TAPS];
            if (!down.taps[tap])
                continue;
            for (unsigned column = 0; column < block->columns; column++) {
                if (held[y % TAPS] != y)
                    values[column] = filter_along_row(block, &plane, &across[column], (uint32_t)y);
                sums[column] += (int64_t)down.taps[tap] * values[column];
            }
            held[y % TAPS] = y;
        }
        for (unsigned column = 0; column < block->columns; column++)
            put(block, channel, column, row,
                (int32_t)((sums[column] + (1 << (2 * TAP_BITS - 1))) >> 2 * TAP_BITS));
    }
}

static void scale(const struct block *block)
{
    UNIT_FOR_EACH_BIT (channel, block->channels) {
        if (block->surface->layout.channels[channel].bits)
            scale_channel(block, channel);
        else
            for (unsigned i = 0; i < block->columns * block->rows; i++)
                put(block, channel, i % block->columns, i / block->columns, channel == ALPHA ? 0xFFFF : 0);
    }
}

static void sample_unorm(const struct block *block)
{
    const struct unit_access *a = block->access;
    /* As in the scaler, a sample's bits move to the top of the word. */
    unsigned bits = MAX(block->surface->layout.channels[0].bits, block->surface->layout.channels[GREEN].bits);
    float full_scale = (float)(0x10000 - (0x10000 >> CLAMP(bits, 8, 16)));
    for (unsigned i = 0; i < block->columns * block->rows; i++) {
        unsigned column = i % block->columns, row = i / block->columns;
        const struct filter_input input = {
            .surface = block->surface,
            .sampler = &a->bindings->samplers[a->request->sampler],
            .coordinates = {(float)coordinate(block, 0, column), (float)coordinate(block, 1, row)},
        };
        struct texel texel = texel_swizzle(block->surface, filter_sample(&input));
        UNIT_FOR_EACH_BIT (channel, block->channels) {
            float value = texel_float(texel.channels[channel]);
            put(block, channel, column, row, value > 0 ? (int32_t)(MIN(value, 1.0f) * full_scale + 0.5f) : 0);
        }
    }
}

static bool open_scaler(const struct unit_access *a, struct block *block)
{
    uint32_t control = unit_payload_dword(a, 1, CONTROL), shape = control >> 25 & 3;
    struct unit_window window = {.stateless = true};
    uint8_t *state;
    if (control >> 28)
        return unit_fail(a->fault, UNIT_FAULT_UNKNOWN_MESSAGE, 0);
    if (!(block->surface = unit_open_surface(a, 1 << UNIT_SURFACE_VIDEO)) ||
        !unit_locate(a, &window, a->bindings->samplers[a->request->sampler].scaler_address, 4 * STATE_DWORDS,
                     &state))
        return false;
    block->state = state;
    block->columns = shape == 1 ? 8 : shape == 3 ? 4 : 16;
    block->rows = shape == 2 ? 2 * ROWS : ROWS;
    block->first_row = ROWS * (unit_payload_dword(a, 1, BLOCK_NUMBER) & 0xFFFF);
    block->part_columns = !shape && unit_load(state + 4 * STATE_SHUFFLE, 4) >> 11 & 1 ? 8 : block->columns;
    return true;
}

static bool open_sampler(const struct unit_access *a, struct block *block)
{
    if (!(block->surface = texel_open_surface(a)))
        return false;
    if (block->surface->kind != UNIT_SURFACE_2D)
        return unit_fail(a->fault, UNIT_FAULT_SURFACE_KIND, a->request->binding);
    block->part_columns = block->columns = 8;
    block->rows = ROWS;
    return a->bindings->samplers[a->request->sampler].valid ||
           unit_fail(a->fault, UNIT_FAULT_SAMPLER_STATE, a->request->sampler);
}

bool unit_scale(const struct unit_access *a)
{
    uint32_t control = unit_header_dword(a, 2), output = control >> 18 & 3;
    struct block block = {
        .access = a, .channels = ~control >> 12 & 0xF, .value_bytes = output & 2 ? 1 : 2, .part_rows = ROWS};
    /* The odd output formats leave out every other chroma sample. */
    if (output & 1)
        return unit_fail(a->fault, UNIT_FAULT_UNKNOWN_MESSAGE, 0);
    if (!(a->request->function == GEN_SAMPLER_SCALE_8X8 ? open_scaler(a, &block) : open_sampler(a, &block)))
        return false;
    unsigned regs = DIV_ROUND_UP(
        block.columns * block.rows * __builtin_popcount(block.channels) * block.value_bytes, UNIT_REG_BYTES);
    if (regs > a->request->reply_regs)
        return unit_fail(a->fault, UNIT_FAULT_SHORT_REPLY, regs);
    /* A further register tells which pixels a chroma key has left alive, and there is none. */
    __builtin_memset(a->message->reply + regs * UNIT_REG_BYTES, 0xFF,
                     (a->request->reply_regs - regs) * UNIT_REG_BYTES);
    if (block.state)
        scale(&block);
    else
        sample_unorm(&block);
    return true;
}
