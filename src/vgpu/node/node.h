/* libcmrt-node.so, which `cmrt node` puts in LD_PRELOAD so that an unmodified program finds the virtual GPU
 * as /dev/dri/renderD128. It needs no privileges and no kernel module.
 *
 *   libc.c     interposes libc's file functions
 *   path.c     redirects paths under /dev/dri and /sys into a private folder, the tree (tree.h)
 *   device.c   passes ioctl() and mmap() on an open node to the virtual GPU (vgpu.h)
 *   va.c       interposes three functions of libva, to hide the video filters that need missing hardware
 *   kernels.c  interposes the loading of CM and Level Zero programs, to learn their kernels' names
 *
 * Any thread may call these functions. */
#pragma once

#include "vgpu/node/tree.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <sys/stat.h>

#define EXPORT __attribute__((visibility("default")))

/* The function that an interposed one hides: libc's, or that of the next preloaded library. */
#define REAL(name)                                 \
    ({                                             \
        static void *_Atomic hidden;               \
        if (!hidden)                               \
            hidden = dlsym(RTLD_NEXT, #name);      \
        (__typeof__(&(name)))atomic_load(&hidden); \
    })

/* A library often comes with a plugin, and is then not in the scope that REAL() searches. It stays open, so
 * that the address stays valid if the plugin is unloaded. */
#define LIBRARY_FUNCTION(library, name)                                            \
    ({                                                                             \
        static void *_Atomic function;                                             \
        void *loaded = function ? NULL : dlopen(library, RTLD_LAZY | RTLD_NOLOAD); \
        if (loaded)                                                                \
            function = dlsym(loaded, #name);                                       \
        (__typeof__(&(name)))atomic_load(&function);                               \
    })

/* path.c */
/* If the node owns this path, returns its counterpart in the tree, written to `buffer`. Otherwise returns
 * `path`. A relative path starts at the descriptor `folder`. */
const char *node_path(int folder, const char *path, char buffer[static PATH_MAX]);
/* The same for a folder that is about to be listed. */
const char *node_listing_path(const char *path, char buffer[static PATH_MAX]);
/* The reverse of node_path(), in place: strips the tree's root from a path. Accepts NULL. */
char *node_path_back(char *path);
/* The minor number of the node that a file of the tree stands for, or -1. */
int node_minor_in_tree(const struct stat *status);

/* device.c: the name of the platform that the node presents. */
const char *node_platform(void);
/* These follow libc's conventions, and return false or -1 for what is not theirs. */
int node_open(unsigned minor, int flags);
int node_minor_of_file(const struct stat *status);
bool node_ioctl(int fd, unsigned long request, void *argument, int *result);
bool node_mmap(int fd, void **address, size_t size, int flags, off_t offset);
bool node_munmap(void *address, size_t size);
int node_close(int fd);
