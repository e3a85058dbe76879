/* The supported GPU generations, one row each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gen_info {
    const char *name; /* as in "virtual:skl" */
    unsigned ver;
    uint8_t cisa_platform; /* the id of its binaries in a CISA container */

    /* The part that the virtual GPU presents. */
    uint16_t pci_id;
    uint8_t revision;
    uint8_t subslices, eus_per_subslice, threads_per_eu;
    uint32_t timestamp_hz;
};

/* Both return NULL when there is no such platform. */
const struct gen_info *gen_find(const char *name);
const struct gen_info *gen_at(unsigned index);
