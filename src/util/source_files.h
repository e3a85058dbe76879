/* Finds the line that an instruction comes from, and that line's text. */
#pragma once

#include "util/source_line.h"

#include <stdbool.h>

enum { SOURCE_QUOTE_BYTES = 200 };

/* The files that have been quoted from. It starts as zeros, but for `main`, and must not outlive the lines.
 */
struct source_files {
    /* If `text` is not NULL, it stands for the file of that name. Other files are read, and looked for in its
     * folder too. */
    struct source_text main;
    struct source_file *first;
};

/* The last row with a line that starts at or before `offset`, or NULL. */
const struct source_line *source_line_at(const struct source_line *lines, uint32_t count, uint32_t offset);

/* Whether both rows have the same line of the same file. False if either is NULL. */
bool source_line_is_same(const struct source_line *a, const struct source_line *b);

/* Writes the line without the white space around it, as printable UTF-8, and cut to fit. It is "" if the file
 * cannot be read. Returns `quote`. */
const char *source_files_quote(struct source_files *files, const struct source_line *line,
                               char quote[static SOURCE_QUOTE_BYTES]);
void source_files_free(struct source_files *files);
