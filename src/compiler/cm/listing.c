/* The listing has one line for each instruction, and comments where the file or the line changes (IGC,
 * G4_BB::emitInstructionSourceLineMapping()). The instructions' sizes come from the code itself. */
#include "compiler/cm/listing.h"

#include "compiler/cm/memory.h"

#include <stdlib.h>
#include <string.h>

#define FILE_COMMENT "// File: "
#define LINE_COMMENT "// Line "

enum { COMPACT_BYTES = 8, FULL_BYTES = 16, COMPACT_CONTROL_BIT = 29 };

static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) ? NULL : text + strlen(start);
}

static bool is_instruction(const char *line)
{
    line += strspn(line, " ");
    bool is_label = *line && line[strlen(line) - 1] == ':' && !strchr(line, ' ');
    return *line && !after(line, "//") && !is_label;
}

static uint32_t instruction_bytes(const uint8_t *instruction)
{
    return instruction[COMPACT_CONTROL_BIT / 8] >> COMPACT_CONTROL_BIT % 8 & 1 ? COMPACT_BYTES : FULL_BYTES;
}

bool listing_read_lines(char *listing, struct isa_blob *code)
{
    struct source_line *rows = must_have(calloc(code->size / COMPACT_BYTES + 1, sizeof *rows));
    struct source_line next = {.file = ""};
    uint32_t count = 0;
    for (char *line; (line = strsep(&listing, "\n"));) {
        if (after(line, FILE_COMMENT)) {
            const char *file = after(line, FILE_COMMENT);
            next.file = after(file, "./") ? after(file, "./") : file;
        } else if (after(line, LINE_COMMENT)) {
            next.line = (uint32_t)strtoul(after(line, LINE_COMMENT), NULL, 10);
        } else if (is_instruction(line)) {
            if (next.offset + COMPACT_BYTES > code->size)
                return false;
            if (next.line &&
                (!count || rows[count - 1].line != next.line || rows[count - 1].file != next.file))
                rows[count++] = next;
            next.offset += instruction_bytes(code->bytes + next.offset);
        }
    }
    code->lines = rows;
    code->line_count = count;
    return next.offset == code->size;
}
