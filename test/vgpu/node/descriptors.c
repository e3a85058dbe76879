/* The node's descriptors and mappings, through libc and libdrm. */
#include "support/node.h"
#include "vgpu/vgpu.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <xf86drm.h>

enum { BYTES = 8192 };

static int open_node(void)
{
    int fd = open(NODE_PATH, O_RDWR | O_CLOEXEC);
    assert_true(fd >= 0);
    return fd;
}

static uint32_t create(int fd)
{
    struct drm_i915_gem_create new = {.size = BYTES};
    assert_int_equal(drmIoctl(fd, DRM_IOCTL_I915_GEM_CREATE, &new), 0);
    return new.handle;
}

static char *map(int fd, uint32_t handle, void *fixed)
{
    struct drm_i915_gem_mmap_offset where = {.handle = handle, .flags = I915_MMAP_OFFSET_WB};
    assert_int_equal(drmIoctl(fd, DRM_IOCTL_I915_GEM_MMAP_OFFSET, &where), 0);
    char *memory = mmap(fixed, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | (fixed ? MAP_FIXED : 0), fd,
                        (off_t)where.offset);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return memory;
}

static uint64_t live_objects(void)
{
    struct vgpu_counters counters;
    int fd = open_node();
    assert_int_equal(ioctl(fd, VGPU_IOCTL_COUNTERS, &counters), 0);
    close(fd);
    return counters.objects;
}

static void libdrm_finds_the_pci_device(void **state)
{
    drmDevicePtr devices[2];
    assert_int_equal(drmGetDevices2(DRM_DEVICE_GET_PCI_REVISION, devices, 2), 1);
    assert_int_equal(devices[0]->deviceinfo.pci->vendor_id, 0x8086);
    assert_int_equal(devices[0]->deviceinfo.pci->device_id, 0x1912);
    assert_int_equal(devices[0]->deviceinfo.pci->revision_id, 7);
    assert_string_equal(devices[0]->nodes[DRM_NODE_RENDER], NODE_PATH);
    drmFreeDevices(devices, 1);

    int fd = open("/dev/dri/by-path/pci-0000:00:02.0-card", O_RDWR);
    assert_int_equal(drmGetNodeTypeFromFd(fd), DRM_NODE_PRIMARY);
    close(fd);
}

static void a_file_lives_until_its_last_descriptor_closes(void **state)
{
    unsigned descriptors = count_descriptors();
    int fd = open_node(), copy = dup(fd), other = open_node();
    struct drm_i915_gem_busy busy = {.handle = create(fd)};
    close(fd);
    assert_int_equal(drmIoctl(copy, DRM_IOCTL_I915_GEM_BUSY, &busy), 0);
    assert_int_equal(drmIoctl(other, DRM_IOCTL_I915_GEM_BUSY, &busy), -1);
    assert_int_equal(errno, ENOENT);
    close(copy);
    close(other);
    assert_int_equal(live_objects(), 0);
    assert_int_equal(count_descriptors(), descriptors);
}

static void mappings_agree_and_outlive_their_file(void **state)
{
    int fd = open_node();
    uint32_t handle = create(fd);
    char *first = map(fd, handle, NULL), *second = map(fd, handle, NULL);
    memcpy(first + 5000, "early", 6);
    char *place = mmap(NULL, BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_equal(map(fd, handle, place), place);
    close(fd);
    assert_int_equal(munmap(first, BYTES), 0);
    memcpy(place, "late", 5);
    assert_string_equal(place + 5000, "early");
    assert_string_equal(second, "late");
    assert_int_equal(live_objects(), 1);
    munmap(second, BYTES);
    munmap(place, BYTES);
    assert_int_equal(live_objects(), 0);
}

static void a_child_shares_a_dma_buf_but_needs_a_file_of_its_own(void **state)
{
    int fd = open_node(), dma_buf, status;
    uint32_t handle = create(fd);
    assert_int_equal(drmPrimeHandleToFD(fd, handle, DRM_RDWR, &dma_buf), 0);
    if (!fork()) {
        bool refused = drmPrimeFDToHandle(fd, dma_buf, &handle) && errno == ENODEV;
        fd = open_node();
        if (refused && !drmPrimeFDToHandle(fd, dma_buf, &handle))
            memcpy(map(fd, handle, NULL), "child", 6);
        _exit(0);
    }
    wait(&status);
    assert_int_equal(ioctl(dma_buf, DMA_BUF_IOCTL_SYNC, &(struct dma_buf_sync){DMA_BUF_SYNC_READ}), 0);
    char *memory = map(fd, handle, NULL);
    assert_string_equal(memory, "child");
    munmap(memory, BYTES);
    close(dma_buf);
    close(fd);
}

static void work_for_another_engine_is_refused_aloud(void **state)
{
    static const struct {
        uint64_t ring;
        const char *name;
    } engines[] = {
        {I915_EXEC_BSD, "decode and encode"}, {I915_EXEC_VEBOX, "VEBOX"}, {I915_EXEC_BLT, "copy engine"}};
    int fd = open_node(), saved = dup(STDERR_FILENO), pipe_ends[2];
    struct drm_i915_gem_exec_object2 batch = {.handle = create(fd)};
    assert_int_equal(pipe2(pipe_ends, O_NONBLOCK), 0);
    for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
        char said[512] = "";
        struct drm_i915_gem_execbuffer2 exec = {
            .buffers_ptr = (uintptr_t)&batch, .buffer_count = 1, .flags = engines[i].ring};
        dup2(pipe_ends[1], STDERR_FILENO);
        int result = drmIoctl(fd, DRM_IOCTL_I915_GEM_EXECBUFFER2, &exec);
        dup2(saved, STDERR_FILENO);
        assert_int_equal(result, -1);
        assert_true(read(pipe_ends[0], said, sizeof said - 1) > 0);
        assert_contains(said, engines[i].name);
    }
    close(fd);
}

static void an_out_fence_takes_the_ioctls_of_a_sync_file(void **state)
{
    const uint32_t batch_end = 0x05000000;
    int fd = open_node(), status;
    struct drm_i915_gem_exec_object2 entry = {create(fd)};
    struct drm_i915_gem_execbuffer2 exec = {(uintptr_t)&entry, 1, .flags = I915_EXEC_FENCE_OUT};
    char *batch = map(fd, entry.handle, NULL);
    memcpy(batch, &batch_end, sizeof batch_end);
    assert_int_equal(drmIoctl(fd, DRM_IOCTL_I915_GEM_EXECBUFFER2_WR, &exec), 0);

    struct sync_merge_data merge = {.fd2 = (int)(exec.rsvd2 >> 32)};
    struct sync_file_info info = {0};
    assert_int_equal(ioctl(merge.fd2, SYNC_IOC_MERGE, &merge), 0);
    if (!fork())
        _exit(poll(&(struct pollfd){merge.fence, POLLIN}, 1, -1) != 1);
    wait(&status);
    assert_int_equal(status, 0);
    assert_int_equal(ioctl(merge.fence, SYNC_IOC_FILE_INFO, &info), 0);
    assert_int_equal(info.status, 1);
    close(merge.fence);
    close(merge.fd2);
    munmap(batch, BYTES);
    close(fd);
}

int main(int argc, char **argv)
{
    node_enter("virtual:skl", argv[0]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(libdrm_finds_the_pci_device),
        cmocka_unit_test(a_file_lives_until_its_last_descriptor_closes),
        cmocka_unit_test(mappings_agree_and_outlive_their_file),
        cmocka_unit_test(a_child_shares_a_dma_buf_but_needs_a_file_of_its_own),
        cmocka_unit_test(work_for_another_engine_is_refused_aloud),
        cmocka_unit_test(an_out_fence_takes_the_ioctls_of_a_sync_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
