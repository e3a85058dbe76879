/* Buffer objects, and a file's settings. */
#include "support/node.h"
#include "vgpu/i915/client.h"

static void objects_cost_no_descriptor_and_go_with_their_last_use(void **state)
{
    enum { COUNT = 3000 };
    static struct object objects[COUNT];
    unsigned descriptors = count_descriptors();
    for (int i = 0; i < COUNT; i++)
        objects[i] = create(1 + i % 2 * 4096);
    assert_int_equal(count_descriptors(), descriptors);

    struct vgpu_counters counters;
    for (int i = 0; i < COUNT; i++)
        assert_call(DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){objects[i].handle});
    assert_int_equal(call(DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){objects[0].handle}), -EINVAL);
    assert_call(VGPU_IOCTL_COUNTERS, &counters);
    assert_int_equal(counters.object_bytes, COUNT / 2 * 3 * 4096);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(cmrt_vgpu_ops.munmap(file, objects[i].memory, 4096), 0);
    assert_int_equal(cmrt_vgpu_ops.munmap(file, objects[0].memory, 4096), -ENOENT);
    assert_call(VGPU_IOCTL_COUNTERS, &counters);
    assert_int_equal(counters.objects, 0);
}

static void a_frame_starts_on_a_huge_page_and_sizes_are_checked(void **state)
{
    assert_int_equal((uintptr_t)create(1920 * 1080 * 3 / 2).memory % (2 << 20), 0);
    assert_int_equal(call(DRM_IOCTL_I915_GEM_CREATE, &(struct drm_i915_gem_create){0}), -EINVAL);
    assert_int_equal(call(DRM_IOCTL_I915_GEM_CREATE, &(struct drm_i915_gem_create){UINT64_MAX}), -E2BIG);
    assert_int_equal(call(DRM_IOCTL_I915_GEM_CREATE, NULL), -EFAULT);
    assert_int_equal(call(DRM_IOCTL_MODE_GETRESOURCES, &(struct drm_mode_card_res){0}), -EINVAL);
}

static void reads_and_writes_stay_inside_the_object(void **state)
{
    struct object object = create(4096);
    char text[4] = "";
    assert_call(DRM_IOCTL_I915_GEM_PWRITE,
                (&(struct drm_i915_gem_pwrite){object.handle, 0, 4092, 4, (uintptr_t) "end"}));
    assert_call(DRM_IOCTL_I915_GEM_PREAD,
                (&(struct drm_i915_gem_pread){object.handle, 0, 4093, 3, (uintptr_t)text}));
    assert_string_equal(text, "nd");
    assert_int_equal(call(DRM_IOCTL_I915_GEM_PREAD,
                          &(struct drm_i915_gem_pread){object.handle, 0, 4093, 4, (uintptr_t)text}),
                     -EINVAL);
    assert_int_equal(call(DRM_IOCTL_I915_GEM_MMAP, &(struct drm_i915_gem_mmap){object.handle, 0, 4096, 1}),
                     -EINVAL);
}

static void enter_domain(uint32_t handle, uint32_t domain)
{
    assert_call(DRM_IOCTL_I915_GEM_SET_DOMAIN, (&(struct drm_i915_gem_set_domain){handle, domain, domain}));
}

static void the_aperture_shows_tiles_as_rows(void **state)
{
    enum { PITCH = 256, X = 150, Y = 33, TILED = 3 * 4096 + 512 + 16 + 6 };
    struct object object = create((size_t)PITCH * 64);
    uint8_t *tiles = object.memory;
    struct drm_i915_gem_set_tiling tiling = {object.handle, I915_TILING_Y, PITCH + 64};
    assert_int_equal(call(DRM_IOCTL_I915_GEM_SET_TILING, &tiling), -EINVAL);
    tiling.stride = PITCH;
    assert_call(DRM_IOCTL_I915_GEM_SET_TILING, &tiling);
    uint8_t *rows = map(object.handle, (size_t)PITCH * 64, I915_MMAP_OFFSET_GTT);
    tiles[TILED] = 1;
    enter_domain(object.handle, I915_GEM_DOMAIN_GTT);
    assert_int_equal(rows[Y * PITCH + X]++, 1);
    enter_domain(object.handle, I915_GEM_DOMAIN_CPU);
    assert_int_equal(tiles[TILED], 2);
}

static void a_shared_object_has_one_handle_in_each_file_and_one_set_of_fences(void **state)
{
    struct error error;
    struct object target = create(4096), batch = create_batch(5, LOOPS);
    struct drm_prime_handle prime = {target.handle};
    struct drm_gem_flink name = {target.handle};
    assert_call(DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime);
    assert_call(DRM_IOCTL_GEM_FLINK, &name);
    assert_call(DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime);
    assert_int_equal(prime.handle, target.handle);
    submit(batch, target, 0);

    struct vgpu_file *first = file;
    file = cmrt_vgpu_ops.reopen(first, &error);
    struct drm_gem_open named = {name.name};
    assert_call(DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime);
    assert_call(DRM_IOCTL_GEM_OPEN, &named);
    assert_int_equal(call(DRM_IOCTL_I915_GEM_WAIT, &(struct drm_i915_gem_wait){prime.handle}), -ETIME);
    end_loop(batch);
    assert_int_equal(
        wait_and_read((struct object){named.handle, map(prime.handle, 4096, I915_MMAP_OFFSET_WB)}), 5);
    cmrt_vgpu_ops.close(first);
    close(prime.fd);
}

static void settings_come_from_the_caller_then_the_environment(void **state)
{
    setenv("CM_ENGINE", " INTERP\r", true);
    setenv("CM_JOBS", "3", true);
    setenv("CM_TIMEOUT_MS", "77", true);
    struct vgpu_setup setup = {.timeout_ms = 5};
    assert_call(VGPU_IOCTL_SETUP, &setup);
    assert_string_equal(setup.engine, "interp");
    assert_int_equal(setup.jobs, 3);
    assert_int_equal(setup.timeout_ms, 5);

    static const char *const bad[][2] = {{"CM_ENGINE", "fast"}, {"CM_JOBS", "0"},
                                         {"CM_JOBS", "-1"},     {"CM_JOBS", "2x"},
                                         {"CM_JOBS", "1025"},   {"CM_TIMEOUT_MS", "4294967296"},
                                         {"CM_CHECK", "2"}};
    for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
        setenv(bad[i][0], bad[i][1], true);
        assert_int_equal(call(VGPU_IOCTL_SETUP, &(struct vgpu_setup){0}), -EINVAL);
        assert_contains(last_error(), bad[i][0]);
        assert_contains(last_error(), bad[i][1]);
        unsetenv(bad[i][0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(objects_cost_no_descriptor_and_go_with_their_last_use),
        FILE_TEST(a_frame_starts_on_a_huge_page_and_sizes_are_checked),
        FILE_TEST(reads_and_writes_stay_inside_the_object),
        FILE_TEST(the_aperture_shows_tiles_as_rows),
        FILE_TEST(a_shared_object_has_one_handle_in_each_file_and_one_set_of_fences),
        FILE_TEST(settings_come_from_the_caller_then_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
