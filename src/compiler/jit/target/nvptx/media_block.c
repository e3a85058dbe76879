/* Media block messages on an NVIDIA GPU. Unlike on a CPU, blocks that cross the surface's edge have inline
 * code too: a launch lasts as long as its slowest thread, and a call to the units is very slow. A read
 * replicates the edge pixels, and a write drops what lies outside, as in vgpu/units/media_block.c.
 *
 * PTX allows only naturally aligned accesses (PTX ISA, "Addresses as Operands"), so each row is handled as a
 * list of aligned dwords. */
#include "compiler/jit/messages/media_block.h"
#include "compiler/jit/target/nvptx/accesses.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/values/integer.h"

enum { MAX_ROWS = 64, MAX_DWORDS = 64 / 4, WIDEST_ACCESS = 16 };

struct placed_block {
    const struct message *m;
    const struct unit_surface *surface;
    struct media_block shape;
    ir_ref x, y; /* signed, of 64 bits */
    ir_ref row_bytes, height;
    unsigned alignment; /* a power of two that is known to divide x */
    unsigned dwords;    /* in each row */
};

typedef ir_ref block_dwords[MAX_ROWS][MAX_DWORDS];

static ir_ref clamp(ir_ref number, ir_ref highest)
{
    return ir_intrinsic("smin", ir_intrinsic("smax", number, ir_int_like(number, 0)), highest);
}

static ir_ref frame_row(const struct placed_block *block, unsigned row)
{
    return ir_binary_imm(LLVMAdd, block->y, row << block->shape.is_field);
}

/* The row that a read uses, clamped to the surface. Where the surface's boundary mode says so, it stays in
 * the same field. */
static ir_ref nearest_row(const struct placed_block *block, unsigned row)
{
    ir_ref y = frame_row(block, row), last = ir_binary_imm(LLVMSub, block->height, 1);
    if (media_keeps_field(block->surface, &block->shape)) {
        ir_ref below =
            ir_select(ir_compare(SGT, y, last), ir_sub(last, ir_binary_imm(LLVMAnd, ir_sub(y, last), 1)), y);
        y = ir_select(ir_compare_imm(LLVMIntSLT, y, 0), ir_binary_imm(LLVMAnd, y, 1), below);
    }
    return clamp(y, last);
}

static ir_ref address_at(const struct placed_block *block, ir_ref x, ir_ref y)
{
    return media_address(block->m, block->surface->tiling == GEN_TILING_Y, x, y);
}

/* Whether the block is within the left and right edges. */
static ir_ref lies_across(const struct placed_block *block)
{
    return ir_and(
        ir_compare_imm(LLVMIntSGE, block->x, 0),
        ir_compare(SLE, ir_binary_imm(LLVMAdd, block->x, 4 * (wide_int)block->dwords), block->row_bytes));
}

/* The address and alignment of a dword of a block that lies inside. The dwords of one aligned unit are given
 * a common base, so that LLVM merges them into one vector access. */
static ir_ref address_inside(const struct placed_block *block, unsigned dword, ir_ref y, unsigned *alignment)
{
    unsigned within = 4 * dword % block->alignment, known = within | block->alignment;
    *alignment = known & -known;
    return ir_at(address_at(block, ir_binary_imm(LLVMAdd, block->x, 4 * dword - within), y), within);
}

/* A selector for PTX's `prmt`, with a nibble for each byte of the result. It makes the dword beyond an edge
 * from the bytes of the row's first or last dword. */
static uint32_t edge_selector(const struct unit_surface *surface, bool is_left)
{
    uint32_t selector = 0;
    for (int64_t byte = 0; byte < 4; byte++)
        selector |= media_nearest_column(surface, is_left ? byte - 4 : surface->row_bytes + byte) % 4
                    << 4 * byte;
    return selector;
}

/* Reads a block at any position, without branches. It loads the aligned dwords at clamped coordinates, and
 * replicates the edge with `prmt`, for which 0x3210 is the identity. If x may be unaligned, it loads one
 * dword more and funnel-shifts each pair. */
static void read_anywhere(const struct placed_block *block, block_dwords dwords)
{
    bool is_aligned = block->alignment >= 4;
    ir_ref shift = ir_resize(ir_binary_imm(LLVMMul, block->x, 8), 32, false), before[MAX_ROWS] = {NULL};
    unsigned loaded_dwords = is_aligned ? block->dwords : block->dwords + 1;
    for (unsigned i = 0; i < loaded_dwords; i++) {
        ir_ref x = ir_binary_imm(LLVMAdd, ir_binary_imm(LLVMAnd, block->x, -4), 4 * (wide_int)i),
               column = clamp(x, ir_binary_imm(LLVMSub, block->row_bytes, 4));
        ir_ref beyond = ir_select(ir_compare_imm(LLVMIntSLT, x, 0),
                                  ir_int_like(shift, edge_selector(block->surface, true)),
                                  ir_int_like(shift, edge_selector(block->surface, false)));
        ir_ref selector = ir_select(ir_compare(EQ, x, column), ir_int_like(shift, 0x3210), beyond);
        for (unsigned row = 0; row < block->shape.rows; row++) {
            ir_ref pointers = address_at(block, column, nearest_row(block, row));
            ir_ref loaded = nvptx_pick_bytes(nvptx_load(32, pointers, NULL, 4), selector);
            if (is_aligned)
                dwords[row][i] = loaded;
            else if (i)
                dwords[row][i - 1] = nvptx_funnel_shift(before[row], loaded, shift);
            before[row] = loaded;
        }
    }
}

/* If x is aligned to more than a dword, a block inside the surface can use vector loads, which is worth a
 * branch. */
static void read_block(const struct placed_block *block, block_dwords dwords)
{
    if (block->alignment <= 4) {
        read_anywhere(block, dwords);
        return;
    }
    LLVMBasicBlockRef edge = ir_new_block(), both = ir_new_block();
    ir_expect(lies_across(block), edge);
    LLVMBasicBlockRef inside = ir_current_block();
    ir_enter(edge);
    read_anywhere(block, dwords);
    for (unsigned row = 0; row < block->shape.rows; row++)
        for (unsigned i = 0, alignment; i < block->dwords; i++) {
            ir_enter(inside);
            ir_ref pointer = address_inside(block, i, nearest_row(block, row), &alignment);
            ir_ref loaded = ir_load(ir_i32_type(), pointer, alignment);
            ir_enter(both);
            ir_ref phi = ir_phi(ir_i32_type());
            ir_phi_add(phi, loaded, inside);
            ir_phi_add(phi, dwords[row][i], edge);
            dwords[row][i] = phi;
        }
    ir_enter(inside);
    ir_jump(both);
    ir_enter(edge);
    ir_jump(both);
    ir_enter(both);
}

static void lower_read(const struct placed_block *block)
{
    static block_dwords dwords;
    const struct media_block *shape = &block->shape;
    read_block(block, dwords);
    for (unsigned row = 0; row < shape->rows; row++)
        for (unsigned byte = 0; byte < shape->width_bytes; byte += 4) {
            struct region region = reply_region(block->m, shape->first_byte + row * shape->row_step + byte, 1,
                                                MIN(shape->width_bytes - byte, 4));
            registers_write(block->m->t, &region, value_from_bits(dwords[row][byte / 4], false),
                            (struct enable){value_constant(1)});
        }
}

static void store_if_inside(const struct placed_block *block, ir_ref dword, ir_ref x, ir_ref y)
{
    ir_ref is_inside = ir_and(ir_compare(ULT, x, block->row_bytes), ir_compare(ULT, y, block->height));
    nvptx_store(dword, address_at(block, x, y), is_inside, 4);
}

static void lower_write(const struct placed_block *block)
{
    static block_dwords dwords;
    const struct message *m = block->m;
    const struct media_block *shape = &block->shape;
    for (unsigned row = 0; row < shape->rows; row++)
        for (unsigned i = 0; i < block->dwords; i++) {
            struct region region =
                message_region(m, m->request->data_reg * EU_REG_BYTES + row * shape->row_step + 4 * i, 1, 4);
            dwords[row][i] = value_ir(registers_read(m->t, &region, false), 32, 1);
        }

    LLVMBasicBlockRef edge = ir_new_block(), both = ir_new_block();
    ir_ref lies_down = ir_and(ir_compare_imm(LLVMIntSGE, block->y, 0),
                              ir_compare(SLT, frame_row(block, shape->rows - 1), block->height));
    ir_expect(ir_and(lies_across(block), lies_down), edge);
    for (unsigned row = 0; row < shape->rows; row++)
        for (unsigned i = 0, alignment; i < block->dwords; i++) {
            ir_ref pointer = address_inside(block, i, frame_row(block, row), &alignment);
            ir_store(dwords[row][i], pointer, alignment);
        }
    ir_jump(both);
    ir_enter(edge);
    for (unsigned row = 0; row < shape->rows; row++)
        for (unsigned i = 0; i < block->dwords; i++)
            store_if_inside(block, dwords[row][i], ir_binary_imm(LLVMAdd, block->x, 4 * (wide_int)i),
                            frame_row(block, row));
    ir_jump(both);
    ir_enter(both);
}

/* Under a lane split each dword is a lane. This makes a block of one dword, whose position is a vector, for
 * `region->lanes` dwords from number `first` on. The region gets their bytes in the payload or the reply. */
static struct placed_block spread(const struct placed_block *block, unsigned first, struct region *region)
{
    const struct message *m = block->m;
    uint64_t across[EU_MAX_LANES], down[EU_MAX_LANES];
    unsigned lanes = region->lanes;
    for (unsigned lane = 0; lane < lanes; lane++) {
        unsigned row = (first + lane) / block->dwords, column = (first + lane) % block->dwords * 4;
        unsigned byte = row * block->shape.row_step + column;
        across[lane] = column;
        down[lane] = row << block->shape.is_field;
        region->at[lane] = m->request->writes
                               ? message_region(m, m->request->data_reg * EU_REG_BYTES + byte, 1, 4).at[0]
                               : reply_region(m, block->shape.first_byte + byte, 1, 4).at[0];
    }
    struct placed_block each = *block;
    each.shape.rows = each.dwords = 1;
    each.x = ir_add(ir_splat(block->x, lanes), ir_int_vector(64, across, lanes));
    each.y = ir_add(ir_splat(block->y, lanes), ir_int_vector(64, down, lanes));
    each.row_bytes = ir_splat(block->row_bytes, lanes);
    each.height = ir_splat(block->height, lanes);
    return each;
}

static void lower_split(const struct placed_block *block)
{
    static block_dwords dwords;
    struct translation *t = block->m->t;
    struct region region = {.lanes = EU_MAX_LANES, .size = 4};
    for (unsigned done = 0, count = block->dwords * block->shape.rows; done < count; done += region.lanes) {
        while (done + region.lanes > count)
            region.lanes /= 2;
        struct placed_block each = spread(block, done, &region);
        if (block->m->request->writes) {
            translation_note_cross_lane(t);
            store_if_inside(&each, value_ir(registers_read(t, &region, false), 32, 1), each.x, each.y);
        } else {
            read_anywhere(&each, dwords);
            registers_write(t, &region, value_from_bits(dwords[0][0], false),
                            (struct enable){value_constant(1)});
        }
    }
}

bool nvptx_lower_media_block(const struct message *m, const struct media_block *shape)
{
    struct placed_block block = {.m = m,
                                 .surface = message_surface(m),
                                 .shape = *shape,
                                 .dwords = DIV_ROUND_UP(shape->width_bytes, 4)};
    block.x = value_ir(value_wrap(message_header(m, 0), 32, true), 64, 1);
    block.y = value_ir(value_wrap(message_header(m, 1), 32, true), 64, 1);
    block.alignment = MIN(ir_known_alignment(block.x), WIDEST_ACCESS);
    if (!m->request->writes)
        translation_guard(m->t, JIT_GUARD_FORMAT, m->request->binding);
    bool suits = m->request->writes ? shape->width_bytes % 4 == 0 : block.surface->layout.pixel_bytes <= 4;
    if (!suits || !message_has_all_lanes(m) || message_alignment(m) < WIDEST_ACCESS ||
        block.surface->row_bytes % 4)
        return false;

    /* A write must be dword-aligned. Past this test, it is. */
    if (m->request->writes && block.alignment < 4) {
        nvptx_fault_lanes(m, bool_from(ir_compare_imm(LLVMIntNE, ir_binary_imm(LLVMAnd, block.x, 3), 0)),
                          block.x, UNIT_FAULT_UNALIGNED);
        block.alignment = 4;
    }
    if (shape->is_field)
        block.y = ir_binary_imm(LLVMAdd, ir_binary_imm(LLVMMul, block.y, 2), shape->bottom_field);
    block.row_bytes = ir_resize(surface_field_of(m, row_bytes), 64, false);
    block.height = ir_resize(surface_field_of(m, height), 64, false);
    if (ir.lane_split > 1 && shape->width_bytes % 4 == 0)
        lower_split(&block);
    else if (m->request->writes)
        lower_write(&block);
    else
        lower_read(&block);
    return true;
}
