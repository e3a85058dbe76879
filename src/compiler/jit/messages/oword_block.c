/* Messages that move consecutive bytes of a buffer. */
#include "compiler/jit/messages/message.h"
#include "compiler/jit/values/integer.h"

enum { MAX_PIECES = 8 };

static value_ref block_offset(const struct message *m)
{
    const struct unit_request *r = m->request;
    struct region address = message_region(m, 0, 1, 8);
    value_ref offset = r->space == UNIT_SPACE_A64 ? value_wrap(cells_read(m->t->cells, &address), 64, false)
                       : r->space == UNIT_SPACE_SCRATCH ? value_constant(r->scratch_offset)
                                                        : message_header(m, 2);
    return message_address(m, offset);
}

/* There each dword tests its own bounds: all threads may read past the end of one small table. */
static void read_on_gpu(const struct message *m, const struct window *window, ir_ref distance,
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
            dwords[lane] = ir_gather(32, place, is_inside, alignment);
        }
        pieces[i].value = ir_vector(dwords, pieces[i].lanes);
    }
    message_finish(m, NULL, pieces, count);
}

bool lower_block(const struct message *m)
{
    const struct unit_request *r = m->request;
    struct window window;
    if (r->block_bytes > MAX_PIECES * EU_REG_BYTES || (ir.for_gpu && !message_is_sure(m)) ||
        !message_window(m, &window))
        return false;
    message_note_payload(m);

    /* What nothing reads may lie past the end of a surface, as the tail of a small table does. */
    struct piece pieces[MAX_PIECES];
    unsigned count = 0, step = MIN(r->block_bytes, EU_REG_BYTES), reach = window.bias ? r->block_bytes : 4;
    for (unsigned done = 0; done < r->block_bytes; done += step) {
        pieces[count] = (struct piece){r->block_offset + done, step / 4, 4};
        if (r->writes || message_piece_wanted(m, &pieces[count])) {
            reach = MAX(reach, done + step);
            count++;
        }
    }

    ir_ref distance = window_distance(&window, value_ir(block_offset(m), 64, 1));
    for (unsigned i = 0; r->writes && i < count; i++) {
        struct region data =
            message_region(m, r->data_reg * EU_REG_BYTES + pieces[i].byte, pieces[i].lanes, 4);
        pieces[i].value = value_ir(cells_read(m->t->cells, &data), 32, data.lanes);
    }
    if (ir.for_gpu && !r->writes) {
        read_on_gpu(m, &window, distance, pieces, count);
        return true;
    }
    unsigned alignment = ir.for_gpu ? MIN(r->alignment, message_alignment(m)) : 1;
    LLVMBasicBlockRef unusual = message_expect(m, window_holds(&window, distance, reach));
    for (unsigned i = 0; i < count; i++) {
        ir_ref place = ir_at(ir_offset(window.memory, distance), pieces[i].byte - r->block_offset);
        if (r->writes)
            ir_store(pieces[i].value, place, alignment);
        else
            pieces[i].value = ir_load(ir_int_type(32, pieces[i].lanes), place, 1);
    }
    message_finish(m, unusual, pieces, r->writes ? 0 : count);
    return true;
}
