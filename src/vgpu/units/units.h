/* The shared functions, or units: the data port, the sampler and VME, which a thread reaches with `send`.
 * This header has their interface, and the decoded surface and sampler states that they work on.
 *
 * A message is decoded to a struct unit_request (decode.c) and then executed (send.c). The code is
 * freestanding C over plain data, so that one source serves the interpreter, kernels compiled for the CPU,
 * and kernels compiled for an NVIDIA GPU. */
#pragma once

#include "gen/format.h"
#include "gen/message.h"
#include "gen/refusal.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    UNIT_REG_BYTES = 32,
    UNIT_PAGE_BYTES = 4096,
    UNIT_MAX_BLOCK_BYTES = 256,
    UNIT_BINDING_COUNT = 256,
    UNIT_SAMPLER_COUNT = 16,
    UNIT_BINDING_BINDLESS = GEN_BINDING_BINDLESS,
    UNIT_BINDING_INCOHERENT = GEN_BINDING_INCOHERENT,
    UNIT_BINDING_LOCAL = GEN_BINDING_LOCAL,
    UNIT_BINDING_STATELESS = GEN_BINDING_STATELESS
};

enum unit_surface_kind {
    UNIT_SURFACE_INVALID, /* any access is a fault */
    UNIT_SURFACE_NULL,
    UNIT_SURFACE_BUFFER,
    UNIT_SURFACE_1D,
    UNIT_SURFACE_2D,
    UNIT_SURFACE_3D,
    UNIT_SURFACE_VIDEO, /* a media surface state, for the scaler and for motion estimation */
};

/* A decoded surface state. Every byte that it describes lies in memory that the context may reach. */
struct unit_surface {
    uint8_t *base;
    uint64_t size_bytes;
    uint32_t width, height, depth; /* of mip level 0, as the state counts them */
    uint32_t row_bytes;            /* the width that media block messages see */
    uint32_t pitch_bytes;
    uint16_t format; /* the hardware's number */
    uint8_t kind;    /* enum unit_surface_kind */
    uint8_t tiling;  /* as in the surface state: 0 linear, 2 X, 3 Y */
    bool writable;
    bool refuses_blocks;        /* its pitch or its base is not aligned as media block messages need */
    uint8_t problem;            /* for UNIT_SURFACE_INVALID, the enum unit_fault_kind of an access */
    struct gen_refusal refusal; /* and what was refused, if that is the problem */

    struct gen_format_layout layout; /* all zero for a format that is not in the table */
    uint8_t swizzle[4];              /* what a read returns as red, green, blue, alpha: enum gen_select */
    bool is_array;
    /* Row y of one field is row 2y + bottom_field of the frame. `height` always counts the frame's rows. */
    bool is_field, bottom_field;
    uint8_t boundary_mode; /* the rows that a media block read repeats: enum unit_boundary_mode */
    uint32_t layer_rows;   /* from one layer of an array or a volume to the next */
    uint32_t chroma_row;   /* where a planar format's second plane starts */
    uint32_t v_row; /* and its third; then both count rows of `chroma_pitch_bytes`, which is otherwise 0 */
    uint32_t chroma_pitch_bytes;
    /* Chroma siting, for the scaler: the x and y of a chroma sample from its first pixel, in quarter pixels.
     */
    uint8_t chroma_quarters[2];
    /* Where the surface starts, from `base`. The state counts x in pixels, which media block messages take
     * to be dwords: `x_bytes` is for them, and `x` for all others. */
    uint32_t x_bytes, x, y;
    uint32_t range; /* which of the bindings' ranges holds it */

    uint8_t rotation; /* of the blocks of sample_8x8 and sample_unorm: enum gen_rotation */
    bool mirrors;     /* the scaler reflects the picture at its edges */

    /* Messages count their mip levels from the first. Without mipmaps both are 0. See mipmap.h. */
    uint8_t first_level, last_level;
    uint8_t base_half_levels;   /* the sampler magnifies up to this level of detail */
    uint8_t mip_layout;         /* enum unit_mip_layout */
    uint8_t level_alignment[2]; /* in pixels, across and down */
};

enum unit_mip_layout { UNIT_MIP_2D, UNIT_MIP_GEN8_3D, UNIT_MIP_GEN9_1D };

enum unit_boundary_mode {
    UNIT_BOUNDARY_NORMAL = 0,
    UNIT_BOUNDARY_PROGRESSIVE = 2,
    UNIT_BOUNDARY_INTERLACED = 3
};

/* A decoded sampler state. */
struct unit_sampler {
    bool valid, normalized;
    uint8_t mag_filter, min_filter; /* enum gen_filter */
    uint8_t address_modes[3];       /* enum gen_address_mode */
    uint32_t border[4];             /* floats, or integers for an integer format */
    struct gen_refusal refusal;     /* why it is not valid, unless it is missing */

    /* For choosing mip levels, as in the state. */
    uint8_t mip_filter, base_half_levels, trilinear_quality;
    bool preclamps, mip_filter_magnifies;
    int16_t lod_bias, min_lod, max_lod;

    /* These two hold for a sampler that is not valid too. */
    uint32_t table_offset;   /* from the dynamic state base to the first sampler */
    uint64_t scaler_address; /* of the state that sample_8x8 reads for this index */
};

/* One buffer object of a submission. */
struct unit_range {
    uint64_t address, size_bytes;
    uint8_t *memory;
    bool writable;
    bool is_snooped; /* cached by the CPU, on a GPU that does not share that cache */
    /* How many pages of further objects follow it without a gap. A surface may extend into them, and whoever
     * binds it must then make them follow in `memory` too (cs/stitching.h). */
    uint32_t adjacent_pages;
};

/* How many bytes are mapped from an address in the range onward. */
static inline uint64_t unit_mapped_bytes(const struct unit_range *range, uint64_t address)
{
    return range->size_bytes - (address - range->address) + (uint64_t)range->adjacent_pages * UNIT_PAGE_BYTES;
}

/* What all threads of a dispatch share. */
struct unit_bindings {
    uint32_t ver;
    uint32_t range_count;
    const struct unit_range *ranges; /* sorted by address */
    uint64_t general_base;           /* of 32-bit stateless and scratch messages */
    uint32_t local_bytes;
    bool is_strict; /* hold surfaces also to the rules that Intel's drivers do not always follow */
    struct unit_surface surfaces[UNIT_BINDING_COUNT];
    struct unit_sampler samplers[UNIT_SAMPLER_COUNT];
};

struct unit_message {
    uint32_t sfid, descriptor, extended;
    /* Bit i enables the message's slot i: the instruction's mask, moved down to its first lane. */
    uint32_t lane_mask;
    uint32_t lanes;
    const uint8_t *payload; /* both parts, one after the other */
    /* Must not overlap the payload. It comes with the destination's old bytes, which disabled slots keep. */
    uint8_t *reply;
    uint8_t *local_memory;
};

enum unit_fault_kind {
    UNIT_FAULT_NONE,
    UNIT_FAULT_UNKNOWN_MESSAGE,
    UNIT_FAULT_LATER_GENERATION, /* detail: the first that has the message */
    UNIT_FAULT_REFUSED,          /* a field of the message, which the refusal names */
    UNIT_FAULT_NO_HEADER,
    UNIT_FAULT_SHORT_PAYLOAD,   /* detail: the registers needed */
    UNIT_FAULT_SHORT_REPLY,     /* the same */
    UNIT_FAULT_BLOCK_SIZE,      /* detail: the rows in the high dword, and their bytes in the low */
    UNIT_FAULT_WINDOW_SIZE,     /* detail: the pixels */
    UNIT_FAULT_UNALIGNED,       /* detail: the offset */
    UNIT_FAULT_UNMAPPED,        /* detail: the address */
    UNIT_FAULT_READ_ONLY,       /* the same */
    UNIT_FAULT_NO_SAMPLER,      /* detail: the sampler */
    UNIT_FAULT_SAMPLER_REFUSED, /* the same */
    /* From here on, the detail is the binding. */
    UNIT_FAULT_UNBOUND,
    UNIT_FAULT_SURFACE_STATE,
    UNIT_FAULT_SURFACE_REFUSED,
    UNIT_FAULT_SURFACE_AUXILIARY,
    UNIT_FAULT_SURFACE_MEMORY,
    UNIT_FAULT_SURFACE_KIND,
    UNIT_FAULT_SURFACE_FORMAT,
    UNIT_FAULT_SURFACE_READ_ONLY,
    UNIT_FAULT_SURFACE_UNALIGNED,
    UNIT_FAULT_SURFACE_PLANAR,
    UNIT_FAULT_SURFACE_SNOOPED,
};

/* Plain numbers, because a GPU cannot format text. */
struct unit_fault {
    uint32_t kind; /* enum unit_fault_kind */
    uint32_t sfid, descriptor;
    uint64_t detail;
    struct gen_refusal refusal; /* for the kinds that end in REFUSED */
};

/* Carries out a message to memory or the sampler. Barriers and the end of a thread are the engine's own. The
 * host must be rounding to nearest. */
bool unit_send(const struct unit_bindings *bindings, const struct unit_message *message,
               struct unit_fault *fault);

/* Host only. */
void unit_fault_describe(const struct unit_fault *fault, char *text, unsigned size);
