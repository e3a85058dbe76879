/* Lists of NAME=VALUE, as users write them in one string. */
#pragma once

#include <stdbool.h>

/* Cuts the first item off `*list`, which it writes to, and returns it; NULL when none is left. One of the
 * `separators` ends an item only if NAME= follows it, so a value may hold them, as a vector or a path does.
 */
char *settings_next(char **list, const char *separators);

/* The value of a setting of this name, in any letter case; NULL if it has another name, or no "=". */
const char *settings_value(const char *setting, const char *name);
