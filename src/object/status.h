/* How the runtime reports errors, and the checks that all entry points share.
 *
 * Errors work like errno. A function that fails records a status and a message for the calling thread with
 * fail_with(), and returns false or NULL. Its callers pass that on, and may add context to the message. The
 * entry point returns the status with status_of(), and the application reads the message with
 * cm_last_error(). Throughout the runtime, "fails" means that such a failure has been recorded. As
 * fail_with() is false, a check can be one expression:
 *
 *     return size <= limit || fail_with(CM_INVALID_ARG_SIZE, "%zu bytes are too many", size); */
#pragma once

#include "cm_rt.h"
#include "util/error.h"

struct failure {
    cm_status status;
    struct error error;
};

/* The calling thread's. A call that succeeds does not clear it. */
struct failure *last_failure(void);

/* Records a status and a printf-style message. This and the next two evaluate to false. */
#define fail_with(code, ...) (error_set(&last_failure()->error, __VA_ARGS__), fail_with_status(code))
/* Records a status, with the `struct error` of a lower layer as its message. */
#define fail_with_cause(code, cause) (last_failure()->error = *(cause), fail_with_status(code))
/* Keeps the recorded status, and puts context before its message: "CONTEXT: message". */
#define fail_in_context(...) (error_wrap(&last_failure()->error, __VA_ARGS__), false)

static inline bool fail_with_status(cm_status status)
{
    last_failure()->status = status;
    return false;
}

static inline cm_status status_of(bool succeeded)
{
    return succeeded ? CM_SUCCESS : last_failure()->status;
}

/* Fails if a pointer that the application must supply is NULL. */
static inline bool given(const void *pointer, const char *what)
{
    return pointer || fail_with(CM_INVALID_ARG_VALUE, "%s is NULL", what);
}

/* calloc() that records its failure. A count of 0 gives a valid pointer too. */
void *allocate(size_t count, size_t size);

/* The API's structs begin with `struct_size`, so that they can grow. These copy one from and to an
 * application that may have been built against an older or a newer header; `known` is the library's own
 * version of it. Members that the application lacks, and a NULL `params`, read as zeros. Members that the
 * library lacks must be zero when read, and are zeroed when written. A new member must lie past the old
 * struct's padding, which applications need not clear. */
bool sized_read(void *known, size_t known_size, const void *params);
bool sized_write(void *info, const void *known, size_t known_size);
#define params_read(known, params) sized_read(known, sizeof *(known), params)
#define info_write(info, known) sized_write(info, known, sizeof *(known))
