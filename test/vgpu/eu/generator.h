/* Seeded random programs: legal instructions of every kind, in nested control flow that always ends. */
#pragma once

#include "rig.h"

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
};

/* One instruction that computes, after the code that sets its addresses. */
void generate_arithmetic(struct generator *g);
/* A predicate and a flag register for `inst`. */
void generate_predicate(struct generator *g, struct emit_inst *inst);
/* Bits that are often a corner case of the type. */
uint64_t generate_value(struct generator *g, enum eu_type type);
