/* A program that is built and linked for Intel's libigfxcmrt, and must do the same on the stand-in. Each
 * scenario uses one way in which arguments cross the library's boundary. It prints what it cannot check
 * itself.
 *
 *     client KERNEL_FOLDER SCENARIO */
#include "cxx/client.h"

#include <algorithm>
#include <fcntl.h>
#include <new>
#include <thread>
#include <typeinfo>
#include <unistd.h>
#include <va/va_drm.h>
#include <vector>

/* Intel's library exports these, and its header does not declare them. */
extern "C" {
int CMRT_LoadProgram(CmDevice *, void *, uint32_t, CmProgram *&, const char *);
int CMRT_DestroyProgram(CmDevice *, CmProgram *&);
int CMRT_CreateKernel(CmDevice *, CmProgram *, const char *, CmKernel *&, const char *);
int CMRT_CreateBuffer(CmDevice *, uint32_t, CmBuffer *&);
int CMRT_DestroyBuffer(CmDevice *, CmBuffer *&);
int CMRT_CreateSurface2D(CmDevice *, uint32_t, uint32_t, CM_SURFACE_FORMAT, CmSurface2D *&);
int CMRT_DestroySurface2D(CmDevice *, CmSurface2D *&);
int CMRT_CreateSurface3D(CmDevice *, uint32_t, uint32_t, uint32_t, CM_SURFACE_FORMAT, CmSurface3D *&);
int CMRT_DestroySurface3D(CmDevice *, CmSurface3D *&);
int CMRT_CreateQueue(CmDevice *, CmQueue *&);
int CMRT_CreateTask(CmDevice *, CmTask *&);
int CMRT_DestroyTask(CmDevice *, CmTask *&);
int CMRT_CreateThreadSpace(CmDevice *, uint32_t, uint32_t, CmThreadSpace *&);
int CMRT_DestroyThreadSpace(CmDevice *, CmThreadSpace *&);
int CMRT_DestroyEvent(CmQueue *, CmEvent *&);
}

#define DESTROY(call, object) CHECK(call(object) == CM_SUCCESS && !(object))

using Dwords = std::vector<UINT>;

static const char *folder;
static CmDevice *device;
static CmQueue *queue;

static BYTE *bytes_of(Dwords &dwords)
{
    return reinterpret_cast<BYTE *>(dwords.data());
}

static Dwords ramp(size_t count)
{
    Dwords dwords(count);
    for (size_t i = 0; i < count; i++)
        dwords[i] = static_cast<UINT>(i + 1) * 2654435761U;
    return dwords;
}

static CmBuffer *make_buffer(Dwords contents)
{
    CmBuffer *buffer = nullptr;
    CALL(device->CreateBuffer(4 * static_cast<UINT>(contents.size()), buffer));
    CALL(buffer->WriteSurface(bytes_of(contents), nullptr));
    return buffer;
}

template <class Surface> static bool holds(Surface *surface, const Dwords &expected, CmEvent *event = nullptr)
{
    Dwords found(expected.size());
    CALL(surface->ReadSurface(bytes_of(found), event));
    return found == expected;
}

template <class Surface> static SurfaceIndex *index_of(Surface *surface)
{
    SurfaceIndex *index = nullptr;
    CALL(surface->GetIndex(index));
    return index;
}

static CmThreadSpace *make_space(UINT width, UINT height)
{
    CmThreadSpace *space = nullptr;
    CALL(device->CreateThreadSpace(width, height, space));
    return space;
}

static CmTask *task_of(CmKernel *kernel)
{
    CmTask *task = nullptr;
    CALL(device->CreateTask(task));
    CALL(task->AddKernel(kernel));
    return task;
}

static void finish(CmEvent *&event)
{
    CALL(event->WaitForTaskFinished(60000));
    DESTROY(queue->DestroyEvent, event);
}

static void run(CmKernel *kernel, CmThreadSpace *space)
{
    CmEvent *event = nullptr;
    CALL(queue->Enqueue(task_of(kernel), event, space));
    finish(event);
}

/* Each of its threads adds 1 at its place. */
static CmKernel *counter(CmBuffer *out, UINT width, UINT height)
{
    CmKernel *kernel = load_kernel(device, folder, "count");
    set_surface(kernel, 0, out);
    const UINT values[] = {width, height, 1, 0};
    for (UINT i = 0; i < 4; i++)
        set_value(kernel, 1 + i, values[i]);
    return kernel;
}

/* ---- The scenarios ---- */

static void surfaces()
{
    const UINT width = 16, height = 8, stride = 4 * width + 64;
    Dwords picture = ramp(width * height), padded(stride / 4 * height);
    CmBuffer *buffer = make_buffer(picture);
    CHECK(holds(buffer, picture));
    CALL(buffer->InitSurface(7, nullptr));
    CHECK(holds(buffer, Dwords(picture.size(), 7)));
    DESTROY(device->DestroySurface, buffer);

    CmSurface2D *image = nullptr;
    CALL(device->CreateSurface2D(width, height, CM_SURFACE_FORMAT_A8R8G8B8, image));
    CALL(image->WriteSurface(bytes_of(picture), nullptr));
    CALL(image->ReadSurfaceStride(bytes_of(padded), nullptr, stride));
    CHECK(padded[stride / 4] == picture[width]);
    CALL(image->InitSurface(7, nullptr));
    CHECK(holds(image, Dwords(picture.size(), 7)));
    CALL(image->WriteSurfaceStride(bytes_of(padded), nullptr, stride));
    CHECK(holds(image, picture));

    alignas(4096) static UINT page[4096];
    UINT pitch = 0, size = 0;
    CmSurface2DUP *user_image = nullptr;
    CALL(device->GetSurface2DInfo(width, height, CM_SURFACE_FORMAT_A8R8G8B8, pitch, size));
    CHECK(size <= sizeof page);
    CALL(device->CreateSurface2DUP(width, height, CM_SURFACE_FORMAT_A8R8G8B8, page, user_image));
    CmKernel *kernel = load_kernel(device, folder, "blocks");
    set_surface(kernel, 0, image);
    set_surface(kernel, 1, user_image);
    set_value(kernel, 2, 0);
    run(kernel, make_space(width / 4, height / 4));
    for (UINT y = 0; y < height; y++)
        CHECK(!memcmp(page + y * pitch / 4, &picture[y * width], 4 * width));
    DESTROY(device->DestroySurface2DUP, user_image);
    DESTROY(device->DestroySurface, image);

    CmSurface3D *volume = nullptr;
    CALL(device->CreateSurface3D(width, height / 2, 2, CM_SURFACE_FORMAT_A8R8G8B8, volume));
    CALL(volume->WriteSurface(bytes_of(picture), nullptr));
    CHECK(holds(volume, picture));
    DESTROY(device->DestroySurface, volume);

    CHECK(device->CreateSurface2D(0, 1, CM_SURFACE_FORMAT_A8, image) == CM_INVALID_WIDTH && !image);
}

static void indexes()
{
    CmBuffer *in = make_buffer(Dwords(8, 5)), *out = make_buffer(Dwords(8));
    SurfaceIndex *given = index_of(in);
    UINT number = given->get_data();
    CHECK(number != index_of(out)->get_data() && given == index_of(in));

    /* A constructor leaves the last bytes of an index as they were. Here they repeat its number. */
    alignas(SurfaceIndex) UINT used_memory[4] = {number, number, number, number};
    SurfaceIndex copy = *given, *by_number = new (used_memory) SurfaceIndex(number);
    memcpy(&used_memory[3], &number, sizeof number);
    CmKernel *kernel = load_kernel(device, folder, "scale");
    set_surface(kernel, 1, out);
    set_value(kernel, 2, 2);
    UINT addend = 0;
    for (SurfaceIndex *index : {given, &copy, by_number}) {
        CALL(kernel->SetKernelArg(0, sizeof *index, index));
        set_value(kernel, 3, ++addend);
        run(kernel, make_space(1, 1));
        CHECK(holds(out, Dwords(8, 10 + addend)));
    }

    SurfaceIndex array[] = {*index_of(make_buffer(Dwords(8))), *given};
    kernel = load_kernel(device, folder, "bound");
    CALL(kernel->SetKernelArg(0, sizeof array, array));
    set_value(kernel, 1, 30);
    CHECK(kernel->SetSurfaceBTI(nullptr, 30) == CM_NULL_POINTER);
    CALL(kernel->SetSurfaceBTI(index_of(out), 30));
    run(kernel, make_space(1, 1));
    CHECK(holds(out, Dwords(8, 5)));

    SurfaceIndex *alias = nullptr;
    CALL(device->CreateBufferAlias(in, alias));
    CHECK(alias->get_data() != number);
}

static void samplers()
{
    Dwords pixels = {0x000000, 0xFF0000, 0x000000, 0x000000};
    CmSurface2D *image = nullptr;
    SurfaceIndex *sampled = nullptr;
    CALL(device->CreateSurface2D(4, 1, CM_SURFACE_FORMAT_A8R8G8B8, image));
    CALL(image->WriteSurface(bytes_of(pixels), nullptr));
    CALL(device->CreateSamplerSurface2D(image, sampled));
    CHECK(sampled->get_data() != index_of(image)->get_data());

    const CM_SAMPLER_STATE state = {CM_TEXTURE_FILTER_TYPE_POINT, CM_TEXTURE_FILTER_TYPE_POINT,
                                    CM_TEXTURE_ADDRESS_WRAP, CM_TEXTURE_ADDRESS_CLAMP,
                                    CM_TEXTURE_ADDRESS_CLAMP};
    CmSampler *sampler = nullptr;
    SamplerIndex *index = nullptr;
    CALL(device->CreateSampler(state, sampler));
    CALL(sampler->GetIndex(index));
    SamplerIndex copy(*index);
    CHECK(copy.get_data() == index->get_data());

    const float second_pixel_wrapped[] = {1.3F, 0.5F, 0};
    CmBuffer *out = make_buffer(Dwords(4));
    CmKernel *kernel = load_kernel(device, folder, "sample");
    CHECK(kernel->SetSamplerBTI(nullptr, 5) == CM_NULL_POINTER);
    CALL(kernel->SetKernelArg(0, sizeof *sampled, sampled));
    CALL(kernel->SetKernelArg(1, sizeof copy, &copy));
    set_surface(kernel, 2, out);
    CALL(kernel->SetKernelArg(3, sizeof second_pixel_wrapped, second_pixel_wrapped));
    set_value(kernel, 4, 0);
    run(kernel, make_space(1, 1));
    const UINT one = 0x3F800000;
    CHECK(holds(out, {one, 0, 0, 0}));
    DESTROY(device->DestroySampler, sampler);
    CALL(device->DestroySamplerSurface(sampled));
}

static void media_units()
{
    CmSurface2D *pictures[4];
    for (CmSurface2D *&picture : pictures)
        CALL(device->CreateSurface2D(64, 32, CM_SURFACE_FORMAT_NV12, picture));
    CmSurface2D *const reference = pictures[1];
    SurfaceIndex *vme = nullptr, *scaled = nullptr;
    CM_VME_SURFACE_STATE_PARAM size = {32, 16};
    CALL(device->CreateVmeSurfaceG7_5(pictures[0], &pictures[1], &pictures[3], 2, 1, vme));
    CALL(device->SetVmeSurfaceStateParam(vme, &size));
    CHECK(vme->get_data() != index_of(pictures[0])->get_data() && pictures[1] == reference);
    DESTROY(device->DestroyVmeSurfaceG7_5, vme);
    CALL(device->CreateHevcVmeSurfaceG10(pictures[0], &pictures[1], nullptr, 1, 0, vme));
    DESTROY(device->DestroyHevcVmeSurfaceG10, vme);

    static CM_AVS_NONPIPLINED_STATE filters;
    CM_AVS_STATE_MSG state = {};
    state.AvsState = &filters;
    CM_SAMPLER_8X8_DESCR description = {CM_SAMPLER8X8_AVS, {&state}};
    CmSampler8x8 *sampler = nullptr;
    SamplerIndex *index = nullptr;
    CALL(device->CreateSampler8x8(description, sampler));
    CALL(sampler->GetIndex(index));
    CHECK(SamplerIndex(*index).get_data() == index->get_data());
    DESTROY(device->DestroySampler8x8, sampler);
    CALL(device->CreateSampler8x8Surface(pictures[0], scaled, CM_AVS_SURFACE));
    CHECK(scaled->get_data() != index_of(pictures[0])->get_data());
    CALL(device->DestroySampler8x8Surface(scaled));
}

static void addresses()
{
    CmBufferSVM *shared = nullptr;
    void *memory = nullptr, *reported = nullptr;
    CALL(device->CreateBufferSVM(4096, memory, CM_SVM_ACCESS_FLAG_DEFAULT, shared));
    CALL(shared->GetAddress(reported));
    CHECK(memory && reported == memory);
    CmKernel *kernel = load_kernel(device, folder, "fill");
    set_surface(kernel, 0, shared);
    set_value(kernel, 1, 9);
    set_value(kernel, 2, 1);
    run(kernel, make_space(1, 1));
    CHECK(static_cast<UINT *>(memory)[3] == 9);
    DESTROY(device->DestroyBufferSVM, shared);

    CmBufferStateless *stateless = nullptr;
    Dwords contents = ramp(16);
    uint64_t address = 0;
    CALL(device->CreateBufferStateless(64, CM_BUFFER_STATELESS_CREATE_OPTION_GFX_MEM, nullptr, stateless));
    CALL(stateless->GetGfxAddress(address));
    CALL(stateless->WriteSurface(bytes_of(contents), nullptr));
    CHECK(holds(stateless, contents));
    DESTROY(device->DestroyBufferStateless, stateless);
}

static void spaces()
{
    CmBuffer *out = make_buffer(Dwords(12));
    CmKernel *kernel = counter(out, 4, 3);
    CmThreadSpace *space = make_space(4, 3), *same = space;
    CALL(space->SelectThreadDependencyVectors({2, {-1, 0}, {0, -1}}));
    CALL(kernel->AssociateThreadSpace(space));
    run(kernel, nullptr);
    CHECK(holds(out, Dwords(12, 1)));
    CALL(kernel->DeAssociateThreadSpace(space));
    CHECK(space == same);
    DESTROY(device->DestroyThreadSpace, space);

    /* The threads are placed in reverse. Intel's library crashes on that unless the space has a pattern. */
    kernel = load_kernel(device, folder, "count");
    space = make_space(2, 1);
    CALL(space->SelectThreadDependencyPattern(CM_HORIZONTAL_WAVE));
    CALL(kernel->SetThreadCount(2));
    set_surface(kernel, 0, out = make_buffer(Dwords(2)));
    for (UINT argument : {1, 2, 3})
        set_value(kernel, argument, 2);
    for (UINT thread : {0, 1}) {
        CALL(kernel->SetThreadArg(thread, 4, sizeof thread, &thread));
        CALL(space->AssociateThread(1 - thread, 0, kernel, thread));
    }
    run(kernel, space);
    CHECK(holds(out, {3, 2}));

    CmThreadGroupSpace *groups = nullptr;
    CmEvent *event = nullptr;
    kernel = load_kernel(device, folder, "rotate");
    set_surface(kernel, 0, out = make_buffer(Dwords(8)));
    CALL(device->CreateThreadGroupSpace(2, 2, 2, 1, groups));
    CALL(kernel->AssociateThreadGroupSpace(groups));
    CALL(queue->EnqueueWithGroup(task_of(kernel), event));
    CHECK(holds(out, {1, 2, 3, 0, 1001, 1002, 1003, 1000}, event));
    DESTROY(device->DestroyThreadGroupSpace, groups);
}

static void events()
{
    CmQueue *again = nullptr;
    CALL(device->CreateQueue(again));
    CHECK(again == queue && typeid(*device) != typeid(*queue));

    CmBuffer *out = make_buffer(Dwords(2));
    CmKernel *kernel = counter(out, 2, 1);
    CmTask *task = task_of(kernel);
    CmThreadSpace *space = make_space(2, 1);
    CmEvent *event = CM_NO_EVENT;
    CALL(queue->Enqueue(task, event, space));
    CHECK(!event);
    /* What else the pointer holds is overwritten, and never followed. */
    event = reinterpret_cast<CmEvent *>(8);
    CALL(queue->Enqueue(task, event, space));
    CHECK(holds(out, {2, 2}, event));

    CM_STATUS status = CM_STATUS_QUEUED;
    UINT64 ns = 0;
    CALL(event->WaitForTaskFinished());
    CALL(event->GetStatus(status));
    CALL(event->GetExecutionTime(ns));
    CHECK(status == CM_STATUS_FINISHED && ns > 0);
    DESTROY(queue->DestroyEvent, event);
    CALL(task->Reset());
    CHECK(queue->Enqueue(task, event, space) == CM_FAILURE && !event);
    DESTROY(device->DestroyTask, task);
    DESTROY(device->DestroyKernel, kernel);
}

static void default_timeout()
{
    CmEvent *event = nullptr;
    CALL(queue->Enqueue(task_of(counter(make_buffer({0}), 1, 1)), event, make_space(1, 1)));
    CALL(event->WaitForTaskFinished());
}

/* Its task takes longer than the default timeout, so it fails on Intel's library. */
static void slow_task()
{
    alignas(4096) static UINT flag[1024];
    CmBufferUP *shared = nullptr;
    CmEvent *event = nullptr;
    CALL(device->CreateBufferUP(sizeof flag, flag, shared));
    CmKernel *kernel = load_kernel(device, folder, "await");
    set_surface(kernel, 0, shared);
    CALL(queue->Enqueue(task_of(kernel), event, make_space(1, 1)));
    CHECK(event->WaitForTaskFinished(10) == CM_EXCEED_MAX_TIMEOUT);
    std::thread releaser([] {
        usleep(1000 * (CM_MAX_TIMEOUT_MS + 200));
        __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    });
    CALL(event->WaitForTaskFinished());
    releaser.join();
}

static void threads()
{
    auto work = [](CmKernel *kernel, CmBuffer *out) {
        for (UINT i = 1; i <= 50; i++) {
            CmThreadSpace *space = make_space(1, 1);
            run(kernel, space);
            CHECK(holds(out, {i}));
            DESTROY(device->DestroyThreadSpace, space);
        }
    };
    CmBuffer *outs[] = {make_buffer({0}), make_buffer({0})};
    CmKernel *kernels[] = {counter(outs[0], 1, 1), counter(outs[1], 1, 1)};
    std::thread other(work, kernels[0], outs[0]);
    work(kernels[1], outs[1]);
    other.join();
}

static void functions()
{
    static char code[1 << 16];
    FILE *file = fopen((std::string(folder) + "/fill.isa").c_str(), "rb");
    CHECK(file);
    auto size = static_cast<UINT>(fread(code, 1, sizeof code, file));
    fclose(file);

    CmProgram *program = nullptr;
    CmKernel *kernel = nullptr;
    CmBuffer *buffer = nullptr;
    CmSurface2D *image = nullptr;
    CmSurface3D *volume = nullptr;
    CmThreadSpace *space = nullptr;
    CmTask *task = nullptr;
    CmEvent *event = nullptr;
    CHECK(CMRT_CreateTask(nullptr, task) == CM_NULL_POINTER);
    CHECK(CMRT_LoadProgram(device, code, size, program, std::string(512, '0').c_str()) ==
          CM_INVALID_ARG_VALUE);
    CHECK(CMRT_CreateKernel(device, nullptr, "fill", kernel, nullptr) == CM_INVALID_ARG_VALUE);
    CALL(CMRT_LoadProgram(device, code, size, program, "nojitter"));
    CALL(CMRT_CreateKernel(device, program, "fill", kernel, nullptr));
    CALL(CMRT_CreateBuffer(device, 96, buffer));
    CALL(CMRT_CreateSurface2D(device, 8, 2, CM_SURFACE_FORMAT_A8R8G8B8, image));
    CALL(CMRT_CreateSurface3D(device, 8, 2, 3, CM_SURFACE_FORMAT_A8R8G8B8, volume));
    CALL(CMRT_CreateThreadSpace(device, 3, 2, space));
    CALL(CMRT_CreateTask(device, task));
    CALL(CMRT_CreateQueue(device, queue));
    set_surface(kernel, 0, buffer);
    set_value(kernel, 1, 9);
    set_value(kernel, 2, 3);
    CALL(task->AddKernel(kernel));
    CALL(CMRT_Enqueue(queue, task, &event, space));
    CALL(image->InitSurface(8, nullptr));
    CALL(volume->InitSurface(7, nullptr));
    CHECK(holds(buffer, Dwords(24, 9), event) && holds(image, Dwords(16, 8)) && holds(volume, Dwords(48, 7)));
    CALL(CMRT_DestroyEvent(queue, event));
    CALL(CMRT_DestroyTask(device, task));
    CALL(CMRT_DestroyThreadSpace(device, space));
    CALL(CMRT_DestroyBuffer(device, buffer));
    CALL(CMRT_DestroySurface2D(device, image));
    CALL(CMRT_DestroySurface3D(device, volume));
    CALL(CMRT_DestroyProgram(device, program));
    CHECK(!event && !task && !space && !buffer && !image && !volume && !program);

    LARGE_INTEGER frequency, before, after;
    CALL(QueryPerformanceFrequency(&frequency));
    CALL(QueryPerformanceCounter(&before));
    usleep(20000);
    CALL(QueryPerformanceCounter(&after));
    CHECK(after.QuadPart - before.QuadPart >= frequency.QuadPart / 100);
    puts(GetCmErrorString(CM_INVALID_WIDTH));

    /* In static memory, its padding is zeros. */
    static const CM_AVS_STATE_MSG_EX defaults;
    for (size_t i = 0; i < sizeof defaults; i++)
        printf("%02x", reinterpret_cast<const BYTE *>(&defaults)[i]);
}

static void devices()
{
    UINT count = 0, version = 0, platform = 0;
    CALL(GetCmSupportedAdapters(count));
    CHECK(count == 1);
    for (AdapterInfoType name : {VendorId, DeviceId, MaxThread, EuNumber, TileNumber}) {
        UINT value = ~0U, size = 0;
        CALL(QueryCmAdapterInfo(0, name, &value, sizeof value, &size));
        printf("%#x in %u bytes\n", value, size);
    }

    CmDevice *second = nullptr;
    CmBuffer *left_over = nullptr;
    size_t room = sizeof platform;
    CALL(CreateCmDeviceFromAdapter(second, version, 0));
    CALL(second->CreateBuffer(4, left_over));
    CALL(second->GetCaps(CAP_GPU_PLATFORM, room, &platform));
    CHECK(second->GetCaps(static_cast<CM_DEVICE_CAP_NAME>(31), room, &platform) == CM_FAILURE);
    DESTROY(DestroyCmDevice, second);
    CHECK(DestroyCmDevice(second) == CM_FAILURE);
    CHECK(holds(make_buffer({4}), {4}));
    printf("version %u, platform %u\n", version, platform);
}

/* It needs a render node. */
static void va_surfaces()
{
    const UINT width = 128, height = 64;
    int fd = open("/dev/dri/renderD128", O_RDWR | O_CLOEXEC), major, minor;
    VADisplay display = vaGetDisplayDRM(fd), *known = nullptr;
    VASurfaceID ids[2], id = VA_INVALID_SURFACE;
    CHECK(!vaInitialize(display, &major, &minor));
    CHECK(!vaCreateSurfaces(display, VA_RT_FORMAT_YUV420, width, height, ids, 2, nullptr, 0));

    CmDevice *shared = nullptr;
    UINT version = 0;
    CALL(CreateCmDeviceEx(shared, version, display, CM_DEVICE_CREATE_OPTION_SCRATCH_SPACE_DISABLE));
    CALL(shared->GetVaDpy(known));
    CHECK(*known == display);

    CmSurface2D *frames[2] = {}, *second_again = nullptr;
    Dwords picture = ramp(width * height * 3 / 2 / 4);
    CALL(shared->CreateSurface2D(ids, 2, frames));
    CALL(shared->CreateSurface2D(ids[1], second_again));
    CALL(frames[0]->InitSurface(0, nullptr));
    CALL(frames[1]->WriteSurface(bytes_of(picture), nullptr));
    CALL(second_again->GetVaSurfaceID(id));
    CHECK(id == ids[1] && holds(second_again, picture) && holds(frames[0], Dwords(picture.size())));
    DESTROY(shared->DestroySurface, frames[0]);
    DESTROY(DestroyCmDevice, shared);
    vaTerminate(display);
}

int main(int argc, char **argv)
{
#define SCENARIO(name) std::pair(#name, &name)
    static const std::pair<const char *, void (*)()> scenarios[] = {
        SCENARIO(surfaces),        SCENARIO(indexes),   SCENARIO(samplers),  SCENARIO(media_units),
        SCENARIO(addresses),       SCENARIO(spaces),    SCENARIO(events),    SCENARIO(threads),
        SCENARIO(default_timeout), SCENARIO(slow_task), SCENARIO(functions), SCENARIO(devices),
        SCENARIO(va_surfaces),
    };
    CHECK(argc == 3);
    folder = argv[1];
    const auto *chosen = std::find_if(std::begin(scenarios), std::end(scenarios),
                                      [&](const auto &scenario) { return !strcmp(scenario.first, argv[2]); });
    CHECK(chosen != std::end(scenarios));

    UINT version = 0;
    CALL(CreateCmDevice(device, version));
    CALL(device->CreateQueue(queue));
    chosen->second();
    DESTROY(DestroyCmDevice, device);
}
