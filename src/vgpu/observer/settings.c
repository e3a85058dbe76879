/* Reads what is to be watched. An id may be written as reports print it, or as the command takes sizes. */
#include "vgpu/observer/settings.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

static bool accept(const char **at, const char *characters)
{
    *at += strspn(*at, " ");
    bool is_there = **at && strchr(characters, **at);
    *at += is_there;
    return is_there;
}

static bool read_number(const char **at, uint64_t *number)
{
    char *end;
    *at += strspn(*at, " ");
    if (!isdigit((unsigned char)**at))
        return false;
    errno = 0;
    *number = strtoull(*at, &end, 10);
    *at = end;
    return !errno;
}

static bool read_target(const char *at, struct watch_target *target)
{
    bool has_bracket = accept(&at, "(");
    unsigned axis = 0;
    do {
        if (axis == 3 || !read_number(&at, &target->id[axis++]))
            return false;
    } while (accept(&at, ",xX"));
    if (has_bracket && !accept(&at, ")"))
        return false;
    if ((target->has_thread = accept(&at, "/")) && !read_number(&at, &target->thread))
        return false;
    if (accept(&at, "@") && (!read_number(&at, &target->launch) || !target->launch))
        return false;
    return !at[strspn(at, " ")];
}

bool watch_target_parse(const char *text, struct watch_target *target, struct error *error)
{
    const char *colon = strrchr(text, ':'), *kernel = text + strspn(text, " ");
    *target = (struct watch_target){0};
    if (colon)
        snprintf(target->kernel, sizeof target->kernel, "%.*s", (int)(colon - kernel), kernel);
    return read_target(colon ? colon + 1 : text, target) ||
           error_set(error, "\"%s\" is not [KERNEL:]X[,Y[,Z]][/THREAD][@LAUNCH], such as 100,20 or blur:7@1",
                     text);
}
