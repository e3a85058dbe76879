/* Reads and applies suppression files. A rule is one line: a kind, and then conditions that must all hold.
 *
 *   race kernel=histogram file="my kernels/count.cl" line=10-14   # any text */
#include "vgpu/report/suppressions.h"

#include "util/array.h"
#include "util/file.h"
#include "util/kernel_name.h"
#include "util/language.h"
#include "vgpu/report/finding.h"
#include "vgpu/report/record.h"

#include <ctype.h>
#include <fnmatch.h>

#define BLANKS " \t"
#define NAME_OF_KIND(NAME, name, ...) name,
#define LISTED_KIND(NAME, name, ...) name ", "

/* Each is also the name of a record's field. Those from KEY_LINE on take numbers. */
enum key { KEY_KERNEL, KEY_ARGUMENT, KEY_FILE, KEY_SOURCE, KEY_LINE, KEY_INSTRUCTION, KEY_COUNT };
static const char *const key_names[KEY_COUNT] = {"kernel", "argument", "file",
                                                 "source", "line",     "instruction"};

struct rule {
    const char *kind; /* NULL for all */
    struct condition {
        const char *value; /* NULL if the rule does not have it */
        unsigned long long first, last;
    } conditions[KEY_COUNT];
};

struct suppressions {
    char *text; /* the file, cut into the rules' values */
    struct rule *rules;
    size_t count, capacity;
};

static char *skip_blanks(char *at)
{
    return at + strspn(at, BLANKS);
}

static bool is_word(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && !strncasecmp(word, name, length);
}

static bool read_kind(char **at, struct rule *rule, struct error *error)
{
    static const char *const names[] = {FINDING_KINDS(NAME_OF_KIND)};
    const char *word = *at;
    size_t length = strcspn(word, BLANKS "#");
    *at += length;
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (is_word(word, length, names[i]))
            rule->kind = names[i];
    return rule->kind || is_word(word, length, "*") ||
           error_set(error,
                     "a rule starts with a kind, but \"%.*s\" is none of " FINDING_KINDS(LISTED_KIND) "or *",
                     (int)MIN(length, 60), word);
}

/* Ends the value with a NUL, in place of the quote or blank behind it. */
static bool read_value(char **at, const char **value, struct error *error)
{
    char *start = *at, *end;
    if (*start == '"' || *start == '\'') {
        if (!(end = strchr(start + 1, *start)))
            return error_set(error, "a quote is not closed");
        start++;
    } else {
        end = start + (*start == '#' ? 0 : strcspn(start, BLANKS));
    }
    *at = *end ? end + 1 : end;
    *end = '\0';
    *value = start;
    return *start || error_set(error, "it has no value");
}

static bool read_number(const char **at, unsigned long long *number)
{
    char *end;
    if (!isdigit((unsigned char)**at))
        return false;
    *number = strtoull(*at, &end, strncasecmp(*at, "0x", 2) ? 10 : 16);
    *at = end;
    return true;
}

static bool read_range(struct condition *condition, struct error *error)
{
    const char *at = condition->value;
    bool is_valid = read_number(&at, &condition->first);
    condition->last = condition->first;
    if (is_valid && *at == '-') {
        at++;
        is_valid = read_number(&at, &condition->last);
    }
    return (is_valid && !*at && condition->first <= condition->last) ||
           error_set(error, "\"%.60s\" is not a number, or a range such as 10-14", condition->value);
}

static bool read_condition(char **at, struct rule *rule, struct error *error)
{
    const char *word = *at;
    size_t length = strcspn(word, BLANKS "=");
    *at = skip_blanks(*at + length);
    if (**at != '=')
        return error_set(error, "\"%.*s\" is not KEY=VALUE; a value with spaces needs quotes",
                         (int)MIN(length, 60), word);
    enum key key = 0;
    while (key < KEY_COUNT && !is_word(word, length, key_names[key]))
        key++;
    if (key == KEY_COUNT)
        return error_set(error,
                         "the key \"%.*s\" is none of kernel, argument, file, source, line or instruction",
                         (int)MIN(length, 60), word);
    struct condition *condition = &rule->conditions[key];
    if (condition->value)
        return error_set(error, "%s is given twice: write a rule for each", key_names[key]);
    *at = skip_blanks(*at + 1);
    return (read_value(at, &condition->value, error) && (key < KEY_LINE || read_range(condition, error))) ||
           error_wrap(error, "%s", key_names[key]);
}

static bool has_more(char **at)
{
    *at = skip_blanks(*at);
    return **at && **at != '#';
}

static bool read_line(struct suppressions *suppressions, char *at, struct error *error)
{
    struct rule rule = {0};
    if (!has_more(&at))
        return true;
    if (!read_kind(&at, &rule, error))
        return false;
    while (has_more(&at))
        if (!read_condition(&at, &rule, error))
            return false;
    if (!ARRAY_RESERVE(suppressions->rules, suppressions->capacity, suppressions->count + 1))
        return error_set(error, "out of memory");
    suppressions->rules[suppressions->count++] = rule;
    return true;
}

static bool read_lines(struct suppressions *suppressions, const char *path, struct error *error)
{
    char *line = suppressions->text;
    for (unsigned number = 1; *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
        *end = '\0';
        if (!read_line(suppressions, line, error))
            return error_wrap(error, "%s:%u", path, number);
        line = next;
    }
    return true;
}

struct suppressions *suppressions_parse(const char *path, const char *text, size_t size, struct error *error)
{
    if (size && memchr(text, '\0', size)) {
        error_set(error, "%s holds a NUL byte: it must be text in ASCII or UTF-8", path);
        return NULL;
    }
    size_t mark = language_mark_bytes(text, size);
    struct suppressions *suppressions = calloc(1, sizeof *suppressions);
    if (!suppressions || !(suppressions->text = strndup(size ? text + mark : "", size - mark)))
        error_set(error, "out of memory for %s", path);
    else if (read_lines(suppressions, path, error))
        return suppressions;
    suppressions_free(suppressions);
    return NULL;
}

struct suppressions *suppressions_load(const char *path, struct error *error)
{
    struct file file;
    if (!file_load(path, SUPPRESSIONS_MAX_BYTES, &file, error))
        return NULL;
    struct suppressions *suppressions = suppressions_parse(path, (const char *)file.bytes, file.size, error);
    file_release(&file);
    return suppressions;
}

void suppressions_free(struct suppressions *suppressions)
{
    if (suppressions) {
        free(suppressions->text);
        free(suppressions->rules);
    }
    free(suppressions);
}

static bool text_matches(const char *pattern, const char *text)
{
    return !strcmp(pattern, text) || !fnmatch(pattern, text, 0);
}

/* Leading folders may be left out, since they depend on where a program is run. */
static bool path_matches(const char *pattern, const char *path)
{
    for (const char *slash; !text_matches(pattern, path); path = slash + 1)
        if (!(slash = strchr(path, '/')))
            return false;
    return true;
}

static bool holds(enum key key, const struct condition *condition, const cJSON *site)
{
    const char *value = condition->value, *text = record_text(site, key_names[key]);
    double number = record_number(site, key_names[key]);
    if (!cJSON_HasObjectItem(site, key_names[key]))
        return false;
    switch (key) {
    case KEY_KERNEL: return kernel_names_match(text, value) || text_matches(value, text);
    case KEY_ARGUMENT: return text_matches(value, text);
    case KEY_FILE: return path_matches(value, text);
    case KEY_SOURCE: return strstr(text, value);
    default: return number >= (double)condition->first && number <= (double)condition->last;
    }
}

static bool accepts_site(const struct rule *rule, const cJSON *record, const cJSON *site)
{
    for (enum key key = 0; key < KEY_COUNT; key++)
        if (rule->conditions[key].value &&
            !holds(key, &rule->conditions[key], key == KEY_ARGUMENT ? record : site))
            return false;
    return true;
}

/* Which party of a race comes second is chance, so a rule may describe either. */
bool suppressions_match(const struct suppressions *suppressions, const cJSON *record)
{
    const cJSON *other = cJSON_GetObjectItemCaseSensitive(record, "other");
    for (size_t i = 0; suppressions && i < suppressions->count; i++) {
        const struct rule *rule = &suppressions->rules[i];
        if (rule->kind && strcmp(rule->kind, record_text(record, "kind")) != 0)
            continue;
        if (accepts_site(rule, record, record) || (other && accepts_site(rule, record, other)))
            return true;
    }
    return false;
}
