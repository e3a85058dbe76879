/* Runs command lines as a user would. The build's cmrt is on the path. */
#pragma once

#include "util/macros.h"

struct shell_result {
    int status;
    char out[65536], err[8192]; /* cut off if longer */
};

/* Runs it with bash, `set -eo pipefail` and no input. The result is valid until the next call. */
const struct shell_result *shell_try(const char *format, ...) PRINTF_LIKE(1);

/* Fails the test unless it succeeds. Returns its standard output. */
const char *shell(const char *format, ...) PRINTF_LIKE(1);

/* Fails the test unless it ends with this status and one line on standard error that holds `message`. */
void shell_fails(int status, const char *message, const char *format, ...) PRINTF_LIKE(3);

/* Skips the test where the program is not installed. */
void shell_require(const char *program);

/* Skips the test unless OpenCL C can be built for every platform. */
void shell_require_compiler(void);

/* The same for CM. */
void shell_require_cm_compiler(void);

/* Lets programs that were built without a sanitizer load this build's libraries, from now on. */
void shell_allow_foreign_hosts(void);
