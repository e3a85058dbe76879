/* A name is an identifier of C, since it is usually that of a kernel's argument. */
#include "client/settings.h"

#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool begins_item(const char *text)
{
    size_t length = strspn(text, NAME_CHARACTERS);
    return length > 0 && text[length] == '=';
}

char *settings_next(char **list, const char *separators)
{
    char *item = *list + strspn(*list, separators), *end, *next = item;
    if (!*item)
        return NULL;
    do {
        end = next + strcspn(next, separators);
        next = end + strspn(end, separators);
    } while (*next && !begins_item(next));
    *list = next;
    *end = '\0';
    return item;
}

const char *settings_value(const char *setting, const char *name)
{
    size_t length = strlen(name);
    return !strncasecmp(setting, name, length) && setting[length] == '=' ? setting + length + 1 : NULL;
}
