/* Decides which paths the node owns, and redirects them into the tree (see tree.h). These are the entries in
 * /dev and /sys by which libdrm, libudev and Intel's drivers find a GPU. All other paths stay the host's. */
#include "vgpu/node/node.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each of these is owned with all that lies below it; a final * stands for the rest of a name. The last is
 * there because Intel's media driver, when run as root, writes its settings to /etc. */
static const char *const owned[] = {
    "/dev/dri",    "/sys/dev/char/226:*", NODE_PCI_PATH,
    NODE_BUS_PATH, "/sys/class/drm",      "/etc/igfx_user_feature*",
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static char root[PATH_MAX / 2];
static struct stat nodes[NODE_COUNT];

static void find_tree(void)
{
    const char *given = secure_getenv(NODE_ROOT_VARIABLE);
    if (!given || strlen(given) >= sizeof root)
        return;
    int saved = errno;
    stpcpy(root, given);
    for (unsigned i = 0; i < NODE_COUNT; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/dev/dri/%s", root, node_names[i].name);
        REAL(stat)(path, &nodes[i]);
    }
    errno = saved;
}

/* Also called at load, before the program can change its environment. */
__attribute__((constructor)) static void start(void)
{
    pthread_once(&once, find_tree);
}

static bool starts_with(const char *path, const char *pattern)
{
    size_t length = strcspn(pattern, "*");
    return !strncmp(path, pattern, length) && (pattern[length] || !path[length] || path[length] == '/');
}

static const char *into_tree(const char *path, char buffer[static PATH_MAX])
{
    start();
    return root[0] && snprintf(buffer, PATH_MAX, "%s%s", root, path) < PATH_MAX ? buffer : NULL;
}

static const char *redirect(const char *path, char buffer[static PATH_MAX])
{
    for (size_t i = 0; i < ARRAY_SIZE(owned); i++)
        if (starts_with(path, owned[i]))
            return into_tree(path, buffer);
    return NULL;
}

/* libudev walks a path one name at a time, with openat(). Finding the folder's own path costs a system call,
 * so that is done only for a name that could end an owned path. */
static const char *redirect_relative(int folder, const char *name, char buffer[static PATH_MAX])
{
    bool may_be_owned = false;
    for (size_t i = 0; i < ARRAY_SIZE(owned); i++)
        may_be_owned |= starts_with(name, strrchr(owned[i], '/') + 1);
    if (!may_be_owned)
        return NULL;

    char link[32] = "/proc/self/cwd", path[PATH_MAX];
    if (folder != AT_FDCWD)
        snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
    ssize_t length = REAL(readlink)(link, path, sizeof path);
    if (length < 0 || (size_t)length + 1 + strlen(name) >= sizeof path)
        return NULL;
    stpcpy(stpcpy(path + length, "/"), name);
    return redirect(path, buffer);
}

const char *node_path(int folder, const char *path, char buffer[static PATH_MAX])
{
    if (!path)
        return NULL;
    const char *inside = path[0] == '/' ? redirect(path, buffer) : redirect_relative(folder, path, buffer);
    return inside ? inside : path;
}

const char *node_listing_path(const char *path, char buffer[static PATH_MAX])
{
    bool lists_classes = !strcmp(path, "/sys/class") || !strcmp(path, "/sys/class/");
    return lists_classes && into_tree(path, buffer) ? buffer : node_path(AT_FDCWD, path, buffer);
}

char *node_path_back(char *path)
{
    start();
    size_t length = strlen(root);
    if (path && length && !strncmp(path, root, length) && path[length] == '/')
        memmove(path, path + length, strlen(path + length) + 1);
    return path;
}

int node_minor_in_tree(const struct stat *status)
{
    start();
    for (unsigned i = 0; i < NODE_COUNT; i++)
        if (nodes[i].st_ino && status->st_ino == nodes[i].st_ino && status->st_dev == nodes[i].st_dev)
            return (int)node_names[i].minor;
    return -1;
}
