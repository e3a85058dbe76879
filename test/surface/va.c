/* VA-API interop against Intel's media driver, on the node. */
#include "hal/rig.h"
#include "support/corpus.h"
#include "support/node.h"
#include "support/random.h"

#include <fcntl.h>
#include <va/va_drm.h>

#define IHD SYSTEM_LIBRARIES "/dri/iHD_drv_video.so"

enum { TOP_TO_BOTTOM_FIELD = 1 };

struct display {
    int fd;
    VADisplay handle;
};

static struct display display;
static struct rig rig;

/* Intel's driver does not free all that it allocates. */
const char *__lsan_default_options(void);
__attribute__((visibility("default"))) const char *__lsan_default_options(void)
{
    return "detect_leaks=0";
}

static struct display open_display(void)
{
    int major, minor;
    struct display opened = {open(NODE_PATH, O_RDWR | O_CLOEXEC)};
    opened.handle = vaGetDisplayDRM(opened.fd);
    vaSetInfoCallback(opened.handle, NULL, NULL);
    assert_int_equal(vaInitialize(opened.handle, &major, &minor), 0);
    return opened;
}

static void close_display(struct display opened)
{
    vaTerminate(opened.handle);
    close(opened.fd);
}

static void begin(void)
{
    require_file(IHD);
    display = open_display();
    assert_ok(cm_device_create(cm_device_params(.va_display = display.handle), &rig.device));
    assert_ok(cm_queue_create(rig.device, &rig.queue));
}

static void end(void)
{
    rig_close(&rig);
    close_display(display);
}

static VASurfaceID create_frame(uint32_t fourcc, uint32_t class, uint32_t width, uint32_t height)
{
    VASurfaceID id;
    VASurfaceAttrib format = {VASurfaceAttribPixelFormat,
                              VA_SURFACE_ATTRIB_SETTABLE,
                              {VAGenericValueTypeInteger, {.i = (int32_t)fourcc}}};
    assert_int_equal(vaCreateSurfaces(display.handle, class, width, height, &id, 1, &format, 1), 0);
    return id;
}

static struct cm_surface_info info_of(cm_surface *surface)
{
    struct cm_surface_info info = {.struct_size = sizeof info};
    assert_ok(cm_surface_get_info(surface, &info));
    return info;
}

static uint8_t *noise(size_t size, uint64_t seed)
{
    uint8_t *bytes = malloc(size);
    random_fill(&seed, bytes, size);
    return bytes;
}

enum direction { DOWNLOAD, UPLOAD };

/* The driver waits, and undoes the tiling. `shape` only gives the sizes of the packed planes. */
static void transfer_by_driver(VASurfaceID id, const struct cm_surface_info *shape, uint8_t *packed,
                               enum direction direction)
{
    VAImage image;
    uint8_t *memory;
    assert_int_equal(vaSyncSurface(display.handle, id), 0);
    assert_int_equal(vaDeriveImage(display.handle, id, &image), 0);
    assert_int_equal(vaMapBuffer(display.handle, image.buf, (void **)&memory), 0);
    for (uint32_t plane = 0; plane < shape->plane_count; plane++)
        for (uint32_t row = 0, bytes = shape->planes[plane].row_bytes; row < shape->planes[plane].rows;
             row++, packed += bytes) {
            uint8_t *theirs = memory + image.offsets[plane] + (size_t)row * image.pitches[plane];
            memcpy(direction == UPLOAD ? theirs : packed, direction == UPLOAD ? packed : theirs, bytes);
        }
    assert_int_equal(vaUnmapBuffer(display.handle, image.buf), 0);
    assert_int_equal(vaDestroyImage(display.handle, image.image_id), 0);
}

static void assert_both_see_the_same(cm_surface *surface, VASurfaceID id)
{
    struct cm_surface_info info = info_of(surface);
    uint8_t *first = noise(info.packed_size, 1), *second = noise(info.packed_size, 2),
            *seen = malloc(info.packed_size);
    transfer_by_driver(id, &info, first, UPLOAD);
    assert_ok(cm_surface_read(surface, seen, info.packed_size, NULL));
    if (memcmp(seen, first, info.packed_size) != 0)
        fail_msg("%s, tiling %d: we do not see the driver's pixels", cm_format_name(info.format),
                 info.tiling);
    assert_ok(cm_surface_write(surface, second, info.packed_size, NULL));
    transfer_by_driver(id, &info, seen, DOWNLOAD);
    if (memcmp(seen, second, info.packed_size) != 0)
        fail_msg("%s, tiling %d: the driver does not see our pixels", cm_format_name(info.format),
                 info.tiling);
    free(first);
    free(second);
    free(seen);
}

static cm_kernel *field_copier(void)
{
    struct cm_device_info info = {.struct_size = sizeof info};
    cm_program *program;
    cm_kernel *kernel;
    assert_ok(cm_device_get_info(rig.device, &info));
    const struct isa_program *shipped = corpus_find("MbCopyFieLd", gen_find(info.platform));
    assert_ok(cm_program_create(rig.device, cm_program_params(.data = shipped->bytes, .size = shipped->size),
                                &program));
    assert_ok(cm_kernel_create(program, "MbCopyFieLd", &kernel));
    assert_ok(cm_kernel_set_arg(kernel, 2, 4, &(uint32_t){TOP_TO_BOTTOM_FIELD}));
    return kernel;
}

static void double_top_field(cm_kernel *kernel, cm_surface *frame)
{
    struct cm_surface_info info = info_of(frame);
    assert_ok(cm_kernel_set_surface(kernel, 0, frame));
    assert_ok(cm_kernel_set_surface(kernel, 1, frame));
    assert_ok(cm_queue_launch(
        rig.queue, kernel,
        cm_space_params(.width = DIV_ROUND_UP(info.width, 16), .height = DIV_ROUND_UP(info.height, 16)),
        NULL));
}

static void assert_top_field_doubled(VASurfaceID id, const struct cm_surface_info *info,
                                     const uint8_t *source)
{
    uint8_t *result = malloc(info->packed_size);
    transfer_by_driver(id, info, result, DOWNLOAD);
    for (size_t plane = 0, start = 0; plane < 2; start += (size_t)info->width * info->planes[plane++].rows)
        for (size_t row = 0; row < info->planes[plane].rows; row++)
            assert_memory_equal(result + start + row * info->width,
                                source + start + (row & ~1u) * info->width, info->width);
    free(result);
}

static void a_tiled_frame_is_filtered_in_place(void **state)
{
    static const uint32_t sizes[][2] = {{320, 240}, {1920, 1080}, {1918, 1078}};
    begin();
    cm_kernel *kernel = field_copier();
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        cm_surface *frame;
        VASurfaceID id = create_frame(VA_FOURCC_NV12, VA_RT_FORMAT_YUV420, sizes[i][0], sizes[i][1]);
        assert_ok(cm_surface_import_va(rig.device, display.handle, id, &frame));
        struct cm_surface_info info = info_of(frame);
        assert_int_equal(info.tiling, CM_TILING_Y);
        assert_int_equal(info.width, sizes[i][0]);
        assert_int_equal(info.height, sizes[i][1]);

        uint8_t *source = noise(info.packed_size, i);
        transfer_by_driver(id, &info, source, UPLOAD);
        double_top_field(kernel, frame);
        assert_top_field_doubled(id, &info, source);
        free(source);
    }
    struct cm_device_stats stats = {.struct_size = sizeof stats};
    assert_ok(cm_device_get_stats(rig.device, &stats));
    assert_int_equal(stats.copies, 0);
    end();
}

/* More slow tasks come first than the runtime keeps in flight. */
static void the_driver_waits_for_tasks_that_were_only_enqueued(void **state)
{
    begin();
    cm_kernel *kernel = field_copier(), *slow = rig_kernel(&rig, "spin");
    cm_surface *frame;
    VASurfaceID id = create_frame(VA_FOURCC_NV12, VA_RT_FORMAT_YUV420, 64, 32);
    assert_ok(cm_surface_import_va(rig.device, NULL, id, &frame));
    struct cm_surface_info info = info_of(frame);
    double_top_field(kernel, frame);
    uint8_t *source = noise(info.packed_size, 5);
    transfer_by_driver(id, &info, source, UPLOAD);

    rig_put(slow, 300000);
    for (int i = 0; i < 24; i++)
        assert_ok(cm_queue_launch(rig.queue, slow, cm_space_params(.width = 1, .height = 1), NULL));
    double_top_field(kernel, frame);
    assert_top_field_doubled(id, &info, source);
    free(source);
    end();
}

static const struct {
    uint32_t fourcc, class;
    enum cm_format format;
} formats[] = {
    {VA_FOURCC_NV12, VA_RT_FORMAT_YUV420, CM_FORMAT_NV12},
    {VA_FOURCC_P010, VA_RT_FORMAT_YUV420_10, CM_FORMAT_P010},
    {VA_FOURCC_YUY2, VA_RT_FORMAT_YUV422, CM_FORMAT_YUY2},
    {VA_FOURCC_BGRA, VA_RT_FORMAT_RGB32, CM_FORMAT_BGRA8},
    {VA_FOURCC_RGBA, VA_RT_FORMAT_RGB32, CM_FORMAT_RGBA8},
    {VA_FOURCC_BGRX, VA_RT_FORMAT_RGB32, CM_FORMAT_BGRX8},
    {VA_FOURCC_I420, VA_RT_FORMAT_YUV420, CM_FORMAT_I420},
    {VA_FOURCC_YV12, VA_RT_FORMAT_YUV420, CM_FORMAT_YV12},
};

static void the_drivers_surfaces_are_imported_with_its_layout(void **state)
{
    begin();
    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        cm_surface *frame;
        VASurfaceID id = create_frame(formats[i].fourcc, formats[i].class, 322, 242), again;
        assert_ok(cm_surface_import_va(rig.device, NULL, id, &frame));
        assert_int_equal(info_of(frame).format, formats[i].format);
        assert_both_see_the_same(frame, id);
        assert_ok(cm_surface_export_va(frame, &again));
        assert_int_equal(again, id);
    }
    end();
}

static void our_surfaces_get_an_id_for_as_long_as_they_live(void **state)
{
    begin();
    for (size_t i = 0; i < ARRAY_SIZE(formats) * 2; i++) {
        cm_surface *frame, *none;
        VASurfaceID id, again;
        enum cm_format format = formats[i / 2].format;
        if (i % 2 && (format == CM_FORMAT_I420 || format == CM_FORMAT_YV12))
            continue;
        assert_ok(cm_surface_create(rig.device,
                                    cm_surface_params(.width = 322, .height = 244, .format = format,
                                                      .tiling = i % 2 ? CM_TILING_Y : CM_TILING_LINEAR),
                                    &frame));
        if (cm_surface_export_va(frame, &id))
            fail_msg("%s, tiling %zu: %s", cm_format_name(format), i % 2, cm_last_error());
        assert_ok(cm_surface_export_va(frame, &again));
        assert_int_equal(again, id);
        assert_both_see_the_same(frame, id);
        assert_ok(cm_surface_destroy(&frame));
        assert_int_equal(cm_surface_import_va(rig.device, NULL, id, &none), CM_INVALID_LIBVA_SURFACE);
    }
    end();
}

static void an_import_gets_a_new_id_once_its_own_is_gone(void **state)
{
    begin();
    for (int is_reused = 0; is_reused < 2; is_reused++) {
        cm_surface *frame;
        VASurfaceID first = create_frame(VA_FOURCC_NV12, VA_RT_FORMAT_YUV420, 64, 32), id;
        assert_ok(cm_surface_import_va(rig.device, NULL, first, &frame));
        vaDestroySurfaces(display.handle, &first, 1);
        if (is_reused)
            assert_int_equal(create_frame(VA_FOURCC_NV12, VA_RT_FORMAT_YUV420, 64, 32), first);
        assert_ok(cm_surface_export_va(frame, &id));
        assert_both_see_the_same(frame, id);
    }
    end();
}

static void a_device_opens_a_display_of_its_own_and_closes_it(void **state)
{
    require_file(IHD);
    unsigned descriptors = count_descriptors();
    cm_surface *frame;
    rig = rig_open(NODE_PATH, NULL, 0);
    assert_ok(cm_device_get_va_display(rig.device, &display.handle));
    VASurfaceID id = create_frame(VA_FOURCC_NV12, VA_RT_FORMAT_YUV420, 64, 32);
    assert_ok(cm_surface_import_va(rig.device, NULL, id, &frame));
    assert_both_see_the_same(frame, id);
    rig_close(&rig);
    assert_int_equal(count_descriptors(), descriptors);
}

#define assert_refused(call, status, words)      \
    do {                                         \
        assert_int_equal(call, status);          \
        assert_contains(cm_last_error(), words); \
    } while (0)

static void what_cannot_be_shared_is_refused_without_a_leak(void **state)
{
    begin();
    struct display other = open_display();
    VASurfaceID id = create_frame(VA_FOURCC_NV12, VA_RT_FORMAT_YUV420, 64, 32);
    VASurfaceID odd = create_frame(VA_FOURCC_A2R10G10B10, VA_RT_FORMAT_RGB32_10, 64, 32);
    VADisplay unready = vaGetDisplayDRM(other.fd), none;
    cm_surface *frame = NULL, *floats;
    cm_device *device;
    assert_ok(cm_surface_create(
        rig.device, cm_surface_params(.width = 8, .height = 8, .format = CM_FORMAT_R32F), &floats));
    unsigned descriptors = count_descriptors();

    assert_refused(cm_surface_import_va(rig.device, other.handle, id, &frame), CM_INVALID_LIBVA_SURFACE,
                   "another display");
    assert_refused(cm_surface_import_va(rig.device, NULL, 4711, &frame), CM_INVALID_LIBVA_SURFACE, "4711");
    assert_refused(cm_surface_import_va(rig.device, NULL, odd, &frame), CM_SURFACE_FORMAT_NOT_SUPPORTED,
                   "AR30");
    assert_refused(cm_surface_export_va(floats, &id), CM_VA_SURFACE_NOT_SUPPORTED, "r32f");
    assert_refused(cm_device_create(cm_device_params(.va_display = unready), &device),
                   CM_INVALID_LIBVA_INITIALIZE, "vaInitialize");
    assert_refused(cm_device_create(cm_device_params(.name = "virtual", .va_display = other.handle), &device),
                   CM_INVALID_ARG_VALUE, NODE_PATH);
    assert_ok(cm_device_create(cm_device_params(.name = "virtual"), &device));
    assert_refused(cm_device_get_va_display(device, &none), CM_INVALID_LIBVA_INITIALIZE, "cmrt node");
    assert_ok(cm_device_destroy(&device));
    assert_null(frame);
    vaDestroySurfaces(display.handle, &odd, 1);

    /* The driver reports success for this one, but puts its last plane elsewhere. */
    assert_ok(cm_surface_create(
        rig.device, cm_surface_params(.width = 322, .height = 242, .format = CM_FORMAT_I420), &frame));
    assert_refused(cm_surface_export_va(frame, &id), CM_VA_SURFACE_NOT_SUPPORTED, "as it is");
    assert_ok(cm_surface_destroy(&frame));
    assert_int_equal(count_descriptors(), descriptors);
    vaTerminate(unready);
    close_display(other);
    end();
}

static void ten_thousand_frames_of_a_pool_leave_nothing(void **state)
{
    enum { POOL = 4, WARM_UP = 1000, FRAMES = 10000 };
    begin();
    cm_kernel *kernel = field_copier();
    VASurfaceID pool[POOL];
    for (int i = 0; i < POOL; i++)
        pool[i] = create_frame(VA_FOURCC_NV12, VA_RT_FORMAT_YUV420, 32, 16);
    uint8_t *source = noise(32 * 24, 9);
    size_t resident = 0;
    unsigned descriptors = 0;
    for (int i = 0; i < WARM_UP + FRAMES; i++) {
        if (i == WARM_UP) {
            resident = process_bytes(PROCESS_RESIDENT);
            descriptors = count_descriptors();
        }
        cm_surface *frame;
        assert_ok(cm_surface_import_va(rig.device, NULL, pool[i % POOL], &frame));
        struct cm_surface_info info = info_of(frame);
        transfer_by_driver(pool[i % POOL], &info, source, UPLOAD);
        double_top_field(kernel, frame);
        assert_ok(cm_surface_destroy(&frame));
        assert_top_field_doubled(pool[i % POOL], &info, source);
    }
    assert_int_equal(count_descriptors(), descriptors);
#ifndef SANITIZED /* which holds freed memory back */
    assert_in_range(process_bytes(PROCESS_RESIDENT), 0, resident + (256 << 10));
#endif
    (void)resident;
    free(source);
    end();
}

int main(int argc, char **argv)
{
    node_enter(argc > 1 ? argv[1] : "virtual:skl", argv[0]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tiled_frame_is_filtered_in_place),
        cmocka_unit_test(the_driver_waits_for_tasks_that_were_only_enqueued),
        cmocka_unit_test(the_drivers_surfaces_are_imported_with_its_layout),
        cmocka_unit_test(our_surfaces_get_an_id_for_as_long_as_they_live),
        cmocka_unit_test(an_import_gets_a_new_id_once_its_own_is_gone),
        cmocka_unit_test(a_device_opens_a_display_of_its_own_and_closes_it),
        cmocka_unit_test(what_cannot_be_shared_is_refused_without_a_leak),
        cmocka_unit_test(ten_thousand_frames_of_a_pool_leave_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
