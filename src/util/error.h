/* An error message of fixed size. The function that detects a failure writes the cause, and its callers
 * may add context as they pass it up. It needs no allocation, so it also works when memory has run out. */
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
