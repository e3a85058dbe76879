/* The layout of the sampler's SIMD8 and SIMD16 messages: which parameter of the payload is which, and where
 * each channel of the reply goes. It is a header because the JIT's inline sampling needs the same layout. */
#pragma once

#include "vgpu/units/access.h"

enum { SAMPLER_ABSENT = 0xFF };

/* The positions of u, v, r and the level of detail among a message's parameters. Those of `ld` are u, lod, v,
 * r on Gen8, and u, v, lod, r later (Mesa, compiler/brw_fs.cpp). */
struct sampler_order {
    uint8_t coordinates[3], lod;
};

static inline struct sampler_order sampler_order(enum gen_sampler_type type, uint32_t ver)
{
    switch (type) {
    case GEN_SAMPLER_SAMPLE_BIAS:
    case GEN_SAMPLER_SAMPLE_LOD: return (struct sampler_order){{1, 2, 3}, 0};
    case GEN_SAMPLER_SAMPLE_GRADIENT: return (struct sampler_order){{0, 3, 6}, SAMPLER_ABSENT};
    case GEN_SAMPLER_LOAD:
        return ver < 9 ? (struct sampler_order){{0, 2, 3}, 1} : (struct sampler_order){{0, 1, 3}, 2};
    case GEN_SAMPLER_SIZE: return (struct sampler_order){{SAMPLER_ABSENT, SAMPLER_ABSENT, SAMPLER_ABSENT}, 0};
    default: return (struct sampler_order){{0, 1, 2}, SAMPLER_ABSENT};
    }
}

static inline bool sampler_is_load(enum gen_sampler_type type)
{
    return type == GEN_SAMPLER_LOAD || type == GEN_SAMPLER_LOAD_LOD_ZERO;
}

/* Whether the level of detail comes from the differences between the coordinates of 2 by 2 slots, which count
 * even if they are disabled (SNB PRM vol. 4 part 1, 2.12.1, "Execution Mask"). */
static inline bool sampler_reads_neighbours(enum gen_sampler_type type)
{
    return type == GEN_SAMPLER_SAMPLE || type == GEN_SAMPLER_SAMPLE_BIAS;
}

/* The byte of the reply where a channel starts, or -1 if it is left out. Disabled channels leave no gap,
 * except in Gen8's SIMD8 replies of full length. */
static inline int sampler_reply_byte(const struct unit_request *r, uint32_t ver, unsigned disabled_channels,
                                     unsigned channel)
{
    unsigned channels = disabled_channels ^ 0xF, step = ALIGN_UP(r->slots * r->slot_bytes, UNIT_REG_BYTES);
    bool leaves_gaps = ver < 9 && r->slots == 8 && r->reply_regs >= 4;
    unsigned byte =
        step * (leaves_gaps ? channel : (unsigned)__builtin_popcount(channels & low_bits(channel)));
    return channels >> channel & 1 && byte + step <= r->reply_regs * UNIT_REG_BYTES ? (int)byte : -1;
}

/* Each of these is false, or NULL, after a fault. They serve sample_8x8 and sample_unorm too. */
bool sampler_read_header(const struct unit_access *a, struct gen_sampler_header *header);
/* Only the samplers of the interface descriptor are bound, so the header must lead to those. */
bool sampler_check_table(const struct unit_access *a, const struct gen_sampler_header *header);
const struct unit_sampler *sampler_open_state(const struct unit_access *a,
                                              const struct gen_sampler_header *header);
