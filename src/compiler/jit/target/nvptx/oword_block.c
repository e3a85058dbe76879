/* OWord block messages on an NVIDIA GPU. A read never falls back on the units: all threads of a kernel may
 * read past the end of one small table, and the call is very slow. Each dword tests its own bounds instead,
 * and reads 0 outside. Under a lane split, each dword is a lane. Without one, a write takes the shared path
 * of messages/oword_block.h. */
#include "compiler/jit/messages/oword_block.h"
#include "compiler/jit/target/nvptx/accesses.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"
#include "compiler/jit/target/nvptx/stateless.h"

static void read_dwords(const struct message *m, const struct bounds *bounds, ir_ref distance,
                        struct piece *pieces, unsigned count)
{
    const struct unit_request *r = m->request;
    unsigned alignment = MIN(MIN(r->alignment, message_alignment(m)), 4);
    for (unsigned i = 0; i < count; i++) {
        ir_ref dwords[EU_REG_BYTES / 4] = {NULL};
        for (unsigned lane = 0; lane < pieces[i].lanes; lane++) {
            unsigned skipped = pieces[i].byte - r->block_offset + 4 * lane;
            ir_ref pointer = ir_at(ir_offset(bounds->memory, distance), skipped),
                   is_inside = bounds_contain(bounds, distance, skipped + 4);
            dwords[lane] = nvptx_load(32, pointer, is_inside, alignment);
        }
        pieces[i].value = ir_vector(dwords, pieces[i].lanes);
    }
    message_finish(m, NULL, pieces, count);
}

/* As unit_block_dwords(), for `count` dwords from number `first` on. Spills in a branch are written so. */
static ir_ref dwords_enabled(const struct message *m, unsigned first, unsigned count)
{
    unsigned lanes = MIN(m->t->inst->lanes, 16);
    ir_ref mask = value_ir(m->mask, 32, 1);
    if (!m->request->masked)
        return ir_splat(ir_compare_imm(LLVMIntNE, mask, 0), count);
    uint64_t bits[EU_MAX_LANES];
    for (unsigned i = 0; i < count; i++)
        bits[i] = 1u << (first + i) % lanes;
    return ir_compare_imm(LLVMIntNE, ir_and(ir_splat(mask, count), ir_int_vector(32, bits, count)), 0);
}

/* Moves some pieces as one vector. `start` points to a stateless block. */
static void move_lanes(const struct message *m, const struct oword_block *block, ir_ref start,
                       struct piece *pieces, unsigned count)
{
    const struct unit_request *r = m->request;
    unsigned alignment = MIN(MIN(r->alignment, message_alignment(m)), 4), lanes = count * pieces->lanes;
    uint64_t skipped[EU_MAX_LANES] = {0};
    ir_ref sources[EU_MAX_LANES];
    uint8_t source_lanes[EU_MAX_LANES];
    for (unsigned lane = 0; lane < lanes; lane++) {
        const struct piece *piece = &pieces[lane / pieces->lanes];
        sources[lane] = piece->value;
        source_lanes[lane] = (uint8_t)(lane % pieces->lanes);
        skipped[lane] = piece->byte - r->block_offset + 4u * source_lanes[lane];
    }
    ir_ref steps = ir_int_vector(64, skipped, lanes),
           distances = ir_add(ir_splat(block->distance, lanes), steps);
    ir_ref pointers = start ? ir_offset(start, steps) : ir_offset(block->bounds.memory, distances);
    ir_ref inside = start ? NULL : bounds_contain(&block->bounds, distances, 4);
    if (!message_has_all_lanes(m)) {
        ir_ref enabled = dwords_enabled(m, (unsigned)skipped[0] / 4, lanes);
        inside = inside ? ir_and(inside, enabled) : enabled;
    }
    if (r->writes) {
        nvptx_store(ir_shuffle(sources, source_lanes, lanes), pointers, inside, alignment);
        return;
    }
    ir_ref loaded = nvptx_load(32, pointers, inside, alignment);
    for (unsigned i = 0; i < count; i++)
        pieces[i].value = ir_slice(loaded, i * pieces->lanes, pieces->lanes);
}

static void move_split(const struct message *m, struct oword_block *block)
{
    const struct unit_request *r = m->request;
    if (r->writes)
        translation_note_cross_lane(m->t);
    ir_ref is_sent = ir_compare_imm(LLVMIntNE, value_ir(m->mask, 32, 1), 0);
    ir_ref start = block->bounds.bias ? stateless_locate(m, block->distance, is_sent, r->block_bytes) : NULL;
    for (unsigned i = 0, count; i < block->count; i += count) {
        count = ir.lane_split > block->pieces[i].lanes && i + 1 < block->count ? 2 : 1;
        move_lanes(m, block, start, &block->pieces[i], count);
    }
    message_finish(m, NULL, block->pieces, r->writes ? 0 : block->count);
}

bool nvptx_lower_oword_block(const struct message *m)
{
    struct oword_block block;
    const struct unit_request *r = m->request;
    bool masks_dwords = ir.lane_split > 1 && r->writes && !r->masks_owords && !r->block_offset;
    if (!(message_has_all_lanes(m) || masks_dwords) || !oword_block_prepare(m, &block))
        return false;
    if (ir.lane_split > 1)
        move_split(m, &block);
    else if (m->request->writes)
        oword_block_move(m, &block, MIN(m->request->alignment, message_alignment(m)));
    else
        read_dwords(m, &block.bounds, block.distance, block.pieces, block.count);
    return true;
}
