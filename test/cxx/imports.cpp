/* Surfaces that are shared with Intel's VA-API driver and with libdrm_intel, on the node. */
#include "rig.h"

extern "C" {
#include "support/node.h"
}

#include <fcntl.h>
#include <va/va_drm.h>

/* Intel's driver does not free all that it allocates. */
extern "C" const char *__lsan_default_options()
{
    return "detect_leaks=0";
}

namespace
{

const UINT width = 128, height = 64;

struct Display {
    int fd = open(NODE_PATH, O_RDWR | O_CLOEXEC);
    VADisplay handle = vaGetDisplayDRM(fd);

    Display()
    {
        int major, minor;
        require_file(SYSTEM_LIBRARIES "/dri/iHD_drv_video.so");
        vaSetInfoCallback(handle, nullptr, nullptr);
        assert_int_equal(vaInitialize(handle, &major, &minor), 0);
    }
    Display(const Display &) = delete;
    ~Display()
    {
        vaTerminate(handle);
        close(fd);
    }
};

/* The driver's view of an NV12 frame, packed. */
Bytes download(VADisplay display, VASurfaceID id)
{
    VAImageFormat nv12 = {VA_FOURCC_NV12, VA_LSB_FIRST, 12, 0, 0, 0, 0, 0, {}};
    VAImage image;
    BYTE *memory = nullptr;
    assert_int_equal(vaSyncSurface(display, id) || vaCreateImage(display, &nv12, width, height, &image) ||
                         vaGetImage(display, id, 0, 0, width, height, image.image_id) ||
                         vaMapBuffer(display, image.buf, reinterpret_cast<void **>(&memory)),
                     0);
    Bytes frame;
    for (UINT plane : {0, 1})
        for (size_t y = 0; y < height >> plane; y++)
            std::copy_n(memory + image.offsets[plane] + y * image.pitches[plane], width,
                        std::back_inserter(frame));
    vaUnmapBuffer(display, image.buf);
    vaDestroyImage(display, image.image_id);
    return frame;
}

Bytes draw(Rig &rig, CmSurface2D *to, unsigned seed)
{
    Bytes picture = pattern(width * height * 3 / 2, seed);
    CmSurface2D *from = rig.surface(width, height, CM_SURFACE_FORMAT_NV12, picture);
    for (UINT plane : {0, 1})
        rig.run(rig.kernel("blocks", from, to, plane), rig.space(width / 16, height / 4));
    return picture;
}

} // namespace

static void kernels_write_the_frames_of_the_callers_display(void **)
{
    Display display;
    Rig rig(display.handle);
    VADisplay *known = nullptr;
    assert_ok(rig.device->GetVaDpy(known));
    assert_ptr_equal(*known, display.handle);

    VASurfaceID ids[3] = {0, 0, VA_INVALID_SURFACE}, id = VA_INVALID_SURFACE;
    CmSurface2D *frames[3] = {};
    assert_int_equal(vaCreateSurfaces(display.handle, VA_RT_FORMAT_YUV420, width, height, ids, 2, nullptr, 0),
                     0);
    assert_status(rig.device->CreateSurface2D(ids, 3, frames), CM_INVALID_LIBVA_SURFACE);
    assert_true(!frames[0] && !frames[1] && rig.stats().surfaces_live == 0);
    assert_ok(rig.device->CreateSurface2D(ids, 2, frames));
    assert_ok(rig.device->CreateSurface2D(ids[1], frames[2]));
    assert_ok(frames[2]->GetVaSurfaceID(id));
    assert_int_equal(id, ids[1]);

    Bytes first = draw(rig, frames[0], 1), second = draw(rig, frames[1], 2);
    assert_true(download(display.handle, ids[0]) == first && download(display.handle, ids[1]) == second);
    assert_true(read(frames[2], second.size()) == second);
}

static void a_device_without_a_display_makes_frames_on_one_of_its_own(void **)
{
    Display other;
    Rig rig(VADisplay{}), with_other(other.handle);
    VADisplay *own = nullptr, *theirs = nullptr;
    assert_ok(rig.device->GetVaDpy(own));
    assert_ok(with_other.device->GetVaDpy(theirs));
    assert_true(*own != other.handle && *theirs == other.handle);

    VASurfaceID id = VA_INVALID_SURFACE;
    CmSurface2D *frame = nullptr;
    assert_status(rig.device->CreateVaSurface2D(width, height, CM_SURFACE_FORMAT_R32F, id, frame),
                  CM_VA_SURFACE_NOT_SUPPORTED);
    assert_true(!frame && rig.stats().surfaces_live == 0);
    assert_ok(rig.device->CreateVaSurface2D(width, height, CM_SURFACE_FORMAT_NV12, id, frame));
    Bytes picture = draw(rig, frame, 3);
    assert_true(download(*own, id) == picture);
}

static void libdrms_objects_are_used_in_place(void **)
{
    /* A render node has no flink names. */
    int fd = open("/dev/dri/card0", O_RDWR | O_CLOEXEC);
    CmDriverContext context = {0, 0, 0, 1, drm_intel_bufmgr_gem_init(fd, 4096)};
    assert_non_null(context.bufmgr);
    for (int flags : {DRM_BO_HANDLE, DRM_BO_FLINK}) {
        Rig rig(&context);
        const size_t pitch = 256, size = pitch * height * 3 / 2;
        drm_intel_bo *object = drm_intel_bo_alloc(context.bufmgr, "frame", size, 4096);
        CmOsResource resource = {VA_CM_FMT_NV12, {width}, height,           flags, size,
                                 {object},       pitch,   I915_TILING_NONE, width, height};
        if (flags == DRM_BO_FLINK)
            assert_int_equal(drm_intel_bo_flink(object, &resource.bo_flink), 0);
        unsigned descriptors = count_descriptors();

        CmSurface2D *frame = nullptr, *tiled = nullptr;
        assert_ok(rig.device->CreateSurface2D(&resource, frame));
        Bytes picture = draw(rig, frame, flags), memory(size);
        assert_int_equal(drm_intel_bo_get_subdata(object, 0, size, memory.data()), 0);
        for (size_t y = 0; y < height * 3 / 2; y++)
            assert_memory_equal(&memory[y * pitch], &picture[y * width], width);

        /* A Y tile starts with 16 bytes of each of its rows. */
        resource.tile_type = I915_TILING_X;
        assert_status(rig.device->CreateSurface2D(&resource, tiled), CM_SURFACE_FORMAT_NOT_SUPPORTED);
        resource.tile_type = I915_TILING_Y;
        assert_ok(rig.device->CreateSurface2D(&resource, tiled));
        assert_memory_equal(&read(tiled, picture.size())[width], &memory[16], 16);

        CmBuffer *buffer = nullptr;
        Dwords dwords(12);
        resource.buf_bytes = 32;
        assert_ok(rig.device->CreateBuffer(&resource, buffer));
        rig.run(rig.kernel("fill", buffer, 7, 3), rig.space(3, 1));
        assert_int_equal(drm_intel_bo_get_subdata(object, 0, 48, dwords.data()), 0);
        assert_true(dwords[0] == 7 && dwords[7] == 7 && dwords[8] != 7);

        assert_status(rig.device->CreateBuffer(static_cast<CmOsResource *>(nullptr), buffer),
                      CM_INVALID_MOS_RESOURCE_HANDLE);
        assert_ok(DestroyCmDevice(rig.device));
        assert_in_range(count_descriptors(), 0, descriptors);
        drm_intel_bo_unreference(object);
    }
    drm_intel_bufmgr_destroy(context.bufmgr);
    close(fd);
}

int main(int, char **argv)
{
    node_enter("virtual:skl", argv[0]);
    const CMUnitTest tests[] = {
        cmocka_unit_test(kernels_write_the_frames_of_the_callers_display),
        cmocka_unit_test(a_device_without_a_display_makes_frames_on_one_of_its_own),
        cmocka_unit_test(libdrms_objects_are_used_in_place),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
