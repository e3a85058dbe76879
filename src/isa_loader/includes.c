/* A scan for include directives that errs toward too many files, which costs at most a needless build. It
 * ignores conditionals and comments, and takes a header from every folder that has one of that name, not only
 * from the first. So the key changes when a header appears earlier on the search path, and #include_next
 * needs no case. */
#include "isa_loader/includes.h"

#include "util/array.h"
#include "util/file.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_PROBES = 8192, MAX_HEADER_BYTES = 64 << 20 };

struct scan {
    const struct isa_include_search *search;
    struct isa_includes *includes;
};

static struct cache_key stamp_of(const char *path, struct stat *status)
{
    if (stat(path, status))
        *status = (struct stat){0};
    struct cache_key stamp = {0};
    const int64_t facts[] = {(int64_t)status->st_ino, status->st_size, status->st_ctim.tv_sec,
                             status->st_ctim.tv_nsec};
    if (status->st_mode && !S_ISDIR(status->st_mode))
        cache_key_add(&stamp, facts, sizeof facts);
    return stamp;
}

/* With its slash; 0 for a bare name. */
static int folder_length(const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    return slash ? (int)(slash + 1 - path) : 0;
}

static struct cache_key identify(const char *path, const struct stat *file)
{
    char name[PATH_MAX];
    struct stat folder = {0};
    snprintf(name, sizeof name, "%.*s.", folder_length(path), path);
    stat(name, &folder);
    struct cache_key identity = {0};
    const uint64_t facts[] = {file->st_dev, file->st_ino, folder.st_dev, folder.st_ino};
    cache_key_add(&identity, facts, sizeof facts);
    return identity;
}

static void probe(struct isa_includes *includes, const char *path)
{
    for (size_t i = 0; i < includes->count; i++)
        if (!strcmp(includes->probes[i].path, path))
            return;
    struct stat status;
    struct isa_probe added = {.stamp = stamp_of(path, &status)};
    if (S_ISREG(status.st_mode))
        added.identity = identify(path, &status);
    bool is_special = status.st_mode && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
    if (!is_special && includes->count < MAX_PROBES &&
        ARRAY_RESERVE(includes->probes, includes->capacity, includes->count + 1) &&
        (added.path = strdup(path)))
        includes->probes[includes->count++] = added;
    else
        includes->complete = false;
}

static void probe_in(struct isa_includes *includes, const char *folder, int length, const char *name)
{
    char path[PATH_MAX];
    if (*name == '/')
        length = 0;
    const char *slash = length && folder[length - 1] != '/' ? "/" : "";
    if (snprintf(path, sizeof path, "%.*s%s%s", length, folder, slash, name) < PATH_MAX)
        probe(includes, path);
}

static void look_for(const struct scan *scan, const char *name, bool is_quoted, const char *includer)
{
    const struct isa_include_search *search = scan->search;
    if (is_quoted)
        probe_in(scan->includes, includer ? includer : "", folder_length(includer), name);
    for (size_t i = 0; i < search->options->count; i++) {
        const char *folder = isa_options_value(search->options, &i, "-I");
        folder = folder ? folder : isa_options_value(search->options, &i, "-isystem");
        if (folder)
            probe_in(scan->includes, folder, (int)strlen(folder), name);
    }
    if (search->other_folder)
        probe_in(scan->includes, search->other_folder, (int)strlen(search->other_folder), name);
}

/* Joins the lines that end in a backslash. As clang does, it allows spaces after that. */
static void splice_lines(struct bytes *text)
{
    char *to = (char *)text->data;
    for (const char *from = to, *end = to + text->size; from < end; from++) {
        size_t gap = *from == '\\' ? strspn(from + 1, " \t\r") + 1 : 0;
        if (gap && from[gap] == '\n')
            from += gap;
        else
            *to++ = (char)(*from ? *from : ' ');
    }
    *to = '\0';
}

static const char *skip_blanks(const char *text)
{
    for (const char *end;; text = end + 2) {
        text += strspn(text, " \t\f\v");
        if (strncmp(text, "/*", 2) != 0 || !(end = strstr(text + 2, "*/")))
            return text;
    }
}

/* If `text` begins with a word that takes a header's name, returns where that name is due. */
static const char *skip_keyword(const char *text, const char *const *keywords)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) || text[length] == '_')
        length++;
    for (; *keywords; keywords++)
        if (strlen(*keywords) == length && !strncmp(text, *keywords, length))
            return skip_blanks(text + length);
    return NULL;
}

/* If a directive or an operator that takes a header's name begins at `text`, returns where that name is due.
 */
static const char *find_operand(const char *text)
{
    static const char *const directives[] = {"include", "include_next", "import", NULL};
    static const char *const operators[] = {"__has_include", "__has_include_next", NULL};
    if (*text == '#')
        return skip_keyword(skip_blanks(text + 1), directives);
    if (!strncmp(text, "%:", 2))
        return skip_keyword(skip_blanks(text + 2), directives);
    const char *parenthesis = skip_keyword(text, operators);
    return parenthesis && *parenthesis == '(' ? skip_blanks(parenthesis + 1) : NULL;
}

/* `text` is followed by a NUL, and is changed. */
static void scan_text(const struct scan *scan, struct bytes text, const char *path)
{
    splice_lines(&text);
    /* OpenCL C has trigraphs, which can spell both # and a backslash. */
    if (strstr((char *)text.data, "?\?=") || strstr((char *)text.data, "?\?/"))
        scan->includes->complete = false;
    for (const char *at = (char *)text.data; (at = strpbrk(at, "#%_")); at++) {
        const char *operand = find_operand(at);
        if (operand && (*operand == '"' || *operand == '<')) {
            char name[PATH_MAX];
            int length = (int)strcspn(operand + 1, *operand == '"' ? "\"\n" : ">\n");
            snprintf(name, sizeof name, "%.*s", length, operand + 1);
            look_for(scan, name, *operand == '"', path);
        } else if (operand && (isalpha((unsigned char)*operand) || *operand == '_')) {
            scan->includes->complete = false;
        }
    }
}

/* Headers that include each other through ".." have ever new paths, so a file is scanned only under its
 * first. */
static void scan_header(const struct scan *scan, size_t index)
{
    struct isa_includes *includes = scan->includes;
    const struct isa_probe header = includes->probes[index];
    size_t first = 0;
    while (memcmp(&includes->probes[first].identity, &header.identity, sizeof header.identity) != 0)
        first++;
    cache_key_add_text(&includes->key, header.path);
    if (first < index) {
        cache_key_add_text(&includes->key, includes->probes[first].path);
        return;
    }
    struct bytes text = {0};
    int fd = open(header.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && io_read_file(fd, MAX_HEADER_BYTES, &text) && text.size < MAX_HEADER_BYTES) {
        cache_key_add(&includes->key, text.data, text.size);
        scan_text(scan, text, header.path);
    } else {
        includes->complete = false;
    }
    free(text.data);
    if (fd >= 0)
        close(fd);
}

static void scan_copy(const struct scan *scan, const void *text, size_t size, const char *path)
{
    struct bytes copy = {calloc(size + 1, 1), size};
    if (copy.data && size) {
        memcpy(copy.data, text, size);
        scan_text(scan, copy, path);
    }
    scan->includes->complete &= copy.data != NULL;
    free(copy.data);
}

void isa_includes_find(const struct isa_include_search *search, struct isa_includes *includes)
{
    const struct scan scan = {search, includes};
    *includes = (struct isa_includes){.complete = true};
    for (size_t i = 0; i < search->options->count; i++) {
        const char *forced = isa_options_value(search->options, &i, "-include");
        if (forced)
            look_for(&scan, forced, true, NULL);
        else if (strstr(search->options->items[i].word, "__has_include"))
            includes->complete = false;
    }
    /* clang reads a CM file itself, so that must not change during the build either. */
    if (search->path)
        probe(includes, search->path);
    scan_copy(&scan, search->text.data, search->text.size, search->path);
    if (search->implied_header)
        look_for(&scan, search->implied_header, false, NULL);
    /* Scanning a header adds to the list. */
    for (size_t i = 0; i < includes->count; i++)
        if (isa_probe_found(&includes->probes[i]))
            scan_header(&scan, i);
}

void isa_includes_release(struct isa_includes *includes)
{
    for (size_t i = 0; i < includes->count; i++)
        free(includes->probes[i].path);
    free(includes->probes);
}

bool isa_includes_unchanged(const struct isa_includes *includes)
{
    for (const struct isa_probe *old = includes->probes; old < includes->probes + includes->count; old++) {
        struct cache_key stamp = stamp_of(old->path, &(struct stat){0});
        if (memcmp(&stamp, &old->stamp, sizeof stamp) != 0)
            return false;
    }
    return true;
}
