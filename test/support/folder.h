/* A cmocka setup and teardown that run tests in an empty folder of their own. Its name has a space. */
#pragma once

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder_path[] = "/tmp/cmrt test-XXXXXX";

static inline int folder_enter(void **state)
{
    return mkdtemp(folder_path) ? chdir(folder_path) : -1;
}

static inline int folder_remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    return remove(path);
}

static inline int folder_leave(void **state)
{
    return nftw(folder_path, folder_remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
