/* A program written for Intel's libigfxcmrt. Its argument is the folder of the test kernels. */
#include "client.h"

#include <vector>

#if defined(EXPECT_INTELS_HEADER) && !defined(__CM_RT_H__)
#error "this is not the header of Intel's libigfxcmrt"
#endif

static void fill_with_a_clone(CmDevice *device, CmQueue *queue, const char *folder)
{
    constexpr UINT width = 16, height = 8, value = 0xC0FFEE;
    std::vector<UINT> out(4 * width * height);
    CmBuffer *buffer = nullptr;
    CALL(device->CreateBuffer(4 * static_cast<UINT>(out.size()), buffer));
    CALL(buffer->InitSurface(0, nullptr));

    CmKernel *original = load_kernel(device, folder, _NAME(fill)), *kernel = nullptr;
    CALL(device->CloneKernel(kernel, original));
    CmThreadSpace *space = nullptr;
    CALL(device->CreateThreadSpace(width, height, space));
    CALL(space->SelectMediaWalkingPattern(CM_WALK_WAVEFRONT26));
    CALL(kernel->AssociateThreadSpace(space));
    set_surface(kernel, 0, buffer);
    set_value(kernel, 1, value);
    set_value(kernel, 2, width);

    CmTask *task = nullptr;
    CmEvent *event = nullptr;
    CALL(device->CreateTask(task));
    CALL(task->AddKernel(kernel));
    CALL(queue->Enqueue(task, event));
    CALL(event->WaitForTaskFinished());
    CALL(buffer->ReadSurface(reinterpret_cast<BYTE *>(out.data()), event));
    for (UINT dword : out)
        CHECK(dword == value);

    UINT64 ns = 0;
    CALL(event->GetExecutionTime(ns));
    CHECK(ns > 0);
    CALL(queue->DestroyEvent(event));
    CALL(device->DestroyTask(task));
    CALL(device->DestroySurface(buffer));
}

static void run_groups(CmDevice *device, CmQueue *queue, const char *folder)
{
    constexpr UINT threads = 2 * 2, groups = 3;
    UINT out[threads * groups];
    CmBuffer *buffer = nullptr;
    CmThreadGroupSpace *space = nullptr;
    CmTask *task = nullptr;
    CmEvent *event = nullptr;
    CmKernel *kernel = load_kernel(device, folder, _NAME(rotate));
    CALL(device->CreateBuffer(sizeof out, buffer));
    set_surface(kernel, 0, buffer);
    CALL(device->CreateThreadGroupSpaceEx(2, 2, 1, groups, 1, 1, space));
    CALL(device->CreateTask(task));
    CALL(task->AddKernel(kernel));
    CALL(queue->EnqueueWithGroup(task, event, space));
    CALL(buffer->ReadSurface(reinterpret_cast<BYTE *>(out), event));
    for (UINT i = 0; i < threads * groups; i++)
        CHECK(out[i] == i / threads * 1000 + (i + 1) % threads);
}

static void copy_a_frame(CmDevice *device, CmQueue *queue)
{
    constexpr UINT width = 128, height = 64, size = width * height * 3 / 2;
    alignas(4096) static BYTE in[size], out[size];
    for (UINT i = 0; i < size; i++)
        in[i] = static_cast<BYTE>(i % 251);
    CmSurface2D *first = nullptr, *second = nullptr;
    CmEvent *none = CM_NO_EVENT, *event = nullptr;
    CALL(device->CreateSurface2D(width, height, CM_SURFACE_FORMAT_NV12, first));
    CALL(device->CreateSurface2D(width, height, CM_SURFACE_FORMAT_NV12, second));
    CALL(queue->EnqueueCopyCPUToGPUFullStride(first, in, width, height, CM_FASTCOPY_OPTION_BLOCKING, none));
    CALL(queue->EnqueueCopyGPUToGPU(second, first, CM_FASTCOPY_OPTION_NONBLOCKING, event));
    CALL(queue->EnqueueCopyGPUToCPU(second, out, event));
    CALL(event->WaitForTaskFinished());
    CHECK(memcmp(in, out, size) == 0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    CmDevice *device = nullptr;
    UINT version = 0;
    CALL(CreateCmDevice(device, version, nullptr));
    CHECK(version >= CM_7_2);

    CmQueue *queue = nullptr;
    CALL(device->CreateQueueEx(queue, CM_DEFAULT_QUEUE_CREATE_OPTION));
    fill_with_a_clone(device, queue, argv[1]);
    run_groups(device, queue, argv[1]);
    copy_a_frame(device, queue);

    CALL(DestroyCmDevice(device));
    std::cout << "done\n";
}
