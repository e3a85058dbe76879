/* Lines are printed in the order in which they are complete, which puts a value before its uses. */
#include "vgpu/observer/stretch.h"

#include "util/macros.h"

#include <stdlib.h>
#include <string.h>

/* In an unrolled loop, a line uses its own last result: the same operation changes the same register again.
 */
static bool repeats(const struct eu_inst *producer, const struct eu_inst *user)
{
    return producer->op == user->op && user->op != EU_OP_SEL && producer->dst.offset == user->dst.offset;
}

void stretch_read(struct stretch *stretch, struct stretch_site site, unsigned offset, unsigned bytes)
{
    for (unsigned at = offset; at < MIN(offset + bytes, EU_REGISTER_BYTES); at++) {
        struct stretch_event *event =
            stretch->producers[at] ? &stretch->events[stretch->producers[at] - 1] : NULL;
        if (!event)
            continue;
        if (!source_line_is_same(event->site.line, site.line))
            event->is_used_by_another = true;
        else if (repeats(event->site.inst, site.inst))
            event->sequel = &stretch->events[stretch->count];
        else
            event->is_used_by_its_line = true;
    }
}

void stretch_add(struct stretch *stretch, struct stretch_site site, char *text, enum stretch_kind kind)
{
    stretch->events[stretch->count++] = (struct stretch_event){site, text, kind};
}

void stretch_write(struct stretch *stretch, unsigned offset, unsigned bytes, bool is_shown)
{
    for (unsigned at = offset; at < MIN(offset + bytes, EU_REGISTER_BYTES); at++)
        stretch->producers[at] = is_shown ? (uint16_t)stretch->count : 0;
}

void print_indented(FILE *stream, int spaces, const char *text)
{
    while (*text) {
        int length = (int)strcspn(text, "\n");
        fprintf(stream, "%*s%.*s\n", spaces, "", length, text);
        text += length + (text[length] != '\0');
    }
}

static bool is_shown(const struct stretch_event *event)
{
    while (event->sequel && event->sequel->text && !event->is_used_by_another)
        event = event->sequel;
    return event->site.line &&
           (event->kind == STRETCH_ACTION || !event->is_used_by_its_line || event->is_used_by_another);
}

static bool is_last_of_its_line(const struct stretch *stretch, unsigned index)
{
    for (unsigned later = index + 1; later < stretch->count; later++)
        if (is_shown(&stretch->events[later]) &&
            source_line_is_same(stretch->events[later].site.line, stretch->events[index].site.line))
            return false;
    return true;
}

static void print_line(const struct stretch *stretch, const struct source_line *line,
                       struct source_files *files, FILE *stream)
{
    char quote[SOURCE_QUOTE_BYTES];
    const char *last_result = NULL; /* in a row that is still open */
    fprintf(stream, "%s:%u: %s\n", line->file, line->line, source_files_quote(files, line, quote));
    for (const struct stretch_event *event = stretch->events; event < stretch->events + stretch->count;
         event++) {
        if (!is_shown(event) || !source_line_is_same(event->site.line, line))
            continue;
        bool is_single = event->kind == STRETCH_SCALAR;
        if (last_result && !is_single)
            fputc('\n', stream);
        if (is_single && !(last_result && !strcmp(last_result, event->text)))
            fprintf(stream, last_result ? ", %s" : "    = %s", event->text);
        else if (event->kind == STRETCH_VECTOR)
            fprintf(stream, "    = %s\n", event->text);
        else if (!is_single)
            print_indented(stream, 4, event->text);
        last_result = is_single ? event->text : NULL;
    }
    if (last_result)
        fputc('\n', stream);
}

void stretch_print(struct stretch *stretch, struct source_files *files, FILE *stream)
{
    for (unsigned i = 0; i < stretch->count; i++)
        if (is_shown(&stretch->events[i]) && is_last_of_its_line(stretch, i))
            print_line(stretch, stretch->events[i].site.line, files, stream);
    if (stretch->count)
        memset(stretch->producers, 0, sizeof stretch->producers);
    for (; stretch->count; stretch->count--) {
        free(stretch->events[stretch->count - 1].text);
        stretch->events[stretch->count - 1].text = NULL;
    }
}
