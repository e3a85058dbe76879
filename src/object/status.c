/* The thread-local failure record, the entry points that need no device (messages, status names, the
 * version), and the copying of size-prefixed structs. */
#include "object/status.h"

#include <stdlib.h>
#include <string.h>

/* No struct of the API comes near this, so a larger size is an uninitialised one. */
enum { MAX_STRUCT_BYTES = 4096 };

struct failure *last_failure(void)
{
    static _Thread_local struct failure failure;
    return &failure;
}

const char *cm_last_error(void)
{
    return last_failure()->error.text;
}

cm_status cm_set_error(cm_status status, const char *message)
{
    /* Copied first, because `message` may be the result of cm_last_error(). */
    struct error error;
    error_set(&error, "%s", message ? message : "");
    return status_of(fail_with_cause(status, &error));
}

const char *cm_version(void)
{
    return CMRT_VERSION;
}

/* The build generates status_list.h from the enumerators of cm_status.h. */
const char *cm_status_name(int status)
{
    switch (status) {
#define STATUS(name) \
    case name: return #name;
#include "object/status_list.h"
#undef STATUS
    default: return NULL;
    }
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(MAX(count, 1), size);
    if (!memory)
        (void)fail_with(CM_OUT_OF_HOST_MEMORY, "out of memory for %zu bytes", count * size);
    return memory;
}

static bool check_size(size_t size)
{
    return (size > sizeof size && size <= MAX_STRUCT_BYTES) ||
           fail_with(CM_INVALID_PARAM_SIZE, "struct_size is %zu; set it to the size of the struct", size);
}

bool sized_read(void *known, size_t known_size, const void *params)
{
    size_t size = params ? *(const size_t *)params : 0;
    if (params && !check_size(size))
        return false;
    for (size_t i = known_size; i < size; i++)
        if (((const char *)params)[i])
            return fail_with(CM_NOT_IMPLEMENTED, "a parameter is set that libcmrt %s does not know",
                             CMRT_VERSION);
    if (size < known_size)
        memset(known, 0, known_size);
    if (params)
        memcpy(known, params, MIN(size, known_size));
    return true;
}

bool sized_write(void *info, const void *known, size_t known_size)
{
    if (!given(info, "the struct to fill"))
        return false;
    size_t size = *(size_t *)info;
    if (!check_size(size))
        return false;
    memset(info, 0, size);
    memcpy(info, known, MIN(size, known_size));
    *(size_t *)info = size;
    return true;
}
