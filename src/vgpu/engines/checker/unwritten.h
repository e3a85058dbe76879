/* Follows values that nothing has written, as Valgrind's Memcheck does. Registers, local memory and private
 * memory have a shadow that says which of their bits are undefined. Copying such bits and computing with them
 * is no mistake, since compilers and correct programs do both. It is one when they decide a branch, form an
 * address or leave the kernel as a result. */
#pragma once

#include "vgpu/engines/interp/thread.h"

enum origin_kind {
    ORIGIN_VARIABLE,
    ORIGIN_REGISTER, /* as the thread found it */
    ORIGIN_LOCAL_MEMORY,
    ORIGIN_BUFFER,
    ORIGIN_BUFFER_COPY, /* nothing has been computed from it, so it may go to another buffer */
    ORIGIN_PAST_END,    /* of a buffer or local memory, where a block read went on to */
    ORIGIN_DIVISION,    /* by zero */
    ORIGIN_PARDON,      /* see PROBE_PARDON */
    ORIGIN_NOT_READ,    /* local memory as the group found it, which gets its origin when it is read */
};

struct shadow_byte {
    uint8_t undefined; /* a mask of its bits. If there is none, the other members mean nothing */
    uint8_t kind;      /* enum origin_kind */
    uint8_t binding;
    bool is_zero;         /* it comes from a new buffer that is known to hold zeros */
    uint32_t offset;      /* in that binding; or a register's number */
    uint32_t instruction; /* that read or made the value */
};

/* A bit for each register of struct eu_registers. */
struct register_set {
    uint64_t words[DIV_ROUND_UP(EU_REGISTER_BYTES / EU_REG_BYTES, 64)];
};

static inline bool register_sets_meet(const struct register_set *a, const struct register_set *b)
{
    uint64_t common = 0;
    for (size_t i = 0; i < ARRAY_SIZE(a->words); i++)
        common |= a->words[i] & b->words[i];
    return common;
}

/* Adds the registers that hold some bytes. */
void register_set_add(struct register_set *set, unsigned offset, unsigned bytes);

struct register_shadow {
    struct register_set suspect; /* the registers that may have undefined bits */
    struct shadow_byte bytes[EU_REGISTER_BYTES];
};

/* Makes every bit defined. */
void shadow_clear(struct register_shadow *shadow);
/* Whether any of these bytes may have undefined bits. */
bool shadow_is_suspect(const struct register_shadow *shadow, unsigned offset, unsigned bytes);
/* Gives all of these bytes one shadow. */
void shadow_fill(struct register_shadow *shadow, unsigned offset, unsigned bytes, struct shadow_byte value);
/* Drops from the suspects those among some registers that have become wholly defined. */
void shadow_acquit(struct register_shadow *shadow, const struct register_set *registers);

/* All that an instruction other than a message may read or write. While none of these is suspect, only a
 * division needs unwritten_compute(). */
struct register_set unwritten_registers_of(const struct eu_inst *inst);
/* Gives the results of an ALU instruction their shadow, before it runs. With `watches_divisors`, a quotient
 * of zero is undefined. */
void unwritten_compute(struct eu_thread *thread, struct register_shadow *shadow, bool watches_divisors);
/* The enabled lanes of the instruction whose predicate is undefined. If there are any, `origin` is set. */
uint32_t unwritten_predicate(struct eu_thread *thread, const struct register_shadow *shadow,
                             struct shadow_byte *origin);
