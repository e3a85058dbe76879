/* Turns the instructions of a watched thread into source lines with their results.
 *
 * A compiler interleaves the instructions of neighbouring lines, and most of their results are only steps on
 * the way, such as addresses. So a stretch of instructions is collected, up to the next backward branch or
 * barrier. Then each of its lines is printed once, without the results that only that line has used. */
#pragma once

#include "util/source_files.h"
#include "vgpu/eu/inst.h"

#include <stdio.h>

enum { STRETCH_MAX_EVENTS = 2048 };

enum stretch_kind {
    STRETCH_ACTION, /* always shown; its text may have several rows */
    STRETCH_COMPARISON,
    STRETCH_VECTOR,
    STRETCH_SCALAR, /* those that follow each other share a row */
};

struct stretch_site {
    const struct eu_inst *inst;
    const struct source_line *line; /* or NULL */
};

/* It starts as zeros. */
struct stretch {
    struct stretch_event {
        struct stretch_site site;
        char *text;
        enum stretch_kind kind;
        bool is_used_by_its_line, is_used_by_another;
        const struct stretch_event *sequel; /* the next round of an unrolled loop, with which it is shown */
    } events[STRETCH_MAX_EVENTS];
    unsigned count;
    uint16_t producers[EU_REGISTER_BYTES]; /* for each byte, one more than the index of an event, or 0 */
};

/* An instruction reads these bytes of the registers. */
void stretch_read(struct stretch *stretch, struct stretch_site site, unsigned offset, unsigned bytes);
/* Takes `text`. The stretch must not be full. */
void stretch_add(struct stretch *stretch, struct stretch_site site, char *text, enum stretch_kind kind);
/* These bytes now hold the result of the last event, or with `!is_shown` something else. */
void stretch_write(struct stretch *stretch, unsigned offset, unsigned bytes, bool is_shown);
/* Prints it and empties it. */
void stretch_print(struct stretch *stretch, struct source_files *files, FILE *stream);

/* Writes each row of `text` behind that many spaces. */
void print_indented(FILE *stream, int spaces, const char *text);
