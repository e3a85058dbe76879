/* OWord block messages on an NVIDIA GPU. A read never falls back on the units: all threads of a kernel may
 * read past the end of one small table, and the call is very slow. Each dword tests its own bounds instead,
 * and reads 0 outside. A write takes the shared path of messages/oword_block.h. */
#include "compiler/jit/messages/oword_block.h"
#include "compiler/jit/target/nvptx/operations.h"
#include "compiler/jit/target/nvptx/primitives.h"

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

bool nvptx_lower_oword_block(const struct message *m)
{
    struct oword_block block;
    if (!message_has_all_lanes(m) || !oword_block_prepare(m, &block))
        return false;
    if (m->request->writes)
        oword_block_move(m, &block, MIN(m->request->alignment, message_alignment(m)));
    else
        read_dwords(m, &block.bounds, block.distance, block.pieces, block.count);
    return true;
}
