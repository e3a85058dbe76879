/* The control flow of random programs, laid out as a compiler would. */
#include "generator.h"

#include "gen/message.h"
#include "support/test.h"

enum { MAX_DEPTH = 3, MAX_USES = 256 };
/* Out of the random instructions' reach: each lane's number of turns, and for each depth a counter or a link.
 */
enum { TURNS_REG = RIG_FREE_REG, DEPTH_REG = RIG_FREE_REG + 2 };

/* A place that is not known yet, and the branches that point at it. */
struct label {
    unsigned count;
    struct {
        uint32_t branch;
        bool is_uip;
    } uses[MAX_USES];
};

struct scope {
    unsigned depth;
    struct label *end;  /* the next place where lanes may come back */
    struct label *loop; /* the `while`, or NULL */
    struct label *exit; /* a `join` further out, or NULL */
    bool uniform;       /* all threads get here together */
};

static void point_at(struct label *label, uint32_t branch, bool is_uip)
{
    if (!label)
        return;
    assert_true(label->count < MAX_USES);
    label->uses[label->count].branch = branch;
    label->uses[label->count++].is_uip = is_uip;
}

static void place(struct generator *g, struct label *label)
{
    for (unsigned i = 0; i < label->count; i++)
        (label->uses[i].is_uip ? emit_set_uip : emit_set_jip)(g->code, label->uses[i].branch, g->code->size);
}

static uint32_t branch(struct generator *g, struct emit_inst inst, struct label *jip, struct label *uip)
{
    uint32_t offset = emit(g->code, &inst);
    point_at(jip, offset, false);
    point_at(uip, offset, true);
    return offset;
}

static struct emit_inst plain(struct generator *g, enum eu_op op)
{
    return (struct emit_inst){op, op == EU_OP_JMPI ? 1 : g->simd, .no_mask = op == EU_OP_JMPI};
}

static struct emit_inst predicated(struct generator *g, enum eu_op op)
{
    struct emit_inst inst = plain(g, op);
    generate_predicate(g, &inst);
    return inst;
}

static void generate_block(struct generator *g, struct scope scope, unsigned length);

static void nested(struct generator *g, struct scope scope, struct label *end, unsigned length)
{
    scope.depth++;
    scope.end = end;
    scope.uniform = false;
    generate_block(g, scope, length);
}

static void generate_if(struct generator *g, struct scope scope, unsigned length)
{
    struct label end = {0}, end_of_then = {0}, otherwise = {0};
    if (below(g, 2)) {
        branch(g, predicated(g, EU_OP_IF), &otherwise, &end);
        nested(g, scope, &end_of_then, length / 2);
        place(g, &end_of_then);
        branch(g, plain(g, EU_OP_ELSE), &end, &end);
        place(g, &otherwise);
        length /= 2;
    } else {
        branch(g, predicated(g, EU_OP_IF), &end, &end);
    }
    nested(g, scope, &end, length);
    place(g, &end);
    branch(g, plain(g, EU_OP_ENDIF), scope.end, NULL);
}

static void generate_goto(struct generator *g, struct scope scope, unsigned length)
{
    struct label end = {0};
    struct scope inner = scope;
    inner.exit = &end;
    branch(g, predicated(g, below(g, 4) ? EU_OP_GOTO : EU_OP_BRC), &end, &end);
    nested(g, inner, &end, length);
    place(g, &end);
    branch(g, plain(g, EU_OP_JOIN), scope.end, NULL);
}

/* Counts a turn, and sets f1 in the lanes that have had theirs. */
static struct emit_inst count_turn(struct generator *g, struct emit_operand counter, enum eu_op leave)
{
    emit_always(g->code, EU_OP_ADD, 1, counter, counter, emit_immediate(1, EU_UW));
    emit(g->code,
         &(struct emit_inst){EU_OP_CMP, g->simd, .flag = 2, .condition = CONDITION_GE, .dst.type = EU_UW,
                             .src = {counter, emit_vector(EMIT_GENERAL, TURNS_REG, EU_UW)}});
    bool leaves_if_false = leave == EU_OP_GOTO && g->code->gen->ver < 11;
    return (struct emit_inst){leave, g->simd, .predicate = PREDICATE_LANE, .flag = 2,
                              .inverted = leaves_if_false};
}

static void generate_loop(struct generator *g, struct scope scope, unsigned length)
{
    struct label bottom = {0}, after = {0};
    struct emit_operand counter = emit_scalar(EMIT_GENERAL, DEPTH_REG + scope.depth, 0, EU_UW);
    emit_always(g->code, EU_OP_MOV, 1, counter, emit_immediate(0, EU_UW), counter);
    uint32_t top = g->code->size;
    bool structured = below(g, 2);
    struct scope inner = scope;
    inner.loop = structured ? &bottom : NULL;
    inner.exit = structured ? NULL : &after;

    branch(g, count_turn(g, counter, structured ? EU_OP_BREAK : EU_OP_GOTO), &bottom,
           structured ? &bottom : &after);
    nested(g, inner, &bottom, length);
    place(g, &bottom);
    struct emit_inst back = (below(g, 2) ? plain : predicated)(g, structured ? EU_OP_WHILE : EU_OP_GOTO);
    back.writes_accumulator = !structured; /* goto.b */
    (structured ? emit_set_jip : emit_set_uip)(g->code, branch(g, back, structured ? NULL : &after, NULL),
                                               top);
    place(g, &after);
    if (!structured)
        branch(g, plain(g, EU_OP_JOIN), scope.end, NULL);
}

/* The same number of turns in every thread, so it may hold barriers. */
static void generate_scalar_loop(struct generator *g, struct scope scope, unsigned length)
{
    struct label bottom = {0};
    struct emit_operand counter = emit_scalar(EMIT_GENERAL, DEPTH_REG + scope.depth, 0, EU_UW);
    struct emit_operand turns =
        below(g, 2) ? emit_immediate(2, EU_UW) : emit_scalar(EMIT_GENERAL, TURNS_REG, 0, EU_UW);
    emit_always(g->code, EU_OP_MOV, 1, counter, turns, turns);
    uint32_t top = g->code->size;
    generate_block(g, (struct scope){scope.depth + 1, &bottom, .uniform = scope.uniform}, length);
    place(g, &bottom);
    emit(g->code, &(struct emit_inst){EU_OP_ADD, 1, .flag = 2, .condition = CONDITION_NE, .no_mask = true,
                                      .dst = counter, .src = {counter, emit_immediate(-1, EU_W)}});
    struct emit_inst back = {EU_OP_JMPI, 1, .predicate = PREDICATE_LANE, .flag = 2, .no_mask = true};
    emit_set_jip(g->code, emit(g->code, &back), top);
}

static void generate_call(struct generator *g, struct scope scope, unsigned length)
{
    struct label start = {0}, end = {0}, after = {0};
    struct emit_inst call = (below(g, 2) ? plain : predicated)(g, EU_OP_CALL), ret = plain(g, EU_OP_RET);
    call.dst = ret.src[0] = emit_scalar(EMIT_GENERAL, DEPTH_REG + scope.depth, 8, EU_D);
    call.no_mask = ret.no_mask = below(g, 4) == 0;

    branch(g, call, &start, NULL);
    branch(g, plain(g, EU_OP_JMPI), &after, NULL);
    place(g, &start);
    nested(g, (struct scope){scope.depth}, &end, length);
    place(g, &end);
    emit(g->code, &ret);
    place(g, &after);
}

/* Lanes that wait inside must not be jumped over, so what a `jmpi` skips has no way out. */
static void generate_skip(struct generator *g, struct scope scope, unsigned length)
{
    struct label after = {0};
    branch(g, predicated(g, EU_OP_JMPI), &after, NULL);
    nested(g, (struct scope){scope.depth}, &after, length);
    place(g, &after);
}

static void generate_early_exit(struct generator *g, struct scope scope)
{
    if (scope.loop && below(g, 2))
        branch(g, predicated(g, below(g, 2) ? EU_OP_BREAK : EU_OP_CONT), scope.end, scope.loop);
    else if (scope.exit)
        branch(g, predicated(g, below(g, 4) ? EU_OP_GOTO : EU_OP_HALT), scope.end, scope.exit);
}

static uint32_t random_modes(struct generator *g)
{
    return below(g, 1 << 13) &
           (3 << EU_CR0_ROUNDING_SHIFT | EU_CR0_ROUND_TO_INTEGERS | EU_CR0_KEEP_DF_DENORMALS |
            EU_CR0_KEEP_F_DENORMALS | EU_CR0_KEEP_HF_DENORMALS);
}

static void generate_mode_change(struct generator *g)
{
    struct emit_operand cr0 = emit_scalar(EMIT_SPECIAL, ARF_CR0, 0, EU_UD);
    struct emit_operand change = emit_immediate(random_modes(g), EU_UD);
    if (below(g, 4) == 0) {
        struct emit_operand from_data = emit_scalar(EMIT_GENERAL, DEPTH_REG, 16, EU_UD);
        emit_always(g->code, EU_OP_AND, 1, from_data, emit_scalar(EMIT_GENERAL, 1, 0, EU_UD), change);
        change = from_data;
    }
    emit_always(g->code, EU_OP_XOR, 1, cr0, cr0, change);
}

static void generate_block(struct generator *g, struct scope scope, unsigned length)
{
    static void (*const compounds[])(struct generator *, struct scope, unsigned) = {
        generate_if,   generate_if,   generate_goto, generate_loop,
        generate_loop, generate_call, generate_skip, generate_scalar_loop};
    while (length > 0) {
        unsigned kind = below(g, 40), used = 1;
        if (kind < 4 && scope.depth < MAX_DEPTH) {
            used = 1 + below(g, MIN(length, 24));
            compounds[below(g, ARRAY_SIZE(compounds))](g, scope, used);
        } else if (kind < 7 && scope.depth > 0) {
            generate_early_exit(g, scope);
        } else if (kind == 7) {
            generate_mode_change(g);
        } else if (kind < 10 && scope.uniform && g->has_barrier) {
            emit_send(g->code, NULL, (struct emit_message){GEN_SFID_GATEWAY, 1 << 25 | GEN_GATEWAY_BARRIER});
            emit_wait(g->code);
        } else if (kind >= 10 && kind < 18 && g->sends) {
            generate_message(g);
        } else if (kind >= 18 && kind < 22 && g->has_local_ids) {
            generate_index(g, &(struct emit_inst){.lanes = MIN(g->simd, 16)}, 1 + below(g, g->registers));
        } else {
            generate_arithmetic(g);
        }
        length -= used;
    }
}

/* Local ids of a group that is so many work items wide, or else noise. */
static void generate_own_payload(struct generator *g, struct rig_job *job)
{
    unsigned regs_each = g->simd == 32 ? 2 : 1, width = PICK(g, 4, 5, 8, 16, 32, 128),
             height = PICK(g, 2, 64);
    job->own_regs = g->has_local_ids ? 3 * regs_each : below(g, 2) * RIG_MAX_OWN_REGS;
    random_fill(&g->random, job->own, sizeof(job->own));
    for (unsigned thread = 0; g->has_local_ids && thread < job->threads; thread++) {
        for (unsigned lane = 0; lane < 16 * regs_each; lane++) {
            unsigned item = lane < g->simd ? thread * g->simd + lane : 0;
            const unsigned ids[] = {item % width, item / width % height, item / width / height};
            for (unsigned axis = 0; axis < 3; axis++)
                job->own[thread * job->own_regs + axis * regs_each + lane / 16][lane % 16] = ids[axis];
        }
    }
}

static void generate_job(struct generator *g, struct rig_job *job)
{
    *job = (struct rig_job){.cr0 = below(g, 2) ? random_modes(g) : below(g, 2) * 0x4C0};
    job->lane_mask = (below(g, 3) ? ~0u : (uint32_t)random_next(&g->random) | 1) & low_bits(g->simd);
    for (unsigned reg = 0; reg < RIG_INPUT_REGS; reg++) {
        enum eu_type type = below(g, 3) ? g->favourite : below(g, EU_DF + 1);
        for (unsigned at = 0; at < EU_REG_BYTES; at += eu_type_bytes(type)) {
            uint64_t value = generate_value(g, type);
            memcpy((uint8_t *)job->input[reg] + at, &value, eu_type_bytes(type));
        }
    }
    for (unsigned i = 0; i < 8; i++)
        job->input[SMALL_NUMBERS_REG - 1][i] =
            PICK(g, 0, 1, 16, below(g, 8), below(g, 64), below(g, 300), -(uint64_t)below(g, 20));

    job->threads = 1 + below(g, RIG_MAX_THREADS);
    job->no_barrier = !g->has_barrier;
    job->missing_lanes = one_in(g, 3) ? ~1u << below(g, g->simd) : 0;
    generate_own_payload(g, job);
}

void generate_program(const struct gen_info *gen, uint64_t seed, unsigned length, struct code *code,
                      struct rig_job *job)
{
    static const enum eu_type favourites[] = {EU_F, EU_F, EU_F, EU_HF, EU_DF, EU_D, EU_UD, EU_W, EU_UB};
    struct generator g = {.random = seed, .code = code};
    g.simd = 8 << below(&g, 3);
    g.registers = 6 + below(&g, SMALL_NUMBERS_REG - 8);
    g.favourite = favourites[below(&g, ARRAY_SIZE(favourites))];
    g.has_local_ids = one_in(&g, 2);
    g.has_barrier = one_in(&g, 3);
    g.sends = one_in(&g, 2);
    generate_job(&g, job);

    code->gen = gen;
    code->size = 0;
    struct emit_operand turns = emit_vector(EMIT_GENERAL, TURNS_REG, EU_UW);
    emit_always(code, EU_OP_AND, 32, turns, emit_vector(EMIT_GENERAL, RIG_INPUT_REGS - 1, EU_UW),
                emit_immediate(3, EU_UW));
    emit_always(code, EU_OP_ADD, 32, turns, turns, emit_immediate(1, EU_UW));
    for (unsigned flag = 0; flag < 2; flag++)
        emit_always(code, EU_OP_MOV, 1, emit_scalar(EMIT_SPECIAL, ARF_F0 + flag, 0, EU_UD),
                    emit_scalar(EMIT_GENERAL, RIG_INPUT_REGS, 4 * flag, EU_UD), turns);

    struct label end = {0};
    generate_block(&g, (struct scope){.end = &end, .uniform = true}, length);
    place(&g, &end);
    /* What nothing reads afterwards need not be computed, or kept in the lanes that are disabled. */
    uint32_t some = below(&g, 1 << 12);
    rig_append_partial_epilogue(code, PICK(&g, ~0u, some, some & below(&g, 1 << 12)) | !g.sends);
}
