/* The video analytics functions of sample_8x8 on Gen8 and Gen9: convolution, minima and maxima, erosion,
 * dilation and column sums. The shapes of their replies are from Intel's CM language specification, 4.9 to
 * 4.11, and a convolution's arithmetic from the comments on SAMPLER_STATE_8x8_CONVOLVE in media-driver's
 * mhw_state_heap_hwcmd_g9_X.h. docs/units.md lists what neither says, and what is assumed here. */
#include "gen/analytics_message.h"
#include "vgpu/units/sampler.h"
#include "vgpu/units/scaler.h"

enum {
    COLUMNS = 16,
    ROWS = 4,
    STATISTICS_ROWS = 8, /* of the block of the centroid, and of the minimum and maximum */
    COEFFICIENT_BITS = 12,
    OFFSETS_REG = 2,
    MAX_RESULT_BYTES = 8 * UNIT_REG_BYTES,
};

struct analysis {
    const struct unit_access *access;
    const struct unit_access *reading; /* the same, for what even a direct write only reads */
    const struct unit_surface *surface;
    const struct gen_sampler_header *header;
    struct gen_analytics_parameters parameters;
    int32_t x, y; /* of the block's first pixel */

    /* The filter, whose pixel (width / 2, height / 2) lies over the one that it computes. */
    const uint8_t *state;
    unsigned width, height;
    unsigned shift, coefficient_mask;

    /* What the reply or the direct write gets. The latter has `rows` rows of equal length. */
    uint8_t result[MAX_RESULT_BYTES];
    unsigned result_bytes, rows;
};

#define REFUSE(field) \
    unit_accept(work->access, GEN_REFUSE_VALUE(ANALYTICS_PARAMETERS, field, work->parameters.field))

static bool is_bitmap(const struct unit_surface *surface)
{
    return surface->format == GEN_MEDIA_Y1_UNORM;
}

static uint32_t picture_width(const struct unit_surface *surface)
{
    return is_bitmap(surface) ? 8 * surface->width : surface->width;
}

/* Both a pixel's corner and its middle name it, whichever way their float was rounded. */
static int32_t pixel_at(uint32_t coordinate_bits, uint32_t size)
{
    const double margin = 1 << 22; /* keeps the position positive, so that the conversion rounds down */
    return (int32_t)(scaler_bounded(coordinate_bits) * size + 1.0 / 256 + margin) - (int32_t)margin;
}

/* (x, y) counts from the block's first pixel. */
static int32_t pixel(const struct analysis *work, int32_t x, int32_t y)
{
    const struct unit_surface *surface = work->surface;
    uint32_t column = scaler_fold(surface, work->x + x, picture_width(surface));
    uint32_t row = scaler_fold(surface, work->y + y, mip_size(surface, 0).rows);
    if (is_bitmap(surface))
        return (int32_t)(texel_sample_bits(surface, SCALER_GREEN, column / 8, row) >> column % 8 & 1);
    uint32_t bits = texel_sample_bits(surface, SCALER_GREEN, column, row);
    return surface->format == GEN_MEDIA_Y16_SNORM ? (int16_t)bits : (int32_t)bits;
}

static int32_t under_filter(const struct analysis *work, int32_t x, int32_t y, unsigned column, unsigned row)
{
    return pixel(work, x + (int32_t)column - (int32_t)work->width / 2,
                 y + (int32_t)row - (int32_t)work->height / 2);
}

/* A byte is clamped, and a word or a dword keeps the value's low bits. */
static void append(struct analysis *work, unsigned bytes, int32_t value)
{
    unit_store(work->result + work->result_bytes, bytes,
               (uint32_t)(bytes == 1 ? CLAMP(value, 0, UINT8_MAX) : value));
    work->result_bytes += bytes;
}

static unsigned value_bytes(const struct analysis *work, bool reply_has_bytes)
{
    return (work->access->request->writes ? work->header->direct_write_format == GEN_DIRECT_Y8
                                          : reply_has_bytes)
               ? 1
               : 2;
}

/* Copies the state's first dword too. */
static bool find_state(struct analysis *work, unsigned index_bytes, unsigned bytes, uint32_t *first)
{
    const struct unit_access *a = work->reading;
    uint64_t address = a->bindings->samplers[0].scaler_address + (uint64_t)a->request->sampler * index_bytes;
    struct unit_window window = {.stateless = true};
    if (!sampler_check_table(a, work->header) || !unit_move_window(a, &window, address, bytes))
        return false;
    work->state = window.memory + (address - window.first_address);
    *first = (uint32_t)unit_load(work->state, sizeof *first);
    return true;
}

static bool accept_state(const struct analysis *work, struct gen_refusal refusal)
{
    const struct unit_access *a = work->access;
    return !refusal.kind || unit_refuse(a->fault, UNIT_FAULT_SAMPLER_REFUSED, a->request->sampler, refusal);
}

/* ---- Convolution ---- */

static bool open_convolver(struct analysis *work)
{
    const unsigned ver = work->access->bindings->ver, function = work->parameters.function;
    const bool is_across = function == GEN_ANALYTICS_CONVOLVE_ACROSS,
               is_down = function == GEN_ANALYTICS_CONVOLVE_DOWN;
    const bool is_large = ver > 8 && function == GEN_ANALYTICS_CONVOLVE && work->parameters.mode & 1;
    unsigned bytes = is_across || is_down ? GEN_CONVOLVER_1D_BYTES
                     : is_large           ? GEN_LARGE_CONVOLVER_BYTES
                                          : GEN_SMALL_CONVOLVER_BYTES;
    uint32_t first;
    if (!find_state(work, bytes == GEN_SMALL_CONVOLVER_BYTES ? GEN_SMALL_CONVOLVER_INDEX_BYTES : bytes, bytes,
                    &first) ||
        !accept_state(work, gen_check_convolver_state(ver, &first)))
        return false;
    const struct gen_convolver_state state = gen_unpack_convolver_state(ver, &first);
    work->width = is_down ? 1 : state.width + 16 * state.width_high;
    work->height = is_across ? 1 : state.height + 16 * state.height_high;
    work->shift = COEFFICIENT_BITS + state.shift;
    work->coefficient_mask = state.fine ? 0xFFFF : 0xFF00;
    unsigned largest = is_large ? GEN_MAX_LARGE_FILTER : GEN_MAX_SMALL_FILTER;
    if (!work->width || work->width > largest)
        return accept_state(work, GEN_REFUSE_VALUE(CONVOLVER_STATE, width, work->width));
    bool fits = is_down || gen_coefficient_offset(work->width - 1, work->height - 1) < bytes;
    return (work->height && work->height <= largest && fits) ||
           accept_state(work, GEN_REFUSE_VALUE(CONVOLVER_STATE, height, work->height));
}

static int32_t convolved(const struct analysis *work, int32_t x, int32_t y)
{
    bool is_down = work->parameters.function == GEN_ANALYTICS_CONVOLVE_DOWN; /* its state has one row too */
    int64_t sum = 0;
    for (unsigned row = 0; row < work->height; row++) {
        for (unsigned column = 0; column < work->width; column++) {
            unsigned offset = is_down ? gen_coefficient_offset(row, 0) : gen_coefficient_offset(column, row);
            int16_t coefficient = (int16_t)(unit_load(work->state + offset, 2) & work->coefficient_mask);
            sum += (int64_t)coefficient * under_filter(work, x, y, column, row);
        }
    }
    return (int32_t)CLAMP(sum >> work->shift, INT16_MIN, INT16_MAX);
}

static bool convolve_block(struct analysis *work)
{
    if (work->parameters.shape != GEN_ANALYTICS_16X4 && work->parameters.shape != GEN_ANALYTICS_16X1)
        return REFUSE(shape);
    if (!open_convolver(work))
        return false;
    bool is_upright =
        work->parameters.function == GEN_ANALYTICS_CONVOLVE_ACROSS && work->access->request->writes;
    int32_t columns = is_upright ? ROWS : COLUMNS;
    work->rows = is_upright ? COLUMNS : work->parameters.shape == GEN_ANALYTICS_16X4 ? ROWS : 1;
    for (int32_t y = 0; y < (int32_t)work->rows; y++)
        for (int32_t x = 0; x < columns; x++)
            append(work, value_bytes(work, false), convolved(work, x, y));
    return true;
}

/* One pixel, or 16 whose offsets follow the parameters. */
static bool convolve_pixels(struct analysis *work)
{
    const struct unit_access *a = work->access;
    bool has_offsets = work->parameters.shape == GEN_ANALYTICS_16X1;
    if (!has_offsets && (work->parameters.shape != GEN_ANALYTICS_1X1 || a->request->writes))
        return REFUSE(shape);
    if (has_offsets && a->request->payload_regs < OFFSETS_REG + 2)
        return unit_fail(a->fault, UNIT_FAULT_SHORT_PAYLOAD, OFFSETS_REG + 2);
    if (!open_convolver(work))
        return false;
    for (unsigned i = 0; i < (has_offsets ? COLUMNS : 1); i++) {
        uint32_t offset = has_offsets ? unit_payload_dword(a, OFFSETS_REG, i) : 0;
        append(work, value_bytes(work, false), convolved(work, (int16_t)offset, (int16_t)(offset >> 16)));
    }
    return true;
}

/* ---- Minima and maxima. Of a bitmap, they are its erosion and its dilation. ---- */

struct extremes {
    int32_t least, greatest;
};

static struct extremes no_extremes(const struct unit_surface *surface)
{
    if (surface->format == GEN_MEDIA_Y16_SNORM)
        return (struct extremes){INT16_MAX, INT16_MIN};
    return (struct extremes){is_bitmap(surface) ? 1 : (int32_t)low_bits(8 * surface->layout.pixel_bytes), 0};
}

static void include(struct extremes *found, int32_t value)
{
    *found = (struct extremes){MIN(found->least, value), MAX(found->greatest, value)};
}

static bool open_stencil(struct analysis *work)
{
    uint32_t first;
    if (!find_state(work, GEN_STENCIL_BYTES, GEN_STENCIL_BYTES, &first) ||
        !accept_state(work, gen_check_stencil_state(UNIT_ANY_VER, &first)))
        return false;
    const struct gen_stencil_state state = gen_unpack_stencil_state(UNIT_ANY_VER, &first);
    work->width = state.width;
    work->height = state.height;
    if (!state.width)
        return accept_state(work, GEN_REFUSE_VALUE(STENCIL_STATE, width, 0));
    return state.height || accept_state(work, GEN_REFUSE_VALUE(STENCIL_STATE, height, 0));
}

static struct extremes extremes_under_stencil(const struct analysis *work, int32_t x, int32_t y)
{
    struct extremes found = no_extremes(work->surface);
    for (unsigned row = 0; row < work->height; row++) {
        uint32_t selected = (uint32_t)unit_load(work->state + GEN_STENCIL_ROWS_OFFSET + 2 * row, 2);
        UNIT_FOR_EACH_BIT (column, selected & low_bits(work->width))
            include(&found, under_filter(work, x, y, column, row));
    }
    return found;
}

/* The one that is not wanted is 0. */
static struct extremes wanted_of(const struct analysis *work, struct extremes found)
{
    return (struct extremes){work->parameters.mode == GEN_MAXIMUM_ONLY ? 0 : found.least,
                             work->parameters.mode == GEN_MINIMUM_ONLY ? 0 : found.greatest};
}

/* Each dword of the reply has minima in its low word, and maxima in its high one: of one pixel or of two. */
static void append_extremes(struct analysis *work, unsigned bytes, int32_t x, int32_t y)
{
    const struct extremes first = wanted_of(work, extremes_under_stencil(work, x, y));
    const struct extremes second =
        bytes == 1 ? wanted_of(work, extremes_under_stencil(work, x + 1, y)) : first;
    if (!work->access->request->writes || work->parameters.mode == GEN_MINIMUM_ONLY) {
        append(work, bytes, first.least);
        if (bytes == 1)
            append(work, bytes, second.least);
    }
    if (!work->access->request->writes || work->parameters.mode == GEN_MAXIMUM_ONLY) {
        append(work, bytes, first.greatest);
        if (bytes == 1)
            append(work, bytes, second.greatest);
    }
}

static bool filter_extremes(struct analysis *work)
{
    const unsigned shape = work->parameters.shape, mode = work->parameters.mode;
    const bool writes = work->access->request->writes;
    if (shape != GEN_ANALYTICS_16X4 && (writes || shape < GEN_ANALYTICS_16X1))
        return REFUSE(shape);
    if (mode > GEN_MINIMUM_ONLY || (writes && mode == GEN_BOTH_EXTREMES))
        return REFUSE(mode);
    if (!open_stencil(work))
        return false;
    unsigned bytes = value_bytes(work, work->header->byte_reply);
    work->rows = shape == GEN_ANALYTICS_16X4 ? ROWS : 1;
    for (int32_t y = 0; y < (int32_t)work->rows; y++)
        for (int32_t x = 0; x < (shape == GEN_ANALYTICS_1X1 ? 1 : COLUMNS); x += bytes == 1 ? 2 : 1)
            append_extremes(work, bytes, x, y);
    return true;
}

static bool find_block_extremes(struct analysis *work)
{
    if (work->parameters.mode > GEN_MINIMUM_ONLY)
        return REFUSE(mode);
    struct extremes found = no_extremes(work->surface);
    for (int32_t i = 0; i < COLUMNS * STATISTICS_ROWS; i++)
        include(&found, pixel(work, i % COLUMNS, i / COLUMNS));
    found = wanted_of(work, found);
    append(work, work->surface->layout.pixel_bytes, found.least);
    append(work, work->surface->layout.pixel_bytes, found.greatest);
    return true;
}

/* A row has two dwords, of which 32 pixels use the first. */
static bool erode_or_dilate(struct analysis *work)
{
    const unsigned shape = work->parameters.shape;
    if (shape != GEN_BITMAP_64X4 && work->access->request->writes)
        return REFUSE(shape);
    if (!open_stencil(work))
        return false;
    int32_t columns = shape == GEN_BITMAP_64X4 || shape == GEN_BITMAP_64X1 ? 64 : 32;
    work->rows = shape == GEN_BITMAP_64X4 || shape == GEN_BITMAP_32X4 ? ROWS : 1;
    for (int32_t y = 0; y < (int32_t)work->rows; y++) {
        uint64_t bits = 0;
        for (int32_t x = 0; x < columns; x++) {
            const struct extremes found = extremes_under_stencil(work, x, y);
            bits |=
                (uint64_t)(work->parameters.function == GEN_ANALYTICS_ERODE ? found.least : found.greatest)
                << x;
        }
        append(work, 4, (int32_t)bits);
        append(work, 4, (int32_t)(bits >> 32));
    }
    return true;
}

/* For each column, the sum of its pixels weighted by their rows, and their plain sum. */
static bool sum_columns(struct analysis *work)
{
    int32_t rows = work->parameters.centroid_rows ? (int32_t)work->parameters.centroid_rows : STATISTICS_ROWS;
    for (int32_t x = 0; x < COLUMNS; x++) {
        int32_t weighted = 0, plain = 0;
        for (int32_t y = 0; y < rows; y++) {
            weighted += y * pixel(work, x, y);
            plain += pixel(work, x, y);
        }
        append(work, 4, weighted);
        append(work, 4, plain);
    }
    return true;
}

/* ---- The message ---- */

static bool compute(struct analysis *work)
{
    const bool writes = work->access->request->writes;
    switch (work->parameters.function) {
    case GEN_ANALYTICS_CONVOLVE:
    case GEN_ANALYTICS_CONVOLVE_DOWN:
    case GEN_ANALYTICS_CONVOLVE_ACROSS: return convolve_block(work);
    case GEN_ANALYTICS_CONVOLVE_PIXELS: return convolve_pixels(work);
    case GEN_ANALYTICS_MIN_MAX_FILTER: return filter_extremes(work);
    case GEN_ANALYTICS_ERODE:
    case GEN_ANALYTICS_DILATE: return erode_or_dilate(work);
    case GEN_ANALYTICS_MIN_MAX: return writes ? REFUSE(function) : find_block_extremes(work);
    case GEN_ANALYTICS_CENTROID: return writes ? REFUSE(function) : sum_columns(work);
    default: return REFUSE(function);
    }
}

static bool suits_function(const struct unit_surface *surface, unsigned function)
{
    if (function == GEN_ANALYTICS_ERODE || function == GEN_ANALYTICS_DILATE)
        return is_bitmap(surface);
    return surface->format >= GEN_MEDIA_Y8_UNORM_VA && surface->format <= GEN_MEDIA_Y16_UNORM_VA;
}

static bool deliver(const struct analysis *work)
{
    const struct unit_access *a = work->access;
    if (a->request->writes)
        return scaler_write_block(a, work->header, work->result, work->result_bytes / work->rows, work->rows);
    unsigned regs = DIV_ROUND_UP(work->result_bytes, UNIT_REG_BYTES);
    if (regs > a->request->reply_regs)
        return unit_fail(a->fault, UNIT_FAULT_SHORT_REPLY, regs);
    __builtin_memcpy(a->message->reply, work->result, regs * UNIT_REG_BYTES);
    return true;
}

bool scaler_analyse(const struct unit_access *a, const struct gen_sampler_header *header)
{
    const struct unit_register dwords = unit_payload_register(a, 1);
    struct unit_request reading = *a->request;
    reading.writes = false;
    struct analysis *work =
        &(struct analysis){.access = a,
                           .reading = &(struct unit_access){a->bindings, &reading, a->message, a->fault},
                           .header = header,
                           .parameters = gen_unpack_analytics_parameters(UNIT_ANY_VER, dwords.dw),
                           .rows = 1};
    const unsigned ver = a->bindings->ver, function = work->parameters.function,
                   format = header->direct_write_format;
    if (ver > 9 || (ver < 9 && function >= GEN_ANALYTICS_CONVOLVE_DOWN))
        return REFUSE(function);
    if (a->request->writes && format != GEN_DIRECT_Y8 && format != GEN_DIRECT_SIGNED_Y16)
        return unit_accept(a, GEN_REFUSE_VALUE(SAMPLER_HEADER, direct_write_format, format));
    if (!unit_accept(a, gen_check_analytics_parameters(UNIT_ANY_VER, dwords.dw)) ||
        !(work->surface = unit_open_surface(work->reading, 1 << UNIT_SURFACE_VIDEO)))
        return false;
    if (work->surface->kind == UNIT_SURFACE_NULL || !suits_function(work->surface, function))
        return unit_fail(a->fault, UNIT_FAULT_SURFACE_FORMAT, a->request->binding);
    if (work->surface->rotation)
        return unit_accept(a, GEN_REFUSE_VALUE(MEDIA_SURFACE_STATE, rotation, work->surface->rotation));
    work->x = pixel_at(work->parameters.u, picture_width(work->surface));
    work->y = pixel_at(work->parameters.v, mip_size(work->surface, 0).rows) +
              ROWS * (int32_t)work->parameters.block_number;
    return compute(work) && deliver(work);
}
