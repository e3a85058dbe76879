/* Reads a batch for people and tests: its commands, and the state that they lead to, field by field. */
#pragma once

#include "gen/packing.h"

#include <stdbool.h>
#include <stdio.h>

struct gen_named_field {
    const char *name;
    struct gen_field field;
};

#define GEN_NAMED_FIELD(name, dword, first_bit, bits, kind) {#name, {dword, first_bit, GEN_##kind, bits}},

/* A command, a state structure, or plain data (which has no fields). */
struct gen_item {
    const char *name;
    const struct gen_named_field *fields; /* until one without a name */
    int index;                            /* in its table, or -1 */
    uint64_t address;
    const uint32_t *dw;
    unsigned dwords;
    unsigned fixed_dwords; /* those after them are data */
};

struct gen_decoder {
    unsigned ver;
    /* The memory at a GPU address, or NULL unless all `size` bytes are there. */
    const void *(*read)(void *context, uint64_t address, uint64_t size);
    void (*visit)(void *context, const struct gen_item *item);
    /* Tables do not say where they end: optionally, the entries behind a descriptor. Else its hints count. */
    void (*table_sizes)(void *context, unsigned descriptor, unsigned *bindings, unsigned *samplers);
    void *context;
    struct gen_bases {
        uint64_t surface, dynamic, indirect;
    } bases; /* that earlier batches left */
};

/* Follows the batch to its end. False when it leaves the memory, does not end, or holds an unknown command.
 */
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
