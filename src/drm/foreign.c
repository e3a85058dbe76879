/* The CPU's access to a dma-buf of another driver, such as V4L2, udmabuf or another GPU's. i915 knows only
 * the bus addresses of such memory, and refuses to map it (__assign_mmap_offset() in i915_gem_mman.c). So the
 * dma-buf itself is mapped, and each access is bracketed with DMA_BUF_IOCTL_SYNC, which waits for its fences
 * and lets its exporter maintain the CPU's caches (linux/dma-buf.h). */
#include "drm/private.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

/* The exporter fixes the access mode, and mmap() holds everyone to it. */
static bool is_read_only(int dma_buf)
{
    return (fcntl(dma_buf, F_GETFL) & O_ACCMODE) == O_RDONLY;
}

/* Exporting an imported object gives back the original dma-buf (drm_gem_prime_handle_to_fd() in Linux's
 * drm_prime.c). So an import needs no descriptor of its own until the CPU touches it. */
int gem_foreign_map(struct gem_bo *bo, struct error *error)
{
    int dma_buf;
    int result = gem_make_coherent(bo->device, bo->handle, error);
    if (!result)
        result = gem_bo_export(bo, &dma_buf, error);
    if (result)
        return result;
    int protection = is_read_only(dma_buf) ? PROT_READ : PROT_READ | PROT_WRITE;
    void *mapping = mmap(NULL, bo->size, protection, MAP_SHARED, dma_buf, 0);
    if (mapping == MAP_FAILED) {
        int cause = errno;
        close(dma_buf);
        return error_code(error, -cause,
                          "the driver that exported the dma-buf does not map it for the CPU: %s",
                          strerror(cause));
    }

    pthread_mutex_lock(&bo->device->lock);
    bool is_first = !bo->memory;
    if (is_first) {
        bo->is_foreign = true;
        bo->dma_buf = dma_buf;
        bo->memory = mapping; /* last, since other threads test it without the lock */
    }
    pthread_mutex_unlock(&bo->device->lock);
    if (!is_first) {
        munmap(mapping, bo->size);
        close(dma_buf);
    }
    return 0;
}

void gem_foreign_unmap(struct gem_bo *bo)
{
    munmap(bo->memory, bo->size);
    close(bo->dma_buf);
}

int gem_foreign_sync(struct gem_bo *bo, enum gem_access_phase phase, unsigned access, struct error *error)
{
    bool writes = access & GEM_ACCESS_WRITE;
    if (writes && is_read_only(bo->dma_buf))
        return error_code(error, -EACCES, "the dma-buf was exported for reading only: export it with O_RDWR");
    /* Always with READ: a write keeps the bytes around its range, which may share its cache lines. */
    struct dma_buf_sync sync = {(phase == GEM_ACCESS_ENDS ? DMA_BUF_SYNC_END : DMA_BUF_SYNC_START) |
                                (writes ? DMA_BUF_SYNC_RW : DMA_BUF_SYNC_READ)};
    int cause = drmIoctl(bo->dma_buf, DMA_BUF_IOCTL_SYNC, &sync) ? errno : 0;
    /* A virtual GPU also imports plain files, which have neither the ioctl nor a need for it. */
    if (!cause || (cause == ENOTTY && bo->device->info.is_virtual))
        return 0;
    return error_code(error, -cause, "cannot wait for the dma-buf: %s", strerror(cause));
}
