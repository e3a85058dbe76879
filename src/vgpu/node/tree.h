/* The tree: a private folder that stands in for the node's entries in /dev and /sys. `cmrt node` makes it and
 * passes its path in the environment, and the preloaded library redirects paths into it. */
#pragma once

#include "gen/platform.h"
#include "util/error.h"

#include <limits.h>

#define NODE_MODULE "libcmrt-node.so"
#define NODE_ROOT_VARIABLE "CM_NODE_ROOT"
#define NODE_PLATFORM_VARIABLE "CM_NODE_PLATFORM"

#define NODE_SLOT "0000:00:02.0"
#define NODE_BUS_PATH "/sys/bus/pci/devices/" NODE_SLOT
#define NODE_PCI_PATH "/sys/devices/pci0000:00/" NODE_SLOT

enum { NODE_MAJOR = 226 /* DRM's */, NODE_FIRST_RENDER_MINOR = 128, NODE_COUNT = 2 };

static const struct node_name {
    const char *name, *kind;
    unsigned minor;
} node_names[NODE_COUNT] = {{"card0", "card", 0}, {"renderD128", "render", NODE_FIRST_RENDER_MINOR}};

/* Makes the tree under TMPDIR, and writes its absolute path to `root`. The caller removes it. */
bool node_tree_create(const struct gen_info *gen, char root[static PATH_MAX], struct error *error);
void node_tree_remove(const char *root);
