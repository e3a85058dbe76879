/* Random messages to memory, with addresses that are mostly inside a surface and often at its edge. */
#include "generator.h"
#include "vgpu/units/request.h"

enum { MAX_MESSAGE_REGS = 12, HEADER = 1 << 19 };

static struct emit_operand dwords(unsigned reg)
{
    return emit_vector(EMIT_GENERAL, reg, EU_D);
}

static void compute(struct generator *g, const struct emit_inst *control, enum eu_op op,
                    struct emit_operand dst, struct emit_operand a, struct emit_operand b)
{
    emit(g->code,
         &(struct emit_inst){op, control->lanes, control->first_lane, .no_mask = control->no_mask,
                             .condition =
                                 op == EU_OP_SEL || op == EU_OP_CMP ? PICK(g, CONDITION_GE, CONDITION_LT) : 0,
                             .dst = dst, .src = {a, b}});
}

static struct emit_operand small_number(struct generator *g)
{
    if (one_in(g, 2))
        return emit_scalar(EMIT_GENERAL, SMALL_NUMBERS_REG, 4 * below(g, 8), EU_D);
    return emit_immediate(PICK(g, 0, 1, 2, 3, 4, 8, 16, 31, 100, 255, -1, -4), EU_W);
}

static void start_index(struct generator *g, const struct emit_inst *control, unsigned reg)
{
    struct emit_operand words =
        emit_vector(EMIT_GENERAL, g->has_local_ids ? 1 + below(g, 3) / 2 : RIG_ACCUMULATORS, EU_UW);
    switch (below(g, 6)) {
    case 0: compute(g, control, EU_OP_MOV, dwords(reg), small_number(g), words); return;
    case 1:
        compute(g, control, EU_OP_AND, dwords(reg), dwords(1 + below(g, g->registers)),
                emit_immediate(127, EU_W));
        return;
    default: break;
    }
    if (!g->has_local_ids) {
        struct emit_operand upper = words;
        upper.subreg_bytes = 16;
        emit_always(g->code, EU_OP_MOV, 8, words,
                    emit_immediate(PICK(g, 0x76543210, 0x76543210, 0x01234567, 0x33221100), EU_UV), words);
        emit_always(g->code, EU_OP_ADD, 8, upper, words, emit_immediate(8, EU_UW));
    }
    compute(g, control, EU_OP_ADD, dwords(reg), words, small_number(g));
}

void generate_index(struct generator *g, const struct emit_inst *control, unsigned reg)
{
    start_index(g, control, reg);
    for (unsigned steps = below(g, 4); steps; steps--) {
        enum eu_op op = PICK(g, EU_OP_ADD, EU_OP_ADD, EU_OP_MUL, EU_OP_SEL, EU_OP_SEL, EU_OP_CMP, EU_OP_SHL,
                             EU_OP_ASR, EU_OP_SHR, EU_OP_AND, EU_OP_OR);
        bool shifts = op == EU_OP_SHL || op == EU_OP_ASR || op == EU_OP_SHR;
        struct emit_operand index = dwords(reg),
                            other = shifts ? emit_immediate(below(g, 4), EU_W) : small_number(g);
        index.type = PICK(g, EU_D, EU_D, EU_UD);
        index.negate = one_in(g, 12);
        if (op == EU_OP_ADD && one_in(g, 4))
            other = dwords(1 + below(g, g->registers));
        compute(g, control, op, op == EU_OP_CMP ? (struct emit_operand){.type = EU_D} : dwords(reg), index,
                other);
    }
}

static bool is_stateless(const struct unit_request *request)
{
    return request->space >= UNIT_SPACE_GENERAL;
}

/* On a GPU, any of the lanes that write one address may win. This turns indexes into offsets in a slot for
 * each lane. */
static void keep_lanes_apart(struct generator *g, const struct emit_inst *control,
                             const struct unit_request *request, unsigned reg)
{
    enum { SLOT_LOG2 = 6 };
    struct emit_operand words = emit_vector(EMIT_GENERAL, RIG_ACCUMULATORS, EU_UW), upper = words;
    upper.subreg_bytes = 16;
    emit_always(g->code, EU_OP_MOV, 8, words, emit_immediate(PICK(g, 0x76543210, 0x01234567), EU_UV), words);
    emit_always(g->code, EU_OP_ADD, 8, upper, words, emit_immediate(8, EU_UW));
    emit_always(g->code, EU_OP_SHL, 16, words, words, emit_immediate(SLOT_LOG2, EU_UW));
    unsigned room = request->element_bytes < 8 ? 31 : 0;
    compute(g, control, EU_OP_AND, dwords(reg), dwords(reg),
            emit_immediate(room & -request->element_bytes, EU_W));
    compute(g, control, EU_OP_ADD, dwords(reg), dwords(reg), words);
}

static void set_lane_addresses(struct generator *g, const struct emit_inst *control,
                               const struct unit_request *request, unsigned reg)
{
    unsigned offsets = request->space == UNIT_SPACE_A64 ? RIG_ACCUMULATOR_DIGEST : reg;
    generate_index(g, control, offsets);
    if (request->writes && rig_engines()[1].engine->offload)
        keep_lanes_apart(g, control, request, offsets);
    else
        compute(g, control, EU_OP_SHL, dwords(offsets), dwords(offsets),
                emit_immediate(__builtin_ctz(request->element_bytes) + PICK(g, 0, 0, 0, 1, 2), EU_W));
    if (is_stateless(request) && !one_in(g, 8))
        compute(g, control, EU_OP_AND, dwords(offsets), dwords(offsets), emit_immediate(0x7FF, EU_W));
    else if (one_in(g, 4))
        compute(g, control, EU_OP_ADD, dwords(offsets), dwords(offsets),
                emit_immediate(RIG_BUFFER_BYTES - 8 * below(g, 12), EU_W));
    else if (request->space == UNIT_SPACE_LOCAL && one_in(g, 2))
        compute(g, control, EU_OP_ADD, dwords(offsets), dwords(offsets), emit_immediate(1 << 28, EU_D));

    for (unsigned half = 0; request->space == UNIT_SPACE_A64 && 8 * half < control->lanes; half++) {
        struct emit_inst part = {
            .lanes = MIN(control->lanes, 8), control->first_lane + 8 * half, .no_mask = control->no_mask};
        struct emit_operand low = dwords(reg + 2 * half), high;
        low.hstride = 2;
        high = low;
        high.subreg_bytes = 4;
        compute(g, &part, EU_OP_ADD, low, dwords(offsets + half), emit_immediate(RIG_ADDRESS_BASE, EU_D));
        compute(g, &part, EU_OP_MOV, high, emit_immediate(0, EU_D), low);
    }
}

static void set_header_dword(struct generator *g, unsigned reg, unsigned dword, int number, bool varies)
{
    struct emit_operand to = emit_scalar(EMIT_GENERAL, reg, 4 * dword, EU_D),
                        value = emit_immediate(number, EU_D);
    if (varies && one_in(g, 2)) {
        emit_always(g->code, EU_OP_AND, 1, to,
                    emit_scalar(EMIT_GENERAL, one_in(g, 2) ? SMALL_NUMBERS_REG : 1, 4 * below(g, 8), EU_D),
                    emit_immediate(12, EU_W));
        emit_always(g->code, EU_OP_ADD, 1, to, to, value);
    } else {
        emit_always(g->code, EU_OP_MOV, 1, to, value, value);
    }
}

static void set_header(struct generator *g, const struct unit_request *request, unsigned reg, uint32_t shape)
{
    emit_always(g->code, EU_OP_MOV, 8, dwords(reg), emit_immediate(0, EU_D), dwords(reg));
    if (shape) {
        set_header_dword(g, reg, 0, ((int)below(g, RIG_ROW_BYTES + 20) - 20) & (request->writes ? ~3 : ~0),
                         true);
        set_header_dword(g, reg, 1, (int)below(g, RIG_ROWS + 6) - 6, true);
        set_header_dword(g, reg, 2, (int)shape, false);
    } else if (request->slots && request->operation <= UNIT_OP_ATOMIC) {
        set_header_dword(g, reg, request->header_has_offset ? 2 : 7,
                         request->header_has_offset ? 16 : (int)PICK(g, 0xFFFF, 0x5F7E), false);
    } else if (request->space == UNIT_SPACE_A64) {
        set_header_dword(g, reg, 0, RIG_ADDRESS_BASE + 16 * (int)below(g, 64), false);
    } else {
        set_header_dword(g, reg, 2,
                         (int)(PICK(g, below(g, 1100), 900 + below(g, 120)) & ~3u) >> request->address_shift,
                         true);
    }
}

/* Finds the shortest lengths that the units accept. */
static bool fit_lengths(struct generator *g, struct emit_message *message, struct unit_request *request)
{
    struct unit_fault fault = {0};
    for (unsigned payload = 1, reply = 0; payload <= MAX_MESSAGE_REGS && reply <= MAX_MESSAGE_REGS;) {
        uint32_t descriptor = message->descriptor | payload << 25 | reply << 20;
        if (unit_decode(g->code->gen->ver, message->sfid, descriptor, 0, request, &fault)) {
            message->descriptor = descriptor;
            return true;
        }
        if (fault.kind != UNIT_FAULT_SHORT_PAYLOAD && fault.kind != UNIT_FAULT_SHORT_REPLY)
            return false;
        ++*(fault.kind == UNIT_FAULT_SHORT_PAYLOAD ? &payload : &reply);
    }
    return false;
}

static void random_addressed_message(struct generator *g, struct emit_message *message,
                                     struct unit_request *request)
{
    do {
        bool port1 = !one_in(g, 3);
        uint32_t type =
            port1 ? PICK(g, GEN_DATA1_UNTYPED_READ, GEN_DATA1_UNTYPED_WRITE, GEN_DATA1_ATOMIC, below(g, 32))
                  : below(g, 16);
        uint32_t binding = port1 && type >= GEN_DATA1_A64_GATHER && type != GEN_DATA1_FLOAT_ATOMIC
                               ? UNIT_BINDING_STATELESS
                               : PICK(g, RIG_BUFFER, RIG_BUFFER, RIG_BUFFER, UNIT_BINDING_LOCAL,
                                      UNIT_BINDING_LOCAL, UNIT_BINDING_STATELESS);
        uint32_t control = one_in(g, 2) ? below(g, 64) : (below(g, 64) & 0x30) | 0xE;
        *message = (struct emit_message){port1 ? GEN_SFID_DATA1 : GEN_SFID_DATA0,
                                         type << 14 | control << 8 | binding | (one_in(g, 4) ? HEADER : 0)};
    } while (!fit_lengths(g, message, request) || request->operation > UNIT_OP_BLOCK_WRITE);
}

/* Returns the header's third dword. */
static uint32_t random_media_message(struct generator *g, struct emit_message *message,
                                     struct unit_request *request)
{
    unsigned width = PICK(g, 4, 8, 16, 16, 32, 64, 1 + below(g, 32)), step = 4;
    while (step < width)
        step *= 2;
    unsigned rows = 2 + below(g, MIN(UNIT_MAX_BLOCK_BYTES / step, 16) - 1),
             regs = DIV_ROUND_UP(rows * step, EU_REG_BYTES);
    uint32_t kind = one_in(g, 2) ? GEN_DATA1_MEDIA_READ << 14 | 1 << 25 | regs << 20
                                 : GEN_DATA1_MEDIA_WRITE << 14 | (1 + regs) << 25;
    uint32_t field = one_in(g, 6) ? (6 + below(g, 2)) << 8 : 0;
    *message = (struct emit_message){GEN_SFID_DATA1,
                                     kind | HEADER | field | PICK(g, RIG_LINEAR_IMAGE, RIG_TILED_IMAGE)};
    unit_decode(g->code->gen->ver, message->sfid, message->descriptor, 0, request, &(struct unit_fault){0});
    return (rows - 1) << 16 | (width - 1);
}

static unsigned place_for(struct generator *g, unsigned regs)
{
    return 1 + below(g, MIN(g->registers, SMALL_NUMBERS_REG - regs));
}

void generate_message(struct generator *g)
{
    struct emit_message message;
    struct unit_request request;
    uint32_t shape = 0;
    if (one_in(g, 4))
        shape = random_media_message(g, &message, &request);
    else
        random_addressed_message(g, &message, &request);

    bool by_lane = request.operation <= UNIT_OP_ATOMIC;
    struct emit_inst control = {EU_OP_SEND, by_lane && !one_in(g, 5) ? request.slots : PICK(g, 1, 2, 4, 8, 8),
                                .no_mask = one_in(g, by_lane ? 5 : 2)};
    control.first_lane = g->simd == 32 ? 16 * below(g, 2) : 0;
    if (one_in(g, 5))
        generate_predicate(g, &control);

    message.first_reg = place_for(g, request.payload_regs);
    message.reply_reg = request.reply_regs ? place_for(g, request.reply_regs) : 0;
    if (g->code->gen->ver > 8 && request.payload_regs > request.data_reg && one_in(g, 2)) {
        message.second_length = request.payload_regs - request.data_reg;
        message.second_reg = place_for(g, message.second_length);
        message.descriptor -= message.second_length << 25;
    }
    if (by_lane)
        set_lane_addresses(g, &control, &request, message.first_reg + request.has_header);
    if (request.has_header)
        set_header(g, &request, message.first_reg, shape);
    emit_send(g->code, &control, message);
}
