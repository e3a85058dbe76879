/* Sharing buffer objects: between processes as dma-bufs (PRIME), and between the files of one GPU by global
 * names (flink).
 *
 * Only a kernel driver can make a real dma-buf, so a sealed memfd stands in for one. An import recognises the
 * GPU's own objects by their inode, and maps any other file into the host's memory. Unless a virtual GPU
 * exported that file, it counts as another driver's dma-buf, which i915 does not map for the CPU. */
#include "util/io.h"
#include "vgpu/i915/ioctls.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME "cmrt-dma-buf"

static void add_to_shared_list(struct i915_object *object, int fd, const struct stat *status)
{
    object->fd = fd;
    object->device = status->st_dev;
    object->inode = status->st_ino;
    object->next_shared = object->gpu->shared;
    object->gpu->shared = object;
}

void i915_object_unshare(struct i915_object *object)
{
    handles_remove(&object->gpu->global_names, object->global_name);
    if (object->fd < 0)
        return;
    struct i915_object **link = &object->gpu->shared;
    while (*link != object)
        link = &(*link)->next_shared;
    *link = object->next_shared;
    close(object->fd);
}

/* The file takes the place of the private pages, so that mappings of the object stay valid. */
int i915_object_share(struct i915_object *object)
{
    if (object->is_user_memory)
        return errno_with_message(EINVAL, "user memory cannot be shared");
    while (object->fd < 0 && i915_object_is_busy(object, I915_ANY_USE))
        i915_object_wait(object, I915_ANY_USE, CLOCK_NEVER);
    i915_aperture_leave(object);
    if (object->fd >= 0)
        return 0;
    if (!io_size_allowed(object->size_bytes))
        return errno_with_message(EFBIG,
                                  "cannot share the object: it is larger than the process's limit on files");

    int result = i915_device_copy_stop_announcing(object);
    if (result)
        return result;

    struct stat status;
    int fd = memfd_create(FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || !io_write_all(fd, object->memory, object->size_bytes) ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) || fstat(fd, &status) ||
        mmap(object->memory, object->size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
            MAP_FAILED) {
        result = errno_from_libc("share the object");
        if (fd >= 0)
            close(fd);
        return result;
    }
    add_to_shared_list(object, fd, &status);
    return 0;
}

int ioctl_prime_export(struct vgpu_file *file, void *argument)
{
    struct drm_prime_handle *prime = argument;
    struct i915_object *object;
    int result = prime->flags & ~(DRM_CLOEXEC | DRM_RDWR) ? errno_with_message(EINVAL, "unknown flags")
                                                          : i915_object_find(file, prime->handle, &object);
    if (result)
        return result;
    object->references++;
    if (!(result = i915_object_share(object)) &&
        (prime->fd = fcntl(object->fd, prime->flags & DRM_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, 0)) < 0)
        result = errno_from_libc("export the object");
    i915_object_release(object);
    return result;
}

/* The virtual GPUs of all processes stand for one device, so what any of them has exported is i915's own. */
static bool is_from_virtual_gpu(int fd)
{
    static const char expected[] = "/memfd:" FILE_NAME;
    char link[32], target[sizeof expected] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, target, sizeof target - 1) > 0 && !strcmp(target, expected);
}

static int import_file(struct i915_gpu *gpu, int fd, const struct stat *status, struct i915_object **object)
{
    size_t size = (size_t)status->st_size;
    bool read_only = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
    void *memory = size && size % I915_PAGE_BYTES == 0
                       ? mmap(NULL, size, PROT_READ | (read_only ? 0 : PROT_WRITE), MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED)
        return errno_with_message(EINVAL, "descriptor %d is not a dma-buf that the host can map", fd);

    int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    int result =
        own < 0 ? errno_from_libc("import the dma-buf") : i915_object_wrap(gpu, memory, size, object);
    if (result) {
        if (own >= 0)
            close(own);
        munmap(memory, size);
        return result;
    }
    (*object)->mapped_bytes = size;
    (*object)->is_read_only = read_only;
    (*object)->is_foreign = !is_from_virtual_gpu(fd);
    add_to_shared_list(*object, own, status);
    return 0;
}

/* A file has one handle for an object, however often it imports it. */
static int find_or_add_handle(struct vgpu_file *file, struct i915_object *object, uint32_t *handle)
{
    for (*handle = 1; *handle <= file->objects.count; ++*handle)
        if (handles_get(&file->objects, *handle) == object)
            return 0;
    object->references++;
    return i915_object_add_handle(file, object, handle);
}

int ioctl_prime_import(struct vgpu_file *file, void *argument)
{
    struct drm_prime_handle *prime = argument;
    struct stat status;
    if (fstat(prime->fd, &status))
        return errno_from_libc("import the dma-buf");
    struct i915_object *object = file->gpu->shared;
    while (object && (object->inode != status.st_ino || object->device != status.st_dev))
        object = object->next_shared;
    if (object)
        return find_or_add_handle(file, object, &prime->handle);
    int result = import_file(file->gpu, prime->fd, &status, &object);
    return result ? result : i915_object_add_handle(file, object, &prime->handle);
}

int ioctl_gem_flink(struct vgpu_file *file, void *argument)
{
    struct drm_gem_flink *flink = argument;
    struct i915_object *object;
    int result = i915_object_find(file, flink->handle, &object);
    if (result)
        return result;
    object->references++;
    if (!(result = i915_device_copy_stop_announcing(object)) && !object->global_name &&
        !(object->global_name = handles_add(&file->gpu->global_names, object)))
        result = errno_no_memory();
    flink->name = object->global_name;
    i915_object_release(object);
    return result;
}

int ioctl_gem_open(struct vgpu_file *file, void *argument)
{
    struct drm_gem_open *named = argument;
    struct i915_object *object = handles_get(&file->gpu->global_names, named->name);
    if (!object)
        return errno_with_message(ENOENT, "no buffer object of this GPU has the global name %u", named->name);
    named->size = object->size_bytes;
    object->references++;
    return i915_object_add_handle(file, object, &named->handle);
}
