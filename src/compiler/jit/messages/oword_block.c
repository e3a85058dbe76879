/* Inline code for the data port's oword block and scratch messages, which move consecutive bytes of a buffer
 * from one address. The fast path is one bounds test, and a vector load or store for each register.
 * unit_block() in vgpu/units/buffer.c defines them, and takes blocks that are masked or partly out of
 * bounds. */
#include "compiler/jit/messages/oword_block.h"
#include "compiler/jit/values/integer.h"

/* The block's address in bytes, as in unit_block_address(). */
static value_ref block_offset(const struct message *m)
{
    const struct unit_request *r = m->request;
    if (r->space == UNIT_SPACE_A64) {
        struct region address = message_region(m, 0, 1, 8);
        return message_address(m, value_wrap(cells_read(m->t->cells, &address), 64, false));
    }
    if (r->space == UNIT_SPACE_SCRATCH)
        return message_address(m, value_constant(r->scratch_offset));
    return message_address(m, message_header(m, HEADER_OFFSET));
}

bool oword_block_prepare(const struct message *m, struct oword_block *block)
{
    const struct unit_request *r = m->request;
    if (r->block_bytes > OWORD_BLOCK_MAX_PIECES * EU_REG_BYTES || !message_bounds(m, &block->bounds))
        return false;
    message_record_payload(m);

    /* Dead pieces of a read are neither loaded nor tested, so a block that overhangs a small table stays on
     * the fast path. A stateless block is tested whole, because there an unmapped address is a fault. */
    bool is_stateless = block->bounds.bias != NULL;
    unsigned reach = is_stateless ? r->block_bytes : 4;
    struct piece *pieces = block->pieces;
    unsigned count = 0, step = MIN(r->block_bytes, EU_REG_BYTES);
    for (unsigned done = 0; done < r->block_bytes; done += step) {
        pieces[count] = (struct piece){.byte = r->block_offset + done, .lanes = step / 4, .size = 4};
        if (r->writes || message_piece_is_live(m, &pieces[count])) {
            reach = MAX(reach, done + step);
            count++;
        }
    }

    block->distance = bounds_offset(&block->bounds, value_ir(block_offset(m), 64, 1));
    block->count = count;
    block->reach = reach;
    if (!r->writes)
        return true;
    for (unsigned i = 0; i < count; i++) {
        struct region data =
            message_region(m, r->data_reg * EU_REG_BYTES + pieces[i].byte, pieces[i].lanes, 4);
        pieces[i].value = value_ir(cells_read(m->t->cells, &data), 32, data.lanes);
    }
    return true;
}

void oword_block_move(const struct message *m, struct oword_block *block, unsigned store_alignment)
{
    const struct unit_request *r = m->request;
    LLVMBasicBlockRef slow_path =
        message_expect(m, bounds_contain(&block->bounds, block->distance, block->reach));
    for (struct piece *piece = block->pieces; piece < block->pieces + block->count; piece++) {
        ir_ref pointer =
            ir_at(ir_offset(block->bounds.memory, block->distance), piece->byte - r->block_offset);
        if (r->writes)
            ir_store(piece->value, pointer, store_alignment);
        else
            piece->value = ir_load(ir_int_type(32, piece->lanes), pointer, 1);
    }
    message_finish(m, slow_path, block->pieces, r->writes ? 0 : block->count);
}
