/* Wraps bare Gen code in a CISA container of any version, with no vISA. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CISA_INPUT_VALUE = 0x00,
    CISA_INPUT_SAMPLER = 0x01,
    CISA_INPUT_SURFACE = 0x02,
    CISA_INPUT_GROUP_SIZE = 0x08,
    CISA_INPUT_GROUP_COUNT = 0x10,
    CISA_INPUT_LOCAL_ID = 0x18,
    CISA_INPUT_DEPENDENCY_VECTORS = 0x20,
    CISA_INPUT_SCOREBOARD = 0x2A,
};

struct cisa_input {
    uint8_t kind;
    uint16_t offset, size; /* offset 32 is r1.0 */
};

struct cisa_code {
    uint8_t platform; /* gen_info's cisa_platform */
    const void *bytes;
    size_t size;
};

/* The arrays end at their first entry of size 0. */
struct cisa_kernel {
    const char *name;
    struct cisa_input inputs[257];
    struct cisa_code binaries[4];
    uint8_t slm_size; /* in KiB; up to version 3.1 in units of 4 KiB */
    bool no_barrier;
};

/* The caller frees the result; NULL when memory runs out. */
uint8_t *cisa_write(unsigned major, unsigned minor, const struct cisa_kernel *kernels, unsigned count,
                    size_t *size);
