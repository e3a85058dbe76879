/* A program written for Intel's libcmrt 1, in C++98. Its argument is the folder of the test kernels. */
#include "client.h"

#if defined(EXPECT_INTELS_HEADER) && !defined(_Cm_H_)
#error "this is not the header of Intel's libcmrt"
#endif

enum { THREADS = 128, DWORDS = 8 * THREADS, PAGE = 4096 };

static void scale_into_user_memory(CmDevice *device, CmQueue *queue, const char *folder)
{
    UINT in[DWORDS], *out = static_cast<UINT *>(CM_ALIGNED_MALLOC(sizeof in, PAGE));
    for (UINT i = 0; i < DWORDS; i++)
        in[i] = i * i;
    CmBuffer *source;
    CmBufferUP *result;
    CALL(device->CreateBuffer(sizeof in, source));
    CALL(device->CreateBufferUP(sizeof in, out, result));
    CALL(source->WriteSurface(reinterpret_cast<BYTE *>(in), NULL));

    CmKernel *kernel = load_kernel(device, folder, CM_KERNEL_FUNCTION(scale));
    CALL(kernel->SetThreadCount(THREADS));
    set_surface(kernel, 0, source);
    set_surface(kernel, 1, result);
    set_value(kernel, 2, 3);
    set_value(kernel, 3, 7);
    WORD kind;
    CALL(kernel->GetArgKind(0, kind));
    CHECK(kind == ARG_KIND_SURFACE_1D);

    CmThreadSpace *space;
    CmTask *task;
    CmEvent *event;
    CALL(device->CreateThreadSpace(THREADS, 1, space));
    CALL(space->SelectThreadDependencyPattern(CM_HORIZONTAL_DEPENDENCY));
    CALL(device->CreateTask(task));
    CALL(task->AddKernel(kernel));
    CALL(queue->Enqueue(task, event, space));
    CALL(event->WaitForTaskFinished());
    for (UINT i = 0; i < DWORDS; i++)
        CHECK(out[i] == in[i] * 3 + 7);

    CM_STATUS status;
    uint64_t ns;
    CALL(event->GetStatus(status));
    CALL(event->GetExecutionTime(ns));
    CHECK(status == CM_STATUS_FINISHED && ns > 0);

    CALL(queue->DestroyEvent(event));
    CALL(device->DestroyTask(task));
    CALL(device->DestroyThreadSpace(space));
    CALL(device->DestroyKernel(kernel));
    CALL(device->DestroySurface(source));
    CALL(device->DestroyBufferUP(result));
    CM_ALIGNED_FREE(out);
}

static void describe_user_surface(CmDevice *device)
{
    UINT pitch, size, width, height, pixel_bytes;
    CM_SURFACE_FORMAT format;
    CmSurface2DUP *surface;
    CALL(device->GetSurface2DInfo(100, 50, CM_SURFACE_FORMAT_A8R8G8B8, pitch, size));
    CHECK(pitch == 128 * 4 && size == pitch * 64);
    void *memory = CM_ALIGNED_MALLOC(size, PAGE);
    CALL(device->CreateSurface2DUP(100, 50, CM_SURFACE_FORMAT_A8R8G8B8, memory, surface));
    CALL(surface->GetSurfaceDesc(width, height, format, pixel_bytes));
    CHECK(width == 100 && height == 50 && format == CM_SURFACE_FORMAT_A8R8G8B8 && pixel_bytes == 4);
    CALL(device->DestroySurface(surface));
    CM_ALIGNED_FREE(memory);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    CmDevice *device;
    CmDriverContext *context = NULL;
    UINT version;
    CALL(CreateCmDevice(device, version, context, CM_DEVICE_CREATE_OPTION_FOR_VP9));
    CHECK(version >= CM_1_0);

    CmQueue *queue;
    CM_DLL_FILE_VERSION library;
    CALL(device->CreateQueue(queue));
    CALL(device->GetRTDllVersion(&library));
    CALL(device->SetSuggestedL3Config(BDW_SLM_PLANE_DEFAULT));
    scale_into_user_memory(device, queue, argv[1]);
    describe_user_surface(device);

    CALL(DestroyCmDevice(device));
    CHECK(device == NULL);
    puts("done");
    return 0;
}
