/* Inside the runtime a function that fails records a status and a message for its thread, and returns false
 * or NULL. The API's entry points turn that back into the status. */
#pragma once

#include "cm_rt.h"
#include "util/error.h"

struct failure {
    cm_status status;
    struct error error;
};

struct failure *last_failure(void);

/* These three are false. The second takes the words of a lower layer. */
#define refuse(code, ...) (error_set(&last_failure()->error, __VA_ARGS__), refuse_as(code))
#define refuse_with(code, cause) (last_failure()->error = *(cause), refuse_as(code))
#define refuse_within(...) (error_wrap(&last_failure()->error, __VA_ARGS__), false)

static inline bool refuse_as(cm_status status)
{
    last_failure()->status = status;
    return false;
}

static inline cm_status status_of(bool succeeded)
{
    return succeeded ? CM_SUCCESS : last_failure()->status;
}

/* Checks a pointer that the caller must supply. */
static inline bool given(const void *pointer, const char *what)
{
    return pointer || refuse(CM_INVALID_ARG_VALUE, "%s is NULL", what);
}

/* Zeroed memory, or NULL after refusing. */
void *allocate(size_t count, size_t size);

/* Copy a struct that begins with its size from and to a caller, who may have been built against an older or a
 * newer header. Missing members, and a NULL `params`, read as zeros. A new member must lie past the old
 * struct's padding, which callers need not clear. */
bool sized_read(void *known, size_t known_size, const void *params);
bool sized_write(void *info, const void *known, size_t known_size);
#define params_read(known, params) sized_read(known, sizeof *(known), params)
#define info_write(info, known) sized_write(info, known, sizeof *(known))
