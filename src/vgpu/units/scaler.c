/* The sampler's messages that return a block of evenly spaced pixels. sample_8x8 takes them from the adaptive
 * video scaler (avs.c), and sample_unorm filters with an ordinary sampler state. This file finds where the
 * pixels lie, and rotates and packs them into the reply. */
#include "vgpu/units/scaler.h"

#include "vgpu/units/sampler.h"
#include "vgpu/units/sampler_filter.h"

enum { PART_ROWS = 4, UNORM_COLUMNS = 8, ALPHA = 3, CHROMA_CHANNELS = 0x5 };

struct block {
    const struct unit_access *access;
    const struct unit_surface *surface;
    struct gen_sampler_header header;
    struct gen_scaler_parameters parameters;
    unsigned columns, rows; /* of the reply */
    unsigned channels, value_bytes;
    unsigned subsampled;        /* the channels of which the reply has only the even columns */
    bool is_direct;             /* the reply is for direct_write.c */
    unsigned part_columns;      /* the reply holds all channels of one part, then those of the next */
    struct scaler_axis axes[2]; /* in the surface */
};

/* The coordinates name the upper left of the area in the surface, however it is rotated afterwards
 * (media-driver, kernel_free/Source/Core_Kernels/PL2_AVS_Buf.h). */
static void place_block(struct block *block, unsigned columns, unsigned rows)
{
    const struct gen_scaler_parameters *p = &block->parameters;
    bool is_sideways =
        block->surface->rotation == GEN_ROTATE_90 || block->surface->rotation == GEN_ROTATE_270;
    block->part_columns = block->columns = columns;
    block->rows = rows;
    block->axes[0] = (struct scaler_axis){scaler_bounded(p->u_start), scaler_bounded(p->u_step),
                                          .count = is_sideways ? rows : columns};
    block->axes[1] = (struct scaler_axis){scaler_bounded(p->v_start), scaler_bounded(p->v_step),
                                          .count = is_sideways ? columns : rows};
}

/* The room that these channels take in one part of the reply. */
static unsigned values_in_part(const struct block *block, unsigned channels)
{
    unsigned halves = 2 * __builtin_popcount(channels) - __builtin_popcount(channels & block->subsampled);
    return halves * PART_ROWS * block->part_columns / 2;
}

/* Stores the value of pixel (x, y) of the area in the surface. */
static void put(const struct block *block, unsigned channel, unsigned x, unsigned y, uint32_t value)
{
    unsigned column = x, row = y;
    switch (block->surface->rotation) {
    case GEN_ROTATE_90:
        column = block->columns - 1 - y;
        row = x;
        break;
    case GEN_ROTATE_180:
        column = block->columns - 1 - x;
        row = block->rows - 1 - y;
        break;
    case GEN_ROTATE_270:
        column = y;
        row = block->rows - 1 - x;
        break;
    default: break;
    }
    unsigned part = column / block->part_columns + row / PART_ROWS;
    unsigned step = block->subsampled >> channel & 1 ? 2 : 1;
    if (column % step)
        return;
    unsigned index = part * values_in_part(block, block->channels) +
                     values_in_part(block, block->channels & low_bits(channel)) +
                     (row % PART_ROWS * block->part_columns + column % block->part_columns) / step;
    if (block->value_bytes == 1)
        value = MIN((value + 0x80) >> 8, 0xFF);
    unit_store(block->access->message->reply + index * block->value_bytes, block->value_bytes, value);
}

static bool start_reply(const struct block *block)
{
    const struct unit_access *a = block->access;
    unsigned parts = block->columns / block->part_columns * block->rows / PART_ROWS;
    unsigned bytes = parts * values_in_part(block, block->channels) * block->value_bytes;
    unsigned regs = DIV_ROUND_UP(bytes, UNIT_REG_BYTES);
    if (regs > a->request->reply_regs)
        return unit_fail(a->fault, UNIT_FAULT_SHORT_REPLY, regs);
    /* A further register tells which pixels a chroma key has left alive, and there is none. */
    __builtin_memset(a->message->reply + regs * UNIT_REG_BYTES, 0xFF,
                     (a->request->reply_regs - regs) * UNIT_REG_BYTES);
    return true;
}

static void scale_channel(const struct block *block, const struct scaler *scaler, unsigned channel)
{
    bool exists = block->surface->layout.channels[channel].bits;
    bool sharpens =
        exists && channel == SCALER_GREEN && scaler->state.gain && !block->parameters.no_sharpening;
    unsigned margin = sharpens ? SCALER_MARGIN : 0;
    struct scaler_axis axes[2] = {block->axes[0], block->axes[1]};
    for (unsigned axis = 0; axis < 2; axis++) {
        axes[axis].first -= (int32_t)margin;
        axes[axis].count += 2 * margin;
    }
    struct scaler_tile tile;
    if (exists)
        avs_scale(scaler, axes, channel, &tile);
    for (unsigned y = 0; y < block->axes[1].count; y++) {
        for (unsigned x = 0; x < block->axes[0].count; x++) {
            uint32_t value = channel == ALPHA ? UINT16_MAX : 0;
            if (exists)
                value =
                    sharpens ? ief_sharpen(&scaler->state, &tile, x + margin, y + margin) : tile.values[y][x];
            put(block, channel, x, y, value);
        }
    }
}

static bool open_scaler(const struct unit_access *a, struct scaler *scaler)
{
    struct unit_window window = {.stateless = true};
    uint8_t *memory;
    if (!unit_locate(a, &window, a->bindings->samplers[a->request->sampler].scaler_address,
                     gen_scaler_bytes(scaler->ver), &memory))
        return false;
    uint32_t state[GEN_SCALER_STATE_BYTES / 4], adaptive[GEN_ADAPTIVE_STATE_BYTES / 4];
    __builtin_memcpy(state, memory, sizeof state);
    __builtin_memcpy(adaptive, memory + GEN_ADAPTIVE_STATE_OFFSET, sizeof adaptive);
    scaler->memory = memory;
    scaler->state = gen_unpack_scaler_state(scaler->ver, state);
    scaler->adaptive = gen_unpack_adaptive_state(scaler->ver, adaptive);
    struct gen_refusal refusal = gen_check_scaler_state(scaler->ver, state);
    if (!refusal.kind)
        refusal = gen_check_adaptive_state(scaler->ver, adaptive);
    return !refusal.kind || unit_refuse(a->fault, UNIT_FAULT_SAMPLER_REFUSED, a->request->sampler, refusal);
}

static bool sample_8x8(struct block *block)
{
    const struct unit_access *a = block->access;
    const struct gen_scaler_parameters *p = &block->parameters;
    struct scaler scaler = {.ver = a->bindings->ver};
    scaler.surface = block->surface = unit_open_surface(a, 1 << UNIT_SURFACE_VIDEO);
    if (!block->surface || !sampler_check_table(a, &block->header) || !open_scaler(a, &scaler))
        return false;
    if (block->surface->layout.type == GEN_CHANNEL_SNORM || block->surface->format == GEN_MEDIA_Y1_UNORM)
        return unit_fail(a->fault, UNIT_FAULT_SURFACE_FORMAT, a->request->binding);

    unsigned columns = p->shape == GEN_SCALER_8X4 ? 8 : p->shape == GEN_SCALER_4X4 ? 4 : 16;
    place_block(block, columns, p->shape == GEN_SCALER_16X8 ? 2 * PART_ROWS : PART_ROWS);
    block->axes[0].curve = scaler_bounded(p->u_curve);
    block->axes[1].curve = scaler_bounded(p->v_curve);
    block->axes[1].first = PART_ROWS * (int32_t)p->block_number;
    if (p->shape == GEN_SCALER_16X4 && scaler.state.shuffle && !block->is_direct)
        block->part_columns = UNORM_COLUMNS;
    /* In a narrower part, half a channel would not fill its registers. */
    if (block->subsampled && block->part_columns < 16)
        return unit_accept(a, GEN_REFUSE_VALUE(SAMPLER_HEADER, subsampled_reply, 1));
    if (!start_reply(block))
        return false;
    UNIT_FOR_EACH_BIT (channel, block->channels)
        scale_channel(block, &scaler, channel);
    return true;
}

/* Scales into a reply of our own, and has that stored. */
static bool sample_8x8_directly(const struct block *sent)
{
    const unsigned yuv = 0x7;
    const struct unit_access *a = sent->access;
    if (sent->parameters.shape != GEN_SCALER_16X4)
        return unit_accept(a, GEN_REFUSE_VALUE(SCALER_PARAMETERS, shape, sent->parameters.shape));
    if (sent->header.disabled_channels & yuv)
        return unit_accept(
            a, GEN_REFUSE_VALUE(SAMPLER_HEADER, disabled_channels, sent->header.disabled_channels));

    struct scaler_pixels pixels;
    struct unit_request request = *a->request;
    request.writes = false;
    request.reply_regs = sizeof pixels / UNIT_REG_BYTES;
    struct unit_message message = *a->message;
    message.reply = (uint8_t *)&pixels;
    struct block block = *sent;
    block.access = &(struct unit_access){a->bindings, &request, &message, a->fault};
    block.channels = yuv;
    block.value_bytes = 1;
    block.is_direct = true;
    /* iHD gives all blocks of a column the same place, so the block's number must move the target as it does
     * the source. */
    block.header.direct_write_y += PART_ROWS * block.parameters.block_number;
    return sample_8x8(&block) && scaler_write_directly(a, &block.header, &pixels);
}

static void put_texel(const struct block *block, unsigned x, unsigned y, struct texel texel)
{
    /* As in the scaler, a sample's bits move to the top of the word. */
    const struct gen_channel *channels = block->surface->layout.channels;
    unsigned bits = MAX(channels[0].bits, channels[SCALER_GREEN].bits);
    float full_scale = (float)(0x10000 - (0x10000 >> CLAMP(bits, 8, 16)));
    UNIT_FOR_EACH_BIT (channel, block->channels) {
        float value = texel_float(texel.channels[channel]);
        put(block, channel, x, y, value > 0 ? (uint32_t)(MIN(value, 1.0f) * full_scale + 0.5f) : 0);
    }
}

static bool sample_unorm(struct block *block)
{
    const struct unit_access *a = block->access;
    struct filter_input input = {0};
    if (!(input.surface = block->surface = texel_open_surface(a)))
        return false;
    if (block->surface->kind != UNIT_SURFACE_2D)
        return unit_fail(a->fault, UNIT_FAULT_SURFACE_KIND, a->request->binding);
    place_block(block, UNORM_COLUMNS, PART_ROWS);
    if (!(input.sampler = sampler_open_state(a, &block->header)) || !start_reply(block))
        return false;

    const struct filter_gradients steps = {{(float)block->axes[0].step}, {0, (float)block->axes[1].step}};
    input.levels = filter_choose_levels(&input, filter_lod_from_gradients(&input, &steps));
    for (unsigned y = 0; y < block->axes[1].count; y++) {
        for (unsigned x = 0; x < block->axes[0].count; x++) {
            input.coordinates[0] = (float)scaler_coordinate(&block->axes[0], x);
            input.coordinates[1] = (float)scaler_coordinate(&block->axes[1], y);
            put_texel(block, x, y, texel_swizzle(block->surface, filter_sample(&input)));
        }
    }
    return true;
}

bool unit_scale(const struct unit_access *a)
{
    const struct unit_register parameters = unit_payload_register(a, 1);
    struct block block = {.access = a,
                          .parameters = gen_unpack_scaler_parameters(UNIT_ANY_VER, parameters.dw)};
    if (!sampler_read_header(a, &block.header))
        return false;
    bool is_8x8 = a->request->function == GEN_SAMPLER_SCALE_8X8;
    if (is_8x8 && block.parameters.analytics_function)
        return scaler_analyse(a, &block.header);
    if (block.header.subsampled_reply && !is_8x8)
        return unit_accept(a, GEN_REFUSE_VALUE(SAMPLER_HEADER, subsampled_reply, 1));
    block.subsampled = block.header.subsampled_reply && !a->request->writes ? CHROMA_CHANNELS : 0;
    block.channels = block.header.disabled_channels ^ 0xF;
    block.value_bytes = block.header.byte_reply ? 1 : 2;
    /* Compilers leave the parameters that sample_unorm does not read uninitialized (IGC,
     * translateVISASamplerNormInst). */
    if (!is_8x8)
        return sample_unorm(&block);
    if (!unit_accept(a, gen_check_scaler_parameters(UNIT_ANY_VER, parameters.dw)))
        return false;
    return a->request->writes ? sample_8x8_directly(&block) : sample_8x8(&block);
}
