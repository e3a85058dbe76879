/* The target-independent half of gathers, scatters and atomics. It reads the addresses and the data from the
 * payload, finds what structure the addresses have, lets the target emit the accesses, and writes the reply.
 * The comment on UNIT_OP_GATHER in vgpu/units/request.h defines the layout and the semantics. */
#include "compiler/jit/messages/scattered.h"

#include "compiler/jit/values/affine_rows.h"
#include "compiler/jit/values/integer.h"
#include "vgpu/units/access.h"

/* Each lane's address before it is scaled to bytes, as in unit_slot_address(). */
static value_ref unscaled_addresses(const struct message *m, unsigned lanes)
{
    const struct unit_request *r = m->request;
    unsigned size = r->space == UNIT_SPACE_A64 ? 8 : 4;
    struct region region = message_region(m, message_header_bytes(r), lanes, size);
    value_ref offsets = value_as_integer(registers_read_enabled(m->t, &region));
    if (r->header_has_offset && size == 4)
        offsets = int_add(offsets, message_header(m, HEADER_OFFSET), 32);
    return value_wrap(offsets, 8 * size, false);
}

/* Partitions the lanes by their row. Returns false if there are too many rows, or if one is no longer affine
 * once it is scaled and aligned. */
static bool find_rows(struct scattered *s, const struct rows *rows)
{
    s->row_count = 0;
    uint32_t left = (uint32_t)low_bits(s->lanes);
    while (left) {
        if (s->row_count == MAX_LANE_ROWS)
            return false;
        unsigned number = rows->row[__builtin_ctz(left)];
        struct lane_row *row = &s->rows[s->row_count];
        *row = (struct lane_row){
            0, message_scale_address(s->m, value_wrap(rows_flatten(rows, number), 32, false))};
        if (!row->offsets->base && row->offsets->lanes > 1)
            return false;
        for (unsigned lane = 0; lane < s->lanes; lane++)
            row->lanes |= (uint32_t)(rows->row[lane] == number) << lane;
        left &= ~row->lanes;
        s->row_count++;
    }
    return true;
}

/* Masking an affine address of local memory would take a test that no lane carries past the mask. The bounds
 * test implies that, so the row keeps the unmasked form, and the masked one is computed as a plain vector. */
static value_ref find_local_offsets(struct scattered *s, value_ref unscaled)
{
    value_ref unmasked = message_scale_address(s->m, unscaled);
    s->offsets =
        int_and(value_new(unmasked->ref, unmasked->range), value_constant(UNIT_LOCAL_ADDRESS_MASK), 32);
    return unmasked->base && s->offsets->lanes > 1 ? unmasked : s->offsets;
}

/* An instruction computes at most eight qwords, so the 64-bit addresses of 16 lanes are two values. If both
 * are affine, they become the rows. */
static bool find_qword_rows(struct scattered *s)
{
    enum { LANES = 8 };
    if (!target->prefers_vector_accesses || s->lanes <= LANES)
        return false;
    s->row_count = s->lanes / LANES;
    for (unsigned row = 0; row < s->row_count; row++) {
        struct region region = message_region(s->m, message_header_bytes(s->r) + row * LANES * 8, LANES, 8);
        value_ref part = value_wrap(cells_read(s->m->t->cells, &region), 64, false);
        value_ref sources[EU_MAX_LANES];
        uint8_t lanes[EU_MAX_LANES];
        for (unsigned lane = 0; lane < s->lanes; lane++) {
            sources[lane] = part;
            lanes[lane] = lane % LANES;
        }
        if (part->lanes > 1 && !part->base)
            return false;
        value_ref offsets =
            message_address(s->m, part->base ? value_shuffle(sources, lanes, s->lanes, 64) : part);
        s->rows[row] = (struct lane_row){(uint32_t)low_bits(LANES) << row * LANES, offsets};
        if (offsets->lanes > 1 && !offsets->base)
            return false;
    }
    return true;
}

static void find_offsets(struct scattered *s)
{
    value_ref unscaled = unscaled_addresses(s->m, s->lanes), of_row;
    if (s->r->space == UNIT_SPACE_LOCAL && unscaled->base && target->prefers_vector_accesses)
        of_row = find_local_offsets(s, unscaled);
    else
        of_row = s->offsets = message_address(s->m, unscaled);
    s->offset_bits = range_bits(s->offsets->range) > 32 || s->r->space == UNIT_SPACE_A64 ? 64 : 32;
    s->has_stride = unscaled->rows && s->r->space != UNIT_SPACE_A64;
    bool is_split = s->r->space == UNIT_SPACE_A64 && s->offsets->lanes > 1 && !s->offsets->base;
    if (is_split ? !find_qword_rows(s) : !s->has_stride || !find_rows(s, unscaled->rows)) {
        s->rows[0] = (struct lane_row){(uint32_t)low_bits(s->lanes), of_row};
        s->row_count = 1;
    }
}

/* Intel's compiler merges a work item's reads of neighbouring pixels into one of a dword, and then takes that
 * apart. Where the next lane begins one pixel further, each pixel is better read as a vector of its own. This
 * returns the pixel's size then, and otherwise the element's. */
static unsigned find_part_bytes(const struct scattered *s)
{
    unsigned step = 0;
    if (!target->prefers_vector_accesses || s->r->operation != UNIT_OP_GATHER || s->r->channels != 1)
        return s->r->element_bytes;
    for (const struct lane_row *row = s->rows; row < s->rows + s->row_count; row++) {
        const uint32_t *offsets = row->offsets->base ? row->offsets->offsets : NULL;
        uint32_t after_another = row->lanes & row->lanes << 1;
        UNIT_FOR_EACH_BIT (lane, after_another) {
            unsigned distance = offsets ? offsets[lane] - offsets[lane - 1] : 0;
            /* Local memory has rows of a constant pitch, which are one affine value. */
            step = distance && distance <= 2 && (!step || distance < step) ? distance : step;
        }
    }
    return step && step < s->r->element_bytes ? step : s->r->element_bytes;
}

/* Writes the parts of each element, and zeros in the rest of its slot. */
static void write_parts(const struct scattered *s, const ir_ref *parts)
{
    struct region slots = reply_region(s->m, 0, s->lanes, s->r->slot_bytes), region = slots;
    value_ref condition = registers_record_write(s->m->t, &slots, message_enable(s->m));
    region.size = (uint16_t)s->part_bytes;
    for (unsigned i = 0; i < s->r->slot_bytes / s->part_bytes; i++) {
        for (unsigned lane = 0; lane < s->lanes; lane++)
            region.at[lane] = (uint16_t)(slots.at[lane] + i * s->part_bytes);
        value_ref part = i < scattered_part_count(s) ? value_from_bits(parts[i], false) : value_constant(0);
        registers_blend(s->m->t, &region, part, condition);
    }
}

/* Inline code ignores the header's slot mask, so that must be known to enable all slots. */
static bool has_inline_form(const struct message *m)
{
    const struct unit_request *r = m->request;
    value_ref all = value_constant(low_bits(r->slots));
    bool has_slot_mask = r->has_header && !r->header_has_offset;
    if (has_slot_mask && !value_is(int_and(message_header(m, HEADER_SLOT_MASK), all, 32), all->range.low))
        return false;
    return r->operation == UNIT_OP_ATOMIC ? atomic_has_inline_code(r) : r->channels != 0;
}

bool scattered_lower(const struct message *m, scattered_access *access)
{
    const struct unit_request *r = m->request;
    struct scattered s = {.m = m, .r = r, .lanes = message_lanes(m)};
    if (!has_inline_form(m) || !message_bounds(m, &s.bounds))
        return false;
    message_record_payload(m);
    find_offsets(&s);
    s.part_bytes = find_part_bytes(&s);
    for (unsigned channel = 0; r->channels >> channel; channel++) {
        if (!(r->channels >> channel & 1))
            continue;
        if (r->writes) {
            struct region data =
                message_region(m, r->data_reg * EU_REG_BYTES + s.channel_count * scattered_array_bytes(r),
                               s.lanes, r->slot_bytes);
            data.size = r->element_bytes; /* a byte or a word lies in the low end of its slot */
            s.data[s.channel_count] = registers_read_enabled(m->t, &data);
        }
        s.channels[s.channel_count++] = channel;
    }

    ir_ref replies[MAX_CHANNELS] = {NULL};
    access(&s, replies);
    if (scattered_part_count(&s) > 1) {
        write_parts(&s, replies);
        return true;
    }
    struct enable enable = message_enable(m);
    for (unsigned i = 0; i < scattered_reply_count(&s); i++) {
        struct region region = reply_region(m, i * scattered_array_bytes(r), s.lanes, r->slot_bytes);
        registers_write(m->t, &region, value_from_bits(replies[i], false), enable);
    }
    return true;
}
