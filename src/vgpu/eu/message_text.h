/* Spells out what each `send` of a listing does, such as "block read of 32 bytes from argument in". */
#pragma once

#include "util/kernel_debug.h"
#include "vgpu/eu/inst.h"

enum { MESSAGE_TEXT_BYTES = 400 };

/* A CM kernel adds an argument, its binding table index, to a constant to make a descriptor. So this follows
 * scalar sums through the listing, and knows for each dword of the registers which constants and which
 * argument went into it. */
struct message_reader {
    const struct gen_info *gen;
    const struct kernel_debug *debug;
    struct message_sum {
        uint32_t constant;
        const char *argument; /* or NULL */
        bool is_exact;        /* nothing else went into it */
    } sums[EU_REGISTER_BYTES / 4];
};

/* `debug` may be NULL. */
void message_reader_init(struct message_reader *reader, const struct gen_info *gen,
                         const struct kernel_debug *debug);
/* Call it for each instruction, in the order of their offsets. The text is "" for what is no message. */
void message_reader_step(struct message_reader *reader, const struct eu_inst *inst,
                         char text[static MESSAGE_TEXT_BYTES]);

/* For an enum gen_atomic, and for an enum gen_sampler_type. */
const char *message_atomic_name(unsigned function);
const char *message_sampler_name(unsigned function);
