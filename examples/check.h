/* The examples end at the first call that fails. */
#ifndef CHECK_H
#define CHECK_H

#include <cm_rt.h>
#include <stdlib.h>

static inline void check(cm_status status)
{
    if (status == CM_SUCCESS)
        return;
    fprintf(stderr, "%s: %s\n", cm_status_name(status), cm_last_error());
    exit(EXIT_FAILURE);
}

#endif
