/* Each file is read once, and indexed by line. */
#include "util/source_files.h"

#include "util/array.h"
#include "util/io.h"
#include "util/language.h"
#include "util/macros.h"
#include "util/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = 64 << 20 };

struct source_file {
    struct source_file *next;
    struct bytes contents; /* if it was read */
    const char **starts;   /* of each line, and then the end of the last */
    size_t start_count, start_capacity;
    const char *name, *folder;
};

const struct source_line *source_line_at(const struct source_line *lines, uint32_t count, uint32_t offset)
{
    uint32_t after = 0;
    for (uint32_t end = count; after < end;) {
        uint32_t middle = after + (end - after) / 2;
        if (lines[middle].offset <= offset)
            after = middle + 1;
        else
            end = middle;
    }
    while (after && !lines[after - 1].line)
        after--;
    return after ? &lines[after - 1] : NULL;
}

bool source_line_is_same(const struct source_line *a, const struct source_line *b)
{
    return a && b && a->line == b->line && !strcmp(a->file, b->file);
}

/* The name comes from a binary, so it may be that of a pipe, which must not block. */
static bool read_file(const char *path, struct bytes *contents)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    bool is_read = fd >= 0 && io_read_file(fd, MAX_FILE_BYTES, contents);
    if (fd >= 0)
        close(fd);
    return is_read;
}

static bool read_in(const char *folder, size_t length, const char *name, struct bytes *contents)
{
    char path[PATH_MAX];
    return folder && *name != '/' &&
           (size_t)snprintf(path, sizeof path, "%.*s/%s", (int)length, folder, name) < sizeof path &&
           read_file(path, contents);
}

/* The files may have moved since they were compiled. Intel's compiler ends the folder with "/." for a header
 * that it found beside the main file. */
static bool find_and_read(const char *main_file, const struct source_line *line, struct bytes *contents)
{
    const char *slash = main_file ? strrchr(main_file, '/') : NULL, *folder = line->folder;
    const char *beside = slash ? main_file : ".";
    size_t beside_length = slash ? (size_t)(slash - main_file) : 1, length = folder ? strlen(folder) : 0;
    bool was_beside = main_file && length >= 2 && !strcmp(folder + length - 2, "/.");
    return (was_beside && read_in(beside, beside_length, line->file, contents)) ||
           read_in(folder, length, line->file, contents) || read_file(line->file, contents) ||
           read_in(beside, beside_length, line->file, contents);
}

static bool is_same_text(const char *a, const char *b)
{
    return !strcmp(a ? a : "", b ? b : "");
}

static void add_start(struct source_file *file, const char *start)
{
    if (ARRAY_RESERVE(file->starts, file->start_capacity, file->start_count + 1))
        file->starts[file->start_count++] = start;
}

/* As for a compiler, a line ends with LF, CR LF or CR. */
static void index_lines(struct source_file *file, const char *text, size_t size)
{
    const char *end = text + size;
    add_start(file, text + language_mark_bytes(text, size));
    for (const char *at = text; at + 1 < end; at++)
        if (*at == '\n' || (*at == '\r' && at[1] != '\n'))
            add_start(file, at + 1);
    add_start(file, end);
}

static const struct source_file *find_file(struct source_files *files, const struct source_line *line)
{
    for (const struct source_file *file = files->first; file; file = file->next)
        if (is_same_text(file->name, line->file) && is_same_text(file->folder, line->folder))
            return file;
    struct source_file *file = calloc(1, sizeof *file);
    if (!file)
        return NULL;
    file->name = line->file;
    file->folder = line->folder;
    file->next = files->first;
    files->first = file;

    const struct source_text *main = &files->main;
    if (main->text && !strcmp(basename(main->file), basename(line->file)))
        index_lines(file, main->text, main->size);
    else if (find_and_read(main->file, line, &file->contents))
        index_lines(file, (const char *)file->contents.data, file->contents.size);
    return file;
}

const char *source_files_quote(struct source_files *files, const struct source_line *line,
                               char quote[static SOURCE_QUOTE_BYTES])
{
    const struct source_file *file = find_file(files, line);
    *quote = '\0';
    if (!file || !line->line || line->line >= file->start_count)
        return quote;
    const char *start = file->starts[line->line - 1], *end = file->starts[line->line];
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    const int room = SOURCE_QUOTE_BYTES - sizeof "...";
    snprintf(quote, SOURCE_QUOTE_BYTES, "%.*s%s", (int)MIN(end - start, room), start,
             end - start > room ? "..." : "");
    return text_make_printable(quote);
}

void source_files_free(struct source_files *files)
{
    for (struct source_file *file; (file = files->first); free(file)) {
        files->first = file->next;
        free(file->contents.data);
        free((void *)file->starts);
    }
}
