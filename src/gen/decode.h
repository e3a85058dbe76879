/* The batch decoder, behind CM_DUMP_BATCH and the tests that compare batches. It follows a batch without
 * running it, and hands a callback each command and each piece of indirect state that a command points to,
 * with named fields. The virtual GPU executes batches with a parser of its own, in vgpu/cs. */
#pragma once

#include "gen/layouts.h"

#include <stdbool.h>
#include <stdio.h>

/* A command, a state structure, or plain data (which has no fields). */
struct gen_item {
    const char *name;
    const struct gen_named_field *fields; /* ends with an entry whose name is NULL */
    int index;                            /* in its table, or -1 */
    uint64_t address;
    const uint32_t *dw;
    unsigned dwords;
    unsigned fixed_dwords; /* the dwords after these are data without fields */
};

struct gen_table_sizes {
    unsigned bindings, samplers;
    unsigned
        sampler8x8_bytes; /* how much of the samplers' table is data, if the kernel has a media surface */
};

struct gen_decoder {
    unsigned ver;
    /* The memory at a GPU address, or NULL unless all `size` bytes are there. */
    const void *(*read)(void *context, uint64_t address, uint64_t size);
    void (*visit)(void *context, const struct gen_item *item);
    /* Optional. A binding table or sampler table does not record its length, so a caller that knows the
     * lengths for an interface descriptor gives them here. Otherwise the descriptor's prefetch counts are
     * used. */
    void (*table_sizes)(void *context, unsigned descriptor, struct gen_table_sizes *sizes);
    void *context;
    struct gen_bases {
        uint64_t surface, dynamic, indirect;
    } bases; /* the heaps' addresses until the batch's first STATE_BASE_ADDRESS */
};

/* Follows the batch at `address` to its end. Returns false if it runs out of readable memory, holds an
 * unknown command, or does not end. */
bool gen_decode_batch(const struct gen_decoder *decoder, uint64_t address);

static inline uint64_t gen_item_value(const struct gen_item *item, unsigned ver, struct gen_field field)
{
    return gen_field_get(field, ver, item->dw, item->dwords);
}

/* Prints the name, the fields that are not 0, and the data. */
void gen_dump_item(FILE *file, unsigned ver, const struct gen_item *item);

/* The file that CM_DUMP_BATCH names ("-" for standard error), to append to. NULL when the variable is not
 * set, and then `*path` is NULL too, or when the file cannot be opened. Closing accepts NULL. */
FILE *gen_dump_open(const char **path);
void gen_dump_close(FILE *file);
