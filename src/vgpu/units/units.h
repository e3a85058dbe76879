/* What `send` reaches. The units are freestanding C over plain data, so that one source serves the
 * interpreter, the CPU's compiled kernels and a GPU's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    UNIT_BINDING_COUNT = 256,
    UNIT_SAMPLER_COUNT = 16,
    UNIT_BINDING_LOCAL = 254,
    UNIT_BINDING_STATELESS = 255
};

enum unit_surface_kind {
    UNIT_SURFACE_INVALID, /* any access is a fault */
    UNIT_SURFACE_NULL,
    UNIT_SURFACE_BUFFER,
    UNIT_SURFACE_1D,
    UNIT_SURFACE_2D,
    UNIT_SURFACE_3D,
};

/* A decoded surface state. Every byte that it describes lies in memory that the context may reach. */
struct unit_surface {
    uint8_t *base;
    uint64_t size_bytes;
    uint32_t width, height, depth; /* as the state counts them */
    uint32_t row_bytes;            /* the width that media block messages see */
    uint32_t pitch_bytes;
    uint16_t format; /* the hardware's number */
    uint8_t kind;    /* enum unit_surface_kind */
    uint8_t tiling;  /* as in the surface state: 0 linear, 2 X, 3 Y */
    bool writable;
};

/* One buffer object of a submission. */
struct unit_range {
    uint64_t address, size_bytes;
    uint8_t *memory;
    bool writable;
};

/* What all threads of a dispatch share. */
struct unit_bindings {
    uint32_t ver;
    uint32_t range_count;
    const struct unit_range *ranges; /* sorted by address */
    uint64_t general_base;           /* of 32-bit stateless and scratch messages */
    uint32_t local_bytes;
    struct unit_surface surfaces[UNIT_BINDING_COUNT];
};

struct unit_message {
    uint32_t sfid, descriptor, extended;
    /* Bit i enables the message's slot i: the instruction's mask, moved down to its first lane. */
    uint32_t lane_mask;
    uint32_t lanes;
    const uint8_t *payload; /* both parts, one after the other */
    uint8_t *reply;         /* holds the destination's old bytes, which disabled slots keep */
    uint8_t *local_memory;
};

enum unit_fault_kind { UNIT_FAULT_NONE, UNIT_FAULT_UNKNOWN_MESSAGE };

/* Plain numbers, because a GPU cannot format text. */
struct unit_fault {
    uint32_t kind; /* enum unit_fault_kind */
    uint32_t sfid, descriptor;
    uint64_t detail;
};

/* Carries out a message to memory or the sampler. Barriers and the end of a thread are the engine's own. */
bool unit_send(const struct unit_bindings *bindings, const struct unit_message *message,
               struct unit_fault *fault);

/* Host only. */
void unit_fault_describe(const struct unit_fault *fault, char *text, unsigned size);
