/* Probes: how a kernel that was built for checking tells the checker what only its source knows, such as the
 * length of an array. A probe is a read or a write of one dword of local memory, at an address far past the
 * end of any group's. Without the checker such a read gives 0 and such a write is dropped.
 *
 * compiler/spirv puts probes into OpenCL kernels, and compiler/cm/lower/probes.c into CM kernels. */
#pragma once

/* The build option that asks for them. */
#define PROBE_OPTION "-fcheck"
#define PROBE_FAILURE "a program does not build with " PROBE_OPTION ", so the checker will find less in it"

enum probe_address {
    PROBE_BASE = 0x0FF00000,

    /* A kernel that has caught itself in a mistake writes two numbers, and then an enum probe_mistake. */
    PROBE_FIRST = PROBE_BASE,
    PROBE_SECOND = PROBE_BASE + 4,
    PROBE_MISTAKE = PROBE_BASE + 8,
    /* An OpenCL kernel starts by writing its enum probe_lanes. */
    PROBE_LANES = PROBE_BASE + 0x100,
    /* Before a barrier that leaves out a kind of memory: the enum probe_memory that it does not order. */
    PROBE_BARRIER = PROBE_BASE + 0x200,
    /* An atomic exchange here gives 0, which the compiler cannot know to be the same in all lanes. */
    PROBE_ZERO = PROBE_BASE + 0x300,

    /* Reads give 0, and the checker follows where that goes. Each place in a kernel reads another address of
     * its range, so that the optimiser does not merge them. */
    PROBE_RANGE_BYTES = 0x10000,
    PROBE_UNWRITTEN = PROBE_BASE + PROBE_RANGE_BYTES,    /* the first value of a variable */
    PROBE_QUOTIENT = PROBE_BASE + 2 * PROBE_RANGE_BYTES, /* the result of a division by zero */
    PROBE_PARDON = PROBE_BASE + 3 * PROBE_RANGE_BYTES,   /* whatever is combined with it counts as written */
    PROBE_END = PROBE_BASE + 4 * PROBE_RANGE_BYTES,
};

static inline unsigned probe_in_range(enum probe_address range, unsigned place)
{
    enum { TOO_FAR_TO_MERGE = 64 };
    return range + place * TOO_FAR_TO_MERGE % PROBE_RANGE_BYTES;
}

/* The comments give the two numbers. include/cm/core/builtin.h repeats the values that its headers use. */
enum probe_mistake {
    PROBE_ELEMENT = 1,   /* of a CM vector, or a matrix as a whole: the index and the count */
    PROBE_BLOCK_OFFSET,  /* the offset, and what it must be a multiple of */
    PROBE_ROW,           /* of a CM matrix: the index and the count */
    PROBE_COLUMN,        /* the same */
    PROBE_PRIVATE_INDEX, /* of an array: the index and the length */
    PROBE_LOCAL_INDEX,
    PROBE_OTHER_INDEX,
    PROBE_PRIVATE_OFFSET, /* of a pointer in its variable: the offset and the size, in bytes */
    PROBE_LOCAL_OFFSET,
    PROBE_OTHER_OFFSET,
    PROBE_IMAGE_X, /* the coordinate and the image's size */
    PROBE_IMAGE_Y,
    PROBE_IMAGE_Z,
    PROBE_IMAGE_READ_TYPE, /* whether the kernel takes the pixels for floats */
    PROBE_IMAGE_WRITE_TYPE,
};

enum probe_lanes {
    PROBE_LANES_IN_STEP,     /* the kernel works with sub-groups, and may rely on their order */
    PROBE_LANES_INDEPENDENT, /* it cannot know which work items share a thread */
};

enum probe_memory { PROBE_LOCAL_MEMORY = 1 << 0, PROBE_GLOBAL_MEMORY = 1 << 1 };

/* What fills a buffer that is to count as unwritten, repeated. As a float it is a NaN. */
#define PROBE_UNWRITTEN_DWORD 0xFFA5D3B7u
