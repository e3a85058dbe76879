/* A copy lies in one allocation. The same code first measures it, and then fills it. */
#include "vgpu/report/kernel_names.h"

#include "util/macros.h"
#include "util/source_files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct room {
    char *start; /* zeros; NULL while measuring */
    size_t used;
};

static void *take(struct room *room, size_t bytes)
{
    void *taken = room->start ? room->start + room->used : NULL;
    room->used += bytes;
    return taken;
}

static const char *copy_text(struct room *room, const char *text, size_t length)
{
    char *copy = take(room, length + 1);
    return copy && text ? memcpy(copy, text, length) : NULL;
}

static const char *copy_name(struct room *room, const char *name)
{
    return name ? copy_text(room, name, strnlen(name, PATH_MAX)) : NULL;
}

/* What needs alignment comes first. */
static struct kernel_names *lay_out(struct room *room, const char *kernel, const struct kernel_debug *given)
{
    struct kernel_names *names = take(room, sizeof *names);
    const char **bindings = take(room, given->binding_count * sizeof *bindings);
    struct source_line *lines = take(room, given->line_count * sizeof *lines);

    for (uint32_t i = 0; i < given->binding_count; i++) {
        const char *name = copy_name(room, given->bindings[i]);
        if (names)
            bindings[i] = name;
    }
    const char *file = NULL, *folder = NULL;
    for (uint32_t i = 0; i < given->line_count; i++) {
        const struct source_line *line = &given->lines[i];
        if (!i || line->file != line[-1].file) {
            file = copy_name(room, line->file);
            folder = copy_name(room, line->folder);
        }
        if (names)
            lines[i] = (struct source_line){line->offset, line->line, file, folder};
    }
    struct kernel_debug copy = *given;
    copy.bindings = bindings;
    copy.lines = lines;
    copy.source.file = copy_name(room, given->source.file);
    copy.source.text = copy_text(room, given->source.text, given->source.size);
    kernel = copy_name(room, kernel ? kernel : "");
    if (names)
        *names = (struct kernel_names){1, kernel, copy};
    return names;
}

struct kernel_names *kernel_names_create(const char *kernel, const struct kernel_debug *debug)
{
    static const struct kernel_debug nothing;
    struct room room = {0};
    lay_out(&room, kernel, debug ? debug : &nothing);
    room = (struct room){calloc(1, room.used)};
    return room.start ? lay_out(&room, kernel, debug ? debug : &nothing) : NULL;
}

struct kernel_names *kernel_names_retain(struct kernel_names *names)
{
    if (names)
        names->references++;
    return names;
}

void kernel_names_release(struct kernel_names *names)
{
    if (names && !--names->references)
        free(names);
}

const char *kernel_names_binding(const struct kernel_names *names, unsigned index)
{
    const char *name = names && index < names->debug.binding_count ? names->debug.bindings[index] : NULL;
    return name ? name : "";
}

const struct source_line *kernel_names_line(const struct kernel_names *names, uint32_t instruction)
{
    return names ? source_line_at(names->debug.lines, names->debug.line_count, instruction) : NULL;
}
