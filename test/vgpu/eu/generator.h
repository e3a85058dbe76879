/* Seeded random programs: legal instructions of every kind, in nested control flow that always ends. */
#pragma once

#include "rig.h"
#include "support/random.h"

/* Makes a whole program of about `length` instructions, with its epilogue, and the job to run it with. */
void generate_program(const struct gen_info *gen, uint64_t seed, unsigned length, struct code *code,
                      struct rig_job *job);

/* What instructions of one program have in common, so that their results feed each other. */
struct generator {
    uint64_t random;
    struct code *code;
    unsigned simd;      /* the width of the branches */
    unsigned registers; /* in use, from r1 */
    enum eu_type favourite;
    bool has_local_ids, has_barrier, sends;
};

/* A register of small numbers, as a kernel's sizes and offsets are. Nothing writes it. */
enum { SMALL_NUMBERS_REG = RIG_INPUT_REGS - 2 };

#define PICK(g, ...)     \
    ((const uint64_t[]){ \
        __VA_ARGS__})[random_below(&(g)->random, ARRAY_SIZE(((const uint64_t[]){__VA_ARGS__})))]

static inline unsigned below(struct generator *g, unsigned limit)
{
    return random_below(&g->random, limit);
}

static inline bool one_in(struct generator *g, unsigned chances)
{
    return below(g, chances) == 0;
}

/* One instruction that computes, after the code that sets its addresses. */
void generate_arithmetic(struct generator *g);
/* Dwords computed from local ids, constants or data, the way that kernels compute an index. */
void generate_index(struct generator *g, const struct emit_inst *control, unsigned reg);
/* A message to memory, after the code that sets its addresses. */
void generate_message(struct generator *g);
/* A predicate and a flag register for `inst`. */
void generate_predicate(struct generator *g, struct emit_inst *inst);
/* Bits that are often a corner case of the type. */
uint64_t generate_value(struct generator *g, enum eu_type type);
