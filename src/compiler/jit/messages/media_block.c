/* The part of media block messages that all targets share: deciding whether the block and its surface are
 * simple enough for inline code, and finding a byte in a linear or Y-tiled surface. The target moves the
 * data. */
#include "compiler/jit/messages/media_block.h"
#include "compiler/jit/target/target.h"

static bool decode_shape(const struct message *m, const struct unit_surface *surface,
                         struct media_block *shape)
{
    value_ref size = message_header(m, 2);
    uint32_t header[8] = {[2] = (uint32_t)size->range.low};
    struct unit_message message = {.descriptor = m->site.descriptor, .payload = (const uint8_t *)header};
    struct unit_access access = {NULL, m->request, &message, &(struct unit_fault){0}};
    return value_is_constant(size) && media_block_decode(&access, surface, shape);
}

ir_ref media_address(const struct message *m, bool is_tiled, ir_ref x, ir_ref y)
{
    ir_ref pitch = ir_resize(surface_field_of(m, pitch_bytes), 64, false), base = surface_base(m);
    if (!is_tiled)
        return ir_offset(base, ir_add(ir_mul(y, pitch), x));
    ir_ref down = ir_add(ir_mul(ir_binary_imm(LLVMAnd, y, -TILE_ROWS), pitch),
                         ir_binary_imm(LLVMMul, ir_binary_imm(LLVMAnd, y, TILE_ROWS - 1), TILE_COLUMN_BYTES));
    ir_ref across = ir_add(ir_binary_imm(LLVMMul, ir_binary_imm(LLVMAnd, x, -TILE_COLUMN_BYTES), TILE_ROWS),
                           ir_binary_imm(LLVMAnd, x, TILE_COLUMN_BYTES - 1));
    return ir_offset(ir_offset(base, across), down);
}

/* A piece that runs past its column continues in the next, which a second load lines up with the first. */
ir_ref media_load_tiled(ir_ref pointer, ir_ref x, unsigned bytes)
{
    LLVMTypeRef type = ir_int_type(8, bytes);
    uint64_t indexes[TILE_COLUMN_BYTES];
    for (unsigned i = 0; i < bytes; i++)
        indexes[i] = i;
    ir_ref room = ir_sub(ir_i64(TILE_COLUMN_BYTES), ir_binary_imm(LLVMAnd, x, TILE_COLUMN_BYTES - 1));
    ir_ref onward = ir_select(ir_compare_imm(LLVMIntULT, room, bytes),
                              ir_i64((TILE_ROWS - 1) * TILE_COLUMN_BYTES), ir_i64(0));
    ir_ref in_first =
        ir_compare(SLT, ir_int_vector(8, indexes, bytes), ir_splat(ir_resize(room, 8, false), bytes));
    ir_ref first = ir_load(type, pointer, 1);
    return ir_select(in_first, first, ir_load(type, ir_offset(pointer, onward), 1));
}

bool lower_media_block(const struct message *m)
{
    const struct unit_surface *surface = message_surface(m);
    bool has_simple_layout = surface->kind == UNIT_SURFACE_2D && surface->tiling != GEN_TILING_X &&
                             !surface->x_bytes && !surface->y;
    struct media_block shape = {0};
    if (!has_simple_layout || (m->request->writes && !surface->writable) || !decode_shape(m, surface, &shape))
        return false;
    return target->lower_media_block(m, &shape);
}
