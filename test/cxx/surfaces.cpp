/* Surfaces: their limits, formats, views and lifetimes. */
#include "rig.h"

#include <functional>
#include <thread>

namespace
{

struct Format {
    std::vector<CM_SURFACE_FORMAT> names;
    UINT pixel_bytes;
    /* Of each plane: its bytes in a row and its rows, in quarters of the first plane's. */
    std::vector<std::pair<UINT, UINT>> planes = {{4, 4}};

    size_t size(UINT width, UINT height) const
    {
        size_t sum = 0;
        for (auto [across, down] : planes)
            sum += size_t{width} * pixel_bytes * across / 4 * (height * down / 4);
        return sum;
    }
};

std::vector<Format> all_formats()
{
    return {
        {{VA_CM_FMT_A8, VA_CM_FMT_P8, VA_CM_FMT_L8, VA_CM_FMT_R8U, VA_CM_FMT_R8UN, VA_CM_FMT_Y8UN,
          VA_CM_FMT_400P, VA_CM_FMT_IA44, VA_CM_FMT_AI44},
         1},
        {{VA_CM_FMT_YUY2, VA_CM_FMT_UYVY, VA_CM_FMT_V8U8, VA_CM_FMT_R16U, VA_CM_FMT_R16UN, VA_CM_FMT_R16F,
          VA_CM_FMT_A8L8, VA_CM_FMT_L16, VA_CM_FMT_D16, VA_CM_FMT_R8G8UN, VA_CM_FMT_A8P8},
         2},
        {{VA_CM_FMT_A8R8G8B8, VA_CM_FMT_X8R8G8B8, VA_CM_FMT_A8B8G8R8, VA_CM_FMT_R32F, VA_CM_FMT_R32U,
          VA_CM_FMT_R32S, VA_CM_FMT_A2B10G10R10, VA_CM_FMT_R16G16UN, VA_CM_FMT_AYUV, VA_CM_FMT_Y210,
          VA_CM_FMT_Y216, VA_CM_FMT_Y410},
         4},
        {{VA_CM_FMT_A16B16G16R16, VA_CM_FMT_A16B16G16R16F, VA_CM_FMT_Y416}, 8},
        {{VA_CM_FMT_R32G32B32A32F}, 16},
        {{VA_CM_FMT_NV12}, 1, {{4, 4}, {4, 2}}},
        {{VA_CM_FMT_P010, VA_CM_FMT_P016}, 2, {{4, 4}, {4, 2}}},
        {{VA_CM_FMT_P208}, 1, {{4, 4}, {4, 4}}},
        {{VA_CM_FMT_YV12, VA_CM_FMT_I420, VA_CM_FMT_IMC3}, 1, {{4, 4}, {2, 2}, {2, 2}}},
        {{VA_CM_FMT_411R}, 1, {{4, 4}, {4, 1}, {4, 1}}},
        {{VA_CM_FMT_411P}, 1, {{4, 4}, {1, 4}, {1, 4}}},
        {{VA_CM_FMT_422V}, 1, {{4, 4}, {4, 2}, {4, 2}}},
        {{VA_CM_FMT_422H}, 1, {{4, 4}, {2, 4}, {2, 4}}},
        {{VA_CM_FMT_444P, VA_CM_FMT_RGBP, VA_CM_FMT_BGRP}, 1, {{4, 4}, {4, 4}, {4, 4}}},
    };
}

template <class From, class To>
void copy_by_kernel(Rig &rig, From *from, To *to, UINT row_bytes, UINT rows, UINT planes = 1)
{
    for (UINT plane = 0; plane < planes; plane++)
        rig.run(rig.kernel("blocks", from, to, plane), rig.space((row_bytes + 15) / 16, (rows + 3) / 4));
}

void check_round_trip(Rig &rig, const Format &format, CM_SURFACE_FORMAT name, UINT width, UINT height)
{
    Bytes picture = pattern(format.size(width, height));
    CmSurface2D *from = rig.surface(width, height, name, picture), *to = rig.surface(width, height, name);
    assert_status(from->WriteSurface(picture.data(), nullptr, picture.size() - 1), CM_INVALID_ARG_VALUE);
    assert_status(from->ReadSurface(picture.data(), nullptr, picture.size() - 1), CM_INVALID_ARG_VALUE);
    copy_by_kernel(rig, from, to, width * format.pixel_bytes, height, format.planes.size());
    if (read(to, picture.size()) != picture)
        fail_msg("%s at %ux%u came back changed", cm_format_name(static_cast<cm_format>(name)), width,
                 height);
}

} // namespace

static void every_format_has_its_planes_and_passes_through_a_kernel(void **)
{
    Rig rig;
    for (const Format &format : all_formats())
        for (CM_SURFACE_FORMAT name : format.names)
            check_round_trip(rig, format, name, 48, 20);
}

static void frames_whose_height_is_no_multiple_of_32_keep_their_last_chroma_rows(void **)
{
    Rig rig;
    for (const Format &format : all_formats())
        for (CM_SURFACE_FORMAT name : format.names)
            if (name == CM_SURFACE_FORMAT_NV12 || name == CM_SURFACE_FORMAT_YV12 ||
                name == CM_SURFACE_FORMAT_YUY2) {
                check_round_trip(rig, format, name, 320, 240);
                check_round_trip(rig, format, name, 1920, 1080);
            }
}

static void every_listed_format_can_be_created(void **)
{
    Rig rig;
    for (auto [count, list] : {std::pair{CAP_SURFACE2D_FORMAT_COUNT, CAP_SURFACE2D_FORMATS},
                               {CAP_SURFACE3D_FORMAT_COUNT, CAP_SURFACE3D_FORMATS}}) {
        std::vector<CM_SURFACE_FORMAT> formats(rig.cap(count));
        size_t size = formats.size() * sizeof formats[0];
        assert_ok(rig.device->GetCaps(list, size, formats.data()));
        assert_int_not_equal(std::count(formats.begin(), formats.end(), CM_SURFACE_FORMAT_A8R8G8B8), 0);
        for (CM_SURFACE_FORMAT format : formats) {
            CmSurface3D *volume = nullptr;
            if (list == CAP_SURFACE3D_FORMATS)
                assert_ok(rig.device->CreateSurface3D(4, 4, 2, format, volume));
            else
                rig.surface(4, 4, format);
        }
    }
}

static void sizes_outside_the_limits_are_refused(void **)
{
    Rig rig;
    CmDevice *device = rig.device;
    CmBuffer *buffer = nullptr;
    CmSurface2D *surface = nullptr;
    CmSurface3D *volume = nullptr;
    const CM_SURFACE_FORMAT a8 = CM_SURFACE_FORMAT_A8, bgra = CM_SURFACE_FORMAT_A8R8G8B8;
    assert_status(device->CreateBuffer(0, buffer), CM_INVALID_WIDTH);
    assert_status(device->CreateBuffer(CM_MAX_1D_SURF_WIDTH + 1, buffer), CM_INVALID_WIDTH);
    assert_status(device->CreateSurface2D(0, 1, a8, surface), CM_INVALID_WIDTH);
    assert_status(device->CreateSurface2D(1, 0, a8, surface), CM_INVALID_HEIGHT);
    assert_refused(device->CreateSurface2D(16385, 1, a8, surface), CM_INVALID_WIDTH, "16384");
    assert_refused(device->CreateSurface2D(1, 16385, a8, surface), CM_INVALID_HEIGHT, "16384");
    for (CM_SURFACE_FORMAT format :
         {VA_CM_FMT_YUY2, VA_CM_FMT_UYVY, VA_CM_FMT_NV12, VA_CM_FMT_YV12, VA_CM_FMT_P010})
        assert_status(device->CreateSurface2D(15, 16, format, surface), CM_INVALID_WIDTH);
    for (CM_SURFACE_FORMAT format : {VA_CM_FMT_YV12, VA_CM_FMT_P010})
        assert_status(device->CreateSurface2D(16, 15, format, surface), CM_INVALID_HEIGHT);
    for (CM_SURFACE_FORMAT format : {VA_CM_FMT_UNKNOWN, VA_CM_FMT_BUFFER, VA_CM_FMT_MAX})
        assert_status(device->CreateSurface2D(16, 16, format, surface), CM_SURFACE_FORMAT_NOT_SUPPORTED);
    assert_status(device->CreateSurface3D(2049, 1, 2, bgra, volume), CM_INVALID_WIDTH);
    assert_status(device->CreateSurface3D(1, 2049, 2, bgra, volume), CM_INVALID_HEIGHT);
    assert_status(device->CreateSurface3D(1, 1, 1, bgra, volume), CM_INVALID_DEPTH);
    assert_status(device->CreateSurface3D(1, 1, 2049, bgra, volume), CM_INVALID_DEPTH);
    assert_true(!buffer && !surface && !volume);

    assert_ok(device->CreateBuffer(CM_MAX_1D_SURF_WIDTH, buffer));
    assert_ok(device->CreateSurface2D(16384, 16384, a8, surface));
    assert_ok(device->CreateSurface3D(2048, 1, 2048, bgra, volume));
}

static void nv12_of_odd_height_rounds_its_chroma_rows_up(void **)
{
    Rig rig;
    Bytes picture = pattern(16 * (5 + 3));
    CmSurface2D *from = rig.surface(16, 5, CM_SURFACE_FORMAT_NV12, picture),
                *to = rig.surface(16, 5, CM_SURFACE_FORMAT_NV12);
    copy_by_kernel(rig, from, to, 16, 5, 2);
    assert_true(read(to, picture.size()) == picture);
}

static void each_table_holds_what_it_reports_and_no_more(void **)
{
    Rig rig;
    CmDevice *device = rig.device;
    assert_ok(device->InitPrintBuffer());
    void *page = rig.pages();
    CmBuffer *buffer;
    CmBufferUP *user_buffer;
    CmSurface2D *surface;
    CmSurface2DUP *user_surface;
    CmSurface3D *volume;
    const std::pair<CM_DEVICE_CAP_NAME, std::function<INT()>> tables[] = {
        {CAP_BUFFER_COUNT, [&] { return device->CreateBuffer(4, buffer); }},
        {CAP_SURFACE2D_COUNT, [&] { return device->CreateSurface2D(4, 4, CM_SURFACE_FORMAT_A8, surface); }},
        {CAP_SURFACE2DUP_COUNT,
         [&] { return device->CreateSurface2DUP(4, 4, CM_SURFACE_FORMAT_A8, page, user_surface); }},
        {CAP_SURFACE3D_COUNT,
         [&] { return device->CreateSurface3D(4, 4, 2, CM_SURFACE_FORMAT_R32F, volume); }},
    };
    for (const auto &[cap, create] : tables) {
        for (UINT left = rig.cap(cap); left; left--)
            assert_ok(create());
        assert_status(create(), CM_EXCEED_SURFACE_AMOUNT);
    }
    assert_status(device->CreateBufferUP(4, page, user_buffer), CM_EXCEED_SURFACE_AMOUNT);
    assert_ok(device->DestroySurface(buffer));
    assert_ok(device->CreateBufferUP(4, page, user_buffer));
}

static void a_full_table_waits_for_the_task_that_holds_a_destroyed_surface(void **)
{
    Rig rig;
    rig.hold();
    CmBuffer *in = rig.buffer(Dwords(8, 5)), *out = rig.buffer(Dwords(8)), *more = nullptr;
    rig.enqueue(rig.task({rig.kernel("scale", in, out, 2, 0)}), rig.space(1, 1));
    while (rig.stats().surfaces_live < 256)
        assert_ok(rig.device->CreateBuffer(4, more));
    assert_status(rig.device->CreateBuffer(4, more), CM_EXCEED_SURFACE_AMOUNT);
    assert_ok(rig.device->DestroySurface(in));
    assert_int_equal(rig.stats().surfaces_live, 256);

    std::thread releaser([&] {
        usleep(10000);
        rig.release();
    });
    INT status = rig.device->CreateBuffer(4, more);
    releaser.join();
    assert_ok(status);
    assert_true(read_dwords(out, 8) == Dwords(8, 10));
    assert_status(rig.device->CreateBuffer(4, more), CM_EXCEED_SURFACE_AMOUNT);
}

static void a_kept_surface_is_reused_only_for_a_request_that_is_nearly_as_large(void **)
{
    const CM_SURFACE_FORMAT bgra = CM_SURFACE_FORMAT_A8R8G8B8;
    const struct {
        UINT width, height;
        CM_SURFACE_FORMAT format;
        bool reused;
    } requests[] = {{256, 256, bgra, true},
                    {256, 192, bgra, true},
                    {200, 250, bgra, true},
                    {256, 160, bgra, false},
                    {257, 250, bgra, false},
                    {250, 257, bgra, false},
                    {256, 256, CM_SURFACE_FORMAT_R32F, false}};
    for (const auto &request : requests)
        for (UINT option : {0, CM_DEVICE_CREATE_OPTION_SURFACE_REUSE_ENABLE}) {
            Rig rig("skl", option);
            CmSurface2D *kept = rig.surface(256, 256, bgra);
            assert_ok(rig.device->DestroySurface(kept));
            Bytes picture = pattern(size_t{4} * request.width * request.height);
            assert_true(read(rig.surface(request.width, request.height, request.format, picture),
                             picture.size()) == picture);
            assert_int_equal(rig.stats().surfaces_reused, option && request.reused);
        }
}

static void user_memory_is_checked_and_used_in_place(void **)
{
    Rig rig;
    UINT *memory = rig.pages<UINT>();
    CmBufferUP *buffer = nullptr;
    CmSurface2DUP *surface = nullptr;
    assert_status(rig.device->CreateBufferUP(64, nullptr, buffer), CM_INVALID_ARG_VALUE);
    assert_refused(rig.device->CreateBufferUP(64, memory + 4, buffer), CM_INVALID_ARG_VALUE, "4096");
    assert_status(rig.device->CreateBufferUP(62, memory, buffer), CM_INVALID_WIDTH);
    assert_status(rig.device->CreateSurface2DUP(4, 4, CM_SURFACE_FORMAT_A8, nullptr, surface),
                  CM_INVALID_ARG_VALUE);
    assert_status(rig.device->CreateSurface2DUP(4, 4, CM_SURFACE_FORMAT_A8, memory + 4, surface),
                  CM_INVALID_ARG_VALUE);

    assert_ok(rig.device->CreateBufferUP(32, memory, buffer));
    std::fill_n(memory, 16, 3);
    rig.run(rig.kernel("scale", buffer, buffer, 5, 1), rig.space(2, 1));
    assert_true(memory[0] == 16 && memory[7] == 16 && memory[8] == 3);
    assert_int_equal(rig.stats().copies, 0);
}

static void a_user_surface_has_its_chroma_at_pitch_times_height(void **)
{
    Rig rig;
    const UINT width = 100, height = 50;
    UINT pitch = 0, size = 0, pitch_again = 0, size_again = 0;
    assert_ok(rig.device->GetSurface2DInfo(width, height, CM_SURFACE_FORMAT_NV12, pitch, size));
    assert_ok(rig.device->GetSurface2DInfo(pitch, height, CM_SURFACE_FORMAT_NV12, pitch_again, size_again));
    assert_true(pitch == 128 && size == 128 * 64 * 3 / 2 && pitch_again == pitch && size_again == size);

    Bytes picture = pattern(width * height * 3 / 2);
    CmSurface2D *from = rig.surface(width, height, CM_SURFACE_FORMAT_NV12, picture);
    for (UINT given_width : {width, pitch}) {
        BYTE *memory = rig.pages(size);
        CmSurface2DUP *to = nullptr;
        assert_ok(rig.device->CreateSurface2DUP(given_width, height, CM_SURFACE_FORMAT_NV12, memory, to));
        copy_by_kernel(rig, from, to, width, height, 2);
        for (size_t row = 0; row < height * 3 / 2; row++)
            assert_memory_equal(memory + row * pitch, &picture[row * width], width);
        assert_ok(rig.device->DestroySurface2DUP(to));
    }
}

static void a_buffers_alias_shows_kernels_a_part_of_it(void **)
{
    Rig rig;
    CmBuffer *buffer = rig.buffer(Dwords(16));
    SurfaceIndex *alias = nullptr;
    CM_BUFFER_STATE_PARAM state = {32, 16, {}}, unaligned = {16, 4, {}}, outside = {64, 16, {}};
    assert_ok(rig.device->CreateBufferAlias(buffer, alias));
    assert_ok(buffer->SetSurfaceStateParam(alias, &state));
    assert_status(buffer->SetSurfaceStateParam(alias, &unaligned), CM_INVALID_ARG_VALUE);
    assert_status(buffer->SetSurfaceStateParam(alias, &outside), CM_INVALID_ARG_VALUE);
    rig.run(rig.kernel("fill", alias, 1, 4), rig.space(4, 1));
    assert_true(read_dwords(buffer, 16) == (Dwords{0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0}));

    for (int i = 1; i < 10; i++)
        assert_ok(rig.device->CreateBufferAlias(buffer, alias));
    assert_status(rig.device->CreateBufferAlias(buffer, alias), CM_EXCEED_MAX_NUM_BUFFER_ALIASES);
}

static void a_surfaces_state_limits_what_kernels_reach(void **)
{
    Rig rig;
    auto reached = [&](const std::function<void(CmSurface2D *, SurfaceIndex *&)> &narrow,
                       const std::function<bool(UINT, UINT)> &inside) {
        CmSurface2D *from = rig.surface(32, 8, CM_SURFACE_FORMAT_A8, Bytes(256, 1)),
                    *to = rig.surface(32, 8, CM_SURFACE_FORMAT_A8);
        SurfaceIndex *index = index_of(to);
        narrow(to, index);
        assert_ok(to->SelectMemoryObjectControlSetting(MEMORY_OBJECT_CONTROL_NO_CACHE));
        copy_by_kernel(rig, from, index, 32, 8);
        Bytes result = read(to, 256);
        for (UINT i = 0; i < 256; i++)
            assert_int_equal(result[i], inside(i % 32, i / 32));
    };
    reached([](CmSurface2D *to, auto) { assert_ok(to->SetSurfaceStateDimensions(12, 3)); },
            [](UINT x, UINT y) { return x < 12 && y < 3; });
    reached([](CmSurface2D *to, auto) { assert_ok(to->SetProperty(CM_TOP_FIELD)); },
            [](UINT, UINT y) { return y % 2 == 0; });
    reached([](CmSurface2D *to, auto) { assert_ok(to->SetProperty(CM_BOTTOM_FIELD)); },
            [](UINT, UINT y) { return y % 2 == 1; });
    reached(
        [&](CmSurface2D *to, SurfaceIndex *&index) {
            CM_SURFACE2D_STATE_PARAM state = {0, 8, 2, 0, 0, 0, 4, 5, {}};
            assert_ok(rig.device->CreateSurface2DAlias(to, index));
            assert_ok(to->SetSurfaceStateParam(index, &state));
        },
        [](UINT x, UINT y) { return x >= 4 && x < 12 && y >= 5 && y < 7; });
}

/* test/hal/compare.py checks the states that these become. */
static void an_index_for_a_media_unit_is_destroyed_only_as_what_it_is(void **)
{
    Rig rig;
    CmSurface2D *frame = rig.surface(64, 32, CM_SURFACE_FORMAT_NV12);
    SurfaceIndex *vme = nullptr, *scaled = nullptr, *plain = index_of(frame);
    assert_ok(rig.device->CreateVmeSurfaceG7_5(frame, &frame, nullptr, 1, 0, vme));
    assert_ok(rig.device->CreateSampler8x8Surface(frame, scaled, CM_AVS_SURFACE));
    assert_refused(rig.device->DestroyVmeSurfaceG7_5(scaled), CM_INVALID_ARG_VALUE, "VME surface");
    assert_refused(rig.device->DestroySampler8x8Surface(vme), CM_INVALID_ARG_VALUE, "Sampler8x8 surface");
    assert_refused(rig.device->DestroyVmeSurfaceG7_5(plain), CM_INVALID_ARG_VALUE, "VME surface");
    assert_ok(rig.device->DestroyVmeSurfaceG7_5(vme));
    assert_ok(rig.device->DestroySampler8x8Surface(scaled));
    assert_true(!vme && !scaled);
    assert_ok(rig.device->DestroySurface(frame));
}

static void shared_and_stateless_buffers_have_addresses(void **)
{
    Rig rig;
    CmBufferSVM *shared = nullptr;
    void *memory = nullptr, *reported = nullptr;
    assert_ok(rig.device->CreateBufferSVM(100, memory, CM_SVM_ACCESS_FLAG_DEFAULT, shared));
    assert_ok(shared->GetAddress(reported));
    assert_ptr_equal(reported, memory);
    rig.run(rig.kernel("fill", shared, 7, 1), rig.space(1, 1));
    assert_int_equal(static_cast<UINT *>(memory)[3], 7);
    assert_ok(rig.device->DestroyBufferSVM(shared));

    CmBufferStateless *stateless = nullptr;
    uint64_t address = 0;
    CmKernel *kernel = rig.kernel("idle_pointer");
    assert_ok(rig.device->CreateBufferStateless(100, CM_BUFFER_STATELESS_CREATE_OPTION_GFX_MEM, nullptr,
                                                stateless));
    assert_ok(stateless->GetGfxAddress(address));
    assert_ok(stateless->GetSysAddress(reported));
    assert_null(reported);
    address += 99;
    assert_ok(kernel->SetKernelArgPointer(0, sizeof address, &address));
    assert_ok(rig.device->DestroyBufferStateless(stateless));
    assert_int_not_equal(kernel->SetKernelArgPointer(0, sizeof address, &address), CM_SUCCESS);
}

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_format_has_its_planes_and_passes_through_a_kernel),
        cmocka_unit_test(frames_whose_height_is_no_multiple_of_32_keep_their_last_chroma_rows),
        cmocka_unit_test(every_listed_format_can_be_created),
        cmocka_unit_test(sizes_outside_the_limits_are_refused),
        cmocka_unit_test(nv12_of_odd_height_rounds_its_chroma_rows_up),
        cmocka_unit_test(each_table_holds_what_it_reports_and_no_more),
        cmocka_unit_test(a_full_table_waits_for_the_task_that_holds_a_destroyed_surface),
        cmocka_unit_test(a_kept_surface_is_reused_only_for_a_request_that_is_nearly_as_large),
        cmocka_unit_test(user_memory_is_checked_and_used_in_place),
        cmocka_unit_test(a_user_surface_has_its_chroma_at_pitch_times_height),
        cmocka_unit_test(a_buffers_alias_shows_kernels_a_part_of_it),
        cmocka_unit_test(a_surfaces_state_limits_what_kernels_reach),
        cmocka_unit_test(an_index_for_a_media_unit_is_destroyed_only_as_what_it_is),
        cmocka_unit_test(shared_and_stateless_buffers_have_addresses),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
