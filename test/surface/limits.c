/* Surfaces at the limits of a surface state: the largest that fits gives the right pixels, and the next is
 * refused. Memory that is never touched costs nothing, so they may be large. */
#include "support/rig.h"

static const struct cm_space_params one_item = {sizeof one_item, .groups = {1}, .group_size = {1}};

static cm_surface *create(const struct cm_surface_params *params)
{
    cm_surface *surface;
    assert_ok(cm_surface_create(device, params, &surface));
    return surface;
}

/* The kernels take an image, a coordinate and a buffer, in which they store a dword. */
static cm_status launch(cm_kernel *kernel, cm_surface *image, uint32_t coordinate, cm_surface *out)
{
    assert_ok(cm_kernel_set_surface(kernel, 0, image) ||
              cm_kernel_set_arg(kernel, 1, sizeof coordinate, &coordinate) ||
              cm_kernel_set_surface(kernel, 2, out));
    return cm_queue_launch(queue, kernel, &one_item, NULL);
}

static uint32_t read_at(cm_kernel *kernel, cm_surface *image, uint32_t coordinate)
{
    cm_surface *out = rig_buffer(4);
    assert_ok(launch(kernel, image, coordinate, out) || cm_queue_finish(queue, CM_FOREVER));
    return rig_dword(out, 0);
}

static void a_1d_array_has_2048_layers_a_limited_distance_apart(void **state)
{
    cm_kernel *kernel =
        rig_opencl_kernel("kernel void k(read_only image1d_array_t in, int y, global uint *out) {"
                          "  *out = read_imageui(in, (int2)(0, y)).x; }");
    cm_surface *image = rig_image(4, 2049, CM_FORMAT_R8_UINT), *out = rig_buffer(4);
    assert_ok(cm_surface_fill(image, 7, cm_transfer_params(.y = 2047, .height = 1)));
    assert_refused(launch(kernel, image, 0, out), CM_INVALID_HEIGHT, "at most 2048 layers, not 2049");
    assert_ok(cm_surface_set_view(image, cm_view_params(.height = 2048)));
    assert_int_equal(read_at(kernel, image, 2047), 7);
    assert_ok(cm_surface_set_view(image, cm_view_params(.field = CM_FIELD_BOTTOM)));
    assert_int_equal(read_at(kernel, image, 1023), 7);
    assert_int_equal(read_at(kernel, image, 1022), 0);

    image = create(cm_surface_params(.width = 4, .height = 2, .format = CM_FORMAT_R8_UINT, .pitch = 1 << 17));
    assert_refused(launch(kernel, image, 0, out), CM_INVALID_ARG_VALUE, "at most 131068 pixels apart");
    image = create(cm_surface_params(.width = 4, .height = 2, .format = CM_FORMAT_R8_UINT, .pitch = 131068));
    assert_ok(cm_surface_fill(image, 9, cm_transfer_params(.y = 1)));
    assert_int_equal(read_at(kernel, image, 1), 9);
}

static void sampled_nv12_needs_its_chroma_within_16383_rows(void **state)
{
    cm_kernel *kernel = rig_opencl_kernel("kernel void k(read_only image2d_t in, int y, global uint *out) {"
                                          "  *out = rint(255 * read_imagef(in, (int2)(0, y)).x); }");
    cm_surface *image = rig_image(4, 16384, CM_FORMAT_NV12);
    assert_ok(cm_surface_fill(image, 0x55555555, cm_transfer_params(.planes = 2)));
    assert_refused(launch(kernel, image, 0, rig_buffer(4)), CM_INVALID_HEIGHT, "a view of each plane");
    assert_ok(cm_surface_set_view(image, cm_view_params(.plane = 2)));
    assert_int_equal(read_at(kernel, image, 8191), 0x55);
    assert_ok(cm_surface_set_view(image, cm_view_params(.y = 8)));
    assert_int_equal(read_at(kernel, image, 0), 0x55);
}

static void media_blocks_reach_rows_of_64_kib(void **state)
{
    cm_surface *in = rig_image(4097, 4, CM_FORMAT_RGBA32F), *out = rig_image(4, 4, CM_FORMAT_R32_UINT);
    cm_kernel *kernel = rig_kernel("blocks");
    assert_ok(cm_surface_fill(in, 5, NULL) || cm_kernel_put_surface(kernel, in) ||
              cm_kernel_put_surface(kernel, out) || cm_kernel_set_thread_count(kernel, 1));
    rig_put(kernel, 0);
    assert_refused(cm_queue_launch(queue, kernel, NULL, NULL), CM_INVALID_WIDTH, "65536 bytes, not 65552");
    assert_ok(cm_surface_set_view(in, cm_view_params(.width = 4096)));
    rig_run(kernel, NULL);
    uint32_t pixels[16];
    assert_ok(cm_surface_read(out, pixels, sizeof pixels, NULL));
    assert_int_equal(pixels[15], 5);
    assert_refused(cm_surface_set_view(in, cm_view_params(.height = 1, .field = CM_FIELD_BOTTOM)),
                   CM_INVALID_ARG_VALUE, "no bottom field");
}

static void gen8_takes_images_of_2_gib(void **state)
{
    rig_open(cm_device_params(.name = "virtual:bdw"));
    cm_surface *image =
        create(cm_surface_params(.width = 4, .height = 8193, .format = CM_FORMAT_R8, .pitch = 1 << 18));
    cm_kernel *kernel = rig_fill(rig_buffer(16), 1);
    assert_ok(cm_kernel_bind_surface(kernel, 20, image));
    assert_refused(cm_queue_launch(queue, kernel, NULL, NULL), CM_FEATURE_NOT_SUPPORTED_BY_HARDWARE, "2 GiB");
    assert_ok(cm_surface_set_view(image, cm_view_params(.height = 8192)));
    rig_run(kernel, NULL);
}

/* Gen8 has a rule of its own for where they lie. */
static void a_tiled_volumes_slices_are_where_the_gpu_looks(void **state)
{
    for (const char *const *name = (const char *[]){"virtual:bdw", "virtual:skl", NULL}; *name; name++) {
        rig_open(cm_device_params(.name = *name));
        cm_kernel *kernel =
            rig_opencl_kernel("kernel void k(read_only image3d_t in, int z, global uint *out) {"
                              "  *out = read_imageui(in, (int4)(39, 4, z, 0)).x; }");
        cm_surface *volume =
            create(cm_surface_params(.type = CM_SURFACE_3D, .width = 40, .height = 5, .depth = 6,
                                     .format = CM_FORMAT_R32_UINT, .tiling = CM_TILING_Y));
        for (uint32_t z = 0; z < 6; z++)
            assert_ok(cm_surface_fill(volume, 100 + z, cm_transfer_params(.z = z, .depth = 1)));
        for (uint32_t z = 0; z < 6; z++)
            assert_int_equal(read_at(kernel, volume, z), 100 + z);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_1d_array_has_2048_layers_a_limited_distance_apart),
        rig_test(sampled_nv12_needs_its_chroma_within_16383_rows),
        rig_test(media_blocks_reach_rows_of_64_kib),
        rig_test(gen8_takes_images_of_2_gib),
        rig_test(a_tiled_volumes_slices_are_where_the_gpu_looks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
