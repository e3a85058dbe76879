/* The part of media block messages that all targets share: deciding whether the block and its surface are
 * simple enough for inline code, and finding a byte in a linear or Y-tiled surface. The target moves the
 * data. */
#include "compiler/jit/messages/media_block.h"
#include "compiler/jit/target/target.h"

/* The block's width and height are in dword 2 of the header. If that is a constant, the units' own decoder is
 * run on a header that has nothing else. Returns false if it is not, or the size is invalid. */
static bool decode_shape(const struct message *m, const struct unit_surface *surface,
                         struct media_block *shape)
{
    value_ref size = message_header(m, 2);
    uint32_t header[8] = {[2] = (uint32_t)size->range.low};
    struct unit_message message = {.payload = (const uint8_t *)header};
    struct unit_access access = {
        .bindings = NULL, .request = m->request, .message = &message, .fault = &(struct unit_fault){0}};
    return value_is_constant(size) && media_block_decode(&access, surface, shape);
}

ir_ref media_address(const struct message *m, bool is_tiled, ir_ref x, ir_ref y)
{
    ir_ref pitch = ir_splat(ir_resize(surface_field_of(m, pitch_bytes), 64, false), ir_lanes(y));
    ir_ref base = surface_base(m);
    if (!is_tiled)
        return ir_offset(base, ir_add(ir_mul(y, pitch), x));
    ir_ref down = ir_add(ir_mul(ir_binary_imm(LLVMAnd, y, -TILE_ROWS), pitch),
                         ir_binary_imm(LLVMMul, ir_binary_imm(LLVMAnd, y, TILE_ROWS - 1), TILE_COLUMN_BYTES));
    ir_ref across = ir_add(ir_binary_imm(LLVMMul, ir_binary_imm(LLVMAnd, x, -TILE_COLUMN_BYTES), TILE_ROWS),
                           ir_binary_imm(LLVMAnd, x, TILE_COLUMN_BYTES - 1));
    return ir_offset(ir_offset(base, across), down);
}

/* The same row of the next column starts 32 * 16 bytes after this one's. A second load, 31 * 16 bytes after
 * the first, therefore has the remaining bytes in just the lanes where they belong, and a select joins the
 * two. If all fit in the first column, the second load repeats the first, and so stays in the surface. */
ir_ref media_load_tiled(ir_ref pointer, ir_ref x, unsigned bytes)
{
    LLVMTypeRef type = ir_int_type(8, bytes);
    uint64_t indexes[TILE_COLUMN_BYTES];
    for (unsigned i = 0; i < bytes; i++)
        indexes[i] = i;
    ir_ref left_in_column =
        ir_sub(ir_i64(TILE_COLUMN_BYTES), ir_binary_imm(LLVMAnd, x, TILE_COLUMN_BYTES - 1));
    ir_ref to_next_column = ir_select(ir_compare_imm(LLVMIntULT, left_in_column, bytes),
                                      ir_i64((TILE_ROWS - 1) * TILE_COLUMN_BYTES), ir_i64(0));
    ir_ref is_in_first_column = ir_compare(SLT, ir_int_vector(8, indexes, bytes),
                                           ir_splat(ir_resize(left_in_column, 8, false), bytes));
    ir_ref first = ir_load(type, pointer, 1);
    return ir_select(is_in_first_column, first, ir_load(type, ir_offset(pointer, to_next_column), 1));
}

bool lower_media_block(const struct message *m)
{
    const struct unit_surface *surface = message_surface(m);
    bool has_simple_layout = surface->kind == UNIT_SURFACE_2D && surface->tiling != GEN_TILING_X &&
                             !surface->x_bytes && !surface->y;
    struct media_block shape = {0};
    if (!has_simple_layout || (m->request->writes && !surface->writable) || !decode_shape(m, surface, &shape))
        return false;
    /* The units report the fault. */
    translation_guard(m->t, JIT_GUARD_BLOCKS, m->request->binding);
    return !surface->refuses_blocks && target->lower_media_block(m, &shape);
}
