#include "drm/bo.h"
#include "support/device_name.h"
#include "support/random.h"
#include "support/test.h"
#include "vgpu/vgpu.h"

#include <errno.h>
#include <unistd.h>

static struct gem_device *device;
static struct error error;

static struct gem_bo *create(uint64_t size, enum gem_zone zone)
{
    struct gem_bo *bo;
    assert_int_equal(gem_bo_create(device, size, zone, &bo, &error), 0);
    return bo;
}

static uint64_t live_objects(void)
{
    struct vgpu_counters counters;
    assert_int_equal(gem_ioctl(device, VGPU_IOCTL_COUNTERS, &counters, "count", &error), 0);
    return counters.objects;
}

static void live_objects_never_touch_and_addresses_are_used_again(void **state)
{
    struct gem_bo *bos[16] = {0};
    uint64_t seed = 1, highest = 0, lowest = UINT64_MAX;
    for (unsigned turn = 0; turn < 2000; turn++) {
        struct gem_bo **slot = &bos[random_below(&seed, ARRAY_SIZE(bos))];
        gem_bo_unref(*slot);
        struct gem_bo *bo = *slot = create(1 + random_below(&seed, 1 << 16), GEM_ZONE_DATA);
        for (size_t i = 0; i < ARRAY_SIZE(bos); i++)
            if (bos[i] && bos[i] != bo)
                assert_true(bos[i]->address + bos[i]->size < bo->address ||
                            bo->address + bo->size < bos[i]->address);
        highest = MAX(highest, bo->address);
        lowest = MIN(lowest, bo->address);
    }
    assert_true(highest - lowest < 4 << 20);
    for (size_t i = 0; i < ARRAY_SIZE(bos); i++)
        gem_bo_unref(bos[i]);
    assert_int_equal(live_objects(), 0);
}

static void code_lies_below_4_gib_and_not_at_0(void **state)
{
    struct gem_bo *code = create(100, GEM_ZONE_CODE);
    assert_in_range(code->address, GEM_PAGE_BYTES, UINT32_MAX - code->size);
    gem_bo_unref(code);
}

static void a_size_beyond_all_memory_is_refused(void **state)
{
    struct gem_bo *bo;
    assert_int_equal(gem_bo_create(device, 1ull << 60, GEM_ZONE_DATA, &bo, &error), -ENOMEM);
    assert_int_equal(live_objects(), 0);
}

static void one_dma_buf_is_one_object_however_often_it_is_imported(void **state)
{
    struct gem_bo *own = create(5000, GEM_ZONE_DATA), *first, *second;
    int dma_buf;
    assert_int_equal(gem_bo_write(own, 4096, "frame", 6, &error), 0);
    assert_int_equal(gem_bo_export(own, &dma_buf, &error), 0);
    assert_int_equal(gem_bo_import(device, dma_buf, &first, &error), 0);
    assert_ptr_equal(first, own);
    gem_bo_unref(own);
    gem_bo_unref(first);

    assert_int_equal(gem_bo_import(device, dma_buf, &first, &error), 0);
    assert_int_equal(gem_bo_import(device, dma_buf, &second, &error), 0);
    close(dma_buf);
    gem_bo_unref(first);
    uint8_t *memory;
    assert_int_equal(gem_bo_begin_access(second, 4096, 6, GEM_ACCESS_READ, &memory, &error), 0);
    assert_string_equal((const char *)memory + 4096, "frame");
    gem_bo_end_access(second, 4096, 6, GEM_ACCESS_READ);
    gem_bo_unref(second);

    assert_int_equal(gem_bo_import(device, -1, &first, &error), -EINVAL);
    assert_contains(error.text, "not a dma-buf");
}

static int open_device(void **state)
{
    return gem_device_open(&(struct gem_options){.name = device_name("virtual:skl")}, &device, &error);
}

static int close_device(void **state)
{
    gem_device_close(device);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(live_objects_never_touch_and_addresses_are_used_again),
        cmocka_unit_test(code_lies_below_4_gib_and_not_at_0),
        cmocka_unit_test(a_size_beyond_all_memory_is_refused),
        cmocka_unit_test(one_dma_buf_is_one_object_however_often_it_is_imported),
    };
    return cmocka_run_group_tests(tests, open_device, close_device);
}
