/* Creates, shares, maps and destroys buffer objects.
 *
 * The runtime never flushes the CPU's caches itself, and one mapping serves for an object's whole life. Most
 * objects are coherent between the CPU and the GPU. Two kinds need the kernel driver's help before the CPU
 * touches them: tiled surfaces on a GPU without a last-level cache, and objects that are shared through
 * dma-buf. If the memory is another driver's, it is that driver which maps it and helps; see foreign.c.
 *
 * A function whose name ends in _locked needs the device's lock. */
#include "drm/private.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void close_handle(struct gem_device *device, uint32_t handle)
{
    gem_ioctl_quiet(device, DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){.handle = handle});
}

/* Makes a struct gem_bo for a new handle, or closes the handle if that fails. */
static int adopt_locked(struct gem_device *device, uint32_t handle, uint64_t size, enum gem_zone zone,
                        struct gem_bo **bo, struct error *error)
{
    int result = gem_address_alloc(device, zone, size, bo, error);
    if (result) {
        close_handle(device, handle);
        return result;
    }
    (*bo)->handle = handle;
    atomic_init(&(*bo)->references, 1);
    return 0;
}

static int adopt(struct gem_device *device, uint32_t handle, uint64_t size, enum gem_zone zone,
                 struct gem_bo **bo, struct error *error)
{
    pthread_mutex_lock(&device->lock);
    int result = adopt_locked(device, handle, size, zone, bo, error);
    pthread_mutex_unlock(&device->lock);
    return result;
}

static int create_handle(struct gem_device *device, struct drm_i915_gem_create *create, struct error *error)
{
    int result = gem_ioctl(device, DRM_IOCTL_I915_GEM_CREATE, create, "allocate GPU memory", error);
    return result == -E2BIG || result == -ENOSPC ? -ENOMEM : result;
}

/* An integrated GPU without the CPU's last-level cache has to snoop the CPU's caches to be coherent. A
 * discrete one always is, and refuses this ioctl (i915_drm.h, struct drm_i915_gem_caching). */
int gem_make_coherent(struct gem_device *device, uint32_t handle, struct error *error)
{
    if (device->has_llc || device->is_discrete)
        return 0;
    struct drm_i915_gem_caching caching = {.handle = handle, .caching = I915_CACHING_CACHED};
    return gem_ioctl(device, DRM_IOCTL_I915_GEM_SET_CACHING, &caching, "make memory coherent", error);
}

int gem_bo_create(struct gem_device *device, uint64_t size, enum gem_zone zone, struct gem_bo **bo,
                  struct error *error)
{
    struct drm_i915_gem_create create = {.size = ALIGN_UP(size, GEM_PAGE_BYTES)};
    int result = create_handle(device, &create, error);
    if (result)
        return result;

    result = gem_make_coherent(device, create.handle, error);
    if (result) {
        close_handle(device, create.handle);
        return result;
    }
    return adopt(device, create.handle, create.size, zone, bo, error);
}

static int create_unsnooped(struct gem_device *device, uint64_t size, struct gem_bo **bo, struct error *error)
{
    struct drm_i915_gem_create create = {.size = ALIGN_UP(size, GEM_PAGE_BYTES)};
    int result = create_handle(device, &create, error);
    return result ? result : adopt(device, create.handle, create.size, GEM_ZONE_DATA, bo, error);
}

/* Commands are fetched without snooping (Skylake PRM vol. 3, "Instruction Batch Buffers"). So where the GPU
 * does not share the CPU's cache, a batch is not snooped, and the CPU writes past its cache instead. */
int gem_bo_create_batch(struct gem_device *device, uint64_t size, struct gem_bo **bo, struct error *error)
{
    int result = create_unsnooped(device, size, bo, error);
    if (!result)
        (*bo)->is_write_combined = !device->has_llc;
    return result;
}

/* Only a linear surface may lie in snooped memory (Broxton PRM vol. 2c, RENDER_SURFACE_STATE, "Tile Mode"),
 * and Mesa snoops no other (iris_resource.c, PIPE_USAGE_STAGING). The CPU reads surfaces too, so unlike a
 * batch this is mapped through its cache, which i915 flushes when the object changes domain. */
int gem_bo_create_for_tiles(struct gem_device *device, uint64_t size, struct gem_bo **bo, struct error *error)
{
    int result = create_unsnooped(device, size, bo, error);
    if (!result)
        (*bo)->is_incoherent = !device->has_llc && !device->is_discrete;
    return result;
}

static int wrap(struct gem_device *device, void *memory, uint64_t size, bool is_svm, struct gem_bo **bo,
                struct error *error)
{
    struct drm_i915_gem_userptr pages = {.user_ptr = (uintptr_t)memory,
                                         .user_size = ALIGN_UP(size, GEM_PAGE_BYTES)};
    int result = gem_ioctl(device, DRM_IOCTL_I915_GEM_USERPTR, &pages, "give user memory to the GPU", error);
    if (result)
        return result;
    pthread_mutex_lock(&device->lock);
    result = is_svm ? gem_address_claim(device, pages.user_ptr, pages.user_size, bo, error)
                    : gem_address_alloc(device, GEM_ZONE_DATA, pages.user_size, bo, error);
    pthread_mutex_unlock(&device->lock);
    if (result) {
        close_handle(device, pages.handle);
        return result;
    }
    (*bo)->handle = pages.handle;
    (*bo)->is_user_memory = true;
    atomic_init(&(*bo)->references, 1);
    atomic_init(&(*bo)->memory, memory);
    return 0;
}

int gem_bo_wrap(struct gem_device *device, void *memory, uint64_t size, struct gem_bo **bo,
                struct error *error)
{
    return wrap(device, memory, size, /*is_svm=*/false, bo, error);
}

int gem_bo_create_svm(struct gem_device *device, void *memory, uint64_t size, struct gem_bo **bo,
                      struct error *error)
{
    if (memory)
        return wrap(device, memory, size, /*is_svm=*/true, bo, error);
    memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return error_code(error, -ENOMEM, "out of memory");
    int result = wrap(device, memory, size, /*is_svm=*/true, bo, error);
    if (result)
        munmap(memory, size);
    else
        (*bo)->owns_svm = true;
    return result;
}

static void mark_shared_locked(struct gem_bo *bo)
{
    if (!atomic_exchange(&bo->is_shared, true)) {
        bo->next = bo->device->shared;
        bo->device->shared = bo;
    }
}

/* The kernel driver gives the same handle each time that a dma-buf is imported, and a single GEM_CLOSE ends
 * it. So there must be only one struct gem_bo for a handle. */
static int adopt_shared_locked(struct gem_device *device, uint32_t handle, uint64_t size, struct gem_bo **bo,
                               struct error *error)
{
    for (struct gem_bo *known = device->shared; known; known = known->next)
        if (known->handle == handle) {
            *bo = gem_bo_ref(known);
            return 0;
        }
    int result = adopt_locked(device, handle, size, GEM_ZONE_DATA, bo, error);
    if (!result)
        mark_shared_locked(*bo);
    return result;
}

int gem_bo_import(struct gem_device *device, int dma_buf, struct gem_bo **bo, struct error *error)
{
    /* A dma-buf tells its size by a seek to its end. */
    off_t size = lseek(dma_buf, 0, SEEK_END);
    if (size <= 0 || size % GEM_PAGE_BYTES)
        return error_code(error, -EINVAL, "descriptor %d is not a dma-buf", dma_buf);

    struct drm_prime_handle prime = {.fd = dma_buf};
    pthread_mutex_lock(&device->lock);
    int result = gem_ioctl(device, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime, "import the dma-buf", error);
    if (!result)
        result = adopt_shared_locked(device, prime.handle, (uint64_t)size, bo, error);
    pthread_mutex_unlock(&device->lock);
    return result;
}

int gem_bo_export(struct gem_bo *bo, int *dma_buf, struct error *error)
{
    struct gem_device *device = bo->device;
    struct drm_prime_handle prime = {.handle = bo->handle, .flags = DRM_CLOEXEC | DRM_RDWR};
    int result = gem_ioctl(device, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime, "export a dma-buf", error);
    if (result)
        return result;
    pthread_mutex_lock(&device->lock);
    mark_shared_locked(bo);
    pthread_mutex_unlock(&device->lock);
    *dma_buf = prime.fd;
    return 0;
}

static void destroy_locked(struct gem_bo *bo)
{
    struct gem_device *device = bo->device;
    if (bo->is_shared) {
        struct gem_bo **link = &device->shared;
        while (*link != bo)
            link = &(*link)->next;
        *link = bo->next;
    }
    if (bo->is_foreign)
        gem_foreign_unmap(bo);
    else if (bo->memory && !bo->is_user_memory)
        gem_unmap(device, bo->memory, bo->size);
    gem_context_file_close_handle(bo);
    close_handle(device, bo->handle);
    if (bo->owns_svm)
        munmap(bo->memory, bo->size);
    gem_address_free(bo);
}

void gem_bo_unref(struct gem_bo *bo)
{
    if (!bo)
        return;
    /* Any reference but the last is dropped without the lock. A failed exchange reloads `count`. */
    unsigned count = bo->references;
    while (count > 1)
        if (atomic_compare_exchange_weak(&bo->references, &count, count - 1))
            return;

    /* An import can find the object and take a new reference until we hold the lock, so count again there. */
    struct gem_device *device = bo->device;
    pthread_mutex_lock(&device->lock);
    if (atomic_fetch_sub(&bo->references, 1) == 1)
        destroy_locked(bo);
    pthread_mutex_unlock(&device->lock);
}

int gem_bo_map(struct gem_bo *bo, uint8_t **memory, struct error *error)
{
    *memory = bo->memory;
    if (*memory)
        return 0;

    struct gem_device *device = bo->device;
    /* A GPU with local memory accepts only the FIXED type (i915_drm.h, struct drm_i915_gem_mmap_offset). */
    uint64_t caching = bo->is_write_combined ? I915_MMAP_OFFSET_WC : I915_MMAP_OFFSET_WB;
    struct drm_i915_gem_mmap_offset where = {.handle = bo->handle,
                                             .flags = device->is_discrete ? I915_MMAP_OFFSET_FIXED : caching};
    int result = gem_ioctl(device, DRM_IOCTL_I915_GEM_MMAP_OFFSET, &where, "map GPU memory", error);
    /* Nothing else tells that an imported dma-buf is another driver's. */
    if (result == -ENODEV && bo->is_shared) {
        result = gem_foreign_map(bo, error);
        *memory = bo->memory;
        return result;
    }
    if (result)
        return result;
    void *mapping = NULL;
    result = gem_map(device, &mapping, bo->size, where.offset);
    if (result)
        return error_code(error, result, "cannot map %" PRIu64 " bytes of GPU memory: %s", bo->size,
                          strerror(-result));

    /* If another thread has mapped the object meanwhile, the failed exchange puts its mapping in
     * `*memory`. */
    if (atomic_compare_exchange_strong(&bo->memory, memory, mapping))
        *memory = mapping;
    else
        gem_unmap(device, mapping, bo->size);
    return 0;
}

/* Lets a virtual GPU whose engine keeps a copy of the object, as the CUDA engine does, bring the two in
 * step. */
static int report_host_access(struct gem_bo *bo, uint64_t offset, uint64_t size, unsigned flags,
                              struct error *error)
{
    _Static_assert((int)GEM_ACCESS_READ == VGPU_ACCESS_READ && (int)GEM_ACCESS_WRITE == VGPU_ACCESS_WRITE,
                   "enum gem_access is passed on as it is");
    if (!bo->device->reports_host_access && !bo->device->info.check)
        return 0;
    struct vgpu_host_access access = {.handle = bo->handle, .flags = flags, .offset = offset, .size = size};
    return gem_ioctl(bo->device, VGPU_IOCTL_HOST_ACCESS, &access, "bring memory to the host", error);
}

/* Waits for other drivers' work on a shared object, and has i915 flush the CPU's caches if the GPU does not
 * snoop the object. A discrete GPU refuses SET_DOMAIN, and needs only the wait (i915_drm.h, struct
 * drm_i915_gem_set_domain). */
static int move_to_cpu_domain(struct gem_bo *bo, unsigned access, struct error *error)
{
    if (bo->device->is_discrete)
        return gem_bo_wait(bo, -1, error);
    struct drm_i915_gem_set_domain domain = {.handle = bo->handle,
                                             .read_domains = I915_GEM_DOMAIN_CPU,
                                             .write_domain =
                                                 access & GEM_ACCESS_WRITE ? I915_GEM_DOMAIN_CPU : 0};
    return gem_ioctl(bo->device, DRM_IOCTL_I915_GEM_SET_DOMAIN, &domain, "take memory over from the GPU",
                     error);
}

void gem_bo_mark_new(struct gem_bo *bo)
{
    if (bo->device->info.check)
        report_host_access(bo, 0, 0, VGPU_ACCESS_NEW, &(struct error){0});
}

int gem_bo_begin_access(struct gem_bo *bo, uint64_t offset, uint64_t size, unsigned access, uint8_t **memory,
                        struct error *error)
{
    int result = report_host_access(bo, offset, size, access, error);
    if (!result)
        result = gem_bo_map(bo, memory, error);
    if (result || (!bo->is_shared && !bo->is_incoherent))
        return result;
    return bo->is_foreign ? gem_foreign_sync(bo, GEM_ACCESS_BEGINS, access, error)
                          : move_to_cpu_domain(bo, access, error);
}

void gem_bo_end_access(struct gem_bo *bo, uint64_t offset, uint64_t size, unsigned access)
{
    struct error ignored;
    if (bo->is_foreign)
        gem_foreign_sync(bo, GEM_ACCESS_ENDS, access, &ignored);
    report_host_access(bo, offset, size, access | VGPU_ACCESS_END, &ignored);
}

int gem_bo_write(struct gem_bo *bo, uint64_t offset, const void *bytes, uint64_t size, struct error *error)
{
    uint8_t *memory;
    int result = gem_bo_begin_access(bo, offset, size, GEM_ACCESS_WRITE, &memory, error);
    if (result)
        return result;
    memcpy(memory + offset, bytes, size);
    gem_bo_end_access(bo, offset, size, GEM_ACCESS_WRITE);
    return 0;
}

int gem_bo_wait(struct gem_bo *bo, int64_t timeout_ns, struct error *error)
{
    /* i915 writes the remaining time back, so a wait that is repeated after a signal does not start over. */
    struct drm_i915_gem_wait wait = {.bo_handle = bo->handle, .timeout_ns = timeout_ns};
    return gem_ioctl(bo->device, DRM_IOCTL_I915_GEM_WAIT, &wait, "wait for the GPU", error);
}
