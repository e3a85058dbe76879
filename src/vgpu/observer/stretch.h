/* Turns the instructions of a watched thread into source lines with their results.
 *
 * A compiler interleaves the instructions of neighbouring lines, and most of their results are only steps on
 * the way, such as addresses. So a stretch of instructions is collected, up to the next backward branch or
 * barrier. Then each of its lines is printed once, without the results that only that line has used. */
#pragma once

#include "util/source_files.h"
#include "vgpu/eu/registers.h"

#include <stdio.h>

enum { STRETCH_MAX_EVENTS = 2048 };

/* It starts as zeros. */
struct stretch {
    struct stretch_event {
        const struct source_line *line;
        char *text;
        bool is_result, is_used_by_its_line, is_used_by_another;
    } events[STRETCH_MAX_EVENTS];
    unsigned count;
    uint16_t producers[EU_REGISTER_BYTES]; /* for each byte, one more than the index of an event, or 0 */
};

/* An instruction of `line` reads these bytes of the registers. */
void stretch_read(struct stretch *stretch, const struct source_line *line, unsigned offset, unsigned bytes);
/* Takes `text`, which may have several rows. An event that is no result is always shown. The stretch must not
 * be full. */
void stretch_add(struct stretch *stretch, const struct source_line *line, char *text, bool is_result);
/* These bytes now hold the result of the last event, or with `!is_shown` something else. */
void stretch_write(struct stretch *stretch, unsigned offset, unsigned bytes, bool is_shown);
/* Prints it and empties it. */
void stretch_print(struct stretch *stretch, struct source_files *files, FILE *stream);

/* Writes each row of `text` behind that many spaces. */
void print_indented(FILE *stream, int spaces, const char *text);
