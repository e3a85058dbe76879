/* For tests that run under `cmrt node`, and tests that count what the process holds. */
#pragma once

#include "support/device_name.h"
#include "support/test.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Starts the test program again under the node, unless it is there already. */
static inline void node_enter(const char *device, char *program)
{
    if (getenv("CM_NODE_ROOT"))
        return;
    execlp("cmrt", "cmrt", "node", "--device", device, "--", program, NULL);
    perror("cmrt");
    exit(1);
}

/* A GPU that was built with ASan loads only into a program that was too. */
static inline void skip_if_sanitized(void)
{
#ifdef SANITIZED
    print_message("# other projects' programs cannot load a sanitized GPU\n");
    skip();
#endif
}

static inline void require_file(const char *path)
{
    if (access(path, F_OK)) {
        print_message("# %s is not installed\n", path);
        skip();
    }
}

static inline unsigned count_descriptors(void)
{
    unsigned count = 0;
    DIR *folder = opendir("/proc/self/fd");
    assert_non_null(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

enum process_size { PROCESS_MAPPED, PROCESS_RESIDENT };

static inline size_t process_bytes(enum process_size which)
{
    char line[128], *rest;
    FILE *file = fopen("/proc/self/statm", "re");
    assert_non_null(file);
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    size_t mapped = strtoul(line, &rest, 10), resident = strtoul(rest, NULL, 10);
    return (which == PROCESS_MAPPED ? mapped : resident) * (size_t)getpagesize();
}
