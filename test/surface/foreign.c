/* Memory that is not i915's own, or that comes by a global name, on the node. A plain memfd stands in for
 * another driver's dma-buf. This program's ioctl() comes before the node's, so it can watch and refuse calls.
 */
#include "support/node.h"
#include "support/rig.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <i915_drm.h>
#include <linux/dma-buf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <va/va_drm.h>

#define PRIMARY_PATH "/dev/dri/card0"

enum { BYTES = 4096 };

static char syncs[32];    /* "[" or "(" for the start of a write or a read, and "]" or ")" for its end */
static int authenticated; /* if not 0, the only descriptor that may open global names */

__attribute__((visibility("default"))) int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (request == DRM_IOCTL_GEM_OPEN && authenticated && fd != authenticated) {
        errno = EACCES;
        return -1;
    }
    if (request == DMA_BUF_IOCTL_SYNC && strlen(syncs) + 1 < sizeof syncs) {
        uint64_t flags = ((const struct dma_buf_sync *)argument)->flags;
        strncat(syncs, (flags & DMA_BUF_SYNC_WRITE ? "[]" : "()") + !!(flags & DMA_BUF_SYNC_END), 1);
    }
    return ((__typeof__(ioctl) *)dlsym(RTLD_NEXT, "ioctl"))(fd, request, argument);
}

static int foreign_dma_buf(uint32_t first_dword)
{
    int fd = memfd_create("frame", MFD_CLOEXEC);
    assert_int_equal(ftruncate(fd, BYTES), 0);
    assert_int_equal(pwrite(fd, &first_dword, 4, 0), 4);
    return fd;
}

static cm_surface *import(const struct cm_dmabuf *dmabuf)
{
    cm_surface *surface;
    assert_ok(cm_surface_import_dmabuf(device, dmabuf, &surface));
    return surface;
}

static void assert_errno(int result, int expected)
{
    assert_int_equal(result ? errno : 0, expected);
}

static void i915_maps_another_drivers_memory_only_through_the_aperture(void **state)
{
    int node = open(NODE_PATH, O_RDWR | O_CLOEXEC);
    struct drm_prime_handle prime = {.fd = foreign_dma_buf(0)};
    assert_errno(ioctl(node, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime), 0);
    for (uint64_t kind = I915_MMAP_OFFSET_GTT; kind <= I915_MMAP_OFFSET_UC; kind++) {
        struct drm_i915_gem_mmap_offset where = {.handle = prime.handle, .flags = kind};
        assert_errno(ioctl(node, DRM_IOCTL_I915_GEM_MMAP_OFFSET, &where),
                     kind == I915_MMAP_OFFSET_GTT ? 0 : ENODEV);
    }
    assert_errno(
        ioctl(node, DRM_IOCTL_I915_GEM_MMAP, &(struct drm_i915_gem_mmap){prime.handle, .size = BYTES}),
        ENXIO);
    close(prime.fd);

    /* Its own stays its own, also when only the dma-buf has kept it alive. */
    struct cm_dmabuf own = {.struct_size = sizeof own};
    assert_ok(cm_surface_export_dmabuf(rig_buffer(BYTES), &own) || cm_device_destroy(&device));
    prime.fd = own.fd;
    assert_errno(ioctl(node, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime), 0);
    assert_errno(
        ioctl(node, DRM_IOCTL_I915_GEM_MMAP, &(struct drm_i915_gem_mmap){prime.handle, .size = BYTES}), 0);
    close(own.fd);
    close(node);
}

static void each_access_to_it_is_announced_to_its_exporter(void **state)
{
    unsigned descriptors = count_descriptors();
    int fd = foreign_dma_buf(41);
    cm_surface *buffer = import(cm_dmabuf(.fd = fd));
    memset(syncs, 0, sizeof syncs);
    assert_int_equal(rig_dword(buffer, 0), 41);
    rig_run(rig_fill(buffer, 42), NULL);
    assert_ok(cm_surface_fill(buffer, 43, cm_transfer_params(.offset = 4)));
    uint32_t *mapped, dwords[3];
    assert_ok(cm_surface_map(buffer, CM_ACCESS_READ_WRITE, (void **)&mapped));
    mapped[2] = mapped[0] + mapped[1];
    assert_string_equal(syncs, "()[][");
    assert_ok(cm_surface_unmap(buffer) || cm_surface_destroy(&buffer));
    assert_string_equal(syncs, "()[][]");
    assert_int_equal(pread(fd, dwords, sizeof dwords, 0), sizeof dwords);
    assert_memory_equal(dwords, ((uint32_t[]){42, 43, 85}), sizeof dwords);
    close(fd);
    assert_int_equal(count_descriptors(), descriptors);
}

/* V4L2 exports its buffers so unless it is asked for O_RDWR. */
static void a_read_only_dma_buf_can_be_read_but_not_written(void **state)
{
    char path[32];
    int writable = foreign_dma_buf(7);
    snprintf(path, sizeof path, "/proc/self/fd/%d", writable);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    cm_surface *buffer = import(cm_dmabuf(.fd = fd));
    close(fd);
    close(writable);
    void *mapped;
    assert_refused(cm_surface_fill(buffer, 1, NULL), CM_LOCK_SURFACE_FAIL, "for reading only");
    assert_refused(cm_surface_map(buffer, CM_ACCESS_WRITE, &mapped), CM_LOCK_SURFACE_FAIL,
                   "for reading only");
    assert_int_equal(rig_dword(buffer, 0), 7);
}

static void global_names_exist_only_on_the_primary_node(void **state)
{
    int primary = open(PRIMARY_PATH, O_RDWR | O_CLOEXEC), render = open(NODE_PATH, O_RDWR | O_CLOEXEC);
    struct drm_i915_gem_create object = {.size = BYTES};
    assert_errno(ioctl(primary, DRM_IOCTL_I915_GEM_CREATE, &object), 0);
    struct drm_gem_flink name = {object.handle};
    assert_errno(ioctl(primary, DRM_IOCTL_GEM_FLINK, &name), 0);
    assert_errno(ioctl(render, DRM_IOCTL_GEM_FLINK, &(struct drm_gem_flink){object.handle}), EACCES);
    assert_errno(ioctl(render, DRM_IOCTL_GEM_OPEN, &(struct drm_gem_open){name.name}), EACCES);

    uint32_t dword;
    rig_run(rig_fill(import(cm_dmabuf(.global_name = name.name)), 9), NULL);
    struct drm_i915_gem_pread read = {object.handle, .size = sizeof dword, .data_ptr = (uintptr_t)&dword};
    assert_errno(ioctl(primary, DRM_IOCTL_I915_GEM_PREAD, &read), 0);
    assert_int_equal(dword, 9);

    cm_surface *none;
    authenticated = primary;
    assert_refused(cm_surface_import_dmabuf(device, cm_dmabuf(.global_name = name.name), &none),
                   CM_INVALID_ARG_VALUE, "share the object as a dma-buf");
    authenticated = 0;
    close(primary);
    close(render);
}

static void the_primary_node_takes_each_magic_once(void **state)
{
    int master = open(PRIMARY_PATH, O_RDWR | O_CLOEXEC), client = open(PRIMARY_PATH, O_RDWR | O_CLOEXEC);
    int render = open(NODE_PATH, O_RDWR | O_CLOEXEC);
    struct drm_auth own, other, again;
    assert_errno(ioctl(render, DRM_IOCTL_GET_MAGIC, &own), EACCES);
    assert_errno(ioctl(master, DRM_IOCTL_AUTH_MAGIC, &(struct drm_auth){0}), EINVAL);
    assert_errno(ioctl(master, DRM_IOCTL_GET_MAGIC, &own), 0);
    assert_errno(ioctl(client, DRM_IOCTL_GET_MAGIC, &other), 0);
    assert_errno(ioctl(client, DRM_IOCTL_GET_MAGIC, &again), 0);
    assert_int_not_equal(other.magic, own.magic);
    assert_int_equal(again.magic, other.magic);

    assert_errno(ioctl(render, DRM_IOCTL_AUTH_MAGIC, &other), EACCES);
    assert_errno(ioctl(master, DRM_IOCTL_AUTH_MAGIC, &other), 0);
    assert_errno(ioctl(master, DRM_IOCTL_AUTH_MAGIC, &other), EINVAL);
    assert_errno(ioctl(master, DRM_IOCTL_AUTH_MAGIC, &own), 0);
    close(master);
    close(client);
    close(render);
}

/* As under X11, where the display server has authenticated libva's file and no other. */
static void a_global_name_is_opened_through_the_displays_file(void **state)
{
    require_file(SYSTEM_LIBRARIES "/dri/iHD_drv_video.so");
    int major, minor, primary = open(PRIMARY_PATH, O_RDWR | O_CLOEXEC);
    VADisplay display = vaGetDisplayDRM(primary);
    vaSetInfoCallback(display, NULL, NULL);
    assert_int_equal(vaInitialize(display, &major, &minor), 0);
    struct drm_i915_gem_create object = {.size = BYTES};
    assert_errno(ioctl(primary, DRM_IOCTL_I915_GEM_CREATE, &object), 0);
    struct drm_gem_flink name = {object.handle};
    assert_errno(ioctl(primary, DRM_IOCTL_GEM_FLINK, &name), 0);

    authenticated = primary;
    assert_ok(cm_device_create(cm_device_params(.va_display = display), &device));
    assert_int_equal(rig_dword(import(cm_dmabuf(.global_name = name.name)), 0), 0);
    authenticated = 0;
    assert_ok(cm_device_destroy(&device));
    vaTerminate(display);
    close(primary);
}

/* Intel's driver does not free all that it allocates. */
const char *__lsan_default_options(void);
__attribute__((visibility("default"))) const char *__lsan_default_options(void)
{
    return "detect_leaks=0";
}

int main(int argc, char **argv)
{
    node_enter("virtual:skl", argv[0]);
    const struct CMUnitTest tests[] = {
        rig_test(i915_maps_another_drivers_memory_only_through_the_aperture),
        rig_test(each_access_to_it_is_announced_to_its_exporter),
        rig_test(a_read_only_dma_buf_can_be_read_but_not_written),
        rig_test(global_names_exist_only_on_the_primary_node),
        cmocka_unit_test(the_primary_node_takes_each_magic_once),
        cmocka_unit_test(a_global_name_is_opened_through_the_displays_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
