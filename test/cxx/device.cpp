/* Devices, their capabilities, programs, and the lifetimes of objects. */
#include "rig.h"

#include <thread>

static void every_form_of_creation_opens_a_device(void **)
{
    setenv("CM_DEVICE", "virtual", 1);
    std::array<CmDevice *, 6> devices = {};
    CmDriverContext context = {};
    UINT version = 0;
    assert_ok(CreateCmDevice(devices[0], version));
    assert_ok(CreateCmDevice(devices[1], version, NULL));
    assert_ok(CreateCmDevice(devices[2], version, 0, CM_DEVICE_CREATE_OPTION_FOR_VP9));
    assert_ok(CreateCmDevice(devices[3], version, &context, 0x2000));
    assert_ok(CreateCmDeviceEx(devices[4], version, nullptr, 0xFFFFFFFF));
    assert_ok(CreateCmDeviceFromAdapter(devices[5], version, 0));
    assert_int_equal(version, 702);
    for (CmDevice *&device : devices) {
        assert_ok(DestroyCmDevice(device));
        assert_null(device);
    }
    assert_status(DestroyCmDevice(devices[0]), CM_FAILURE);
}

static void options_set_the_tasks_in_flight(void **)
{
    for (auto [option, limit] : {std::pair{0, 4}, {0x10, 8}, {0x120, 24}, {0x330, 64}}) {
        Rig rig("skl", option);
        CmTask *task = rig.task({rig.kernel("spin", 1)});
        CmThreadSpace *space = rig.space(1, 1);
        std::vector events = {rig.hold()};
        while (events.size() < limit + 4U)
            events.push_back(rig.enqueue(task, space));
        int in_flight = 0;
        for (CmEvent *event : events) {
            CM_STATUS status = CM_STATUS_RESET;
            assert_ok(event->GetStatus(status));
            in_flight += status != CM_STATUS_QUEUED;
        }
        assert_int_equal(in_flight, limit);
    }
}

static void an_adapter_describes_its_device(void **)
{
    Rig rig("tgl");
    uint32_t count = 0, size = 0, threads = 0, eus = 0, version;
    uint32_t vendor = 0;
    char text[256];
    CmDevice *device = nullptr;
    assert_ok(GetCmSupportedAdapters(count));
    assert_status(CreateCmDeviceFromAdapter(device, version, count), CM_INVALID_ARG_VALUE);
    assert_ok(QueryCmAdapterInfo(count - 1, VendorId, &vendor, sizeof vendor, &size));
    assert_true(vendor == 0x8086 && size == 4);
    assert_ok(QueryCmAdapterInfo(0, Description, text, sizeof text, &size));
    assert_contains(text, "EUs");
    assert_ok(QueryCmAdapterInfo(0, MaxThread, &threads, sizeof threads, &size));
    assert_ok(QueryCmAdapterInfo(0, EuNumber, &eus, sizeof eus, &size));
    assert_contains(text, (" " + std::to_string(eus) + " EUs").c_str());
    assert_in_range(threads, 6 * eus, 7 * eus);
    assert_status(QueryCmAdapterInfo(0, Description, text, 4, &size), CM_INVALID_ARG_VALUE);
    assert_status(QueryCmAdapterInfo(0, Reserved, text, sizeof text, &size), CM_INVALID_ARG_VALUE);
}

static void capabilities_are_the_documented_limits(void **)
{
    for (auto [name, number] : {std::pair{"bdw", 4}, {"skl", 7}, {"glk", 16}, {"icl", 13}, {"tgl", 15}})
        assert_int_equal(Rig(name).cap(CAP_GPU_PLATFORM), number);
    Rig rig;
    for (auto [name, value] : {std::pair{CAP_BUFFER_COUNT, 256U},
                               {CAP_SURFACE2D_COUNT, 256},
                               {CAP_SURFACE2DUP_COUNT, 512},
                               {CAP_SURFACE3D_COUNT, 64},
                               {CAP_SAMPLER_COUNT, 512},
                               {CAP_SAMPLER_COUNT_PER_KERNEL, 16},
                               {CAP_KERNEL_COUNT_PER_TASK, 16},
                               {CAP_ARG_COUNT_PER_KERNEL, 255},
                               {CAP_ARG_SIZE_PER_KERNEL, 2016},
                               {CAP_USER_DEFINED_THREAD_COUNT_PER_TASK, 262144},
                               {CAP_USER_DEFINED_THREAD_COUNT_PER_THREAD_GROUP, 56},
                               {CAP_MAX_BUFFER_SIZE, CM_MAX_1D_SURF_WIDTH}})
        assert_int_equal(rig.cap(name), value);

    CM_PLATFORM_INFO platform = {};
    size_t size = 1000;
    assert_ok(rig.device->GetCaps(CAP_PLATFORM_INFO, size, &platform));
    assert_int_equal(size, sizeof platform);
    assert_int_equal(platform.numSubSlices * platform.numEUsPerSubSlice * platform.numHWThreadsPerEU,
                     rig.cap(CAP_HW_THREAD_COUNT));
    size = 3;
    assert_status(rig.device->GetCaps(CAP_BUFFER_COUNT, size, &platform), CM_FAILURE);
    assert_int_equal(size, 3);
    size = sizeof platform;
    assert_status(rig.device->GetCaps(static_cast<CM_DEVICE_CAP_NAME>(31), size, &platform), CM_FAILURE);
}

template <size_t count>
static void check_l3(const char *platform, const L3ConfigRegisterValues (&table)[count], size_t first = 1)
{
    Rig rig(platform);
    L3ConfigRegisterValues suggested = {}, set = {};
    size_t size = sizeof set;
    for (size_t i = first; i < count; i++) {
        assert_ok(rig.device->SetSuggestedL3Config(static_cast<L3_SUGGEST_CONFIG>(i)));
        assert_ok(rig.device->GetCaps(CAP_L3_CONFIG, size, &suggested));
        assert_int_equal(suggested.config_register0, table[i].config_register0);
        assert_int_equal(suggested.config_register1, table[i].config_register1);
        assert_int_equal(suggested.config_register3, table[i].config_register3);
        assert_ok(rig.device->SetSuggestedL3Config(CM_L3_PLANE_DEFAULT));
        assert_ok(rig.device->SetCaps(CAP_L3_CONFIG, sizeof table[i], &table[i]));
        assert_ok(rig.device->GetCaps(CAP_L3_CONFIG, size, &set));
        assert_memory_equal(&set, &suggested, sizeof set);
    }
    assert_status(rig.device->SetSuggestedL3Config(static_cast<L3_SUGGEST_CONFIG>(count)),
                  CM_INVALIDE_L3_CONFIGURATION);
}

static void l3_configurations_are_intels(void **)
{
    check_l3("bdw", BDW_L3_PLANE);
    check_l3("skl", SKL_L3_PLANE, 4); /* Intel's 1 to 3 are not validated configurations */
    check_l3("icl", ICLLP_L3_PLANES);
    check_l3("tgl", TGL_L3_PLANES);
}

static void the_thread_limit_can_be_lowered(void **)
{
    Rig rig;
    UINT few = 8, none = 0, too_many = rig.cap(CAP_HW_THREAD_COUNT) + 1;
    assert_status(rig.device->SetCaps(CAP_HW_THREAD_COUNT, 4, &none), CM_INVALID_HARDWARE_THREAD_NUMBER);
    assert_status(rig.device->SetCaps(CAP_HW_THREAD_COUNT, 4, &too_many), CM_INVALID_HARDWARE_THREAD_NUMBER);
    assert_status(rig.device->SetCaps(CAP_BUFFER_COUNT, 4, &few), CM_INVALID_CAP_NAME);
    assert_ok(rig.device->SetCaps(CAP_HW_THREAD_COUNT, 4, &few));

    CmBuffer *out = rig.buffer(Dwords(400));
    rig.run(rig.kernel("fill", out, 9, 100), rig.space(100, 1));
    assert_true(read_dwords(out, 400) == Dwords(400, 9));

    /* A barrier still needs all of its group to run at once. */
    CmEvent *event = nullptr;
    assert_ok(rig.queue->EnqueueWithGroup(rig.task({rig.kernel("rotate", out)}), event, rig.groups(20, 1)));
    Rig::finish(event);
    assert_int_equal(read_dwords(out, 20)[18], 19);
}

static void a_queue_is_shared_unless_its_options_differ(void **)
{
    Rig rig;
    CmQueue *again = nullptr, *other = nullptr;
    CM_QUEUE_CREATE_OPTION option = CM_DEFAULT_QUEUE_CREATE_OPTION;
    assert_ok(rig.device->CreateQueueEx(again, option));
    assert_ptr_equal(again, rig.queue);
    option.QueueType = CM_QUEUE_TYPE_COMPUTE;
    option.GPUContext = 255;
    assert_ok(rig.device->CreateQueueEx(other, option));
    assert_ok(rig.device->CreateQueueEx(again, option));
    assert_ptr_not_equal(other, rig.queue);
    assert_ptr_equal(again, other);
}

static void a_program_that_is_cut_short_anywhere_is_refused(void **)
{
    Rig rig;
    Bytes whole = test_program("fill"), text(200, 'x');
    CmProgram *program = nullptr;
    assert_status(rig.device->LoadProgram(nullptr, 100, program), CM_INVALID_COMMON_ISA);
    assert_status(rig.device->LoadProgram(text.data(), 200, program), CM_INVALID_COMMON_ISA);
    assert_status(rig.device->LoadProgram(whole.data(), 0, program), CM_INVALID_COMMON_ISA);
    for (UINT size = 1; size < whole.size(); size++) {
        Bytes cut(whole.begin(), whole.begin() + size);
        assert_status(rig.device->LoadProgram(cut.data(), size, program, "nojitter"), CM_INVALID_COMMON_ISA);
    }
    assert_null(program);
}

extern "C" const char *corpus_library(void); // support/corpus.h is C only

static void without_a_compiler_a_program_needs_code_for_the_platform(void **)
{
    Bytes library = file_bytes(corpus_library());
    auto found = cm_cxx::sized<cm_binary_info>();
    while (strcmp(found.targets, "gen9") != 0)
        assert_ok(cm_binary_find(library.data(), library.size(), found.offset + found.size, &found));
    const BYTE *code = &library[found.offset];

    setenv("CM_LIBIGC", "/nonexistent/libigc.so.1", 1);
    Rig skl("skl"), tgl("tgl");
    CmProgram *program = nullptr;
    assert_ok(skl.device->LoadProgram(code, found.size, program));
    assert_refused(tgl.device->LoadProgram(code, found.size, program, "nojitter"), CM_INVALID_GENX_BINARY,
                   "skl");
    assert_refused(tgl.device->LoadProgram(code, found.size, program), CM_JITDLL_LOAD_FAILURE, "skl");
    assert_contains(cm_last_error(), "correct or unset CM_LIBIGC");
    unsetenv("CM_LIBIGC");
}

static void a_kernel_keeps_its_program_and_its_space(void **)
{
    Rig rig;
    Bytes code = test_program("fill");
    CmProgram *program = rig.program(code);
    std::fill(code.begin(), code.end(), 0);
    UINT count = 0;
    CmKernel *kernel = nullptr;
    assert_ok(program->GetKernelCount(count));
    assert_int_equal(count, 1);
    assert_refused(rig.device->CreateKernel(program, "full", kernel), CM_FAILURE, "full");
    assert_status(rig.device->CreateKernel(program, "fill", kernel, std::string(512, 'o').c_str()),
                  CM_INVALID_ARG_VALUE);
    assert_ok(rig.device->CreateKernel(program, CM_KERNEL_FUNCTION(fill), &code, kernel,
                                       std::string(511, 'o').c_str()));

    CmThreadSpace *space = rig.space(2, 1);
    CmBuffer *out = rig.buffer(Dwords(8));
    assert_ok(kernel->AssociateThreadSpace(space));
    assert_ok(rig.device->DestroyProgram(program));
    assert_ok(rig.device->DestroyThreadSpace(space));
    assert_true(!program && !space);
    set_argument(kernel, 0, out);
    set_argument(kernel, 1, 7);
    set_argument(kernel, 2, 2);
    rig.run(kernel);
    assert_true(read_dwords(out, 8) == Dwords(8, 7));
}

#define CALLING(method) [](auto *owner, auto *&object) { return owner->method(object); }

/* Null is a failure, another device cannot destroy it, and a copy of the pointer is stale afterwards. */
template <class Object, class Owner, class Destroy>
static void check_destruction(Object *object, Owner *owner, Owner *stranger, Destroy destroy)
{
    Object *copy = object, *none = nullptr;
    assert_status(destroy(owner, none), CM_FAILURE);
    assert_refused(destroy(stranger, object), CM_INVALID_HANDLE, "another device");
    assert_ok(destroy(owner, object));
    assert_null(object);
    assert_refused(destroy(owner, copy), CM_INVALID_HANDLE, "destroyed");
}

static void only_live_objects_of_the_device_can_be_destroyed(void **)
{
    Rig rig, other;
    CmDevice *device = rig.device;
    CmEvent *event = rig.enqueue(rig.task({rig.kernel("spin", 1)}), rig.space(1, 1));
    check_destruction(event, rig.queue, other.queue, CALLING(DestroyEvent));
    check_destruction(rig.buffer({1}), device, other.device, CALLING(DestroySurface));
    check_destruction(rig.surface(8, 8, CM_SURFACE_FORMAT_A8), device, other.device, CALLING(DestroySurface));
    check_destruction(rig.program(test_program("spin")), device, other.device, CALLING(DestroyProgram));
    check_destruction(rig.kernel("spin"), device, other.device, CALLING(DestroyKernel));
    check_destruction(rig.task({}), device, other.device, CALLING(DestroyTask));
    check_destruction(rig.space(1, 1), device, other.device, CALLING(DestroyThreadSpace));
    check_destruction(rig.groups(1, 1), device, other.device, CALLING(DestroyThreadGroupSpace));
}

static void devices_share_nothing(void **)
{
    Rig rig, other;
    CmKernel *kernel = rig.kernel("fill"), *made = nullptr;
    CmBuffer *foreign = other.buffer({1});
    CmEvent *event = nullptr;
    SurfaceIndex *alias = nullptr;
    rig.buffer({2}); /* it has the same index */
    assert_status(kernel->SetKernelArg(0, sizeof(SurfaceIndex), index_of(foreign)), CM_INVALID_HANDLE);
    assert_status(kernel->SetStaticBuffer(0, index_of(foreign)), CM_INVALID_HANDLE);
    assert_status(kernel->SetSurfaceBTI(index_of(foreign), 20), CM_INVALID_HANDLE);
    assert_status(kernel->AssociateThreadSpace(other.space(1, 1)), CM_INVALID_HANDLE);
    assert_status(other.task({})->AddKernel(kernel), CM_INVALID_HANDLE);
    assert_status(other.queue->Enqueue(rig.task({kernel}), event), CM_INVALID_HANDLE);
    assert_status(other.device->CloneKernel(made, kernel), CM_INVALID_HANDLE);
    assert_status(other.device->CreateKernel(rig.program(test_program("fill")), "fill", made),
                  CM_INVALID_HANDLE);
    assert_status(rig.device->CreateBufferAlias(foreign, alias), CM_INVALID_HANDLE);
}

static void destroying_the_device_finishes_its_work(void **)
{
    Rig rig;
    UINT *memory = rig.pages<UINT>();
    CmBufferUP *out = nullptr;
    assert_ok(rig.device->CreateBufferUP(4, memory, out));
    CmTask *task = rig.task({rig.kernel("count", out, 1, 1, 1, 0)});
    CmEvent *event = rig.hold();
    for (int i = 0; i < 20; i++)
        event = rig.enqueue(task, rig.space(1, 1));
    std::thread releaser([&] { rig.release(); });
    assert_ok(DestroyCmDevice(rig.device));
    releaser.join();
    assert_int_equal(memory[0], 20);
    assert_status(event->WaitForTaskFinished(), CM_INVALID_HANDLE);
    assert_status(task->Reset(), CM_INVALID_HANDLE);
}

static void what_is_not_implemented_says_so(void **)
{
    Rig rig;
    CmVebox *vebox = nullptr;
    assert_refused(rig.device->CreateVebox(vebox), CM_NOT_IMPLEMENTED, "VEBOX");
}

static void *set_to_one(void *flag)
{
    *static_cast<int *>(flag) = 1;
    CM_THREAD_EXIT(nullptr);
    *static_cast<int *>(flag) = 2;
    return nullptr;
}

static void the_utilities_work(void **)
{
    assert_null(GetCmErrorString(CM_SUCCESS));
    assert_string_equal(GetCmErrorString(-26), "CM_EXCEED_MAX_TIMEOUT");
    assert_string_equal(GetCmErrorString(1), "Unknown Error");
    assert_string_equal(CM_TYPE_NAME(UINT), "unsigned int");
    assert_string_equal(_NAME(copy<8, 4>), "copy<8, 4>");

    int flags[2] = {};
    THREAD_HANDLE threads[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(CM_THREAD_CREATE(&threads[i], reinterpret_cast<void *>(set_to_one), &flags[i]), 0);
    assert_int_equal(CM_THREAD_JOIN(threads, 2), 0);
    assert_true(flags[0] == 1 && flags[1] == 1);

    SurfaceIndex index(5);
    index + 2;
    assert_int_equal(index.get_data(), 7);
    assert_int_equal(reinterpret_cast<const BYTE *>(&index)[8], 7);

    Rig rig;
    CM_DLL_FILE_VERSION version = {};
    uint32_t major = 0, minor = 0;
    assert_ok(rig.device->GetRTDllVersion(&version));
    assert_string_equal((std::to_string(version.wMANVERSION) + "." + std::to_string(version.wMANREVISION) +
                         "." + std::to_string(version.wSUBREVISION))
                            .c_str(),
                        cm_version());
    assert_ok(rig.device->GetVISAVersion(major, minor));
    cisa_kernel kernel = hollow_kernel();
    for (uint32_t newer : {0, 1}) {
        size_t size;
        CmProgram *program = nullptr;
        uint8_t *code = cisa_write(major, minor + newer, &kernel, 1, &size);
        assert_status(rig.device->LoadProgram(code, size, program),
                      newer ? CM_INVALID_COMMON_ISA : CM_SUCCESS);
        free(code);
    }
}

int main()
{
    const CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_creation_opens_a_device),
        cmocka_unit_test(options_set_the_tasks_in_flight),
        cmocka_unit_test(an_adapter_describes_its_device),
        cmocka_unit_test(capabilities_are_the_documented_limits),
        cmocka_unit_test(l3_configurations_are_intels),
        cmocka_unit_test(the_thread_limit_can_be_lowered),
        cmocka_unit_test(a_queue_is_shared_unless_its_options_differ),
        cmocka_unit_test(a_program_that_is_cut_short_anywhere_is_refused),
        cmocka_unit_test(without_a_compiler_a_program_needs_code_for_the_platform),
        cmocka_unit_test(a_kernel_keeps_its_program_and_its_space),
        cmocka_unit_test(only_live_objects_of_the_device_can_be_destroyed),
        cmocka_unit_test(devices_share_nothing),
        cmocka_unit_test(destroying_the_device_finishes_its_work),
        cmocka_unit_test(what_is_not_implemented_says_so),
        cmocka_unit_test(the_utilities_work),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
