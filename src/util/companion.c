/* Asks the dynamic loader which file holds this code, and looks for the companion in that file's folder. */
#include "util/companion.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Beside the caller, as in the build tree and among the companions; or below the installed library. */
static const char *const folders[] = {".", "cmrt"};

static char own_file[PATH_MAX];

static void find_file_of(const void *address, char file[static PATH_MAX])
{
    Dl_info info;
    struct link_map *map;
    if (!dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) ||
        !realpath(map->l_name[0] ? map->l_name : "/proc/self/exe", file))
        file[0] = '\0';
}

/* The loader may know us by a relative path, which holds only until the process changes directory. */
__attribute__((constructor)) static void find_own_file(void)
{
    find_file_of(own_file, own_file);
}

static bool find_beside(const char *file, const char *name, char path[static PATH_MAX], struct error *error)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", file);
    const char *home = dirname(copy);
    for (size_t i = 0; file[0] && i < ARRAY_SIZE(folders); i++)
        if (snprintf(path, PATH_MAX, "%s/%s/%s", home, folders[i], name) < PATH_MAX && !access(path, F_OK))
            return true;
    return error_set(error, "%s is missing from the installation in %s", name, home);
}

bool companion_find(const char *name, char path[static PATH_MAX], struct error *error)
{
    return find_beside(own_file, name, path, error);
}

bool companion_find_for(const void *address, const char *name, char path[static PATH_MAX],
                        struct error *error)
{
    char file[PATH_MAX];
    find_file_of(address, file);
    return find_beside(file, name, path, error);
}
