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

/* Whether what was read from memory, or a float, goes into the offsets. They are then unlikely to be regular.
 */
static bool depends_on_data(ir_ref offsets)
{
    ir_ref found[128] = {offsets};
    for (unsigned next = 0, count = 1; next < count; next++) {
        ir_ref value = found[next];
        bool is_load = LLVMIsALoadInst(value);
        if ((is_load && LLVMGetAlignment(value) == 1) || LLVMIsAFPToSIInst(value) || LLVMIsAFPToUIInst(value))
            return true;
        for (int i = 0; !is_load && i < LLVMGetNumOperands(value) && count < ARRAY_SIZE(found); i++) {
            ir_ref operand = LLVMGetOperand(value, i);
            bool skips = !LLVMIsAInstruction(operand) || ir_is_splat(operand) ||
                         (ir_lanes(operand) == 1 && !LLVMIsAInsertElementInst(value));
            for (unsigned j = 0; j < count; j++)
                skips |= found[j] == operand;
            if (!skips)
                found[count++] = operand;
        }
    }
    return false;
}

static unsigned reply_count(const struct scattered *s)
{
    return s->r->operation == UNIT_OP_GATHER ? s->channel_count : s->r->returns_value;
}

/* Lanes with one address get one value, but only those that are enabled get it from the general path. */
static ir_ref first_enabled(const struct scattered *s, ir_ref elements)
{
    ir_ref lane =
        ir_with(LLVMAnd, ir_intrinsic("cttz", value_ir(s->m->mask, 32, 1), ir_int(1, 0)), s->lanes - 1);
    return LLVMBuildExtractElement(ir.builder, elements, lane, "");
}

typedef LLVMBasicBlockRef quick_path(const struct scattered *s, ir_ref *replies);

/* Tries the paths of a list that ends with NULL, in turn. */
static void lower_paths(const struct scattered *s, quick_path *const *paths, ir_ref *replies)
{
    if (!*paths) {
        scattered_apart(s, replies);
        return;
    }
    LLVMBasicBlockRef rest = (*paths)(s, replies);
    if (!rest)
        return;
    LLVMBasicBlockRef quick = ir_here(), both = ir_new_block();
    ir_ref others[MAX_CHANNELS] = {NULL};
    ir_jump(both);
    ir_enter(rest);
    lower_paths(s, paths + 1, others);
    for (unsigned i = 0; i < reply_count(s); i++)
        others[i] = ir_lanes(replies[i]) < s->lanes ? first_enabled(s, others[i]) : others[i];
    rest = ir_here();
    ir_jump(both);
    ir_enter(both);
    for (unsigned i = 0; i < reply_count(s); i++) {
        ir_ref phi = ir_phi(LLVMTypeOf(replies[i]));
        ir_phi_add(phi, replies[i], quick);
        ir_phi_add(phi, others[i], rest);
        replies[i] = phi;
    }
}

static void choose_paths(const struct scattered *s, quick_path **paths)
{
    if (ir.for_gpu) {
        *paths = scattered_on_gpu;
        return;
    }
    bool is_irregular = !scattered_is_regular(s) && (s->has_stride || depends_on_data(s->offsets->ref));
    bool is_spread =
        is_irregular && (s->has_stride || s->offsets->range.high <= UINT16_MAX); /* as in a table */
    bool is_whole = value_is(s->m->mask, low_bits(s->m->t->inst->lanes));
    if (s->r->operation == UNIT_OP_ATOMIC) {
        /* One worker runs all threads of a group, so local memory needs no locks and the loop is what costs.
         */
        if (is_whole && s->r->space == UNIT_SPACE_LOCAL && s->r->alignment >= s->r->element_bytes)
            *paths = scattered_unrolled;
        else if (message_only_adds(s->r) && !is_irregular && s->lanes > 1)
            *paths = scattered_sum_row;
        return;
    }
    if (is_irregular && scattered_can_look_up(s))
        *paths++ = scattered_look_up;
    else if (!scattered_is_regular(s) && !s->r->writes && !is_spread && scattered_can_permute(s))
        *paths++ = scattered_permute;
    else if (!is_irregular)
        *paths++ = scattered_near;
    if (is_irregular && (is_whole || !s->r->writes))
        *paths = scattered_unrolled;
    else if (!scattered_is_regular(s) && scattered_can_gather(s))
        *paths = scattered_gather;
}

static bool is_ordinary(const struct message *m)
{
    const struct unit_request *r = m->request;
    value_ref all = value_constant(low_bits(r->slots));
    if (r->has_header && !r->header_has_offset &&
        !value_is(int_and(message_header(m, 7), all, 32), all->range.low))
        return false;
    return r->operation == UNIT_OP_ATOMIC ? atomic_is_known(r) : r->channels != 0;
}

bool lower_scattered(const struct message *m)
{
    const struct unit_request *r = m->request;
    struct scattered s = {m, r, .lanes = message_lanes(m)};
    /* A search of the buffer objects for each of one CUDA thread's many lanes takes minutes to compile. */
    bool is_bulky = ir.for_gpu && r->space >= UNIT_SPACE_GENERAL && s.lanes > 2 * ir.lane_split;
    if (is_bulky || !is_ordinary(m) || !message_window(m, &s.window))
        return false;
    message_note_payload(m);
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
    quick_path *paths[3] = {NULL};
    choose_paths(&s, paths);
    lower_paths(&s, paths, replies);
    struct enable enable = message_enable(m);
    for (unsigned i = 0; i < reply_count(&s); i++) {
        struct region region = reply_region(m, i * scattered_array_bytes(r), s.lanes, r->slot_bytes);
        registers_write(m->t, &region, value_from_bits(replies[i], false), enable);
    }
    return true;
}
