/* Compares a kernel's name with one that a user wrote. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* In the arguments of a template, C++ lets spaces come and go. */
static inline bool kernel_names_match(const char *name, const char *wanted)
{
    if (!strchr(wanted, '<'))
        return !strcmp(name, wanted);
    for (;; name++, wanted++) {
        name += strspn(name, " ");
        wanted += strspn(wanted, " ");
        if (*name != *wanted || !*name)
            return *name == *wanted;
    }
}
