/* A library that is named by its path must get the libraries beside it, not the system's of another release.
 * And the loader's folders must hold when a tool changes directory. The loader reads LD_LIBRARY_PATH only
 * when a program starts, so a helper sets it and starts again. */
#include "isa_loader/helper.h"

#include "util/variable.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define RESTARTED "CMRT_HELPER_RESTARTED"

/* Adds a folder to a list for LD_LIBRARY_PATH, by its absolute path if it exists. */
static void add_folder(FILE *list, const char *folder)
{
    char absolute[PATH_MAX];
    bool is_resolved =
        *folder != '/' && realpath(*folder ? folder : ".", absolute) && !strpbrk(absolute, ":;");
    fprintf(list, "%s%s", ftell(list) ? ":" : "", is_resolved ? absolute : folder);
}

bool helper_search_beside(const char *library, char **argv)
{
    const char *slash = strrchr(library, '/'), *old = variable_text("LD_LIBRARY_PATH", NULL);
    char *own_folder = slash ? strndupa(library, (size_t)(slash + 1 - library)) : NULL;
    if (own_folder && strpbrk(own_folder, ":;")) {
        fprintf(stderr, "the loader cannot search the folder of %s, which has a colon or semicolon\n",
                library);
        return false;
    }
    if (getenv(RESTARTED) || (!own_folder && !old))
        return !unsetenv(RESTARTED);
    char *text;
    size_t size;
    FILE *list = open_memstream(&text, &size);
    if (list) {
        if (own_folder)
            add_folder(list, own_folder);
        for (char *rest = old ? strdupa(old) : NULL; rest;)
            add_folder(list, strsep(&rest, ":;"));
        if (!fclose(list) && !setenv("LD_LIBRARY_PATH", text, true) && !setenv(RESTARTED, "1", true))
            execv(argv[0], argv);
    }
    perror("cannot start again");
    return false;
}
