/* Reads, writes and fills of surfaces, at once and through the queue. */
#include "rig.h"

#include <thread>

static const BYTE padding = 0;

/* The rows of a packed NV12 picture at another stride, with the chroma `rows` rows after the luma. */
static Bytes spread(const Bytes &picture, size_t width, size_t height, size_t stride, size_t rows)
{
    Bytes host(stride * rows * 3 / 2, padding);
    size_t moved_bytes = std::min(width, stride), moved_rows = std::min(height, rows);
    for (size_t y = 0; y < moved_rows; y++)
        std::copy_n(&picture[y * width], moved_bytes, &host[y * stride]);
    for (size_t y = 0; y < moved_rows / 2; y++)
        std::copy_n(&picture[(height + y) * width], moved_bytes, &host[(rows + y) * stride]);
    return host;
}

static void a_padded_frame_comes_back_whole_and_its_padding_is_untouched(void **)
{
    Rig rig;
    Bytes picture = pattern(352 * 288 * 3 / 2), up = spread(picture, 352, 288, 384, 320);
    for (auto [upload, download] :
         {std::pair{&CmQueue::EnqueueCopyCPUToGPUFullStride, &CmQueue::EnqueueCopyGPUToCPUFullStride},
          {&CmQueue::EnqueueCopyCPUToGPUFullStrideDup, &CmQueue::EnqueueCopyGPUToCPUFullStrideDup}}) {
        CmSurface2D *surface = rig.surface(352, 288, CM_SURFACE_FORMAT_NV12);
        Bytes down(up.size(), 0xEE), expected = up;
        std::replace(expected.begin(), expected.end(), padding, BYTE{0xEE});
        CmEvent *event = nullptr;
        assert_ok((rig.queue->*upload)(surface, up.data(), 384, 320, CM_FASTCOPY_OPTION_NONBLOCKING, event));
        assert_ok(
            (rig.queue->*download)(surface, down.data(), 384, 320, CM_FASTCOPY_OPTION_NONBLOCKING, event));
        Rig::finish(event);
        assert_true(down == expected);
        assert_true(read(surface, picture.size()) == picture);
    }
}

static void a_small_stride_or_few_rows_move_only_what_fits(void **)
{
    Rig rig;
    Bytes picture = pattern(64 * 32 * 3 / 2);
    CmSurface2D *surface = rig.surface(64, 32, CM_SURFACE_FORMAT_NV12, picture);
    for (auto [stride, rows] : {std::pair{48U, 32U}, {64, 20}, {16, 8}, {70, 34}, {0, 40}, {80, 0}}) {
        Bytes expected = spread(picture, 64, 32, stride ? stride : 64, rows ? rows : 32),
              down(expected.size());
        CmEvent *event = CM_NO_EVENT;
        assert_ok(rig.queue->EnqueueCopyGPUToCPUFullStride(surface, down.data(), stride, rows,
                                                           CM_FASTCOPY_OPTION_BLOCKING, event));
        assert_null(event);
        assert_true(down == expected);
    }
}

static void reads_and_writes_take_strides(void **)
{
    Rig rig;
    Bytes picture = pattern(30 * 10 * 3 / 2), strided = spread(picture, 30, 10, 37, 10),
          hybrid = spread(picture, 30, 10, 40, 16);
    CmSurface2D *first = rig.surface(30, 10, CM_SURFACE_FORMAT_NV12),
                *second = rig.surface(30, 10, CM_SURFACE_FORMAT_NV12);
    assert_ok(first->WriteSurfaceStride(strided.data(), nullptr, 37, strided.size()));
    assert_ok(second->WriteSurfaceHybridStrides(hybrid.data(), nullptr, 40, 16));

    Bytes strided_back(strided.size()), hybrid_back(hybrid.size());
    assert_status(second->ReadSurfaceStride(strided_back.data(), nullptr, 37, picture.size()),
                  CM_INVALID_ARG_VALUE);
    assert_status(second->ReadSurface(nullptr, nullptr), CM_INVALID_ARG_VALUE);
    assert_ok(second->ReadSurfaceStride(strided_back.data(), nullptr, 37));
    assert_ok(first->ReadSurfaceHybridStrides(hybrid_back.data(), nullptr, 40, 16, hybrid.size()));
    assert_true(strided_back == strided && hybrid_back == hybrid);
}

static void a_size_limits_the_copy_of_a_buffer(void **)
{
    Rig rig;
    CmBuffer *buffer = rig.buffer({1, 2, 3, 4});
    Dwords two = {8, 9}, room(6, 7);
    assert_ok(buffer->WriteSurface(bytes_of(two), nullptr, 8));
    assert_ok(buffer->ReadSurface(bytes_of(room), nullptr, 24));
    assert_true(room == (Dwords{8, 9, 3, 4, 7, 7}));

    CmEvent *written = nullptr, *read_back = nullptr;
    assert_ok(rig.queue->EnqueueWriteBuffer(buffer, 8, bytes_of(two), 4, nullptr, written, 0));
    assert_ok(rig.queue->EnqueueReadBuffer(buffer, 4, bytes_of(room), 12, written, read_back, 1));
    Rig::finish(read_back);
    assert_true(room == (Dwords{9, 8, 4, 4, 7, 7}));
}

static void a_fill_repeats_a_dword(void **)
{
    Rig rig;
    const UINT dword = 0x04030201;
    Bytes expected(48);
    for (size_t i = 0; i < expected.size(); i++)
        expected[i] = 1 + i % 4;
    CmBuffer *buffer = rig.buffer(Dwords(12));
    CmSurface2D *now = rig.surface(8, 4, CM_SURFACE_FORMAT_NV12),
                *later = rig.surface(8, 4, CM_SURFACE_FORMAT_NV12);
    CmSurface3D *volume = nullptr;
    CmEvent *event = nullptr;
    assert_ok(rig.device->CreateSurface3D(3, 2, 2, CM_SURFACE_FORMAT_A8R8G8B8, volume));
    assert_ok(buffer->InitSurface(dword, nullptr));
    assert_ok(now->InitSurface(dword, nullptr));
    assert_ok(volume->InitSurface(dword, nullptr));
    assert_ok(rig.queue->EnqueueInitSurface2D(later, dword, event));
    for (const Bytes &filled : {read(buffer, 48), read(now, 48), read(later, 48), read(volume, 48)})
        assert_true(filled == expected);
}

static void surfaces_are_copied_only_to_ones_that_fit(void **)
{
    Rig rig;
    Bytes picture = pattern(16 * 8 * 3 / 2);
    CmSurface2D *from = rig.surface(16, 8, CM_SURFACE_FORMAT_NV12, picture),
                *higher = rig.surface(16, 12, CM_SURFACE_FORMAT_NV12);
    CmEvent *event = nullptr;
    for (CmSurface2D *to :
         {rig.surface(16, 8, CM_SURFACE_FORMAT_YV12), rig.surface(32, 8, CM_SURFACE_FORMAT_NV12),
          rig.surface(16, 6, CM_SURFACE_FORMAT_NV12)})
        assert_status(rig.queue->EnqueueCopyGPUToGPU(to, from, 0, event), CM_GPUCOPY_INVALID_SURFACES);
    assert_status(rig.queue->EnqueueCopyCPUToGPU(from, nullptr, event), CM_GPUCOPY_INVALID_SYSMEM);
    assert_status(rig.queue->EnqueueCopyGPUToCPU(from, nullptr, event), CM_GPUCOPY_INVALID_SYSMEM);
    assert_status(rig.queue->EnqueueCopyCPUToCPU(nullptr, picture.data(), 4, 0, event),
                  CM_GPUCOPY_INVALID_SYSMEM);
    assert_null(event);
    assert_ok(rig.queue->EnqueueCopyGPUToGPU(higher, from, 0, event));
    assert_true(read(higher, 16 * 12 * 3 / 2) == spread(picture, 16, 8, 16, 12));
}

static void copies_keep_their_place_in_the_queue(void **)
{
    Rig rig;
    Bytes picture = pattern(64 * 4 + 1), down(64 * 4), last(64 * 4);
    CmSurface2D *from = rig.surface(64, 4, CM_SURFACE_FORMAT_A8),
                *to = rig.surface(64, 4, CM_SURFACE_FORMAT_A8);
    CmEvent *event = rig.hold();
    assert_ok(rig.queue->EnqueueCopyCPUToGPU(from, picture.data() + 1, event));
    rig.enqueue(rig.task({rig.kernel("blocks", from, to, 0)}), rig.space(4, 1));
    assert_ok(rig.queue->EnqueueCopyGPUToCPU(to, down.data(), event));
    assert_ok(rig.queue->EnqueueCopyCPUToCPU(last.data(), down.data(), 64 * 4, 0, event));
    assert_status(event->WaitForTaskFinished(5), CM_EXCEED_MAX_TIMEOUT);
    rig.release();
    Rig::finish(event);
    assert_memory_equal(last.data(), picture.data() + 1, last.size());
}

static void reads_and_writes_wait_for_queued_tasks_without_an_event(void **)
{
    for (bool write_first : {false, true}) {
        Rig rig;
        CmBuffer *in = rig.buffer(Dwords(8, 5)), *out = rig.buffer(Dwords(8));
        rig.hold();
        rig.enqueue(rig.task({rig.kernel("scale", in, out, 2, 0)}), rig.space(1, 1));
        std::thread([&] {
            usleep(10000);
            rig.release();
        }).detach();
        if (write_first)
            assert_ok(in->InitSurface(0, nullptr));
        assert_true(read_dwords(out, 8) == Dwords(8, 10));
    }
}

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_padded_frame_comes_back_whole_and_its_padding_is_untouched),
        cmocka_unit_test(a_small_stride_or_few_rows_move_only_what_fits),
        cmocka_unit_test(reads_and_writes_take_strides),
        cmocka_unit_test(a_size_limits_the_copy_of_a_buffer),
        cmocka_unit_test(a_fill_repeats_a_dword),
        cmocka_unit_test(surfaces_are_copied_only_to_ones_that_fit),
        cmocka_unit_test(copies_keep_their_place_in_the_queue),
        cmocka_unit_test(reads_and_writes_wait_for_queued_tasks_without_an_event),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
