#include "piglit/header.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

/* Blanks the comments, and joins a line that ends in a backslash to the next. */
static void join_lines(char *text)
{
    for (char *comment = text; (comment = strchr(comment, '#'));)
        memset(comment, ' ', strcspn(comment, "\n"));
    for (char *slash = text; (slash = strchr(slash, '\\')); slash++) {
        size_t blanks = strspn(slash + 1, " \t\r");
        if (slash[1 + blanks] == '\n')
            memset(slash, ' ', blanks + 2);
    }
}

struct header header_parse(const char *file)
{
    const char *start = strstr(file, "/*!"), *end = start ? strstr(start, "!*/") : NULL;
    struct header header = {.text = end ? strndup(start + 3, (size_t)(end - start - 3)) : strdup(file)};
    size_t most = 2;
    for (const char *c = header.text; *c; c++)
        most += *c == '\n';
    header.settings = calloc(most, sizeof *header.settings);
    header.sections = calloc(most, sizeof *header.sections);
    header.sections[header.section_count++].settings = header.settings;

    join_lines(header.text);
    struct setting *next = header.settings;
    for (char *rest = header.text, *line; (line = strsep(&rest, "\n"));) {
        char *colon = strchr(line, ':');
        if (colon) {
            *colon = '\0';
            *next++ = (struct setting){trim(line), trim(colon + 1)};
            header.sections[header.section_count - 1].count++;
        } else if (!strcmp(trim(line), "[test]")) {
            header.sections[header.section_count++].settings = next;
        }
    }
    return header;
}

void header_free(struct header *header)
{
    free(header->text);
    free(header->settings);
    free(header->sections);
}

const char *header_get(const struct header *header, size_t section, const char *key, const char *fallback)
{
    const struct section *own = &header->sections[section];
    for (size_t i = own->count; i--;)
        if (!strcmp(own->settings[i].key, key))
            return own->settings[i].value;
    return section ? header_get(header, 0, key, fallback) : fallback;
}
