#include "compiler/jit/messages/scattered.h"

#include "compiler/jit/values/affine_rows.h"
#include "compiler/jit/values/integer.h"

static value_ref lane_numbers(const struct message *m, unsigned lanes)
{
    const struct unit_request *r = m->request;
    unsigned size = r->space == UNIT_SPACE_A64 ? 8 : 4;
    struct region region = message_region(m, r->has_header * EU_REG_BYTES, lanes, size);
    value_ref offsets = value_as_integer(cells_read(m->t->cells, &region));
    if (r->header_has_offset && size == 4)
        offsets = int_add(offsets, message_header(m, 2), 32);
    return value_wrap(offsets, 8 * size, false);
}

static bool find_rows(struct scattered *s, const struct rows *rows)
{
    s->row_count = 0;
    for (uint32_t left = (uint32_t)low_bits(s->lanes); left; left &= ~s->rows[s->row_count++].lanes) {
        if (s->row_count == MAX_LANE_ROWS)
            return false;
        unsigned number = rows->row[__builtin_ctz(left)];
        struct lane_row *row = &s->rows[s->row_count];
        *row = (struct lane_row){0, message_address(s->m, value_wrap(rows_flatten(rows, number), 32, false))};
        if (!row->offsets->base && row->offsets->lanes > 1)
            return false;
        for (unsigned lane = 0; lane < s->lanes; lane++)
            row->lanes |= (uint32_t)(rows->row[lane] == number) << lane;
    }
    return true;
}

static void find_offsets(struct scattered *s)
{
    value_ref numbers = lane_numbers(s->m, s->lanes);
    s->offsets = message_address(s->m, numbers);
    s->offset_bits = range_bits(s->offsets->range) > 32 || s->r->space == UNIT_SPACE_A64 ? 64 : 32;
    s->has_stride = numbers->rows && s->r->space != UNIT_SPACE_A64;
    if (!s->has_stride || !find_rows(s, numbers->rows)) {
        s->rows[0] = (struct lane_row){(uint32_t)low_bits(s->lanes), s->offsets};
        s->row_count = 1;
    }
}

static bool has_inline_form(const struct message *m)
{
    const struct unit_request *r = m->request;
    value_ref all = value_constant(low_bits(r->slots));
    if (r->has_header && !r->header_has_offset &&
        !value_is(int_and(message_header(m, 7), all, 32), all->range.low))
        return false;
    return r->operation == UNIT_OP_ATOMIC ? atomic_is_known(r) : r->channels != 0;
}

bool scattered_lower(const struct message *m, scattered_access *access)
{
    const struct unit_request *r = m->request;
    struct scattered s = {m, r, .lanes = message_lanes(m)};
    if (!has_inline_form(m) || !message_bounds(m, &s.bounds))
        return false;
    message_record_payload(m);
    find_offsets(&s);
    for (unsigned channel = 0; r->channels >> channel; channel++) {
        if (!(r->channels >> channel & 1))
            continue;
        if (r->writes) {
            struct region data =
                message_region(m, r->data_reg * EU_REG_BYTES + s.channel_count * scattered_array_bytes(r),
                               s.lanes, r->slot_bytes);
            data.size = r->element_bytes;
            s.data[s.channel_count] = cells_read(m->t->cells, &data);
        }
        s.channels[s.channel_count++] = channel;
    }

    ir_ref replies[MAX_CHANNELS] = {NULL};
    access(&s, replies);
    struct enable enable = message_enable(m);
    for (unsigned i = 0; i < scattered_reply_count(&s); i++) {
        struct region region = reply_region(m, i * scattered_array_bytes(r), s.lanes, r->slot_bytes);
        registers_write(m->t, &region, value_from_bits(replies[i], false), enable);
    }
    return true;
}
