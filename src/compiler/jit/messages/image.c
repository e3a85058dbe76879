/* Loads and stores one pixel for each lane, in a linear or Y-tiled image (see media_block.h for the tiling).
 *
 * In general that is a gather or a scatter. But most kernels give neighbouring pixels to neighbouring lanes,
 * so on a CPU the code tests for that at run time, and then moves the row as whole vectors. Tiling cuts such
 * a row into "runs": pieces that are contiguous in memory, of at most one column's width. */
#include "compiler/jit/messages/image.h"

#include "compiler/jit/messages/media_block.h"
#include "compiler/jit/target/target.h"
#include "compiler/jit/values/integer.h"
#include "compiler/jit/values/range_checks.h"
#include "compiler/jit/values/speculation.h"
#include "gen/tiling.h"

bool image_open(const struct message *m, struct image *image)
{
    const struct unit_surface *surface = message_surface(m);
    bool is_plain_2d =
        surface->kind == UNIT_SURFACE_2D && !surface->is_array && !surface->is_field && !surface->last_level;
    bool has_simple_layout = surface->tiling != GEN_TILING_X && !surface->x_bytes && !surface->y;
    if (!is_plain_2d || !has_simple_layout || (m->request->writes && !surface->writable))
        return false;
    translation_guard(m->t, JIT_GUARD_FORMAT, m->request->binding);
    if (!jit_surface_is_dword_addressable(surface) || !texel_is_supported(&surface->layout))
        return false;
    unsigned lanes = message_lanes(m);
    *image = (struct image){
        .m = m,
        .surface = surface,
        .lanes = lanes,
        .sizes = {ir_splat(surface_field_of(m, width), lanes), ir_splat(surface_field_of(m, height), lanes)}};
    return true;
}

value_ref image_parameter(const struct image *image, unsigned index)
{
    const struct unit_request *r = image->m->request;
    if (index >= r->parameters)
        return value_constant(0);
    struct region region =
        message_region(image->m, message_header_bytes(r) + index * r->slots * 4, image->lanes, 4);
    return cells_read(image->m->t->cells, &region);
}

ir_ref image_contains(const struct image *image, ir_ref x, ir_ref y)
{
    return ir_and(ir_compare(ULT, x, image->sizes[0]), ir_compare(ULT, y, image->sizes[1]));
}

static unsigned pixel_bytes(const struct image *image)
{
    return image->surface->layout.pixel_bytes;
}

static bool is_tiled(const struct image *image)
{
    return image->surface->tiling != GEN_TILING_LINEAR;
}

static unsigned pixel_dwords(const struct image *image)
{
    return DIV_ROUND_UP(pixel_bytes(image), 4);
}

/* Memory moves in elements of a dword, or of a whole pixel that is smaller. */
static unsigned element_bytes(const struct image *image)
{
    return MIN(pixel_bytes(image), 4);
}

/* The byte offset of each lane's pixel. It is media_address() on vectors of dwords, which image_open() has
 * found to be wide enough. */
static ir_ref offsets_of(const struct image *image, ir_ref x, ir_ref y)
{
    ir_ref pitch = ir_splat(surface_field_of(image->m, pitch_bytes), image->lanes);
    ir_ref across = ir_binary_imm(LLVMMul, x, pixel_bytes(image));
    if (!is_tiled(image))
        return ir_add(ir_mul(y, pitch), across);
    ir_ref down = ir_add(ir_mul(ir_binary_imm(LLVMAnd, y, -TILE_ROWS), pitch),
                         ir_binary_imm(LLVMMul, ir_binary_imm(LLVMAnd, y, TILE_ROWS - 1), TILE_COLUMN_BYTES));
    return ir_add(
        ir_add(down, ir_binary_imm(LLVMMul, ir_binary_imm(LLVMAnd, across, -TILE_COLUMN_BYTES), TILE_ROWS)),
        ir_binary_imm(LLVMAnd, across, TILE_COLUMN_BYTES - 1));
}

/* The offsets are below 2^31, so either extension is right. Sign extension lets x86 use its gather with dword
 * indexes, which takes twice as many lanes as that with qwords. */
static ir_ref addresses_of(const struct image *image, ir_ref offsets)
{
    return ir_offset(surface_base(image->m), ir_resize(offsets, 64, true));
}

/* How far byte `byte` of a row lies in memory from the row's start. */
static uint64_t row_offset(const struct image *image, unsigned byte)
{
    return gen_tiled_offset(image->surface->tiling, 0, byte, 0);
}

/* The size of a run, for a row that starts at a column's edge. */
static unsigned run_bytes(const struct image *image)
{
    return gen_tiled_run(image->surface->tiling, 0, image->lanes * pixel_bytes(image));
}

/* Continues on the path where lane i is at (x[0] + i, y[0]) and all are `enabled`, which may be NULL. Returns
 * the block for the other case. Returns NULL, and emits nothing, if the test would not pay: a GPU coalesces
 * its threads' accesses by itself. */
static LLVMBasicBlockRef branch_on_row(const struct image *image, ir_ref x, ir_ref y, ir_ref enabled)
{
    if (!target->prefers_vector_accesses || image->lanes == 1)
        return NULL;
    uint64_t steps[EU_MAX_LANES];
    for (unsigned lane = 0; lane < image->lanes; lane++)
        steps[lane] = lane;
    ir_ref first = ir_lane(x, 0);
    /* image_store_row() cannot split a run between two columns. Rounding down makes the test fail for a row
     * that is not aligned to a run. */
    if (image->m->request->writes && is_tiled(image))
        first = ir_binary_imm(LLVMAnd, first, -(int)(run_bytes(image) / pixel_bytes(image)));
    ir_ref in_other_row = ir_compare(NE, y, ir_splat(ir_lane(y, 0), image->lanes));
    ir_ref expected_x = ir_add(ir_splat(first, image->lanes), ir_int_vector(32, steps, image->lanes));
    ir_ref not_adjacent = ir_or(ir_compare(NE, x, expected_x), in_other_row);
    LLVMBasicBlockRef row = ir_new_block(), not_a_row = ir_new_block();
    ir_branch(ir_any(enabled ? ir_or(not_adjacent, ir_not(enabled)) : not_adjacent), not_a_row, row);
    ir_enter(row);
    return not_a_row;
}

/* The x of the first lane, in bytes. */
static ir_ref first_byte(const struct image *image, ir_ref x)
{
    return ir_binary_imm(LLVMMul, ir_resize(ir_lane(x, 0), 64, false), pixel_bytes(image));
}

/* The address of the first lane's pixel. In a tiled image it also prefetches the columns that the thread
 * after the next will probably use, since a row jumps through memory in a way that the CPU's own prefetcher
 * does not follow. */
static ir_ref first_address(const struct image *image, ir_ref x, ir_ref y)
{
    ir_ref pointer =
        media_address(image->m, is_tiled(image), first_byte(image, x), ir_resize(ir_lane(y, 0), 64, false));
    if (!is_tiled(image))
        return pointer;
    unsigned bytes = image->lanes * pixel_bytes(image);
    for (unsigned byte = 0; byte < bytes; byte += TILE_COLUMN_BYTES)
        ir_prefetch(ir_at(pointer, row_offset(image, byte + 2 * MAX(bytes, TILE_COLUMN_BYTES))),
                    PREFETCH_TO_L1);
    return pointer;
}

static bool are_side_by_side(const struct image *image, value_ref x, value_ref y)
{
    if (!x->base || x->lanes != image->lanes || x->bits < 32 || y->lanes > 1 || y->is_float)
        return false;
    for (unsigned lane = 0; lane < x->lanes; lane++)
        if (x->offsets[lane] != lane)
            return false;
    return range_bits(x->range) <= 32 && range_bits(y->range) <= 32;
}

static bool assume_within(value_ref first, unsigned count, ir_ref size)
{
    value_ref end = int_add(first, value_constant(count), ALL_BITS);
    return checks_assume_ordered(value_constant(0), first) &&
           checks_assume_ordered(end, value_from_bits(size, true));
}

ir_ref image_assume_row(const struct image *image, value_ref x, value_ref y)
{
    enum { LINES_AHEAD = 8 };
    const struct message *m = image->m;
    if (!target->prefers_vector_accesses || !is_speculating() || is_tiled(image) ||
        !message_has_all_lanes(m) || !are_side_by_side(image, x, y))
        return NULL;
    value_ref first = checks_assume_no_overflow(value_wrap(x->base, 32, true));
    y = value_wrap(y, 32, true);
    if (!first || !assume_within(first, image->lanes, surface_field_of(m, width)) ||
        !assume_within(y, 1, surface_field_of(m, height)))
        return NULL;
    /* This test always holds. It gives neighbouring rows of lanes addresses at known distances. */
    ir_ref down = ir_mul(value_ir(y, 32, 1), surface_field_of(m, pitch_bytes));
    ir_ref offset = ir_add(down, ir_binary_imm(LLVMMul, value_ir(first, 32, 1), pixel_bytes(image)));
    struct checked_access access = checks_bound_access(m->request->binding, surface_field_of(m, size_bytes),
                                                       offset, UINT32_MAX, image->lanes * pixel_bytes(image));
    if (!checks_assume(access.fits))
        return NULL;
    ir_ref pointer = ir_offset(surface_base(m), access.distance);
    if (access.is_in_new_line && image->lanes * pixel_bytes(image) >= CACHE_LINE_BYTES / 2)
        ir_prefetch(ir_at(pointer, (uint64_t)LINES_AHEAD * CACHE_LINE_BYTES), PREFETCH_TO_L1);
    return pointer;
}

/* Loads the row run by run, then deinterleaves it into a vector for each dword of a pixel. `byte` is the
 * first pixel's x in bytes, which only a tiled image needs. */
static struct image_pixel load_row(const struct image *image, ir_ref first, ir_ref byte)
{
    unsigned size = element_bytes(image), per_run = MAX(run_bytes(image) / size, 1),
             count = pixel_dwords(image);
    LLVMTypeRef type = ir_int_type(8 * size, per_run);
    ir_ref runs[EU_MAX_LANES] = {NULL}, sources[EU_MAX_LANES];
    uint8_t lanes[EU_MAX_LANES];
    for (unsigned run = 0; run < image->lanes * count / per_run; run++) {
        ir_ref pointer = ir_at(first, row_offset(image, run * run_bytes(image)));
        runs[run] = is_tiled(image) ? ir_bitcast(media_load_tiled(pointer, byte, run_bytes(image)), type)
                                    : ir_load(type, pointer, 1);
    }
    struct image_pixel pixel = {0};
    for (unsigned dword = 0; dword < count; dword++) {
        for (unsigned lane = 0; lane < image->lanes; lane++) {
            sources[lane] = runs[(lane * count + dword) / per_run];
            lanes[lane] = (uint8_t)((lane * count + dword) % per_run);
        }
        pixel.dwords[dword] = ir_resize(ir_shuffle(sources, lanes, image->lanes), 32, false);
    }
    return pixel;
}

struct image_pixel image_load_row(const struct image *image, ir_ref first)
{
    return load_row(image, first, NULL);
}

static ir_ref element_of(const struct image *image, const struct image_pixel *pixel, unsigned dword)
{
    return ir_resize(pixel->dwords[dword], 8 * element_bytes(image), false);
}

/* The reverse: interleaves the pixels' elements, and stores them run by run. */
void image_store_row(const struct image *image, ir_ref first, const struct image_pixel *pixel)
{
    unsigned per_run = run_bytes(image) / element_bytes(image), count = pixel_dwords(image);
    ir_ref sources[4 * EU_MAX_LANES];
    uint8_t lanes[4 * EU_MAX_LANES];
    for (unsigned i = 0; i < image->lanes * count; i++) {
        sources[i] = i < count ? element_of(image, pixel, i) : sources[i - count];
        lanes[i] = (uint8_t)(i / count);
    }
    for (unsigned i = 0; i < image->lanes * count; i += per_run)
        ir_store(ir_shuffle(sources + i, lanes + i, per_run),
                 ir_at(first, row_offset(image, i * element_bytes(image))), 1);
}

/* Gathers take dwords, so a smaller pixel is shifted down from the aligned dword that holds it. Its
 * neighbours stay in the upper bits. */
static struct image_pixel gather(const struct image *image, ir_ref x, ir_ref y)
{
    ir_ref offsets = offsets_of(image, x, y);
    struct image_pixel pixel = {0};
    bool is_small = pixel_bytes(image) < 4;
    for (unsigned dword = 0; dword < pixel_dwords(image); dword++) {
        ir_ref at =
            is_small ? ir_binary_imm(LLVMAnd, offsets, -4) : ir_binary_imm(LLVMAdd, offsets, 4 * dword);
        pixel.dwords[dword] = target->gather(32, addresses_of(image, at), NULL, 4);
    }
    if (is_small) {
        ir_ref first_bit = ir_binary_imm(LLVMMul, ir_binary_imm(LLVMAnd, offsets, 3), 8);
        pixel.dwords[0] = ir_binary(LLVMLShr, pixel.dwords[0], first_bit);
    }
    return pixel;
}

struct image_pixel image_load(const struct image *image, ir_ref x, ir_ref y, bool may_be_a_row)
{
    LLVMBasicBlockRef not_a_row = may_be_a_row ? branch_on_row(image, x, y, NULL) : NULL;
    if (!not_a_row)
        return gather(image, x, y);

    ir_ref first = first_address(image, x, y);
    struct image_pixel adjacent = load_row(image, first, first_byte(image, x));
    LLVMBasicBlockRef row = ir_current_block(), join = ir_new_block();
    ir_jump(join);
    ir_enter(not_a_row);
    struct image_pixel pixel = gather(image, x, y);
    ir_jump(join);
    ir_enter(join);
    for (unsigned dword = 0; dword < pixel_dwords(image); dword++) {
        ir_ref phi = ir_phi(LLVMTypeOf(x));
        ir_phi_add(phi, adjacent.dwords[dword], row);
        ir_phi_add(phi, pixel.dwords[dword], not_a_row);
        pixel.dwords[dword] = phi;
    }
    return pixel;
}

void image_store(const struct image *image, ir_ref x, ir_ref y, const struct image_pixel *pixel,
                 ir_ref enabled)
{
    LLVMBasicBlockRef not_a_row = branch_on_row(image, x, y, enabled),
                      join = not_a_row ? ir_new_block() : NULL;
    if (not_a_row) {
        image_store_row(image, first_address(image, x, y), pixel);
        ir_jump(join);
        ir_enter(not_a_row);
    }
    ir_ref offsets = offsets_of(image, x, y);
    for (unsigned dword = 0; dword < pixel_dwords(image); dword++)
        target->scatter(element_of(image, pixel, dword),
                        addresses_of(image, ir_binary_imm(LLVMAdd, offsets, 4 * dword)), enabled,
                        element_bytes(image));
    if (not_a_row) {
        ir_jump(join);
        ir_enter(join);
    }
}

void image_reply(const struct image *image, unsigned byte, ir_ref channel, bool may_be_nan)
{
    bool is_float = LLVMTypeOf(channel) == ir_float_type(32, image->lanes);
    struct region region = reply_region(image->m, byte, image->lanes, 4);
    registers_write(image->m->t, &region,
                    is_float ? value_from_float(channel, may_be_nan ? NAN_FINAL : NAN_NEVER)
                             : value_from_bits(channel, false),
                    message_enable(image->m));
}
