/* Prints what the batch decoder finds, for CM_DUMP_BATCH: one line for each command or state, with the fields
 * that are not 0, and then its data in hexadecimal. */
#include "gen/decode.h"
#include "util/variable.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DWORDS_PER_LINE = 8 };

void gen_dump_item(FILE *file, unsigned ver, const struct gen_item *item)
{
    fprintf(file, "%012" PRIx64 " %s", item->address, item->name);
    if (item->index >= 0)
        fprintf(file, "[%d]", item->index);

    for (const struct gen_named_field *named = item->fields; named && named->name; named++) {
        uint64_t value = gen_item_value(item, ver, named->field);
        if (!value)
            continue;
        if (gen_amount(ver, named->field.bits) == 1)
            fprintf(file, " %s", named->name);
        else if (named->field.kind == GEN_ADDR || named->field.bits == 32)
            fprintf(file, " %s=0x%" PRIx64, named->name, value);
        else
            fprintf(file, " %s=%" PRId64, named->name, (int64_t)value);
    }

    for (unsigned i = item->fixed_dwords; i < item->dwords; i++) {
        bool starts_line = (i - item->fixed_dwords) % DWORDS_PER_LINE == 0;
        fprintf(file, "%s%08x", starts_line ? "\n               " : " ", item->dw[i]);
    }
    fputc('\n', file);
}

FILE *gen_dump_open(const char **path)
{
    *path = variable_text("CM_DUMP_BATCH", NULL);
    if (!*path)
        return NULL;
    return strcmp(*path, "-") ? fopen(*path, "ae") : stderr;
}

void gen_dump_close(FILE *file)
{
    if (file && file != stderr)
        fclose(file);
}
