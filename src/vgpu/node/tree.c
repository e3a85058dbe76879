/* Builds the tree: the files and links that sysfs and /dev have for an Intel GPU at PCI address 00:02.0, as
 * far as libdrm, libudev and Intel's drivers read them. The device nodes are empty plain files, since making
 * real ones needs privileges.
 *
 * The helper functions record the first error and carry on, so that the layout reads as a plain list. */
#include "vgpu/node/tree.h"

#include "util/io.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PCI NODE_PCI_PATH

enum { INTEL_VENDOR = 0x8086, DISPLAY_CLASS = 0x030000, MAX_TEXT = 512 };

struct tree {
    int root;
    int failure;         /* the first errno */
    char path[MAX_TEXT]; /* of the entry in the making */
};

static void record_error(struct tree *tree, bool failed)
{
    if (failed && !tree->failure)
        tree->failure = errno;
}

/* Chooses the next entry and makes the folders above it. A path that ends with a slash is a folder itself. */
PRINTF_LIKE(2) static struct tree *at(struct tree *tree, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(tree->path, sizeof tree->path, format, arguments);
    va_end(arguments);
    for (char *slash = tree->path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        record_error(tree, mkdirat(tree->root, tree->path + 1, 0755) && errno != EEXIST);
    }
    return tree;
}

static void put_bytes(struct tree *tree, const void *bytes, size_t size)
{
    int fd = openat(tree->root, tree->path + 1, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    record_error(tree, fd < 0 || !io_write_all(fd, bytes, size));
    if (fd >= 0)
        close(fd);
}

PRINTF_LIKE(2) static void put_text(struct tree *tree, const char *format, ...)
{
    char text[MAX_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    put_bytes(tree, text, strlen(text));
}

/* Links are relative, as in sysfs, so that they stay inside the tree. */
static void put_link(struct tree *tree, const char *target)
{
    char relative[2 * MAX_TEXT], *end = relative;
    const char *path = tree->path;
    /* Skip the folders that both paths share, and then climb out of those that are left. */
    for (size_t length; !strncmp(path, target, (length = strcspn(path + 1, "/") + 1) + 1) && path[length];) {
        path += length;
        target += length;
    }
    while ((path = strchr(path + 1, '/')))
        end = stpcpy(end, "../");
    stpcpy(end, target + 1);
    record_error(tree, symlinkat(relative, tree->root, tree->path + 1));
}

static void put_pci_device(struct tree *tree, const struct gen_info *gen)
{
    const uint32_t id = INTEL_VENDOR | (uint32_t)gen->pci_id << 16;
    /* The header of PCI configuration space, in dwords: vendor and device, class and revision, and the
     * subsystem's ids. */
    const uint32_t config[16] = {[0] = id, [2] = DISPLAY_CLASS << 8 | gen->revision, [11] = id};
    put_bytes(at(tree, PCI "/config"), config, sizeof config);
    put_text(at(tree, PCI "/vendor"), "0x%04x\n", INTEL_VENDOR);
    put_text(at(tree, PCI "/device"), "0x%04x\n", gen->pci_id);
    put_text(at(tree, PCI "/subsystem_vendor"), "0x%04x\n", INTEL_VENDOR);
    put_text(at(tree, PCI "/subsystem_device"), "0x%04x\n", gen->pci_id);
    put_text(at(tree, PCI "/revision"), "0x%02x\n", gen->revision);
    put_text(at(tree, PCI "/class"), "0x%06x\n", DISPLAY_CLASS);
    put_text(at(tree, PCI "/uevent"),
             "DRIVER=i915\nPCI_CLASS=%X\nPCI_ID=%04X:%04X\nPCI_SLOT_NAME=" NODE_SLOT "\n", DISPLAY_CLASS,
             INTEL_VENDOR, gen->pci_id);
    put_text(at(tree, PCI "/drm/card0/gt_max_freq_mhz"), "1000\n");
    at(tree, "/sys/bus/pci/drivers/i915/");
    put_link(at(tree, PCI "/driver"), "/sys/bus/pci/drivers/i915");
    put_link(at(tree, PCI "/subsystem"), "/sys/bus/pci");
    put_link(at(tree, NODE_BUS_PATH), PCI);
}

static void put_node(struct tree *tree, const struct node_name *node)
{
    char folder[MAX_TEXT / 2], device[MAX_TEXT / 2];
    snprintf(folder, sizeof folder, PCI "/drm/%s", node->name);
    snprintf(device, sizeof device, "/dev/dri/%s", node->name);
    put_bytes(at(tree, "%s", device), "", 0);
    put_link(at(tree, "/dev/dri/by-path/pci-" NODE_SLOT "-%s", node->kind), device);
    put_text(at(tree, "%s/dev", folder), "%d:%u\n", NODE_MAJOR, node->minor);
    put_text(at(tree, "%s/uevent", folder), "MAJOR=%d\nMINOR=%u\nDEVNAME=dri/%s\nDEVTYPE=drm_minor\n",
             NODE_MAJOR, node->minor, node->name);
    put_link(at(tree, "%s/device", folder), PCI);
    put_link(at(tree, "%s/subsystem", folder), "/sys/class/drm");
    put_link(at(tree, "/sys/class/drm/%s", node->name), folder);
    put_link(at(tree, "/sys/dev/char/%d:%u", NODE_MAJOR, node->minor), folder);
}

/* libudev finds the class "drm" only in a listing, which must go on showing the host's classes too. */
static void put_host_classes(struct tree *tree)
{
    DIR *classes = opendir("/sys/class");
    if (!classes)
        return;
    for (const struct dirent *entry; (entry = readdir(classes));)
        at(tree, "/sys/class/%s/", entry->d_name);
    closedir(classes);
}

bool node_tree_create(const struct gen_info *gen, char root[static PATH_MAX], struct error *error)
{
    char name[PATH_MAX];
    const char *home = getenv("TMPDIR");
    home = home && *home ? home : "/tmp";
    snprintf(name, sizeof name, "%s/cmrt-node-XXXXXX", home);
    if (!mkdtemp(name))
        return error_set(error, "cannot make a folder in %s: %s; set TMPDIR", home, strerror(errno));

    struct tree tree = {.root = realpath(name, root) ? open(root, O_DIRECTORY | O_CLOEXEC) : -1};
    record_error(&tree, tree.root < 0);
    if (!tree.failure) {
        at(&tree, "/etc/");
        put_host_classes(&tree);
        put_pci_device(&tree, gen);
        for (unsigned i = 0; i < NODE_COUNT; i++)
            put_node(&tree, &node_names[i]);
        close(tree.root);
    }
    if (tree.failure)
        node_tree_remove(name);
    return !tree.failure || error_set(error, "cannot fill the folder %s: %s", name, strerror(tree.failure));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    remove(path);
    return 0;
}

void node_tree_remove(const char *root)
{
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
