/* The cause of a failure, in words, on its way up to whoever can report it. */
#pragma once

#include "util/macros.h"

#include <stdbool.h>

struct error {
    char text[512];
};

/* Both return false, so that a function can end with `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Puts context in front of the cause: "CONTEXT: cause". */
bool error_wrap(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* For functions that return a status: sets the text and gives `code`. */
#define error_code(error, code, ...) (error_set(error, __VA_ARGS__), (code))
