/* OWord block messages on a GPU. A read never calls the units, which would keep the whole launch waiting. Its
 * dwords test their own bounds instead, since all threads may read past the end of one small table. */
#include "compiler/jit/messages/oword_block.h"
#include "compiler/jit/target/nvptx/nvptx.h"
#include "compiler/jit/target/nvptx/operations.h"

static void read_dwords(const struct message *m, const struct window *window, ir_ref distance,
                        struct piece *pieces, unsigned count)
{
    const struct unit_request *r = m->request;
    unsigned alignment = MIN(MIN(r->alignment, message_alignment(m)), 4);
    for (unsigned i = 0; i < count; i++) {
        ir_ref dwords[EU_REG_BYTES / 4] = {NULL};
        for (unsigned lane = 0; lane < pieces[i].lanes; lane++) {
            unsigned skipped = pieces[i].byte - r->block_offset + 4 * lane;
            ir_ref place = ir_at(ir_offset(window->memory, distance), skipped),
                   is_inside = window_holds(window, distance, skipped + 4);
            dwords[lane] = gpu_load(32, place, is_inside, alignment);
        }
        pieces[i].value = ir_vector(dwords, pieces[i].lanes);
    }
    message_finish(m, NULL, pieces, count);
}

bool nvptx_lower_oword_block(const struct message *m)
{
    struct oword_block block;
    if (!message_is_sure(m) || !oword_block_prepare(m, &block))
        return false;
    if (m->request->writes)
        oword_block_move(m, &block, MIN(m->request->alignment, message_alignment(m)));
    else
        read_dwords(m, &block.window, block.distance, block.pieces, block.count);
    return true;
}
