/* The open files of the node. A program needs a real descriptor, so each open() returns an empty memfd, and
 * this file maps its inode to a file of the virtual GPU. The inode is used because it stays the same through
 * dup(). The virtual GPU's module is loaded with the first open(). */
#include "util/companion.h"
#include "util/variable.h"
#include "vgpu/node/node.h"
#include "vgpu/vgpu.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct node_file {
    struct node_file *next;
    dev_t device;
    ino_t inode;
    unsigned minor;
    struct vgpu_file *file;
    atomic_uint references;
    drm_magic_t magic;               /* from GET_MAGIC, or 0 */
    bool is_magic_spent;             /* by AUTH_MAGIC */
    atomic_bool reads_errors_itself; /* it uses the private ioctls, so it is our runtime's */
    bool is_open;                    /* the mark of collect_closed() */
};

static const struct vgpu_ops *ops;
/* A file that is never closed. It keeps the process's GPU alive, and with it the mappings, which must outlive
 * the files that made them. */
static struct vgpu_file *_Atomic anchor;
static struct node_file *_Atomic files;
static bool logs_failures;

/* The list's lock is never held around a call of the GPU, whose own calls of libc come back here. */
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER, start_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_list(void)
{
    pthread_mutex_lock(&list_lock);
}

static void unlock_list(void)
{
    pthread_mutex_unlock(&list_lock);
}

/* The inherited files stay, and answer with an error. A new one gets a new GPU. */
static void after_fork_in_child(void)
{
    unlock_list();
    pthread_mutex_init(&start_lock, NULL);
    anchor = NULL;
}

static bool load_module(struct error *error)
{
    char path[PATH_MAX];
    if (!companion_find(VGPU_MODULE, path, error))
        return false;
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module || !(ops = dlsym(module, VGPU_OPS_SYMBOL)))
        return error_set(error, "%s", dlerror());
    const char *log = getenv("CM_NODE_LOG");
    logs_failures = log && !strcmp(log, "1");
    pthread_atfork(lock_list, unlock_list, after_fork_in_child);
    return true;
}

const char *node_platform(void)
{
    const char *platform = getenv(NODE_PLATFORM_VARIABLE);
    return platform ? platform : "skl";
}

static void print_notice(void *context, const char *text)
{
    if (isatty(STDERR_FILENO) || variable_is_on("CM_LOG"))
        fprintf(stderr, "cmrt: %s\n", text);
}

static struct vgpu_file *open_gpu(void)
{
    struct error error;
    pthread_mutex_lock(&start_lock);
    if (!anchor && (ops || load_module(&error)))
        anchor = ops->open(node_platform(), &error);
    pthread_mutex_unlock(&start_lock);

    struct vgpu_file *file = anchor ? ops->reopen(anchor, &error) : NULL;
    /* Bad settings are left for the first submission to report, since our runtime may bring others. */
    if (file)
        ops->ioctl(file, VGPU_IOCTL_SETUP,
                   &(struct vgpu_setup){.flags = VGPU_SETUP_PRINT, .listener = {print_notice}});
    else
        fprintf(stderr, "cmrt: cannot start the virtual GPU: %s\n", error.text);
    return file;
}

int node_open(unsigned minor, int flags)
{
    struct stat status;
    int fd = memfd_create("cmrt-node", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
    if (fd < 0)
        return -1;
    struct node_file *opened = calloc(1, sizeof *opened);
    if (!opened || REAL(fstat)(fd, &status) || !(opened->file = open_gpu())) {
        REAL(close)(fd);
        errno = opened ? ENODEV : ENOMEM;
        free(opened);
        return -1;
    }
    opened->device = status.st_dev;
    opened->inode = status.st_ino;
    opened->minor = minor;
    opened->references = 1;
    lock_list();
    opened->next = files;
    files = opened;
    unlock_list();
    return fd;
}

static struct node_file *find_locked(const struct stat *status)
{
    struct node_file *file = files;
    while (file && (file->inode != status->st_ino || file->device != status->st_dev))
        file = file->next;
    return file;
}

/* A memfd of ours is an empty regular file without a name. This spares other files the lock. */
static bool may_be_ours(const struct stat *status)
{
    return files && S_ISREG(status->st_mode) && !status->st_size && !status->st_nlink;
}

int node_minor_of_file(const struct stat *status)
{
    if (!may_be_ours(status))
        return -1;
    lock_list();
    const struct node_file *file = find_locked(status);
    int minor = file ? (int)file->minor : -1;
    unlock_list();
    return minor;
}

/* Returns the file behind a descriptor with a reference for the caller, or NULL if it is not a node. */
static struct node_file *acquire(int fd)
{
    struct stat status;
    if (!files || fd < 0 || REAL(fstat)(fd, &status) || !may_be_ours(&status))
        return NULL;
    lock_list();
    struct node_file *file = find_locked(&status);
    if (file)
        file->references++;
    unlock_list();
    return file;
}

static void release(struct node_file *file)
{
    if (!--file->references) {
        ops->close(file->file);
        free(file);
    }
}

static int as_libc(int result)
{
    if (result)
        errno = -result;
    return result ? -1 : 0;
}

/* Another driver would pass on a bare error code, or none, so a failed submission is explained on standard
 * error. Other ioctls often fail as probes, and are printed only with CM_NODE_LOG=1. */
static void print_failure(const struct node_file *file, unsigned long request, int result)
{
    struct error error;
    bool carries_work = _IOC_NR(request) == _IOC_NR(DRM_IOCTL_I915_GEM_EXECBUFFER2);
    bool is_wanted = logs_failures || (carries_work && !file->reads_errors_itself);
    bool is_transient = result == -EINTR || result == -EAGAIN || result == -ETIME;
    if (is_wanted && !is_transient && !ops->ioctl(file->file, VGPU_IOCTL_LAST_ERROR, &error))
        fprintf(stderr, "cmrt: ioctl 0x%02lx failed: %s\n", _IOC_NR(request), error.text);
}

/* DMA_BUF_IOCTL_SYNC on a memfd that stands in for a dma-buf. A memfd has no fences, so this imports it into
 * a temporary file and waits for the object behind it. Returns false for any other descriptor. */
static bool sync_dma_buf(int fd, const struct dma_buf_sync *sync)
{
    struct error ignored;
    struct vgpu_file *file = anchor && fcntl(fd, F_GET_SEALS) >= 0 ? ops->reopen(anchor, &ignored) : NULL;
    if (!file)
        return false;
    struct drm_prime_handle prime = {.fd = fd};
    bool imported = !ops->ioctl(file, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime);
    struct drm_i915_gem_set_domain domain = {.handle = prime.handle,
                                             .read_domains = I915_GEM_DOMAIN_CPU,
                                             .write_domain =
                                                 sync->flags & DMA_BUF_SYNC_WRITE ? I915_GEM_DOMAIN_CPU : 0};
    if (imported && !(sync->flags & DMA_BUF_SYNC_END))
        ops->ioctl(file, DRM_IOCTL_I915_GEM_SET_DOMAIN, &domain);
    ops->close(file);
    return imported;
}

/* An ioctl on a socket that stands in for a sync file (i915/sync_file.c). Returns false for any other
 * descriptor. */
static bool call_sync_file(int fd, unsigned long request, void *argument, int *result)
{
    struct stat status;
    if (!anchor || REAL(fstat)(fd, &status) || !S_ISSOCK(status.st_mode))
        return false;
    *result = as_libc(
        ops->ioctl(anchor, VGPU_IOCTL_SYNC_FILE, &(struct vgpu_sync_file){fd, (uint32_t)request, argument}));
    return true;
}

static bool is_authentication(unsigned long request)
{
    return request == DRM_IOCTL_GET_MAGIC || request == DRM_IOCTL_AUTH_MAGIC;
}

/* libva authenticates a file of the primary node with these two. Every such file counts as DRM's master, so
 * it may present any file's magic, but each only once (drm_authmagic() in Linux's drm_auth.c). */
static int authenticate(struct node_file *file, unsigned long request, struct drm_auth *auth)
{
    static drm_magic_t last_magic;
    if (!auth)
        return -EFAULT;
    int answer = -EINVAL;
    lock_list();
    if (request == DRM_IOCTL_GET_MAGIC) {
        if (!file->magic)
            file->magic = ++last_magic;
        auth->magic = file->magic;
        answer = 0;
    } else {
        for (struct node_file *client = files; client; client = client->next) {
            if (client->magic && client->magic == auth->magic && !client->is_magic_spent) {
                client->is_magic_spent = true;
                answer = 0;
            }
        }
    }
    unlock_list();
    return answer;
}

/* Any client can guess a global name, so DRM keeps those from render nodes, and authentication with them:
 * these ioctls lack DRM_RENDER_ALLOW (drm_ioctl_permit() in Linux's drm_ioctl.c). A file of the primary node
 * must be authenticated, as all are here. */
static bool is_permitted(const struct node_file *file, unsigned long request)
{
    bool uses_global_name =
        _IOC_NR(request) == _IOC_NR(DRM_IOCTL_GEM_FLINK) || _IOC_NR(request) == _IOC_NR(DRM_IOCTL_GEM_OPEN);
    if (!(uses_global_name || is_authentication(request)) || file->minor < NODE_FIRST_RENDER_MINOR)
        return true;
    if (logs_failures)
        fprintf(stderr, "cmrt: ioctl 0x%02lx failed: a render node has no %s\n", _IOC_NR(request),
                uses_global_name ? "global names" : "authentication");
    return false;
}

bool node_ioctl(int fd, unsigned long request, void *argument, int *result)
{
    *result = 0;
    if (request == DMA_BUF_IOCTL_SYNC)
        return argument && sync_dma_buf(fd, argument);
    if (_IOC_TYPE(request) == SYNC_IOC_MAGIC)
        return call_sync_file(fd, request, argument, result);
    struct node_file *file = _IOC_TYPE(request) == DRM_IOCTL_BASE ? acquire(fd) : NULL;
    if (!file)
        return false;
    if (request == VGPU_IOCTL_SETUP)
        file->reads_errors_itself = true;
    int answer;
    if (!is_permitted(file, request))
        answer = -EACCES;
    else if (is_authentication(request))
        answer = authenticate(file, request, argument);
    else if ((answer = ops->ioctl(file->file, request, argument)))
        print_failure(file, request, answer);
    release(file);
    *result = as_libc(answer);
    return true;
}

bool node_mmap(int fd, void **address, size_t size, int flags, off_t offset)
{
    struct node_file *file = flags & MAP_ANONYMOUS ? NULL : acquire(fd);
    if (!file)
        return false;
    if (!(flags & MAP_FIXED))
        *address = NULL;
    int answer = ops->mmap(file->file, address, size, (uint64_t)offset);
    release(file);
    if (as_libc(answer))
        *address = MAP_FAILED;
    return true;
}

bool node_munmap(void *address, size_t size)
{
    return anchor && !ops->munmap(anchor, address, size);
}

/* Mark and sweep: takes the files that no descriptor refers to out of the list, and returns them. */
static struct node_file *collect_closed(DIR *descriptors)
{
    struct node_file *closed = NULL, *open = NULL;
    lock_list();
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        struct stat status;
        struct node_file *file =
            REAL(fstat)((int)strtol(entry->d_name, NULL, 10), &status) ? NULL : find_locked(&status);
        if (file)
            file->is_open = true;
    }
    for (struct node_file *file = files, *next; file; file = next) {
        struct node_file **list = file->is_open ? &open : &closed;
        next = file->next;
        file->is_open = false;
        file->next = *list;
        *list = file;
    }
    files = open;
    unlock_list();
    return closed;
}

/* A file ends with its last descriptor. Descriptors are copied and closed in too many ways to count them, so
 * each close() of a node looks in /proc/self/fd for those that are left. */
int node_close(int fd)
{
    struct node_file *file = acquire(fd);
    int result = REAL(close)(fd);
    if (!file)
        return result;
    DIR *descriptors = REAL(opendir)("/proc/self/fd");
    if (descriptors) {
        for (struct node_file *closed = collect_closed(descriptors), *next; closed; closed = next) {
            next = closed->next;
            release(closed);
        }
        closedir(descriptors);
    }
    release(file);
    return result;
}
