/* Settings from the environment. A privileged program gets none. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* `otherwise` stands in for a variable that is unset or empty. */
static inline const char *variable_text(const char *name, const char *otherwise)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : otherwise;
}

static inline bool variable_is_on(const char *name)
{
    return strcmp(variable_text(name, "0"), "0") != 0;
}
