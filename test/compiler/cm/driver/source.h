/* What the tests of the compiler's driver share. They run in a folder of their own. */
#pragma once

#include "support/folder.h"
#include "support/shell.h"
#include "support/test.h"
#include "util/file.h"

#define CM_HEADER "#include <cm/cm.h>\n"
/* Fills a buffer of 16 bytes with the letter VALUE. */
#define FILL_KERNEL "_GENX_MAIN_ void fill(SurfaceIndex out) { write(out, 0, vector<uchar, 16>(VALUE)); }\n"
#define RUN_FILL " fill --threads 1x1 buffer:16,out=- | head -c 1;"

static inline void save(const char *path, const char *text)
{
    assert_true(file_store(path, text, strlen(text), &(struct error){0}));
}

static inline int set_up_folder(void **state)
{
    return folder_enter(state) || setenv("CM_ENGINE", "interp", true) ||
           setenv("CM_DEVICE", "virtual:skl", true);
}

static inline void require_tools(void)
{
    static bool found;
    if (!found)
        shell_require_cm_compiler();
    found = true;
}
