/* VME surfaces, views and samplers for Sampler8x8, and addresses: what the runtime binds for them, and what
 * it refuses. test/compiler/cm runs kernels that use them. */
#include "support/rig.h"

#include <stdlib.h>
#include <sys/mman.h>

static const struct cm_space_params one_thread = {sizeof one_thread, .width = 1, .height = 1};

static cm_kernel *kernel_with(cm_surface *surface)
{
    cm_kernel *kernel = rig_kernel("idle");
    assert_ok(cm_kernel_put_surface(kernel, surface));
    rig_put(kernel, 0);
    return kernel;
}

/* 0 if nothing is bound there. */
static uint32_t bound_width(cm_event *event, uint32_t binding)
{
    struct cm_binding_info info = {.struct_size = sizeof info};
    return cm_event_get_binding_info(event, 0, binding, &info) ? 0 : info.width;
}

static void references_follow_the_source_in_turn(void **state)
{
    cm_surface *source = rig_image(64, 32, CM_FORMAT_NV12), *vme;
    cm_surface *forward[] = {rig_image(66, 32, CM_FORMAT_NV12), rig_image(68, 32, CM_FORMAT_NV12)};
    cm_surface *backward[] = {rig_image(70, 32, CM_FORMAT_NV12), rig_image(72, 32, CM_FORMAT_NV12),
                              rig_image(74, 32, CM_FORMAT_NV12)};
    const struct cm_vme_params params = {sizeof params, 2, 3, forward, backward};
    cm_event *done;
    assert_ok(cm_surface_create_vme(source, &params, &vme));
    assert_ok(cm_queue_launch(queue, kernel_with(vme), &one_thread, &done) ||
              cm_event_wait(done, CM_FOREVER));
    const uint32_t widths[] = {64, 66, 70, 68, 72, 0, 74, 0};
    for (uint32_t i = 0; i < 8; i++)
        assert_int_equal(bound_width(done, 8 + i), widths[i]);
}

static void a_task_only_reads_its_pictures(void **state)
{
    cm_surface *pictures[] = {rig_image(64, 32, CM_FORMAT_NV12), rig_image(64, 32, CM_FORMAT_NV12)}, *vme;
    assert_ok(
        cm_surface_create_vme(pictures[0], cm_vme_params(.forward_count = 1, .forward = &pictures[1]), &vme));
    cm_kernel *kernel = kernel_with(vme);
    assert_ok(cm_kernel_set_thread_count(kernel, 1));
    rig_enqueue(queue, kernel, rig_user_event());
    for (size_t i = 0; i < 2; i++) {
        struct cm_surface_info info = {.struct_size = sizeof info};
        assert_ok(cm_surface_get_info(pictures[i], &info));
        assert_int_equal(info.readers, 1);
        assert_int_equal(info.writers, 0);
    }
}

static void unsuitable_pictures_are_refused(void **state)
{
    cm_surface *good = rig_image(64, 32, CM_FORMAT_NV12), *bad = rig_image(64, 32, CM_FORMAT_RGBA8), *vme;
    assert_refused(cm_surface_create_vme(bad, NULL, &vme), CM_SURFACE_FORMAT_NOT_SUPPORTED,
                   "cannot read rgba8");
    assert_refused(cm_surface_create_vme(rig_buffer(64), NULL, &vme), CM_INVALID_ARG_VALUE, "only 2D");
    assert_refused(cm_surface_create_vme(good, cm_vme_params(.backward_count = 1, .backward = &bad), &vme),
                   CM_SURFACE_FORMAT_NOT_SUPPORTED, "backward reference 0");
    assert_refused(cm_surface_create_vme(good, cm_vme_params(.forward_count = 17, .forward = &good), &vme),
                   CM_INVALID_ARG_VALUE, "at most 16");
    assert_refused(
        cm_surface_set_view(rig_image(66, 32, CM_FORMAT_NV12), cm_view_params(.unit = CM_UNIT_SCALER)),
        CM_SYSTEM_MEMORY_NOT_4PIXELS_ALIGNED, "multiples of 4");
    assert_refused(
        cm_surface_set_view(rig_image(513, 2, CM_FORMAT_BGRA8), cm_view_params(.unit = CM_UNIT_ANALYTICS)),
        CM_INVALID_WIDTH, "not 16416");

    cm_surface *reference = rig_image(64, 32, CM_FORMAT_NV12);
    assert_ok(cm_surface_create_vme(good, cm_vme_params(.forward_count = 1, .forward = &reference), &vme));
    assert_ok(cm_surface_destroy(&reference));
    assert_refused(cm_queue_launch(queue, kernel_with(vme), &one_thread, NULL), CM_INVALID_HANDLE,
                   "forward reference 0");
}

static void each_generation_has_its_own_units(void **state)
{
    cm_sampler *sampler;
    const int16_t coefficients[31 * 31] = {0};
    const struct cm_convolver_params large = {sizeof large, 31, 30, coefficients};
    assert_ok(cm_sampler_create_convolver(device, &large, &sampler));
    assert_refused(
        cm_sampler_create_convolver(device, cm_convolver_params(.width = 17, 31, coefficients), &sampler),
        CM_INVALID_ARG_VALUE, "only 16 columns");
    assert_refused(cm_sampler_create_scaler(device, cm_scaler_params(.gain = 64), &sampler),
                   CM_INVALID_ARG_VALUE, "gain cannot be 64");

    rig_open(cm_device_params(.name = "virtual:bdw"));
    assert_refused(cm_sampler_create_convolver(device, &large, &sampler), CM_INVALID_ARG_VALUE,
                   "from 1 to 15");
    assert_refused(cm_surface_set_view(rig_image(8, 8, CM_FORMAT_R8), cm_view_params(.quarter_turns = 1)),
                   CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE, "Gen8");

    rig_open(cm_device_params(.name = "virtual:icl"));
    assert_refused(cm_sampler_create_stencil(device, cm_stencil_params(.width = 3, .height = 3), &sampler),
                   CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE, "analytics");
    assert_refused(
        cm_surface_set_view(rig_image(8, 8, CM_FORMAT_R8), cm_view_params(.unit = CM_UNIT_ANALYTICS)),
        CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE, "analytics");
}

static void samplers_at_fixed_indexes_must_not_overlap(void **state)
{
    cm_sampler *ordinary, *scaler;
    cm_kernel *kernel = kernel_with(NULL);
    assert_ok(cm_sampler_create(device, NULL, &ordinary) || cm_sampler_create_scaler(device, NULL, &scaler));
    assert_ok(cm_kernel_bind_sampler(kernel, 3, ordinary) || cm_kernel_bind_sampler(kernel, 15, scaler));
    rig_run(kernel, &one_thread);
    assert_ok(cm_kernel_bind_sampler(kernel, 0, scaler));
    assert_refused(cm_queue_launch(queue, kernel, &one_thread, NULL),
                   CM_KERNELPAYLOAD_SAMPLER_INVALID_BTINDEX, "the sampler at index 0");
    assert_ok(cm_kernel_bind_sampler(kernel, 0, NULL) || cm_sampler_destroy(&scaler));
    assert_refused(cm_queue_launch(queue, kernel, &one_thread, NULL), CM_INVALID_HANDLE, "index 15");
}

static void an_svm_buffer_has_one_address(void **state)
{
    void *memory = NULL;
    cm_surface *buffer, *found;
    uint64_t address;
    assert_ok(cm_buffer_create_svm(device, 5001, &memory, &buffer) ||
              cm_surface_get_address(buffer, &address));
    assert_int_equal(address, (uintptr_t)memory);
    rig_run(rig_fill(buffer, 77), NULL);
    assert_int_equal(((uint32_t *)memory)[3], 77);

    assert_ok(cm_device_find_address(device, address + 5000, &found));
    assert_ptr_equal(found, buffer);
    assert_refused(cm_device_find_address(device, address + 8192, &found), CM_INVALID_KERNEL_ARG_POINTER,
                   "SVM");
    void *inside = (char *)memory + 4096, *unaligned = (char *)memory + 4;
    assert_refused(cm_buffer_create_svm(device, 4, &inside, &found), CM_FAILED_TO_ALLOCATE_SVM_BUFFER,
                   "overlaps");
    assert_refused(cm_buffer_create_svm(device, 4, &unaligned, &found), CM_SYSTEM_MEMORY_NOT_4KPAGE_ALIGNED,
                   "4096");
    assert_ok(cm_surface_destroy(&buffer));
    assert_refused(cm_device_find_address(device, address, &found), CM_INVALID_KERNEL_ARG_POINTER, "SVM");
}

static void the_same_memory_can_be_shared_again(void **state)
{
    void *memory = aligned_alloc(4096, 4096);
    for (uint32_t i = 0; i < 3; i++) {
        cm_surface *buffer;
        assert_ok(cm_buffer_create_svm(device, 4096, &memory, &buffer));
        rig_run(rig_fill(buffer, i), NULL);
        assert_int_equal(*(uint32_t *)memory, i);
        assert_ok(cm_surface_destroy(&buffer));
    }
    free(memory);
}

static void new_surfaces_step_over_shared_addresses(void **state)
{
    uint64_t first, later;
    cm_surface *buffer;
    assert_ok(cm_surface_get_address(rig_buffer(64), &first));
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the test is about this address
    void *wanted = (void *)(uintptr_t)(first + (1 << 20));
    void *memory = mmap(wanted, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != wanted) {
        print_message("this process already uses the GPU's first addresses\n");
        skip();
    }
    assert_ok(cm_buffer_create_svm(device, 4096, &memory, &buffer));
    assert_ok(cm_surface_get_address(rig_buffer(4 << 20), &later));
    assert_true(later > (uintptr_t)memory);
    assert_ok(cm_surface_destroy(&buffer));
    munmap(memory, 4096);
}

/* The pointer is in memory, so no argument tells of the surface that it leads to. */
static void only_kernels_that_follow_pointers_use_addressed_surfaces(void **state)
{
    uint64_t address;
    cm_surface *target = rig_buffer(64), *holder = rig_buffer(8);
    struct cm_surface_info info = {.struct_size = sizeof info};
    assert_ok(cm_surface_get_address(target, &address) || cm_surface_write(holder, &address, 8, NULL));
    cm_event *blocker = rig_user_event();
    rig_enqueue(queue, rig_fill(rig_buffer(64), 1), blocker);
    assert_ok(cm_surface_get_info(target, &info) || cm_event_set_result(blocker, CM_SUCCESS));
    assert_int_equal(info.writers, 0);

    cm_kernel *kernel =
        rig_opencl_kernel("kernel void follow(global ulong *p) { ((global int *)*p)[2] = 9; }");
    assert_ok(cm_kernel_put_surface(kernel, holder));
    assert_ok(cm_queue_launch(queue, kernel, cm_space_params(.groups = {1}, .group_size = {1}), NULL));
    assert_int_equal(rig_dword(target, 2), 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(references_follow_the_source_in_turn),
        rig_test(a_task_only_reads_its_pictures),
        rig_test(unsuitable_pictures_are_refused),
        rig_test(each_generation_has_its_own_units),
        rig_test(samplers_at_fixed_indexes_must_not_overlap),
        rig_test(an_svm_buffer_has_one_address),
        rig_test(the_same_memory_can_be_shared_again),
        rig_test(new_surfaces_step_over_shared_addresses),
        rig_test(only_kernels_that_follow_pointers_use_addressed_surfaces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
