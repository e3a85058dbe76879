/* The language is a library of templates, so clang places many of a user's mistakes inside our headers, and
 * lists the instantiations that led there as notes. Such a message moves to the innermost of those that lies
 * in the user's files. Notes about our headers are dropped, but for a list of the ways to call a function. A
 * message of a later step gets its source line and caret here. */
#include "compiler/cm/diagnostics.h"

#include "compiler/cm/call_forms.h"
#include "compiler/cm/clang.h"
#include "compiler/cm/explanations.h"
#include "util/array.h"
#include "util/file.h"
#include "util/language.h"
#include "util/text.h"

#include <ctype.h>
#include <fnmatch.h>

#define INCLUDED_FROM "In file included from "

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR, SEVERITY_FATAL, SEVERITY_NONE };

static const char *const severity_names[] = {"note: ", "warning: ", "error: ", "fatal error: ", ""};

struct message {
    enum severity severity; /* SEVERITY_NONE for a line that a tool printed in no known form */
    const char *file;       /* NULL if it has no place */
    unsigned long line, column;
    const char *text;
    const char *include_stack, *excerpt; /* whole lines, or empty */
};

struct messages {
    struct message *items;
    size_t count, capacity;
};

static bool parse_severity(const char *text, struct message *message)
{
    for (enum severity severity = 0; severity < SEVERITY_NONE; severity++)
        if (starts_with(text, severity_names[severity])) {
            message->severity = severity;
            message->text = text + strlen(severity_names[severity]);
            return true;
        }
    return false;
}

/* A path may hold colons, so this takes the first one that the rest of a message's head follows. */
static struct message parse_line(const char *line)
{
    struct message message = {.severity = SEVERITY_NONE, .text = line, .include_stack = "", .excerpt = ""};
    if (parse_severity(line, &message))
        return message;
    for (const char *colon = line; (colon = strchr(colon, ':')); colon++) {
        if (!isdigit((unsigned char)colon[1]))
            continue;
        char *end;
        message.line = strtoul(colon + 1, &end, 10);
        message.column = *end == ':' && isdigit((unsigned char)end[1]) ? strtoul(end + 1, &end, 10) : 0;
        if (starts_with(end, ": ") && parse_severity(end + 2, &message)) {
            message.file = must_have(strndup(line, (size_t)(colon - line)));
            break;
        }
    }
    return message;
}

static bool is_caret_line(const char *line)
{
    return line && strchr(line, '^') && !line[strspn(line, " \t~^")];
}

/* clang follows a message with its source line, a line of carets, and perhaps an indented suggestion. */
static size_t count_excerpt_lines(const char *const *lines)
{
    if (!lines[0] || !is_caret_line(lines[1]))
        return 0;
    bool has_suggestion =
        lines[2] && !starts_with(lines[2], INCLUDED_FROM) && parse_line(lines[2]).severity == SEVERITY_NONE;
    return has_suggestion ? 3 : 2;
}

static bool is_drivers_include(const char *line)
{
    return starts_with(line, INCLUDED_FROM "<built-in>:") ||
           starts_with(line, INCLUDED_FROM CLANG_PROLOGUE ":");
}

static struct messages parse_log(char *log)
{
    struct words lines = {0};
    for (char *line; (line = strsep(&log, "\n"));)
        if (*line && fnmatch("[0-9]* generated.", line, 0) != 0)
            words_add(&lines, line);

    struct messages messages = {0};
    const char *include_stack = "";
    for (size_t i = 0; i < lines.count; i++) {
        if (starts_with(lines.items[i], INCLUDED_FROM)) {
            if (!is_drivers_include(lines.items[i]))
                include_stack = new_text("%s%s\n", include_stack, lines.items[i]);
            continue;
        }
        struct message message = parse_line(lines.items[i]);
        message.include_stack = include_stack;
        include_stack = "";
        for (size_t left = message.file ? count_excerpt_lines(&lines.items[i + 1]) : 0; left; left--)
            message.excerpt = new_text("%s%s\n", message.excerpt, lines.items[++i]);
        if (!ARRAY_RESERVE(messages.items, messages.capacity, messages.count + 1))
            fail_now("out of memory");
        messages.items[messages.count++] = message;
    }
    return messages;
}

static bool is_in_our_headers(const struct job *job, const struct message *message)
{
    return message->file && starts_with(message->file, job->header_folder) &&
           starts_with(message->file + strlen(job->header_folder), "/cm/");
}

static bool is_users(const struct job *job, const struct message *message)
{
    return message->file && !is_in_our_headers(job, message) && strcmp(message->file, "<scratch space>") != 0;
}

/* Such as "in instantiation of ... requested here" or "while checking constraint satisfaction ...". */
static bool is_backtrace(const struct message *note)
{
    return starts_with(note->text, "in ") || starts_with(note->text, "while ");
}

/* The innermost step of the backtrace that is the user's, or else any note that is. NULL if there is none. */
static const struct message *find_anchor(const struct job *job, const struct message *notes, size_t count)
{
    const struct message *anchor = NULL;
    for (const struct message *note = notes; note < notes + count; note++) {
        if (is_users(job, note) && is_backtrace(note))
            return note;
        if (is_users(job, note) && !anchor)
            anchor = note;
    }
    return anchor;
}

static struct bytes read_source(const struct job *job, const char *path)
{
    struct file file = {0};
    struct stat status;
    if (!strcmp(path, job->name))
        return job->text;
    if (!stat(path, &status) && S_ISREG(status.st_mode))
        file_load(path, SIZE_MAX, &file, &(struct error){0});
    return (struct bytes){(uint8_t *)file.bytes, file.size};
}

static void write_excerpt(FILE *out, const struct job *job, const struct message *message)
{
    struct bytes source = read_source(job, message->file);
    const char *line = (const char *)source.data, *end = line ? line + source.size : NULL;
    for (unsigned long number = 1; line && number < message->line; number++)
        if ((line = memchr(line, '\n', (size_t)(end - line))))
            line++;
    if (!line || !message->line)
        return;
    const char *caret = line + MAX(message->column, 1) - 1;
    line += message->line == 1 ? language_mark_bytes(line, source.size) : 0;
    for (const char *at = line; at < end && *at != '\n' && *at != '\r'; at++)
        fputc(*at, out);
    fputc('\n', out);
    /* Tabs stay tabs, and a character of UTF-8 takes one column. */
    for (const char *at = line; at < end && (message->column ? at < caret : isblank((unsigned char)*at));
         at++)
        if ((*at & 0xC0) != 0x80)
            fputc(*at == '\t' ? '\t' : ' ', out);
    fputs("^\n", out);
}

static char *format_head(const struct message *message)
{
    const char *column = message->column ? new_text(":%lu", message->column) : "";
    const char *line = message->line ? new_text(":%lu", message->line) : "";
    return new_text("%s%s%s", message->file ? new_text("%s%s%s: ", message->file, line, column) : "",
                    severity_names[message->severity], explain(message->text));
}

static void write_message(const struct report *report, const struct message *message)
{
    fprintf(report->out, "%s%s\n%s", message->include_stack, format_head(message), message->excerpt);
    if (message->file && !*message->excerpt && message->severity != SEVERITY_NOTE)
        write_excerpt(report->out, report->job, message);
}

/* In place of clang's notes on why each of the library's overloads failed, which are about its insides. */
static void write_call_forms(const struct report *report, const struct message *message,
                             const struct message *notes, size_t count)
{
    bool is_librarys = false;
    for (size_t i = 0; i < count; i++)
        is_librarys |= starts_with(notes[i].text, "candidate ") && is_in_our_headers(report->job, &notes[i]);
    if (!is_librarys || fnmatch("no matching *function for call to '*'", message->text, 0) != 0)
        return;
    const char *quoted = strchr(message->text, '\'') + 1;
    const char *name = new_text("%.*s", (int)strcspn(quoted, "'"), quoted);
    bool is_member = starts_with(message->text, "no matching member");
    const struct words forms = call_forms(name, is_member, clang_expand_headers(report->job));
    if (forms.count)
        fputs("note: the library has\n", report->out);
    for (size_t i = 0; i < forms.count; i++)
        fprintf(report->out, "    %s\n", forms.items[i]);
}

/* Returns whether the key is new. */
static bool remember(struct report *report, const char *key)
{
    bool is_new = !words_have(&report->shown, key);
    if (is_new)
        words_add(&report->shown, key);
    return is_new;
}

/* A template that has failed once fails in further places, and so does the expression that holds it. So once
 * an error has been moved to a line, that line gets no other. */
static const char *failed_line_key(const struct message *message)
{
    return new_text("failed: %s:%lu", message->file, message->line);
}

/* Moves a message out of our headers. Returns false for one that only follows from an earlier one, where
 * clang has left out the backtrace because it is the same. */
static bool move_to_anchor(const struct report *report, struct message *message, const struct message *anchor)
{
    if (!anchor && report->has_errors)
        return false;
    const struct message whole_source = {.file = report->job->name, .include_stack = "", .excerpt = ""};
    struct message moved = anchor ? *anchor : whole_source;
    moved.severity = message->severity;
    moved.text = message->severity == SEVERITY_ERROR ? explain_library_error(message->text) : message->text;
    *message = moved;
    return true;
}

static void add_group(struct report *report, struct message message, const struct message *notes,
                      size_t count)
{
    const struct job *job = report->job;
    const struct message *anchor = NULL;
    if (is_in_our_headers(job, &message)) {
        anchor = find_anchor(job, notes, count);
        if (!move_to_anchor(report, &message, anchor))
            return;
    }
    if (message.severity == SEVERITY_ERROR && message.file) {
        if (words_have(&report->shown, failed_line_key(&message)))
            return;
        if (anchor)
            words_add(&report->shown, failed_line_key(&message));
    }
    /* clang has obeyed these options already, but not the later steps. */
    bool is_clangs = strstr(message.text, " [-W");
    if (message.severity == SEVERITY_WARNING && job->options.hide_warnings)
        return;
    if (message.severity == SEVERITY_WARNING && job->options.warnings_are_errors && !is_clangs)
        message.severity = SEVERITY_ERROR;
    report->has_errors |= message.severity == SEVERITY_ERROR || message.severity == SEVERITY_FATAL;
    if (!remember(report, format_head(&message)))
        return;
    write_message(report, &message);
    for (const struct message *note = notes; note < notes + count; note++)
        if (note != anchor && (!note->file || is_users(job, note)))
            write_message(report, note);
    write_call_forms(report, &message, notes, count);
}

void report_add(struct report *report, char *log)
{
    struct messages messages = parse_log(log);
    for (size_t first = 0, end; first < messages.count; first = end) {
        for (end = first + 1; end < messages.count && messages.items[end].severity == SEVERITY_NOTE;)
            end++;
        add_group(report, messages.items[first], &messages.items[first + 1], end - first - 1);
    }
}
