/* Media block messages on a CPU. A block that lies inside a linear or Y-tiled surface is cut into pieces,
 * each of which is one vector load or store. A block that crosses an edge goes to the units, which replicate
 * the edge pixels. */
#include "compiler/jit/messages/media_block.h"
#include "compiler/jit/target/cpu/cpu.h"
#include "compiler/jit/values/speculation.h"
#include <string.h>

enum { MAX_PIECES = 256, TILE_BYTES = 4096 };

/* A bit for each surface that a media block has read so far in this pass. */
static uint64_t surfaces_read[UNIT_BINDING_COUNT / 64];

/* A bit for each width that a block has had, in any pass. Bit 0 stands for all others, and for a tiled
 * surface. */
static uint64_t widths;

/* A media block at its position in the surface, cut into pieces. `positions` has each piece's place within
 * the block. */
struct placed_block {
    const struct message *m;
    struct media_block shape;
    bool is_tiled;
    ir_ref x, y; /* qwords; y counts rows of the frame, even for a field */
    struct piece pieces[MAX_PIECES];
    struct {
        unsigned row, byte;
    } positions[MAX_PIECES];
    unsigned count;
};

static unsigned piece_bytes(const struct piece *piece)
{
    return piece->lanes * piece->size;
}

/* Cuts each row into pieces whose sizes are powers of two. A read leaves out the pieces that are dead. */
static void cut_pieces(struct placed_block *block)
{
    const struct media_block *shape = &block->shape;
    bool writes = block->m->request->writes;
    unsigned largest = block->is_tiled ? TILE_COLUMN_BYTES : EU_REG_BYTES;
    for (unsigned row = 0; row < shape->rows; row++)
        for (unsigned byte = 0, bytes = largest; byte < shape->width_bytes; byte += bytes) {
            while (byte + bytes > shape->width_bytes)
                bytes /= 2;
            unsigned size = writes ? MIN(bytes, 4) : 1;
            struct piece piece = {.byte = shape->first_byte + row * shape->row_step + byte,
                                  .lanes = bytes / size,
                                  .size = size};
            if (writes || message_piece_is_live(block->m, &piece)) {
                block->positions[block->count].row = row;
                block->positions[block->count].byte = byte;
                block->pieces[block->count++] = piece;
            }
        }
}

static ir_ref wide_field(ir_ref field)
{
    return ir_resize(field, 64, false);
}

static ir_ref row_of(const struct placed_block *block, unsigned row)
{
    return ir_binary_imm(LLVMAdd, block->y, row << block->shape.is_field);
}

/* The condition for the fast path. x and y were zero-extended, so a negative one is huge and fails too. */
static ir_ref is_inside(const struct placed_block *block)
{
    const struct message *m = block->m;
    ir_ref across = ir_compare(ULE, ir_binary_imm(LLVMAdd, block->x, block->shape.width_bytes),
                               wide_field(surface_field_of(m, row_bytes)));
    ir_ref inside = ir_and(across, ir_compare(ULT, row_of(block, block->shape.rows - 1),
                                              wide_field(surface_field_of(m, height))));
    if (!m->request->writes)
        return inside;
    /* A write must be dword-aligned, or the units report a fault. In a tiled surface, no piece may straddle
     * two columns either. */
    unsigned alignment = block->is_tiled ? MAX(piece_bytes(&block->pieces[0]), 4) : 4;
    return ir_and(inside, ir_compare_imm(LLVMIntEQ, ir_binary_imm(LLVMAnd, block->x, alignment - 1), 0));
}

static ir_ref tiled_address(const struct placed_block *block, unsigned row, unsigned byte)
{
    /* If y is a multiple of this many rows, they lie in one tile, at constant distances from the first. */
    unsigned together = MIN(ir_known_alignment(block->y), TILE_ROWS), down = row << block->shape.is_field;
    ir_ref first = media_address(block->m, true, ir_binary_imm(LLVMAdd, block->x, byte),
                                 ir_binary_imm(LLVMAdd, block->y, down - down % together));
    return ir_at(first, (uint64_t)(down % together) * TILE_COLUMN_BYTES);
}

/* Steps down a few rows at a time. A separate multiple of the pitch for every row would be hoisted out of the
 * loop over threads, and need more registers than there are. */
static ir_ref linear_address(const struct placed_block *block, unsigned row, unsigned byte)
{
    enum { STEP_ROWS = 4 };
    ir_ref pitch = wide_field(surface_field_of(block->m, pitch_bytes)),
           pointer = media_address(block->m, false, block->x, block->y);
    for (unsigned step; (step = MIN(row, STEP_ROWS)); row -= step)
        pointer = ir_offset(pointer, ir_binary_imm(LLVMMul, pitch, step << block->shape.is_field));
    return ir_at(pointer, byte);
}

static void move_pieces(struct placed_block *block)
{
    unsigned alignment = ir_known_alignment(block->x);
    for (unsigned i = 0; i < block->count; i++) {
        struct piece *piece = &block->pieces[i];
        unsigned byte = block->positions[i].byte;
        ir_ref pointer =
            (block->is_tiled ? tiled_address : linear_address)(block, block->positions[i].row, byte);
        if (block->m->request->writes)
            ir_store(piece->value, pointer, 1);
        else if (block->is_tiled && alignment < piece->lanes)
            piece->value = media_load_tiled(pointer, ir_binary_imm(LLVMAdd, block->x, byte), piece->lanes);
        else
            piece->value = ir_load(ir_int_type(8, piece->lanes), pointer, 1);
    }
}

/* Notes a read of the surface. Returns true for a write to a surface that has been read: such a kernel
 * probably works in place, so the read has already prefetched those rows. */
static bool was_read(const struct placed_block *block)
{
    const struct message *m = block->m;
    uint64_t *read = &surfaces_read[m->request->binding / 64], bit = 1ull << m->request->binding % 64;
    bool was = m->request->writes && *read & bit;
    *read |= m->request->writes ? 0 : bit;
    return was;
}

/* Consecutive threads move along a band of blocks. Each of its rows is a separate stream of addresses, and
 * they are more than a hardware prefetcher follows. So each thread prefetches its share of the next band: as
 * many bytes as its own block has, taken in address order. */
static void prefetch_next_band(const struct placed_block *block)
{
    unsigned rows = block->shape.rows << block->shape.is_field;
    ir_ref share = media_address(block->m, false, ir_binary_imm(LLVMMul, block->x, rows),
                                 ir_binary_imm(LLVMAdd, block->y, rows));
    for (unsigned byte = 0; byte < rows * block->shape.width_bytes; byte += CACHE_LINE_BYTES)
        ir_prefetch(ir_at(share, byte), PREFETCH_TO_L2);
}

/* A thread that loops has rows of its own, which the next threads take further to the right. */
static void prefetch_to_the_right(const struct placed_block *block)
{
    enum { LINES_AHEAD = 2 };
    for (unsigned row = 0; row < block->shape.rows; row++)
        ir_prefetch(linear_address(block, row, LINES_AHEAD * CACHE_LINE_BYTES), PREFETCH_TO_L2);
}

/* Prefetches the same block of the tile to the right. In a Y tile, a cache line holds four rows of a
 * column. */
static void prefetch_next_tile(const struct placed_block *block)
{
    for (unsigned i = 0; i < block->count; i++) {
        unsigned row = block->positions[i].row, byte = block->positions[i].byte;
        if ((row << block->shape.is_field) % (CACHE_LINE_BYTES / TILE_COLUMN_BYTES) == 0 &&
            byte % TILE_COLUMN_BYTES == 0)
            ir_prefetch(ir_at(tiled_address(block, row, byte), TILE_BYTES), PREFETCH_TO_L1);
    }
}

static void read_data(struct placed_block *block)
{
    const struct message *m = block->m;
    for (unsigned i = 0; i < block->count; i++) {
        struct piece *piece = &block->pieces[i];
        struct region data =
            message_region(m, m->request->data_reg * EU_REG_BYTES + piece->byte, piece->lanes, piece->size);
        piece->value = value_ir(registers_read(m->t, &data, false), 8 * piece->size, piece->lanes);
    }
}

void cpu_forget_media_reads(void)
{
    memset(surfaces_read, 0, sizeof surfaces_read);
}

unsigned cpu_short_row_bytes(void)
{
    for (unsigned bytes = 8; bytes < CACHE_LINE_BYTES; bytes *= 2)
        if (widths == 1ull << bytes)
            return bytes;
    return 0;
}

bool cpu_lower_media_block(const struct message *m, const struct media_block *shape)
{
    struct placed_block block = {
        .m = m, .shape = *shape, .is_tiled = message_surface(m)->tiling == GEN_TILING_Y};
    bool writes = m->request->writes;
    block.x = value_ir(message_header(m, 0), 64, 1);
    block.y = value_ir(message_header(m, 1), 64, 1);
    if (block.shape.is_field)
        block.y = ir_binary_imm(LLVMAdd, ir_binary_imm(LLVMMul, block.y, 2), block.shape.bottom_field);
    cut_pieces(&block);
    if (writes)
        read_data(&block);
    widths |= 1ull << (block.is_tiled || shape->width_bytes >= CACHE_LINE_BYTES ? 0 : shape->width_bytes);
    ir_ref inside = is_inside(&block);
    LLVMBasicBlockRef slow_path =
        message_has_all_lanes(m) && speculate(inside) ? NULL : message_expect(m, inside);

    if (!block.is_tiled && m->t->cfg.blocks[m->t->block].is_in_loop)
        prefetch_to_the_right(&block);
    else if (block.shape.rows >= 4 && !was_read(&block))
        (block.is_tiled ? prefetch_next_tile : prefetch_next_band)(&block);
    move_pieces(&block);
    message_finish(m, slow_path, block.pieces, writes ? 0 : block.count);
    return true;
}
