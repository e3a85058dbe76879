/* Kernels: their arguments, bindings and samplers. */
#include "rig.h"

static void a_wrong_argument_is_refused_and_changes_nothing(void **)
{
    Rig rig;
    CmBuffer *out = rig.buffer(Dwords(4));
    CmKernel *kernel = rig.kernel("fill", out, 7, 1);
    UINT64 wide = 9;
    SurfaceIndex unused(200);
    assert_status(kernel->SetKernelArg(3, 4, &wide), CM_INVALID_ARG_INDEX);
    assert_status(kernel->SetKernelArg(1, 4, nullptr), CM_INVALID_ARG_VALUE);
    for (size_t size : {0, 2, 8})
        assert_status(kernel->SetKernelArg(1, size, &wide), CM_INVALID_ARG_SIZE);
    assert_status(kernel->SetKernelArg(0, 4, index_of(out)), CM_INVALID_ARG_SIZE);
    assert_status(kernel->SetKernelArg(0, sizeof unused, &unused), CM_INVALID_ARG_VALUE);
    rig.run(kernel, rig.space(1, 1));
    assert_true(read_dwords(out, 4) == Dwords(4, 7));
}

static void unset_arguments_are_found_at_enqueue(void **)
{
    Rig rig;
    CmKernel *kernel = rig.kernel("fill");
    CmTask *task = rig.task({kernel});
    CmEvent *event = nullptr;
    assert_status(rig.queue->Enqueue(task, event, rig.space(1, 1)), CM_NOT_SET_KERNEL_ARGUMENT);
    set_argument(kernel, 1, 7);
    assert_refused(rig.queue->Enqueue(task, event, rig.space(1, 1)), CM_KERNEL_ARG_SETTING_FAILED,
                   "argument 0");
}

static INT create_with_arguments(Rig &rig, UINT count, uint16_t size)
{
    cisa_kernel description = hollow_kernel();
    for (UINT i = 0; i < count; i++)
        description.inputs[i] = {CISA_INPUT_VALUE, static_cast<uint16_t>(32 + i * size), size};
    Bytes code = program_of(description);
    CmProgram *program = nullptr;
    CmKernel *kernel = nullptr;
    INT status = rig.device->LoadProgram(code.data(), code.size(), program, "nojitter");
    return status ? status : rig.device->CreateKernel(program, "k", kernel);
}

static void a_kernel_has_at_most_255_arguments_in_2016_bytes(void **)
{
    Rig rig;
    assert_ok(create_with_arguments(rig, 255, 4));
    assert_refused(create_with_arguments(rig, 256, 4), CM_EXCEED_KERNEL_ARG_AMOUNT, "255");
    assert_ok(create_with_arguments(rig, 63, 32));
    assert_refused(create_with_arguments(rig, 64, 32), CM_EXCEED_KERNEL_ARG_SIZE_IN_BYTE, "2016");
}

static void code_and_names_can_be_as_large_as_reported(void **)
{
    Rig rig;
    const Bytes code(rig.cap(CAP_KERNEL_BINARY_SIZE) + 16);
    const std::string name(CM_MAX_KERNEL_NAME_SIZE_IN_BYTE - 1, 'n');
    assert_true(code.size() > 1 << 20);
    for (auto [size, status] :
         {std::pair{code.size() - 16, CM_SUCCESS}, {code.size(), CM_EXCEED_MAX_KERNEL_SIZE_IN_BYTE}}) {
        cisa_kernel description = hollow_kernel();
        description.name = name.c_str();
        description.binaries[0].bytes = code.data();
        description.binaries[0].size = size;
        CmKernel *kernel = nullptr;
        assert_status(rig.device->CreateKernel(rig.program(program_of(description)), name.c_str(), kernel),
                      status);
    }
}

static void a_kernel_can_have_as_many_surfaces_as_reported(void **)
{
    const UINT end_of_table = 240;
    for (const char *platform : {"bdw", "skl"}) {
        Rig rig(platform);
        CmBuffer *in = rig.buffer(Dwords(8, 5)), *last = nullptr;
        CmKernel *kernel =
            rig.kernel("bound", std::array<SurfaceIndex, 2>{0, *index_of(in)}, end_of_table - 1);
        UINT first = end_of_table - rig.cap(CAP_SURFACE_COUNT_PER_KERNEL);
        for (UINT binding = first + 1; binding < end_of_table; binding++)
            assert_ok(kernel->SetSurfaceBTI(index_of(last = rig.buffer(Dwords(8))), binding));
        rig.run(kernel, rig.space(1, 1));
        assert_true(read_dwords(last, 8) == Dwords(8, 5));

        CmEvent *event = nullptr;
        assert_ok(kernel->SetSurfaceBTI(index_of(last), first));
        assert_status(rig.queue->Enqueue(rig.task({kernel}), event, rig.space(1, 1)),
                      CM_EXCEED_SURFACE_AMOUNT);
    }
}

static void indexes_can_be_copied_null_or_in_an_array(void **)
{
    Rig rig;
    CmBuffer *in = rig.buffer(Dwords(8, 5)), *out = rig.buffer(Dwords(8));
    SurfaceIndex by_number = index_of(in)->get_data();
    for (auto [index, expected] :
         {std::pair{*index_of(in), 11U}, {0, 1}, {by_number, 11}, {CM_NULL_SURFACE, 1}}) {
        rig.run(rig.kernel("scale", index, out, 2, 1), rig.space(1, 1));
        assert_true(read_dwords(out, 8) == Dwords(8, expected));
    }
    CmKernel *kernel = rig.kernel("bound", std::array<SurfaceIndex, 2>{CM_NULL_SURFACE, *index_of(in)}, 30);
    assert_status(kernel->SetKernelArg(0, sizeof by_number, &by_number), CM_INVALID_ARG_SIZE);
    assert_ok(kernel->SetSurfaceBTI(index_of(out), 30));
    rig.run(kernel, rig.space(1, 1));
    assert_true(read_dwords(out, 8) == Dwords(8, 5));
}

static void an_argument_takes_the_kind_of_its_surface(void **)
{
    Rig rig;
    CmKernel *kernel = rig.kernel("blocks");
    CmSurface2DUP *user = nullptr;
    assert_ok(rig.device->CreateSurface2DUP(16, 4, CM_SURFACE_FORMAT_A8, rig.pages(), user));
    WORD kind = 99;
    assert_status(kernel->GetArgKind(3, kind), CM_INVALID_ARG_INDEX);
    assert_ok(kernel->GetArgKind(2, kind));
    assert_int_equal(kind, ARG_KIND_GENERAL);
    assert_ok(kernel->GetArgKind(0, kind));
    assert_int_equal(kind, ARG_KIND_SURFACE);
    for (auto [index, expected] : {std::pair{index_of(user), ARG_KIND_SURFACE_2D_UP},
                                   {index_of(rig.surface(16, 4, CM_SURFACE_FORMAT_A8)), ARG_KIND_SURFACE_2D},
                                   {index_of(rig.buffer({1})), ARG_KIND_SURFACE_1D}}) {
        set_argument(kernel, 0, index);
        assert_ok(kernel->GetArgKind(0, kind));
        assert_int_equal(kind, expected);
    }
    UINT spill = 1;
    assert_ok(kernel->QuerySpillSize(spill));
    assert_int_equal(spill, 0);
}

static void a_destroyed_surface_is_an_error_even_when_its_index_has_a_new_owner(void **)
{
    Rig rig;
    CmBuffer *buffer = rig.buffer(Dwords(4));
    SurfaceIndex old = *index_of(buffer);
    CmKernel *kernel = rig.kernel("fill", buffer, 7, 1);
    do {
        assert_ok(rig.device->DestroySurface(buffer));
        buffer = rig.buffer(Dwords(4));
    } while (index_of(buffer)->get_data() != old.get_data());
    CmEvent *event = nullptr;
    assert_refused(rig.queue->Enqueue(rig.task({kernel}), event, rig.space(1, 1)), CM_INVALID_HANDLE,
                   "destroyed");
    assert_status(kernel->SetKernelArg(0, sizeof old, &old), CM_INVALID_HANDLE);
}

static void a_clone_starts_alike_and_then_goes_its_own_way(void **)
{
    Rig rig;
    CmBuffer *first = rig.buffer(Dwords(4)), *second = rig.buffer(Dwords(4));
    CmKernel *original = rig.kernel("fill", first, 7, 1), *clone = nullptr;
    assert_ok(rig.device->CloneKernel(clone, original));
    set_argument(clone, 0, second);
    set_argument(original, 1, 8);
    rig.enqueue(rig.task({original, clone}), rig.space(1, 1));
    assert_true(read_dwords(first, 4) == Dwords(4, 8) && read_dwords(second, 4) == Dwords(4, 7));
}

/* The compiler puts static buffers at these indexes. */
static UINT static_binding(const std::string &platform, UINT slot)
{
    return (platform == "bdw" ? 243 : 1) + slot;
}

static void a_static_buffer_or_a_fixed_binding_is_replaced_when_set_again(void **)
{
    for (const char *platform : all_platforms) {
        Rig rig(platform);
        std::array<SurfaceIndex, 2> in = {0, *index_of(rig.buffer(Dwords(8, 5)))};
        CmBuffer *replaced = rig.buffer(Dwords(8)), *as_static = rig.buffer(Dwords(8)),
                 *as_fixed = rig.buffer(Dwords(8));
        CmKernel *kernel = rig.kernel("bound", in, static_binding(platform, 3));
        for (int i = 0; i < 1000; i++) {
            assert_ok(kernel->SetStaticBuffer(3, index_of(replaced)));
            assert_ok(kernel->SetSurfaceBTI(index_of(replaced), 8));
        }
        assert_ok(kernel->SetStaticBuffer(3, index_of(as_static)));
        assert_ok(kernel->SetSurfaceBTI(index_of(as_fixed), 8));
        rig.run(kernel, rig.space(1, 1));
        set_argument(kernel, 1, 8);
        rig.run(kernel, rig.space(1, 1));
        assert_true(read_dwords(as_static, 8) == Dwords(8, 5) && read_dwords(as_fixed, 8) == Dwords(8, 5));
        assert_true(read_dwords(replaced, 8) == Dwords(8));

        assert_status(kernel->SetStaticBuffer(4, index_of(replaced)), CM_INVALID_GLOBAL_BUFFER_INDEX);
        assert_status(kernel->SetStaticBuffer(0, nullptr), CM_INVALID_BUFFER_HANDLER);
        assert_status(kernel->SetStaticBuffer(0, index_of(rig.surface(4, 4, CM_SURFACE_FORMAT_A8))),
                      CM_INVALID_BUFFER_HANDLER);
        assert_status(kernel->SetSurfaceBTI(index_of(replaced), 255),
                      CM_KERNELPAYLOAD_SURFACE_INVALID_BTINDEX);
    }
}

static void what_a_kernel_prints_is_flushed_into_a_file(void **)
{
    /* As CM's printf leaves it: the bytes in use, then a header and 128 bytes of format, then a scalar. */
    Dwords printed(56);
    printed[0] = 4 * 56;
    printed[8] = 5;
    strcpy(reinterpret_cast<char *>(&printed[16]), "the answer is %u\n");
    printed[48] = 3;
    printed[49] = 4;
    printed[54] = 42;

    Rig rig;
    assert_ok(rig.device->InitPrintBuffer());
    std::array<SurfaceIndex, 2> in = {0, *index_of(rig.buffer(printed))};
    rig.enqueue(rig.task({rig.kernel("bound", in, static_binding("skl", 1))}), rig.space(7, 1));
    FILE *file = tmpfile();
    std::string path = "/proc/self/fd/" + std::to_string(fileno(file));
    for (const char *expected : {"the answer is 42\n", ""}) {
        assert_ok(rig.device->FlushPrintBufferIntoFile(path.c_str()));
        Bytes text = file_bytes(path);
        assert_string_equal(std::string(text.begin(), text.end()).c_str(), expected);
    }
    fclose(file);
    assert_status(rig.device->FlushPrintBufferIntoFile("/nonexistent/file"), CM_FILE_ERROR);
}

/* ---- Samplers ---- */

static SamplerIndex *make_sampler(Rig &rig, CM_TEXTURE_FILTER_TYPE filter, CM_TEXTURE_ADDRESS_TYPE address)
{
    CM_SAMPLER_STATE_EX state = {
        filter, filter, address, CM_TEXTURE_ADDRESS_CLAMP, CM_TEXTURE_ADDRESS_CLAMP, CM_PIXEL_OTHER, {},
        {},     {},     {}};
    state.BorderColorRedF = 99;
    CmSampler *sampler = nullptr;
    SamplerIndex *index = nullptr;
    assert_ok(rig.device->CreateSamplerEx(state, sampler));
    assert_ok(sampler->GetIndex(index));
    return index;
}

static float sample_red(Rig &rig, SurfaceIndex *image, SamplerIndex *sampler, std::array<float, 3> place,
                        SamplerIndex *fixed = nullptr)
{
    CmBuffer *out = rig.buffer(Dwords(4));
    CmKernel *kernel = rig.kernel("sample", image, sampler, out, place, fixed ? 5 : 0);
    if (fixed)
        assert_ok(kernel->SetSamplerBTI(fixed, 5));
    rig.run(kernel, rig.space(1, 1));
    float red = 0;
    assert_ok(out->ReadSurface(reinterpret_cast<BYTE *>(&red), nullptr, sizeof red));
    return red;
}

static void samplers_filter_and_address_as_their_state_says(void **)
{
    const struct {
        CM_TEXTURE_FILTER_TYPE filter;
        CM_TEXTURE_ADDRESS_TYPE address;
        float u, expected;
    } cases[] = {
        {CM_TEXTURE_FILTER_TYPE_POINT, CM_TEXTURE_ADDRESS_CLAMP, 0.3F, 20},
        {CM_TEXTURE_FILTER_TYPE_LINEAR, CM_TEXTURE_ADDRESS_CLAMP, 0.5F, 25},
        {CM_TEXTURE_FILTER_TYPE_POINT, CM_TEXTURE_ADDRESS_CLAMP, 1.3F, 40},
        {CM_TEXTURE_FILTER_TYPE_POINT, CM_TEXTURE_ADDRESS_WRAP, 1.3F, 20},
        {CM_TEXTURE_FILTER_TYPE_POINT, CM_TEXTURE_ADDRESS_MIRROR, 1.3F, 30},
        {CM_TEXTURE_FILTER_TYPE_POINT, CM_TEXTURE_ADDRESS_MIRRORONCE, -0.3F, 20},
        {CM_TEXTURE_FILTER_TYPE_POINT, CM_TEXTURE_ADDRESS_MIRRORONCE, 1.3F, 40},
        {CM_TEXTURE_FILTER_TYPE_POINT, CM_TEXTURE_ADDRESS_BORDER, 1.3F, 99},
    };
    std::vector<float> row = {10, 20, 30, 40};
    for (const char *platform : all_platforms) {
        Rig rig(platform);
        SurfaceIndex *image = nullptr;
        assert_ok(rig.device->CreateSamplerSurface2D(
            rig.surface(4, 1, CM_SURFACE_FORMAT_R32F, Bytes(bytes_of(row), bytes_of(row) + 16)), image));
        SamplerIndex *plain = make_sampler(rig, CM_TEXTURE_FILTER_TYPE_POINT, CM_TEXTURE_ADDRESS_CLAMP);
        for (const auto &test : cases)
            assert_float_equal(
                sample_red(rig, image, make_sampler(rig, test.filter, test.address), {test.u, 0.5F, 0}),
                test.expected, 0);
        assert_float_equal(
            sample_red(rig, image, plain, {1.3F, 0.5F, 0},
                       make_sampler(rig, CM_TEXTURE_FILTER_TYPE_POINT, CM_TEXTURE_ADDRESS_WRAP)),
            20, 0);
    }
}

static void user_and_3d_surfaces_can_be_sampled(void **)
{
    Rig rig;
    SamplerIndex *sampler = make_sampler(rig, CM_TEXTURE_FILTER_TYPE_POINT, CM_TEXTURE_ADDRESS_CLAMP);
    std::vector<float> cube = {0, 1, 2, 3, 4, 5, 6, 7};
    CmSurface3D *volume = nullptr;
    SurfaceIndex *image = nullptr;
    assert_ok(rig.device->CreateSurface3D(2, 2, 2, CM_SURFACE_FORMAT_R32F, volume));
    assert_ok(volume->WriteSurface(bytes_of(cube), nullptr));
    assert_ok(rig.device->CreateSamplerSurface3D(volume, image));
    assert_float_equal(sample_red(rig, image, sampler, {0.25F, 0.75F, 0.75F}), 6, 0);
    assert_ok(rig.device->DestroySamplerSurface(image));
    assert_null(image);

    BYTE *blue_green_red = rig.pages(8192);
    blue_green_red[2] = 255;
    CmSurface2DUP *user = nullptr;
    assert_ok(rig.device->CreateSurface2DUP(1, 1, CM_SURFACE_FORMAT_A8R8G8B8, blue_green_red, user));
    assert_ok(rig.device->CreateSamplerSurface2DUP(user, image));
    assert_float_equal(sample_red(rig, image, sampler, {0.5F, 0.5F, 0}), 1, 0);

    SurfaceIndex *not_sampled = index_of(user);
    assert_status(rig.device->DestroySamplerSurface(not_sampled), CM_INVALID_ARG_VALUE);
    assert_ok(rig.device->DestroySurface(user));
    assert_ok(rig.device->DestroySamplerSurface(image));
}

static void a_device_has_512_samplers_of_sound_state(void **)
{
    Rig rig;
    const CM_SAMPLER_STATE state = {CM_TEXTURE_FILTER_TYPE_LINEAR, CM_TEXTURE_FILTER_TYPE_LINEAR,
                                    CM_TEXTURE_ADDRESS_CLAMP, CM_TEXTURE_ADDRESS_CLAMP,
                                    CM_TEXTURE_ADDRESS_CLAMP};
    CM_SAMPLER_STATE cubic = state, unset = state;
    cubic.magFilterType = CM_TEXTURE_FILTER_TYPE_FLATCUBIC;
    unset.addressU = CM_TEXTURE_ADDRESS_TYPE();
    CmSampler *sampler = nullptr;
    assert_status(rig.device->CreateSampler(cubic, sampler), CM_INVALID_ARG_VALUE);
    assert_status(rig.device->CreateSampler(unset, sampler), CM_INVALID_ARG_VALUE);
    for (int i = 0; i < 512; i++)
        assert_ok(rig.device->CreateSampler(state, sampler));
    assert_status(rig.device->CreateSampler(state, sampler), CM_EXCEED_SAMPLER_AMOUNT);
    SamplerIndex *index = nullptr;
    assert_ok(sampler->GetIndex(index));
    assert_ok(rig.kernel("spin")->SetSamplerBTI(index, 15));
    assert_status(rig.kernel("spin")->SetSamplerBTI(index, 16), CM_KERNELPAYLOAD_SAMPLER_INVALID_BTINDEX);
    assert_ok(rig.device->DestroySampler(sampler));
    assert_ok(rig.device->CreateSampler(state, sampler));
}

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_argument_is_refused_and_changes_nothing),
        cmocka_unit_test(unset_arguments_are_found_at_enqueue),
        cmocka_unit_test(a_kernel_has_at_most_255_arguments_in_2016_bytes),
        cmocka_unit_test(code_and_names_can_be_as_large_as_reported),
        cmocka_unit_test(a_kernel_can_have_as_many_surfaces_as_reported),
        cmocka_unit_test(indexes_can_be_copied_null_or_in_an_array),
        cmocka_unit_test(an_argument_takes_the_kind_of_its_surface),
        cmocka_unit_test(a_destroyed_surface_is_an_error_even_when_its_index_has_a_new_owner),
        cmocka_unit_test(a_clone_starts_alike_and_then_goes_its_own_way),
        cmocka_unit_test(a_static_buffer_or_a_fixed_binding_is_replaced_when_set_again),
        cmocka_unit_test(what_a_kernel_prints_is_flushed_into_a_file),
        cmocka_unit_test(samplers_filter_and_address_as_their_state_says),
        cmocka_unit_test(user_and_3d_surfaces_can_be_sampled),
        cmocka_unit_test(a_device_has_512_samplers_of_sound_state),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
