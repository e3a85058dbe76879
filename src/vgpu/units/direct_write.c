/* A sample_8x8 without a reply packs its block as YUV and stores it with a media block write. Intel calls
 * this HDC direct write (BXT PRM vol. 6, 3D Sampler, "Message Header"). iHD uses it on Gen9 to scale a packed
 * picture (media-driver, gen9/vp/kdll/hal_kernelrules_g9.c).
 *
 * The manual does not say how chroma is subsampled; here it gets MPEG-2's siting, in the left column and
 * between two rows. Nor does it say where the second plane of NV12 goes: iHD binds that to the entry after
 * the first. */
#include "vgpu/units/scaler.h"

enum { V, Y, U, MAX_ROW_BYTES = 2 * SCALER_DIRECT_COLUMNS };

/* A media block write of the registers after its header. */
struct plane {
    struct unit_register header;
    uint8_t bytes[SCALER_DIRECT_ROWS * MAX_ROW_BYTES];
};

static bool store(const struct unit_access *a, struct plane *plane, unsigned binding,
                  struct gen_media_header place)
{
    if (binding >= UNIT_BINDING_BINDLESS)
        return unit_accept(a, GEN_REFUSE_VALUE(SAMPLER_HEADER, direct_write_binding, binding));
    gen_pack_media_header(UNIT_ANY_VER, plane->header.dw, &place);
    const struct unit_request request = {.operation = UNIT_OP_MEDIA_WRITE,
                                         .space = UNIT_SPACE_SURFACE,
                                         .binding = (uint8_t)binding,
                                         .has_header = true,
                                         .writes = true,
                                         .data_reg = 1,
                                         .payload_regs = sizeof *plane / UNIT_REG_BYTES};
    struct unit_message message = *a->message;
    message.payload = (const uint8_t *)plane;
    return unit_media_block(&(struct unit_access){a->bindings, &request, &message, a->fault});
}

static struct gen_media_header block_at(uint32_t x, uint32_t y, unsigned row_bytes, unsigned rows)
{
    return (struct gen_media_header){
        .x = (int32_t)x, .y = (int32_t)y, .width_minus_1 = row_bytes - 1, .rows_minus_1 = rows - 1};
}

static bool write_packed(const struct unit_access *a, const struct gen_sampler_header *header,
                         const struct scaler_pixels *pixels)
{
    enum gen_direct_format format = header->direct_write_format;
    bool chroma_first = format == GEN_DIRECT_VYUY || format == GEN_DIRECT_UYVY;
    bool v_first = format == GEN_DIRECT_VYUY || format == GEN_DIRECT_YVYU;
    struct plane plane;
    for (unsigned row = 0; row < SCALER_DIRECT_ROWS; row++) {
        for (unsigned x = 0; x < SCALER_DIRECT_COLUMNS; x++) {
            uint8_t *pixel = &plane.bytes[row * MAX_ROW_BYTES + 2 * x];
            pixel[chroma_first] = pixels->values[Y][row][x];
            pixel[!chroma_first] = pixels->values[x % 2 == v_first ? U : V][row][x & ~1u];
        }
    }
    return store(a, &plane, header->direct_write_binding,
                 block_at(header->direct_write_x, header->direct_write_y, MAX_ROW_BYTES, SCALER_DIRECT_ROWS));
}

bool scaler_write_block(const struct unit_access *a, const struct gen_sampler_header *header,
                        const uint8_t *bytes, unsigned row_bytes, unsigned rows)
{
    struct plane plane;
    __builtin_memcpy(plane.bytes, bytes, row_bytes * rows);
    return store(a, &plane, header->direct_write_binding,
                 block_at(header->direct_write_x, header->direct_write_y, row_bytes, rows));
}

static bool write_luma(const struct unit_access *a, const struct gen_sampler_header *header,
                       const struct scaler_pixels *pixels)
{
    return scaler_write_block(a, header, (const uint8_t *)pixels->values[Y], SCALER_DIRECT_COLUMNS,
                              SCALER_DIRECT_ROWS);
}

static bool write_chroma(const struct unit_access *a, const struct gen_sampler_header *header,
                         const struct scaler_pixels *pixels)
{
    struct plane plane;
    for (unsigned row = 0; row < SCALER_DIRECT_ROWS; row += 2) {
        for (unsigned x = 0; x < SCALER_DIRECT_COLUMNS; x++) {
            unsigned channel = x % 2 ? V : U, left = x & ~1u;
            unsigned sum = pixels->values[channel][row][left] + pixels->values[channel][row + 1][left];
            plane.bytes[row / 2 * SCALER_DIRECT_COLUMNS + x] = (uint8_t)((sum + 1) / 2);
        }
    }
    return store(a, &plane, header->direct_write_binding + 1,
                 block_at(header->direct_write_x, header->direct_write_y / 2, SCALER_DIRECT_COLUMNS,
                          SCALER_DIRECT_ROWS / 2));
}

bool scaler_write_directly(const struct unit_access *a, const struct gen_sampler_header *header,
                           const struct scaler_pixels *pixels)
{
    switch (header->direct_write_format) {
    case GEN_DIRECT_YUYV:
    case GEN_DIRECT_VYUY:
    case GEN_DIRECT_YVYU:
    case GEN_DIRECT_UYVY: return write_packed(a, header, pixels);
    case GEN_DIRECT_NV12: return write_luma(a, header, pixels) && write_chroma(a, header, pixels);
    case GEN_DIRECT_Y8: return write_luma(a, header, pixels);
    default:
        return unit_accept(
            a, GEN_REFUSE_VALUE(SAMPLER_HEADER, direct_write_format, header->direct_write_format));
    }
}
