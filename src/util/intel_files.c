/* The private folder's layout, and the search for libmfx. */
#include "util/intel_files.h"

#include "util/variable.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

/* Debian builds these packages for x86 alone. */
#define PACKAGE_LIBDIR "usr/lib/x86_64-linux-gnu"

static const struct {
    const char *folder, *cure_with_apt, *cure_elsewhere;
} parts[] = {
    [INTEL_PART_COMPILER] =
        {"compiler", "run \"cmrt install-compiler\"",
         "install your system's packages (for CM, ocloc 22.43 and clang 14), or set CM_INTEL_DIR to a copy "
         "of what \"cmrt install-compiler\" unpacks on Debian for x86-64"},
    [INTEL_PART_LIBMFX] = {"libmfx", "run \"cmrt install-libmfx\"",
                           "install your system's package of Intel's Media SDK, or set CM_MFX_LIBRARY to a "
                           "copy of " INTEL_LIBMFX},
};

bool intel_private_path(enum intel_part part, const char *library, char path[static PATH_MAX])
{
    static const struct {
        const char *variable, *tail;
    } places[] = {
        {"CM_INTEL_DIR", ""}, {"XDG_DATA_HOME", "/cmrt/intel"}, {"HOME", "/.local/share/cmrt/intel"}};
    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        const char *root = variable_text(places[i].variable, NULL);
        if (root)
            return snprintf(path, PATH_MAX, "%s%s/%s/" PACKAGE_LIBDIR "/%s", root, places[i].tail,
                            parts[part].folder, library) < PATH_MAX;
    }
    return false;
}

const char *intel_cure(enum intel_part part)
{
#ifdef __x86_64__
    if (!access("/usr/bin/apt-get", X_OK))
        return parts[part].cure_with_apt;
#endif
    return parts[part].cure_elsewhere;
}

/* The loader knows where this system keeps its libraries: LD_LIBRARY_PATH, then its built-in folders. The
 * caller frees the list. */
static Dl_serinfo *list_library_folders(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size, *list = NULL;
    if (!dlinfo(program, RTLD_DI_SERINFOSIZE, &size) && (list = malloc(size.dls_size))) {
        *list = size;
        dlinfo(program, RTLD_DI_SERINFO, list);
    }
    dlclose(program);
    return list;
}

static bool find_system_library(const char *name, char path[static PATH_MAX])
{
    Dl_serinfo *list = list_library_folders();
    bool found = false;
    for (unsigned i = 0; list && i < list->dls_cnt && !found; i++) {
        const Dl_serpath *folders = list->dls_serpath;
        found =
            snprintf(path, PATH_MAX, "%s/%s", folders[i].dls_name, name) < PATH_MAX && !access(path, R_OK);
    }
    free(list);
    return found;
}

bool intel_find_libmfx(char path[static PATH_MAX], struct error *error)
{
    const char *chosen = variable_text("CM_MFX_LIBRARY", NULL);
    if (chosen) {
        snprintf(path, PATH_MAX, "%s", chosen);
        return !access(chosen, R_OK) ||
               error_set(error, "cannot read %s, which CM_MFX_LIBRARY names: %s", chosen, strerror(errno));
    }
    return find_system_library(INTEL_LIBMFX, path) ||
           (intel_private_path(INTEL_PART_LIBMFX, INTEL_LIBMFX, path) && !access(path, R_OK)) ||
           error_set(error, "Intel's kernels need " INTEL_LIBMFX ": %s", intel_cure(INTEL_PART_LIBMFX));
}
